//! JPEG 2000.

use hayro_jpeg2000::{DecodeSettings, DecoderContext, Image};

use super::{Failure, Frame};

/// The markers that open a codestream, and the distance from there to its first component's sign and depth.
const START: [u8; 4] = [0xff, 0x4f, 0xff, 0x51];
const FIRST_COMPONENT: usize = 42;

/// Decodes to interleaved little-endian samples.
pub fn decode(packed: &[u8], frame: Frame) -> Result<Vec<u8>, Failure> {
    let (Frame { width, max_height, .. }, sample_bytes) = (frame, frame.sample_bytes as usize);
    let image = Image::new(packed, &DecodeSettings { strict: true, ..DecodeSettings::default() })?;
    let samples = u64::from(image.color_space().num_channels()) + u64::from(image.has_alpha());
    if u64::from(image.width()) != width || u64::from(image.height()) > max_height || samples != frame.samples {
        return Err("its JPEG 2000 data has another size".into());
    }
    // The decoder works in `f32`, which is exact only so far.
    if sample_bytes > 2 || image.original_bit_depth() > 16 {
        return Err("JPEG 2000 of more than 16 bits is not supported".into());
    }
    if usize::from(image.original_bit_depth()) > 8 * sample_bytes {
        return Err("its JPEG 2000 data has wider samples than were announced".into());
    }
    // It also shifts signed samples up, as if they were unsigned.
    let start = packed.windows(START.len()).position(|window| window == START);
    let is_signed = start.and_then(|start| packed.get(start + FIRST_COMPONENT)).is_some_and(|depth| depth & 0x80 != 0);
    let levels = 1i32 << image.original_bit_depth();
    let shift = if is_signed { levels / 2 } else { 0 };

    let mut context = DecoderContext::default();
    let decoded = image.decode(&mut context)?;
    let components = decoded.components();
    let mut bytes = vec![0; width as usize * image.height() as usize * components.len() * sample_bytes];
    for (index, component) in components.iter().enumerate() {
        let slots = bytes.chunks_exact_mut(sample_bytes).skip(index).step_by(components.len());
        for (slot, value) in slots.zip(component.samples()) {
            slot.copy_from_slice(&((value.round() as i32).clamp(0, levels - 1) - shift).to_le_bytes()[..sample_bytes]);
        }
    }
    Ok(bytes)
}
