//! A channel's histogram, with its window to drag.

use brickyard::{Histogram, figure::number, view::Channel};
use eframe::egui::{self, Color32, DragValue, Mesh, Rect, Sense, Stroke, Ui, pos2, vec2};

use crate::style;

const HEIGHT: f32 = 72.0;
const RAMP: f32 = 9.0;
const INSET: f32 = 6.0;
/// The fraction of the values that automatic contrast leaves beyond each end of the window.
const SATURATED: f64 = 0.002;

/// A window round nearly all values.
pub fn stretch(histogram: &Histogram) -> Option<[f64; 2]> {
    let (counts, [low, high]) = (&histogram.counts, histogram.range);
    let spare = counts.iter().map(|&count| f64::from(count)).sum::<f64>() * SATURATED;
    let skipped = |bins: &mut dyn Iterator<Item = &u32>| {
        let sums = bins.scan(0.0, |sum, &count| {
            *sum += f64::from(count);
            Some(*sum)
        });
        sums.take_while(|&sum| sum <= spare).count() as f64 * (high - low) / counts.len() as f64
    };
    Some([low + skipped(&mut counts.iter()), high - skipped(&mut counts.iter().rev())]).filter(|[low, high]| low < high)
}

/// Edits the channel's window, and gives whether the user asks for an automatic one.
pub fn contrast(ui: &mut Ui, channel: &mut Channel, histogram: Option<&Histogram>) -> bool {
    let (before, histogram) = (channel.window, histogram.filter(|histogram| !histogram.counts.is_empty()));
    let (outer, response) = ui.allocate_exact_size(vec2(ui.available_width(), HEIGHT + RAMP), Sense::drag());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "Histogram"));
    let (plot, painter) =
        (Rect::from_min_max(outer.min + vec2(INSET, 2.0), outer.max - vec2(INSET, RAMP)), ui.painter_at(outer));
    let values = histogram.map_or(before, |histogram| histogram.range).into_iter().chain(before);
    let fresh = values.fold([f64::MAX, f64::MIN], |[low, high], value| [low.min(value), high.max(value)]);
    // The axis holds still under a drag.
    let kept = ui
        .data(|data| data.get_temp::<([f64; 2], usize)>(response.id))
        .filter(|_| response.dragged() && !response.drag_started());
    let [low, high] = kept.map_or(fresh, |kept| kept.0);
    let x_of = |value: f64| egui::lerp(plot.x_range(), ((value - low) / (high - low)) as f32);
    let value_at = |x: f32| low + (high - low) * f64::from((x - plot.left()) / plot.width());

    if let Some(point) = response.interact_pointer_pos().filter(|_| response.dragged()) {
        let start = ui.input(|input| input.pointer.press_origin()).unwrap_or(point).x;
        let edge =
            kept.map_or(usize::from((x_of(before[1]) - start).abs() < (x_of(before[0]) - start).abs()), |kept| kept.1);
        ui.data_mut(|data| data.insert_temp(response.id, ([low, high], edge)));
        let x = plot.x_range().clamp(point.x);
        let value = egui::emath::smart_aim::best_in_range_f64(value_at(x - 0.5), value_at(x + 0.5));
        // It stops at the other edge, rather than invert the picture by accident.
        if (value - before[1 - edge]) * (before[edge] - before[1 - edge]) > 0.0 {
            channel.window[edge] = value;
        }
    }

    painter.rect_filled(outer, 3.0, style::WELL);
    let mut mesh = Mesh::default();
    if let Some(Histogram { range: [from, to], counts, .. }) = histogram {
        // Logarithmic, since the background outnumbers everything.
        let tallest = (counts.iter().copied().max().unwrap_or(0) as f32).ln_1p();
        let edge = |bin: usize| x_of(from + (to - from) * bin as f64 / counts.len() as f64);
        for (bin, &count) in counts.iter().enumerate() {
            let top = plot.bottom() - plot.height() * (count as f32).ln_1p() / tallest;
            mesh.add_colored_rect(
                Rect::from_min_max(pos2(edge(bin), top), pos2(edge(bin + 1), plot.bottom())),
                Color32::from_gray(96),
            );
        }
    }
    let steps = (0..plot.width() as u32 / 2).map(|step| plot.left() + 2.0 * step as f32);
    for x in steps.clone() {
        let color = style::color32(channel.color_at(channel.value_of(value_at(x + 1.0))));
        mesh.add_colored_rect(Rect::from_min_size(pos2(x, plot.bottom() + 1.0), vec2(2.0, RAMP - 2.0)), color);
    }
    painter.add(mesh);
    let curve = steps.map(|x| pos2(x, plot.bottom() - plot.height() * channel.value_of(value_at(x))));
    painter.line(curve.collect(), Stroke::new(1.0, Color32::from_gray(200)));
    for x in channel.window.map(x_of) {
        painter.vline(x, outer.y_range(), Stroke::new(1.5, style::ACCENT));
        painter.rect_filled(Rect::from_center_size(pos2(x, plot.center().y), vec2(7.0, 16.0)), 2.0, style::ACCENT);
    }
    response.on_hover_cursor(egui::CursorIcon::ResizeHorizontal);

    let asks_auto = ui.horizontal(|ui| {
        for (edge, name) in channel.window.iter_mut().zip(["Window from", "Window to"]) {
            let field = DragValue::new(edge)
                .speed((high - low) / 400.0)
                .custom_formatter(|value, _| number(value))
                .update_while_editing(false);
            let field = ui.add_sized([60.0, 18.0], field);
            ui.ctx().accesskit_node_builder(field.id, |node| node.set_label(name));
        }
        let asks_auto = ui.button("Auto").on_hover_text("Choose the window from the data").clicked();
        let all = ui
            .add_enabled(histogram.is_some(), egui::Button::new("All"))
            .on_hover_text("From the least value to the greatest");
        histogram.filter(|_| all.clicked()).into_iter().for_each(|histogram| channel.window = histogram.extremes);
        asks_auto
    });
    if channel.validate().is_err() {
        channel.window = before;
    }
    asks_auto.inner
}
