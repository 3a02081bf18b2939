//! The record of finished jobs and parts, as one small file for each.
//!
//! A job's file holds the stamp that the source had before the job read it, and the lengths of the job's shards.
//! The job counts as finished only while both are still true.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, File},
    io::{self, Seek, Write},
    path::{Path, PathBuf},
};

use itertools::Itertools;

use crate::{
    ConvertError, Part, Result,
    error::{At, if_present},
    folder::locked,
    stage::{Job, Stage},
};

const MAX_NAMED_PARTS: usize = 20;

pub struct Journal {
    jobs: PathBuf,
    parts: PathBuf,
    store: PathBuf,
}

/// The sole right to write a job's shards, for as long as it is kept.
pub struct Claim {
    pub is_done: bool,
    path: PathBuf,
    file: File,
    stamp: Option<u128>,
}

impl Journal {
    pub fn new(folder: PathBuf, store: &Path) -> Result<Self> {
        let journal = Self { jobs: folder.join("jobs"), parts: folder.join("parts"), store: store.into() };
        for folder in [&journal.jobs, &journal.parts, &journal.store] {
            fs::create_dir_all(folder).at(folder)?;
        }
        Ok(journal)
    }

    pub fn claim(&self, number: usize, stage: &Stage, job: &Job) -> Result<Claim> {
        let path = self.jobs.join(number.to_string());
        let (file, stamp) = (locked(&path, File::try_lock, &self.store)?, stage.input.stamp(&job.0)?);
        let recorded = io::read_to_string(&file).unwrap_or_default();
        // Without a stamp, nothing says that the source is the one that was read.
        let is_done = stamp.is_some() && !recorded.is_empty() && recorded == self.entry(stamp, stage, job)?;
        if !is_done && !recorded.is_empty() {
            file.set_len(0).and_then(|()| file.sync_data()).at(&path)?;
        }
        Ok(Claim { is_done, path, file, stamp })
    }

    /// The job's shards must have been flushed.
    pub fn record_job(&self, claim: &Claim, stage: &Stage, job: &Job) -> Result<()> {
        let (mut file, entry) = (&claim.file, self.entry(claim.stamp, stage, job)?);
        file.rewind().and_then(|()| file.write_all(entry.as_bytes())).at(&claim.path)
    }

    pub fn record_part(&self, part: Part) -> Result<()> {
        let path = self.parts.join(part.to_string().replace('/', "-of-"));
        File::create(&path).map(drop).at(&path)
    }

    /// Checks that every part ran, and that what they wrote still stands for the source.
    pub fn check_complete(&self, stage: &Stage, output: &Path) -> Result<()> {
        let count = self.part_count(output)?;
        for (number, job) in stage.jobs().enumerate() {
            let path = self.jobs.join(number.to_string());
            let expected = self.entry(stage.input.stamp(&job.0)?, stage, &job)?;
            if if_present(fs::read(&path)).at(&path)? != Some(expected.into_bytes()) {
                let part = Part::owner(number, count);
                return Err(ConvertError::Changed { output: output.into(), input: stage.input.name.into(), part });
            }
        }
        Ok(())
    }

    /// The N for which all parts have finished.
    fn part_count(&self, output: &Path) -> Result<u32> {
        let mut finished = BTreeMap::<u32, BTreeSet<u32>>::new();
        for entry in fs::read_dir(&self.parts).at(&self.parts)? {
            if let Ok(part) = entry.at(&self.parts)?.file_name().to_string_lossy().replace("-of-", "/").parse::<Part>()
            {
                finished.entry(part.count).or_default().insert(part.number);
            }
        }
        let nearest = finished.into_iter().min_by_key(|(count, numbers)| *count as usize - numbers.len());
        let (count, numbers) = nearest.ok_or_else(|| ConvertError::NoParts(output.into()))?;
        let mut missing = (1..=count).filter(|number| !numbers.contains(number)).map(|number| Part { number, count });
        let named = missing.by_ref().take(MAX_NAMED_PARTS).join(", ");
        if named.is_empty() {
            return Ok(count);
        }
        let missing = if missing.next().is_some() { named + ", …" } else { named };
        Err(ConvertError::MissingParts { output: output.into(), missing })
    }

    fn entry(&self, stamp: Option<u128>, stage: &Stage, job: &Job) -> Result<String> {
        let length = |shard| {
            let path = stage.plan.shard_path(&self.store, shard);
            if_present(fs::metadata(&path)).at(&path).map(|found| found.map_or(0, |found| found.len()))
        };
        let lengths: Vec<u64> = stage.shards(job).map(length).try_collect()?;
        Ok(format!("{stamp:x?} {lengths:?}\n"))
    }
}
