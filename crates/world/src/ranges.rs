//! Hands out parts of a buffer or a file.

use std::collections::{BTreeMap, BTreeSet};

/// Best fit among the holes, in logarithmic time. The end is used last, so what is behind it can grow on demand.
#[derive(Default)]
pub(crate) struct Ranges {
    by_start: BTreeMap<u64, u64>,
    by_len: BTreeSet<(u64, u64)>,
    end: u64,
}

impl Ranges {
    /// Nothing from here on is in use.
    pub(crate) fn end(&self) -> u64 {
        self.end
    }

    /// The start of `len` units that end by `limit`.
    pub(crate) fn take(&mut self, len: u64, limit: u64) -> Option<u64> {
        let Some(&(room, start)) = self.by_len.range((len, 0)..).next() else {
            self.end = Some(self.end + len).filter(|&end| end <= limit)?;
            return Some(self.end - len);
        };
        self.close(start, room);
        if room > len {
            self.open(start + len, room - len);
        }
        Some(start)
    }

    pub(crate) fn give_back(&mut self, mut start: u64, len: u64) {
        let mut end = start + len;
        if let Some((&before, &room)) = self.by_start.range(..start).next_back().filter(|(at, n)| *at + *n == start) {
            self.close(before, room);
            start = before;
        }
        if let Some(&room) = self.by_start.get(&end) {
            self.close(end, room);
            end += room;
        }
        if end == self.end { self.end = start } else { self.open(start, end - start) }
    }

    fn open(&mut self, start: u64, len: u64) {
        self.by_start.insert(start, len);
        self.by_len.insert((len, start));
    }

    fn close(&mut self, start: u64, len: u64) {
        self.by_start.remove(&start);
        self.by_len.remove(&(len, start));
    }
}
