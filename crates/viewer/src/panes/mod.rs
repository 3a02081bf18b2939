//! The pictures in the middle of the window.

mod navigation;
mod overlay;
mod overview;
mod readout;
mod slices;
mod steering;
mod textures;

use brickyard::{
    Scene,
    glam::{DVec2, DVec3},
    scene::{Axis, Lens, SceneCamera},
    view::Mode,
};
use eframe::{
    egui::{self, Color32, Pos2, Rect, Sense, Ui, emath::GuiRounding, pos2},
    egui_wgpu::RenderState,
};
use serde::{Deserialize, Serialize};

pub use self::navigation::camera_of;
use self::{readout::Readout, slices::Slices, textures::Textures};
use crate::{
    action::Action,
    document::{Document, Kind},
    engine::{Tool, Wish},
    style,
};

const GAP: f32 = 2.0;

/// What the left button does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pointer {
    Move,
    Ruler,
    Brush(Tool),
}

/// What a link says of the panes, beyond the scene.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    pub slices: Option<Slices>,
    /// The slice that has all the room.
    pub alone: Option<Axis>,
}

pub struct Brush {
    pub value: u8,
    pub width: u32,
}

/// One pane, in this frame.
struct Pane {
    /// Its place among the engine's.
    index: usize,
    /// Without one, it is the main pane.
    axis: Option<Axis>,
    rect: Rect,
    size: [u32; 2],
}

impl Pane {
    fn pixel(&self, point: Pos2) -> DVec2 {
        let fraction = (point - self.rect.min) / self.rect.size();
        DVec2::new(fraction.x.into(), fraction.y.into()) * self.pixels()
    }

    fn point(&self, pixel: DVec2) -> Pos2 {
        self.rect.lerp_inside((pixel / self.pixels()).as_vec2().to_array())
    }

    fn pixels(&self) -> DVec2 {
        self.size.map(f64::from).into()
    }
}

pub struct Panes {
    pub layout: Layout,
    pub pointer: Pointer,
    pub brush: Brush,
    /// In voxels a second, or 0 until it is first needed.
    pub flying_speed: f64,
    pub readout: Readout,
    /// The physical corners of a box to outline.
    pub highlight: Option<[DVec3; 8]>,
    ruler: Vec<DVec3>,
    /// What a drag in a world turns about.
    pivot: Option<DVec3>,
    /// The one that was last used, and its size.
    active: (Option<Axis>, [u32; 2]),
    textures: Textures,
}

impl Panes {
    pub fn move_to(&mut self, render_state: &RenderState) {
        self.textures = Textures::new(render_state);
    }

    pub fn new(render_state: &RenderState, layout: Layout) -> Self {
        Self {
            layout,
            pointer: Pointer::Move,
            brush: Brush { value: 1, width: 1 },
            flying_speed: 0.0,
            readout: Readout::default(),
            highlight: None,
            ruler: Vec::new(),
            pivot: None,
            active: (None, [1, 1]),
            textures: Textures::new(render_state),
        }
    }

    /// The scene and the size of the pane that was last used.
    pub fn active(&self, document: &Document) -> (Scene, [u32; 2]) {
        (self.scene(document, self.active.0, self.active.1), self.active.1)
    }

    fn scene(&self, document: &Document, axis: Option<Axis>, size: [u32; 2]) -> Scene {
        let slice = self.layout.slices.zip(axis).and_then(|(slices, axis)| slices.scene(document, axis, size));
        slice.unwrap_or_else(|| document.shown().clone())
    }

    pub fn act(&mut self, action: Action, document: &mut Document) {
        let camera = document.shown().camera.clone();
        match action {
            Action::Use(pointer) => (self.pointer, self.ruler) = (pointer, Vec::new()),
            Action::ToggleSlices if self.layout.slices.is_some() => self.layout = Layout::default(),
            Action::ToggleSlices if document.facts.datasets[0].extent().min_element() > 1 => {
                self.layout.slices = Some(Slices::new(document));
            }
            Action::ResetCamera => {
                self.layout.slices.iter_mut().for_each(|slices| slices.fit(document));
                let mut open = SceneCamera::default();
                open.projection = camera.projection.filter(|&lens| lens == Lens::Orthographic);
                document.remeasure(|scene| scene.camera = open);
            }
            Action::LookFrom(side) => {
                document.remeasure(|scene| (scene.camera.from, scene.camera.up) = (Some(side), None))
            }
            Action::ActualSize => {
                let mut actual = camera;
                // Only on the pixel grid are the picture's pixels the image's own.
                let half = DVec2::from(document.size.map(f64::from)) / 2.0;
                (actual.zoom, actual.center) =
                    (Some(1.0), actual.center.map(|center| ((DVec2::from(center) - half).round() + half).into()));
                document.steer(actual);
            }
            _ => {}
        }
    }

    fn places(&self, whole: Rect) -> Vec<(Option<Axis>, Rect)> {
        let (middle, half) = (whole.center(), GAP / 2.0);
        let [left, right] = [whole.left()..=middle.x - half, middle.x + half..=whole.right()];
        let [top, bottom] = [whole.top()..=middle.y - half, middle.y + half..=whole.bottom()];
        match self.layout {
            Layout { slices: None, .. } => vec![(None, whole)],
            Layout { alone: Some(axis), .. } => vec![(Some(axis), whole)],
            _ => vec![
                (None, Rect::from_x_y_ranges(right.clone(), bottom.clone())),
                (Some(Axis::Z), Rect::from_x_y_ranges(left.clone(), top.clone())),
                (Some(Axis::X), Rect::from_x_y_ranges(right, top)),
                (Some(Axis::Y), Rect::from_x_y_ranges(left, bottom)),
            ],
        }
    }

    /// Paints them, lets the user steer them, and gives what they should show next.
    pub fn show(&mut self, ui: &mut Ui, document: &mut Document, takes_keys: bool, colors_levels: bool) -> Wish {
        let (kind, scale, mut wish, mut pointer) = (document.kind(), ui.pixels_per_point(), Wish::default(), None);
        self.layout = if kind == Kind::Volume { self.layout } else { Layout::default() };
        ui.painter().rect_filled(ui.max_rect(), 0.0, style::PANEL);
        let places = self.places(ui.max_rect());
        if places.iter().all(|place| place.0 != self.active.0) {
            self.active.0 = places[0].0;
        }
        // The engine's pictures are of another layout for a moment.
        let pictures =
            Some(document.report.panes.clone()).filter(|pictures| pictures.len() == places.len()).unwrap_or_default();
        for (index, (axis, rect)) in places.into_iter().enumerate() {
            let (rect, most) = (rect.round_to_pixels(scale), self.textures.most_side());
            let size = [rect.width(), rect.height()].map(|side| ((side * scale).round() as u32).clamp(1, most));
            let pane = Pane { index, axis, rect, size };
            let response =
                ui.interact(rect, ui.scope_id().with(("pane", axis.map(|axis| axis as u8))), Sense::click_and_drag());
            let name = axis.map_or("Picture".into(), |axis| format!("Slice across {axis:?}"));
            response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, &name));
            if response.is_pointer_button_down_on() || axis == self.active.0 {
                self.active = (axis, size);
            }
            document.size = if axis.is_none() { size } else { document.size };
            self.steer(ui, &response, &pane, document, takes_keys);
            let rests =
                response.hover_pos().filter(|_| !response.dragged() || self.pointer != Pointer::Move || axis.is_some());
            pointer = rests.map(|point| (index, pane.pixel(point).as_uvec2().into())).or(pointer);

            let painter = ui.painter_at(rect);
            painter.rect_filled(rect, 0.0, Color32::BLACK);
            if let Some(shown) = pictures.get(index) {
                painter.image(
                    self.textures.id(index, &shown.texture),
                    rect,
                    Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)),
                    Color32::WHITE,
                );
                self.overlay(&painter, &pane, document, &shown.view);
            }
            self.slice_bar(ui, &pane, document);
            let mut scene = self.scene(document, axis, size);
            if kind == Kind::Image {
                wish.overview = self.overview(ui, &pane, document);
            } else if colors_levels && kind == Kind::Volume && axis.is_none() {
                scene.mode = Some(Mode::Pages);
            }
            wish.panes.push((scene, size));
        }
        document.engine.point(pointer);
        self.readout.follow(ui.ctx(), document);
        wish
    }
}
