//! The one way in which voxels change: bricks are rewritten, a block to a task, and each block's parent follows it.

use glam::IVec3;

use super::{Budget, Loan, Store};
use crate::{
    BLOCK, BRICK, Brick, VoxelBox, brick_offset,
    error::Result,
    parallel,
    voxels::{
        Bits, Block, BlockKey, Grid,
        brick::{self, Halved, index_in_cube},
    },
};

const BOXES_A_TASK: usize = 1024;

/// A box, by its index, and a block of the finest level in which it touches at most so many bricks.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Touch {
    key: BlockKey,
    index: u32,
    bricks: u32,
}

/// A block that an edit touches. It is followed by those under it.
struct Node<'a> {
    loan: Loan,
    /// On the finest level, the boxes that touch it.
    touches: &'a [Touch],
}

/// What a block hands to its parent.
struct Outcome<R> {
    /// The bricks whose part of the next level must follow, each by its place among the 16³ under the parent.
    halved: Vec<(IVec3, Halved)>,
    results: Vec<R>,
    occupied: VoxelBox,
}

struct Edit<'a, F> {
    grid: &'a Grid,
    boxes: &'a [VoxelBox],
    paint: &'a F,
    occupied: VoxelBox,
    /// A generator's coarse levels may hold what its finest does not, and that should not outlast an edit there.
    always_passes_up: bool,
}

impl Store {
    /// Shows `paint` each brick that the boxes touch, once, with its low corner and its voxels that are in them.
    ///
    /// Blocks go in batches, and whatever can fail comes before a batch changes. So after an error, all levels still
    /// agree. After each batch, `done` is given what `paint` returned.
    pub(crate) fn rewrite<R: Send>(
        &mut self,
        boxes: &[VoxelBox],
        only_solid: bool,
        paint: impl Fn(IVec3, &mut Brick, &Bits) -> Option<R> + Sync,
        mut done: impl FnMut(Vec<R>),
    ) -> Result<()> {
        let always_passes_up = self.generator.is_some();
        let (store, skips_air) = (&*self, only_solid && !always_passes_up);
        let touches = |first: usize| {
            let mut touched = Vec::new();
            for (&region, index) in boxes[first..].iter().zip(first as u32..).take(BOXES_A_TASK) {
                let keys = store.grid.keys_in(region).filter(|&key| !skips_air || store.is_filled(key));
                let bricks = region.intersection(store.grid.bounds).cells(BRICK).count().min(512) as u32;
                keys.for_each(|key| touched.push(Touch { key, index, bricks }));
            }
            touched
        };
        let mut touched = parallel::map((0..boxes.len()).step_by(BOXES_A_TASK).collect(), touches).concat();
        parallel::sort(&mut touched);
        let mut by_block = touched.chunk_by(|a, b| a.key == b.key).peekable();

        while by_block.peek().is_some() {
            self.trim(size_of_val(&touched[..]) as u64)?;
            let mut nodes = self.lend_batch(
                &mut by_block,
                (2 * touched.len()).min((self.budget.share() / Block::MOST_GROWTH) as usize),
            );
            let outcome = self.load_lent(nodes.iter_mut().map(|node| &mut node.loan)).map(|()| {
                Edit { grid: &self.grid, boxes, paint: &paint, occupied: self.occupied, always_passes_up }
                    .apply(&mut nodes)
            });
            nodes.into_iter().for_each(|node| self.take_back(node.loan));
            let outcome = outcome?;
            self.occupied = outcome.occupied;
            done(outcome.results);
        }
        Ok(())
    }

    /// The tree over as many sorted blocks of the finest level as the budget allows, each block before those under it.
    fn lend_batch<'a>(&mut self, blocks: &mut impl Iterator<Item = &'a [Touch]>, expected: usize) -> Vec<Node<'a>> {
        let (mut nodes, mut previous, mut bytes, root) =
            (Vec::with_capacity(expected), None::<BlockKey>, 0, self.grid.root());
        let threads = parallel::threads();
        while bytes <= self.budget.share()
            && let Some(touches) = blocks.next()
        {
            let (start, mut key, mut other) = (nodes.len(), touches[0].key, previous.replace(touches[0].key));
            nodes.push(Node { loan: self.lend(key), touches });
            while key != root && other.map(BlockKey::parent) != Some(key.parent()) {
                (key, other) = (key.parent(), other.map(BlockKey::parent));
                nodes.push(Node { loan: self.lend(key), touches: &[] });
            }
            nodes[start..].reverse();
            bytes += self.budget.of_bricks(touches.iter().map(|touch| u64::from(touch.bricks)).sum());
            bytes += (start..nodes.len())
                .map(|at| Budget::of_block(at < threads, self.must_load(&nodes[at].loan)))
                .sum::<u64>();
        }
        nodes
    }
}

impl<R: Send, F: Fn(IVec3, &mut Brick, &Bits) -> Option<R> + Sync> Edit<'_, F> {
    /// Rewrites the first node, after all the others, which lie under it.
    fn apply(&self, nodes: &mut [Node]) -> Outcome<R> {
        let mut outcome = Outcome { halved: Vec::new(), results: Vec::new(), occupied: self.occupied };
        let Some((node, under)) = nodes.split_first_mut() else { return outcome };
        let key = node.loan.key;
        if key.level() == 0 {
            let corner = self.grid.region(key).min;
            let within = VoxelBox::cube(corner, BLOCK).intersection(self.grid.bounds);
            let bricks = bricks_in(
                node.touches.iter().map(|touch| self.boxes[touch.index as usize].intersection(within).moved(-corner)),
            );
            outcome.halved = self.rewrite_block(&mut node.loan, &bricks, |index, inside, voxels| {
                let corner = corner + BRICK * brick_offset(index);
                outcome.results.extend((self.paint)(corner, voxels, inside));
                if !outcome.occupied.contains(corner) || !outcome.occupied.contains(corner + (BRICK - 1)) {
                    outcome.occupied = outcome.occupied.union(brick::solid_bounds(corner, voxels));
                }
            });
            return outcome;
        }

        let children = under.chunk_by_mut(|_, next| next.loan.key.level() + 1 < key.level()).collect();
        let mut octants = Vec::new();
        for child in parallel::map(children, |child| self.apply(child)) {
            octants.extend(child.halved);
            outcome.results.extend(child.results);
            outcome.occupied = outcome.occupied.union(child.occupied);
        }
        let brick_of = |(place, _): &(IVec3, Halved)| index_in_cube(place >> 1);
        octants.sort_unstable_by_key(brick_of);
        let bricks: Vec<_> =
            octants.chunk_by(|a, b| brick_of(a) == brick_of(b)).map(|run| (brick_of(&run[0]), run)).collect();
        outcome.halved = self.rewrite_block(&mut node.loan, &bricks, |_, octants, voxels| {
            for (place, rows) in *octants {
                let first = index_in_cube(4 * (place & 1));
                for (index, row) in rows.iter().enumerate() {
                    voxels[first + 8 * (index % 4) + 64 * (index / 4)..][..4].copy_from_slice(row);
                }
            }
        });
        outcome
    }

    fn rewrite_block<T>(
        &self,
        loan: &mut Loan,
        bricks: &[(usize, T)],
        mut paint: impl FnMut(usize, &T, &mut Brick),
    ) -> Vec<(IVec3, Halved)> {
        let (first_place, mut halved) = ((loan.key.position() & 1) * 8, Vec::with_capacity(bricks.len()));
        if bricks.is_empty() {
            return halved;
        }
        loan.edit(|editor| {
            for (index, detail) in bricks {
                let before = editor.get(*index);
                let mut after = before;
                paint(*index, detail, &mut after);
                if after != before {
                    editor.set(*index, &after);
                } else if !self.always_passes_up {
                    continue;
                }
                let half = brick::halve(&after);
                if self.always_passes_up || half != brick::halve(&before) {
                    halved.push((first_place + brick_offset(*index), half));
                }
            }
        });
        halved
    }
}

/// The bricks that some boxes within a block touch, each with its voxels that are in them.
fn bricks_in(boxes: impl Iterator<Item = VoxelBox>) -> Vec<(usize, Bits)> {
    let (mut bricks, mut places) = (Vec::new(), [u16::MAX; 512]);
    for region in boxes {
        region.corners(BRICK).for_each(|corner| {
            let index = Block::brick_index(corner);
            if places[index] == u16::MAX {
                places[index] = bricks.len() as u16;
                bricks.push((index, Bits::default()));
            }
            let inside = region.moved(-corner).intersection(VoxelBox::cube(IVec3::ZERO, BRICK));
            bricks[usize::from(places[index])].1.add_box(inside);
        });
    }
    bricks
}
