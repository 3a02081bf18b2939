//! Scene files for worlds.

use glam::{DVec3, UVec2};
use serde_json::Value;

use super::{Eye, Generator, Light, Lighting, VoxelBox, World, WorldView, forest};
use crate::{Camera, Color, Detail, Error, Scene, SceneCamera, auto::framing, scene::CAMERA_KEYS};

const KEYS: [&str; 9] = ["version", "input", "size", "camera", "level", "lighting", "samples", "background", "clip"];
const USUAL_SIDE: DVec3 = DVec3::new(0.55, 0.5, 0.8);
const PRESENTATION_SAMPLES: u32 = 64;

/// A description of a picture of a world, in which every choice is optional.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WorldScene {
    /// What it shares with the scenes of volumes. [`crate::Lighting::Shaded`] stands for sunlight.
    pub common: Scene,
    /// The sun, the sky and lamps.
    pub light: Option<Light>,
}

fn is_forest(world: &World) -> bool {
    world.generator().is_some_and(|generator| generator.name() == forest::Valley.name())
}

impl WorldScene {
    /// Parses a scene file.
    ///
    /// # Errors
    /// If it is not JSON, or has an unknown key or a value of the wrong kind.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        let mut json: Value = serde_json::from_str(text).map_err(|error| Error::Scene(error.to_string()))?;
        let light = json.as_object_mut().and_then(|keys| keys.remove("light")).map(serde_path_to_error::deserialize);

        let light = light.transpose().map_err(|error| Error::Scene(format!("light: {error}")))?;
        Ok(Self { common: Scene::from_json(&json.to_string())?, light })
    }

    /// As a scene file that gives the same view, with every choice made.
    pub fn describe(&self, view: &WorldView) -> String {
        let mut common = self.common.clone();
        (common.size, common.samples) = (Some(view.size.into()), Some(view.samples));
        if let Eye::Camera(camera) = view.eye {
            common.camera = camera.into();
        }
        let mut json = common.to_value();
        json.as_object_mut().into_iter().for_each(|keys| keys.retain(|key, _| KEYS.contains(&key.as_str())));
        json["lighting"] = serde_json::json!(view.lighting);
        // Through text, so that a single-precision 0.1 stays 0.1.
        json["light"] =
            serde_json::to_string(&view.light).and_then(|text| serde_json::from_str(&text)).unwrap_or_default();
        format!("{json:#}")
    }

    /// The voxels that its clip box keeps, for [`World::clip`].
    pub fn clip(&self) -> Option<VoxelBox> {
        let [one, other] = self.common.clip.as_ref()?.r#box?.map(|corner| DVec3::from(corner).round().as_ivec3());
        Some(VoxelBox::new(one.min(other), one.max(other)))
    }

    /// Makes the choices that it leaves open.
    ///
    /// # Errors
    /// If it has a key that is only for volumes, or makes no sense.
    pub fn view(&self, world: &World, size: [u32; 2]) -> Result<WorldView, Error> {
        let scene = &self.common;
        let planes = scene.clip.as_ref().filter(|clip| !clip.planes.is_empty()).map(|_| "clip.planes".into());
        if let Some(key) = scene.key_beyond(&[&KEYS[..], &CAMERA_KEYS].concat()).or(planes) {
            return Err(Error::Scene(format!("\"{key}\" does not apply to a world")));
        }
        let mut view = WorldView::new(size.into(), Eye::Camera(self.camera(world, size.into())));
        view.level = if let Detail::Level(level) = scene.level { Some(level) } else { None };
        if view.level.is_some_and(|level| level as usize >= world.levels()) {
            return Err(Error::Scene(format!("level must be below {}, the number of levels", world.levels())));
        }
        view.lighting = match scene.lighting {
            crate::Lighting::None => Lighting::None,
            crate::Lighting::Presentation => Lighting::Full,
            _ => Lighting::Sun,
        };
        view.samples = scene.samples.unwrap_or(if view.lighting == Lighting::Full { PRESENTATION_SAMPLES } else { 1 });
        let black = (view.lighting == Lighting::None).then_some([0.0, 0.0, 0.0, 1.0]);
        view.background = scene.background.map(|Color(color)| color).or(black);
        view.light = self.light.clone().or_else(|| is_forest(world).then(forest::light)).unwrap_or_default();
        view.validate().map_err(|error| Error::Scene(error.to_string()))?;
        Ok(view)
    }

    fn camera(&self, world: &World, size: UVec2) -> Camera {
        let given = &self.common.camera;
        if is_forest(world) && *given == SceneCamera::default() && world.clip.is_none() {
            return forest::flight(0.0);
        }
        let shown = world.occupied().intersection(world.clip.unwrap_or(world.bounds())).union(world.scenery.bounds());
        let shown = if shown.is_empty() { world.bounds() } else { shown };
        let corners = VoxelBox::new([0; 3], [2; 3])
            .voxels()
            .map(|corner| (shown.min + corner * (shown.max - shown.min)).as_dvec3());
        framing::upright(&self.common, size, USUAL_SIDE, corners)
    }
}
