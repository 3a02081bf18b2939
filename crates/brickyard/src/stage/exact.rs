//! A stage's final pictures and picks, which wait for all that they need.

use brickyard_paging::check_pixel;

use super::{AnyRenderer, AnyView, Stage, stale};
use crate::{Error, Input, Pick, Picture, Scene, Survey, figure, source::SourceError};

/// A final picture.
#[non_exhaustive]
pub struct Rendered {
    /// With the marks that its scene asks for.
    pub picture: Picture,
    /// Along each ray, if they were asked for.
    pub depths: Vec<f32>,
    /// With every choice made, and [portable](Scene::portable).
    pub scene: Scene,
}

impl Stage {
    /// The final picture of a scene's view, which is the same at any budget. `progress` is told the fraction done.
    /// It starts again after any fault that the stage can [recover](Self::recover) from.
    ///
    /// # Errors
    /// If the view is invalid, the data cannot be read, or a budget or the device falls short.
    pub async fn render(
        &mut self,
        scene: &Scene,
        view: &AnyView,
        with_depth: bool,
        mut progress: impl FnMut(f64),
    ) -> Result<Rendered, Error> {
        self.persist(async |stage| stage.try_render(scene, view, with_depth, &mut progress).await).await
    }

    async fn try_render(
        &mut self,
        scene: &Scene,
        view: &AnyView,
        with_depth: bool,
        progress: impl FnMut(f64),
    ) -> Result<Rendered, Error> {
        self.build()?;
        let (picture, depths) = match (self.renderer.as_mut().ok_or_else(stale)?, view, &mut self.input) {
            (AnyRenderer::Volume(renderer), AnyView::Volume(view), _) => {
                let (mut picture, depths) = match with_depth {
                    true => renderer.render_with_depth(view, progress).await?,
                    false => (renderer.render(view, progress).await?, Vec::new()),
                };
                figure::annotate(&mut picture, &scene.figure, view, &renderer.metadata())?;
                (picture, depths)
            }
            (AnyRenderer::Image(_), ..) if with_depth => {
                return Err(SourceError::new(&self.name, "a flat picture has no depth").into());
            }
            (AnyRenderer::Image(renderer), AnyView::Image(view), input) => {
                let mut picture = renderer.render(view, progress).await?;
                figure::annotate_image(&mut picture, &scene.figure, view, input.metadata()[0])?;
                (picture, Vec::new())
            }
            (AnyRenderer::Mesh(renderer), AnyView::Mesh(view), _) => {
                renderer.render(view, with_depth, progress).await?
            }
            (AnyRenderer::World(renderer), AnyView::World(view), Input::World(world)) => {
                renderer.render(world, view, progress).await.map_err(|error| Error::of_world(&self.name, error))?
            }
            _ => return Err(stale()),
        };
        Ok(Rendered { picture, depths, scene: self.portable(&self.describe(scene, view)) })
    }

    pub(crate) fn portable(&self, scene: &Scene) -> Scene {
        scene.portable(&self.name)
    }

    /// What shows most in the pixel `[x, y]`, from full resolution. `None` if nothing does.
    ///
    /// # Errors
    /// As for [`Self::render`], or if it is a mesh.
    pub async fn pick(&mut self, view: &AnyView, pixel: [u32; 2]) -> Result<Option<Pick>, Error> {
        check_pixel(pixel.into(), view.size()).map_err(Error::Scene)?;
        match (view, &mut self.input) {
            (AnyView::Volume(view), _) => {
                self.persist(async |stage| match &mut stage.renderer {
                    Some(AnyRenderer::Volume(renderer)) => renderer.pick(view, pixel).await,
                    _ => Err(stale()),
                })
                .await
            }
            (AnyView::Image(view), Input::Pixels(images)) => {
                Survey::new(images, &self.options)?.pick_in_image(view, pixel).await
            }
            (AnyView::World(own), Input::World(world)) => {
                let picked = Pick::in_world(world, own.clip, &view.camera().ok_or_else(stale)?, view.size(), pixel);
                picked.map_err(|error| Error::of_world(&self.name, error))
            }
            (_, Input::Mesh(_)) => {
                Err(SourceError::new(&self.name, "it is a mesh, which has no values to pick").into())
            }
            _ => Err(stale()),
        }
    }
}
