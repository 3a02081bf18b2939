//! A kill or a full disk at every step of every kind of write, and two processes that write at once.

use std::{
    fs,
    path::Path,
    process::{Output, Stdio},
};

use super::{has_struck, library};
use crate::{levels, support::*, worlds::write_world};

/// Runs a line with a fault at its first change to the disk, then at its second, and so on until it needs no more.
/// `prepare` comes before each run, and `check` is told whether the run succeeded.
fn sweep(folder: &Path, line: &str, prepare: impl Fn(), check: impl Fn(bool)) {
    let tools = tempfile::tempdir().expect("there is a folder");
    let library = library("disk", tools.path());
    for fault in ["FAULTY_KILL", "FAULTY_FULL"] {
        let is_last = |number: &u32| {
            prepare();
            let mut faulty = command(folder, line);
            let mut output =
                faulty.env("LD_PRELOAD", &library).env(fault, number.to_string()).output().expect("it starts");
            let (struck, succeeded) = (has_struck(&mut output), output.status.success());
            if fault == "FAULTY_FULL" && !succeeded {
                assert!(message(output).to_lowercase().contains("space"));
            }
            check(succeeded);
            assert!(struck || succeeded);
            !struck
        };
        assert!((1..).find(is_last) > Some(2), "{fault} did not strike {line}");
    }
}

/// For files that a line replaces.
fn sweep_files(folder: &Path, line: &str, names: &[&str]) {
    succeed(folder, line);
    let read = |name: &&str| fs::read(folder.join(name)).expect("it is there");
    let whole: Vec<_> = names.iter().map(read).collect();
    let prepare = || names.iter().for_each(|name| write(&folder.join(name), "old"));
    sweep(folder, line, prepare, |succeeded| {
        let mut found = names.iter().map(read).zip(&whole);
        assert!(found.all(|(found, whole)| found == *whole || (found == b"old" && !succeeded)));
    });
}

#[test]
fn pictures_depths_scenes_and_worlds_are_old_or_whole() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    write_world(folder);
    let render = "render post.bricks --size 16x16 --lighting none -o a.png --depth a.npy --save-scene a.json";
    sweep_files(folder, render, &["a.png", "a.npy", "a.json"]);
    for name in ["a.vox", "a.bricks"] {
        sweep_files(folder, &format!("convert post.bricks {name} --overwrite"), &[name]);
    }
}

#[test]
fn a_store_is_old_absent_or_whole_and_the_same_command_ends_it() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let [old, new] =
        [1, 2].map(|shift| write_raw(folder, &format!("{shift}.raw"), [80, 8, 8], |at| 3 + (blob(at) >> shift)));
    let [old, new] = [old, new].map(|input| format!("convert {input} out.ome.zarr --overwrite --threads 1"));
    let mean = || report(folder, "info out.ome.zarr --stats")["mean"].clone();
    let [old_mean, new_mean] = [&old, &new].map(|line| (succeed(folder, line), mean()).1);
    assert_ne!(old_mean, new_mean);
    sweep(
        folder,
        &new,
        || drop(succeed(folder, &old)),
        |succeeded| {
            if succeeded || folder.join("out.ome.zarr").exists() {
                let found = mean();
                assert!(found == new_mean || (found == old_mean && !succeeded));
            }
            succeed(folder, &new);
            assert!(mean() == new_mean && !folder.join("out.ome.zarr.brickyard-partial").exists());
        },
    );
}

#[test]
fn a_film_resumes_to_the_same_frames() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, line) = (folder.path(), "film post.bricks -o film --turntable --frames 2 --size 8x8 --lighting none");
    write_world(folder);
    let frames = || {
        succeed(folder, line);
        let frames = [0, 1].map(|frame| fs::read(folder.join(format!("film/frame_{frame:06}.png"))).unwrap());
        fs::remove_dir_all(folder.join("film")).map(|()| frames).unwrap()
    };
    let whole = frames();
    sweep(folder, line, || {}, |_| assert!(frames() == whole));
}

fn at_once<const N: usize>(folder: &Path, lines: [&str; N]) -> [Output; N] {
    let start = |line| command(folder, line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().expect("it starts");
    lines.map(start).map(|child| child.wait_with_output().expect("it ends"))
}

#[test]
fn processes_share_a_cache_that_is_cleared_under_them_or_was_left_by_a_kill() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    levels::write_volume(folder, 0);
    let input = format!("{} --cache-dir cache", levels::INPUT);
    let truth = picture(folder, &format!("{input} --no-cache"));
    let [one, other] = ["out", "other"].map(|name| format!("render {input} -o {name}.png --size 64x48 --mode mip"));

    let mut killed = command(folder, &one);
    let tools = tempfile::tempdir().unwrap();
    killed.env("LD_PRELOAD", library("disk", tools.path())).env("FAULTY_KILL", "4");
    assert!(has_struck(&mut killed.output().unwrap()) && !levels::cached(folder).is_empty());

    let clear = "cache --clear --cache-dir cache";
    assert!(at_once(folder, [&one, &other, &one, clear, clear]).iter().all(|output| output.status.success()));
    assert!(["out.png", "other.png"].iter().all(|name| pixels(&folder.join(name)).2 == truth));
    assert_eq!(picture(folder, &input), truth);
}

#[test]
fn two_conversions_to_one_store_leave_one_of_them_whole() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let inputs = [1, 2].map(|shift| write_raw(folder, &format!("{shift}.raw"), [200, 99, 70], |at| blob(at) >> shift));
    let means = inputs.each_ref().map(|input| report(folder, &format!("info {input} --stats"))["mean"].clone());
    let [one, other] = inputs.map(|input| format!("convert {input} out.ome.zarr --overwrite"));
    for _ in 0..5 {
        let (outputs, mean) =
            (at_once(folder, [&one, &other]), report(folder, "info out.ome.zarr --stats")["mean"].clone());
        assert!(outputs.iter().zip(&means).any(|(output, own)| output.status.success() && *own == mean));
    }
}
