//! Devices, volumes and comparisons.

use std::sync::{Arc, LazyLock};

use brickyard::{
    Camera, Dataset, Gpu, Options, Picture, Renderer, Scene, View,
    glam::{DVec3, UVec2, UVec3},
    native::{self, block_on},
    source::{MemorySource, Metadata, Region, Sample, StoredLevel},
    view::{Channel, Detail, Lighting, Mode},
    wgpu,
};

pub const MIB: u64 = 1 << 20;
pub const AMPLE: u64 = 512 * MIB;

/// The software driver where there is one, so that every machine tests the same thing. Without a device, tests fail.
pub static GPU: LazyLock<Gpu> = LazyLock::new(|| {
    block_on(native::open_gpu(Some("software")))
        .or_else(|_| block_on(native::open_gpu(None)))
        .expect("tests need a device")
});

/// With no features and the default limits, as in a browser.
pub fn plain_gpu() -> Gpu {
    let adapters = block_on(wgpu::Instance::default().enumerate_adapters(wgpu::Backends::PRIMARY));
    let adapter = adapters.iter().find(|adapter| adapter.get_info().name == GPU.device.adapter_info().name);
    let (device, queue) =
        block_on(adapter.expect("it was there").request_device(&Default::default())).expect("it opens");
    Gpu { device, queue }
}

pub fn options(gpu_memory: u64) -> Options {
    Options::new(gpu_memory, 256 * MIB, native::threads(None).expect("threads start"))
}

pub fn renderer_on(gpu: &Gpu, dataset: &Dataset, gpu_memory: u64) -> Renderer {
    Renderer::new(gpu, dataset, &options(gpu_memory)).expect("the RAM budget is enough")
}

pub fn renderer_of_all(datasets: &[Dataset], gpu_memory: u64) -> Renderer {
    Renderer::with_datasets(&GPU, datasets, &options(gpu_memory)).expect("the RAM budget is enough")
}

pub fn view_of(renderer: &Renderer, scene: &str, size: [u32; 2]) -> View {
    block_on(renderer.view(&Scene::from_json(scene).expect("it parses"), size)).expect("it is valid")
}

pub fn renderer(dataset: &Dataset, gpu_memory: u64) -> Renderer {
    renderer_on(&GPU, dataset, gpu_memory)
}

pub fn exact(renderer: &mut Renderer, view: &View) -> Picture {
    block_on(renderer.render(view, |_| {})).expect("it renders")
}

/// Draws interactive frames, showing each to `watch`, until the view settles.
pub fn settle(
    renderer: &mut Renderer,
    view: &View,
    mut watch: impl FnMut(brickyard::CacheStatus, &Picture),
) -> Picture {
    let target = Picture::target(&GPU, view.size);
    loop {
        let mut encoder = GPU.device.create_command_encoder(&Default::default());
        let status = renderer.draw(&mut encoder, view, &target.create_view(&Default::default())).expect("it draws");
        GPU.queue.submit([encoder.finish()]);
        let picture = block_on(Picture::read(&GPU, &target, view.size)).expect("it is read back");
        watch(status, &picture);
        if status.settled {
            return picture;
        }
    }
}

/// A single-level volume from a function of channel and voxel. Later time points count on from the last channel.
pub fn volume<T: Sample>(
    extent: [u32; 3],
    channels: u32,
    adjust: impl FnOnce(&mut Metadata),
    value: impl Fn(u32, DVec3) -> T,
) -> Dataset {
    let mut metadata = Metadata::new(T::TYPE, vec![StoredLevel::full(extent.into(), Some(UVec3::new(40, 24, 17)))]);
    metadata.channels.resize(channels as usize, Default::default());
    adjust(&mut metadata);
    let voxels = (0..channels * metadata.times)
        .flat_map(|channel| Region::whole(extent.into()).positions().map(move |at| (channel, at)));
    let mut values: Vec<T> = voxels.map(|(channel, at)| value(channel, at.as_dvec3())).collect();
    values.shrink_to_fit();
    let source = MemorySource::new(metadata, vec![values.into()]).expect("it is valid");
    Dataset::new("test volume", Arc::new(source)).expect("it is valid")
}

/// From 0 to 1: separate blobs with empty space between them.
pub fn blobs(seed: u32, at: DVec3) -> f64 {
    let phase = f64::from(seed);
    let wave = (at.x * 0.11 + at.y * 0.03 + phase).sin()
        * (at.y * 0.13 + 2.0 * phase).sin()
        * (at.z * 0.17 - at.x * 0.02).cos();
    ((wave - 0.35) * 1.5).max(0.0)
}

pub fn white(window: [f64; 2], density: f32) -> Channel {
    let mut channel = Channel::new(0, window);
    channel.density = density;
    channel
}

/// Unlit and at full resolution, which is where the scene's definition is exact. `eye` is in half sizes of the volume.
pub fn plain_view(dataset: &Dataset, eye: [f64; 3], mode: Mode, channels: Vec<Channel>) -> View {
    let metadata = dataset.metadata();
    let world =
        |at: DVec3| metadata.world_from_voxel.transform_point3((at + 1.0) / 2.0 * metadata.extent().as_dvec3() - 0.5);
    let camera = Camera {
        eye: world(eye.into()),
        target: world(DVec3::ZERO),
        up: DVec3::new(0.1, 1.0, 0.05),
        fov_y: 45.0,
        height: None,
    };
    let mut view = View::new(UVec2::new(83, 61), camera, channels);
    (view.mode, view.detail, view.lighting) = (mode, Detail::Level(0), Lighting::None);
    view
}

pub fn difference(a: &Picture, b: &Picture) -> u8 {
    assert_eq!(a.size, b.size);
    a.rgba.iter().zip(&b.rgba).map(|(a, b)| a.abs_diff(*b)).fold(0, u8::max)
}

pub fn reds(picture: &Picture) -> impl Iterator<Item = u8> {
    picture.rgba.iter().copied().step_by(4)
}

pub fn centre(picture: &Picture) -> u8 {
    picture.rgba[4 * (picture.size.y / 2 * picture.size.x + picture.size.x / 2) as usize]
}

/// Two blank pictures agree too, so comparisons check this first.
pub fn assert_varied(picture: &Picture) {
    assert!(reds(picture).collect::<std::collections::HashSet<_>>().len() > 20, "the picture is all but blank");
}

pub fn pixel(picture: &Picture, [x, y]: [u32; 2]) -> [u8; 4] {
    picture.rgba.as_chunks().0[(y * picture.size.x + x) as usize]
}

/// Each pixel's ray, row by row.
pub fn rays(view: &View) -> impl Iterator<Item = (DVec3, DVec3)> {
    Region::whole(view.size.extend(1)).positions().map(|at| view.camera.ray(at.truncate().as_dvec2() + 0.5, view.size))
}

/// The fraction of pixels that differ by more than `tolerance`. Rounding may put a sample on either side of an edge.
pub fn fraction_differing(a: &Picture, b: &Picture, tolerance: u8) -> f64 {
    let pixels = a.rgba.chunks(4).zip(b.rgba.chunks(4));
    let differing = pixels.filter(|(a, b)| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > tolerance));
    differing.count() as f64 / f64::from(a.size.element_product())
}
