//! Keeps one viewer through any number of windows or canvases, each with its own device.

use std::{cell::RefCell, rc::Rc};

use brickyard::Gpu;
use eframe::{egui, egui_wgpu::RenderState};

use super::{Viewer, gpu_of};
use crate::{Machine, Opening, faults::Faults, inspector::Inspector, style};

impl Viewer {
    /// Goes on in another context with another device, since its own was lost. The view and all edits stay.
    pub fn move_to(&mut self, ctx: &egui::Context, render_state: &RenderState) {
        style::install(ctx);
        (self.ctx, self.render_state, self.gpu) = (ctx.clone(), render_state.clone(), gpu_of(render_state));
        (self.faults, self.moved_while_opening) = (Faults::watch(ctx, &self.gpu), true);
        self.place.move_to(ctx);
        // Its maps are the old context's textures.
        self.inspector = self.inspector.take().map(|_| Inspector::default());
        if let Some(open) = &mut self.open {
            open.document.move_to(ctx, &self.gpu);
            open.panes.move_to(render_state);
        }
        self.tell("The GPU was lost, and has been opened again".into());
    }
}

/// A viewer that is made for the first window, and moves to each later one. Clones share it.
#[derive(Clone)]
pub struct Lasting(Rc<RefCell<Option<Viewer>>>, Machine, Option<Opening>);

impl Lasting {
    pub fn new(machine: Machine, opening: Option<Opening>) -> Self {
        Self(Rc::default(), machine, opening)
    }

    /// Gives the app for a new window, and that window's device.
    pub fn enter(&self, context: &eframe::CreationContext<'_>) -> Result<(Box<dyn eframe::App>, Gpu), &'static str> {
        let (ctx, render_state) = (&context.egui_ctx, context.wgpu_render_state.as_ref().ok_or("there is no GPU")?);
        match &mut *self.0.borrow_mut() {
            Some(viewer) => viewer.move_to(ctx, render_state),
            none => {
                let viewer = none.insert(Viewer::new(ctx, render_state, self.1.clone()));
                self.2.iter().for_each(|opening| viewer.open(opening.clone()));
            }
        }
        Ok((Box::new(self.clone()), gpu_of(render_state)))
    }
}

#[cfg(not(target_family = "wasm"))]
impl Lasting {
    /// That of its last window, if that has shown anything.
    pub fn size(&self) -> Option<egui::Vec2> {
        Some(self.0.borrow().as_ref()?.ctx.input(|input| input.viewport().inner_rect)?.size())
    }

    /// Saves the world, if it has unsaved edits. It needs neither a window nor a device.
    pub fn save_edits(&self, path: &str) -> Option<impl Future<Output = Result<String, String>> + use<>> {
        use crate::engine::{Export, Order};
        let mut viewer = self.0.borrow_mut();
        let Viewer { open, exporting, .. } = viewer.as_mut()?;
        *exporting = None;
        let engine = &open.as_ref().filter(|open| open.document.is_unsaved())?.document.engine;
        Some(engine.ask(|reply| Order::Export(Export::World { name: path.into() }.into(), reply)).wait())
    }
}

impl eframe::App for Lasting {
    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        self.0.borrow_mut().iter_mut().for_each(|viewer| eframe::App::ui(viewer, ui, frame));
    }

    fn logic(&mut self, ctx: &egui::Context, frame: &mut eframe::Frame) {
        self.0.borrow_mut().iter_mut().for_each(|viewer| viewer.logic(ctx, frame));
    }
}
