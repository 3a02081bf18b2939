//! Draws data far larger than GPU memory, through a page table and a cache of fixed size.
//!
//! ```
//! use brickyard::{Options, Renderer, Scene, native};
//!
//! # fn main() -> Result<(), brickyard::Error> { native::block_on(async {
//! let gpu = native::open_gpu(None).await?;
//! let dataset = brickyard::open("demo:coral:128").await?;
//! let mut renderer = Renderer::new(&gpu, &dataset, &Options::for_machine(&gpu)?)?;
//! let view = renderer.view(&Scene::default(), [320, 240]).await?;
//! let picture = renderer.render(&view, |_done| {}).await?;
//! assert_eq!(picture.rgba.len(), 320 * 240 * 4);
//! # Ok(()) }) }
//! ```
//!
//! A program with a device of its own fills in [`Gpu`] and [`Options`], and calls [`Renderer::draw`] each frame.
//! Data of its own comes in through [`source::Source`].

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
mod scene;
#[cfg(all(feature = "figures", feature = "formats"))]
mod stage;
mod statistics;
mod survey;
pub mod texture;
pub mod world;

pub use brickyard_paging::{
    CacheStatus, Camera, Census, DEPTH_FORMAT, Gpu, LayerCensus, LevelCensus, PageState, Picture, Readback, Readiness,
    Slot, TARGET_FORMAT,
};
pub use brickyard_streaming::{Dataset, Executor, LevelCache};
pub use brickyard_volume::{
    Channel, ColorMap, Detail, HostDepth, LabelStyle, Labels, Lighting, MAX_CHANNELS, MAX_PICTURE_SIDE, MAX_PLANES,
    MAX_VOLUMES, Mode, Placement, Plane, Projection, Refinement, Refiner, Slice, Target, View,
};
pub use error::Error;
pub use film::Film;
pub use glam;
#[cfg(feature = "formats")]
pub use input::Input;
pub use open::open;
#[cfg(feature = "formats")]
pub use open::open_with;
pub use pick::Pick;
pub use playback::Playback;
pub use renderer::{Options, Renderer};
pub use scene::{
    Axis, Color, LabelId, Lens, ScaleBar, Scene, SceneCamera, SceneChannel, SceneClip, SceneColorMap, SceneFigure,
    SceneFilm, SceneLabels, SceneSlice, SceneTexture, SceneVolume, Side, Transform,
};
#[cfg(all(feature = "figures", feature = "formats"))]
pub use stage::{AnyView, Rendered, Stage};
pub use statistics::Statistics;
pub use survey::{Histogram, Survey};
pub use wgpu;
pub use world::World;

/// How files are opened.
#[cfg(feature = "formats")]
pub mod formats {
    #[cfg(target_family = "wasm")]
    pub use brickyard_formats::store::{fetch, hand_over};
    pub use brickyard_formats::{
        ByteOrder, Credentials, ForeignArray, ForeignLevel, ForeignReader, OpenOptions, RawLayout, RemoteOptions,
        display_name, guess_axes, list_images, read_whole, sample_type_named,
    };
}

/// What it takes to describe data, and to supply it.
pub mod source {
    pub use brickyard_pyramid::{
        BoxFuture, ChannelInfo, Colors, Grid, MemorySource, Metadata, PageKey, Read, Reduction, Region, Rescale,
        Sample, SampleType, Samples, Shareable, Source, SourceError, Space, StoredLevel, ValueRange,
    };
    pub use brickyard_streaming::Series;
}
