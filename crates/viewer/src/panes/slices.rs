//! Three slices through one point, at one scale.

use brickyard::{
    Camera, Scene, View,
    glam::DVec3,
    scene::{Axis, SceneCamera, SceneSlice},
    view::{LabelStyle, Lighting, Mode},
};
use eframe::egui::{self, Key, PointerButton, Rect, Response, Ui, vec2};
use serde::{Deserialize, Serialize};

use super::{Pane, Panes, Pointer, camera_of, navigation, steering::Gesture};
use crate::{document::Document, style};

/// The fraction of a pane that the data spans when it is fitted.
const FILL: f64 = 0.86;

/// In physical coordinates.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Slices {
    /// Where they cross, at the centre of a voxel.
    pub focus: DVec3,
    /// What is in the middle of each pane, as near as its plane comes.
    center: DVec3,
    /// Of each pane's shorter side.
    span: f64,
}

impl Slices {
    pub fn new(document: &Document) -> Self {
        let mut slices = Self { focus: DVec3::ZERO, center: DVec3::ZERO, span: 1.0 };
        slices.fit(document);
        slices.aim(document, camera_of(&document.shown().camera).map_or(slices.center, |camera| camera.target));
        slices
    }

    pub fn fit(&mut self, document: &Document) {
        let [low, high] = document.facts.bounds;
        (self.center, self.span) = (low.midpoint(high), (high - low).max_element() / FILL);
    }

    /// Makes them cross at the voxel nearest to a point.
    pub fn aim(&mut self, document: &Document, point: DVec3) {
        let (placed, last) = (document.world_from_voxel(), document.facts.datasets[0].extent().as_dvec3() - 1.0);
        self.focus = placed.transform_point3(placed.inverse().transform_point3(point).round().clamp(DVec3::ZERO, last));
    }

    /// The document's scene, as a slice that is not framed yet.
    fn unframed(&self, document: &Document, axis: Axis) -> Scene {
        let (mut scene, mut slice) = (document.shown().clone(), SceneSlice::default());
        (slice.axis, slice.point) = (Some(axis), Some(self.focus.into()));
        (scene.mode, scene.slice, scene.camera) = (Some(Mode::Slice), Some(slice), SceneCamera::default());
        (scene.clip, scene.film, scene.samples, scene.lighting) = (None, None, None, Lighting::None);
        if let Some(labels) = scene.labels.as_mut() {
            // Solids would hide the data. Panes share the labels' colours, so they must agree on their opacity.
            let style = labels.style.unwrap_or(LabelStyle::usual(document.shown().mode.unwrap_or_default()));
            labels.style = Some(if style == LabelStyle::Tint { style } else { LabelStyle::Outline });
        }
        scene
    }

    fn view(&self, document: &Document, axis: Axis, size: [u32; 2]) -> Option<View> {
        let mut view = self.unframed(document, axis).unmeasured_view(&document.metadata(), size).ok()?;
        let (camera, plane) = (&mut view.camera, view.slice.plane);
        navigation::shift(camera, self.center + (plane.point - self.center).project_onto(plane.normal) - camera.target);
        camera.height = Some(self.span * (f64::from(size[1]) / f64::from(size[0])).max(1.0));
        Some(view)
    }

    pub fn scene(&self, document: &Document, axis: Axis, size: [u32; 2]) -> Option<Scene> {
        let mut scene = self.unframed(document, axis);
        scene.camera = self.view(document, axis, size)?.camera.into();
        Some(scene)
    }

    fn step(&mut self, document: &Document, axis: Axis, planes: f64) {
        let placed = document.world_from_voxel();
        self.aim(document, self.focus + placed.matrix3.col(axis.stored(placed)) * planes);
    }
}

impl Panes {
    pub(super) fn steer_slice(
        &mut self,
        ui: &Ui,
        response: &Response,
        (pane, axis): (&Pane, Axis),
        document: &Document,
        gesture: &Gesture,
        takes_keys: bool,
    ) {
        let Some(slices) = self.layout.slices.as_mut().filter(|_| response.hovered() || response.dragged()) else {
            return;
        };
        let Some(View { camera: before, .. }) = slices.view(document, axis, pane.size) else { return };
        let (mut camera, pointed): (Camera, _) = (before, navigation::beside_target(&before, gesture.at));
        let whole = document.facts.bounds[0].distance(document.facts.bounds[1]);
        navigation::pan(&mut camera, gesture.second + gesture.pan);
        navigation::zoom(
            &mut camera,
            pointed,
            gesture.magnification,
            [4.0 * document.facts.datasets[0].spacing().min_element(), 8.0 * whole],
        );
        if gesture.second + gesture.pan != Default::default() || gesture.magnification != 1.0 {
            slices.center += camera.target - before.target;
            slices.span *= camera.height_at(1.0) / before.height_at(1.0);
        }
        let (shift, planes) = ui.input(|input| {
            let keys = |keys: [Key; 2]| keys.map(|key| input.num_presses(key) as f32).iter().sum::<f32>();
            let notches = input.events.iter().map(|event| match event {
                egui::Event::MouseWheel { delta, modifiers, .. } if modifiers.shift && delta.length() > 0.0 => {
                    (delta.x + delta.y).signum()
                }
                _ => 0.0,
            });
            (
                input.modifiers.shift,
                notches.sum::<f32>() + keys([Key::ArrowUp, Key::ArrowRight]) - keys([Key::ArrowDown, Key::ArrowLeft]),
            )
        });
        if planes != 0.0 && takes_keys && ui.memory(|memory| memory.focused().is_none()) {
            slices.step(document, axis, planes.into());
        }
        if self.pointer == Pointer::Move
            && !shift
            && (response.clicked() || response.dragged_by(PointerButton::Primary))
        {
            slices.aim(document, pointed);
        }
        if self.pointer == Pointer::Move && response.double_clicked() {
            self.layout.alone = self.layout.alone.is_none().then_some(axis);
        }
    }

    /// The name of a slice, and a slider through its planes.
    pub(super) fn slice_bar(&mut self, ui: &mut Ui, pane: &Pane, document: &Document) {
        let (Some(axis), Some(slices)) = (pane.axis, &mut self.layout.slices) else { return };
        let placed = document.world_from_voxel();
        let (stored, voxel) = (axis.stored(placed), placed.inverse().transform_point3(slices.focus));
        let (before, last) = (voxel[stored].round() as u32, document.facts.datasets[0].extent()[stored] - 1);
        let (mut plane, area) =
            (before, Rect::from_min_size(pane.rect.min + vec2(6.0, 6.0), vec2(pane.rect.width() - 12.0, 24.0)));
        let mut bar = ui.new_child(egui::UiBuilder::new().id_salt(axis as u8).max_rect(area));
        bar.set_clip_rect(pane.rect);
        let frame =
            egui::Frame::new().fill(egui::Color32::from_black_alpha(150)).corner_radius(4).inner_margin(vec2(6.0, 2.0));
        frame.show(&mut bar, |ui| {
            ui.horizontal(|ui| {
                let name = ui.colored_label(style::AXES[axis as usize], ["x", "y", "z"][axis as usize]);
                ui.add(style::slider(&mut plane, 0..=last)).labelled_by(name.id);
            });
        });
        if plane != before {
            slices.step(document, axis, f64::from(plane) - f64::from(before));
        }
    }
}
