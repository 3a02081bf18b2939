//! Changes to a world.

use brickyard::{
    Camera, Error, Pick, Stage, World,
    glam::{DVec3, UVec2},
    world::{Brush, Shape, VoxelBox, WorldError, forest::Creatures},
};
use web_time::Instant;

/// A stroke that grazes its plane would otherwise run to the horizon. In voxels.
const LONGEST_DAB: f64 = 256.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Add,
    Carve,
    Paint,
}

/// One position of a brush.
pub struct Stroke {
    pub tool: Tool,
    pub value: u8,
    /// In voxels.
    pub width: u32,
    pub clip: Option<VoxelBox>,
    pub camera: Camera,
    pub size: [u32; 2],
    pub pixel: [u32; 2],
    pub is_first: bool,
}

pub enum Edit {
    Stroke(Stroke),
    Undo,
    Redo,
}

/// Where the last dab of a stroke was, on the face where it began.
#[derive(Clone, Copy)]
struct Trail {
    on_face: DVec3,
    normal: DVec3,
}

pub struct Editor {
    pub is_unsaved: bool,
    trail: Option<Trail>,
    creatures: Option<Creatures>,
    /// The seconds for which they have moved, and when they last did.
    clock: (f32, Option<Instant>),
}

impl Editor {
    pub fn new(creatures: Option<Creatures>) -> Self {
        Self { is_unsaved: false, trail: None, creatures, clock: (0.0, None) }
    }

    pub fn animate(&mut self, stage: &mut Stage, moves: bool) -> Result<(), Error> {
        let last = std::mem::replace(&mut self.clock.1, moves.then(Instant::now)).filter(|_| moves);
        let (Some(last), Some(creatures), Some(world)) = (last, &self.creatures, stage.world()) else { return Ok(()) };
        self.clock.0 += last.elapsed().as_secs_f32().min(0.25);
        creatures.animate(world, self.clock.0).map_err(|error| Error::of_world(crate::opening::FOREST, error))
    }

    pub fn apply(&mut self, stage: &mut Stage, edit: Edit) -> Result<(), WorldError> {
        let Some(world) = stage.world() else { return Ok(()) };
        let changed = match edit {
            Edit::Stroke(stroke) => self.dab(world, &stroke),
            Edit::Undo => world.undo(),
            Edit::Redo => world.redo(),
        };
        // One that failed may have done part of its work.
        self.is_unsaved |= !matches!(changed, Ok(false) | Err(WorldError::Invalid(_)));
        changed.map(drop)
    }

    fn dab(&mut self, world: &mut World, stroke: &Stroke) -> Result<bool, WorldError> {
        if stroke.is_first {
            world.checkpoint();
            self.trail = None;
        }
        // Adding and carving keep to one plane, or they would climb what they have just made.
        let here = match self.trail.filter(|_| stroke.tool != Tool::Paint) {
            Some(Trail { on_face, normal }) => {
                let (origin, direction) =
                    stroke.camera.ray(UVec2::from(stroke.pixel).as_dvec2() + 0.5, stroke.size.into());
                let distance = (on_face - origin).dot(normal) / direction.dot(normal);
                let reached = Some(origin + direction * distance).filter(|point| point.distance(on_face) < LONGEST_DAB);
                reached.map(|on_face| Trail { on_face, normal })
            }
            None => Pick::in_world(world, stroke.clip, &stroke.camera, stroke.size.into(), stroke.pixel)?
                .and_then(|pick| Some(Trail { on_face: pick.position, normal: pick.hit?.normal.as_dvec3() })),
        };
        let Some(here) = here else { return Ok(false) };
        let (brush, outward) = match stroke.tool {
            Tool::Add => (Brush::Add(stroke.value), 0.5),
            Tool::Carve => (Brush::Erase, -0.5),
            Tool::Paint => (Brush::Paint(stroke.value), -0.5),
        };
        let center = |trail: Trail| (trail.on_face + trail.normal * outward).floor() + 0.5;
        let (to, radius) = (center(here), f64::from(stroke.width) / 2.0 + 0.01);
        let before = self.trail.replace(here).filter(|before| before.normal == here.normal).map(center);
        let from =
            before.filter(|from| stroke.tool != Tool::Paint || from.distance(to) < 8.0 * radius.max(2.0)).unwrap_or(to);
        if stroke.width == 1 && !world.bounds().contains(to.floor().as_ivec3()) {
            return Err(WorldError::Invalid("that is outside the world's bounds".into()));
        }
        world.brush(Shape::Stroke { from, to, radius }, brush).map(|()| true)
    }
}
