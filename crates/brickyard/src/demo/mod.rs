//! Data that is computed on demand, at any size.

mod gyroid;
mod landscape;
mod relief;
mod shapes;
mod solids;

use std::sync::Arc;

use brickyard_pyramid::{Source, SourceError};

use self::{landscape::Map, shapes::SHAPES};

pub(crate) const PREFIX: &str = "demo:";
const MAP: &str = "map";
const TERRAIN: &str = "terrain";
pub(crate) const FOREST: &str = "forest";
const SIDES: std::ops::RangeInclusive<u32> = 16..=1 << 20;

fn refuse(spec: &str, cause: String) -> SourceError {
    SourceError::new(format!("{PREFIX}{spec}"), cause)
}

fn name_of(spec: &str) -> &str {
    spec.split_once(':').map_or(spec, |(name, _)| name)
}

fn side_of(spec: &str, default: u32) -> Result<u32, SourceError> {
    let side =
        spec.split_once(':').map_or(Some(default), |(_, side)| side.parse().ok()).filter(|side| SIDES.contains(side));
    side.ok_or_else(|| {
        refuse(spec, format!("its size must be a whole number from {} to {}", SIDES.start(), SIDES.end()))
    })
}

/// Opens `NAME` or `NAME:SIDE`.
pub(crate) fn open(spec: &str) -> Result<Arc<dyn Source>, SourceError> {
    match (name_of(spec), SHAPES.iter().find(|shape| shape.name == name_of(spec))) {
        (_, Some(shape)) => Ok(solids::open(shape, side_of(spec, 1024)?)),
        (MAP, _) => Ok(Arc::new(Map::new(side_of(spec, *SIDES.end())?))),
        (TERRAIN | FOREST, _) => Err(refuse(spec, "it is neither a volume nor an image".into())),
        _ => {
            let names = SHAPES
                .iter()
                .map(|shape| shape.name)
                .chain([MAP, TERRAIN, FOREST])
                .map(|name| format!("{PREFIX}{name}"));
            Err(refuse(spec, format!("there is no such demo; there are {}", names.collect::<Vec<_>>().join(", "))))
        }
    }
}

#[cfg(feature = "formats")]
pub(crate) fn is_mesh(spec: &str) -> bool {
    name_of(spec) == TERRAIN
}

#[cfg(feature = "formats")]
pub(crate) fn open_mesh(spec: &str) -> Result<crate::texture::Mesh, SourceError> {
    match is_mesh(spec) {
        true => Ok(landscape::terrain(side_of(spec, 1 << 16)?)),
        false => Err(refuse(spec, format!("it is no mesh; {PREFIX}{TERRAIN} is"))),
    }
}
