//! The shaders, and a pipeline for each variant that is used.

use brickyard_paging::{DEPTH_FORMAT, Gpu, Shader, TARGET_FORMAT, dispatch_workgroups, modules};
use glam::UVec2;
use rustc_hash::FxHashMap;

use super::{HDR_FORMAT, Lighting, ahead, exact::TILE, uploads::PIECE_WORDS};
use crate::{
    error::Result,
    voxels::{MAX_LEVELS, brick, cubes},
};

const GROUP: u32 = 8;

/// What a frame needs of its shader. Whatever it does not need costs nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Variant {
    pub(super) lighting: Lighting,
    pub(super) exact: bool,
    /// Whether blocks may be missing.
    pub(super) paged: bool,
    /// Whether the level changes along a ray.
    pub(super) levels: bool,
    pub(super) instances: bool,
    pub(super) glass: bool,
    pub(super) accumulates: bool,
    pub(super) hdr: bool,
    pub(super) depth: bool,
    pub(super) host_depth: bool,
}

pub(super) fn base_shader() -> Shader {
    let constants = [
        ("CUBES_SHIFT", cubes::CUBES_SHIFT),
        ("FIRST_RECORD", brick::FIRST_RECORD),
        ("GROUP", GROUP),
        ("MAX_LEVELS", MAX_LEVELS as u32),
        ("OFFSET_SHIFT", brick::OFFSET_SHIFT),
        ("PIECE_WORDS", PIECE_WORDS as u32),
        ("TILE", TILE),
        ("WIDTH_SHIFT", brick::WIDTH_SHIFT),
    ];
    let shader = modules!(
        Shader::default().with_srgb().count("MASK_WORDS", brick::MOST_MASK_WORDS),
        "world",
        [
            "exact",
            "frame",
            "instances",
            "interactive",
            "light",
            "material",
            "pixel",
            "scatter",
            "trace",
            "voxel",
            "walk"
        ]
    );
    constants.into_iter().fold(shader, |shader, (name, value)| shader.constant(name, format!("{value}u")))
}

impl Variant {
    pub(super) fn root(self) -> &'static str {
        if self.exact { "world::exact" } else { "world::interactive" }
    }

    pub(super) fn shader(self) -> Shader {
        let flags = [
            ("LIT", self.lighting != Lighting::None),
            ("FULL", self.lighting == Lighting::Presentation),
            ("EXACT", self.exact),
            ("PAGED", self.paged || self.exact),
            ("LEVELS", self.levels || self.paged || self.exact),
            ("INSTANCES", self.instances),
            ("GLASS", self.glass),
            ("ACCUMULATES", self.accumulates),
            ("HDR", self.hdr),
            ("DEPTH", self.depth),
            ("HOST_DEPTH", self.host_depth),
        ];
        flags.into_iter().fold(base_shader(), |shader, (name, value)| shader.flag(name, value))
    }
}

/// What a frame reads and writes. Those that its variant does not use are `None`.
pub(super) struct Bindings<'a> {
    pub(super) uniform: &'a wgpu::Buffer,
    pub(super) pool: &'a wgpu::Buffer,
    pub(super) marks: Option<&'a wgpu::Buffer>,
    /// What each pixel keeps from one pass to the next.
    pub(super) pixels: Option<&'a wgpu::Buffer>,
    pub(super) color: &'a wgpu::TextureView,
    pub(super) depth: Option<&'a wgpu::TextureView>,
    pub(super) host_depth: Option<&'a wgpu::TextureView>,
}

pub(super) struct Pipelines {
    compiled: FxHashMap<Variant, (wgpu::BindGroupLayout, wgpu::ComputePipeline)>,
    ahead: wgpu::Buffer,
}

impl Pipelines {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let (table, usage) = (ahead::table(), wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST);
        let ahead = gpu.buffer("bits ahead", size_of_val(&table[..]) as u64, usage);
        gpu.queue.write_buffer(&ahead, 0, bytemuck::cast_slice(&table));
        Self { compiled: FxHashMap::default(), ahead }
    }

    /// Encodes one pass over `size` pixels.
    pub(super) fn trace(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        variant: Variant,
        bindings: &Bindings,
        size: UVec2,
    ) -> Result<()> {
        let buffer = |kind, buffer| Some((kind, wgpu::Buffer::as_entire_binding(buffer?)));
        let texture = |kind, view| Some((kind, wgpu::BindingResource::TextureView(view?)));
        let bound = [
            buffer(Gpu::UNIFORM, Some(bindings.uniform)),
            buffer(Gpu::READ_ONLY, Some(bindings.pool)),
            buffer(Gpu::READ_ONLY, Some(bindings.pool)),
            buffer(Gpu::STORAGE, bindings.marks),
            buffer(Gpu::STORAGE, bindings.pixels),
            texture(Gpu::written(if variant.hdr { HDR_FORMAT } else { TARGET_FORMAT }), Some(bindings.color)),
            texture(Gpu::written(DEPTH_FORMAT), bindings.depth),
            texture(Gpu::LOADED, bindings.host_depth),
            buffer(Gpu::READ_ONLY, Some(&self.ahead)),
        ];
        let (layout, pipeline) = match self.compiled.entry(variant) {
            std::collections::hash_map::Entry::Occupied(known) => known.into_mut(),
            std::collections::hash_map::Entry::Vacant(place) => {
                let layout = gpu.layout("world", bound.iter().map(|binding| binding.as_ref().map(|(kind, _)| *kind)));
                let pipeline = variant.shader().pipeline(gpu, variant.root(), &[&layout])?;
                place.insert((layout, pipeline))
            }
        };
        let group = gpu.bind(layout, bound.map(|binding| binding.map(|(_, resource)| resource)));
        dispatch_workgroups(encoder, "trace world", pipeline, &[&group], (size + GROUP - 1) / GROUP);
        Ok(())
    }
}
