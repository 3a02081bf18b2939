//! Shows the cache at work: the levels that are wanted, one level's page table, and the atlas.

mod maps;

use std::sync::Arc;

use brickyard::{
    LayerCensus, LevelCensus, PageState,
    glam::{DAffine3, DVec3, UVec2},
    source::{PageKey, boxes},
};
use eframe::egui::{self, Color32, Ui};

use self::maps::{Maps, color, flatten, map, rank, slot};
use crate::{
    document::{Document, Kind},
    engine::Order,
    style,
};

const WIDTH: f32 = 270.0;

#[derive(Default)]
pub struct Inspector {
    pub is_paused: bool,
    pub colors_levels: bool,
    layer: usize,
    /// Without one, the finest that is in use.
    level: Option<u8>,
    /// As of the last frame, since what comes first in the panel follows what comes later.
    hovered: Vec<(PageKey, PageState)>,
    maps: Option<Maps>,
}

/// From the units of a layer's levels to physical ones. A mesh's texels have no one place.
fn placement(document: &Document, layer: &LayerCensus) -> Option<DAffine3> {
    let Some(volume) = document.facts.names.iter().position(|name| *name == layer.dataset) else {
        return (document.kind() == Kind::World).then_some(DAffine3::IDENTITY);
    };
    let placed = match document.report.panes.first().map(|shown| &*shown.view) {
        Some(brickyard::AnyView::Volume(view)) => view.placement(volume).transform,
        _ => DAffine3::IDENTITY,
    };
    Some(placed * document.facts.datasets[volume].world_from_voxel * DAffine3::from_translation(DVec3::splat(-0.5)))
}

impl Inspector {
    /// Gives the physical box of the pages that the pointer is on.
    pub fn show(&mut self, ui: &mut Ui, document: &Document) -> Option<[DVec3; 8]> {
        let panel = egui::Panel::right("inspector").resizable(false).exact_size(WIDTH);
        panel
            .show(ui, |ui| {
                egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.contents(ui, document)).inner
            })
            .inner
    }

    fn contents(&mut self, ui: &mut Ui, document: &Document) -> Option<[DVec3; 8]> {
        ui.add_space(4.0);
        ui.horizontal(|ui| {
            ui.checkbox(&mut self.is_paused, "Pause loading");
            for (name, loads) in [("Step", 1), ("Step 32", 32)] {
                if ui
                    .add_enabled(self.is_paused, egui::Button::new(name))
                    .on_hover_text("Load the most urgent pages")
                    .clicked()
                {
                    document.engine.send(Order::Step(loads));
                }
            }
        });
        let kind = document.kind();
        if kind == Kind::Volume {
            ui.checkbox(&mut self.colors_levels, "Show the levels in the picture");
        }
        let Some(census) = document.report.census.clone().filter(|census| !census.layers.is_empty()) else {
            ui.weak(if kind == Kind::World {
                "This world fits the budget whole, so nothing is paged."
            } else {
                "Nothing is paged."
            });
            return None;
        };
        self.layer = self.layer.min(census.layers.len() - 1);
        if census.layers.len() > 1 {
            let name =
                |at: usize| format!("{}: {}", style::short_name(&census.layers[at].dataset), census.layers[at].content);
            egui::ComboBox::from_id_salt("layer").width(WIDTH - 24.0).truncate().show_index(
                ui,
                &mut self.layer,
                census.layers.len(),
                name,
            );
        }
        let is_current =
            |maps: &Maps| Arc::ptr_eq(&maps.of.0, &census) && (maps.of.1, maps.of.2) == (self.layer, self.level);
        let maps = self
            .maps
            .take()
            .filter(is_current)
            .unwrap_or_else(|| Maps::new(ui.ctx(), (census.clone(), self.layer, self.level), kind));
        let layer = &census.layers[self.layer];
        self.levels(ui, &maps);
        let hovered = self.maps_of(ui, &maps, document);
        self.maps = Some(maps);
        if std::mem::replace(&mut self.hovered, hovered) != self.hovered {
            ui.ctx().request_repaint();
        }

        let &(key, state) = self.hovered.first()?;
        let more =
            if self.hovered.len() > 1 { format!(", and {} behind it", self.hovered.len() - 1) } else { String::new() };
        let place = slot(state).map_or("wanted".into(), |slot| format!("in slot {slot}"));
        ui.label(format!("Page {} of level {} is {place}{more}", key.position, key.level));
        let layer = census.layers.iter().find(|other| other.id == key.layer).unwrap_or(layer);
        let (LevelCensus { corner, span, .. }, placed) =
            (layer.levels.get(usize::from(key.level))?, placement(document, layer)?);
        let ends = self
            .hovered
            .iter()
            .flat_map(|(key, _)| [key.position, key.position + 1])
            .map(|at| corner + at.as_dvec3() * span);
        Some(boxes::corners(boxes::bounds(ends)).map(|corner| placed.transform_point3(corner)))
    }

    fn levels(&mut self, ui: &mut Ui, maps: &Maps) {
        egui::Grid::new("levels").striped(true).min_col_width(52.0).spacing([6.0, 1.0]).show(ui, |ui| {
            ["Level", "In use", "Idle", "Wanted"].into_iter().for_each(|name| drop(ui.strong(name)));
            ui.end_row();
            for (level, counts) in (0..).zip(&maps.counts).filter(|(_, counts)| **counts != [0; 3]) {
                let is_hovered = self.hovered.first().is_some_and(|(key, _)| key.level == level);
                let own = color(level, PageState::Used(brickyard::Slot(0)));
                let name =
                    egui::RichText::new(format!("Level {level}")).color(if is_hovered { Color32::YELLOW } else { own });
                if ui
                    .selectable_label(self.level == Some(level), name)
                    .on_hover_text("Keep the page table on this level")
                    .clicked()
                {
                    self.level = Some(level).filter(|_| self.level != Some(level));
                }
                counts.iter().for_each(|count| drop(ui.label(count.to_string())));
                ui.end_row();
            }
        });
    }

    /// Gives the pages that the pointer is on: in either map, or in the picture.
    fn maps_of(&self, ui: &mut Ui, maps: &Maps, document: &Document) -> Vec<(PageKey, PageState)> {
        let (census, kind) = (&maps.of.0, document.kind());
        let (layer, side) =
            (&census.layers[maps.of.1], (ui.available_height() / 2.0 - 56.0).clamp(130.0, WIDTH - 24.0));
        let is_tabled = |key: &PageKey| key.layer == layer.id && key.level == maps.level;
        let cell = |key: &PageKey| flatten(key.position, kind).wrapping_sub(maps.origin);
        let row = maps.atlas.resolution()[0] as u32;
        let place = |state: PageState| slot(state).map(|slot| UVec2::new(slot % row, slot / row));

        ui.strong(format!("Page table of level {}", maps.level))
            .on_hover_text("Bright pages are in use, dark ones idle, and white ones wanted");
        let in_table = map(
            ui,
            "Page table",
            &maps.table,
            side,
            self.hovered.iter().filter(|page| is_tabled(&page.0)).map(|page| cell(&page.0)),
        );
        let resident = document.report.status.resident_pages;
        ui.strong(
            census
                .slots
                .map_or(format!("Pool: {resident} blocks"), |slots| format!("Atlas: {resident} of {slots} slots")),
        );
        let in_atlas = map(ui, "Atlas", &maps.atlas, side, self.hovered.iter().filter_map(|page| place(page.1)));

        let pointed = document
            .report
            .probe
            .as_ref()
            .zip(placement(document, layer))
            .map(|(probe, placed)| placed.inverse().transform_point3(probe.position));
        let holds = |key: &PageKey, point: DVec3| {
            let LevelCensus { corner, span, .. } = layer.levels[usize::from(key.level)];
            ((point - corner) / span).floor() == key.position.as_dvec3()
        };
        let pages = census.pages.iter().copied();
        match (in_table, in_atlas, pointed) {
            (Some(at), ..) => pages.filter(|(key, _)| is_tabled(key) && cell(key) == at).collect(),
            (_, Some(at), _) => pages.filter(|&(_, state)| place(state) == Some(at)).collect(),
            (.., Some(point)) => {
                let around = pages.filter(|(key, _)| key.layer == layer.id && holds(key, point));
                around.min_by_key(|&(key, state)| (rank(state) == 1, key.level)).into_iter().collect()
            }
            _ => Vec::new(),
        }
    }
}
