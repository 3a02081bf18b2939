//! Memory that NumPy and the engine show to each other.

use std::{cmp::Reverse, ops::Range};

use brickyard::source::Samples;
use pyo3::{buffer::PyUntypedBuffer, prelude::*, types::PyDict};

/// An array of NumPy's in any layout, which can be read without the GIL.
pub struct Borrowed(PyUntypedBuffer);

/// One axis of a copy.
#[derive(Clone, Copy)]
struct Walk {
    length: usize,
    /// In bytes.
    from_stride: isize,
    /// In values.
    to_stride: usize,
}

impl Borrowed {
    pub fn new(array: &Bound<'_, PyAny>) -> PyResult<Self> {
        PyUntypedBuffer::get(array).map(Self)
    }

    pub fn shape(&self) -> &[usize] {
        self.0.shape()
    }

    /// All of it, in C order.
    pub fn to_vec(&self) -> Result<Vec<u8>, String> {
        let whole: Vec<_> = self.shape().iter().map(|&length| 0..length as u64).collect();
        let mut bytes = vec![0; self.0.len_bytes()];
        self.copy(&whole, &mut bytes).map(|()| bytes)
    }

    /// Fills `bytes` with a box of it, in C order.
    #[expect(unsafe_code, reason = "strides can only be followed with pointers")]
    pub fn copy(&self, bounds: &[Range<u64>], bytes: &mut [u8]) -> Result<(), String> {
        let (shape, strides, width) = (self.shape(), self.0.strides(), self.0.item_size());
        let is_inside =
            |(range, &length): (&Range<u64>, &usize)| range.start <= range.end && range.end <= length as u64;
        let fits = bounds.len() == shape.len() && bounds.iter().zip(shape).all(is_inside);
        let lengths = bounds.iter().map(|range| (range.end - range.start) as usize);
        if !fits || self.0.suboffsets().is_some() || lengths.clone().product::<usize>() * width != bytes.len() {
            return Err(format!("an array of the shape {shape:?} and {width} bytes a value does not hold {bounds:?}"));
        }
        let copy = match width {
            _ if bytes.is_empty() => return Ok(()),
            1 => copy::<1>,
            2 => copy::<2>,
            4 => copy::<4>,
            8 => copy::<8>,
            _ => return Err(format!("values of {width} bytes are not supported")),
        };
        let (mut walks, mut to_stride) = (Vec::new(), 1);
        for (length, &from_stride) in lengths.zip(strides).rev().filter(|(length, _)| *length > 1) {
            walks.push(Walk { length, from_stride, to_stride });
            to_stride *= length;
        }
        // The box fits in a cache and the array does not, so the array is read in its own order.
        walks.sort_by_key(|walk| Reverse(walk.from_stride.unsigned_abs()));
        let start = bounds.iter().zip(strides).map(|(range, stride)| range.start as isize * stride).sum();
        // SAFETY: the box is inside the array, whose memory stays where it is for as long as the buffer is held.
        unsafe { copy(self.0.buf_ptr().cast::<u8>().cast_const().offset(start), &walks, bytes) };
        Ok(())
    }
}

/// # Safety
/// Every place that the walks lead to must hold `WIDTH` readable bytes.
#[expect(unsafe_code, reason = "strides can only be followed with pointers")]
unsafe fn copy<const WIDTH: usize>(from: *const u8, walks: &[Walk], to: &mut [u8]) {
    // SAFETY: as the caller promises. No reference to the array is made, since Python may be writing to it.
    unsafe {
        match *walks {
            [] => from.copy_to_nonoverlapping(to[..WIDTH].as_mut_ptr(), WIDTH),
            [Walk { length, from_stride, to_stride: 1 }] if from_stride == WIDTH as isize => {
                from.copy_to_nonoverlapping(to[..length * WIDTH].as_mut_ptr(), length * WIDTH);
            }
            [row] => {
                let values = to.as_chunks_mut::<WIDTH>().0;
                for at in 0..row.length {
                    values[at * row.to_stride] =
                        from.offset(at as isize * row.from_stride).cast::<[u8; WIDTH]>().read();
                }
            }
            [outer, ref inner @ ..] => {
                for at in 0..outer.length {
                    copy::<WIDTH>(
                        from.offset(at as isize * outer.from_stride),
                        inner,
                        &mut to[at * outer.to_stride * WIDTH..],
                    );
                }
            }
        }
    }
}

/// Values of the engine's, which become the memory of a NumPy array.
#[pyclass(frozen, module = "brickyard._native")]
pub struct Owned {
    /// Never touched again, since NumPy may write to them.
    _values: Samples,
    address: usize,
    len: usize,
}

impl Owned {
    /// Gives them to NumPy without a copy.
    pub fn array<'py>(py: Python<'py>, values: impl Into<Samples>, shape: &[usize]) -> PyResult<Bound<'py, PyAny>> {
        let mut values = values.into();
        let (dtype, bytes) = (values.sample_type().name(), values.as_bytes_mut());
        let owned = Self { address: bytes.as_mut_ptr().expose_provenance(), len: bytes.len(), _values: values };
        let bytes = py.import("numpy")?.call_method1("asarray", (owned,))?;
        bytes.call_method1("view", (dtype,))?.call_method1("reshape", (shape,))
    }
}

#[pymethods]
impl Owned {
    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let interface = PyDict::new(py);
        interface.set_item("version", 3)?;
        interface.set_item("typestr", "|u1")?;
        interface.set_item("shape", (self.len,))?;
        interface.set_item("data", (self.address, false))?;
        Ok(interface)
    }
}
