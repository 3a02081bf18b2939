//! A stage's interactive frames, which never wait.

use std::time::Duration;

use brickyard_paging::PageCache;

use super::{AnyRenderer, AnyView, Stage, stale};
use crate::{CacheStatus, Census, Error, Input, Readiness, Refiner, Target, world::WorldTarget};

impl Stage {
    /// Encodes a frame from the pages that are there, as [`Renderer::draw`](crate::Renderer::draw) does. Images and
    /// meshes use only the target's colour.
    ///
    /// # Errors
    /// As for [`Self::render`]. Then drop the encoder, and try to [recover](Self::recover).
    pub fn draw<'a>(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &AnyView,
        target: impl Into<Target<'a>>,
    ) -> Result<CacheStatus, Error> {
        self.build()?;
        let (target, renderer) = (target.into(), self.renderer.as_mut().ok_or_else(stale)?);
        let status = self.gpu.guard(|| match (renderer, view, &mut self.input) {
            (AnyRenderer::Volume(renderer), AnyView::Volume(view), _) => renderer.draw(encoder, view, target),
            (AnyRenderer::Image(renderer), AnyView::Image(view), _) => {
                Ok(renderer.draw(encoder, view, target.color)?)
            }
            (AnyRenderer::Mesh(renderer), AnyView::Mesh(view), _) => Ok(renderer.draw(encoder, view, target.color)?),
            (AnyRenderer::World(renderer), AnyView::World(view), Input::World(world)) => {
                let host_depth = target.host_depth.map(|host| host.texture);
                let target = WorldTarget { color: target.color, depth: target.depth, host_depth };
                renderer.draw(encoder, world, view, target).map_err(|error| Error::of_world(&self.name, error))
            }
            _ => Err(stale()),
        })?;
        self.faults.losses *= u32::from(!status.settled);
        Ok(status)
    }

    /// A frame for a window, as [`Refiner::draw`] encodes it, and whether the picture is finished. Only volumes can have
    /// more than one pane.
    ///
    /// # Errors
    /// As for [`Self::draw`].
    pub fn refine(
        &mut self,
        refiner: &mut Refiner,
        encoder: &mut wgpu::CommandEncoder,
        panes: &[(&AnyView, Target<'_>)],
        last_frame: Duration,
    ) -> Result<(CacheStatus, bool), Error> {
        match (&mut self.renderer, panes) {
            (Some(AnyRenderer::Volume(renderer)), _) => {
                let volumes = panes.iter().map(|(view, target)| match view {
                    AnyView::Volume(view) => Ok((view, *target)),
                    _ => Err(stale()),
                });
                let volumes = volumes.collect::<Result<Vec<_>, _>>()?;
                let draw = || refiner.draw(&mut renderer.volume, encoder, &volumes, last_frame);
                let refinement = self.gpu.guard(draw)?;
                self.faults.losses *= u32::from(!refinement.idle);
                Ok((refinement.cache, refinement.idle))
            }
            (_, &[(view, target)]) => self.draw(encoder, view, target).map(|status| (status, status.settled)),
            _ => Err(Error::Scene("only volumes are drawn in several panes".into())),
        }
    }

    /// How much is there of a volume's time point, and of each that is loaded ahead.
    #[doc(hidden)]
    pub fn readiness(&self) -> Vec<Readiness> {
        if let Some(AnyRenderer::Volume(renderer)) = &self.renderer { renderer.volume.readiness() } else { Vec::new() }
    }

    /// Which pages are held and wanted. There is none before the first frame, or for a world that is held whole.
    #[doc(hidden)]
    pub fn census(&mut self) -> Option<Census> {
        match &self.renderer {
            Some(AnyRenderer::World(renderer)) => renderer.census(),
            _ => self.cache().map(|cache| cache.census()),
        }
    }

    /// Lets interactive frames start only so many more loads or, without a number, any.
    #[doc(hidden)]
    pub fn ration(&mut self, loads: Option<u32>) {
        match &mut self.renderer {
            Some(AnyRenderer::World(renderer)) => renderer.ration(loads),
            _ => self.cache().into_iter().for_each(|cache| cache.ration(loads)),
        }
    }

    /// The decoded data that it holds in RAM.
    #[doc(hidden)]
    pub fn ram_bytes(&mut self) -> u64 {
        match &self.input {
            Input::World(world) => world.ram_bytes(),
            _ => self.cache().map_or(0, |cache| cache.cached_bytes()),
        }
    }

    fn cache(&mut self) -> Option<&mut PageCache> {
        match self.renderer.as_mut()? {
            AnyRenderer::Volume(renderer) => renderer.volume.cache(),
            AnyRenderer::Image(renderer) => renderer.cache(),
            AnyRenderer::Mesh(renderer) => Some(renderer.cache()),
            AnyRenderer::World(_) => None,
        }
    }
}
