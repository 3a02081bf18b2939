//! Reading ranges of a distant object. Ranges that wait at the same time and touch go in one request.

use std::{io, ops::Range, sync::Arc};

use brickyard_pyramid::BoxFuture;
use bytes::Bytes;
use futures::{
    channel::oneshot,
    future::{Either, join_all, select},
};
use object_store::{GetOptions, ObjectMeta};
use parking_lot::Mutex;

use super::{Server, explain, runtime, version};
use crate::store::{Object, Version, stale};

/// Between the ranges of one read, fetching this much in vain is cheaper than another request.
const MOST_GAP: u64 = 16 << 10;
/// Longer requests would hold up the first of their readers, and leave connections idle.
const MOST_MERGED: u64 = 2 << 20;
const READ_AHEAD: u64 = 64 << 10;

pub struct RemoteObject {
    shared: Arc<Shared>,
    /// What came with the opening, and the last block that was read ahead, each with its start.
    kept: Mutex<[(u64, Bytes); 2]>,
}

struct Shared {
    server: Arc<Server>,
    meta: ObjectMeta,
    waiting: Mutex<Vec<Wanted>>,
}

struct Wanted {
    range: Range<u64>,
    reply: oneshot::Sender<Result<Bytes, String>>,
}

impl RemoteObject {
    pub(super) fn new(server: Arc<Server>, meta: ObjectMeta, start: u64, bytes: Bytes) -> Self {
        let kept = Mutex::new([(start, bytes), Default::default()]);
        Self { shared: Arc::new(Shared { server, meta, waiting: Mutex::default() }), kept }
    }

    fn kept(&self, range: &Range<u64>) -> Option<Bytes> {
        let kept = self.kept.lock();
        let holds = |(start, bytes): &&(u64, Bytes)| *start <= range.start && range.end <= start + bytes.len() as u64;
        kept.iter().find(holds).map(|(start, bytes)| part(bytes, *start, range))
    }

    async fn fetch(&self, range: Range<u64>) -> io::Result<Bytes> {
        if let Some(bytes) = self.kept(&range).or(range.is_empty().then(Bytes::new)) {
            return Ok(bytes);
        }
        let (reply, answer) = oneshot::channel();
        self.shared.waiting.lock().push(Wanted { range, reply });
        runtime()?.spawn(self.shared.clone().serve());
        answer.await.map_err(io::Error::other)?.map_err(io::Error::other)
    }
}

impl Shared {
    /// Sends one request, for the range that has waited longest and all that join on to it.
    async fn serve(self: Arc<Self>) {
        let _permit = self.server.requests.acquire().await;
        let Some((range, mut readers)) = take_adjoining(&mut self.waiting.lock()) else { return };
        let abandoned = join_all(readers.iter_mut().map(|reader| reader.reply.cancellation()));
        let Either::Left((fetched, _)) = select(Box::pin(self.get(range.clone())), abandoned).await else { return };
        let fetched = fetched.map_err(|error| error.to_string());
        for Wanted { range: wanted, reply } in readers {
            reply.send(fetched.clone().map(|bytes| part(&bytes, range.start, &wanted))).ok();
        }
    }

    async fn get(&self, range: Range<u64>) -> io::Result<Bytes> {
        let options = GetOptions { range: Some(range.clone().into()), ..Default::default() };
        let found = self.server.get(&self.meta.location, options).await?;
        let unchanged =
            |found: &object_store::GetResult| found.range == range && version(&found.meta) == version(&self.meta);
        let found = found.filter(unchanged).ok_or_else(stale)?;
        found.bytes().await.map_err(explain)
    }
}

fn take_adjoining(waiting: &mut Vec<Wanted>) -> Option<(Range<u64>, Vec<Wanted>)> {
    waiting.retain(|wanted| !wanted.reply.is_canceled());
    let (mut range, mut taken) = (waiting.first()?.range.clone(), vec![waiting.remove(0)]);
    let union = |a: &Range<u64>, b: &Range<u64>| a.start.min(b.start)..a.end.max(b.end);
    while let Some(at) = waiting.iter().position(|Wanted { range: other, .. }| {
        let both = union(&range, other);
        other.start <= range.end && range.start <= other.end && both.end - both.start <= MOST_MERGED
    }) {
        range = union(&range, &waiting[at].range);
        taken.push(waiting.remove(at));
    }
    Some((range, taken))
}

fn part(bytes: &Bytes, start: u64, range: &Range<u64>) -> Bytes {
    bytes.slice((range.start - start) as usize..(range.end - start) as usize)
}

impl Object for RemoteObject {
    fn size(&self) -> u64 {
        self.shared.meta.size
    }

    fn version(&self) -> Version {
        version(&self.shared.meta)
    }

    fn read<'a>(&'a self, ranges: &'a [Range<u64>], mut into: &'a mut [u8]) -> BoxFuture<'a, io::Result<()>> {
        Box::pin(async move {
            let groups = ranges.chunk_by(|a, b| (a.end..=a.end + MOST_GAP).contains(&b.start));
            let reads = groups.map(|group| {
                let len = group.iter().map(|range| (range.end - range.start) as usize).sum();
                let target;
                (target, into) = std::mem::take(&mut into).split_at_mut(len);
                async move {
                    let bytes = self.fetch(group[0].start..group[group.len() - 1].end).await?;
                    let mut at = 0;
                    for piece in group.iter().map(|range| part(&bytes, group[0].start, range)) {
                        target[at..][..piece.len()].copy_from_slice(&piece);
                        at += piece.len();
                    }
                    io::Result::Ok(())
                }
            });
            futures::future::try_join_all(reads.collect::<Vec<_>>()).await.map(drop)
        })
    }

    fn read_ahead(&self, range: Range<u64>) -> BoxFuture<'_, io::Result<()>> {
        Box::pin(async move {
            if self.kept(&range).is_none() {
                let bytes = self.fetch(range.start..(range.start + READ_AHEAD).max(range.end).min(self.size())).await?;
                self.kept.lock()[1] = (range.start, bytes);
            }
            Ok(())
        })
    }
}
