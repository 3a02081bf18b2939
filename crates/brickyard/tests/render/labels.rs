//! Label ids stay exact, on every level and at every budget.

use std::collections::HashSet;

use brickyard::{Dataset, Error, Picture, glam::DVec3, native::block_on, view::Detail};

use crate::support::*;

/// They are all the same in their low 32 bits, or as floats.
const IDS: [u64; 4] = [7, (1 << 32) + 7, (1 << 62) + 7, (1 << 62) + 8];
const COLORS: &str =
    r#""colors": {"7": "red", "4294967303": "green", "4611686018427387911": "blue", "4611686018427387912": "yellow"}"#;
const CAMERA: &str =
    r#""camera": {"eye": [79.5, 39.5, -200], "target": [79.5, 39.5, 0], "up": [0, -1, 0], "height": 80}"#;

/// Grey data, and four bars of labels side by side.
fn bars() -> [Dataset; 2] {
    let id = |at: DVec3| if (10.0..70.0).contains(&at.y) && at.z >= 9.0 { IDS[at.x as usize / 40] } else { 0 };
    [volume([160, 80, 40], 1, |_| {}, |_, _| 0u8), volume([160, 80, 40], 1, |_| {}, |_, at| id(at))]
}

fn colors(picture: &Picture) -> HashSet<[u8; 3]> {
    picture.rgba.chunks(4).map(|pixel| [pixel[0], pixel[1], pixel[2]]).collect()
}

#[test]
fn ids_above_32_bits_are_told_apart_and_never_blended() {
    let mut renderer = renderer_of_all(&bars(), 4 * MIB);
    let expected = HashSet::from([[0, 0, 0], [255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 0]]);
    for rest in [r#""lighting": "none""#, r#""slice": {"axis": "z"}"#] {
        let scene = format!(r#"{{{CAMERA}, {rest}, "labels": {{"opacity": 1, {COLORS}}}}}"#);
        // Magnified, and on a level eight times coarser.
        for size in [[333, 167], [18, 9]] {
            let view = view_of(&renderer, &scene, size);
            assert_eq!(colors(&exact(&mut renderer, &view)), expected, "{rest} at {size:?}");
        }
    }
}

#[test]
fn labels_are_shown_hidden_and_picked_by_id() {
    let mut renderer = renderer_of_all(&bars(), AMPLE);
    let mut view = view_of(&renderer, &format!(r#"{{{CAMERA}, "labels": {{}}}}"#), [16, 8]);
    let mut seen = |view: &brickyard::View| {
        let picture = settle(&mut renderer, view, |_, _| {});
        [2, 6, 10, 14].map(|x| {
            let label = block_on(renderer.pick(view, [x, 4])).unwrap().and_then(|pick| pick.label);
            assert_eq!(label.is_some(), pixel(&picture, [x, 4]) != [0, 0, 0, 255]);
            label.map(|id| id as u64)
        })
    };
    assert_eq!(seen(&view), IDS.map(Some));
    view.labels.as_mut().unwrap().hide.insert(IDS[2]);
    assert_eq!(seen(&view), [Some(IDS[0]), Some(IDS[1]), None, Some(IDS[3])]);
    view.labels.as_mut().unwrap().show = Some([IDS[1]].into());
    assert_eq!(seen(&view), [None, Some(IDS[1]), None, None]);
}

#[test]
fn an_outline_leaves_the_inside_alone() {
    let mut renderer = renderer_of_all(&bars(), AMPLE);
    let scene = format!(r#"{{{CAMERA}, "slice": {{}}, "labels": {{"style": "outline", {COLORS}}}}}"#);
    let view = view_of(&renderer, &scene, [160, 80]);
    let picture = exact(&mut renderer, &view);
    let along: Vec<_> = (0..80).filter(|&y| pixel(&picture, [60, y]) == [0, 255, 0, 255]).collect();
    assert_eq!(along, [10, 69]);
    assert_eq!([39, 40].map(|x| pixel(&picture, [x, 40])), [[255, 0, 0, 255], [0, 255, 0, 255]]);
}

#[test]
fn the_budget_never_changes_a_picture_of_many_labels() {
    let cell = |at: DVec3| (at / 3.0).floor().dot(DVec3::new(1.0, 100.0, 1e4)) as u32 + 1;
    let datasets = [
        volume([130, 100, 90], 1, |_| {}, |_, at| (60000.0 * blobs(0, at)) as u16),
        volume([130, 100, 90], 1, |_| {}, |_, at| if blobs(0, at) > 0.2 { cell(at) } else { 0 }),
    ];
    for style in ["surface", "tint"] {
        let mut ample = renderer_of_all(&datasets, AMPLE);
        let mut view = view_of(&ample, &format!(r#"{{"labels": {{"style": "{style}"}}}}"#), [90, 70]);
        view.detail = Detail::Level(0);
        let expected = exact(&mut ample, &view);
        assert_varied(&expected);
        let mut tight = renderer_of_all(&datasets, 4 * MIB);
        assert!(difference(&exact(&mut tight, &view), &expected) <= 1, "{style}");
        assert!(tight.status().gpu_bytes <= 4 * MIB);
    }
}

#[test]
fn fractions_are_no_labels() {
    let datasets = [0.0, 0.5f32].map(|value| volume([20, 20, 20], 1, |_| {}, |_, _| value));
    let mut renderer = renderer_of_all(&datasets, AMPLE);
    let view = view_of(&renderer, r#"{"labels": {}}"#, [8, 8]);
    let error = block_on(renderer.render(&view, |_| {})).unwrap_err();
    assert!(matches!(&error, Error::Input(error) if error.cause.contains("whole numbers")), "{error}");
}
