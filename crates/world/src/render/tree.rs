//! A tree of boxes over the parts of instances, quick enough to build anew for every frame.
//!
//! Parts are sorted along a Morton curve and split where their codes first differ. Nodes lie in depth-first order,
//! and each names the node after its subtree, so a ray needs no stack.

use glam::{Affine3A, Vec3, Vec3A, Vec4};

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

/// Keeps its memory from frame to frame.
#[derive(Default)]
pub(super) struct Tree {
    leaves: Vec<Leaf>,
    boxes: Vec<[Vec3A; 2]>,
    /// Each is a Morton code above the index of a leaf.
    order: Vec<u64>,
    nodes: Vec<Node>,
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
        let (low, high) =
            self.boxes.iter().fold((Vec3A::MAX, Vec3A::MIN), |(low, high), part| (low.min(part[0]), high.max(part[1])));
        let scale = 1023.0 / (high - low).max_element();
        let code =
            |part: &[Vec3A; 2]| BlockKey::new(0, (((part[0] + part[1]) / 2.0 - low) * scale).as_ivec3()).morton();
        let mut order = std::mem::take(&mut self.order);
        order.clear();
        order.extend(self.boxes.iter().zip(0..).map(|(part, index)| u64::from(code(part)) << 32 | index));
        order.sort_unstable();
        self.nodes.clear();
        if !order.is_empty() {
            self.split(&order, at);
        }
        self.order = order;
        [bytemuck::cast_slice(&self.nodes), bytemuck::cast_slice(&self.leaves)]
    }

    fn split(&mut self, order: &[u64], at: u32) -> [Vec3A; 2] {
        let (place, first) = (self.nodes.len(), order[0]);
        self.nodes.push(bytemuck::Zeroable::zeroed());
        let ([low, high], leaf) = match (first ^ order[order.len() - 1]).checked_ilog2() {
            None => (self.boxes[first as u32 as usize], at + self.node_quads() + first as u32 * LEAF_QUADS),
            Some(bit) => {
                let halves = order.split_at(order.partition_point(|code| code >> bit & 1 == 0));
                let (one, other) = (self.split(halves.0, at), self.split(halves.1, at));
                ([one[0].min(other[0]), one[1].max(other[1])], 0)
            }
        };
        self.nodes[place] =
            Node { low: low.into(), after: at + NODE_QUADS * self.nodes.len() as u32, high: high.into(), leaf };
        [low, high]
    }
}
