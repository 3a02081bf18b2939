//! Edits in the shapes that an editor offers.

use glam::{DVec3, IVec3};

use super::World;
use crate::{
    VoxelBox, brick_offset,
    error::{Result, require},
};

/// Where a brush acts: on the voxels whose centres are within it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Shape {
    Box(VoxelBox),
    Sphere {
        center: DVec3,
        radius: f64,
    },
    /// A sphere that is dragged along a line.
    Stroke {
        from: DVec3,
        to: DVec3,
        radius: f64,
    },
}

/// What a brush does to a voxel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Brush {
    /// Gives it a value.
    Fill(u8),
    /// Gives it a value if it is air.
    Add(u8),
    /// Gives it a value if it is solid.
    Paint(u8),
    /// Turns it to air.
    Erase,
}

impl Brush {
    fn apply(self, old: u8) -> u8 {
        match (self, old) {
            (Self::Fill(new), _) | (Self::Add(new), 0) | (Self::Paint(new), 1..) => new,
            (Self::Erase, _) => 0,
            _ => old,
        }
    }
}

impl World {
    /// Applies a brush.
    ///
    /// # Errors
    /// If the shape is not finite, and as for [`Self::edit`].
    pub fn brush(&mut self, shape: Shape, brush: Brush) -> Result<()> {
        let (from, to, radius) = match shape {
            Shape::Box(region) => {
                return self.edit(&[region], |_, voxels| *voxels = voxels.map(|old| brush.apply(old)));
            }
            Shape::Sphere { center, radius } => (center, center, radius),
            Shape::Stroke { from, to, radius } => (from, to, radius),
        };
        let is_sound = from.is_finite() && to.is_finite() && (0.0..f64::INFINITY).contains(&radius);
        require(is_sound, "a brush must be finite, and its radius must not be negative")?;
        // A long diagonal stroke touches little of the box round it.
        let pieces = (from.distance(to) / radius.max(16.0)).ceil().clamp(1.0, 4096.0);
        let boxes = (0..pieces as u32).map(|piece| {
            let [start, end] = [piece, piece + 1].map(|at| from.lerp(to, f64::from(at) / pieces));
            VoxelBox::new((start.min(end) - radius).floor().as_ivec3(), (start.max(end) + radius).ceil().as_ivec3())
        });
        let along = (to - from) / from.distance_squared(to).max(f64::MIN_POSITIVE);
        let covers = |voxel: IVec3| {
            let center = voxel.as_dvec3() + 0.5;
            center.distance_squared(from.lerp(to, (center - from).dot(along).clamp(0.0, 1.0))) <= radius * radius
        };
        self.edit(&boxes.collect::<Vec<_>>(), |corner, voxels| {
            for (_, voxel) in voxels.iter_mut().enumerate().filter(|(index, _)| covers(corner + brick_offset(*index))) {
                *voxel = brush.apply(*voxel);
            }
        })
    }
}
