//! Numbers as files store them.

use brickyard_pyramid::{SampleType, Samples, with_sample_type};
use bytemuck::Pod;
use half::f16;

/// The order of the bytes of a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ByteOrder {
    /// Least significant first.
    #[default]
    Little,
    /// Most significant first.
    Big,
}

impl ByteOrder {
    pub(crate) const NATIVE: Self = if cfg!(target_endian = "big") { Self::Big } else { Self::Little };

    /// The number at `offset` of a header that is known to be long enough.
    pub(crate) fn number<T: Pod>(self, bytes: &[u8], offset: usize) -> T {
        let mut number: T = bytemuck::pod_read_unaligned(&bytes[offset..][..size_of::<T>()]);
        if self != Self::NATIVE {
            bytemuck::bytes_of_mut(&mut number).reverse();
        }
        number
    }

    /// Turns samples that were filled with bytes in this order into numbers.
    pub(crate) fn to_native(self, samples: &mut Samples) {
        if self != Self::NATIVE {
            with_sample_type!(samples.sample_type(), T => {
                samples.as_bytes_mut().as_chunks_mut::<{ size_of::<T>() }>().0.iter_mut().for_each(|bytes| bytes.reverse());
            });
        }
    }
}

/// The type of a stored value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Plain(SampleType),
    /// Delivered as `f32`, which holds it exactly.
    Half,
}

impl Element {
    /// By the name that NumPy and Zarr give it.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "bool" => Some(Self::Plain(SampleType::U8)),
            "float16" => Some(Self::Half),
            _ => sample_type_named(name).map(Self::Plain),
        }
    }

    /// The type that is delivered.
    pub fn sample_type(self) -> SampleType {
        match self {
            Self::Plain(sample_type) => sample_type,
            Self::Half => SampleType::F32,
        }
    }

    /// Its size in the file.
    pub fn bytes(self) -> u64 {
        self.carrier().bytes() as u64
    }

    fn carrier(self) -> SampleType {
        if self == Self::Half { SampleType::U16 } else { self.sample_type() }
    }

    /// Room for `count` stored values, to be filled with bytes and handed to [`Self::finish`].
    pub fn buffer(self, count: u64) -> Samples {
        Samples::zeroed(self.carrier(), count as usize)
    }

    pub fn finish(self, mut buffer: Samples, order: ByteOrder) -> Samples {
        order.to_native(&mut buffer);
        match (self, buffer) {
            (Self::Half, Samples::U16(bits)) => {
                Samples::F32(bits.iter().map(|&bits| f16::from_bits(bits).into()).collect())
            }
            (_, samples) => samples,
        }
    }

    /// The values in `bytes`, whose length is a multiple of an element's.
    pub fn decode(self, bytes: Vec<u8>, order: ByteOrder) -> Samples {
        let buffer = match self.carrier() {
            SampleType::U8 => Samples::U8(bytes),
            carrier => with_sample_type!(carrier, T => bytemuck::pod_collect_to_vec::<u8, T>(&bytes).into()),
        };
        self.finish(buffer, order)
    }
}

/// The sample type that NumPy calls `name`.
pub fn sample_type_named(name: &str) -> Option<SampleType> {
    SampleType::ALL.iter().copied().find(|sample_type| sample_type.name() == name)
}
