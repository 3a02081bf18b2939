//! Pictures that are meant to be published.

use std::fs;

use serde_json::Value;

use crate::support::*;

#[test]
fn a_picture_makes_itself_again_and_names_no_folder() {
    let folder = tempfile::Builder::new().prefix("private").tempdir().unwrap();
    let folder = folder.path();
    write_store(&folder.join("a.zarr"));
    let input = folder.join("a.zarr").display().to_string();
    let look = "--size 200x150 --azimuth 30 --cut x>40 --colormap magma --gamma 0.8 --label-style tint --hide-labels 3 \
                --scale-bar --color-bar --orientation --background transparent";
    succeed(folder, &format!("render {input} -o first.png --labels {input} {look} --save-scene s.json"));
    let first = pixels(&folder.join("first.png"));
    assert!(first.2.len() == 4 * 200 * 150 && first.2.chunks(4).filter(|pixel| pixel[3] > 128).count() > 1000);
    for scene in ["first.png", "s.json"] {
        assert!(!String::from_utf8_lossy(&fs::read(folder.join(scene)).unwrap()).contains("private"));
        succeed(folder, &format!("render a.zarr -o again.png --scene {scene}"));
        assert!(pixels(&folder.join("again.png")) == first, "from {scene}");
    }
}

#[test]
fn a_scale_bar_is_as_long_as_it_says() {
    let folder = tempfile::tempdir().unwrap();
    let input = write_raw(folder.path(), "a.raw", [50, 40, 3], |_| 0);
    write(&folder.path().join("s.json"), r#"{"camera": {"height": 20}}"#);
    let options = "--spacing 0.5,0.5,2 --unit um --scene s.json --slice z --size 500x400 --scale-bar=5";
    succeed(folder.path(), &format!("render {input} -o out.png {options}"));
    let (.., rgb) = pixels(&folder.path().join("out.png"));
    let longest = rgb.chunk_by(|a, b| (*a > 127) == (*b > 127)).filter(|run| run[0] > 127).map(<[u8]>::len).max();
    assert!(longest.is_some_and(|bytes| (bytes / 3).abs_diff(100) <= 1), "{longest:?}");
}

#[test]
fn depth_and_pick_agree_on_where_a_surface_is() {
    let folder = tempfile::tempdir().unwrap();
    let input = write_raw(folder.path(), "a.raw", [20, 20, 20], |[.., z]| if z < 8 { 0 } else { 200 });
    write(&folder.path().join("s.json"), r#"{"camera": {"eye": [9, 9, -50], "target": [9, 9, 0], "fov_y": 60}}"#);
    let view = format!("{input} --scene s.json --size 7x5 --level 0 --iso 150");
    succeed(folder.path(), &format!("render {view} -o out.png --depth d.npy"));
    let file = fs::read(folder.path().join("d.npy")).unwrap();
    let (header, depths) = file.split_at(file.len() - 4 * 35);
    let (header, depths) = (String::from_utf8_lossy(header), bytemuck::pod_collect_to_vec::<u8, f32>(depths));
    assert!(header.contains("'<f4'") && header.contains("(5, 7"), "{header}");
    assert!(depths[0] == f32::INFINITY && (depths[17] - 57.75).abs() < 0.05, "{depths:?}");
    let pick: Value = serde_json::from_slice(&succeed(folder.path(), &format!("pick {view} --at 3,2"))).unwrap();
    assert!((pick["position"][2].as_f64().unwrap() - 7.75).abs() < 0.05 && pick["channels"][0]["value"] == 200.0);
}

#[test]
fn a_picture_may_be_wider_than_any_texture() {
    let folder = tempfile::tempdir().unwrap();
    let input = write_raw(folder.path(), "a.raw", [256, 2, 2], |[x, ..]| x as u8);
    write(&folder.path().join("s.json"), r#"{"camera": {"height": 0.025}}"#);
    succeed(
        folder.path(),
        &format!("render {input} -o out.png --scene s.json --slice z --window 0,255 --size 20480x2"),
    );
    let (width, _, rgb) = pixels(&folder.path().join("out.png"));
    assert!(width == 20480 && (0..20480).all(|x| usize::from(rgb[3 * x]).abs_diff(x / 80) <= 1));
}
