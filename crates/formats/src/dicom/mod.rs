//! DICOM files and series.

mod header;
mod pixels;
mod series;
mod stack;

use std::{ops::Range, sync::Arc};

use brickyard_pyramid::{BoxFuture, ChannelInfo, Sample, SampleType, Samples, Space, with_samples};
use glam::{DAffine3, DVec3};
use itertools::Itertools;

pub use self::{
    header::{is_dicom, is_header},
    series::{Series, find},
};
use self::{pixels::OpenPixels, series::Frame, stack::Stack};
use crate::{
    Result,
    array::{ArrayLevel, Axis, Block, BlockReader, Image, lengths},
    cache::Cache,
    store::{Location, Locations},
};

/// The rough size of a file's list of fragments.
const ENTRY_BYTES: u64 = 64 << 10;
const RAS_FROM_LPS: DVec3 = DVec3::new(-1.0, -1.0, 1.0);

pub fn names(all: &[Series]) -> Vec<String> {
    let are_usable =
        all.iter().map(|series| &series.name).all_unique() && all.iter().all(|series| !series.name.is_empty());
    all.iter()
        .enumerate()
        .map(|(index, series)| if are_usable { series.name.clone() } else { index.to_string() })
        .collect()
}

pub fn open(input: &Location, mut series: Series) -> Result<Image> {
    let stack = stack::arrange(&mut series).map_err(|cause| input.error(cause))?;
    let (format, line, rescale) = (series.format, stack.line, series.frames[0].rescale);
    let window = window(&series);
    let is_as_stored = series.frames.iter().all(|frame| frame.rescale == rescale)
        && stack.slices.iter().all(|slice| slice.weight == 0.0);
    let plane = [format.rows, format.columns, format.samples];
    let shape = [&[stack.times as u64, stack.slices.len() as u64][..], &plane].concat();
    let level = ArrayLevel::full(shape, Some([&[1, 1][..], &plane].concat()));
    let sample_type = if is_as_stored { format.sample_type } else { SampleType::F32 };
    let reader = FrameReader { frames: series.frames, stack, is_as_stored, open: Cache::new(ENTRY_BYTES) };
    let mut image =
        Image::new(vec![Axis::Time, Axis::Z, Axis::Y, Axis::X, Axis::Sample], vec![level], sample_type, reader);
    if is_as_stored {
        image.rescale = rescale;
    }
    image.channels = vec![ChannelInfo { window, ..ChannelInfo::default() }];
    if format.samples > 1 {
        image.set_rgb();
    }
    image.unit = series.spacing.map(|_| "millimeter".into());
    let [x, y] = series.spacing.unwrap_or([1.0; 2]);
    if let Some(([row, column], (origin, step))) = series.directions.zip(line) {
        let lps_from_voxel = DAffine3::from_cols(row.normalize() * x, column.normalize() * y, step, origin);
        image.set_transform(DAffine3::from_scale(RAS_FROM_LPS) * lps_from_voxel);
        image.space = Space::Anatomical;
    } else {
        image.set_spacing(x, y, series.spacing.and(series.thickness).map(f64::abs));
    }
    Ok(image)
}

/// `MONOCHROME1` shows its lowest value as white, which only a reversed window can say.
fn window(series: &Series) -> Option<[f64; 2]> {
    if !series.is_inverted {
        return series.window;
    }
    let Frame { pixels, rescale, .. } = &series.frames[0];
    let levels = 2f64.powi(pixels.bits_stored as i32);
    let is_signed = matches!(series.format.sample_type, SampleType::I8 | SampleType::I16 | SampleType::I32);
    let lowest = if is_signed { -levels / 2.0 } else { 0.0 };
    let [low, high] = series.window.unwrap_or([lowest, lowest + levels - 1.0].map(|stored| rescale.apply(stored)));
    Some([high, low])
}

struct FrameReader {
    frames: Vec<Frame>,
    stack: Stack,
    /// Otherwise real values are delivered, since slices differ in slope or must be blended.
    is_as_stored: bool,
    open: Cache<usize, Arc<OpenPixels>>,
}

impl FrameReader {
    async fn stored(&self, frame: &Frame) -> Result<Samples> {
        let open = self.open.get(frame.file, async { frame.pixels.open().await.map(Arc::new) }).await?;
        frame.pixels.read(&open, frame.index).await
    }

    async fn real(&self, frame: &Frame) -> Result<Vec<f32>> {
        let stored = self.stored(frame).await?;
        Ok(
            with_samples!(stored, values => values.iter().map(|value| frame.rescale.apply(value.to_f64()) as f32).collect()),
        )
    }
}

impl BlockReader for FrameReader {
    fn files(&self, _level: usize, bounds: &[Range<u64>]) -> Locations<'_> {
        let [first, last] = [bounds[1].start, bounds[1].end - 1].map(|z| self.stack.slices[z as usize]);
        let places = first.below..=last.below + usize::from(last.weight > 0.0);
        let frames = places.cartesian_product(bounds[0].clone());
        let frames = frames.map(|(place, time)| &self.frames[place * self.stack.times + time as usize]);
        Box::new(frames.unique_by(|frame| frame.file).map(|frame| Ok(frame.pixels.location.clone())))
    }

    fn read<'a>(&'a self, _level: usize, bounds: &'a [Range<u64>]) -> BoxFuture<'a, Result<Block>> {
        Box::pin(async move {
            let (slice, shape) = (self.stack.slices[bounds[1].start as usize], lengths(bounds));
            let frame = |place: usize| &self.frames[place * self.stack.times + bounds[0].start as usize];
            if self.is_as_stored {
                return Ok(Block { shape, samples: self.stored(frame(slice.below)).await? });
            }
            let mut values = self.real(frame(slice.below)).await?;
            if slice.weight > 0.0 {
                let above = self.real(frame(slice.below + 1)).await?;
                values
                    .iter_mut()
                    .zip(above)
                    .for_each(|(value, above)| *value += (above - *value) * slice.weight as f32);
            }
            Ok(Block { shape, samples: values.into() })
        })
    }
}
