//! Embedded ICC profiles.

use std::sync::Arc;

use moxcms::{ColorProfile, DataColorSpace, Layout, Transform8BitExecutor};

/// Converts from a file's colours to sRGB.
pub(super) struct Profile {
    transform: Arc<Transform8BitExecutor>,
    is_grey: bool,
}

impl Profile {
    /// `None` if it is sRGB by another name, or is not for the kind of values that decoders deliver.
    pub(super) fn new(bytes: &[u8]) -> Result<Option<Self>, String> {
        let unusable = |cause| format!("its ICC profile is damaged or not supported: {cause}");
        let own = ColorProfile::new_from_slice(bytes).map_err(unusable)?;
        let layout = match own.color_space {
            DataColorSpace::Rgb => Layout::Rgba,
            DataColorSpace::Gray => Layout::GrayAlpha,
            _ => return Ok(None),
        };
        let transform = own.create_transform_8bit(layout, &ColorProfile::new_srgb(), Layout::Rgba, Default::default());
        let profile = Self { transform: transform.map_err(unusable)?, is_grey: layout == Layout::GrayAlpha };
        // Rounding alone must not change a file's pixels.
        let probe =
            |at: u32| if profile.is_grey { [at; 3] } else { [at, at >> 4, at >> 8] }.map(|part| (part & 15) as u8 * 17);
        let probes: Vec<_> = (0..4096).map(probe).map(|[red, green, blue]| [red, green, blue, u8::MAX]).collect();
        let mut converted = probes.clone();
        profile.to_srgb(&mut converted)?;
        let differs = probes.as_flattened().iter().zip(converted.as_flattened()).any(|(a, b)| a.abs_diff(*b) > 2);
        Ok(differs.then_some(profile))
    }

    pub(super) fn to_srgb(&self, texels: &mut [[u8; 4]]) -> Result<(), String> {
        texels.chunks_mut(1 << 14).try_for_each(|texels| {
            let own = match self.is_grey {
                true => texels.iter().flat_map(|texel| [texel[0], texel[3]]).collect(),
                false => texels.as_flattened().to_vec(),
            };
            self.transform.transform(&own, texels.as_flattened_mut()).map_err(|cause| cause.to_string())
        })
    }
}
