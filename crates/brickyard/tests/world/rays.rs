//! Skipping empty space never changes what a ray meets, whichever way it runs.

use brickyard::{
    Camera, World,
    glam::{DVec3, IVec3},
    world::{MAX_SIDE, VoxelBox},
};

use crate::support::*;

/// Clumps from dust to nearly solid, with empty bricks and blocks between them.
fn clumps(bounds: VoxelBox, region: VoxelBox) -> (World, Dense) {
    let percent = |at: IVec3| [0, 0, 0, 1, 4, 15, 60][usize::from(speckle(at / 11, 100, 7)) - 1];
    let is_gap = |at: IVec3| at.x / 64 == region.min.x / 64 + 1 && at.y < 64 && at.z < 64;
    let dense = Dense::new(region, |at| if is_gap(at) { 0 } else { speckle(at, percent(at), 20) });
    let mut world = empty(bounds);
    world.write(region, &dense.voxels, region).unwrap();
    (world, dense)
}

fn check_both_ways(world: &mut World, dense: &Dense, cameras: impl Iterator<Item = Camera>) {
    let mut renderer = renderer(ROOMY);
    for camera in cameras {
        let view = flat_view(camera);
        for frame in [draw(&mut renderer, world, &view).0, exact(&mut renderer, world, &view)] {
            assert!(check_dense(&frame, camera, dense, world.palette()) > 500);
        }
    }
}

#[test]
fn in_every_octant() {
    let region = VoxelBox::new([34, 0, 0], [160, 72, 72]);
    let (mut world, dense) = clumps(VoxelBox::new([0, 0, 0], [192, 72, 72]), region);
    let middle = DVec3::new(96.3, 36.1, 35.7);
    let way = |octant: i32| (2 * (IVec3::new(octant, octant >> 1, octant >> 2) & 1) - 1).as_dvec3();
    check_both_ways(
        &mut world,
        &dense,
        (0..8).map(|octant| camera(middle + way(octant) * DVec3::new(70.0, 41.0, 47.0), middle)),
    );
}

#[test]
fn along_each_axis_at_the_far_end_of_the_longest_world() {
    let end = IVec3::new(MAX_SIDE as i32, 72, 72);
    let region = VoxelBox::new(end - IVec3::new(160, 72, 72), end);
    let (mut world, dense) = clumps(VoxelBox::new(IVec3::ZERO, end), region);
    // Each ray runs through the middles of voxels.
    let (target, height) = ((end - 36).as_dvec3(), Some(f64::from(SIZE.y)));
    let cameras = [1.0, -1.0].into_iter().flat_map(|sign| {
        (0..3).map(move |axis| {
            let eye = target + 140.0 * sign * DVec3::AXES[axis];
            Camera { up: DVec3::AXES[(axis + 1) % 3], height, ..camera(eye, target) }
        })
    });
    check_both_ways(&mut world, &dense, cameras);
}

#[test]
fn no_tile_of_an_exact_picture_keeps_the_rays_of_the_last() {
    let region = VoxelBox::new([0, 0, 0], [160, 72, 72]);
    let (mut world, dense) = clumps(region, region);
    let camera = Camera { fov_y: 0.2, ..camera([110.3, 46.1, 250.7], [110.0, 66.0, 36.0]) };
    let mut view = flat_view(camera);
    view.size = [1100, 8].into();
    assert!(check_dense(&exact(&mut renderer(ROOMY), &mut world, &view), camera, &dense, world.palette()) > 500);
}
