//! Virtual textures: in an engine's own shaders, as flat pictures, and on meshes. `docs/textures.md` is the manual.
//!
//! ```
//! use brickyard::{Options, Scene, native, texture::ImageRenderer};
//!
//! # fn main() -> Result<(), brickyard::Error> { native::block_on(async {
//! let gpu = native::open_gpu(None).await?;
//! let (dataset, scene, options) = (brickyard::open("demo:map").await?, Scene::default(), Options::for_machine(&gpu)?);
//! let mut view = scene.image_view(&dataset, &options, [320, 240]).await?;
//! view.zoom *= 1000.0;
//! let picture = ImageRenderer::new(&gpu, &dataset, &scene.texture_options(&options)).render(&view, |_done| {}).await?;
//! assert_eq!(picture.rgba.len(), 320 * 240 * 4);
//! # Ok(()) }) }
//! ```

mod image_scene;
mod mesh_scene;

pub use brickyard_pyramid::mesh::{Alpha, Material, Mesh, Part, Vertex};
pub use brickyard_texture::*;

#[cfg(feature = "formats")]
pub use crate::open::{is_mesh, open_mesh};
use crate::{Options, Scene};

impl From<&Options> for TextureOptions {
    fn from(options: &Options) -> Self {
        let mut own = Self::new(options.gpu_memory, options.ram, options.executor.clone());
        own.level_cache.clone_from(&options.level_cache);
        own
    }
}

impl Scene {
    /// These budgets, with its choice of pages.
    pub fn texture_options(&self, options: &Options) -> TextureOptions {
        let (mut options, asked) = (TextureOptions::from(options), self.texture.clone().unwrap_or_default());
        options.page_size = asked.page_size.unwrap_or(options.page_size);
        options.storage = if asked.compress { Storage::Bc7 } else { Storage::Rgba8 };
        options
    }
}
