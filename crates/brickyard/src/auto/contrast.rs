//! A window and a density that show the subject and hide its background.

use brickyard_pyramid::Metadata;

/// Background noise ends this many standard deviations above its median.
const NOISE_SIGMAS: f64 = 4.0;
/// The median absolute deviation of a normal distribution, in standard deviations.
const MAD: f64 = 0.6745;
/// The fraction of the subject that may be brighter than the window.
const SATURATED: f64 = 0.005;
/// The optical depth of the whole volume at full brightness: enough to make surfaces of what is bright.
const SOLID_DEPTH: f64 = 600.0;
const GHOST_DEPTH: f64 = 5.0;
/// The most optical depth that the background may add up to.
const HAZE_DEPTH: f64 = 0.3;
/// Any more would show the steps between voxels.
const MOST_DENSITY: f64 = 0.8;

pub(super) struct Contrast {
    sorted: Vec<f64>,
    /// The values before this one are background.
    split: usize,
}

impl Contrast {
    pub(super) fn new(mut values: Vec<f64>) -> Self {
        values.sort_unstable_by(f64::total_cmp);
        Self { split: otsu(&values), sorted: values }
    }

    pub(super) fn window(&self) -> [f64; 2] {
        let (background, subject) = self.sorted.split_at(self.split);
        let (Some(&ceiling), Some(high)) = (background.last(), quantile(subject, 1.0 - SATURATED)) else {
            // A constant volume is shown, unless it is all zeros.
            return match self.sorted.first() {
                Some(&value) if value != 0.0 => [value - value.abs(), value],
                _ => [0.0, 1.0],
            };
        };
        let median = quantile(background, 0.5).unwrap_or(ceiling);
        let mut deviations: Vec<_> = background.iter().map(|value| (value - median).abs()).collect();
        deviations.sort_unstable_by(f64::total_cmp);
        let noise = quantile(&deviations, 0.5).unwrap_or(0.0) / MAD;
        [(median + NOISE_SIGMAS * noise).min(ceiling), high]
    }

    /// For a maximum projection, in which each pixel is the brightest of a hundred voxels or more.
    pub(super) fn window_of_maxima(&self) -> [f64; 2] {
        let [low, high] = self.window();
        [low, quantile(&self.sorted[self.split..], 1.0 - SATURATED / 50.0).map_or(high, |peak| peak.max(high))]
    }

    /// A window that leaves the background visible.
    pub(super) fn whole_window(&self) -> [f64; 2] {
        let [low, high] = self.window();
        [quantile(&self.sorted, SATURATED).filter(|&darkest| darkest < high).unwrap_or(low), high]
    }

    /// The value between background and subject.
    pub(super) fn boundary(&self) -> f64 {
        match self.sorted.split_at(self.split) {
            ([.., below], [above, ..]) => below.midpoint(*above),
            _ => self.window()[0].midpoint(self.window()[1]),
        }
    }

    /// A ghost can be seen through.
    pub(super) fn density(&self, [low, high]: [f64; 2], metadata: &Metadata, is_ghost: bool) -> f32 {
        // A window meant for slices often leaves the background faintly visible, and many slices add up.
        let background = quantile(&self.sorted[..self.split], 0.5).unwrap_or(low);
        let haze = ((background - low) / (high - low)).clamp(0.0, 1.0);
        let size = super::size_in_steps(metadata);
        (if is_ghost { GHOST_DEPTH } else { SOLID_DEPTH } / size.max_element())
            .min(HAZE_DEPTH / haze / size.min_element())
            .min(MOST_DENSITY) as f32
    }
}

fn quantile(sorted: &[f64], fraction: f64) -> Option<f64> {
    sorted.get((sorted.len() as f64 * fraction) as usize).copied()
}

/// Otsu's split into two classes with the greatest variance between them, or 0 if all values are equal.
fn otsu(sorted: &[f64]) -> usize {
    let (Some(&low), Some(&highest)) = (sorted.first(), sorted.last()) else { return 0 };
    // A few hot pixels must not become the subject.
    let high = quantile(sorted, 0.9999).filter(|&high| high > low).unwrap_or(highest);
    let scaled = |value: f64| ((value - low) / (high - low)).min(1.0);
    let (count, total) = (sorted.len() as f64, sorted.iter().map(|&value| scaled(value)).sum::<f64>());
    let (mut best, mut below) = ((0.0, 0), 0.0);
    for (index, pair) in sorted.windows(2).enumerate() {
        below += scaled(pair[0]);
        let darker = (index + 1) as f64;
        let variance = (below * count - total * darker).powi(2) / (darker * (count - darker));
        if pair[0] < pair[1] && variance > best.0 {
            best = (variance, index + 1);
        }
    }
    best.1
}
