//! The save format, which `docs/worlds.md` describes.

use std::{io::Write, sync::Arc};

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{World, WorldOptions};
use crate::{
    Generator, Model, Palette, Scenery, Storage, VoxelBox,
    error::{Result, WorldError, require},
    parallel,
    scenery::Place,
    store::{Record, State, compress, compress_block},
    voxels::{BlockKey, Grid},
};

const MAGIC: &[u8; 12] = b"BRICKYARD\r\n\x1a";
const VERSION: u32 = 1;
const MOST_LIST_BYTES: usize = 1 << 30;
const MOST_LZ4_RATIO: u64 = 255;

#[derive(Serialize, Deserialize)]
struct Contents {
    bounds: VoxelBox,
    occupied: VoxelBox,
    clip: Option<VoxelBox>,
    solid_voxels: u64,
    generator: Option<String>,
    directory: Record,
    palettes: Vec<Palette>,
    models: Vec<Option<SavedModel>>,
    instances: Vec<Place>,
}

#[derive(Serialize, Deserialize)]
struct SavedModel {
    bounds: VoxelBox,
    directory: Record,
}

/// A row of a directory. A record of no length stands for a block that edits have emptied.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Listed {
    block: u64,
    record: Record,
}

struct Writer<'a> {
    out: &'a mut dyn Write,
    offset: u64,
}

impl Writer<'_> {
    fn put(&mut self, bytes: &[u8]) -> Result<Record> {
        self.out.write_all(bytes)?;
        self.offset += bytes.len() as u64;
        Ok(Record::new(self.offset - bytes.len() as u64, bytes))
    }

    fn put_block(&mut self, grid: &Grid, key: BlockKey, compressed: &[u8]) -> Result<Listed> {
        Ok(Listed { block: grid.index(key) as u64, record: self.put(compressed)? })
    }

    fn put_list(&mut self, bytes: &[u8]) -> Result<Record> {
        if bytes.len() > MOST_LIST_BYTES {
            return Err(WorldError::Limit("a save's lists of blocks and instances hold at most 1 GiB".into()));
        }
        self.put(&compress(bytes))
    }

    fn put_model(&mut self, model: &Model) -> Result<SavedModel> {
        let blocks = model.blocks.iter().map(|(key, block)| self.put_block(&model.grid, *key, &compress_block(block)));
        let directory = blocks.collect::<Result<Vec<_>>>()?;
        Ok(SavedModel { bounds: model.bounds, directory: self.put_list(bytemuck::cast_slice(&directory))? })
    }
}

/// Room for a list is made before it is unpacked, so its stated size is believed only as far as LZ4 can reach.
fn read_list(file: &dyn Storage, list: Record, most: usize) -> Result<Vec<u8>> {
    list.read(file, list.len.saturating_mul(MOST_LZ4_RATIO).min(most as u64) as usize)
}

fn read_directory(file: &dyn Storage, grid: &Grid, directory: Record) -> Result<Vec<(BlockKey, Record)>> {
    let bytes = read_list(file, directory, size_of::<Listed>() * grid.len())?;
    let rows: Vec<Listed> = bytemuck::pod_collect_to_vec(&bytes);
    let mut seen = FxHashSet::default();
    if size_of_val(&rows[..]) != bytes.len() || !rows.iter().all(|row| seen.insert(row.block)) {
        return Err(WorldError::damaged("a list of blocks is cut short, or names one twice"));
    }
    let key = |row: &Listed| grid.key(row.block.try_into().ok()?);
    let rows: Option<_> = rows.iter().map(|row| Some((key(row)?, row.record))).collect();
    rows.ok_or_else(|| WorldError::damaged("a block lies out of bounds"))
}

/// It takes its bytes out of what is `left` of the RAM budget.
fn read_model(file: &dyn Storage, saved: &SavedModel, left: &mut u64) -> Result<Model> {
    let grid = Grid::new(saved.bounds, 1)?;
    let blocks = read_directory(file, &grid, saved.directory)?.into_iter();
    let blocks = blocks.map(|(key, record)| {
        let (block, too_large) =
            (record.read_block(file)?, || WorldError::Limit("its models alone fill the RAM budget".into()));
        *left = left.checked_sub(block.held_bytes()).ok_or_else(too_large)?;
        Ok((key, block))
    });
    Ok(Model { bounds: saved.bounds, blocks: blocks.collect::<Result<_>>()?, grid })
}

impl World {
    /// Whether a file that starts with these bytes is a save.
    #[doc(hidden)]
    pub fn is_save(start: &[u8]) -> bool {
        start.starts_with(MAGIC)
    }

    /// Opens a save. Its blocks are read, and checked, when they are needed.
    ///
    /// A generated world is saved as its edits, so `generator` is asked for the generator with the saved name.
    ///
    /// # Errors
    /// If it is no save, is damaged or is of a later version, if that generator is not given, or if the RAM budget
    /// cannot hold its scenery and its list of blocks.
    pub fn open(
        file: Arc<dyn Storage>,
        generator: impl FnOnce(&str) -> Option<Arc<dyn Generator>>,
        options: &WorldOptions,
    ) -> Result<Self> {
        let (mut header, mut footer) = ([0; 16], Record::default());
        let footer_at = file.size()?.saturating_sub(size_of::<Record>() as u64);
        if footer_at >= header.len() as u64 {
            file.read_at(0, &mut header)?;
            file.read_at(footer_at, bytemuck::bytes_of_mut(&mut footer))?;
        }
        require(Self::is_save(&header), "it is not a saved world")?;
        let version: u32 = bytemuck::pod_read_unaligned(&header[MAGIC.len()..]);
        require(
            version == VERSION,
            &format!("it is of version {version}, and this brickyard reads version {VERSION}"),
        )?;

        let contents = read_list(&*file, footer, MOST_LIST_BYTES)?;
        let contents: Contents = serde_json::from_slice(&contents).map_err(WorldError::damaged)?;
        let generator = contents.generator.map(|name| {
            let found = generator(&name).filter(|found| found.name() == name);
            found.ok_or_else(|| WorldError::Invalid(format!("it holds edits to a world that \"{name}\" generates")))
        });
        let mut left = options.ram;
        let models = contents
            .models
            .iter()
            .map(|saved| saved.as_ref().map(|saved| read_model(&*file, saved, &mut left)).transpose());
        let scenery = Scenery::restore(contents.palettes, models.collect::<Result<_>>()?, contents.instances)?;
        let mut world = Self::assemble(contents.bounds, scenery, generator.transpose()?, options)?;
        let store = &mut world.store;
        for (key, record) in read_directory(&*file, &store.grid, contents.directory)? {
            store.list(key, (record.len > 0).then_some(record));
        }
        store.occupied = store.occupied.union(contents.occupied.intersection(store.grid.bounds));
        (store.file, store.solid_voxels, world.clip) = (Some(file), contents.solid_voxels, contents.clip);
        world.count_beside(0).map(|()| world)
    }

    /// Writes all but stamps and undo history, in the save format.
    ///
    /// # Errors
    /// If writing fails, or the file that the world was opened from is damaged.
    pub fn save_to(&mut self, out: &mut dyn Write) -> Result<()> {
        self.without_stamps(|World { store, scenery, clip, .. }| {
            let mut writer = Writer { out, offset: 0 };
            writer.put(&[&MAGIC[..], &VERSION.to_le_bytes()].concat())?;
            let mut directory = Vec::new();
            for batch in store.keys(State::Filled).collect::<Vec<_>>().chunks(store.budget.batch_len().min(1024)) {
                for (&key, compressed) in batch.iter().zip(parallel::map(batch.into(), |key| store.compressed(key))) {
                    directory.extend(compressed?.map(|bytes| writer.put_block(&store.grid, key, &bytes)).transpose()?);
                }
            }
            for key in store.keys(State::Cleared).filter(|_| store.generator.is_some()) {
                directory.push(writer.put_block(&store.grid, key, &[])?);
            }
            let models =
                scenery.models.iter().map(|model| model.as_ref().map(|model| writer.put_model(model)).transpose());
            let contents = Contents {
                bounds: store.grid.bounds,
                occupied: store.occupied,
                clip: *clip,
                solid_voxels: if store.generator.is_some() { 0 } else { store.solid_voxels },
                generator: store.generator.as_ref().map(|generator| generator.name()),
                models: models.collect::<Result<_>>()?,
                directory: writer.put_list(bytemuck::cast_slice(&directory))?,
                palettes: scenery.palettes.iter().map(|(palette, _)| palette.clone()).collect(),
                instances: scenery.places.clone(),
            };
            let footer = writer.put_list(&serde_json::to_vec(&contents).map_err(std::io::Error::from)?)?;
            writer.put(bytemuck::bytes_of(&footer))?;
            Ok(writer.out.flush()?)
        })
    }

    /// Saves to a file, which may be the one that it was opened from. Whenever the process or the machine stops, the
    /// path holds the old file or the new one, whole.
    ///
    /// # Errors
    /// As for [`Self::save_to`].
    #[cfg(feature = "native")]
    pub fn save(&mut self, path: impl AsRef<std::path::Path>) -> Result<()> {
        // A link is written through, as other programs do.
        let path = path.as_ref().canonicalize().or_else(|_| std::path::absolute(path))?;
        crate::replace_file(&path, |file| self.save_to(file))?;
        #[cfg(unix)]
        std::fs::File::open(path.parent().unwrap_or(&path))?.sync_all()?;
        Ok(())
    }
}
