//! Runs the viewer in a window. eframe cannot outlive its device, so a lost one takes a new window.

use std::{
    cell::OnceCell,
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use brickyard::{Error, Gpu, native, source::panics};
use eframe::{EframeWinitApplication, UserEvent, egui, egui_wgpu, wgpu};
use parking_lot::Mutex;
use winit::{
    application::ApplicationHandler,
    event::{DeviceEvent, DeviceId, StartCause, WindowEvent},
    event_loop::{ActiveEventLoop, EventLoop},
    platform::run_on_demand::EventLoopExtRunOnDemand,
    window::WindowId,
};

use super::{Machine, TITLE};
use crate::{Opening, app::Lasting};

/// It gives up after so many windows in a row that were each short-lived.
const MOST_WINDOWS: u32 = 5;
const SHORT_LIFE: Duration = Duration::from_secs(30);
const NO_WINDOW: &str = "no window could be opened; without a display, `brickyard serve` gives the viewer to a browser";

/// What the viewer asks of an adapter.
pub fn device_descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
    // A frame's uploads then fit the first block of staging memory. Each further one would pause the interface.
    let memory_hints = wgpu::MemoryHints::Manual { suballocated_device_memory_block_size: 256 << 20..256 << 20 };
    wgpu::DeviceDescriptor { memory_hints, ..native::device_descriptor(adapter) }
}

/// Shows a window of this size until it is closed. `adapter` is as for [`native::open_gpu`].
///
/// # Errors
/// If there is no display, or no GPU that can draw on it and last. Unsaved edits are then in a file, which it names.
pub fn run(machine: Machine, opening: Option<Opening>, adapter: Option<String>, size: [u32; 2]) -> Result<(), Error> {
    let mut events = EventLoop::with_user_event().build().map_err(|_| Error::Machine(NO_WINDOW.into()))?;
    let (viewer, mut short_lived) = (Lasting::new(machine, opening), 0);
    let failure = loop {
        let (size, started) = (viewer.size().unwrap_or(size.map(|side| side as f32).into()), Instant::now());
        match show(&mut events, &viewer, adapter.clone(), size) {
            Ok(()) => return Ok(()),
            Err(Error::DeviceLost) if started.elapsed() > SHORT_LIFE => short_lived = 0,
            Err(Error::DeviceLost) if short_lived + 1 < MOST_WINDOWS => short_lived += 1,
            Err(failure) => break failure,
        }
    };
    let name = format!("unsaved-{}.bricks", SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs());
    let path = std::env::home_dir().unwrap_or_default().join(name).display().to_string();
    Err(match viewer.save_edits(&path).map(native::block_on) {
        None => failure,
        Some(Ok(_)) => Error::Machine(format!("{failure}; the edited world is in {path}")),
        Some(Err(cause)) => Error::Machine(format!("{failure}, and the edited world could not be saved: {cause}")),
    })
}

/// One window, with a device of its own.
fn show(
    events: &mut EventLoop<UserEvent>,
    viewer: &Lasting,
    adapter: Option<String>,
    size: egui::Vec2,
) -> Result<(), Error> {
    let (refusal, gpu) = (Arc::new(Mutex::new(Error::Machine(NO_WINDOW.into()))), OnceCell::new());
    let (mut setup, noted) = (egui_wgpu::WgpuSetupCreateNew::without_display_handle(), refusal.clone());
    setup.device_descriptor = Arc::new(device_descriptor);
    setup.native_adapter_selector = Some(Arc::new(move |adapters, surface| {
        let usable =
            adapters.iter().filter(|adapter| surface.is_none_or(|surface| adapter.is_surface_supported(surface)));
        let chosen = native::choose_adapter(usable.cloned().collect(), adapter.as_deref());
        // eframe keeps its errors to itself in a loop that is not its own.
        let unopened = |chosen: &wgpu::Adapter| Error::Machine(format!("{} did not open", chosen.get_info().name));
        *noted.lock() = chosen.as_ref().map_or_else(Clone::clone, unopened);
        chosen.map_err(|error| error.to_string())
    }));
    let viewport = egui::ViewportBuilder::default().with_app_id(TITLE).with_inner_size(size);
    let options = eframe::NativeOptions {
        viewport: viewport.with_min_inner_size([800.0, 480.0]).with_icon(egui::IconData::default()),
        wgpu_options: egui_wgpu::WgpuConfiguration { wgpu_setup: setup.into(), ..Default::default() },
        // It would change the pictures' values.
        dithering: false,
        ..Default::default()
    };
    let create = |context: &eframe::CreationContext<'_>| {
        let (app, own) = viewer.enter(context)?;
        gpu.get_or_init(|| own);
        Ok(app)
    };
    let app = eframe::create_native(TITLE, options, Box::new(create), events);
    let mut window = Window { app: Some(app), gpu: &gpu, failure: None };
    let ran = events.run_app_on_demand(&mut window);
    match (window.failure, gpu.get()) {
        (Some(failure), _) => Err(failure),
        (None, None) => Err(refusal.lock().clone()),
        (None, Some(_)) => ran.map_err(|error| Error::Machine(format!("the window failed: {error}"))),
    }
}

/// Passes events on to eframe, until that fails.
struct Window<'a> {
    app: Option<EframeWinitApplication<'a>>,
    gpu: &'a OnceCell<Gpu>,
    failure: Option<Error>,
}

impl<'a> Window<'a> {
    fn pass(&mut self, events: &ActiveEventLoop, deliver: impl FnOnce(&mut EframeWinitApplication<'a>)) {
        let Some(app) = &mut self.app else { return };
        // egui panics when it paints on a lost device, and the loop could not be run again after that.
        let delivered = panics::catch(|| deliver(app));
        self.failure = match (delivered, self.gpu.get().is_some_and(Gpu::is_lost)) {
            (Err(panic), false) => Some(Error::Machine(format!("the viewer failed: {panic}"))),
            (Err(_), true) => Some(Error::DeviceLost),
            (Ok(()), true) if !events.exiting() => Some(Error::DeviceLost),
            _ => return,
        };
        panics::catch(|| self.app = None).ok();
        events.exit();
    }
}

impl ApplicationHandler<UserEvent> for Window<'_> {
    fn new_events(&mut self, events: &ActiveEventLoop, cause: StartCause) {
        self.pass(events, |app| app.new_events(events, cause));
    }

    fn resumed(&mut self, events: &ActiveEventLoop) {
        self.pass(events, |app| app.resumed(events));
    }

    fn user_event(&mut self, events: &ActiveEventLoop, event: UserEvent) {
        self.pass(events, |app| app.user_event(events, event));
    }

    fn window_event(&mut self, events: &ActiveEventLoop, window: WindowId, event: WindowEvent) {
        self.pass(events, |app| app.window_event(events, window, event));
    }

    fn device_event(&mut self, events: &ActiveEventLoop, device: DeviceId, event: DeviceEvent) {
        self.pass(events, |app| app.device_event(events, device, event));
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        self.pass(events, |app| app.about_to_wait(events));
    }

    fn suspended(&mut self, events: &ActiveEventLoop) {
        self.pass(events, |app| app.suspended(events));
    }

    fn exiting(&mut self, events: &ActiveEventLoop) {
        self.pass(events, |app| app.exiting(events));
    }
}
