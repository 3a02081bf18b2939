//! The objects inside a scene.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Axis, Color, LabelId, Lens, Opening, ScaleBar, SceneColorMap, Side, Transform};
use crate::{LabelStyle, Plane, Projection, texture::Filter};

macro_rules! objects {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields, expecting = "an object")]
        #[non_exhaustive]
        $item
    )*};
}

objects! {
    /// The optional parts of a [`Camera`](crate::Camera).
    pub struct SceneCamera {
        /// Where it is.
        pub eye: Option<[f64; 3]>,
        /// A point in the middle of the picture.
        pub target: Option<[f64; 3]>,
        /// A direction that points up in the picture.
        pub up: Option<[f64; 3]>,
        /// Whether it has perspective.
        pub projection: Option<Lens>,
        /// The angle from the bottom of the picture to its top, in degrees.
        pub fov_y: Option<f64>,
        /// The physical height of a picture without perspective.
        pub height: Option<f64>,
        /// The side from which it looks at the target.
        pub from: Option<Side>,
        /// The degrees by which it then moves to its right, round the target.
        pub azimuth: Option<f64>,
        /// The degrees by which it then rises.
        pub elevation: Option<f64>,
        /// How many times larger the subject then appears. For an image, the picture's pixels for each of its own.
        pub zoom: Option<f64>,
        /// The point of an image in the middle of the picture, in its pixels from its top left corner.
        pub center: Option<[f64; 2]>,
    }

    /// How an image, or a mesh's textures, are paged and sampled.
    pub struct SceneTexture {
        /// How texels are blended.
        pub filter: Option<Filter>,
        /// The side of a page.
        pub page_size: Option<u32>,
        /// Whether colours are stored on the GPU as BC7, which is lossy.
        pub compress: bool,
    }

    /// The optional parts of a [`Channel`](crate::Channel).
    pub struct SceneChannel {
        /// Its index in the data; by default, its place in the list.
        pub index: Option<u32>,
        /// Whether it is shown, and so fetched.
        pub visible: Option<bool>,
        /// The real values that are transparent black and full brightness.
        pub window: Option<[f64; 2]>,
        /// The power to which windowed values are raised.
        pub gamma: Option<f32>,
        /// At full brightness.
        pub color: Option<Color>,
        /// Takes the place of `color`.
        pub colormap: Option<SceneColorMap>,
        /// The extinction at full opacity, per smallest voxel spacing.
        pub density: Option<f32>,
        /// Rising values from 0 to 1, each with its opacity.
        pub opacity: Option<Vec<[f32; 2]>>,
        /// The real value of its isosurface.
        pub iso_value: Option<f64>,
    }

    /// The optional parts of a [`Slice`](crate::Slice).
    pub struct SceneSlice {
        /// The plane is one of the input's own planes of voxels, across this axis.
        pub axis: Option<Axis>,
        /// Which of those planes.
        pub index: Option<f64>,
        /// In place of `axis`.
        pub normal: Option<[f64; 3]>,
        /// In place of `index`.
        pub point: Option<[f64; 3]>,
        /// In physical units.
        pub thickness: f64,
        /// How a slab is flattened.
        pub projection: Projection,
    }

    /// What is cut away.
    pub struct SceneClip {
        /// Two opposite corners of what is kept.
        pub r#box: Option<[[f64; 3]; 2]>,
        /// Each removes the side that its normal points to.
        pub planes: Vec<Plane>,
    }

    /// A further volume.
    pub struct SceneVolume {
        /// What to open.
        pub input: String,
        /// How it is opened.
        pub open: Option<Opening>,
        /// Where it is put.
        pub transform: Option<Transform>,
        /// Whether the scene's `clip` cuts it.
        pub clipped: Option<bool>,
        /// Its channels.
        pub channels: Option<Vec<SceneChannel>>,
    }

    /// The optional parts of [`Labels`](crate::Labels).
    pub struct SceneLabels {
        /// What to open; by default, the labels in the input's store.
        pub input: Option<String>,
        /// Which of the labels in the input's store; by default, the first.
        pub name: Option<String>,
        /// How it is opened.
        pub open: Option<Opening>,
        /// Where it is put; by default, with the input.
        pub transform: Option<Transform>,
        /// Whether the scene's `clip` cuts it.
        pub clipped: Option<bool>,
        /// The channel that holds the ids.
        pub index: u32,
        /// How they are drawn.
        pub style: Option<LabelStyle>,
        /// From 0 to 1.
        pub opacity: Option<f32>,
        /// If given, no others are shown.
        pub show: Option<Vec<LabelId>>,
        /// These are not shown.
        pub hide: Vec<LabelId>,
        /// In place of the colours that the ids give.
        pub colors: BTreeMap<LabelId, Color>,
    }

    /// What is drawn over a picture.
    pub struct SceneFigure {
        /// A bar of known length.
        pub scale_bar: ScaleBar,
        /// Each channel's colours and window.
        pub color_bar: bool,
        /// The directions of the axes.
        pub axes: bool,
    }

    /// How a scene changes from frame to frame.
    pub struct SceneFilm {
        /// The number of frames.
        pub frames: Option<u32>,
        /// Frames a second.
        pub fps: Option<f64>,
        /// The degrees by which the camera goes round.
        pub turntable: Option<f64>,
        /// Whether it runs through the time points.
        pub play: bool,
        /// Each has the second that it is `at`, and the keys of the scene that change there.
        pub keyframes: Vec<serde_json::Map<String, serde_json::Value>>,
    }
}
