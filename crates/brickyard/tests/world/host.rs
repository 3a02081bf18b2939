//! Drawing into an engine's frame.

use brickyard::{
    Camera, DEPTH_FORMAT, Gpu, Picture,
    glam::{DMat4, DVec2, IVec3, UVec2},
    native::{self, block_on},
    view::Lighting,
    wgpu,
    world::{Eye, HDR_FORMAT, Material, Palette, SparseVoxels, VoxelBox, WorldRenderer, WorldTarget},
};

use crate::support::*;

#[test]
fn the_hosts_matrices_and_depths_are_honoured() {
    let (mut world, mut renderer) = (empty(VoxelBox::cube(IVec3::splat(200), 64)), renderer(ROOMY));
    world.paste(&SparseVoxels::from_fn(world.bounds(), |voxel| speckle(voxel, 2, 200))).unwrap();
    let perspective = camera([280.1, 270.2, 300.3], [230.0; 3]);
    let (fov, aspect) = (perspective.fov_y.to_radians(), f64::from(SIZE.x) / f64::from(SIZE.y));
    let view_from_world = DMat4::look_at_rh(perspective.eye, perspective.target, perspective.up);
    let lenses = [
        (perspective, DMat4::perspective_infinite_reverse_rh(fov, aspect, 0.1), 0.0),
        (perspective, DMat4::perspective_rh(fov, aspect, 20.0, 500.0), 1.0),
        (
            Camera { height: Some(90.0), ..perspective },
            DMat4::orthographic_rh(-45.0 * aspect, 45.0 * aspect, -45.0, 45.0, 500.0, 0.0),
            0.0,
        ),
    ];
    for (camera, clip_from_view, cleared) in lenses {
        let mut view = flat_view(camera);
        let ((picture, distances), _) = draw(&mut renderer, &mut world, &view);
        let projected = distances.iter().zip(0..).map(|(&distance, index)| {
            let (origin, direction) =
                camera.ray(DVec2::new((index % SIZE.x).into(), (index / SIZE.x).into()) + 0.5, SIZE);
            let point = origin + direction * f64::from(distance);
            if distance.is_finite() {
                (clip_from_view * view_from_world).project_point3(point).z as f32
            } else {
                cleared
            }
        });
        let projected: Vec<_> = projected.collect();
        let wall = (clip_from_view * view_from_world).project_point3(camera.target).z as f32;
        let is_behind = |depth: f32| (depth - cleared).abs() < (wall - cleared).abs();

        view.eye = Eye::Matrices { world_from_view: view_from_world.inverse(), clip_from_view };
        let textures = [
            Picture::target(gpu(), SIZE),
            gpu().texture("out", SIZE, DEPTH_FORMAT),
            gpu().texture("host", SIZE, DEPTH_FORMAT),
        ];
        for (texture, texel) in textures.iter().zip([[9; 4], [0; 4], wall.to_le_bytes()]) {
            let layout =
                wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(4 * SIZE.x), rows_per_image: None };
            gpu().queue.write_texture(texture.as_image_copy(), &texel.repeat(distances.len()), layout, texture.size());
        }
        let [color, depth, host] = textures.each_ref().map(|texture| texture.create_view(&Default::default()));
        draw_to(
            &mut renderer,
            &mut world,
            &view,
            WorldTarget { color: &color, depth: Some(&depth), host_depth: Some(&host) },
        );
        let (drawn, depths) = (read(&textures[0], SIZE), floats(&read(&textures[1], SIZE)));
        let is_wrong = |&index: &usize| {
            let (color, depth) = if is_behind(projected[index]) {
                (&[9; 4][..], wall)
            } else {
                (&picture.rgba[4 * index..][..4], projected[index])
            };
            drawn.rgba[4 * index..][..4] != *color || (depths[index] / depth - 1.0).abs() > 1e-4
        };
        assert!((0..depths.len()).filter(is_wrong).count() <= 2);
        assert!((300..3000).contains(&projected.iter().filter(|&&depth| !is_behind(depth)).count()));
    }
}

#[test]
fn an_hdr_target_receives_linear_light() {
    let (mut world, mut renderer) = (empty(VoxelBox::cube(IVec3::ZERO, 8)), renderer(ROOMY));
    world.fill(world.bounds(), 1).unwrap();
    world.set_palette(Palette::from_fn(|_| Material { emission: 8.0, ..Material::matte([255, 0, 255]) }));
    let mut view = flat_view(camera([4.0, 4.0, 9.0], [4.0; 3]));
    (view.size, view.lighting) = (UVec2::ONE, Lighting::Shaded);
    (view.light.sun_color, view.light.zenith, view.light.horizon) = Default::default();
    let texture = gpu().texture("light", UVec2::ONE, HDR_FORMAT);
    draw_to(&mut renderer, &mut world, &view, (&texture.create_view(&Default::default())).into());

    let buffer = gpu().buffer("light", 8, brickyard::Readback::USAGE);
    let mut encoder = gpu().device.create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer: &buffer, layout: Default::default() },
        texture.size(),
    );
    let mut readback = brickyard::Readback::new(&encoder, &buffer, 8);
    gpu().queue.submit([encoder.finish()]);
    gpu().wait().unwrap();
    let halves = |bytes: &[u8]| bytes.as_chunks().0.iter().map(|half| u16::from_le_bytes(*half)).collect::<Vec<_>>();
    let halves = block_on(readback.read(halves)).unwrap();
    // 8, 0, 8 and 1, to the last bit but one.
    assert!(
        halves.iter().zip([0x4800, 0, 0x4800, 0x3c00]).all(|(half, expected)| half.abs_diff(expected) <= 1),
        "{halves:x?}"
    );

    view.size = UVec2::splat(2);
    let mut encoder = gpu().device.create_command_encoder(&Default::default());
    assert!(renderer.draw(&mut encoder, &mut world, &view, &texture.create_view(&Default::default())).is_err());
}

#[test]
fn a_device_with_webgpus_default_limits_draws_and_its_limit_is_named() {
    let adapter = block_on(wgpu::Instance::default().request_adapter(&Default::default())).unwrap();
    let required_limits = WorldRenderer::limits(&wgpu::Limits::default());
    let (device, queue) =
        block_on(adapter.request_device(&wgpu::DeviceDescriptor { required_limits, ..Default::default() })).unwrap();
    let mut renderer = WorldRenderer::new(&Gpu { device, queue }, 1 << 30, native::threads(None).unwrap());
    let mut world = empty(VoxelBox::cube(IVec3::ZERO, 8));
    world.fill(world.bounds(), 1).unwrap();
    let (_, depths) = exact(&mut renderer, &mut world, &flat_view(camera([4.0, 4.0, 9.0], [4.0; 3])));
    assert!(depths.iter().all(|depth| (1.0..1.5).contains(depth)));
    let error = renderer.reserve(&mut world, 200 << 20).unwrap_err().to_string();
    assert!(error.contains("128.0 MiB, the device's max_storage_buffer_binding_size"), "{error}");
}
