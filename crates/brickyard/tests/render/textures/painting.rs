//! Writable textures, against a plain array.

use brickyard::{
    glam::{Mat3, UVec2, Vec2},
    native::block_on,
    source::Region,
    texture::{Filter, Texture, TextureError, Textures, Wrap},
};

use super::{
    noise, picture_of,
    plane::{Plane, mip_chain},
    sampling::textures,
};
use crate::support::*;

const SIDE: u32 = 1024;
const SIZE: UVec2 = UVec2::splat(256);

/// Between texels, so that borders count.
fn aim(plane: &Plane, middle: UVec2, level: u32) {
    let step = (1 << level) as f32 / SIDE as f32;
    plane.aim(
        Mat3::from_scale_angle_translation(Vec2::splat(step), 0.0, middle.as_vec2() / SIDE as f32 - 128.5 * step),
        true,
    );
}

#[test]
fn paint_reaches_borders_and_ancestors_at_once_and_outlives_eviction_and_saving() {
    let mut texels: Vec<_> =
        Region::whole([SIDE, SIDE, 1].into()).positions().map(|at| noise(at.truncate() / 5)).collect();
    let mut texture = Texture::new(picture_of([SIDE; 2], |at| noise(at / 5)));
    (texture.writable, texture.wrap, texture.filter) = (true, [Wrap::Repeat; 2], Filter::Trilinear);
    let mut textures = textures(4 * MIB);
    let id = textures.add(texture.clone()).unwrap();
    let plane_of = |textures: &Textures, texels: &[_]| {
        Plane::new(&GPU, textures, SIZE, &mip_chain(texels.to_vec()), (Filter::Trilinear, Wrap::Repeat))
    };

    let strokes = [
        ([128, 250], [40, 6], 0),
        ([0, 0], [3, 200], 0),
        ([900, 1000], [124, 24], 1),
        ([300, 301], [333, 277], 2),
        ([511, 511], [1, 1], 0),
        ([0, 512], [1024, 512], 9),
    ];
    let mut plane = plane_of(&textures, &texels);
    for (number, (corner, size, level)) in (0..).zip(strokes) {
        aim(&plane, corner.into(), level);
        let before = plane.settled(&mut textures);
        let change = |_, [red, _, blue, alpha]: [u8; 4]| [255 - red / 4, 40 * number, blue / 2, alpha];
        block_on(textures.paint(id, corner, size, change)).unwrap();
        for at in Region::whole([size[0], size[1], 1].into())
            .positions()
            .map(|at| ((corner[1] + at.y) * SIDE + corner[0] + at.x) as usize)
        {
            texels[at] = change(corner, texels[at]);
        }
        plane = plane_of(&textures, &texels);
        aim(&plane, corner.into(), level);
        let after = plane.frame(&mut textures, true);
        assert!(after != before && difference(&after, &plane.frame(&mut textures, false)) <= 2, "stroke {number}");
    }

    let mut file = Vec::new();
    textures.save(id, &mut file).unwrap();
    let mut reopened = super::sampling::textures(4 * MIB);
    let copy = reopened.add(texture).unwrap();
    plane.settled(&mut reopened);
    for damage in [5, 40, file.len() / 2, file.len() - 1] {
        let mut damaged = file.clone();
        damaged[damage] ^= 1;
        assert!(
            reopened.load(copy, &damaged[..]).is_err() && reopened.load(copy, &file[..damage]).is_err(),
            "at {damage}"
        );
    }
    reopened.load(copy, &file[..]).unwrap();
    // Far more pages than the cache holds.
    let places = Region::whole([4, 4, 1].into()).positions().map(|at| (at.truncate() * 256, 0));
    for (middle, level) in places.chain((1..=10).map(|level| (UVec2::splat(512), level))) {
        aim(&plane, middle, level);
        let expected = plane.frame(&mut textures, false);
        assert!(
            [&mut textures, &mut reopened].into_iter().all(|own| difference(&plane.settled(own), &expected) <= 2),
            "{middle} on {level}"
        );
    }
}

#[test]
fn a_blank_texture_costs_only_what_is_painted() {
    let mut textures = textures(4 * MIB);
    let id = textures.add(Texture::blank([1 << 20; 2], [0, 0, 255, 255]).unwrap()).unwrap();
    let plane = Plane::new(&GPU, &textures, SIZE, &[vec![[0; 4]]], (Filter::Trilinear, Wrap::Clamp));
    plane.aim(Mat3::from_scale(Vec2::splat(2f32.powi(-20))), true);
    assert_eq!(pixel(&plane.settled(&mut textures), [9, 9]), [0, 0, 255, 255]);
    assert_eq!(textures.status().resident_pages, 0);

    block_on(textures.decal(id, [9, 9], [1, 1], &[255, 0, 0, 128])).unwrap();
    assert_eq!(pixel(&plane.frame(&mut textures, true), [9, 9]), [188, 0, 187, 255]);
    let too_much = block_on(textures.paint(id, [0, 0], [1 << 19; 2], |_, _| [0; 4]));
    assert!(
        matches!(too_much, Err(TextureError::Budget(_)))
            && block_on(textures.paint(id, [1 << 20, 0], [1, 1], |_, old| old)).is_err()
    );
    assert_eq!(pixel(&plane.settled(&mut textures), [9, 9]), [188, 0, 187, 255]);
    assert!(textures.status().resident_pages <= 8);
}
