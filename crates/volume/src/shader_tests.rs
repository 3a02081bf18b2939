//! Every variant of every shader is valid, translates for Metal and Direct3D, and lays out its structs as Rust does.

use brickyard_paging::{
    Shader, offsets, scatter_shader,
    testing::{layout, translate, translate_with_16_bits},
};
use brickyard_pyramid::PageShape;
use brickyard_streaming::{TexelFormat, TexelType};
use glam::{DVec3, UVec2};
use wgpu::Features;

use crate::{
    Camera, Channel, LabelStyle, Labels, Lighting, MAX_CHANNELS, Mode, Projection, View,
    canvas::ResolveUniform,
    exact::{RoundUniform, ray_bytes},
    pipelines::resolve_shader,
    uniform::{ChannelUniform, LevelUniform, StretchUniform, ViewUniform, VolumeUniform},
    variant::{Pass, Variant},
};

fn paging(part: TexelType, lanes: usize) -> Shader {
    Shader::paging(PageShape::cube(32), TexelFormat::new(part, lanes as u32), Features::empty())
}

fn composed(shader: &Shader, root: &str) -> String {
    shader.compose(root).unwrap()
}

fn view(channels: usize) -> View {
    let camera = Camera { eye: DVec3::ONE, target: DVec3::ZERO, up: DVec3::Y, fov_y: 30.0, height: None };
    View::new(UVec2::ONE, camera, vec![Channel::new(0, [0.0, 1.0]); channels])
}

/// Every mode with every style of labels, under many seeded choices of the other flags.
#[test]
fn every_shader_translates_to_msl_and_hlsl() {
    let texels = [TexelType::Unorm8, TexelType::Unorm16, TexelType::Float32];
    for (texel, flags) in texels.into_iter().cycle().zip(0..4) {
        translate(&composed(&paging(texel, 1 << (flags % 3)), "paging::gather"));
        let resolve = resolve_shader(paging(texel, 1 << (flags % 3)), flags & 1 == 1, flags & 2 == 2);
        translate(&composed(&resolve, "volume::resolve"));
    }
    for (part, lanes) in texels.into_iter().flat_map(|part| [1, 2, 4].map(|lanes| (part, lanes))) {
        let translate = if part == TexelType::Unorm16 { translate_with_16_bits } else { translate };
        translate(&composed(&scatter_shader(PageShape::cube(32), TexelFormat::new(part, lanes)), "paging::scatter"));
    }
    let mut state = 1u32;
    let mut pick = |count: usize| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 16) as usize % count
    };
    let modes = [Mode::Dvr, Mode::Mip, Mode::Minip, Mode::Mean, Mode::Iso, Mode::Slice, Mode::Pages];
    let styles = [None, Some(LabelStyle::Surface), Some(LabelStyle::Tint), Some(LabelStyle::Outline)];
    for (mode, style) in modes.into_iter().flat_map(|mode| styles.map(|style| (mode, style))).cycle().take(28 * 4) {
        let mut view = view([usize::from(style.is_none()), 2, 3, 3, MAX_CHANNELS][pick(5)]);
        (view.mode, view.labels) = (mode, style.map(|style| Labels::new(1, style)));
        view.lighting = [Lighting::None, Lighting::Shaded, Lighting::Presentation][pick(3)];
        (view.slice.thickness, view.slice.projection) = (pick(2) as f64, [Projection::Mean, Projection::Min][pick(2)]);
        (view.clip, view.camera.height) = (vec![view.slice.plane; pick(2)], [None, Some(1.0)][pick(2)]);
        let (gamma, volume) = (1.0 + pick(2) as f32, pick(3));
        view.channels.iter_mut().take(1).for_each(|channel| (channel.gamma, channel.volume) = (gamma, volume));
        let [exact, lockstep, jitter, host_depth, depth] = [(); 5].map(|()| pick(2) == 1);
        let (presentation, surface) = (view.has_shadows(), view.has_shadows() || depth);
        let pass = Pass {
            exact,
            lockstep,
            by_hand: exact && lockstep,
            snapped: exact && !lockstep,
            jitter,
            host_depth,
            deferred: surface || jitter,
            surface,
            presentation,
            secondary: false,
        };
        let lanes = if crate::layers::shown_volumes(&view).len() == 1 && style.is_none() { 1 << pick(3) } else { 1 };
        let variant = Variant::new(&view, lanes, pass);
        for variant in [presentation.then(|| variant.secondary()), Some(variant)].iter().flatten() {
            translate(&composed(&variant.shader(paging(texels[pick(3)], lanes)), variant.root()));
        }
    }
}

#[test]
fn structs_have_the_same_layout_in_rust_and_wgsl() {
    let base = || paging(TexelType::Unorm8, 1);
    let exact = |channels| {
        let variant = Variant::new(&view(channels), 1, Pass { exact: true, ..Pass::default() });
        composed(&variant.shader(base()), variant.root())
    };
    let module = exact(3);
    let view = offsets!(ViewUniform: background, slice, size, origin, corner, pixel, host_depths, magnification,
        first_stretch, last_stretch, top_stretch, sample, plane_count, half_thickness, height, reach, planes, channels,
        volumes, stretches, levels);
    assert_eq!(layout(&module, "View"), (size_of::<ViewUniform>(), view));
    let level = offsets!(LevelUniform: eye, on_the_way, per_voxel, root_height, base_page, number, last_page, roots);
    assert_eq!(layout(&module, "Level"), (size_of::<LevelUniform>(), level));
    let channel = offsets!(ChannelUniform: color, density, low, high, gain, threshold, gamma, mapped, curved);
    assert_eq!(layout(&module, "Channel"), (size_of::<ChannelUniform>(), channel));
    let volume = offsets!(VolumeUniform: right, top_level, up, clipped, forward, box_low, box_high);
    assert_eq!(layout(&module, "Volume"), (size_of::<VolumeUniform>(), volume));
    let stretch = offsets!(StretchUniform: step, near, far, voxel, levels);
    assert_eq!(layout(&module, "Stretch"), (size_of::<StretchUniform>(), stretch));
    assert_eq!(layout(&module, "Round").1, offsets!(RoundUniform: resume, quota, lookahead));
    for channels in 1..5 {
        assert_eq!(layout(&exact(channels), "Progress").0 as u64, ray_bytes(channels));
    }
    let resolve = offsets!(ResolveUniform: background, traced, size, weight, follow, unit, straight, faint, infinity);
    let module = composed(&resolve_shader(base(), false, false), "volume::resolve");
    assert_eq!(layout(&module, "Resolve"), (size_of::<ResolveUniform>(), resolve));
}
