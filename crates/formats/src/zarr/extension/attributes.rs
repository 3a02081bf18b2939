//! What OME-Zarr 0.5 cannot say about an image: a rotation or shear, anatomical axes, a colour profile or palette,
//! and that a colour or window is unknown or reversed.

use base64::{Engine, engine::general_purpose::STANDARD};
use brickyard_pyramid::{Metadata, Space};
use glam::{DAffine3, DVec2};
use serde_json::{Value, from_value, json};

use super::{VERSION, maxima};
use crate::{
    array::{Axis, Image},
    zarr::{items, ome},
};

/// The attribute that leads back to `metadata` from a group that states the given transform and `omero` channels.
/// `twins` pairs the path of a listed level with that of its max level.
pub fn group_attribute(metadata: &Metadata, stated: DAffine3, omero: &[Value], twins: &[(&str, &str)]) -> Value {
    let channels = metadata.channels.iter().zip(omero);
    let channels = channels.map(|(info, omero)| json!({"color": info.color, "window": info.window, "stated": omero}));
    json!({
        "version": VERSION,
        "placement": {
            "world_from_voxel": metadata.world_from_voxel.to_cols_array_2d(),
            "space": if metadata.space == Space::Anatomical { "RAS" } else { "image" },
            "stated": stated.to_cols_array_2d(),
        },
        "channels": channels.collect::<Vec<_>>(),
        "colors": {
            "icc_profile": metadata.colors.icc_profile.as_ref().map(|profile| STANDARD.encode(profile)),
            "palette": metadata.colors.palette.as_deref(),
            "premultiplied": metadata.colors.premultiplied,
        },
        maxima::KEY: Value::from_iter(twins.iter().copied()),
    })
}

/// Replaces what the OME attributes said with the exact values, wherever they still say what was written.
pub fn refine(image: &mut Image, attribute: &Value) -> Result<(), String> {
    match &attribute["version"] {
        Value::Null => Ok(()),
        version if *version == VERSION => {
            refine_version_1(image, attribute).map_err(|cause| format!("its brickyard attribute is not valid: {cause}"))
        }
        version => Err(format!("its brickyard attribute has version {version}, which needs a later release")),
    }
}

fn refine_version_1(image: &mut Image, attribute: &Value) -> serde_json::Result<()> {
    let placement = &attribute["placement"];
    let affine = |key: &str| from_value(placement[key].clone()).map(|columns| DAffine3::from_cols_array_2d(&columns));
    if is_placed_as(image, affine("stated")?) {
        image.world_from_voxel = affine("world_from_voxel")?;
        image.space = if placement["space"] == "RAS" { Space::Anatomical } else { Space::Image };
    }
    let colors = &attribute["colors"];
    let profile = colors["icc_profile"]
        .as_str()
        .map(|text| STANDARD.decode(text))
        .transpose()
        .map_err(serde::de::Error::custom)?;
    image.colors.icc_profile = profile.map(Into::into);
    image.colors.palette = from_value::<Option<Vec<_>>>(colors["palette"].clone())?.map(Into::into);
    image.colors.premultiplied = colors["premultiplied"] == true;
    for (channel, exact) in image.channels.iter_mut().zip(items(&attribute["channels"])) {
        let stated = ome::channel(&exact["stated"]);
        if channel.color == stated.color {
            channel.color = from_value(exact["color"].clone())?;
        }
        if channel.window == stated.window {
            channel.window = from_value(exact["window"].clone())?;
        }
    }
    Ok(())
}

/// Allows for tools that write numbers back with fewer digits.
fn is_placed_as(image: &Image, stated: DAffine3) -> bool {
    let along = |affine: DAffine3, axis| DVec2::new(affine.matrix3.col(axis)[axis], affine.translation[axis]);
    (0..3).filter(|&axis| image.position(Axis::SPACE[axis]).is_some()).all(|axis| {
        let (found, stated) = (along(image.world_from_voxel, axis), along(stated, axis));
        (found - stated).abs().cmple(stated.abs() * 1e-9).all()
    })
}
