//! Virtual textures: in an engine's own shaders, as flat pictures, and on meshes. `docs/textures.md` is the manual.
//!
//! ```
//! use brickyard::{Scene, native, texture::ImageRenderer};
//!
//! # fn main() -> Result<(), brickyard::Error> { native::block_on(async {
//! let gpu = native::open_gpu(None).await?;
//! let (dataset, scene, options) = (brickyard::open("demo:map").await?, Scene::default(), native::default_options(&gpu)?);
//! let mut view = scene.image_view(&dataset, &options, [320, 240]).await?;
//! view.zoom *= 1000.0;
//! let picture = ImageRenderer::new(&gpu, &dataset, &options, scene.texture_options()).render(&view, |_done| {}).await?;
//! assert_eq!(picture.rgba.len(), 320 * 240 * 4);
//! # Ok(()) }) }
//! ```

mod image_scene;
mod mesh_scene;

pub use brickyard_pyramid::mesh::{Alpha, Material, Mesh, Part, Vertex};
pub use brickyard_texture::*;

use crate::Scene;
#[cfg(feature = "formats")]
pub use crate::open::{is_mesh, open_mesh};

impl Scene {
    /// Its choice of pages for an image or a mesh.
    pub fn texture_options(&self) -> TextureOptions {
        let (mut options, asked) = (TextureOptions::default(), self.texture.clone().unwrap_or_default());
        options.page_size = asked.page_size.unwrap_or(options.page_size);
        options.storage = if asked.compress { Storage::Bc7 } else { Storage::Rgba8 };
        options
    }
}
