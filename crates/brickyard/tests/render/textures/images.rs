//! Flat pictures.

use std::sync::Arc;

use brickyard::{
    Dataset, Picture, Scene,
    glam::{DVec2, UVec2, UVec3, dvec2, uvec2},
    native::block_on,
    source::{BoxFuture, Metadata, Read, Region, Samples, Source, SourceError, StoredLevel},
    texture::{Filter, ImageRenderer, ImageView, Storage, TextureOptions},
};

use super::{frame, noise, picture_of};
use crate::support::*;

fn images(dataset: &Dataset, gpu_memory: u64) -> ImageRenderer {
    ImageRenderer::new(&GPU, dataset, &options(gpu_memory), Default::default())
}

fn render(renderer: &mut ImageRenderer, view: &ImageView) -> Picture {
    block_on(renderer.render(view, |_| {})).expect("it renders")
}

fn settled(renderer: &mut ImageRenderer, view: &ImageView) -> Picture {
    let frames = std::iter::repeat_with(|| frame(view.size, |encoder, target| renderer.draw(encoder, view, target)));
    frames.take(100_000).find(|(_, status)| status.settled).expect("it settles").0
}

fn expected(size: UVec2, color: impl Fn(UVec2) -> [u8; 4]) -> Picture {
    Picture { size, rgba: Region::whole(size.extend(1)).positions().flat_map(|at| color(at.truncate())).collect() }
}

#[test]
fn at_zoom_1_the_picture_is_the_pixels_at_any_budget_and_page_size() {
    let (size, dataset) = (uvec2(1301, 777), picture_of([1301, 777], noise));
    let (view, expected) = (ImageView::new(size, size.as_dvec2() / 2.0, 1.0), expected(size, noise));
    for (budget, page_size) in [(4 * MIB, 128), (4 * MIB, 256), (AMPLE, 64)] {
        let mut pages = TextureOptions::default();
        pages.page_size = page_size;
        let mut renderer = ImageRenderer::new(&GPU, &dataset, &options(budget), pages);
        assert_eq!(difference(&render(&mut renderer, &view), &expected), 0);
        assert!(renderer.status().gpu_bytes <= budget);
    }
    assert_eq!(difference(&settled(&mut images(&dataset, AMPLE), &view), &expected), 0);
    let mut tight = images(&dataset, 4 * MIB);
    settled(&mut tight, &view);
    assert!(tight.status().coarsening > 0.0 && tight.status().gpu_bytes <= 4 * MIB);
}

#[test]
fn a_minified_checkerboard_is_188_grey_down_to_one_pixel() {
    let dataset = picture_of([1024, 1024], |at| if (at.x + at.y) % 2 == 0 { [255; 4] } else { [0, 0, 0, 255] });
    let mut renderer = images(&dataset, 4 * MIB);
    for (side, zoom) in [(200, 0.5), (200, 0.3), (30, 1.0 / 32.0), (1, 1.0 / 1024.0)] {
        let picture = render(&mut renderer, &ImageView::new(UVec2::splat(side), DVec2::splat(512.0), zoom));
        assert!(reds(&picture).all(|red| red == 188), "at zoom {zoom}");
    }
}

#[test]
fn what_is_transparent_gives_no_colour_to_its_neighbours() {
    let dataset = picture_of([512, 512], |at| if at.x % 2 == 0 { [255, 0, 0, 255] } else { [0, 255, 0, 0] });
    let mut view = ImageView::new(UVec2::splat(64), DVec2::splat(256.0), 0.25);
    view.background = [0.0, 0.0, 1.0, 1.0];
    let mut renderer = images(&dataset, AMPLE);
    assert!(difference(&render(&mut renderer, &view), &expected(view.size, |_| [188, 0, 188, 255])) <= 1);
    view.background = [0.0; 4];
    assert!(difference(&render(&mut renderer, &view), &expected(view.size, |_| [255, 0, 0, 128])) <= 1);
}

/// Noise at full resolution, of any size.
struct Endless(Metadata);

impl Source for Endless {
    fn metadata(&self) -> &Metadata {
        &self.0
    }

    fn read(&self, read: Read) -> BoxFuture<'_, Result<Samples, SourceError>> {
        let plane = |channel: u32| read.region.positions().map(move |at| noise(at.truncate())[channel as usize]);
        let values: Vec<u8> = read.channels.clone().flat_map(plane).collect();
        Box::pin(async { Ok(values.into()) })
    }
}

fn endless(side: u32) -> Dataset {
    let levels = StoredLevel::halvings(UVec3::new(side, side, 1), 1);
    Dataset::new("endless", Arc::new(Endless(Metadata { levels, ..picture_of([1, 1], noise).metadata().clone() })))
        .expect("it is valid")
}

#[test]
fn the_far_corner_of_a_huge_image_is_as_exact_as_the_near_one() {
    for side in [1 << 20, 1 << 29] {
        let (mut renderer, corner) = (images(&endless(side), 4 * MIB), UVec2::splat(side - 300));
        let mut view = ImageView::new(uvec2(200, 100), corner.as_dvec2() + dvec2(100.0, 50.0), 1.0);
        assert_eq!(difference(&settled(&mut renderer, &view), &expected(view.size, |at| noise(corner + at))), 0);
        // Each texel is 64 pixels wide, and its edge moves by exactly one.
        (view.zoom, view.filter, view.center) = (DVec2::splat(64.0), Filter::Nearest, view.center + 1.0 / 64.0);
        let texel = |at: UVec2| noise(view.point_at(at.as_dvec2() + 0.5).as_uvec2());
        assert_eq!(difference(&render(&mut renderer, &view), &expected(view.size, texel)), 0);
    }
}

#[test]
fn a_slow_pan_loads_no_page_twice_and_finds_them_there() {
    let mut renderer = images(&endless(1 << 16), 4 * MIB);
    let mut view = ImageView::new(uvec2(200, 100), dvec2(5000.0, 5056.0), 1.0);
    settled(&mut renderer, &view);
    // Stand-ins that the first frames asked for may still be on their way.
    while frame(view.size, |encoder, target| renderer.draw(encoder, &view, target)).1.pending_pages > 0 {}
    let (before, mut blurred) = (renderer.status().loaded_pages, 0);
    // To and fro across each edge, over more pages than the cache holds.
    for step in 0..2400 {
        view.center.x += if step % 4 == 3 { -4.0 } else { 6.0 };
        let (picture, _) = frame(view.size, |encoder, target| renderer.draw(encoder, &view, target));
        blurred += u32::from(pixel(&picture, [199, 50]) != noise(view.point_at(dvec2(199.5, 50.5)).as_uvec2()));
    }
    let (loaded, crossed) = (renderer.status().loaded_pages - before, 2400 / 4 * 14 / 128 + 2);
    // A page that is late brings the stand-ins above it along.
    assert!((crossed - 3..=crossed + u64::from(blurred).min(30)).contains(&loaded), "{loaded} of {crossed}, {blurred}");
    assert!(u64::from(renderer.status().resident_pages) < loaded && blurred < 240, "{blurred}");
}

#[test]
fn channels_of_any_type_are_windowed_coloured_and_added() {
    let value = |channel: u32, at: UVec2| 40000.0 + f64::from(noise(at + channel)[0]);
    let scene = r#"{"camera": {"zoom": 1}, "channels": [{"color": [0.5, 0, 0]}, {"color": [0.5, 0, 0], "gamma": 2}, {"visible": false},
        {"colormap": ["black", "green", "black"]}, {"color": [0, 0, 0.3]}, {"color": [0, 0, 0.7]}]}"#;
    let datasets = [
        volume([300, 200, 1], 6, |_| {}, |channel, at| value(channel, at.truncate().as_uvec2()) as u16),
        volume([300, 200, 1], 6, |_| {}, |channel, at| value(channel, at.truncate().as_uvec2()) as f32),
    ];
    for (dataset, gpu) in [(&datasets[0], GPU.clone()), (&datasets[0], plain_gpu()), (&datasets[1], GPU.clone())] {
        let mut view =
            block_on(Scene::from_json(scene).unwrap().image_view(dataset, &options(AMPLE), [300, 200])).unwrap();
        assert!(view.channels.len() == 5 && (view.channels[0].window[1] - 40255.0).abs() < 2.0, "windows are measured");
        let mut renderer = ImageRenderer::new(&gpu, dataset, &options(4 * MIB), Default::default());
        for window in [[40000.0, 40255.0], [40200.0, 40010.0]] {
            view.channels.iter_mut().for_each(|channel| channel.window = window);
            let color = |at| {
                let parts =
                    view.channels.iter().map(|channel| channel.color_at(channel.value_of(value(channel.index, at))));
                parts
                    .map(brickyard::glam::Vec3::from)
                    .sum::<brickyard::glam::Vec3>()
                    .extend(1.0)
                    .to_array()
                    .map(|part| (part * 255.0).round() as u8)
            };
            assert!(difference(&render(&mut renderer, &view), &expected(view.size, color)) <= 1);
        }
    }
}

#[test]
fn compression_is_close_and_takes_a_quarter_of_the_room() {
    let dataset = block_on(brickyard::open("demo:map:4096")).unwrap();
    let view = ImageView::new(uvec2(1100, 900), DVec2::splat(1500.0), 1.0);
    let mut pages = TextureOptions::default();
    pages.storage = Storage::Bc7;
    let mut renderer = ImageRenderer::new(&GPU, &dataset, &options(4 * MIB), pages);
    let psnr = super::plane::psnr(&settled(&mut renderer, &view), &render(&mut images(&dataset, AMPLE), &view));
    assert!(
        (35.0..70.0).contains(&psnr) && renderer.status().coarsening == 0.0 && renderer.status().resident_pages > 64,
        "{psnr}"
    );
}
