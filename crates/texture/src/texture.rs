//! What describes a texture, and a cache of them.

use std::sync::Arc;

use brickyard_pyramid::{SampleType, SourceError};
use brickyard_streaming::{Dataset, TexelFormat, TexelType};
use serde::{Deserialize, Serialize};

use crate::{Wrap, sources::Blank};

/// What a shader calls a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextureId(pub u32);

/// A picture of any size, and how it is sampled.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Texture {
    /// It must be one voxel deep.
    pub dataset: Dataset,
    /// The time point.
    pub time: u32,
    /// What a sample gives.
    pub content: Content,
    /// Along u and v.
    pub wrap: [Wrap; 2],
    /// How texels are blended.
    pub filter: Filter,
    /// Whether it can be [painted](crate::Textures::paint).
    pub writable: bool,
}

/// What a texture's texels mean.
#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// Linear red, green and blue, premultiplied by alpha, from an 8- or 16-bit picture in sRGB or its own ICC profile.
    Color,
    /// The first four 8-bit channels as they are, from 0 to 1: a normal map, say. Those that it lacks are 0.
    Data,
    /// Up to four channels of any type, each with the real values that are sampled as 0 and 1. Nothing is clamped.
    Channels(Vec<(u32, [f64; 2])>),
}

/// How texels are blended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Filter {
    /// Magnified texels are squares; otherwise as `Trilinear`.
    Nearest,
    /// Within the nearest level.
    Bilinear,
    /// Within and between two levels.
    Trilinear,
    /// As `Trilinear`, at up to 16 points along the pixel's footprint.
    #[default]
    Anisotropic,
}

impl Texture {
    /// The colours of its first time point, clamped and filtered anisotropically.
    pub fn new(dataset: Dataset) -> Self {
        Self {
            dataset,
            time: 0,
            content: Content::Color,
            wrap: [Wrap::Clamp; 2],
            filter: Filter::default(),
            writable: false,
        }
    }

    /// A writable texture of one sRGB colour, which takes no memory until it is painted.
    ///
    /// # Errors
    /// If a side is 0 or above 2³⁰.
    pub fn blank(size: [u32; 2], rgba: [u8; 4]) -> Result<Self, SourceError> {
        Ok(Self {
            writable: true,
            ..Self::new(Dataset::new("blank texture", Arc::new(Blank::new(size.into(), rgba)))?)
        })
    }
}

/// The texels that a cache holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Storage {
    /// Four bytes, for [`Content::Color`] and [`Content::Data`].
    #[default]
    Rgba8,
    /// One byte, for [`Content::Color`] alone. It is lossy, and needs `TEXTURE_COMPRESSION_BC`.
    Bc7,
    /// For [`Content::Channels`]: so many of them, of at most this width.
    Channels(u32, SampleType),
}

impl Storage {
    pub(crate) fn format(self) -> TexelFormat {
        match self {
            Self::Channels(count, widest) => TexelFormat::new(TexelType::of(widest), count.min(4).next_power_of_two()),
            packed => TexelFormat { compressed: packed == Self::Bc7, ..TexelFormat::new(TexelType::Unorm8, 4) },
        }
    }
}

/// How a cache holds its textures. By default, four colour textures in pages of 128².
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TextureOptions {
    /// The most textures that it holds at once. Each gets an equal share of the RAM budget.
    pub textures: u32,
    /// The side of a page: 64, 128, 256 or 512.
    pub page_size: u32,
    /// Its texels.
    pub storage: Storage,
}

impl Default for TextureOptions {
    fn default() -> Self {
        Self { textures: 4, page_size: 128, storage: Storage::default() }
    }
}
