//! A time series of volumes, and an image.

use brickyard::{Dataset, Input, Stage, glam::DVec3};
use fastrand::Rng;
use serde_json::{Value, json};

use super::staged::Script;
use crate::{
    support::{MIB, blobs, volume},
    textures::{noise, picture_of},
};

const EXTENT: [u32; 3] = [160, 128, 96];
const TIMES: u32 = 3;
const SIDE: u32 = 1536;

pub struct Volume(Dataset);

impl Volume {
    pub fn new() -> Self {
        Self(volume(EXTENT, 2, |metadata| metadata.times = TIMES, |series, at| (255.0 * blobs(series, at)) as u8))
    }
}

impl Script for Volume {
    const BUDGETS: [u64; 2] = [4 * MIB, 6 * MIB];
    const DATA_BYTES: u64 = (EXTENT[0] * EXTENT[1] * EXTENT[2] * 2 * TIMES) as u64;

    fn input(&self, _: u64) -> Input {
        Input::Pixels(vec![self.0.clone()])
    }

    fn look(&self, random: &mut Rng) -> Value {
        let channel = |index, low: u8| json!({"index": index, "window": [low, 230], "density": 0.05});
        // Another number of channels takes a new cache, and a leak shows only in an old one.
        let channels: Vec<_> =
            (0..2 - u32::from(random.u32(..40) == 0)).map(|index| channel(index, random.u8(..150))).collect();
        json!({
            "mode": random.choice(["dvr", "mip"]), "level": random.choice([json!(0), json!("auto")]),
            "lighting": "none", "time": random.u32(..TIMES), "channels": channels,
        })
    }

    fn camera(&self, place: DVec3) -> Value {
        json!({"eye": place * 240.0 - 50.0, "target": [80.5, 64.5, 48.5], "up": [0, 1, 0], "fov_y": 30})
    }

    fn conclude(&mut self, _: &mut Stage) -> Value {
        json!({"mode": "dvr", "level": 0, "lighting": "none", "time": 1})
    }
}

pub struct Image(Dataset);

impl Image {
    pub fn new() -> Self {
        Self(picture_of([SIDE; 2], |at| noise(at / 7)))
    }
}

impl Script for Image {
    const BUDGETS: [u64; 2] = [MIB, 16 * MIB];
    const DATA_BYTES: u64 = (4 * SIDE * SIDE) as u64;

    fn input(&self, _: u64) -> Input {
        Input::Pixels(vec![self.0.clone()])
    }

    fn look(&self, random: &mut Rng) -> Value {
        let mut look = json!({"texture": {"filter": random.choice(["nearest", "bilinear", "trilinear"])}});
        if random.u32(..40) == 0 {
            look["channels"] = json!([{"index": random.u32(..3), "window": [random.u8(..100), 255]}]);
        }
        look
    }

    fn camera(&self, place: DVec3) -> Value {
        json!({"center": place.truncate() * f64::from(SIDE), "zoom": (1.0 - 6.0 * place.z * place.z).exp2()})
    }

    fn conclude(&mut self, _: &mut Stage) -> Value {
        json!({"camera": {"center": [700, 800], "zoom": 0.3}})
    }
}
