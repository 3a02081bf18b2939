//! The options for what is drawn over a picture.

use brickyard::scene::{ScaleBar, SceneFigure};
use clap::Args;
use serde::Deserialize;

use super::flag_or;

#[derive(Args, Default, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Figure")]
pub(super) struct FigureOptions {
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

impl FigureOptions {
    pub(super) fn apply(&self, figure: &mut SceneFigure) {
        figure.scale_bar =
            self.scale_bar.map_or(figure.scale_bar, |length| length.map_or(ScaleBar::Shown(true), ScaleBar::Length));
        (figure.color_bar, figure.axes) = (figure.color_bar || self.color_bar, figure.axes || self.orientation);
    }
}
