//! MRC and CCP4 maps.

use brickyard_pyramid::SampleType;
use glam::{DAffine3, DMat3, DVec3};

use crate::{
    Result,
    array::{Axis, FlatArray, Image},
    compression::Unwrapped,
    element::{ByteOrder, Element},
};

const HEADER_BYTES: usize = 1024;
/// Older files have no signature.
const EXTENSIONS: [&str; 8] = ["mrc", "mrcs", "map", "ccp4", "rec", "st", "ali", "preali"];

// The offsets of the header's fields.
const SIZE: usize = 0;
const MODE: usize = 12;
const START: usize = 16;
const SAMPLING: usize = 28;
const CELL_LENGTHS: usize = 40;
const CELL_ANGLES: usize = 52;
const AXIS_ORDER: usize = 64;
const SPACE_GROUP: usize = 88;
const EXTENDED_BYTES: usize = 92;
const IMOD_STAMP: usize = 152;
const ORIGIN: usize = 196;
const SIGNATURE: usize = 208;

const IMOD: i32 = 1_146_047_817;
const IMOD_SIGNED_BYTES: i32 = 1;
const IMOD_STANDARD_ORIGIN: i32 = 4;

pub fn is_map(file: &Unwrapped) -> bool {
    // Other formats may have free text where the signature is.
    let is_signed = file.head.get(SIGNATURE..SIGNATURE + 3) == Some(b"MAP") && Header::new(&file.head).is_ok();
    is_signed || EXTENSIONS.contains(&file.extension().as_str())
}

pub fn open(file: Unwrapped) -> Result<Image> {
    let refuse = |cause: String| file.location().error(cause);
    let header = Header::new(&file.head).map_err(refuse)?;
    let (element, samples) = header.element().map_err(refuse)?;
    let [columns, rows, sections] = header.integers(SIZE).map(|length| length as u64);
    let [group, extended] = [SPACE_GROUP, EXTENDED_BYTES].map(|field| header.order.number::<u32>(header.bytes, field));
    let sampling = header.integers::<3>(SAMPLING)[2] as u64;
    let is_stack_of_volumes = (401..=630).contains(&group) && sections.is_multiple_of(sampling);
    let depth = if is_stack_of_volumes { sampling } else { sections };
    let array = FlatArray {
        file: file.file.clone(),
        packing: file.compression.into(),
        offset: HEADER_BYTES as u64 + u64::from(extended),
        shape: vec![sections / depth, depth, rows, columns, samples],
        element,
        order: header.order,
    };
    let mut image = array.into_image(vec![Axis::Time, Axis::Z, Axis::Y, Axis::X, Axis::Sample])?;
    if samples > 1 {
        image.set_rgb();
    }
    image.world_from_voxel = header.world_from_voxel().map_err(refuse)?;
    image.unit = header.spacing().map(|_| "angstrom".into());
    Ok(image)
}

struct Header<'a> {
    bytes: &'a [u8],
    order: ByteOrder,
}

impl<'a> Header<'a> {
    /// The machine stamp is often wrong or missing, but small numbers are small in one byte order only.
    fn new(bytes: &'a [u8]) -> Result<Self, String> {
        if bytes.len() < HEADER_BYTES {
            return Err("its MRC header is cut off".into());
        }
        let is_plausible = |header: &Self| {
            let [mode] = header.integers(MODE);
            let axes_are_valid = header.integers::<3>(AXIS_ORDER).iter().all(|axis| (0..=3).contains(axis));
            (0..=101).contains(&mode)
                && axes_are_valid
                && header.integers::<3>(SIZE).iter().all(|length| (1..1 << 24).contains(length))
        };
        let candidates = [ByteOrder::Little, ByteOrder::Big].map(|order| Self { bytes, order });
        candidates
            .into_iter()
            .find(is_plausible)
            .ok_or_else(|| "its MRC header has no valid size, mode and axis order".into())
    }

    fn integers<const N: usize>(&self, offset: usize) -> [i32; N] {
        std::array::from_fn(|index| self.order.number(self.bytes, offset + 4 * index))
    }

    fn vector(&self, offset: usize) -> DVec3 {
        [0, 4, 8].map(|part| f64::from(self.order.number::<f32>(self.bytes, offset + part))).into()
    }

    /// Whether IMOD wrote the file by an old convention of its own, which this flag would have turned off.
    fn imod_lacks(&self, flag: i32) -> bool {
        let [stamp, flags] = self.integers(IMOD_STAMP);
        stamp == IMOD && flags & flag == 0
    }

    /// The type of a sample, and the samples in a voxel.
    fn element(&self) -> Result<(Element, u64), String> {
        let sample_type = match self.integers(MODE) {
            [0] if self.imod_lacks(IMOD_SIGNED_BYTES) => SampleType::U8,
            [0] => SampleType::I8,
            [1] => SampleType::I16,
            [2] => SampleType::F32,
            [6] => SampleType::U16,
            [12] => return Ok((Element::Half, 1)),
            [16] => return Ok((Element::Plain(SampleType::U8), 3)),
            [mode @ (3 | 4)] => return Err(format!("mode {mode}, complex values, is not supported")),
            [mode] => return Err(format!("mode {mode} is not supported")),
        };
        Ok((Element::Plain(sample_type), 1))
    }

    /// Along the cell's edges. An image stack may leave out the third.
    fn spacing(&self) -> Option<DVec3> {
        let spacing = self.vector(CELL_LENGTHS) / DVec3::from(self.integers(SAMPLING).map(f64::from));
        let [x, y, z] = spacing.to_array().map(|side| Some(side).filter(|side| side.is_normal() && *side > 0.0));
        Some(DVec3::new(x?, y?, z.or(x)?))
    }

    /// The cell's edges as unit vectors: the first along x, the second in the xy plane.
    fn cell(&self) -> DMat3 {
        let cosine = |degrees: f64| {
            if degrees > 0.0 && degrees < 180.0 && degrees != 90.0 { degrees.to_radians().cos() } else { 0.0 }
        };
        let [alpha, beta, gamma] = self.vector(CELL_ANGLES).to_array().map(cosine);
        let second = DVec3::new(gamma, (1.0 - gamma * gamma).sqrt(), 0.0);
        let third = DVec3::new(beta, (alpha - beta * gamma) / second.y, 0.0);
        DMat3::from_cols(DVec3::X, second, third.with_z((1.0 - third.length_squared()).sqrt()))
    }

    fn world_from_voxel(&self) -> Result<DAffine3, String> {
        let stored = Some(self.integers(AXIS_ORDER)).filter(|&order| order != [0; 3]).unwrap_or([1, 2, 3]);
        if !(1..=3).all(|axis| stored.contains(&axis)) {
            return Err(format!("its axis order, {stored:?}, does not name each axis once"));
        }
        let edges = self.cell() * DMat3::from_diagonal(self.spacing().unwrap_or(DVec3::ONE));
        let [column, row, section] = stored.map(|axis| edges.col(axis as usize - 1));
        let axes = DMat3::from_cols(column, row, section);
        // Microscopy gives an origin; crystallography gives the index of the first voxel.
        let origin = match self.vector(ORIGIN) {
            origin if origin == DVec3::ZERO || !origin.is_finite() => {
                axes * DVec3::from(self.integers(START).map(f64::from))
            }
            origin if self.imod_lacks(IMOD_STANDARD_ORIGIN) => -origin,
            origin => origin,
        };
        Ok(DAffine3::from_mat3_translation(axes, origin))
    }
}
