//! Scene files for worlds.

use glam::{DQuat, DVec2, DVec3, UVec2};
use serde_json::Value;

use super::{Eye, Generator, Light, Lighting, VoxelBox, World, WorldView, forest};
use crate::{Camera, Color, Detail, Error, Lens, Scene, SceneCamera, Side, auto::framing};

const KEYS: [&str; 9] = ["version", "input", "size", "camera", "level", "lighting", "samples", "background", "clip"];
const FOV_Y: f64 = 30.0;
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
        if json["lighting"] == "sun" {
            json["lighting"] = "shaded".into();
        }
        let light = light.transpose().map_err(|error| Error::Scene(format!("light: {error}")))?;
        Ok(Self { common: Scene::from_json(&json.to_string())?, light })
    }

    /// As a scene file that gives the same view, with every choice made.
    pub fn describe(&self, view: &WorldView) -> String {
        let mut common = self.common.clone();
        (common.size, common.samples) = (Some(view.size.into()), Some(view.samples));
        if let Eye::Camera(Camera { eye, target, up, fov_y, height }) = view.eye {
            let [eye, target, up] = [eye, target, up].map(|point| Some(point.into()));
            common.camera = SceneCamera { eye, target, up, fov_y: Some(fov_y), height, ..Default::default() };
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
        let (scene, given, usual) = (&self.common, self.common.to_value(), Scene::default().to_value());
        let mut keys = given.as_object().into_iter().flatten();
        let foreign = keys
            .find(|(key, value)| !KEYS.contains(&key.as_str()) && usual[key] != **value)
            .map(|(key, _)| key.as_str());
        if let Some(key) = foreign.or(scene.clip.as_ref().filter(|clip| !clip.planes.is_empty()).map(|_| "clip.planes"))
        {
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
        let (low, high) = (shown.min.as_dvec3(), shown.max.as_dvec3());
        let target = given.target.map_or(low.midpoint(high), DVec3::from);

        let is_turned = given.azimuth.is_some() || given.elevation.is_some();
        let side = match (given.from, given.eye) {
            (Some(Side::Left), _) => -DVec3::X,
            (Some(Side::Right), _) => DVec3::X,
            (Some(Side::Back), _) => -DVec3::Z,
            (Some(Side::Top), _) => DVec3::Y,
            (Some(Side::Bottom), _) => -DVec3::Y,
            (None, Some(eye)) => (DVec3::from(eye) - target).normalize(),
            (None, None) if !is_turned => DVec3::new(0.55, 0.5, 0.8).normalize(),
            _ => DVec3::Z,
        };
        let [azimuth, elevation] = [given.azimuth, given.elevation].map(|degrees| degrees.unwrap_or(0.0).to_radians());
        let rise = DQuat::from_axis_angle(side.cross(DVec3::Y).normalize_or(-DVec3::X), elevation);
        let toward_eye = DQuat::from_rotation_y(azimuth) * rise * side;
        let is_vertical = toward_eye.cross(DVec3::Y).length() < 1e-6;
        let up = given
            .up
            .map_or(if is_vertical { DQuat::from_rotation_y(azimuth) * -DVec3::Z } else { DVec3::Y }, DVec3::from);

        let distance = given.eye.map_or(low.distance(high), |eye| target.distance(eye.into()));
        let eye = given
            .eye
            .filter(|_| given.from.is_none() && !is_turned)
            .map_or(target + toward_eye * distance, DVec3::from);
        let mut camera = Camera { eye, target, up, fov_y: given.fov_y.unwrap_or(FOV_Y), height: None };
        let is_flat = given.projection.map_or(given.height.is_some(), |lens| lens == Lens::Orthographic);
        let corners =
            VoxelBox::new([0; 3], [2; 3]).voxels().map(|corner| low + corner.as_dvec3() * (high - low) - target);
        let may = (given.target.is_none() && given.eye.is_none(), given.eye.is_none());
        framing::fit(&mut camera, corners, size.as_dvec2() / DVec2::splat(size.y.into()), is_flat, may);
        let zoom = given.zoom.unwrap_or(1.0);
        match given.height.or(camera.height).filter(|_| is_flat) {
            Some(height) => camera.height = Some(height / zoom),
            None if zoom != 1.0 => camera.eye = camera.target.lerp(camera.eye, 1.0 / zoom),
            None => {}
        }
        camera
    }
}
