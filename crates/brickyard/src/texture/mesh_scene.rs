//! From a scene to a picture of a mesh, and back.

use glam::{DVec3, UVec3};

use super::{Mesh, MeshRenderer, MeshView};
use crate::{
    Camera, Color, Error, Lighting, Scene, SceneCamera, View,
    auto::framing,
    scene::VERSION,
    source::{Metadata, SampleType, StoredLevel},
};

const KEYS: [&str; 6] = ["version", "input", "size", "lighting", "background", "texture"];
const CAMERA_KEYS: [&str; 10] = [
    "camera.eye",
    "camera.target",
    "camera.up",
    "camera.projection",
    "camera.fov_y",
    "camera.height",
    "camera.from",
    "camera.azimuth",
    "camera.elevation",
    "camera.zoom",
];
/// A mesh has y up and its front toward +z, where a stack has both the other way.
const HALF_TURN: DVec3 = DVec3::new(1.0, -1.0, -1.0);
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
        let (mut turned, given) = (self.clone(), &self.camera);
        if let Some([eye, target]) =
            mesh.viewpoint.filter(|_| given.eye.is_none() && given.target.is_none() && given.from.is_none())
        {
            (turned.camera.eye, turned.camera.target) = (Some(eye.into()), Some(target.into()));
            turned.camera.fov_y.get_or_insert(VIEWPOINT_FOV);
        }
        let SceneCamera { eye, target, up, .. } = &mut turned.camera;
        [eye, target, up].into_iter().flatten().for_each(|point| *point = (DVec3::from(*point) * HALF_TURN).into());
        let unplaced = Camera { eye: DVec3::Z, target: DVec3::ZERO, up: DVec3::Y, fov_y: 30.0, height: None };
        let stack = Metadata::new(SampleType::U8, vec![StoredLevel::full(UVec3::splat(2), None)]);
        let content: Vec<_> = outline(mesh, renderer).into_iter().map(|point| point * HALF_TURN).collect();
        let Camera { eye, target, up, fov_y, height } =
            framing::camera(&turned, &View::new(size.into(), unplaced, Vec::new()), &stack, &content);

        let camera = Camera { eye: eye * HALF_TURN, target: target * HALF_TURN, up: up * HALF_TURN, fov_y, height };
        let mut view = MeshView::new(size.into(), camera);
        (view.lit, view.background) =
            (self.lighting != Lighting::None, self.background.map_or(view.background, |color| color.0));
        view.filter = self.texture.as_ref().and_then(|texture| texture.filter).unwrap_or_default();
        Ok(view)
    }

    /// This scene with every choice made as in `view`.
    pub fn describe_mesh(&self, view: &MeshView) -> Self {
        let mut scene =
            Self { version: Some(VERSION), size: Some(view.size.into()), camera: view.camera.into(), ..self.clone() };
        (scene.background, scene.lighting) =
            (Some(Color(view.background)), if view.lit { Lighting::Shaded } else { Lighting::None });
        scene.texture.get_or_insert_default().filter = Some(view.filter);
        scene
    }
}

fn outline(mesh: &Mesh, renderer: &MeshRenderer) -> Vec<DVec3> {
    if mesh.triangles() > MOST_FRAMED_TRIANGLES {
        return renderer.corners().collect();
    }
    let position = |at: u32| mesh.vertices[mesh.indices[at as usize] as usize].position.as_dvec3();
    mesh.parts
        .iter()
        .flat_map(|part| part.indices.clone().map(|at| part.transform.transform_point3(position(at))))
        .collect()
}
