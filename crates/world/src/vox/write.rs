//! A world into a file.

use std::io::{Seek, SeekFrom, Write};

use glam::IVec3;

use super::{MAGIC, MODEL_SIDE, chunks::Content, material, vox_from_world};
use crate::{
    VoxelBox, World,
    error::{Result, WorldError},
};

/// For each voxel of the model that is being written: its copy, its row and its chunk.
const WRITING_BYTES: u64 = 15;

/// Something that a `.vox` file cannot hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Dropped {
    /// This many instances, with their models and palettes.
    #[error("{0} instances were left out, as they lie off the grid")]
    Instances(usize),
    /// The metal and glass of this many materials.
    #[error("{0} materials that glow are no longer metal or glass")]
    MixedMaterials(usize),
    /// The clip box.
    #[error("the clip box was left out")]
    Clip,
}

/// Writes the voxels in a box, where they are, with the world's palette. Returns what was left out.
///
/// # Errors
/// If writing fails, part of the world does not load, or the file would pass the format's limit of 2 GiB.
pub fn write(world: &mut World, region: VoxelBox, out: &mut (impl Write + Seek)) -> Result<Vec<Dropped>> {
    let start = out.stream_position()?;
    out.write_all(&Content::default().bytes(MAGIC).ints([150]).bytes(b"MAIN").ints([0, 0]).0)?;
    let mut written = 0i32;
    let mut chunk = |name: &[u8; 4], content: Content| -> Result<()> {
        let len = content.0.len() as i32;
        let too_long = || WorldError::Limit("a .vox file holds at most 2 GiB; export a smaller box".into());
        written = written.checked_add(12 + len).ok_or_else(too_long)?;
        out.write_all(&Content::default().bytes(name).ints([len, 0]).0)?;
        Ok(out.write_all(&content.0)?)
    };
    let ints = |values: &[i32]| Content::default().ints(values.iter().copied());

    let (region, mut pivots) = (region.intersection(world.occupied()), Vec::new());
    let mut model = |bounds: VoxelBox, voxels: &mut dyn Iterator<Item = (IVec3, u8)>| {
        let [one, other] = [bounds.min, bounds.max - 1].map(vox_from_world);
        let (low, size) = (one.min(other), (one - other).abs() + 1);
        let rows = voxels.map(|(voxel, value)| (vox_from_world(voxel) - low).as_u8vec3().extend(value).to_array());
        let rows: Vec<_> = rows.collect();
        pivots.push(low + size / 2);
        chunk(b"SIZE", ints(&size.to_array()))?;
        chunk(b"XYZI", ints(&[rows.len() as i32]).bytes(rows.as_flattened()))
    };
    world.without_stamps(|world| {
        let mut is_blank = true;
        // No edit is under way, so a model takes the place of a batch of them.
        let side = MODEL_SIDE.min(1 << ((world.store.budget.share() / WRITING_BYTES).ilog2() / 3));
        for corner in region.corners(side) {
            let voxels = world.copy(VoxelBox::cube(corner, side).intersection(region))?;
            if let Some(bounds) = Some(voxels.bounds()).filter(|bounds| !bounds.is_empty()) {
                model(bounds, &mut voxels.iter())?;
                is_blank = false;
            }
        }
        // Other readers expect at least one model.
        if is_blank { model(VoxelBox::cube(IVec3::ZERO, 1), &mut std::iter::empty()) } else { Ok(()) }
    })?;

    let nodes = (0..pivots.len() as i32).map(|model| 2 + 2 * model);
    chunk(b"nTRN", ints(&[0, 0, 1, -1, -1, 1, 0]))?;
    chunk(b"nGRP", ints(&[1, 0, pivots.len() as i32]).ints(nodes.clone()))?;
    for (node, IVec3 { x, y, z }) in nodes.zip(pivots) {
        chunk(b"nTRN", ints(&[node, 0, node + 1, -1, 0, 1]).attributes(&[("_t", format!("{x} {y} {z}"))]))?;
        chunk(b"nSHP", ints(&[node + 1, 0, 1, node / 2 - 1, 0]))?;
    }
    chunk(b"LAYR", ints(&[0, 0, -1]))?;
    let palette = world.palette();
    let colors = (1..=255).chain([0]).flat_map(|value| palette[value].color.into_iter().chain([255]));
    chunk(b"RGBA", Content(colors.collect()))?;
    let mut mixed = 0;
    for value in 1..=255 {
        let (attributes, is_lossy) = material::to_attributes(palette[value]);
        mixed += usize::from(is_lossy);
        chunk(b"MATL", ints(&[value.into()]).attributes(&attributes))?;
    }
    out.seek(SeekFrom::Start(start + 16))?;
    out.write_all(&written.to_le_bytes())?;
    out.seek(SeekFrom::Current(written.into()))?;
    out.flush()?;

    let instances = world.scenery.instances().count();
    let dropped = [
        (instances > 0).then_some(Dropped::Instances(instances)),
        (mixed > 0).then_some(Dropped::MixedMaterials(mixed)),
        world.clip.map(|_| Dropped::Clip),
    ];
    Ok(dropped.into_iter().flatten().collect())
}
