//! The viewer in a window of its own, with threads and a file system.

mod window;

use std::{
    io::{self, Write},
    num::NonZero,
    path::Path,
    sync::Arc,
};

use brickyard::{
    Error, Executor, Gpu, Histogram, Input, LevelCache, Scene, Stage, World,
    formats::RemoteOptions,
    native::{self, OutputFile, Reel},
};
use eframe::egui;

pub use self::window::{device_descriptor, run};
use crate::{Opening, document::Document, panes::Layout, style::short_name, task::Task};

pub const PATH_HINT: &str = "A path or a URL";
pub const FILM_EXTENSION: &str = "mp4";
pub const FILM_HINT: &str = "An MP4 needs ffmpeg. A name without an extension gives a folder of PNG frames.";
const TITLE: &str = "brickyard";

/// What the viewer may use.
#[derive(Clone)]
#[non_exhaustive]
pub struct Machine {
    /// In bytes. Without it, the budget suits the GPU.
    pub gpu_memory: Option<u64>,
    /// In bytes.
    pub ram: u64,
    /// Where reading and decoding run.
    pub executor: Arc<dyn Executor>,
    /// Where levels that were slow to derive are kept.
    pub level_cache: Option<Arc<dyn LevelCache>>,
    /// How buckets are reached.
    pub remote: RemoteOptions,
}

impl Machine {
    /// With no cache on disk. Unless `threads` is given, the interface and the engine are each left a core, if there
    /// are enough.
    ///
    /// # Errors
    /// If the system refuses to start threads.
    pub fn new(ram: u64, threads: Option<NonZero<usize>>) -> Result<Self, Error> {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let executor = native::threads(threads.or(NonZero::new(cores - (cores / 4).min(2))))?;
        Ok(Self { gpu_memory: None, ram, executor, level_cache: None, remote: RemoteOptions::default() })
    }

    pub(crate) fn gpu_memory(&self, gpu: &Gpu) -> u64 {
        self.gpu_memory.unwrap_or_else(|| native::default_gpu_memory(gpu))
    }
}

pub fn spawn(work: impl AsyncFnOnce() + Send + 'static) {
    // Opening inputs and composing shaders go deep, so it gets what a main thread has.
    let thread = std::thread::Builder::new().name("brickyard-viewer".into()).stack_size(8 << 20);
    // If the system refuses, whoever waits for the work is told that it stopped.
    thread.spawn(move || native::block_on(work())).ok();
}

/// Here every input is near.
#[derive(Clone)]
pub enum Far {}

impl Far {
    pub async fn complete(&self, _: &Scene, _: [u32; 2], _: bool) -> Result<Scene, Error> {
        match *self {}
    }

    pub async fn histogram(&self, _: usize, _: u32, _: u32) -> Result<Histogram, Error> {
        match *self {}
    }
}

pub async fn open(name: String, scene: &mut Scene, machine: &Machine) -> Result<(String, Input, Option<Far>), Error> {
    Input::open(&name, scene, &machine.remote, machine.ram).await.map(|input| (name, input, None))
}

pub fn served() -> Option<String> {
    None
}

pub enum Choice {
    File,
    Folder,
    Save(String),
}

pub fn choose(ctx: &egui::Context, choice: Choice) -> Task<Option<String>> {
    Task::spawn(ctx, async move || {
        let dialog = rfd::AsyncFileDialog::new();
        let chosen = match choice {
            Choice::File => dialog.pick_file().await,
            Choice::Folder => dialog.pick_folder().await,
            Choice::Save(name) => dialog.set_file_name(short_name(&name)).save_file().await,
        };
        Ok::<_, String>(chosen.map(|file| file.path().display().to_string()))
    })
}

/// As a shell would.
pub fn expand(path: &str) -> String {
    path.strip_prefix("~/")
        .zip(std::env::home_dir())
        .map_or(path.into(), |(rest, home)| home.join(rest).display().to_string())
}

pub fn exists(path: &str) -> bool {
    Path::new(path).exists()
}

pub fn write(
    path: &str,
    extension: &str,
    inputs: &[&str],
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    OutputFile::new(path.as_ref(), extension, inputs)?.write(write)
}

pub fn save_world(world: &mut World, path: &str) -> Result<(), Error> {
    world.save(OutputFile::new(path.as_ref(), "bricks", &[])?.path()).map_err(|error| Error::of_world(path, error))
}

pub async fn film(
    stage: &mut Stage,
    scene: &Scene,
    size: [u32; 2],
    path: &str,
    progress: impl FnMut(f64),
) -> Result<(), Error> {
    // The user has agreed to replace what is there.
    let reel = Reel::new(stage, scene, size, path.as_ref(), exists(path)).await?;
    reel.shoot(stage, &reel.missing(), progress).await?;
    reel.finish()
}

/// The window round the interface.
pub struct Place {
    title: String,
}

impl Place {
    pub fn new(_: &egui::Context) -> Self {
        Self { title: TITLE.into() }
    }

    pub fn move_to(&mut self, ctx: &egui::Context) {
        *self = Self::new(ctx);
    }

    pub fn dropped(&mut self, ctx: &egui::Context) -> Result<Option<String>, String> {
        ctx.input(|input| match &input.raw.dropped_files[..] {
            [] => Ok(None),
            [file] => Ok(Some(file.path().display().to_string())),
            _ => Err("drop one file or, for a series of slices, their folder".into()),
        })
    }

    pub fn followed_link(&mut self) -> Result<Option<(Opening, Layout)>, String> {
        Ok(None)
    }

    pub fn follow(
        &mut self,
        ctx: &egui::Context,
        open: Option<(&Document, Layout)>,
        _is_idle: bool,
        _error: Option<&str>,
    ) {
        let name = open.map(|(document, _)| short_name(&document.facts.input).replace(char::is_control, " "));
        let title = name.map_or(TITLE.into(), |name| format!("{name} - {TITLE}"));
        if title != self.title {
            self.title.clone_from(&title);
            ctx.send_viewport_cmd(egui::ViewportCommand::Title(title));
        }
    }
}
