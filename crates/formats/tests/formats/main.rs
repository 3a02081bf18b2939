//! The readers' tests, in one binary so that they link once. Only `corpus` needs files from outside the repository.
#![allow(clippy::unwrap_used)]

mod changes;
mod corpus;
mod damage;
mod dicom;
mod mrc;
mod nifti;
mod nrrd;
mod options;
mod picture;
mod raw;
mod slices;
mod stamp;
mod support;
mod tiff;
mod zarr;
