//! A device, seeded choices, and a dense array that is slowly and obviously right.

use std::sync::LazyLock;

use brickyard::{
    CacheStatus, Camera, DEPTH_FORMAT, Gpu, Picture, World,
    glam::{DVec2, DVec3, IVec3, UVec2},
    native::{self, block_on},
    view::Lighting,
    world::{
        Eye, Model, ModelId, Palette, SparseVoxels, VoxelBox, WorldOptions, WorldRenderer, WorldTarget, WorldView,
    },
};

pub const SIZE: UVec2 = UVec2::new(72, 56);
pub const ROOMY: u64 = 64 << 20;

pub fn gpu() -> &'static Gpu {
    static GPU: LazyLock<Gpu> = LazyLock::new(|| block_on(native::open_gpu(None)).unwrap());
    &GPU
}

pub fn renderer(budget: u64) -> WorldRenderer {
    WorldRenderer::new(gpu(), budget, native::threads(1.try_into().ok()).unwrap())
}

pub fn empty(bounds: VoxelBox) -> World {
    World::new(bounds, Palette::default(), &WorldOptions::default()).unwrap()
}

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, end: u32) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (((self.0 >> 32) * u64::from(end)) >> 32) as u32
    }

    pub fn voxel(&mut self, region: VoxelBox) -> IVec3 {
        region.min + IVec3::from(region.size().to_array().map(|side| self.below(side) as i32))
    }

    pub fn point(&mut self, region: VoxelBox) -> DVec3 {
        self.voxel(region).as_dvec3() + self.voxel(VoxelBox::cube(IVec3::ONE, 996)).as_dvec3() / 997.0
    }

    /// It may stick out of the region.
    pub fn region(&mut self, region: VoxelBox, most_side: i32) -> VoxelBox {
        let (middle, size) = (self.voxel(region), self.voxel(VoxelBox::cube(IVec3::ONE, most_side)));
        VoxelBox::new(middle - size / 2, middle - size / 2 + size)
    }
}

/// Air, or one of `colors` values.
pub fn speckle(voxel: IVec3, solid_percent: u32, colors: u32) -> u8 {
    let mut random = Random(voxel.dot(IVec3::new(1, 1009, 101_111)) as u64);
    random.0 ^= u64::from(random.below(u32::MAX));
    if random.below(100) < solid_percent { 1 + random.below(colors) as u8 } else { 0 }
}

#[derive(Clone, PartialEq)]
pub struct Dense {
    pub bounds: VoxelBox,
    pub voxels: Vec<u8>,
}

impl Dense {
    pub fn new(bounds: VoxelBox, value: impl FnMut(IVec3) -> u8) -> Self {
        Self { bounds, voxels: bounds.voxels().map(value).collect() }
    }

    pub fn get(&self, voxel: IVec3) -> u8 {
        if self.bounds.contains(voxel) { self.voxels[self.bounds.index_of(voxel)] } else { 0 }
    }

    pub fn change(&mut self, region: VoxelBox, change: impl Fn(IVec3, u8) -> u8) {
        for voxel in region.intersection(self.bounds).voxels() {
            self.voxels[self.bounds.index_of(voxel)] = change(voxel, self.get(voxel));
        }
    }

    /// The distance, in lengths of `direction`, and the value. It visits every voxel on the way.
    pub fn cast(&self, origin: DVec3, direction: DVec3) -> Option<(f64, u8)> {
        let (mut voxel, step, mut distance) = (origin.floor().as_ivec3(), direction.signum().as_ivec3(), 0.0);
        while self.get(voxel) == 0 {
            let has_left = (voxel.cmpge(self.bounds.max) & step.cmpgt(IVec3::ZERO))
                | (voxel.cmplt(self.bounds.min) & step.cmplt(IVec3::ZERO));
            if has_left.any() {
                return None;
            }
            let exits = (((voxel + step.max(IVec3::ZERO)).as_dvec3() - origin) / direction).abs();
            distance = exits.min_element();
            voxel[exits.min_position()] += step[exits.min_position()];
        }
        Some((distance, self.get(voxel)))
    }
}

pub fn camera(eye: impl Into<DVec3>, target: impl Into<DVec3>) -> Camera {
    Camera { eye: eye.into(), target: target.into(), up: DVec3::new(0.01, 1.0, 0.02), fov_y: 55.0, height: None }
}

/// Palette colours at full resolution, over nothing.
pub fn flat_view(camera: Camera) -> WorldView {
    let mut view = WorldView::new(SIZE, Eye::Camera(camera));
    (view.lighting, view.level, view.background) = (Lighting::None, Some(0), Some([0.0; 4]));
    view
}

pub type Frame = (Picture, Vec<f32>);

pub fn exact(renderer: &mut WorldRenderer, world: &mut World, view: &WorldView) -> Frame {
    block_on(renderer.render(world, view, |_| {})).unwrap()
}

pub fn read(texture: &brickyard::wgpu::Texture, size: UVec2) -> Picture {
    block_on(Picture::read(gpu(), texture, size)).unwrap()
}

pub fn floats(picture: &Picture) -> Vec<f32> {
    picture.rgba.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect()
}

pub fn draw_to(renderer: &mut WorldRenderer, world: &mut World, view: &WorldView, target: WorldTarget) -> CacheStatus {
    let mut encoder = gpu().device.create_command_encoder(&Default::default());
    let status = renderer.draw(&mut encoder, world, view, target).unwrap();
    gpu().queue.submit([encoder.finish()]);
    gpu().wait().unwrap();
    status
}

pub fn draw(renderer: &mut WorldRenderer, world: &mut World, view: &WorldView) -> (Frame, CacheStatus) {
    let textures = [Picture::target(gpu(), view.size), gpu().texture("depths", view.size, DEPTH_FORMAT)];
    let [color, depth] = textures.each_ref().map(|texture| texture.create_view(&Default::default()));
    let status = draw_to(renderer, world, view, WorldTarget { color: &color, depth: Some(&depth), host_depth: None });
    ((read(&textures[0], view.size), floats(&read(&textures[1], view.size))), status)
}

pub fn settle(renderer: &mut WorldRenderer, world: &mut World, view: &WorldView) -> (Frame, CacheStatus) {
    (0..3000).map(|_| draw(renderer, world, view)).find(|(_, status)| status.settled).expect("the view settles")
}

/// Compares every pixel with what `cast` finds, and returns how many show something. A ray may graze an edge.
pub fn check(
    (picture, depths): &Frame,
    camera: Camera,
    cast: impl Fn(DVec3, DVec3) -> Option<(f64, [u8; 3])>,
) -> usize {
    let is_wrong = |&index: &usize| {
        let pixel = DVec2::new((index as u32 % picture.size.x).into(), (index as u32 / picture.size.x).into());
        let ((origin, direction), rgba) = (camera.ray(pixel + 0.5, picture.size), &picture.rgba[4 * index..][..4]);
        match cast(origin, direction) {
            Some((distance, color)) => (f64::from(depths[index]) - distance).abs() > 0.02 || rgba[..3] != color,
            None => depths[index] != f32::INFINITY || rgba != [0; 4],
        }
    };
    let wrong: Vec<_> = (0..depths.len()).filter(is_wrong).collect();
    assert!(wrong.len() <= 2, "{} pixels are wrong, from {:?}, for {camera:?}", wrong.len(), &wrong[..3]);
    depths.iter().filter(|depth| depth.is_finite()).count()
}

pub fn check_dense(frame: &Frame, camera: Camera, dense: &Dense, palette: &Palette) -> usize {
    check(frame, camera, |origin, direction| {
        dense.cast(origin, direction).map(|(at, value)| (at, palette[value].color))
    })
}

/// Adds models until about `room` bytes of the RAM budget are left for blocks, and names them.
pub fn crowd(world: &mut World, room: u64) -> Vec<ModelId> {
    let model =
        Model::new(&SparseVoxels::from_fn(VoxelBox::cube(IVec3::ZERO, 24), |at| speckle(at, 100, 200))).unwrap();
    let mut added = Vec::new();
    while world.load(VoxelBox::default()).is_ok() {
        added.push(world.scenery.add_model(model.clone()));
    }
    for id in added.split_off(added.len() - 1 - (room / model.gpu_bytes()) as usize) {
        world.scenery.remove_model(id).unwrap();
    }
    added
}
