//! Pictures, to NumPy and to PNG.

use std::path::PathBuf;

use brickyard::{Picture, Rendered, Scene, figure, glam::UVec2, native::OutputFile};
use pyo3::prelude::*;

use crate::{
    buffer::{Borrowed, Owned},
    error::{OrRaise, invalid},
};

/// The scene of a picture. It becomes JSON only if it is asked for.
#[pyclass(frozen, module = "brickyard._native")]
pub struct DrawnScene(Scene);

#[pymethods]
impl DrawnScene {
    fn to_json(&self) -> String {
        self.0.to_json()
    }
}

/// Pixels, any depths, and the scene.
pub type Frame<'py> = (Bound<'py, PyAny>, Option<Bound<'py, PyAny>>, DrawnScene);

/// The pixels have alpha only if the background does.
pub fn frame(py: Python<'_>, rendered: Rendered, with_depth: bool) -> PyResult<Frame<'_>> {
    let Rendered { picture: Picture { size, mut rgba }, depths, scene, .. } = rendered;
    let (height, width) = (size.y as usize, size.x as usize);
    let parts = if scene.background.is_some_and(|color| color.0[3] < 1.0) { 4 } else { 3 };
    if parts == 3 {
        py.detach(|| (0..height * width).for_each(|pixel| rgba.copy_within(4 * pixel..4 * pixel + 3, 3 * pixel)));
        rgba.truncate(3 * height * width);
    }
    let depths = with_depth.then(|| Owned::array(py, depths, &[height, width])).transpose()?;
    Ok((Owned::array(py, rgba, &[height, width, parts])?, depths, DrawnScene(scene)))
}

fn picture(pixels: &Borrowed) -> PyResult<Picture> {
    let &[height, width, parts @ (3 | 4)] = pixels.shape() else {
        return Err(invalid("a picture has the shape (height, width, 3 or 4)"));
    };
    let bytes = pixels.to_vec().map_err(invalid)?;
    let rgba =
        bytes.chunks_exact(parts).flat_map(|pixel| [pixel[0], pixel[1], pixel[2], *pixel.get(3).unwrap_or(&255)]);
    Ok(Picture { size: UVec2::new(width as u32, height as u32), rgba: rgba.collect() })
}

#[pyfunction]
pub fn encode_png(py: Python<'_>, pixels: &Bound<'_, PyAny>, scene: Option<&str>) -> PyResult<Vec<u8>> {
    let (pixels, mut bytes) = (Borrowed::new(pixels)?, Vec::new());
    py.detach(|| PyResult::Ok(figure::write_png(&mut bytes, &picture(&pixels)?, scene)?))?;
    Ok(bytes)
}

#[pyfunction]
pub fn save_png(py: Python<'_>, png: &[u8], path: PathBuf, input: &str) -> PyResult<()> {
    py.detach(|| OutputFile::new(&path, "png", &[input])?.write(|file| file.write_all(png))).or_raise()
}
