//! A world that outgrows both budgets, beside a dense array of what it should hold.

use std::collections::VecDeque;

use brickyard::{
    Input, Stage, World,
    glam::{Affine3A, DVec3, IVec3},
    world::{Instance, InstanceId, Model, ModelId, Palette, SparseVoxels, VoxelBox, WorldError, WorldOptions},
};
use fastrand::Rng;
use serde_json::{Value, json};

use super::staged::Script;
use crate::support::MIB;

const BOUNDS: VoxelBox = VoxelBox { min: IVec3::ZERO, max: IVec3::new(384, 64, 256) };

pub struct Voxels {
    dense: Vec<u8>,
    props: VecDeque<(InstanceId, ModelId)>,
}

/// Half air, and too varied to compress.
fn rubble(random: &mut Rng) -> u8 {
    random.u8(..) * u8::from(random.bool())
}

impl Voxels {
    pub fn new() -> Self {
        let mut random = Rng::with_seed(0);
        Self { dense: (0..BOUNDS.count()).map(|_| rubble(&mut random)).collect(), props: VecDeque::new() }
    }

    fn change(&mut self, world: &mut World, random: &mut Rng) -> Result<(), WorldError> {
        let corner = IVec3::from_array(BOUNDS.max.to_array().map(|side| random.i32(0..side)));
        let region = VoxelBox::cube(corner, random.i32(1..24)).intersection(BOUNDS);
        match random.u32(..20) {
            kind @ 0..4 => {
                for at in region.voxels() {
                    let index = (at.z * BOUNDS.max.y + at.y) * BOUNDS.max.x + at.x;
                    self.dense[index as usize] = if kind == 0 { 0 } else { rubble(random) };
                }
                world.checkpoint();
                world.write(BOUNDS, &self.dense, region)?;
            }
            4 => {
                world.checkpoint();
                world.fill(region, 9)?;
                assert!(world.undo()? || world.read(region)?.iter().all(|&value| value == 9));
            }
            5 => world.stamp(&SparseVoxels::from_fn(region, |_| 200))?,
            6 => {
                let voxels =
                    SparseVoxels::from_fn(VoxelBox::new(IVec3::ZERO, region.max - corner), |_| 1 + random.u8(..9));
                let model = world.scenery.add_model(Model::new(&voxels)?);
                let place = Affine3A::from_translation(corner.with_y(64).as_vec3());
                self.props.push_back((world.scenery.add(Instance::new(model, place))?, model));
                self.keep_props(world, 6)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn keep_props(&mut self, world: &mut World, most: usize) -> Result<(), WorldError> {
        self.props.drain(..self.props.len().saturating_sub(most)).try_for_each(|(instance, model)| {
            world.scenery.remove(instance);
            world.scenery.remove_model(model).map(drop)
        })
    }
}

impl Script for Voxels {
    const BUDGETS: [u64; 2] = [3 * MIB, 12 * MIB];
    const DATA_BYTES: u64 = (BOUNDS.max.x * BOUNDS.max.y * BOUNDS.max.z) as u64;

    fn input(&self, ram: u64) -> Input {
        let world = World::from_dense(BOUNDS, &self.dense, Palette::default(), &WorldOptions::with_ram(ram));
        Input::World(world.expect("it fits").into())
    }

    fn look(&self, random: &mut Rng) -> Value {
        let mut look =
            json!({"lighting": random.choice(["none", "sun"]), "level": random.choice([json!(0), json!("auto")])});
        if random.u32(..4) == 0 {
            look["clip"] = json!({"box": [[0, 0, 0], [random.u32(50..384), 40, 256]]});
        }
        look
    }

    fn camera(&self, place: DVec3) -> Value {
        let eye = place * DVec3::new(384.0, 90.0, 256.0) + DVec3::Y * 50.0;
        json!({"eye": eye, "target": eye + DVec3::new(20.0, -30.0, 9.0), "up": [0, 1, 0], "fov_y": 40})
    }

    fn edit(&mut self, stage: &mut Stage, random: &mut Rng) {
        self.change(stage.world().expect("it is a world"), random).expect("the edit is made");
    }

    fn conclude(&mut self, stage: &mut Stage) -> Value {
        let world = stage.world().expect("it is a world");
        world.stamp(&SparseVoxels::default()).and_then(|()| self.keep_props(world, 0)).expect("they are removed");
        assert!(world.read(BOUNDS).expect("it is read") == self.dense);
        let spilled = world.statistics().spilled_bytes;
        assert!((1..3 * BOUNDS.count()).contains(&spilled), "the spill has {spilled} bytes");
        json!({"lighting": "sun", "level": 0, "camera": {"eye": [192, 300, 330], "target": [192, 32, 128]}})
    }
}
