//! The page that shows when nothing is open.

use eframe::egui::{self, RichText, Ui, text::LayoutJob};

use crate::{opening::FOREST, platform, style};

const DEMOS: [(&str, &str, &str); 6] = [
    ("demo:coral:512", "Coral", "A volume with two channels"),
    ("demo:coral:65536", "A vast coral", "65,536 voxels a side: 280 trillion in all"),
    ("demo:vessels", "Vessels", "Thin structures in a sparse volume"),
    ("demo:map", "Map", "An image of a million pixels a side"),
    ("demo:terrain", "Terrain", "A mesh under a texture of 16 GiB"),
    (FOREST, "Forest", "A voxel valley to fly through and edit"),
];
const WIDTH: f32 = 560.0;

/// Gives what the user chose to open.
pub fn show(ui: &mut Ui, field: &mut crate::dialogs::PathField) -> Option<String> {
    let mut chosen = None;
    let area = egui::Rect::from_center_size(ui.max_rect().center(), egui::vec2(WIDTH, 420.0)).intersect(ui.max_rect());
    ui.scope_builder(egui::UiBuilder::new().max_rect(area), |ui| {
        ui.label(RichText::new("brickyard").size(34.0).color(style::ACCENT));
        ui.label("Volumes, images, textured meshes and voxel worlds, far larger than memory.");
        ui.add_space(22.0);
        ui.label(RichText::new("Drop a file or a folder here, or open one").strong());
        chosen = field.open_row(ui, "Open");
        ui.weak("OME-Zarr, TIFF, SVS, NIfTI, NRRD, MRC, DICOM, PNG, JPEG, glTF and .vox");
        if let Some(served) = platform::served()
            && ui.button("Open the served input").clicked()
        {
            chosen = Some(served);
        }
        ui.add_space(22.0);
        ui.label(RichText::new("Or try a demo").strong());
        let size = egui::vec2((ui.available_width() - ui.spacing().item_spacing.x) / 2.0, 52.0);
        for pair in DEMOS.chunks(2) {
            ui.horizontal(|ui| {
                for (input, name, about) in pair {
                    let mut text = LayoutJob::default();
                    for part in [RichText::new(format!("{name}\n")).size(16.0).strong(), RichText::new(*about).weak()] {
                        part.append_to(&mut text, ui.style(), egui::FontSelection::Default, egui::Align::Min);
                    }
                    if ui.add(egui::Button::new(text).right_text("").min_size(size)).clicked() {
                        chosen = Some((*input).into());
                    }
                }
            });
        }
    });
    chosen
}
