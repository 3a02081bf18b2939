//! Public files, converted and read back. The corpus lies at `../shared/corpus`.

use std::{path::Path, sync::Arc};

use brickyard_convert::ConvertOptions;
use brickyard_pyramid::Source;
use itertools::Itertools;

use crate::support::{Folder, listed, numbers, open};

fn open_sample(name: &str) -> Arc<dyn Source> {
    open(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus").join(name))
}

fn real_values(source: &dyn Source) -> Vec<u64> {
    let rescale = source.metadata().rescale;
    listed(source, 0).iter().flat_map(numbers).map(|value| rescale.apply(value).to_bits()).collect()
}

#[test]
fn real_values_and_positions_are_kept() {
    for name in [
        "nifti/avg152T1_LR_nifti.nii.gz",
        "nifti/CT_pitch.nii.gz",
        "nifti/example_nifti2.nii.gz",
        "nifti/functional.nii",
        "nifti/resampled_anat_moved.nii",
        "nifti/rgb24.nii",
        "dicom/single/CT_small.dcm",
        "dicom/single/emri_small_RLE.dcm",
        "mrc/EMD-3001.map",
        "nrrd/test2d_ascii.nrrd",
        "image/ihc.png",
        "ome-zarr/fiji_5d_dataset_v4.ome.zarr",
    ] {
        let (folder, source) = (Folder::new(), open_sample(name));
        let store = folder.convert(&*source, &ConvertOptions::default());
        let (before, after) = (source.metadata(), store.metadata());
        assert!(after.world_from_voxel.abs_diff_eq(before.world_from_voxel, 1e-9), "{name}");
        assert_eq!((after.extent(), after.space, &after.unit), (before.extent(), before.space, &before.unit), "{name}");
        assert_eq!(after.channels, before.channels, "{name}");
        assert!(real_values(&*source) == real_values(&*store), "{name}");
    }
}

#[test]
fn ct_is_stored_in_hounsfield_units() {
    let folder = Folder::new();
    let store = folder.convert(&*open_sample("dicom/single/CT_small.dcm"), &ConvertOptions::default());
    assert_eq!(numbers(&listed(&*store, 0)[0]).minmax().into_option(), Some((-896.0, 1167.0)));
}
