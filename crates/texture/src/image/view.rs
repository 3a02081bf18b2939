//! Everything that decides a flat picture.

use brickyard_paging::{Channel, MAX_CHANNELS, check_picture};
use glam::{DVec2, UVec2};

use crate::{Filter, TextureError, require};

/// A flat picture of an image, with no choice left open.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ImageView {
    /// In pixels.
    pub size: UVec2,
    /// The point of the image in the middle of the picture, in its pixels from its top left corner.
    pub center: DVec2,
    /// Pixels of the picture for each of the image's, along x and y. A negative one mirrors it.
    pub zoom: DVec2,
    /// How its pixels are blended.
    pub filter: Filter,
    /// Display red, green and blue, and alpha.
    pub background: [f32; 4],
    /// The time point.
    pub time: u32,
    /// The channels that are added up. With none, the image is shown in its own colours.
    pub channels: Vec<Channel>,
}

impl ImageView {
    /// In the image's own colours, over black.
    pub fn new(size: UVec2, center: DVec2, zoom: f64) -> Self {
        Self {
            size,
            center,
            zoom: DVec2::splat(zoom),
            filter: Filter::Trilinear,
            background: [0.0, 0.0, 0.0, 1.0],
            time: 0,
            channels: Vec::new(),
        }
    }

    /// The point of the image at a point of the picture.
    pub fn point_at(&self, pixel: DVec2) -> DVec2 {
        self.center + (pixel - self.size.as_dvec2() / 2.0) / self.zoom
    }

    pub(super) fn validate(&self) -> Result<(), TextureError> {
        check_picture(self.size, self.background)
            .and(self.channels.iter().try_for_each(Channel::validate))
            .map_err(TextureError::Invalid)?;
        require(
            self.zoom.abs().to_array().iter().all(|zoom| (1e-9..=1e6).contains(zoom)),
            "zoom must be from 1e-9 to 1e6",
        )?;
        require(
            self.center.abs().cmplt(DVec2::splat(2e9)).all(),
            "the centre of the picture must be within 2e9 pixels of the image",
        )?;
        require(
            self.channels.len() <= MAX_CHANNELS,
            format_args!("at most {MAX_CHANNELS} channels can be shown at once"),
        )
    }
}
