//! Sparse voxel worlds: editable, instanced and streamed. `docs/worlds.md` is the manual.
//!
//! ```
//! use brickyard::{Scene, World, glam::DVec3, native, world::*};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> { native::block_on(async {
//! let mut world = World::new(VoxelBox::new([0, 0, 0], [256, 64, 256]), Palette::default(), &WorldOptions::default())?;
//! world.fill(VoxelBox::new([0, 0, 0], [256, 8, 256]), 122)?;
//! world.brush(Shape::Sphere { center: DVec3::new(128.0, 24.0, 128.0), radius: 20.0 }, Brush::Add(30))?;
//!
//! let gpu = native::open_gpu(None).await?;
//! let mut renderer = WorldRenderer::new(&gpu, 64 << 20, native::threads(None)?);
//! let view = Scene::default().world_view(&world, [320, 240])?;
//! # let target = brickyard::Picture::target(&gpu, view.size).create_view(&Default::default());
//! # let mut encoder = gpu.device.create_command_encoder(&Default::default());
//! let status = renderer.draw(&mut encoder, &mut world, &view, &target)?; // never waits
//! gpu.queue.submit([encoder.finish()]);
//! let (picture, depths) = renderer.render(&mut world, &view, |_done| {}).await?; // the same at any budget
//! assert!(depths[120 * 320 + 160].is_finite());
//! # Ok(()) }) }
//! ```

mod open;
mod scene;

pub use brickyard_world::*;

#[cfg(feature = "native")]
pub use self::open::open;
pub use self::open::{from_storage, is_world};
