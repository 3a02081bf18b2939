//! From a scene to a picture of a mesh, and back.

use glam::DVec3;

use super::{Mesh, MeshRenderer, MeshView};
use crate::{Color, Error, Lighting, Scene, auto::framing, scene::CAMERA_KEYS};

const KEYS: [&str; 7] = ["version", "input", "size", "lighting", "background", "texture", "film"];
const USUAL_SIDE: DVec3 = DVec3::new(0.55, 0.32, 0.8);
const VIEWPOINT_FOV: f64 = 50.0;
/// A mesh with more is framed by the boxes of its parts.
const MOST_FRAMED_TRIANGLES: u64 = 1 << 18;

impl Scene {
    /// Makes the choices that it leaves open, for a picture of `[width, height]` of the renderer's mesh.
    ///
    /// # Errors
    /// If it has a key that does not apply to a mesh.
    pub fn mesh_view(&self, mesh: &Mesh, renderer: &MeshRenderer, size: [u32; 2]) -> Result<MeshView, Error> {
        let shadows = (self.lighting == Lighting::Presentation).then(|| "presentation".into());
        if let Some(key) = self.key_beyond(&[&KEYS[..], &CAMERA_KEYS].concat()).or(shadows) {
            return Err(Error::Scene(format!("\"{key}\" does not apply to a mesh")));
        }
        let (mut placed, given) = (self.clone(), &self.camera);
        if let Some([eye, target]) =
            mesh.viewpoint.filter(|_| given.eye.is_none() && given.target.is_none() && given.from.is_none())
        {
            (placed.camera.eye, placed.camera.target) = (Some(eye.into()), Some(target.into()));
            placed.camera.fov_y.get_or_insert(VIEWPOINT_FOV);
        }
        // A window asks at every frame, with a camera that needs no framing.
        let is_placed = given.eye.is_some() && given.target.is_some();
        let outline: Vec<_> = match is_placed || mesh.triangles() > MOST_FRAMED_TRIANGLES {
            true => renderer.corners().collect(),
            false => mesh.placed_positions().collect(),
        };
        let camera = framing::upright(&placed, size.into(), USUAL_SIDE, outline.into_iter());
        let mut view = MeshView::new(size.into(), camera);
        (view.lit, view.background) =
            (self.lighting != Lighting::None, self.background.map_or(view.background, |color| color.0));
        view.filter = self.texture.as_ref().and_then(|texture| texture.filter).unwrap_or_default();
        Ok(view)
    }

    /// This scene with every choice made as in `view`.
    pub(crate) fn describe_mesh(&self, view: &MeshView) -> Self {
        let mut scene = Self {
            version: Some(Self::VERSION),
            size: Some(view.size.into()),
            camera: view.camera.into(),
            ..self.clone()
        };
        (scene.background, scene.lighting) =
            (Some(Color(view.background)), if view.lit { Lighting::Shaded } else { Lighting::None });
        scene.texture.get_or_insert_default().filter = Some(view.filter);
        scene
    }
}
