//! The layers in a cache, and what is known about their contents.

use std::sync::Arc;

use brickyard_pyramid::{LayerId, PageKey, Region};
use brickyard_residency::{Bounds, Content};
use brickyard_streaming::Layer;
use glam::{UVec3, Vec4};
use rustc_hash::FxHashMap;

use crate::{LayerCensus, LevelCensus};

/// A layer that is part of the picture.
#[derive(Clone, Debug, PartialEq)]
pub struct Shown {
    /// Its pages.
    pub layer: Arc<Layer>,
    /// Lanes up to these values are transparent. The shader must walk the table with this threshold or a higher one.
    /// It is 0 for a lane that the layer lacks.
    pub threshold: Vec4,
}

#[derive(Default)]
pub(crate) struct Layers {
    pub(crate) shown: FxHashMap<LayerId, Shown>,
}

impl Layers {
    pub(crate) fn census(&self) -> Vec<LayerCensus> {
        let layer = |(&id, Shown { layer, .. }): (_, &Shown)| {
            let (dataset, series, pyramid) = (layer.reader.dataset(), layer.lanes[0].series, &layer.pyramid);
            let channels: Vec<_> = layer.lanes.iter().map(|lane| lane.series.channel.to_string()).collect();
            let time = if dataset.metadata().times > 1 { format!(", time {}", series.time) } else { String::new() };
            let content = format!("channel {}{time}, {:?}", channels.join("+"), series.reduction).to_lowercase();
            let levels = pyramid.levels.iter().map(|level| LevelCensus {
                pages: level.pages,
                corner: level.corner,
                span: level.scale * pyramid.shape.size.as_dvec3(),
            });
            LayerCensus { id, dataset: dataset.name().into(), content, levels: levels.collect() }
        };
        let mut layers: Vec<_> = self.shown.iter().map(layer).collect();
        layers.sort_by_key(|layer| layer.id);
        layers
    }
}

impl Content for Layers {
    fn bounds(&self, layer: LayerId, level: u8, pages: Region) -> Bounds {
        self.shown.get(&layer).map_or(Bounds::NOTHING, |shown| shown.layer.bounds(level, pages))
    }

    fn is_visible(&self, layer: LayerId, bounds: Bounds) -> bool {
        self.shown.get(&layer).is_some_and(|shown| bounds.exceeds(shown.threshold))
    }

    fn sweep(&self, page: PageKey) -> UVec3 {
        let pages = self.shown.get(&page.layer).and_then(|shown| shown.layer.sweep(page.level));
        pages.map_or(UVec3::ZERO, |pages| page.position / pages)
    }
}
