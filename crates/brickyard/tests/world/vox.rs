//! `.vox` files, written here chunk by chunk.

use std::io::Cursor;

use brickyard::{
    World,
    glam::{Affine3A, IVec3},
    world::{Instance, Material, MemoryStorage, Model, SparseVoxels, VoxelBox, WorldError, WorldOptions, vox},
};

use crate::support::*;

fn ints(values: &[i32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn chunk(name: &str, parts: &[Vec<u8>]) -> Vec<u8> {
    [name.into(), ints(&[parts.concat().len() as i32, 0]), parts.concat()].concat()
}

fn dictionary(pairs: &[[&str; 2]]) -> Vec<u8> {
    let strings = pairs.iter().flatten().map(|text| [ints(&[text.len() as i32]), (*text).into()].concat());
    [ints(&[pairs.len() as i32]), strings.flatten().collect()].concat()
}

fn file(chunks: &[Vec<u8>]) -> Vec<u8> {
    ["VOX ".into(), ints(&[150]), "MAIN".into(), ints(&[0, chunks.concat().len() as i32]), chunks.concat()].concat()
}

/// 3 × 2 × 1, with value 1 at its first voxel and 2 at its last.
fn model() -> Vec<u8> {
    [chunk("SIZE", &[ints(&[3, 2, 1])]), chunk("XYZI", &[ints(&[2]), vec![0, 0, 0, 1, 2, 1, 0, 2]])].concat()
}

fn transform(node: i32, child: i32, layer: i32, frame: &[[&str; 2]]) -> Vec<u8> {
    chunk("nTRN", &[ints(&[node, 0, child, -1, layer, 1]), dictionary(frame)])
}

fn read(bytes: Vec<u8>) -> Result<World, WorldError> {
    vox::read(&MemoryStorage::from(bytes), &WorldOptions::default())
}

/// In the file's own coordinates.
fn solids(mut world: World) -> Vec<(u8, [i32; 3])> {
    let copy = world.copy(world.bounds()).unwrap();
    let mut solids: Vec<_> = copy.iter().map(|(at, value)| (value, [at.x, -at.z - 1, at.y])).collect();
    solids.sort_unstable();
    solids
}

fn nested(inner_rotation: &str) -> Vec<u8> {
    file(&[
        model(),
        // A quarter turn about Z, which takes (x, y) to (−y, x).
        transform(0, 1, -1, &[["_r", "17"], ["_t", "10 0 0"]]),
        chunk("nGRP", &[ints(&[1, 0, 3, 2, 4, 5])]),
        transform(2, 3, 0, &[["_r", inner_rotation], ["_t", "5 0 1"]]),
        chunk("nSHP", &[ints(&[3, 0, 1, 0, 0])]),
        transform(4, 3, 7, &[]),
        chunk("nTRN", &[ints(&[5]), dictionary(&[["_hidden", "1"]]), ints(&[3, -1, 0, 1, 0])]),
        chunk("LAYR", &[ints(&[7]), dictionary(&[["_hidden", "1"]]), ints(&[-1])]),
        chunk("IMAP", &[(0..=255).rev().collect()]),
    ])
}

#[test]
fn transforms_compose_from_the_root_and_hidden_things_stay_out() {
    // About the pivot (1, 1, 0) the centres are (−½, −½, ½) and (1½, ½, ½). Mirrored in x and moved, they are
    // (5½, −½, 1½) and (3½, ½, 1½). Turned and moved, they are (10½, 5½, 1½) and (9½, 3½, 1½).
    assert_eq!(solids(read(nested("20")).unwrap()), [(1, [10, 5, 1]), (2, [9, 3, 1])]);
}

#[test]
fn a_file_without_a_palette_has_the_default_one() {
    let world = read(nested("4")).unwrap();
    let colors = [1, 2, 7, 37, 215, 216, 226, 245, 255].map(|value| {
        u32::from_be_bytes({
            let [red, green, blue] = world.palette()[value].color;
            [0, red, green, blue]
        })
    });
    assert_eq!(colors, [0xffffff, 0xffffcc, 0xffccff, 0xccffff, 0x000033, 0xee0000, 0x00ee00, 0x000011, 0x111111]);
    let stored = read(file(&[model(), chunk("RGBA", &[(0..1024).map(|byte| (byte / 4) as u8).collect()])])).unwrap();
    assert_eq!((stored.palette()[1].color, stored.palette()[255].color), ([0; 3], [254; 3]));
    assert_eq!(solids(stored), [(1, [-1, -1, 0]), (2, [1, 0, 0])]);
}

#[test]
fn an_export_comes_back_the_same_and_says_what_it_drops() {
    let mut world = empty(VoxelBox::new([-300, -8, -16], [304, 24, 280]));
    let mut random = Random(3);
    world.paste(&(0..3000).map(|_| (random.voxel(world.bounds()), 1 + random.below(255) as u8)).collect()).unwrap();
    let palette = world.scenery.palette_mut(Default::default()).unwrap();
    (palette[3].emission, palette[4].metal, palette[5].glass, palette[5].roughness) = (5.0, 0.5, 0.75, 0.3);
    let palette = palette.clone();
    world.scenery.palette_mut(Default::default()).unwrap()[3] = Material { metal: 1.0, ..palette[3] };
    let model =
        world.scenery.add_model(Model::new(&SparseVoxels::from_fn(VoxelBox::cube(IVec3::ZERO, 1), |_| 1)).unwrap());
    world.scenery.add(Instance::new(model, Affine3A::IDENTITY)).unwrap();

    let (mut bytes, region) = (Cursor::new(Vec::new()), world.bounds());
    assert_eq!(
        vox::write(&mut world, region, &mut bytes).unwrap(),
        [vox::Dropped::Instances(1), vox::Dropped::MixedMaterials(1)]
    );
    let back = read(bytes.into_inner()).unwrap();
    assert_eq!(back.palette(), &palette);
    assert_eq!(solids(back), solids(world));
}

#[test]
fn bad_files_are_errors() {
    let message = |bytes| read(bytes).err().unwrap().to_string();
    assert!(message(nested("3")).contains("rotation"));
    assert!(message(file(&[model(), transform(0, 0, 0, &[])])).contains("circle"));
    assert!(message(b"not a file of voxels".into()).contains("not a .vox"));
    let (whole, mut random) = (nested("4"), Random(4));
    assert!((0..whole.len()).all(|len| read(whole[..len].into()).is_err()));
    let damaged = (0..2000).map(|_| {
        let mut bytes = whole.clone();
        bytes[random.below(whole.len() as u32) as usize] = random.below(256) as u8;
        read(bytes)
    });
    assert!(damaged.filter(Result::is_err).count() > 200);
}
