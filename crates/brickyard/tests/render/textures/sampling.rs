//! A host's compute shader, against an ordinary texture.

use brickyard::{
    glam::{Mat3, UVec2, Vec2, uvec2},
    native::block_on,
    source::Region,
    texture::{
        Content, Filter, ImageRenderer, ImageView, Texture, TextureError, TextureId, TextureOptions, Textures, Wrap,
    },
};

use super::{
    noise, picture_of,
    plane::{Plane, grazing, mip_chain, psnr},
};
use crate::support::*;

const SIDE: u32 = 2048;
const SIZE: UVec2 = uvec2(480, 270);

fn island() -> Vec<[u8; 4]> {
    let dataset = block_on(brickyard::open("demo:map:2048")).expect("it exists");
    let view = ImageView::new(UVec2::splat(SIDE), [1024.0; 2].into(), 1.0);
    let picture =
        block_on(ImageRenderer::new(&GPU, &dataset, &options(AMPLE), Default::default()).render(&view, |_| {}));
    picture.expect("it renders").rgba.as_chunks().0.to_vec()
}

pub fn textures(gpu_memory: u64) -> Textures {
    Textures::new(&GPU, &options(gpu_memory), Default::default()).expect("the budget is enough")
}

#[test]
fn every_filter_and_wrap_matches_an_ordinary_texture_on_a_grazing_plane() {
    // A stripe along two edges shows whether the wrapping is right.
    let mut texels = island();
    texels
        .iter_mut()
        .zip(0..)
        .filter(|(_, at)| at % SIDE < 8 || at / SIDE < 8)
        .for_each(|(texel, _)| *texel = [200, 120, 90, 255]);
    let (dataset, levels) =
        (picture_of([SIDE; 2], |at| texels[(at.y * SIDE + at.x) as usize]), mip_chain(texels.clone()));
    let mut textures = textures(AMPLE);
    let id = textures.add(Texture::new(dataset)).unwrap();
    let cases = [Wrap::Clamp, Wrap::Repeat, Wrap::Mirror].map(|wrap| (Filter::Trilinear, wrap));
    for (filter, wrap) in
        cases.into_iter().chain([(Filter::Bilinear, Wrap::Repeat), (Filter::Anisotropic, Wrap::Repeat)])
    {
        textures.update(id, |texture| (texture.filter, texture.wrap) = (filter, [wrap; 2])).unwrap();
        let plane = Plane::new(&GPU, &textures, SIZE, &levels, (filter, wrap));
        plane.aim(grazing(SIZE, 0.7 / SIDE as f32), filter == Filter::Anisotropic && GPU.is_software());
        let (paged, ordinary) = (plane.settled(&mut textures), plane.frame(&mut textures, false));
        assert_varied(&ordinary);
        assert!(textures.status().resident_pages > 20);
        let (worst, psnr) = (difference(&paged, &ordinary), psnr(&paged, &ordinary));
        let agrees = match filter {
            Filter::Anisotropic => psnr > 40.0,
            // Rounding may put a pixel on either side of the change from level to level.
            Filter::Bilinear => fraction_differing(&paged, &ordinary, 1) < 1e-4,
            _ => worst <= 1,
        };
        assert!(agrees, "{filter:?} {wrap:?}: {worst} levels, {psnr} dB, {}", fraction_differing(&paged, &ordinary, 1));
    }
}

#[test]
fn a_missing_neighbour_shows_no_hole_and_no_seam() {
    // Every level of a ramp is the same ramp.
    let ramp = |at: UVec2| [100 + (at.x / 16) as u8, 100 + (at.y / 16) as u8, 150, 255];
    let texels = Region::whole([SIDE, SIDE, 1].into()).positions().map(|at| ramp(at.truncate())).collect();
    let mut textures = textures(4 * MIB);
    textures.add(Texture::new(picture_of([SIDE; 2], ramp))).unwrap();
    let plane = Plane::new(&GPU, &textures, SIZE, &mip_chain(texels), (Filter::Trilinear, Wrap::Clamp));
    let mut incomplete = 0;
    for step in 0..60 {
        let corner = Vec2::new(0.02 + 0.011 * step as f32, 0.2 + 0.4 * (step % 2) as f32);
        plane.aim(Mat3::from_scale_angle_translation(Vec2::new(1.0, 2.0) / SIDE as f32, 0.0, corner), true);
        while !textures.status().has_floor {
            plane.frame(&mut textures, true);
        }
        assert!(difference(&plane.frame(&mut textures, true), &plane.frame(&mut textures, false)) <= 1);
        incomplete += u32::from(textures.status().pending_pages > 0);
    }
    assert!(incomplete > 10);
}

#[test]
fn data_is_neither_decoded_nor_premultiplied_and_pinned_pages_stay() {
    let mut textures = textures(4 * MIB);
    let mut texture =
        Texture::new(picture_of([SIDE; 2], |at| [if at.x % 2 == 0 { 0 } else { 254 }, noise(at)[1], 0, 0]));
    texture.content = Content::Data;
    let id = textures.add(texture).unwrap();
    let plane = Plane::new(&GPU, &textures, SIZE, &[vec![[0; 4]]], (Filter::Trilinear, Wrap::Clamp));
    let look = |textures: &mut Textures, corner: f32, scale: f32| {
        plane.aim(
            Mat3::from_scale_angle_translation(
                Vec2::splat(scale / SIDE as f32),
                0.0,
                Vec2::splat(corner / SIDE as f32),
            ),
            true,
        );
        (plane.frame(textures, true), plane.settled(textures))
    };
    // The plane's shader encodes the mean of 127 as light.
    assert!(reds(&look(&mut textures, 0.0, 4.0).1).all(|red| red == 187));

    textures.pin(id, &[([128, 128], [256, 128], 0)]).unwrap();
    for corner in [700.0, 1100.0, 1500.0, 900.0, 1300.0] {
        look(&mut textures, corner, 1.0);
    }
    let (at_once, settled) = look(&mut textures, 128.0, 1.0);
    assert!(
        at_once.rgba[..4 * 255] == settled.rgba[..4 * 255] && at_once != settled && textures.status().loaded_pages > 80
    );
    assert!(matches!(textures.pin(id, &[([0, 0], [SIDE; 2], 0)]), Err(TextureError::Budget(_))));
    assert!(textures.pin(TextureId(3), &[]).is_err());
    textures.remove(id).unwrap();
    assert_eq!(textures.status().resident_pages, 0);
}

#[test]
fn thousands_of_textures_come_and_go_one_by_one() {
    let (mut options, mut pages) = (options(1024 * MIB), TextureOptions::default());
    (pages.textures, options.ram, pages.page_size) = (3000, 64 << 30, 64);
    let mut textures = Textures::new(&GPU, &options, pages).unwrap();
    let plain = |red| Texture::new(picture_of([8; 2], move |_| [red, 0, 0, 255]));
    let ids: Vec<_> = (0..3000).map(|_| textures.add(plain(10)).unwrap()).collect();
    ids.iter().for_each(|&id| textures.update(id, |texture| texture.wrap = [Wrap::Repeat; 2]).unwrap());
    assert!(textures.add(plain(20)).is_err());
    let plane = Plane::new(&GPU, &textures, uvec2(16, 8), &[vec![[0; 4]]], (Filter::Trilinear, Wrap::Clamp));
    plane.aim(Mat3::IDENTITY, false);
    assert!(reds(&plane.settled(&mut textures)).all(|red| red == 10));
    textures.remove(ids[0]).unwrap();
    assert_eq!(textures.add(plain(200)).unwrap(), ids[0]);
    assert!(reds(&plane.settled(&mut textures)).all(|red| red == 200));
}
