//! sRGB, and means of it in linear light.

use std::sync::LazyLock;

use crate::Sample;

const FULL: f64 = u16::MAX as f64;

/// 16 bits of light keep all 8-bit values apart, so both directions are tables.
static LIGHT: LazyLock<[u32; 256]> =
    LazyLock::new(|| std::array::from_fn(|value| (decode(value as f64 / 255.0) * FULL).round() as u32));
static VALUE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let ends = (0..=u8::MAX).map(|value| (value, (decode((f64::from(value) + 0.5) / 255.0) * FULL).ceil() as usize));
    ends.fold(Vec::new(), |mut table, (value, end)| {
        table.resize(end.min(1 << 16), value);
        table
    })
});

/// The light that a value from 0 to 1 stands for.
pub fn decode(value: f64) -> f64 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

fn encode(light: f64) -> f64 {
    if light <= 0.04045 / 12.92 { light * 12.92 } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 }
}

/// The light of an 8-bit value, up to 65535.
pub fn light_of(value: u8) -> u32 {
    LIGHT[usize::from(value)]
}

/// The reverse of [`light_of`].
pub fn value_of(light: u32) -> u8 {
    VALUE[light.min(u16::MAX.into()) as usize]
}

pub(crate) fn mean_of_8_bits<T: Sample>() -> impl Fn([T; 8]) -> T {
    let (light, value) = (&*LIGHT, &VALUE[..]);
    move |block| {
        let sum: u32 = block.iter().map(|value| light[usize::from(value.to_i32() as u8)]).sum();
        T::from_i32(value[(sum as usize + 4) / 8].into())
    }
}

pub(crate) fn mean_of_16_bits<T: Sample>() -> impl Fn([T; 8]) -> T {
    static LIGHT: LazyLock<Vec<f32>> =
        LazyLock::new(|| (0..=u16::MAX).map(|value| decode(f64::from(value) / FULL) as f32).collect());
    let light = &LIGHT[..];
    move |block| {
        let sum: f64 = block.iter().map(|value| f64::from(light[value.to_i32() as usize])).sum();
        T::from_f64(encode(sum / 8.0) * FULL)
    }
}
