//! The final picture at any budget: each part is drawn again until it misses no page, and is split if it cannot fit.

use brickyard_paging::{DEPTH_FORMAT, Mosaic, PagingError, Picture};
use brickyard_pyramid::Region;
use bytemuck::{Pod, Zeroable};
use glam::UVec2;

use crate::{TextureError, Textures};

/// It bounds the work in one submission.
const TILE: UVec2 = UVec2::splat(1024);
/// More than the table is deep, with room for batches that do not hold all that is asked for.
const MOST_ROUNDS: u32 = 24;

/// What one pass draws.
pub(crate) struct Shot<'a> {
    pub(crate) cache: wgpu::BindGroup,
    /// The pixels of the picture that the targets stand for.
    pub(crate) tile: Region,
    /// Those of them that are drawn.
    pub(crate) part: Region,
    pub(crate) color: &'a wgpu::TextureView,
    pub(crate) depth: Option<&'a wgpu::Texture>,
    /// Whether it filters in the shader, and does not multiply colours by alpha.
    pub(crate) exact: bool,
}

/// `Frame` in `display.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct FrameUniform {
    background: [f32; 4],
    start: UVec2,
    end: UVec2,
    premultiplied: [u32; 4],
}

impl Shot<'_> {
    pub(crate) fn frame(&self, background: [f32; 4]) -> FrameUniform {
        let [start, end] = [self.part.start, self.part.end].map(|corner| (corner - self.tile.start).truncate());
        FrameUniform { background, start, end, premultiplied: [(!self.exact).into(); 4] }
    }
}

impl Textures {
    /// One interactive frame of a whole picture.
    pub(crate) fn frame<'a>(&mut self, size: UVec2, color: &'a wgpu::TextureView) -> Result<Shot<'a>, TextureError> {
        brickyard_paging::check_target("target", color, Some(brickyard_paging::TARGET_FORMAT), size)
            .map_err(TextureError::Invalid)?;
        self.begin_frame()?;
        let whole = Region::whole(size.extend(1));
        Ok(Shot { cache: self.bind_group(), tile: whole, part: whole, color, depth: None, exact: false })
    }

    pub(crate) async fn render(
        &mut self,
        (size, with_depth): (UVec2, bool),
        mut progress: impl FnMut(f64),
        mut draw: impl FnMut(&mut wgpu::CommandEncoder, &Shot<'_>) -> Result<(), TextureError>,
    ) -> Result<(Picture, Vec<f32>), TextureError> {
        let (gpu, whole, side) = (self.gpu.clone(), Region::whole(size.extend(1)), size.min(TILE));
        let (target, depth) =
            (Picture::target(&gpu, side), with_depth.then(|| gpu.texture("depth", side, DEPTH_FORMAT)));
        let color = target.create_view(&Default::default());
        let (mut mosaic, mut done) = (Mosaic::new(whole, with_depth), 0);
        self.send_pins();
        self.write_directory(None);
        for tile in mosaic.tiles(TILE) {
            let mut parts = vec![tile];
            while let Some(part) = parts.pop() {
                let shot =
                    Shot { cache: self.bind_group(), tile, part, color: &color, depth: depth.as_ref(), exact: true };
                if self.finish(shot, &mut draw).await? {
                    done += part.count();
                    progress(done as f64 / whole.count() as f64);
                } else if part.count() > 1 {
                    let (mut first, mut second, axis) = (part, part, part.size().max_position());
                    first.end[axis] = part.start[axis].midpoint(part.end[axis]);
                    second.start[axis] = first.end[axis];
                    parts.extend([second, first]);
                } else {
                    return Err(PagingError::Budget {
                        given: self.options.gpu_memory,
                        needed: 2 * self.options.gpu_memory,
                    }
                    .into());
                }
            }
            mosaic.read(&gpu, tile, &target, depth.as_ref()).await?;
        }
        Ok(mosaic.finish())
    }

    /// Whether the part's pages were all there at once in the end.
    async fn finish(
        &mut self,
        mut shot: Shot<'_>,
        draw: &mut impl FnMut(&mut wgpu::CommandEncoder, &Shot<'_>) -> Result<(), TextureError>,
    ) -> Result<bool, TextureError> {
        // Reports on earlier, interactive frames would leave no room for this one's.
        self.cache.feedback().await?;
        for _ in 0..MOST_ROUNDS {
            let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
            self.cache.begin_frame()?;
            shot.cache = self.bind_group();
            draw(&mut encoder, &shot)?;
            self.cache.end_frame(&mut encoder);
            self.gpu.queue.submit([encoder.finish()]);
            let feedback = self.cache.feedback().await?;
            let missed = feedback.requests.len() as u32 + feedback.dropped;
            let needed = missed + feedback.slots.iter().map(|bits| bits.count_ones()).sum::<u32>();
            if missed == 0 || (needed > self.cache.slots() / 2 && shot.part.count() > 1) {
                return Ok(missed == 0);
            }
            let layers: Vec<_> = self.layers().map(|layer| vec![layer]).collect();
            self.cache.serve(&feedback, 0, &layers, |_, _, _| ()).await?;
        }
        Ok(false)
    }
}
