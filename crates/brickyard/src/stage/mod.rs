//! One renderer for inputs of every kind, which is what the front ends use.

mod exact;
mod frames;
mod recovery;
mod view;

use futures::{
    FutureExt, TryFutureExt,
    future::{LocalBoxFuture, ready},
};

pub use self::{exact::Rendered, view::AnyView};
use crate::{
    Error, Film, Gpu, Input, Options, Renderer, Scene, Survey, World,
    auto::Memory,
    formats::display_name,
    source::SourceError,
    texture::{ImageRenderer, MeshRenderer, TextureOptions},
    world::{GpuStatistics, WorldRenderer},
};

/// Draws an [`Input`], and keeps its caches from picture to picture.
///
/// A view can be drawn until the stage is asked for one that needs another renderer, as an image does when it is seen
/// flat and then as a thin volume.
pub struct Stage {
    name: String,
    gpu: Gpu,
    options: Options,
    input: Input,
    /// For flat pictures, whose renderer has no survey to keep it.
    memory: Memory,
    /// What the last scene asked for.
    needs: Option<Needs>,
    /// It is made when it is first needed, and again after a fault.
    renderer: Option<AnyRenderer>,
    faults: recovery::Faults,
}

/// All that a scene has to say about the renderer.
#[derive(Clone, Copy, PartialEq)]
struct Needs {
    is_flat: bool,
    /// Those of its textures, if it has any.
    pages: Option<TextureOptions>,
}

#[allow(clippy::large_enum_variant, reason = "a stage has only one")]
enum AnyRenderer {
    Volume(Renderer),
    Image(ImageRenderer),
    Mesh(MeshRenderer),
    World(WorldRenderer),
}

fn stale() -> Error {
    Error::Scene("the view is not one that this stage made last".into())
}

impl Stage {
    /// `name` is what the user calls the input. Nothing is read or allocated yet.
    pub fn new(gpu: &Gpu, name: &str, input: Input, options: &Options) -> Self {
        Self {
            name: display_name(name),
            gpu: gpu.clone(),
            options: options.clone(),
            input,
            memory: Memory::default(),
            needs: None,
            renderer: None,
            faults: Default::default(),
        }
    }

    /// What it draws.
    pub fn input(&self) -> &Input {
        &self.input
    }

    /// For edits, which the next picture shows.
    pub fn world(&mut self) -> Option<&mut World> {
        if let Input::World(world) = &mut self.input { Some(world) } else { None }
    }

    /// What it holds of a world on the GPU.
    #[doc(hidden)]
    pub fn world_statistics(&self) -> Option<GpuStatistics> {
        if let Some(AnyRenderer::World(renderer)) = &self.renderer { Some(renderer.statistics()) } else { None }
    }

    /// A reader of its datasets. For volumes it shares the stage's cache, and for a flat picture it has a RAM budget of
    /// its own, as large as the stage's.
    ///
    /// # Errors
    /// If there are no datasets, or the RAM budget is too small for them.
    pub fn survey(&mut self, scene: &Scene) -> Result<Survey, Error> {
        match self.prepare(scene)? {
            (AnyRenderer::Volume(renderer), _) => Ok(renderer.survey.clone()),
            (AnyRenderer::Image(_), _) => Survey::new(self.input.datasets(), &self.options),
            _ => Err(SourceError::new(&self.name, "it is neither a volume nor an image").into()),
        }
    }

    fn prepare(&mut self, scene: &Scene) -> Result<(&mut AnyRenderer, &mut Input), Error> {
        let is_flat = self.input.datasets().first().is_some_and(|input| scene.is_flat(input.metadata()));
        let pages = (is_flat || matches!(self.input, Input::Mesh(_))).then(|| scene.texture_options());
        let needs = Some(Needs { is_flat, pages });
        // The old renderer goes before the new one comes, so that the budgets hold.
        if std::mem::replace(&mut self.needs, needs) != needs {
            self.renderer = None;
        }
        while let Err(error) = self.build() {
            self.recover(error)?;
        }
        Ok((self.renderer.as_mut().ok_or_else(stale)?, &mut self.input))
    }

    /// Makes the renderer that the last scene needs, unless it is there.
    fn build(&mut self) -> Result<(), Error> {
        let Some(Needs { is_flat, pages }) = self.needs.filter(|_| self.renderer.is_none()) else { return Ok(()) };
        let (gpu, options, pages) = (&self.gpu, &self.options, pages.unwrap_or_default());
        let build = || {
            Ok::<_, Error>(match &self.input {
                Input::Pixels(images) if is_flat => {
                    AnyRenderer::Image(ImageRenderer::new(gpu, &images[0], options, pages))
                }
                Input::Pixels(datasets) => AnyRenderer::Volume(Renderer::with_datasets(gpu, datasets, options)?),
                Input::Mesh(mesh) => AnyRenderer::Mesh(MeshRenderer::new(gpu, &self.name, mesh, options, pages)?),
                Input::World(_) => {
                    AnyRenderer::World(WorldRenderer::new(gpu, options.gpu_memory, options.executor.clone()))
                }
            })
        };
        self.renderer = Some(gpu.guard(build)?);
        Ok(())
    }

    /// Makes the choices that a scene leaves open, for a picture of `[width, height]`. If there are none, it is ready
    /// at once.
    ///
    /// # Errors
    /// If the scene does not fit the input, or that cannot be read.
    pub fn view(&mut self, scene: &Scene, size: [u32; 2]) -> LocalBoxFuture<'static, Result<AnyView, Error>> {
        let (options, memory) = (self.options.clone(), self.memory.clone());
        let view = match self.prepare(scene) {
            Ok((AnyRenderer::Volume(renderer), _)) => {
                return renderer.view(scene, size).map_ok(AnyView::Volume).boxed_local();
            }
            Ok((AnyRenderer::Mesh(renderer), Input::Mesh(mesh))) => {
                scene.mesh_view(mesh, renderer, size).map(AnyView::Mesh)
            }
            Ok((_, Input::World(world))) => scene.world_view(world, size).map(AnyView::World),
            Ok((_, input)) => {
                let (scene, image) = (scene.clone(), input.datasets()[0].clone());
                return Box::pin(async move {
                    scene.remembered_image_view(&image, &options, &memory, size).await.map(AnyView::Image)
                });
            }
            Err(error) => Err(error),
        };
        ready(view).boxed_local()
    }

    /// A view to draw while [`Self::view`] is still measuring a volume. For anything else there is none.
    ///
    /// # Errors
    /// As for [`Self::view`].
    pub async fn first_view(&mut self, scene: &Scene, size: [u32; 2]) -> Result<Option<AnyView>, Error> {
        self.persist(async |stage| {
            let (AnyRenderer::Volume(renderer), _) = stage.prepare(scene)? else { return Ok(None) };
            Ok(Some(AnyView::Volume(renderer.first_view(scene, size).await?)))
        })
        .await
    }

    /// As [`Self::view`], for a picture that is to be [rendered](Self::render) next. Its shaders compile while the data
    /// is read.
    ///
    /// # Errors
    /// As for [`Self::view`].
    pub async fn final_view(&mut self, scene: &Scene, size: [u32; 2], with_depth: bool) -> Result<AnyView, Error> {
        let measuring = self.view(scene, size);
        let compiling = self.persist(async |stage| match &mut stage.renderer {
            Some(AnyRenderer::Volume(renderer)) => renderer.compile_exact(scene, size, with_depth),
            _ => Ok(()),
        });
        // What goes wrong in compiling does so again in rendering, unless measuring has mended it.
        futures::join!(measuring, compiling).0
    }

    /// The scene with every choice made as in its view.
    pub fn describe(&self, scene: &Scene, view: &AnyView) -> Scene {
        match view {
            AnyView::Volume(view) => scene.describe(view, self.input.metadata()[0]),
            AnyView::Image(view) => scene.describe_image(view),
            AnyView::Mesh(view) => scene.describe_mesh(view),
            AnyView::World(view) => scene.describe_world(view),
        }
    }

    /// The number of time points that a view can be at.
    pub fn time_points(&self, view: &AnyView) -> u32 {
        match view {
            AnyView::Volume(view) => view.time_points(&self.input.metadata()),
            _ => self.input.metadata().first().map_or(1, |image| image.times),
        }
    }

    /// The film of a scene, and the scene with every choice made once for all its frames.
    ///
    /// # Errors
    /// As for [`Self::view`] and [`Film::new`], for every keyframe.
    pub async fn film(&mut self, scene: &Scene, size: [u32; 2]) -> Result<(Film, Scene), Error> {
        let view = self.view(scene, size).await?;
        let scene = self.describe(scene, &view);
        let film = Film::new(&scene, self.time_points(&view))?;
        for keyframe in film.keyframes() {
            self.view(&keyframe?, size).await?;
        }
        Ok((film, scene))
    }
}
