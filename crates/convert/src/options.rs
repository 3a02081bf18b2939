//! What the caller can choose.

use std::{
    fmt,
    num::NonZeroUsize,
    ops::Range,
    str::FromStr,
    sync::{Arc, atomic::AtomicBool},
};

use brickyard_pyramid::Reduction;

/// How to convert. Of these, only `reduction` and `max_levels` change the output.
#[derive(Clone, Debug)]
pub struct ConvertOptions {
    /// The most bytes of data to hold in memory.
    pub ram: u64,
    /// The most threads that read and compress. The default is one for each core, and more for a remote source.
    pub threads: Option<NonZeroUsize>,
    /// How levels are made. The default is the mode for 64-bit integers, which hold labels, and otherwise the mean.
    pub reduction: Option<Reduction>,
    /// Whether a volume that is reduced by mean also gets max levels from 4× down, which other readers ignore.
    pub max_levels: bool,
    /// Whether a Zarr store at the output's path is replaced, once the new one is whole.
    pub overwrite: bool,
    /// How much of the conversion this call does.
    pub work: Work,
    /// Setting it, from any thread, ends the conversion with [`Stopped`](crate::ConvertError::Stopped).
    pub stop: Arc<AtomicBool>,
}

impl Default for ConvertOptions {
    fn default() -> Self {
        Self {
            ram: 2 << 30,
            threads: None,
            reduction: None,
            max_levels: true,
            overwrite: false,
            work: Work::Whole,
            stop: Arc::default(),
        }
    }
}

/// A share of a conversion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    /// All of it.
    Whole,
    /// One of several parts, which may run at once on machines that share a file system.
    Part(Part),
    /// The step after the parts, which checks them, adds the coarsest levels and puts the output in place.
    Finish,
}

/// Part I of N, counted from 1 and written `I/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub(crate) number: u32,
    pub(crate) count: u32,
}

impl Part {
    pub(crate) const ONLY: Self = Self { number: 1, count: 1 };

    /// `None` unless `number` is from 1 to `count`.
    pub fn new(number: u32, count: u32) -> Option<Self> {
        (1..=count).contains(&number).then_some(Self { number, count })
    }

    /// Its run of so many things, for work in which neighbours are cheaper together.
    pub fn share_of(self, things: u32) -> Range<u32> {
        let end_of = |part: u32| (u64::from(things) * u64::from(part) / u64::from(self.count)) as u32;
        end_of(self.number - 1)..end_of(self.number)
    }

    /// Jobs are dealt out in turn, so that every part gets some of the dense and some of the empty regions.
    pub(crate) fn owner(job: usize, count: u32) -> Self {
        Self { number: (job % count as usize) as u32 + 1, count }
    }
}

impl FromStr for Part {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let part =
            text.split_once('/').and_then(|(number, count)| Self::new(number.parse().ok()?, count.parse().ok()?));
        part.ok_or_else(|| "a part is written I/N, with I from 1 to N".into())
    }
}

impl fmt::Display for Part {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.number, self.count)
    }
}
