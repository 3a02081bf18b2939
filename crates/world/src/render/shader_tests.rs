//! Every variant of every shader is valid, translates for Metal and Direct3D, and lays out its structs as Rust does.

use brickyard_paging::{
    Shader, offsets,
    testing::{self, layout},
};

use super::{
    Lighting,
    exact::PIXEL_BYTES,
    pipelines::{Variant, base_shader},
    uniform::FrameUniform,
};

fn translate(shader: &Shader, root: &str) -> String {
    let source = shader.compose(root).unwrap_or_else(|error| panic!("{error}"));
    testing::translate(&source);
    source
}

/// Every way of tracing, with the choices of output spread over them.
#[test]
fn every_shader_translates_to_msl_and_hlsl() {
    translate(&base_shader(), "world::scatter");
    let lightings = [
        (Lighting::None, false),
        (Lighting::Shaded, false),
        (Lighting::Presentation, false),
        (Lighting::Presentation, true),
    ];
    for (turn, (lighting, glass)) in lightings.into_iter().enumerate() {
        for choice in 0..16 {
            let ([exact, paged, levels], instances) = ([0, 1, 2].map(|way| choice % 4 == way), choice & 4 != 0);
            let [accumulates, hdr, depth, host_depth] =
                [1, 2, 4, 8].map(|bit| !exact && (7 * choice + 5 * turn) & bit != 0);
            let variant =
                Variant { lighting, exact, paged, levels, instances, glass, accumulates, hdr, depth, host_depth };
            translate(&variant.shader(), variant.root());
        }
    }
}

#[test]
fn structs_have_the_same_layout_in_rust_and_wgsl() {
    let variant = Variant { exact: true, ..Variant::default() };
    let source = translate(&variant.shader(), variant.root());
    let frame = offsets! {
        FrameUniform:
        origin, footprint, origin_right, spread, origin_up, finest, direction, coarsest, direction_right, palette,
        direction_up, sample, sun, sun_radius, sun_color, fog, zenith, ambient_reach, horizon, exposure, clip_z, clip_w,
        background, trees, size, corner, lamps, lamp_count, samples, miss_depth, grids
    };
    assert_eq!(layout(&source, "Frame"), (size_of::<FrameUniform>(), frame));
    assert_eq!(layout(&source, "Progress").0 as u64, PIXEL_BYTES);
}
