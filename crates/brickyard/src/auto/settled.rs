//! What a scene and the files' metadata settle, before any data is read.

use glam::UVec2;

use super::{framing, placement, planes};
use crate::{
    Camera, Channel, Color, Error, LabelStyle, Labels, Mode, Scene, SceneChannel, SceneLabels, View,
    source::{Metadata, Region},
};

/// For channels that name no colour, in an order that people with colour blindness can tell apart.
const COLORS: [[f32; 3]; 8] = [
    [0.0, 1.0, 0.0],
    [1.0, 0.0, 1.0],
    [0.0, 0.6, 1.0],
    [1.0, 0.8, 0.0],
    [1.0, 0.2, 0.1],
    [0.0, 1.0, 1.0],
    [0.6, 0.4, 1.0],
    [1.0, 0.6, 0.6],
];
/// For a single channel, where white would vanish.
const ON_WHITE: [f32; 3] = [0.42, 0.62, 0.85];
const SHADOW_SAMPLES: u32 = 64;

/// The view, and what the scene asks of each of its channels.
pub(crate) fn unmeasured(
    datasets: &[&Metadata],
    scene: &Scene,
    size: UVec2,
) -> Result<(View, Vec<SceneChannel>), Error> {
    let count = 1 + scene.volumes.len() + usize::from(scene.labels.is_some());
    if count != datasets.len() {
        return Err(Error::Scene(format!("the scene is of {count} datasets, but the renderer has {}", datasets.len())));
    }
    if scene.camera.center.is_some() || scene.texture.is_some() {
        let problem = "\"camera.center\" and \"texture\" are for a flat picture of an image, with no mode, eye, labels or other volumes";
        return Err(Error::Scene(problem.into()));
    }
    if scene.light.is_some() {
        return Err(Error::Scene("\"light\" is for a world".into()));
    }
    let (channels, asked) = channels(datasets, scene).into_iter().unzip();
    let placeholder =
        Camera { eye: -glam::DVec3::Z, target: glam::DVec3::ZERO, up: glam::DVec3::Y, fov_y: 30.0, height: None };
    let mut view = View::new(size, placeholder, channels);
    let (input, has_level) = (datasets[0], scene.iso_value.is_some());
    view.mode = scene.mode.unwrap_or(match input.extent().min_element() {
        _ if scene.slice.is_some() => Mode::Slice,
        _ if has_level => Mode::Iso,
        1 => Mode::Mip,
        _ => Mode::Dvr,
    });
    (view.detail, view.lighting, view.time) = (scene.level, scene.lighting, scene.time);
    view.background = scene.background.map_or(view.background, |color| color.0);
    view.labels = scene.labels.as_ref().map(|asked| labels(asked, count - 1, view.mode));
    view.samples = scene.samples.unwrap_or(if view.has_shadows() { SHADOW_SAMPLES } else { 1 });
    // Lit surfaces show the spacing of samples as rings.
    view.step = scene.step.unwrap_or(if view.is_shaded() { 0.5 } else { 1.0 });
    (view.placements, view.clip) = (placement::all(scene, datasets), planes::clip(scene));
    let slice = planes::slice_with_defaults(scene, input, view.placement(0).transform);
    view.slice = planes::slice(&slice, input, view.placement(0).transform);
    view.validate(datasets).and(planes::check(&slice, input, view.placement(0).transform)).map_err(Error::Scene)?;
    if scene.camera.zoom.is_some_and(|zoom| zoom <= 0.0) {
        return Err(Error::Scene("the camera's zoom must be positive".into()));
    }

    // Whole boxes, clipped or not, so that there is always something to frame.
    let whole = |volume: usize| {
        let mut unclipped = view.clone();
        unclipped.clip.clear();
        framing::corners(
            &unclipped,
            volume,
            datasets[volume],
            std::iter::once(Region::whole(datasets[volume].extent())),
        )
    };
    view.camera = framing::camera(scene, &view, input, &view.layer_volumes().flat_map(whole).collect::<Vec<_>>());
    view.validate(datasets).map_err(Error::Scene)?;
    Ok((view, asked))
}

fn channels(datasets: &[&Metadata], scene: &Scene) -> Vec<(Channel, SceneChannel)> {
    let (mut listed, mut channels, mut colors_taken) = (scene.clone(), Vec::new(), 0);
    listed.list_channels(datasets);
    let is_light =
        scene.background.is_some_and(|Color([red, green, blue, alpha])| alpha < 0.5 || red + green + blue > 1.5);
    let single = if is_light && scene.mode != Some(Mode::Slice) && scene.slice.is_none() { ON_WHITE } else { [1.0; 3] };
    for (volume, list) in listed.channel_lists().enumerate() {
        let (metadata, is_grey) = (datasets[volume], volume == 0 && datasets[0].channels.len() == 1);
        for (asked, place) in list.iter().flatten().zip(0..).filter(|(asked, _)| asked.visible != Some(false)) {
            let (index, iso_value) = (asked.index.unwrap_or(place), asked.iso_value.or(scene.iso_value));
            let own_color = metadata.channels.get(index as usize).and_then(|info| info.color);
            let fallback = if is_grey { single } else { COLORS[(colors_taken + index as usize) % COLORS.len()] };
            let mut channel = Channel::new(index, asked.window.or(file_window(metadata, index)).unwrap_or([0.0, 1.0]));
            (channel.volume, channel.color) = (volume, asked.color.map(Color::rgb).or(own_color).unwrap_or(fallback));
            (channel.gamma, channel.density) = (asked.gamma.unwrap_or(1.0), asked.density.unwrap_or(1.0));
            channel.color_map = asked.colormap.clone().map(|map| map.0);
            channel.opacity = asked.opacity.as_deref().map(Into::into);
            channel.iso_value = iso_value.unwrap_or(channel.iso_value);
            channels.push((channel, SceneChannel { iso_value, ..asked.clone() }));
        }
        colors_taken += if is_grey { 0 } else { metadata.channels.len() };
    }
    channels
}

fn labels(asked: &SceneLabels, volume: usize, mode: Mode) -> Labels {
    let mut labels = Labels::new(volume, asked.style.unwrap_or(LabelStyle::usual(mode)));
    labels.index = asked.index;
    labels.opacity = asked.opacity.unwrap_or(labels.style.usual_opacity());
    labels.show = asked.show.as_ref().map(|show| show.iter().map(|id| id.0).collect());
    labels.hide = asked.hide.iter().map(|id| id.0).collect();
    labels.colors = asked.colors.iter().map(|(id, color)| (id.0, color.rgb())).collect();
    labels
}

pub(super) fn file_window(metadata: &Metadata, channel: u32) -> Option<[f64; 2]> {
    // A 16-bit type's whole range is what programs write when nobody has chosen a window, and cameras never fill it.
    let is_unset = |window| window == [0.0, 65535.0] && metadata.channels.len() != 3;
    metadata
        .channels
        .get(channel as usize)?
        .window
        .filter(|&[low, high]| (high - low).is_normal() && !is_unset([low, high]))
}
