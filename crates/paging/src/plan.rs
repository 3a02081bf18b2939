//! How a GPU memory budget is shared out, and the sizes through which each pool grows.

use brickyard_pyramid::{PageShape, Pyramid, Region};
use brickyard_residency::Config;
use brickyard_streaming::{CELL, TexelType};
use glam::UVec3;

use crate::{Gpu, PagingError, feedback, table};

/// The table's share of the budget, unless a small budget forces more.
const TABLE_SHARE: u64 = 72;
/// The pools start no smaller than this, since less is not worth a copy.
const FIRST_SLOTS: u64 = 128;
const FIRST_NODES: u64 = 32;
/// More would make a frame stutter.
const MOST_UPLOAD: u64 = 32 << 20;
/// A slot's place along an axis has ten bits in a table entry.
const MOST_SLOTS_ALONG: u32 = 1 << 10;
/// Mesa's software driver refuses larger textures.
const MOST_SOFTWARE_TEXTURE: u64 = 900 << 20;

/// What a cache must be able to hold.
#[derive(Clone, Debug, PartialEq)]
pub struct Capacity<'a> {
    /// A hard ceiling on the bytes held, during growth too.
    pub budget: u64,
    /// The type of every page's texels.
    pub texel: TexelType,
    /// The largest pyramid that a layer will have.
    pub pyramid: &'a Pyramid,
    /// The most layers shown at once.
    pub shown: u32,
}

impl Capacity<'_> {
    /// Whether the budget holds every page of every shown layer, with room to spare for growing.
    pub fn holds_everything(&self, gpu: &Gpu) -> bool {
        let bytes = self
            .pyramid
            .page_count()
            .saturating_mul(u64::from(self.shown) * page_bytes(self.pyramid.shape, self.texel));
        bytes <= self.budget.min(most_texture_bytes(gpu.is_software())) / 5 * 4
    }
}

fn most_texture_bytes(software: bool) -> u64 {
    if software { MOST_SOFTWARE_TEXTURE } else { u64::MAX }
}

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub(crate) shape: PageShape,
    pub(crate) texel: TexelType,
    pub(crate) config: Config,
    /// The atlas's successive sizes, in slots along each axis. A slot keeps its place in all of them.
    pub(crate) atlas_sizes: Vec<UVec3>,
    /// The table's successive sizes, in nodes.
    pub(crate) table_sizes: Vec<u32>,
    pub(crate) most_requests: u32,
    /// The most bytes uploaded for one submission.
    pub(crate) upload_bytes: u64,
}

impl Plan {
    pub(crate) fn new(capacity: &Capacity<'_>, limits: &wgpu::Limits, software: bool) -> Result<Self, PagingError> {
        let &Capacity { budget, texel, pyramid, shown } = capacity;
        let (shape, shown) = (pyramid.shape, u64::from(shown));
        let fan = fan(shape);
        let node_bytes = table::ENTRY_BYTES << fan.element_sum();
        let slot_bytes = page_bytes(shape, texel) + cell_bytes(shape);
        let most_requests = (4 * budget / slot_bytes).clamp(1024, 32768) as u32;

        // Each layer needs its roots, its floor, and a way down to one more page.
        let depth = u64::from(Config::depth(fan, pyramid.levels[0].pages));
        let floor = pyramid.levels.last().map_or(1, |level| Region::whole(level.pages).count());
        let least_nodes = shown * (pyramid.levels.len() as u64 + 2 * depth);
        let least_slots = shown * (floor + 1) * 5 / 4;
        let for_feedback = feedback::bytes(budget / slot_bytes, budget / node_bytes, most_requests);
        let needed = least_nodes * node_bytes + least_slots * slot_bytes + for_feedback;
        if budget < needed {
            return Err(PagingError::Budget { given: budget, needed: needed.next_multiple_of(1 << 20) });
        }

        let binding = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        let all_nodes = shown * pyramid.levels.iter().map(|level| node_count(level.pages, fan)).sum::<u64>();
        let spare = (budget - needed) / node_bytes;
        let node_room = least_nodes + (budget / TABLE_SHARE / node_bytes).max(64).min(spare / 4);
        let nodes = final_size(node_room, all_nodes, least_nodes.max(FIRST_NODES))
            .min(binding.min(feedback::MOST_TABLE_BYTES) / node_bytes);
        let table_sizes = steps(nodes, node_room, FIRST_NODES).map(|nodes| nodes as u32).collect();

        let slot_room = (budget - for_feedback - node_room * node_bytes) / slot_bytes;
        // The margin lets a whole grid of slots hold all the pages.
        let all_slots = pyramid.page_count().saturating_mul(shown).saturating_mul(17) / 16 + least_slots;
        let texture_limit = most_texture_bytes(software) / page_bytes(shape, texel);
        let slots = final_size(slot_room, all_slots, FIRST_SLOTS).min(binding / cell_bytes(shape)).min(texture_limit);
        let most = (limits.max_texture_dimension_3d / shape.padded()).min(UVec3::splat(MOST_SLOTS_ALONG));
        let grid = slot_grid(slots, most);
        let slots = Region::whole(grid).count();
        let atlas_sizes = steps(slots, slot_room, FIRST_SLOTS).map(|slots| part_of(grid, slots as u32)).collect();

        let config = Config { fan, nodes: nodes as u32, slots: slots as u32 };
        let upload_bytes = (budget / 4).min(MOST_UPLOAD);
        Ok(Self { shape, texel, config, atlas_sizes, table_sizes, most_requests, upload_bytes })
    }
}

/// A table node has `1 << fan` entries along each axis.
pub(crate) fn fan(shape: PageShape) -> UVec3 {
    if shape.size.z == 1 { UVec3::new(4, 4, 0) } else { UVec3::splat(3) }
}

pub(crate) fn page_bytes(shape: PageShape, texel: TexelType) -> u64 {
    Region::whole(shape.padded()).count() * texel.bytes() as u64
}

pub(crate) fn cell_grid(shape: PageShape) -> UVec3 {
    (shape.size / CELL).max(UVec3::ONE)
}

pub(crate) fn cell_bytes(shape: PageShape) -> u64 {
    Region::whole(cell_grid(shape)).count()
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
