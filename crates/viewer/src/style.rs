//! The look of the interface, and the few widgets that all its parts share.

pub use brickyard_wire::short_name;
use eframe::egui::{self, Color32, RichText, Stroke, Ui};

pub const ACCENT: Color32 = Color32::from_rgb(236, 150, 72);
pub const PANEL: Color32 = Color32::from_rgb(32, 34, 38);
pub const WELL: Color32 = Color32::from_rgb(18, 19, 22);
pub const ERROR: Color32 = Color32::from_rgb(122, 40, 40);
/// Of x, y and z.
pub const AXES: [Color32; 3] =
    [Color32::from_rgb(240, 105, 105), Color32::from_rgb(120, 210, 120), Color32::from_rgb(110, 165, 255)];

pub fn install(ctx: &egui::Context) {
    // egui's other typefaces would be much of a browser's download.
    let (mut fonts, name) = (egui::FontDefinitions::default(), String::from("Ubuntu-Light"));
    fonts.font_data.insert(name.clone(), egui::FontData::from_static(epaint_default_fonts::UBUNTU_LIGHT).into());
    fonts.families.values_mut().filter(|family| family.is_empty()).for_each(|family| family.push(name.clone()));
    ctx.set_fonts(fonts);
    ctx.set_theme(egui::Theme::Dark);
    ctx.all_styles_mut(|style| {
        let visuals = &mut style.visuals;
        (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) = (PANEL, PANEL, WELL);
        visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(200);
        visuals.widgets.inactive.fg_stroke.color = Color32::from_gray(220);
        visuals.weak_text_alpha = 0.7;
        (visuals.selection.bg_fill, visuals.selection.stroke) =
            (Color32::from_rgb(140, 82, 34), Stroke::new(1.0, Color32::WHITE));
        visuals.slider_trailing_fill = true;
        // It would keep the viewer drawing.
        visuals.text_cursor.blink = false;
        (style.spacing.item_spacing, style.spacing.button_padding) = (egui::vec2(6.0, 5.0), egui::vec2(7.0, 2.0));
        (style.spacing.slider_width, style.spacing.combo_width) = (120.0, 120.0);
        style.interaction.selectable_labels = false;
        // A bar that floats would take drags from the handles beneath it.
        style.spacing.scroll = egui::style::ScrollStyle::solid();
        style.text_styles.insert(egui::TextStyle::Small, egui::FontId::proportional(11.0));
    });
}

/// Rasterises the common letters, which would otherwise hold up the first frames of an input.
pub fn prepare_letters(ui: &Ui) {
    // Each is kept for several positions within a pixel.
    let letters: String = (0..8).flat_map(|shift| (' '..='~').skip(shift).chain(['i'])).collect();
    for size in [11.0, 12.0, 13.0] {
        drop(ui.painter().layout_no_wrap(letters.clone(), egui::FontId::proportional(size), Color32::WHITE));
    }
}

pub fn section(ui: &mut Ui, title: &str, is_open: bool, body: impl FnOnce(&mut Ui)) {
    egui::CollapsingHeader::new(RichText::new(title).strong()).default_open(is_open).show_unindented(ui, body);
    ui.separator();
}

/// Rows that each start with a name.
pub fn form(ui: &mut Ui, id: &str, rows: impl FnOnce(&mut Ui)) {
    egui::Grid::new(id).num_columns(2).min_col_width(66.0).show(ui, rows);
}

/// Gives whether the widget changed.
pub fn row(ui: &mut Ui, name: &str, widget: impl egui::Widget) -> bool {
    let label = ui.label(name);
    let changed = ui.add(widget).labelled_by(label.id).changed();
    ui.end_row();
    changed
}

/// A row with a list to choose from. Gives what was chosen, if that is new.
pub fn choice<T: Clone + PartialEq>(ui: &mut Ui, name: &str, now: &T, options: &[(T, &str)]) -> Option<T> {
    let (mut chosen, label) = (now.clone(), ui.label(name));
    let text = options.iter().find(|option| option.0 == *now).map_or("Custom", |option| option.1);
    let list = egui::ComboBox::from_id_salt(name).selected_text(text).width(168.0).truncate().height(400.0).show_ui(
        ui,
        |ui| {
            options.iter().for_each(|(option, text)| drop(ui.selectable_value(&mut chosen, option.clone(), *text)));
        },
    );
    list.response.labelled_by(label.id);
    ui.end_row();
    (chosen != *now).then_some(chosen)
}

/// A slider that leaves a value alone until the user moves it, also one beyond its range.
pub fn slider<T: egui::emath::Numeric>(value: &mut T, range: std::ops::RangeInclusive<T>) -> egui::Slider<'_> {
    egui::Slider::new(value, range).clamping(egui::SliderClamping::Edits)
}

pub fn color32([red, green, blue]: [f32; 3]) -> Color32 {
    let [red, green, blue] = [red, green, blue].map(|part| (part * 255.0).round() as u8);
    Color32::from_rgb(red, green, blue)
}

/// For a display colour. Gives the new one.
pub fn color_button(ui: &mut Ui, name: &str, color: [f32; 3]) -> Option<[f32; 3]> {
    let [red, green, blue, _] = color32(color).to_array();
    let mut bytes = [red, green, blue];
    let response = ui.color_edit_button_srgb(&mut bytes).on_hover_text(name);
    response.changed().then(|| bytes.map(|part| f32::from(part) / 255.0))
}
