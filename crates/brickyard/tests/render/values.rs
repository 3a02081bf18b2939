//! Pictures against the oracle, and against what physics says.

use brickyard::{
    Dataset, View,
    glam::{DAffine3, DQuat, DVec3, UVec2, dvec3},
    source::{Rescale, Sample},
    view::{Detail, Lighting, Mode},
};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::{oracle, support::*};

const EYE: [f64; 3] = [1.9, 1.2, 2.6];

fn assert_matches_oracle(dataset: &Dataset, view: &View, tolerance: u8) {
    let expected = oracle::render(dataset, view);
    assert_varied(&expected);
    assert!(difference(&exact(&mut renderer(dataset, 4 * MIB), view), &expected) <= tolerance);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(5), failure_persistence: None, max_shrink_iters: 0, ..Default::default() })]

    #[test]
    fn exact_and_interactive_pictures_match_the_oracle(
        extent in (30u32..300, 20u32..70, 5u32..50),
        spacing in prop::array::uniform3(0.5f64..1.5),
        turn in prop::array::uniform3(-1.0f64..1.0),
        mirrored: bool,
        eye in prop::array::uniform3(-1.8f64..1.8),
        mode in prop::sample::select(&[Mode::Dvr, Mode::Mip]),
        step in prop::sample::select(&[0.3, 1.0, 1.0, 2.5]),
        channels in prop::sample::select(&[1u32, 3]),
        as_on_a_gpu: bool,
    ) {
        let scale = DVec3::from(spacing) * dvec3(if mirrored { -1.0 } else { 1.0 }, 1.0, 1.0);
        let placement = DAffine3::from_scale_rotation_translation(scale, DQuat::from_scaled_axis(turn.into()), dvec3(1e5, -30.0, 7.0));
        let dataset = volume(extent.into(), channels, |metadata| metadata.world_from_voxel = placement, |channel, at| {
            (300.0 + 40000.0 * blobs(channel, at)) as u16
        });
        let channel = |index: u32| {
            let mut channel = white([500.0 + 3000.0 * f64::from(index), 36000.0], 0.4 / (1 + index) as f32);
            (channel.index, channel.color) = (index, [0.9, 0.3 * index as f32, 0.5]);
            channel
        };
        let mut view = plain_view(&dataset, eye, mode, (0..channels).rev().map(channel).collect());
        (view.step, view.background) = (step, [0.1, 0.2, 0.3, 1.0]);
        let expected = oracle::render(&dataset, &view);
        assert_varied(&expected);

        let [mut tight, mut ample] = [4 * MIB, AMPLE].map(|budget| renderer(&dataset, budget));
        if as_on_a_gpu {
            tight.march_as_on_a_gpu();
            ample.march_as_on_a_gpu();
        }
        prop_assert!(difference(&exact(&mut tight, &view), &expected) <= 1);
        prop_assert!(difference(&settle(&mut ample, &view, |_, _| ()), &expected) <= 1);
    }
}

/// A window that is a tiny part of the type's range shows whether anything was lost on the way.
fn narrow_window<T: Sample>(low: f64, width: f64, rescale: Rescale) -> (Dataset, View) {
    let stored = |real: f64| T::from_f64((real - rescale.intercept) / rescale.slope);
    let dataset =
        volume([70, 45, 33], 1, |metadata| metadata.rescale = rescale, |_, at| stored(low + width * blobs(0, at)));
    let view = plain_view(&dataset, EYE, Mode::Mip, vec![white([low, low + width], 1.0)]);
    (dataset, view)
}

#[test]
fn every_sample_type_keeps_its_values() {
    let same = Rescale::IDENTITY;
    let cases = [
        narrow_window::<u8>(0.0, 255.0, same),
        narrow_window::<i8>(-128.0, 255.0, same),
        narrow_window::<u16>(65000.0, 300.0, same),
        narrow_window::<i16>(-150.0, 300.0, same),
        narrow_window::<i16>(-1000.0, 600.0, Rescale { slope: -2.0, intercept: 40.0 }),
        narrow_window::<u16>(900.0, -300.0, same),
        narrow_window::<f32>(1.0, -2.0, same),
        narrow_window::<u32>(4e9, 300.0, same),
        narrow_window::<i64>(-1e15, 300.0, same),
        narrow_window::<f32>(-3.0, 2.0, same),
        narrow_window::<f32>(1e-30, 1e-31, same),
        narrow_window::<f64>(1e200, 1e190, same),
    ];
    for (dataset, view) in cases {
        // Eight-bit filtering may round at each of its three steps.
        assert_matches_oracle(&dataset, &view, if dataset.metadata().sample_type.bytes() == 1 { 2 } else { 1 });
    }
}

#[test]
fn a_device_with_no_features_loses_nothing() {
    let gpu = plain_gpu();
    for (dataset, view) in
        [narrow_window::<u16>(32700.0, 300.0, Rescale::IDENTITY), narrow_window::<f32>(5.0, 0.01, Rescale::IDENTITY)]
    {
        assert!(
            difference(&exact(&mut renderer_on(&gpu, &dataset, AMPLE), &view), &oracle::render(&dataset, &view)) <= 1
        );
    }
}

#[test]
fn values_that_are_not_finite_are_empty() {
    let odd = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY];
    let dataset = volume([90, 40, 40], 1, |_| {}, |_, at| if at.z < 35.0 { odd[at.x as usize / 30] } else { 1.0 });
    for (mode, lighting) in [(Mode::Mip, Lighting::None), (Mode::Dvr, Lighting::Shaded)] {
        let mut view = plain_view(&dataset, [0.0, 0.0, -0.9], mode, vec![white([0.0, 2.0], 5.0)]);
        view.lighting = lighting;
        let ahead = exact(&mut renderer(&dataset, AMPLE), &view);
        assert!(reds(&ahead).all(|red| (30..230).contains(&red)), "what lies behind them shows");
        view.camera.target = view.camera.eye + DVec3::X;
        assert_eq!(reds(&exact(&mut renderer(&dataset, AMPLE), &view)).max(), Some(0));
    }
}

#[test]
fn a_uniform_slab_obeys_beer_lambert_at_any_step_and_level() {
    let dataset = volume([256, 256, 200], 1, |_| {}, |_, _| 100u8);
    let mut renderer = renderer(&dataset, 4 * MIB);
    let expected = 255.0 * 0.5 * (1.0 - (-0.01f64 * 0.5 * 200.0).exp());
    for (step, detail) in
        [(1.0, Detail::Level(0)), (0.25, Detail::Level(0)), (2.0, Detail::Level(2)), (0.5, Detail::Auto)]
    {
        let mut view = plain_view(&dataset, [0.0, 0.0, 1.5], Mode::Dvr, vec![white([0.0, 200.0], 0.01)]);
        (view.step, view.detail) = (step, detail);
        let grey = f64::from(centre(&exact(&mut renderer, &view)));
        assert!((grey - expected).abs() <= 1.0, "{grey} at step {step} and {detail:?}, not {expected}");
    }
    assert_eq!(renderer.status().resident_pages, 0, "constant pages need no slot");
}

#[test]
fn no_cap_cuts_a_long_ray_short() {
    let length = 300_000;
    let dataset = volume(
        [length, 2, 2],
        1,
        |_| {},
        |_, at| if at.x > f64::from(length - 5) { 250u8 } else { at.x as u8 % 7 + (at.x % 50.0) as u8 },
    );
    let mut view = plain_view(&dataset, [-1.001, 0.0, 0.0], Mode::Dvr, vec![white([0.0, 250.0], 1e-5)]);
    view.size = UVec2::ONE;
    let picture = exact(&mut renderer(&dataset, 4 * MIB), &view);
    assert!(centre(&picture) > 5 && difference(&picture, &oracle::render(&dataset, &view)) <= 1);
    view.mode = Mode::Mip;
    assert_eq!(centre(&exact(&mut renderer(&dataset, 4 * MIB), &view)), 255);
}

#[test]
fn a_thin_filament_keeps_its_brightness_in_a_small_projection() {
    let dataset = volume([256, 256, 64], 1, |_| {}, |_, at| if (at.x, at.z) == (77.0, 21.0) { 200u8 } else { 0 });
    let mut view = plain_view(&dataset, [0.0, 0.0, 12.0], Mode::Mip, vec![white([0.0, 200.0], 1.0)]);
    (view.detail, view.step, view.camera.up) = (Detail::Auto, 0.1, dvec3(0.2, 1.0, 0.0));
    let mut renderer = renderer(&dataset, 4 * MIB);
    let brightest = reds(&exact(&mut renderer, &view)).max();
    assert!(brightest > Some(200), "{brightest:?}");
    assert!(renderer.status().loaded_pages < 20, "a coarse level was drawn");
}

#[test]
fn pages_that_go_up_in_batches_keep_every_bit() {
    fn check<T: Sample>(width: f64, channels: u32) {
        let dataset = volume([130, 130, 70], channels, |_| {}, |channel, at| T::from_f64(width * blobs(channel, at)));
        let channel = |index| {
            let mut channel = white([0.0, width], 1.0);
            (channel.index, channel.color) = (index, [0, 1, 2].map(|part| 0.1 + 0.6 * f32::from(part == index)));
            channel
        };
        let view = plain_view(&dataset, EYE, Mode::Mip, (0..channels).map(channel).collect());
        let [mut singly, mut batched] = [(); 2].map(|()| renderer(&dataset, 2048 * MIB));
        batched.march_as_on_a_gpu();
        let expected = exact(&mut singly, &view);
        assert_varied(&expected);
        assert_eq!(difference(&exact(&mut batched, &view), &expected), 0, "{channels} channels up to {width}");
        assert!(
            batched.status().gpu_bytes > singly.status().gpu_bytes,
            "no batch of {channels} channels up to {width}"
        );
    }
    for channels in 1..=3 {
        check::<u8>(255.0, channels);
        check::<u16>(40.0, channels);
    }
    check::<f32>(1e-3, 1);
    check::<f32>(1e3, 2);
}
