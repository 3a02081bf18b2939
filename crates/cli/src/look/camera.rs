//! The options that move the camera.

use brickyard::scene::{Lens, SceneCamera, Side};
use clap::Args;
use serde::Deserialize;

use crate::parse::{numbers, word};

#[derive(Args, Default, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Camera")]
pub(super) struct CameraOptions {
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

impl CameraOptions {
    pub(super) fn apply(&self, camera: &mut SceneCamera) {
        (camera.from, camera.zoom) = (self.from.or(camera.from), self.zoom.or(camera.zoom));
        (camera.azimuth, camera.elevation) = (self.azimuth.or(camera.azimuth), self.elevation.or(camera.elevation));
        camera.center = self.center.or(camera.center);
        camera.up = camera.up.filter(|_| self.from.is_none());
        camera.projection = self.orthographic.then_some(Lens::Orthographic).or(camera.projection);
    }
}
