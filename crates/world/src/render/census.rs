//! A paged world's blocks, for people to look at.

use brickyard_paging::{Census, LayerCensus, LevelCensus};
use glam::DVec3;

use super::{WorldRenderer, policy::LAYER};
use crate::BLOCK;

impl WorldRenderer {
    /// Which blocks it holds and wants, unless it holds the world whole.
    #[doc(hidden)]
    pub fn census(&self) -> Option<Census> {
        let mirror = &self.replica.as_ref()?.mirror;
        let (residency, grid) = (&mirror.policy.as_ref()?.residency, &mirror.blocks.table.grid);
        let levels = grid.levels.iter().zip(0..).map(|(level, index)| LevelCensus {
            pages: level.blocks.as_uvec3(),
            corner: grid.origin.as_dvec3(),
            span: DVec3::splat(f64::from(BLOCK << index)),
        });
        let layer =
            LayerCensus { id: LAYER, dataset: String::new(), content: "voxels".into(), levels: levels.collect() };
        Some(Census { slots: None, layers: vec![layer], pages: residency.pages().collect() })
    }

    /// Lets interactive frames start only so many more loads or, without a number, any.
    #[doc(hidden)]
    pub fn ration(&mut self, loads: Option<u32>) {
        if let Some(policy) = self.replica.as_mut().and_then(|replica| replica.mirror.policy.as_mut()) {
            policy.residency.ration = loads;
        }
    }
}
