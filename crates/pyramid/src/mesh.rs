//! Triangles whose colours come from sources.

use std::{ops::Range, sync::Arc};

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DVec3, Vec2, Vec3};

use crate::Source;

/// What a texture shows beyond its edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Wrap {
    /// The texels of the edge.
    #[default]
    Clamp,
    /// Itself again.
    Repeat,
    /// Its mirror image.
    Mirror,
}

/// Textured triangles. y is up.
#[derive(Clone, Default)]
pub struct Mesh {
    /// Of all its parts.
    pub vertices: Vec<Vertex>,
    /// Three for each triangle, anticlockwise as seen from its front.
    pub indices: Vec<u32>,
    /// What is drawn.
    pub parts: Vec<Part>,
    /// Pictures, each with how it wraps along u and v.
    pub textures: Vec<(Arc<dyn Source>, [Wrap; 2])>,
    /// An eye and a target that show it well, if it is not best seen whole.
    pub viewpoint: Option<[DVec3; 2]>,
}

/// A corner of a triangle.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, serde::Serialize, serde::Deserialize)]
#[repr(C)]
pub struct Vertex {
    /// In its part's own coordinates.
    pub position: Vec3,
    /// Zero for a flat face.
    pub normal: Vec3,
    /// From the top left of the texture, which spans 0 to 1.
    pub uv: Vec2,
    /// Linear red, green, blue and alpha.
    pub color: [f32; 4],
}

/// Some triangles, in one place and of one material.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Part {
    /// A range of [`Mesh::indices`].
    pub indices: Range<u32>,
    /// Where they are put.
    pub transform: DAffine3,
    /// What they look like.
    pub material: Material,
}

/// A colour is the product of the material's, the vertices' and the texture's.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Material {
    /// Linear red, green, blue and alpha.
    pub color: [f32; 4],
    /// An index into [`Mesh::textures`].
    pub texture: Option<usize>,
    /// What alpha does.
    pub alpha: Alpha,
    /// Whether the backs of triangles show.
    pub double_sided: bool,
    /// Whether light makes no difference to it.
    pub unlit: bool,
}

/// What a material's alpha does.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Alpha {
    /// Nothing.
    Opaque,
    /// Below this, there is a hole.
    Mask(f32),
    /// It is the opacity.
    Blend,
}

impl Mesh {
    /// The triangles that are drawn.
    pub fn triangles(&self) -> u64 {
        self.parts.iter().map(|part| part.indices.len() as u64 / 3).sum()
    }

    /// The corners of a part's triangles, in its own coordinates.
    #[doc(hidden)]
    pub fn positions(&self, part: &Part) -> impl Iterator<Item = DVec3> {
        let indices = &self.indices[part.indices.start as usize..part.indices.end as usize];
        indices.iter().map(|&index| self.vertices[index as usize].position.as_dvec3())
    }

    /// The corners of all its triangles, where their parts put them.
    #[doc(hidden)]
    pub fn placed_positions(&self) -> impl Iterator<Item = DVec3> {
        self.parts.iter().flat_map(|part| self.positions(part).map(|point| part.transform.transform_point3(point)))
    }
}
