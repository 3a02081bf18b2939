//! From a scene to a picture of a world, and back.

use brickyard_pyramid::boxes;
use glam::{DVec3, UVec2};

use super::{Eye, Generator, VoxelBox, World, WorldView, forest};
use crate::{Camera, Color, Detail, Error, Lighting, Scene, SceneCamera, auto::framing, scene::CAMERA_KEYS};

const KEYS: [&str; 10] =
    ["version", "input", "size", "level", "lighting", "samples", "background", "clip", "light", "film"];
const USUAL_SIDE: DVec3 = DVec3::new(0.55, 0.5, 0.8);
const PRESENTATION_SAMPLES: u32 = 64;

fn is_forest(world: &World) -> bool {
    world.generator().is_some_and(|generator| generator.name() == forest::Valley.name())
}

impl Scene {
    /// This scene with every choice made as in `view`.
    pub(crate) fn describe_world(&self, view: &WorldView) -> Self {
        let mut scene = Self { version: Some(Self::VERSION), light: Some(view.light.clone()), ..self.clone() };
        (scene.size, scene.samples) = (Some(view.size.into()), Some(view.samples));
        if let Eye::Camera(camera) = view.eye {
            scene.camera = camera.into();
        }
        scene
    }

    /// The voxels that its clip box keeps.
    pub fn world_clip(&self) -> Option<VoxelBox> {
        let [one, other] = self.clip.as_ref()?.r#box?.map(|corner| DVec3::from(corner).round().as_ivec3());
        Some(VoxelBox::new(one.min(other), one.max(other)))
    }

    /// Makes the choices that it leaves open.
    ///
    /// # Errors
    /// If it has a key that is only for volumes, or makes no sense.
    pub fn world_view(&self, world: &World, size: [u32; 2]) -> Result<WorldView, Error> {
        let planes = self.clip.as_ref().filter(|clip| !clip.planes.is_empty()).map(|_| "clip.planes".into());
        if let Some(key) = self.key_beyond(&[&KEYS[..], &CAMERA_KEYS].concat()).or(planes) {
            return Err(Error::Scene(format!("\"{key}\" does not apply to a world")));
        }
        let mut view = WorldView::new(size.into(), Eye::Camera(self.world_camera(world, size.into())));
        view.clip = self.world_clip();
        view.level = if let Detail::Level(level) = self.level { Some(level) } else { None };
        if view.level.is_some_and(|level| level as usize >= world.levels()) {
            return Err(Error::Scene(format!("level must be below {}, the number of levels", world.levels())));
        }
        view.lighting = self.lighting;
        view.samples =
            self.samples.unwrap_or(if view.lighting == Lighting::Presentation { PRESENTATION_SAMPLES } else { 1 });
        let black = (view.lighting == Lighting::None).then_some([0.0, 0.0, 0.0, 1.0]);
        view.background = self.background.map(|Color(color)| color).or(black);
        view.light = self.light.clone().or_else(|| is_forest(world).then(forest::light)).unwrap_or_default();
        view.validate().map_err(|error| Error::Scene(error.to_string()))?;
        Ok(view)
    }

    fn world_camera(&self, world: &World, size: UVec2) -> Camera {
        let (given, clip) = (&self.camera, self.world_clip().or(world.clip));
        if is_forest(world) && *given == SceneCamera::default() && clip.is_none() {
            return forest::flight(0.0);
        }
        let shown = world.occupied().intersection(clip.unwrap_or(world.bounds())).union(world.scenery.bounds());
        let shown = if shown.is_empty() { world.bounds() } else { shown };
        framing::upright(
            self,
            size,
            USUAL_SIDE,
            boxes::corners([shown.min.as_dvec3(), shown.max.as_dvec3()]).into_iter(),
        )
    }
}
