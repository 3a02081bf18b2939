//! What is marked over a picture: its scale and axes, the slices' lines, the ruler, the brush and an inspected page.

use brickyard::{
    AnyView, figure,
    glam::{DVec2, DVec3},
    source::{Metadata, boxes::corners},
};
use eframe::egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Stroke, pos2, vec2};

use super::{Pane, Panes, Pointer, navigation};
use crate::{document::Document, engine::Tool, style};

const MARGIN: f32 = 14.0;
const SHADE: Color32 = Color32::from_black_alpha(150);

struct Canvas<'a> {
    painter: &'a Painter,
    pane: &'a Pane,
    view: &'a AnyView,
    input: Option<&'a Metadata>,
}

impl Canvas<'_> {
    fn place(&self, point: DVec3) -> Option<Pos2> {
        let size = self.view.size().as_dvec2();
        let pixel = match self.view {
            AnyView::Image(view) => {
                let voxel = self.input?.world_from_voxel.inverse().transform_point3(point).truncate() + 0.5;
                (voxel - view.center) * view.zoom + size / 2.0
            }
            view => navigation::project(&view.camera()?, size, point)?,
        };
        // A picture is stretched for a moment while its pane is resized.
        Some(self.pane.point((pixel / size * self.pane.pixels()).clamp(DVec2::splat(-1e6), DVec2::splat(1e6))))
    }

    fn line(&self, ends: [DVec3; 2], stroke: Stroke) {
        if let [Some(from), Some(to)] = ends.map(|end| self.place(end)) {
            self.painter.line_segment([from, to], stroke);
        }
    }

    fn outline(&self, corners: [DVec3; 8], color: Color32) {
        let edges =
            (0..8).flat_map(|corner| [1, 2, 4].map(|axis| (corner, corner | axis))).filter(|(from, to)| from != to);
        edges.for_each(|(from, to)| self.line([corners[from], corners[to]], Stroke::new(1.5, color)));
    }

    /// On a dark ground, so that it reads over any picture.
    fn text(&self, at: Pos2, anchor: Align2, text: String) {
        let galley = self.painter.layout_no_wrap(text, FontId::proportional(13.0), Color32::WHITE);
        let rect = anchor.anchor_size(at, galley.size());
        self.painter.rect_filled(rect.expand2(vec2(4.0, 1.0)), 3.0, SHADE);
        self.painter.galley(rect.min, galley, Color32::WHITE);
    }

    fn length(&self, length: f64) -> String {
        self.input
            .map_or_else(|| format!("{} voxels", figure::number(length)), |input| figure::with_unit(length, input))
    }

    fn scale_bar(&self, input: &Metadata) {
        let (rect, camera) = (self.pane.rect, self.view.camera());
        let per_pixel = match (self.view, camera) {
            (AnyView::Image(view), _) => input.spacing().x / view.zoom.x.abs(),
            (view, Some(camera)) => camera.height_at(camera.eye.distance(camera.target)) / f64::from(view.size().y),
            _ => return,
        };
        let per_point = per_pixel * f64::from(self.view.size().x) / f64::from(rect.width());
        let length = figure::round_length(per_point * f64::from(rect.width() / 4.0).min(160.0));
        let corner = rect.right_bottom() - vec2(MARGIN, MARGIN);
        let bar = Rect::from_min_max(corner - vec2((length / per_point) as f32, 3.0), corner);
        self.painter.rect_filled(bar.expand(1.0), 0.0, SHADE);
        self.painter.rect_filled(bar, 0.0, Color32::WHITE);
        // Under perspective, nearer things look larger.
        let place = if camera.is_some_and(|camera| camera.height.is_none()) { " at the centre" } else { "" };
        self.text(bar.right_top() - vec2(4.0, 5.0), Align2::RIGHT_BOTTOM, self.length(length) + place);
    }

    fn axes(&self, input: &Metadata) {
        let AnyView::Volume(view) = self.view else { return };
        let center = self.pane.rect.left_bottom() + vec2(42.0, -42.0);
        self.painter.circle_filled(center, 38.0, Color32::from_black_alpha(90));
        for (name, along) in figure::directions(view, input) {
            let along = vec2(along.x, along.y);
            let color = style::AXES[["xRL", "yAP"].iter().take_while(|names| !names.contains(name)).count()];
            self.painter.line_segment([center, center + 20.0 * along], Stroke::new(1.5, color));
            let at = center + 20.0 * along + 9.0 * along.normalized();
            self.painter.text(at, Align2::CENTER_CENTER, name, FontId::proportional(12.0), color);
        }
    }

    /// Where the other two slices cut this one. The point itself is left clear.
    fn crosshair(&self, focus: DVec3) {
        let (Some(at), Some(camera), rect) = (self.place(focus), self.view.camera(), self.pane.rect) else { return };
        let [right, up, _] = camera.basis();
        let stroke = |across: DVec3| Stroke::new(1.0, style::AXES[across.abs().max_position()].gamma_multiply(0.6));
        for (side, x, y) in [(-8.0, rect.left(), rect.top()), (8.0, rect.right(), rect.bottom())] {
            self.painter.line_segment([at + vec2(side, 0.0), pos2(x, at.y)], stroke(up));
            self.painter.line_segment([at + vec2(0.0, side), pos2(at.x, y)], stroke(right));
        }
    }

    fn ruler(&self, ends: &[DVec3]) {
        for at in ends.iter().filter_map(|&end| self.place(end)) {
            self.painter.circle(at, 3.5, style::ACCENT, Stroke::new(1.0, Color32::BLACK));
        }
        let &[from, to] = ends else { return };
        self.line([from, to], Stroke::new(2.0, style::ACCENT));
        // Seen end on, a length would belong to nothing.
        let shows = self.place(from).zip(self.place(to)).is_some_and(|(from, to)| from.distance(to) > 4.0);
        if let Some(middle) = self.place(from.midpoint(to)).filter(|_| shows) {
            self.text(middle - vec2(0.0, 8.0), Align2::CENTER_BOTTOM, self.length(from.distance(to)));
        }
    }
}

impl Panes {
    pub(super) fn overlay(&self, painter: &Painter, pane: &Pane, document: &Document, view: &AnyView) {
        let (canvas, probe) =
            (Canvas { painter, pane, view, input: document.facts.datasets.first() }, document.report.probe.as_ref());
        if let Some(input) = canvas.input {
            canvas.scale_bar(input);
            canvas.axes(input);
        }
        match (self.layout.slices, pane.axis) {
            (Some(slices), Some(_)) if self.layout.alone.is_none() => canvas.crosshair(slices.focus),
            (Some(slices), None) => DVec3::AXES.into_iter().zip(style::AXES).for_each(|(axis, color)| {
                let ends = document.facts.bounds.map(|corner| slices.focus + (corner - slices.focus) * axis);
                canvas.line(ends, Stroke::new(1.0, color.gamma_multiply(0.6)));
            }),
            _ => {}
        }
        self.highlight.into_iter().for_each(|page| canvas.outline(page, Color32::YELLOW));
        match (self.pointer, probe.and_then(|probe| probe.hit)) {
            (Pointer::Ruler, _) => {
                let loose = probe.map(|probe| probe.position).filter(|_| self.ruler.len() == 1);
                canvas.ruler(&self.ruler.iter().copied().chain(loose).collect::<Vec<_>>());
                if self.ruler.len() < 2 && pane.index == 0 {
                    let hint =
                        if self.ruler.is_empty() { "Click where the ruler starts" } else { "Click where it ends" };
                    canvas.text(pane.rect.center_bottom() - vec2(0.0, MARGIN), Align2::CENTER_BOTTOM, hint.into());
                }
            }
            (Pointer::Brush(tool), Some(hit)) => {
                let center = (hit.voxel + hit.normal * i32::from(tool == Tool::Add)).as_dvec3() + 0.5;
                let half = f64::from(self.brush.width) / 2.0;
                canvas.outline(corners([center - half, center + half]), Color32::WHITE);
            }
            _ => {}
        }
    }
}
