//! `brickyard convert` as users run it. The limits that stand in for a kill and a full disk need a Unix shell.

#![cfg(unix)]

use std::{
    fs,
    os::unix::process::ExitStatusExt,
    path::Path,
    process::{Command, Output},
};

use nix::sys::resource::{UsageWho, getrusage};
use serde_json::Value;

const CONVERT: &str = "convert in.nrrd out.ome.zarr --threads 1";
/// The system kills a process that writes a file past this size, or fails the write if the signal is ignored.
const SMALL_FILES: &str = "ulimit -c 0; ulimit -f 200;";

fn run_after(setup: &str, folder: &Path, line: &str) -> Output {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{setup} exec \"$0\" {line}"), env!("CARGO_BIN_EXE_brickyard")]);
    shell.current_dir(folder).output().expect("the shell starts")
}

/// What it wrote to stdout and to stderr.
fn expect_code(code: i32, output: Output) -> [String; 2] {
    let [stdout, stderr] = [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
    assert_eq!(output.status.code(), Some(code), "{stderr}");
    assert!(code != 1 || (stdout.is_empty() && stderr.lines().count() == 1), "{stdout}{stderr}");
    [stdout, stderr]
}

fn run(code: i32, folder: &Path, line: &str) -> [String; 2] {
    expect_code(code, run_after("", folder, line))
}

/// 24 jobs, with more shards than can wait to be flushed. Only the last does not compress.
fn write_input(folder: &Path, grey: u8) {
    let header = "NRRD0004\ntype: uint8\ndimension: 4\nsizes: 512 32 32 24\nencoding: raw\n\n";
    let mut bytes = [header.as_bytes(), &vec![grey; 23 << 19]].concat();
    let noise = std::iter::successors(Some(1u32), |state| Some(state.wrapping_mul(1_664_525).wrapping_add(12_345)));
    bytes.extend(noise.take(1 << 19).map(|state| (state >> 24) as u8));
    fs::write(folder.join("in.nrrd"), bytes).expect("it is written");
}

fn assert_converted(folder: &Path, input: &str) {
    let [before, after] = [input, "out.ome.zarr"].map(|name| {
        let [json, _] = run(0, folder, &format!("info {name} --json --stats --ram 32MiB --threads 1"));
        serde_json::from_str::<Value>(&json).expect("it is JSON")
    });
    assert!(["shape", "dtype", "min", "max", "mean"].iter().all(|&key| before[key] == after[key]), "{before} {after}");
    assert!(!folder.join("out.ome.zarr.brickyard-partial").exists());
}

#[test]
fn a_killed_run_leaves_no_store_and_is_resumed() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    write_input(folder, 7);
    assert!(run_after(SMALL_FILES, folder, CONVERT).status.signal().is_some());
    run(1, folder, "info out.ome.zarr");
    run(1, folder, "info out.ome.zarr.brickyard-partial");
    assert!(run(0, folder, CONVERT)[1].contains("resumed"));
    assert_converted(folder, "in.nrrd");
}

#[test]
fn a_full_disk_is_one_message_and_a_changed_input_is_not_resumed() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    write_input(folder, 7);
    let [_, message] = expect_code(1, run_after(&format!("trap '' XFSZ; {SMALL_FILES}"), folder, CONVERT));
    assert!(message.starts_with("error: out.ome.zarr") && message.contains("too large"), "{message}");
    assert!(!folder.join("out.ome.zarr").exists());
    write_input(folder, 9);
    assert_eq!(run(0, folder, CONVERT)[1], "");
    assert_converted(folder, "in.nrrd");
}

#[test]
fn parts_overwriting_and_bad_usage() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let convert =
        |code, options| run(code, folder, &format!("convert demo:coral:96 out.ome.zarr --threads 1 {options}"));
    for options in ["--part 0/2", "--part 1/2 --finish", "--reduction median"] {
        convert(2, options);
    }
    assert!(convert(1, "--ram 1MiB")[1].contains("needs at least"));
    convert(0, "--part 1/2");
    assert!(convert(1, "--finish")[1].ends_with("have not finished: 2/2\n"));
    convert(0, "--part 2/2");
    assert!(convert(0, "--finish")[0].starts_with("out.ome.zarr: 2 levels of uint8"));
    assert!(convert(1, "")[1].contains("out.ome.zarr: it exists already"));
    convert(0, "--overwrite --reduction max");
    assert_converted(folder, "demo:coral:96");
    assert!(run(1, folder, "convert missing.tif other.ome.zarr")[1].contains("missing.tif"));
}

#[test]
fn whole_slices_are_converted_within_the_budget() {
    const SIDE: u32 = 2048;
    let folder = tempfile::tempdir().unwrap();
    let (folder, slices) = (folder.path(), folder.path().join("slices"));
    fs::create_dir(&slices).unwrap();
    let mut writer =
        png::Encoder::new(fs::File::create(slices.join("z0.png")).unwrap(), SIDE, SIDE).write_header().unwrap();
    writer.write_image_data(&(0..SIDE * SIDE).map(|at| (at % 251) as u8).collect::<Vec<_>>()).unwrap();
    writer.finish().unwrap();
    (1..64).for_each(|z| fs::hard_link(slices.join("z0.png"), slices.join(format!("z{z}.png"))).unwrap());

    // One layer of chunks is 256 MiB.
    run(0, folder, "convert slices out.ome.zarr --ram 24MiB --threads 2");
    // This is the peak of all commands so far, and the other tests' are smaller. It includes the program itself.
    let peak =
        getrusage(UsageWho::RUSAGE_CHILDREN).unwrap().max_rss() << if cfg!(target_os = "macos") { 0 } else { 10 };
    assert!(peak < 112 << 20, "{peak} bytes");
}
