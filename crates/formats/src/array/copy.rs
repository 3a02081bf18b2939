//! Copying a box between arrays whose axes are in different orders.

use brickyard_pyramid::{Samples, with_sample_type};

/// One axis of a copy, counted in values.
#[derive(Clone, Copy)]
pub struct Walk {
    pub length: usize,
    pub from_stride: usize,
    pub to_stride: usize,
}

/// Copies the box that starts at index `from` of `source` to index `to` of `target`. `walks` is slowest first.
pub fn copy_box(walks: &[Walk], source: &Samples, from: usize, target: &mut Samples, to: usize) {
    with_sample_type!(source.sample_type(), T => {
        const BYTES: usize = size_of::<T>();
        copy::<BYTES>(walks, &source.as_bytes().as_chunks().0[from..], &mut target.as_bytes_mut().as_chunks_mut().0[to..]);
    });
}

fn copy<const BYTES: usize>(walks: &[Walk], source: &[[u8; BYTES]], target: &mut [[u8; BYTES]]) {
    match *walks {
        [] => target[0] = source[0],
        [Walk { length, from_stride: 1, to_stride: 1 }] => target[..length].copy_from_slice(&source[..length]),
        [Walk { length, from_stride: 3, to_stride: 1 }] => pick::<_, 3>(source, &mut target[..length]),
        [Walk { length, from_stride: 4, to_stride: 1 }] => pick::<_, 4>(source, &mut target[..length]),
        [row] => (0..row.length).for_each(|at| target[at * row.to_stride] = source[at * row.from_stride]),
        [outer, ref inner @ ..] => {
            for at in 0..outer.length {
                copy(inner, &source[at * outer.from_stride..], &mut target[at * outer.to_stride..]);
            }
        }
    }
}

/// One sample of each pixel. A fixed stride lets the loop run without bounds checks.
fn pick<T: Copy, const STRIDE: usize>(source: &[T], target: &mut [T]) {
    target.iter_mut().zip(source.as_chunks::<STRIDE>().0).for_each(|(value, pixel)| *value = pixel[0]);
    // The source may end within the last pixel.
    if let Some(last) = target.len().checked_sub(1) {
        target[last] = source[last * STRIDE];
    }
}
