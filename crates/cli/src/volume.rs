//! Volumes, as the commands draw them.

use anyhow::Result;
use brickyard::{CacheStatus, Error, Gpu, Renderer, Scene, View, figure, glam::UVec2, wgpu};
use futures::{FutureExt, future::LocalBoxFuture};

use crate::{
    drawing::{Drawing, Opened},
    subject::{Rendered, Subject},
};

pub struct Volume<'a> {
    drawing: &'a Drawing,
    pub opened: Opened,
    pub renderer: Renderer,
    pub view: View,
    /// The final view, until it is known.
    measuring: Option<LocalBoxFuture<'static, Result<View, Error>>>,
}

impl<'a> Volume<'a> {
    /// If it must be `quick`, frames are drawn with a rough view while the final one is measured.
    pub async fn new(drawing: &'a Drawing, gpu: &Gpu, mut opened: Opened, quick: bool) -> Result<Self> {
        let mut renderer = drawing.renderer(gpu, &mut opened)?;
        let measuring = renderer.view(&opened.scene, opened.size).boxed_local();
        let (view, measuring) = match quick {
            true => (renderer.first_view(&opened.scene, opened.size).await, Some(measuring)),
            false => (measuring.await, None),
        };
        Ok(Self { drawing, opened, renderer, view: view.map_err(|error| drawing.explain(error))?, measuring })
    }

    /// Opens the input too.
    pub async fn open(drawing: &'a Drawing, scene: Scene) -> Result<Self> {
        let opened = drawing.open(scene).await?;
        Self::new(drawing, &drawing.gpu().await?, opened, false).await
    }

    /// The exact picture of some view of its datasets, with the marks that the scene asks for.
    pub async fn figure(
        &mut self,
        (scene, view): (&Scene, &View),
        depth: bool,
        progress: impl FnMut(f64),
    ) -> Result<Rendered> {
        let rendered = match depth {
            true => self.renderer.render_with_depth(view, progress).await,
            false => self.renderer.render(view, progress).await.map(|picture| (picture, Vec::new())),
        };
        let ((mut picture, depths), metadata) =
            (rendered.map_err(|error| self.drawing.explain(error))?, self.renderer.metadata());
        figure::annotate(&mut picture, &scene.figure, view, &metadata).map_err(|error| self.drawing.explain(error))?;
        Ok(Rendered {
            picture,
            depths,
            scene: scene.describe(view, metadata[0]).portable(&self.drawing.reading.input).to_json(),
        })
    }
}

impl Subject for Volume<'_> {
    fn size(&self) -> UVec2 {
        self.view.size
    }

    fn background(&self) -> [f32; 4] {
        self.view.background
    }

    fn draw(&mut self, encoder: &mut wgpu::CommandEncoder, target: &wgpu::TextureView) -> Result<CacheStatus> {
        if let Some(view) = self.measuring.as_mut().and_then(FutureExt::now_or_never) {
            (self.view, self.measuring) = (view.map_err(|error| self.drawing.explain(error))?, None);
        }
        let mut status =
            self.renderer.draw(encoder, &self.view, target).map_err(|error| self.drawing.explain(error))?;
        status.settled &= self.measuring.is_none();
        Ok(status)
    }

    fn shift_windows(&mut self, fraction: f64) {
        for channel in &mut self.view.channels {
            channel.window = channel.window.map(|edge| edge + fraction * (channel.window[1] - channel.window[0]));
        }
    }

    fn render<'a>(&'a mut self, depth: bool, progress: &'a mut dyn FnMut(f64)) -> LocalBoxFuture<'a, Result<Rendered>> {
        let (scene, view) = (self.opened.scene.clone(), self.view.clone());
        Box::pin(async move { self.figure((&scene, &view), depth, progress).await })
    }

    fn bytes_read(&self) -> u64 {
        self.opened.datasets.iter().map(|dataset| dataset.source().bytes_read()).sum()
    }
}
