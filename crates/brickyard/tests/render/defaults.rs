//! What an empty scene gives.

use brickyard::{
    Dataset, Picture, Scene, View,
    glam::{DAffine3, DVec3, dvec3},
    native::block_on,
    source::{Region, Space},
};

use crate::support::*;

fn automatic(dataset: &Dataset, scene: &str) -> (View, Picture) {
    let mut renderer = renderer(dataset, AMPLE);
    let view = block_on(renderer.view(&Scene::from_json(scene).expect("it parses"), [120, 90])).expect("it is valid");
    let picture = exact(&mut renderer, &view);
    (view, picture)
}

/// The box of pixels that are not black.
fn lit(picture: &Picture) -> Region {
    let pixels = Region::whole(picture.size.extend(1)).positions().zip(reds(picture)).filter(|(_, red)| *red > 0);
    let boxes = pixels.map(|(at, _)| Region { start: at, end: at + 1 });
    boxes.reduce(|a, b| Region { start: a.start.min(b.start), end: a.end.max(b.end) }).expect("something is lit")
}

fn noise(at: DVec3) -> f64 {
    (at.dot(dvec3(12.9898, 78.233, 37.719)).sin() * 43758.5).fract()
}

#[test]
fn an_off_centre_subject_fills_the_picture_and_its_noisy_background_is_hidden() {
    let ball = |at: DVec3| (25.0 - at.distance(dvec3(40.0, 90.0, 30.0))).clamp(0.0, 1.0);
    let value = |at: DVec3| {
        if at == dvec3(40.0, 90.0, 30.0) { 32000 } else { (-1000.0 + 30.0 * noise(at) + 1500.0 * ball(at)) as i16 }
    };
    let (view, picture) = automatic(&volume([160, 130, 100], 1, |_| {}, |_, at| value(at)), "{}");
    let [low, high] = view.channels[0].window;
    assert!((-972.0..-200.0).contains(&low) && (450.0..550.0).contains(&high), "[{low}, {high}]");
    let lit = lit(&picture);
    assert!(
        lit.start.y > 0 && lit.end.y < 90 && lit.size().y > 60 && (lit.start.x + lit.end.x).abs_diff(120) < 12,
        "{lit:?}"
    );
    assert!(reds(&picture).max() > Some(180));
}

#[test]
fn constant_negative_and_tiny_volumes_get_a_usable_window() {
    let with = |value: fn(DVec3) -> f32| {
        automatic(&volume([40, 40, 40], 1, |_| {}, |_, at| value(at)), r#"{"mode": "mip"}"#).1
    };
    assert_eq!(centre(&with(|_| -7.0)), 255);
    assert_eq!(centre(&with(|_| 0.0)), 0);
    assert_eq!(centre(&with(|_| f32::NAN)), 0);
    assert_varied(&with(|at| -5.0 + blobs(0, at) as f32));
    assert_varied(&with(|at| 1e-25 * blobs(0, at) as f32));
}

#[test]
fn left_stays_left_however_the_voxels_are_stored() {
    let picture = |flipped: bool| {
        let x_axis = if flipped { -1.0 } else { 1.0 };
        let placement = DAffine3::from_scale(dvec3(x_axis, 1.0, 1.0)) * DAffine3::from_translation(DVec3::splat(-23.5));
        let adjust = |metadata: &mut brickyard::source::Metadata| {
            (metadata.world_from_voxel, metadata.space) = (placement, Space::Anatomical)
        };
        let marker =
            |at: DVec3| (8.0 - placement.transform_point3(at).distance(dvec3(-12.0, 0.0, 0.0))).max(0.0) as f32;
        // From behind, the subject's left is on the left.
        automatic(
            &volume([48; 3], 1, adjust, |_, at| marker(at)),
            r#"{"camera": {"eye": [0, -120, 0], "target": [0, 0, 0]}}"#,
        )
        .1
    };
    assert!(lit(&picture(false)).end.x < 60);
    assert!(difference(&picture(false), &picture(true)) <= 2);
}

#[test]
fn a_scene_with_a_mistake_says_where() {
    let cases = [
        (r#"{"camera": {"fov": 30}}"#, "camera.fov: unknown field"),
        (r#"{"channels": [{"window": [1]}]}"#, "channels[0].window"),
        (r#"{"level": "high"}"#, "level: expected \"auto\""),
        (r#"{"mode": "xray"}"#, "expected one of `dvr`"),
        ("{} {}", "trailing characters"),
    ];
    for (scene, words) in cases {
        let error = Scene::from_json(scene).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}
