//! Tells photographs from measurements.

use crate::{Metadata, Rescale, SampleType};

impl Metadata {
    /// Whether its values are colours to be shown as they are, rather than measurements that need a window.
    pub fn is_picture(&self) -> bool {
        let white = match self.sample_type {
            SampleType::U8 => 255.0,
            SampleType::U16 => 65535.0,
            _ => return false,
        };
        let colors = self.color_channels();
        let has_only_colors = self.channels.len() == colors + usize::from(self.has_alpha());
        let is_full = self.channels[..colors].iter().all(|channel| channel.window == Some([0.0, white]));
        let is_grey = colors == 1 && white == 255.0 && self.channels[0].color.is_none();
        let has_palette = is_grey && self.colors.palette.is_some() && self.channels[0].window.is_none();
        let is_rgb = self.is_named(0, &["red", "green", "blue"]);
        has_only_colors && self.rescale == Rescale::IDENTITY && (has_palette || (is_full && (is_grey || is_rgb)))
    }

    /// As a picture, it has 3 for red, green and blue, or 1 for grey or an index.
    #[doc(hidden)]
    pub fn color_channels(&self) -> usize {
        if self.channels.len() >= 3 { 3 } else { 1 }
    }

    /// Whether alpha follows those.
    #[doc(hidden)]
    pub fn has_alpha(&self) -> bool {
        self.is_named(self.color_channels(), &["alpha"])
    }

    fn is_named(&self, first: usize, names: &[&str]) -> bool {
        let own = self.channels.iter().skip(first).take(names.len()).map(|channel| channel.name.as_deref());
        own.eq(names.iter().copied().map(Some))
    }
}
