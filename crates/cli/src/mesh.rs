//! Textured meshes, as `info` describes them.

use anyhow::Result;
use brickyard::texture;
use serde_json::{Value, json};

use crate::options::Reading;

pub async fn describe(reading: &Reading) -> Result<Value> {
    Ok(mesh_info(&texture::open_mesh(&reading.input, &reading.options.remote.options()).await?))
}

/// What `info --json` prints about a mesh.
pub fn mesh_info(mesh: &texture::Mesh) -> Value {
    let sizes: Vec<_> = mesh.textures.iter().map(|(source, _)| source.metadata().extent().truncate()).collect();
    json!({"kind": "mesh", "triangles": mesh.triangles(), "parts": mesh.parts.len(), "textures": sizes})
}
