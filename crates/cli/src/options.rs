//! The options that commands share.

use std::{num::NonZero, path::PathBuf, sync::Arc};

use anyhow::{Context, Result};
use brickyard::{Dataset, Error, Executor, Gpu, Mode, Options, Renderer, Scene, formats::display_name, native};
use bytesize::ByteSize;
use clap::Args;

use crate::{cache::CacheOptions, input::InputOptions, output, parse};

/// For whatever reads.
#[derive(Args)]
pub struct Reading {
    /// A file, folder or URL, or a computed volume such as demo:coral or demo:vessels:65536
    pub input: String,
    /// The most decoded data to hold, such as 2GiB [default: a quarter of RAM, up to 4GiB]
    #[arg(long, value_name = "SIZE", help_heading = "Machine")]
    ram: Option<ByteSize>,
    /// The threads that read and decode [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = "Machine")]
    pub threads: Option<u16>,
    #[command(flatten)]
    pub options: InputOptions,
}

impl Reading {
    pub async fn open(&self) -> Result<Dataset> {
        self.options.open(&self.input).await
    }

    pub fn ram(&self) -> u64 {
        self.ram.map_or_else(native::default_ram, |ram| ram.as_u64())
    }

    pub fn executor(&self) -> Result<Arc<dyn Executor>> {
        Ok(native::threads(self.threads.map(usize::from).and_then(NonZero::new))?)
    }
}

/// For whatever draws.
#[derive(Args)]
pub struct Drawing {
    /// A JSON file with the camera, mode and channels; whatever it leaves out is chosen to suit the data
    #[arg(long, value_name = "S.json")]
    scene: Option<PathBuf>,
    /// The picture's size in pixels
    #[arg(long, value_name = "WxH", default_value = "1920x1080", value_parser = parse::size)]
    pub size: [u32; 2],
    /// Composite (dvr) or show the brightest sample (mip); overrides the scene
    #[arg(long, value_name = "dvr|mip", value_parser = |name: &str| serde_json::from_value::<Mode>(name.into()))]
    mode: Option<Mode>,
    /// The most data to hold on the GPU, such as 512MiB [default: half of the card, up to 8GiB]
    #[arg(long, value_name = "SIZE", help_heading = "Machine")]
    gpu_memory: Option<ByteSize>,
    /// Part of the name of the GPU to use, or "software" [default: the fastest]
    #[arg(long, value_name = "NAME", help_heading = "Machine")]
    adapter: Option<String>,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    cache: CacheOptions,
}

impl Drawing {
    pub fn scene(&self) -> Result<Scene> {
        let read = |path: &PathBuf| -> Result<Scene> {
            Ok(Scene::from_json(&encoding_rs::UTF_8.decode(&std::fs::read(path)?).0)?)
        };
        let file = self.scene.as_ref().map(|path| read(path).with_context(|| path.display().to_string()));
        let mut scene = file.transpose()?.unwrap_or_default();
        scene.mode = self.mode.or(scene.mode);
        Ok(scene)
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

    pub fn renderer(&self, gpu: &Gpu, dataset: &Dataset, scene: &Scene) -> Result<Renderer> {
        let gpu_memory = self.gpu_memory.map_or_else(|| native::default_gpu_memory(gpu), |size| size.as_u64());
        let mut options = Options::new(gpu_memory, self.reading.ram(), self.reading.executor()?);
        let (shown, stored) = (scene.channel_count(dataset.metadata()), dataset.metadata().channels.len());
        if scene.channels.is_none() && shown < stored {
            output::note(format_args!("showing {shown} of {stored} channels; a scene can choose others"));
        }
        options.level_cache =
            self.cache.open(dataset.name(), dataset.slow_level_bytes().saturating_mul(shown as u64))?;
        Ok(Renderer::new(gpu, dataset, &options)?)
    }

    /// Names the file that an error is about, where the error does not.
    pub fn explain(&self, error: Error) -> anyhow::Error {
        match (&error, &self.scene) {
            (Error::Scene(_), Some(path)) => anyhow::Error::new(error).context(path.display().to_string()),
            (Error::Scene(_) | Error::Budget(_), _) => {
                anyhow::Error::new(error).context(display_name(&self.reading.input))
            }
            _ => error.into(),
        }
    }
}
