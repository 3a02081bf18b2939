//! Halving a box of samples.

use glam::{BVec3, UVec3};

use crate::{Sample, SampleType, srgb};

/// How the voxels under a coarser voxel become one. Values that are not finite are left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Reduction {
    /// Keeps the total, as compositing needs.
    Mean,
    /// Keeps the brightness of thin structures, as a maximum projection needs.
    Max,
    /// `Max` for data whose lowest stored values are the bright ones.
    Min,
    /// The commonest value, and the first of those in a tie, so that labels stay labels.
    Mode,
    /// `Mean` in linear light, for sRGB in `u8` or `u16`. Other types are taken to be linear already.
    SrgbMean,
    /// For `u32` texels whose bytes are premultiplied sRGB red, green and blue, and linear alpha.
    PackedSrgb,
    /// For `u32` texels of four plain bytes.
    PackedMean,
}

/// Halves the chosen axes. An odd axis keeps its last voxel, so the result covers all of the input.
pub fn downsample<T: Sample>(values: &[T], size: UVec3, axes: BVec3, reduction: Reduction) -> Vec<T> {
    match reduction {
        Reduction::Mean => match size_of::<T>() {
            1 => reduce_in_steps(values, size, axes, |four| sum_of_four(four) as i16, |[a, b]| eighth((a + b).into())),
            2 => reduce_in_steps(values, size, axes, sum_of_four, |[a, b]| eighth(a + b)),
            _ => reduce(values, size, axes, mean),
        },
        Reduction::Max => keep_extreme(values, size, axes, |a, b| a > b),
        Reduction::Min => keep_extreme(values, size, axes, |a, b| a < b),
        Reduction::Mode => reduce(values, size, axes, mode),
        Reduction::SrgbMean => match T::TYPE {
            SampleType::U8 => reduce(values, size, axes, srgb::mean_of_8_bits()),
            SampleType::U16 => reduce(values, size, axes, srgb::mean_of_16_bits()),
            _ => downsample(values, size, axes, Reduction::Mean),
        },
        Reduction::PackedSrgb => reduce(values, size, axes, packed_mean(srgb::mean_of_8_bits())),
        Reduction::PackedMean => reduce(values, size, axes, packed_mean(mean_of_bytes)),
    }
}

/// Calls `visit` with the four rows under each row of the result. Repeating a voxel changes no reduction, so an axis
/// that is not halved, or the end of an odd one, repeats its row.
fn for_each_four_rows<T>(values: &[T], size: UVec3, axes: BVec3, mut visit: impl FnMut([&[T]; 4])) {
    let [width, height, depth] = size.to_array().map(|side| side as usize);
    let pairs = |len: usize, halve: bool| {
        (0..len).step_by(1 + usize::from(halve)).map(move |at| (at, (at + usize::from(halve)).min(len - 1)))
    };
    let row = |z: usize, y: usize| &values[(z * height + y) * width..][..width];
    for (z0, z1) in pairs(depth, axes.z) {
        for (y0, y1) in pairs(height, axes.y) {
            visit([row(z0, y0), row(z0, y1), row(z1, y0), row(z1, y1)]);
        }
    }
}

/// For reductions that must see all eight voxels at once.
fn reduce<T: Sample>(values: &[T], size: UVec3, axes: BVec3, one: impl Fn([T; 8]) -> T) -> Vec<T> {
    let mut halved = Vec::with_capacity(values.len() >> axes.bitmask().count_ones());
    for_each_four_rows(values, size, axes, |[a, b, c, d]| {
        let single = |x: usize| one([a[x], a[x], b[x], b[x], c[x], c[x], d[x], d[x]]);
        if axes.x {
            let last = (a.len() % 2 == 1).then(|| single(a.len() - 1));
            let [a, b, c, d] = [a, b, c, d].map(|row| row.as_chunks::<2>().0);
            let blocks = a.iter().zip(b).zip(c).zip(d);
            halved.extend(blocks.map(|(((a, b), c), d)| one([a[0], a[1], b[0], b[1], c[0], c[1], d[0], d[1]])));
            halved.extend(last);
        } else {
            halved.extend((0..a.len()).map(single));
        }
    });
    halved
}

/// Reduces across rows, and then along them. Both are long plain loops, which vectorise even for bytes.
fn reduce_in_steps<T: Sample, Partial: Copy>(
    values: &[T],
    size: UVec3,
    axes: BVec3,
    across: impl Fn([T; 4]) -> Partial,
    along: impl Fn([Partial; 2]) -> T,
) -> Vec<T> {
    const BATCH: usize = 2048;
    let mut halved = Vec::with_capacity(values.len() >> axes.bitmask().count_ones());
    let mut columns = Vec::new();
    let mut finish = |columns: &mut Vec<Partial>| {
        if axes.x {
            halved.extend(columns.as_chunks().0.iter().map(|&pair| along(pair)));
        } else {
            halved.extend(columns.iter().map(|&column| along([column; 2])));
        }
        columns.clear();
    };
    for_each_four_rows(values, size, axes, |[a, b, c, d]| {
        columns.extend(a.iter().zip(b).zip(c).zip(d).map(|(((&a, &b), &c), &d)| across([a, b, c, d])));
        if axes.x && a.len() % 2 == 1 {
            columns.push(columns[columns.len() - 1]);
        }
        if columns.len() >= BATCH {
            finish(&mut columns);
        }
    });
    finish(&mut columns);
    halved
}

fn keep_extreme<T: Sample>(values: &[T], size: UVec3, axes: BVec3, beats: impl Fn(T, T) -> bool) -> Vec<T> {
    let better =
        |best: T, value: T| if is_finite(value) && (beats(value, best) || !is_finite(best)) { value } else { best };
    reduce_in_steps(values, size, axes, |[a, b, c, d]| better(better(a, b), better(c, d)), |[a, b]| better(a, b))
}

#[inline]
fn sum_of_four<T: Sample>([a, b, c, d]: [T; 4]) -> i32 {
    a.to_i32() + b.to_i32() + c.to_i32() + d.to_i32()
}

/// Ties go to even, so that a chain of levels does not drift upward.
#[inline]
fn eighth<T: Sample>(sum: i32) -> T {
    T::from_i32((sum + 3 + ((sum >> 3) & 1)) >> 3)
}

#[inline]
fn is_finite<T: Sample>(value: T) -> bool {
    !matches!(T::TYPE, SampleType::F32 | SampleType::F64) || value.to_f64().is_finite()
}

#[inline]
fn mean<T: Sample>(block: [T; 8]) -> T {
    let finite = block.into_iter().filter(|&value| is_finite(value));
    let (eighths, count) = finite.fold((0.0, 0.0), |(sum, count), value| (sum + value.to_f64() / 8.0, count + 1.0));
    T::from_f64(eighths * (8.0 / count))
}

#[inline]
fn mean_of_bytes(block: [u8; 8]) -> u8 {
    eighth(block.into_iter().map(i32::from).sum())
}

fn packed_mean<T: Sample>(of_color: impl Fn([u8; 8]) -> u8) -> impl Fn([T; 8]) -> T {
    move |block| {
        let bytes = block.map(|texel| (texel.to_i128() as u32).to_ne_bytes());
        let [red, green, blue, alpha] = [0, 1, 2, 3].map(|part| bytes.map(|texel| texel[part]));
        T::from_f64(u32::from_ne_bytes([of_color(red), of_color(green), of_color(blue), mean_of_bytes(alpha)]).into())
    }
}

#[inline]
fn mode<T: Sample>(block: [T; 8]) -> T {
    let votes = |value: T| if is_finite(value) { block.iter().filter(|&&other| other == value).count() } else { 0 };
    let first = (votes(block[0]), block[0]);
    if first.0 >= 4 {
        return first.1;
    }
    let rivals = block[1..].iter().map(|&value| (votes(value), value));
    rivals.fold(first, |best, rival| if rival.0 > best.0 { rival } else { best }).1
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
    fn reducing_in_steps_equals_reducing_whole_blocks() {
        fn check<T: Sample + std::fmt::Debug>() {
            let size = UVec3::new(67, 40, 5);
            let values: Vec<T> =
                (0..67 * 40 * 5).map(|at: i32| T::from_i32(at.wrapping_mul(0x3779_b1d3) >> 9)).collect();
            let highest = |block: [T; 8]| block.into_iter().fold(block[0], |a, b| if b > a { b } else { a });
            for axes in (0..8).map(|bits| BVec3::new(bits & 1 > 0, bits & 2 > 0, bits & 4 > 0)) {
                assert_eq!(downsample(&values, size, axes, Reduction::Mean), reduce(&values, size, axes, mean));
                assert_eq!(downsample(&values, size, axes, Reduction::Max), reduce(&values, size, axes, highest));
            }
        }
        check::<u8>();
        check::<i8>();
        check::<u16>();
        check::<i16>();
    }

    #[test]
    fn ties_round_to_even() {
        let halved = downsample(&[0u8, 1, 1, 2, 254, 255], UVec3::new(6, 1, 1), BVec3::TRUE, Reduction::Mean);
        assert_eq!(halved, [0, 2, 254]);
    }

    #[test]
    fn the_mode_is_the_commonest_label_and_exact() {
        let [a, b, c] = [1, 2, 3].map(|id| (1u64 << 60) + id);
        let mode = |block: [u64; 8]| downsample(&block, UVec3::splat(2), BVec3::TRUE, Reduction::Mode)[0];
        assert_eq!(mode([a, c, b, b, c, b, 0, a]), b);
        assert_eq!(mode([0, c, b, b, c, b, c, a]), c);
    }

    #[test]
    fn colour_is_averaged_in_linear_light() {
        fn halve<T: Sample>(row: &[T]) -> Vec<T> {
            downsample(row, UVec3::new(row.len() as u32, 1, 1), BVec3::TRUE, Reduction::SrgbMean)
        }
        assert_eq!(halve(&[0u8, 255]), [188]);
        assert_eq!(halve(&[0u16, 65535]), [48192]);
        assert!((0..=u8::MAX).all(|flat| halve(&[flat, flat]) == [flat]));
        assert!((0..=u16::MAX).all(|flat| halve(&[flat, flat]) == [flat]));
    }

    #[test]
    fn values_that_are_not_finite_are_left_out() {
        let values = [f32::NAN, 3.0, -2.0, f32::INFINITY, f32::NAN, f32::NAN];
        for reduction in [Reduction::Mean, Reduction::Max, Reduction::Min, Reduction::Mode] {
            let halved = downsample(&values, UVec3::new(6, 1, 1), BVec3::TRUE, reduction);
            assert_eq!(halved[..2], [3.0, -2.0]);
            assert!(halved[2].is_nan());
        }
    }
}
