//! The options of whatever draws, and the steps from them to a view.

use std::{
    io::Cursor,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result};
use brickyard::{Dataset, Error, Gpu, Options, Scene, figure, formats::display_name, native, texture};
use bytesize::ByteSize;
use clap::Args;

use crate::{
    cache::CacheOptions, files::OutputFile, image::Image, look::Look, mesh::Mesh, options::Reading, output, parse,
    subject::Subject, volume::Volume,
};

const SIZE: [u32; 2] = [1920, 1080];

#[derive(Args)]
pub struct Drawing {
    /// A JSON file, or a PNG that brickyard wrote; whatever it leaves out is chosen to suit the data
    #[arg(long, value_name = "S.json")]
    scene: Option<PathBuf>,
    /// The picture's size in pixels [default: 1920x1080]
    #[arg(long, value_name = "WxH", value_parser = parse::size)]
    size: Option<[u32; 2]>,
    /// The most data to hold on the GPU, such as 512MiB [default: half of the card, up to 8GiB]
    #[arg(long, value_name = "SIZE", help_heading = "Machine")]
    gpu_memory: Option<ByteSize>,
    /// Part of the name of the GPU to use, or "software" [default: the fastest]
    #[arg(long, value_name = "NAME", help_heading = "Machine")]
    adapter: Option<String>,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub look: Look,
    #[command(flatten)]
    cache: CacheOptions,
}

/// A scene with its datasets open.
pub struct Opened {
    pub scene: Scene,
    pub datasets: Vec<Dataset>,
    pub size: [u32; 2],
}

impl Opened {
    pub fn slow_level_bytes(&mut self) -> u64 {
        let layers = self.scene.channel_lists().map(|list| list.as_ref().map_or(0, Vec::len) as u64).chain([1]);
        let bytes =
            self.datasets.iter().zip(layers).map(|(dataset, layers)| dataset.slow_level_bytes().saturating_mul(layers));
        bytes.fold(0, u64::saturating_add)
    }
}

impl Drawing {
    /// The text of the scene file, and the folder from which its paths start.
    pub fn scene_text(&self) -> Result<Option<(String, &Path)>> {
        let Some(path) = &self.scene else { return Ok(None) };
        let read = || -> Result<(String, &Path)> {
            let bytes = std::fs::read(path)?;
            // A picture names its other inputs without their folders.
            let (text, beside) = match bytes.starts_with(b"\x89PNG") {
                true => (figure::scene_of_png(Cursor::new(bytes))?, Path::new(&self.reading.input)),
                false => (encoding_rs::UTF_8.decode(&bytes).0.into(), path.as_path()),
            };
            Ok((text, beside.parent().unwrap_or(Path::new(""))))
        };
        read().map(Some).with_context(|| path.display().to_string())
    }

    /// The scene file, with the options laid over it.
    pub fn scene(&self) -> Result<Scene> {
        let mut scene = Scene::default();
        if let Some((text, folder)) = self.scene_text()? {
            scene = Scene::from_json(&text).map_err(|error| self.explain(error))?;
            scene.rebase(folder);
        }
        self.look.apply(&mut scene)?;
        scene.open = self.reading.options.over(scene.open);
        Ok(scene)
    }

    /// A place for a result, which must not be one of the inputs.
    pub fn output(&self, path: &Path, extension: &str) -> Result<OutputFile> {
        // What is wrong with a scene is reported when it is used.
        let scene = self.scene().unwrap_or_default();
        let labels = scene.labels.as_ref().and_then(|labels| labels.input.as_deref());
        let others = scene.volumes.iter().map(|volume| volume.input.as_str()).chain(labels);
        OutputFile::new(path, extension, &others.chain([self.reading.input.as_str()]).collect::<Vec<_>>())
    }

    pub async fn open(&self, mut scene: Scene) -> Result<Opened> {
        self.reading.require_pixels()?;
        let datasets = scene.open(&self.reading.input, &self.reading.options.options().remote).await?;
        let (was_listed, metadata) =
            (scene.channels.is_some(), datasets.iter().map(Dataset::metadata).collect::<Vec<_>>());
        self.look.apply_to_channels(&mut scene, &metadata)?;
        let (shown, stored) = (scene.channels.as_ref().map_or(0, Vec::len), metadata[0].channels.len());
        if !was_listed && !self.look.chooses_channels() && shown < stored && !texture::is_picture(metadata[0]) {
            output::note(format_args!("showing {shown} of {stored} channels; --channels chooses others"));
        }
        Ok(Opened { size: self.size(&scene), scene, datasets })
    }

    pub async fn gpu(&self) -> Result<Gpu> {
        let gpu = native::open_gpu(self.adapter.as_deref()).await?;
        if self.adapter.is_none() && gpu.is_software() {
            output::note(format_args!(
                "no GPU was found, so {} draws on the CPU, slowly",
                gpu.device.adapter_info().name
            ));
        }
        // wgpu's own handler would panic.
        gpu.device.on_uncaptured_error(Arc::new(|error| {
            output::fail(&anyhow::anyhow!("the GPU failed: {error}"));
            std::process::exit(1)
        }));
        Ok(gpu)
    }

    /// The device that is given, or else a new one.
    pub async fn device(&self, gpu: Option<&Gpu>) -> Result<Gpu> {
        if let Some(gpu) = gpu { Ok(gpu.clone()) } else { self.gpu().await }
    }

    pub fn size(&self, scene: &Scene) -> [u32; 2] {
        self.size.or(scene.size).unwrap_or(SIZE)
    }

    pub fn gpu_memory(&self, gpu: &Gpu) -> u64 {
        self.gpu_memory.map_or_else(|| native::default_gpu_memory(gpu), |size| size.as_u64())
    }

    /// `slow_level_bytes` is what the cache on disk would have to hold.
    pub fn options(&self, gpu: &Gpu, slow_level_bytes: u64) -> Result<Options> {
        let mut options = Options::new(self.gpu_memory(gpu), self.reading.ram(), self.reading.executor()?);
        options.level_cache = self.cache.open(&display_name(&self.reading.input), slow_level_bytes)?;
        Ok(options)
    }

    /// Opens the input as whatever it is. A device that is given is ready already, and the first frame should be too.
    pub async fn subject(&self, gpu: Option<&Gpu>) -> Result<Box<dyn Subject + '_>> {
        if brickyard::world::is_world(&self.reading.input) {
            return Ok(Box::new(crate::world::DrawnWorld::new(self, gpu).await?));
        }
        if texture::is_mesh(&self.reading.input) {
            return Ok(Box::new(Mesh::new(self, gpu).await?));
        }
        let (opened, device) = (self.open(self.scene()?).await?, self.device(gpu).await?);
        Ok(match opened.scene.is_flat(opened.datasets[0].metadata()) {
            true => Box::new(Image::new(self, &device, opened).await?),
            false => Box::new(Volume::new(self, &device, opened, gpu.is_some()).await?),
        })
    }

    /// Names the file that an error is about, where the error does not.
    pub fn explain(&self, error: Error) -> anyhow::Error {
        let name = display_name(&self.reading.input);
        match (&error, &self.scene) {
            _ if error.to_string().starts_with(&format!("{name}: ")) => error.into(),
            (Error::Scene(_), Some(path)) => anyhow::Error::new(error).context(path.display().to_string()),
            (Error::Scene(_) | Error::Budget(_), _) => anyhow::Error::new(error).context(name),
            _ => error.into(),
        }
    }
}
