//! What a source says about itself.

use std::sync::Arc;

use glam::{DAffine3, DVec3, UVec3};

use crate::{Region, SampleType, limits};

/// The shape, placement and meaning of a source's data.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Metadata {
    /// The type of the stored values.
    pub sample_type: SampleType,
    /// From stored values to real ones.
    pub rescale: Rescale,
    /// The number of time points.
    pub times: u32,
    /// One entry for each channel.
    pub channels: Vec<ChannelInfo>,
    /// How many consecutive channels share a chunk, and so are decoded together.
    pub channels_per_chunk: u32,
    /// What one read decodes, where a stored chunk holds more than is delivered: other time points, or padding.
    pub decoded_bytes: u64,
    /// Full resolution first.
    pub levels: Vec<StoredLevel>,
    /// What [`Self::max_level`] gives for each level. It may be shorter than `levels`.
    pub max_levels: Vec<Option<usize>>,
    /// From the index of a full-resolution voxel to the physical position of its centre.
    pub world_from_voxel: DAffine3,
    /// The unit of physical positions, as OME-Zarr spells it.
    pub unit: Option<String>,
    /// What the physical axes mean.
    pub space: Space,
    /// What a picture's values look like.
    pub colors: Colors,
}

/// How a file turns its values into colours.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Colors {
    /// An embedded ICC profile. Without one, colours are sRGB.
    pub icc_profile: Option<Arc<[u8]>>,
    /// Red, green and blue for each 8-bit value.
    pub palette: Option<Arc<[[u8; 3]]>>,
    /// Whether the colours are already multiplied by the channel `alpha`.
    pub premultiplied: bool,
}

/// One resolution that the source can deliver.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct StoredLevel {
    /// Its number of voxels.
    pub extent: UVec3,
    /// The unit of decoding, or `None` if any region is cheap to read.
    pub chunk: Option<UVec3>,
    /// The size of its voxels, in full-resolution voxels.
    pub scale: DVec3,
    /// How far the low corner of its first voxel lies from that of full resolution, in full-resolution voxels.
    pub offset: DVec3,
}

/// How a file would like one channel to be shown.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct ChannelInfo {
    /// Its label.
    pub name: Option<String>,
    /// Display red, green and blue, from 0 to 1.
    pub color: Option<[f32; 3]>,
    /// The real values shown as black and as full brightness.
    pub window: Option<[f64; 2]>,
    /// Whether it is left out unless asked for.
    pub hidden: bool,
}

/// `real = stored · slope + intercept`.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Rescale {
    /// Never zero.
    pub slope: f64,
    /// The real value of a stored zero.
    pub intercept: f64,
}

/// The meaning of the physical axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Space {
    /// As in a picture: x to the right, y down, z into the stack.
    #[default]
    Image,
    /// Toward the subject's right, anterior and superior.
    Anatomical,
}

impl Rescale {
    /// Stored values are real values.
    pub const IDENTITY: Self = Self { slope: 1.0, intercept: 0.0 };

    /// The real value of a stored one.
    pub fn apply(self, stored: f64) -> f64 {
        stored * self.slope + self.intercept
    }
}

impl StoredLevel {
    /// A level at full resolution.
    pub fn full(extent: UVec3, chunk: Option<UVec3>) -> Self {
        Self { extent, chunk, scale: DVec3::ONE, offset: DVec3::ZERO }
    }

    /// Writers round sizes and misplace centres, so this allows far more than that.
    fn lies_over(&self, full: UVec3) -> bool {
        let (full, span) = (full.as_dvec3(), self.extent.as_dvec3() * self.scale);
        let is_near = self.offset.cmplt(2.0 * full + self.scale) & (self.offset + span).cmpgt(-full - self.scale);
        let is_like = (4.0 * (span + self.scale)).cmpge(full) & self.scale.cmple(DVec3::splat(u32::MAX.into()));
        (is_near & is_like).all()
    }

    /// The levels of what is computed on demand: each half the one before, until no side is longer than `top`.
    pub fn halvings(extent: UVec3, top: u32) -> Vec<Self> {
        let halved = |finer: &Self| {
            let factor = UVec3::from(finer.extent.cmpgt(UVec3::ONE)) + 1;
            let extent = finer.extent / factor + finer.extent % factor;
            (finer.extent.max_element() > top).then(|| Self {
                extent,
                scale: finer.scale * factor.as_dvec3(),
                ..*finer
            })
        };
        std::iter::successors(Some(Self::full(extent, None)), halved).collect()
    }
}

impl Metadata {
    /// The time points at which some datasets can be shown together. One that has only one is shown at all times.
    #[doc(hidden)]
    pub fn common_times<'a>(datasets: impl IntoIterator<Item = &'a Self>) -> u32 {
        datasets.into_iter().map(|dataset| dataset.times).filter(|&times| times > 1).min().unwrap_or(1)
    }

    /// One channel and time point of unit voxels.
    pub fn new(sample_type: SampleType, levels: Vec<StoredLevel>) -> Self {
        Self {
            sample_type,
            rescale: Rescale::IDENTITY,
            times: 1,
            channels: vec![ChannelInfo::default()],
            channels_per_chunk: 1,
            decoded_bytes: 0,
            levels,
            max_levels: Vec::new(),
            world_from_voxel: DAffine3::IDENTITY,
            unit: None,
            space: Space::default(),
            colors: Colors::default(),
        }
    }

    /// The number of voxels at full resolution.
    pub fn extent(&self) -> UVec3 {
        self.levels[0].extent
    }

    /// The [`Read::level`](crate::Read::level) that gives the voxels of a stored level reduced by maximum, if any does.
    /// It is the level itself, or a twin that has the same [`StoredLevel`] and a number past the end of `levels`.
    pub fn max_level(&self, level: usize) -> Option<usize> {
        if level == 0 { Some(0) } else { self.max_levels.get(level).copied().flatten() }
    }

    /// The physical distance between neighbouring voxels at full resolution.
    pub fn spacing(&self) -> DVec3 {
        let axes = self.world_from_voxel.matrix3;
        DVec3::new(axes.x_axis.length(), axes.y_axis.length(), axes.z_axis.length())
    }

    /// The channels that are decoded together with this one.
    pub fn channel_group(&self, channel: u32) -> std::ops::Range<u32> {
        let first = channel - channel % self.channels_per_chunk;
        first..first.saturating_add(self.channels_per_chunk).min(self.channels.len() as u32)
    }

    /// The decoded size of a level's largest chunk, or 0 if it has no chunks.
    #[doc(hidden)]
    pub fn chunk_bytes(&self, level: usize) -> u64 {
        let StoredLevel { extent, chunk, .. } = self.levels[level];
        let voxel_bytes = (self.channel_group(0).len() * self.sample_type.bytes()) as u64;
        let delivered = |chunk: UVec3| Region::whole(chunk.min(extent)).count().saturating_mul(voxel_bytes);
        chunk.map_or(0, |chunk| delivered(chunk).max(self.decoded_bytes))
    }

    /// Checks what the engine relies on.
    ///
    /// # Errors
    /// The first thing that is wrong, in words for the user.
    pub fn validate(&self) -> Result<(), String> {
        if self.levels.is_empty() || self.channels.is_empty() || self.times == 0 || self.channels_per_chunk == 0 {
            return Err("it holds no data".into());
        }
        limits::LEVELS.check(self.levels.len())?;
        limits::CHANNELS.check(self.channels.len())?;
        for (index, level) in self.levels.iter().enumerate() {
            if level.extent.min_element() == 0 || level.chunk.is_some_and(|chunk| chunk.min_element() == 0) {
                return Err(format!("level {index} has an axis of length 0"));
            }
            limits::SIDE.check(level.extent.max_element())?;
            if !(level.scale.is_finite() && level.scale.min_element() > 0.0 && level.offset.is_finite()) {
                return Err(format!("level {index} has a scale or translation that is not a usable number"));
            }
            if !level.lies_over(self.extent()) {
                return Err(format!("the scale or translation of level {index} does not put it over level 0"));
            }
        }
        if self.levels[0].scale != DVec3::ONE || self.levels[0].offset != DVec3::ZERO {
            return Err("its first level is not at full resolution".into());
        }
        let squareness = self.world_from_voxel.matrix3.determinant().abs() / self.spacing().element_product();
        if !(self.world_from_voxel.is_finite() && squareness > 1e-6) {
            return Err("its voxel spacing or orientation is zero, flat or not a number".into());
        }
        if self.colors.palette.as_ref().is_some_and(|palette| !(1..=256).contains(&palette.len())) {
            return Err("its palette does not have 1 to 256 colours".into());
        }
        if !(self.rescale.slope.is_normal() && self.rescale.intercept.is_finite()) {
            return Err("its slope or intercept is not a usable number".into());
        }
        Ok(())
    }
}
