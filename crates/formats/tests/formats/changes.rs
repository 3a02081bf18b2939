//! An input that changes or vanishes while it is open gives its old values or an error, and never a mixture.

use std::{fs, path::Path, time::Duration};

use brickyard_pyramid::{Read, Region, Source};
use serde_json::json;
use tempfile::tempdir;

use crate::{
    stamp::{copy, edit, whole},
    support::*,
};

/// A file system's clock moves in steps.
fn let_the_clock_tick() {
    std::thread::sleep(Duration::from_millis(25));
}

/// Four chunks of this value, but the third is absent.
fn write_array(folder: &Path, value: u8) {
    let array = json!({"zarr_format": 2, "shape": [2, 8], "chunks": [2, 2], "dtype": "|u1", "compressor": null,
        "filters": null, "fill_value": 0, "order": "C", "dimension_separator": "/"});
    write(folder.join(".zarray"), array.to_string());
    ["0/0", "0/1", "0/3"].into_iter().for_each(|chunk| drop(write(folder.join(chunk), [value; 4])));
}

/// The value of each chunk that can be read.
fn chunks(source: &dyn Source) -> [Option<u8>; 4] {
    [0, 1, 2, 3].map(|x| chunk(source, x))
}

fn chunk(source: &dyn Source, x: u32) -> Option<u8> {
    let region = Region { start: [2 * x, 0, 0].into(), end: [2 * x + 2, 2, 1].into() };
    futures::executor::block_on(source.read(Read { region, ..whole(source) })).ok().map(|values| values.as_bytes()[0])
}

#[test]
fn a_store_gives_no_chunk_of_another_version_and_no_lost_one_as_absent() {
    let after = |change: &dyn Fn(&Path, &Path)| {
        let folder = tempdir().unwrap();
        let [store, other] = ["a.zarr", "b.zarr"].map(|name| folder.path().join(name));
        write_array(&store, 1);
        write_array(&other, 2);
        let source = open(&store);
        assert_eq!(chunk(&*source, 0), Some(1));
        let_the_clock_tick();
        change(&store, &other);
        chunks(&*source)
    };
    let (old, absent) = (Some(1), Some(0));
    assert_eq!(after(&|store, _| drop(write(store.join("notes.txt"), "beside"))), [old, old, absent, old]);
    assert_eq!(after(&|store, _| drop(write(store.join("0/0"), [2; 4]))), [None, old, absent, old]);
    assert_eq!(after(&|store, _| drop(write(store.join("0/1"), [2; 4]))), [old, None, absent, old]);
    assert_eq!(after(&|store, _| drop(write(store.join("0/2"), [2; 4]))), [old, old, None, old]);
    assert_eq!(after(&|store, _| fs::remove_file(store.join("0/1")).unwrap()), [old, None, None, old]);
    assert_eq!(after(&|store, _| fs::remove_dir_all(store.join("0")).unwrap()), [None; 4]);
    assert_eq!(after(&|store, _| fs::remove_dir_all(store).unwrap()), [None; 4]);
    let swap = |store: &Path, other: &Path| {
        fs::remove_dir_all(store).and_then(|()| fs::rename(other, store)).unwrap();
    };
    assert_eq!(after(&swap), [None; 4]);
}

#[test]
fn a_file_of_any_format_that_is_written_to_is_refused() {
    let folder = tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    copy(&fixture(""), folder.path());
    (0..3).for_each(|z| copy(&at("deep.png"), &at(&format!("slices/z{z}.png"))));
    let single = ["qform.nii", "mode6.mrc", "slide.svs", "imagej_one_directory.tif"].map(|name| (name, name));
    for (input, edited) in
        single.into_iter().chain([("split/a.ome.tif", "split/b.ome.tif"), ("slices", "slices/z2.png")])
    {
        let source = open(at(input));
        let_the_clock_tick();
        edit(at(edited));
        let error = reads(&*source, 0).iter().find_map(|part| read(&*source, part).err()).expect(input).to_string();
        assert!(error.contains(edited) && error.contains("has changed"), "{error}");
    }
}

#[test]
#[cfg(unix)]
fn a_file_that_is_deleted_or_replaced_stays_as_it_was() {
    let folder = tempdir().unwrap();
    let [path, other] = ["a.nii", "b.nii"].map(|name| folder.path().join(name));
    copy(&fixture("qform.nii"), &path);
    let source = open(&path);
    let before = read(&*source, &first_read(&*source)).unwrap();
    let_the_clock_tick();
    fs::rename(write(other, "another"), path).unwrap();
    assert_eq!(read(&*source, &first_read(&*source)).unwrap(), before);
}
