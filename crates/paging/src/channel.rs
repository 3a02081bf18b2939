//! How values become colours.

use std::sync::Arc;

use glam::Vec3;

/// The most channels shown at once.
pub const MAX_CHANNELS: usize = 16;

/// How one channel is shown.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Channel {
    /// Which of the renderer's datasets it is in.
    pub volume: usize,
    /// Its index there.
    pub index: u32,
    /// The real values that are transparent black and full brightness. It may fall, to invert them.
    pub window: [f64; 2],
    /// The power to which windowed values are raised.
    pub gamma: f32,
    /// Display red, green and blue at full brightness.
    pub color: [f32; 3],
    /// Takes the place of `color`.
    pub color_map: Option<ColorMap>,
    /// The extinction at full opacity, per smallest voxel spacing.
    pub density: f32,
    /// Rising values from 0 to 1, each with its opacity.
    pub opacity: Option<Arc<[[f32; 2]]>>,
    /// The real value of its isosurface.
    pub iso_value: f64,
}

/// Colours for evenly spaced values from 0 to 1.
#[derive(Clone, Debug, PartialEq)]
pub struct ColorMap {
    /// What a scene calls it.
    pub name: Option<String>,
    /// Display red, green and blue. There are at least two.
    pub colors: Arc<[[f32; 3]]>,
}

impl Channel {
    /// A white channel of the first dataset.
    pub fn new(index: u32, window: [f64; 2]) -> Self {
        let iso_value = window[0].midpoint(window[1]);
        Self {
            volume: 0,
            index,
            window,
            gamma: 1.0,
            color: [1.0; 3],
            color_map: None,
            density: 1.0,
            opacity: None,
            iso_value,
        }
    }

    /// A real value, windowed and raised to `gamma`.
    pub fn value_of(&self, real: f64) -> f32 {
        let [low, high] = self.window;
        (((real - low) / (high - low)).clamp(0.0, 1.0) as f32).powf(self.gamma)
    }

    /// The unlit colour of such a value.
    pub fn color_at(&self, value: f32) -> [f32; 3] {
        let Some(ColorMap { colors, .. }) = &self.color_map else { return (Vec3::from(self.color) * value).into() };
        let at = value * (colors.len() - 1) as f32;
        let low = (at as usize).min(colors.len() - 2);
        Vec3::from(colors[low]).lerp(colors[low + 1].into(), at - low as f32).into()
    }

    /// What its curve gives for such a value, if it has one.
    pub fn opacity_at(&self, value: f32) -> Option<f32> {
        let points = self.opacity.as_ref()?;
        let after = points.partition_point(|point| point[0] < value);
        let ([from, low], [to, high]) = (points[after.saturating_sub(1)], points[after.min(points.len() - 1)]);
        Some(if from < to { low + (high - low) * (value - from) / (to - from) } else { high })
    }

    /// Whether it is more than one colour under a linear window.
    #[doc(hidden)]
    pub fn needs_transfer(&self) -> bool {
        self.gamma != 1.0 || self.color_map.is_some() || self.opacity.is_some()
    }

    /// Checks that its numbers make sense.
    ///
    /// # Errors
    /// The first thing that is wrong, in words for the user.
    pub fn validate(&self) -> Result<(), String> {
        let &Self { index, window: [low, high], gamma, density, .. } = self;
        let are_fractions = |parts: &[f32]| parts.iter().all(|part| (0.0..=1.0).contains(part));
        let is_map = |map: &ColorMap| map.colors.len() >= 2 && are_fractions(map.colors.as_flattened());
        let is_curve = |points: &[[f32; 2]]| {
            !points.is_empty() && are_fractions(points.as_flattened()) && points.is_sorted_by_key(|point| point[0])
        };
        let problem = match () {
            () if !(high - low).is_normal() => format!("the window [{low}, {high}] has no width"),
            () if !(0.01..=100.0).contains(&gamma) => format!("gamma must be from 0.01 to 100, not {gamma}"),
            () if !are_fractions(&self.color) => "the parts of color must be from 0 to 1".into(),
            () if !(0.0..=1e6).contains(&density) => format!("density must be from 0 to 1e6, not {density}"),
            () if !self.iso_value.is_finite() => "iso_value must be a number".into(),
            () if !self.color_map.iter().all(is_map) => {
                "a colormap needs two or more colors, with parts from 0 to 1".into()
            }
            () if !self.opacity.as_deref().is_none_or(is_curve) => {
                "opacity needs points [value, opacity] from 0 to 1, in rising order of value".into()
            }
            () => return Ok(()),
        };
        Err(format!("channel {index}: {problem}"))
    }
}
