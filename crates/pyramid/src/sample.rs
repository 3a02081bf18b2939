//! The numeric types that a source can hold.

use bytemuck::Pod;

/// One of the primitive number types in [`SampleType`].
pub trait Sample: Pod + PartialOrd + Send + Sync {
    /// The tag of this type.
    const TYPE: SampleType;
    /// Exact, except for 64-bit integers beyond 2⁵³.
    fn to_f64(self) -> f64;
    /// Integers round to nearest and saturate.
    fn from_f64(value: f64) -> Self;
    /// Exact for integers of up to 16 bits.
    fn to_i32(self) -> i32;
    /// The inverse of [`Self::to_i32`].
    fn from_i32(value: i32) -> Self;
    /// Exact for all integers.
    fn to_i128(self) -> i128;
    /// Erases the type of a buffer.
    fn wrap(values: Vec<Self>) -> Samples;
    /// The values of a buffer, if they have this type.
    fn slice(samples: &Samples) -> Option<&[Self]>;
}

macro_rules! sample_types {
    ($($variant:ident $type:ident $name:literal $round:expr;)*) => {
        /// The type of the stored values.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        pub enum SampleType {
            $(#[doc = $name] $variant,)*
        }

        impl SampleType {
            /// Every type.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// NumPy's name for it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The size of one value.
            pub fn bytes(self) -> usize {
                match self { $(Self::$variant => size_of::<$type>(),)* }
            }
        }

        /// An owned buffer of values of one [`SampleType`].
        #[derive(Clone, Debug, PartialEq)]
        pub enum Samples {
            $(#[doc = $name] $variant(Vec<$type>),)*
        }

        impl Samples {
            /// The type of the values.
            pub fn sample_type(&self) -> SampleType {
                match self { $(Self::$variant(_) => SampleType::$variant,)* }
            }

            /// The values in native byte order.
            pub fn as_bytes(&self) -> &[u8] {
                match self { $(Self::$variant(values) => bytemuck::cast_slice(values),)* }
            }

            /// The values in native byte order, to be filled in place.
            pub fn as_bytes_mut(&mut self) -> &mut [u8] {
                match self { $(Self::$variant(values) => bytemuck::cast_slice_mut(values),)* }
            }
        }

        $(impl Sample for $type {
            const TYPE: SampleType = SampleType::$variant;

            #[inline]
            fn to_f64(self) -> f64 {
                self as f64
            }

            #[inline]
            fn from_f64(value: f64) -> Self {
                $round(value) as Self
            }

            #[inline]
            fn to_i32(self) -> i32 {
                self as i32
            }

            #[inline]
            fn from_i32(value: i32) -> Self {
                value as Self
            }

            #[inline]
            fn to_i128(self) -> i128 {
                self as i128
            }

            fn wrap(values: Vec<Self>) -> Samples {
                Samples::$variant(values)
            }

            fn slice(samples: &Samples) -> Option<&[Self]> {
                if let Samples::$variant(values) = samples { Some(values) } else { None }
            }
        })*
    };
}

sample_types! {
    U8 u8 "uint8" f64::round_ties_even;
    I8 i8 "int8" f64::round_ties_even;
    U16 u16 "uint16" f64::round_ties_even;
    I16 i16 "int16" f64::round_ties_even;
    U32 u32 "uint32" f64::round_ties_even;
    I32 i32 "int32" f64::round_ties_even;
    U64 u64 "uint64" f64::round_ties_even;
    I64 i64 "int64" f64::round_ties_even;
    F32 f32 "float32" std::convert::identity;
    F64 f64 "float64" std::convert::identity;
}

/// Evaluates an expression with `$T` bound to the Rust type that a [`SampleType`] stands for.
#[macro_export]
macro_rules! with_sample_type {
    ($sample_type:expr, $T:ident => $body:expr) => {
        match $sample_type {
            $crate::SampleType::U8 => {
                type $T = u8;
                $body
            }
            $crate::SampleType::I8 => {
                type $T = i8;
                $body
            }
            $crate::SampleType::U16 => {
                type $T = u16;
                $body
            }
            $crate::SampleType::I16 => {
                type $T = i16;
                $body
            }
            $crate::SampleType::U32 => {
                type $T = u32;
                $body
            }
            $crate::SampleType::I32 => {
                type $T = i32;
                $body
            }
            $crate::SampleType::U64 => {
                type $T = u64;
                $body
            }
            $crate::SampleType::I64 => {
                type $T = i64;
                $body
            }
            $crate::SampleType::F32 => {
                type $T = f32;
                $body
            }
            $crate::SampleType::F64 => {
                type $T = f64;
                $body
            }
        }
    };
}

/// Evaluates an expression with `$values` bound to the typed slice inside a [`Samples`].
#[macro_export]
macro_rules! with_samples {
    ($samples:expr, $values:ident => $body:expr) => {{
        let samples: &$crate::Samples = &$samples;
        $crate::with_sample_type!(samples.sample_type(), Element => {
            let $values = <Element as $crate::Sample>::slice(samples).unwrap_or_default();
            $body
        })
    }};
}

impl Samples {
    /// `len` zeros.
    pub fn zeroed(sample_type: SampleType, len: usize) -> Self {
        with_sample_type!(sample_type, T => T::wrap(vec![T::default(); len]))
    }

    /// The number of values.
    pub fn len(&self) -> usize {
        self.as_bytes().len() / self.sample_type().bytes()
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.as_bytes().is_empty()
    }

    /// One value, widened.
    pub fn get(&self, index: usize) -> Option<f64> {
        with_samples!(self, values => values.get(index).map(|value| value.to_f64()))
    }
}

impl<T: Sample> From<Vec<T>> for Samples {
    fn from(values: Vec<T>) -> Self {
        T::wrap(values)
    }
}
