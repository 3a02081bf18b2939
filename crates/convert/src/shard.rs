//! Writes a shard: its chunks as they come, then their value ranges, then the index.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use brickyard_pyramid::{Region, Samples};
use glam::UVec3;

use crate::{
    Result,
    assembly::{Values, copy},
    codec,
    error::At,
    pending::Pending,
    plan::{Key, Level, Plan},
};

/// How an index marks a chunk that holds only the fill value.
const ABSENT: [u64; 2] = [u64::MAX; 2];
/// A growing shard is sent to the disk in steps of this size.
const WRITE_STEP: u64 = 2 << 20;

pub struct Shards<'a> {
    plan: &'a Plan,
    store: &'a Path,
    /// Each with its table of ranges.
    open: Pending<(Shard, Samples)>,
}

/// It keeps no file open, since thousands of shards may be half full at once.
pub struct Shard {
    pub path: PathBuf,
    /// 0 if it has no file.
    pub len: u64,
    index: Vec<[u64; 2]>,
}

struct Encoded {
    frame: Vec<u8>,
    ranges: Samples,
}

impl<'a> Shards<'a> {
    pub fn new(plan: &'a Plan, store: &'a Path) -> Self {
        Self { plan, store, open: Pending::new() }
    }

    /// Writes a chunk, whose values are at the start of `values`. Gives its shard, if that is now complete.
    pub fn add(&self, chunk: Key, values: &Samples) -> Result<Option<Shard>> {
        let level = &self.plan.levels[chunk.level];
        let size = Region::tile(chunk.index, level.chunk, level.extent).size();
        let encoded = encode(level, values, size).at(self.store)?;

        let per_shard = level.chunks_per_shard();
        let (key, slots) = (Key { index: chunk.index / per_shard, ..chunk }, Region::whole(per_shard));
        let region = Region::tile(key.index, level.shard, level.extent);
        let create = || {
            let (path, index) = (self.plan.shard_path(self.store, key), vec![ABSENT; slots.count() as usize]);
            Ok((Shard { path, len: 0, index }, level.ranges.blank_table()))
        };
        let fill = |(shard, table): &mut (Shard, Samples)| {
            let Some(Encoded { frame, ranges }) = &encoded else { return Ok(()) };
            let (slot, record) = (slots.index_of(chunk.index % per_shard), ranges.as_bytes());
            table.as_bytes_mut()[slot * record.len()..][..record.len()].copy_from_slice(record);
            shard.index[slot] = [shard.len, frame.len() as u64];
            shard.append(frame).at(&shard.path)
        };
        let Some((mut shard, table)) = self.open.add(key, [1, region.tiles(level.chunk).count()], create, fill)? else {
            return Ok(None);
        };
        // Even when empty, a shard is what vouches for its twin.
        if shard.len > 0 || level.twin.is_some() {
            shard.close(level, table, region.size()).at(&shard.path)?;
        }
        Ok(Some(shard))
    }
}

impl Shard {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        if let Some(folder) = self.path.parent().filter(|_| self.len == 0) {
            fs::create_dir_all(folder)?;
        }
        let mut file = File::options().append(true).create_new(self.len == 0).open(&self.path)?;
        file.write_all(bytes)?;
        let steps_before = self.len / WRITE_STEP;
        self.len += bytes.len() as u64;
        if self.len / WRITE_STEP > steps_before {
            leave_cache(&file, self.len - self.len % WRITE_STEP);
        }
        Ok(())
    }

    fn close(&mut self, level: &Level, table: Samples, size: UVec3) -> io::Result<()> {
        let mut index: Vec<u8> = self.index.as_flattened().iter().flat_map(|number| number.to_le_bytes()).collect();
        index.extend(crc32c::crc32c(&index).to_le_bytes());
        self.append(&[level.ranges.pack(table, &index, size)?, index].concat())
    }

    /// Waits until it is on the disk, which is also where some file systems first report that they are full.
    pub fn flush(&self) -> Result<()> {
        if self.len == 0 {
            return Ok(());
        }
        let file = File::options().append(true).open(&self.path).at(&self.path)?;
        file.sync_data().at(&self.path)?;
        leave_cache(&file, self.len);
        Ok(())
    }
}

/// Starts writing the first `len` bytes to the disk, and frees the cache pages of those that are there. The disk then
/// works while the cores do, and the output does not push the input out of the cache. It is only advice.
#[cfg(target_os = "linux")]
fn leave_cache(file: &File, len: u64) {
    rustix::fs::fadvise(file, 0, len.try_into().ok(), rustix::fs::Advice::DontNeed).ok();
}

#[cfg(not(target_os = "linux"))]
fn leave_cache(_file: &File, _len: u64) {}

/// `None` for a chunk of zeros, which is left out.
fn encode(level: &Level, values: &Samples, size: UVec3) -> io::Result<Option<Encoded>> {
    let (sample_type, inside, whole) = (values.sample_type(), Region::whole(size), Region::whole(level.chunk));
    let bytes = &values.as_bytes()[..inside.count() as usize * sample_type.bytes()];
    if bytes.chunks(256).all(|run| run.iter().fold(0, |any, byte| any | byte) == 0) {
        return Ok(None);
    }
    let padded = (inside != whole).then(|| {
        let mut padded = vec![0; whole.count() as usize * sample_type.bytes()];
        copy(sample_type, Values { region: inside, bytes }, whole, &mut padded);
        padded
    });
    let ranges = level.ranges.measure(values, size);
    Ok(Some(Encoded { frame: codec::compress(padded.as_deref().unwrap_or(bytes), sample_type.bytes())?, ranges }))
}
