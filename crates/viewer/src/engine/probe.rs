//! Finds the point that the pointer is on, from the picture as it is.

use std::sync::Arc;

use brickyard::{
    AnyView, Error, Gpu, Readback, Stage,
    glam::{DVec3, UVec2},
    view::Mode,
    wgpu,
    world::RayHit,
};
use futures::TryFutureExt;

use super::{frames::Frames, polling};

#[derive(Clone, PartialEq)]
pub struct Probe {
    pub pane: usize,
    pub pixel: [u32; 2],
    pub view: Arc<AnyView>,
    /// Physical.
    pub position: DVec3,
    pub hit: Option<RayHit>,
}

pub async fn at(
    frames: &Frames,
    stage: &mut Stage,
    pointer: Option<(usize, [u32; 2])>,
) -> Result<Option<Probe>, Error> {
    let Some((pane, pixel, surface)) = pointer.and_then(|(pane, pixel)| Some((pane, pixel, frames.panes.get(pane)?)))
    else {
        return Ok(None);
    };
    if UVec2::from(pixel).cmpge(surface.view.size()).any() {
        return Ok(None);
    }
    let (middle, mut hit) = (UVec2::from(pixel).as_dvec2() + 0.5, None);
    let position = match (&*surface.view, &surface.depths) {
        (AnyView::Volume(view), None) if view.mode == Mode::Slice => {
            let ((origin, direction), plane) = (view.camera.ray(middle, view.size), view.slice.plane);
            Some(origin + direction * (plane.point - origin).dot(plane.normal) / direction.dot(plane.normal))
        }
        (AnyView::Volume(view), Some(depths)) => {
            let (origin, direction) = view.camera.ray(middle, view.size);
            Some(origin + direction * f64::from(depth(stage.gpu(), depths.texture(), pixel).await?))
        }
        (AnyView::Image(view), _) => Some(
            stage.input().metadata()[0].world_from_voxel.transform_point3((view.point_at(middle) - 0.5).extend(0.0)),
        ),
        (AnyView::World(_), _) => {
            // A stage that was reset after an error has reported that already.
            let pick = stage.pick(&surface.view, pixel).await.ok().flatten();
            hit = pick.as_ref().and_then(|pick| pick.hit);
            pick.map(|pick| pick.position)
        }
        _ => None,
    };
    let probe = |position| Probe { pane, pixel, view: surface.view.clone(), position, hit };
    Ok(position.filter(|position| position.is_finite()).map(probe))
}

async fn depth(gpu: &Gpu, depths: &wgpu::Texture, [x, y]: [u32; 2]) -> Result<f32, Error> {
    let bytes = size_of::<f32>() as u64;
    let (buffer, mut encoder) =
        (gpu.buffer("depth", bytes, Readback::USAGE), gpu.device.create_command_encoder(&Default::default()));
    encoder.copy_texture_to_buffer(
        wgpu::TexelCopyTextureInfo { origin: wgpu::Origin3d { x, y, z: 0 }, ..depths.as_image_copy() },
        wgpu::TexelCopyBufferInfo { buffer: &buffer, layout: Default::default() },
        wgpu::Extent3d::default(),
    );
    let mut readback = Readback::new(&encoder, &buffer, bytes);
    gpu.queue.submit([encoder.finish()]);
    polling(gpu, readback.read(bytemuck::pod_read_unaligned).err_into()).await
}
