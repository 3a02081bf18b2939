//! How label ids become colours.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;
use serde::{Deserialize, Serialize};

/// How labels are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum LabelStyle {
    /// Each is a solid.
    Surface,
    /// They colour the data.
    Tint,
    /// Their edges in a slice, and their rims otherwise.
    Outline,
}

impl LabelStyle {
    /// That of labels whose scene names none.
    #[doc(hidden)]
    pub fn usual(mode: super::Mode) -> Self {
        if mode == super::Mode::Slice { Self::Tint } else { Self::Surface }
    }

    /// The opacity that suits it.
    #[doc(hidden)]
    pub fn usual_opacity(self) -> f32 {
        if self == Self::Tint { 0.6 } else { 1.0 }
    }
}

/// A volume of ids, of which 0 is the background. Negative ids are given by their low 64 bits.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Labels {
    /// Which of the renderer's datasets it is.
    pub volume: usize,
    /// The channel of that dataset.
    pub index: u32,
    /// How they are drawn.
    pub style: LabelStyle,
    /// From 0 to 1.
    pub opacity: f32,
    /// If given, no others are shown.
    pub show: Option<BTreeSet<u64>>,
    /// These are not shown.
    pub hide: BTreeSet<u64>,
    /// Display red, green and blue, in place of those that the ids give.
    pub colors: BTreeMap<u64, [f32; 3]>,
}

impl Labels {
    /// All the labels of a dataset, opaque.
    pub fn new(volume: usize, style: LabelStyle) -> Self {
        Self { volume, index: 0, style, opacity: 1.0, show: None, hide: BTreeSet::new(), colors: BTreeMap::new() }
    }

    /// The colour of a label, if it is shown.
    pub fn color_of(&self, id: u64) -> Option<[f32; 3]> {
        let is_shown = id != 0 && !self.hide.contains(&id) && self.show.as_ref().is_none_or(|show| show.contains(&id));
        is_shown.then(|| self.colors.get(&id).copied().unwrap_or_else(|| own_color(id)))
    }

    /// As the shader unpacks it.
    pub(crate) fn packed(&self, id: u64) -> u32 {
        let bytes =
            |[red, green, blue]: [f32; 3]| [red, green, blue, self.opacity].map(|part| (part * 255.0).round() as u8);
        self.color_of(id).map(bytes).filter(|bytes| bytes[3] > 0).map_or(0, u32::from_le_bytes)
    }
}

/// Consecutive ids are far apart in hue, and so are ids that differ only in their high bits.
fn own_color(id: u64) -> [f32; 3] {
    let spread =
        |rate: u64| ((id ^ (id >> 32).wrapping_mul(0x9e37_79b1)).wrapping_mul(rate) >> 40) as f32 / 2f32.powi(24);
    let [hue, paleness, shade] = [0x9e37_79b9_7f4a_7c15, 0xc13f_a9a9_02a6_328f, 0x91e1_0da5_c79e_7b1d].map(spread);
    let pure = ((6.0 * (hue + Vec3::new(0.0, 2.0, 1.0) / 3.0).fract() - 3.0).abs() - 1.0).clamp(Vec3::ZERO, Vec3::ONE);
    (pure.lerp(Vec3::ONE, 0.3 + 0.22 * paleness) * (0.8 + 0.2 * shade)).into()
}
