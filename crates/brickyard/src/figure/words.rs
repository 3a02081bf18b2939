//! How lengths, numbers and directions are marked.

use brickyard_pyramid::{Space, units};
use glam::{DVec3, Vec2, vec2};

use crate::{View, source::Metadata};

const SYMBOLS: [(&str, &str); 5] =
    [("angstrom", "Å"), ("nanometer", "nm"), ("micrometer", "µm"), ("millimeter", "mm"), ("meter", "m")];

/// That of a unit, if it has one, and otherwise its name.
pub fn symbol(unit: &str) -> &str {
    SYMBOLS.into_iter().find(|(name, _)| *name == unit).map_or(unit, |(_, symbol)| symbol)
}

/// The longest of 1, 2 or 5 times a power of ten that is no longer than `most`.
pub fn round_length(most: f64) -> f64 {
    let decade = 10f64.powf(most.log10().floor());
    [5.0, 2.0].map(|step| step * decade).into_iter().find(|&length| length <= most).unwrap_or(decade)
}

/// A physical length of an input, in the largest unit that leaves the number at least 1.
pub fn with_unit(length: f64, input: &Metadata) -> String {
    let Some(unit) = input.unit.as_deref() else {
        let steps = if input.extent().z == 1 { "pixels" } else { "voxels" };
        return format!("{} {}", number(length), if input.spacing() == DVec3::ONE { steps } else { "units" });
    };
    let converted = SYMBOLS.map(|(name, symbol)| (length * units::factor(Some(unit), Some(name)), symbol));
    // Structural biologists stay with the ångström.
    let offered = if unit == "angstrom" { &converted[..1] } else { &converted[1..] };
    let known = offered
        .iter()
        .rfind(|(length, _)| *length > 0.999)
        .or(offered.first())
        .filter(|_| units::metres(unit).is_some());
    let (length, symbol) = known.copied().unwrap_or((length, unit));
    format!("{} {symbol}", number(length))
}

/// To four significant digits, or as a whole number if that has more.
pub fn number(value: f64) -> String {
    let rounded: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    match rounded.abs() {
        1e3..1e7 => format!("{value:.0}"),
        0.0 | 1e-3..1e3 => rounded.to_string(),
        _ => format!("{rounded:e}"),
    }
}

/// The name of each direction of the input that is worth marking, and where a unit step along it leads in the picture.
pub fn directions(view: &View, input: &Metadata) -> impl Iterator<Item = (&'static str, Vec2)> {
    let [right, up, _] = view.camera.basis();
    let names = if input.space == Space::Anatomical {
        [["R", "L"], ["A", "P"], ["S", "I"]]
    } else {
        [["x", ""], ["y", ""], ["z", ""]]
    };
    let all = DVec3::AXES.into_iter().zip(names).flat_map(move |(axis, names)| {
        // They turn with the input, so that left stays its left.
        let axis = view.placement(0).transform.transform_vector3(axis).normalize();
        let along = vec2(axis.dot(right) as f32, -axis.dot(up) as f32);
        names.into_iter().zip([along, -along])
    });
    // One that points at the viewer would only blot the others.
    all.filter(|(name, along)| !name.is_empty() && along.length() > 0.2)
}
