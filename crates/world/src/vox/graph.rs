//! The scene graph, which says where each model stands.

use brickyard_pyramid::limits;
use glam::IVec3;
use rustc_hash::{FxHashMap, FxHashSet};

use super::chunks::{Attributes, Fields};
use crate::error::{Result, WorldError};

const MOST_SHIFT: i32 = 1 << 28;

/// A turn or mirror that keeps to the grid, and then a shift.
#[derive(Clone, Copy)]
pub(super) struct Transform {
    rows: [IVec3; 3],
    shift: IVec3,
}

impl Transform {
    pub(super) const IDENTITY: Self = Self { rows: IVec3::AXES, shift: IVec3::ZERO };

    fn parse(frame: &Attributes) -> Option<Self> {
        let bits: usize = frame.get("_r").map_or(Some(4), |text| text.trim().parse().ok())?;
        let (first, second) = (bits & 3, bits >> 2 & 3);
        let columns = (first != second && first.max(second) < 3).then(|| [first, second, 3 - first - second])?;
        let rows = [0, 1, 2].map(|row| IVec3::AXES[columns[row]] * if bits >> (4 + row) & 1 == 1 { -1 } else { 1 });
        let shift = frame.get("_t").map_or("0 0 0", String::as_str).split_whitespace().map(|part| part.parse().ok());
        let shift: [i32; 3] = shift.collect::<Option<Vec<_>>>()?.try_into().ok()?;
        Self { rows, shift: shift.into() }.if_near()
    }

    fn if_near(self) -> Option<Self> {
        (self.shift.min_element() > -MOST_SHIFT && self.shift.max_element() < MOST_SHIFT).then_some(self)
    }

    #[inline]
    fn turn(&self, vector: IVec3) -> IVec3 {
        self.rows.map(|row| row.dot(vector)).into()
    }

    fn after(&self, inner: &Self) -> Option<Self> {
        let rows = self.rows.map(|row| row.x * inner.rows[0] + row.y * inner.rows[1] + row.z * inner.rows[2]);
        Self { rows, shift: self.turn(inner.shift) + self.shift }.if_near()
    }

    /// Where a voxel of a model ends up. Its centre is what is moved, in half voxels, about the model's pivot.
    #[inline]
    pub(super) fn place(&self, voxel: IVec3, size: IVec3) -> IVec3 {
        (self.turn(2 * (voxel - (size >> 1)) + 1) >> 1) + self.shift
    }
}

struct Node {
    is_hidden: bool,
    layer: Option<i32>,
    transform: Transform,
    children: Vec<i32>,
    model: Option<usize>,
}

#[derive(Default)]
pub(super) struct Graph {
    nodes: FxHashMap<i32, Node>,
    hidden_layers: FxHashSet<i32>,
}

/// Of an animation, the frame that comes first.
fn first_frame<T>(frames: Vec<(T, Attributes)>) -> Option<(T, Attributes)> {
    frames.into_iter().min_by_key(|(_, frame)| frame.get("_f").and_then(|text| text.parse::<u32>().ok()).unwrap_or(0))
}

impl Graph {
    pub(super) fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// Takes in an `nTRN`, `nGRP`, `nSHP` or `LAYR` chunk.
    pub(super) fn add(&mut self, name: &[u8], fields: &mut Fields) -> Result<()> {
        let id = fields.int()?;
        let is_hidden = fields.attributes()?.get("_hidden").is_some_and(|flag| flag == "1");
        let mut node =
            Node { is_hidden, layer: None, transform: Transform::IDENTITY, children: Vec::new(), model: None };
        match name {
            b"nTRN" => {
                let (child, _reserved, layer) = (fields.int()?, fields.int()?, fields.int()?);
                let ((), frame) =
                    first_frame(fields.list(|fields| Ok(((), fields.attributes()?)))?).unwrap_or_default();
                let malformed = || WorldError::Damaged(format!("node {id} has a malformed rotation or translation"));
                (node.children, node.layer) = (vec![child], Some(layer));
                node.transform = Transform::parse(&frame).ok_or_else(malformed)?;
            }
            b"nGRP" => node.children = fields.list(Fields::int)?,
            b"nSHP" => {
                let frames = fields.list(|fields| Ok((fields.count()?, fields.attributes()?)))?;
                node.model = first_frame(frames).map(|(model, _)| model);
            }
            _ => {
                self.hidden_layers.extend(is_hidden.then_some(id));
                return Ok(());
            }
        }
        self.nodes.insert(id, node);
        Ok(())
    }

    /// The models that are shown, in the order in which they cover each other.
    pub(super) fn placements(&self) -> Result<Vec<(usize, Transform)>> {
        let (mut placements, mut pending, mut visits) = (Vec::new(), vec![(0, Transform::IDENTITY, 1u32)], 0);
        while let Some((id, outer, depth)) = pending.pop() {
            let node = self.nodes.get(&id).ok_or_else(|| WorldError::Damaged(format!("node {id} is missing")))?;
            if node.is_hidden || node.layer.is_some_and(|layer| self.hidden_layers.contains(&layer)) {
                continue;
            }
            // Nodes can be shared, so a short file can describe an endless scene.
            visits += node.children.len();
            limits::GRAPH_DEPTH.check(depth).and(limits::GRAPH_NODES.check(visits)).map_err(WorldError::Limit)?;
            let too_far = || WorldError::Limit("its scene graph reaches past the limit of 2²⁸ voxels from zero".into());
            let transform = outer.after(&node.transform).ok_or_else(too_far)?;
            placements.extend(node.model.map(|model| (model, transform)));
            pending.extend(node.children.iter().rev().map(|&child| (child, transform, depth + 1)));
        }
        Ok(placements)
    }
}
