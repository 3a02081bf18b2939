//! Overrides, and choosing among images.

use brickyard_formats::OpenOptions;
use glam::{BVec3, DVec3};
use tempfile::tempdir;

use crate::{support::*, zarr::write_plate};

fn axes(letters: &str) -> OpenOptions {
    OpenOptions { axes: Some(letters.into()), ..OpenOptions::default() }
}

#[test]
fn the_filled_wells_of_a_plate_are_listed_and_picked() {
    let folder = tempdir().unwrap();
    write_plate(folder.path());
    assert_eq!(image_names(folder.path()), ["B/2/0", "C/1/0"]);
    for (wanted, width) in [("C/1/0", 4), ("C/1", 4), ("1", 4), ("0", 3)] {
        assert_eq!(shape(&*try_open(folder.path(), &picking(wanted)).unwrap())[4], width);
    }
    assert_refused_with(folder.path(), &picking("A/1"), &["no image \"A/1\"", "B/2/0, C/1/0"]);
    assert_eq!(image_names(fixture("qform.nii")), ["0"]);
    assert_refused_with(fixture("qform.nii"), &picking("1"), &["qform.nii", "no image"]);
}

#[test]
fn spacing_and_unit_replace_the_files_but_keep_its_directions() {
    let options =
        OpenOptions { spacing: Some(DVec3::new(1.0, 5.0, 10.0)), unit: Some("µm".into()), ..OpenOptions::default() };
    let source = try_open(fixture("qform.nii"), &options).unwrap();
    assert_position(&*source, [1, 1, 1], [9.0, -22.0, 41.0]);
    assert_eq!(source.metadata().unit.as_deref(), Some("micrometer"));
    assert_refused_with(fixture("qform.nii"), &OpenOptions { spacing: Some(DVec3::X), ..options }, &["not positive"]);
}

#[test]
fn a_flip_mirrors_the_image_within_its_box() {
    let options = OpenOptions { flip: BVec3::new(true, false, true), ..OpenOptions::default() };
    let source = try_open(fixture("mode1.mrc"), &options).unwrap();
    assert_ramp(&*source, [2, 1, 3, 4, 5]);
    assert_position(&*source, [4, 0, 2], [10.0, 20.0, 30.0]);
    assert_position(&*source, [0, 0, 0], [18.0, 20.0, 38.0]);
}

#[test]
fn renamed_axes_take_their_values_and_spacing_along() {
    let source = try_open(fixture("mode1.mrc"), &axes("cxyz")).unwrap();
    assert_eq!(shape(&*source), [1, 2, 5, 4, 3]);
    assert_values(&*source, 0, |[_, c, z, y, x]| ramp([c, 0, x, y, z]));
    assert_position(&*source, [1, 1, 1], [34.0, 23.0, 12.0]);

    let source = try_open(fixture("qform.nii"), &axes("t, y, x")).unwrap();
    assert_eq!(shape(&*source), [3, 1, 1, 4, 5]);
    assert_values(&*source, 0, |[t, _, _, y, x]| ramp([0, 0, t, y, x]) * -0.5 + 10.0);
    assert_position(&*try_open(fixture("qform.nii"), &axes("xyz")).unwrap(), [0, 0, 1], [8.0, -20.0, 30.0]);

    assert_refused_with(fixture("qform.nii"), &axes("yx"), &["z: 3, y: 4, x: 5"]);
    assert_refused_with(fixture("qform.nii"), &axes("yyx"), &["distinct"]);
}

#[test]
fn opening_takes_little_of_a_callers_stack() {
    use brickyard_formats::{list_images, open, open_mesh};
    let options = OpenOptions::default();
    let sizes = [
        size_of_val(&open("", &options)),
        size_of_val(&list_images("", &options)),
        size_of_val(&open_mesh("", &options.remote)),
    ];
    assert!(sizes.iter().all(|&size| size < 1024), "{sizes:?}");
}
