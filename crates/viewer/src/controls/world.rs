//! A world's brush, flight and light.

use brickyard::glam::Vec3;
use eframe::egui::{self, Color32, Mesh, Rect, Sense, Stroke, StrokeKind, Ui, vec2};

use crate::{
    document::Document,
    engine::Edit,
    opening::FOREST,
    panes::Brush,
    style::{self, row, slider},
};

const COLUMNS: u8 = 24;

pub fn brush(ui: &mut Ui, document: &mut Document, brush: &mut Brush) {
    let Some(palette) = &document.facts.palette else { return };
    let side = ui.available_width() / f32::from(COLUMNS);
    let (rect, response) =
        ui.allocate_exact_size(side * vec2(COLUMNS.into(), u8::MAX.div_ceil(COLUMNS).into()), Sense::click_and_drag());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "Palette"));
    let cell = |value: u8| {
        Rect::from_min_size(
            rect.min + side * vec2(((value - 1) % COLUMNS).into(), ((value - 1) / COLUMNS).into()),
            vec2(side, side),
        )
    };
    let pressed = response.interact_pointer_pos().and_then(|at| (1..=u8::MAX).find(|&value| cell(value).contains(at)));
    brush.value = pressed.unwrap_or(brush.value);
    let mut mesh = Mesh::default();
    for value in 1..=u8::MAX {
        let [red, green, blue] = palette[value].color;
        mesh.add_colored_rect(cell(value).shrink(0.5), Color32::from_rgb(red, green, blue));
    }
    ui.painter().add(mesh);
    for (kind, color) in [(StrokeKind::Inside, Color32::BLACK), (StrokeKind::Outside, Color32::WHITE)] {
        ui.painter().rect_stroke(cell(brush.value), 0.0, Stroke::new(1.5, color), kind);
    }
    style::form(ui, "brush", |ui| {
        row(ui, "Value", slider(&mut brush.value, 1..=u8::MAX));
        row(ui, "Width", slider(&mut brush.width, 1..=128).logarithmic(true));
    });
    ui.horizontal(|ui| {
        [("Undo", Edit::Undo), ("Redo", Edit::Redo)]
            .into_iter()
            .filter(|(name, _)| ui.button(*name).clicked())
            .for_each(|(_, edit)| document.edit(edit));
    });
}

pub fn flying(ui: &mut Ui, document: &Document, speed: &mut f64, animates: &mut bool) {
    ui.weak("W, A, S and D fly; Q and E sink and rise. Drag with the right button to look round.");
    style::form(ui, "flying", |ui| {
        row(ui, "Speed", slider(speed, 1.0..=1e4).logarithmic(true).max_decimals(0));
    });
    if document.facts.input == FOREST {
        ui.checkbox(animates, "Let the creatures move");
    }
}

pub fn light(ui: &mut Ui, document: &mut Document) {
    let Some(light) = &mut document.scene.light else { return };
    let sun = light.sun.normalize();
    let (mut bearing, mut height) = (sun.x.atan2(sun.z).to_degrees(), sun.y.asin().to_degrees());
    style::form(ui, "light", |ui| {
        let degrees = |value, range| slider(value, range).max_decimals(0).suffix("°");
        if row(ui, "Bearing", degrees(&mut bearing, -180.0..=180.0))
            | row(ui, "Height", degrees(&mut height, 1.0..=89.0))
        {
            let ((east, north), (up, level)) = (bearing.to_radians().sin_cos(), height.to_radians().sin_cos());
            light.sun = Vec3::new(east * level, up, north * level);
        }
        row(ui, "Fog", slider(&mut light.fog, 0.0..=0.02).logarithmic(true));
        row(ui, "Exposure", slider(&mut light.exposure, 0.1..=10.0).logarithmic(true));
    });
}
