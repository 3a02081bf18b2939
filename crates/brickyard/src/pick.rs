//! What lies under a pixel.

use brickyard_pyramid::{Grid, Reduction, Region, Samples, with_samples};
use brickyard_streaming::{Reader, Series, label_id};
use futures::TryStreamExt;
use glam::{DVec3, UVec2, UVec3};

use crate::{Dataset, Error, Mode, Options, View, texture::ImageView};

/// A surface lies between two voxels, so its label is sought this many voxels further along the ray.
const DEPTHS: [f64; 4] = [0.02, 0.25, 0.5, 1.0];

/// A point of the data, at full resolution.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pick {
    /// In physical coordinates.
    pub position: DVec3,
    /// For each of the view's channels, the nearest voxel and its real value, unless the point is outside that volume.
    pub values: Vec<Option<(UVec3, f64)>>,
    /// The label that is shown there.
    pub label: Option<i128>,
}

pub(crate) async fn at(readers: &[Reader], view: &View, pixel: UVec2, position: DVec3) -> Result<Pick, Error> {
    let (_, direction) = view.camera.ray(pixel.as_dvec2() + 0.5, view.size);
    let read = async |volume: usize, channel, voxels_further: f64| -> Result<Option<(UVec3, Samples)>, Error> {
        let (reader, metadata) = (&readers[volume], readers[volume].dataset().metadata());
        let voxel_from_world = (view.placement(volume).transform * metadata.world_from_voxel).inverse();
        let further = voxel_from_world.transform_vector3(direction).normalize() * voxels_further;
        let voxel = (voxel_from_world.transform_point3(position) + further + 0.5).floor();
        if voxel.cmplt(DVec3::ZERO).any() || voxel.cmpge(metadata.extent().as_dvec3()).any() {
            return Ok(None);
        }
        let voxel = voxel.as_uvec3();
        Ok(voxel_of(reader, view.time.min(metadata.times - 1), channel, voxel).await?.map(|samples| (voxel, samples)))
    };
    let depths = if view.mode == Mode::Slice { &[0.0][..] } else { &DEPTHS };
    let mut pick = Pick { position, values: Vec::new(), label: None };
    for channel in &view.channels {
        let rescale = readers[channel.volume].dataset().metadata().rescale;
        let found = read(channel.volume, channel.index, depths[0]).await?;
        pick.values.push(found.and_then(|(voxel, samples)| Some((voxel, rescale.apply(samples.get(0)?)))));
    }
    let Some(labels) = &view.labels else { return Ok(pick) };
    let rescale = readers[labels.volume].dataset().metadata().rescale;
    for &depth in depths {
        let found = read(labels.volume, labels.index, depth).await?;
        let id = found.and_then(|(_, samples)| with_samples!(samples, values => label_id(values[0], rescale).ok()));
        pick.label = pick.label.or(id.filter(|&id| labels.color_of(id as u64).is_some()));
    }
    Ok(pick)
}

/// What lies under the pixel `[x, y]` of a flat picture, if the image does. With no channels in the view, the values
/// are those of all the image's.
///
/// # Errors
/// If the pixel is outside the picture, or the data cannot be read.
pub async fn pick_in_image(
    dataset: &Dataset,
    options: &Options,
    view: &ImageView,
    pixel: [u32; 2],
) -> Result<Option<Pick>, Error> {
    let (metadata, [x, y]) = (dataset.metadata(), pixel);
    let mut channels: Vec<_> = view.channels.iter().map(|channel| channel.index).collect();
    channels.extend((0..metadata.channels.len() as u32).filter(|_| view.channels.is_empty()));
    if x >= view.size.x || y >= view.size.y {
        return Err(Error::Scene(format!("pixel {x}, {y} is outside the picture")));
    }
    if view.time >= metadata.times || channels.iter().any(|&channel| channel as usize >= metadata.channels.len()) {
        return Err(Error::Scene("the image has no such time point or channel".into()));
    }
    let point = view.point_at(UVec2::from(pixel).as_dvec2() + 0.5).extend(0.5);
    if !(point.cmpge(DVec3::ZERO) & point.cmplt(metadata.extent().as_dvec3())).all() {
        return Ok(None);
    }
    let reader = Reader::new(dataset, options.executor.clone(), options.ram, None)?;
    let mut pick =
        Pick { position: metadata.world_from_voxel.transform_point3(point - 0.5), values: Vec::new(), label: None };
    for channel in channels {
        let stored = voxel_of(&reader, view.time, channel, point.as_uvec3()).await?.and_then(|samples| samples.get(0));
        pick.values.push(stored.map(|stored| (point.as_uvec3(), metadata.rescale.apply(stored))));
    }
    Ok(Some(pick))
}

async fn voxel_of(reader: &Reader, time: u32, channel: u32, voxel: UVec3) -> Result<Option<Samples>, Error> {
    let read = (Series { time, channel, reduction: Reduction::Mean }, Region { start: voxel, end: voxel + 1 });
    Ok(reader.scan(Grid::stored(0), std::iter::once(read), |_, samples| samples.clone()).try_next().await?)
}
