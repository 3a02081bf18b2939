//! Worlds, as the commands describe and convert them.

use std::path::Path;

use anyhow::{Context, Result};
use brickyard::{
    World,
    formats::display_name,
    native::OutputFile,
    world::{self, WorldOptions},
};
use serde_json::json;

use crate::{options::Reading, output};

fn open(reading: &Reading) -> Result<World> {
    world::open(&reading.input, &WorldOptions::with_ram(reading.ram())).with_context(|| display_name(&reading.input))
}

/// A generated world's voxels are counted only if they `must_be`, since that generates them all.
pub fn info(reading: &Reading, as_json: bool, must_be_counted: bool) -> Result<()> {
    let mut world = open(reading)?;
    let counted =
        must_be_counted.then(|| world.count_solid()).transpose().with_context(|| display_name(&reading.input))?;
    let bounds = if world.generator().is_some() { world.bounds() } else { world.occupied() };
    let (size, solid) = (bounds.size(), counted.or(world.statistics().solid_voxels));
    let (levels, instances) = (world.levels(), world.scenery.instances().count());
    let info = json!({
        "kind": "world",
        "shape": {"t": 1, "c": 1, "z": size.z, "y": size.y, "x": size.x},
        "dtype": "uint8",
        "spacing": {"z": 1.0, "y": 1.0, "x": 1.0},
        "unit": null,
        "levels": levels,
        "origin": {"z": bounds.min.z, "y": bounds.min.y, "x": bounds.min.x},
        "solid_voxels": solid,
        "instances": instances,
    });
    let lines = [
        ("kind", "world".into()),
        ("size", format!("{} x {} x {}, from {}", size.x, size.y, size.z, bounds.min)),
        ("levels", levels.to_string()),
        ("solid", solid.map_or("generated on demand; --stats counts them".into(), |count| format!("{count} voxels"))),
        ("instances", instances.to_string()),
    ];
    output::print(if as_json {
        info.to_string()
    } else {
        lines.map(|(name, value)| format!("{name:11}{value}")).join("\n")
    })
}

/// Writes a save, or a `.vox` file if that is how the output is named.
pub fn convert(reading: &Reading, path: &Path, may_replace: bool) -> Result<()> {
    let (file, is_vox) = OutputFile::for_world(path, &[&reading.input])?;
    anyhow::ensure!(may_replace || !path.exists(), "{}: it exists already; --overwrite replaces it", path.display());
    let context = || format!("{} to {}", display_name(&reading.input), path.display());
    file.write_world(&mut open(reading)?, is_vox).with_context(context)?.into_iter().for_each(output::note);
    Ok(())
}
