//! The planes that a scene slices and clips with.

use glam::{DAffine3, DVec3};

use crate::{Axis, Plane, Scene, SceneSlice, Slice, source::Metadata};

pub(crate) fn clip(scene: &Scene) -> Vec<Plane> {
    let Some(clip) = &scene.clip else { return Vec::new() };
    let faces = clip.r#box.iter().flat_map(|corners| {
        let [a, b] = corners.map(DVec3::from);
        DVec3::AXES
            .into_iter()
            .flat_map(move |axis| [Plane { point: a.min(b), normal: -axis }, Plane { point: a.max(b), normal: axis }])
    });
    faces.chain(clip.planes.iter().copied()).collect()
}

impl Axis {
    /// The stored axis that runs most nearly along it.
    #[doc(hidden)]
    pub fn stored(self, world_from_voxel: DAffine3) -> usize {
        let along = |stored| world_from_voxel.matrix3.col(stored).normalize()[self as usize].abs();
        DVec3::from([0, 1, 2].map(along)).max_position()
    }
}

/// The scene's slice, by default the middle plane of voxels across z.
pub(crate) fn slice_with_defaults(scene: &Scene, input: &Metadata, placement: DAffine3) -> SceneSlice {
    let mut slice = scene.slice.clone().unwrap_or_default();
    if slice.normal.is_none() && slice.point.is_none() {
        let stored = slice.axis.get_or_insert(Axis::Z).stored(placement * input.world_from_voxel);
        slice.index.get_or_insert(f64::from(input.extent()[stored] / 2));
    }
    slice
}

/// Whether a slice says each thing once, and lies in the input.
pub(crate) fn check(slice: &SceneSlice, input: &Metadata, placement: DAffine3) -> Result<(), String> {
    if slice.normal.is_some() && (slice.axis.is_some() || slice.index.is_some())
        || slice.point.is_some() && slice.index.is_some()
    {
        return Err("a slice takes an axis and an index, or a normal and a point, not both".into());
    }
    let last = f64::from(input.extent()[slice.axis.unwrap_or(Axis::Z).stored(placement * input.world_from_voxel)] - 1);
    match slice.index.filter(|index| !(-0.5..last + 0.5).contains(index)) {
        Some(index) => Err(format!("there is no slice {index}: the last is {last}")),
        None => Ok(()),
    }
}

pub(crate) fn slice(asked: &SceneSlice, input: &Metadata, placement: DAffine3) -> Slice {
    let world_from_voxel = placement * input.world_from_voxel;
    let (stored, mut voxel) =
        (asked.axis.unwrap_or(Axis::Z).stored(world_from_voxel), (input.extent() - 1).as_dvec3() / 2.0);
    voxel[stored] = asked.index.unwrap_or(voxel[stored]);
    let plane = Plane {
        point: asked.point.map_or(world_from_voxel.transform_point3(voxel), DVec3::from),
        normal: asked.normal.map_or(world_from_voxel.matrix3.inverse().row(stored).normalize(), DVec3::from),
    };
    Slice { plane, thickness: asked.thickness, projection: asked.projection }
}
