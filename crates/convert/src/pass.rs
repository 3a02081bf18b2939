//! Runs the jobs of a stage. Threads read pieces and add them to chunks; whoever completes a chunk writes it, halves
//! it and adds that to the next level. The calling thread flushes finished shards and records finished jobs.

use std::{
    fs, panic,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, AtomicUsize, Ordering},
        mpsc::{self, Receiver, RecvTimeoutError, SyncSender},
    },
    thread,
    time::Duration,
};

use brickyard_pyramid::{Read, Reduction, Region, Samples, downsample, with_samples};
use glam::UVec3;
use itertools::{Itertools, iproduct};
use parking_lot::Mutex;

use crate::{
    Result, alpha,
    assembly::{Assembly, Values},
    budget::Budget,
    error::{At, if_present},
    journal::{Claim, Journal},
    plan::{Key, halved},
    queue::{Queue, Turn},
    shard::{Shard, Shards},
    stage::{Job, Stage},
};

/// The chunks that one task adds to. One large piece is many tasks, so all threads share its compression.
const TASK: UVec3 = UVec3::new(8, 1, 1);
/// How many finished shards may wait to be flushed. It also bounds the open jobs, which each hold a file.
const MAX_UNFLUSHED: usize = 64;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Outcome {
    pub bytes_written: u64,
    pub resumed_jobs: u64,
}

pub struct Pass<'a> {
    stage: &'a Stage<'a>,
    store: &'a Path,
    journal: Option<&'a Journal>,
    feed: Mutex<Feed<'a>>,
    queue: Queue<Task>,
    assembly: Assembly<'a>,
    shards: Shards<'a>,
    /// The values dealt with since progress was last reported.
    unreported: AtomicU64,
}

/// What has not been read yet.
struct Feed<'a> {
    jobs: Box<dyn Iterator<Item = (usize, Job)> + Send + 'a>,
    pieces: Box<dyn Iterator<Item = (Arc<OpenJob>, Region)> + Send>,
    resumed_jobs: u64,
}

struct OpenJob {
    job: Job,
    claim: Option<Claim>,
    unflushed_shards: AtomicUsize,
}

struct Piece {
    open: Arc<OpenJob>,
    region: Region,
    samples: Samples,
}

struct Task {
    piece: Arc<Piece>,
    channel: u32,
    chunks: Region,
}

type Finished = (Arc<OpenJob>, Shard);

impl<'a> Pass<'a> {
    /// With a journal, finished jobs are skipped and new ones recorded. `advance` is told of values dealt with.
    pub fn run(
        stage: &'a Stage<'a>,
        budget: &Budget,
        store: &'a Path,
        journal: Option<&'a Journal>,
        jobs: impl Iterator<Item = (usize, Job)> + Send + 'a,
        advance: &mut dyn FnMut(u64),
    ) -> Result<Outcome> {
        let pass = Self {
            stage,
            store,
            journal,
            feed: Mutex::new(Feed { jobs: Box::new(jobs), pieces: Box::new(std::iter::empty()), resumed_jobs: 0 }),
            queue: Queue::new(budget.pieces),
            assembly: Assembly::new(stage.plan, budget.chunks, store)?,
            shards: Shards::new(stage.plan, store),
            unreported: AtomicU64::new(0),
        };
        let bytes_written = thread::scope(|scope| -> Result<u64> {
            let (pass, stop) = (&pass, pass.queue.stop_on_drop());
            let (sender, receiver) = mpsc::sync_channel(MAX_UNFLUSHED);
            let spawn = |sender| thread::Builder::new().spawn_scoped(scope, move || pass.work(&sender));
            let workers: Vec<_> = std::iter::repeat_n(sender, budget.threads).map(spawn).try_collect().at(store)?;
            let flushed = pass.flush(receiver, advance);
            drop(stop);
            for worker in workers {
                worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload))?;
            }
            flushed
        })?;
        Ok(Outcome { bytes_written, resumed_jobs: pass.feed.into_inner().resumed_jobs })
    }

    fn flush(&self, finished: Receiver<Finished>, advance: &mut dyn FnMut(u64)) -> Result<u64> {
        let mut bytes_written = 0;
        loop {
            let received = finished.recv_timeout(PROGRESS_INTERVAL);
            advance(self.unreported.swap(0, Ordering::Relaxed));
            let (open, shard) = match received {
                Ok(finished) => finished,
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => return Ok(bytes_written),
            };
            shard.flush()?;
            bytes_written += shard.len;
            if open.unflushed_shards.fetch_sub(1, Ordering::Relaxed) == 1
                && let (Some(journal), Some(claim)) = (self.journal, &open.claim)
            {
                journal.record_job(claim, self.stage, &open.job)?;
            }
        }
    }

    fn work(&self, finished: &SyncSender<Finished>) -> Result<()> {
        let _stop = self.queue.stop_on_drop();
        while let Some(turn) = self.queue.next() {
            match turn {
                Turn::Read => self.read()?,
                Turn::Run(task) => {
                    self.distribute(&task, finished)?;
                    if Arc::into_inner(task.piece).is_some() {
                        self.queue.release();
                    }
                }
            }
        }
        Ok(())
    }

    fn next_piece(&self) -> Result<Option<(Arc<OpenJob>, Region)>> {
        let mut feed = self.feed.lock();
        loop {
            if let Some(piece) = feed.pieces.next() {
                return Ok(Some(piece));
            }
            // A finished job must not stay claimed.
            feed.pieces = Box::new(std::iter::empty());
            let Some((number, job)) = feed.jobs.next() else { return Ok(None) };
            let claim = self.journal.map(|journal| journal.claim(number, self.stage, &job)).transpose()?;
            if claim.as_ref().is_some_and(|claim| claim.is_done) {
                feed.resumed_jobs += 1;
                self.unreported.fetch_add(job.values(), Ordering::Relaxed);
                continue;
            }
            for shard in self.stage.shards(&job) {
                let path = self.stage.plan.shard_path(self.store, shard);
                if_present(fs::remove_file(&path)).at(&path)?;
            }
            let (pieces, shards) = (self.stage.pieces(&job), self.stage.shards(&job).count());
            let open = Arc::new(OpenJob { job, claim, unflushed_shards: shards.into() });
            feed.pieces = Box::new(pieces.map(move |piece| (open.clone(), piece)));
        }
    }

    fn read(&self) -> Result<()> {
        let Some((open, region)) = self.next_piece()? else {
            self.queue.exhaust();
            return Ok(());
        };
        let Job(job) = &open.job;
        let samples = self.stage.input.read(&Read { region, ..job.clone() })?;
        let chunks = region.intersection(job.region).tiles(self.stage.plan.levels[self.stage.input_level].chunk);
        let tasks =
            iproduct!(job.channels.clone().step_by(self.stage.plan.planes as usize), chunks.tiles(TASK).positions());
        let piece = Arc::new(Piece { open, region, samples });
        let tasks = tasks.map(move |(channel, tile)| {
            let chunks = Region::tile(tile, TASK, chunks.end).intersection(chunks);
            Task { piece: piece.clone(), channel, chunks }
        });
        // Once collected, only the tasks hold the piece, so the last of them releases it.
        let tasks = tasks.collect();
        self.queue.push(tasks);
        Ok(())
    }

    fn distribute(&self, task: &Task, finished: &SyncSender<Finished>) -> Result<()> {
        let Piece { open, region, samples } = &*task.piece;
        let (Job(job), level) = (&open.job, &self.stage.plan.levels[self.stage.input_level]);
        let (len, planes) = (samples.as_bytes().len() / job.channels.len(), self.stage.plan.planes);
        let bytes = &samples.as_bytes()[(task.channel - job.channels.start) as usize * len..][..len * planes as usize];
        // Sending fails only once flushing has, which reports the error.
        let finish = |shard| drop(finished.send((open.clone(), shard)));
        for index in task.chunks.positions() {
            let chunk = Key { level: self.stage.input_level, time: job.time, channel: task.channel, index };
            self.add(chunk, Values { region: *region, bytes }, &finish)?;
            let added = Region::tile(index, level.chunk, level.extent).intersection(*region);
            self.unreported.fetch_add(added.count() * u64::from(planes), Ordering::Relaxed);
        }
        Ok(())
    }

    fn add(&self, chunk: Key, values: Values, finish: &dyn Fn(Shard)) -> Result<()> {
        let plan = self.stage.plan;
        let level = &plan.levels[chunk.level];
        let region = Region::tile(chunk.index, level.chunk, level.extent);
        let (stacked, values) =
            (plan.with_planes(region), Values { region: plan.with_planes(values.region), ..values });
        let Some(buffer) = self.assembly.add(chunk, stacked, values)? else { return Ok(()) };
        let planes = || &buffer.as_bytes()[..stacked.count() as usize];
        if self.stage.levels.contains(&chunk.level) {
            self.shards.add(chunk, &buffer)?.into_iter().for_each(finish);
            for channel in 1..plan.planes {
                let plane = &planes()[channel as usize * region.count() as usize..][..region.count() as usize];
                self.shards.add(Key { channel, ..chunk }, &plane.to_vec().into())?.into_iter().for_each(finish);
            }
        }
        let coarser = self.stage.levels.iter().filter(|&&next| plan.levels[next].finer == Some(chunk.level));
        let coarser = coarser.map(|&next| {
            let halvings = plan.levels[next].halvings - level.halvings;
            if plan.planes > 1 {
                let (axes, is_premultiplied) = (halvings.cmpgt(UVec3::ZERO), plan.metadata.colors.premultiplied);
                return (
                    next,
                    (halved(region, halvings), alpha::halve(planes(), stacked.size(), axes, is_premultiplied).into()),
                );
            }
            (next, reduce(&buffer, region, halvings, plan.reduction_of(next, chunk.channel)))
        });
        let coarser = coarser.collect_vec();
        self.assembly.recycle(buffer);
        coarser.into_iter().try_for_each(|(next, (region, samples))| {
            let parent = Key { level: next, index: region.start / plan.levels[next].chunk, ..chunk };
            self.add(parent, Values { region, bytes: samples.as_bytes() }, finish)
        })
    }
}

/// Halves the region whose values are at the start of `samples`.
fn reduce(samples: &Samples, region: Region, halvings: UVec3, reduction: Reduction) -> (Region, Samples) {
    let (now, axes) = (halvings.min(UVec3::ONE), halvings.cmpgt(UVec3::ZERO));
    let len = region.count() as usize;
    let once = with_samples!(samples, values => downsample(&values[..len], region.size(), axes, reduction).into());
    if now == halvings {
        (halved(region, now), once)
    } else {
        reduce(&once, halved(region, now), halvings - now, reduction)
    }
}
