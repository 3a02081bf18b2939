//! Models, and the instances that place them in a world.

use std::sync::atomic::{AtomicU64, Ordering};

use glam::{Affine3A, Vec3A};
use serde::{Deserialize, Serialize};

use crate::{
    Material, Model, Palette, VoxelBox,
    error::{Result, WorldError, require},
};

/// A part, and what a renderer or a save holds for it.
const PART_BYTES: u64 = 1024;

/// Names a model of a world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ModelId(pub(crate) usize);

/// Names a palette of a world. The default is the world's own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PaletteId(pub(crate) usize);

/// Names an instance in a world. It never comes to name another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct InstanceId {
    place: usize,
    generation: u64,
}

/// A rigid part of an instance.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    /// Its voxels.
    pub model: ModelId,
    /// Its pose.
    pub instance_from_model: Affine3A,
}

/// Something that stands in a world, off its grid.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Instance {
    /// Any rotation, mirror, scale or shear that can be undone.
    pub world_from_instance: Affine3A,
    /// What its voxels look like.
    pub palette: PaletteId,
    /// As many as it needs.
    pub parts: Vec<Part>,
}

impl Instance {
    /// One model, in the world's own palette.
    pub fn new(model: ModelId, world_from_instance: Affine3A) -> Self {
        let parts = vec![Part { model, instance_from_model: Affine3A::IDENTITY }];
        Self { world_from_instance, palette: PaletteId::default(), parts }
    }

    fn held_bytes(&self) -> u64 {
        PART_BYTES * self.parts.len() as u64
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Place {
    instance: Option<Instance>,
    generation: u64,
    /// Whether it has ever moved. Those that have not are indexed apart, and cost nothing from frame to frame.
    #[serde(skip)]
    is_moving: bool,
}

/// Stands for the state of something: it differs after any change, and between any two things.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Revision {
    thing: u64,
    changes: u64,
}

impl Revision {
    fn advance(&mut self) {
        self.changes += 1;
    }
}

impl Default for Revision {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self { thing: NEXT.fetch_add(1, Ordering::Relaxed), changes: 0 }
    }
}

/// The palettes, models and instances of a world.
pub struct Scenery {
    pub(crate) palettes: Vec<(Palette, Revision)>,
    pub(crate) models: Vec<Option<Model>>,
    pub(crate) places: Vec<Place>,
    vacant: Vec<usize>,
    /// Of the instances that stand still, and of those that move.
    pub(crate) revisions: [Revision; 2],
    /// Held by the models and the instances.
    content_bytes: u64,
}

impl Scenery {
    pub(crate) fn new(palette: Palette) -> Self {
        let (models, places, vacant, revisions, content_bytes) = Default::default();
        Self { palettes: vec![(palette, Revision::default())], models, places, vacant, revisions, content_bytes }
    }

    /// From what a file holds.
    pub(crate) fn restore(palettes: Vec<Palette>, models: Vec<Option<Model>>, places: Vec<Place>) -> Result<Self> {
        require(!palettes.is_empty(), "there is no palette")?;
        let instances = places.iter().flat_map(|place| &place.instance).map(Instance::held_bytes);
        let scenery = Self {
            content_bytes: models.iter().flatten().map(Model::held_bytes).chain(instances).sum(),
            palettes: palettes.into_iter().map(|palette| (palette, Revision::default())).collect(),
            vacant: (0..places.len()).filter(|&place| places[place].instance.is_none()).collect(),
            models,
            places,
            revisions: Default::default(),
        };
        scenery.instances().try_for_each(|(_, instance)| scenery.check(instance))?;
        Ok(scenery)
    }

    pub(crate) fn held_bytes(&self) -> u64 {
        let lists = size_of_val(&self.palettes[..]) + size_of_val(&self.models[..]) + size_of_val(&self.places[..]);
        // They grow by doubling.
        self.content_bytes + (2 * lists + self.palettes.len() * size_of::<[Material; 256]>()) as u64
    }

    /// Adds a palette for instances.
    pub fn add_palette(&mut self, palette: Palette) -> PaletteId {
        self.palettes.push((palette, Revision::default()));
        PaletteId(self.palettes.len() - 1)
    }

    /// A palette, to be changed.
    pub fn palette_mut(&mut self, id: PaletteId) -> Option<&mut Palette> {
        let (palette, revision) = self.palettes.get_mut(id.0)?;
        revision.advance();
        Some(palette)
    }

    /// Adds a model, which stays in RAM and on the GPU until it is removed. If either budget cannot hold it, the next
    /// frame fails.
    pub fn add_model(&mut self, model: Model) -> ModelId {
        self.content_bytes += model.held_bytes();
        self.models.push(Some(model));
        ModelId(self.models.len() - 1)
    }

    /// A model, unless it has been removed.
    pub fn model(&self, id: ModelId) -> Option<&Model> {
        self.models.get(id.0)?.as_ref()
    }

    /// Removes a model.
    ///
    /// # Errors
    /// If it is not there, or an instance uses it.
    pub fn remove_model(&mut self, id: ModelId) -> Result<Model> {
        let is_used = self.instances().any(|(_, instance)| instance.parts.iter().any(|part| part.model == id));
        require(!is_used, "an instance still uses the model")?;
        let model = self.models.get_mut(id.0).and_then(Option::take).ok_or_else(|| missing("model"))?;
        self.content_bytes -= model.held_bytes();
        Ok(model)
    }

    /// Adds an instance.
    ///
    /// # Errors
    /// If it names a model or a palette that is not there, or a transform of its cannot be undone.
    pub fn add(&mut self, instance: Instance) -> Result<InstanceId> {
        self.check(&instance)?;
        self.content_bytes += instance.held_bytes();
        let place = self.vacant.pop().unwrap_or_else(|| {
            self.places.push(Place { instance: None, generation: 0, is_moving: false });
            self.places.len() - 1
        });
        let generation = self.places[place].generation.wrapping_add(1);
        self.places[place] = Place { instance: Some(instance), generation, is_moving: false };
        self.revisions[0].advance();
        Ok(InstanceId { place, generation })
    }

    /// Removes an instance, if it is there.
    pub fn remove(&mut self, id: InstanceId) -> Option<Instance> {
        self.get(id)?;
        self.vacant.push(id.place);
        self.revisions[usize::from(self.places[id.place].is_moving)].advance();
        self.places[id.place].instance.take().inspect(|instance| self.content_bytes -= instance.held_bytes())
    }

    /// An instance, unless it has been removed.
    pub fn get(&self, id: InstanceId) -> Option<&Instance> {
        self.places.get(id.place).filter(|place| place.generation == id.generation)?.instance.as_ref()
    }

    /// All the instances.
    pub fn instances(&self) -> impl Iterator<Item = (InstanceId, &Instance)> {
        let places = self.places.iter().enumerate();
        places.filter_map(|(place, held)| {
            Some((InstanceId { place, generation: held.generation }, held.instance.as_ref()?))
        })
    }

    /// A box round all the instances.
    pub fn bounds(&self) -> VoxelBox {
        let parts = self.instances().flat_map(|(_, instance)| instance.parts.iter().map(move |part| (instance, part)));
        let boxes = parts.filter_map(|(instance, part)| {
            let VoxelBox { min, max } = self.model(part.model)?.bounds;
            let [low, high] =
                box_round(instance.world_from_instance * part.instance_from_model, [min.as_vec3a(), max.as_vec3a()]);
            Some(VoxelBox::new(low.floor().as_ivec3(), high.ceil().as_ivec3()))
        });
        boxes.fold(VoxelBox::default(), VoxelBox::union)
    }

    /// Moves an instance.
    ///
    /// # Errors
    /// If it is not there, or the transform cannot be undone.
    pub fn set_transform(&mut self, id: InstanceId, world_from_instance: Affine3A) -> Result<()> {
        check_transform(&world_from_instance)?;
        self.moved(id)?.world_from_instance = world_from_instance;
        Ok(())
    }

    /// Poses one part of an instance.
    ///
    /// # Errors
    /// If either is not there, or the transform cannot be undone.
    pub fn set_pose(&mut self, id: InstanceId, part: usize, instance_from_model: Affine3A) -> Result<()> {
        check_transform(&instance_from_model)?;
        self.moved(id)?.parts.get_mut(part).ok_or_else(|| missing("part"))?.instance_from_model = instance_from_model;
        Ok(())
    }

    pub(crate) fn group(&self, is_moving: bool) -> impl Iterator<Item = &Instance> {
        self.places.iter().filter(move |place| place.is_moving == is_moving).filter_map(|place| place.instance.as_ref())
    }

    fn moved(&mut self, id: InstanceId) -> Result<&mut Instance> {
        let place = self.places.get_mut(id.place).filter(|place| place.generation == id.generation);
        let Some(Place { instance: Some(instance), is_moving, .. }) = place else { return Err(missing("instance")) };
        if !std::mem::replace(is_moving, true) {
            self.revisions[0].advance();
        }
        self.revisions[1].advance();
        Ok(instance)
    }

    fn check(&self, instance: &Instance) -> Result<()> {
        self.palettes.get(instance.palette.0).ok_or_else(|| missing("palette"))?;
        check_transform(&instance.world_from_instance)?;
        instance.parts.iter().try_for_each(|part| {
            self.model(part.model).ok_or_else(|| missing("model"))?;
            check_transform(&part.instance_from_model)
        })
    }
}

/// The low and high corners of the least box round a transformed one.
pub(crate) fn box_round(transform: Affine3A, [low, high]: [Vec3A; 2]) -> [Vec3A; 2] {
    let (center, reach) =
        (transform.transform_point3a((low + high) / 2.0), transform.matrix3.abs() * ((high - low) / 2.0));
    [center - reach, center + reach]
}

fn missing(what: &str) -> WorldError {
    WorldError::Invalid(format!("the world has no such {what}"))
}

fn check_transform(transform: &Affine3A) -> Result<()> {
    let is_sound = transform.is_finite() && (1e-12..1e12).contains(&transform.matrix3.determinant().abs());
    require(is_sound, "a transform must be finite, and must not flatten what it moves")
}
