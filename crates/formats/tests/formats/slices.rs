//! Folders of slices.

use std::{fs, path::Path};

use tempfile::{TempDir, tempdir};

use crate::support::*;

fn write_slice(path: &Path, [t, c, z]: [u32; 3], width: u32) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let picture = image::GrayImage::from_fn(width, 4, |x, y| [ramp([t, c, z, y, x]) as u8].into());
    picture.save_with_format(path, image::ImageFormat::Png).unwrap();
}

fn folder_of([times, channels, depth]: [u32; 3], name: impl Fn([u32; 3]) -> String) -> TempDir {
    let folder = tempdir().unwrap();
    for at in itertools::iproduct!(0..times, 0..channels, 0..depth) {
        write_slice(&folder.path().join(name(at.into())), at.into(), 5);
    }
    folder
}

#[test]
fn slices_come_in_natural_order_and_strays_are_ignored() {
    let folder =
        folder_of([1, 1, 12], |[.., z]| format!("scan 3 z{}.{}", z + 1, if z % 2 == 0 { "png" } else { "PNG" }));
    for stray in [".DS_Store", "._scan 3 z1.png", "Thumbs.db", "notes.txt", "overview.png", "preview.jpg"] {
        write(folder.path().join(stray), "stray");
    }
    assert_ramp(&*open(folder.path()), [1, 1, 12, 4, 5]);
}

#[test]
fn time_channel_and_z_come_from_the_names() {
    let names: [fn([u32; 3]) -> String; 4] = [
        |[t, c, z]| format!("Z{z:04}_C{c:02}_T{t}.png"),
        |[t, c, z]| format!("{}/t{t}_{}.png", ["DAPI", "GFP"][c as usize], 10 * z),
        |[t, c, z]| format!("{}/time_{t}-{z}.png", [488, 561][c as usize]),
        |[t, c, z]| format!("a_ch{c}_t{t}_z{z}_{}ms.png", 997 * t + 31 * z * z + c),
    ];
    for name in names {
        assert_ramp(&*open(folder_of([2, 2, 3], name).path()), [2, 2, 3, 4, 5]);
    }
}

#[test]
fn numbered_tiff_stacks_are_time_points() {
    let folder = tempdir().unwrap();
    for name in ["1.TIF", "2.tiff"] {
        fs::copy(fixture("planar_lzw.tif"), folder.path().join(name)).unwrap();
    }
    let source = open(folder.path());
    assert_eq!(shape(&*source), [2, 3, 2, 18, 19]);
    assert_values(&*source, 0, |[_, c, z, y, x]| ramp([0, c, z, y, x]));
}

#[test]
fn the_files_of_one_ome_tiff_are_not_stacked_again() {
    assert_ramp(&*open(fixture("split")), [1, 2, 3, 4, 5]);
}

#[test]
fn a_gap_a_duplicate_or_a_misfit_is_named() {
    let fresh = || folder_of([1, 2, 5], |[_, c, z]| format!("C{c:02}_Z{z:04}.png"));
    let folder = fresh();
    fs::remove_file(folder.path().join("C01_Z0003.png")).unwrap();
    assert_refused(folder.path(), &["z 3 is missing", "C01_"]);
    fs::remove_file(folder.path().join("C00_Z0003.png")).unwrap();
    assert_refused(folder.path(), &["z 3 is missing", "from 2 to 4"]);
    for (name, width, cause) in
        [("C01_Z3.png", 5, "same slice"), ("C01_Z0003 copy.png", 5, "duplicate"), ("C01_Z0003.png", 6, "differs")]
    {
        let folder = fresh();
        write_slice(&folder.path().join(name), [0; 3], width);
        assert_refused(folder.path(), &[name, cause]);
    }
    assert_refused(folder_of([1, 2, 2], |[_, x, y]| format!("tile_{x}_{y}.png")).path(), &["several numbers"]);
    assert_refused(tempdir().unwrap().path(), &["holds nothing"]);
}
