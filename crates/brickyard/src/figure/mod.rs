//! What turns a picture into a figure: a scale bar, colour bars and axes, and a file that carries its scene.

mod file;
mod ink;
mod marks;

pub use self::file::{scene_of_png, write_png};
use self::ink::Ink;
use crate::{Error, Picture, ScaleBar, SceneFigure, View, source::Metadata};

/// Draws what `figure` asks for over the exact picture of a view of these datasets.
///
/// # Errors
/// If a scale bar of the given length does not fit.
pub fn annotate(picture: &mut Picture, figure: &SceneFigure, view: &View, datasets: &[&Metadata]) -> Result<(), Error> {
    let mut ink = Ink::new(picture, view.background)?;
    match figure.scale_bar {
        ScaleBar::Shown(false) => {}
        ScaleBar::Shown(true) => marks::scale_bar(&mut ink, view, datasets[0], None)?,
        ScaleBar::Length(length) => marks::scale_bar(&mut ink, view, datasets[0], Some(length))?,
    }
    if figure.color_bar {
        marks::color_bars(&mut ink, view, datasets);
    }
    if figure.axes {
        marks::axes(&mut ink, view, datasets[0]);
    }
    Ok(())
}
