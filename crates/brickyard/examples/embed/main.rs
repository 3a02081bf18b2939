//! A plain wgpu application, whose meshes and a paged volume hide each other. It writes `embed.png`.
//!
//! The red bar is drawn before the volume, and stops its rays. The green one is drawn after it, and is hidden by its depth.

mod host;

use std::error::Error;

use brickyard::{
    Gpu, HostDepth, Picture, Renderer, Scene, Target,
    glam::{DMat4, dvec4},
    native::{self, block_on},
};

use self::host::Host;

const NEAR: f64 = 1.0;

fn main() -> Result<(), Box<dyn Error>> {
    let picture = block_on(draw([800, 600], [0, 1]))?;
    Ok(brickyard::figure::write_png(std::fs::File::create("embed.png")?, &picture, None)?)
}

/// `before` and `after` are the axes of the two bars.
async fn draw(size: [u32; 2], [before, after]: [u32; 2]) -> Result<Picture, Box<dyn Error>> {
    let adapter = wgpu::Instance::default().request_adapter(&Default::default()).await?;
    let required_features = adapter.features() & Gpu::USEFUL_FEATURES;
    let (device, queue) =
        adapter.request_device(&wgpu::DeviceDescriptor { required_features, ..Default::default() }).await?;
    let gpu = Gpu { device, queue };

    let dataset = brickyard::open("demo:coral:256").await?;
    let mut renderer = Renderer::new(&gpu, &dataset, &native::default_options(&gpu)?)?;
    let scene = Scene::from_json(r#"{"background": "transparent", "camera": {"zoom": 0.85}}"#)?;
    let view = renderer.view(&scene, size).await?;

    let (camera, aspect) = (view.camera, f64::from(size[0]) / f64::from(size[1]));
    let clip_from_world = DMat4::perspective_infinite_reverse_rh(camera.fov_y.to_radians(), aspect, NEAR)
        * DMat4::look_at_rh(camera.eye, camera.target, camera.up);
    let lens = dvec4(camera.height_at(0.5) * aspect, camera.height_at(0.5), NEAR, 0.0).as_vec4();
    let host =
        Host::new(&gpu.device, size, &[&clip_from_world.as_mat4().to_cols_array()[..], &lens.to_array()].concat());
    let target = Target {
        color: &host.volume_color,
        depth: Some(&host.volume_distance),
        host_depth: Some(HostDepth { texture: &host.depth, range: [f64::INFINITY, NEAR] }),
    };

    // A window would show each of these frames, from the first coarse one on.
    loop {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        host.draw(&mut encoder, true, &[(&host.bars, 36, before)]);
        let status = renderer.draw(&mut encoder, &view, target)?;
        host.draw(
            &mut encoder,
            false,
            &[(&host.volume_light, 3, 0), (&host.volume_depth, 3, 0), (&host.bars, 36, after)],
        );
        gpu.queue.submit([encoder.finish()]);
        gpu.wait()?;
        if status.settled {
            return Ok(Picture::read(&gpu, host.color.texture(), view.size).await?);
        }
    }
}

#[test]
fn a_bar_is_hidden_alike_whether_it_is_drawn_before_or_after_the_volume() {
    let [first, last] = [[0, 1], [1, 0]].map(|order| {
        let picture = block_on(draw([160, 120], order)).unwrap();
        picture.rgba.chunks(4).map(|pixel| pixel[0] > 150 && pixel[1] < 60 && pixel[2] < 60).collect::<Vec<_>>()
    });
    let count = |rule: fn((&bool, &bool)) -> bool| first.iter().zip(&last).filter(|&pair| rule(pair)).count();
    let (shown, differing) = (count(|(a, b)| *a && *b), count(|(a, b)| a != b));
    // The whole bar would cover about a thousand pixels.
    assert!((100..600).contains(&shown) && differing < shown / 5, "{shown}, {differing}");
}
