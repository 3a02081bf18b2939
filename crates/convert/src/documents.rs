//! The `zarr.json` of each level and of the image.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use brickyard_formats::zarr_extension::{ATTRIBUTE, array_attribute, group_attribute};
use brickyard_pyramid::{Metadata, Read, Reduction, Region, Sample, with_samples};
use glam::{DAffine3, DMat3, DVec3, UVec3};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::{
    Result, codec,
    error::At,
    input::{Input, open_level},
    plan::Plan,
};

pub fn write_array(plan: &Plan, index: usize, store: &Path) -> Result<()> {
    let (metadata, level) = (&plan.metadata, &plan.levels[index]);
    let sharding = json!({
        "chunk_shape": plan.along_axes(1, 1, level.chunk.into()),
        "codecs": codec::metadata(metadata.sample_type.bytes()),
        "index_codecs": [{"name": "bytes", "configuration": {"endian": "little"}}, {"name": "crc32c"}],
        "index_location": "end",
    });
    let document = json!({
        "zarr_format": 3,
        "node_type": "array",
        "shape": plan.along_axes(metadata.times, metadata.channels.len() as u32, level.extent.into()),
        "dimension_names": plan.along_axes("t", "c", ["x", "y", "z"]),
        "data_type": metadata.sample_type.name(),
        "fill_value": 0,
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": plan.along_axes(1, 1, level.shard.into())}},
        "chunk_key_encoding": {"name": "default", "configuration": {"separator": "/"}},
        "codecs": [{"name": "sharding_indexed", "configuration": sharding}],
        "attributes": {ATTRIBUTE: array_attribute()},
    });
    write(&store.join(&level.name), &document)
}

/// The levels must be complete.
pub fn write_group(plan: &Plan, store: &Path) -> Result<()> {
    let metadata = &plan.metadata;
    let mut ome = json!({"version": "0.5", "multiscales": [multiscale(plan)]});
    let mut channels = Vec::new();
    if metadata.channels.iter().any(|channel| *channel != Default::default()) {
        channels = omero_channels(plan, store)?;
        ome["omero"] = json!({"channels": channels});
    }
    let stated = DMat3::from_diagonal(directions(metadata) * metadata.spacing());
    let stated = DAffine3::from_mat3_translation(stated, metadata.world_from_voxel.translation);
    let twins = plan.levels.iter().filter_map(|level| Some((&*level.name, &*plan.levels[level.twin?].name)));
    let attributes = json!({"ome": ome, ATTRIBUTE: group_attribute(metadata, stated, &channels, &twins.collect_vec())});
    write(store, &json!({"zarr_format": 3, "node_type": "group", "attributes": attributes}))
}

/// Whether a scale and a translation cannot place the voxels.
pub fn is_oblique(metadata: &Metadata) -> bool {
    !unit_axes(metadata).abs_diff_eq(DMat3::from_diagonal(directions(metadata)), 1e-6)
}

fn unit_axes(metadata: &Metadata) -> DMat3 {
    metadata.world_from_voxel.matrix3 * DMat3::from_diagonal(metadata.spacing().recip())
}

/// 1 or -1 for each axis. An oblique image gets the nearest signs that do not mirror it.
fn directions(metadata: &Metadata) -> DVec3 {
    let axes = unit_axes(metadata);
    let along_own = DVec3::new(axes.x_axis.x, axes.y_axis.y, axes.z_axis.z);
    let mut signs = DVec3::select(along_own.cmplt(DVec3::ZERO), DVec3::NEG_ONE, DVec3::ONE);
    signs[along_own.abs().min_position()] *= signs.element_product() * axes.determinant().signum();
    signs
}

fn multiscale(plan: &Plan) -> Value {
    let (metadata, signs) = (&plan.metadata, directions(&plan.metadata));
    let space = ["x", "y", "z"].map(|name| match &metadata.unit {
        Some(unit) => json!({"name": name, "type": "space", "unit": unit}),
        None => json!({"name": name, "type": "space"}),
    });
    let axes = plan.along_axes(json!({"name": "t", "type": "time"}), json!({"name": "c", "type": "channel"}), space);
    let scale = |factors: DVec3| json!({"type": "scale", "scale": plan.along_axes(1.0, 1.0, factors.into())});
    let datasets = plan.levels[..plan.listed].iter().map(|level| {
        let (factor, spacing) = ((UVec3::ONE << level.halvings).as_dvec3(), metadata.spacing());
        let centre = metadata.world_from_voxel.translation * signs + (factor - 1.0) / 2.0 * spacing;
        let translation = json!({"type": "translation", "translation": plan.along_axes(0.0, 0.0, centre.into())});
        json!({"path": level.name, "coordinateTransformations": [scale(factor * spacing), translation]})
    });
    let method = match plan.levels[0].reduction {
        Reduction::Mean | Reduction::SrgbMean | Reduction::PackedSrgb | Reduction::PackedMean => "mean",
        Reduction::Max => "max",
        Reduction::Min => "min",
        Reduction::Mode => "mode",
    };
    let mut multiscale = json!({"axes": axes, "datasets": datasets.collect_vec(), "type": method});
    // Validators want the scales of levels to grow, so flips go into the transform that all levels share.
    if signs != DVec3::ONE {
        multiscale["coordinateTransformations"] = json!([scale(signs)]);
    }
    multiscale
}

/// `omero` demands a colour and a window, so what the source lacks is white, and the range of the last level.
fn omero_channels(plan: &Plan, store: &Path) -> Result<Vec<Value>> {
    let (coarsest, name) = open_level(store, &plan.levels[plan.levels.len() - 1])?;
    let never = Default::default();
    let coarsest = Input::new(&*coarsest, &name, &never)?;
    let region = Region::whole(coarsest.metadata().extent());
    let channels = (0..).zip(&plan.metadata.channels).map(|(index, info)| {
        let samples = coarsest.read(&Read { level: 0, time: 0, channels: index..index + 1, region })?;
        let finite = with_samples!(samples, values => {
            values.iter().map(|value| value.to_f64()).filter(|value| value.is_finite()).minmax().into_option()
        });
        let (low, high) = finite.unwrap_or((0.0, 1.0));
        let [from, to] = info.window.unwrap_or([low, high]);
        let (start, end) = (from.min(to), from.max(to));
        let [red, green, blue] = info.color.unwrap_or([1.0; 3]).map(|part| (part * 255.0).round() as u8);
        let mut channel = json!({
            "active": !info.hidden,
            "color": format!("{red:02X}{green:02X}{blue:02X}"),
            "inverted": from > to,
            "window": {"min": low.min(start), "max": high.max(end), "start": start, "end": end},
        });
        if let Some(name) = &info.name {
            channel["label"] = json!(name);
        }
        Ok(channel)
    });
    channels.collect()
}

fn write(folder: &Path, document: &Value) -> Result<()> {
    let path = folder.join("zarr.json");
    let write = || -> io::Result<()> {
        fs::create_dir_all(folder)?;
        let mut file = File::create(&path)?;
        file.write_all(&serde_json::to_vec_pretty(document)?)?;
        file.sync_data()
    };
    write().at(&path)
}
