//! Max levels: arrays that `multiscales` does not list, each the twin of a listed level but reduced by maximum.
//!
//! A tool that rebuilds the listed levels leaves their twins as they were. So a twin's shard is believed only while
//! the listed level's shard at the same place still has its table of ranges.

use futures::future::try_join_all;

use crate::{
    Result,
    zarr::{Node, ZarrArray, path},
};

pub(super) const KEY: &str = "max_levels";

/// For each of a group's listed levels, its twin if it has one. Keep those that are still [alike](is_alike).
pub async fn open_twins(group: &Node, listed: &[String]) -> Result<Vec<Option<ZarrArray>>> {
    try_join_all(listed.iter().map(|listed| open_twin(group, listed)).collect::<Vec<_>>()).await
}

async fn open_twin(group: &Node, listed: &str) -> Result<Option<ZarrArray>> {
    let Some(name) = path(&group.extension()[KEY][listed]) else { return Ok(None) };
    group.array(&name).await?.as_ref().map(ZarrArray::new).transpose()
}

pub fn is_alike(a: &ZarrArray, b: &ZarrArray) -> bool {
    let shard = |array: &ZarrArray| array.sharding.as_ref().map(|sharding| sharding.chunks_per_shard.clone());
    (&a.shape, &a.chunk, a.element, shard(a)) == (&b.shape, &b.chunk, b.element, shard(b))
}
