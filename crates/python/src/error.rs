//! The engine's errors as Python's own exceptions.

use std::{fmt::Display, io};

use brickyard::{Error, world::WorldError};
use brickyard_convert::ConvertError;
use pyo3::{
    PyErr, PyResult,
    exceptions::{PyBlockingIOError, PyFileExistsError, PyMemoryError, PyOSError, PyRuntimeError, PyValueError},
};
use serde::de::DeserializeOwned;

/// A result whose error has an exception to suit it.
pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for Result<T, Error> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| match (error.to_string(), error) {
            (text, Error::Input(_) | Error::Output(_)) => PyOSError::new_err(text),
            (text, Error::Occupied(_)) => PyFileExistsError::new_err(text + "; overwrite=True discards that"),
            (text, Error::Scene(_)) => PyValueError::new_err(text),
            (text, Error::Budget(_) | Error::OutOfGpuMemory(_)) => PyMemoryError::new_err(text),
            (text, _) => PyRuntimeError::new_err(text),
        })
    }
}

impl<T> OrRaise<T> for Result<T, ConvertError> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| match (error.to_string(), error) {
            (text, ConvertError::Io { cause, .. }) => io::Error::new(cause.kind(), text).into(),
            (text, ConvertError::Exists(_) | ConvertError::NotZarr(_)) => PyFileExistsError::new_err(text),
            (text, ConvertError::Busy(_)) => PyBlockingIOError::new_err(text),
            (text, ConvertError::OverlapsInput { .. }) => PyValueError::new_err(text),
            (text, ConvertError::Budget { .. }) => PyMemoryError::new_err(text),
            (text, _) => PyOSError::new_err(text),
        })
    }
}

impl<T> OrRaise<T> for Result<T, WorldError> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| match (error.to_string(), error) {
            (_, WorldError::Io(cause)) => cause.into(),
            (text, WorldError::Invalid(_) | WorldError::Limit(_)) => PyValueError::new_err(text),
            (text, WorldError::Damaged(_)) => PyOSError::new_err(text),
            (text, _) => PyRuntimeError::new_err(text),
        })
    }
}

pub fn invalid(problem: impl Display) -> PyErr {
    PyValueError::new_err(problem.to_string())
}

/// Parses an object of keyword arguments. An error names the keyword.
pub fn keywords<T: DeserializeOwned>(json: &str) -> PyResult<T> {
    serde_json::from_str(json).map_err(|error| {
        // Serde forgets the key in a flattened struct, so each is tried by itself.
        let given: serde_json::Map<_, _> = serde_json::from_str(json).unwrap_or_default();
        let wrong = given.into_iter().find_map(|(key, value)| {
            let error = T::deserialize(serde_json::json!({&key: value})).err()?;
            Some(format!("{key}: {error}"))
        });
        invalid(wrong.unwrap_or_else(|| error.to_string()))
    })
}
