//! Meshes.

use std::sync::Arc;

use brickyard::{
    Camera, Scene,
    glam::{DAffine3, DVec3, UVec2, Vec2, Vec3, dvec3, uvec2},
    native::block_on,
    source::{MemorySource, Read, Region, Source},
    texture::{Alpha, Material, Mesh, MeshRenderer, MeshView, Part, Vertex, Wrap, open_mesh},
};

use super::{frame, noise, picture_of};
use crate::support::*;

const SOLID: Material =
    Material { color: [1.0; 4], texture: Some(0), alpha: Alpha::Opaque, double_sided: false, unlit: false };

fn source_of(side: u32, color: impl Fn(UVec2) -> [u8; 4]) -> (Arc<dyn Source>, [Wrap; 2]) {
    let picture = picture_of([side; 2], color);
    let read = Read { level: 0, time: 0, channels: 0..4, region: Region::whole([side, side, 1].into()) };
    let source = MemorySource::new(picture.metadata().clone(), vec![block_on(picture.read(read)).expect("it reads")]);
    (Arc::new(source.expect("it is valid")), [Wrap::Clamp; 2])
}

/// Under a picture whose left half is `alpha` opaque.
fn squares(side: u32, alpha: u8, parts: &[(DAffine3, Material)]) -> MeshRenderer {
    let source = source_of(side, |at| [noise(at)[0], noise(at)[1], 90, if at.x < side / 2 { alpha } else { 255 }]);
    let mesh = mesh_of(parts, vec![source]);
    MeshRenderer::new(&GPU, "squares", &mesh, &options(4 * MIB), Default::default()).expect("it is valid")
}

/// Squares from -1 to 1 that face +z.
fn mesh_of(parts: &[(DAffine3, Material)], textures: Vec<(Arc<dyn Source>, [Wrap; 2])>) -> Mesh {
    let vertex = |uv: Vec2| Vertex {
        position: Vec3::new(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.0),
        normal: Vec3::ZERO,
        uv,
        color: [1.0; 4],
    };
    Mesh {
        vertices: [Vec2::ZERO, Vec2::Y, Vec2::ONE, Vec2::X].map(vertex).into(),
        indices: vec![0, 1, 2, 0, 2, 3],
        parts: parts.iter().map(|&(transform, material)| Part { indices: 0..6, transform, material }).collect(),
        textures,
        viewpoint: None,
    }
}

fn face_on(side: u32) -> MeshView {
    let mut view = MeshView::new(
        UVec2::splat(side),
        Camera { eye: DVec3::Z, target: DVec3::ZERO, up: DVec3::Y, fov_y: 90.0, height: None },
    );
    view.lit = false;
    view
}

#[test]
fn a_square_that_fills_the_picture_is_its_texture_across_tiles_and_has_its_depth() {
    let (mut renderer, view) = (squares(1100, 255, &[(DAffine3::IDENTITY, SOLID)]), face_on(1100));
    let (picture, depths) = block_on(renderer.render(&view, true, |_| {})).unwrap();
    for ((at, depth), (_, direction)) in Region::whole([1100, 1100, 1].into()).positions().zip(depths).zip(
        Region::whole([1100, 1100, 1].into())
            .positions()
            .map(|at| view.camera.ray(at.truncate().as_dvec2() + 0.5, view.size)),
    ) {
        assert!(pixel(&picture, at.truncate().into())[0].abs_diff(noise(at.truncate())[0]) <= 1, "at {at}");
        assert!((f64::from(depth) * -direction.z - 1.0).abs() < 1e-4);
    }
    assert!(renderer.status().gpu_bytes <= 4 * MIB);
}

#[test]
fn backs_mirrors_holes_and_blending_follow_the_material() {
    let red = Material { color: [1.0, 0.0, 0.0, 1.0], texture: None, ..SOLID };
    let (turned, mirrored) =
        (DAffine3::from_rotation_y(std::f64::consts::PI), DAffine3::from_scale(dvec3(-1.0, 1.0, 1.0)));
    let blue = |alpha| Material { color: [0.0, 0.0, 1.0, 1.0], alpha, ..SOLID };
    let cases = [
        (turned, blue(Alpha::Opaque), [255, 0, 0]),
        (turned, Material { double_sided: true, ..blue(Alpha::Opaque) }, [0, 0, 90]),
        (mirrored, blue(Alpha::Opaque), [0, 0, 90]),
        (DAffine3::IDENTITY, blue(Alpha::Opaque), [0, 0, 90]),
        (DAffine3::IDENTITY, blue(Alpha::Mask(0.6)), [255, 0, 0]),
        (DAffine3::IDENTITY, blue(Alpha::Blend), [187, 0, 64]),
    ];
    for (transform, material, expected) in cases {
        let mut renderer =
            squares(32, 128, &[(transform, material), (DAffine3::from_translation(-0.1 * DVec3::Z), red)]);
        let left = pixel(&block_on(renderer.render(&face_on(32), false, |_| {})).unwrap().0, [8, 16]);
        assert!(
            left.iter().zip(expected).all(|(own, expected)| own.abs_diff(expected) <= 1),
            "{left:?} for {material:?}"
        );
    }
}

#[test]
fn the_terrain_flies_with_no_hole_and_renders_alike_at_any_budget() {
    let (mesh, size) = (block_on(open_mesh("demo:terrain", &Default::default())).unwrap(), uvec2(320, 180));
    let [mut tight, mut ample] = [4 * MIB, AMPLE]
        .map(|budget| MeshRenderer::new(&GPU, "terrain", &mesh, &options(budget), Default::default()).unwrap());
    let mut view =
        Scene::from_json(r#"{"background": "skyblue"}"#).unwrap().mesh_view(&mesh, &tight, size.into()).unwrap();
    while !frame(size, |encoder, target| tight.draw(encoder, &view, target)).1.has_floor {}
    for _ in 0..8 {
        view.camera.eye += dvec3(-700.0, -300.0, -900.0);
        let (picture, status) = frame(size, |encoder, target| tight.draw(encoder, &view, target));
        assert!(picture.rgba.chunks(4).all(|pixel| pixel[1] > 15) && status.gpu_bytes <= 4 * MIB);
    }
    let [a, b] = [&mut tight, &mut ample].map(|renderer| block_on(renderer.render(&view, false, |_| {})).unwrap().0);
    assert_varied(&a);
    assert_eq!(difference(&a, &b), 0);
}

#[test]
fn a_hundred_textures_need_no_more_ram_than_one() {
    let place = |index: usize| UVec2::new(index as u32 % 10, index as u32 / 10);
    let part = |index| {
        let middle = place(index).as_dvec2() * 2.0 - 9.0;
        let transform =
            DAffine3::from_scale(DVec3::splat(0.1)) * DAffine3::from_translation(dvec3(middle.x, -middle.y, 0.0));
        (transform, Material { texture: Some(index), ..SOLID })
    };
    let textures = (0..100).map(|index| source_of(64, |_| [2 * index, 90, 200 - 2 * index, 255])).collect();
    let (mesh, mut options) = (mesh_of(&(0..100).map(part).collect::<Vec<_>>(), textures), options(AMPLE));
    options.ram = 8 * MIB;
    let mut renderer = MeshRenderer::new(&GPU, "squares", &mesh, &options, Default::default()).unwrap();
    let (picture, _) = block_on(renderer.render(&face_on(80), false, |_| {})).unwrap();
    for index in 0..100 {
        let red = pixel(&picture, (place(index) * 8 + 4).into())[0];
        assert!(usize::from(red).abs_diff(2 * index) <= 1, "texture {index} shows {red}");
    }
}
