//! The options for the pages of images and meshes.

use brickyard::{Scene, texture::Filter};
use clap::Args;
use serde::Deserialize;

use crate::parse::word;

#[derive(Args, Default, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Images and meshes")]
pub(super) struct TextureOptions {
    /// nearest, bilinear, trilinear or anisotropic [default: trilinear; anisotropic on a mesh]
    #[arg(long, value_parser = word::<Filter>)]
    filter: Option<Filter>,
    /// The side of a page: 64, 128, 256 or 512 [default: 128]
    #[arg(long, value_name = "N")]
    page_size: Option<u32>,
    /// Hold colours on the GPU as BC7, which is lossy and takes a quarter of the room
    #[arg(long)]
    compress: bool,
}

impl TextureOptions {
    pub(super) fn apply(&self, scene: &mut Scene) {
        let &Self { filter, page_size, compress } = self;
        if filter.is_some() || page_size.is_some() || compress {
            let own = scene.texture.get_or_insert_default();
            (own.filter, own.page_size, own.compress) =
                (filter.or(own.filter), page_size.or(own.page_size), compress || own.compress);
        }
    }
}
