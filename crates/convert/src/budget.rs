//! Shares the RAM budget among threads, reads and half-full chunks.

use std::{num::NonZeroUsize, thread};

use brickyard_pyramid::Region;

use crate::{ConvertError, ConvertOptions, Result, stage::Stage};

/// A thread holds a chunk, its padded and compressed copies, and the compressor's own buffers.
const CHUNKS_PER_THREAD: u64 = 7;
const COMPRESSOR_BYTES: u64 = 1 << 20;
/// What is kept about a chunk of an open shard, beside its ranges.
const ENTRY_BYTES: u64 = 256;
/// Reads from a network mostly wait.
const REMOTE_THREADS: usize = 32;

pub struct Budget {
    pub threads: usize,
    /// How many reads may be held at once.
    pub pieces: usize,
    /// How many half-full chunks may be in memory. Others wait in a scratch file.
    pub chunks: usize,
}

impl Budget {
    pub fn new(stage: &Stage, options: &ConvertOptions) -> Result<Self> {
        let (plan, input, ram) = (stage.plan, stage.input, options.ram);
        let (level, channels) = (&plan.levels[stage.input_level], u64::from(stage.channels));
        let chunk = (plan.chunk_values() * plan.metadata.sample_type.bytes()) as u64 * u64::from(plan.planes);
        let thread = CHUNKS_PER_THREAD * chunk + COMPRESSOR_BYTES;
        let piece = Region::whole(stage.piece).count().saturating_mul(channels * input.working_bytes());
        let open = Region::whole(stage.job.with_z(level.shard.z).min(level.extent)).tiles(level.chunk).count();
        let tables = open.saturating_mul(2 * channels * (level.ranges.record_bytes() as u64 + ENTRY_BYTES));

        let needed = thread.saturating_add(piece).saturating_add(tables);
        let too_small = || ConvertError::Budget { input: input.name.into(), given: ram, needed };
        let spare = ram.checked_sub(needed).ok_or_else(too_small)?;
        let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let default = if input.source.is_remote() { cores.max(REMOTE_THREADS) } else { cores };
        let more_threads = (options.threads.map_or(default, NonZeroUsize::get) as u64 - 1).min(spare / 4 / thread);
        let more_pieces = more_threads.min(spare / 4 / piece);
        let chunks = (spare - more_threads * thread - more_pieces * piece) / chunk;
        Ok(Self { threads: 1 + more_threads as usize, pieces: 1 + more_pieces as usize, chunks: chunks as usize })
    }
}
