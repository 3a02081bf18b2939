//! A glTF file's buffers and images: inside it, in data URIs, or in files beside it.

use std::{io, ops::Range, sync::Arc};

use ::gltf::{Document, buffer, image};
use base64::{Engine, engine::general_purpose::STANDARD};
use brickyard_pyramid::{BoxFuture, Source};

use crate::{
    OpenOptions, Result,
    array::ArraySource,
    detect, limits, picture,
    store::{File, Location, Object, Version},
};

pub struct Resources {
    file: File,
    pub buffers: Vec<Vec<u8>>,
}

enum Found {
    Inline(Vec<u8>),
    Beside(Location),
}

impl Resources {
    pub async fn load(file: File, document: &Document, mut blob: Option<Vec<u8>>) -> Result<Self> {
        // Many of them may name the same bytes.
        let pictures =
            document.as_json().images.iter().filter_map(|image| document.views().nth(image.buffer_view?.value()));
        let lengths = [
            document.buffers().map(|buffer| buffer.length()).fold(0, usize::saturating_add),
            pictures.map(|view| view.length()).fold(0, usize::saturating_add),
        ];
        limits::MESH_BYTES.check(lengths[0].max(lengths[1])).map_err(|cause| file.error(cause))?;
        let mut resources = Self { file, buffers: Vec::new() };
        for buffer in document.buffers() {
            let bytes = match buffer.source() {
                buffer::Source::Bin => blob.take().unwrap_or_default(),
                buffer::Source::Uri(uri) => match resources.find(uri)? {
                    Found::Inline(bytes) => bytes,
                    Found::Beside(location) => location.open().await?.read_up_to(0, buffer.length() as u64).await?,
                },
            };
            if bytes.len() < buffer.length() {
                return Err(resources.file.error(format_args!("buffer {} is cut off", buffer.index())));
            }
            resources.buffers.push(bytes);
        }
        Ok(resources)
    }

    fn find(&self, uri: &str) -> Result<Found> {
        let Some((_, data)) = uri.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) else {
            let path = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
            return self.file.location.parent().join(&path).map(Found::Beside);
        };
        STANDARD
            .decode(data)
            .map(Found::Inline)
            .map_err(|cause| self.file.error(format_args!("a data URI is damaged: {cause}")))
    }

    /// One that lies beside the file may be in any format, so it can be tiled and far larger than memory.
    pub async fn image(&self, document: &Document, index: usize) -> Result<Arc<dyn Source>> {
        let damaged = || self.file.error(format_args!("image {index} is missing, or is neither PNG nor JPEG"));
        let given = document.as_json().images.get(index).ok_or_else(damaged)?;
        let is_whole = if given.buffer_view.is_some() { given.mime_type.is_some() } else { given.uri.is_some() };
        let bytes = match document.images().nth(index).filter(|_| is_whole).ok_or_else(damaged)?.source() {
            image::Source::View { view, .. } => {
                let after = self.buffers[view.buffer().index()].get(view.offset()..);
                after.and_then(|after| after.get(..view.length())).ok_or_else(damaged)?.to_vec()
            }
            image::Source::Uri { uri, .. } => match self.find(uri)? {
                Found::Inline(bytes) => bytes,
                Found::Beside(location) => {
                    let image = detect::detect(&location, &OpenOptions::default()).await?.open(&location, None).await?;
                    return Ok(Arc::new(ArraySource::new(image, location)?));
                }
            },
        };
        let format = picture::format_of(&bytes).ok_or_else(damaged)?;
        let image = picture::open(self.file.with_content(Arc::new(Held(bytes))), format).await?;
        Ok(Arc::new(ArraySource::new(image, self.file.location.clone())?))
    }
}

struct Held(Vec<u8>);

impl Object for Held {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn version(&self) -> Version {
        Version::Unknown
    }

    fn read<'a>(&'a self, ranges: &'a [Range<u64>], mut into: &'a mut [u8]) -> BoxFuture<'a, io::Result<()>> {
        let copied = ranges
            .iter()
            .try_for_each(|range| io::Write::write_all(&mut into, &self.0[range.start as usize..range.end as usize]));
        Box::pin(async { copied })
    }
}
