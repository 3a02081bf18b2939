//! What a window or a host engine does: depth in and out, refinement, and playback.

use std::time::Duration;

use brickyard::{
    DEPTH_FORMAT, HostDepth, Picture, Playback, Refinement, Refiner, Renderer, Target, View, glam::DVec3,
    native::block_on, view::Mode, wgpu,
};

use crate::support::*;

const FRAME: Duration = Duration::from_millis(10);

fn submit<T>(encode: impl FnOnce(&mut wgpu::CommandEncoder) -> Result<T, brickyard::Error>) -> T {
    let mut encoder = GPU.device.create_command_encoder(&Default::default());
    let result = encode(&mut encoder).expect("it draws");
    GPU.queue.submit([encoder.finish()]);
    GPU.wait().expect("it finishes");
    result
}

fn read(texture: &wgpu::Texture, view: &View) -> Picture {
    block_on(Picture::read(&GPU, texture, view.size)).expect("it is read back")
}

#[test]
fn a_hosts_depth_stops_rays_and_the_volumes_depth_comes_back() {
    let dataset = volume([100, 100, 100], 1, |_| {}, |_, _| 255u8);
    let mut view = plain_view(&dataset, [0.0, 0.0, 3.0], Mode::Dvr, vec![white([0.0, 255.0], 0.02)]);
    view.step = 0.25;
    let mut renderer = renderer(&dataset, AMPLE);
    let textures = [
        Picture::target(&GPU, view.size),
        GPU.texture("out", view.size, DEPTH_FORMAT),
        GPU.texture("in", view.size, DEPTH_FORMAT),
    ];
    let [color, depth, wall] = textures.each_ref().map(|texture| texture.create_view(&Default::default()));
    // The volume starts 100 from the eye, and half the light is gone ln 2 / 0.02 further on.
    for (wall_at, surface) in [(60.0, f32::INFINITY), (120.0, f32::INFINITY), (160.0, 134.66)] {
        // Reversed, with no far plane.
        let stored = [1f32 / wall_at]
            .repeat(view.size.element_product() as usize)
            .iter()
            .flat_map(|depth| depth.to_le_bytes())
            .collect::<Vec<_>>();
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * view.size.x), ..Default::default() };
        GPU.queue.write_texture(textures[2].as_image_copy(), &stored, layout, textures[2].size());
        let host_depth = Some(HostDepth { texture: &wall, range: [f64::INFINITY, 1.0] });
        let target = Target { color: &color, depth: Some(&depth), host_depth };
        while !submit(|encoder| renderer.draw(encoder, &view, target)).settled {}
        let expected = 255.0 * (1.0 - (-0.02 * (wall_at - 100.0).max(0.0)).exp());
        assert!((f32::from(centre(&read(&textures[0], &view))) - expected).abs() <= 1.5, "with a wall at {wall_at}");
        let found = f32::from_le_bytes(pixel(&read(&textures[1], &view), (view.size / 2).into()));
        assert!(found == surface || (found - surface).abs() < 0.3, "{found}");
    }
}

#[test]
fn a_still_view_converges_and_idles_and_any_change_starts_it_again() {
    let dataset = volume([90, 70, 50], 1, |_| {}, |_, at| (255.0 * blobs(0, at)) as u8);
    let mut view = plain_view(&dataset, [1.5, 1.0, 2.5], Mode::Dvr, vec![white([0.0, 200.0], 0.5)]);
    let (mut renderer, mut refiner, texture) =
        (renderer(&dataset, AMPLE), Refiner::default(), Picture::target(&GPU, view.size));
    let target = texture.create_view(&Default::default());
    let mut frame = |renderer: &mut Renderer, view: &View, took| -> Refinement {
        submit(|encoder| renderer.refine(&mut refiner, encoder, view, &target, took))
    };
    for _ in 0..2 {
        assert_eq!(frame(&mut renderer, &view, FRAME).samples, 0);
        while !frame(&mut renderer, &view, FRAME).idle {}
        let (finished, mut all_samples) = (read(&texture, &view), view.clone());
        all_samples.samples = 16;
        assert_varied(&finished);
        assert!(difference(&finished, &exact(&mut renderer, &all_samples)) <= 2);
        assert!(frame(&mut renderer, &view, FRAME).idle && read(&texture, &view) == finished);
        view.channels[0].window[1] = 120.0;
    }

    // A frame costs 60 ms at full resolution, so about half of that resolution holds 60 frames a second.
    let mut scale = 1.0;
    for _ in 0..20 {
        view.camera.eye += DVec3::X;
        scale = frame(&mut renderer, &view, 6 * FRAME.mul_f32(scale * scale)).scale;
    }
    assert!((scale - 0.527).abs() < 0.02, "{scale}");
    assert!(fraction_differing(&read(&texture, &view), &exact(&mut renderer, &view), 60) < 0.03);
    assert_eq!(frame(&mut renderer, &view, FRAME).scale, 1.0);
}

#[test]
fn playback_shows_every_time_point_in_full_or_holds_its_rate() {
    let dataset = volume([100, 80, 70], 1, |metadata| metadata.times = 7, |time, at| (255.0 * blobs(time, at)) as u8);
    let mut view = plain_view(&dataset, [1.5, 1.0, 2.5], Mode::Mip, vec![white([0.0, 255.0], 1.0)]);
    let mut reference = renderer(&dataset, AMPLE);
    let mut truth = |view: &View| exact(&mut reference, view);
    let (mut renderer, texture) = (renderer(&dataset, 16 * MIB), Picture::target(&GPU, view.size));
    let target = texture.create_view(&Default::default());

    let (mut playback, mut shown) = (Playback::new(1000.0, true), Vec::new());
    while shown.len() < 9 {
        submit(|encoder| renderer.draw(encoder, &view, &target));
        let before = view.clone();
        playback.advance(&mut view, &renderer, FRAME);
        if view.time != before.time {
            assert!(difference(&read(&texture, &view), &truth(&before)) <= 2, "at time {}", before.time);
            shown.push(before.time);
        }
    }
    assert_eq!(shown, [0, 1, 2, 3, 4, 5, 6, 0, 1]);

    let mut playback = Playback::new(200.0, false);
    for expected in [4, 6, 1] {
        while !submit(|encoder| renderer.draw(encoder, &view, &target)).settled {}
        playback.advance(&mut view, &renderer, FRAME);
        assert_eq!(view.time, expected);
        submit(|encoder| renderer.draw(encoder, &view, &target));
        assert!(fraction_differing(&read(&texture, &view), &truth(&view), 2) < 0.02, "it was loaded ahead");
    }
    assert!(renderer.status().gpu_bytes <= 16 * MIB);
}
