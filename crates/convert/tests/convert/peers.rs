//! Stores as zarr-python, tensorstore and ome-zarr-models see them, and after the first two have edited them.
//!
//! `BRICKYARD_PYTHON` names an interpreter that has those, and nibabel. The default is `python3`.

use std::{env, path::Path, process::Command};

use brickyard_convert::{ConvertOptions, convert};
use brickyard_pyramid::{ChannelInfo, Metadata, Region, SampleType};
use glam::{DAffine3, DQuat, DVec3, uvec3};

use crate::support::{Folder, array, bounds, describe, listed, maxima, noise, numbers, open, ramp, text};

fn python(task: &str, folder: &Folder) {
    let interpreter = env::var_os("BRICKYARD_PYTHON").unwrap_or("python3".into());
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/convert/peers.py");
    let output = Command::new(interpreter).arg(script).arg(task).arg(folder.join(".")).output().expect("Python starts");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn write(folder: &Folder, name: &str, metadata: Metadata, value: impl Fn(glam::UVec3, u32) -> f64) {
    let output = folder.join(&format!("{name}.ome.zarr"));
    convert(&array(metadata, value), name, &output, &ConvertOptions::default(), |_| {}).expect("it converts");
}

#[test]
fn other_readers_accept_a_store_and_find_its_values() {
    let folder = Folder::new();
    for &sample_type in SampleType::ALL {
        write(&folder, &format!("ramp-{}", sample_type.name()), describe(sample_type, [270, 9, 66]), ramp);
    }
    let channels = vec![ChannelInfo { name: Some("DAPI".into()), ..Default::default() }, ChannelInfo::default()];
    let world_from_voxel =
        DAffine3::from_scale_rotation_translation(-DVec3::ONE, DQuat::from_rotation_x(0.4), DVec3::ONE);
    let five = Metadata { times: 2, channels, world_from_voxel, ..describe(SampleType::U8, [600, 7, 5]) };
    write(&folder, "ramp-five-axes", five, ramp);
    write(&folder, "ramp-flat", describe(SampleType::U8, [1100, 30, 1]), ramp);
    write(&folder, "zeros", describe(SampleType::U8, [600, 7, 5]), |_, _| 0.0);
    // Noise is compressed by the other of the two methods.
    write(&folder, "noise", describe(SampleType::U16, [64, 64, 64]), |at, _| f64::from(256 + (noise(at, 0) >> 24)));
    let values = listed(&*open(&folder.join("noise.ome.zarr")), 0);
    std::fs::write(folder.join("noise.raw"), values[0].as_bytes()).unwrap();
    python("read", &folder);
}

#[test]
fn other_readers_place_a_flipped_nifti_as_nibabel_does() {
    let folder = Folder::new();
    python("write-nifti", &folder);
    let input = folder.join("flipped.nii");
    convert(&*open(&input), text(&input), &folder.output(), &ConvertOptions::default(), |_| {}).unwrap();
    python("compare-nifti", &folder);
}

#[test]
fn an_edit_by_another_tool_shows() {
    let (folder, tools) = (Folder::new(), ["zarr", "tensorstore"]);
    for tool in tools {
        write(&folder, tool, describe(SampleType::U8, [1200, 8, 8]), |at, _| if at.y == 0 { 16.0 } else { 0.0 });
    }
    python("edit", &folder);
    for tool in tools {
        let store = open(&folder.join(&format!("{tool}.ome.zarr")));
        let row = |start| Region { start: uvec3(start, 0, 0), end: uvec3(start + 32, 8, 8) };
        assert_eq!(listed(&*store, 0)[0].get(10), Some(200.0));
        assert_eq!((bounds(&*store, 0, row(0)), bounds(&*store, 0, row(300))), (None, Some([0.0, 16.0])), "{tool}");

        // Of level 2's three shards, the first was edited, the second erased and the third left alone.
        let brightest: Vec<f64> = numbers(&maxima(&*store, 2).unwrap()[0]).collect();
        assert_eq!([2, 3, 130, 260].map(|x| brightest[x]), [200.0, 4.0, 0.0, 16.0], "{tool}");
        let twin = store.metadata().max_level(2).unwrap();
        let found =
            [2, 130, 260].map(|x| bounds(&*store, twin, Region { start: uvec3(x, 0, 0), end: uvec3(x + 1, 1, 1) }));
        assert_eq!(found, [None, Some([0.0, 0.0]), Some([16.0, 16.0])], "{tool}");
    }
}
