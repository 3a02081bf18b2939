//! Runs that stop early. The command's own tests kill one, and fill the disk.

use std::fs;

use brickyard_convert::{ConvertOptions, Reduction};

use crate::support::{Folder, Watched, assert_same_stores, open};

/// A folder in which the first two of four jobs have finished.
fn stopped(mut source: Watched) -> Folder {
    let folder = Folder::new();
    source.broken_from = 1400;
    let error = folder.try_convert(&source, &ConvertOptions { threads: 1.try_into().ok(), ..Default::default() });
    assert_eq!(error.expect_err("the source is broken").to_string(), "array: it is damaged");
    assert_eq!(folder.names(), ["out.ome.zarr.brickyard-partial"]);
    folder
}

/// Gives the number of jobs that did not have to run again.
fn finish(folder: &Folder, source: &Watched, options: &ConvertOptions) -> u64 {
    let resumed_jobs = folder.try_convert(source, options).expect("it converts").resumed_jobs;
    assert_eq!(folder.names(), ["out.ome.zarr"]);
    resumed_jobs
}

fn assert_as_if_fresh(folder: &Folder, source: &Watched, options: &ConvertOptions) {
    let fresh = Folder::new();
    assert_same_stores(&*open(&folder.output()), &*fresh.convert(source, options));
}

#[test]
fn finished_jobs_are_not_read_again_whatever_the_budget() {
    let (folder, source) = (stopped(Watched::new(0)), Watched::new(0));
    let options = ConvertOptions { ram: 32 << 20, ..Default::default() };
    assert_eq!((finish(&folder, &source, &options), source.first_read()), (2, 1024));
    assert_as_if_fresh(&folder, &source, &options);
}

#[test]
fn another_source_or_other_options_start_afresh() {
    let cases = [
        (1, ConvertOptions::default()),
        (0, ConvertOptions { reduction: Some(Reduction::Mode), ..Default::default() }),
        (0, ConvertOptions { max_levels: false, ..Default::default() }),
    ];
    for (edition, options) in cases {
        let (folder, source) = (stopped(Watched::new(0)), Watched::new(edition));
        assert_eq!(finish(&folder, &source, &options), 0);
        assert_as_if_fresh(&folder, &source, &options);
    }
}

#[test]
fn a_source_without_a_stamp_starts_afresh() {
    let [mut before, mut after] = [0, 1].map(Watched::new);
    (before.stamp, after.stamp) = (None, None);
    let (folder, options) = (stopped(before), ConvertOptions::default());
    assert_eq!(finish(&folder, &after, &options), 0);
    assert_as_if_fresh(&folder, &after, &options);
}

#[test]
fn a_job_whose_shard_was_lost_runs_again() {
    let (folder, source, options) = (stopped(Watched::new(0)), Watched::new(0), ConvertOptions::default());
    fs::write(folder.find("store/1/c/0/0/0"), "cut").unwrap();
    assert_eq!(finish(&folder, &source, &options), 1);
    assert_as_if_fresh(&folder, &source, &options);
}
