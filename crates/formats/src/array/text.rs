//! Values that are written out as text.

use std::io::Write;

use brickyard_pyramid::{SampleType, with_sample_type};

use crate::{Result, compression::Spool, store::File};

const STEP_BYTES: u64 = 1 << 20;

/// Turns the numbers from `start` on into up to `wanted` bytes of samples in native order.
pub async fn parse(file: &File, mut start: u64, sample_type: SampleType, wanted: u64) -> Result<File> {
    let is_separator = |byte: &u8| byte.is_ascii_whitespace() || *byte == b',';
    let mut spool = Spool::new(wanted).map_err(|cause| file.error(cause))?;
    while start < file.size() && !spool.is_full() {
        let mut text = file.read_up_to(start, STEP_BYTES).await?;
        if start + STEP_BYTES < file.size() {
            // The last number may go on in the next step.
            text.truncate(text.iter().rposition(is_separator).map_or(text.len(), |last| last + 1));
        }
        start += text.len() as u64;
        for word in text.split(is_separator).filter(|word| !word.is_empty()) {
            let word = String::from_utf8_lossy(word);
            let written = with_sample_type!(sample_type, T => word.parse::<T>().ok().map(|value| spool.write_all(&value.to_ne_bytes())));
            let written = written.ok_or_else(|| {
                file.error(format_args!("\"{word:.20}\" is not a value of type {}", sample_type.name()))
            })?;
            written.map_err(|cause| file.error(cause))?;
        }
    }
    spool.finish(file)
}
