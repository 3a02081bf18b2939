//! Instances, against rays cast through each part in turn.

use brickyard::{
    glam::{Affine3A, DVec3, IVec3, Quat, Vec3},
    world::{Instance, Material, Model, Palette, Part, SparseVoxels, VoxelBox},
};

use crate::support::*;

const ROOM: VoxelBox = VoxelBox { min: IVec3::new(936, -64, -64), max: IVec3::new(1064, 64, 64) };

fn pose(random: &mut Random, region: VoxelBox) -> Affine3A {
    let scale =
        (random.point(VoxelBox::cube(IVec3::ONE, 2)) / 3.0).as_vec3() * if random.below(2) == 0 { -1.0 } else { 1.0 };
    let turn = Quat::from_scaled_axis(random.point(VoxelBox::cube(IVec3::splat(-3), 6)).as_vec3());
    Affine3A::from_scale_rotation_translation(scale, turn, random.point(region).as_vec3())
}

#[test]
fn posed_parts_are_where_their_transforms_put_them() {
    let (mut world, mut random, mut renderer) = (empty(ROOM), Random(5), renderer(ROOMY));
    let floor = Dense::new(VoxelBox::new([936, -16, -64], [1064, -8, 64]), |voxel| speckle(voxel, 10, 3));
    world.write(floor.bounds, &floor.voxels, ROOM).unwrap();
    let shapes = [VoxelBox::new([-70, -2, -3], [9, 3, 2]), VoxelBox::cube(IVec3::splat(3), 11)];
    let shapes = shapes.map(|bounds| Dense::new(bounds, |voxel| speckle(voxel, 35, 20)));
    let encode = |shape: &Dense| Model::new(&SparseVoxels::from_fn(shape.bounds, |voxel| shape.get(voxel))).unwrap();
    let models = shapes.each_ref().map(|shape| world.scenery.add_model(encode(shape)));
    let reds = Palette::from_fn(|value| Material::matte([value, 0, 1]));
    let (red, near) = (world.scenery.add_palette(reds.clone()), VoxelBox::cube(IVec3::splat(-5), 10));
    let mut add = |number: usize| {
        let parts = models.map(|model| Part { model, instance_from_model: pose(&mut random, near) }).into();
        let palette = [red, Default::default()][number % 2];
        world.scenery.add(Instance { world_from_instance: pose(&mut random, ROOM), palette, parts }).unwrap()
    };
    let mut ids: Vec<_> = (0..9).map(&mut add).collect();

    for round in 0..4 {
        let camera = camera(random.point(near) + DVec3::new(1020.0, 40.0, 70.0), [1000.0, 0.0, 0.0]);
        let view = flat_view(camera);
        let frame =
            if round == 3 { exact(&mut renderer, &mut world, &view) } else { draw(&mut renderer, &mut world, &view).0 };
        check(&frame, camera, |origin, direction| {
            let parts = world
                .scenery
                .instances()
                .flat_map(|(_, instance)| instance.parts.iter().map(move |part| (instance, part)));
            let hits = parts.filter_map(|(instance, part)| {
                let inverse = (instance.world_from_instance * part.instance_from_model).as_daffine3().inverse();
                let shape = &shapes[usize::from(part.model == models[1])];
                let (at, value) = shape.cast(inverse.transform_point3(origin), inverse.transform_vector3(direction))?;
                Some((at, if instance.palette == red { &reds } else { world.palette() }[value].color))
            });
            let ground = floor.cast(origin, direction).map(|(at, value)| (at, world.palette()[value].color));
            hits.chain(ground).min_by(|a, b| a.0.total_cmp(&b.0))
        });
        assert!(frame.0.rgba.as_chunks::<4>().0.iter().any(|pixel| pixel[1..3] == [0, 1]));
        world.scenery.set_transform(ids[round], pose(&mut random, ROOM)).unwrap();
        world.scenery.set_pose(ids[round + 1], 1, pose(&mut random, near)).unwrap();
        let gone = ids.pop().unwrap();
        assert!(world.scenery.remove(gone).is_some() && world.scenery.set_transform(gone, Affine3A::IDENTITY).is_err());
    }
    assert!(world.scenery.remove_model(models[0]).is_err());
    assert!(world.scenery.set_transform(ids[0], Affine3A::from_scale(Vec3::X)).is_err());
}

#[test]
fn any_number_of_instances_can_share_a_place() {
    let (mut world, dot) = (empty(VoxelBox::cube(IVec3::ZERO, 8)), [(IVec3::ZERO, 1)].into_iter().collect());
    let model = world.scenery.add_model(Model::new(&dot).unwrap());
    let lattice = Dense::new(VoxelBox::cube(IVec3::ZERO, 32), |voxel| speckle(voxel, 10, 1));
    for voxel in lattice.bounds.voxels().filter(|&voxel| lattice.get(voxel) != 0) {
        let shrunk = Affine3A::from_scale(Vec3::splat(0.125)) * Affine3A::from_translation(voxel.as_vec3());
        world.scenery.add(Instance::new(model, shrunk)).unwrap();
    }
    let camera = camera([5.1, 4.2, 6.3], [2.0; 3]);
    let frame = draw(&mut renderer(ROOMY), &mut world, &flat_view(camera)).0;
    assert!(
        check(&frame, camera, |origin, direction| Some((lattice.cast(8.0 * origin, 8.0 * direction)?.0, [255; 3])))
            > 1000
    );
}
