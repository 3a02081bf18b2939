//! The error that the viewer shows, which the device can set too.

use std::sync::Arc;

use brickyard::{Gpu, wgpu};
use eframe::egui;
use parking_lot::Mutex;

/// Those that it takes for a new configuration of the window's surface to be in use.
const UNSETTLED_FRAMES: u32 = 3;

#[derive(Clone, Default)]
pub struct Faults(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    message: Option<String>,
    /// The frames left in which the surface may not have the window's size.
    unsettled: u32,
}

impl Faults {
    pub fn watch(ctx: &egui::Context, gpu: &Gpu) -> Self {
        let faults = Self::default();
        let (own, window) = (faults.clone(), ctx.clone());
        gpu.device.on_uncaptured_error(Arc::new(move |error| {
            own.hear(&error);
            window.request_repaint();
        }));
        faults
    }

    fn hear(&self, error: &wgpu::Error) {
        let (mut state, text) = (self.0.lock(), error.to_string().split_whitespace().collect::<Vec<_>>().join(" "));
        // wgpu refuses to resize a surface if the engine submits a frame meanwhile, and says so only in words.
        if text.contains("before reconfiguring the Surface") {
            state.unsettled = UNSETTLED_FRAMES;
        } else if state.unsettled == 0 {
            // The first says most, since the rest follow from it.
            state.message.get_or_insert(format!("the GPU failed: {text}"));
        }
    }

    /// Has a resize that was refused tried again. Call it once a frame.
    pub fn mend_surface(&self, ctx: &egui::Context, frame: &mut eframe::Frame) {
        let mut state = self.0.lock();
        if let Some(mut config) = frame.wgpu_surface_config().filter(|_| state.unsettled == UNSETTLED_FRAMES) {
            // Any change will do, and this one changes nothing: 2 is what wgpu takes when it is given none.
            config.desired_maximum_frame_latency = config.desired_maximum_frame_latency.is_none().then_some(2);
            frame.set_wgpu_surface_config(config);
        }
        if state.unsettled > 0 {
            state.unsettled -= 1;
            ctx.request_repaint();
        }
    }

    pub fn message(&self) -> Option<String> {
        self.0.lock().message.clone()
    }

    pub fn set(&self, message: Option<String>) {
        self.0.lock().message = message;
    }
}
