//! The list of channels, and the contrast and colours of the one that is selected.

use brickyard::{
    Scene,
    scene::{Color, SceneChannel, SceneColorMap},
    source::Metadata,
    view::{Channel, MAX_CHANNELS, Mode},
};
use eframe::egui::{self, Ui};

use super::{curve, histogram};
use crate::{
    document::{ChannelId, Document, Kind},
    style::{self, choice, row, slider},
};

const ROWS: f32 = 6.5;

pub fn channel_name(dataset: &Metadata, index: usize) -> String {
    dataset.channels.get(index).and_then(|info| info.name.clone()).unwrap_or_else(|| format!("Channel {index}"))
}

/// With all its choices left open.
pub fn bare(channel: &SceneChannel) -> SceneChannel {
    let mut bare = SceneChannel::default();
    (bare.index, bare.visible) = (channel.index, channel.visible);
    bare
}

fn find(scene: &mut Scene, (volume, index): ChannelId) -> Option<&mut SceneChannel> {
    scene.channel_lists().nth(volume)?.iter_mut().flatten().find(|channel| channel.index == Some(index))
}

fn reveal(scene: &mut Scene, (volume, index): ChannelId) {
    if let Some(channel) = find(scene, (volume, index)) {
        channel.visible = None;
    } else if let Some(Some(list)) = scene.channel_lists().nth(volume) {
        let mut channel = SceneChannel::default();
        channel.index = Some(index);
        list.insert(list.partition_point(|other| other.index < Some(index)), channel);
    }
}

pub fn show(ui: &mut Ui, document: &mut Document, selected: &mut ChannelId) {
    if document.kind() == Kind::Image && document.facts.datasets[0].is_picture() {
        let (mut own, input) = (document.scene.channels.is_none(), document.facts.datasets[0].clone());
        if ui.checkbox(&mut own, "Show its own colours").changed() {
            document.remeasure(|scene| {
                scene.channels = None;
                if !own {
                    // A list that says nothing more stands for the image's own colours too.
                    scene.list_channels(&[&input]);
                    scene.channels.iter_mut().flatten().for_each(|channel| channel.gamma = Some(1.0));
                }
            });
        }
        if own {
            return;
        }
    }
    list(ui, document, selected);
    let histogram = document.histogram(*selected).cloned();
    let (mode, is_flat) = (document.scene.mode.unwrap_or_default(), document.kind() == Kind::Image);
    let Some(channel) = find(&mut document.scene, *selected).filter(|channel| channel.visible != Some(false)) else {
        return;
    };
    let Some(before) = channel.window else { return };
    let mut shown = Channel::new(selected.1, before);
    (shown.gamma, shown.color_map) = (channel.gamma.unwrap_or(1.0), channel.colormap.clone().map(|map| map.0));
    shown.color = channel.color.map_or(shown.color, |Color([red, green, blue, _])| [red, green, blue]);
    ui.add_space(2.0);
    let asks_auto = histogram::contrast(ui, &mut shown, histogram.as_ref());
    channel.window = Some(shown.window);

    style::form(ui, "channel", |ui| {
        row(ui, "Gamma", slider(channel.gamma.get_or_insert(1.0), 0.1..=10.0).logarithmic(true).max_decimals(2));
        let maps: Vec<_> = std::iter::once((None, "One colour"))
            .chain(SceneColorMap::names().map(|name| (Some(name), name)))
            .collect();
        let now = channel.colormap.as_ref().map(|map| map.0.name.as_deref().unwrap_or_default());
        if let Some(chosen) = choice(ui, "Colours", &now, &maps).map(|name| name.and_then(|name| name.parse().ok())) {
            channel.colormap = chosen;
        }
        match (mode, &mut channel.density, &mut channel.iso_value) {
            _ if is_flat => false,
            (Mode::Dvr | Mode::Pages, Some(density), _) => {
                row(ui, "Density", slider(density, 1e-4..=10.0).logarithmic(true))
            }
            (Mode::Iso, _, Some(value)) => {
                let [low, high] = histogram.as_ref().map_or(before, |histogram| histogram.range);
                row(ui, "Surface at", slider(value, low..=high))
            }
            _ => false,
        };
    });
    if !is_flat && matches!(mode, Mode::Dvr | Mode::Iso | Mode::Pages) {
        ui.collapsing("Opacity curve", |ui| curve::edit(ui, &mut channel.opacity, &shown));
    }
    if asks_auto {
        // The file's own window would be taken in place of a measured one, so the histogram decides.
        let measured = histogram.and_then(|histogram| histogram::stretch(&histogram));
        let has_own = document.facts.datasets[selected.0].channels[selected.1 as usize].window.is_some();
        document.remeasure(|scene| {
            find(scene, *selected).into_iter().for_each(|channel| channel.window = measured.filter(|_| has_own))
        });
        document.forget_histogram(*selected);
    }
}

fn list(ui: &mut Ui, document: &mut Document, selected: &mut ChannelId) {
    let volumes = document.facts.datasets.iter().take(1 + document.scene.volumes.len()).enumerate();
    let rows: Vec<_> =
        volumes.flat_map(|(volume, own)| (0..own.channels.len() as u32).map(move |index| (volume, index))).collect();
    let visible =
        document.scene.channel_lists().flatten().flatten().filter(|channel| channel.visible != Some(false)).count();
    let (height, several) = (ui.spacing().interact_size.y, !document.scene.volumes.is_empty());
    let area =
        egui::ScrollArea::vertical().id_salt("channels").max_height(ROWS * (height + 5.0)).auto_shrink([false, true]);
    area.show_rows(ui, height, rows.len(), |ui, range| {
        for &id in &rows[range] {
            let own = channel_name(&document.facts.datasets[id.0], id.1 as usize);
            let name = if several { format!("{}: {own}", style::short_name(&document.facts.names[id.0])) } else { own };
            ui.horizontal(|ui| {
                let mut shows = find(&mut document.scene, id).is_some_and(|channel| channel.visible != Some(false));
                let may_change =
                    if shows { visible > 1 || document.scene.labels.is_some() } else { visible < MAX_CHANNELS };
                let check = ui.add_enabled(may_change, egui::Checkbox::without_text(&mut shows));
                check.widget_info(|| {
                    egui::WidgetInfo::selected(egui::Role::CheckBox, may_change, shows, format!("Show {name}"))
                });
                match find(&mut document.scene, id) {
                    _ if check.changed() && shows => document.remeasure(|scene| reveal(scene, id)),
                    Some(channel) if check.changed() => channel.visible = Some(false),
                    _ => {}
                }
                match find(&mut document.scene, id).and_then(|channel| Some((channel.color?, channel))) {
                    Some((Color([red, green, blue, _]), channel)) => {
                        if let Some([red, green, blue]) = style::color_button(ui, "Its colour", [red, green, blue]) {
                            (channel.color, channel.colormap) = (Some(Color([red, green, blue, 1.0])), None);
                        }
                    }
                    None => drop(ui.allocate_space(ui.spacing().interact_size)),
                }
                if ui.add(egui::Button::selectable(*selected == id, &name).truncate()).clicked()
                    || (check.changed() && shows)
                {
                    *selected = id;
                }
            });
        }
    });
}
