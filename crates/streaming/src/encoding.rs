//! How stored values become texels.

use brickyard_pyramid::{
    Metadata, PageShape, Reduction, Region, Sample, SampleType, Samples, ValueRange, with_sample_type, with_samples,
};

/// Finite texels stay within this, so that the shader's arithmetic cannot overflow into NaN.
const LARGEST: f32 = 1e30;
/// Stands for NaN and the infinities. It is so far below any window that every sample it touches is empty.
const NO_VALUE: f32 = -1e37;

/// The type of one lane of a page's texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum TexelType {
    /// Read by the shader as 0 to 1.
    Unorm8,
    /// Read by the shader as 0 to 1.
    Unorm16,
    /// Read as it is.
    Float32,
}

impl TexelType {
    /// The narrowest that holds this type; types wider than a float go through one.
    pub fn of(sample_type: SampleType) -> Self {
        match sample_type.bytes() {
            1 => Self::Unorm8,
            2 => Self::Unorm16,
            _ => Self::Float32,
        }
    }

    /// The narrowest that can number the labels of one page of this type.
    pub fn of_labels(sample_type: SampleType) -> Self {
        Self::of(sample_type).min(Self::Unorm16)
    }

    /// The size of one texel.
    pub fn bytes(self) -> usize {
        match self {
            Self::Unorm8 => 1,
            Self::Unorm16 => 2,
            Self::Float32 => 4,
        }
    }

    /// The stored texel that the shader reads as 1.
    pub fn unit(self) -> f64 {
        match self {
            Self::Unorm8 => u8::MAX.into(),
            Self::Unorm16 => u16::MAX.into(),
            Self::Float32 => 1.0,
        }
    }
}

/// How a cache stores its texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TexelFormat {
    /// The type of each lane.
    pub part: TexelType,
    /// 1, 2 or 4. Channels that share a texel cost one look-up and one read between them.
    pub lanes: u32,
    /// Whether [packed](crate::Texels::Packed) texels are stored as BC7, in a quarter of the room.
    pub compressed: bool,
}

impl TexelFormat {
    /// Without compression.
    pub const fn new(part: TexelType, lanes: u32) -> Self {
        Self { part, lanes, compressed: false }
    }

    /// The most bytes that a page of this shape takes.
    pub fn page_bytes(self, shape: PageShape) -> u64 {
        Region::whole(shape.padded()).count() * self.part.bytes() as u64 * u64::from(self.lanes)
            / if self.compressed { 4 } else { 1 }
    }
}

/// `texel = (stored − origin) · gain`. Texels always rise toward the bright end of the window.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Encoding {
    texel: TexelType,
    origin: f64,
    gain: f64,
}

impl Encoding {
    /// Lossless for 8- and 16-bit integers and for 32-bit floats. Where a float could not resolve the `window` of
    /// real values, values are windowed before they are narrowed. `texel` is at least as wide as [the data's own](TexelType::of).
    pub fn new(metadata: &Metadata, window: [f64; 2], texel: TexelType) -> Self {
        let gain = metadata.rescale.slope.signum() * (window[1] - window[0]).signum();
        if texel != TexelType::Float32 {
            let darkest = with_sample_type!(metadata.sample_type, T => T::from_f64(-gain * f64::MAX).to_f64());
            return Self {
                texel,
                origin: darkest,
                gain: gain * texel.unit() / TexelType::of(metadata.sample_type).unit(),
            };
        }
        let plain = Self { texel, origin: 0.0, gain };
        if plain.resolves(metadata, window) {
            return plain;
        }
        let [low, high] = window.map(|real| stored(metadata, real));
        Self { texel, origin: low, gain: 1.0 / (high - low) }
    }

    /// Whether pages with this encoding show the window as well as any could.
    pub fn resolves(self, metadata: &Metadata, window: [f64; 2]) -> bool {
        let [low, high] = self.window(metadata, window);
        let width = high - low;
        width > 0.0
            && (self.texel != TexelType::Float32 || ((1e-12..1e12).contains(&width) && low.abs() <= 1024.0 * width))
    }

    /// A window of real values, as the shader reads them.
    pub fn window(self, metadata: &Metadata, window: [f64; 2]) -> [f64; 2] {
        window.map(|real| self.texel_of(stored(metadata, real)) / self.texel.unit())
    }

    /// Bounds on what the shader reads, from bounds on finite stored values.
    pub fn bounds(self, stored: ValueRange) -> [f32; 2] {
        let [a, b] = [stored.min, stored.max].map(|value| narrow(self.texel_of(value) / self.texel.unit()));
        [a.min(b), a.max(b)]
    }

    /// The reduction of stored values that keeps the brightest texel.
    pub fn brightest(self) -> Reduction {
        if self.gain > 0.0 { Reduction::Max } else { Reduction::Min }
    }

    /// The type of the texels.
    pub fn texel(self) -> TexelType {
        self.texel
    }

    fn texel_of(self, stored: f64) -> f64 {
        (stored - self.origin) * self.gain
    }

    /// Gives `u8`, `u16` or `f32` texels.
    pub(crate) fn encode(self, samples: Samples) -> Samples {
        // The darkest value has the bits that shift a signed range, and that mirror a falling one.
        let darkest = self.origin as i32;
        let bytes = |values: Vec<u8>| match (self.texel, toggled(values, darkest as u8)) {
            (TexelType::Unorm8, texels) => texels.into(),
            (_, texels) => texels.into_iter().map(|texel| u16::from(texel) * 257).collect::<Vec<_>>().into(),
        };
        match (samples, self.texel == TexelType::Float32) {
            (Samples::U8(values), false) => bytes(values),
            (Samples::I8(values), false) => bytes(bytemuck::cast_vec(values)),
            (Samples::U16(values), false) => toggled(values, darkest as u16).into(),
            (Samples::I16(values), false) => toggled(bytemuck::cast_vec(values), darkest as u16).into(),
            (wide, _) => with_samples!(wide, values => {
                let encode = |value: f64| if value.is_finite() { narrow(self.texel_of(value)) } else { NO_VALUE };
                values.iter().map(|value| encode(value.to_f64())).collect::<Vec<f32>>().into()
            }),
        }
    }
}

fn stored(metadata: &Metadata, real: f64) -> f64 {
    (real - metadata.rescale.intercept) / metadata.rescale.slope
}

fn narrow(texel: f64) -> f32 {
    (texel as f32).clamp(-LARGEST, LARGEST)
}

fn toggled<T: Sample + Default + std::ops::BitXorAssign>(mut values: Vec<T>, bits: T) -> Vec<T> {
    if bits != T::default() {
        values.iter_mut().for_each(|value| *value ^= bits);
    }
    values
}
