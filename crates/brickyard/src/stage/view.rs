//! A view of any kind.

use glam::UVec2;

use crate::{
    Camera, Channel, View,
    texture::{ImageView, MeshView},
    world::{Eye, WorldView},
};

/// A picture of whatever a [`Stage`](super::Stage) holds, with no choice left open.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum AnyView {
    Volume(View),
    Image(ImageView),
    Mesh(MeshView),
    World(WorldView),
}

impl AnyView {
    /// In pixels.
    pub fn size(&self) -> UVec2 {
        match self {
            Self::Volume(view) => view.size,
            Self::Image(view) => view.size,
            Self::Mesh(view) => view.size,
            Self::World(view) => view.size,
        }
    }

    /// Red, green, blue and alpha. The sky counts as transparent.
    pub fn background(&self) -> [f32; 4] {
        match self {
            Self::Volume(view) => view.background,
            Self::Image(view) => view.background,
            Self::Mesh(view) => view.background,
            Self::World(view) => view.background.unwrap_or_default(),
        }
    }

    /// A flat picture has none.
    pub fn camera(&self) -> Option<Camera> {
        match self {
            Self::Volume(View { camera, .. })
            | Self::Mesh(MeshView { camera, .. })
            | Self::World(WorldView { eye: Eye::Camera(camera), .. }) => Some(*camera),
            _ => None,
        }
    }

    /// Those that are shown through windows.
    pub fn channels(&self) -> &[Channel] {
        match self {
            Self::Volume(View { channels, .. }) | Self::Image(ImageView { channels, .. }) => channels,
            _ => &[],
        }
    }
}
