//! The histogram of the values from which contrast is chosen.

use serde::{Deserialize, Serialize};

const BINS: usize = 256;
/// A few hot pixels must not squeeze all other values into one bin.
const BINNED: f64 = 0.9999;

/// How often values occur, in a sample of one channel at full resolution.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Histogram {
    /// The least and the greatest finite real value in the sample.
    pub extremes: [f64; 2],
    /// What the bins span.
    pub range: [f64; 2],
    /// Of equal bins. There are none if no value is finite.
    pub counts: Vec<u32>,
}

impl Histogram {
    /// The values are sorted.
    pub(super) fn new(values: &[f64]) -> Self {
        let (Some(&low), Some(&highest)) = (values.first(), values.last()) else { return Self::default() };
        let high = Some(values[(values.len() as f64 * BINNED) as usize]).filter(|&high| high > low).unwrap_or(highest);
        // Whole numbers are shared out evenly only among bins of a whole width.
        let is_whole = values.iter().all(|value| value.fract() == 0.0);
        let width = if is_whole || low == high {
            ((high - low + 1.0) / BINS as f64).ceil()
        } else {
            (high - low) / BINS as f64
        };
        let mut counts = vec![0; (((high - low) / width) as usize + 1).min(BINS)];
        let last = counts.len() - 1;
        for value in values.iter().take_while(|&&value| value <= high) {
            counts[(((value - low) / width) as usize).min(last)] += 1;
        }
        Self { extremes: [low, highest], range: [low, low + width * counts.len() as f64], counts }
    }
}
