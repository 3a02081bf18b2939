//! The gyroid, `sin a cos b + sin b cos c + sin c cos a`: a smooth labyrinth between −1.5 and 1.5.

use std::f64::consts::TAU;

use glam::{DMat3, DVec3, EulerRot, UVec3, Vec2};

/// The steepest slope of the gyroid, per radian.
const STEEPEST: f64 = 1.733;
const PEAK: f64 = 1.5;

/// A box of evenly spaced points.
pub(super) struct Lattice {
    pub(super) first: DVec3,
    pub(super) spacing: f64,
    pub(super) size: UVec3,
}

impl Lattice {
    /// A sphere around all its points.
    pub(super) fn sphere(&self) -> (DVec3, f64) {
        let half = (self.size - 1).as_dvec3() * self.spacing / 2.0;
        (self.first + half, half.length())
    }
}

/// The gyroid at one scale, turned so that no two octaves line up.
pub(super) struct Octave {
    /// In radians per unit.
    pub(super) frequency: f64,
    angles: DMat3,
    phase: DVec3,
}

impl Octave {
    pub(super) fn new(index: u32, frequency: f64) -> Self {
        let n = f64::from(index);
        let turn = DMat3::from_euler(EulerRot::XYZ, 0.3 + 1.1 * n, 0.2 + 2.3 * n, 0.7 * n);
        Self { frequency, angles: turn * frequency, phase: DVec3::new(1.3, 2.9, 4.1) * n }
    }

    pub(super) fn wavelength(&self) -> f64 {
        TAU / self.frequency
    }

    /// The lowest and highest value on a lattice, or wider.
    pub(super) fn range(&self, lattice: &Lattice) -> [f32; 2] {
        let (centre, radius) = lattice.sphere();
        let reach = STEEPEST * self.frequency * radius;
        if reach > 2.0 * PEAK {
            return [-PEAK as f32, PEAK as f32];
        }
        let [a, b, c] = (self.angles * centre + self.phase).to_array().map(f64::sin_cos);
        let value = a.0 * b.1 + b.0 * c.1 + c.0 * a.1;
        [(value - reach).max(-PEAK) as f32, (value + reach).min(PEAK) as f32]
    }

    /// Its angles are linear in position, so a few rotations along each axis replace the sines of every point.
    pub(super) fn on(&self, lattice: &Lattice) -> Rows {
        let start = self.angles * lattice.first + self.phase;
        let along = |axis: usize, start: DVec3| {
            let angle =
                |wave: usize, at: u32| start[wave] + self.angles.col(axis)[wave] * lattice.spacing * f64::from(at);
            let turn = |angle: f64| Vec2::from_angle(angle.rem_euclid(TAU) as f32);
            [0, 1, 2].map(|wave| (0..lattice.size[axis]).map(|at| turn(angle(wave, at))).collect::<Vec<_>>())
        };
        let x = along(0, DVec3::ZERO).map(|turns| turns.iter().map(|turn| (turn.x, turn.y)).unzip());
        Rows { x, y: along(1, DVec3::ZERO), z: along(2, start) }
    }
}

/// An octave on a lattice.
pub(super) struct Rows {
    /// Cosines and sines apart, so that a row vectorises.
    x: [(Vec<f32>, Vec<f32>); 3],
    y: [Vec<Vec2>; 3],
    z: [Vec<Vec2>; 3],
}

impl Rows {
    pub(super) fn fill(&self, y: usize, z: usize, row: &mut [f32]) {
        let wave = |wave: usize| {
            (self.y[wave][y].rotate(self.z[wave][z]), &self.x[wave].0[..row.len()], &self.x[wave].1[..row.len()])
        };
        let waves = [wave(0), wave(1), wave(2)];
        for (x, value) in row.iter_mut().enumerate() {
            let turn = |(start, cos, sin): (Vec2, &[f32], &[f32])| start.rotate(Vec2::new(cos[x], sin[x]));
            let (a, b, c) = (turn(waves[0]), turn(waves[1]), turn(waves[2]));
            *value = a.y * b.x + b.y * c.x + c.y * a.x;
        }
    }
}
