//! The options that say what to open.

use std::path::Path;

use serde_json::json;

use crate::support::*;

#[test]
fn raw_values_take_a_layout_and_any_input_takes_overrides() {
    let folder = tempfile::tempdir().unwrap();
    let values = (0..24u16).flat_map(|value| (value * 100).to_be_bytes());
    write(&folder.path().join("a.raw"), [7; 5].into_iter().chain(values).collect::<Vec<_>>());
    let raw = "info a.raw --shape 2x3x4 --dtype uint16 --byte-order big --offset 5";
    let info = report(folder.path(), &format!("{raw} --stats --spacing 0.5,0.25,2 --unit um"));
    assert_eq!(info["shape"], json!({"t": 1, "c": 1, "z": 2, "y": 3, "x": 4}));
    assert_eq!((&info["max"], &info["unit"]), (&json!(2300.0), &json!("micrometer")));
    assert_eq!(info["spacing"], json!({"z": 2.0, "y": 0.25, "x": 0.5}));
    assert_eq!(report(folder.path(), &format!("{raw} --axes tyx"))["shape"]["t"], 2);
    assert!(message(run(folder.path(), "info a.raw --shape 2,3,5 --dtype uint16")).contains("a.raw"));
    assert!(message(run(folder.path(), "info demo:coral --flip z")).contains("takes no options"));
    for bad in ["--shape 2,3,4", "--spacing 1,2", "--flip w", "--shape 2,3 --dtype complex64"] {
        assert_eq!(run(folder.path(), &format!("info a.raw {bad}")).status.code(), Some(2), "{bad}");
    }
}

#[test]
fn a_flip_mirrors_the_picture() {
    let folder = tempfile::tempdir().unwrap();
    let values: Vec<u8> = (0..40 * 30).map(|at| blob([at % 40, at / 40, 9])).collect();
    write(&folder.path().join("a.raw"), values);
    write(&folder.path().join("s.json"), r#"{"camera": {"eye": [19.5, 14.5, -70], "target": [19.5, 14.5, 0]}}"#);
    let [plain, flipped] = ["", " --flip x"]
        .map(|flip| picture(folder.path(), &format!("a.raw --shape 30,40 --dtype uint8 --scene s.json{flip}")));
    let mirrored = plain.chunks(3 * 64).flat_map(|row| row.iter().rev());
    assert!(plain != flipped && mirrored.zip(&flipped).all(|(a, b)| a.abs_diff(*b) <= 2));
}

#[test]
fn images_are_listed_and_picked() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../formats/tests/fixtures");
    let names = report(&fixtures, "info slide.svs --images");
    let first = report(&fixtures, "info slide.svs");
    assert!(names.as_array().unwrap().len() > 1 && first["images"] == names);
    assert_ne!(report(&fixtures, "info slide.svs --image 1")["shape"], first["shape"]);
    assert!(message(run(&fixtures, "info slide.svs --image nothing")).contains("has no image"));
}
