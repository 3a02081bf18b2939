//! From a picture's channels to texels of four bytes.

use std::{borrow::Cow, sync::Arc};

use brickyard_pyramid::{Metadata, SampleType, Samples, srgb};

use super::profile::Profile;

pub(super) struct Packer {
    /// How many of the first channels it takes.
    pub(super) channels: u32,
    pub(super) is_color: bool,
    is_premultiplied: bool,
    /// The sRGB colour of each value of a single channel.
    palette: Option<Arc<[[u8; 3]]>>,
    profile: Option<Profile>,
}

impl Packer {
    pub(super) fn new(metadata: &Metadata, is_color: bool) -> Result<Self, String> {
        let (kind, colors) = (metadata.sample_type, metadata.color_channels());
        if !(kind == SampleType::U8 || (kind == SampleType::U16 && is_color)) {
            return Err(format!("its {} values must be sampled as channels", kind.name()));
        }
        let has_alpha = metadata.has_alpha();
        let channels = if is_color { colors + usize::from(has_alpha) } else { metadata.channels.len().min(4) } as u32;
        let profile =
            metadata.colors.icc_profile.as_deref().filter(|_| is_color).map(Profile::new).transpose()?.flatten();
        let palette = metadata.colors.palette.clone().filter(|_| is_color && colors == 1);
        Ok(Self { channels, is_color, is_premultiplied: metadata.colors.premultiplied, palette, profile })
    }

    /// `groups` hold its channels one after the other, each of `len` values.
    pub(super) fn pack(&self, groups: &[Samples], len: usize) -> Result<Vec<u32>, String> {
        let groups: Vec<_> = groups.iter().map(narrowed).collect();
        let planes: Vec<_> = groups.iter().flat_map(|group| group.chunks(len)).take(self.channels as usize).collect();
        let filler = vec![if self.is_color { u8::MAX } else { 0 }; if planes.len() < 4 { len } else { 0 }];
        let plane = |index: usize| planes.get(index).map_or(&filler[..], |plane| plane);
        let [a, b, c, d] = if self.is_color && planes.len() < 3 { [0, 0, 0, 1] } else { [0, 1, 2, 3] }.map(plane);
        let bytes = a.iter().zip(b).zip(c).zip(d);
        let mut packed: Vec<_> = bytes.map(|(((&a, &b), &c), &d)| u32::from_ne_bytes([a, b, c, d])).collect();
        let texels: &mut [[u8; 4]] = bytemuck::cast_slice_mut(&mut packed);
        let has_alpha = self.is_color && self.channels.is_multiple_of(2);
        if let Some(palette) = &self.palette {
            for texel in texels.iter_mut() {
                let color = palette.get(usize::from(texel[0])).copied().unwrap_or_default();
                texel[..3].copy_from_slice(&color);
            }
        }
        if has_alpha && self.is_premultiplied {
            // Files multiply the encoded values, and filtering needs the light multiplied.
            for [color @ .., alpha] in texels.iter_mut() {
                *color = color.map(|part| (255.0 * f32::from(part) / f32::from(*alpha)).round() as u8);
            }
        }
        self.profile.as_ref().map_or(Ok(()), |profile| profile.to_srgb(texels))?;
        if has_alpha {
            texels.iter_mut().for_each(|texel| *texel = premultiply(*texel));
        }
        Ok(packed)
    }
}

fn narrowed(samples: &Samples) -> Cow<'_, [u8]> {
    match samples {
        Samples::U16(values) => values.iter().map(|&value| ((u32::from(value) + 128) / 257) as u8).collect(),
        bytes => bytes.as_bytes().into(),
    }
}

/// An sRGB colour with its light multiplied by its alpha.
pub(crate) fn premultiply(texel @ [.., alpha]: [u8; 4]) -> [u8; 4] {
    scaled(texel, alpha.into(), 255)
}

pub(crate) fn unpremultiply(texel @ [.., alpha]: [u8; 4]) -> [u8; 4] {
    scaled(texel, 255, alpha.max(1).into())
}

fn scaled([color @ .., alpha]: [u8; 4], times: u32, over: u32) -> [u8; 4] {
    let scale =
        |part| if times == over { part } else { srgb::value_of((srgb::light_of(part) * times + over / 2) / over) };
    let [red, green, blue] = color.map(scale);
    [red, green, blue, alpha]
}
