//! Makes the choices that a scene leaves open. None of them depends on a budget or on the machine.

mod contrast;
mod framing;
mod overview;

use brickyard_streaming::Reader;
use glam::{DVec3, UVec2};

use self::{contrast::Contrast, overview::Overview};
use crate::{Camera, Channel, Error, Lighting, MAX_CHANNELS, Mode, Scene, SceneChannel, View, source::Metadata};

/// For channels that name no colour, in an order that people with colour blindness can tell apart.
const COLORS: [[f32; 3]; 6] =
    [[0.0, 1.0, 0.0], [1.0, 0.0, 1.0], [0.0, 0.6, 1.0], [1.0, 0.8, 0.0], [1.0, 0.2, 0.1], [0.0, 1.0, 1.0]];

/// How much of the data is looked at.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Look {
    Glance,
    Thorough,
}

pub(crate) async fn resolve(reader: &Reader, scene: &Scene, size: UVec2, look: Look) -> Result<View, Error> {
    let metadata = reader.dataset().metadata();
    let asked = scene.channels.clone().unwrap_or_else(|| default_channels(metadata));
    let mut view = unmeasured(metadata, scene, &asked, size);
    // Whatever is wrong with the scene is reported before any data is read.
    view.validate(metadata).map_err(Error::Scene)?;

    let frames = scene.camera.eye.is_none();
    let mut content = Vec::new();
    for (channel, asked) in view.channels.iter_mut().zip(asked) {
        let window = asked.window.or(file_window(metadata, channel.index));
        let needs_density = asked.density.is_none() && view.mode == Mode::Dvr;
        let mut blocks = None;
        if window.is_none() || needs_density || (frames && look == Look::Thorough && Overview::is_complete(metadata)) {
            let overview = match look {
                Look::Glance => Overview::glance(reader, scene.time, channel.index).await?,
                Look::Thorough => Overview::read(reader, scene.time, channel.index).await?,
            };
            let contrast = Contrast::new(overview.values);
            channel.window = window.unwrap_or_else(|| contrast.window());
            channel.density = asked.density.unwrap_or_else(|| contrast.density(channel.window, metadata));
            blocks = overview.blocks;
        }
        if frames {
            let blocks = blocks.unwrap_or_else(|| overview::known_blocks(reader.dataset(), scene.time, channel.index));
            // Under a falling window the lowest values are the bright ones, and maxima say nothing of them.
            let [low, high] = channel.window;
            content.extend(blocks.into_iter().filter(|&(_, max)| max > low || high < low).map(|(block, _)| block));
        }
    }
    if !content.is_empty() {
        view.camera = framing::camera(metadata, &scene.camera, size, &content);
    }
    Ok(view)
}

/// The view before the data has been looked at.
fn unmeasured(metadata: &Metadata, scene: &Scene, asked: &[SceneChannel], size: UVec2) -> View {
    let channel = |(asked, place): (&SceneChannel, u32)| {
        let index = asked.index.unwrap_or(place);
        let own_color = metadata.channels.get(index as usize).and_then(|info| info.color);
        let fallback = if metadata.channels.len() == 1 { [1.0; 3] } else { COLORS[index as usize % COLORS.len()] };
        Channel {
            index,
            window: asked.window.or(file_window(metadata, index)).unwrap_or([0.0, 1.0]),
            color: asked.color.or(own_color).unwrap_or(fallback),
            density: asked.density.unwrap_or(1.0),
        }
    };
    let camera: Camera =
        framing::camera(metadata, &scene.camera, size, &[crate::source::Region::whole(metadata.extent())]);
    let mut view = View::new(size, camera, asked.iter().zip(0..).map(channel).collect());
    let flat = metadata.extent().min_element() == 1;
    view.mode = scene.mode.unwrap_or(if flat { Mode::Mip } else { Mode::Dvr });
    // Lit surfaces show the spacing of samples as rings.
    view.step =
        scene.step.unwrap_or(if scene.lighting == Lighting::Shaded && view.mode == Mode::Dvr { 0.5 } else { 1.0 });
    (view.detail, view.lighting, view.background, view.time) =
        (scene.level, scene.lighting, scene.background, scene.time);
    view
}

/// The channels that the file does not hide, as far as they can be shown together.
pub(crate) fn default_channels(metadata: &Metadata) -> Vec<SceneChannel> {
    let all_hidden = metadata.channels.iter().all(|info| info.hidden);
    let shown = metadata.channels.iter().zip(0..).filter(|(info, _)| all_hidden || !info.hidden);
    shown.take(MAX_CHANNELS).map(|(_, index)| SceneChannel { index: Some(index), ..Default::default() }).collect()
}

fn file_window(metadata: &Metadata, channel: u32) -> Option<[f64; 2]> {
    metadata.channels.get(channel as usize)?.window.filter(|[low, high]| (high - low).is_normal())
}

/// The size of the volume, in units of its smallest spacing.
fn size_in_steps(metadata: &Metadata) -> DVec3 {
    metadata.extent().as_dvec3() * metadata.spacing() / metadata.spacing().min_element()
}
