//! Max levels: arrays that `multiscales` does not list, each the twin of a listed level but reduced by maximum.
//!
//! A tool that rebuilds the listed levels leaves their twins as they were. So a twin's shard is believed only while
//! the listed level's shard at the same place still has its table of ranges.

use futures::future::try_join_all;
use serde_json::Value;

use crate::{
    Result,
    zarr::{Node, ZarrArray, items, path},
};

pub(super) const KEY: &str = "max_levels";

/// For each of the `listed` levels of a group, its twin, if it has one that is still laid out as it is.
pub async fn open_twins(group: &Node, datasets: &Value, listed: &[ZarrArray]) -> Result<Vec<Option<ZarrArray>>> {
    let levels = items(datasets).iter().zip(listed);
    let opening: Vec<_> = levels.map(|(dataset, listed)| open_twin(group, dataset, listed)).collect();
    try_join_all(opening).await
}

async fn open_twin(group: &Node, dataset: &Value, listed: &ZarrArray) -> Result<Option<ZarrArray>> {
    let name = path(&dataset["path"]).and_then(|listed| path(&group.extension()[KEY][listed]));
    let Some(name) = name else { return Ok(None) };
    let twin = group.child(&name).await?.filter(Node::is_array).as_ref().map(ZarrArray::new).transpose()?;
    Ok(twin.filter(|twin| is_alike(twin, listed)))
}

fn is_alike(a: &ZarrArray, b: &ZarrArray) -> bool {
    let shard = |array: &ZarrArray| array.sharding.as_ref().map(|sharding| sharding.chunks_per_shard.clone());
    (&a.shape, &a.chunk, a.element, shard(a)) == (&b.shape, &b.chunk, b.element, shard(b))
}
