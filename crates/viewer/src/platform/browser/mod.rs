//! The viewer in a page. What only JavaScript can do is in `web/host.js`.

mod executor;
mod lines;
mod link;
mod worker;

use std::{
    cell::RefCell,
    io::{self, Write},
    rc::Rc,
    sync::Arc,
    time::Duration,
};

use brickyard::{Error, Executor, Gpu, Input, LevelCache, Scene, Stage, World, wgpu};
use eframe::{egui, egui_wgpu};
use futures::channel::oneshot;
use futures_timer::Delay;
use wasm_bindgen::prelude::*;

pub use self::link::Place;
pub use crate::wire::client::Far;
use crate::{
    app::Lasting,
    task::Task,
    wire::{Limited, client::Line},
};

pub const PATH_HINT: &str = "A URL";
pub const FILM_EXTENSION: &str = "png";
pub const FILM_HINT: &str = "A browser writes an animated PNG. The command `brickyard film` writes an MP4.";
/// A page cannot find out what the machine has.
const GPU_MEMORY: u64 = 1 << 30;
const RAM: u64 = 1 << 30;
/// Between requests for a device, once one was lost.
const PAUSE: Duration = Duration::from_secs(1);

thread_local! {
    /// What the served input is called, once that is known.
    static SERVED: RefCell<String> = RefCell::new("the served input".into());
}

#[wasm_bindgen(raw_module = "./host.js")]
extern "C" {
    #[wasm_bindgen(js_name = isServed)]
    fn is_served() -> bool;
    fn download(name: &str, bytes: &[u8]);
    #[wasm_bindgen(js_name = chooseFiles)]
    async fn choose_files(folder: bool) -> JsValue;
    #[wasm_bindgen(js_name = showFailure)]
    fn show_failure(message: &str);
}

/// What the viewer may use.
#[derive(Clone)]
pub struct Machine {
    pub(crate) ram: u64,
    pub(crate) executor: Arc<dyn Executor>,
    pub(crate) level_cache: Option<Arc<dyn LevelCache>>,
}

impl Machine {
    pub(crate) fn gpu_memory(&self, _: &Gpu) -> u64 {
        GPU_MEMORY
    }
}

#[wasm_bindgen(start)]
fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        show_failure(&format!("brickyard has stopped, through a fault of its own: {panic}"))
    }));
}

/// Runs the viewer on a canvas.
#[wasm_bindgen]
pub async fn start(canvas: web_sys::HtmlCanvasElement) -> Result<(), JsValue> {
    let machine = Machine { ram: RAM, executor: Arc::new(executor::Sliced), level_cache: None };
    let (runner, viewer) = (eframe::WebRunner::new(), Lasting::new(machine, None));
    let first = show(&runner, &canvas, &viewer).await?;
    spawn(async move || {
        first.await.ok();
        // A browser may have no adapter to give for a while. The edits wait for as long as the page is open.
        loop {
            match show(&runner, &canvas, &viewer).await {
                Ok(lost) => lost.await.unwrap_or(()),
                Err(_) => Delay::new(PAUSE).await,
            }
        }
    });
    Ok(())
}

/// Starts eframe on a new device. What it gives resolves when that is lost.
async fn show(
    runner: &eframe::WebRunner,
    canvas: &web_sys::HtmlCanvasElement,
    viewer: &Lasting,
) -> Result<oneshot::Receiver<()>, JsValue> {
    let mut setup = egui_wgpu::WgpuSetupCreateNew::without_display_handle();
    setup.instance_descriptor.backends = wgpu::Backends::BROWSER_WEBGPU;
    setup.device_descriptor = Arc::new(|adapter| wgpu::DeviceDescriptor {
        required_features: adapter.features() & (Gpu::USEFUL_FEATURES - wgpu::Features::TEXTURE_FORMAT_16BIT_NORM),
        required_limits: brickyard::world::WorldRenderer::limits(&adapter.limits()),
        ..Default::default()
    });
    let wgpu_options = egui_wgpu::WgpuConfiguration { wgpu_setup: setup.into(), ..Default::default() };
    // Dithering would change the pictures' values.
    let options = eframe::WebOptions { wgpu_options, dithering: false, ..Default::default() };
    let (viewer, (tell, lost)) = (viewer.clone(), oneshot::channel());
    let create = move |context: &eframe::CreationContext<'_>| {
        let ((app, gpu), tell) = (viewer.enter(context)?, parking_lot::Mutex::new(Some(tell)));
        // Dropping the sender is what wakes the receiver.
        gpu.device.set_device_lost_callback(move |_, _| drop(tell.lock().take()));
        Ok(app)
    };
    runner.start(canvas.clone(), options, Box::new(create)).await.map(|()| lost)
}

pub fn spawn(work: impl AsyncFnOnce() + 'static) {
    wasm_bindgen_futures::spawn_local(work());
}

pub fn served() -> Option<String> {
    is_served().then(|| SERVED.with_borrow(Clone::clone))
}

pub async fn open(name: String, scene: &mut Scene, machine: &Machine) -> Result<(String, Input, Option<Far>), Error> {
    let is_served = served().as_ref() == Some(&name);
    let line: Rc<dyn Line> =
        if is_served { Rc::new(lines::Server) } else { Rc::new(lines::Workers::new(&name, &scene.to_json())) };
    let (far, own_name, own_scene, input) = Far::open(line, machine.ram).await?;
    if !is_served {
        // Opening may have placed its labels.
        scene.labels.iter_mut().zip(own_scene.labels).for_each(|(labels, own)| labels.transform = own.transform);
        return Ok((name, input, Some(far)));
    }
    if *scene == Scene::default() {
        *scene = own_scene;
    } else if !scene.portable("").has_same_inputs(&own_scene.portable("")) {
        return Err(Error::Scene("this server gives out only the volumes and labels that it was started with".into()));
    }
    SERVED.set(own_name.clone());
    Ok((own_name, input, Some(far)))
}

pub enum Choice {
    File,
    Folder,
    #[expect(dead_code, reason = "a browser chooses where downloads go")]
    Save(String),
}

pub fn choose(ctx: &egui::Context, choice: Choice) -> Task<Option<String>> {
    Task::spawn(ctx, async move || Ok::<_, String>(choose_files(matches!(choice, Choice::Folder)).await.as_string()))
}

pub fn expand(path: &str) -> String {
    path.into()
}

pub fn exists(_: &str) -> bool {
    false
}

pub fn write(
    name: &str,
    _: &str,
    _: &[&str],
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    let mut bytes = Limited::default();
    write(&mut bytes).map(|()| download(name, &bytes.0)).map_err(|error| Error::Output(format!("{name}: {error}")))
}

pub fn save_world(world: &mut World, name: &str) -> Result<(), Error> {
    write(name, "bricks", &[], |file| world.save_to(file).map_err(io::Error::other))
}

pub async fn film(
    stage: &mut Stage,
    scene: &Scene,
    size: [u32; 2],
    name: &str,
    mut progress: impl FnMut(f64),
) -> Result<(), Error> {
    let ((film, _), mut bytes) = (stage.film(scene, size).await?, Limited::default());
    let failed = |error: png::EncodingError| Error::Output(format!("{name}: {error}"));
    let mut encoder = png::Encoder::new(&mut bytes, size[0], size[1]);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    encoder
        .set_animated(film.frames(), 0)
        .and_then(|()| encoder.set_frame_delay(100, (100.0 * film.fps()) as u16))
        .map_err(failed)?;
    let mut writer = encoder.write_header().map_err(failed)?;
    for frame in 0..film.frames() {
        let scene = film.frame(frame)?;
        let view = stage.view(&scene, size).await?;
        let rendered = stage
            .render(&scene, &view, false, |part| progress((f64::from(frame) + part) / f64::from(film.frames())))
            .await?;
        writer.write_image_data(&rendered.picture.rgba).map_err(failed)?;
    }
    writer.finish().map(|()| download(name, &bytes.0)).map_err(failed)
}
