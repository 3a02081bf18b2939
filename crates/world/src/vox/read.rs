//! A file into a world.

use brickyard_pyramid::limits;
use glam::IVec3;

use super::{
    MAGIC, MODEL_SIDE,
    chunks::Fields,
    graph::{Graph, Transform},
    material, world_from_vox,
};
use crate::{
    BRICK, Material, Palette, SparseVoxels, Storage, VoxelBox, World, WorldOptions,
    error::{Result, WorldError, require},
    parallel,
};

/// For each brick of what is being placed, in lists that double.
const PLACING_BYTES: u64 = 1280;
const ROWS_A_READ: usize = 4096;
const MOST_AT_ONCE: usize = 32;
const NO_VOXELS: &str = "a model's size is not followed by its voxels";

#[derive(Clone, Copy)]
struct StoredModel {
    size: IVec3,
    rows_at: u64,
    count: usize,
}

impl StoredModel {
    fn most_bytes(self) -> u64 {
        PLACING_BYTES * (self.size / BRICK + 2).as_u64vec3().element_product().min(self.count as u64)
    }

    /// Runs of its rows, each of which can be placed within so many bytes.
    fn pieces(self, bytes: u64) -> impl Iterator<Item = Self> {
        let rows = if self.most_bytes() <= bytes { self.count } else { (bytes / PLACING_BYTES) as usize };
        (0..self.count).step_by(rows).map(move |first| Self {
            rows_at: self.rows_at + 4 * first as u64,
            count: rows.min(self.count - first),
            ..self
        })
    }
}

#[derive(Default)]
struct Outline {
    models: Vec<StoredModel>,
    graph: Graph,
    palette: Palette,
    /// Whether the models are the frames of an animation.
    is_pack: bool,
}

/// Reads what a file shows at its first frame. Its models are merged into the world's voxels, later ones on top.
///
/// # Errors
/// If it is no `.vox` file, is damaged, or spans more than a world can.
pub fn read(file: &dyn Storage, options: &WorldOptions) -> Result<World> {
    let Outline { models, graph, palette, is_pack } = outline(file)?;
    let loose = (0..models.len()).take(if is_pack { 1 } else { usize::MAX }).map(|model| (model, Transform::IDENTITY));
    let placements = if graph.is_empty() { loose.collect() } else { graph.placements()? };
    let placements = placements.into_iter().map(|(index, transform)| {
        Ok((*models.get(index).ok_or_else(|| WorldError::Damaged(format!("model {index} is missing")))?, transform))
    });
    let mut placements = placements.collect::<Result<Vec<_>>>()?;
    placements.retain(|(model, _)| model.count > 0);
    let placed: u64 = placements.iter().map(|(model, _)| model.count as u64).sum();
    limits::VOX_VOXELS.check(placed).map_err(WorldError::Limit)?;

    let corners = placements.iter().flat_map(|(model, transform)| {
        [IVec3::ZERO, model.size - 1]
            .map(|corner| VoxelBox::cube(world_from_vox(transform.place(corner, model.size)), 1))
    });
    let bounds = corners.reduce(VoxelBox::union).unwrap_or(VoxelBox::cube(IVec3::ZERO, 1));
    let mut world = World::new(bounds, palette, options)?;
    let share = world.store.budget.share();
    let pieces =
        placements.iter().flat_map(|&(model, transform)| model.pieces(share).map(move |piece| (piece, transform)));
    let mut pieces = pieces.peekable();
    while pieces.peek().is_some() {
        // Nothing draws the world yet, so these take the place of a renderer's loads.
        let mut bytes = 0;
        let mut fits = |(piece, _): &(StoredModel, _)| {
            bytes += piece.most_bytes();
            bytes <= share
        };
        let batch = std::iter::from_fn(|| pieces.next_if(&mut fits)).take(MOST_AT_ONCE).collect();
        for voxels in parallel::map(batch, |(piece, transform)| place(file, piece, transform)) {
            world.paste(&voxels?)?;
        }
    }
    world.store.bytes_read += file.size()?;
    Ok(world)
}

fn place(file: &dyn Storage, model: StoredModel, transform: Transform) -> Result<SparseVoxels> {
    let (mut voxels, mut rows) = (SparseVoxels::default(), [[0u8; 4]; ROWS_A_READ]);
    for first in (0..model.count).step_by(ROWS_A_READ) {
        let rows = &mut rows[..ROWS_A_READ.min(model.count - first)];
        file.read_at(model.rows_at + 4 * first as u64, rows.as_flattened_mut())?;
        for &mut [x, y, z, value] in rows {
            let voxel = IVec3::new(x.into(), y.into(), z.into());
            if voxel.cmpge(model.size).any() {
                return Err(WorldError::Damaged(format!("voxel {voxel} lies outside its model of {}", model.size)));
            }
            voxels.set(world_from_vox(transform.place(voxel, model.size)), value);
        }
    }
    Ok(voxels)
}

/// Reads all but the voxels.
fn outline(file: &dyn Storage) -> Result<Outline> {
    let file_end = file.size()?;
    let read = |at: u64, len: usize| {
        if at + len as u64 > file_end {
            return Err(WorldError::damaged("it is cut short"));
        }
        let mut bytes = vec![0; len];
        file.read_at(at, &mut bytes)?;
        Ok(bytes)
    };
    require(file_end >= 4 && read(0, 4)? == MAGIC, "it is not a .vox file")?;
    let (mut outline, mut size, mut at, mut end) = (Outline::default(), None, 8, 9);
    while at < end {
        let header = read(at, 12)?;
        let mut fields = Fields(&header);
        let (name, len, children) = (fields.bytes(4)?, fields.count()?, fields.count()?);
        let content_at = at + 12;
        at = content_at + len as u64;
        let content = match name {
            b"XYZI" => read(content_at, len.min(4))?,
            _ => limits::HEADER_BYTES.check(len).map_err(WorldError::Limit).and_then(|()| read(content_at, len))?,
        };
        let mut fields = Fields(&content);
        match name {
            b"MAIN" if end == 9 => end = if children == 0 { file_end } else { at + children as u64 },
            _ if end == 9 => return Err(WorldError::damaged("it has no MAIN chunk")),
            b"PACK" => outline.is_pack = true,
            b"SIZE" if size.is_some() => return Err(WorldError::damaged(NO_VOXELS)),
            b"SIZE" => size = Some(IVec3::new(fields.int()?, fields.int()?, fields.int()?)),
            b"XYZI" => {
                let (count, size) = (fields.count()?, size.take());
                let size = size.filter(|size| size.min_element() >= 0 && size.max_element() <= 8 * MODEL_SIDE);
                let size = size.ok_or_else(|| WorldError::damaged("a model has no sound size"))?;
                if count != (len - 4) / 4 || at > file_end {
                    return Err(WorldError::damaged("a model is cut short, or has another length than it says"));
                }
                outline.models.push(StoredModel { size, rows_at: content_at + 4, count });
            }
            b"RGBA" => {
                for (value, &[red, green, blue, _]) in (1..=255).zip(fields.bytes(4 * 255)?.as_chunks().0) {
                    outline.palette[value].color = [red, green, blue];
                }
            }
            b"MATL" | b"MATT" => {
                let id = fields.int()?;
                let material = match name {
                    b"MATL" => material::from_attributes(&fields.attributes()?),
                    _ => material::from_old_chunk(&mut fields)?,
                };
                if let Ok(value) = u8::try_from(id) {
                    outline.palette[value] = Material { color: outline.palette[value].color, ..material };
                }
            }
            b"nTRN" | b"nGRP" | b"nSHP" | b"LAYR" => outline.graph.add(name, &mut fields)?,
            _ => {}
        }
    }
    if size.is_some() { Err(WorldError::damaged(NO_VOXELS)) } else { Ok(outline) }
}
