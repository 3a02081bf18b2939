//! The policy for an interactive view: never wait, never show a hole, never thrash.

use std::ops::Range;

use brickyard_pyramid::{LayerId, PageKey, Region};
use glam::UVec3;
use rustc_hash::FxHashSet;

use crate::{
    Block, Bounds, Content, Entry, Full, Link, Root, Slot,
    coarsening::{Coarsening, STEPS_PER_LEVEL},
    loads::Loads,
    table::{Table, root_height},
};

/// What fell out of use is safe from eviction for this many frames, since it often comes straight back.
const HYSTERESIS: u64 = 4;
/// A cache that is fuller than this and still short of room would thrash.
const CROWDED: f32 = 0.9;
/// What a view is taken to ask of a pool of the owner's that has filled up.
const UNKNOWN_DEMAND: f32 = 1.5;
/// Filling a node asks the source for many bounds, so this limits the time that a frame spends on it.
const SPLITS_PER_FRAME: usize = 64;
/// A moving view has caught up if it lacks no more pages than this share of the cache.
const CAUGHT_UP: f32 = 0.04;

/// The fixed sizes of a cache.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// A table node has `1 << fan` entries along each axis. Images have 0 in z.
    pub fan: UVec3,
    /// The most table nodes.
    pub nodes: u32,
    /// The most resident pages.
    pub slots: u32,
}

impl Config {
    /// The nodes on the way to a page, in a level with this many pages.
    pub fn depth(fan: UVec3, pages: UVec3) -> u32 {
        root_height(pages, fan) + 1
    }
}

/// An absent entry that rays need.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Request {
    /// Its index in the table.
    pub entry: u32,
    /// A measure of its area on screen.
    pub votes: u32,
}

/// What the rays of one frame did. It may arrive several frames late.
#[derive(Clone, Debug, Default)]
pub struct Feedback {
    /// The number that [`Residency::commit`] gave the frame.
    pub frame: u64,
    /// One bit for each slot that was sampled.
    pub slots: Vec<u32>,
    /// One bit for each node that was entered.
    pub nodes: Vec<u32>,
    /// Each entry at most once.
    pub requests: Vec<Request>,
    /// Further requests for which there was no room.
    pub dropped: u32,
    /// For an exact picture whose requests have no common order: all the entries that one paused ray needs.
    pub urgent: Vec<u32>,
}

/// How much of a layer is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Readiness {
    /// Drawing it would leave a hole.
    Absent,
    /// Some of it is drawn from stand-ins.
    Coarse,
    /// Rays missed nothing of it, when they last reported.
    Complete,
}

/// What to do with a page that has been loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    /// Copy it to this slot before the next frame is drawn.
    Upload(Slot),
    /// Its bounds are all that is needed.
    Discard,
    /// There is no room yet. Offer it again, unless it is cancelled first.
    Wait,
}

/// The page table, and the policy that changes it.
///
/// Each frame: [`observe`](Self::observe) any feedback, cancel and start loads, [`admit`](Self::admit) the pages
/// that have arrived, then [`commit`](Self::commit) and draw.
pub struct Residency {
    pub(crate) table: Table,
    pub(crate) loads: Loads,
    coarsening: Coarsening,
    /// Whether the camera has moved since the view last settled.
    has_moved: bool,
    /// Pages of coarsest levels, and pinned ones, that have not arrived yet.
    floor: FxHashSet<PageKey>,
    pins: FxHashSet<PageKey>,
    /// Pages that the owner expects to be needed, until they arrive, each with its urgency.
    planned: Vec<(PageKey, u32)>,
    /// Feedback on earlier frames was for another amount of detail.
    detail_since: u64,
    /// Feedback on earlier frames was for more detail than fits.
    coarse_since: u64,
    /// Feedback on earlier frames was for another view.
    view_since: u64,
    settled: bool,
    /// The last frame that was heard in full, and the layers that it missed.
    lacking: (u64, FxHashSet<LayerId>),
    /// Whether a pool of the owner's has filled up before the slots did.
    crowded_elsewhere: bool,
    /// Whether something has found no room lately.
    pub(crate) starved: bool,
    /// Of the pages admitted lately, the fraction that needed a slot.
    slot_rate: f32,
    /// If given, only so many more loads are started, apart from those of the floor.
    pub ration: Option<u32>,
}

impl Residency {
    /// An empty table.
    pub fn new(config: Config) -> Self {
        Self {
            table: Table::new(config.fan, config.nodes, config.slots),
            loads: Loads::default(),
            coarsening: Coarsening::default(),
            has_moved: false,
            floor: FxHashSet::default(),
            pins: FxHashSet::default(),
            planned: Vec::new(),
            detail_since: 0,
            coarse_since: 0,
            view_since: 0,
            settled: false,
            lacking: Default::default(),
            crowded_elsewhere: false,
            starved: false,
            slot_rate: 1.0,
            ration: None,
        }
    }

    /// A name that no layer has.
    pub fn vacant_layer(&self) -> LayerId {
        self.table.vacant_layer()
    }

    /// Adds a layer with these numbers of pages on its levels, finest first. Its coarsest level is the floor:
    /// loaded first and never evicted, so that every ray has something to fall back on.
    ///
    /// # Errors
    /// If there are not enough nodes for its roots.
    pub fn add_layer(&mut self, layer: LayerId, levels: &[UVec3], content: &impl Content) -> Result<(), Full> {
        if self.table.add_layer(layer, levels, content).is_err() {
            // Roots cannot wait for room, so they may take it from anything that is not pinned.
            self.release_all();
            self.table.add_layer(layer, levels, content)?;
        }
        if let Some((level, &pages)) = levels.iter().enumerate().next_back() {
            let key = |position| PageKey { layer, level: level as u8, position };
            let floor: Vec<_> = Region::whole(pages).positions().map(|position| (key(position), u32::MAX)).collect();
            for &(key, _) in &floor {
                self.floor.insert(key);
                self.table.reach(key, content);
            }
            self.loads.want_first(self.table.frame, floor, content);
        }
        self.view_changed();
        Ok(())
    }

    /// Frees all that a layer holds.
    pub fn remove_layer(&mut self, layer: LayerId) {
        self.table.remove_layer(layer);
        self.floor.retain(|key| key.layer != layer);
        self.pins.retain(|key| key.layer != layer);
        self.planned.retain(|(key, _)| key.layer != layer);
        self.loads.cancel(|key| key.layer == layer);
        self.view_changed();
    }

    /// Makes these pages, and no others, part of the floor.
    pub fn pin(&mut self, pages: FxHashSet<PageKey>, content: &impl Content) {
        self.table.unpin();
        self.floor = self.table.floors().chain(pages.iter().copied()).collect();
        self.pins = pages;
        for key in self.floor.clone() {
            if let Some((entry, 0)) = self.table.find(key).filter(|&(entry, _)| !self.lacks_texels(entry)) {
                self.table.hold(entry, true);
                self.floor.remove(&key);
            }
        }
        self.queue(self.table.frame, Vec::new(), content);
        self.view_changed();
    }

    /// Loads these pages before any ray has asked, in place of those planned before. Each has its area on screen.
    pub fn plan(&mut self, mut pages: Vec<(PageKey, u32)>, content: &impl Content) {
        pages.retain(|&(key, _)| {
            let is_wanted = self.table.find(key).is_some_and(|(entry, _)| self.is_missing(key.layer, entry, content));
            is_wanted && self.table.reach(key, content).is_some_and(|entry| self.is_missing(key.layer, entry, content))
        });
        self.planned = pages;
        self.queue(self.table.frame, Vec::new(), content);
    }

    /// A page's contents have changed. If it is to be [admitted](Self::admit) anew at once, it `stays`.
    pub fn forget(&mut self, key: PageKey, stays: bool, content: &impl Content) {
        self.loads.cancel_one(key);
        self.table.forget(key);
        if stays {
            self.table.reach(key, content);
        }
        if self.is_floor(key) {
            self.floor.insert(key);
        }
        self.view_changed();
    }

    /// Whether a page is in a slot.
    pub fn is_resident(&self, key: PageKey) -> bool {
        self.table.find(key).is_some_and(|(entry, _)| matches!(self.table.entry(entry).link, Link::Slot(_)))
    }

    /// The next frame has another camera.
    pub fn view_changed(&mut self) {
        self.has_moved |= self.detail_since != self.table.frame;
        self.view_since = self.table.frame;
        self.settled = false;
    }

    /// A view that comes to rest in a half-empty cache tries once for more detail. What overflowed may have been a far
    /// dearer one, and then nothing cheaper than this might ever come to set that right.
    fn reconsider_detail(&mut self) {
        let is_roomy = self.table.slots.busy() < self.table.slots.capacity() / 2;
        if self.settled && std::mem::take(&mut self.has_moved) && is_roomy && self.coarsening.steps > 0 {
            self.coarsening.forget();
            self.settled = false;
        }
    }

    /// The next frame shows other values, so a level of detail that did not fit may do so now.
    pub fn look_changed(&mut self) {
        self.coarsening.forget();
        self.view_changed();
    }

    /// Takes in what a frame used and missed.
    pub fn observe(&mut self, feedback: &Feedback, content: &impl Content) {
        let frame = feedback.frame;
        self.table.slots.observe(frame, &feedback.slots);
        self.table.nodes.observe(frame, &feedback.nodes);
        self.table.evictable_since = frame.saturating_sub(HYSTERESIS);
        if frame < self.coarse_since {
            return;
        }

        let mut wanted = Vec::with_capacity(feedback.requests.len());
        let (mut splits, mut lacking) = (0, FxHashSet::default());
        for &Request { entry, votes } in &feedback.requests {
            let block = self.table.block(entry, frame);
            lacking.extend(block.map(|block| block.first.layer));
            match block.filter(|block| self.is_missing(block.first.layer, entry, content)) {
                Some(Block { first, height: 0 }) => wanted.push((first, votes)),
                Some(_) if splits < SPLITS_PER_FRAME => {
                    splits += 1;
                    self.starved |= self.table.split(entry, content).is_err();
                }
                _ => {}
            }
        }
        let missing = wanted.len() as f32 + feedback.dropped as f32;
        self.queue(frame, wanted, content);
        self.lacking = (if feedback.dropped == 0 { frame } else { 0 }, lacking);
        if feedback.dropped == 0 {
            self.loads.cancel_stale(frame);
        }
        let complete = feedback.requests.is_empty() && feedback.dropped == 0 && self.floor.is_empty();
        let lacks = feedback.requests.len() as f32 + feedback.dropped as f32;
        let keeps_up = frame < self.view_since && lacks < CAUGHT_UP * self.table.slots.capacity() as f32;
        if frame >= self.detail_since {
            self.fit_budget((complete, keeps_up && self.floor.is_empty()), missing);
        }
        self.settled = complete && frame >= self.view_since;
    }

    /// The pages whose loads should be abandoned.
    pub fn take_cancelled(&mut self) -> Vec<PageKey> {
        self.loads.take_cancelled()
    }

    /// The most urgent page to start loading: coarse ones first, then those that cover most of the screen.
    pub fn next_load(&mut self, content: &impl Content) -> Option<PageKey> {
        if self.ration == Some(0) && !self.is_floor(self.loads.peek()?) {
            return None;
        }
        let mut loads = std::mem::take(&mut self.loads);
        let needed = |key: PageKey| self.floor.contains(&key) || self.missing_page(key, content).is_some();
        let key = loads.start(self.table.frame, needed);
        self.loads = loads;
        self.ration = self.ration.map(|left| left.saturating_sub(key.is_some().into()));
        key
    }

    /// Records a loaded page. Without `texels`, only its bounds were kept.
    pub fn admit(&mut self, key: PageKey, bounds: Bounds, texels: bool, content: &impl Content) -> Admission {
        let mut admission = Admission::Discard;
        if let Some((entry, 0)) = self.table.find(key) {
            self.table.set_bounds(entry, bounds);
            let pin = self.is_floor(key);
            let needed = if pin { self.lacks_texels(entry) } else { self.is_missing(key.layer, entry, content) };
            if texels && needed {
                let Ok(slot) = self.table.assign(entry) else {
                    self.starved = true;
                    return Admission::Wait;
                };
                admission = Admission::Upload(slot);
            }
            self.table.hold(entry, pin);
            if !self.lacks_texels(entry) {
                self.floor.remove(&key);
            }
        }
        self.slot_rate += (f32::from(admission != Admission::Discard) - self.slot_rate) / 256.0;
        self.planned.retain(|(planned, _)| *planned != key);
        self.loads.finish(key);
        admission
    }

    /// Frees the slot that has been unused longest, for an owner who has run out of what pages hold beside their slots.
    /// If there is none, the view is treated as too large.
    pub fn evict(&mut self) -> Option<Slot> {
        let evicted = self.table.evict().ok();
        self.crowded_elsewhere |= evicted.is_none();
        evicted
    }

    /// Whether a page is in this slot.
    pub fn is_occupied(&self, Slot(slot): Slot) -> bool {
        self.table.slots.get(slot).is_some()
    }

    /// How much of a layer is there.
    pub fn readiness(&self, layer: LayerId) -> Readiness {
        let (heard, lacking) = &self.lacking;
        match self.table.birth(layer).filter(|_| self.floor.iter().all(|key| key.layer != layer)) {
            Some(born) if born <= *heard && !lacking.contains(&layer) => Readiness::Complete,
            Some(_) => Readiness::Coarse,
            None => Readiness::Absent,
        }
    }

    /// Ends a frame's changes. Returns the frame's number, and the runs of [entries](Self::entries) to upload.
    pub fn commit(&mut self) -> (u64, Vec<Range<u32>>) {
        self.reconsider_detail();
        self.table.frame += 1;
        (self.table.frame - 1, self.table.flush())
    }

    /// Whether a page is pinned or on its layer's coarsest level, and so needs its texels however it is windowed.
    pub fn is_floor(&self, key: PageKey) -> bool {
        usize::from(key.level) + 1 == self.table.roots(key.layer).len() || self.pins.contains(&key)
    }

    /// Whether every layer's floor is resident, so that a frame has no hole.
    pub fn has_floor(&self) -> bool {
        self.floor.is_empty()
    }

    /// Whether the current view has been drawn with every page that it wants.
    pub fn is_settled(&self) -> bool {
        self.settled
    }

    /// The number of levels, in small fractions, by which rays must lower their detail.
    pub fn coarsening(&self) -> f32 {
        self.coarsening.steps as f32 / STEPS_PER_LEVEL as f32
    }

    /// The whole table, node after node, x fastest within each.
    pub fn entries(&self) -> &[Entry] {
        self.table.entries()
    }

    /// Where each level of a layer starts.
    pub fn roots(&self, layer: LayerId) -> &[Root] {
        self.table.roots(layer)
    }

    /// The number of resident pages.
    pub fn resident(&self) -> u32 {
        self.table.slots.occupied()
    }

    /// The number of pages that are queued or loading.
    pub fn pending(&self) -> usize {
        self.loads.pending()
    }

    /// The number of pages evicted so far.
    pub fn evictions(&self) -> u64 {
        self.table.evictions
    }

    /// The number of times so far that a slot or node came into use or fell out of it: the bookkeeping done.
    pub fn transitions(&self) -> u64 {
        self.table.slots.transitions + self.table.nodes.transitions
    }

    /// Makes everything that is not pinned evictable at once.
    pub(crate) fn release_all(&mut self) {
        let frame = self.table.frame;
        self.table.slots.observe(frame, &[]);
        self.table.nodes.observe(frame, &[]);
        self.table.evictable_since = frame;
    }

    fn lacks_texels(&self, entry: u32) -> bool {
        let Entry { bounds, link } = self.table.entry(entry);
        link == Link::Absent && !bounds.is_constant()
    }

    pub(crate) fn is_missing(&self, layer: LayerId, entry: u32, content: &impl Content) -> bool {
        self.lacks_texels(entry) && content.is_visible(layer, self.table.entry(entry).bounds)
    }

    fn missing_page(&self, key: PageKey, content: &impl Content) -> Option<u32> {
        let (entry, height) = self.table.find(key)?;
        (height == 0 && self.is_missing(key.layer, entry, content)).then_some(entry)
    }

    fn queue(&mut self, frame: u64, mut wanted: Vec<(PageKey, u32)>, content: &impl Content) {
        for &key in &self.floor {
            self.table.reach(key, content);
            wanted.push((key, u32::MAX));
        }
        wanted.extend(&self.planned);
        self.loads.want(frame, wanted, content);
    }

    fn fit_budget(&mut self, (complete, keeps_up): (bool, bool), missing: f32) {
        let (slots, nodes) = (&self.table.slots, &self.table.nodes);
        let capacity = slots.capacity() as f32;
        let load = (slots.busy() as f32 / capacity).max(nodes.busy() as f32 / nodes.capacity() as f32);
        let before = self.coarsening.steps;
        let crowded_elsewhere = std::mem::take(&mut self.crowded_elsewhere);
        let demand = load + missing * self.slot_rate / capacity;
        if complete {
            self.coarsening.fitted(load, true);
        } else if crowded_elsewhere {
            self.coarsening.overflowed(UNKNOWN_DEMAND);
        } else if self.starved && load > CROWDED {
            self.coarsening.overflowed(demand);
        } else if keeps_up {
            self.coarsening.fitted(demand, false);
        }
        self.starved = false;
        if self.coarsening.steps > before {
            let floor = &self.floor;
            self.loads.cancel(|key| !floor.contains(&key));
            self.coarse_since = self.table.frame;
        }
        if self.coarsening.steps != before {
            self.planned.clear();
            self.detail_since = self.table.frame;
            self.view_changed();
        }
    }
}
