//! Projections, colour maps, clipping and several volumes, against the oracle.

use brickyard::{
    Dataset, View,
    glam::{DAffine3, DQuat, DVec3, dvec3},
    view::{Channel, ColorMap, Lighting, Mode, Placement, Plane},
};

use crate::{oracle, support::*};

const EYE: [f64; 3] = [1.7, 1.1, 2.4];

/// Never zero, so that a minimum has something to show.
fn clouds(channels: u32) -> Dataset {
    volume(
        [90, 70, 50],
        channels,
        |_| {},
        |channel, at| (20000.0 + 25000.0 * blobs(channel, at) - 19000.0 * blobs(channel + 20, at * 1.3)) as u16,
    )
}

fn colored(index: u32, window: [f64; 2], density: f32) -> Channel {
    let mut channel = white(window, density);
    (channel.index, channel.color) = (index, [0.9 - 0.1 * index as f32, 0.12 * index as f32, 0.4]);
    channel
}

fn assert_matches_oracle(datasets: &[Dataset], view: &View) {
    let expected = oracle::render_all(datasets, view);
    assert_varied(&expected);
    let tight = exact(&mut renderer_of_all(datasets, 4 * MIB), view);
    assert!(fraction_differing(&tight, &expected, 1) < 0.002, "{:?}, exact", view.mode);
    let mut ample = renderer_of_all(datasets, AMPLE);
    ample.march_as_on_a_gpu();
    assert!(fraction_differing(&settle(&mut ample, view, |_, _| {}), &expected, 1) < 0.002, "{:?}", view.mode);
}

#[test]
fn minimum_and_mean_projections() {
    let datasets = [clouds(2)];
    for (mode, window) in [(Mode::Minip, [2000.0, 30000.0]), (Mode::Mean, [14000.0, 32000.0])] {
        let mut view = plain_view(&datasets[0], EYE, mode, (0..2).map(|index| colored(index, window, 1.0)).collect());
        view.background = [0.2, 0.3, 0.4, 1.0];
        assert_matches_oracle(&datasets, &view);
    }
}

#[test]
fn eight_channels_each_have_their_own_gamma_colour_map_and_opacity_curve() {
    let datasets = [clouds(8)];
    let channel = |index: u32| {
        let mut channel = colored(index, [21000.0 + 500.0 * f64::from(index), 45000.0], 0.1);
        channel.color = channel.color.map(|part| part / 4.0);
        channel.gamma = [1.0, 1.5, 0.9][index as usize % 3];
        let colors = [[0.0; 3], [0.3, 0.0, 0.1], [0.1, 0.3, 0.0]].into();
        channel.color_map = (index % 4 == 1).then_some(ColorMap { name: None, colors });
        channel.opacity = index.is_multiple_of(2).then(|| [[0.0, 0.0], [0.2, 0.0], [0.6, 0.9], [1.0, 0.3]].into());
        channel
    };
    for mode in [Mode::Dvr, Mode::Mip] {
        assert_matches_oracle(&datasets, &plain_view(&datasets[0], EYE, mode, (0..8).map(channel).collect()));
    }
}

#[test]
fn clip_planes_without_perspective() {
    let datasets = [clouds(1)];
    for mode in [Mode::Dvr, Mode::Mip] {
        let mut view = plain_view(&datasets[0], EYE, mode, vec![white([18000.0, 40000.0], 0.2)]);
        view.camera.height = Some(95.0);
        view.clip = vec![
            Plane { point: dvec3(50.0, 30.0, 30.0), normal: dvec3(1.0, 0.3, 2.0) },
            Plane { point: dvec3(12.3, 0.0, 0.0), normal: -DVec3::X },
        ];
        assert_matches_oracle(&datasets, &view);
    }
}

/// Of different types and spacings, with the second one turned, and only the first one cut.
fn overlapping(mode: Mode) -> ([Dataset; 2], View) {
    let spacing = DAffine3::from_scale(dvec3(1.4, 1.7, 2.0));
    let other =
        volume([70, 40, 45], 1, |metadata| metadata.world_from_voxel = spacing, |_, at| blobs(3, at * 1.5) as f32);
    let mut second = colored(0, [0.0, 0.8], 0.4);
    (second.volume, second.color) = (1, [0.1, 1.0, 0.3]);
    let first = clouds(1);
    let mut view = plain_view(&first, EYE, mode, vec![colored(0, [20500.0, 40000.0], 0.3), second]);
    let turn = DQuat::from_scaled_axis(dvec3(0.3, -0.5, 0.2));
    let transform = DAffine3::from_rotation_translation(turn, dvec3(35.0, 5.0, -25.0));
    view.placements = vec![Placement::default(), Placement { transform, clipped: false }];
    view.clip = vec![Plane { point: dvec3(0.0, 55.2, 0.0), normal: DVec3::Y }];
    ([first, other], view)
}

#[test]
fn overlapping_volumes_are_interleaved() {
    for mode in [Mode::Dvr, Mode::Mip] {
        let (datasets, view) = overlapping(mode);
        assert_matches_oracle(&datasets, &view);
    }
}

#[test]
fn the_budget_never_changes_shadows_or_surfaces() {
    for mode in [Mode::Dvr, Mode::Iso] {
        let (datasets, mut view) = overlapping(mode);
        (view.lighting, view.samples, view.detail) = (Lighting::Presentation, 2, brickyard::view::Detail::Auto);
        let expected = exact(&mut renderer_of_all(&datasets, AMPLE), &view);
        assert_varied(&expected);
        let mut tight = renderer_of_all(&datasets, 4 * MIB);
        assert!(difference(&exact(&mut tight, &view), &expected) <= 1, "{mode:?}");
        assert!(tight.status().gpu_bytes <= 4 * MIB);
    }
}

#[test]
fn a_transparent_picture_over_a_colour_is_the_picture_on_that_colour() {
    let dataset = clouds(1);
    let mut view = plain_view(&dataset, EYE, Mode::Dvr, vec![colored(0, [20500.0, 40000.0], 0.1)]);
    let mut renderer = renderer(&dataset, AMPLE);
    view.background = [0.0; 4];
    let mut laid_over = exact(&mut renderer, &view);
    assert_eq!(pixel(&laid_over, [0, 0])[3], 0);
    for pixel in laid_over.rgba.as_chunks_mut::<4>().0 {
        let alpha = f32::from(pixel[3]) / 255.0;
        *pixel = pixel.map(|part| (f32::from(part) * alpha + 204.0 * (1.0 - alpha)).round() as u8);
        pixel[3] = 255;
    }
    view.background = [0.8, 0.8, 0.8, 1.0];
    assert!(difference(&laid_over, &exact(&mut renderer, &view)) <= 1);
}
