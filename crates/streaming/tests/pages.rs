//! Pages against the voxels that they should hold.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use brickyard_pyramid::{
    Bounds, BoxFuture, LayerId, MemorySource, Metadata, PageKey, PageShape, Read, Reduction, Region, SampleType,
    Samples, Source, SourceError, StoredLevel, downsample,
};
use brickyard_streaming::{
    CELL, Dataset, Encoding, Executor, Lane, Layer, Loader, Page, Reader, Series, Shortfall, StreamError, TexelFormat,
    TexelType, Texels,
};
use futures::executor::block_on;
use glam::{I64Vec3, UVec3, Vec4, uvec3};
use proptest::{prelude::*, test_runner::RngSeed};

const SHAPE: PageShape = PageShape::cube(16);

struct Threads;

impl Executor for Threads {
    fn spawn(&self, task: BoxFuture<'static, ()>) {
        std::thread::spawn(|| block_on(task));
    }
}

/// Runs a hook before each read.
struct Watched<F>(MemorySource, F);

impl<F: Fn(&Read) -> BoxFuture<'static, ()> + Send + Sync> Source for Watched<F> {
    fn metadata(&self) -> &Metadata {
        self.0.metadata()
    }

    fn read(&self, read: Read) -> BoxFuture<'_, Result<Samples, SourceError>> {
        Box::pin(async move {
            self.1(&read).await;
            self.0.read(read).await
        })
    }
}

fn noise(extent: UVec3) -> Vec<u16> {
    (0..extent.element_product())
        .map(|index| (index.wrapping_mul(index).wrapping_mul(2_654_435_761) >> 16) as u16)
        .collect()
}

fn array(extent: UVec3, chunk: Option<UVec3>) -> MemorySource {
    let metadata = Metadata::new(SampleType::U16, vec![StoredLevel::full(extent, chunk)]);
    MemorySource::new(metadata, vec![noise(extent).into()]).expect("it is valid")
}

fn loader(source: impl Source + 'static, reduction: Reduction, ram: u64) -> Result<(Loader, Arc<Layer>), StreamError> {
    let dataset = Dataset::new("noise", Arc::new(source))?;
    loader_of(&dataset, SHAPE, reduction, ram)
}

fn loader_of(
    dataset: &Dataset,
    shape: PageShape,
    reduction: Reduction,
    ram: u64,
) -> Result<(Loader, Arc<Layer>), StreamError> {
    let texels = Texels::Values(Encoding::new(dataset.metadata(), [0.0, 1.0], TexelType::Unorm16));
    let layer = Layer {
        reader: Reader::new(dataset, Arc::new(Threads), ram, None)?,
        format: TexelFormat::new(TexelType::Unorm16, 1),
        dilated: false,
        repeats: glam::BVec3::FALSE,
        pyramid: Arc::new(dataset.pyramid(shape, 0, reduction).expect("level 0 exists")),
        lanes: vec![Lane { series: Series { time: 0, channel: 0, reduction }, texels }],
    };
    Ok((Loader::new(layer.reader.page_budget(), 1 << 14), Arc::new(layer)))
}

fn key(level: usize, position: UVec3) -> PageKey {
    PageKey { layer: LayerId(0), level: level as u8, position }
}

fn load_level(loader: &mut Loader, layer: &Arc<Layer>, level: usize) -> Vec<(PageKey, Page)> {
    for position in Region::whole(layer.pyramid.levels[level].pages).positions() {
        loader.start(key(level, position), layer, Vec4::MIN);
    }
    std::iter::from_fn(|| block_on(loader.next())).collect::<Result<_, _>>().expect("every page loads")
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_page_of_every_level_holds_its_voxels_and_true_neighbours(
        extent in (2u32..150, 1u32..50, 1u32..40),
        chunk in prop::option::of(prop::array::uniform3(3u32..70)),
        reduction in prop::sample::select(&[Reduction::Mean, Reduction::Max]),
    ) {
        let mut extent = UVec3::from(extent);
        let (mut loader, layer) = loader(array(extent, chunk.map(UVec3::from)), reduction, 64 << 20)?;
        let mut voxels = noise(extent);
        for (index, level) in layer.pyramid.levels.iter().enumerate() {
            if index > 0 {
                voxels = downsample(&voxels, extent, extent.cmpgt(UVec3::ONE), reduction);
                extent = (extent + 1) / 2;
            }
            for (key, page) in load_level(&mut loader, &layer, index) {
                let voxel = |at: UVec3| {
                    let at = (level.page_origin(key.position, SHAPE) + at.as_i64vec3()).clamp(I64Vec3::ZERO, extent.as_i64vec3() - 1);
                    voxels[Region::whole(extent).index_of(at.as_uvec3())]
                };
                let expected: Vec<_> = Region::whole(SHAPE.padded()).positions().map(voxel).collect();
                let [low, high] = [expected.iter().min(), expected.iter().max()].map(|texel| f64::from(*texel.unwrap()));
                prop_assert_eq!(page.bounds, Bounds::of_lanes([[low, high].map(|texel| (texel / 65535.0) as f32)]));
                let data = page.data.unwrap();
                prop_assert_eq!(data.texels, expected.into());

                let highest_near = |cell: UVec3| {
                    let near = Region { start: (cell * CELL).saturating_sub(UVec3::ONE), end: (cell * CELL + CELL + 3).min(SHAPE.padded()) };
                    (f64::from(near.positions().map(voxel).max().unwrap()) / 65535.0) as f32
                };
                prop_assert_eq!(data.cells, Region::whole(SHAPE.size / CELL).positions().map(highest_near).collect::<Vec<_>>().into());
            }
        }
    }
}

#[test]
fn a_chunk_is_decoded_once_for_all_pages_borders_and_levels() {
    static READS: AtomicUsize = AtomicUsize::new(0);
    let source = Watched(array(uvec3(100, 100, 40), Some(uvec3(100, 100, 1))), |_: &Read| -> BoxFuture<'static, ()> {
        READS.fetch_add(1, SeqCst);
        Box::pin(async {})
    });
    let (mut loader, layer) = loader(source, Reduction::Mean, 256 << 20).unwrap();
    for level in (0..layer.pyramid.levels.len()).rev() {
        load_level(&mut loader, &layer, level);
    }
    assert_eq!(READS.load(SeqCst), 40);
}

/// Slices that are computed as they are read, and counted.
struct Slices(Metadata, AtomicUsize);

impl Slices {
    fn open(extent: UVec3, ram: u64) -> (Arc<Self>, Loader, Arc<Layer>) {
        let metadata = Metadata::new(SampleType::U16, vec![StoredLevel::full(extent, Some(extent.with_z(1)))]);
        let source = Arc::new(Self(metadata, AtomicUsize::new(0)));
        let dataset = Dataset::new("slices", source.clone()).expect("it is valid");
        let (loader, layer) = loader_of(&dataset, PageShape::cube(32), Reduction::Mean, ram).expect("it fits");
        (source, loader, layer)
    }
}

impl Source for Slices {
    fn metadata(&self) -> &Metadata {
        &self.0
    }

    fn read(&self, read: Read) -> BoxFuture<'_, Result<Samples, SourceError>> {
        self.1.fetch_add(1, SeqCst);
        let row: Vec<_> = (0..read.region.end.x).map(|x| (x + 16 * read.region.start.z) as u16).collect();
        Box::pin(async move { Ok(row.repeat(read.region.end.y as usize).into()) })
    }
}

#[test]
fn wide_slices_are_decoded_once_for_a_coarse_level_although_few_fit_in_memory() {
    let (source, mut loader, layer) = Slices::open(uvec3(2048, 2048, 128), 160 << 20);
    load_level(&mut loader, &layer, 4);
    assert_eq!(source.1.load(SeqCst), 128);
}

#[test]
fn a_preview_resembles_the_level_from_a_few_chunks() {
    let (source, mut loader, layer) = Slices::open(uvec3(1024, 512, 2048), 512 << 20);
    let top = layer.pyramid.levels.len() - 1;
    assert!(layer.pyramid.levels[top].grid.preview);
    let texels = load_level(&mut loader, &layer, top).remove(0).1.data.unwrap().texels;
    assert!(source.1.load(SeqCst) <= 64);
    for at in [uvec3(3, 2, 5), uvec3(15, 7, 31)] {
        let texel = texels.get(Region::whole(UVec3::splat(34)).index_of(at + 1)).unwrap();
        assert!((texel - f64::from(64 * at.x + 32 + 16 * (64 * at.z + 32))).abs() < 300.0, "{texel} at {at}");
    }
}

#[test]
fn a_transparent_page_comes_back_as_bounds_alone() {
    let (mut loader, layer) = loader(array(UVec3::splat(8), None), Reduction::Mean, 64 << 20).unwrap();
    loader.start(key(0, UVec3::ZERO), &layer, Vec4::ONE);
    let (_, page) = block_on(loader.next()).unwrap().unwrap();
    assert!(page.data.is_none() && !page.bounds.is_constant());
}

#[test]
fn cancelling_a_page_drops_its_read() {
    let (sender, events) = std::sync::mpsc::channel();
    struct Reading(std::sync::mpsc::Sender<&'static str>);
    impl Drop for Reading {
        fn drop(&mut self) {
            self.0.send("dropped").unwrap();
        }
    }
    let source = Watched(array(UVec3::splat(8), Some(UVec3::splat(8))), move |_: &Read| -> BoxFuture<'static, ()> {
        sender.send("started").unwrap();
        let reading = Reading(sender.clone());
        Box::pin(async move {
            let _reading = reading;
            std::future::pending().await
        })
    });
    let (mut loader, layer) = loader(source, Reduction::Mean, 64 << 20).unwrap();
    loader.start(key(0, UVec3::ZERO), &layer, Vec4::ZERO);
    assert_eq!(events.recv(), Ok("started"));
    loader.cancel(key(0, UVec3::ZERO));
    assert_eq!(events.recv(), Ok("dropped"));
    assert!(block_on(loader.next()).is_none());
}

#[test]
fn a_decoder_that_panics_gives_an_error() {
    let source = Watched(array(UVec3::splat(8), None), |_: &Read| -> BoxFuture<'static, ()> { panic!("corrupt") });
    let (mut loader, layer) = loader(source, Reduction::Mean, 64 << 20).unwrap();
    loader.start(key(0, UVec3::ZERO), &layer, Vec4::ZERO);
    assert_eq!(block_on(loader.next()).unwrap().unwrap_err().place, "noise");
}

#[test]
fn a_budget_that_is_too_small_names_one_that_works() {
    let source = || array(uvec3(200, 200, 20), Some(uvec3(200, 200, 20)));
    let Err(StreamError::Budget { shortfall: Shortfall { needed, .. }, .. }) =
        loader(source(), Reduction::Mean, 1 << 20)
    else {
        panic!("it was accepted")
    };
    let (mut loader, layer) = loader(source(), Reduction::Mean, needed).unwrap();
    assert_eq!(load_level(&mut loader, &layer, 3).len(), 4);
}
