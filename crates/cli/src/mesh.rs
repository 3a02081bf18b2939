//! Textured meshes, as the commands draw and describe them.

use std::sync::Arc;

use anyhow::Result;
use brickyard::{
    CacheStatus, Gpu, Scene,
    formats::display_name,
    glam::UVec2,
    source::Source,
    texture::{self, MeshRenderer, MeshView},
    wgpu,
};
use futures::future::LocalBoxFuture;
use serde_json::{Value, json};

use crate::{
    drawing::Drawing,
    options::Reading,
    subject::{Rendered, Subject},
};

pub struct Mesh<'a> {
    drawing: &'a Drawing,
    /// All of a file's textures share one count of bytes read.
    first_texture: Option<Arc<dyn Source>>,
    scene: Scene,
    renderer: MeshRenderer,
    view: MeshView,
}

async fn open(reading: &Reading) -> Result<texture::Mesh> {
    Ok(texture::open_mesh(&reading.input, &reading.options.options().remote).await?)
}

pub async fn describe(reading: &Reading) -> Result<Value> {
    let mesh = open(reading).await?;
    let sizes: Vec<_> = mesh.textures.iter().map(|(source, _)| source.metadata().extent().truncate()).collect();
    Ok(json!({"kind": "mesh", "triangles": mesh.triangles(), "parts": mesh.parts.len(), "textures": sizes}))
}

impl<'a> Mesh<'a> {
    pub async fn new(drawing: &'a Drawing, gpu: Option<&Gpu>) -> Result<Self> {
        let (scene, mesh) = (drawing.scene()?, open(&drawing.reading).await?);
        let gpu = drawing.device(gpu).await?;
        let options = scene.texture_options(&drawing.options(&gpu, 0)?);
        let renderer = MeshRenderer::new(&gpu, &display_name(&drawing.reading.input), &mesh, &options)
            .map_err(|error| drawing.explain(error.into()))?;
        let view = scene.mesh_view(&mesh, &renderer, drawing.size(&scene)).map_err(|error| drawing.explain(error))?;
        let first_texture = mesh.textures.first().map(|(source, _)| source.clone());
        Ok(Self { drawing, first_texture, scene, renderer, view })
    }
}

impl Subject for Mesh<'_> {
    fn size(&self) -> UVec2 {
        self.view.size
    }

    fn background(&self) -> [f32; 4] {
        self.view.background
    }

    fn draw(&mut self, encoder: &mut wgpu::CommandEncoder, target: &wgpu::TextureView) -> Result<CacheStatus> {
        self.renderer.draw(encoder, &self.view, target).map_err(|error| self.drawing.explain(error.into()))
    }

    fn render<'a>(&'a mut self, depth: bool, progress: &'a mut dyn FnMut(f64)) -> LocalBoxFuture<'a, Result<Rendered>> {
        Box::pin(async move {
            let (picture, depths) = self
                .renderer
                .render(&self.view, depth, progress)
                .await
                .map_err(|error| self.drawing.explain(error.into()))?;
            Ok(Rendered {
                picture,
                depths,
                scene: self.scene.describe_mesh(&self.view).portable(&self.drawing.reading.input).to_json(),
            })
        })
    }

    fn bytes_read(&self) -> u64 {
        self.first_texture.as_ref().map_or(0, |source| source.bytes_read())
    }
}
