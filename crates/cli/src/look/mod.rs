//! The common choices of a scene, as options and as Python's keyword arguments. Each overrides the scene file.

mod camera;
mod channels;
mod figure;
mod labels;
mod texture;

use anyhow::Result;
use brickyard::{
    Scene,
    glam::DVec3,
    scene::{Axis, Color, SceneVolume},
    source::Metadata,
    view::{Detail, Lighting, Mode, Plane},
};
use clap::Args;
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, Error as _},
};
use serde_json::Value;

use self::{
    camera::CameraOptions, channels::ChannelOptions, figure::FigureOptions, labels::LabelOptions,
    texture::TextureOptions,
};
use crate::parse::{self, numbers, word};

#[derive(Args, Default, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Picture")]
#[expect(missing_docs, reason = "clap would show them as the help of each command")]
pub struct Look {
    /// dvr, mip, minip, mean, iso, slice, or pages to see the levels in use [default: dvr]
    #[arg(long, value_parser = word::<Mode>)]
    mode: Option<Mode>,
    /// none, shaded (for a world, sun), or presentation for soft shadows and ambient occlusion [default: shaded]
    #[arg(long, value_parser = word::<Lighting>)]
    lighting: Option<Lighting>,
    /// The rays averaged in each pixel, which smooths edges [default: 1; 64 for presentation]
    #[arg(long, value_name = "N")]
    samples: Option<u32>,
    /// A name, #rrggbb, or transparent [default: black]
    #[arg(long, value_name = "COLOR")]
    background: Option<Color>,
    /// The time point, from 0
    #[arg(long, value_name = "N")]
    time: Option<u32>,
    /// Sample this level throughout; 0 is full resolution [default: to suit each pixel]
    #[arg(long, value_name = "N")]
    level: Option<u32>,
    /// Show the plane of voxels across an axis, such as z or z=30
    #[arg(long, value_name = "AXIS[=N]", value_parser = slice)]
    #[serde(deserialize_with = "slice_keyword")]
    slice: Option<(Axis, Option<f64>)>,
    /// The physical thickness of that slice
    #[arg(long, value_name = "LENGTH")]
    thickness: Option<f64>,
    /// Cut away what lies beyond a physical position, such as 'z>20' or 'x<0'; may be repeated
    #[arg(long, value_name = "AXIS>POSITION", value_parser = cut)]
    #[serde(deserialize_with = "cut_keyword")]
    cut: Vec<Plane>,
    /// Keep only this physical box
    #[arg(long, value_name = "X,Y,Z,X,Y,Z", value_parser = numbers::<f64, 6>, allow_hyphen_values = true)]
    clip: Option<[f64; 6]>,
    /// A further volume to show, where its file puts it; may be repeated
    #[arg(long, value_name = "INPUT")]
    overlay: Vec<String>,
    #[command(flatten)]
    #[serde(flatten)]
    camera: CameraOptions,
    #[command(flatten)]
    #[serde(flatten)]
    channels: ChannelOptions,
    #[command(flatten)]
    #[serde(flatten)]
    labels: LabelOptions,
    #[command(flatten)]
    #[serde(flatten)]
    texture: TextureOptions,
    #[command(flatten)]
    #[serde(flatten)]
    figure: FigureOptions,
}

impl Look {
    /// All but the channels, which depend on the data.
    pub fn apply(&self, scene: &mut Scene) -> Result<()> {
        let implied = self.slice.map(|_| Mode::Slice).or(self.channels.iso.first().map(|_| Mode::Iso));
        scene.mode = self.mode.or(implied).or(scene.mode);
        if self.lighting.is_some_and(|lighting| lighting != scene.lighting) {
            scene.samples = None;
        }
        scene.lighting = self.lighting.unwrap_or(scene.lighting);
        scene.samples = self.samples.or(scene.samples);
        scene.background = self.background.or(scene.background);
        scene.time = self.time.unwrap_or(scene.time);
        scene.level = self.level.map_or(scene.level, Detail::Level);
        if let Some((axis, index)) = self.slice {
            let slice = scene.slice.get_or_insert_default();
            (slice.axis, slice.index, slice.normal, slice.point) = (Some(axis), index, None, None);
        }
        if let Some(thickness) = self.thickness {
            scene.slice.get_or_insert_default().thickness = thickness;
        }
        if !self.cut.is_empty() {
            scene.clip.get_or_insert_default().planes.clone_from(&self.cut);
        }
        if let Some([x, y, z, far @ ..]) = self.clip {
            scene.clip.get_or_insert_default().r#box = Some([[x, y, z], far]);
        }
        scene.volumes.resize(scene.volumes.len().max(self.overlay.len()), SceneVolume::default());
        scene.volumes.iter_mut().zip(&self.overlay).for_each(|(volume, input)| volume.input.clone_from(input));

        self.camera.apply(&mut scene.camera);
        self.texture.apply(scene);
        self.figure.apply(&mut scene.figure);
        self.labels.apply(scene)
    }

    pub(crate) fn chooses_channels(&self) -> bool {
        !self.channels.channels.is_empty()
    }

    /// The rest, once the scene's datasets are open.
    pub fn apply_to_channels(&self, scene: &mut Scene, datasets: &[&Metadata]) -> Result<()> {
        self.channels.apply(scene, datasets)
    }
}

fn slice(text: &str) -> Result<(Axis, Option<f64>), String> {
    let (axis, index) = text.split_once('=').map_or((text, None), |(axis, index)| (axis, Some(index)));
    let index = index.map(parse::numbers::<f64, 1>).transpose()?;
    Ok((word(axis.trim()).map_err(|_| "expected x, y or z, as in z or z=30")?, index.map(|[index]| index)))
}

fn cut(text: &str) -> Result<Plane, String> {
    let plane = || {
        let (axis, position) = text.split_once(['<', '>'])?;
        let axis = DVec3::AXES[word::<Axis>(axis.trim()).ok()? as usize];
        Some(Plane {
            point: axis * position.trim().parse::<f64>().ok()?,
            normal: if text.contains('>') { axis } else { -axis },
        })
    };
    plane().ok_or("expected an axis, < or > and a position, as in 'z>20'".into())
}

fn slice_keyword<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<(Axis, Option<f64>)>, D::Error> {
    slice(&String::deserialize(deserializer)?).map(Some).map_err(D::Error::custom)
}

fn cut_keyword<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Plane>, D::Error> {
    Vec::<String>::deserialize(deserializer)?.iter().map(|text| cut(text).map_err(D::Error::custom)).collect()
}

/// `true` is the option without a value.
fn flag_or<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Option<Option<T>>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::Bool(is_given) => Ok(is_given.then_some(None)),
        value => serde_json::from_value(value).map(Some).map_err(D::Error::custom),
    }
}
