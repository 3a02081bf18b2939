//! A mesh's parts as one view sees them. All geometry is worked out here in double precision.

use std::ops::Range;

use brickyard_pyramid::{
    Region, boxes,
    mesh::{Alpha, Mesh, Part},
};
use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DMat3, DMat4, DVec3, dvec2, dvec4};

use super::MeshView;

/// The near plane, as a fraction of the distance to the target. Reversed depth makes that cost no precision.
const NEAR: f64 = 1e-5;

pub(super) struct Placed {
    part: Part,
    pub(super) corners: [DVec3; 8],
}

/// `Instance` in `mesh.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Instance {
    rows: [[f32; 4]; 3],
    lens: [f32; 4],
    depths: [f32; 4],
    color: [f32; 4],
    material: [f32; 4],
    double_sided: f32,
}

pub(super) struct Draw {
    pub(super) instance: Instance,
    pub(super) indices: Range<u32>,
    pub(super) blends: bool,
}

pub(super) fn place(mesh: &Mesh) -> Vec<Placed> {
    let mut known = rustc_hash::FxHashMap::default();
    let place = |part: &Part| {
        let bounds = *known.entry(part.indices.clone()).or_insert_with(|| boxes::bounds(mesh.positions(part)));
        Placed {
            part: part.clone(),
            corners: boxes::corners(bounds).map(|corner| part.transform.transform_point3(corner)),
        }
    };
    mesh.parts.iter().filter(|part| !part.indices.is_empty()).map(place).collect()
}

/// For one tile of the picture: solid parts first, and then those that blend, from back to front.
pub(super) fn draws(parts: &[Placed], view: &MeshView, tile: Region) -> Vec<Draw> {
    let (camera, [right, up, forward]) = (view.camera, view.camera.basis());
    let camera_from_world =
        DAffine3::from_mat3(DMat3::from_cols(right, up, forward).transpose()) * DAffine3::from_translation(-camera.eye);
    let depth = |point: DVec3| forward.dot(point - camera.eye);
    let (size, own) = (view.size.as_dvec2(), tile.size().truncate().as_dvec2());
    let scale = 2.0 * size.y / camera.height_at(1.0) / own;
    let shift = (size - (tile.start + tile.end).truncate().as_dvec2()) / own * dvec2(1.0, -1.0);
    let far = 1.01 * parts.iter().flat_map(|part| part.corners).map(depth).fold(f64::MIN_POSITIVE, f64::max);
    let depths = match camera.height {
        Some(_) => dvec4(-1.0 / far, 0.0, 1.0, 1.0),
        None => dvec4(0.0, 1.0, NEAR * camera.eye.distance(camera.target).min(far), 0.0),
    };

    let mut order: Vec<_> = parts.iter().collect();
    let key = |placed: &Placed| {
        if placed.part.material.alpha == Alpha::Blend {
            -depth(placed.corners[0].midpoint(placed.corners[7]))
        } else {
            f64::MIN
        }
    };
    order.sort_by(|a, b| key(a).total_cmp(&key(b)));
    let draw = |Placed { part: Part { indices, transform, material }, .. }: &Placed| {
        let [x, y, z, _] = DMat4::from(camera_from_world * *transform).as_mat4().transpose().to_cols_array_2d();
        let (cutoff, blends) =
            (if let Alpha::Mask(cutoff) = material.alpha { cutoff } else { f32::MIN }, material.alpha == Alpha::Blend);
        let instance = Instance {
            rows: [x, y, z],
            lens: dvec4(scale.x, scale.y, shift.x, shift.y).as_vec4().into(),
            depths: depths.as_vec4().into(),
            color: material.color,
            material: [
                material.texture.map_or(-1.0, |id| id as f32),
                cutoff,
                blends.into(),
                (view.lit && !material.unlit).into(),
            ],
            double_sided: material.double_sided.into(),
        };
        Draw { instance, indices: indices.clone(), blends }
    };
    order.into_iter().map(draw).collect()
}
