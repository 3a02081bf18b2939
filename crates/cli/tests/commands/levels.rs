//! Levels that a file lacks, and the cache that keeps them.

use std::{fs, path::Path};

use crate::support::*;

/// Just too large to read at once.
pub const INPUT: &str = "data/a.raw --shape 260,256,256 --dtype float32 --scene s.json";

pub fn write_volume(folder: &Path, shift: u32) {
    let voxel = |at: u32| f32::from(blob([(at % 256 + shift) / 4, at / 256 % 256 / 4, at / 65536 / 4]));
    write(&folder.join("data/a.raw"), bytemuck::cast_slice(&(0..260 << 16).map(voxel).collect::<Vec<_>>()));
    write(&folder.join("s.json"), r#"{"camera": {"eye": [400, 300, -400]}, "channels": [{"window": [0, 255]}]}"#);
}

pub fn cached(folder: &Path) -> Vec<fs::DirEntry> {
    fs::read_dir(folder.join("cache/brickyard-levels-1")).expect("there is a cache").flatten().collect()
}

#[test]
fn derived_levels_are_kept_checked_and_cleared() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    write_volume(folder, 0);
    let with_cache = format!("{INPUT} --cache-dir cache");
    let truth = picture(folder, &format!("{with_cache} --no-cache"));
    assert!(!folder.join("cache").exists());
    assert_eq!(picture(folder, &with_cache), truth);
    assert_eq!(fs::read_dir(folder.join("data")).unwrap().count(), 1);
    #[cfg(unix)]
    for path in cached(folder).iter().map(fs::DirEntry::path).chain([folder.join("cache/brickyard-levels-1")]) {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o077, 0);
    }

    // Only the preview is read again.
    let again = report(folder, &format!("bench {with_cache} --size 64x48 --mode mip --frames 1"));
    assert!(again["bytes_read"].as_u64().unwrap() < 8 << 20, "{again}");

    for entry in cached(folder) {
        let mut bytes = fs::read(entry.path()).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        fs::write(entry.path(), bytes).unwrap();
    }
    assert_eq!(picture(folder, &with_cache), truth);

    write_volume(folder, 50);
    let edited = picture(folder, &with_cache);
    assert!(edited != truth && edited == picture(folder, &format!("{INPUT} --no-cache")));

    write(&folder.join("cache/notes.txt"), "not ours");
    succeed(folder, "cache --clear --cache-dir cache");
    assert!(cached(folder).is_empty() && folder.join("cache/notes.txt").exists());
}

#[test]
fn a_cache_that_is_too_small_is_reported_and_never_overrun() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let line = format!("render {INPUT} -o out.png --size 64x48 --cache-dir cache --cache-size 2MiB");
    for shift in [0, 20, 40] {
        write_volume(folder, shift);
        let output = run(folder, &line);
        assert!(output.status.success() && String::from_utf8_lossy(&output.stderr).contains("raise --cache-size"));
        let size: u64 = cached(folder).iter().map(|entry| entry.metadata().unwrap().len()).sum();
        assert!((1..=2 << 20).contains(&size), "{size}");
    }
    assert!(
        message(run(folder, &format!("render {INPUT} -o out.png --cache-dir s.json"))).contains("cannot hold a cache")
    );
}
