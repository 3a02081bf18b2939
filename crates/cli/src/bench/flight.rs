//! A camera that flies into the data, and stops now and then.

use std::time::{Duration, Instant};

use anyhow::Result;
use brickyard::{
    AnyView, Camera, View,
    glam::{DQuat, DVec2},
    texture::MeshView,
    world::{Eye, WorldView},
};
use serde_json::{Value, json};

use super::{milliseconds, quantile, run::Run};

/// A display at 120 Hz takes no more frames than this allows.
const FRAME: Duration = Duration::from_micros(8333);
const STOPS: u32 = 4;

/// Flies from a settled view for so many frames, and reports on them.
pub async fn fly(run: &mut Run<'_>, frames: u32) -> Result<Value> {
    let (start, mut times, mut settling, mut coarsest) = (run.view.clone(), Vec::new(), Vec::new(), 0f32);
    let mut paced_frame = async |run: &mut Run<'_>| {
        let started = Instant::now();
        let time = run.time_frame().await?;
        std::thread::sleep(FRAME.saturating_sub(started.elapsed()));
        coarsest = coarsest.max(run.status.coarsening);
        anyhow::Ok(time)
    };
    for frame in 1..=frames {
        run.view = along(&start, f64::from(frame) / f64::from(frames));
        times.push(paced_frame(run).await?);
        if frame.is_multiple_of(frames.div_ceil(STOPS)) || frame == frames {
            let stopped = Instant::now();
            while !run.status.settled {
                paced_frame(run).await?;
            }
            settling.push(milliseconds(stopped));
        }
    }
    let whole = |share| quantile(times.iter().map(|time| time.encode + time.wall), share);
    Ok(json!({
        "flight_median_ms": whole(0.5),
        "flight_p99_ms": whole(0.99),
        "flight_worst_ms": whole(1.0),
        "flight_gpu_p99_ms": quantile(times.iter().map(|time| time.gpu), 0.99),
        "flight_frame_p99_ms": quantile(times.iter().map(|time| time.wall), 0.99),
        "flight_encode_p99_ms": quantile(times.iter().map(|time| time.encode), 0.99),
        "flight_coarsened_levels": coarsest,
        "settle_ms": quantile(settling.into_iter(), 1.0),
    }))
}

/// The view at some fraction of the way.
fn along(start: &AnyView, way: f64) -> AnyView {
    let mut view = start.clone();
    match &mut view {
        AnyView::Volume(View { camera, .. })
        | AnyView::Mesh(MeshView { camera, .. })
        | AnyView::World(WorldView { eye: Eye::Camera(camera), .. }) => *camera = spiral(*camera, way),
        AnyView::World(_) => {}
        // Across a quarter of what was in view, while zooming in 16 times.
        AnyView::Image(image) => {
            image.center = image.point_at(image.size.as_dvec2() * (DVec2::splat(0.5) + way / 4.0));
            image.zoom *= 16f64.powf(way);
        }
    }
    view
}

/// A quarter turn about the target, on the way to it.
fn spiral(camera: Camera, way: f64) -> Camera {
    let turn = DQuat::from_axis_angle(camera.up.normalize(), way * std::f64::consts::FRAC_PI_2);
    let (back, left) = (turn * (camera.eye - camera.target), 1.0 - way);
    let (eye, height) = (camera.target + back * left, camera.height.map(|height| height / 16f64.powf(way)));
    Camera { eye, target: eye - back, height, ..camera }
}
