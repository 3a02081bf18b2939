//! Composes shaders from WGSL files that import each other.

use std::collections::BTreeMap;

use brickyard_pyramid::PageShape;
use brickyard_streaming::{CELL, CELL_REACH, TexelFormat};
use glam::{UVec2, UVec3};
use wesl::{ModulePath, VirtualResolver, Wesl};

use crate::{Gpu, PagingError, atlas, feedback, plan, ruler, table, unroll::unroll};

/// The modules, constants and `@if` flags from which a shader is composed.
///
/// Modules are named like `paging::table`, and imported as `package::paging::table`. Values that Rust and WGSL
/// share are given here once, and imported from `package::constants`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shader {
    modules: Vec<(&'static str, &'static str)>,
    constants: BTreeMap<&'static str, String>,
    counts: Vec<(&'static str, usize)>,
    flags: Vec<(&'static str, bool)>,
}

impl Shader {
    /// The paging modules, for such pages on a device with these features.
    pub fn paging(shape: PageShape, texel: TexelFormat, features: wgpu::Features) -> Self {
        let (_, sample_type) = atlas::format(texel, features);
        let vector = |vector: UVec3| format!("vec3u({}, {}, {})", vector.x, vector.y, vector.z);
        Self::default()
            .module("paging::table", include_str!("shader/table.wgsl"))
            .module("paging::atlas", include_str!("shader/atlas.wgsl"))
            .module("paging::sheets", include_str!("shader/sheets.wgsl"))
            .constant("CACHE_GROUP", 0)
            .constant("WORKGROUP", format!("vec2u({}, {})", WORKGROUP.x, WORKGROUP.y))
            .module("paging::palette", include_str!("shader/palette.wgsl"))
            .module("paging::gather", include_str!("shader/gather.wgsl"))
            .constant("PAGE", vector(shape.size))
            .constant("BORDER", vector(shape.border))
            .constant("FAN", vector(plan::fan(shape)))
            .constant("CELLS", vector(plan::cell_grid(shape)))
            .constant("CELL", format!("{CELL}.0"))
            .constant("CELL_REACH", format!("{CELL_REACH:?}"))
            .constant("TEXEL_UNIT", format!("{:?}", texel.part.unit()))
            .count("LANES", texel.lanes as usize)
            .constant("NODE_BIT", format!("{}u", table::NODE_BIT))
            .constant("SLOT_BIT", format!("{}u", table::SLOT_BIT))
            .constant("GATHER_GROUP", feedback::GATHER_GROUP)
            .flag("SNAPPED", false)
            .flag("FILTERED", sample_type == wgpu::TextureSampleType::Float { filterable: true })
            .flag("WHOLE_NUMBERS", sample_type == wgpu::TextureSampleType::Uint)
            .constant("RULER_SIDE", ruler::RULER_SIDE)
            .flag("WIDE", texel.lanes > 1)
            .flag("FOUR_LANES", texel.lanes == 4)
    }

    /// Adds a module.
    pub fn module(mut self, name: &'static str, source: &'static str) -> Self {
        self.modules.push((name, source));
        self
    }

    /// Adds the module `paging::srgb`, which needs no cache.
    pub fn with_srgb(self) -> Self {
        self.module("paging::srgb", include_str!("shader/srgb.wgsl"))
    }

    /// Sets a constant, whose value prints as WGSL. `CACHE_GROUP` is the index of the cache's bind group, and is 0.
    pub fn constant(mut self, name: &'static str, value: impl std::fmt::Display) -> Self {
        self.constants.insert(name, value.to_string());
        self
    }

    /// Adds a constant over which loops are unrolled.
    pub fn count(mut self, name: &'static str, count: usize) -> Self {
        self.counts.push((name, count));
        self.constant(name, format_args!("{count}u"))
    }

    /// Sets a flag for `@if`.
    pub fn flag(mut self, name: &'static str, value: bool) -> Self {
        self.flags.push((name, value));
        self
    }

    /// Plain WGSL for the module `root` and all that it uses.
    ///
    /// # Errors
    /// If a module does not parse, or an import or flag is unknown.
    pub fn compose(&self, root: &str) -> Result<String, PagingError> {
        self.library(root, &[])
    }

    /// As [`Self::compose`], for a module that has no entry point. It keeps these functions under their own names.
    ///
    /// # Errors
    /// As for [`Self::compose`].
    pub fn library(&self, root: &str, functions: &[&str]) -> Result<String, PagingError> {
        let constants: String =
            self.constants.iter().map(|(name, value)| format!("const {name} = {value};\n")).collect();
        let invalid = |error: &dyn std::fmt::Display| PagingError::Shader(error.to_string());
        let path = |name: &str| format!("package::{name}").parse::<ModulePath>().map_err(|error| invalid(&error));
        let mut resolver = VirtualResolver::new();
        for &(name, source) in self.modules.iter().chain(&[("constants", constants.as_str())]) {
            resolver.add_module(path(name)?, source.into());
        }
        let mut compiler = Wesl::new_barebones().set_custom_resolver(resolver);
        compiler.use_imports(true).use_condcomp(true).use_stripping(true).set_mangler(wesl::ManglerKind::Escape);
        compiler.set_features(self.flags.iter().copied()).set_missing_feature_behavior(wesl::Feature::Error);
        if !functions.is_empty() {
            compiler.keep_declarations(functions.iter().map(|&name| name.into()).collect());
        }
        let mut composed = compiler.compile(&path(root)?).map_err(|error| invalid(&error))?.syntax;
        // Modules come in no fixed order, and a driver's cache of shaders only knows a text that it has seen.
        composed.global_declarations.sort_by_cached_key(ToString::to_string);
        unroll(&mut composed, &self.counts);
        Ok(composed.to_string())
    }

    /// The module `root`, compiled.
    ///
    /// # Errors
    /// As for [`Self::compose`].
    pub fn compile(&self, gpu: &Gpu, root: &str) -> Result<wgpu::ShaderModule, PagingError> {
        let descriptor = wgpu::ShaderModuleDescriptor {
            label: Some(root),
            source: wgpu::ShaderSource::Wgsl(self.compose(root)?.into()),
        };
        #[expect(unsafe_code, reason = "injected loop counters and index clamps slow the inner loops")]
        // SAFETY: every loop advances a sample index that is bounded and far below 2²⁴, and every index comes from
        // the table that this crate writes, or from a position that is clamped first.
        Ok(unsafe { gpu.device.create_shader_module_trusted(descriptor, wgpu::ShaderRuntimeChecks::unchecked()) })
    }

    /// The compute pipeline of the module `root`, which has one entry point.
    ///
    /// # Errors
    /// As for [`Self::compose`].
    pub fn pipeline(
        &self,
        gpu: &Gpu,
        root: &str,
        groups: &[&wgpu::BindGroupLayout],
    ) -> Result<wgpu::ComputePipeline, PagingError> {
        let module = self.compile(gpu, root)?;
        let groups: Vec<_> = groups.iter().copied().map(Some).collect();
        let layout =
            wgpu::PipelineLayoutDescriptor { label: Some(root), bind_group_layouts: &groups, immediate_size: 0 };
        Ok(gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(root),
            layout: Some(&gpu.device.create_pipeline_layout(&layout)),
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        }))
    }
}

/// Adds `shader/NAME.wgsl` beside the calling file to a [`Shader`], as `PACKAGE::NAME`, for each name.
#[macro_export]
macro_rules! modules {
    ($shader:expr, $package:literal, [$($name:literal),* $(,)?]) => {
        $shader$(.module(concat!($package, "::", $name), include_str!(concat!("shader/", $name, ".wgsl"))))*
    };
}

/// The pixels of a workgroup, which shaders import as `WORKGROUP`.
const WORKGROUP: UVec2 = UVec2::new(16, 8);

/// Encodes a compute pass with a thread for each of so many pixels.
pub fn dispatch(
    encoder: &mut wgpu::CommandEncoder,
    label: &str,
    pipeline: &wgpu::ComputePipeline,
    groups: &[&wgpu::BindGroup],
    pixels: UVec2,
) {
    dispatch_workgroups(encoder, label, pipeline, groups, (pixels + WORKGROUP - 1) / WORKGROUP);
}

/// Encodes a compute pass of so many workgroups.
pub fn dispatch_workgroups(
    encoder: &mut wgpu::CommandEncoder,
    label: &str,
    pipeline: &wgpu::ComputePipeline,
    groups: &[&wgpu::BindGroup],
    workgroups: UVec2,
) {
    let mut pass =
        encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: Some(label), timestamp_writes: None });
    pass.set_pipeline(pipeline);
    groups.iter().zip(0..).for_each(|(&group, index)| pass.set_bind_group(index, group, &[]));
    pass.dispatch_workgroups(workgroups.x, workgroups.y, 1);
}
