//! What a user asks for. Whatever is left open is chosen to suit the data.

pub(crate) mod describe;
mod inputs;
mod parts;
mod values;

use serde::{Deserialize, Serialize};

pub use self::{
    parts::{
        SceneCamera, SceneChannel, SceneClip, SceneFigure, SceneFilm, SceneLabels, SceneSlice, SceneTexture,
        SceneVolume,
    },
    values::{Axis, Color, LabelId, Lens, ScaleBar, SceneColorMap, Side, Transform},
};
pub use crate::film::Film;
use crate::{
    Detail, Error, Lighting, MAX_CHANNELS, Mode,
    source::{Metadata, limits},
    world::Light,
};

/// Those of a camera in space.
pub(crate) const CAMERA_KEYS: [&str; 10] = [
    "camera.eye",
    "camera.target",
    "camera.up",
    "camera.projection",
    "camera.fov_y",
    "camera.height",
    "camera.from",
    "camera.azimuth",
    "camera.elevation",
    "camera.zoom",
];

#[cfg(feature = "formats")]
pub(crate) type Opening = crate::formats::OpenOptions;
#[cfg(not(feature = "formats"))]
pub(crate) type Opening = serde_json::Value;

/// A description of a picture, in which every choice is optional. `docs/scene.md` defines each.
///
/// Its datasets are the input, then each of `volumes`, and then the labels.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object")]
#[non_exhaustive]
pub struct Scene {
    /// The version of the format.
    pub version: Option<u32>,
    /// The name of the input that it was made for. It is only a note.
    pub input: Option<String>,
    /// How the input is opened.
    pub open: Option<Opening>,
    /// The picture's size in pixels, unless the caller gives one.
    pub size: Option<[u32; 2]>,
    /// Where it is seen from.
    pub camera: SceneCamera,
    /// How samples are combined.
    pub mode: Option<Mode>,
    /// The distance between samples, in units of the finest level's smallest spacing.
    pub step: Option<f64>,
    /// Which level is sampled.
    #[serde(with = "values::level")]
    pub level: Detail,
    /// How samples are lit.
    pub lighting: Lighting,
    /// The rays averaged in each pixel.
    pub samples: Option<u32>,
    /// What is behind the data.
    pub background: Option<Color>,
    /// The time point.
    pub time: u32,
    /// The isosurface of each channel that names none.
    pub iso_value: Option<f64>,
    /// The plane of [`Mode::Slice`].
    pub slice: Option<SceneSlice>,
    /// What is cut away.
    pub clip: Option<SceneClip>,
    /// The input's channels.
    pub channels: Option<Vec<SceneChannel>>,
    /// Where the input is put.
    pub transform: Option<Transform>,
    /// Whether `clip` cuts the input.
    pub clipped: Option<bool>,
    /// Further volumes.
    pub volumes: Vec<SceneVolume>,
    /// A volume of ids.
    pub labels: Option<SceneLabels>,
    /// For an image or a mesh.
    pub texture: Option<SceneTexture>,
    /// For a world: the sun, the sky and lamps.
    pub light: Option<Light>,
    /// What is drawn over the picture.
    pub figure: SceneFigure,
    /// How it changes from frame to frame.
    pub film: Option<SceneFilm>,
}

impl Scene {
    /// The version of the format that this program writes.
    pub const VERSION: u32 = 1;

    /// Parses a scene file.
    ///
    /// # Errors
    /// If it is not JSON, or has an unknown key or a value of the wrong kind. The message says where.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        limits::HEADER_BYTES.check(text.len()).map_err(Error::Scene)?;
        let mut json = serde_json::Deserializer::from_str(text);
        let scene = serde_path_to_error::deserialize(&mut json).map_err(|error| error.to_string());
        // A later version's keys are unknown here, and that is not what to tell the user.
        let version = || serde_json::from_str::<serde_json::Value>(text).ok()?["version"].as_u64();
        if let Some(version) = version().filter(|&version| version > Self::VERSION.into()) {
            return Err(Error::Scene(format!("it is of version {version}, which needs a later brickyard")));
        }
        let scene = scene.map_err(Error::Scene)?;
        json.end().map_err(|error| Error::Scene(error.to_string()))?;
        Ok(scene)
    }

    /// As a scene file, without the keys that it leaves open.
    pub fn to_json(&self) -> String {
        format!("{:#}", self.to_value())
    }

    /// As [`Self::to_json`] on one line, and without the keys that have their defaults.
    #[doc(hidden)]
    pub fn to_compact_json(&self) -> String {
        let (mut own, usual) = (self.to_value(), Self::default().to_value());
        own.as_object_mut().into_iter().for_each(|keys| keys.retain(|key, value| usual[key] != *value));
        own.to_string()
    }

    pub(crate) fn to_value(&self) -> serde_json::Value {
        fn prune(value: &mut serde_json::Value) {
            value.as_array_mut().into_iter().flatten().for_each(prune);
            if let Some(object) = value.as_object_mut() {
                object.retain(|_, member| !member.is_null());
                object.values_mut().for_each(prune);
            }
        }
        // Through text, so that a single-precision 0.1 stays 0.1.
        let mut value = serde_json::to_string(self).and_then(|text| serde_json::from_str(&text)).unwrap_or_default();
        prune(&mut value);
        value
    }

    /// A key that it sets, other than these. Those of the camera are named like `camera.eye`.
    pub(crate) fn key_beyond(&self, allowed: &[&str]) -> Option<String> {
        let (own, usual) = (self.to_value(), Self::default().to_value());
        let camera = own["camera"].as_object().into_iter().flatten().map(|(key, _)| format!("camera.{key}"));
        let set = own.as_object().into_iter().flatten().filter(|&(key, value)| key != "camera" && usual[key] != *value);
        set.map(|(key, _)| key.clone()).chain(camera).find(|key| !allowed.contains(&key.as_str()))
    }

    /// Lists the channels of each volume that lists none: those that its file does not hide, as far as they can be
    /// shown together. `datasets` are the scene's.
    #[doc(hidden)]
    pub fn list_channels(&mut self, datasets: &[&Metadata]) {
        let mut room = MAX_CHANNELS.saturating_sub(self.volumes.len()).max(1);
        for (channels, metadata) in self.channel_lists().zip(datasets) {
            let all_hidden = metadata.channels.iter().all(|info| info.hidden);
            let shown = metadata.channels.iter().zip(0..).filter(|(info, _)| all_hidden || !info.hidden);
            let shown = shown.take(room).map(|(_, index)| SceneChannel { index: Some(index), ..Default::default() });
            room = (room + 1).saturating_sub(channels.get_or_insert_with(|| shown.collect()).len()).max(1);
        }
    }

    /// The channels of the input, and then those of each further volume.
    #[doc(hidden)]
    pub fn channel_lists(&mut self) -> impl Iterator<Item = &mut Option<Vec<SceneChannel>>> {
        std::iter::once(&mut self.channels).chain(self.volumes.iter_mut().map(|volume| &mut volume.channels))
    }
}
