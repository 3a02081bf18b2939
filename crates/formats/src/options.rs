//! What the caller can say about an input, and how that corrects what the file says.

use brickyard_pyramid::Space;
use glam::{BVec3, DAffine3, DMat3, DVec3};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{
    ByteOrder, RawLayout, RemoteOptions,
    array::{Axis, Image},
    store::Digest,
    units,
};

/// How to open an input. The default takes the file at its word.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object")]
pub struct OpenOptions {
    /// One of the names that [`list_images`](crate::list_images) gives, or a position among them, from 0.
    pub image: Option<String>,
    /// Reads the file as bare values, whatever its format.
    pub raw: Option<RawLayout>,
    /// New names for the stored axes that are longer than 1, slowest first: `tyx` turns a stack into a time series.
    pub axes: Option<String>,
    /// The distance between voxels along x, y and z. Directions stay as they are.
    pub spacing: Option<DVec3>,
    /// The name of the unit of length. Nothing is converted.
    pub unit: Option<String>,
    /// The axes along which the image is mirrored, in place.
    pub flip: BVec3,
    /// How to reach a bucket.
    #[serde(skip)]
    pub remote: RemoteOptions,
}

impl OpenOptions {
    /// The choices that decide which values are read, beyond the image's axes, shape and type.
    pub(crate) fn digest(&self) -> Digest {
        let raw = self.raw.iter().flat_map(|raw| [raw.offset, u64::from(raw.byte_order == ByteOrder::Big)]);
        Digest::default().bytes(self.image.as_deref().unwrap_or_default()).numbers(raw)
    }

    pub(crate) fn apply(&self, image: &mut Image) -> Result<(), String> {
        if let Some(letters) = &self.axes {
            rename(image, renamed_axes(image, letters)?);
        }
        if let Some(spacing) = self.spacing {
            if !(spacing.is_finite() && spacing.min_element() > 0.0) {
                return Err(format!("the given spacing, {spacing}, is not positive"));
            }
            let stretch =
                spacing / DVec3::from([0, 1, 2].map(|axis| image.world_from_voxel.matrix3.col(axis).length()));
            image.world_from_voxel.matrix3 *= DMat3::from_diagonal(stretch);
        }
        if let Some(unit) = &self.unit {
            image.unit = units::canonical(unit);
        }
        let last = DVec3::from(Axis::SPACE.map(|axis| image.length(axis) as f64 - 1.0));
        let mirror = DMat3::from_diagonal(DVec3::select(self.flip, DVec3::NEG_ONE, DVec3::ONE));
        image.world_from_voxel *= DAffine3::from_mat3_translation(mirror, DVec3::select(self.flip, last, DVec3::ZERO));
        Ok(())
    }
}

/// The position among `names` that `wanted` stands for.
pub fn pick(names: &[String], wanted: &str) -> Result<usize, String> {
    let by_position = wanted.parse().ok().filter(|&position| position < names.len());
    names.iter().position(|name| name == wanted).or(by_position).ok_or_else(|| {
        let more = if names.len() > 10 { ", …" } else { "" };
        format!("it has no image \"{wanted}\", only: {}{more}", names.iter().take(10).join(", "))
    })
}

fn renamed_axes(image: &Image, letters: &str) -> Result<Vec<Axis>, String> {
    let shape = &image.levels[0].shape;
    let given = Axis::from_letters(letters)?;
    if given.len() == shape.len() {
        return Ok(given);
    }
    let long = shape.iter().positions(|&length| length > 1).collect_vec();
    if given.len() != long.len() {
        let stored = long.iter().map(|&at| format!("{}: {}", image.axes[at].letter(), shape[at])).join(", ");
        return Err(format!("the given axes, \"{letters}\", need one letter for each of its own ({stored})"));
    }
    // An axis of length 1 whose name was taken gets one that was given up.
    let mut spare = long.iter().map(|&at| image.axes[at]).filter(|axis| !given.contains(axis));
    let name = |(at, &old): (usize, &Axis)| match long.binary_search(&at) {
        Ok(index) => given[index],
        Err(_) if given.contains(&old) => spare.next().unwrap_or(old),
        Err(_) => old,
    };
    Ok(image.axes.iter().enumerate().map(name).collect())
}

/// Spacing stays with the stored axis that it describes, and so does an anatomical direction.
fn rename(image: &mut Image, axes: Vec<Axis>) {
    let before = std::mem::replace(&mut image.axes, axes);
    let is_channel = |axis: &Axis| matches!(axis, Axis::Channel | Axis::Sample);
    if before
        .iter()
        .zip(&image.axes)
        .zip(&image.levels[0].shape)
        .any(|((old, new), &length)| length > 1 && is_channel(old) != is_channel(new))
    {
        image.channels.clear();
    }
    let formerly = Axis::SPACE.map(|axis| image.position(axis).map_or(axis, |at| before[at]).spatial_index());
    if formerly == [Some(0), Some(1), Some(2)] {
        return;
    }
    let DAffine3 { matrix3, translation } = image.world_from_voxel;
    match formerly {
        [Some(x), Some(y), Some(z)] if image.space == Space::Anatomical && [x, y, z].iter().all_unique() => {
            image.world_from_voxel.matrix3 = DMat3::from_cols(matrix3.col(x), matrix3.col(y), matrix3.col(z));
        }
        _ => {
            let [x, y, z] = formerly.map(|old| old.map(|old| matrix3.col(old).length()));
            image.set_spacing(x.unwrap_or(1.0), y.unwrap_or(1.0), z);
            image.world_from_voxel.translation = formerly.map(|old| old.map_or(0.0, |old| translation[old])).into();
            image.space = Space::Image;
        }
    }
}
