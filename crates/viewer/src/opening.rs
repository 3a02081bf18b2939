//! From what a user names to something that can be shown.

use std::sync::Arc;

use brickyard::{
    AnyView, Error, Gpu, Histogram, Input, Options, Scene, Stage, Survey,
    glam::DVec3,
    source::{
        Metadata,
        boxes::{bounds, corners},
    },
    world::{Palette, WorldOptions, forest},
};

use crate::{Machine, choices, platform};

pub const FOREST: &str = "demo:forest";

type Adjust = Arc<dyn Fn(&mut Scene, &[&Metadata]) -> Result<(), String> + Send + Sync>;

/// What to open, and how to show it.
#[derive(Clone, Default)]
pub struct Opening {
    /// A file, a folder, a URL or a demo.
    pub input: String,
    /// Whatever it leaves open is chosen to suit the data.
    pub scene: Scene,
    /// Changes the scene once its datasets are known.
    pub adjust: Option<Adjust>,
}

impl From<&str> for Opening {
    fn from(input: &str) -> Self {
        Self { input: input.into(), ..Self::default() }
    }
}

/// Measures datasets, as near to their data as can be.
#[derive(Clone)]
pub struct Surveyor {
    pub near: Survey,
    far: Option<platform::Far>,
}

impl Surveyor {
    pub async fn complete(&self, scene: &Scene, size: [u32; 2], rough: bool) -> Result<Scene, Error> {
        match &self.far {
            Some(far) => far.complete(scene, size, rough).await,
            None => self.near.complete(scene, size, rough).await,
        }
    }

    pub async fn histogram(&self, volume: usize, time: u32, channel: u32) -> Result<Histogram, Error> {
        match &self.far {
            Some(far) => far.histogram(volume, time, channel).await,
            None => self.near.histogram(volume, time, channel).await,
        }
    }
}

/// What the interface knows of an input.
pub struct Facts {
    /// As the user gave it.
    pub input: String,
    pub datasets: Vec<Metadata>,
    pub names: Vec<String>,
    pub surveyor: Option<Surveyor>,
    /// The physical box round all of it.
    pub bounds: [DVec3; 2],
    /// Only a world has one.
    pub palette: Option<Palette>,
    /// On the GPU and in RAM.
    pub budgets: [u64; 2],
    pub is_software: bool,
}

pub struct Opened {
    pub stage: Stage,
    pub creatures: Option<forest::Creatures>,
    pub facts: Facts,
    pub asked: Scene,
    /// With every choice made, for pixels only roughly.
    pub answered: Scene,
}

fn bounds_of(input: &Input, scene: &Scene) -> Result<[DVec3; 2], Error> {
    Ok(match input {
        Input::Pixels(_) => {
            let datasets = input.metadata();
            let view = (!scene.is_flat(datasets[0])).then(|| scene.unmeasured_view(&datasets, [1, 1])).transpose()?;
            bounds(datasets.iter().enumerate().flat_map(|(volume, own)| {
                let placed = view.as_ref().map(|view| view.placement(volume)).unwrap_or_default().transform
                    * own.world_from_voxel;
                corners([DVec3::ZERO, own.extent().as_dvec3()]).map(|corner| placed.transform_point3(corner - 0.5))
            }))
        }
        Input::Mesh(mesh) => bounds(mesh.placed_positions()),
        Input::World(world) => [world.bounds().min.as_dvec3(), world.bounds().max.as_dvec3()],
    })
}

impl Opening {
    pub(crate) async fn open(self, machine: Machine, gpu: Gpu, size: [u32; 2]) -> Result<Opened, Error> {
        let (name, mut scene, mut creatures) = (self.input, self.scene, None);
        let (name, input, far) = if name == FOREST {
            let world =
                forest::forest(&WorldOptions::with_ram(machine.ram)).map_err(|error| Error::of_world(&name, error))?;
            creatures = Some(world.1);
            (name, Input::World(world.0.into()), None)
        } else {
            platform::open(name, &mut scene, &machine).await?
        };
        let metadata = input.metadata();
        if let Some(adjust) = self.adjust.filter(|_| !metadata.is_empty()) {
            adjust(&mut scene, &metadata).map_err(Error::Scene)?;
        }
        let budgets = [machine.gpu_memory(&gpu), machine.ram];
        let mut options = Options::new(budgets[0], budgets[1], machine.executor.clone());
        options.level_cache.clone_from(&machine.level_cache);
        options.reserves = gpu.device.adapter_info().device_type == brickyard::wgpu::DeviceType::DiscreteGpu;
        // An image's survey has a cache of its own.
        options.ram /= if metadata.first().is_some_and(|first| scene.is_flat(first)) { 2 } else { 1 };
        let (datasets, names): (Vec<_>, _) =
            input.datasets().iter().map(|dataset| (dataset.metadata().clone(), dataset.name().to_string())).unzip();

        let mut stage = Stage::new(&gpu, &name, input, &options);
        let surveyor =
            (!datasets.is_empty()).then(|| stage.survey(&scene)).transpose()?.map(|near| Surveyor { near, far });
        let answer = match &surveyor {
            // This makes the cache too, so that the driver's pause comes before the user has anything to steer.
            Some(Surveyor { far: None, .. }) if options.reserves && !scene.is_flat(&datasets[0]) => {
                stage.first_view(&scene, size).await?.map_or(scene.clone(), |view| stage.describe(&scene, &view))
            }
            Some(surveyor) => surveyor.complete(&scene, size, true).await?,
            None => stage.view(&scene, size).await.map(|view: AnyView| stage.describe(&scene, &view))?,
        };
        let (bounds, palette) =
            (bounds_of(stage.input(), &answer)?, stage.world().map(|world| world.palette().clone()));
        let facts =
            Facts { input: name, datasets, names, surveyor, bounds, palette, budgets, is_software: gpu.is_software() };
        Ok(Opened { stage, creatures, facts, answered: choices::adopt(&scene, answer), asked: scene })
    }
}
