//! Derived chunks that outlast the program.

use brickyard_pyramid::{BoxFuture, Grid, Read, Region, Shareable, SourceError};
use twox_hash::XxHash3_128;

use crate::{Dataset, Series};

/// Raise it whenever the same source would give other derived values.
const DERIVATION: u64 = 1;

/// Where the host keeps levels that were slow to derive. It may forget anything at any time.
pub trait LevelCache: Shareable {
    /// The most bytes that it holds.
    fn capacity(&self) -> u64;

    /// Fills `into` with exactly what was stored under `key`, or says that it cannot.
    fn load<'a>(&'a self, key: u128, into: &'a mut [u8]) -> BoxFuture<'a, bool>;

    /// Keeps the bytes, if it can.
    fn store<'a>(&'a self, key: u128, bytes: &'a [u8]) -> BoxFuture<'a, ()>;
}

/// The name of a derived chunk, if it is worth keeping. It changes with the data that the chunk comes from.
pub(crate) async fn key(
    dataset: &Dataset,
    cache: &dyn LevelCache,
    (grid, series, region): (Grid, Series, Region),
) -> Result<Option<u128>, SourceError> {
    // A level that fills the cache would only push out itself and the coarser ones.
    if !dataset.is_slow(grid) || dataset.bytes_of(grid) > cache.capacity() / 4 * 3 {
        return Ok(None);
    }
    let (metadata, channels) = (dataset.metadata(), series.channel..series.channel + 1);
    let read = Read {
        level: series.stored_level(metadata, grid),
        time: series.time,
        channels,
        region: grid.stored_region(region, metadata),
    };
    let name = |stamp: u128| {
        let mut fields = vec![DERIVATION, stamp as u64, (stamp >> 64) as u64, series.reduction as u64];
        fields.extend(grid.halvings.as_u64vec3().to_array());
        // It decides the order in which axes are halved, and so the rounding.
        fields.extend(metadata.spacing().to_array().map(f64::to_bits));
        XxHash3_128::oneshot(bytemuck::cast_slice(&fields))
    };
    Ok(dataset.source().stamp(read).await?.map(name))
}
