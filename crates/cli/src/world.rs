//! Worlds, as the commands draw, describe and convert them.

use std::path::Path;

use anyhow::{Context, Result};
use brickyard::{
    CacheStatus, Gpu, World,
    formats::display_name,
    glam::UVec2,
    wgpu,
    world::{self, WorldOptions, WorldRenderer, WorldScene, WorldView, vox},
};
use futures::future::LocalBoxFuture;
use serde_json::{Value, json};

use crate::{
    drawing::Drawing,
    files::OutputFile,
    options::Reading,
    output,
    subject::{Rendered, Subject},
};

fn open(reading: &Reading) -> Result<World> {
    world::open(&reading.input, &WorldOptions::with_ram(reading.ram())).with_context(|| display_name(&reading.input))
}

pub struct DrawnWorld {
    name: String,
    world: World,
    renderer: WorldRenderer,
    scene: WorldScene,
    view: WorldView,
}

impl DrawnWorld {
    pub async fn new(drawing: &Drawing, gpu: Option<&Gpu>) -> Result<Self> {
        let scene = drawing.scene_text()?.map(|(text, _)| WorldScene::from_json(&text)).transpose();
        let mut scene = scene.map_err(|error| drawing.explain(error))?.unwrap_or_default();
        drawing.look.apply(&mut scene.common)?;
        scene.common.open = drawing.reading.options.over(scene.common.open);
        scene.common = scene.common.portable(&drawing.reading.input);

        let mut world = open(&drawing.reading)?;
        world.clip = scene.clip().or(world.clip);
        let size = drawing.size(&scene.common);
        let view = scene.view(&world, size).map_err(|error| drawing.explain(error))?;
        let gpu = drawing.device(gpu).await?;
        let renderer = WorldRenderer::new(&gpu, drawing.gpu_memory(&gpu), drawing.reading.executor()?);
        Ok(Self { name: display_name(&drawing.reading.input), world, renderer, scene, view })
    }
}

impl Subject for DrawnWorld {
    fn size(&self) -> UVec2 {
        self.view.size
    }

    fn background(&self) -> [f32; 4] {
        self.view.background.unwrap_or_default()
    }

    fn draw(&mut self, encoder: &mut wgpu::CommandEncoder, target: &wgpu::TextureView) -> Result<CacheStatus> {
        let mut afresh = self.view.clone();
        afresh.samples = 1;
        self.renderer.draw(encoder, &mut self.world, &afresh, target).with_context(|| self.name.clone())
    }

    fn render<'a>(&'a mut self, _: bool, progress: &'a mut dyn FnMut(f64)) -> LocalBoxFuture<'a, Result<Rendered>> {
        Box::pin(async move {
            let rendered = self.renderer.render(&mut self.world, &self.view, progress).await;
            let (picture, depths) = rendered.with_context(|| self.name.clone())?;
            Ok(Rendered { picture, depths, scene: self.scene.describe(&self.view) })
        })
    }

    fn bytes_read(&self) -> u64 {
        self.world.statistics().bytes_read
    }

    fn details(&self) -> Option<(&'static str, Value)> {
        let mut details = json!(self.renderer.statistics());
        details["solid_voxels"] = json!(self.world.statistics().solid_voxels);
        Some(("world", details))
    }
}

/// A generated world's voxels are counted only if they `must_be`, since that generates them all.
pub fn info(reading: &Reading, as_json: bool, must_be_counted: bool) -> Result<()> {
    let mut world = open(reading)?;
    let counted =
        must_be_counted.then(|| world.count_solid()).transpose().with_context(|| display_name(&reading.input))?;
    let bounds = if world.generator().is_some() { world.bounds() } else { world.occupied() };
    let (size, solid) = (bounds.size(), counted.or(world.statistics().solid_voxels));
    let (levels, instances) = (world.levels(), world.scenery.instances().count());
    let info = json!({
        "kind": "world",
        "shape": {"t": 1, "c": 1, "z": size.z, "y": size.y, "x": size.x},
        "dtype": "uint8",
        "spacing": {"z": 1.0, "y": 1.0, "x": 1.0},
        "unit": null,
        "levels": levels,
        "origin": {"z": bounds.min.z, "y": bounds.min.y, "x": bounds.min.x},
        "solid_voxels": solid,
        "instances": instances,
    });
    let lines = [
        ("kind", "world".into()),
        ("size", format!("{} x {} x {}, from {}", size.x, size.y, size.z, bounds.min)),
        ("levels", levels.to_string()),
        ("solid", solid.map_or("generated on demand; --stats counts them".into(), |count| format!("{count} voxels"))),
        ("instances", instances.to_string()),
    ];
    output::print(if as_json {
        info.to_string()
    } else {
        lines.map(|(name, value)| format!("{name:11}{value}")).join("\n")
    })
}

/// Writes a save, or a `.vox` file if that is how the output is named.
pub fn convert(reading: &Reading, path: &Path, may_replace: bool) -> Result<()> {
    let is_vox = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("vox"));
    let file = OutputFile::new(path, if is_vox { "vox" } else { "bricks" }, &[&reading.input])?;
    anyhow::ensure!(may_replace || !path.exists(), "{}: it exists already; --overwrite replaces it", path.display());
    let mut world = open(reading)?;
    let context = || format!("{} to {}", display_name(&reading.input), path.display());
    if !is_vox {
        return world.save(file.path()).with_context(context);
    }
    let (mut bytes, region) = (std::io::Cursor::new(Vec::new()), world.bounds());
    vox::write(&mut world, region, &mut bytes).with_context(context)?.into_iter().for_each(output::note);
    file.write(|file| file.write_all(bytes.get_ref()))
}
