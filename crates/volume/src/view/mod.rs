//! Everything that decides a picture.

mod labels;
mod validate;

pub use brickyard_paging::{Channel, ColorMap, Lighting, MAX_CHANNELS, MAX_PICTURE_SIDE};
use brickyard_pyramid::Metadata;
use glam::{DAffine3, DVec3, UVec2};
use serde::{Deserialize, Serialize};

pub use self::labels::{LabelStyle, Labels};
use crate::Camera;

/// The most datasets shown at once, labels included.
pub const MAX_VOLUMES: usize = 8;
/// The most clip planes. A box takes six.
pub const MAX_PLANES: usize = 16;

/// How the samples along a ray become a pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Mode {
    /// Each sample glows and hides what is behind it.
    #[default]
    Dvr,
    /// The brightest sample.
    Mip,
    /// The darkest sample.
    Minip,
    /// The mean of the samples.
    Mean,
    /// The surface at which each channel has its `iso_value`.
    Iso,
    /// The values on a plane, or in a slab around it.
    Slice,
    /// As `Dvr`, with a colour for each level and a chequer of its pages.
    Pages,
}

/// Which level of the pyramid is sampled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    /// At each depth, the coarsest level with no voxel larger than a pixel.
    #[default]
    Auto,
    /// One level throughout; 0 is full resolution.
    Level(u32),
}

/// A plane in physical coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plane {
    /// Any point on it.
    pub point: DVec3,
    /// Of any length. A clip plane removes the side that this points to.
    pub normal: DVec3,
}

/// How the samples across a slab become one value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Projection {
    /// Their mean.
    #[default]
    Mean,
    /// The brightest.
    Max,
    /// The darkest.
    Min,
}

/// What [`Mode::Slice`] shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slice {
    /// The middle of the slab.
    pub plane: Plane,
    /// In physical units. With 0, only the plane is sampled.
    pub thickness: f64,
    /// How a slab is flattened.
    pub projection: Projection,
}

/// Where a dataset is put.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// From its own physical coordinates to those of the view.
    pub transform: DAffine3,
    /// Whether the clip planes cut it.
    pub clipped: bool,
}

impl Default for Placement {
    fn default() -> Self {
        Self { transform: DAffine3::IDENTITY, clipped: true }
    }
}

/// A picture of some volumes, with no choice left open.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct View {
    /// In pixels.
    pub size: UVec2,
    /// Where it is seen from.
    pub camera: Camera,
    /// How samples are combined.
    pub mode: Mode,
    /// The distance between samples, in units of the finest level's smallest spacing.
    pub step: f64,
    /// Which level is sampled.
    pub detail: Detail,
    /// How samples are lit.
    pub lighting: Lighting,
    /// The rays averaged in each pixel. With more than one, they are jittered.
    pub samples: u32,
    /// Display red, green and blue, and alpha.
    pub background: [f32; 4],
    /// The time point. A dataset that has only one is shown at all times.
    pub time: u32,
    /// How many of the following time points interactive frames load ahead, going round at the end.
    pub prefetch: u32,
    /// The channels that are shown.
    pub channels: Vec<Channel>,
    /// The labels that are shown.
    pub labels: Option<Labels>,
    /// For each dataset in turn. Those beyond the list lie where their files put them.
    pub placements: Vec<Placement>,
    /// What is cut away.
    pub clip: Vec<Plane>,
    /// It counts only in [`Mode::Slice`].
    pub slice: Slice,
}

impl View {
    /// Shaded compositing of the first time point over black, with automatic detail.
    pub fn new(size: UVec2, camera: Camera, channels: Vec<Channel>) -> Self {
        let (mode, detail, lighting, projection, labels, placements, clip) = Default::default();
        let slice = Slice { plane: Plane { point: camera.target, normal: DVec3::Z }, thickness: 0.0, projection };
        let background = [0.0, 0.0, 0.0, 1.0];
        Self {
            size,
            camera,
            mode,
            step: 1.0,
            detail,
            lighting,
            samples: 1,
            background,
            time: 0,
            prefetch: 0,
            channels,
            labels,
            placements,
            clip,
            slice,
        }
    }

    /// Where one of the datasets is put.
    pub fn placement(&self, volume: usize) -> Placement {
        self.placements.get(volume).copied().unwrap_or_default()
    }

    /// How a ray's samples are flattened, unless they are composited.
    #[doc(hidden)]
    pub fn projection(&self) -> Option<Projection> {
        match self.mode {
            Mode::Mip => Some(Projection::Max),
            Mode::Minip => Some(Projection::Min),
            Mode::Mean => Some(Projection::Mean),
            Mode::Slice if self.slice.thickness > 0.0 => Some(self.slice.projection),
            // One sample is its own maximum, and that lets dark pages go unread.
            Mode::Slice => Some(Projection::Max),
            Mode::Dvr | Mode::Iso | Mode::Pages => None,
        }
    }

    /// Whether anything in it is lit.
    #[doc(hidden)]
    pub fn is_shaded(&self) -> bool {
        let has_solids = self.labels.as_ref().is_some_and(|labels| labels.style != LabelStyle::Tint);
        self.lighting != Lighting::None && (self.projection().is_none() || (has_solids && self.mode != Mode::Slice))
    }

    /// Whether anything in it casts shadows.
    #[doc(hidden)]
    pub fn has_shadows(&self) -> bool {
        self.lighting == Lighting::Presentation && self.projection().is_none()
    }

    /// The number of time points that it can be at, given the renderer's datasets.
    #[doc(hidden)]
    pub fn time_points(&self, datasets: &[&Metadata]) -> u32 {
        Metadata::common_times(self.layer_volumes().filter_map(|volume| datasets.get(volume).copied()))
    }

    /// The dataset of each channel, and then that of the labels.
    #[doc(hidden)]
    pub fn layer_volumes(&self) -> impl Iterator<Item = usize> + Clone {
        self.channels.iter().map(|channel| channel.volume).chain(self.labels.as_ref().map(|labels| labels.volume))
    }
}
