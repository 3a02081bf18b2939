//! Which level of each volume is sampled at each depth, and at which step.

use brickyard_pyramid::Level;
use glam::{BVec3, DVec3, UVec3};

use crate::{Mode, View, layers::Volume};

/// Jittered rays keep a finer level up to this many times as far, so that levels blend. It is a third of a level.
pub(crate) const BLEND: f64 = 1.26;

/// A range of pixel sizes over which no volume changes its level. Lengths are physical.
pub(crate) struct Stretch {
    /// The size of a pixel from which on it is used.
    pub(crate) footprint: f64,
    pub(crate) step: f64,
    /// The smallest side of its voxels.
    pub(crate) voxel: f64,
    /// For each volume, an index into its pyramid.
    pub(crate) levels: Vec<usize>,
}

impl Volume {
    pub(crate) fn spacing(&self) -> DVec3 {
        DVec3::from([0, 1, 2].map(|axis| self.world_from_voxel.matrix3.col(axis).length()))
    }

    fn footprint(&self, level: usize) -> Option<f64> {
        let magnification = (self.spacing() / self.dataset.metadata().spacing()).max_element();
        self.pyramid.true_levels().get(level).map(|level| level.footprint * magnification)
    }

    /// The smallest side of a level's voxels, along the axes that have more than one.
    fn voxel(&self, level: &Level) -> f64 {
        let extent = self.dataset.metadata().extent();
        let long = extent.cmpgt(UVec3::ONE) | BVec3::splat(extent == UVec3::ONE);
        DVec3::select(long, level.scale * self.spacing(), DVec3::INFINITY).min_element()
    }
}

/// From fine to coarse. A single volume has one for each of its levels.
pub(crate) fn stretches(view: &View, volumes: &[Volume]) -> Vec<Stretch> {
    // A surface is refined within a page's border, which is one voxel deep for this.
    let has_surfaces = view.mode == Mode::Iso || view.labels.is_some();
    let step = if has_surfaces { view.step.min(1.0) } else { view.step };
    let (mut levels, mut footprint, mut stretches) = (vec![0; volumes.len()], 0.0, Vec::new());
    loop {
        let sizes = volumes.iter().zip(&levels).map(|(volume, &level)| {
            let [voxel, finest] = [level, 0].map(|level| volume.voxel(&volume.pyramid.levels[level]));
            // A volume that has shrunk to a few pixels must not keep the others at its step.
            let least = if volume.footprint(level + 1).is_none() && volumes.len() > 1 { footprint / 4.0 } else { 0.0 };
            ((volume.spacing().min_element() * (voxel / finest).max(1.0)).max(least), voxel.max(least))
        });
        let (spacing, voxel) = sizes.fold((f64::MAX, f64::MAX), |least, own| (own.0.min(least.0), own.1.min(least.1)));
        stretches.push(Stretch { footprint, step: step * spacing, voxel, levels: levels.clone() });

        let next = |(volume, level): (&Volume, &usize)| volume.footprint(level + 1);
        let Some(nearest) = volumes.iter().zip(&levels).filter_map(next).reduce(f64::min) else { return stretches };
        for (volume, level) in volumes.iter().zip(&mut levels) {
            *level += usize::from(next((volume, level)).is_some_and(|own| own <= 1.01 * nearest));
        }
        footprint = nearest;
    }
}
