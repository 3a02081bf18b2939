//! TIFF: plain stacks and pyramids, ImageJ hyperstacks, OME-TIFF and Aperio slides.
//!
//! The structure is parsed here, since no library reads both strips and SubIFDs through range requests.

mod directory;
mod imagej;
mod ome;
mod page;
mod planes;
mod segment;
mod series;
mod xml;

use serde_json::Value;

pub use self::directory::is_header;
use self::{
    directory::{Container, Tag},
    imagej::ImageJ,
    ome::Ome,
    page::Page,
    planes::{Plane, Planes, set_colors},
};
use crate::{
    Result,
    array::{Axis, FlatArray, Image, Packing, count},
    limits,
    store::File,
    units,
};

/// Up to this many dots per inch, a resolution says how to print a picture rather than how large its subject is.
const MAX_PRINT_DOTS: f64 = 1200.5;

pub struct Tiff {
    container: Container,
    description: String,
    ome: Option<Ome>,
}

impl Tiff {
    pub async fn new(file: File) -> Result<Self> {
        let container = Container::new(file).await?;
        let first = container.chain().next().await?.ok_or_else(|| container.file.error("it holds no picture"))?;
        for (tag, name) in [(Tag::ZeissLsm, "Zeiss LSM"), (Tag::HamamatsuNdpi, "Hamamatsu NDPI")] {
            if first.count(tag) > 0 {
                return Err(container.file.error(format_args!("{name} is not supported")));
            }
        }
        let description = first.description().await?;
        Ok(Self { ome: Ome::find(&description, &container.file.location).await?, container, description })
    }

    /// Whether it is one part of an OME-TIFF, and so stands for the others too.
    pub fn spans_files(&self) -> Result<bool> {
        self.ome.as_ref().map_or(Ok(false), Ome::spans_files)
    }

    pub async fn names(&self) -> Result<Vec<String>> {
        match &self.ome {
            Some(ome) => ome.names(),
            None => Ok(series::find(&self.container)
                .await?
                .into_iter()
                .enumerate()
                .map(|(index, series)| series.name(index))
                .collect()),
        }
    }

    pub async fn open(self, index: usize) -> Result<Image> {
        if let Some(ome) = &self.ome {
            return ome.open(index, self.container).await;
        }
        let first = Page::new(self.container.directory(self.container.first).await?).await?;
        let imagej = ImageJ::new(&self.description).filter(|_| index == 0);
        let declared = imagej
            .as_ref()
            .map(|imagej| imagej.axes(first.shape))
            .or_else(|| shaped_axes(&self.description, &first).filter(|_| index == 0));
        let mut image = match self.open_flat(&first, declared.as_deref()).await? {
            Some(image) => image,
            None => self.open_series(index, declared).await?,
        };
        match imagej {
            Some(imagej) => imagej.describe(&first.directory, &mut image).await?,
            None if index == 0 => self.set_resolution(&first, &mut image).await?,
            None => {}
        }
        Ok(image)
    }

    /// ImageJ and tifffile put planes back to back, and above 4 GB give only the first a directory.
    async fn open_flat(&self, first: &Page, declared: Option<&[(Axis, u64)]>) -> Result<Option<Image>> {
        let (Some(declared), Some(offset)) = (declared, first.flat_offset().await?) else { return Ok(None) };
        let within = [(Axis::Y, first.shape.height), (Axis::X, first.shape.width), (Axis::Sample, first.shape.samples)];
        let (axes, shape) = declared.iter().copied().chain(within).unzip();
        if first.directory.next != 0 {
            let second = Page::new(self.container.directory(first.directory.next).await?).await?;
            let plane_bytes = first.shape.height.saturating_mul(first.encoding.row_bytes());
            let is_stack = declared.iter().any(|&(_, length)| length > 1);
            if !is_stack || second.flat_offset().await? != offset.checked_add(plane_bytes) {
                return Ok(None);
            }
        }
        if first.directory.count(Tag::SubIfds) > 0 {
            return Ok(None);
        }
        let (file, order) = (self.container.file.clone(), self.container.order);
        let mut image =
            FlatArray { file, packing: Packing::Plain, offset, shape, element: first.encoding.element, order }
                .into_image(axes)?;
        set_colors(&mut image, first).await?;
        Ok(Some(image))
    }

    async fn open_series(&self, index: usize, declared: Option<Vec<(Axis, u64)>>) -> Result<Image> {
        let series = series::find(&self.container).await?.into_iter().nth(index);
        let series = series.ok_or_else(|| self.container.file.error("it holds no picture"))?;
        let found = series.directories.len() as u64;
        let announced =
            declared.as_ref().map_or(1, |axes| count(&axes.iter().map(|&(_, length)| length).collect::<Vec<_>>()));
        if found < announced {
            return Err(self.container.file.error(format_args!("it is cut off: it has {found} of {announced} planes")));
        }
        // A stack that was written a plane at a time describes only its first.
        let axes = declared.filter(|_| found == announced).unwrap_or(vec![(Axis::Z, found)]);
        let planes = series.directories.into_iter().map(Plane::Here).collect();
        Planes { axes, planes, files: Vec::new(), levels: series.levels }.into_image(self.container.clone()).await
    }

    async fn set_resolution(&self, first: &Page, image: &mut Image) -> Result<()> {
        let aperio = self.description.strip_prefix("Aperio").unwrap_or_default();
        let microns = aperio.split('|').find_map(|field| field.trim().strip_prefix("MPP =")?.trim().parse().ok());
        let size = match (microns, first.directory.integer(Tag::ResolutionUnit, 2).await?) {
            (Some(microns), _) => Some(([microns; 2], "micrometer")),
            (None, 2) => first.directory.pixel_size().await?.map(|size| (size, "inch")),
            (None, 3) => first.directory.pixel_size().await?.map(|size| (size, "centimeter")),
            _ => None,
        };
        if let Some(([x, y], unit)) = size.filter(|&([x, _], unit)| x > 0.0 && !is_print_resolution(x, unit)) {
            let to_microns = units::factor(Some(unit), Some("micrometer"));
            image.set_spacing(x * to_microns, y * to_microns, None);
            image.unit = Some("micrometer".into());
        }
        Ok(())
    }
}

fn is_print_resolution(pixel: f64, unit: &str) -> bool {
    let inches = pixel * units::factor(Some(unit), Some("inch"));
    matches!(unit, "inch" | "centimeter") && inches * MAX_PRINT_DOTS > 1.0
}

/// The axes that planes are stacked along, from the JSON that tifffile writes.
fn shaped_axes(description: &str, first: &Page) -> Option<Vec<(Axis, u64)>> {
    let shaped: Value = serde_json::from_str(description).ok()?;
    let mut shape: Vec<u64> = serde_json::from_value(shaped["shape"].clone()).ok()?;
    limits::NESTING.check(shape.len()).ok()?;
    let plane = count(&[first.shape.samples, first.shape.height, first.shape.width]);
    shape.truncate((0..shape.len()).rfind(|&start| count(&shape[start..]) == plane)?);
    let letters = shaped["axes"].as_str().unwrap_or_default().chars().take(shape.len());
    let named = letters
        .map(|letter| Axis::from_letter(letter).filter(|axis| matches!(axis, Axis::Time | Axis::Channel | Axis::Z)));
    let named = named.collect::<Option<Vec<_>>>().filter(|named| named.len() == shape.len());
    let axes = named.or_else(|| Axis::defaults(shape.len() + 2).ok())?;
    Some(axes.into_iter().zip(shape).collect())
}
