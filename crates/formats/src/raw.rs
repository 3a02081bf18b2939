//! Values with no header, whose layout the user gives.

use brickyard_pyramid::SampleType;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};

use crate::{
    Result,
    array::{Axis, FlatArray, Image},
    compression::Unwrapped,
    element::{ByteOrder, Element},
    store::File,
};

/// How the values of a raw file are laid out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RawLayout {
    /// Slowest axis first: the last 2 to 5 of t, c, z, y, x.
    pub shape: Vec<u64>,
    /// The type of the values.
    #[serde(rename = "dtype", serialize_with = "write_type", deserialize_with = "read_type")]
    pub sample_type: SampleType,
    /// The order of each value's bytes.
    #[serde(default)]
    pub byte_order: ByteOrder,
    /// The number of bytes before the first value.
    #[serde(default)]
    pub offset: u64,
}

fn write_type<S: Serializer>(sample_type: &SampleType, serializer: S) -> Result<S::Ok, S::Error> {
    sample_type.name().serialize(serializer)
}

fn read_type<'de, D: Deserializer<'de>>(deserializer: D) -> Result<SampleType, D::Error> {
    crate::sample_type_named(&String::deserialize(deserializer)?)
        .ok_or_else(|| D::Error::custom("expected a type such as uint16"))
}

pub async fn open(file: File, layout: &RawLayout) -> Result<Image> {
    let RawLayout { shape, sample_type, byte_order, offset } = layout.clone();
    let axes = Axis::defaults(shape.len()).map_err(|cause| file.error(cause))?;
    // Raw values can begin with anything, so only the name tells whether they are compressed.
    let name = file.location.name().to_lowercase();
    let is_packed = name.ends_with(".gz") || name.ends_with(".bz2");
    let compression = if is_packed { Unwrapped::new(file.clone()).await?.compression } else { None };
    let array = FlatArray {
        file,
        packing: compression.into(),
        offset,
        shape,
        element: Element::Plain(sample_type),
        order: byte_order,
    };
    // Bytes that are left over mean a wrong shape or type, and so a scrambled picture.
    let (size, needed) = (array.file.size(), offset.saturating_add(array.bytes()));
    if compression.is_none() && size != needed {
        return Err(array
            .file
            .error(format_args!("it has {size} bytes, but the given shape, type and offset make {needed}")));
    }
    array.into_image(axes)
}
