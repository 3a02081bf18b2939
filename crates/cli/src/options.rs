//! The options that commands share.

use std::{num::NonZero, path::PathBuf, sync::Arc};

use anyhow::{Context, Result};
use brickyard::{Dataset, Error, Executor, Gpu, Mode, Options, Renderer, Scene, View, native};
use bytesize::ByteSize;
use clap::Args;

use crate::output;

/// For whatever reads.
#[derive(Args)]
pub struct Reading {
    /// A file or folder, or a computed volume such as demo:coral or demo:vessels:65536
    pub input: String,
    /// The most decoded data to hold, such as 2GiB [default: a quarter of RAM, up to 4GiB]
    #[arg(long, value_name = "SIZE", help_heading = "Machine")]
    ram: Option<ByteSize>,
    /// The threads that read and decode [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = "Machine")]
    threads: Option<u16>,
}

impl Reading {
    pub async fn open(&self) -> Result<Dataset> {
        Ok(brickyard::open(&self.input).await?)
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
    #[command(flatten)]
    pub reading: Reading,
    /// A JSON file with the camera, mode and channels; whatever it leaves out is chosen to suit the data
    #[arg(long, value_name = "S.json")]
    scene: Option<PathBuf>,
    /// The picture's size in pixels
    #[arg(long, value_name = "WxH", default_value = "1920x1080", value_parser = parse_size)]
    size: [u32; 2],
    /// Composite (dvr) or show the brightest sample (mip); overrides the scene
    #[arg(long, value_name = "dvr|mip", value_parser = |name: &str| serde_json::from_value::<Mode>(name.into()))]
    mode: Option<Mode>,
    /// The most data to hold on the GPU, such as 512MiB [default: half of the card, up to 8GiB]
    #[arg(long, value_name = "SIZE", help_heading = "Machine")]
    gpu_memory: Option<ByteSize>,
    /// Part of the name of the GPU to use, or "software" [default: the fastest]
    #[arg(long, value_name = "NAME", help_heading = "Machine")]
    adapter: Option<String>,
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
            eprintln!("note: no GPU was found, so {} draws on the CPU, slowly", gpu.device.adapter_info().name);
        }
        // wgpu's own handler would panic.
        gpu.device.on_uncaptured_error(Arc::new(|error| {
            output::fail(&anyhow::anyhow!("the GPU failed: {error}"));
            std::process::exit(1)
        }));
        Ok(gpu)
    }

    pub async fn prepare(&self, gpu: &Gpu, dataset: &Dataset, scene: &Scene) -> Result<(Renderer, View)> {
        let gpu_memory = self.gpu_memory.map_or_else(|| native::default_gpu_memory(gpu), |size| size.as_u64());
        let renderer =
            Renderer::new(gpu, dataset, &Options::new(gpu_memory, self.reading.ram(), self.reading.executor()?))?;
        let view = renderer.view(scene, self.size).await.map_err(|error| self.explain(error))?;
        let (shown, stored) = (view.channels.len(), dataset.metadata().channels.len());
        if scene.channels.is_none() && shown < stored {
            eprintln!("note: showing {shown} of {stored} channels; a scene can choose others");
        }
        Ok((renderer, view))
    }

    /// Names the file that an error is about, where the error does not.
    pub fn explain(&self, error: Error) -> anyhow::Error {
        match (&error, &self.scene) {
            (Error::Scene(_), Some(path)) => anyhow::Error::new(error).context(path.display().to_string()),
            (Error::Scene(_) | Error::Budget(_), _) => anyhow::Error::new(error).context(self.reading.input.clone()),
            _ => error.into(),
        }
    }
}

fn parse_size(text: &str) -> Result<[u32; 2], String> {
    let side = |side: &str| side.trim().parse().ok().filter(|side| (1..=brickyard::MAX_PICTURE_SIDE).contains(side));
    let size = text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or_else(|| {
        format!("expected a size such as 1920x1080, with 1 to {} pixels a side", brickyard::MAX_PICTURE_SIDE)
    })
}
