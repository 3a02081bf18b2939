//! Results, messages and exit codes.

use std::{fs, path::Path};

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn render_and_bench_draw_the_same_picture() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    succeed(
        folder,
        "render demo:vessels:96 -o exact.png --size 70x50 --mode mip --gpu-memory 4MiB --ram 64MiB --threads 1",
    );
    let report = succeed(folder, "bench demo:vessels:96 -o last.png --size 70x50 --mode mip --frames 2 --json");
    let ((width, height, exact), (.., last)) = (pixels(&folder.join("exact.png")), pixels(&folder.join("last.png")));
    assert_eq!((width, height, fs::read_dir(folder).unwrap().count()), (70, 50, 2));
    assert!(exact.iter().any(|&part| part > 128) && exact.iter().zip(last).all(|(a, b)| a.abs_diff(b) <= 3));

    let report: Value = serde_json::from_slice(&report).unwrap();
    for key in ["gpu_ms", "frame_ms", "first_image_ms", "converged_ms", "gpu_bytes"] {
        assert!(report[key].as_f64().unwrap() > 0.0, "{key}");
    }
    assert!(report["adapter"].is_string() && report["bytes_read"].is_u64() && report["coarsened"] == false);
}

#[test]
fn a_flight_ends_on_the_picture_from_its_target() {
    let folder = tempfile::tempdir().unwrap();
    let draw = |command: &str, name: &str, eye: [i32; 3], target: [i32; 3]| {
        fs::write(
            folder.path().join("s.json"),
            json!({"camera": {"eye": eye, "target": target, "up": [0, 1, 0]}}).to_string(),
        )
        .unwrap();
        let arguments = format!("{command} demo:vessels:96 -o {name} --size 48x32 --mode mip --scene s.json");
        (succeed(folder.path(), &arguments), pixels(&folder.path().join(name)).2)
    };
    let (report, last) = draw("bench --flight --frames 9 --json", "last.png", [48, 48, 200], [48; 3]);
    let (_, exact) = draw("render", "exact.png", [48; 3], [0, 48, 48]);
    assert!(exact.iter().any(|&part| part > 128) && exact.iter().zip(last).all(|(a, b)| a.abs_diff(b) <= 3));
    let report: Value = serde_json::from_slice(&report).unwrap();
    assert!(["flight_p99_ms", "settle_ms", "device_ms"].iter().all(|key| report[key].as_f64().unwrap() > 0.0));
}

#[test]
fn info_describes_a_volume() {
    let info: Value = serde_json::from_slice(&succeed(Path::new("."), "info demo:coral:65536 --json")).unwrap();
    let expected = json!({"kind": "volume", "shape": {"t": 1, "c": 2, "z": 65536, "y": 65536, "x": 65536},
        "dtype": "uint8", "spacing": {"z": 1.0, "y": 1.0, "x": 1.0}, "unit": null, "levels": 12});
    assert_eq!(info, expected);
}

#[test]
fn a_scene_reads_the_same_however_an_editor_saved_it() {
    let folder = tempfile::tempdir().unwrap();
    let text = "{\r\n\t\"mode\": \"mip\",\r\n\t\"level\": 1.0,\r\n\t\"background\": [1, 0, 0]\r\n}\r\n";
    let marked = format!("\u{feff}{text}");
    let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into(), marked.clone().into_bytes(), utf16] {
        fs::write::<_, Vec<u8>>(folder.path().join("scene.json"), bytes).unwrap();
        succeed(folder.path(), "render demo:coral:64 -o out.png --size 30x10 --scene scene.json");
        assert_eq!(pixels(&folder.path().join("out.png")).2[..3], [255, 0, 0]);
    }
}

#[test]
fn each_failure_is_one_message_that_names_its_cause_and_loses_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("out.png"), "an earlier picture").unwrap();
    fs::write(folder.join("junk.nii"), [7; 500]).unwrap();
    fs::write(folder.join("typo.json"), r#"{"mdoe\u001b[2J": "mip"}"#).unwrap();
    fs::write(folder.join("absent.json"), r#"{"channels": [{"index": 5}]}"#).unwrap();
    let cases = [
        ("render missing.zarr -o out.png", "missing.zarr: "),
        ("render junk.nii -o out.png", "junk.nii: "),
        ("info junk.nii", "junk.nii: "),
        ("render demo:teapot -o out.png", "there are demo:coral, demo:vessels"),
        ("render demo:coral:3 -o out.png", "from 16 to"),
        ("render demo:coral:64 -o out.png --scene typo.json", "typo.json: mdoe [2J: unknown field"),
        ("render demo:coral:64 -o out.png --scene absent.json", "absent.json: there is no channel 5"),
        ("render demo:coral:64 -o out.png --gpu-memory 100KiB", "needs at least 1.0 MiB"),
        ("render demo:coral:64 -o out.png --ram 100KiB", "RAM budget of 100.0 KiB is too small"),
        ("render demo:coral:64 -o out.png --adapter abacus", "no adapter matches \"abacus\""),
        ("render demo:coral:64 -o junk.nii", "must end in .png"),
        ("render demo:coral:64 -o nowhere/out.png", "nowhere/out.png: it cannot be written"),
        ("render out.png -o ./out.png", "it is the input"),
    ];
    for (line, words) in cases {
        let message = message(run(folder, line));
        assert!(message.contains(words), "{line}: {message}");
    }
    let without_back_ends =
        command(folder, "render demo:coral:64 -o out.png").env("WGPU_BACKEND", "gl").output().unwrap();
    assert!(message(without_back_ends).contains("no GPU was found"));
    assert_eq!(fs::read_to_string(folder.join("out.png")).unwrap(), "an earlier picture");
    assert_eq!(fs::read_dir(folder).unwrap().count(), 4);
}

#[test]
fn bad_usage_is_exit_code_2() {
    for line in ["paint", "render demo:coral", "render demo:coral -o a.png --size 0x5", "info demo:coral --threads 0"] {
        assert_eq!(run(Path::new("."), line).status.code(), Some(2), "{line}");
    }
}

#[test]
fn falling_back_to_the_software_driver_is_announced() {
    let folder = tempfile::tempdir().unwrap();
    let output = run(folder.path(), "bench demo:coral:16 --size 8x8 --frames 1 --json");
    let is_software = String::from_utf8_lossy(&output.stdout).contains("llvmpipe");
    assert!(output.status.success());
    assert_eq!(String::from_utf8_lossy(&output.stderr).contains("draws on the CPU"), is_software);
}
