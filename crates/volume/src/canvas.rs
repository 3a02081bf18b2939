//! The textures between the rays and the picture, where there is more to a pixel than one ray.

use brickyard_paging::{Gpu, PagingError, dispatch};
use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec4};
use wgpu::{BindingResource, TextureFormat, TextureView};

use crate::{
    renderer::{Outputs, Prepared},
    variant::Pass,
};

pub(crate) const LIGHT_FORMAT: TextureFormat = TextureFormat::Rgba16Float;
pub(crate) const SURFACE_FORMAT: TextureFormat = TextureFormat::Rgba32Float;
pub(crate) const HISTORY_FORMAT: TextureFormat = TextureFormat::Rgba32Uint;

/// `Resolve` in `resolve.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ResolveUniform {
    pub(crate) background: Vec4,
    pub(crate) traced: UVec2,
    pub(crate) size: UVec2,
    pub(crate) weight: f32,
    pub(crate) follow: f32,
    pub(crate) unit: f32,
    pub(crate) straight: u32,
    pub(crate) faint: u32,
    /// WGSL has no way to write it.
    pub(crate) infinity: u32,
    padding: UVec2,
}

impl ResolveUniform {
    /// For a picture of one sample.
    pub(crate) fn new(prepared: &Prepared<'_>, traced: UVec2, size: UVec2) -> Self {
        let (background, unit) = (prepared.layers.view.background.into(), prepared.layers.unit() as f32);
        Self {
            background,
            traced,
            size,
            weight: 1.0,
            follow: 1.0,
            unit,
            infinity: f32::INFINITY.to_bits(),
            ..Self::zeroed()
        }
    }
}

pub(crate) struct Canvas {
    size: UVec2,
    glow: TextureView,
    surfaces: Option<TextureView>,
    /// The light that shadows can take away, and what the secondary rays met.
    shadows: Option<[TextureView; 2]>,
    /// The one to read first.
    history: [TextureView; 2],
    uniform: wgpu::Buffer,
}

impl Canvas {
    /// Makes `kept` fit a pass. It keeps its history unless the size has changed.
    pub(crate) fn fit<'a>(kept: &'a mut Option<Self>, gpu: &Gpu, size: UVec2, pass: Pass) -> &'a mut Self {
        let texture = |label, size, format| gpu.texture(label, size, format).create_view(&Default::default());
        kept.take_if(|canvas| canvas.size != size);
        let canvas = kept.get_or_insert_with(|| Self {
            size,
            glow: texture("glow", size, LIGHT_FORMAT),
            surfaces: None,
            shadows: None,
            history: [(); 2].map(|()| texture("history", size, HISTORY_FORMAT)),
            uniform: gpu.uniform::<ResolveUniform>("resolve"),
        });
        if pass.surface {
            canvas.surfaces.get_or_insert_with(|| texture("surfaces", size, SURFACE_FORMAT));
        }
        if pass.presentation {
            canvas
                .shadows
                .get_or_insert_with(|| [1, 2].map(|rows| texture("shadows", size * UVec2::new(1, rows), LIGHT_FORMAT)));
        }
        canvas
    }

    /// What a pass writes and reads.
    pub(crate) fn outputs<'a>(&'a self, pass: Pass, host_depth: Option<&'a TextureView>) -> Outputs<'a> {
        match (&self.shadows, pass.secondary) {
            (Some([_, occlusion]), true) => Outputs { given: self.surfaces.as_ref(), ..Outputs::new(occlusion) },
            (shadows, _) => Outputs {
                picture: &self.glow,
                surfaces: self.surfaces.as_ref().filter(|_| pass.surface),
                sunlight: shadows.as_ref().filter(|_| pass.presentation).map(|[sunlight, _]| sunlight),
                given: host_depth,
            },
        }
    }

    /// Encodes the pass that makes a picture, and its depths if they are wanted, of what `pass` left.
    pub(crate) fn resolve(
        &mut self,
        prepared: &mut Prepared<'_>,
        encoder: &mut wgpu::CommandEncoder,
        (pass, uniform): (Pass, ResolveUniform),
        (picture, depth): (&TextureView, Option<&TextureView>),
    ) -> Result<(), PagingError> {
        let gpu = prepared.gpu;
        let pipeline = prepared.pipelines.resolve(gpu, prepared.cache, pass.presentation, depth.is_some())?;
        gpu.queue.write_buffer(&self.uniform, 0, bytemuck::bytes_of(&uniform));
        let shadows = |which: usize| self.shadows.as_ref().filter(|_| pass.presentation).map(|both| &both[which]);
        let always = [&self.glow, &self.history[0], &self.history[1], picture].map(Some);
        let textures = always.into_iter().chain([shadows(0), shadows(1), depth.and(self.surfaces.as_ref()), depth]);
        let textures = textures.map(|texture| texture.map(BindingResource::TextureView));
        let group = gpu.bind(&pipeline.layout, [Some(self.uniform.as_entire_binding())].into_iter().chain(textures));
        dispatch(encoder, "resolve volume", &pipeline.pipeline, &[&group], uniform.size);
        self.history.reverse();
        Ok(())
    }
}
