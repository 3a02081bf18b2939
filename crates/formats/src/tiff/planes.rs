//! An image whose planes are directories, in one file or in several.

use std::{ops::Range, sync::Arc};

use brickyard_pyramid::{BoxFuture, ChannelInfo};
use itertools::Itertools;

use super::{
    directory::{Container, Directory, Tag},
    page::{Colors, Page, Shape},
};
use crate::{
    Result,
    array::{ArrayLevel, Axis, Block, BlockReader, Image, cells, lengths},
    cache::Cache,
    limits,
    store::{Location, Locations},
};

/// The rough size of a page's directory and tables, and of a file's list of directories.
const ENTRY_BYTES: u64 = 64 << 10;

/// Where a plane's directory is.
#[derive(Clone, Copy)]
pub enum Plane {
    /// At this offset of the file that was opened.
    Here(u64),
    /// At a position in the chain of one of [`Planes::files`].
    Chained { file: usize, position: usize },
}

pub struct Planes {
    /// The axes that planes are stacked along, slowest first.
    pub axes: Vec<(Axis, u64)>,
    pub planes: Vec<Plane>,
    pub files: Vec<Location>,
    /// The coarser levels of a single plane, if they are in the main chain. Otherwise SubIFDs are looked for.
    pub levels: Vec<u64>,
}

struct PlaneReader {
    container: Container,
    planes: Planes,
    /// Of each level.
    shapes: Vec<Shape>,
    chains: Cache<usize, Arc<(Container, Vec<u64>)>>,
    pages: Cache<(usize, usize), Arc<Page>>,
}

impl Planes {
    /// The index of the plane at a position along the stacked axes.
    fn index(&self, position: impl Iterator<Item = u64>) -> usize {
        position.zip(&self.axes).fold(0, |plane, (at, (_, length))| plane * length + at) as usize
    }

    pub async fn into_image(self, container: Container) -> Result<Image> {
        let (chains, pages) = (Cache::new(ENTRY_BYTES), Cache::new(ENTRY_BYTES));
        let mut reader = PlaneReader { container, planes: self, shapes: Vec::new(), chains, pages };
        let first = reader.page(0, 0).await?;
        let (stacked_axes, stacked): (Vec<Axis>, Vec<u64>) = reader.planes.axes.iter().copied().unzip();
        let mut levels: Vec<ArrayLevel> = Vec::new();
        for level in 0..=(reader.planes.levels.len() as u64).max(first.directory.count(Tag::SubIfds)) as usize {
            let shape = Shape::of(&reader.directory(0, level).await?).await?;
            if reader.shapes.last().is_some_and(|&finer| !shape.is_level_of(finer)) {
                break;
            }
            reader.shapes.push(shape);
            limits::LEVELS.check(reader.shapes.len()).map_err(|cause| reader.container.file.error(cause))?;
            let chunk = Some([&vec![1; stacked.len()][..], &reader.page(0, level).await?.chunk()].concat());
            let shape = [&stacked[..], &[shape.samples, shape.height, shape.width]].concat();
            levels.push(match levels.last() {
                Some(finer) => ArrayLevel::after(finer, shape, chunk),
                None => ArrayLevel::full(shape, chunk),
            });
        }
        let axes = [stacked_axes, vec![Axis::Sample, Axis::Y, Axis::X]].concat();
        let mut image = Image::new(axes, levels, first.encoding.element.sample_type(), reader);
        set_colors(&mut image, &first).await?;
        Ok(image)
    }
}

pub async fn set_colors(image: &mut Image, page: &Page) -> Result<()> {
    let (profile, map) = (page.directory.bytes(Tag::IccProfile).await?, page.directory.list(Tag::ColorMap).await?);
    image.colors.icc_profile = (!profile.is_empty()).then(|| profile.into());
    image.colors.premultiplied = page.directory.integer(Tag::ExtraSamples, 0).await? == 1;
    // All the reds come first. ImageJ keeps a channel's colours here too, but then the values are no indices.
    let (count, has_indices) = (map.len() / 3, page.directory.integer(Tag::Photometric, 1).await? == 3);
    let color = |index: usize| [0, 1, 2].map(|part| (map[part * count + index] >> 8) as u8);
    image.colors.palette = (has_indices && (1..=256).contains(&count)).then(|| (0..count).map(color).collect());
    match page.colors {
        Colors::Rgb if image.length(Axis::Channel) == 1 => image.set_rgb(),
        Colors::WhiteIsZero if page.shape.bits <= 16 => {
            let window = Some([f64::from((1u32 << page.shape.bits) - 1), 0.0]);
            image.channels = vec![ChannelInfo { window, ..Default::default() }];
        }
        _ => {}
    }
    Ok(())
}

async fn open_chain(location: &Location) -> Result<Arc<(Container, Vec<u64>)>> {
    let container = Container::new(location.open().await?).await?;
    let (mut chain, mut offsets) = (container.chain(), Vec::new());
    while let Some(directory) = chain.next().await? {
        offsets.push(directory.offset);
    }
    Ok(Arc::new((container, offsets)))
}

impl PlaneReader {
    async fn directory(&self, plane: usize, level: usize) -> Result<Directory> {
        let finest = match self.planes.planes[plane] {
            Plane::Here(offset) => self.container.directory(offset).await?,
            Plane::Chained { file, position } => {
                let (container, offsets) = &*self.chains.get(file, open_chain(&self.planes.files[file])).await?;
                let missing = || container.file.error(format_args!("it is cut off: directory {position} is missing"));
                container.directory(*offsets.get(position).ok_or_else(missing)?).await?
            }
        };
        let Some(coarser) = level.checked_sub(1) else { return Ok(finest) };
        let offset = match self.planes.levels.get(coarser) {
            Some(&offset) => offset,
            None => finest.integers(Tag::SubIfds, coarser as u64..level as u64).await?[0],
        };
        finest.container.directory(offset).await
    }

    async fn page(&self, plane: usize, level: usize) -> Result<Arc<Page>> {
        self.pages
            .get((plane, level), async { Ok(Arc::new(Page::new(self.directory(plane, level).await?).await?)) })
            .await
    }
}

impl BlockReader for PlaneReader {
    fn files(&self, _level: usize, bounds: &[Range<u64>]) -> Locations<'_> {
        let file = |position: Vec<u64>| match self.planes.planes[self.planes.index(position.into_iter())] {
            Plane::Here(_) => None,
            Plane::Chained { file, .. } => Some(file),
        };
        let files = cells(bounds, &vec![1; self.planes.axes.len()]).map(file).unique();
        Box::new(files.map(|file| Ok(file.map_or(&self.container.file.location, |at| &self.planes.files[at]).clone())))
    }

    fn read<'a>(&'a self, level: usize, bounds: &'a [Range<u64>]) -> BoxFuture<'a, Result<Block>> {
        Box::pin(async move {
            let (stacked, within) = bounds.split_at(self.planes.axes.len());
            let plane = self.planes.index(stacked.iter().map(|range| range.start));
            let page = self.page(plane, level).await?;
            if page.shape != self.shapes[level] {
                return Err(page
                    .directory
                    .container
                    .file
                    .error(format_args!("plane {plane} differs from the first in size or type")));
            }
            Ok(Block { shape: lengths(bounds), samples: page.read([&within[0], &within[1], &within[2]]).await? })
        })
    }
}
