//! The ladder of levels that rays sample: the stored ones where they fit, and derived ones in the gaps.

use glam::{BVec3, DVec3, I64Vec3, UVec3};

use crate::{Metadata, PageShape, Region, StoredLevel};

/// Lets a stored level pass for twice its predecessor although odd sizes make it, say, 2.03 times.
const SCALE_TOLERANCE: f64 = 1.1;
/// The ladder goes on to this size even where a page is larger, so that the size of pages never changes a picture.
const TOP_SIDE: u32 = 32;
/// The longest side of the finer of the two previews.
const PREVIEW_SIDE: u32 = 128;
/// A derived chunk has at least this many voxels, where its level does.
const LEAST_DERIVED: u64 = 1 << 18;
const MOST_DERIVED: u64 = 1 << 20;

/// A stored level, halved some number of times along each axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Grid {
    /// An index into [`Metadata::levels`].
    pub stored: usize,
    /// All zero for the stored level itself.
    pub halvings: UVec3,
    /// Whether its voxels are only guessed, from a few of the stored ones.
    pub preview: bool,
}

impl Grid {
    /// A stored level as it is.
    pub fn stored(stored: usize) -> Self {
        Self { stored, halvings: UVec3::ZERO, preview: false }
    }

    /// Its number of voxels.
    pub fn extent(self, metadata: &Metadata) -> UVec3 {
        ((metadata.levels[self.stored].extent - 1) >> self.halvings) + 1
    }

    /// Whether it is a grid of this data, and has all of a region that is not empty.
    #[doc(hidden)]
    pub fn holds(self, region: Region, metadata: &Metadata) -> bool {
        let Some(stored) = metadata.levels.get(self.stored) else { return false };
        // An axis is halved only until it has one voxel.
        let most = stored.extent.map(|side| side.next_power_of_two().ilog2());
        let is_grid = self.halvings.cmple(most).all() && (!self.preview || self.can_preview(metadata));
        is_grid && region.count() > 0 && region.end.cmple(self.extent(metadata)).all()
    }

    /// Whether it is computed rather than read.
    #[doc(hidden)]
    pub fn is_derived(self) -> bool {
        self.halvings != UVec3::ZERO
    }

    /// The tiles in which it is read or derived, or `None` if any region is cheap to read.
    ///
    /// Derived chunks keep the shape of the stored ones as far as they can, so that each of those is needed by few.
    #[doc(hidden)]
    pub fn chunk(self, metadata: &Metadata) -> Option<UVec3> {
        let (stored, extent) = (metadata.levels[self.stored].chunk, self.extent(metadata));
        if !self.is_derived() || self.preview {
            return if self.preview { Some(extent) } else { stored };
        }
        let mut chunk = (((stored.unwrap_or(UVec3::ONE) - 1) >> self.halvings) + 1).min(extent);
        while Region::whole(chunk).count() > MOST_DERIVED {
            let longest = chunk.max_position();
            chunk[longest] = chunk[longest].div_ceil(2);
        }
        while Region::whole(chunk).count() < LEAST_DERIVED && chunk != extent {
            let shortest = UVec3::select(chunk.cmplt(extent), chunk, UVec3::MAX).min_position();
            chunk[shortest] = (2 * chunk[shortest]).min(extent[shortest]);
        }
        Some(chunk)
    }

    /// The grid that this one is derived from, and the axes that are halved on the way. They are the ones that a
    /// ladder halved last, so each of its levels is made from the one before. The finest preview has none.
    #[doc(hidden)]
    pub fn finer(self, metadata: &Metadata) -> Option<(Self, BVec3)> {
        let sides =
            DVec3::select(self.halvings.cmpgt(UVec3::ZERO), self.scale(metadata) * metadata.spacing(), DVec3::ZERO);
        let axes = sides.cmpgt(DVec3::splat(sides.max_element() / 2.0));
        let finer = Self { halvings: self.halvings - UVec3::from(axes), ..self };
        (axes.any() && (!self.preview || finer.can_preview(metadata))).then_some((finer, axes))
    }

    fn can_preview(self, metadata: &Metadata) -> bool {
        self.is_derived() && self.extent(metadata).max_element() <= PREVIEW_SIDE
    }

    /// The stored voxels that a region of this grid is made from.
    #[doc(hidden)]
    pub fn stored_region(self, region: Region, metadata: &Metadata) -> Region {
        let end = (region.end.as_u64vec3() << self.halvings).min(metadata.levels[self.stored].extent.as_u64vec3());
        Region { start: region.start << self.halvings, end: end.as_uvec3() }
    }

    fn scale(self, metadata: &Metadata) -> DVec3 {
        metadata.levels[self.stored].scale * (UVec3::ONE << self.halvings).as_dvec3()
    }
}

/// One rung of a [`Pyramid`].
///
/// Its pages cover the whole box of full resolution, even where its own voxels end a little short of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Level {
    /// Where its voxels come from.
    pub grid: Grid,
    /// Its number of voxels.
    pub extent: UVec3,
    /// The size of its voxels, in full-resolution voxels.
    pub scale: DVec3,
    /// The low corner of its first page, in full-resolution voxels from the low corner of the box.
    pub corner: DVec3,
    /// The voxel that its first page starts with.
    pub first_voxel: I64Vec3,
    /// Its number of pages.
    pub pages: UVec3,
    /// The physical size of a pixel from which on none of its voxels is needlessly larger than the pixel.
    pub footprint: f64,
}

impl Level {
    /// A grid in pages of this shape.
    pub fn new(metadata: &Metadata, grid: Grid, shape: PageShape, footprint: f64) -> Self {
        let (scale, offset) = (grid.scale(metadata), metadata.levels[grid.stored].offset);
        // The slack keeps rounding in a file's translations from shifting the pages off the chunks.
        let first = (-offset / scale + 1e-3).floor();
        let corner = offset + first * scale;
        let voxels = ((metadata.extent().as_dvec3() - corner) / scale - 1e-3).max(DVec3::ONE);
        let pages = (voxels / shape.size.as_dvec3()).ceil().as_uvec3();
        Self { grid, extent: grid.extent(metadata), scale, corner, first_voxel: first.as_i64vec3(), pages, footprint }
    }

    /// The first voxel that a page stores, border included. It may lie outside the extent.
    pub fn page_origin(&self, page: UVec3, shape: PageShape) -> I64Vec3 {
        self.first_voxel + page.as_i64vec3() * shape.size.as_i64vec3() - shape.border.as_i64vec3()
    }

    /// The voxels that a box of pages is filled from, borders included.
    pub fn voxels_of(&self, pages: Region, shape: PageShape) -> Region {
        let clamp = |voxel: I64Vec3| voxel.clamp(I64Vec3::ZERO, self.extent.as_i64vec3() - 1).as_uvec3();
        let last = self.page_origin(pages.end - 1, shape) + shape.padded().as_i64vec3() - 1;
        Region { start: clamp(self.page_origin(pages.start, shape)), end: clamp(last) + 1 }
    }
}

/// Levels from fine to coarse, each about twice the one before along its finest axes, down to a single page.
#[derive(Clone, Debug, PartialEq)]
pub struct Pyramid {
    /// The shape of its pages.
    pub shape: PageShape,
    /// Never empty.
    pub levels: Vec<Level>,
}

impl Pyramid {
    /// The ladder from level `first` up. Stored levels have the file's numbers, and derived ones go on from there.
    ///
    /// Gives `None` if there are not that many levels.
    pub fn new(metadata: &Metadata, shape: PageShape, first: usize) -> Option<Self> {
        Self::adopting(metadata, shape, first, |_| true)
    }

    /// As [`Self::new`], for a maximum projection. Where a source has levels of maxima, its others are passed over.
    pub fn of_maxima(metadata: &Metadata, shape: PageShape, first: usize) -> Option<Self> {
        let has_maxima = |level| metadata.max_level(level).is_some();
        let has_any = (1..metadata.levels.len()).any(has_maxima);
        Self::adopting(metadata, shape, first, |level| has_maxima(level) || !has_any)
    }

    fn adopting(metadata: &Metadata, shape: PageShape, first: usize, adopts: impl Fn(usize) -> bool) -> Option<Self> {
        let base = Grid::stored(first.min(metadata.levels.len() - 1));
        let mut levels = vec![Level::new(metadata, base, shape, 0.0)];
        let is_large = |level: &&Level| level.pages != UVec3::ONE || level.extent.max_element() > TOP_SIDE;
        while let Some(level) =
            levels.last().filter(is_large).and_then(|finer| coarser(metadata, finer, shape, &adopts))
        {
            levels.push(level);
        }
        let levels = levels.get(first - base.stored..).filter(|levels| !levels.is_empty())?.to_vec();
        Some(Self { shape, levels })
    }

    /// Goes on down to a single voxel, as a texture's levels do.
    pub fn with_tail(mut self, metadata: &Metadata) -> Self {
        while let Some(level) = self.levels.last().and_then(|finer| coarser(metadata, finer, self.shape, |_| true)) {
            self.levels.push(level);
        }
        self
    }

    /// Puts previews on top, to stand in while the true levels are derived. No ray wants them for their own sake.
    pub fn with_previews(mut self, metadata: &Metadata) -> Self {
        let Some(top) = self.levels.last().filter(|top| top.grid.can_preview(metadata)).cloned() else { return self };
        let finer =
            self.levels.iter().find(|level| level.grid.stored == top.grid.stored && level.grid.can_preview(metadata));
        let previews = finer.filter(|finer| **finer != top).cloned().into_iter().chain([top]);
        self.levels.extend(previews.map(|level| Level { grid: Grid { preview: true, ..level.grid }, ..level }));
        self
    }

    /// The levels that are not previews.
    pub fn true_levels(&self) -> &[Level] {
        &self.levels[..self.levels.partition_point(|level| !level.grid.preview)]
    }

    /// The number of pages on all levels, saturating.
    pub fn page_count(&self) -> u64 {
        self.levels.iter().fold(0, |sum, level| sum.saturating_add(Region::whole(level.pages).count()))
    }
}

/// The level after `finer`: its smallest voxel sides are doubled, so that voxels tend toward cubes.
fn coarser(metadata: &Metadata, finer: &Level, shape: PageShape, adopts: impl Fn(usize) -> bool) -> Option<Level> {
    let shrinkable = finer.extent.cmpgt(UVec3::ONE);
    if !shrinkable.any() {
        return None;
    }
    let spacing = metadata.spacing();
    let before = finer.scale * spacing;
    let target = 2.0 * DVec3::select(shrinkable, before, DVec3::INFINITY).min_element().max(finer.footprint);
    let allowed = before.max(DVec3::splat(target)) * SCALE_TOLERANCE;

    // A stored level that is a little coarse is still far cheaper than deriving one from finer data.
    let fits = |level: &StoredLevel| {
        let size = level.scale * spacing;
        let long = metadata.extent().cmpgt(UVec3::ONE);
        (size.cmple(allowed.max(DVec3::splat(target * 1.55))) | !long).all()
    };
    let candidates =
        (finer.grid.stored..metadata.levels.len()).filter(|&index| adopts(index) && fits(&metadata.levels[index]));
    let voxels = |&index: &usize| Region::whole(metadata.levels[index].extent).count();
    let mut grid = Grid::stored(candidates.min_by_key(voxels).unwrap_or(finer.grid.stored));
    for axis in 0..3 {
        while grid.extent(metadata)[axis] > 1 && 2.0 * (grid.scale(metadata) * spacing)[axis] <= allowed[axis] {
            grid.halvings[axis] += 1;
        }
    }

    let scale = grid.scale(metadata);
    let footprint =
        DVec3::select(scale.cmpgt(DVec3::splat(SCALE_TOLERANCE)), scale * spacing, DVec3::ZERO).max_element();
    Some(Level::new(metadata, grid, shape, footprint.max(finer.footprint)))
}
