//! The whole of an image in a corner, with the part that is in view.

use brickyard::{AnyView, Scene, glam::DVec2};
use eframe::egui::{self, Color32, Pos2, Rect, Sense, Stroke, StrokeKind, Ui, pos2, vec2};

use super::{Pane, Panes};
use crate::{document::Document, style};

const SIDE: f64 = 180.0;

impl Panes {
    /// Gives what it should show.
    pub(super) fn overview(&mut self, ui: &Ui, pane: &Pane, document: &mut Document) -> Option<(Scene, [u32; 2])> {
        let main = document.report.panes.first()?.view.clone();
        let AnyView::Image(main) = &*main else { return None };
        let extent = document.facts.datasets[0].extent().truncate().as_dvec2();
        let [low, high] = [DVec2::ZERO, main.size.as_dvec2()].map(|corner| main.point_at(corner));
        if low.min(high).cmple(DVec2::splat(0.5)).all() && low.max(high).cmpge(extent - 0.5).all() {
            return None;
        }
        let shape = extent * main.zoom.abs();
        let points = (shape * SIDE / shape.max_element()).round().max(DVec2::splat(8.0));
        let mut whole = document.shown().clone();
        whole.camera = Default::default();
        let wish = Some((whole, (points * f64::from(ui.pixels_per_point())).as_uvec2().into()));

        let Some(shown) = document.report.overview.clone() else { return wish };
        let AnyView::Image(small) = &*shown.view else { return wish };
        let size = vec2(points.x as f32, points.y as f32);
        let (rect, painter) =
            (Rect::from_min_size(pane.rect.right_top() + vec2(-size.x - 10.0, 10.0), size), ui.painter_at(pane.rect));
        painter.image(
            self.textures.id(1, &shown.texture),
            rect,
            Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)),
            Color32::WHITE,
        );
        painter.rect_stroke(rect, 0.0, Stroke::new(1.0, Color32::GRAY), StrokeKind::Outside);
        let place = |point: DVec2| {
            rect.lerp_inside(((point - small.center) * small.zoom / small.size.as_dvec2() + 0.5).as_vec2().to_array())
        };
        let seen = Rect::from_two_pos(place(low), place(high));
        let seen = Rect::from_center_size(seen.center(), seen.size().max(vec2(5.0, 5.0))).intersect(rect);
        painter.rect_stroke(seen, 0.0, Stroke::new(1.5, style::ACCENT), StrokeKind::Inside);

        let response = ui.interact(rect, ui.scope_id().with("overview"), Sense::click_and_drag());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "Overview"));
        if let Some(point) = response.interact_pointer_pos() {
            let (fraction, mut camera) =
                ((rect.clamp(point) - rect.min) / rect.size(), document.shown().camera.clone());
            camera.center =
                Some(small.point_at(DVec2::new(fraction.x.into(), fraction.y.into()) * small.size.as_dvec2()).into());
            document.steer(camera);
        }
        wish
    }
}
