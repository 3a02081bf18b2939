//! Everything that decides a picture.

use brickyard_pyramid::Metadata;
use glam::{DVec3, UVec2};
use serde::{Deserialize, Serialize};

/// The most channels shown at once.
pub const MAX_CHANNELS: usize = 16;
/// The most pixels along one side of a picture.
pub const MAX_PICTURE_SIDE: u32 = 32768;

/// A perspective camera, in the volume's physical coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// Where it is.
    pub eye: DVec3,
    /// A point in the middle of the picture.
    pub target: DVec3,
    /// A direction that points up in the picture.
    pub up: DVec3,
    /// The angle from the bottom of the picture to its top, in degrees.
    pub fov_y: f64,
}

impl Camera {
    /// Unit vectors to the right, up and forward.
    pub fn basis(&self) -> [DVec3; 3] {
        let forward = (self.target - self.eye).normalize();
        let right = forward.cross(self.up).normalize();
        [right, right.cross(forward), forward]
    }

    /// Half the picture's height, at a depth of 1.
    pub fn half_height(&self) -> f64 {
        (self.fov_y.to_radians() / 2.0).tan()
    }
}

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
}

/// How samples are lit. A maximum projection is never lit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Lighting {
    /// Colours are the windowed values.
    None,
    /// Gradients are lit as surfaces, by lamps that move with the camera.
    #[default]
    Shaded,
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

/// How one channel is shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Channel {
    /// Its index in the data.
    pub index: u32,
    /// The real values that are transparent black and full brightness.
    pub window: [f64; 2],
    /// Display red, green and blue.
    pub color: [f32; 3],
    /// The extinction at full brightness, per smallest voxel spacing.
    pub density: f32,
}

/// A picture of a volume, with no choice left open.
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
    /// Display red, green and blue.
    pub background: [f32; 3],
    /// The time point.
    pub time: u32,
    /// The channels that are shown.
    pub channels: Vec<Channel>,
}

impl View {
    /// Shaded compositing of the first time point over black, with automatic detail.
    pub fn new(size: UVec2, camera: Camera, channels: Vec<Channel>) -> Self {
        let (mode, detail, lighting) = Default::default();
        Self { size, camera, mode, step: 1.0, detail, lighting, background: [0.0; 3], time: 0, channels }
    }

    pub(crate) fn is_shaded(&self) -> bool {
        self.lighting == Lighting::Shaded && self.mode == Mode::Dvr
    }

    /// Checks that it describes a picture of this data.
    ///
    /// # Errors
    /// The first thing that is wrong, in words for the user.
    pub fn validate(&self, metadata: &Metadata) -> Result<(), String> {
        let require = |holds: bool, problem: &dyn Fn() -> String| if holds { Ok(()) } else { Err(problem()) };
        let is_color = |color: [f32; 3]| color.iter().all(|part| (0.0..=1.0).contains(part));
        let Self { size, camera, step, time, channels, .. } = self;
        require(size.min_element() > 0 && size.max_element() <= MAX_PICTURE_SIDE, &|| {
            format!("a picture has 1 to {MAX_PICTURE_SIDE} pixels a side, not {}x{}", size.x, size.y)
        })?;
        require(camera.basis()[2].is_finite(), &|| "the camera's eye and target must be two different points".into())?;
        require(camera.basis()[2].cross(camera.up.normalize()).length() > 1e-9, &|| {
            "the camera's up must not lie along its line of sight".into()
        })?;
        require((1e-3..=179.0).contains(&camera.fov_y), &|| {
            format!("fov_y must be from 0.001 to 179 degrees, not {}", camera.fov_y)
        })?;
        require((0.01..=1000.0).contains(step), &|| format!("step must be from 0.01 to 1000, not {step}"))?;
        require(is_color(self.background), &|| "the parts of background must be from 0 to 1".into())?;
        require(*time < metadata.times, &|| {
            format!("there is no time point {time}: the last is {}", metadata.times - 1)
        })?;
        require((1..=MAX_CHANNELS).contains(&channels.len()), &|| {
            format!("1 to {MAX_CHANNELS} channels can be shown at once, not {}", channels.len())
        })?;
        channels.iter().try_for_each(|&Channel { index, window: [low, high], color, density }| {
            let last = metadata.channels.len() - 1;
            require(index as usize <= last, &|| format!("there is no channel {index}: the last is {last}"))?;
            require(low < high && (high - low).is_finite(), &|| {
                format!("channel {index}: the window [{low}, {high}] must rise")
            })?;
            require(is_color(color), &|| format!("channel {index}: the parts of color must be from 0 to 1"))?;
            require((0.0..=1e6).contains(&density), &|| {
                format!("channel {index}: density must be from 0 to 1e6, not {density}")
            })
        })
    }
}
