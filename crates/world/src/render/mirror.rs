//! Keeps the GPU's copy of a world up to date, and within its budget.
//!
//! A world that is all in RAM and fits is copied whole, and needs no feedback. Any other is paged.

use std::{collections::VecDeque, sync::Arc};

use brickyard_paging::Gpu;
use brickyard_pyramid::Region;
use brickyard_residency::Batch;
use brickyard_streaming::Executor;
use glam::DVec3;

use super::{
    blocks::Blocks,
    loads::Loads,
    marks::{Marks, Report},
    policy::{Anything, LAYER, Policy, block_of},
    pool::{Pool, Span},
    table::Whereabouts,
};
use crate::{
    BLOCK,
    error::Result,
    store::{State, Store},
    voxels::BlockKey,
};

const MOST_LOADS: usize = 256;
const UPLOAD_WORDS_PER_FRAME: usize = 4 << 20;
/// What the pool starts with, beyond the world as it is.
const HEADROOM: u64 = 256 << 10;

pub(super) struct Mirror {
    pub(super) blocks: Blocks,
    pub(super) marks: Marks,
    /// `None` while the whole world is resident.
    pub(super) policy: Option<Policy>,
    loads: Loads,
    /// Blocks that are wanted, and wait for their turn.
    waiting: VecDeque<BlockKey>,
    /// The frame that is being prepared.
    frame: u64,
    /// The first frame that saw the last block to be streamed in, and the last frame that was reported on.
    streamed_at: u64,
    heard_at: u64,
    /// Whether the policy has been asked to try more detail for this view.
    has_retried: bool,
}

impl Mirror {
    pub(super) fn new(gpu: &Gpu, budget: u64, executor: Arc<dyn Executor>, store: &mut Store) -> Result<Self> {
        let keys: Vec<_> = store.keys(State::Filled).collect();
        let words = keys.iter().map(|&key| Some(store.get(key)?.words().len().next_multiple_of(4) as u64));
        let (whole, least) =
            (words.sum::<Option<u64>>().map(|words| 4 * words), 4 * store.grid.len() as u64 + HEADROOM);
        let first_bytes = least + whole.unwrap_or(0);
        let pool = Pool::new(gpu, executor.clone(), budget, Marks::bytes_for(&store.grid), first_bytes)?;
        let fits = whole.is_some_and(|whole| least + whole <= pool.most_bytes());
        let mut mirror = Self {
            blocks: Blocks::new(pool, store)?,
            marks: Marks::new(gpu, &store.grid),
            policy: None,
            loads: Loads::new(executor),
            waiting: VecDeque::new(),
            frame: 0,
            streamed_at: 0,
            heard_at: 0,
            has_retried: false,
        };
        store.take_changes();
        let root = store.grid.root();
        if fits {
            for key in keys {
                mirror.place(store, key, false)?;
            }
        } else {
            // With the coarsest block there from the start, no frame has a hole.
            mirror.page()?;
            store.load([root])?;
            mirror.admit(store, root)?;
        }
        mirror.blocks.flush();
        Ok(mirror)
    }

    fn page(&mut self) -> Result<&mut Policy> {
        Ok(match &mut self.policy {
            Some(policy) => policy,
            none => none.insert(Policy::new(&self.blocks)?),
        })
    }

    /// Evicts what has been unused longest until there is room, or nothing is unused.
    fn make_room(&mut self, words: usize) -> Result<Option<Span>> {
        loop {
            if let Some(span) = self.blocks.pool.allocate(words)? {
                return Ok(Some(span));
            }
            let Some(victim) = self.page()?.victim() else { return Ok(None) };
            self.blocks.evict(victim);
        }
    }

    /// Room for something that cannot be paged, at the cost of blocks in use if need be.
    pub(super) fn insist(&mut self, words: usize, what: &str) -> Result<Span> {
        if let Some(span) = self.make_room(words)? {
            return Ok(span);
        }
        let mut finest_first: Vec<_> = self.blocks.residents.keys().copied().collect();
        finest_first.sort_unstable();
        for key in finest_first {
            self.blocks.evict(key);
            if let Some(span) = self.blocks.pool.allocate(words)? {
                return Ok(span);
            }
        }
        Err(self.blocks.pool.overflow(what))
    }

    /// Makes a block in RAM resident, and says whether there was room. One that `is_edited` gets room to grow.
    fn place(&mut self, store: &Store, key: BlockKey, is_edited: bool) -> Result<bool> {
        let Some(block) = store.get(key) else { return Ok(false) };
        let words = block.words().len() * if is_edited { 3 } else { 2 } / 2;
        let span = match key == store.grid.root() {
            true => Some(self.insist(words, "the world's coarsest block")?),
            false => self.make_room(words)?,
        };
        Ok(span.map(|span| self.blocks.place(key, block, span)).is_some())
    }

    /// Ends the load of a block that is empty or in RAM, unless there is no room for it.
    fn admit(&mut self, store: &Store, key: BlockKey) -> Result<bool> {
        if !store.is_filled(key) {
            self.blocks.table.set(key, Whereabouts::Empty);
        } else if !self.blocks.has(key) && !self.place(store, key, false)? {
            return Ok(false);
        }
        self.page()?.admit(key, store.is_filled(key));
        self.streamed_at = self.frame + 1;
        Ok(true)
    }

    /// Takes in the store's changes, and says whether there were any.
    pub(super) fn follow_edits(&mut self, store: &mut Store) -> Result<bool> {
        let changes = store.take_changes();
        // Patches go first: making room for a block that moves could evict one that has not been patched yet.
        let unpatched = self.blocks.patch(store, &changes);
        let moved: Vec<_> = unpatched.into_iter().map(|key| (key, self.blocks.has(key))).collect();
        for &(key, _) in &moved {
            self.blocks.evict(key);
            self.blocks.table.set(key, if store.is_filled(key) { Whereabouts::Missing } else { Whereabouts::Empty });
        }
        let mut unasked_words = 0;
        for (key, was_resident) in moved.into_iter().filter(|&(key, _)| store.is_filled(key)) {
            // A new block is shown at once, but a large edit out of sight must not flush the cache.
            if self.policy.is_some() && !was_resident {
                unasked_words += store.get(key).map_or(0, |block| block.words().len() as u64);
                if 4 * unasked_words > self.blocks.pool.most_bytes() / 16 {
                    continue;
                }
            }
            if !self.place(store, key, was_resident)? {
                self.page()?;
            } else if let Some(policy) = &mut self.policy {
                policy.tolerate(key);
            }
        }
        if let Some(policy) = self.policy.as_mut().filter(|_| !changes.is_empty()) {
            policy.residency.view_changed();
        }
        Ok(!changes.is_empty())
    }

    pub(super) fn view_changed(&mut self) {
        self.policy.iter_mut().for_each(|policy| policy.residency.view_changed());
        self.has_retried = false;
    }

    /// Acts on the reports that have arrived, without waiting for anything. Says whether the picture may change.
    pub(super) fn stream(&mut self, store: &mut Store, eye: DVec3) -> Result<bool> {
        let Some(policy) = &mut self.policy else { return Ok(false) };
        while let Some(report) = self.marks.try_next()? {
            let heard = policy.hear(&report, store, &self.blocks, eye);
            policy.residency.observe(&heard.feedback, &Anything);
            self.waiting.extend(heard.lost.into_iter().filter(|key| !self.waiting.contains(key)).collect::<Vec<_>>());
            self.heard_at = report.frame;
            // The policy counts slots, so it cannot see that a view which once overflowed leaves many bytes unused.
            let is_roomy = heard.used_bytes < self.blocks.pool.most_bytes() / 5 * 3;
            if is_roomy && policy.residency.is_settled() && !std::mem::replace(&mut self.has_retried, true) {
                policy.residency.look_changed();
            }
        }
        let cancelled: rustc_hash::FxHashSet<_> = policy.residency.take_cancelled().into_iter().map(block_of).collect();
        self.loads.cancel(|key| cancelled.contains(&key));
        self.waiting.retain(|key| !cancelled.contains(key));
        store.drop_clean();
        self.waiting.extend(self.loads.receive(store)?);

        let (mut words, most_loads) = (0, MOST_LOADS.min(store.budget.batch_len()));
        // Waiting for the pool to grow costs a frame or two of detail; outrunning it would stall this one.
        while words < UPLOAD_WORDS_PER_FRAME && !self.blocks.pool.is_growing() {
            let may_start = self.loads.len() < most_loads;
            let wanted = |policy: &mut Policy| policy.residency.next_load(&Anything).map(block_of);
            let next = self.waiting.pop_front().or_else(|| self.policy.as_mut().filter(|_| may_start).and_then(wanted));
            let Some(key) = next else { break };
            if !self.blocks.has(key) && self.loads.start(store, key) {
                continue;
            }
            if !self.admit(store, key)? {
                // If it is still wanted, a later report asks for it again.
                self.page()?.admit(key, false);
                break;
            }
            words += store.get(key).map_or(0, |block| block.words().len());
        }
        Ok(self.streamed_at > self.frame)
    }

    /// Brings in as many of the blocks that paused rays wait for as fit, nearest first.
    pub(super) async fn serve(&mut self, store: &mut Store, report: &Report, eye: DVec3) -> Result<()> {
        let Some(policy) = &mut self.policy else { return Ok(()) };
        let heard = policy.hear(report, store, &self.blocks, eye);
        let eye = eye - store.grid.origin.as_dvec3();
        let distance = |_, level: u8, blocks: Region| {
            let [low, high] = [blocks.start, blocks.end].map(|corner| corner.as_dvec3() * f64::from(BLOCK << level));
            eye.distance(eye.clamp(low, high)) as u64
        };
        let mut batch = Batch::new(&mut policy.residency, &heard.feedback, &[vec![LAYER]], distance, &Anything);
        self.loads.cancel(|_| true);
        self.waiting = heard.lost.into();
        let mut has_served = false;
        loop {
            let mut keys: Vec<_> = self.waiting.drain(..).collect();
            while keys.len() < store.budget.batch_len().min(MOST_LOADS)
                && let Some(page) = batch.next_load(&mut self.page()?.residency, keys.len(), &Anything)
            {
                keys.push(block_of(page));
            }
            if keys.is_empty() {
                return Ok(());
            }
            store.drop_clean();
            keys.iter().filter(|&&key| !self.blocks.has(key)).for_each(|&key| _ = self.loads.start(store, key));
            self.loads.finish(store).await?;
            for key in keys {
                match (self.admit(store, key)?, has_served) {
                    (true, _) => has_served = true,
                    (false, true) => return Ok(()),
                    (false, false) => return Err(self.blocks.pool.overflow("one more block of the world")),
                }
            }
        }
    }

    /// Sends the GPU all that has changed, and returns the number of the frame that will see it.
    pub(super) fn commit(&mut self) -> u64 {
        self.blocks.flush();
        self.frame = self.policy.as_mut().map_or(0, |policy| policy.residency.commit().0);
        self.frame
    }

    pub(super) fn pending(&self) -> usize {
        self.policy.as_ref().map_or(0, |policy| policy.residency.pending())
    }

    /// The levels of detail given up to fit the budget.
    pub(super) fn coarsening(&self) -> f32 {
        self.policy.as_ref().map_or(0.0, |policy| policy.residency.coarsening())
    }

    pub(super) fn is_settled(&self) -> bool {
        let is_quiet = !self.blocks.pool.is_growing()
            && self.heard_at >= self.streamed_at
            && self.waiting.is_empty()
            && self.loads.len() == 0;
        self.policy.as_ref().is_none_or(|policy| is_quiet && policy.residency.is_settled())
    }
}
