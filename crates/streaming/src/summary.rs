//! What lets a ray skip parts of a page: the highest value near each small cell.

use brickyard_pyramid::{PageShape, Sample, ValueRange};
use glam::UVec3;

/// The side of a cell, in voxels.
pub const CELL: u32 = 4;
/// A cell's maximum bounds every trilinear sample within this many voxels of the cell, on each axis, so that one
/// look at a cell answers for several consecutive samples.
pub const CELL_REACH: f32 = 1.5;
/// The voxels beside a cell that such samples touch.
const APRON: usize = (CELL_REACH + 0.5) as usize;

pub(crate) fn value_range<T: Sample>(texels: &[T]) -> ValueRange {
    // Independent lanes let floats vectorise too.
    let (rows, rest) = texels.as_chunks::<32>();
    let (mut low, mut high) = ([texels[0]; 32], [texels[0]; 32]);
    for row in rows {
        for lane in 0..32 {
            low[lane] = if row[lane] < low[lane] { row[lane] } else { low[lane] };
            high[lane] = larger(row[lane], high[lane]);
        }
    }
    let values = low.iter().chain(&high).chain(rest).map(|value| value.to_f64());
    values.fold(ValueRange::EMPTY, |range, value| range.union(ValueRange { min: value, max: value }))
}

/// The maximum near each cell, x fastest, in multiples of `unit`.
pub(crate) fn cell_maxima<T: Sample>(texels: &[T], shape: PageShape, unit: f64) -> Vec<f32> {
    let padded = shape.padded().as_usizevec3();
    let cells = (shape.size / CELL).max(UVec3::ONE).as_usizevec3();
    let border = shape.border.as_usizevec3();
    let along_z = shrink(texels, padded.x * padded.y, padded.z, border.z, cells.z);
    let along_y = shrink(&along_z, padded.x, padded.y, border.y, cells.y);
    let along_x = shrink(&along_y, 1, padded.x, border.x, cells.x);
    along_x.iter().map(|value| (value.to_f64() / unit) as f32).collect()
}

/// Takes each run of `len` rows, `width` wide, down to one row for each cell.
#[inline(always)]
fn shrink<T: Sample>(values: &[T], width: usize, len: usize, border: usize, cells: usize) -> Vec<T> {
    let mut shrunk = Vec::with_capacity(values.len() / len * cells);
    for run in values.chunks_exact(width * len) {
        for first in (0..cells).map(|cell| border + cell * CELL as usize) {
            let near = first.saturating_sub(APRON)..(first + CELL as usize + APRON).min(len);
            let (start, mut rows) = (shrunk.len(), run[near.start * width..near.end * width].chunks_exact(width));
            shrunk.extend_from_slice(rows.next().unwrap_or_default());
            for row in rows {
                shrunk[start..].iter_mut().zip(row).for_each(|(high, &value)| *high = larger(value, *high));
            }
        }
    }
    shrunk
}

#[inline(always)]
fn larger<T: PartialOrd>(a: T, b: T) -> T {
    if a > b { a } else { b }
}
