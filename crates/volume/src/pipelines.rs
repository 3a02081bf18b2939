//! The compiled shaders for one cache, with their layouts.

use brickyard_paging::{Gpu, PageCache, PagingError, Shader};
use rustc_hash::FxHashMap;
use wgpu::{TextureFormat, TextureSampleType};

use crate::{
    DEPTH_FORMAT, TARGET_FORMAT,
    canvas::{HISTORY_FORMAT, LIGHT_FORMAT, SURFACE_FORMAT},
    variant::{Variant, with_modules},
};

#[derive(Clone)]
pub(crate) struct Pipeline {
    pub(crate) pipeline: wgpu::ComputePipeline,
    /// That of the group with its settings and textures.
    pub(crate) layout: wgpu::BindGroupLayout,
}

pub(crate) struct Pipelines {
    /// A round of an exact tile, its rays and its tally.
    pub(crate) tile_layout: wgpu::BindGroupLayout,
    marches: FxHashMap<Variant, Pipeline>,
    resolves: FxHashMap<[bool; 2], Pipeline>,
}

impl Pipelines {
    pub(crate) fn new(gpu: &Gpu) -> Self {
        let tile_layout = gpu.layout("volume tile", [Gpu::UNIFORM, Gpu::STORAGE, Gpu::STORAGE]);
        Self { tile_layout, marches: FxHashMap::default(), resolves: FxHashMap::default() }
    }

    pub(crate) fn march(&mut self, gpu: &Gpu, cache: &PageCache, variant: &Variant) -> Result<Pipeline, PagingError> {
        if let Some(pipeline) = self.marches.get(variant) {
            return Ok(pipeline.clone());
        }
        let pass = variant.pass;
        let bindings = [
            Some(Gpu::UNIFORM),
            Some(Gpu::written(if pass.deferred { LIGHT_FORMAT } else { TARGET_FORMAT })),
            variant.transfer.then_some(Gpu::sampled(TextureSampleType::Float { filterable: true })),
            written(pass.surface, SURFACE_FORMAT),
            written(pass.presentation, LIGHT_FORMAT),
            (pass.host_depth || pass.secondary).then_some(Gpu::LOADED),
        ];
        let layout = gpu.layout("volume view", bindings);
        let groups = &[cache.layout(), &layout, &self.tile_layout][..2 + usize::from(pass.exact)];
        let pipeline = variant.shader(cache.shader()).pipeline(gpu, variant.root(), groups)?;
        Ok(self.marches.entry(variant.clone()).or_insert(Pipeline { pipeline, layout }).clone())
    }

    pub(crate) fn resolve(
        &mut self,
        gpu: &Gpu,
        cache: &PageCache,
        presentation: bool,
        depth: bool,
    ) -> Result<Pipeline, PagingError> {
        if let Some(pipeline) = self.resolves.get(&[presentation, depth]) {
            return Ok(pipeline.clone());
        }
        let bindings = [
            Some(Gpu::UNIFORM),
            Some(Gpu::LOADED),
            Some(Gpu::sampled(TextureSampleType::Uint)),
            Some(Gpu::written(HISTORY_FORMAT)),
            Some(Gpu::written(TARGET_FORMAT)),
            presentation.then_some(Gpu::LOADED),
            presentation.then_some(Gpu::LOADED),
            depth.then_some(Gpu::LOADED),
            written(depth, DEPTH_FORMAT),
        ];
        let layout = gpu.layout("volume resolve", bindings);
        let pipeline =
            resolve_shader(cache.shader(), presentation, depth).pipeline(gpu, "volume::resolve", &[&layout])?;
        Ok(self.resolves.entry([presentation, depth]).or_insert(Pipeline { pipeline, layout }).clone())
    }
}

fn written(is_used: bool, format: TextureFormat) -> Option<wgpu::BindingType> {
    is_used.then_some(Gpu::written(format))
}

pub(crate) fn resolve_shader(paging: Shader, presentation: bool, depth: bool) -> Shader {
    with_modules(paging).flag("PRESENTATION", presentation).flag("DEPTH", depth)
}
