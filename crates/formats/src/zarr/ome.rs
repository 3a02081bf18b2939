//! The `multiscales` and `omero` attributes of an OME-Zarr image.

use brickyard_pyramid::ChannelInfo;
use serde_json::Value;

use super::{ChunkReader, Node, ZarrArray, axis_named, extension, items, path};
use crate::{
    Result,
    array::{ArrayLevel, Axis, Image},
    limits, units,
};

pub async fn open(group: &Node) -> Result<Image> {
    let multiscale = &group.ome("multiscales")[0];
    let paths = items(&multiscale["datasets"]).iter().map(|dataset| path(&dataset["path"])).collect::<Option<Vec<_>>>();
    let paths = paths.ok_or_else(|| group.location.error("one of its levels has no path"))?;
    limits::LEVELS.check(paths.len()).map_err(|cause| group.location.error(cause))?;
    let listed = futures::future::try_join_all(paths.iter().map(|path| group.level(path)));
    let (nodes, twins) = futures::try_join!(listed, extension::open_twins(group, &paths))?;
    let arrays: Vec<_> = nodes.iter().map(ZarrArray::new).collect::<Result<_>>()?;
    let twins = twins
        .into_iter()
        .zip(&arrays)
        .map(|(twin, listed)| twin.filter(|twin| extension::is_alike(twin, listed)))
        .collect();
    let mut image = assemble(multiscale, arrays, twins).map_err(|cause| group.location.error(cause))?;
    image.channels = items(&group.ome("omero")["channels"]).iter().map(channel).collect();
    extension::refine(&mut image, group.extension()).map_err(|cause| group.location.error(cause))?;
    Ok(image)
}

fn assemble(multiscale: &Value, arrays: Vec<ZarrArray>, twins: Vec<Option<ZarrArray>>) -> Result<Image, String> {
    let first = arrays.first().ok_or("its multiscales attribute lists no levels")?;
    let (rank, element) = (first.shape.len(), first.element);
    if let Some(index) = arrays.iter().position(|array| array.shape.len() != rank || array.element != element) {
        return Err(format!("level {index} differs from level 0 in its data type or number of axes"));
    }
    let declared = items(&multiscale["axes"]);
    let axes = axes(declared, rank)?;
    let placements = items(&multiscale["datasets"]).iter().map(|dataset| Placement::of(dataset, rank));
    let placements = placements.collect::<Result<Vec<_>, _>>()?;
    let levels = levels(&arrays, &placements);
    let reader = ChunkReader::new(arrays, twins);
    let max_level = |level| if multiscale["type"] == "max" { Some(level) } else { reader.twin_of(level) };
    let max_levels = (0..levels.len()).map(max_level).collect();
    let mut image = Image { max_levels, ..Image::new(axes, levels, element.sample_type(), reader) };

    let (finest, overall) = (&placements[0], Placement::of(multiscale, rank)?);
    let positions = Axis::SPACE.map(|axis| image.position(axis));
    let unit_at = |position: usize| declared.get(position).and_then(|axis| axis["unit"].as_str());
    let unit = positions.into_iter().flatten().find_map(unit_at);
    let along = positions.map(|position| {
        let (at, factor) = (position?, units::factor(unit_at(position?), unit));
        let origin = finest.translation[at] * overall.scale[at] + overall.translation[at];
        Some((finest.scale[at] * overall.scale[at] * factor, origin * factor))
    });
    let [x, y, z] = along.map(|axis| axis.map(|(spacing, _)| spacing));
    image.set_spacing(x.unwrap_or(1.0), y.unwrap_or(1.0), z);
    image.world_from_voxel.translation = along.map(|axis| axis.map_or(0.0, |(_, origin)| origin)).into();
    image.unit = unit.and_then(units::canonical);
    Ok(image)
}

/// 0.1 and 0.2 declare no axes, 0.3 gives names, and later versions add types.
fn axes(declared: &[Value], rank: usize) -> Result<Vec<Axis>, String> {
    let defaults = Axis::defaults(rank)?;
    if declared.is_empty() {
        return Ok(defaults);
    }
    if declared.len() != rank {
        return Err(format!("it names {} axes, but its arrays have {rank}", declared.len()));
    }
    let named: Vec<_> = declared.iter().map(|axis| axis_named(axis.get("name").unwrap_or(axis))).collect();
    let mut unclaimed = Axis::SPACE.into_iter().filter(|&axis| !named.contains(&Some(axis)));
    let by_type = |axis: &Value| match axis["type"].as_str() {
        Some("time") => Some(Axis::Time),
        Some("space") => None,
        _ if named.contains(&Some(Axis::Channel)) => Some(Axis::Time),
        _ => Some(Axis::Channel),
    };
    let fastest_first = declared.iter().zip(&named).rev();
    let axes = fastest_first.map(|(axis, name)| name.or_else(|| by_type(axis)).or_else(|| unclaimed.next()));
    let mut axes = axes.collect::<Option<Vec<_>>>().ok_or("it has more than three spatial axes")?;
    axes.reverse();
    Ok(axes)
}

/// The centre of voxel `i` lies at `translation + i · scale`.
struct Placement {
    scale: Vec<f64>,
    translation: Vec<f64>,
    is_translated: bool,
}

impl Placement {
    fn of(owner: &Value, rank: usize) -> Result<Self, String> {
        let mut placement = Self { scale: vec![1.0; rank], translation: vec![0.0; rank], is_translated: false };
        for transform in items(&owner["coordinateTransformations"]) {
            let kind = transform["type"].as_str().unwrap_or("unnamed");
            let numbers = items(&transform[kind]).iter().map(number).collect::<Option<Vec<_>>>();
            match (kind, numbers.filter(|numbers| numbers.len() == rank)) {
                ("identity", _) => {}
                ("scale", Some(factors)) => {
                    for (axis, factor) in factors.into_iter().enumerate() {
                        placement.scale[axis] *= factor;
                        placement.translation[axis] *= factor;
                    }
                }
                ("translation", Some(shifts)) => {
                    placement.translation.iter_mut().zip(shifts).for_each(|(sum, shift)| *sum += shift);
                    placement.is_translated = true;
                }
                ("scale" | "translation", None) => return Err(format!("a {kind} is not a list of {rank} numbers")),
                _ => return Err(format!("a coordinate transformation of type {kind} is not supported")),
            }
        }
        Ok(placement)
    }
}

fn levels(arrays: &[ZarrArray], placements: &[Placement]) -> Vec<ArrayLevel> {
    let finest = &placements[0];
    let mut levels = vec![ArrayLevel::full(arrays[0].shape.clone(), Some(arrays[0].chunk.clone()))];
    for (array, placement) in arrays.iter().zip(placements).skip(1) {
        let mut level = ArrayLevel::after(&levels[levels.len() - 1], array.shape.clone(), Some(array.chunk.clone()));
        for axis in 0..array.shape.len() {
            // A level that shrinks at an unchanged scale has none worth the name: versions before 0.4 give none.
            if placement.scale[axis] != finest.scale[axis] {
                level.scale[axis] = placement.scale[axis] / finest.scale[axis];
            }
            // Writers that give no translation bin from the corner, so their levels share it.
            let between_centres = (placement.translation[axis] - finest.translation[axis]) / finest.scale[axis];
            level.offset[axis] =
                if placement.is_translated { between_centres + (1.0 - level.scale[axis]) / 2.0 } else { 0.0 };
        }
        levels.push(level);
    }
    levels
}

pub fn channel(omero: &Value) -> ChannelInfo {
    let hex = omero["color"].as_str().and_then(|color| color.trim_start_matches('#').get(..6));
    let color = hex.and_then(|hex| u32::from_str_radix(hex, 16).ok()).map(u32::to_be_bytes);
    let window = number(&omero["window"]["start"]).zip(number(&omero["window"]["end"]));
    ChannelInfo {
        name: omero["label"].as_str().filter(|label| !label.is_empty()).map(String::from),
        color: color.map(|[_, rgb @ ..]| rgb.map(|part| f32::from(part) / 255.0)),
        window: window.filter(|(start, end)| start < end).map(<[f64; 2]>::from),
        hidden: omero["active"] == false,
    }
}

/// Some writers put numbers in quotes.
fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).filter(|number| number.is_finite())
}
