//! Puts a world's blocks under the residency policy that all renderers share.
//!
//! Rays read the world's own table, so what they mark is translated into the policy's entries here. Blocks differ in
//! size, so the pool always runs out before the policy's slots do.

use std::collections::BTreeSet;

use brickyard_pyramid::{LayerId, PageKey, Region};
use brickyard_residency::{Admission, Bounds, Config, Content, Feedback, Link, Request, Residency, Slot};
use glam::{DVec3, UVec3};
use rustc_hash::FxHashMap;

use super::{blocks::Blocks, marks::Report};
use crate::{
    error::{Result, WorldError},
    store::Store,
    voxels::{BlockKey, Grid},
};

pub(super) const LAYER: LayerId = LayerId(0);
const FAN: u32 = 3;

/// An edit can fill any block, so the policy is never told that one is empty. Rays just do not ask for those.
pub(super) struct Anything;

impl Content for Anything {
    fn bounds(&self, _: LayerId, _: u8, _: Region) -> Bounds {
        Bounds::UNKNOWN
    }

    fn is_visible(&self, _: LayerId, _: Bounds) -> bool {
        true
    }
}

pub(super) fn block_of(page: PageKey) -> BlockKey {
    BlockKey::new(page.level.into(), page.position.as_ivec3())
}

pub(super) struct Policy {
    pub(super) residency: Residency,
    /// The block in each slot.
    owners: FxHashMap<Slot, BlockKey>,
    /// Blocks that an edit made resident, and that have no slot until rays ask for them. They are evicted first.
    loose: BTreeSet<BlockKey>,
}

/// A report in the policy's terms.
pub(super) struct Heard {
    pub(super) feedback: Feedback,
    /// Blocks that have a slot but were pushed out of the pool, and that the policy will therefore not ask for.
    pub(super) lost: Vec<BlockKey>,
    pub(super) used_bytes: u64,
}

impl Policy {
    pub(super) fn new(blocks: &Blocks) -> Result<Self> {
        let grid = &blocks.table.grid;
        let config = Config { fan: UVec3::splat(FAN), nodes: u32::MAX >> (3 * FAN), slots: grid.len() as u32 };
        let (mut residency, levels) = (Residency::new(config), grid.levels.iter().map(|level| level.blocks.as_uvec3()));
        let added = residency.add_layer(LAYER, &levels.collect::<Vec<_>>(), &Anything);
        added.map_err(|_| WorldError::Limit("the world has too many levels".into()))?;
        Ok(Self { residency, owners: FxHashMap::default(), loose: blocks.residents.keys().copied().collect() })
    }

    /// The finest entry that covers a block. `enter` is told the nodes on the way.
    fn find(&self, key: BlockKey, mut enter: impl FnMut(u32)) -> (u32, Link) {
        let root = self.residency.roots(LAYER)[key.level()];
        let (mut node, mut height) = (root.node, root.height);
        loop {
            enter(node);
            let at = (key.position().as_uvec3() >> (FAN * height)) & ((1 << FAN) - 1);
            let entry = ((node << FAN | at.z) << FAN | at.y) << FAN | at.x;
            match self.residency.entries()[entry as usize].link {
                Link::Node(below) => (node, height) = (below, height - 1),
                link => return (entry, link),
            }
        }
    }

    pub(super) fn hear(&self, report: &Report, store: &mut Store, blocks: &Blocks, eye: DVec3) -> Heard {
        let set = |bits: &mut Vec<u32>, bit: u32| {
            bits.resize(bits.len().max(bit as usize / 32 + 1), 0);
            bits[bit as usize / 32] |= 1 << (bit % 32);
        };
        let mut heard =
            Heard { feedback: Feedback { frame: report.frame, ..Default::default() }, lost: Vec::new(), used_bytes: 0 };
        let mut requests = FxHashMap::<u32, u32>::default();
        for key in report.blocks.iter().filter_map(|&index| blocks.table.grid.key(index)) {
            if !store.is_filled(key) {
                continue;
            }
            // What is in view is what game logic is likely to ask about.
            store.touch(key);
            let resident = blocks.residents.get(&key);
            heard.used_bytes += resident.map_or(0, |resident| resident.live_bytes());
            match self.find(key, |node| set(&mut heard.feedback.nodes, node)) {
                (_, Link::Slot(Slot(slot))) => {
                    set(&mut heard.feedback.slots, slot);
                    heard.lost.extend(resident.is_none().then_some(key));
                }
                (entry, _) => _ = requests.insert(entry, area(&store.grid, key, eye)),
            }
        }
        heard.feedback.requests = requests.into_iter().map(|(entry, votes)| Request { entry, votes }).collect();
        // So the policy knows that the view is incomplete, and coarsens it if they find no room.
        heard.feedback.dropped = heard.lost.len() as u32;
        heard
    }

    /// Ends the load of a block. One that is not resident is empty, or found no room.
    pub(super) fn admit(&mut self, key: BlockKey, is_resident: bool) {
        let page = PageKey { layer: LAYER, level: key.level() as u8, position: key.position().as_uvec3() };
        let takes_slot = is_resident || self.residency.is_floor(page);
        if let Admission::Upload(slot) = self.residency.admit(page, Bounds::UNKNOWN, takes_slot, &Anything) {
            self.owners.insert(slot, key);
            self.loose.remove(&key);
        } else if is_resident {
            self.tolerate(key);
        }
    }

    /// Notes a block that became resident unasked.
    pub(super) fn tolerate(&mut self, key: BlockKey) {
        if !matches!(self.find(key, |_| {}).1, Link::Slot(_)) {
            self.loose.insert(key);
        }
    }

    /// The block to evict next, unless all are in use.
    pub(super) fn victim(&mut self) -> Option<BlockKey> {
        self.loose.pop_first().or_else(|| self.owners.remove(&self.residency.evict()?))
    }
}

/// A measure of a block's area on screen.
fn area(grid: &Grid, key: BlockKey, eye: DVec3) -> u32 {
    let region = grid.region(key);
    let distance = eye.distance_squared((region.min + region.max).as_dvec3() / 2.0);
    (65536.0 * f64::from(region.size().x).powi(2) / distance.max(1.0)) as u32
}
