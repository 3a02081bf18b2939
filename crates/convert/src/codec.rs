//! Compresses a chunk with Blosc, whose frames each say how they were made.
//!
//! On noisy scans, LZ4 over bit planes is smaller than zstd, at nearly twice the speed. On labels and smooth
//! data it is much larger. So a sample of each chunk is tried with both.

use std::io;

use serde_json::{Value, json};
use zarrs::array::codec::bytes_to_bytes::blosc::{
    BloscCompressionLevel, BloscCompressor, BloscShuffleMode, blosc_compress_bytes,
};

/// With the size of a block, which Blosc cuts to that of the chunk.
type Method = (BloscCompressor, BloscShuffleMode, usize);

/// Its blocks fit a core's cache, and their bit planes do not lie a power of two apart, where they would collide in it.
const QUICK: Method = (BloscCompressor::LZ4, BloscShuffleMode::BitShuffle, (64 << 10) + 512);
const THOROUGH: Method = (BloscCompressor::Zstd, BloscShuffleMode::NoShuffle, 4 << 20);
/// How much larger the quick method may come out, and still be taken. A small sample favours the other.
const TOLERANCE: f64 = 1.03;
const SAMPLE_RUNS: usize = 4;
const RUN_BYTES: usize = 2 << 10;

/// The codecs of a chunk. Readers take the method from the frame; these settings guide tools that edit the array.
pub fn metadata(value_bytes: usize) -> Value {
    let endian = if cfg!(target_endian = "big") { "big" } else { "little" };
    let blosc = json!({"cname": "zstd", "clevel": 1, "shuffle": "shuffle", "typesize": value_bytes, "blocksize": 0});
    json!([{"name": "bytes", "configuration": {"endian": endian}}, {"name": "blosc", "configuration": blosc}])
}

pub fn compress(chunk: &[u8], value_bytes: usize) -> io::Result<Vec<u8>> {
    let mut method = THOROUGH;
    // A small chunk does not repay the trial.
    if chunk.len() >= 4 * SAMPLE_RUNS * RUN_BYTES {
        let start = |run| chunk.len() * (2 * run + 1) / (2 * SAMPLE_RUNS) / value_bytes * value_bytes;
        let sample = std::array::from_fn::<_, SAMPLE_RUNS, _>(|run| &chunk[start(run)..][..RUN_BYTES]).concat();
        let size = |method| blosc(&sample, value_bytes, method).map(|frame| frame.len() as f64);
        if size(QUICK)? <= size(THOROUGH)? * TOLERANCE {
            method = QUICK;
        }
    }
    blosc(chunk, value_bytes, method)
}

fn blosc(bytes: &[u8], value_bytes: usize, (compressor, shuffle, block): Method) -> io::Result<Vec<u8>> {
    let level = BloscCompressionLevel::try_from(1u8).map_err(|_| io::ErrorKind::InvalidInput)?;
    blosc_compress_bytes(bytes, level, shuffle, value_bytes, compressor, block, 1).map_err(io::Error::other)
}
