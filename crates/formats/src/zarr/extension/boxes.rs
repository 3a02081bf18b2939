//! The boxes of a chunk over which value ranges are kept: the parts of it that bordered pages read.

use std::ops::Range;

use brickyard_pyramid::{Region, Sample, SampleType};
use glam::UVec3;
use itertools::{Itertools, iproduct, izip};

/// The widths of border for which bounds are exact. Each has its own set of boxes.
pub const BORDERS: [u32; 2] = [1, 2];
const PAGE: u32 = 32;

/// The boxes for one border: every combination of an interval along x, along y and along z.
pub struct Boxes([Vec<Range<u32>>; 3]);

impl Boxes {
    /// `size` is the part of the chunk that lies inside the array.
    pub fn new(chunk: UVec3, size: UVec3, border: u32) -> Self {
        Self([0, 1, 2].map(|axis| {
            let (middle, len) = ((chunk[axis] / 2).max(PAGE), size[axis]);
            // What the page before reads, the two pages inside, and the page after.
            let intervals = [0..border, 0..middle + border, middle - border..len, len.saturating_sub(border)..len];
            let kept = intervals.into_iter().take(if chunk[axis] == 1 { 1 } else { 4 });
            kept.map(|interval| interval.start.min(len - 1)..interval.end.min(len)).collect()
        }))
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(Vec::len).product()
    }

    /// The numbers of the boxes that cover a region most tightly. Boxes are numbered with x fastest.
    pub fn cover(&self, region: Region) -> impl Iterator<Item = usize> + use<> {
        let [x, y, z] = [0, 1, 2].map(|axis| {
            let holds =
                |interval: &Range<u32>| interval.start <= region.start[axis] && region.end[axis] <= interval.end;
            let holding = self.0[axis].iter().enumerate().filter(|(_, interval)| holds(interval));
            holding.min_by_key(|(_, interval)| interval.len()).map_or(1..3, |(index, _)| index..index + 1)
        });
        let (width, height) = (self.0[0].len(), self.0[1].len());
        iproduct!(z, y, x).map(move |(z, y, x)| (z * height + y) * width + x)
    }
}

/// The lowest and highest value in each box of each border. `values` has the given `size`.
pub fn measure<T: Sample>(values: &[T], chunk: UVec3, size: UVec3) -> Vec<T> {
    let boxes = BORDERS.map(|border| Boxes::new(chunk, size, border));
    // The ends of all intervals cut the chunk into cells, which are measured once and then combined.
    let cuts = [0, 1, 2].map(|axis| {
        let intervals = boxes.iter().flat_map(|boxes| &boxes.0[axis]);
        intervals.flat_map(|interval| [interval.start as usize, interval.end as usize]).sorted().dedup().collect_vec()
    });
    let cells = measure_cells(values, size, &cuts);
    let [width, height, _] = cuts.each_ref().map(|cuts| cuts.len() - 1);
    let mut ranges = Vec::new();
    for Boxes(intervals) in &boxes {
        let [xs, ys, zs] = [0, 1, 2].map(|axis| {
            let cell = |at: u32| cuts[axis].partition_point(|&cut| cut < at as usize);
            intervals[axis].iter().map(|interval| cell(interval.start)..cell(interval.end)).collect_vec()
        });
        for (z, y, x) in iproduct!(&zs, &ys, &xs) {
            let rows = iproduct!(z.clone(), y.clone()).map(|(z, y)| &cells[(z * height + y) * width..][x.clone()]);
            ranges.extend(rows.flatten().copied().reduce(union).into_iter().flatten());
        }
    }
    ranges
}

fn measure_cells<T: Sample>(values: &[T], size: UVec3, [xs, ys, zs]: &[Vec<usize>; 3]) -> Vec<[T; 2]> {
    let (width, height) = (size.x as usize, size.y as usize);
    let (mut low, mut high) = (vec![T::zeroed(); width], vec![T::zeroed(); width]);
    let mut cells = Vec::new();
    for (z, y) in iproduct!(zs.windows(2), ys.windows(2)) {
        let rows = |z: usize| &values[(z * height + y[0]) * width..(z * height + y[1]) * width];
        for (low, high, &value) in izip!(&mut low, &mut high, rows(z[0])) {
            [*low, *high] = range_of(value);
        }
        for z in z[0]..z[1] {
            include_rows(rows(z), &mut low, &mut high);
        }
        cells.extend(xs.windows(2).filter_map(|x| (x[0]..x[1]).map(|x| [low[x], high[x]]).reduce(union)));
    }
    cells
}

/// Column by column, so that it vectorises.
#[inline(never)]
fn include_rows<T: Sample>(rows: &[T], low: &mut [T], high: &mut [T]) {
    let width = low.len();
    // Taking four rows at a time saves most of the loads and stores of the result.
    let fours = rows.chunks_exact(4 * width);
    let rest = fours.remainder();
    for four in fours {
        let (a, b, c, d) = (four, &four[width..], &four[2 * width..], &four[3 * width..]);
        for (low, high, &a, &b, &c, &d) in izip!(low.iter_mut(), high.iter_mut(), a, b, c, d) {
            let range = union(union(range_of(a), range_of(b)), union(range_of(c), range_of(d)));
            [*low, *high] = union([*low, *high], range);
        }
    }
    for row in rest.chunks_exact(width) {
        for ((low, high), &value) in low.iter_mut().zip(high.iter_mut()).zip(row) {
            [*low, *high] = union([*low, *high], range_of(value));
        }
    }
}

/// A value that is not finite takes the minimum to minus infinity, as `Source::bounds` demands.
#[inline(always)]
pub fn range_of<T: Sample>(value: T) -> [T; 2] {
    if !matches!(T::TYPE, SampleType::F32 | SampleType::F64) {
        return [value; 2];
    }
    let [lowest, highest] = [f64::NEG_INFINITY, f64::INFINITY].map(T::from_f64);
    [if value < highest { value } else { lowest }, if value > lowest { value } else { lowest }]
}

#[inline(always)]
fn union<T: Sample>(a: [T; 2], b: [T; 2]) -> [T; 2] {
    [if b[0] < a[0] { b[0] } else { a[0] }, if b[1] > a[1] { b[1] } else { a[1] }]
}
