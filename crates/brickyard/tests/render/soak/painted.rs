//! A texture that is painted while a host's shader samples it, beside a plain array of what it should hold.

use brickyard::{
    CacheStatus, Gpu, Options,
    glam::{Mat3, UVec2, Vec2},
    native::{self, block_on},
    source::Region,
    texture::{Filter, Texture, TextureId, TextureOptions, Textures, Wrap},
};
use fastrand::Rng;

use super::{SIZE, Subject, staged::Wanderer};
use crate::{
    support::{MIB, assert_varied, difference},
    textures::{
        noise, picture_of,
        plane::{Plane, mip_chain},
    },
};

const SIDE: u32 = 1024;
const BUDGETS: [u64; 2] = [2 * MIB, 80 * MIB];
const SAMPLING: (Filter, Wrap) = (Filter::Trilinear, Wrap::Repeat);

pub struct Painted {
    gpu: Gpu,
    textures: Textures,
    id: TextureId,
    /// It comes and goes.
    other: Option<TextureId>,
    texels: Vec<[u8; 4]>,
    plane: Plane,
    wanderer: Wanderer,
}

fn aim(plane: &Plane, corner: Vec2, texels_a_pixel: f32) {
    plane.aim(Mat3::from_scale_angle_translation(Vec2::splat(texels_a_pixel / SIDE as f32), 0.0, corner), true);
}

impl Painted {
    pub fn new(gpu: &Gpu) -> Self {
        let options = Options::new(BUDGETS[0], BUDGETS[1], native::threads(2.try_into().ok()).expect("threads start"));
        let mut pages = TextureOptions::default();
        pages.textures = 2;
        let mut texture = Texture::new(picture_of([SIDE; 2], |at| noise(at / 5)));
        (texture.writable, texture.filter, texture.wrap) = (true, SAMPLING.0, [SAMPLING.1; 2]);
        let mut textures = Textures::new(gpu, &options, pages).expect("the budget is enough");
        let id = textures.add(texture).expect("the budget is enough");
        let mut texels: Vec<_> =
            Region::whole([SIDE, SIDE, 1].into()).positions().map(|at| noise(at.truncate() / 5)).collect();
        texels.shrink_to_fit();
        let plane = Plane::new(gpu, &textures, SIZE.into(), &[vec![[0; 4]]], SAMPLING);
        let mut painted =
            Self { gpu: gpu.clone(), textures, id, other: None, texels, plane, wanderer: Wanderer::default() };
        // Paint rightly takes more room until every tile has some, so they all get it now.
        for row in (0..SIDE).step_by(64) {
            painted.paint([0, row], [SIDE, 1], [0, 0, 0, 255]);
        }
        painted
    }

    fn paint(&mut self, corner: [u32; 2], size: [u32; 2], color: [u8; 4]) {
        block_on(self.textures.paint(self.id, corner, size, |_, _| color)).expect("it is painted");
        for row in corner[1]..corner[1] + size[1] {
            self.texels[(row * SIDE + corner[0]) as usize..][..size[0] as usize].fill(color);
        }
    }
}

impl Subject for Painted {
    fn budgets(&self) -> [u64; 2] {
        BUDGETS
    }

    fn data_bytes(&self) -> u64 {
        2 * size_of_val(&self.texels[..]) as u64
    }

    fn frame(&mut self, random: &mut Rng) -> (CacheStatus, u64) {
        match random.u32(..40) {
            0..3 => {
                let (corner, size) = ([(); 2].map(|()| random.u32(..SIDE - 40)), [(); 2].map(|()| random.u32(1..=40)));
                self.paint(corner, size, [random.u8(..), random.u8(..), random.u8(..), 255]);
            }
            3 => match self.other.take() {
                Some(other) => self.textures.remove(other).expect("it is there"),
                None => {
                    let blank = Texture::blank([4096; 2], [random.u8(..), 0, 0, 255]).expect("it is small");
                    self.other = Some(self.textures.add(blank).expect("there is room"));
                }
            },
            4 => {
                let corner = [(); 2].map(|()| random.u32(..SIDE - 20));
                self.textures.pin(self.id, &[(corner, [20; 2], 3)]).expect("there is room");
            }
            _ => {}
        }
        let place = self.wanderer.next(random).as_vec3();
        aim(&self.plane, place.truncate(), (4.0 * place.z * place.z).exp2());
        self.textures.view_changed();
        self.plane.frame(&mut self.textures, true);
        (self.textures.status(), self.textures.ram_bytes())
    }

    fn check_picture(&mut self) {
        let plane = Plane::new(&self.gpu, &self.textures, UVec2::splat(128), &mip_chain(self.texels.clone()), SAMPLING);
        let corners = Region::whole([8, 8, 1].into()).positions().map(|at| (at.truncate().as_vec2() / 8.0, 1.0));
        for (corner, texels_a_pixel) in corners.chain([(Vec2::ZERO, 8.0)]) {
            aim(&plane, corner, texels_a_pixel);
            let truth = plane.frame(&mut self.textures, false);
            assert_varied(&truth);
            // A frame may still be coarsened for what came before.
            let mut settled = std::iter::repeat_with(|| (plane.settled(&mut self.textures), self.textures.status()));
            let sharp = settled.by_ref().take(100).find(|(_, status)| status.coarsening == 0.0).expect("it sharpens");
            assert!(difference(&sharp.0, &truth) <= 2, "at {corner}");
        }
    }
}
