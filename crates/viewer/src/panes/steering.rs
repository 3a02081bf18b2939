//! What the pointer and the keys do in a pane.

use brickyard::{
    AnyView, Camera,
    glam::{DVec2, DVec3},
};
use eframe::egui::{Key, PointerButton, Response, Ui};

use super::{Pane, Panes, Pointer, camera_of, navigation};
use crate::{
    document::{Document, Kind},
    engine::{Edit, Stroke},
};

/// The points that the wheel scrolls to double the magnification.
const SCROLL_PER_DOUBLING: f32 = 160.0;
const HASTE: f64 = 4.0;
const IMAGE_ZOOMS: [f64; 2] = [1e-7, 256.0];

/// The pointer's part in a frame. Lengths are in heights of the pane.
pub struct Gesture {
    /// With the left button, where that moves the view.
    pub turn: DVec2,
    /// With the right button.
    pub second: DVec2,
    /// With the middle button, or with shift.
    pub pan: DVec2,
    pub magnification: f64,
    /// From the middle of the pane.
    pub at: DVec2,
}

impl Panes {
    pub(super) fn steer(
        &mut self,
        ui: &Ui,
        response: &Response,
        pane: &Pane,
        document: &mut Document,
        takes_keys: bool,
    ) {
        let (shift, scroll, pinch) =
            ui.input(|input| (input.modifiers.shift, input.smooth_scroll_delta.y, input.zoom_delta()));
        let drag =
            DVec2::new(response.drag_delta().x.into(), response.drag_delta().y.into()) / f64::from(pane.rect.height());
        let by = |button, holds: bool| if holds && response.dragged_by(button) { drag } else { DVec2::ZERO };
        let pixel = response
            .interact_pointer_pos()
            .or(response.hover_pos())
            .map_or(pane.pixels() / 2.0, |point| pane.pixel(point));
        let gesture = Gesture {
            turn: by(PointerButton::Primary, !shift && self.pointer == Pointer::Move),
            second: by(PointerButton::Secondary, true),
            pan: by(PointerButton::Middle, true) + by(PointerButton::Primary, shift),
            magnification: if response.hovered() {
                f64::from((scroll / SCROLL_PER_DOUBLING).exp2() * pinch)
            } else {
                1.0
            },
            at: (pixel - pane.pixels() / 2.0) / pane.pixels().y,
        };
        let probe = document.report.probe.as_ref().filter(|probe| probe.pane == pane.index);
        let pointed = probe
            .filter(|probe| DVec2::from(probe.pixel.map(f64::from)).distance(pixel) < 4.0)
            .map(|probe| probe.position);
        if self.pointer == Pointer::Ruler && response.clicked() {
            self.ruler.truncate(self.ruler.len() % 2);
            self.ruler.extend(pointed);
        }
        match (pane.axis, document.kind(), camera_of(&document.shown().camera)) {
            (Some(axis), ..) => self.steer_slice(ui, response, (pane, axis), document, &gesture, takes_keys),
            (_, Kind::Image, _) => steer_image(pane, document, &gesture),
            (_, kind, Some(before)) => {
                let mut camera = before;
                self.steer_camera(&mut camera, response, document, &gesture, pointed);
                if takes_keys && kind != Kind::Volume {
                    self.fly(ui, &mut camera);
                }
                if camera != before && camera.validate().is_ok() {
                    document.steer(camera.into());
                }
                self.paint(ui, response, pane, document, (camera, pixel));
            }
            _ => {}
        }
    }

    fn steer_camera(
        &mut self,
        camera: &mut Camera,
        response: &Response,
        document: &Document,
        gesture: &Gesture,
        pointed: Option<DVec3>,
    ) {
        let is_volume = document.kind() == Kind::Volume;
        if !response.is_pointer_button_down_on() {
            self.pivot = pointed;
        }
        match gesture.turn {
            DVec2::ZERO => {}
            turn if is_volume => navigation::tumble(camera, turn),
            turn => navigation::orbit(camera, self.pivot.unwrap_or(camera.target), turn),
        }
        match gesture.second {
            DVec2::ZERO => {}
            drag if is_volume => navigation::pan(camera, drag),
            drag => navigation::orbit(camera, camera.eye, drag / 2.5),
        }
        if gesture.pan != DVec2::ZERO {
            navigation::pan(camera, gesture.pan);
        }
        if gesture.magnification != 1.0 {
            // A volume can be entered, so there the zoom does not stop at a surface.
            let pivot = pointed.filter(|_| !is_volume).unwrap_or(navigation::beside_target(camera, gesture.at));
            let whole = document.facts.bounds[0].distance(document.facts.bounds[1]);
            let least = match document.kind() {
                Kind::Mesh => whole * 1e-5,
                _ => 2.0 * document.facts.datasets.first().map_or(1.0, |first| first.spacing().min_element()),
            };
            navigation::zoom(camera, pivot, gesture.magnification, [least, 8.0 * whole]);
        }
        if let Some(point) = pointed.filter(|_| response.double_clicked() && self.pointer == Pointer::Move) {
            let forward = camera.basis()[2];
            navigation::shift(camera, (point - camera.target).reject_from(forward));
            camera.target = point;
            self.layout.slices.iter_mut().for_each(|slices| slices.aim(document, point));
        }
    }

    fn fly(&mut self, ui: &Ui, camera: &mut Camera) {
        if self.flying_speed == 0.0 {
            self.flying_speed = camera.eye.distance(camera.target) / 2.0;
        }
        let [right, _, forward] = camera.basis();
        let keys = [(Key::W, Key::S, forward), (Key::D, Key::A, right), (Key::E, Key::Q, DVec3::Y)];
        let is_typing = ui.ctx().text_edit_focused();
        let way = ui.input(|input| {
            let held = |key| f64::from(u8::from(input.key_down(key) && !input.modifiers.command && !is_typing));
            let way: DVec3 = keys.iter().map(|&(ahead, back, axis)| axis * (held(ahead) - held(back))).sum();
            way * f64::from(input.stable_dt.min(0.1)) * if input.modifiers.shift { HASTE } else { 1.0 }
        });
        if way != DVec3::ZERO {
            navigation::shift(camera, way * self.flying_speed);
            ui.ctx().request_repaint();
        }
    }

    fn paint(
        &self,
        ui: &Ui,
        response: &Response,
        pane: &Pane,
        document: &mut Document,
        (camera, pixel): (Camera, DVec2),
    ) {
        let Pointer::Brush(tool) = self.pointer else { return };
        let (is_first, shift) = ui.input(|input| (input.pointer.primary_pressed(), input.modifiers.shift));
        let goes_on = response.dragged_by(PointerButton::Primary) && response.drag_delta().length() > 0.0;
        let begins = is_first && (response.is_pointer_button_down_on() || response.clicked());
        if !shift && (begins || goes_on) {
            let (value, width, pixel) = (self.brush.value, self.brush.width, pixel.as_uvec2().into());
            let (clip, size) = (document.shown().world_clip(), pane.size);
            document.edit(Edit::Stroke(Stroke { tool, value, width, clip, camera, size, pixel, is_first }));
        }
    }
}

fn steer_image(pane: &Pane, document: &mut Document, gesture: &Gesture) {
    let mut camera = document.shown().camera.clone();
    let shown = document.report.panes.first().map(|shown| &*shown.view);
    let (Some(center), Some(zoom), Some(AnyView::Image(view))) = (camera.center, camera.zoom, shown) else { return };
    let drag = gesture.turn + gesture.second + gesture.pan;
    if drag == DVec2::ZERO && gesture.magnification == 1.0 {
        return;
    }
    // An image may be mirrored, and its pixels may not be square.
    let per_height = pane.pixels().y / (view.zoom / view.zoom.abs().min_element());
    let closer = (zoom * gesture.magnification).clamp(IMAGE_ZOOMS[0].min(zoom), IMAGE_ZOOMS[1].max(zoom));
    let center = DVec2::from(center) + per_height * ((gesture.at - drag) / zoom - gesture.at / closer);
    let extent = document.facts.datasets[0].extent().truncate().as_dvec2();
    (camera.center, camera.zoom) = (Some(center.clamp(-extent, 2.0 * extent).into()), Some(closer));
    document.steer(camera);
}
