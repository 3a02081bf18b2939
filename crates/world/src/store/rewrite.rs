//! The one way in which voxels change: bricks are rewritten, a block to a task, and then the levels above them.

use glam::IVec3;

use super::Store;
use crate::{
    BLOCK, BRICK, Brick, VoxelBox, brick_offset,
    error::Result,
    parallel,
    voxels::{
        Bits, Block, BlockKey,
        brick::{self, Halved, index_in_cube},
    },
};

/// What became of one block.
struct Rewritten {
    key: BlockKey,
    block: Box<Block>,
    changed: Bits,
    /// The bricks whose part of the next level must follow.
    halved: Vec<(usize, Halved)>,
}

impl Store {
    /// Shows `paint` each brick that the boxes touch, once, with its low corner and its voxels that are in them.
    ///
    /// Blocks go in batches, and whatever can fail comes before a batch changes. So after an error, all levels still
    /// agree, and `results` holds what `paint` returned for the batches that were done.
    pub(crate) fn rewrite<R: Send>(
        &mut self,
        boxes: &[VoxelBox],
        only_solid: bool,
        paint: impl Fn(IVec3, &mut Brick, &Bits) -> Option<R> + Sync,
        results: &mut Vec<R>,
    ) -> Result<()> {
        // A generator's coarse levels may hold what its finest does not, and should not outlast an edit there.
        let is_approximate = self.generator.is_some();
        let skips_air = only_solid && !is_approximate;
        let mut touched = Vec::with_capacity(boxes.len());
        for (index, &region) in boxes.iter().enumerate() {
            let keys = self.grid.keys_in(region).filter(|&key| !skips_air || self.is_filled(key));
            touched.extend(keys.map(|key| (key, index)));
        }
        touched.sort_unstable_by_key(|&(key, _)| key);
        let by_block: Vec<_> = touched.chunk_by(|a, b| a.0 == b.0).collect();

        for batch in by_block.chunks(self.batch_len()) {
            self.load_with_ancestors(batch.iter().map(|run| run[0].0).collect())?;
            let tasks = batch.iter().map(|run| (run, self.take(run[0].0))).collect();
            let (grid, occupied) = (&self.grid, self.occupied);
            let done = parallel::map(tasks, |(run, block)| {
                let (key, mut results, mut grown) = (run[0].0, Vec::new(), occupied);
                let corner = grid.region(key).min;
                let within = VoxelBox::cube(corner, BLOCK).intersection(grid.bounds);
                let bricks = bricks_in(run.iter().map(|&(_, index)| boxes[index].intersection(within).moved(-corner)));
                let rewritten = rewrite_block(key, block, is_approximate, &bricks, |index, inside, voxels| {
                    let corner = corner + BRICK * brick_offset(index);
                    results.extend(paint(corner, voxels, inside));
                    if !grown.contains(corner) || !grown.contains(corner + (BRICK - 1)) {
                        grown = grown.union(brick::solid_bounds(corner, voxels));
                    }
                });
                (rewritten, results, grown)
            });
            let mut level = Vec::with_capacity(done.len());
            for (rewritten, returned, grown) in done {
                self.occupied = self.occupied.union(grown);
                results.extend(returned);
                level.push(rewritten);
            }
            while !level.is_empty() {
                level = self.pass_up(level, is_approximate);
            }
        }
        Ok(())
    }

    /// `keys` are sorted, and of the finest level.
    fn load_with_ancestors(&mut self, keys: Vec<BlockKey>) -> Result<()> {
        let parents = |keys: &Vec<BlockKey>| {
            let mut parents: Vec<_> = keys.iter().map(|key| key.parent()).collect();
            parents.dedup();
            Some(parents)
        };
        self.load(std::iter::successors(Some(keys), parents).take(self.grid.levels.len()).flatten())
    }

    /// Puts the sorted blocks of one level back, and rewrites their parents.
    fn pass_up(&mut self, level: Vec<Rewritten>, is_approximate: bool) -> Vec<Rewritten> {
        let mut children = Vec::with_capacity(level.len());
        for Rewritten { key, block, changed, halved } in level {
            self.put_back(key, block, changed);
            if !halved.is_empty() && key != self.grid.root() {
                children.push((key, halved));
            }
        }
        let families = children.chunk_by(|a, b| a.0.parent() == b.0.parent());
        let tasks = families.map(|family| (family, self.take(family[0].0.parent()))).collect();
        parallel::map(tasks, |(family, block)| {
            let mut octants = Vec::new();
            for (child, halved) in family {
                let place = |index: usize| (child.position() & 1) * 8 + brick_offset(index);
                octants.extend(
                    halved.iter().map(|(index, rows)| (index_in_cube(place(*index) >> 1), place(*index) & 1, rows)),
                );
            }
            octants.sort_unstable_by_key(|&(index, ..)| index);
            let bricks: Vec<_> = octants.chunk_by(|a, b| a.0 == b.0).map(|run| (run[0].0, run)).collect();
            rewrite_block(family[0].0.parent(), block, is_approximate, &bricks, |_, octants, voxels| {
                for &(_, octant, rows) in *octants {
                    let first = index_in_cube(4 * octant);
                    for (index, row) in rows.iter().enumerate() {
                        voxels[first + 8 * (index % 4) + 64 * (index / 4)..][..4].copy_from_slice(row);
                    }
                }
            })
        })
    }
}

/// The bricks that some boxes within a block touch, each with its voxels that are in them.
fn bricks_in(boxes: impl Iterator<Item = VoxelBox>) -> Vec<(usize, Bits)> {
    let (mut bricks, mut places) = (Vec::new(), [u16::MAX; 512]);
    for region in boxes {
        for corner in region.corners(BRICK) {
            let index = Block::brick_index(corner);
            if places[index] == u16::MAX {
                places[index] = bricks.len() as u16;
                bricks.push((index, Bits::default()));
            }
            let inside = region.moved(-corner).intersection(VoxelBox::cube(IVec3::ZERO, BRICK));
            bricks[usize::from(places[index])].1.add_box(inside);
        }
    }
    bricks
}

fn rewrite_block<T>(
    key: BlockKey,
    block: Option<Box<Block>>,
    always_passes_up: bool,
    bricks: &[(usize, T)],
    mut paint: impl FnMut(usize, &T, &mut Brick),
) -> Rewritten {
    let (mut block, mut halved) = (block.unwrap_or_else(|| Box::new(Block::empty())), Vec::new());
    let changed = block.edit(|editor| {
        for (index, detail) in bricks {
            let before = editor.get(*index);
            let mut after = before;
            paint(*index, detail, &mut after);
            if after != before {
                editor.set(*index, &after);
            } else if !always_passes_up {
                continue;
            }
            let half = brick::halve(&after);
            if always_passes_up || half != brick::halve(&before) {
                halved.push((*index, half));
            }
        }
    });
    Rewritten { key, block, changed, halved }
}
