//! The demos' shapes. Each starts from a ball and lets every octave carve it or grow on it.
//!
//! Depths are in voxels, positive inside. Every step is monotonic in the depth so far, so running it on the most
//! favourable values gives a bound that proves a whole box empty.

use super::gyroid::{Lattice, Octave};

/// Values fade in over this many voxels, so that surfaces are smooth when lit.
const EDGE: f32 = 3.0;

pub(super) struct Shape {
    pub(super) name: &'static str,
    pub(super) channels: [(&'static str, [f32; 3]); 2],
    /// In voxels. Finer octaves are left out of a level, as averaging would.
    pub(super) shortest_wave: f64,
    /// Of the ball, where the volume spans −1 to 1.
    radius: f64,
    first_frequency: f64,
    ratio: f64,
    /// How quickly the second channel darkens, as if in shadow.
    dimming: f32,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A folded sheet, with pores in the walls of its pores.
    Coral,
    /// A network of tubes, with finer networks clinging to it.
    Vessels,
}

pub(super) static SHAPES: [Shape; 2] = [
    Shape {
        name: "coral",
        channels: [("crust", [1.0, 0.86, 0.66]), ("core", [1.0, 0.25, 0.3])],
        shortest_wave: 14.0,
        radius: 0.97,
        first_frequency: 8.5,
        ratio: 4.2,
        dimming: 0.3,
        kind: Kind::Coral,
    },
    Shape {
        name: "vessels",
        channels: [("trunks", [1.0, 0.3, 0.2]), ("capillaries", [0.35, 0.8, 1.0])],
        shortest_wave: 16.0,
        radius: 0.88,
        first_frequency: 8.5,
        ratio: 3.3,
        dimming: 0.0,
        kind: Kind::Vessels,
    },
];

impl Shape {
    pub(super) fn octaves(&self) -> Vec<Octave> {
        (0..12).map(|index| Octave::new(index, self.first_frequency * self.ratio.powi(index as i32))).collect()
    }

    /// The depth after one more octave, whose value is `gyroid` and whose radian is `radian` voxels long.
    #[inline(always)]
    fn step(&self, first: bool, depth: f32, gyroid: f32, radian: f32) -> f32 {
        match (self.kind, first) {
            (Kind::Coral, true) => rounded_min(depth, (0.62 - gyroid.abs()) * 0.65 * radian, 0.25 * radian),
            (Kind::Coral, false) => rounded_min(depth, (0.95 - gyroid) * 0.75 * radian, 0.35 * radian),
            (Kind::Vessels, true) => rounded_min(depth, (gyroid - 1.27) * radian, 0.2 * radian),
            (Kind::Vessels, false) => {
                let finer = rounded_min(depth + 1.7 * radian, (gyroid - 1.2) * radian, 0.3 * radian);
                -rounded_min(-depth, -finer, 0.3 * radian)
            }
        }
    }

    pub(super) fn is_empty(&self, lattice: &Lattice, octaves: &[Octave]) -> bool {
        let (centre, radius) = lattice.sphere();
        let mut depth = ((self.radius - centre.length() + radius) / lattice.spacing) as f32;
        for (index, octave) in octaves.iter().enumerate() {
            let [low, high] = octave.range(lattice);
            let radian = (1.0 / octave.frequency / lattice.spacing) as f32;
            let depths = [low, high, 0f32.clamp(low, high)].map(|gyroid| self.step(index == 0, depth, gyroid, radian));
            depth = depths.into_iter().fold(f32::MIN, f32::max);
        }
        depth < -EDGE
    }

    pub(super) fn voxels(&self, lattice: &Lattice, octaves: &[Octave], channel: u32) -> Vec<u8> {
        let [width, height, depth] = lattice.size.to_array().map(|side| side as usize);
        let tables: Vec<_> = octaves
            .iter()
            .map(|octave| (octave.on(lattice), (1.0 / octave.frequency / lattice.spacing) as f32))
            .collect();
        let squares = |axis: usize| {
            (0..lattice.size[axis]).map(move |at| (lattice.first[axis] + f64::from(at) * lattice.spacing).powi(2))
        };
        let [xs, ys, zs] = [0, 1, 2].map(|axis| squares(axis).collect::<Vec<_>>());
        let mut voxels = vec![0; width * height * depth];
        let [mut gyroids, mut depths, mut tints] = [(); 3].map(|()| vec![0f32; width]);
        for (index, row) in voxels.chunks_exact_mut(width).enumerate() {
            let (y, z) = (index % height, index / height);
            for ((depth, tint), x) in depths.iter_mut().zip(&mut tints).zip(&xs) {
                // The difference of squares keeps the precision of a double at the cost of a float's root.
                let square = x + ys[y] + zs[z];
                *depth = (self.radius * self.radius - square) as f32
                    / (self.radius as f32 + (square as f32).sqrt())
                    / lattice.spacing as f32;
                *tint = 0.0;
            }
            for (index, (table, radian)) in tables.iter().enumerate() {
                // Carving cannot bring back what is gone.
                if self.kind == Kind::Coral && depths.iter().all(|&depth| depth < -EDGE) {
                    break;
                }
                table.fill(y, z, &mut gyroids);
                for ((depth, tint), &gyroid) in depths.iter_mut().zip(&mut tints).zip(&gyroids) {
                    *tint += self.tint(index == 0, *depth, *radian);
                    *depth = self.step(index == 0, *depth, gyroid, *radian);
                }
            }
            for ((voxel, depth), &tint) in row.iter_mut().zip(&depths).zip(&tints) {
                let inside = (depth / EDGE + 0.5).clamp(0.0, 1.0);
                let first = 1.0 / (1.0 + tint * tint);
                let share = if channel == 0 { first } else { (1.0 - first) / (1.0 + self.dimming * tint) };
                *voxel = (255.0 * inside * inside * (3.0 - 2.0 * inside) * share + 0.5) as u8;
            }
        }
        voxels
    }

    /// How much an octave shifts a point toward the second channel: the deeper in a pore, or the further out on a twig.
    #[inline(always)]
    fn tint(&self, first: bool, depth: f32, radian: f32) -> f32 {
        match (self.kind, first) {
            (Kind::Coral, true) => 0.8 * larger(depth, 0.0) / radian,
            (Kind::Coral, false) => 0.3 * larger(depth, 0.0) / radian,
            (Kind::Vessels, true) => 0.0,
            (Kind::Vessels, false) => 1.3 * larger(-depth, 0.0) / radian,
        }
    }
}

/// The lesser of two depths, with the crease between them rounded over `width`.
#[inline(always)]
fn rounded_min(a: f32, b: f32, width: f32) -> f32 {
    let overlap = larger(width - (a - b).abs(), 0.0);
    -larger(-a, -b) - overlap * overlap * (0.25 / width)
}

/// One instruction, where `f32::max` spends several on NaN.
#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}
