//! The options of whatever draws, and the steps from them to a view.

use std::{fs::File, io::Read, path::Path, sync::Arc};

use anyhow::{Context, Result};
use brickyard::{
    BudgetError, Error, Gpu, Input, Options, Scene, Stage,
    formats::display_name,
    native::{self, OutputFile},
    source::limits,
};
use bytesize::ByteSize;
use clap::Args;

use crate::{cache::CacheOptions, look::Look, options::Reading, output, parse};

/// That of a picture whose scene and options give none.
pub const PICTURE_SIZE: [u32; 2] = [1920, 1080];

#[derive(Args)]
pub struct Drawing {
    /// A JSON file, JSON itself, or a PNG that brickyard wrote; whatever it leaves out is chosen to suit the data
    #[arg(long, value_name = "S.json")]
    scene: Option<String>,
    /// The picture's size in pixels [default: 1920x1080]
    #[arg(long, value_name = "WxH", value_parser = parse::size)]
    pub size: Option<[u32; 2]>,
    /// The most data to hold on the GPU, such as 512MiB [default: half of the card, up to 8GiB]
    #[arg(long, value_name = "SIZE", help_heading = "Machine")]
    pub gpu_memory: Option<ByteSize>,
    /// Part of the name of the GPU to use, or "software" [default: the fastest]
    #[arg(long, value_name = "NAME", help_heading = "Machine")]
    pub adapter: Option<String>,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub look: Look,
    #[command(flatten)]
    pub cache: CacheOptions,
}

impl Drawing {
    /// The scene file, unless the scene is given in place.
    fn scene_file(&self) -> Option<&Path> {
        self.scene.as_deref().filter(|given| !given.trim_start().starts_with('{')).map(Path::new)
    }

    /// The scene, with the options laid over it.
    pub fn scene(&self) -> Result<Scene> {
        let scene = match (self.scene_file(), &self.scene) {
            (Some(path), _) => {
                // A picture's scene comes before its pixels, and a longer text is refused.
                let (mut bytes, most) = (Vec::new(), limits::HEADER_BYTES.most + 1);
                let read = File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes));
                read.with_context(|| path.display().to_string())?;
                Scene::from_file(&bytes, path, &self.reading.input)
            }
            (None, Some(json)) => Scene::from_json(json),
            (None, None) => Ok(Scene::default()),
        };
        let mut scene = scene.map_err(|error| self.explain(error))?;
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
        Ok(OutputFile::new(path, extension, &others.chain([self.reading.input.as_str()]).collect::<Vec<_>>())?)
    }

    /// Opens the input as whatever it is, and gives the scene the options for its channels.
    pub async fn open(&self, scene: &mut Scene) -> Result<Input> {
        let reading = &self.reading;
        let input = Input::open(&reading.input, scene, &reading.options.remote.options(), reading.ram()).await?;
        let (was_listed, metadata) = (scene.channels.is_some(), input.metadata());
        let Some(first) = metadata.first() else { return Ok(input) };
        self.look.apply_to_channels(scene, &metadata)?;
        let (shown, stored) = (scene.channels.as_ref().map_or(0, Vec::len), first.channels.len());
        if !was_listed && !self.look.chooses_channels() && shown < stored && !first.is_picture() {
            output::note(format_args!("showing {shown} of {stored} channels; --channels chooses others"));
        }
        Ok(input)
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

    pub fn size(&self, scene: &Scene) -> [u32; 2] {
        self.size.or(scene.size).unwrap_or(PICTURE_SIZE)
    }

    /// The budgets, threads and cache for an input. Without a device, there is no GPU budget.
    pub fn options(&self, gpu: Option<&Gpu>, input: &Input, scene: &Scene) -> Result<Options> {
        let gpu_memory = |gpu| self.gpu_memory.map_or_else(|| native::default_gpu_memory(gpu), |size| size.as_u64());
        let mut options = Options::new(gpu.map_or(0, gpu_memory), self.reading.ram(), self.reading.executor()?);
        options.level_cache = self.cache.open_for(&self.reading.input, input, scene)?;
        Ok(options)
    }

    /// Opens the input, and a device unless one is given.
    pub async fn stage(&self, scene: &mut Scene, gpu: Option<&Gpu>) -> Result<Stage> {
        self.stage_of(self.open(scene).await?, scene, gpu).await
    }

    /// As [`Self::stage`], for an input that is open.
    pub async fn stage_of(&self, input: Input, scene: &Scene, gpu: Option<&Gpu>) -> Result<Stage> {
        let gpu = if let Some(gpu) = gpu { gpu.clone() } else { self.gpu().await? };
        let options = self.options(Some(&gpu), &input, scene)?;
        Ok(Stage::new(&gpu, &self.reading.input, input, &options).replacing_lost_devices())
    }

    pub fn note_recoveries(stage: &Stage) {
        if stage.recoveries() > 0 {
            let budget = ByteSize(stage.gpu_memory());
            output::note(format_args!(
                "the GPU was lost or ran out of memory, so drawing began again, within {budget}"
            ));
        }
    }

    /// Names the file that an error is about, where the error does not.
    pub fn explain(&self, error: Error) -> anyhow::Error {
        let name = display_name(&self.reading.input);
        match (&error, self.scene_file()) {
            (Error::Occupied(_), _) => anyhow::anyhow!("{error}; --overwrite discards that"),
            (Error::Scene(_), Some(path)) => anyhow::Error::new(error).context(path.display().to_string()),
            (
                Error::Scene(_)
                | Error::Budget(BudgetError { place: None, .. })
                | Error::OutOfGpuMemory(_)
                | Error::DeviceLost,
                _,
            ) => anyhow::Error::new(error).context(name),
            _ => error.into(),
        }
    }
}
