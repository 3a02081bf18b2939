//! Packs label ids into a palette and indices.

use brickyard_pyramid::{Rescale, Sample, SampleType, Samples};
use rustc_hash::FxHashMap;

use crate::TexelType;

/// Some programs store ids with a slope, which leaves them a little off.
const TOLERANCE: f64 = 0.05;

/// The id that a stored value stands for, or the real value if that is no whole number. NaN is background.
///
/// # Errors
/// If the value is a fraction.
pub fn label_id<T: Sample>(value: T, rescale: Rescale) -> Result<i128, f64> {
    if rescale == Rescale::IDENTITY && !matches!(T::TYPE, SampleType::F32 | SampleType::F64) {
        return Ok(value.to_i128());
    }
    let real = Some(rescale.apply(value.to_f64())).filter(|real| real.is_finite()).unwrap_or(0.0);
    if (real - real.round()).abs() <= TOLERANCE { Ok(real.round() as i128) } else { Err(real) }
}

/// The indices, and the low 64 bits of the ids that they stand for. Index 0 is always the background.
pub(crate) fn pack<T: Sample>(values: &[T], rescale: Rescale, texel: TexelType) -> Result<(Samples, Vec<u64>), f64> {
    let (mut palette, mut places) = (vec![0], FxHashMap::from_iter([(0, 0)]));
    let mut indices: Vec<u16> = Vec::with_capacity(values.len());
    for run in values.chunk_by(|a, b| a == b) {
        let id = label_id(run[0], rescale)? as u64;
        let index = *places.entry(id).or_insert_with(|| {
            palette.push(id);
            palette.len() as u16 - 1
        });
        indices.resize(indices.len() + run.len(), index);
    }
    let indices = match texel {
        TexelType::Unorm8 => indices.into_iter().map(|index| index as u8).collect::<Vec<_>>().into(),
        TexelType::Unorm16 => indices.into(),
        TexelType::Float32 => indices.into_iter().map(f32::from).collect::<Vec<_>>().into(),
    };
    Ok((indices, palette))
}
