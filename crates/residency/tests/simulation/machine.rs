//! A stand-in for the GPU and the loader. It sees the table only through the runs that were committed.

use std::collections::{HashMap, VecDeque};

use brickyard_pyramid::{LayerId, PageKey, Region};
use brickyard_residency::{Admission, Bounds, Config, Content, Entry, Feedback, Link, Request, Residency};
use glam::{DVec3, UVec3};

pub const FAN: u32 = 2;
const NODE_LEN: u32 = 1 << (3 * FAN);
const EMPTY: Bounds = Bounds { min: glam::Vec4::ZERO, max: glam::Vec4::ZERO };

pub fn hash(values: impl std::hash::Hash) -> u64 {
    use std::hash::BuildHasher;
    std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default().hash_one(values)
}

/// Data in which some pages are empty, though that is only found out by loading them.
#[derive(Debug)]
pub struct Data {
    pub seed: u64,
    pub empty_percent: u64,
}

impl Data {
    pub fn page(&self, key: PageKey) -> Bounds {
        if hash((self.seed, key)) % 100 < self.empty_percent { EMPTY } else { Bounds::of_lanes([[0.0, 1.0]]) }
    }
}

impl Content for Data {
    fn bounds(&self, _: LayerId, _: u8, _: Region) -> Bounds {
        Bounds::UNKNOWN
    }

    fn is_visible(&self, _: LayerId, bounds: Bounds) -> bool {
        bounds.exceeds(EMPTY.max)
    }
}

/// Wants the pages within `reach` pages of it on each level, in pages of level 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub at: DVec3,
    pub reach: f64,
}

/// What one frame did.
#[derive(Debug, Default)]
pub struct Frame {
    pub started: usize,
    pub admitted: usize,
    pub cancelled: usize,
    pub dirty_runs: usize,
    pub stand_ins: usize,
    /// The slots and nodes that came into use or fell out of it.
    pub use_changes: usize,
}

pub struct Machine {
    pub residency: Residency,
    pub data: Data,
    pub layers: Vec<LayerId>,
    pub levels: Vec<UVec3>,
    pub loads: HashMap<PageKey, u32>,
    /// Whether no load finishes.
    pub stalled: bool,
    config: Config,
    table: Vec<Entry>,
    atlas: HashMap<u32, PageKey>,
    loading: Vec<PageKey>,
    reports: VecDeque<Feedback>,
    /// The frames by which feedback is late.
    latency: usize,
    last: Option<(Camera, Feedback)>,
    clock: u64,
}

impl Machine {
    pub fn new(side: u32, layers: usize, config: Config, data: Data, latency: usize) -> Self {
        let halve = |pages: &UVec3| (*pages != UVec3::ONE).then(|| (pages + 1) / 2);
        let levels: Vec<_> = std::iter::successors(Some(UVec3::new(side, side, side.div_ceil(2))), halve).collect();
        let mut residency = Residency::new(config);
        let mut add = || {
            let layer = residency.vacant_layer();
            residency.add_layer(layer, &levels, &data).expect("there are nodes for the roots");
            layer
        };
        let layers = (0..layers).map(|_| add()).collect();
        let (loads, table, atlas, loading, reports) = Default::default();
        Self {
            residency,
            data,
            layers,
            levels,
            loads,
            config,
            table,
            atlas,
            loading,
            reports,
            latency,
            last: None,
            clock: 0,
            stalled: false,
        }
    }

    /// One interactive frame, with every invariant checked.
    pub fn frame(&mut self, camera: Camera) -> Frame {
        let mut frame = Frame::default();
        if self.last.as_ref().is_none_or(|(last, _)| *last != camera) {
            self.residency.view_changed();
        }
        while self.reports.len() > self.latency {
            let feedback = self.reports.pop_front().expect("it is not empty");
            self.residency.observe(&feedback, &self.data);
        }
        for key in self.residency.take_cancelled() {
            frame.cancelled += 1;
            self.loading.retain(|loading| *loading != key);
        }
        // Loads finish in any order.
        self.clock += 1;
        for key in std::mem::take(&mut self.loading) {
            if self.stalled
                || hash((self.data.seed, self.clock, key)).is_multiple_of(3)
                || self.admit(key) == Admission::Wait
            {
                self.loading.push(key);
            } else {
                frame.admitted += 1;
            }
        }
        while self.loading.len() < 64
            && let Some(key) = self.residency.next_load(&self.data)
        {
            assert!(!self.loading.contains(&key), "{key:?} is loaded twice at once");
            self.loading.push(key);
            frame.started += 1;
        }

        let mut feedback = self.commit(&mut frame.dirty_runs);
        for key in self.wanted(camera) {
            frame.stand_ins += usize::from(self.draw(key, &mut feedback));
        }
        let before = self.last.replace((camera, feedback.clone())).map(|(_, before)| before).unwrap_or_default();
        let differing = |now: &[u32], before: &[u32]| {
            let word = |(index, word): (usize, &u32)| (word ^ before.get(index).unwrap_or(&0)).count_ones() as usize;
            now.iter().enumerate().map(word).sum::<usize>()
        };
        frame.use_changes = differing(&feedback.slots, &before.slots) + differing(&feedback.nodes, &before.nodes);
        self.reports.push_back(feedback);
        frame
    }

    /// Draws until the view has settled and stays so.
    pub fn settle(&mut self, camera: Camera) {
        let mut quiet = 0;
        for _ in 0..3000 {
            self.frame(camera);
            quiet = if self.residency.is_settled() && self.residency.pending() == 0 { quiet + 1 } else { 0 };
            if quiet > 2 * self.latency + 8 {
                return;
            }
        }
        panic!("a still camera did not settle");
    }

    pub fn admit(&mut self, key: PageKey) -> Admission {
        let bounds = self.data.page(key);
        let admission = self.residency.admit(key, bounds, bounds != EMPTY, &self.data);
        if let Admission::Upload(slot) = admission {
            assert!(slot.0 < self.config.slots, "a slot is over budget");
            self.atlas.insert(slot.0, key);
        }
        *self.loads.entry(key).or_default() += u32::from(admission != Admission::Wait);
        admission
    }

    /// Uploads the changed entries, and gives a blank report for the frame.
    pub fn commit(&mut self, dirty_runs: &mut usize) -> Feedback {
        let (frame, runs) = self.residency.commit();
        let entries = self.residency.entries();
        assert!(entries.len() <= (self.config.nodes * NODE_LEN) as usize, "the table is over budget");
        self.table.resize(entries.len(), Entry { bounds: Bounds::UNKNOWN, link: Link::Node(u32::MAX) });
        *dirty_runs = runs.len();
        for run in runs.into_iter().map(|run| run.start as usize..run.end as usize) {
            assert!(run.len() <= NODE_LEN as usize);
            self.table[run.clone()].copy_from_slice(&entries[run]);
        }
        let bits = |count: u32| vec![0; count.div_ceil(32) as usize];
        Feedback { frame, slots: bits(self.config.slots), nodes: bits(self.config.nodes), ..Default::default() }
    }

    /// Walks as a ray does. Gives the entry that is missing, if any.
    pub fn walk(&self, key: PageKey, feedback: &mut Feedback) -> Option<u32> {
        let root = self.residency.roots(key.layer)[usize::from(key.level)];
        let (mut node, mut height) = (root.node, root.height);
        loop {
            let at = (key.position >> (FAN * height)) & ((1 << FAN) - 1);
            let index = node * NODE_LEN + (at.z << (2 * FAN) | at.y << FAN | at.x);
            let Entry { bounds, link } = self.table[index as usize];
            let truth = self.data.page(key);
            assert!(bounds.union(truth) == bounds, "the bounds of {key:?} are stale");
            match link {
                _ if bounds == EMPTY => return None,
                Link::Absent => return Some(index),
                Link::Slot(slot) => {
                    assert_eq!((height, self.atlas[&slot.0]), (0, key), "a slot is stale");
                    feedback.slots[slot.0 as usize / 32] |= 1 << (slot.0 % 32);
                    return None;
                }
                Link::Node(next) => {
                    feedback.nodes[next as usize / 32] |= 1 << (next % 32);
                    (node, height) = (next, height - 1);
                }
            }
        }
    }

    /// Says whether a stand-in was needed.
    fn draw(&self, key: PageKey, feedback: &mut Feedback) -> bool {
        let ancestor = |up: u8| PageKey { level: key.level + up, position: key.position >> u32::from(up), ..key };
        let ups = 0..self.levels.len() as u8 - key.level;
        let missing: Vec<_> = ups.clone().map_while(|up| self.walk(ancestor(up), feedback)).collect();
        assert!(missing.len() < ups.len() || !self.residency.has_floor(), "there is a hole at {key:?}");
        if let Some(&entry) = missing.iter().step_by(2).next_back() {
            request(feedback, entry);
        }
        !missing.is_empty()
    }

    fn wanted(&self, camera: Camera) -> Vec<PageKey> {
        let reach = camera.reach / f64::from(self.residency.coarsening()).exp2();
        let mut wanted = Vec::new();
        for (level, &pages) in self.levels.iter().enumerate() {
            let at = camera.at / f64::from(1 << level);
            let near = Region { start: (at - reach).as_uvec3(), end: (at + reach).as_uvec3() + 1 };
            // A level whose range has shrunk to less than a sample is not sampled.
            let sampled = reach > 0.05 || pages == UVec3::ONE;
            for position in near.intersection(Region::whole(pages)).positions().filter(|_| sampled) {
                wanted.extend(self.layers.iter().map(|&layer| PageKey { layer, level: level as u8, position }));
            }
        }
        wanted
    }
}

pub fn request(feedback: &mut Feedback, entry: u32) {
    match feedback.requests.iter_mut().find(|request| request.entry == entry) {
        Some(request) => request.votes += 1,
        None => feedback.requests.push(Request { entry, votes: 1 }),
    }
}
