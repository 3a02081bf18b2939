//! What lies under a pixel.

use brickyard_paging::check_pixel;
use brickyard_pyramid::{Grid, Reduction, Region, Samples, with_samples};
use brickyard_streaming::{Series, label_id};
use glam::{DVec3, UVec2, UVec3};
use serde_json::{Value, json};

use crate::{
    Camera, Channel, Error, Mode, Survey, View, World,
    texture::ImageView,
    world::{NotLoaded, RayHit, VoxelBox, WorldError},
};

/// A surface lies between two voxels, so its label is sought this many voxels further along the ray.
const DEPTHS: [f64; 4] = [0.02, 0.25, 0.5, 1.0];

/// A point of the data, at full resolution.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Pick {
    /// In physical coordinates.
    pub position: DVec3,
    /// For each of the view's channels, the nearest voxel and its real value, unless the point is outside that volume.
    pub values: Vec<Option<(UVec3, f64)>>,
    /// The label that is shown there.
    pub label: Option<i128>,
    /// In a world, the voxel.
    pub hit: Option<RayHit>,
}

impl Pick {
    /// As the command prints it, given the view's channels.
    #[doc(hidden)]
    pub fn to_json(&self, channels: &[Channel]) -> Value {
        if let Some(RayHit { voxel, value, normal, .. }) = self.hit {
            return json!({"position": self.position, "voxel": voxel, "value": value, "normal": normal});
        }
        let values = self.values.iter().enumerate().map(|(place, found)| {
            // A picture in its own colours lists no channels.
            let (volume, index) =
                channels.get(place).map_or((0, place as u32), |channel| (channel.volume, channel.index));
            let (voxel, value) = found.unzip();
            json!({"volume": volume, "index": index, "voxel": voxel, "value": value})
        });
        json!({"position": self.position, "channels": values.collect::<Vec<_>>(), "label": self.label})
    }

    /// The first voxel of a world that a pixel's ray meets. What is in its way is loaded. `clip` is the view's.
    ///
    /// # Errors
    /// If that does not load.
    #[doc(hidden)]
    pub fn in_world(
        world: &mut World,
        clip: Option<VoxelBox>,
        camera: &Camera,
        size: UVec2,
        pixel: [u32; 2],
    ) -> Result<Option<Self>, WorldError> {
        let (mut origin, direction) = camera.ray(UVec2::from(pixel).as_dvec2() + 0.5, size);
        let (eye, shown) = (origin, clip.or(world.clip).unwrap_or(world.bounds()));
        let [one, other] = [shown.min, shown.max].map(|corner| (corner.as_dvec3() - eye) / direction);
        let (enters, leaves) = (one.min(other).max_element().max(0.0), one.max(other).min_element());
        origin += direction * (enters + 1e-6);
        loop {
            match world.raycast(origin, direction, leaves - eye.distance(origin) - 1e-6) {
                Ok(hit) => {
                    let position = hit.map(|hit| origin + direction * hit.distance);
                    return Ok(position.map(|position| Self { position, hit, ..Self::default() }));
                }
                Err(NotLoaded(voxel)) => {
                    world.load(VoxelBox::cube(voxel, 1))?;
                    // Going on from there lets the budget drop what has been passed.
                    let passed = (voxel.as_dvec3() + 0.5 - origin).dot(direction) - 2.0;
                    origin += direction * passed.max(0.0);
                }
            }
        }
    }
}

impl Survey {
    /// What is at a physical position, which a pixel of a view shows.
    ///
    /// # Errors
    /// If the view is not of these datasets, or they cannot be read.
    pub async fn pick(&self, view: &View, pixel: [u32; 2], position: DVec3) -> Result<Pick, Error> {
        let datasets = self.metadata();
        view.validate(&datasets).map_err(Error::Scene)?;
        let (_, direction) = view.camera.ray(UVec2::from(pixel).as_dvec2() + 0.5, view.size);
        let read = async |volume: usize, channel, voxels_further: f64| -> Result<Option<(UVec3, Samples)>, Error> {
            let metadata = datasets[volume];
            let voxel_from_world = (view.placement(volume).transform * metadata.world_from_voxel).inverse();
            let further = voxel_from_world.transform_vector3(direction).normalize() * voxels_further;
            let voxel = (voxel_from_world.transform_point3(position) + further + 0.5).floor();
            if voxel.cmplt(DVec3::ZERO).any() || voxel.cmpge(metadata.extent().as_dvec3()).any() {
                return Ok(None);
            }
            let voxel = voxel.as_uvec3();
            Ok(Some((voxel, self.voxel(volume, view.time.min(metadata.times - 1), channel, voxel).await?)))
        };
        let depths = if view.mode == Mode::Slice { &[0.0][..] } else { &DEPTHS };
        let mut pick = Pick { position, ..Pick::default() };
        for channel in &view.channels {
            let (rescale, found) =
                (datasets[channel.volume].rescale, read(channel.volume, channel.index, depths[0]).await?);
            pick.values.push(found.and_then(|(voxel, samples)| Some((voxel, rescale.apply(samples.get(0)?)))));
        }
        let Some(labels) = &view.labels else { return Ok(pick) };
        let rescale = datasets[labels.volume].rescale;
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
    pub async fn pick_in_image(&self, view: &ImageView, pixel: [u32; 2]) -> Result<Option<Pick>, Error> {
        check_pixel(pixel.into(), view.size).map_err(Error::Scene)?;
        let metadata = self.readers[0].dataset().metadata();
        let mut channels: Vec<_> = view.channels.iter().map(|channel| channel.index).collect();
        channels.extend((0..metadata.channels.len() as u32).filter(|_| view.channels.is_empty()));
        let point = view.point_at(UVec2::from(pixel).as_dvec2() + 0.5).extend(0.5);
        if !(point.cmpge(DVec3::ZERO) & point.cmplt(metadata.extent().as_dvec3())).all() {
            return Ok(None);
        }
        let mut pick = Pick { position: metadata.world_from_voxel.transform_point3(point - 0.5), ..Pick::default() };
        for channel in channels {
            let stored = self.voxel(0, view.time, channel, point.as_uvec3()).await?.get(0);
            pick.values.push(stored.map(|stored| (point.as_uvec3(), metadata.rescale.apply(stored))));
        }
        Ok(Some(pick))
    }

    async fn voxel(&self, volume: usize, time: u32, channel: u32, voxel: UVec3) -> Result<Samples, Error> {
        let series = Series { time, channel, reduction: Reduction::Mean };
        self.read(volume, series, Grid::stored(0), Region { start: voxel, end: voxel + 1 }).await
    }
}
