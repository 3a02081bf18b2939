//! NIfTI-1 and NIfTI-2, as one file or as a header beside an image file.

use brickyard_pyramid::{ChannelInfo, Rescale, SampleType, Space};
use glam::{DAffine3, DMat3, DQuat, DVec3};

use crate::{
    Result,
    array::{Axis, FlatArray, Image},
    compression::Unwrapped,
    element::{ByteOrder, Element},
    store::{Location, Prefetch},
};

/// Where a version of the header keeps its fields.
struct Layout {
    size: usize,
    /// Version 2 widens every number.
    wide: bool,
    magic: usize,
    datatype: usize,
    dim: usize,
    pixdim: usize,
    vox_offset: usize,
    scl_slope: usize,
    cal_max: usize,
    xyzt_units: usize,
    /// Followed by the sform's code, the quaternion, its offset and the sform.
    qform_code: usize,
}

static LAYOUTS: [Layout; 2] = [
    Layout {
        size: 348,
        wide: false,
        magic: 344,
        datatype: 70,
        dim: 40,
        pixdim: 76,
        vox_offset: 108,
        scl_slope: 112,
        cal_max: 124,
        xyzt_units: 123,
        qform_code: 252,
    },
    Layout {
        size: 540,
        wide: true,
        magic: 4,
        datatype: 12,
        dim: 16,
        pixdim: 104,
        vox_offset: 168,
        scl_slope: 176,
        cal_max: 192,
        xyzt_units: 500,
        qform_code: 344,
    },
];

struct Header<'a> {
    bytes: &'a [u8],
    order: ByteOrder,
    at: &'static Layout,
}

pub fn is_header(head: &[u8]) -> bool {
    Header::new(head).is_some()
}

/// The header that goes with an `.img` file.
pub async fn header_beside(image: &Location) -> Result<Option<Unwrapped>> {
    Ok(companion(image, "img", "hdr").await?.filter(|header| is_header(&header.head)))
}

/// The other file of a pair. Either may be compressed, and upper case goes with upper case.
async fn companion(location: &Location, own: &str, other: &str) -> Result<Option<Unwrapped>> {
    let name = location.name();
    let Some((stem, extension)) = name.strip_suffix(".gz").unwrap_or(name).rsplit_once('.') else { return Ok(None) };
    if !extension.eq_ignore_ascii_case(own) {
        return Ok(None);
    }
    let other = if extension == own { other.into() } else { other.to_uppercase() };
    for suffix in ["", ".gz"] {
        let candidate = location.parent().join(&format!("{stem}.{other}{suffix}"))?;
        if let Some(file) = candidate.open_if_present(Prefetch::HEADER).await? {
            return Unwrapped::new(file).await.map(Some);
        }
    }
    Ok(None)
}

pub async fn open(input: Unwrapped) -> Result<Image> {
    let refuse = |cause: String| input.location().error(cause);
    let header = Header::new(&input.head).filter(|header| header.bytes.len() >= header.at.size);
    let header = header.ok_or_else(|| refuse("its NIfTI header is cut off".into()))?;
    let (data, offset) = match header.bytes[header.at.magic..] {
        // Four bytes that announce extensions follow the header, whatever the offset says.
        [b'n', b'+', ..] => (input.clone(), header.data_offset().max(header.at.size as u64 + 4)),
        [b'n', b'i', ..] => {
            let data = companion(input.location(), "hdr", "img").await?;
            (data.ok_or_else(|| refuse("the .img file that goes with it is missing".into()))?, header.data_offset())
        }
        _ => return Err(refuse("Analyze 7.5 is not supported, since it does not say which side is left".into())),
    };
    let (sample_type, samples) = header.datatype().map_err(refuse)?;
    let [x, y, z, times, channels] = header.dimensions().map_err(refuse)?;

    let array = FlatArray {
        file: data.file,
        packing: data.compression.into(),
        offset,
        shape: vec![channels, times, z, y, x, samples],
        element: Element::Plain(sample_type),
        order: header.order,
    };
    let mut image = array.into_image(vec![Axis::Channel, Axis::Time, Axis::Z, Axis::Y, Axis::X, Axis::Sample])?;
    let [slope, intercept] = header.reals(header.at.scl_slope);
    let [bright, dark] = header.reals(header.at.cal_max);
    if channels == 1 && dark < bright && (bright - dark).is_finite() {
        image.channels = vec![ChannelInfo { window: Some([dark, bright]), ..ChannelInfo::default() }];
    }
    if samples > 1 {
        image.set_rgb();
    } else if slope != 0.0 && slope.is_finite() {
        image.rescale = Rescale { slope, intercept };
    }
    image.set_transform(header.world_from_voxel(DVec3::new(x as f64, y as f64, z as f64)));
    image.unit = header.unit().map(String::from);
    image.space = Space::Anatomical;
    Ok(image)
}

impl<'a> Header<'a> {
    /// A header opens with its own size, which gives away its version and byte order.
    fn new(bytes: &'a [u8]) -> Option<Self> {
        let first = bytes.get(..4)?;
        [ByteOrder::Little, ByteOrder::Big].into_iter().find_map(|order| {
            let at = LAYOUTS.iter().find(|layout| layout.size == order.number::<u32>(first, 0) as usize)?;
            Some(Self { bytes, order, at })
        })
    }

    fn reals<const N: usize>(&self, offset: usize) -> [f64; N] {
        std::array::from_fn(|index| match self.at.wide {
            true => self.order.number(self.bytes, offset + 8 * index),
            false => self.order.number::<f32>(self.bytes, offset + 4 * index).into(),
        })
    }

    fn data_offset(&self) -> u64 {
        match self.at.wide {
            true => self.order.number(self.bytes, self.at.vox_offset),
            false => self.order.number::<f32>(self.bytes, self.at.vox_offset) as u64,
        }
    }

    /// The type of a sample, and the samples in a voxel.
    fn datatype(&self) -> Result<(SampleType, u64), String> {
        let unsupported = |name: &str| Err(format!("its data type, {name}, is not supported"));
        let sample_type = match self.order.number::<i16>(self.bytes, self.at.datatype) {
            2 => SampleType::U8,
            4 => SampleType::I16,
            8 => SampleType::I32,
            16 => SampleType::F32,
            64 => SampleType::F64,
            256 => SampleType::I8,
            512 => SampleType::U16,
            768 => SampleType::U32,
            1024 => SampleType::I64,
            1280 => SampleType::U64,
            128 => return Ok((SampleType::U8, 3)),
            2304 => return Ok((SampleType::U8, 4)),
            32 | 1792 | 2048 => return unsupported("complex"),
            1536 => return unsupported("float128"),
            code => return unsupported(&format!("code {code}")),
        };
        Ok((sample_type, 1))
    }

    fn dimensions(&self) -> Result<[u64; 5], String> {
        let dim: [i64; 8] = std::array::from_fn(|index| match self.at.wide {
            true => self.order.number(self.bytes, self.at.dim + 8 * index),
            false => self.order.number::<i16>(self.bytes, self.at.dim + 2 * index).into(),
        });
        let used = usize::try_from(dim[0]).ok().and_then(|rank| dim.get(1..=rank));
        let used = used.filter(|used| !used.is_empty() && used.iter().all(|&length| length > 0));
        let used = used.ok_or_else(|| format!("its dimensions, {dim:?}, are not valid"))?;
        if used.iter().skip(5).any(|&length| length > 1) {
            return Err("it has more than 5 axes, as CIFTI does, which is not supported".into());
        }
        Ok(std::array::from_fn(|axis| used.get(axis).map_or(1, |&length| length as u64)))
    }

    fn unit(&self) -> Option<&'static str> {
        let lowest_byte = if self.at.wide && self.order == ByteOrder::Big { 3 } else { 0 };
        match self.bytes[self.at.xyzt_units + lowest_byte] & 7 {
            1 => Some("meter"),
            2 => Some("millimeter"),
            3 => Some("micrometer"),
            _ => None,
        }
    }

    /// The sform, else the qform, else Analyze's convention: centred, with x toward the left.
    fn world_from_voxel(&self, extent: DVec3) -> DAffine3 {
        let code_bytes = if self.at.wide { 4 } else { 2 };
        let is_set = |index: usize| {
            self.bytes[self.at.qform_code + index * code_bytes..][..code_bytes].iter().any(|&byte| byte != 0)
        };
        let [b, c, d, x, y, z, sform @ ..] = self.reals::<18>(self.at.qform_code + 2 * code_bytes);
        let [handedness, pixdim @ ..] = self.reals::<4>(self.at.pixdim);
        let spacing = DVec3::from(pixdim.map(|side| if side.is_normal() { side.abs() } else { 1.0 }));
        if is_set(1) {
            DAffine3::from_cols_array(&std::array::from_fn(|index| sform[index % 3 * 4 + index / 3]))
        } else if is_set(0) {
            let a = (1.0 - b * b - c * c - d * d).max(0.0).sqrt();
            let rotation = DMat3::from_quat(DQuat::from_xyzw(b, c, d, a).normalize());
            let scale = if handedness < 0.0 { spacing.with_z(-spacing.z) } else { spacing };
            DAffine3::from_mat3_translation(rotation * DMat3::from_diagonal(scale), DVec3::new(x, y, z))
        } else {
            DAffine3::from_scale(spacing.with_x(-spacing.x)) * DAffine3::from_translation((1.0 - extent) / 2.0)
        }
    }
}
