//! Images, as the commands draw them.

use anyhow::{Result, ensure};
use brickyard::{
    CacheStatus, Gpu, figure,
    glam::UVec2,
    texture::{ImageRenderer, ImageView},
    wgpu,
};
use futures::future::LocalBoxFuture;

use crate::{
    drawing::{Drawing, Opened},
    subject::{Rendered, Subject, shift_windows},
};

pub struct Image<'a> {
    drawing: &'a Drawing,
    opened: Opened,
    renderer: ImageRenderer,
    view: ImageView,
}

impl<'a> Image<'a> {
    pub async fn new(drawing: &'a Drawing, gpu: &Gpu, mut opened: Opened) -> Result<Self> {
        let options = drawing.options(gpu, opened.slow_level_bytes())?;
        let Opened { scene, datasets, size } = &opened;
        let view = scene.image_view(&datasets[0], &options, *size).await.map_err(|error| drawing.explain(error))?;
        let renderer = ImageRenderer::new(gpu, &datasets[0], &scene.texture_options(&options));
        Ok(Self { drawing, opened, renderer, view })
    }
}

impl Subject for Image<'_> {
    fn size(&self) -> UVec2 {
        self.view.size
    }

    fn background(&self) -> [f32; 4] {
        self.view.background
    }

    fn draw(&mut self, encoder: &mut wgpu::CommandEncoder, target: &wgpu::TextureView) -> Result<CacheStatus> {
        self.renderer.draw(encoder, &self.view, target).map_err(|error| self.drawing.explain(error.into()))
    }

    fn shift_windows(&mut self, fraction: f64) {
        shift_windows(&mut self.view.channels, fraction);
    }

    fn render<'a>(&'a mut self, depth: bool, progress: &'a mut dyn FnMut(f64)) -> LocalBoxFuture<'a, Result<Rendered>> {
        Box::pin(async move {
            let (Opened { scene, datasets, .. }, drawing) = (&self.opened, self.drawing);
            ensure!(!depth, "{}: a flat picture has no depth", datasets[0].name());
            let mut picture =
                self.renderer.render(&self.view, progress).await.map_err(|error| drawing.explain(error.into()))?;
            figure::annotate_image(&mut picture, &scene.figure, &self.view, datasets[0].metadata())
                .map_err(|error| drawing.explain(error))?;
            Ok(Rendered {
                picture,
                depths: Vec::new(),
                scene: scene.describe_image(&self.view).portable(&drawing.reading.input).to_json(),
            })
        })
    }

    fn bytes_read(&self) -> u64 {
        self.opened.datasets[0].source().bytes_read()
    }
}
