//! Every variant of every shader is valid, translates for Metal and Direct3D, and lays out its structs as Rust does.

use std::mem::offset_of;

use brickyard_paging::Shader;
use brickyard_pyramid::PageShape;
use brickyard_streaming::TexelType;
use naga::{
    back::{hlsl, msl},
    valid::{Capabilities, ValidationFlags, Validator},
};
use wgpu::Features;

use crate::{
    MAX_CHANNELS, Mode,
    exact::{TileUniform, ray_bytes},
    pipelines::Variant,
    uniform::{ChannelUniform, LevelUniform, ViewUniform},
};

fn paging(texel: TexelType, features: Features) -> Shader {
    Shader::paging(PageShape::cube(32), texel, features)
}

fn parse(shader: &Shader, root: &str) -> naga::Module {
    let source = shader.compose(root).unwrap();
    naga::front::wgsl::parse_str(&source).unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)))
}

/// With no capabilities, as in a browser.
fn translate(module: &naga::Module) {
    let info = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(module).unwrap();
    let options = msl::Options { lang_version: (2, 1), ..Default::default() };
    let (metal, translated) = msl::write_string(module, &info, &options, &Default::default()).unwrap();
    assert!(metal.contains("kernel void") && translated.entry_point_names.iter().all(Result::is_ok));
    let mut direct3d = String::new();
    let written = hlsl::Writer::new(&mut direct3d, &Default::default(), &Default::default()).write(module, &info, None);
    assert!(written.unwrap().entry_point_names.iter().all(Result::is_ok) && direct3d.contains("numthreads"));
}

#[test]
fn every_shader_translates_to_msl_and_hlsl() {
    let filters = [
        (TexelType::Unorm8, Features::empty()),
        (TexelType::Unorm16, Features::empty()),
        (TexelType::Float32, Features::empty()),
    ];
    for (texel, features) in filters {
        translate(&parse(&paging(texel, features), "paging::gather"));
        for (mode, shaded) in [(Mode::Dvr, false), (Mode::Dvr, true), (Mode::Mip, false)] {
            for (exact, lockstep) in [(false, false), (false, true), (true, false), (true, true)] {
                for channels in [1, MAX_CHANNELS] {
                    let variant = Variant { exact, lockstep, mode, shaded, channels };
                    translate(&parse(&variant.shader(paging(texel, features)), variant.root()));
                }
            }
        }
    }
}

/// A struct's size, and its members' offsets.
fn layout(module: &naga::Module, name: &str) -> (usize, Vec<(String, usize)>) {
    let (_, found) =
        module.types.iter().find(|(_, ty)| ty.name.as_ref().is_some_and(|own| own.ends_with(name))).unwrap();
    let naga::TypeInner::Struct { members, span } = &found.inner else { panic!("{name} is not a struct") };
    (*span as usize, members.iter().map(|member| (member.name.clone().unwrap(), member.offset as usize)).collect())
}

macro_rules! offsets {
    ($type:ty: $($member:ident),*) => { vec![$((stringify!($member).to_string(), offset_of!($type, $member))),*] };
}

#[test]
fn structs_have_the_same_layout_in_rust_and_wgsl() {
    let variant = Variant { exact: true, lockstep: true, mode: Mode::Dvr, shaded: true, channels: 3 };
    let module = parse(&variant.shader(paging(TexelType::Unorm8, Features::empty())), variant.root());
    let view = offsets!(ViewUniform: right, pixel, up, first_level, forward, last_level, box_low, top_level, box_high,
        background, size, channels, levels);
    assert_eq!(layout(&module, "View"), (size_of::<ViewUniform>(), view));
    let level =
        offsets!(LevelUniform: eye, step, per_voxel, root_height, base_page, near, last_page, far, on_the_way, roots);
    assert_eq!(layout(&module, "Level"), (size_of::<LevelUniform>(), level));
    let channel = offsets!(ChannelUniform: color, density, low, high, gain);
    assert_eq!(layout(&module, "Channel"), (size_of::<ChannelUniform>(), channel));
    assert_eq!(layout(&module, "Tile").1, offsets!(TileUniform: origin, size, resume, quota, lookahead));
    assert_eq!(layout(&module, "Progress").0 as u64, ray_bytes(3));
}
