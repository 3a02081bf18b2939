//! The page table and the atlas, as pictures with a cell for each page.

use std::sync::Arc;

use brickyard::{
    Census, PageState,
    glam::{UVec2, UVec3},
};
use eframe::egui::{
    self, Color32, ColorImage, Rect, Sense, Stroke, StrokeKind, TextureHandle, TextureOptions, Ui, ecolor::Hsva, pos2,
    vec2,
};

use crate::{document::Kind, style};

/// The most cells along a side of the page table. A larger level shows only the part that is in use.
const MOST_CELLS: u32 = 128;
const WANTED: Color32 = Color32::WHITE;

/// What is painted of one census, which is kept until there is another.
pub struct Maps {
    pub of: (Arc<Census>, usize, Option<u8>),
    /// For each level of the layer: used, idle and wanted.
    pub counts: Vec<[u32; 3]>,
    pub level: u8,
    /// The page at the table's top left corner.
    pub origin: UVec2,
    pub table: TextureHandle,
    pub atlas: TextureHandle,
}

pub fn color(level: u8, state: PageState) -> Color32 {
    let own = |value| Hsva::new((f32::from(level) * 0.17 + 0.55).fract(), 0.8, value, 1.0).into();
    match state {
        PageState::Used(_) => own(0.85),
        PageState::Idle(_) => own(0.16),
        PageState::Wanted => WANTED,
    }
}

pub fn rank(state: PageState) -> usize {
    match state {
        PageState::Used(_) => 0,
        PageState::Idle(_) => 1,
        PageState::Wanted => 2,
    }
}

pub fn slot(state: PageState) -> Option<u32> {
    if let PageState::Used(slot) | PageState::Idle(slot) = state { Some(slot.0) } else { None }
}

/// A volume's table is seen along z, and a world's from above.
pub fn flatten(position: UVec3, kind: Kind) -> UVec2 {
    UVec2::new(position.x, if kind == Kind::World { position.z } else { position.y })
}

impl Maps {
    pub fn new(ctx: &egui::Context, of: (Arc<Census>, usize, Option<u8>), kind: Kind) -> Self {
        let (census, layer) = (&of.0, &of.0.layers[of.1]);
        let (own, mut counts) =
            (census.pages.iter().filter(|(key, _)| key.layer == layer.id), vec![[0; 3]; layer.levels.len()]);
        own.clone().for_each(|&(key, state)| counts[usize::from(key.level)][rank(state)] += 1);
        let finest = counts.iter().position(|[used, _, wanted]| used + wanted > 0).unwrap_or(0) as u8;
        let level = of.2.unwrap_or(finest).min(layer.levels.len() as u8 - 1);

        let mut cells: Vec<_> = own
            .filter(|(key, _)| key.level == level)
            .map(|&(key, state)| (flatten(key.position, kind), state))
            .collect();
        // Of the pages in one column, the last is what shows.
        cells.sort_by_key(|&(_, state)| [1, 0, 2][rank(state)]);
        let all = flatten(layer.levels[usize::from(level)].pages, kind);
        let size = all.min(UVec2::splat(MOST_CELLS));
        let origin =
            cells.get(cells.len() * 3 / 4).map_or(UVec2::ZERO, |cell| cell.0).saturating_sub(size / 2).min(all - size);
        let table = image(size, cells.into_iter().map(|(at, state)| (at.wrapping_sub(origin), color(level, state))));

        let resident = census.pages.iter().filter_map(|&(key, state)| Some((slot(state)?, color(key.level, state))));
        let side = (resident.clone().map(|(slot, _)| slot + 1).max().unwrap_or(1).isqrt() + 1).next_multiple_of(8);
        let atlas =
            image(UVec2::splat(side), resident.map(|(slot, color)| (UVec2::new(slot % side, slot / side), color)));
        let [table, atlas] = [table, atlas].map(|image| ctx.load_texture("pages", image, TextureOptions::NEAREST));
        Self { of, counts, level, origin, table, atlas }
    }
}

fn image(size: UVec2, cells: impl Iterator<Item = (UVec2, Color32)>) -> ColorImage {
    let mut image = ColorImage::filled([size.x as usize, size.y as usize], style::WELL);
    cells.filter(|(at, _)| at.cmplt(size).all()).for_each(|(at, color)| image[(at.x as usize, at.y as usize)] = color);
    image
}

/// Paints a map with some cells marked, and gives the one that the pointer is on.
pub fn map(
    ui: &mut Ui,
    name: &str,
    texture: &TextureHandle,
    side: f32,
    marked: impl Iterator<Item = UVec2>,
) -> Option<UVec2> {
    let (cells, cell) = (texture.resolution_vec2(), side / texture.resolution_vec2().max_elem());
    let (rect, response) = ui.allocate_exact_size(cells * cell, Sense::hover());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, name));
    let painter = ui.painter_at(rect.expand(2.0));
    painter.image(texture.id(), rect, Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)), Color32::WHITE);
    for line in (1..cells.max_elem() as u32).filter(|_| cell >= 5.0).map(|line| line as f32 * cell) {
        painter.vline(rect.left() + line, rect.y_range(), Stroke::new(1.0, style::PANEL));
        painter.hline(rect.x_range(), rect.top() + line, Stroke::new(1.0, style::PANEL));
    }
    for at in marked {
        let place = Rect::from_min_size(rect.min + cell * vec2(at.x as f32, at.y as f32), vec2(cell, cell));
        painter.rect_stroke(place, 0.0, Stroke::new(2.0, Color32::YELLOW), StrokeKind::Outside);
    }
    response.hover_pos().map(|at| (at - rect.min) / cell).map(|at| UVec2::new(at.x as u32, at.y as u32))
}
