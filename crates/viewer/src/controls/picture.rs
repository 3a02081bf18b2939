//! The choices that hold for the whole picture.

use brickyard::{
    Scene,
    scene::{Axis, Color},
    texture::Filter,
    view::{Lighting, Mode, Projection},
};
use eframe::egui::{self, Ui};

use crate::{
    document::{Document, Kind},
    panes::camera_of,
    style::{self, choice, row, slider},
};

const MODES: [(Mode, &str); 6] = [
    (Mode::Dvr, "Composite"),
    (Mode::Mip, "Maximum projection"),
    (Mode::Minip, "Minimum projection"),
    (Mode::Mean, "Mean projection"),
    (Mode::Iso, "Isosurface"),
    (Mode::Slice, "Slice or slab"),
];
const LIGHTS: [(Lighting, &str); 3] =
    [(Lighting::None, "None"), (Lighting::Shaded, "Shaded"), (Lighting::Presentation, "Soft shadows")];
const FILTERS: [(Filter, &str); 4] = [
    (Filter::Nearest, "Square pixels"),
    (Filter::Bilinear, "Bilinear"),
    (Filter::Trilinear, "Trilinear"),
    (Filter::Anisotropic, "Anisotropic"),
];
const PROJECTIONS: [(Projection, &str); 3] =
    [(Projection::Mean, "Mean"), (Projection::Max, "Maximum"), (Projection::Min, "Minimum")];
const SMOOTH_SAMPLES: u32 = 16;

pub fn show(ui: &mut Ui, document: &mut Document) {
    let (kind, mode) = (document.kind(), document.scene.mode.unwrap_or_default());
    style::form(ui, "picture", |ui| {
        if kind == Kind::Volume
            && let Some(chosen) = choice(ui, "Mode", &mode, &MODES)
        {
            document.remeasure(|scene| {
                scene.mode = Some(chosen);
                // A slice is framed face on, and a volume from the side.
                if [mode, chosen].contains(&Mode::Slice) {
                    scene.camera = Default::default();
                }
            });
        }
        if mode == Mode::Slice {
            slab(ui, document);
        }
        let scene = &mut document.scene;
        let lights = match kind {
            Kind::Volume if !matches!(mode, Mode::Dvr | Mode::Iso | Mode::Pages) => &[][..],
            Kind::Image => &[],
            Kind::Mesh => &LIGHTS[..2],
            _ => &LIGHTS,
        };
        if !lights.is_empty()
            && let Some(chosen) = choice(ui, "Lighting", &scene.lighting, lights)
        {
            (scene.lighting, scene.samples) = (chosen, None);
        }
        let usual = if kind == Kind::Image { Filter::Trilinear } else { Filter::Anisotropic };
        let filter = scene.texture.as_ref().and_then(|texture| texture.filter).unwrap_or(usual);
        if matches!(kind, Kind::Image | Kind::Mesh)
            && let Some(chosen) = choice(ui, "Filter", &filter, &FILTERS)
        {
            scene.texture.get_or_insert_default().filter = Some(chosen);
        }
        if kind != Kind::World {
            background(ui, scene);
        }
    });
    ui.horizontal(|ui| {
        if let Some(mut camera) = camera_of(&document.shown().camera) {
            let mut is_flat = camera.height.is_some();
            if ui.checkbox(&mut is_flat, "Orthographic").changed() {
                // What is at the target keeps its size.
                let span = camera.height_at(camera.eye.distance(camera.target));
                camera.height = None;
                if !is_flat {
                    camera.eye = camera.target - camera.basis()[2] * span / camera.height_at(1.0);
                }
                camera.height = is_flat.then_some(span);
                document.steer(camera.into());
            }
        }
        let scene = &mut document.scene;
        let mut is_smooth = scene.samples.is_some_and(|samples| samples > 1);
        let is_choice = matches!(kind, Kind::Volume | Kind::World) && scene.lighting != Lighting::Presentation;
        if is_choice
            && ui.checkbox(&mut is_smooth, "Smooth edges").on_hover_text("Average many rays in each pixel").changed()
        {
            scene.samples = is_smooth.then_some(SMOOTH_SAMPLES);
        }
    });
}

fn background(ui: &mut Ui, scene: &mut Scene) {
    ui.label("Background");
    let Color([red, green, blue, _]) = scene.background.unwrap_or(Color([0.0; 4]));
    if let Some([red, green, blue]) = style::color_button(ui, "What is behind the data", [red, green, blue]) {
        scene.background = Some(Color([red, green, blue, 1.0]));
    }
    ui.end_row();
}

fn slab(ui: &mut Ui, document: &mut Document) {
    let (input, placed, [low, high]) =
        (&document.facts.datasets[0], document.world_from_voxel(), document.facts.bounds);
    let Some(slice) = &mut document.scene.slice else { return };
    let axes = [(Some(Axis::X), "x"), (Some(Axis::Y), "y"), (Some(Axis::Z), "z")];
    let turned = choice(ui, "Across", &slice.axis, &axes);
    if let (Some(axis), Some(index)) = (slice.axis, &mut slice.index) {
        row(ui, "Plane", slider(index, 0.0..=f64::from(input.extent()[axis.stored(placed)] - 1)).integer());
    }
    row(
        ui,
        "Thickness",
        egui::DragValue::new(&mut slice.thickness)
            .range(0.0..=low.distance(high))
            .speed(input.spacing().min_element() / 4.0),
    );
    if slice.thickness > 0.0
        && let Some(chosen) = choice(ui, "Flatten by", &slice.projection, &PROJECTIONS)
    {
        slice.projection = chosen;
    }
    if let Some(axis) = turned {
        document.remeasure(|scene| {
            let slice = scene.slice.get_or_insert_default();
            (slice.axis, slice.index, slice.normal, slice.point) = (axis, None, None, None);
            scene.camera = Default::default();
        });
    }
}
