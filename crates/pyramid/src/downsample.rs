//! Halving a box of samples.

use glam::{BVec3, UVec3};

use crate::{Sample, SampleType};

/// How the voxels under a coarser voxel become one. Values that are not finite are left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    /// Keeps the total, as compositing needs.
    Mean,
    /// Keeps the brightness of thin structures, as a maximum projection needs.
    Max,
    /// `Max` for data whose lowest stored values are the bright ones.
    Min,
}

/// Halves the chosen axes. An odd axis keeps its last voxel, so the result covers all of the input.
pub fn downsample<T: Sample>(values: &[T], size: UVec3, axes: BVec3, reduction: Reduction) -> Vec<T> {
    match reduction {
        Reduction::Mean => reduce(values, size, axes, mean),
        Reduction::Max => reduce(values, size, axes, |block| extreme(block, |a, b| a > b)),
        Reduction::Min => reduce(values, size, axes, |block| extreme(block, |a, b| a < b)),
    }
}

/// Repeating a voxel changes no reduction, so every block has eight.
fn reduce<T: Sample>(values: &[T], size: UVec3, axes: BVec3, one: impl Fn([T; 8]) -> T) -> Vec<T> {
    let [width, height, depth] = size.to_array().map(|side| side as usize);
    let pairs = |len: usize, halve: bool| {
        (0..len).step_by(1 + usize::from(halve)).map(move |at| (at, (at + usize::from(halve)).min(len - 1)))
    };
    let mut halved = Vec::with_capacity(values.len() >> axes.bitmask().count_ones());
    for (z0, z1) in pairs(depth, axes.z) {
        for (y0, y1) in pairs(height, axes.y) {
            let [a, b, c, d] =
                [(z0, y0), (z0, y1), (z1, y0), (z1, y1)].map(|(z, y)| &values[(z * height + y) * width..][..width]);
            let single = |x: usize| one([a[x], a[x], b[x], b[x], c[x], c[x], d[x], d[x]]);
            if axes.x {
                let [a, b, c, d] = [a, b, c, d].map(|row| row.as_chunks::<2>().0);
                let blocks = a.iter().zip(b).zip(c).zip(d);
                halved.extend(blocks.map(|(((a, b), c), d)| one([a[0], a[1], b[0], b[1], c[0], c[1], d[0], d[1]])));
                halved.extend((width % 2 == 1).then(|| single(width - 1)));
            } else {
                halved.extend((0..width).map(single));
            }
        }
    }
    halved
}

#[inline]
fn is_finite<T: Sample>(value: T) -> bool {
    !matches!(T::TYPE, SampleType::F32 | SampleType::F64) || value.to_f64().is_finite()
}

#[inline]
fn mean<T: Sample>(block: [T; 8]) -> T {
    if size_of::<T>() <= 2 {
        // Whole numbers vectorise. Ties go to even, so that a chain of levels does not drift upward.
        let sum: i32 = block.iter().map(|value| value.to_i32()).sum();
        return T::from_i32((sum + 3 + ((sum >> 3) & 1)) >> 3);
    }
    let finite = block.into_iter().filter(|&value| is_finite(value));
    let (eighths, count) = finite.fold((0.0, 0.0), |(sum, count), value| (sum + value.to_f64() / 8.0, count + 1.0));
    T::from_f64(eighths * (8.0 / count))
}

#[inline]
fn extreme<T: Sample>(block: [T; 8], beats: impl Fn(T, T) -> bool) -> T {
    let better =
        |best: T, value: T| if is_finite(value) && (beats(value, best) || !is_finite(best)) { value } else { best };
    block.into_iter().fold(block[0], better)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_odd_axis_keeps_its_last_voxel() {
        let values: Vec<i16> = vec![-10, -20, 7, -30, -40, 9];
        let size = UVec3::new(3, 2, 1);
        assert_eq!(downsample(&values, size, BVec3::TRUE, Reduction::Mean), [-25, 8]);
        assert_eq!(downsample(&values, size, BVec3::TRUE, Reduction::Max), [-10, 9]);
        assert_eq!(downsample(&values, size, BVec3::new(false, true, false), Reduction::Min), [-30, -40, 7]);
    }

    #[test]
    fn ties_round_to_even() {
        let halved = downsample(&[0u8, 1, 1, 2, 254, 255], UVec3::new(6, 1, 1), BVec3::TRUE, Reduction::Mean);
        assert_eq!(halved, [0, 2, 254]);
    }

    #[test]
    fn values_that_are_not_finite_are_left_out() {
        let values = [f32::NAN, 3.0, -2.0, f32::INFINITY, f32::NAN, f32::NAN];
        for reduction in [Reduction::Mean, Reduction::Max, Reduction::Min] {
            let halved = downsample(&values, UVec3::new(6, 1, 1), BVec3::TRUE, reduction);
            assert_eq!(halved[..2], [3.0, -2.0]);
            assert!(halved[2].is_nan());
        }
    }
}
