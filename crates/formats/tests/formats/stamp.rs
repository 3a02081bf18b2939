//! A stamp stays the same until the values of its region may have changed.

use std::{fs, path::Path};

use brickyard_formats::{ByteOrder, OpenOptions, RawLayout};
use brickyard_pyramid::{Read, Region, SampleType, Source};
use futures::executor::block_on;
use glam::UVec3;
use serde_json::json;
use tempfile::tempdir;

use crate::support::*;

pub fn whole(source: &dyn Source) -> Read {
    let metadata = source.metadata();
    Read { level: 0, time: 0, channels: 0..metadata.channels.len() as u32, region: Region::whole(metadata.extent()) }
}

fn stamp(source: &dyn Source, read: &Read) -> u128 {
    let before = source.bytes_read();
    let stamp = block_on(source.stamp(read.clone())).unwrap().unwrap();
    assert_eq!(source.bytes_read(), before);
    stamp
}

fn fresh(path: impl AsRef<Path>, options: &OpenOptions) -> u128 {
    let source = try_open(path, options).unwrap();
    stamp(&*source, &whole(&*source))
}

/// The edit that is hardest to see: in place, of the same size, and with the modification time put back.
pub fn edit(path: impl AsRef<Path>) {
    let modified = fs::metadata(&path).unwrap().modified().unwrap();
    fs::write(&path, fs::read(&path).unwrap()).unwrap();
    if cfg!(unix) {
        fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
    }
}

pub fn copy(from: &Path, to: &Path) {
    if from.is_dir() {
        fs::read_dir(from).unwrap().map(Result::unwrap).for_each(|at| copy(&at.path(), &to.join(at.file_name())));
    } else {
        write(to, fs::read(from).unwrap());
    }
}

#[test]
fn an_edit_to_any_file_of_any_format_changes_the_stamp() {
    let folder = tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    copy(&fixture(""), folder.path());
    for z in 0..3 {
        copy(&at("deep.png"), &at(&format!("slices/z{z}.png")));
        copy(&at(&format!("dicom/tilted{z}.dcm")), &at(&format!("series/{z}.dcm")));
    }
    let single = ["qform.nii", "lps.nrrd", "mode6.mrc", "deep.png", "slide.svs", "imagej_one_directory.tif"];
    let spread = [
        ("pair.hdr.gz", "pair.img.gz"),
        ("split/a.ome.tif", "split/b.ome.tif"),
        ("slices", "slices/z2.png"),
        ("series", "series/1.dcm"),
    ];
    for (input, edited) in single.map(|name| (name, name)).into_iter().chain(spread) {
        let source = open(at(input));
        let before = stamp(&*source, &whole(&*source));
        assert_eq!(fresh(at(input), &OpenOptions::default()), before, "{input}");
        edit(at(edited));
        assert_ne!(stamp(&*source, &whole(&*source)), before, "{input}");
        assert_ne!(fresh(at(input), &OpenOptions::default()), before, "{input}");
    }
}

#[test]
fn a_zarr_stamp_follows_the_chunks_of_its_region_and_the_metadata() {
    let folder = tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    let array = json!({"zarr_format": 2, "shape": [2, 6], "chunks": [2, 2], "dtype": "|u1", "compressor": null,
        "filters": null, "fill_value": 0, "order": "C"});
    write(at(".zarray"), array.to_string());
    write(at("0.0"), [1; 4]);
    // The second region is not aligned with the chunks.
    let stamps = || {
        let source = open(folder.path());
        let part = |start, end| Region { start: UVec3::new(start, 0, 0), end: UVec3::new(end, 2, 1) };
        [part(0, 2), part(1, 3), part(4, 6)].map(|region| stamp(&*source, &Read { region, ..whole(&*source) }))
    };
    let changed_by = |change: &dyn Fn()| {
        let before = stamps();
        change();
        let after = stamps();
        [0, 1, 2].map(|index| before[index] != after[index])
    };
    assert_eq!(changed_by(&|| {}), [false; 3]);
    assert_eq!(changed_by(&|| edit(at("0.0"))), [true, true, false]);
    assert_eq!(changed_by(&|| drop(write(at("0.1"), [2; 4]))), [false, true, false]);
    assert_eq!(changed_by(&|| fs::remove_file(at("0.0")).unwrap()), [true, true, false]);
    assert_eq!(changed_by(&|| edit(at(".zarray"))), [true; 3]);
}

#[test]
fn a_shard_that_appears_is_noticed_and_a_stale_reader_is_told_apart() {
    let folder = tempdir().unwrap();
    crate::zarr::write_sharded(folder.path(), "end", 8);
    let stale = open(folder.path());
    let (first, last) = (first_read(&*stale), reads(&*stale, 0).pop().unwrap());
    let before = [&first, &last].map(|read| stamp(&*stale, read));
    read(&*stale, &last).unwrap();
    copy(&folder.path().join("c/0/0"), &folder.path().join("c/0/1"));
    assert_eq!(stamp(&*stale, &first), before[0]);
    let (seen_stale, seen_fresh) = (stamp(&*stale, &last), stamp(&*open(folder.path()), &last));
    assert!(seen_stale != before[1] && seen_fresh != before[1] && seen_stale != seen_fresh);
}

#[test]
fn the_stamp_depends_on_what_is_opened_but_not_on_how_it_is_spelled_or_placed() {
    let (slide, plain) = (fixture("slide.svs"), OpenOptions::default());
    let placed = OpenOptions { spacing: Some([2.0; 3].into()), flip: glam::BVec3::TRUE, ..plain.clone() };
    assert_eq!(fresh(fixture("split/../slide.svs"), &placed), fresh(&slide, &plain));
    assert_ne!(fresh(&slide, &picking("label")), fresh(&slide, &picking("1")));

    let folder = tempdir().unwrap();
    let path = write(folder.path().join("values.raw"), [0; 16]);
    let raw = |sample_type, byte_order, axes: &str| {
        let raw = Some(RawLayout { shape: vec![2, 2, 2], sample_type, byte_order, offset: 0 });
        fresh(&path, &OpenOptions { raw, axes: Some(axes.into()), ..plain.clone() })
    };
    let usual = raw(SampleType::U16, ByteOrder::Little, "zyx");
    assert_ne!(raw(SampleType::I16, ByteOrder::Little, "zyx"), usual);
    assert_ne!(raw(SampleType::U16, ByteOrder::Big, "zyx"), usual);
    assert_ne!(raw(SampleType::U16, ByteOrder::Little, "xyz"), usual);
}
