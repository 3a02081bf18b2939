//! A tree of boxes over the parts of instances, quick enough to follow them in every frame.
//!
//! Parts are sorted along a Morton curve and split where their codes first differ. Nodes lie in depth-first order,
//! and each names the node after its subtree, so a ray needs no stack. While parts move little, only the boxes change.

use glam::{Affine3A, Vec3, Vec3A, Vec3Swizzles, Vec4};

use crate::{scenery::box_round, voxels::BlockKey};

/// A part, as `shader/instances.wgsl` reads it. Addresses count fours of words.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Leaf {
    model_from_world: [Vec4; 3],
    model: u32,
    palette: u32,
    unused: [u32; 2],
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Node {
    low: Vec3,
    after: u32,
    high: Vec3,
    /// 0 for a node with children.
    leaf: u32,
}

const NODE_QUADS: u32 = size_of::<Node>() as u32 / 16;
const LEAF_QUADS: u32 = size_of::<Leaf>() as u32 / 16;

/// A tree is sorted anew once its boxes are this much larger than they were, as that slows rays.
const STALE: f32 = 1.15;

/// Keeps its memory from frame to frame.
#[derive(Default)]
pub(super) struct Tree {
    leaves: Vec<Leaf>,
    boxes: Vec<[Vec3A; 2]>,
    nodes: Vec<Node>,
    /// Where it lay when it was last sorted, and the area of its boxes then.
    sorted: (u32, f32),
}

impl Tree {
    pub(super) fn clear(&mut self) {
        self.leaves.clear();
        self.boxes.clear();
    }

    /// `bounds` are in the model's grid.
    pub(super) fn add(&mut self, world_from_grid: Affine3A, bounds: [Vec3A; 2], model: u32, palette: u32) {
        let [low, high] = box_round(world_from_grid, bounds);
        // The margin covers rounding.
        self.boxes.push([low - 0.01, high + 0.01]);
        let rows = glam::Mat4::from(world_from_grid.inverse()).transpose();
        self.leaves.push(Leaf {
            model_from_world: [rows.x_axis, rows.y_axis, rows.z_axis],
            model,
            palette,
            unused: [0; 2],
        });
    }

    fn node_quads(&self) -> u32 {
        (2 * self.leaves.len() as u32).saturating_sub(1) * NODE_QUADS
    }

    pub(super) fn words(&self) -> usize {
        4 * (self.node_quads() as usize + self.leaves.len() * LEAF_QUADS as usize)
    }

    /// Its nodes and then its leaves, for a place in the pool that is given in fours of words.
    pub(super) fn build(&mut self, at: u32) -> [&[u32]; 2] {
        let is_same = self.sorted.0 == at && self.nodes.len() as u32 * NODE_QUADS == self.node_quads();
        if !(is_same && self.fit(at) <= STALE * self.sorted.1) {
            self.sort(at);
            self.sorted = (at, self.fit(at));
        }
        [bytemuck::cast_slice(&self.nodes), bytemuck::cast_slice(&self.leaves)]
    }

    fn sort(&mut self, at: u32) {
        let (low, high) =
            self.boxes.iter().fold((Vec3A::MAX, Vec3A::MIN), |(low, high), part| (low.min(part[0]), high.max(part[1])));
        let scale = 1023.0 / (high - low).max_element();
        let code =
            |part: &[Vec3A; 2]| BlockKey::new(0, (((part[0] + part[1]) / 2.0 - low) * scale).as_ivec3()).morton();
        let mut order: Vec<_> =
            self.boxes.iter().zip(0..).map(|(part, index)| u64::from(code(part)) << 32 | index).collect();
        order.sort_unstable();
        self.nodes.clear();
        if !order.is_empty() {
            self.split(&order, at);
        }
    }

    /// Each of `order` is a Morton code above the index of a leaf.
    fn split(&mut self, order: &[u64], at: u32) {
        let after = at + NODE_QUADS * (self.nodes.len() + 2 * order.len() - 1) as u32;
        let differing = (order[0] ^ order[order.len() - 1]).checked_ilog2();
        let leaf = if differing.is_some() { 0 } else { at + self.node_quads() + order[0] as u32 * LEAF_QUADS };
        self.nodes.push(Node { after, leaf, ..bytemuck::Zeroable::zeroed() });
        if let Some(bit) = differing {
            let (one, other) = order.split_at(order.partition_point(|code| code >> bit & 1 == 0));
            self.split(one, at);
            self.split(other, at);
        }
    }

    /// Fits each node's box round what is under it, and returns a measure of their total area.
    fn fit(&mut self, at: u32) -> f32 {
        let (first_leaf, mut area, mut subtrees) = (at + self.node_quads(), Vec3A::ZERO, Vec::<[Vec3A; 2]>::new());
        let mut next = [Vec3A::ZERO; 2];
        for node in self.nodes.iter_mut().rev() {
            if node.leaf != 0 {
                subtrees
                    .push(std::mem::replace(&mut next, self.boxes[((node.leaf - first_leaf) / LEAF_QUADS) as usize]));
            } else if let Some(sibling) = subtrees.pop() {
                next = [next[0].min(sibling[0]), next[1].max(sibling[1])];
            }
            let size = next[1] - next[0];
            (node.low, node.high, area) = (next[0].into(), next[1].into(), area + size * size.yzx());
        }
        area.element_sum()
    }
}
