//! Units of length, and the many ways to spell them.

/// OME-Zarr's name, the length in metres, and other spellings.
const UNITS: &[(&str, f64, &[&str])] = &[
    ("picometer", 1e-12, &["pm"]),
    ("angstrom", 1e-10, &["å", "a", "\\u00c5", "\\u212b"]),
    ("nanometer", 1e-9, &["nm"]),
    ("micrometer", 1e-6, &["um", "µm", "μm", "micron", "\u{fffd}m", "\\u00b5m"]),
    ("millimeter", 1e-3, &["mm"]),
    ("centimeter", 1e-2, &["cm"]),
    ("inch", 0.0254, &["in", "inches"]),
    ("meter", 1.0, &["m"]),
    ("kilometer", 1e3, &["km"]),
];

fn find(spelling: &str) -> Option<(&'static str, f64)> {
    let lower = spelling.trim().to_lowercase().replace("metre", "meter");
    let is = |name: &str| lower == name || (name.len() > 2 && lower.strip_suffix('s') == Some(name));
    UNITS.iter().find(|(name, _, others)| is(name) || others.iter().any(|other| is(other))).map(|unit| (unit.0, unit.1))
}

/// OME-Zarr's name for a unit. An unknown one is kept as it is, and pixels are no unit.
pub fn canonical(spelling: &str) -> Option<String> {
    let spelling = spelling.trim();
    let unitless = ["", "pixel", "pixels", "px", "voxel", "voxels"].contains(&spelling.to_lowercase().as_str());
    (!unitless).then(|| find(spelling).map_or(spelling, |unit| unit.0).into())
}

/// What turns a length in `from` into one in `to`; 1 unless both are known.
pub fn factor(from: Option<&str>, to: Option<&str>) -> f64 {
    from.and_then(find).zip(to.and_then(find)).map_or(1.0, |(from, to)| from.1 / to.1)
}

/// The length of a unit, if it is known.
pub fn metres(spelling: &str) -> Option<f64> {
    find(spelling).map(|unit| unit.1)
}
