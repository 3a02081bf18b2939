//! Full resolution comes back as it went in.

use brickyard_convert::{ConvertError, ConvertOptions, convert};
use brickyard_pyramid::{ChannelInfo, MemorySource, Metadata, Region, Rescale, SampleType, Samples, Source, Space};
use glam::{DAffine3, DQuat, DVec3, UVec3, dvec3, uvec3};

use crate::support::{
    Folder, array, assert_same_stores, assert_same_values, describe, listed, noise, numbers, open, ramp,
};

#[test]
fn every_bit_of_every_type_is_kept() {
    for &sample_type in SampleType::ALL {
        let metadata = describe(sample_type, [131, 66, 9]);
        let mut samples = Samples::zeroed(sample_type, Region::whole(metadata.extent()).count() as usize);
        for (index, byte) in (0..).zip(samples.as_bytes_mut()) {
            *byte = (noise(uvec3(index, 0, 0), 0) >> 24) as u8;
        }
        let (folder, source) = (Folder::new(), MemorySource::new(metadata, vec![samples]).unwrap());
        let store = folder.convert(&source, &ConvertOptions::default());
        assert_eq!(store.metadata().sample_type, sample_type);
        assert_same_values(&source, &*store);
        assert_eq!(folder.names(), ["out.ome.zarr"]);
    }
}

#[test]
fn any_shape_is_kept_however_the_source_is_chunked() {
    let cases = [
        ([1, 1, 1], None),
        ([1, 1, 700], None),
        ([5000, 1, 1], None),
        ([8200, 30, 1], Some([240, 16, 1])),
        ([515, 9, 70], Some([515, 4, 1])),
        ([1100, 5, 3], Some([50, 3, 2])),
    ];
    for (extent, chunk) in cases {
        let mut metadata = describe(SampleType::U8, extent);
        metadata.levels[0].chunk = chunk.map(UVec3::from);
        (metadata.times, metadata.channels, metadata.channels_per_chunk) = (2, vec![ChannelInfo::default(); 3], 2);
        let (folder, source) = (Folder::new(), array(metadata, ramp));
        assert_same_values(&source, &*folder.convert(&source, &ConvertOptions::default()));
    }
}

#[test]
fn slices_that_outgrow_the_budget_give_the_same_store() {
    let mut metadata = describe(SampleType::U16, [300, 200, 70]);
    metadata.levels[0].chunk = Some(uvec3(300, 200, 1));
    let (source, roomy, tight) = (array(metadata, ramp), Folder::new(), Folder::new());
    let error = tight.try_convert(&source, &ConvertOptions { ram: 1 << 20, ..Default::default() }).unwrap_err();
    let ConvertError::Budget { needed, .. } = error else { panic!("{error}") };
    assert!(tight.names().is_empty());
    let store = tight.convert(&source, &ConvertOptions { ram: needed, ..Default::default() });
    assert_same_values(&source, &*store);
    assert_same_stores(
        &*store,
        &*roomy.convert(&source, &ConvertOptions { threads: 8.try_into().ok(), ..Default::default() }),
    );
}

#[test]
fn a_slope_and_intercept_are_applied_exactly() {
    use SampleType::{F32, F64, I16, I32, U8, U16};
    for (stored, slope, intercept, real) in
        [(U8, 1.0, -1024.0, I16), (U16, 1.0, -1024.0, I32), (I16, -0.5, 0.0, F32), (I16, 0.1, 3.0, F64)]
    {
        let rescale = Rescale { slope, intercept };
        let (folder, source) = (Folder::new(), array(Metadata { rescale, ..describe(stored, [70, 9, 8]) }, ramp));
        let store = folder.convert(&source, &ConvertOptions::default());
        assert_eq!((store.metadata().sample_type, store.metadata().rescale), (real, Rescale::IDENTITY));
        assert!(numbers(&listed(&source, 0)[0]).map(|value| rescale.apply(value)).eq(numbers(&listed(&*store, 0)[0])));
    }
}

#[test]
fn flipped_and_oblique_images_stay_where_they_are() {
    let place = |scale, turn| DAffine3::from_scale_rotation_translation(scale, turn, dvec3(90.0, -126.0, -72.0));
    let flipped = place(dvec3(-2.0, 1.5, 3.0), DQuat::IDENTITY);
    let oblique = place(dvec3(-2.0, 1.5, 3.0), DQuat::from_axis_angle(DVec3::ONE.normalize(), 2.0));
    for (world_from_voxel, depth) in [(flipped, 20), (oblique, 20), (flipped, 1)] {
        let (unit, space) = (Some("millimeter".into()), Space::Anatomical);
        let metadata = Metadata { world_from_voxel, unit, space, ..describe(SampleType::U8, [600, 11, depth]) };
        let (folder, source) = (Folder::new(), array(metadata.clone(), ramp));
        let summary = folder.try_convert(&source, &ConvertOptions::default()).unwrap();
        assert_eq!(summary.is_oblique, world_from_voxel == oblique);
        let store = open(&folder.output());
        let found = store.metadata();
        assert!(found.world_from_voxel.abs_diff_eq(world_from_voxel, 1e-9));
        assert_eq!((&found.unit, found.space), (&metadata.unit, space));
        assert!(found.levels.len() > 1 && found.levels.iter().all(|level| level.offset.length() < 1e-9));
        assert_same_values(&source, &*store);
    }
}

#[test]
fn channels_keep_what_is_known_of_them_and_no_more() {
    let channels = vec![
        ChannelInfo { name: Some("DAPI".into()), color: Some([0.0, 0.3, 1.0]), ..Default::default() },
        ChannelInfo { window: Some([100.0, 5.0]), hidden: true, ..Default::default() },
        ChannelInfo::default(),
    ];
    let (folder, source) = (Folder::new(), array(Metadata { channels, ..describe(SampleType::U8, [9, 8, 7]) }, ramp));
    assert_eq!(folder.convert(&source, &ConvertOptions::default()).metadata().channels, source.metadata().channels);
}

#[test]
fn progress_rises_to_one() {
    let (folder, source, mut seen) = (Folder::new(), array(describe(SampleType::U8, [2000, 9, 9]), ramp), Vec::new());
    convert(&source, "array", &folder.output(), &ConvertOptions::default(), |done| seen.push(done)).unwrap();
    assert!(seen.is_sorted() && seen[0] < 1.0 && seen.ends_with(&[1.0, 1.0]), "{seen:?}");
}
