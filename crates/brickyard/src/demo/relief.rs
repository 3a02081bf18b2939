//! The heights of an island, from octaves of gradient noise. It spans 0 to 1, and the sea is at 0.

use glam::{DVec2, UVec2};

const FIRST_FREQUENCY: f64 = 3.1;
const RATIO: f64 = 2.07;
/// In samples. Finer octaves are left out, as averaging would.
const SHORTEST_WAVE: f64 = 2.2;
/// The octaves that shape the coast. Those after them are ridged where the land is high.
const BROAD: usize = 3;

/// On a grid, row by row.
pub(super) struct Relief {
    pub(super) heights: Vec<f64>,
    /// Noise of all scales, around 0.
    pub(super) patches: Vec<f64>,
}

/// One octave along one row of a grid.
struct Octave {
    seed: u32,
    frequency: f64,
    /// For each column: its cell, its place in that, and the weight of the next corner.
    columns: Vec<(u32, f64, f64)>,
}

fn fade(at: f64) -> f64 {
    at * at * at * (at * (6.0 * at - 15.0) + 10.0)
}

impl Octave {
    /// Each is shifted, so that no two share their lattice lines.
    fn cell(seed: u32, frequency: f64, at: f64) -> (u32, f64, f64) {
        let at = at * frequency + 8.0 + 0.37 * f64::from(seed);
        (at as u32, at.fract(), fade(at.fract()))
    }

    fn gradient(&self, x: u32, y: u32) -> DVec2 {
        let bits = (x.wrapping_mul(0x9e37_79b1) ^ y.wrapping_mul(0x85eb_ca77))
            .wrapping_add(self.seed.wrapping_mul(0xc2b2_ae3d));
        let bits = (bits ^ bits >> 15).wrapping_mul(0x2c1b_3c6d);
        let bits = (bits ^ bits >> 13).wrapping_mul(0x297a_2d39);
        UVec2::new(bits >> 24, bits >> 16 & 255).as_dvec2() / 127.5 - 1.0
    }

    /// Within a cell, a row is a blend of two straight lines.
    fn fill(&self, y: f64, row: &mut [f64]) {
        let (cell_y, down, lower) = Self::cell(self.seed, self.frequency, y);
        let line = |x: u32| {
            let [above, below] = [cell_y, cell_y + 1].map(|y| self.gradient(x, y));
            DVec2::new(above.x, above.y * down).lerp(DVec2::new(below.x, below.y * (down - 1.0)), lower)
        };
        let (mut cell, mut left, mut right) = (0, DVec2::ZERO, DVec2::ZERO);
        for (value, &(own, across, weight)) in row.iter_mut().zip(&self.columns) {
            if own != cell {
                (cell, left, right) = (own, if own == cell + 1 { right } else { line(own) }, line(own + 1));
            }
            let near = left.y + left.x * across;
            *value = near + (right.y + right.x * (across - 1.0) - near) * weight;
        }
    }
}

impl Relief {
    pub(super) fn new(first: DVec2, spacing: f64, size: UVec2) -> Self {
        let xs: Vec<_> = (0..size.x).map(|x| first.x + f64::from(x) * spacing).collect();
        let frequencies = (0..).map(|index| (index as u32 + 7, FIRST_FREQUENCY * RATIO.powi(index)));
        let resolved = frequencies
            .enumerate()
            .take_while(|(index, (_, frequency))| *index < BROAD || frequency * spacing * SHORTEST_WAVE < 1.0);
        let octave = |(_, (seed, frequency))| Octave {
            seed,
            frequency,
            columns: xs.iter().map(|&x| Octave::cell(seed, frequency, x)).collect(),
        };
        let octaves: Vec<_> = resolved.map(octave).collect();

        let [mut heights, mut patches] = [(); 2].map(|()| vec![0.0; size.element_product() as usize]);
        let (mut noise, mut rugged) = (xs.clone(), xs.clone());
        for ((heights, patches), row) in heights.chunks_mut(xs.len()).zip(patches.chunks_mut(xs.len())).zip(0..) {
            let y = first.y + f64::from(row) * spacing;
            heights
                .iter_mut()
                .zip(&xs)
                .for_each(|(height, x)| *height = 0.034 - 0.26 * DVec2::new(x - 0.5, y - 0.5).length_squared());
            for (index, octave) in octaves.iter().enumerate() {
                octave.fill(y, &mut noise);
                if index == BROAD {
                    rugged
                        .iter_mut()
                        .zip(&*heights)
                        .for_each(|(rugged, height)| *rugged = (height * 32.0).clamp(0.0, 1.0));
                }
                let (amplitude, patchiness) =
                    (1.0 / octave.frequency, if index % 2 == 1 { 0.5 } else { -0.35 } * 0.93f64.powi(index as i32));
                for (((height, patch), noise), rugged) in
                    heights.iter_mut().zip(patches.iter_mut()).zip(&noise).zip(&rugged)
                {
                    let ridges = rugged * (0.19 - noise.abs());
                    *height += amplitude * if index < BROAD { 0.2 * noise } else { 0.13 * noise + 0.52 * ridges };
                    *patch += patchiness * noise;
                }
            }
        }
        Self { heights, patches }
    }
}
