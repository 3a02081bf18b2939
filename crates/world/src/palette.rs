//! What voxel values look like.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

/// The look of one voxel value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Material {
    /// In sRGB.
    pub color: [u8; 3],
    /// The light that it gives off, as a multiple of its colour.
    pub emission: f32,
    /// The fraction of light that it mirrors, from 0 to 1.
    pub metal: f32,
    /// The fraction of light that it lets through, from 0 to 1.
    pub glass: f32,
    /// How blurred its reflections are, from 0 to 1.
    pub roughness: f32,
}

impl Material {
    /// A plain colour.
    pub const fn matte(color: [u8; 3]) -> Self {
        Self { color, emission: 0.0, metal: 0.0, glass: 0.0, roughness: 0.1 }
    }

    /// With every number in its range.
    pub(crate) fn tamed(self) -> Self {
        let within = |value: f32, most: f32| if value > 0.0 { value.min(most) } else { 0.0 };
        let [metal, glass, roughness] = [self.metal, self.glass, self.roughness].map(|value| within(value, 1.0));
        Self { color: self.color, emission: within(self.emission, 1e4), metal, glass, roughness }
    }
}

/// A material for each voxel value. That of 0, which is air, is never used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Material>", into = "Vec<Material>")]
pub struct Palette(Box<[Material; 256]>);

impl Palette {
    /// Asks for the material of each value.
    pub fn from_fn(mut material: impl FnMut(u8) -> Material) -> Self {
        Self(Box::new(std::array::from_fn(|value| material(value as u8))))
    }

    /// The materials, from value 0.
    pub fn iter(&self) -> impl Iterator<Item = &Material> {
        self.0.iter()
    }
}

/// That of a `.vox` file without one: a cube of six steps a side, then ramps of red, green, blue and grey.
impl Default for Palette {
    fn default() -> Self {
        const RAMP: [u8; 10] = [14, 13, 11, 10, 8, 7, 5, 4, 2, 1];
        Self::from_fn(|value| {
            Material::matte(match value {
                0 => [0; 3],
                1..216 => [36, 6, 1].map(|step| 255 - 51 * ((value - 1) / step % 6)),
                _ => {
                    let (ramp, step) = (usize::from(value - 216) / 10, usize::from(value - 216) % 10);
                    [0, 1, 2].map(|part| if ramp == part || ramp == 3 { 17 * RAMP[step] } else { 0 })
                }
            })
        })
    }
}

impl Index<u8> for Palette {
    type Output = Material;

    fn index(&self, value: u8) -> &Material {
        &self.0[usize::from(value)]
    }
}

impl IndexMut<u8> for Palette {
    fn index_mut(&mut self, value: u8) -> &mut Material {
        &mut self.0[usize::from(value)]
    }
}

impl TryFrom<Vec<Material>> for Palette {
    type Error = &'static str;

    fn try_from(materials: Vec<Material>) -> Result<Self, Self::Error> {
        materials.try_into().map(Self).map_err(|_| "a palette has 256 materials")
    }
}

impl From<Palette> for Vec<Material> {
    fn from(palette: Palette) -> Self {
        palette.iter().map(|material| material.tamed()).collect()
    }
}
