//! Where datasets go that a scene does not place.

use brickyard_pyramid::{Metadata, units};
use glam::{DAffine3, DVec3};

use crate::{Placement, Scene, Transform};

/// For each of the scene's datasets. Physical coordinates are in the input's unit.
pub(super) fn all(scene: &Scene, datasets: &[&Metadata]) -> Vec<Placement> {
    let placed = |transform: Option<Transform>, default, clipped: Option<bool>| Placement {
        transform: transform.map_or(default, |transform| transform.0),
        clipped: clipped.unwrap_or(true),
    };
    let input = placed(scene.transform, DAffine3::IDENTITY, scene.clipped);
    let volumes = scene
        .volumes
        .iter()
        .zip(&datasets[1..])
        .map(|(volume, own)| placed(volume.transform, in_unit_of(own, datasets[0]), volume.clipped));
    let labels = scene.labels.iter().zip(datasets.last());
    let labels = labels
        .map(|(labels, own)| placed(labels.transform, input.transform * of_labels(own, datasets[0]), labels.clipped));
    std::iter::once(input).chain(volumes).chain(labels).collect()
}

/// Labels that have the image's shape and say nothing of their place lie on its voxels.
pub(crate) fn of_labels(labels: &Metadata, image: &Metadata) -> DAffine3 {
    let is_bare = labels.world_from_voxel == DAffine3::IDENTITY && labels.extent() == image.extent();
    if is_bare { image.world_from_voxel } else { in_unit_of(labels, image) }
}

fn in_unit_of(own: &Metadata, input: &Metadata) -> DAffine3 {
    DAffine3::from_scale(DVec3::splat(units::factor(own.unit.as_deref(), input.unit.as_deref())))
}
