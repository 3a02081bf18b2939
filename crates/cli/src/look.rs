//! The common choices of a scene, as options and as Python's keyword arguments. Each overrides the scene file.

use anyhow::{Result, ensure};
use brickyard::{
    Scene,
    glam::DVec3,
    scene::{Axis, Color, LabelId, Lens, ScaleBar, SceneChannel, SceneColorMap, SceneVolume, Side},
    source::Metadata,
    texture::Filter,
    view::{Detail, LabelStyle, Lighting, Mode, Plane},
};
use clap::Args;
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, Error as _},
};
use serde_json::Value;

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

#[derive(Args, Default, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Images and meshes")]
struct TextureOptions {
    /// nearest, bilinear, trilinear or anisotropic [default: trilinear; anisotropic on a mesh]
    #[arg(long, value_parser = word::<Filter>)]
    filter: Option<Filter>,
    /// The side of a page: 64, 128, 256 or 512 [default: 128]
    #[arg(long, value_name = "N")]
    page_size: Option<u32>,
    /// Hold colours on the GPU as BC7, which is lossy and takes a quarter of the room
    #[arg(long)]
    compress: bool,
}

#[derive(Args, Default, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Camera")]
struct CameraOptions {
    /// Look from the left, right, front, back, top or bottom
    #[arg(long, value_name = "SIDE", value_parser = word::<Side>)]
    #[serde(rename = "side")]
    from: Option<Side>,
    /// Then go round to the right
    #[arg(long, value_name = "DEGREES", allow_negative_numbers = true)]
    azimuth: Option<f64>,
    /// Then rise
    #[arg(long, value_name = "DEGREES", allow_negative_numbers = true)]
    elevation: Option<f64>,
    /// Then magnify. For an image, 1 shows its own pixels [default: all of it]
    #[arg(long, value_name = "FACTOR")]
    zoom: Option<f64>,
    /// The pixel of an image to put in the middle
    #[arg(long, value_name = "X,Y", value_parser = numbers::<f64, 2>, allow_hyphen_values = true)]
    center: Option<[f64; 2]>,
    /// Draw without perspective
    #[arg(long)]
    orthographic: bool,
}

#[derive(Args, Default, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Channels (give each once for all, or once for each)")]
struct ChannelOptions {
    /// The input's channels to show, from 0
    #[arg(long, value_name = "0,2", value_delimiter = ',')]
    channels: Vec<u32>,
    /// The real values that are transparent and fully bright
    #[arg(long, value_name = "LOW,HIGH", value_parser = numbers::<f64, 2>, allow_hyphen_values = true)]
    window: Vec<[f64; 2]>,
    /// A name or #rrggbb
    #[arg(long)]
    color: Vec<Color>,
    /// viridis, magma, inferno, gray and others; _r reverses one
    #[arg(long, value_name = "NAME")]
    colormap: Vec<SceneColorMap>,
    /// The power to which windowed values are raised
    #[arg(long)]
    gamma: Vec<f32>,
    /// The extinction at full brightness, per voxel
    #[arg(long)]
    density: Vec<f32>,
    /// Show the isosurface at this real value
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    iso: Vec<f64>,
}

#[derive(Args, Default, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Labels")]
struct LabelOptions {
    /// A file of label ids, or the name of labels in the input's store; with no value, the first of those
    #[arg(long, value_name = "INPUT|NAME", num_args = 0..=1)]
    #[serde(deserialize_with = "flag_or")]
    labels: Option<Option<String>>,
    /// surface, tint or outline [default: surface; tint in a slice]
    #[arg(long, value_name = "STYLE", value_parser = word::<LabelStyle>)]
    label_style: Option<LabelStyle>,
    /// From 0 to 1
    #[arg(long, value_name = "OPACITY")]
    label_opacity: Option<f32>,
    /// Show only these ids
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    show_labels: Vec<LabelId>,
    /// Leave out these ids
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    hide_labels: Vec<LabelId>,
    /// Do not cut labels where the data is cut
    #[arg(long)]
    whole_labels: bool,
}

#[derive(Args, Default, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Figure")]
struct FigureOptions {
    /// Draw a scale bar, of a round length or of this physical one
    #[arg(long, value_name = "LENGTH", num_args = 0..=1, require_equals = true)]
    #[serde(deserialize_with = "flag_or")]
    scale_bar: Option<Option<f64>>,
    /// Draw each channel's colours and window
    #[arg(long)]
    color_bar: bool,
    /// Draw the axes, with anatomical sides where the file has them
    #[arg(long)]
    orientation: bool,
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

        let (given, camera) = (&self.camera, &mut scene.camera);
        (camera.from, camera.zoom) = (given.from.or(camera.from), given.zoom.or(camera.zoom));
        (camera.azimuth, camera.elevation) = (given.azimuth.or(camera.azimuth), given.elevation.or(camera.elevation));
        camera.center = given.center.or(camera.center);
        camera.up = camera.up.filter(|_| given.from.is_none());
        camera.projection = given.orthographic.then_some(Lens::Orthographic).or(camera.projection);

        let TextureOptions { filter, page_size, compress } = self.texture;
        if filter.is_some() || page_size.is_some() || compress {
            let own = scene.texture.get_or_insert_default();
            (own.filter, own.page_size, own.compress) =
                (filter.or(own.filter), page_size.or(own.page_size), compress || own.compress);
        }

        let (given, figure) = (&self.figure, &mut scene.figure);
        figure.scale_bar =
            given.scale_bar.map_or(figure.scale_bar, |length| length.map_or(ScaleBar::Shown(true), ScaleBar::Length));
        (figure.color_bar, figure.axes) = (figure.color_bar || given.color_bar, figure.axes || given.orientation);
        self.labels.apply(scene)
    }

    pub(crate) fn chooses_channels(&self) -> bool {
        !self.channels.channels.is_empty()
    }

    /// The rest, once the scene's datasets are open.
    pub fn apply_to_channels(&self, scene: &mut Scene, datasets: &[&Metadata]) -> Result<()> {
        let given = &self.channels;
        if !given.channels.is_empty() {
            let listed = scene.channels.take().unwrap_or_default();
            let chosen = |&index: &u32| {
                let own = listed.iter().zip(0..).find(|(channel, place)| channel.index.unwrap_or(*place) == index);
                let mut channel = own.map(|(channel, _)| channel.clone()).unwrap_or_default();
                (channel.index, channel.visible) = (Some(index), None);
                channel
            };
            scene.channels = Some(given.channels.iter().map(chosen).collect());
        }
        scene.list_channels(datasets);
        let mut shown: Vec<_> =
            scene.channel_lists().flatten().flatten().filter(|channel| channel.visible != Some(false)).collect();
        each(&mut shown, "window", &given.window, |channel, window| channel.window = window)?;
        each(&mut shown, "color", &given.color, |channel, color| (channel.color, channel.colormap) = (color, None))?;
        each(&mut shown, "colormap", &given.colormap, |channel, map| channel.colormap = map)?;
        each(&mut shown, "gamma", &given.gamma, |channel, gamma| channel.gamma = gamma)?;
        each(&mut shown, "density", &given.density, |channel, density| channel.density = density)?;
        each(&mut shown, "iso", &given.iso, |channel, value| channel.iso_value = value)
    }
}

fn each<T: Clone>(
    channels: &mut [&mut SceneChannel],
    name: &str,
    values: &[T],
    set: impl Fn(&mut SceneChannel, Option<T>),
) -> Result<()> {
    let (given, shown) = (values.len(), channels.len());
    ensure!(given <= 1 || given == shown, "--{name} is given {given} times, but {shown} channels are shown");
    channels.iter_mut().zip(values.iter().cycle()).for_each(|(channel, value)| set(channel, Some(value.clone())));
    Ok(())
}

impl LabelOptions {
    fn apply(&self, scene: &mut Scene) -> Result<()> {
        if let Some(given) = &self.labels {
            let labels = scene.labels.get_or_insert_default();
            let is_input = |text: &String| text.contains([':', '/', '\\']) || std::path::Path::new(text).exists();
            (labels.input, labels.name) =
                (given.clone().filter(is_input), given.clone().filter(|text| !is_input(text)));
        }
        let is_styled = self.label_style.is_some() || self.label_opacity.is_some() || self.whole_labels;
        let Some(labels) = &mut scene.labels else {
            ensure!(
                !is_styled && self.show_labels.is_empty() && self.hide_labels.is_empty(),
                "there are no labels to style; give --labels"
            );
            return Ok(());
        };
        (labels.style, labels.opacity) = (self.label_style.or(labels.style), self.label_opacity.or(labels.opacity));
        labels.show = Some(self.show_labels.clone()).filter(|ids| !ids.is_empty()).or(labels.show.take());
        labels.hide.extend(&self.hide_labels);
        labels.clipped = self.whole_labels.then_some(false).or(labels.clipped);
        Ok(())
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
