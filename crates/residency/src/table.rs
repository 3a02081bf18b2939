//! The sparse page table: one tree of equal nodes for each level of each layer.

use std::{collections::BTreeMap, ops::Range};

use brickyard_pyramid::{Bounds, LayerId, PageKey, Region};
use glam::UVec3;

use crate::pool::Pool;

/// A place for one page in the atlas.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot(pub u32);

/// What an entry points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// Nothing: only the bounds are known.
    Absent,
    /// A resident page.
    Slot(Slot),
    /// A node with finer entries.
    Node(u32),
}

/// What is known about one page, or about a block of them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    /// They outlive eviction.
    pub bounds: Bounds,
    /// Where to look next.
    pub link: Link,
}

/// The pages that one entry stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block {
    /// The page at its low corner.
    pub first: PageKey,
    /// The number of nodes between the entry and single pages.
    pub height: u32,
}

/// Where a walk of one level starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Root {
    /// The top node.
    pub node: u32,
    /// The [height](Block::height) of that node's entries.
    pub height: u32,
    /// The level's number of pages.
    pub pages: UVec3,
}

/// What the owner of the data knows about it without loading it.
pub trait Content {
    /// Bounds on a box of pages, however loose.
    fn bounds(&self, layer: LayerId, level: u8, pages: Region) -> Bounds;
    /// Whether values within these bounds can show in the picture.
    fn is_visible(&self, layer: LayerId, bounds: Bounds) -> bool;
    /// Names the group of pages that share their stored chunks with this one, and so should be loaded with it.
    fn sweep(&self, _page: PageKey) -> UVec3 {
        UVec3::ZERO
    }
}

/// Every place is taken by something in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Full;

pub(crate) struct Node {
    /// The block of its first entry.
    first: Block,
    /// The entry that links to it.
    parent: Option<u32>,
    /// The first frame that could see it.
    born: u64,
}

pub(crate) struct Table {
    /// A node has `1 << fan` entries along each axis.
    fan: UVec3,
    entries: Vec<Entry>,
    pub(crate) nodes: Pool<Node>,
    /// Each slot is owned by an entry.
    pub(crate) slots: Pool<u32>,
    layers: Vec<Option<Vec<Root>>>,
    /// The changed entries of each node, lowest nodes first so that one sweep carries bounds up to the roots.
    dirty: BTreeMap<(u32, u32), Range<u32>>,
    /// The frame that will first see changes made now.
    pub(crate) frame: u64,
    /// Whatever has been idle since this frame may be evicted.
    pub(crate) evictable_since: u64,
    pub(crate) evictions: u64,
}

impl Table {
    pub(crate) fn new(fan: UVec3, nodes: u32, slots: u32) -> Self {
        Self {
            fan,
            entries: Vec::new(),
            nodes: Pool::new(nodes),
            slots: Pool::new(slots),
            layers: Vec::new(),
            dirty: BTreeMap::new(),
            frame: 1,
            evictable_since: 0,
            evictions: 0,
        }
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub(crate) fn entry(&self, index: u32) -> Entry {
        self.entries[index as usize]
    }

    pub(crate) fn roots(&self, layer: LayerId) -> &[Root] {
        self.layers.get(usize::from(layer.0)).and_then(Option::as_deref).unwrap_or_default()
    }

    fn node_len(&self) -> u32 {
        1 << self.fan.element_sum()
    }

    fn entries_of(&self, node: u32) -> Range<u32> {
        node * self.node_len()..(node + 1) * self.node_len()
    }

    pub(crate) fn vacant_layer(&self) -> LayerId {
        LayerId(self.layers.iter().position(Option::is_none).unwrap_or(self.layers.len()) as u16)
    }

    pub(crate) fn add_layer(&mut self, layer: LayerId, levels: &[UVec3], content: &impl Content) -> Result<(), Full> {
        let index = usize::from(layer.0);
        self.layers.resize(self.layers.len().max(index + 1), None);
        self.layers[index] = Some(Vec::new());
        for (level, &pages) in levels.iter().enumerate() {
            let height = root_height(pages, self.fan);
            let first = Block { first: PageKey { layer, level: level as u8, position: UVec3::ZERO }, height };
            let node = self.add_node(first, None, pages, content).inspect_err(|_| self.remove_layer(layer))?;
            self.nodes.pin(node);
            self.layers[index].get_or_insert_default().push(Root { node, height, pages });
        }
        Ok(())
    }

    pub(crate) fn remove_layer(&mut self, layer: LayerId) {
        for root in self.layers[usize::from(layer.0)].take().unwrap_or_default() {
            self.remove_node(root.node);
        }
    }

    /// The pages of a block, of a level with this many.
    pub(crate) fn pages_of(&self, block: Block, pages: UVec3) -> Region {
        let start = block.first.position;
        Region { start, end: start.saturating_add(UVec3::ONE << (self.fan * block.height)).min(pages) }
    }

    /// The block of an entry as `frame` saw it, unless its node has been replaced since.
    pub(crate) fn block(&self, index: u32, frame: u64) -> Option<Block> {
        let node = self.nodes.get(index / self.node_len()).filter(|node| node.born <= frame)?;
        Some(self.sibling(node.first, index % self.node_len()))
    }

    fn sibling(&self, mut block: Block, offset: u32) -> Block {
        let shifts = UVec3::new(0, self.fan.x, self.fan.x + self.fan.y);
        let place = (UVec3::splat(offset) >> shifts) & ((UVec3::ONE << self.fan) - 1);
        block.first.position += place << (self.fan * block.height);
        block
    }

    /// The entries from the root down toward a page, with their heights.
    fn path(&self, key: PageKey) -> impl Iterator<Item = (u32, u32)> {
        let within = move |node: u32, height: u32| {
            let at = (key.position >> (self.fan * height)) & ((UVec3::ONE << self.fan) - 1);
            (node * self.node_len() + (((at.z << self.fan.y | at.y) << self.fan.x) | at.x), height)
        };
        let root = self.roots(key.layer).get(usize::from(key.level));
        std::iter::successors(root.map(|root| within(root.node, root.height)), move |&(index, height)| {
            if let Link::Node(node) = self.entry(index).link { Some(within(node, height - 1)) } else { None }
        })
    }

    /// The finest entry that covers a page, and its height.
    pub(crate) fn find(&self, key: PageKey) -> Option<(u32, u32)> {
        self.path(key).last()
    }

    /// Keeps what leads to an entry, and its slot, from eviction until rays have had a chance to use them.
    pub(crate) fn hold(&mut self, index: u32, pin: bool) {
        if let Link::Slot(Slot(slot)) = self.entry(index).link {
            self.slots.hold(slot, self.frame);
            if pin {
                self.slots.pin(slot);
            }
        }
        let mut next = Some(index);
        while let Some(node) = next.map(|index| index / self.node_len()) {
            self.nodes.hold(node, self.frame);
            if pin {
                self.nodes.pin(node);
            }
            next = self.nodes.get(node).and_then(|node| node.parent);
        }
    }

    /// Gives an absent block a node of finer entries.
    pub(crate) fn split(&mut self, index: u32, content: &impl Content) -> Result<(), Full> {
        let Block { first, height } = self.block(index, self.frame).ok_or(Full)?;
        let pages = self.roots(first.layer)[usize::from(first.level)].pages;
        self.hold(index, false);
        let node = self.add_node(Block { first, height: height - 1 }, Some(index), pages, content)?;
        self.set(index, Entry { link: Link::Node(node), ..self.entry(index) });
        Ok(())
    }

    /// Splits blocks until a page has an entry of its own, and gives that.
    pub(crate) fn reach(&mut self, key: PageKey, content: &impl Content) -> Option<u32> {
        loop {
            match self.find(key)? {
                (entry, 0) => return Some(entry),
                (entry, _) => self.split(entry, content).ok()?,
            }
        }
    }

    /// Drops all that is known about a page, or about the block that stands for it.
    pub(crate) fn forget(&mut self, key: PageKey) {
        if let Some((entry, _)) = self.find(key) {
            self.unlink(entry);
            self.set_bounds(entry, Bounds::UNKNOWN);
        }
    }

    /// Leaves only the roots pinned.
    pub(crate) fn unpin(&mut self) {
        self.slots.unpin_all();
        self.nodes.unpin_all();
        self.layers.iter().flatten().flatten().for_each(|root| self.nodes.pin(root.node));
    }

    /// The pages of every layer's coarsest level.
    pub(crate) fn floors(&self) -> impl Iterator<Item = PageKey> {
        let layers = self
            .layers
            .iter()
            .zip(0..)
            .filter_map(|(roots, id)| Some((roots.as_ref()?.iter().zip(0..).last()?, LayerId(id))));
        layers.flat_map(|((root, level), layer)| {
            Region::whole(root.pages).positions().map(move |position| PageKey { layer, level, position })
        })
    }

    /// Frees the slot that has been unused longest.
    pub(crate) fn evict(&mut self) -> Result<Slot, Full> {
        let victim = self.slots.idle_since(self.evictable_since).ok_or(Full)?;
        self.unlink(*self.slots.get(victim).ok_or(Full)?);
        Ok(Slot(victim))
    }

    /// The first frame that could see a layer.
    pub(crate) fn birth(&self, layer: LayerId) -> Option<u64> {
        Some(self.nodes.get(self.roots(layer).first()?.node)?.born)
    }

    /// Gives an absent page a slot.
    pub(crate) fn assign(&mut self, index: u32) -> Result<Slot, Full> {
        if self.slots.is_full() {
            self.evict()?;
        }
        let slot = Slot(self.slots.insert(index, self.frame));
        self.set(index, Entry { link: Link::Slot(slot), ..self.entry(index) });
        Ok(slot)
    }

    pub(crate) fn set_bounds(&mut self, index: u32, bounds: Bounds) {
        self.set(index, Entry { bounds, ..self.entry(index) });
    }

    /// Brings the bounds of blocks up to date, and returns the runs of entries changed since the last call.
    pub(crate) fn flush(&mut self) -> Vec<Range<u32>> {
        let mut changed = Vec::new();
        while let Some(((_, node), entries)) = self.dirty.pop_first() {
            changed.push(entries);
            let Some(parent) = self.nodes.get(node).and_then(|node| node.parent) else { continue };
            let bounds = self.entries_of(node).map(|index| self.entry(index).bounds);
            self.set_bounds(parent, bounds.fold(Bounds::NOTHING, Bounds::union));
        }
        changed
    }

    fn set(&mut self, index: u32, entry: Entry) {
        if std::mem::replace(&mut self.entries[index as usize], entry) == entry {
            return;
        }
        let node = index / self.node_len();
        if let Some(owner) = self.nodes.get(node) {
            let run = self.dirty.entry((owner.first.height, node)).or_insert(index..index);
            *run = run.start.min(index)..run.end.max(index + 1);
        }
    }

    fn add_node(
        &mut self,
        first: Block,
        parent: Option<u32>,
        pages: UVec3,
        content: &impl Content,
    ) -> Result<u32, Full> {
        if self.nodes.is_full() {
            let victim = self.nodes.idle_since(self.evictable_since).ok_or(Full)?;
            self.unlink(self.nodes.get(victim).and_then(|node| node.parent).ok_or(Full)?);
        }
        let node = self.nodes.insert(Node { first, parent, born: self.frame }, self.frame);
        let outside = Entry { bounds: Bounds::NOTHING, link: Link::Absent };
        let entries = self.entries_of(node);
        self.entries.resize(self.entries.len().max(entries.end as usize), outside);
        for index in entries.clone() {
            let region = self.pages_of(self.sibling(first, index - entries.start), pages);
            self.entries[index as usize] = match region.count() {
                0 => outside,
                _ => Entry { bounds: content.bounds(first.first.layer, first.first.level, region), ..outside },
            };
        }
        self.dirty.insert((first.height, node), entries);
        Ok(node)
    }

    /// Evicts whatever an entry links to. Its bounds stay.
    fn unlink(&mut self, index: u32) {
        let entry = self.entry(index);
        match entry.link {
            Link::Absent => return,
            Link::Slot(Slot(slot)) => {
                self.slots.remove(slot);
                self.evictions += 1;
            }
            Link::Node(node) => self.remove_node(node),
        }
        self.set(index, Entry { link: Link::Absent, ..entry });
    }

    fn remove_node(&mut self, node: u32) {
        if let Some(removed) = self.nodes.remove(node) {
            self.dirty.remove(&(removed.first.height, node));
        }
        self.entries_of(node).for_each(|index| self.unlink(index));
    }
}

/// The height of the entries in the root of a level with this many pages.
pub(crate) fn root_height(pages: UVec3, fan: UVec3) -> u32 {
    let nodes_deep = |axis: usize| (u32::BITS - (pages[axis] - 1).leading_zeros()).div_ceil(fan[axis].max(1));
    (0..3).map(nodes_deep).fold(1, u32::max) - 1
}
