//! `.vox` files and saved worlds.

use std::sync::Arc;

use brickyard::{
    Scene, World,
    glam::{Affine3A, DVec3},
    world::{self, MemoryStorage, Palette, VoxelBox, WorldOptions},
};
use serde_json::json;
use twox_hash::XxHash3_128;

use super::{Outcome, RAM, files, samples};

const HEADER_BYTES: usize = 16;
/// In a save's contents, these stand for the record of its directory and for a palette.
const DIRECTORY: &str = "\"@\"";
const PALETTE: &str = "\"#\"";

fn open(name: &str, bytes: Vec<u8>) -> Outcome {
    let mut options = WorldOptions::with_ram(RAM);
    options.spill = None;
    examine(world::from_storage(name, Arc::new(MemoryStorage::from(bytes)), &options)?)
}

fn examine(mut world: World) -> Outcome {
    Scene::default().world_view(&world, [64, 48]).ok();
    let corner = VoxelBox::cube(world.bounds().min, 24).intersection(world.bounds());
    let values = world.read(corner)?;
    for (voxel, value) in corner.voxels().zip(values).step_by(61) {
        assert_eq!(world.voxel(voxel), Ok(value));
    }
    world.raycast(corner.min.as_dvec3() - 0.5, DVec3::ONE.normalize(), 99.0).ok();
    world.clear(VoxelBox::cube(corner.min, 9))?;
    Ok(())
}

pub fn vox(bytes: &[u8]) -> Outcome {
    open("a.vox", bytes.into())
}

/// Appends compressed bytes to a save, and gives their offset, length and checksum.
fn put(save: &mut Vec<u8>, bytes: &[u8]) -> [u64; 3] {
    let packed = lz4_flex::compress_prepend_size(bytes);
    save.extend(&packed);
    [(save.len() - packed.len()) as u64, packed.len() as u64, XxHash3_128::oneshot(&packed) as u64]
}

/// Checksums would stop every change, so the bytes are a save's parts: its contents, the places of its blocks at a
/// byte each, and the words of the block that is at all of them. Anything else is a whole save.
pub fn save(bytes: &[u8]) -> Outcome {
    let [contents, places, words] = files::split(bytes)[..] else { return open("a.bricks", bytes.into()) };
    let mut save = b"BRICKYARD\r\n\x1a\x01\0\0\0".to_vec();
    let [offset, len, checksum] = put(&mut save, words);
    let rows = places.iter().flat_map(|&place| [place.into(), offset, len, checksum]).flat_map(u64::to_le_bytes);
    let [offset, len, checksum] = put(&mut save, &rows.collect::<Vec<_>>());
    let directory = json!({"offset": offset, "len": len, "checksum": checksum}).to_string();
    let contents = String::from_utf8_lossy(contents).replace(DIRECTORY, &directory);
    let footer = put(&mut save, contents.replacen(PALETTE, &serde_json::to_string(&Palette::default())?, 2).as_bytes());
    save.extend(footer.map(u64::to_le_bytes).as_flattened());
    open("a.bricks", save)
}

pub fn save_seeds() -> Vec<Vec<u8>> {
    let whole = samples::saved_world();
    // Only a record says where its first block ends.
    let block =
        |end| lz4_flex::decompress_size_prepended(&whole[HEADER_BYTES..end]).ok().filter(|words| words[..4] != [0; 4]);
    let size = lz4_flex::block::uncompressed_size(&whole[HEADER_BYTES..]).expect("it has a block").0;
    let words = (HEADER_BYTES + 8..whole.len())
        .find_map(|end| block(end).filter(|words| words.len() == size))
        .expect("it has a block");
    let (bounds, pose) = (VoxelBox::new([0; 3], [128, 64, 64]), Affine3A::IDENTITY);
    let instance =
        json!({"world_from_instance": pose, "palette": 0, "parts": [{"model": 0, "instance_from_model": pose}]});
    let contents = json!({"bounds": bounds, "occupied": bounds, "clip": bounds, "solid_voxels": 9999, "generator": null,
        "directory": "@", "palettes": ["#"], "models": [{"bounds": bounds, "directory": "@"}, null],
        "instances": [{"instance": instance, "generation": 1}]});
    vec![files::join(&[contents.to_string().into(), vec![0, 1], words]), whole]
}
