//! How a GPU memory budget is shared out, and the sizes through which each pool grows.

use brickyard_pyramid::{PageShape, Pyramid, Region};
use brickyard_residency::Config;
use brickyard_streaming::{CELL, TexelFormat, TexelType};
use glam::UVec3;

use crate::{Gpu, PagingError, feedback, scatter, table};

/// The table's share of the budget, unless a small budget forces more.
const TABLE_SHARE: u64 = 72;
const PALETTE_SHARE: u64 = 32;
const MOST_PALETTES: u64 = 32 << 20;
/// The pools start no smaller than this, since less is not worth a copy.
const FIRST_SLOTS: u64 = 128;
const FIRST_NODES: u64 = 32;
/// More would make a frame stutter.
const MOST_UPLOAD: u64 = 32 << 20;
const BATCH_SHARE: u64 = 64;
const MOST_BATCH: u64 = 8 << 20;
/// A slot's place along an axis has ten bits in a table entry.
const MOST_SLOTS_ALONG: u32 = 1 << 10;
/// An H100's driver hangs on a deeper texture, although it states a limit of 16384.
const MOST_DEPTH: u32 = 2048;
/// Mesa's software driver refuses larger textures.
const MOST_SOFTWARE_TEXTURE: u64 = 900 << 20;

/// What a cache must be able to hold.
#[derive(Clone, Debug, PartialEq)]
pub struct Capacity<'a> {
    /// A hard ceiling on the bytes held, during growth too.
    pub budget: u64,
    /// The type of every page's texels.
    pub texel: TexelFormat,
    /// The largest pyramid of each layer that is shown at once. There is at least one, and all have one shape of page.
    pub layers: Vec<&'a Pyramid>,
    /// How many of them are labels.
    pub labels: u32,
    /// Whether pages may go up in batches, through a shader. That pays for volumes on a GPU.
    pub batched: bool,
}

impl Capacity<'_> {
    /// Whether the budget holds every page of every shown layer, with room to spare for growing.
    pub fn holds_everything(&self, gpu: &Gpu) -> bool {
        let bytes = self.sum(Pyramid::page_count).saturating_mul(self.texel.page_bytes(self.layers[0].shape));
        bytes <= self.budget.min(most_texture_bytes(gpu.is_software())) / 5 * 4
    }

    fn sum(&self, count: impl Fn(&Pyramid) -> u64) -> u64 {
        self.layers.iter().fold(0, |sum, pyramid| sum.saturating_add(count(pyramid)))
    }
}

fn most_texture_bytes(software: bool) -> u64 {
    if software { MOST_SOFTWARE_TEXTURE } else { u64::MAX }
}

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub(crate) shape: PageShape,
    pub(crate) texel: TexelFormat,
    pub(crate) config: Config,
    /// The atlas's successive sizes, in slots along each axis. A slot keeps its place in all of them.
    pub(crate) atlas_sizes: Vec<UVec3>,
    /// Whether each side of the atlas is padded to a sum of two powers of two. Only with such a side do a division and a
    /// multiplication always give a coordinate back exactly, which makes the software driver's filter the same in every slot.
    pub(crate) is_padded: bool,
    /// Whether there is a slot for every page.
    pub(crate) holds_everything: bool,
    /// The table's successive sizes, in nodes.
    pub(crate) table_sizes: Vec<u32>,
    pub(crate) most_requests: u32,
    /// The most bytes uploaded for one submission.
    pub(crate) upload_bytes: u64,
    /// The most pages in a [batch](crate::scatter), or 0 if each goes up by itself.
    pub(crate) batch_pages: usize,
    /// The size of the heap of label palettes.
    pub(crate) palette_words: u32,
}

impl Plan {
    /// A batch of uploads may take `most_batch` bytes.
    pub(crate) fn new(
        capacity: &Capacity<'_>,
        limits: &wgpu::Limits,
        software: bool,
        most_batch: u64,
    ) -> Result<Self, PagingError> {
        let (&Capacity { budget, texel, labels, .. }, shape) = (capacity, capacity.layers[0].shape);
        let fan = fan(shape);
        let node_bytes = table::entry_bytes(texel) << fan.element_sum();
        let slot_bytes = texel.page_bytes(shape) + cell_bytes(shape, texel);
        let most_requests = (4 * budget / slot_bytes).clamp(1024, 32768) as u32;

        // Each layer needs its roots, its floor, and a way down to one more page.
        let depth = |pyramid: &Pyramid| u64::from(Config::depth(fan, pyramid.levels[0].pages));
        let floor = |pyramid: &Pyramid| pyramid.levels.last().map_or(1, |level| Region::whole(level.pages).count());
        let least_nodes = capacity.sum(|pyramid| pyramid.levels.len() as u64 + 2 * depth(pyramid));
        let least_slots = capacity.sum(|pyramid| floor(pyramid) + 1) * 5 / 4;
        // Every voxel of a page may have a label of its own, and a heap has gaps.
        let least_words = 3 * u64::from(labels) * (Region::whole(shape.padded()).count() + 1);
        let palette_words =
            if labels == 0 { 0 } else { least_words.max((budget / PALETTE_SHARE).min(MOST_PALETTES) / 4) };
        let for_palettes = 4 * if labels == 0 { 1 } else { palette_words + budget / slot_bytes };
        let fixed = feedback::bytes(budget / slot_bytes, budget / node_bytes, most_requests) + for_palettes;
        let needed = least_nodes * node_bytes + least_slots * slot_bytes + fixed;
        if budget < needed {
            return Err(PagingError::Budget { given: budget, needed: needed.next_multiple_of(1 << 20) });
        }

        let (pages, record) = (capacity.sum(Pyramid::page_count), scatter::record_bytes(shape, texel));
        let batch_room = ((budget - needed) / BATCH_SHARE).min(MOST_BATCH).min(most_batch);
        let batch_pages = (batch_room / record).min(pages);
        let budget = budget - batch_pages * record;

        let binding = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        let all_nodes = capacity.sum(|pyramid| pyramid.levels.iter().map(|level| node_count(level.pages, fan)).sum());
        let spare = (budget - needed) / node_bytes;
        let node_room = least_nodes + (budget / TABLE_SHARE / node_bytes).max(64).min(spare / 4);
        let nodes = final_size(node_room, all_nodes, least_nodes.max(FIRST_NODES))
            .min((binding / node_bytes).min(feedback::MOST_ENTRIES >> fan.element_sum()));
        let table_sizes = steps(nodes, node_room, FIRST_NODES).map(|nodes| nodes as u32).collect();

        let slot_room = (budget - fixed - node_room * node_bytes) / slot_bytes;
        // The margin lets a whole grid of slots hold all the pages.
        let all_slots = pages.saturating_mul(17) / 16 + least_slots;
        let texture_limit = most_texture_bytes(software) / texel.page_bytes(shape);
        let slots = final_size(slot_room, all_slots, FIRST_SLOTS)
            .min(binding / cell_bytes(shape, texel).max(1))
            .min(texture_limit);
        let longest = match shape.is_flat() {
            true => UVec3::splat(limits.max_texture_dimension_2d).with_z(limits.max_texture_array_layers),
            false => UVec3::splat(limits.max_texture_dimension_3d).min(UVec3::MAX.with_z(MOST_DEPTH)),
        };
        let most = (longest / shape.padded()).min(UVec3::splat(MOST_SLOTS_ALONG));
        let in_slots =
            |size: &UVec3| Region::whole(padded(*size, shape)).count().div_ceil(Region::whole(shape.padded()).count());
        let has_room = |sizes: &Vec<UVec3>| {
            let is_allowed = |size: &UVec3| {
                let fits = padded(*size, shape).cmple(longest).all() && size.cmple(most).all();
                fits && in_slots(size) <= texture_limit && in_slots(size) * cell_bytes(shape, texel) <= binding
            };
            sizes.iter().all(is_allowed) && sizes.iter().map(in_slots).sum::<u64>() <= slot_room
        };
        // That driver filters bytes in fixed point, which no padding makes exact.
        let gains = software && !shape.is_flat() && texel.part != TexelType::Unorm8 && slots == all_slots;
        let finest = capacity.sum(|pyramid| Region::whole(pyramid.levels[0].pages).count());
        let roomy = gains.then(|| sizes_to_pad(finest, slots, shape)).filter(has_room);
        let is_padded = roomy.is_some();
        let atlas_sizes = roomy.unwrap_or_else(|| {
            let grid = slot_grid(slots, most);
            steps(Region::whole(grid).count(), slot_room, FIRST_SLOTS)
                .map(|slots| part_of(grid, slots as u32))
                .collect()
        });
        let slots = atlas_sizes.last().map_or(0, |&grid| Region::whole(grid).count());

        let config = Config { fan, nodes: nodes as u32, slots: slots as u32 };
        let upload_bytes = (budget / 4).min(MOST_UPLOAD);
        Ok(Self {
            shape,
            texel,
            config,
            atlas_sizes,
            is_padded,
            table_sizes,
            most_requests,
            upload_bytes,
            batch_pages: batch_pages as usize,
            holds_everything: slots >= pages,
            palette_words: palette_words as u32,
        })
    }

    pub(crate) fn batch_bytes(&self) -> u64 {
        self.batch_pages as u64 * scatter::record_bytes(self.shape, self.texel)
    }

    /// The sides of an atlas of so many slots along each axis.
    pub(crate) fn texels(&self, size: UVec3) -> UVec3 {
        if self.is_padded { padded(size, self.shape) } else { size * self.shape.padded() }
    }
}

fn padded(size: UVec3, shape: PageShape) -> UVec3 {
    (size * shape.padded()).map(|side| {
        let greater = 1 << side.ilog2();
        if side == greater { side } else { greater + (side - greater).next_power_of_two() }
    })
}

/// Sizes for the coarse levels, for the `finest` level, and for `all` pages. On the CPU a first picture mostly waits for
/// memory to be cleared, so the second wastes as little as it can.
fn sizes_to_pad(finest: u64, all: u64, shape: PageShape) -> Vec<UVec3> {
    let sides = 1..=(1.5 * (all as f64).cbrt()) as u32;
    let grid = |(x, y): (u32, u32), slots: u64| UVec3::new(x, y, slots.div_ceil(u64::from(x * y)) as u32);
    let faces = sides.clone().flat_map(|x| sides.clone().map(move |y| (x, y)));
    let texels = |face, slots| Region::whole(padded(grid(face, slots), shape)).count();
    let face = faces.filter(|&face| padded(grid(face, all), shape).z <= MOST_DEPTH);
    let face = face.min_by_key(|&face| (texels(face, finest), texels(face, all))).unwrap_or((1, 1));
    let steps = [finest / 8, finest].into_iter().filter(|_| finest > FIRST_SLOTS).chain([all]);
    let mut sizes: Vec<_> = steps.map(|slots| grid(face, slots)).collect();
    sizes.dedup();
    sizes
}

/// A table node has `1 << fan` entries along each axis.
pub(crate) fn fan(shape: PageShape) -> UVec3 {
    if shape.is_flat() { UVec3::new(3, 3, 0) } else { UVec3::splat(3) }
}

pub(crate) fn cell_grid(shape: PageShape) -> UVec3 {
    (shape.size / CELL).max(UVec3::ONE)
}

pub(crate) fn cell_bytes(shape: PageShape, texel: TexelFormat) -> u64 {
    if shape.is_flat() { 0 } else { Region::whole(cell_grid(shape)).count() * 4 * u64::from(texel.lanes) }
}

/// The nodes of a level's full tree, saturating at more than any budget holds.
fn node_count(pages: UVec3, fan: UVec3) -> u64 {
    let tier = |height: u32| Region::whole(((pages - 1) >> (fan * height).min(UVec3::splat(31))) + 1).count();
    (1..=Config::depth(fan, pages)).map(|height| tier(height).min(u32::MAX.into())).sum()
}

/// Growing copies, so the last size leaves room for those before it, unless everything fits anyway.
fn final_size(room: u64, all: u64, first: u64) -> u64 {
    if all <= room || room / 8 * 3 / 4 < first { all.min(room) } else { room - room / 8 }
}

/// Ascending sizes that end in `last` and together fit in `room`, so the ceiling holds however late the GPU
/// lets go of the earlier ones.
fn steps(last: u64, room: u64, first: u64) -> impl Iterator<Item = u64> {
    let (mut sizes, mut slack) = (vec![last], room - last);
    loop {
        let size = (sizes[sizes.len() - 1] / 3).min(slack * 3 / 4);
        if size < first {
            return sizes.into_iter().rev();
        }
        sizes.push(size);
        slack -= size;
    }
}

/// The roughly cubic grid with the most slots, up to `slots`. Thin textures lose memory to tiling.
fn slot_grid(slots: u64, most: UVec3) -> UVec3 {
    let side = (slots as f64).cbrt();
    let near = |most: u32| ((side / 1.5) as u32).clamp(1, most)..=((side * 1.5).ceil() as u32).clamp(1, most);
    let grid = |x: u32, y: u32| UVec3::new(x, y, (slots / u64::from(x * y)).min(most.z.into()) as u32);
    let grids = near(most.x).flat_map(|x| near(most.y).map(move |y| grid(x, y)));
    grids.max_by_key(|&grid| Region::whole(grid).count()).unwrap_or(UVec3::ONE)
}

/// The largest box of the first `slots` slots of a grid.
fn part_of(grid: UVec3, slots: u32) -> UVec3 {
    UVec3::new(slots, slots / grid.x, slots / (grid.x * grid.y)).clamp(UVec3::ONE, grid)
}

#[cfg(test)]
mod tests {
    use brickyard_pyramid::{Metadata, SampleType, StoredLevel};
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn plan(budget: u64, extent: UVec3, texel: TexelFormat, shape: PageShape, shown: u32) -> Result<Plan, PagingError> {
        let metadata = Metadata::new(SampleType::U8, vec![StoredLevel::full(extent, None)]);
        let pyramid = Pyramid::new(&metadata, shape, 0).unwrap();
        Plan::new(
            &Capacity { budget, texel, layers: vec![&pyramid; shown as usize], labels: 0, batched: !shape.is_flat() },
            &wgpu::Limits::default(),
            false,
            u64::MAX,
        )
    }

    const LIT: PageShape = PageShape { size: UVec3::splat(32), border: UVec3::splat(2) };
    const FLAT: PageShape = PageShape { size: UVec3::new(128, 128, 1), border: UVec3::new(2, 2, 0) };

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

        #[test]
        fn all_sizes_of_all_pools_together_fit_the_budget(
            budget_log in 22.0f64..34.0,
            side_log in 0.0f64..20.0,
            texel in prop::sample::select(&[(TexelType::Unorm8, 1), (TexelType::Unorm8, 4), (TexelType::Unorm16, 2), (TexelType::Float32, 1)]),
            shape in prop::sample::select(&[LIT, FLAT]),
            shown in 1u32..5,
        ) {
            let (budget, side, texel) = (budget_log.exp2() as u64, side_log.exp2() as u32, TexelFormat::new(texel.0, texel.1));
            let plan = plan(budget, UVec3::new(side, side, if shape == FLAT { 1 } else { side }), texel, shape, shown)?;
            let slots: u64 = plan.atlas_sizes.iter().map(|&size| Region::whole(size).count()).sum();
            let nodes: u64 = plan.table_sizes.iter().copied().map(u64::from).sum();
            let bytes = slots * (texel.page_bytes(shape) + cell_bytes(shape, texel))
                + plan.batch_bytes()
                + nodes * (table::entry_bytes(texel) << plan.config.fan.element_sum())
                + feedback::bytes(plan.config.slots.into(), plan.config.nodes.into(), plan.most_requests);
            prop_assert!(bytes <= budget);
            prop_assert!(plan.config.slots >= 2 * shown);
            let largest = plan.atlas_sizes.last().unwrap();
            let longest = if shape == FLAT { 8192 } else { 2048 };
            prop_assert!(largest.element_product() == plan.config.slots && (largest * shape.padded()).max_element() <= longest);
            prop_assert!(plan.atlas_sizes.is_sorted_by(|a, b| a.cmple(*b).all()));
        }
    }

    #[test]
    fn a_budget_that_is_too_small_names_one_that_works() {
        let plan = |budget| plan(budget, UVec3::splat(65536), TexelFormat::new(TexelType::Float32, 1), LIT, 16);
        let Err(PagingError::Budget { needed, .. }) = plan(1 << 20) else { panic!("it was accepted") };
        assert!(plan(needed).unwrap().config.slots >= 32);
    }

    #[test]
    fn a_padded_atlas_gives_coordinates_back_exactly_and_keeps_to_the_budget() {
        let metadata = Metadata::new(SampleType::U16, vec![StoredLevel::full(UVec3::new(300, 400, 500), None)]);
        let (pyramid, texel) = (Pyramid::new(&metadata, LIT, 0).unwrap(), TexelFormat::new(TexelType::Unorm16, 1));
        let capacity = |mebibytes: u64| Capacity {
            budget: mebibytes << 20,
            texel,
            layers: vec![&pyramid],
            labels: 0,
            batched: false,
        };
        let plans = (200..800)
            .step_by(10)
            .map(|budget| (budget, Plan::new(&capacity(budget), &wgpu::Limits::default(), true, 0).unwrap()));
        let padded: Vec<_> = plans.filter(|(_, plan)| plan.is_padded).collect();
        for (budget, plan) in &padded {
            assert!(plan.atlas_sizes.iter().map(|&size| crate::atlas::bytes(plan, size)).sum::<u64>() <= budget << 20);
        }
        let (_, plan) = padded.last().unwrap();
        for side in plan.atlas_sizes.iter().flat_map(|&size| plan.texels(size).to_array()) {
            let mut positions = (0..256 * side).map(|step| step as f32 / 256.0);
            assert!(positions.all(|position| position / side as f32 * side as f32 == position));
        }
    }

    #[test]
    fn the_atlas_starts_small_and_can_reach_most_of_the_budget() {
        let texel = TexelFormat::new(TexelType::Unorm16, 1);
        let plan = plan(2 << 30, UVec3::splat(65536), texel, LIT, 1).unwrap();
        let bytes = |size: &UVec3| Region::whole(*size).count() * texel.page_bytes(LIT);
        assert!(bytes(&plan.atlas_sizes[0]) < 40 << 20);
        assert!(bytes(plan.atlas_sizes.last().unwrap()) > 1700 << 20);
    }
}
