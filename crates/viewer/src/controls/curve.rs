//! The editor of a channel's opacity curve.

use brickyard::view::Channel;
use eframe::egui::{self, Color32, Mesh, Pos2, Rect, Sense, Stroke, Ui, vec2};

use crate::style;

const STRAIGHT: [[f32; 2]; 2] = [[0.0, 0.0], [1.0, 1.0]];
const REACH: f32 = 9.0;
const STRIPES: u32 = 64;

pub fn edit(ui: &mut Ui, curve: &mut Option<Vec<[f32; 2]>>, channel: &Channel) {
    let (outer, response) = ui.allocate_exact_size(vec2(ui.available_width(), 96.0), Sense::click_and_drag());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "Curve"));
    let (plot, mut points) = (outer.shrink(7.0), curve.clone().unwrap_or(STRAIGHT.into()));
    let place = |[value, opacity]: [f32; 2]| plot.lerp_inside([value, 1.0 - opacity]);
    let fraction = |at: Pos2| {
        let fraction = (plot.clamp(at) - plot.min) / plot.size();
        [fraction.x, 1.0 - fraction.y].map(|part| (part * 1e3).round() / 1e3)
    };
    let (pressed, origin) = ui.input(|input| (input.pointer.primary_pressed(), input.pointer.press_origin()));
    if let Some(at) = response.interact_pointer_pos() {
        let start = origin.unwrap_or(at);
        let near = points.iter().position(|&point| place(point).distance(start) < REACH);
        if pressed {
            let held = near.unwrap_or(points.partition_point(|point| point[0] < fraction(start)[0]));
            near.is_none().then(|| points.insert(held, fraction(start)));
            ui.data_mut(|data| data.insert_temp(response.id, held));
        }
        let held = ui.data(|data| data.get_temp::<usize>(response.id)).filter(|&held| held < points.len());
        if let Some(held) = held.filter(|_| response.dragged_by(egui::PointerButton::Primary)) {
            let (least, most) = (
                held.checked_sub(1).map_or(0.0, |left| points[left][0]),
                points.get(held + 1).map_or(1.0, |right| right[0]),
            );
            points[held] = [fraction(at)[0].max(least).min(most), fraction(at)[1]];
        }
        if let Some(near) = near.filter(|_| response.secondary_clicked() && points.len() > 2) {
            points.remove(near);
        }
        *curve = Some(points.clone()).filter(|points| *points != STRAIGHT);
    }

    let (painter, mut shown, mut mesh) = (ui.painter_at(outer), channel.clone(), Mesh::default());
    painter.rect_filled(outer, 3.0, style::WELL);
    shown.opacity = Some(points.as_slice().into());
    for stripe in 0..STRIPES {
        let [from, middle, to] = [0.0, 0.5, 1.0].map(|part| (stripe as f32 + part) / STRIPES as f32);
        let under = Rect::from_two_pos(place([from, 0.0]), place([to, shown.opacity_at(middle).unwrap_or(0.0)]));
        mesh.add_colored_rect(under, style::color32(shown.color_at(middle)).gamma_multiply(0.6));
    }
    painter.add(mesh);
    let ends = [points.first().map(|first| [0.0, first[1]]), points.last().map(|last| [1.0, last[1]])];
    painter.line(
        ends[0].into_iter().chain(points.iter().copied()).chain(ends[1]).map(place).collect(),
        Stroke::new(1.5, Color32::WHITE),
    );
    painter.extend(points.iter().map(|&point| egui::Shape::circle_filled(place(point), 4.5, style::ACCENT)));
    ui.horizontal(|ui| {
        if ui.add_enabled(curve.is_some(), egui::Button::new("Reset")).clicked() {
            *curve = None;
        }
        ui.small("Click adds; right-click removes");
    });
}
