//! An island in colour: as a map, and as a terrain under that map.

use brickyard_pyramid::{
    BoxFuture, ChannelInfo, Metadata, Read, SampleType, Samples, Source, SourceError, StoredLevel,
};
use glam::{DVec2, UVec3, Vec2, Vec3, vec3};

use super::relief::Relief;

const SUN: Vec3 = vec3(-0.55, -0.5, 0.669);

pub(super) struct Map(Metadata);

impl Map {
    pub(super) fn new(side: u32) -> Self {
        let channel = |(name, color): (&str, Vec3)| ChannelInfo {
            name: Some(name.into()),
            color: Some(color.into()),
            window: Some([0.0, 255.0]),
            hidden: false,
        };
        let channels = ["red", "green", "blue"].into_iter().zip(Vec3::AXES).map(channel).collect();
        Self(Metadata {
            channels,
            ..Metadata::new(SampleType::U8, StoredLevel::halvings(UVec3::new(side, side, 1), 1))
        })
    }

    fn colors(&self, read: &Read) -> Vec<u8> {
        let (spacing, size) =
            (self.0.levels[read.level].scale.x / f64::from(self.0.extent().x), read.region.size().truncate());
        let first = (read.region.start.truncate().as_dvec2() + 0.5) * spacing;
        let (Relief { heights, patches }, pitch) = (Relief::new(first, spacing, size + 1), size.x as usize + 1);
        let color = |at: usize| {
            let slope = DVec2::new(heights[at + 1] - heights[at], heights[at + pitch] - heights[at]) / spacing;
            color_of(heights[at] as f32, slope.as_vec2(), patches[at] as f32)
        };
        let colors: Vec<_> = (0..size.y as usize).flat_map(|y| y * pitch..(y + 1) * pitch - 1).map(color).collect();
        let plane = |channel: u32| colors.iter().map(|color| (color[channel as usize] + 0.5) as u8).collect::<Vec<_>>();
        read.channels.clone().map(plane).collect::<Vec<_>>().concat()
    }
}

impl Source for Map {
    fn metadata(&self) -> &Metadata {
        &self.0
    }

    fn read(&self, read: Read) -> BoxFuture<'_, Result<Samples, SourceError>> {
        Box::pin(async move { Ok(self.colors(&read).into()) })
    }
}

fn color_of(height: f32, slope: Vec2, patch: f32) -> Vec3 {
    let past = |value: f32, from: f32, to: f32| ((value - from) / (to - from)).clamp(0.0, 1.0);
    if height < 0.0 {
        let depth = past(-height, 0.0, 0.03).sqrt();
        let water = vec3(96.0, 186.0, 188.0).lerp(vec3(36.0, 110.0, 156.0), past(depth, 0.0, 0.4));
        return water.lerp(vec3(14.0, 44.0, 92.0), past(depth, 0.4, 1.0));
    }
    let green = vec3(140.0, 158.0, 84.0).lerp(vec3(50.0, 94.0, 54.0), past(patch, -0.08, 0.1));
    let low = vec3(222.0, 206.0, 160.0).lerp(green, past(height + 0.0008 * patch, 0.0002, 0.0007));
    let rock = vec3(150.0, 138.0, 122.0) + 60.0 * patch;
    let bare = low.lerp(rock, past(height + 0.012 * slope.length() + 0.012 * patch, 0.034, 0.045));
    let ground =
        bare.lerp(vec3(244.0, 246.0, 252.0), past(height - 0.006 * slope.length() - 0.012 * patch, 0.0385, 0.042));
    let light = (-slope).extend(1.0).normalize().dot(SUN).max(0.0);
    ground * (vec3(0.13, 0.16, 0.24) + light * vec3(1.02, 0.98, 0.88)).map(f32::sqrt)
}

/// One unit of length is one texel.
#[cfg(feature = "formats")]
pub(super) fn terrain(side: u32) -> crate::texture::Mesh {
    use glam::{DAffine3, DVec3, UVec2, dvec3};

    use crate::texture::{Alpha, Material, Mesh, Part, Vertex, Wrap};

    const CELLS: u32 = 512;
    let heights = Relief::new(DVec2::ZERO, 1.0 / f64::from(CELLS), UVec2::splat(CELLS + 1)).heights;
    let vertex = |(&height, at): (&f64, u32)| {
        let uv = UVec2::new(at % (CELLS + 1), at / (CELLS + 1)).as_vec2() / CELLS as f32;
        Vertex { position: vec3(uv.x, height.max(0.0) as f32, uv.y), normal: Vec3::Y, uv, color: [1.0; 4] }
    };
    let corners = (0..CELLS * CELLS).map(|cell| cell + cell / CELLS);
    let indices: Vec<_> =
        corners.flat_map(|first| [0, CELLS + 1, 1, 1, CELLS + 1, CELLS + 2].map(|step| first + step)).collect();
    // The map has the sunlight in it.
    let material =
        Material { color: [1.0; 4], texture: Some(0), alpha: Alpha::Opaque, double_sided: false, unlit: true };
    let transform = DAffine3::from_scale(DVec3::splat(side.into()));
    Mesh {
        vertices: heights.iter().zip(0..).map(vertex).collect(),
        parts: vec![Part { indices: 0..indices.len() as u32, transform, material }],
        indices,
        textures: vec![(std::sync::Arc::new(Map::new(side)), [Wrap::Clamp; 2])],
        viewpoint: Some([dvec3(0.62, 0.1, 0.93), dvec3(0.5, -0.03, 0.6)].map(|point| point * f64::from(side))),
    }
}
