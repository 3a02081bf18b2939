//! Turntables, keyframes and time series.

use std::{fs, path::Path, process::Command};

use serde_json::Value;

use crate::support::*;

fn scene_of(path: &Path) -> Value {
    let file = std::io::BufReader::new(fs::File::open(path).expect("it exists"));
    serde_json::from_str(&brickyard::figure::scene_of_png(file).expect("it has a scene")).expect("it is JSON")
}

#[test]
fn a_turntable_goes_round_and_resumes_by_frame() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    write_store(&folder.join("a.zarr"));
    let line =
        "film a.zarr -o film --turntable --frames 4 --size 40x30 --mode mip --orthographic --from front --level 0";
    succeed(folder, line);
    let path = |frame: u32| folder.join(format!("film/frame_{frame:06}.png"));
    let [front, side, back] = [0, 1, 2].map(|frame| pixels(&path(frame)).2);
    let mirrored = back.chunks(3 * 40).flat_map(|row| row.iter().rev());
    assert!(front != side && mirrored.zip(&front).all(|(a, b)| a.abs_diff(*b) <= 3));

    let written = path(0).metadata().unwrap().modified().unwrap();
    fs::remove_file(path(1)).unwrap();
    succeed(folder, line);
    assert!(pixels(&path(1)).2 == side && path(0).metadata().unwrap().modified().unwrap() == written);
    assert!(message(run(folder, &format!("{line} --gamma 2"))).contains("another film"));
    assert_eq!(pixels(&path(0)).2, front);
}

#[test]
fn keyframes_are_met_and_automatic_settings_hold_through_time() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    write_raw(folder, "a.raw", [32, 32, 96], |[x, y, z]| blob([x, y, z % 32]) >> (z / 32));
    let keyframes = r#"[{"at": 1, "channels": [{"gamma": 2}]}, {"at": 2, "background": "white"}]"#;
    write(&folder.join("s.json"), format!(r#"{{"film": {{"fps": 1, "keyframes": {keyframes}}}}}"#));
    succeed(
        folder,
        "film a.raw --shape 3,32,32,32 --axes tzyx --dtype uint8 -o film --play --scene s.json --size 16x16",
    );
    let scenes = [0, 1, 2].map(|frame| scene_of(&folder.join(format!("film/frame_{frame:06}.png"))));
    let each = |pointer| scenes.each_ref().map(|scene| scene.pointer(pointer).unwrap().as_f64().unwrap());
    assert_eq!(
        [each("/time"), each("/channels/0/gamma"), each("/background/0")],
        [[0.0, 1.0, 2.0], [1.0, 2.0, 2.0], [0.0, 0.0, 1.0]]
    );
    for pointer in ["/channels/0/window/1", "/channels/0/density", "/camera/eye/2"] {
        assert!(each(pointer).iter().all(|value| (value - each(pointer)[0]).abs() < 1e-9), "{pointer}");
    }
}

#[test]
fn an_mp4_has_every_frame_whatever_its_name_and_size() {
    let folder = tempfile::tempdir().unwrap();
    succeed(folder.path(), "film demo:coral:64 --output=-%d;a.mp4 --turntable --frames 5 --size 33x21 --mode mip");
    let entries = ["-v", "error", "-count_frames", "-show_entries", "stream=nb_read_frames", "-of", "csv=p=0"];
    let probe = Command::new("ffprobe").args(entries).arg(folder.path().join("-%d;a.mp4")).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&probe.stdout).trim(), "5");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn parts_draw_each_frame_once() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, line) = (folder.path(), "film demo:coral:32 -o film --turntable --frames 5 --size 16x16");
    let drawn =
        || (0..5).filter(|frame| folder.join(format!("film/frame_{frame:06}.png")).exists()).collect::<Vec<_>>();
    succeed(folder, &format!("{line} --part 2/2"));
    assert_eq!(drawn(), [2, 3, 4]);
    succeed(folder, &format!("{line} --part 1/2"));
    assert_eq!(drawn(), [0, 1, 2, 3, 4]);
}
