//! What turns a picture into a figure: a scale bar, colour bars and axes, and a file that carries its scene.

mod file;
mod ink;
mod marks;
mod words;

pub use self::file::{scene_of_png, write_png};
use self::ink::Ink;
#[doc(hidden)]
pub use self::words::{directions, number, round_length, symbol, with_unit};
use glam::{DVec3, Vec4};

use crate::{Camera, Error, Picture, ScaleBar, SceneFigure, View, source::Metadata, texture::ImageView};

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

/// As [`annotate`], for a flat picture of an image.
///
/// # Errors
/// As for [`annotate`].
pub fn annotate_image(
    picture: &mut Picture,
    figure: &SceneFigure,
    view: &ImageView,
    image: &Metadata,
) -> Result<(), Error> {
    let height = Some(f64::from(view.size.y) * image.spacing().x / view.zoom.x.abs());
    let camera = Camera { eye: -DVec3::Z, target: DVec3::ZERO, up: -DVec3::Y, fov_y: 30.0, height };
    let mut facing = View::new(view.size, camera, view.channels.clone());
    // The marks lie on the image itself, so the corner with the scale bar decides whether they are dark or light.
    let rows = picture.rgba.chunks(4 * picture.size.x as usize).rev().take(picture.size.y as usize / 8 + 1);
    let corner =
        rows.flat_map(|row| row.as_chunks().0.iter().rev().take(row.len() / 16 + 1)).map(|pixel| pixel.map(f32::from));
    facing.background = (corner.clone().map(Vec4::from).sum::<Vec4>() / (255.0 * corner.count() as f32)).into();
    annotate(picture, figure, &facing, &[image])
}
