//! How labels are shown.

use brickyard::{scene::LabelId, view::LabelStyle};
use eframe::egui::{self, Ui};

use crate::{
    document::Document,
    style::{self, choice, row, slider},
};

const STYLES: [(LabelStyle, &str); 3] =
    [(LabelStyle::Surface, "Solids"), (LabelStyle::Tint, "Tint"), (LabelStyle::Outline, "Outlines")];

/// `ids` is the text of the ids that alone are shown.
pub fn show(ui: &mut Ui, document: &mut Document, ids: &mut String) {
    let usual = LabelStyle::usual(document.scene.mode.unwrap_or_default());
    let Some(labels) = &mut document.scene.labels else { return };
    let (style, mut chosen) = (labels.style.unwrap_or(usual), None);
    style::form(ui, "labels", |ui| {
        chosen = choice(ui, "Style", &style, &STYLES);
        let mut opacity = labels.opacity.unwrap_or(style.usual_opacity());
        if row(ui, "Opacity", slider(&mut opacity, 0.0..=1.0)) {
            labels.opacity = Some(opacity);
        }
        let name = ui.label("Only ids");
        let field = ui
            .add(egui::TextEdit::singleline(ids).hint_text("all, or as in 3, 17").desired_width(160.0))
            .labelled_by(name.id);
        let parsed: Result<Vec<LabelId>, _> =
            ids.split([',', ' ']).filter(|id| !id.is_empty()).map(str::parse).collect();
        match parsed {
            Ok(shown) if field.changed() => labels.show = Some(shown).filter(|shown| !shown.is_empty()),
            Err(problem) if field.has_focus() => field.show_tooltip_text(problem),
            _ if field.has_focus() => {}
            _ => *ids = labels.show.iter().flatten().map(|id| id.0.to_string()).collect::<Vec<_>>().join(", "),
        }
        ui.end_row();
    });
    let mut is_cut = labels.clipped != Some(false);
    if ui.checkbox(&mut is_cut, "Cut them where the data is cut").changed() {
        labels.clipped = Some(is_cut);
    }
    // Solids need data that can be seen through.
    if chosen.is_some() {
        document.remeasure(|scene| scene.labels.iter_mut().for_each(|labels| labels.style = chosen));
    }
}
