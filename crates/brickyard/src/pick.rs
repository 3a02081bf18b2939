//! What lies under a pixel.

use brickyard_pyramid::{Grid, Reduction, Region, Samples, with_samples};
use brickyard_streaming::{Reader, Series, label_id};
use futures::TryStreamExt;
use glam::{DVec3, UVec2, UVec3};

use crate::{Error, Mode, View};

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
        let series = Series { time: view.time.min(metadata.times - 1), channel, reduction: Reduction::Mean };
        let region = Region { start: voxel.as_uvec3(), end: voxel.as_uvec3() + 1 };
        let mut samples = reader.scan(Grid::stored(0), std::iter::once((series, region)), |_, samples| samples.clone());
        Ok(samples.try_next().await?.map(|samples| (region.start, samples)))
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
