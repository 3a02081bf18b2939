//! Draws data far larger than GPU memory, through a page table and a cache of fixed size.
//!
//! ```
//! use brickyard::{Renderer, Scene, native};
//!
//! # fn main() -> Result<(), brickyard::Error> { native::block_on(async {
//! let gpu = native::open_gpu(None).await?;
//! let dataset = brickyard::open("demo:coral:128").await?;
//! let mut renderer = Renderer::new(&gpu, &dataset, &native::default_options(&gpu)?)?;
//! let view = renderer.view(&Scene::default(), [320, 240]).await?;
//! let picture = renderer.render(&view, |_done| {}).await?;
//! assert_eq!(picture.rgba.len(), 320 * 240 * 4);
//! # Ok(()) }) }
//! ```
//!
//! A program with a device of its own fills in [`Gpu`] and [`Options`], and calls [`Renderer::draw`] each frame.
//! Data of its own comes in through [`source::Source`].
//!
//! | To draw | Use |
//! | --- | --- |
//! | Volumes | [`open`], a [`Scene`] and a [`Renderer`] |
//! | Images, meshes and virtual textures | [`texture`] |
//! | Voxel worlds | [`World`], and the rest of [`world`] |
//! | Whatever a user names | [`Input`] and [`Stage`] |

// What is `doc(hidden)`, here and in the crates below, is for brickyard's own crates and may change in any release.

#![cfg_attr(
    not(all(feature = "figures", feature = "formats")),
    allow(dead_code, reason = "some things serve only the stage")
)]

mod auto;
mod demo;
mod error;
#[cfg(feature = "figures")]
pub mod figure;
mod film;
#[cfg(feature = "formats")]
mod input;
#[cfg(feature = "native")]
pub mod native;
mod open;
mod pick;
mod playback;
mod renderer;
pub mod scene;
#[cfg(all(feature = "figures", feature = "formats"))]
mod stage;
mod statistics;
mod survey;
pub mod texture;
pub mod world;

pub use auto::Histogram;
pub use brickyard_paging::{CacheStatus, Camera, DEPTH_FORMAT, Gpu, Options, Picture, TARGET_FORMAT};
#[doc(hidden)]
pub use brickyard_paging::{Census, LayerCensus, LevelCensus, PageState, Readback, Readiness, Slot};
pub use brickyard_streaming::{Dataset, Executor, LevelCache};
pub use brickyard_volume::{HostDepth, Refinement, Refiner, Target, View};
pub use error::{BudgetError, Error};
pub use glam;
#[cfg(feature = "formats")]
pub use input::Input;
pub use open::open;
#[cfg(feature = "formats")]
pub use open::open_with;
pub use pick::Pick;
pub use playback::Playback;
pub use renderer::Renderer;
#[doc(inline)]
pub use scene::Scene;
#[cfg(all(feature = "figures", feature = "formats"))]
pub use stage::{AnyView, Rendered, Stage};
pub use statistics::Statistics;
pub use survey::Survey;
pub use wgpu;
pub use world::World;

// Inside the crate, the parts of scenes and views go by their bare names.
use self::{scene::*, view::*};

/// The parts of a [`View`], in which every choice is made.
pub mod view {
    pub use brickyard_volume::{
        Channel, ColorMap, Detail, LabelStyle, Labels, Lighting, MAX_CHANNELS, MAX_PICTURE_SIDE, MAX_PLANES,
        MAX_VOLUMES, Mode, Placement, Plane, Projection, Slice,
    };
}

/// How files are opened.
#[cfg(feature = "formats")]
pub mod formats {
    #[cfg(target_family = "wasm")]
    #[doc(hidden)]
    pub use brickyard_formats::store::{fetch, hand_over};
    pub use brickyard_formats::{ByteOrder, Credentials, OpenOptions, RawLayout, RemoteOptions, list_images};
    #[doc(hidden)]
    pub use brickyard_formats::{
        ForeignArray, ForeignLevel, ForeignReader, display_name, guess_axes, read_whole, sample_type_named,
    };
}

/// What it takes to describe data, and to supply it.
pub mod source {
    pub use brickyard_pyramid::{
        BoxFuture, ChannelInfo, Colors, Grid, MemorySource, Metadata, Read, Reduction, Region, Rescale, Sample,
        SampleType, Samples, Shareable, Source, SourceError, Space, StoredLevel, ValueRange,
    };
    #[doc(hidden)]
    pub use brickyard_pyramid::{PageKey, boxes, limits, panics, text};
    pub use brickyard_streaming::Series;
}
