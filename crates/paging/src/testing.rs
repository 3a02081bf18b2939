//! What each renderer's tests do with its shaders. It needs no device.

use naga::{
    back::{hlsl, msl},
    valid::{Capabilities, ValidationFlags, Validator},
};

fn parse(source: &str) -> naga::Module {
    naga::front::wgsl::parse_str(source).unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)))
}

/// Validates WGSL with no capabilities, as a browser does, and translates it for Metal and Direct3D.
///
/// # Panics
/// If any of that fails.
pub fn translate(source: &str) {
    translate_with(source, Capabilities::empty());
}

/// As [`translate`], for a shader that is only used where the device has 16-bit formats.
///
/// # Panics
/// If any of that fails.
pub fn translate_with_16_bits(source: &str) {
    translate_with(source, Capabilities::STORAGE_TEXTURE_16BIT_NORM_FORMATS);
}

fn translate_with(source: &str, capabilities: Capabilities) {
    let module = parse(source);
    let info = Validator::new(ValidationFlags::all(), capabilities).validate(&module);
    let info = info.unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    let options = msl::Options { lang_version: (2, 1), ..Default::default() };
    let (_, metal) = msl::write_string(&module, &info, &options, &Default::default()).expect("it translates to MSL");
    let mut text = String::new();
    let direct3d = hlsl::Writer::new(&mut text, &Default::default(), &Default::default()).write(&module, &info, None);
    let direct3d = direct3d.expect("it translates to HLSL").entry_point_names;
    assert!(
        !direct3d.is_empty() && direct3d.iter().all(Result::is_ok) && metal.entry_point_names.iter().all(Result::is_ok)
    );
}

/// A struct's size, and its members' offsets.
///
/// # Panics
/// If there is no such struct.
pub fn layout(source: &str, name: &str) -> (usize, Vec<(String, usize)>) {
    let module = parse(source);
    let found = module.types.iter().find(|(_, ty)| ty.name.as_ref().is_some_and(|own| own.ends_with(name)));
    let Some(naga::TypeInner::Struct { members, span }) = found.map(|(_, ty)| &ty.inner) else {
        panic!("there is no struct {name}")
    };
    (
        *span as usize,
        members.iter().map(|member| (member.name.clone().unwrap_or_default(), member.offset as usize)).collect(),
    )
}

/// The offsets of these members of a Rust struct, as [`layout`] gives those of a WGSL one.
#[macro_export]
macro_rules! offsets {
    ($type:ty: $($member:ident),*) => {
        vec![$((stringify!($member).to_string(), std::mem::offset_of!($type, $member))),*]
    };
}
