//! The box that is kept, and planes that cut.

use brickyard::{
    figure::number,
    glam::DVec3,
    scene::SceneClip,
    source::boxes::{self, corners},
    view::{MAX_PLANES, Plane},
};
use eframe::egui::{self, Rect, Sense, Shape, Ui, vec2};

use crate::{
    document::{Document, Kind},
    panes::camera_of,
    style,
};

const BOX_PLANES: usize = 6;

pub fn show(ui: &mut Ui, document: &mut Document) {
    let (bounds, mut clip) = (document.facts.bounds, document.scene.clip.clone().unwrap_or_default());
    let before = clip.r#box.map_or(bounds, |kept| boxes::bounds(kept.map(DVec3::from)));
    let mut kept = before;
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        ui.horizontal(|ui| {
            ui.colored_label(style::AXES[axis], name);
            [kept[0][axis], kept[1][axis]] =
                interval(ui, name, before.map(|corner| corner[axis]), bounds.map(|corner| corner[axis]));
        });
    }
    if kept != before {
        clip.r#box = (kept != bounds).then(|| kept.map(Into::into));
    }
    clip.planes.retain_mut(|plane| {
        let normal = plane.normal.normalize();
        let reach = corners(bounds).map(|corner| corner.dot(normal));
        let (least, most) = (reach.into_iter().fold(f64::MAX, f64::min), reach.into_iter().fold(f64::MIN, f64::max));
        let row = ui.horizontal(|ui| {
            let mut offset = plane.point.dot(normal);
            ui.label("Cut");
            if ui.add(style::slider(&mut offset, least..=most).show_value(false)).changed() {
                plane.point += normal * (offset - plane.point.dot(normal));
            }
            plane.normal *= if ui.button("Flip").clicked() { -1.0 } else { 1.0 };
            !ui.button("Remove").clicked()
        });
        row.inner
    });
    ui.horizontal(|ui| {
        let camera = camera_of(&document.shown().camera).filter(|_| document.kind() == Kind::Volume);
        let button = egui::Button::new("Cut facing the camera");
        if let Some(camera) = camera
            && ui.add_enabled(clip.planes.len() + BOX_PLANES < MAX_PLANES, button).clicked()
        {
            clip.planes.push(Plane { point: camera.target, normal: -camera.basis()[2] });
        }
        if ui.add_enabled(clip != SceneClip::default(), egui::Button::new("Show all")).clicked() {
            clip = SceneClip::default();
        }
    });
    document.scene.clip = Some(clip).filter(|clip| *clip != SceneClip::default());
}

/// A slider with two handles.
fn interval(ui: &mut Ui, name: &str, mut ends: [f64; 2], [least, most]: [f64; 2]) -> [f64; 2] {
    let (outer, response) = ui.allocate_exact_size(vec2(140.0, 18.0), Sense::drag());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, format!("Keep along {name}")));
    let rail = outer.shrink2(vec2(6.0, 7.0));
    let place = |value: f64| rail.lerp_inside([((value - least) / (most - least)).clamp(0.0, 1.0) as f32, 0.5]);
    if let Some(at) = response.interact_pointer_pos().filter(|_| response.dragged()) {
        if response.drag_started() {
            let start = ui.input(|input| input.pointer.press_origin()).unwrap_or(at);
            ui.data_mut(|data| {
                data.insert_temp(response.id, usize::from(start.x > place(ends[0].midpoint(ends[1])).x))
            });
        }
        let (end, gap) = (ui.data(|data| data.get_temp(response.id)).unwrap_or(0usize), (most - least) / 500.0);
        let fraction = f64::from((rail.clamp(at).x - rail.left()) / rail.width());
        let value = least * (1.0 - fraction) + most * fraction;
        ends[end] = if end == 0 { value.min(ends[1] - gap) } else { value.max(ends[0] + gap) };
    }
    let (visuals, [from, to]) = (ui.style().interact(&response), ends.map(place));
    ui.painter().rect_filled(rail, 2.0, ui.visuals().widgets.inactive.bg_fill);
    ui.painter().rect_filled(Rect::from_x_y_ranges(from.x..=to.x, rail.y_range()), 2.0, ui.visuals().selection.bg_fill);
    ui.painter().extend([from, to].map(|at| Shape::circle_filled(at, 5.5, visuals.fg_stroke.color)));
    ui.add(egui::Label::new(egui::RichText::new(ends.map(number).join(" to ")).small()).truncate());
    ends
}
