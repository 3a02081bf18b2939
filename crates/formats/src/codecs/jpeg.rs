//! JPEG: baseline, progressive and lossless.

use zune_jpeg::{
    JpegDecoder,
    zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions},
};

use super::{Failure, Frame};

/// Decodes to grey or RGB.
///
/// `holds_rgb` is for a container that knows the components to be RGB, where the stream would pass for YCbCr.
pub fn decode(packed: &[u8], frame: Frame, holds_rgb: bool) -> Result<Vec<u8>, Failure> {
    let Frame { width, max_height, samples, sample_bytes } = frame;
    // Unless it is strict, the decoder pads a stream that is cut off.
    let options = DecoderOptions::default()
        .set_strict_mode(true)
        .set_max_width(width as usize)
        .set_max_height(max_height as usize);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(packed), options);
    decoder.decode_headers()?;
    if decoder.dimensions().is_none_or(|(found, _)| found as u64 != width) {
        return Err(format!("its JPEG data is not {width} pixels wide").into());
    }
    let output = match decoder.input_colorspace() {
        Some(ColorSpace::Luma) => ColorSpace::Luma,
        Some(ColorSpace::YCbCr) if holds_rgb => ColorSpace::YCbCr,
        _ => ColorSpace::RGB,
    };
    if (output.num_components() as u64, 1) != (samples, sample_bytes) {
        return Err("its JPEG data has other samples than were announced".into());
    }
    decoder.set_options(options.jpeg_set_out_colorspace(output));
    Ok(decoder.decode()?)
}

/// Decodes the predictive kind that DICOM uses, which `zune-jpeg` lacks, to samples in native byte order.
pub fn decode_lossless(packed: &[u8], width: u64, height: u64) -> Result<Vec<u8>, Failure> {
    let mut decoder = jpeg_decoder::Decoder::new(packed);
    decoder.read_info()?;
    if decoder.info().is_none_or(|info| [info.width, info.height].map(u64::from) != [width, height]) {
        return Err("its JPEG data has another size".into());
    }
    Ok(decoder.decode()?)
}
