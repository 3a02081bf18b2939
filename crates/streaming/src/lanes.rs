//! Rearranges the texels of a page.

use brickyard_pyramid::{Sample, Samples, with_samples};
use glam::{BVec3, I64Vec3, UVec3};

/// A box of `padded` voxels that starts at `offset` in a smaller one, whose faces are repeated outward.
pub(crate) fn repeat_edges<T: Sample>(values: &[T], size: UVec3, offset: I64Vec3, padded: UVec3) -> Vec<T> {
    let [xs, ys, zs] = [0, 1, 2].map(|axis| {
        let nearest = |at: u32| (offset[axis] + i64::from(at)).clamp(0, i64::from(size[axis]) - 1) as usize;
        (0..padded[axis]).map(nearest).collect::<Vec<_>>()
    });
    let before = (-offset.x).clamp(0, xs.len() as i64) as usize;
    let after = (i64::from(size.x) - offset.x).clamp(before as i64, xs.len() as i64) as usize;
    let inside = if before < after { xs[before]..xs[after - 1] + 1 } else { 0..0 };
    let mut page = Vec::with_capacity(xs.len() * ys.len() * zs.len());
    for z in zs {
        for y in &ys {
            let row = &values[(z * size.y as usize + y) * size.x as usize..];
            page.extend(xs[..before].iter().map(|&x| row[x]));
            page.extend_from_slice(&row[inside.clone()]);
            page.extend(xs[after..].iter().map(|&x| row[x]));
        }
    }
    page
}

/// Raises each texel to the next along each of these axes.
pub(crate) fn dilate<T: Sample>(texels: &[T], size: UVec3, axes: BVec3) -> Vec<T> {
    let (mut texels, mut stride) = (texels.to_vec(), 1);
    for axis in 0..3 {
        let len = stride * size[axis] as usize;
        if axes.test(axis) {
            let before = texels.clone();
            for (run, before) in texels.chunks_mut(len).zip(before.chunks(len)) {
                run.iter_mut()
                    .zip(&before[stride..])
                    .for_each(|(own, &next)| *own = if next > *own { next } else { *own });
            }
        }
        stride = len;
    }
    texels
}

/// Planes of one type and length as texels with this many lanes. The lanes that are left over are 0.
pub(crate) fn interleave(mut planes: Vec<Samples>, lanes: u32) -> Samples {
    fn weave<T: Sample, const N: usize>(first: &[T], planes: &[Samples]) -> Samples {
        let zeros = vec![T::zeroed(); if planes.len() < N { first.len() } else { 0 }];
        let plane = |lane: usize| planes.get(lane).map_or(&zeros[..], |plane| bytemuck::cast_slice(plane.as_bytes()));
        let planes: [&[T]; N] = std::array::from_fn(|lane| &plane(lane)[..first.len()]);
        (0..first.len()).map(|at| planes.map(|plane| plane[at])).collect::<Vec<_>>().into_flattened().into()
    }
    match lanes {
        1 => planes.swap_remove(0),
        2 => with_samples!(planes[0], first => weave::<_, 2>(first, &planes)),
        _ => with_samples!(planes[0], first => weave::<_, 4>(first, &planes)),
    }
}
