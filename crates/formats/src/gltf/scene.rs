//! The scene graph. Nodes, meshes and accessors can all be shared, so sizes are counted before any vertex is read.

use std::collections::HashMap;

use ::gltf::{Document, Mesh, Semantic, mesh::Mode};
use glam::{DAffine3, Mat4};

use crate::limits;

pub type Placed<'a> = (Mesh<'a>, DAffine3);

pub fn placed_meshes(document: &Document) -> Result<Vec<Placed<'_>>, String> {
    let scene = document.default_scene().or(document.scenes().next()).ok_or("it has no scene")?;
    let mut pending: Vec<_> = scene.nodes().map(|node| (node, DAffine3::IDENTITY, 1u32)).collect();
    let (mut placed, mut visits) = (Vec::new(), pending.len());
    while let Some((node, parent, depth)) = pending.pop() {
        visits += node.children().len() + node.mesh().map_or(0, |mesh| mesh.primitives().len());
        limits::GRAPH_DEPTH.check(depth)?;
        limits::GRAPH_NODES.check(visits)?;
        let own = Mat4::from_cols_array_2d(&node.transform().matrix());
        if !own.is_finite() {
            return Err(format!("the transform of node {} is not a number", node.index()));
        }
        let transform = parent * DAffine3::from_mat4(own.as_dmat4());
        pending.extend(node.children().map(|child| (child, transform, depth + 1)));
        // A skin's vertices are placed by its joints alone.
        placed
            .extend(node.mesh().map(|mesh| (mesh, if node.skin().is_some() { DAffine3::IDENTITY } else { transform })));
    }
    check_sizes(&placed)?;
    Ok(placed)
}

fn check_sizes(placed: &[Placed<'_>]) -> Result<(), String> {
    let (mut known, [mut vertices, mut stored, mut drawn]) = (HashMap::new(), [0u64; 3]);
    for (mesh, _) in placed {
        let triangles = *known.entry(mesh.index()).or_insert_with(|| {
            let before = stored;
            for primitive in mesh.primitives() {
                let own = primitive.get(&Semantic::Positions).map_or(0, |positions| positions.count() as u64);
                let indices = primitive.indices().map_or(own, |indices| indices.count() as u64);
                vertices = vertices.saturating_add(own);
                stored = stored.saturating_add(if primitive.mode() == Mode::Triangles { indices / 3 } else { indices });
            }
            stored - before
        });
        drawn = drawn.saturating_add(triangles);
    }
    limits::MESH_VERTICES.check(vertices)?;
    limits::MESH_TRIANGLES.check(stored)?;
    limits::DRAWN_TRIANGLES.check(drawn)
}
