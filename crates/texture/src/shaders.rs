//! The shaders, and what they are composed with.

use brickyard_paging::{MAX_CHANNELS, PagingError, Shader, modules};

use crate::{Filter, Wrap, directory::MAX_LEVELS, image::pass::RAMP};

/// Without `hardware` it filters in the shader, which gives the same bits in every slot.
pub(crate) fn with_modules(paging: Shader, hardware: bool) -> Shader {
    let paging = if hardware { paging } else { paging.flag("FILTERED", false) };
    modules!(paging.with_srgb(), "textures", ["display", "fetch", "image", "library", "mesh", "present", "sample"])
        .flag("DRIVERS_LOD", false)
        .constant("MAX_LEVELS", MAX_LEVELS)
        .constant("MAX_CHANNELS", MAX_CHANNELS)
        .constant("RAMP", RAMP)
        .constant("REPEAT", Wrap::Repeat as u32)
        .constant("MIRROR", Wrap::Mirror as u32)
        .constant("NEAREST", Filter::Nearest as u32)
        .constant("BILINEAR", Filter::Bilinear as u32)
        .constant("ANISOTROPIC", Filter::Anisotropic as u32)
}

pub(crate) fn library(paging: Shader, group: u32) -> Result<String, PagingError> {
    let functions = ["sample_virtual", "sample_virtual_level", "sample_virtual_texels"];
    // A host's virtual textures lie beside its ordinary ones, and should be exactly as sharp.
    with_modules(paging, true)
        .flag("DRIVERS_LOD", true)
        .constant("CACHE_GROUP", group)
        .library("textures::library", &functions)
}

#[cfg(test)]
mod tests {
    use brickyard_paging::{
        offsets,
        testing::{layout, translate},
    };
    use brickyard_pyramid::{PageShape, SampleType};

    use super::*;
    use crate::{
        Storage,
        directory::{LevelRecord, TextureRecord},
        image::pass::ImageUniform,
    };

    fn paging(storage: Storage) -> Shader {
        Shader::paging(
            PageShape { size: [128, 128, 1].into(), border: [2, 2, 0].into() },
            storage.format(),
            wgpu::Features::empty(),
        )
    }

    #[test]
    fn every_shader_translates_to_msl_and_hlsl() {
        let host = "@fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
            return sample_virtual(0, uv, uv, uv) + sample_virtual_level(1, uv, 2) + sample_virtual_texels(2, vec2i(), uv, uv, uv); }";
        for storage in [Storage::Rgba8, Storage::Channels(1, SampleType::U16), Storage::Channels(2, SampleType::F32)] {
            translate(&(library(paging(storage), 3).unwrap() + host));
            for (root, flag) in ["image", "mesh", "present"].into_iter().flat_map(|root| [(root, false), (root, true)])
            {
                let shader = with_modules(paging(storage), flag).flag("COLOR", flag).count("LAYERS", 2);
                translate(&shader.compose(&format!("textures::{root}")).unwrap());
            }
        }
    }

    #[test]
    fn a_shader_is_composed_to_the_same_text_every_time() {
        let compose = || library(paging(Storage::Rgba8), 0).unwrap();
        assert_eq!([(); 8].map(|()| compose()), [(); 8].map(|()| compose()));
    }

    #[test]
    fn structs_have_the_same_layout_in_rust_and_wgsl() {
        let source = with_modules(paging(Storage::Rgba8), false)
            .flag("COLOR", false)
            .count("LAYERS", 1)
            .compose("textures::image")
            .unwrap();
        assert_eq!(
            layout(&source, "Texture"),
            (
                size_of::<TextureRecord>(),
                offsets!(TextureRecord: low, gain, size, wrap, last, top, srgb, filtering, bias, levels)
            )
        );
        assert_eq!(
            layout(&source, "Level"),
            (
                size_of::<LevelRecord>(),
                offsets!(LevelRecord: root, height, last_page, per_texel, shift, lod, on_the_way)
            )
        );
        assert_eq!(
            layout(&source, "Image"),
            (size_of::<ImageUniform>(), offsets!(ImageUniform: frame, origin, offset, step, channels, gammas))
        );
    }
}
