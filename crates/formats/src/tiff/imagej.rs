//! What ImageJ adds to a TIFF: `key=value` lines in the description, and display settings in a tag of its own.

use std::collections::HashMap;

use brickyard_pyramid::Rescale;

use super::{
    directory::{Directory, Tag},
    is_print_resolution,
    page::Shape,
};
use crate::{
    Result,
    array::{Axis, Image},
    units,
};

const MAX_DISPLAYED_CHANNELS: u64 = 256;

pub struct ImageJ<'a>(HashMap<&'a str, &'a str>);

impl<'a> ImageJ<'a> {
    pub fn new(description: &'a str) -> Option<Self> {
        description
            .starts_with("ImageJ=")
            .then(|| Self(description.lines().filter_map(|line| line.trim().split_once('=')).collect()))
    }

    fn number(&self, key: &str) -> Option<f64> {
        self.0.get(key)?.parse().ok().filter(|number: &f64| number.is_finite())
    }

    /// As in ImageJ, planes that the hyperstack's sizes do not account for are a plain stack.
    pub fn axes(&self, shape: Shape) -> Vec<(Axis, u64)> {
        let [times, slices, channels] = ["frames", "slices", "channels"].map(|key| self.number(key).unwrap_or(1.0));
        // ImageJ has no 16-bit colour, so it counts the samples of such a pixel as channels.
        let per_plane = if shape.bits > 8 && channels == shape.samples as f64 { channels } else { 1.0 };
        match self.number("images").filter(|&images| images != times * slices * channels) {
            Some(images) => vec![(Axis::Z, (images / per_plane) as u64)],
            None => vec![
                (Axis::Time, times as u64),
                (Axis::Z, slices as u64),
                (Axis::Channel, (channels / per_plane) as u64),
            ],
        }
    }

    pub async fn describe(&self, first: &Directory, image: &mut Image) -> Result<()> {
        let unit = self.0.get("unit").and_then(|unit| units::canonical(unit));
        let size = first.pixel_size().await?.filter(|_| self.0.contains_key("unit") || self.0.contains_key("spacing"));
        let [x, y] = size.unwrap_or([1.0; 2]);
        if !(unit.as_deref() == Some("inch") && is_print_resolution(x, "inch")) {
            let factor = |key| units::factor(self.0.get(key).copied(), unit.as_deref());
            // ImageJ leaves out a spacing of 1.
            let z = self.number("spacing").filter(|&z| z != 0.0).or((image.length(Axis::Z) > 1).then_some(1.0));
            image.set_spacing(x, y * factor("yunit"), z.map(|z| z.abs() * factor("zunit")));
            image.unit = unit;
        }
        // A straight-line calibration, which is also how signed 16-bit values are stored.
        if let [Some(0.0), Some(intercept), Some(slope)] = ["cf", "c0", "c1"].map(|key| self.number(key)) {
            image.rescale = Rescale { slope, intercept };
        }
        if image.length(Axis::Sample) == 1 || image.sample_type.bytes() > 1 {
            self.set_display(first, image).await?;
        }
        Ok(())
    }

    async fn set_display(&self, first: &Directory, image: &mut Image) -> Result<()> {
        let (order, rescale) = (first.container.order, image.rescale);
        let window = |low, high| (low < high).then(|| [rescale.apply(low), rescale.apply(high)]);
        let channels = image.length(Axis::Channel).saturating_mul(image.length(Axis::Sample));
        image.channels.resize(channels.min(MAX_DISPLAYED_CHANNELS) as usize, Default::default());
        if let ([only], Some(low), Some(high)) = (&mut image.channels[..], self.number("min"), self.number("max")) {
            only.window = window(low, high);
        }
        // The first block lists the kinds of those that follow, each with a count.
        let (lengths, bytes) = (first.list(Tag::ImageJByteCounts).await?, first.bytes(Tag::ImageJMetadata).await?);
        let mut rest = &bytes[..];
        let mut blocks = lengths.iter().map_while(|&len| rest.split_off(..len as usize));
        for listed in blocks.next().and_then(|header| header.get(4..)).unwrap_or_default().chunks_exact(8) {
            let (kind, count) = (order.number::<u32>(listed, 0).to_be_bytes(), order.number::<u32>(listed, 4));
            for (index, block) in blocks.by_ref().take(count as usize).enumerate() {
                if &kind == b"rang" {
                    for (channel, range) in image.channels.iter_mut().zip(block.chunks_exact(16)) {
                        channel.window = window(order.number(range, 0), order.number(range, 8));
                    }
                } else if let (b"luts", 768, Some(channel)) = (&kind, block.len(), image.channels.get_mut(index)) {
                    let brightest = [255, 511, 767].map(|last| f32::from(block[last]) / 255.0);
                    channel.color = Some(brightest).filter(|&color| color != [0.0; 3]);
                }
            }
        }
        Ok(())
    }
}
