//! The world, as a program sees it.

mod brush;
mod edit;
mod history;
mod query;
mod save;
mod stamp;

use std::sync::Arc;

use self::history::History;
pub use self::{
    brush::{Brush, Shape},
    query::RayHit,
};
use crate::{
    Generator, Palette, Scenery, SparseVoxels, Storage, VoxelBox,
    error::Result,
    scenery::Revision,
    store::Store,
    voxels::{Grid, MAX_LEVELS},
};

/// What a world may hold, and where the rest goes.
#[derive(Clone)]
#[non_exhaustive]
pub struct WorldOptions {
    /// A hard ceiling on the bytes of voxels, scenery, stamps and undo history in RAM.
    pub ram: u64,
    /// Where edits go that do not fit in RAM. Without one, an edit fails once earlier ones fill the budget.
    pub spill: Option<Arc<dyn Storage>>,
    /// The bytes of undo history, up to an eighth of `ram`. Beyond that the oldest steps are forgotten.
    pub history: u64,
}

impl WorldOptions {
    /// With this RAM budget. The `native` feature spills to a temporary file.
    pub fn with_ram(ram: u64) -> Self {
        #[cfg(feature = "native")]
        let spill = Some(Arc::new(crate::FileStorage::temporary(std::env::temp_dir())) as _);
        #[cfg(not(feature = "native"))]
        let spill = None;
        Self { ram, spill, history: 256 << 20 }
    }
}

/// With 2 GiB of RAM.
impl Default for WorldOptions {
    fn default() -> Self {
        Self::with_ram(2 << 30)
    }
}

/// How large a world is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WorldStatistics {
    /// Unknown if there is a generator; [`World::count_solid`] finds out.
    pub solid_voxels: Option<u64>,
    /// The full-resolution blocks in RAM.
    pub loaded_blocks: u64,
    /// Their bricks that are not empty.
    pub loaded_bricks: u64,
    /// All that counts against the RAM budget.
    pub ram_bytes: u64,
    /// The bytes of edits that have been moved out of RAM.
    pub spilled_bytes: u64,
    /// The bytes read back from a save or the spill so far.
    pub bytes_read: u64,
    /// What a dense array of the bounds would take.
    pub dense_bytes: u64,
}

/// A box of 8-bit voxels that may be far larger than RAM, and the instances in it.
pub struct World {
    pub(crate) store: Store,
    /// The palettes, models and instances.
    pub scenery: Scenery,
    /// If given, rays see only the voxels in this box.
    pub clip: Option<VoxelBox>,
    /// Changes when a renderer takes the store's changes, so that another can tell that it missed some.
    pub(crate) watched: Revision,
    history: History,
    stamps: stamp::Covers,
}

impl World {
    /// An empty world. Its bounds grow to whole bricks.
    ///
    /// # Errors
    /// If the bounds are empty, or too large for the limits or the RAM budget.
    pub fn new(bounds: VoxelBox, palette: Palette, options: &WorldOptions) -> Result<Self> {
        Self::assemble(bounds, Scenery::new(palette), None, options)
    }

    /// A world whose voxels are computed when they are first needed.
    ///
    /// # Errors
    /// As for [`Self::new`].
    pub fn generated(
        bounds: VoxelBox,
        palette: Palette,
        generator: Arc<dyn Generator>,
        options: &WorldOptions,
    ) -> Result<Self> {
        Self::assemble(bounds, Scenery::new(palette), Some(generator), options)
    }

    /// A world of a dense array, x fastest.
    ///
    /// # Errors
    /// As for [`Self::new`] and [`Self::write`].
    pub fn from_dense(bounds: VoxelBox, voxels: &[u8], palette: Palette, options: &WorldOptions) -> Result<Self> {
        let mut world = Self::new(bounds, palette, options)?;
        world.write(bounds, voxels, bounds)?;
        Ok(world)
    }

    fn assemble(
        bounds: VoxelBox,
        scenery: Scenery,
        generator: Option<Arc<dyn Generator>>,
        options: &WorldOptions,
    ) -> Result<Self> {
        let store = Store::new(Grid::new(bounds, MAX_LEVELS)?, generator, options)?;
        let (watched, stamps) = Default::default();
        let mut world =
            Self { history: History::new(store.budget.history), store, scenery, clip: None, watched, stamps };
        world.count_beside(0).map(|()| world)
    }

    fn beside_bytes(&self) -> u64 {
        self.scenery.held_bytes() + stamp::COVER_BYTES * self.stamps.len() as u64
    }

    /// Takes the scenery, the stamps and `more` bytes out of the room for blocks.
    pub(crate) fn count_beside(&mut self, more: u64) -> Result<()> {
        self.store.hold_beside(self.beside_bytes() + more)
    }

    /// Where voxels can be.
    pub fn bounds(&self) -> VoxelBox {
        self.store.grid.bounds
    }

    /// A box round all that is or has been solid. Rays are clipped to it.
    pub fn occupied(&self) -> VoxelBox {
        self.store.occupied
    }

    /// What computes the voxels that have not been edited.
    pub fn generator(&self) -> Option<&dyn Generator> {
        self.store.generator.as_deref()
    }

    /// The number of levels of detail, full resolution included.
    pub fn levels(&self) -> usize {
        self.store.grid.levels.len()
    }

    /// What its own voxels look like.
    pub fn palette(&self) -> &Palette {
        &self.scenery.palettes[0].0
    }

    /// Replaces that.
    pub fn set_palette(&mut self, palette: Palette) {
        self.scenery.palettes[0] = (palette, Revision::default());
    }

    /// All that counts against its RAM budget. Unlike [`Self::statistics`], it does not go over the loaded blocks.
    pub fn ram_bytes(&self) -> u64 {
        self.store.held_bytes() + self.beside_bytes() + self.history.bytes()
    }

    /// How large it is.
    pub fn statistics(&self) -> WorldStatistics {
        let finest = || self.store.loaded().filter(|(key, _)| key.level() == 0);
        WorldStatistics {
            solid_voxels: self.store.generator.is_none().then_some(self.store.solid_voxels),
            loaded_blocks: finest().count() as u64,
            loaded_bricks: finest().map(|(_, block)| block.occupied().iter().count() as u64).sum(),
            ram_bytes: self.ram_bytes(),
            spilled_bytes: self.store.spilled_bytes(),
            bytes_read: self.store.bytes_read,
            dense_bytes: self.bounds().count(),
        }
    }

    /// The solid voxels in a box, which is loaded as needed.
    ///
    /// # Errors
    /// If part of it does not load.
    pub fn copy(&mut self, region: VoxelBox) -> Result<SparseVoxels> {
        let mut copy = SparseVoxels::default();
        self.visit_bricks(region, |brick, part, voxels| {
            VoxelBox::copy(part, (brick, voxels), (brick, copy.brick_mut(brick.min)));
        })?;
        Ok(copy)
    }
}
