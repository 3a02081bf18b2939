//! What is in the pool beside the world's blocks: palettes, models, instances and lamps. None of it is paged.

use std::sync::Arc;

use glam::{Affine3A, IVec3, Vec3A};

use super::{
    PointLight,
    mirror::Mirror,
    pool::Span,
    table::{GridUniform, Table, Whereabouts},
    tree::Tree,
};
use crate::{Material, Model, Scenery, error::Result, scenery::Revision};

const GRID_WORDS: usize = size_of::<GridUniform>() / 4;

/// A span that is written again and again, at whatever length.
#[derive(Default)]
struct Shelf(Option<Span>);

impl Shelf {
    fn fit(&mut self, mirror: &mut Mirror, words: usize, what: &str) -> Result<&mut Span> {
        let outgrown = self.0.take_if(|span| (span.len as usize) < words).map(|span| mirror.blocks.pool.free(span));
        Ok(match &mut self.0 {
            Some(span) => span,
            none => none.insert(mirror.insist(if outgrown.is_some() { words + words / 4 } else { words }, what)?),
        })
    }

    fn put(&mut self, mirror: &mut Mirror, quads: &[[u32; 4]], what: &str) -> Result<()> {
        let span = self.fit(mirror, 4 * quads.len(), what)?;
        mirror.blocks.pool.write(span, 0, quads.as_flattened());
        Ok(())
    }

    /// In fours of words.
    fn address(&self) -> u32 {
        self.0.as_ref().map_or(0, |span| span.address / 4)
    }
}

struct PlacedModel {
    model: Model,
    span: Span,
    /// Where its [`GridUniform`] is, in fours of words.
    address: u32,
    /// In its grid.
    bounds: [Vec3A; 2],
}

#[derive(Default)]
pub(super) struct Props {
    /// Each with whether it has glass.
    palettes: Vec<(Shelf, Option<Revision>, bool)>,
    models: Vec<Option<PlacedModel>>,
    groups: [(Shelf, Option<Revision>, Tree); 2],
    /// The first node and the end of each group's tree.
    pub(super) trees: [[u32; 2]; 2],
    lamps: (Shelf, Vec<PointLight>),
}

impl Props {
    pub(super) fn palette(&self) -> u32 {
        self.palettes[0].0.address()
    }

    pub(super) fn lamps(&self) -> u32 {
        self.lamps.0.address()
    }

    pub(super) fn has_glass(&self) -> bool {
        self.palettes.iter().any(|(.., has_glass)| *has_glass)
    }

    pub(super) fn has_instances(&self) -> bool {
        self.trees.iter().any(|[first, end]| first < end)
    }

    pub(super) fn bytes(&self) -> u64 {
        let shelves = self.palettes.iter().map(|palette| &palette.0).chain(self.groups.iter().map(|group| &group.0));
        let spans = shelves.chain([&self.lamps.0]).flat_map(|shelf| &shelf.0);
        spans.chain(self.models.iter().flatten().map(|placed| &placed.span)).map(|span| 4 * u64::from(span.len)).sum()
    }

    /// Uploads what has changed, and says whether anything has. Positions are taken from `origin`.
    pub(super) fn follow(&mut self, mirror: &mut Mirror, scenery: &Scenery, origin: IVec3) -> Result<bool> {
        let mut is_changed = false;
        self.palettes.resize_with(self.palettes.len().max(scenery.palettes.len()), Default::default);
        for ((shelf, seen, has_glass), (palette, revision)) in self.palettes.iter_mut().zip(&scenery.palettes) {
            if seen.replace(*revision) != Some(*revision) {
                shelf.put(mirror, &palette.iter().map(pack).collect::<Vec<_>>(), "a palette")?;
                (*has_glass, is_changed) = (palette.iter().any(|material| material.glass > 0.0), true);
            }
        }

        self.models.resize_with(self.models.len().max(scenery.models.len()), || None);
        for (placed, model) in self.models.iter_mut().zip(&scenery.models) {
            let is_stale = |placed: &mut PlacedModel| {
                model.as_ref().is_none_or(|model| !Arc::ptr_eq(&model.blocks, &placed.model.blocks))
            };
            placed.take_if(is_stale).into_iter().for_each(|placed| mirror.blocks.pool.free(placed.span));
            if let Some(model) = model.as_ref().filter(|_| placed.is_none()) {
                *placed = Some(place_model(mirror, model)?);
            }
        }

        for (group, revision) in scenery.revisions.into_iter().enumerate() {
            if self.groups[group].1.replace(revision) != Some(revision) {
                self.plant(mirror, scenery, group, origin)?;
                is_changed = true;
            }
        }
        Ok(is_changed)
    }

    fn plant(&mut self, mirror: &mut Mirror, scenery: &Scenery, group: usize, origin: IVec3) -> Result<()> {
        let (shelf, _, tree) = &mut self.groups[group];
        tree.clear();
        for instance in scenery.group(group == 1) {
            let (mut from_instance, palette) =
                (instance.world_from_instance, self.palettes[instance.palette.0].0.address());
            from_instance.translation -= origin.as_vec3a();
            for part in &instance.parts {
                let Some(placed) = &self.models[part.model.0] else { continue };
                let from_model = from_instance * part.instance_from_model;
                let translation = from_model.transform_point3a(placed.model.grid.origin.as_vec3a());
                tree.add(Affine3A { translation, ..from_model }, placed.bounds, placed.address, palette);
            }
        }
        let span = shelf.fit(mirror, tree.words(), "the instances")?;
        let first = span.address / 4;
        let [nodes, leaves] = tree.build(first);
        mirror.blocks.pool.write(span, 0, nodes);
        mirror.blocks.pool.write(span, nodes.len(), leaves);
        self.trees[group] = [first, first + nodes.len() as u32 / 4];
        Ok(())
    }

    pub(super) fn follow_lamps(&mut self, mirror: &mut Mirror, lamps: &[PointLight], origin: IVec3) -> Result<()> {
        if self.lamps.1 != lamps {
            let place = |lamp: &PointLight| (lamp.position - origin.as_dvec3()).as_vec3().extend(lamp.radius);
            let quads = lamps.iter().flat_map(|lamp| [place(lamp), lamp.color.extend(0.0)]).map(bytemuck::cast);
            self.lamps.0.put(mirror, &quads.collect::<Vec<_>>(), "the point lights")?;
            self.lamps.1 = lamps.into();
        }
        Ok(())
    }
}

/// As `shader/material.wgsl` reads it.
fn pack(material: &Material) -> [u32; 4] {
    let Material { color: [red, green, blue], emission, metal, glass, roughness } = material.tamed();
    let mix = [metal, glass, roughness, 0.0].map(|fraction| (255.0 * fraction).round() as u8);
    [u32::from_le_bytes([red, green, blue, 0]), u32::from_le_bytes(mix), emission.to_bits(), 0]
}

/// Its table, its grid and then its blocks.
fn place_model(mirror: &mut Mirror, model: &Model) -> Result<PlacedModel> {
    let mut span = mirror.insist(model.gpu_bytes() as usize / 4, "the models")?;
    let (pool, mut table, grid_at) = (&mut mirror.blocks.pool, Table::new(&model.grid), model.grid.len());
    let grid = table.uniform(0, model.bounds, span.address);
    pool.write(&mut span, grid_at, bytemuck::cast_slice(&[grid]));
    let mut offset = grid_at + GRID_WORDS;
    for (key, block) in model.blocks.iter() {
        pool.write(&mut span, offset, block.words());
        table.set(*key, Whereabouts::At(span.address + offset as u32));
        offset += block.words().len();
    }
    table.upload(pool, &mut span);
    let bounds = [model.bounds.min, model.bounds.max].map(|corner| (corner - model.grid.origin).as_vec3a());
    Ok(PlacedModel { model: model.clone(), address: (span.address + grid_at as u32) / 4, span, bounds })
}
