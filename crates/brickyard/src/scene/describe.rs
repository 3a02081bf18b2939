//! From a view back to the scene that gives it.

use super::{Color, LabelId, Lens, Scene, SceneCamera, SceneChannel, SceneClip, SceneColorMap, SceneSlice, Transform};
use crate::{Camera, Channel, Mode, View, auto::planes, source::Metadata};

impl From<Camera> for SceneCamera {
    fn from(Camera { eye, target, up, fov_y, height }: Camera) -> Self {
        let [eye, target, up] = [eye, target, up].map(|point| Some(point.into()));
        let projection = Some(if height.is_some() { Lens::Orthographic } else { Lens::Perspective });
        Self { eye, target, up, projection, fov_y: Some(fov_y), height, ..Default::default() }
    }
}

impl Scene {
    /// This scene with every choice made as in `view`, which is of its datasets. `input` is the first of those.
    pub fn describe(&self, view: &View, input: &Metadata) -> Self {
        let mut scene = self.clone();
        (scene.version, scene.size, scene.time) = (Some(Self::VERSION), Some(view.size.into()), view.time);
        (scene.mode, scene.step, scene.level, scene.lighting) =
            (Some(view.mode), Some(view.step), view.detail, view.lighting);
        (scene.samples, scene.background, scene.iso_value) = (Some(view.samples), Some(Color(view.background)), None);
        scene.camera = view.camera.into();
        // The user's own words for a plane are kept while they hold, so that a film can move it in those terms.
        if planes::clip(self) != view.clip {
            scene.clip = Some(SceneClip { r#box: None, planes: view.clip.clone() });
        }
        if view.mode == Mode::Slice || self.slice.is_some() {
            let (asked, slice) = (planes::slice_with_defaults(self, input, view.placement(0).transform), view.slice);
            let (point, normal) = (Some(slice.plane.point.into()), Some(slice.plane.normal.into()));
            let explicit = SceneSlice {
                point,
                normal,
                thickness: slice.thickness,
                projection: slice.projection,
                ..Default::default()
            };
            scene.slice =
                Some(if planes::slice(&asked, input, view.placement(0).transform) == slice { asked } else { explicit });
        }
        for (volume, list) in scene.channel_lists().enumerate() {
            let own = view.channels.iter().filter(|channel| channel.volume == volume);
            *list = Some(describe_channels(list.as_deref(), own, view.mode));
        }
        let placed = |volume| (Some(Transform(view.placement(volume).transform)), Some(view.placement(volume).clipped));
        (scene.transform, scene.clipped) = placed(0);
        for (index, volume) in scene.volumes.iter_mut().enumerate() {
            (volume.transform, volume.clipped) = placed(index + 1);
        }
        scene.labels = view.labels.as_ref().map(|shown| {
            let mut labels = self.labels.clone().unwrap_or_default();
            (labels.transform, labels.clipped) = placed(shown.volume);
            (labels.index, labels.style, labels.opacity) = (shown.index, Some(shown.style), Some(shown.opacity));
            labels.show = shown.show.as_ref().map(|show| show.iter().copied().map(LabelId).collect());
            labels.hide = shown.hide.iter().copied().map(LabelId).collect();
            labels.colors = shown.colors.iter().map(|(&id, &color)| (LabelId(id), Color::opaque(color))).collect();
            labels
        });
        scene
    }
}

/// The channels that are `shown`, among those of `asked` that are hidden.
pub(crate) fn describe_channels<'a>(
    asked: Option<&[SceneChannel]>,
    shown: impl Iterator<Item = &'a Channel>,
    mode: Mode,
) -> Vec<SceneChannel> {
    let mut channels: Vec<_> = shown.map(|channel| describe_channel(channel, mode)).collect();
    let hidden = asked.into_iter().flatten().enumerate().filter(|(_, channel)| channel.visible == Some(false));
    for (place, channel) in hidden {
        let index = channel.index.or(Some(place as u32));
        channels.insert(place.min(channels.len()), SceneChannel { index, ..channel.clone() });
    }
    channels
}

fn describe_channel(channel: &Channel, mode: Mode) -> SceneChannel {
    SceneChannel {
        index: Some(channel.index),
        visible: None,
        window: Some(channel.window),
        gamma: Some(channel.gamma),
        color: Some(Color::opaque(channel.color)),
        colormap: channel.color_map.clone().map(SceneColorMap),
        density: Some(channel.density),
        opacity: channel.opacity.as_deref().map(Vec::from),
        iso_value: (mode == Mode::Iso).then_some(channel.iso_value),
    }
}
