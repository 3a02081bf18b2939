//! Materials, to and from `MATL` and the older `MATT` chunks.

use super::chunks::{Attributes, Fields};
use crate::{Material, error::Result};

/// The emission at a weight of 1 and no flux. Each step of flux doubles it.
const GLOW: f32 = 2.0;

/// A material keeps the numbers of types that it once had, so only those of its own count.
pub(super) fn from_attributes(attributes: &Attributes) -> Material {
    let number = |names: &[&str]| names.iter().find_map(|name| attributes.get(*name)?.parse::<f32>().ok());
    let is = |kinds: &[&str]| attributes.get("_type").is_some_and(|kind| kinds.contains(&kind.as_str()));
    let weight = |kinds: &[&str], names: &[&str]| {
        number(names).or(number(&["_weight"]).filter(|_| is(&kinds[..1]))).filter(|_| is(kinds)).unwrap_or(0.0)
    };
    let material = Material {
        color: [0; 3],
        emission: GLOW * weight(&["_emit"], &["_emit"]) * number(&["_flux"]).unwrap_or(0.0).exp2(),
        metal: weight(&["_metal", "_blend"], &["_metal"]),
        glass: weight(&["_glass", "_blend", "_media"], &["_trans", "_alpha"]),
        roughness: number(&["_rough"]).unwrap_or(0.1),
    };
    material.tamed()
}

pub(super) fn from_old_chunk(fields: &mut Fields) -> Result<Material> {
    let kind = ["_diffuse", "_metal", "_glass", "_emit"].get(fields.count()?).copied().unwrap_or_default();
    let weight = f32::from_bits(fields.int()? as u32);
    Ok(from_attributes(&[("_type".into(), kind.into()), ("_weight".into(), weight.to_string())].into()))
}

/// Also says whether something is lost: the format has no material that glows and is metal or glass too.
pub(super) fn to_attributes(material: Material) -> (Vec<(&'static str, String)>, bool) {
    let Material { emission, metal, glass, roughness, .. } = material.tamed();
    let flux = (emission / GLOW).log2().ceil().max(0.0);
    let (kind, numbers) = match (emission > 0.0, metal > 0.0, glass > 0.0) {
        (true, ..) => ("_emit", vec![("_emit", emission / GLOW / flux.exp2()), ("_flux", flux)]),
        (_, true, true) => ("_blend", vec![("_metal", metal), ("_trans", glass), ("_alpha", glass)]),
        (_, true, _) => ("_metal", vec![("_metal", metal)]),
        (.., true) => ("_glass", vec![("_trans", glass), ("_alpha", glass)]),
        _ => ("_diffuse", Vec::new()),
    };
    let numbers = numbers.into_iter().chain([("_rough", roughness)]).map(|(name, value)| (name, value.to_string()));
    ([("_type", kind.into())].into_iter().chain(numbers).collect(), emission > 0.0 && metal + glass > 0.0)
}
