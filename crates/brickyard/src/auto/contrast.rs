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

/// What a channel's values suggest.
pub(super) struct Contrast {
    pub(super) window: [f64; 2],
    /// For a maximum projection, in which each pixel is the brightest of a hundred voxels or more.
    pub(super) window_of_maxima: [f64; 2],
    /// A window that leaves the background visible.
    pub(super) whole_window: [f64; 2],
    /// The value between background and subject.
    pub(super) boundary: f64,
    /// Its median.
    background: Option<f64>,
}

impl Contrast {
    /// The values are sorted.
    pub(super) fn new(values: &[f64]) -> Self {
        let (background, subject) = values.split_at(otsu(values));
        let [low, high] = window(background, subject);
        Self {
            window: [low, high],
            window_of_maxima: [low, quantile(subject, 1.0 - SATURATED / 50.0).map_or(high, |peak| peak.max(high))],
            whole_window: [quantile(values, SATURATED).filter(|&darkest| darkest < high).unwrap_or(low), high],
            boundary: match (background, subject) {
                ([.., below], [above, ..]) => below.midpoint(*above),
                _ => low.midpoint(high),
            },
            background: quantile(background, 0.5),
        }
    }

    /// A ghost can be seen through.
    pub(super) fn density(&self, [low, high]: [f64; 2], metadata: &Metadata, is_ghost: bool) -> f32 {
        // A window meant for slices often leaves the background faintly visible, and many slices add up.
        let background = self.background.unwrap_or(low);
        let haze = ((background - low) / (high - low)).clamp(0.0, 1.0);
        let size = super::size_in_steps(metadata);
        (if is_ghost { GHOST_DEPTH } else { SOLID_DEPTH } / size.max_element())
            .min(HAZE_DEPTH / haze / size.min_element())
            .min(MOST_DENSITY) as f32
    }
}

/// Both are sorted.
fn window(background: &[f64], subject: &[f64]) -> [f64; 2] {
    let (Some(&ceiling), Some(high)) = (background.last(), quantile(subject, 1.0 - SATURATED)) else {
        // A constant volume is shown, unless it is all zeros.
        return match subject.first() {
            Some(&value) if value != 0.0 => [value - value.abs(), value],
            _ => [0.0, 1.0],
        };
    };
    let median = quantile(background, 0.5).unwrap_or(ceiling);
    let mut deviations: Vec<_> = background.iter().map(|value| (value - median).abs()).collect();
    let noise = *deviations.select_nth_unstable_by(background.len() / 2, f64::total_cmp).1 / MAD;
    [(median + NOISE_SIGMAS * noise).min(ceiling), high]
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
