//! OME-TIFF: XML that says which directory of which file holds each plane.

use std::{collections::HashMap, str::FromStr};

use brickyard_pyramid::ChannelInfo;
use itertools::Itertools;
use roxmltree::{Document, Node};

use super::{
    directory::Container,
    page::Shape,
    planes::{Plane, Planes},
    xml,
};
use crate::{
    Result,
    array::{Axis, Image, count},
    limits,
    store::Location,
    units,
};

pub struct Ome {
    xml: String,
    /// The file that was opened, and its identity, by which it is found after being renamed.
    location: Location,
    uuid: Option<String>,
}

fn children<'a, 'x>(node: Node<'a, 'x>, name: &'static str) -> impl Iterator<Item = Node<'a, 'x>> {
    node.children().filter(move |child| child.tag_name().name() == name)
}

fn attribute<T: FromStr>(node: Node, name: &str) -> Option<T> {
    node.attribute(name)?.trim().parse().ok()
}

impl Ome {
    pub async fn find(description: &str, location: &Location) -> Result<Option<Self>> {
        if !(description.trim_start().starts_with('<')
            && ["<OME ", "OME>"].iter().any(|mark| description.contains(mark)))
        {
            return Ok(None);
        }
        let mut ome = Self { xml: description.into(), location: location.clone(), uuid: None };
        let (uuid, companion) = {
            let document = ome.parse()?;
            let root = document.root_element();
            (
                attribute(root, "UUID"),
                children(root, "BinaryOnly").find_map(|node| attribute::<String>(node, "MetadataFile")),
            )
        };
        ome.uuid = uuid;
        if let Some(name) = companion {
            let file = location.parent().join(&name)?.open().await?;
            ome.xml = if super::is_header(&file.read_up_to(0, 4).await?) {
                let container = Container::new(file).await?;
                container.directory(container.first).await?.description().await?
            } else {
                String::from_utf8_lossy(&file.read_all(limits::TABLE_BYTES).await?).into()
            };
        }
        Ok(Some(ome))
    }

    fn parse(&self) -> Result<Document<'_>> {
        xml::parse(&self.xml).map_err(|cause| self.location.error(format_args!("its OME-XML is not valid: {cause}")))
    }

    pub fn spans_files(&self) -> Result<bool> {
        Ok(!self.parse()?.descendants().filter_map(|node| node.attribute("FileName")).all_equal())
    }

    pub fn names(&self) -> Result<Vec<String>> {
        let document = self.parse()?;
        let names = children(document.root_element(), "Image")
            .map(|image| image.attribute("Name").filter(|name| !name.is_empty()))
            .collect_vec();
        let are_usable = names.iter().all_unique();
        Ok(names
            .iter()
            .enumerate()
            .map(|(index, name)| name.filter(|_| are_usable).map_or(index.to_string(), String::from))
            .collect())
    }

    pub async fn open(&self, index: usize, container: Container) -> Result<Image> {
        let document = self.parse()?;
        let pixels =
            children(document.root_element(), "Image").nth(index).and_then(|image| children(image, "Pixels").next());
        let pixels = pixels.ok_or_else(|| self.location.error("its OME-XML describes no image"))?;
        let samples = match children(pixels, "Channel").find_map(|channel| attribute(channel, "SamplesPerPixel")) {
            Some(samples) => samples,
            None => Shape::of(&container.directory(container.first).await?).await?.samples,
        };
        let mut image = self.planes(pixels, samples)?.into_image(container).await?;

        let unit_of = |axis| pixels.attribute(format!("PhysicalSize{axis}Unit").as_str()).unwrap_or("µm");
        let size = |axis| attribute::<f64>(pixels, &format!("PhysicalSize{axis}")).filter(|size| size.is_normal());
        let [x, y, z] =
            ['X', 'Y', 'Z'].map(|axis| Some(size(axis)? * units::factor(Some(unit_of(axis)), Some(unit_of('X')))));
        if let Some(x) = x {
            image.set_spacing(x, y.unwrap_or(x), z);
            image.unit = units::canonical(unit_of('X'));
        }
        if image.length(Axis::Sample) == 1 {
            image.channels = children(pixels, "Channel").map(channel).collect();
        }
        Ok(image)
    }

    fn planes(&self, pixels: Node, samples: u64) -> Result<Planes> {
        let refuse = |cause: String| self.location.error(format_args!("its OME-XML {cause}"));
        let order = pixels.attribute("DimensionOrder").and_then(|order| order.strip_prefix("XY")).unwrap_or_default();
        if order.chars().sorted().ne("CTZ".chars()) {
            return Err(refuse("has no valid DimensionOrder".into()));
        }
        let letters = order.chars().rev().collect_vec();
        let size = |&letter: &char| {
            attribute(pixels, &format!("Size{letter}")).unwrap_or(0u64).div_ceil(if letter == 'C' {
                samples.max(1)
            } else {
                1
            })
        };
        let sizes = letters.iter().map(size).collect_vec();
        if count(&sizes) == 0 {
            return Err(refuse("gives no planes".into()));
        }
        limits::PLANES.check(count(&sizes)).map_err(|cause| self.location.error(cause))?;

        let (mut planes, mut named) = (vec![None; count(&sizes) as usize], 0);
        let (mut files, mut known) = (vec![self.location.clone()], HashMap::new());
        for data in children(pixels, "TiffData") {
            let elsewhere =
                children(data, "UUID").find(|uuid| self.uuid.is_none() || uuid.text() != self.uuid.as_deref());
            let file = match elsewhere.and_then(|uuid| uuid.attribute("FileName")) {
                Some(name) => *known.entry(name).or_insert(files.len()),
                None => 0,
            };
            if let Some(name) = elsewhere.and_then(|uuid| uuid.attribute("FileName")).filter(|_| file == files.len()) {
                files.push(self.location.parent().join(name)?);
            }
            let first_along = |letter| attribute(data, &format!("First{letter}")).unwrap_or(0u32);
            // An acquisition that was stopped lists planes beyond its sizes. They must not wrap round onto others.
            if letters.iter().zip(&sizes).any(|(letter, &size)| u64::from(first_along(letter)) >= size) {
                continue;
            }
            let first = letters
                .iter()
                .zip(&sizes)
                .fold(0, |plane, (letter, size)| plane * size + u64::from(first_along(letter)));
            let directory = attribute::<u32>(data, "IFD");
            let count = attribute(data, "PlaneCount").unwrap_or(if directory.is_some() { 1 } else { usize::MAX });
            named += count.min(planes.len() - first as usize);
            limits::PLANES.check(named / 2).map_err(|cause| self.location.error(cause))?;
            for (plane, position) in
                planes.iter_mut().skip(first as usize).take(count).zip(directory.unwrap_or(0) as usize..)
            {
                *plane = Some(Plane::Chained { file, position });
            }
        }
        let planes = planes
            .iter()
            .enumerate()
            .map(|(index, plane)| plane.ok_or_else(|| refuse(format!("does not say where plane {index} is"))));
        let axes = letters.into_iter().filter_map(Axis::from_letter).zip(sizes.clone()).collect();
        Ok(Planes { axes, planes: planes.try_collect()?, files, levels: Vec::new() })
    }
}

fn channel(node: Node) -> ChannelInfo {
    let rgba = attribute::<i64>(node, "Color").map(|color| (color as u32).to_be_bytes());
    ChannelInfo {
        name: node.attribute("Name").filter(|name| !name.is_empty()).map(String::from),
        color: rgba.map(|[rgb @ .., _]| rgb.map(|part| f32::from(part) / 255.0)),
        ..ChannelInfo::default()
    }
}
