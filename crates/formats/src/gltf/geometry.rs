//! The vertices and triangles of one primitive.

use std::ops::Range;

use ::gltf::{
    Accessor, Primitive, Semantic,
    accessor::{DataType, Dimensions},
    mesh::Mode,
};
use brickyard_pyramid::mesh::{Mesh, Vertex};
use glam::{Affine2, Vec2, Vec3};
use itertools::Itertools;

/// The library panics on any other. Indices have no semantic.
fn has_its_type(semantic: Option<Semantic>, accessor: &Accessor<'_>) -> bool {
    use {DataType::*, Dimensions::*};
    let kind = (accessor.dimensions(), accessor.data_type());
    match semantic {
        None => matches!(kind, (Scalar, U8 | U16 | U32)),
        Some(Semantic::Positions | Semantic::Normals) => kind == (Vec3, F32),
        Some(Semantic::TexCoords(_)) => matches!(kind, (Vec2, U8 | U16 | F32)),
        Some(Semantic::Colors(_)) => matches!(kind, (Vec3 | Vec4, U8 | U16 | F32)),
        Some(_) => true,
    }
}

/// Adds them to a mesh, and gives their range of its indices. Points and lines have none.
pub fn append(mesh: &mut Mesh, primitive: &Primitive<'_>, buffers: &[Vec<u8>]) -> Result<Range<u32>, String> {
    let attributes = primitive.attributes().map(|(semantic, accessor)| (Some(semantic), accessor));
    for (semantic, accessor) in attributes.chain(primitive.indices().map(|accessor| (None, accessor))) {
        if !has_its_type(semantic, &accessor) || accessor.sparse().is_some() {
            return Err(format!("accessor {} is sparse, or of the wrong type for its use", accessor.index()));
        }
        let end = |view: ::gltf::buffer::View<'_>| {
            let last = accessor.count().checked_sub(1)?.checked_mul(view.stride().unwrap_or(accessor.size()))?;
            let is_inside = view.offset().checked_add(view.length())? <= buffers[view.buffer().index()].len();
            Some(
                is_inside
                    && view.stride().is_none_or(|stride| stride >= accessor.size())
                    && last.checked_add(accessor.offset())?.checked_add(accessor.size())? <= view.length(),
            )
        };
        if accessor.view().and_then(end) != Some(true) {
            return Err(format!("accessor {} reaches past the end of its data", accessor.index()));
        }
    }
    if !primitive.attributes().map(|(_, accessor)| accessor.count()).all_equal() {
        return Err("the attributes of a part differ in their number of vertices".into());
    }
    let (reader, first) = (primitive.reader(|buffer| Some(&buffers[buffer.index()][..])), mesh.vertices.len());
    let bare =
        |position: [f32; 3]| Vertex { position: position.into(), normal: Vec3::ZERO, uv: Vec2::ZERO, color: [1.0; 4] };
    mesh.vertices.extend(reader.read_positions().into_iter().flatten().map(bare));
    let own = &mut mesh.vertices[first..];
    if !own.iter().all(|vertex| vertex.position.is_finite()) {
        return Err("a position is not a number".into());
    }
    own.iter_mut()
        .zip(reader.read_normals().into_iter().flatten())
        .for_each(|(vertex, normal)| vertex.normal = normal.into());
    let colors = reader.read_colors(0).into_iter().flat_map(|colors| colors.into_rgba_f32());
    own.iter_mut().zip(colors).for_each(|(vertex, color)| vertex.color = color);
    if let Some(info) = primitive.material().pbr_metallic_roughness().base_color_texture() {
        let given = info.texture_transform();
        let set = given.as_ref().and_then(|given| given.tex_coord()).unwrap_or(info.tex_coord());
        // The angle is anticlockwise as seen, with v down.
        let transform = given.map_or(Affine2::IDENTITY, |given| {
            Affine2::from_scale_angle_translation(given.scale().into(), -given.rotation(), given.offset().into())
        });
        let uvs = reader.read_tex_coords(set).ok_or("a textured part has no texture coordinates")?.into_f32();
        own.iter_mut().zip(uvs).for_each(|(vertex, uv)| vertex.uv = transform.transform_point2(uv.into()));
    }

    let listed: Vec<u32> =
        reader.read_indices().map_or_else(|| (0..own.len() as u32).collect(), |listed| listed.into_u32().collect());
    if listed.iter().any(|&index| index as usize >= own.len()) {
        return Err("a triangle names a vertex that does not exist".into());
    }
    let triangles: Vec<[u32; 3]> = match primitive.mode() {
        Mode::Triangles => listed.as_chunks().0.to_vec(),
        Mode::TriangleStrip => {
            listed.windows(3).enumerate().map(|(at, run)| [run[0], run[1 + at % 2], run[2 - at % 2]]).collect()
        }
        Mode::TriangleFan => listed.windows(2).skip(1).map(|edge| [edge[0], edge[1], listed[0]]).collect(),
        _ => Vec::new(),
    };
    let start = mesh.indices.len() as u32;
    mesh.indices.extend(triangles.as_flattened().iter().map(|index| index + first as u32));
    Ok(start..mesh.indices.len() as u32)
}
