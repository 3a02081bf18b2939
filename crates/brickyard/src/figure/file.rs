//! PNG files that carry the scene that made them.

use std::io::{self, BufRead, Seek, Write};

use crate::{Error, Picture, source::limits};

/// The keyword of the text chunk.
const KEYWORD: &str = "brickyard scene";

/// Writes a picture, with alpha if it uses any. Give it the JSON of a [portable](crate::Scene::portable) scene.
///
/// # Errors
/// If the writer fails.
pub fn write_png(writer: impl Write, picture: &Picture, scene: Option<&str>) -> io::Result<()> {
    let parts = if picture.rgba.as_chunks::<4>().0.iter().all(|pixel| pixel[3] == u8::MAX) { 3 } else { 4 };
    let mut encoder = png::Encoder::new(writer, picture.size.x, picture.size.y);
    encoder.set_color(if parts == 3 { png::ColorType::Rgb } else { png::ColorType::Rgba });
    encoder.set_compression(png::Compression::Fast);
    if let Some(scene) = scene {
        encoder.add_itxt_chunk(KEYWORD.into(), scene.into())?;
    }
    let mut writer = encoder.write_header()?;
    let mut rows = writer.stream_writer_with_size(1 << 20)?;
    for row in picture.rgba.chunks(4 * picture.size.x as usize) {
        match parts {
            3 => rows.write_all(
                row.as_chunks()
                    .0
                    .iter()
                    .map(|&[red, green, blue, _]| [red, green, blue])
                    .collect::<Vec<_>>()
                    .as_flattened(),
            ),
            _ => rows.write_all(row),
        }?;
    }
    rows.finish()?;
    Ok(writer.finish()?)
}

/// The scene that [`write_png`] put in a file.
///
/// # Errors
/// If it is not a PNG, or carries no scene.
pub fn scene_of_png(reader: impl BufRead + Seek) -> Result<String, Error> {
    let unreadable = |error: png::DecodingError| Error::Scene(error.to_string());
    let reader = png::Decoder::new(reader).read_info().map_err(unreadable)?;
    let chunk = reader.info().utf8_text.iter().find(|chunk| chunk.keyword == KEYWORD);
    let mut chunk = chunk
        .ok_or_else(|| Error::Scene("this picture carries no scene; an editor may have removed it".into()))?
        .clone();
    let too_long = |_| Error::Scene(format!("its scene is damaged, or {}", limits::HEADER_BYTES.refusal()));
    chunk.decompress_text_with_limit(limits::HEADER_BYTES.most as usize).map_err(too_long)?;
    chunk.get_text().map_err(unreadable)
}
