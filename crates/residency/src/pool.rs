//! A fixed number of places, of which the one unused for longest is reclaimed first.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, VecDeque},
};

use lru::LruCache;
use rustc_hash::FxBuildHasher;

/// Each occupied place is either busy or idle. Only a change between the two costs any work.
pub(crate) struct Pool<T> {
    capacity: u32,
    owners: Vec<Option<T>>,
    /// Lowest first, so that the memory behind the pool can grow on demand.
    vacant: BinaryHeap<Reverse<u32>>,
    words: Vec<Word>,
    /// With the frame in which each fell out of use.
    idle: LruCache<u32, u64, FxBuildHasher>,
    /// Places that stay busy until rays have had a frame in which to use them.
    holds: VecDeque<(u64, u32)>,
    /// Changes between busy and idle so far.
    pub(crate) transitions: u64,
}

/// One bit for each of 32 places.
#[derive(Clone, Copy, Default)]
struct Word {
    occupied: u32,
    busy: u32,
    held: u32,
    pinned: u32,
}

fn locate(place: u32) -> (usize, u32) {
    (place as usize / 32, 1 << (place % 32))
}

impl<T> Pool<T> {
    pub(crate) fn new(capacity: u32) -> Self {
        Self {
            capacity,
            owners: Vec::new(),
            vacant: BinaryHeap::new(),
            words: Vec::new(),
            idle: LruCache::unbounded_with_hasher(FxBuildHasher),
            holds: VecDeque::new(),
            transitions: 0,
        }
    }

    pub(crate) fn capacity(&self) -> u32 {
        self.capacity
    }

    /// One past the highest place ever handed out.
    fn high_water(&self) -> u32 {
        self.owners.len() as u32
    }

    pub(crate) fn occupied(&self) -> u32 {
        (self.owners.len() - self.vacant.len()) as u32
    }

    pub(crate) fn busy(&self) -> u32 {
        self.occupied() - self.idle.len() as u32
    }

    pub(crate) fn is_full(&self) -> bool {
        self.occupied() == self.capacity
    }

    /// The occupied places, with their owners and whether they are busy.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (u32, &T, bool)> {
        let occupied = (0..).zip(&self.owners).filter_map(|(place, owner)| Some((place, owner.as_ref()?)));
        occupied.map(|(place, owner)| (place, owner, self.words[locate(place).0].busy & locate(place).1 != 0))
    }

    pub(crate) fn get(&self, place: u32) -> Option<&T> {
        self.owners.get(place as usize)?.as_ref()
    }

    /// Takes a vacant place, held for `frame`. The pool must not be full.
    pub(crate) fn insert(&mut self, owner: T, frame: u64) -> u32 {
        let place = self.vacant.pop().map_or(self.high_water(), |Reverse(place)| place);
        if place == self.high_water() {
            self.owners.push(None);
            self.words.resize(self.owners.len().div_ceil(32), Word::default());
        }
        self.owners[place as usize] = Some(owner);
        let (word, bit) = locate(place);
        self.words[word].occupied |= bit;
        self.hold(place, frame);
        place
    }

    pub(crate) fn remove(&mut self, place: u32) -> Option<T> {
        let owner = self.owners.get_mut(place as usize)?.take()?;
        let (word, bit) = locate(place);
        let Word { occupied, busy, held, pinned } = &mut self.words[word];
        for bits in [occupied, busy, held, pinned] {
            *bits &= !bit;
        }
        self.idle.pop(&place);
        self.vacant.push(Reverse(place));
        Some(owner)
    }

    /// Keeps a place busy at least until `frame` is reported on.
    pub(crate) fn hold(&mut self, place: u32, frame: u64) {
        let (word, bit) = locate(place);
        let word = &mut self.words[word];
        if word.held & bit == 0 {
            self.holds.push_back((frame, place));
            self.idle.pop(&place);
        }
        word.held |= bit;
        word.busy |= bit;
    }

    /// Keeps a busy place busy until it is removed.
    pub(crate) fn pin(&mut self, place: u32) {
        let (word, bit) = locate(place);
        self.words[word].pinned |= bit;
    }

    pub(crate) fn unpin_all(&mut self) {
        self.words.iter_mut().for_each(|word| word.pinned = 0);
    }

    /// Takes in which places `frame` used, one bit each.
    pub(crate) fn observe(&mut self, frame: u64, used: &[u32]) {
        while let Some((_, place)) = self.holds.pop_front_if(|(since, _)| *since <= frame) {
            let (word, bit) = locate(place);
            self.words[word].held &= !bit;
        }
        for (index, word) in self.words.iter_mut().enumerate() {
            let busy = (used.get(index).unwrap_or(&0) | word.held | word.pinned) & word.occupied;
            let mut changed = busy ^ word.busy;
            word.busy = busy;
            while changed != 0 {
                let place = index as u32 * 32 + changed.trailing_zeros();
                changed &= changed - 1;
                self.transitions += 1;
                if self.idle.pop(&place).is_none() {
                    self.idle.put(place, frame);
                }
            }
        }
    }

    /// The place idle for longest, if it has been so since `frame` or before.
    pub(crate) fn idle_since(&self, frame: u64) -> Option<u32> {
        self.idle.peek_lru().filter(|(_, since)| **since <= frame).map(|(place, _)| *place)
    }
}
