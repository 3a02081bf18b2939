//! The variants of the marching shader.

use brickyard_paging::{Gpu, PageCache, PagingError, Shader};
use glam::UVec2;
use rustc_hash::FxHashMap;

use crate::{MAX_CHANNELS, Mode, TARGET_FORMAT, View, uniform::MAX_LEVELS};

/// The pixels of a workgroup.
pub(crate) const WORKGROUP: UVec2 = UVec2::new(16, 8);

/// What is decided when the shader is compiled, so that what is off costs nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    pub(crate) exact: bool,
    pub(crate) mode: Mode,
    pub(crate) shaded: bool,
    pub(crate) channels: usize,
}

impl Variant {
    pub(crate) fn of(view: &View, exact: bool) -> Self {
        Self { exact, mode: view.mode, shaded: view.is_shaded(), channels: view.channels.len() }
    }

    pub(crate) fn root(self) -> &'static str {
        if self.exact { "volume::exact" } else { "volume::frame" }
    }

    pub(crate) fn shader(self, paging: Shader, software: bool) -> Shader {
        paging
            .module("volume::view", include_str!("shader/view.wgsl"))
            .module("volume::run", include_str!("shader/run.wgsl"))
            .module("volume::track", include_str!("shader/track.wgsl"))
            .module("volume::composite", include_str!("shader/composite.wgsl"))
            .module("volume::shade", include_str!("shader/shade.wgsl"))
            .module("volume::march", include_str!("shader/march.wgsl"))
            .module("volume::frame", include_str!("shader/frame.wgsl"))
            .module("volume::exact", include_str!("shader/exact.wgsl"))
            .constant("MAX_CHANNELS", MAX_CHANNELS)
            .constant("MAX_LEVELS", MAX_LEVELS)
            .constant("WORKGROUP", format!("vec2u({}, {})", WORKGROUP.x, WORKGROUP.y))
            .constant("CHANNELS", format!("{}u", self.channels))
            .flag("LOCKSTEP", !software)
            .flag("EXACT", self.exact)
            .flag("MIP", self.mode == Mode::Mip)
            .flag("SHADED", self.shaded)
    }
}

pub(crate) struct Pipelines {
    /// The view and the picture.
    pub(crate) frame_layout: wgpu::BindGroupLayout,
    /// A tile, its rays and its tally.
    pub(crate) tile_layout: wgpu::BindGroupLayout,
    compiled: FxHashMap<Variant, wgpu::ComputePipeline>,
}

impl Pipelines {
    pub(crate) fn new(gpu: &Gpu) -> Self {
        let picture = wgpu::BindingType::StorageTexture {
            access: wgpu::StorageTextureAccess::WriteOnly,
            format: TARGET_FORMAT,
            view_dimension: wgpu::TextureViewDimension::D2,
        };
        Self {
            frame_layout: gpu.layout("volume view", &[Gpu::UNIFORM, picture]),
            tile_layout: gpu.layout("volume tile", &[Gpu::UNIFORM, Gpu::STORAGE, Gpu::STORAGE]),
            compiled: FxHashMap::default(),
        }
    }

    pub(crate) fn get(
        &mut self,
        gpu: &Gpu,
        cache: &PageCache,
        variant: Variant,
    ) -> Result<wgpu::ComputePipeline, PagingError> {
        if let Some(pipeline) = self.compiled.get(&variant) {
            return Ok(pipeline.clone());
        }
        let groups = [cache.layout(), &self.frame_layout, &self.tile_layout];
        let groups = &groups[..2 + usize::from(variant.exact)];
        let pipeline = variant.shader(cache.shader(), gpu.is_software()).pipeline(gpu, variant.root(), groups)?;
        Ok(self.compiled.entry(variant).or_insert(pipeline).clone())
    }
}
