//! What is drawn through a stage, as the viewer draws it.

use std::time::Duration;

use brickyard::{
    CacheStatus, Gpu, Input, Options, Picture, Refiner, Scene, Stage,
    glam::DVec3,
    native::{self, block_on},
};
use fastrand::Rng;
use serde_json::Value;

use super::{SIZE, Subject};
use crate::support::{AMPLE, assert_varied, difference};

/// An input, and what is done to it.
pub trait Script {
    /// On the GPU and in RAM.
    const BUDGETS: [u64; 2];
    const DATA_BYTES: u64;
    /// What the data should now be.
    fn input(&self, ram: u64) -> Input;
    /// A scene without a camera.
    fn look(&self, random: &mut Rng) -> Value;
    /// For a place in the unit cube.
    fn camera(&self, place: DVec3) -> Value;
    fn edit(&mut self, _stage: &mut Stage, _random: &mut Rng) {}
    /// Undoes the edits that [`Self::input`] does not know of, and gives a scene that shows all of the others.
    fn conclude(&mut self, stage: &mut Stage) -> Value;
}

/// It drifts, rests and jumps within the unit cube.
#[derive(Default)]
pub struct Wanderer {
    place: DVec3,
    step: DVec3,
}

impl Wanderer {
    pub fn next(&mut self, random: &mut Rng) -> DVec3 {
        let (choice, point) = (random.u32(..100), DVec3::new(random.f64(), random.f64(), random.f64()));
        match choice {
            0..3 => self.place = point,
            3..9 => self.step = (point - 0.5) * 0.06,
            9..12 => self.step = DVec3::ZERO,
            _ => self.place = (self.place + self.step).rem_euclid(DVec3::ONE),
        }
        self.place
    }
}

pub struct Staged<S> {
    script: S,
    stage: Stage,
    refiner: Refiner,
    target: brickyard::wgpu::Texture,
    look: Option<Value>,
    wanderer: Wanderer,
}

fn stage_of(gpu: &Gpu, script: &impl Script, [gpu_memory, ram]: [u64; 2]) -> Stage {
    let options = Options::new(gpu_memory, ram, native::threads(2.try_into().ok()).expect("threads start"));
    Stage::new(gpu, "soak", script.input(ram), &options)
}

fn scene_of(json: &Value) -> Scene {
    Scene::from_json(&json.to_string()).expect("it parses")
}

fn exact(stage: &mut Stage, scene: &Scene) -> Picture {
    let view = block_on(stage.view(scene, SIZE.map(|side| 8 * side))).expect("it is valid");
    block_on(stage.render(scene, &view, false, |_| {})).expect("it renders").picture
}

impl<S: Script> Staged<S> {
    pub fn new(gpu: &Gpu, script: S) -> Self {
        let (stage, target) = (stage_of(gpu, &script, S::BUDGETS), Picture::target(gpu, SIZE.into()));
        Self { script, stage, refiner: Refiner::default(), target, look: None, wanderer: Wanderer::default() }
    }
}

impl<S: Script> Subject for Staged<S> {
    fn budgets(&self) -> [u64; 2] {
        S::BUDGETS
    }

    fn data_bytes(&self) -> u64 {
        S::DATA_BYTES
    }

    fn frame(&mut self, random: &mut Rng) -> (CacheStatus, u64) {
        let Self { script, stage, refiner, target, look, wanderer } = self;
        script.edit(stage, random);
        look.take_if(|_| random.u32(..60) == 0);
        let look = look.get_or_insert_with(|| script.look(random));
        look["camera"] = script.camera(wanderer.next(random));
        let (scene, size) = (scene_of(look), SIZE.map(|side| side - 8 * u32::from(random.u32(..200) == 0)));
        let (view, gpu) = (block_on(stage.view(&scene, size)).expect("it is valid"), stage.gpu().clone());
        if random.u32(..500) == 0 {
            block_on(stage.render(&scene, &view, false, |_| {})).expect("it renders");
        }
        let (mut encoder, target) =
            (gpu.device.create_command_encoder(&Default::default()), target.create_view(&Default::default()));
        let drawn = stage.refine(refiner, &mut encoder, &[(&view, (&target).into())], Duration::from_millis(10));
        let (status, _) = drawn.expect("it draws");
        gpu.queue.submit([encoder.finish()]);
        gpu.wait().expect("it finishes");
        (status, stage.ram_bytes())
    }

    fn check_picture(&mut self) {
        let scene = scene_of(&self.script.conclude(&mut self.stage));
        let truth = exact(&mut stage_of(self.stage.gpu(), &self.script, [AMPLE; 2]), &scene);
        assert_varied(&truth);
        assert!(difference(&exact(&mut self.stage, &scene), &truth) <= 1);
        assert_eq!(self.stage.recoveries(), 0);
    }
}
