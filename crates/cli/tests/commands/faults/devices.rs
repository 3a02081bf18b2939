//! A driver that loses the device, or runs out of memory.

use std::{fs, path::Path, process::Output};

use serde_json::json;
use tempfile::TempDir;

use super::{has_struck, library};
use crate::{support::*, worlds::write_world};

/// Their scenes leave nothing to measure.
const INPUTS: [&str; 3] =
    [r#"a.zarr --scene {"mode":"mip","level":0,"channels":[{"window":[0,255]}]}"#, "demo:map:256", "post.bricks"];

struct Machine(TempDir);

impl Machine {
    fn new() -> Self {
        let folder = tempfile::tempdir().expect("there is a folder");
        let driver = json!({"library_path": library("driver", folder.path()), "api_version": "1.1.0"});
        write(&folder.path().join("driver.json"), json!({"file_format_version": "1.0.0", "ICD": driver}).to_string());
        write_store(&folder.path().join("a.zarr"));
        write_world(folder.path());
        Self(folder)
    }

    fn run(&self, line: &str, (fault, number): (&str, u64)) -> (Output, bool) {
        let mut command = command(self.0.path(), &format!("{line} --adapter software"));
        command.env("VK_DRIVER_FILES", self.0.path().join("driver.json")).env(fault, number.to_string());
        let mut output = command.output().expect("the command starts");
        let struck = has_struck(&mut output);
        (output, struck)
    }

    /// The picture, and whether the command had to recover to make it.
    fn render(&self, input: &str, fault: (&str, u64)) -> (Vec<u8>, bool) {
        let (output, struck) = self.run(&format!("render {input} -o out.png --size 32x24"), fault);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && !stderr.contains("panicked"), "{input} with {fault:?}: {stderr}");
        (take(&self.0.path().join("out.png")), struck && stderr.contains("drawing began again"))
    }
}

fn take(path: &Path) -> Vec<u8> {
    let (.., rgb) = pixels(path);
    fs::remove_file(path).expect("it is there");
    rgb
}

fn assert_same(picture: &[u8], truth: &[u8]) {
    assert!(truth.iter().any(|&part| part > 100), "the picture is blank");
    assert!(picture.len() == truth.len() && picture.iter().zip(truth).all(|(a, b)| a.abs_diff(*b) <= 1));
}

#[test]
fn a_lost_device_or_a_refused_allocation_does_not_change_the_picture() {
    let machine = Machine::new();
    for input in INPUTS {
        let (truth, _) = machine.render(input, ("FAULTY_LOSE", 0));
        for fault in [("FAULTY_LOSE", 2), ("FAULTY_REFUSE", 8), ("FAULTY_REFUSE", 13)] {
            let (picture, has_recovered) = machine.render(input, fault);
            assert!(has_recovered, "{input} with {fault:?}");
            assert_same(&picture, &truth);
        }
    }
}

#[test]
fn a_device_that_finds_no_memory_as_it_opens_is_opened_again() {
    let machine = Machine::new();
    let [truth, picture] = [0, 2].map(|refused| machine.render(INPUTS[2], ("FAULTY_REFUSE", refused)).0);
    assert_same(&picture, &truth);
}

#[test]
fn a_budget_beyond_the_devices_memory_is_halved_until_it_fits() {
    let machine = Machine::new();
    let raw = write_raw(machine.0.path(), "a.raw", [512, 256, 256], |[x, y, z]| (x ^ y ^ z) as u8 | 1);
    let scene = r#"{"level":0,"lighting":"none","channels":[{"window":[0,255],"density":0.01}]}"#;
    let input = format!("{raw} --scene {scene} --gpu-memory 1GiB --no-cache");
    let [(truth, _), (picture, has_recovered)] =
        [0, 48 << 20].map(|most| machine.render(&input, ("FAULTY_MEMORY", most)));
    assert!(has_recovered);
    assert_same(&picture, &truth);
}

#[test]
fn a_film_goes_on_after_a_loss_and_ends_with_a_message_if_no_device_lasts() {
    let (machine, line) = (Machine::new(), "film post.bricks -o film --turntable --frames 3 --size 32x24");
    let frames = || [0, 1, 2].map(|frame| take(&machine.0.path().join(format!("film/frame_{frame:06}.png"))));
    assert!(machine.run(line, ("FAULTY_LOSE", 0)).0.status.success());
    let truth = frames();
    let (output, struck) = machine.run(line, ("FAULTY_LOSE", 7));
    assert!(output.status.success() && struck && frames() == truth);
    assert_eq!(message(machine.run(line, ("FAULTY_LOSE_FROM", 7)).0), "error: post.bricks: the GPU was lost");
    assert!(machine.run(line, ("FAULTY_LOSE", 0)).0.status.success() && frames() == truth);
}
