//! What a user asks for. Whatever is left open is chosen to suit the data.

use serde::{Deserialize, Deserializer, de::Error as _};

use crate::{Detail, Error, Lighting, Mode, auto, source::Metadata};

/// A description of a picture, in which every choice is optional. `docs/scene.md` defines each.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object")]
#[non_exhaustive]
pub struct Scene {
    /// Where it is seen from.
    pub camera: SceneCamera,
    /// How samples are combined.
    pub mode: Option<Mode>,
    /// The distance between samples, in units of the finest level's smallest spacing.
    pub step: Option<f64>,
    /// Which level is sampled.
    #[serde(deserialize_with = "level")]
    pub level: Detail,
    /// How samples are lit.
    pub lighting: Lighting,
    /// Display red, green and blue.
    pub background: [f32; 3],
    /// The time point.
    pub time: u32,
    /// The channels to show.
    pub channels: Option<Vec<SceneChannel>>,
}

/// The optional parts of a [`Camera`](crate::Camera).
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object")]
#[non_exhaustive]
pub struct SceneCamera {
    /// Where it is.
    pub eye: Option<[f64; 3]>,
    /// A point in the middle of the picture.
    pub target: Option<[f64; 3]>,
    /// A direction that points up in the picture.
    pub up: Option<[f64; 3]>,
    /// The angle from the bottom of the picture to its top, in degrees.
    pub fov_y: Option<f64>,
}

/// The optional parts of a [`Channel`](crate::Channel).
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object")]
#[non_exhaustive]
pub struct SceneChannel {
    /// Its index in the data; by default, its place in the list.
    pub index: Option<u32>,
    /// The real values that are transparent black and full brightness.
    pub window: Option<[f64; 2]>,
    /// Display red, green and blue.
    pub color: Option<[f32; 3]>,
    /// The extinction at full brightness, per smallest voxel spacing.
    pub density: Option<f32>,
}

impl Scene {
    /// Parses a scene file.
    ///
    /// # Errors
    /// If it is not JSON, or has an unknown key or a value of the wrong kind. The message says where.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        let mut json = serde_json::Deserializer::from_str(text);
        let scene = serde_path_to_error::deserialize(&mut json).map_err(|error| Error::Scene(error.to_string()))?;
        json.end().map_err(|error| Error::Scene(error.to_string()))?;
        Ok(scene)
    }

    /// How many channels of such data it shows.
    pub fn channel_count(&self, metadata: &Metadata) -> usize {
        self.channels.as_ref().map_or_else(|| auto::default_channels(metadata).len(), Vec::len)
    }
}

fn level<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Detail, D::Error> {
    let value = serde_json::Value::deserialize(deserializer)?;
    match value.as_f64() {
        Some(number) if number >= 0.0 && number.fract() == 0.0 => Ok(Detail::Level(number as u32)),
        _ if value == "auto" || value.is_null() => Ok(Detail::Auto),
        _ => Err(D::Error::custom(format!("expected \"auto\" or a whole number from 0, not {value}"))),
    }
}
