//! The panel of controls, each of which edits the scene.

mod channels;
mod clipping;
mod curve;
mod histogram;
mod labels;
mod picture;
mod timeline;
mod world;

use brickyard::formats::list_images;
use eframe::egui::{Context, Label, Ui};

pub use self::channels::{bare, channel_name};
use self::timeline::Timeline;
use crate::{
    document::{ChannelId, Document, Kind},
    panes::Panes,
    style::{choice, form, row, section},
    task::Task,
};

pub struct Controls {
    pub timeline: Timeline,
    /// Whether a world's creatures move.
    pub animates: bool,
    /// Another of the input's images, which the user wants opened.
    pub chosen_image: Option<String>,
    images: Vec<String>,
    listing: Option<Task<Vec<String>>>,
    selected: ChannelId,
    /// As the user types them.
    label_ids: String,
}

impl Controls {
    pub fn new(ctx: &Context, document: &Document) -> Self {
        let first = document.scene.channels.iter().flatten().find(|channel| channel.visible != Some(false));
        let selected = (0, first.and_then(|channel| channel.index).unwrap_or(0));
        let (input, options) = (document.facts.input.clone(), document.scene.open.clone().unwrap_or_default());
        // Over a network, listing a plate takes a request for every well.
        let is_local = !cfg!(target_family = "wasm") && !input.contains("://") && !document.facts.datasets.is_empty();
        let listing = is_local.then(|| Task::spawn(ctx, async move || list_images(&input, &options).await));
        Self {
            images: Vec::new(),
            listing,
            timeline: Timeline::default(),
            animates: false,
            chosen_image: None,
            selected,
            label_ids: String::new(),
        }
    }

    pub fn show(&mut self, ui: &mut Ui, document: &mut Document, panes: &mut Panes) {
        let kind = document.kind();
        ui.add_space(4.0);
        self.images.extend(Task::take(&mut self.listing).and_then(Result::ok).into_iter().flatten());
        if let images @ [first, _, ..] = &self.images[..] {
            let given = document.scene.open.as_ref().and_then(|open| open.image.as_ref());
            let now = given.and_then(|given| {
                images.iter().find(|&name| name == given).or(images.get(given.parse::<usize>().ok()?))
            });
            let options: Vec<_> =
                images.iter().map(|name| (name, if name == "." { "The main image" } else { name.as_str() })).collect();
            form(ui, "images", |ui| self.chosen_image = choice(ui, "Image", &now.unwrap_or(first), &options).cloned());
            ui.separator();
        }
        if kind == Kind::World {
            section(ui, "Brush", true, |ui| world::brush(ui, document, &mut panes.brush));
            section(ui, "Flying", true, |ui| world::flying(ui, document, &mut panes.flying_speed, &mut self.animates));
        }
        if matches!(kind, Kind::Volume | Kind::Image) {
            section(ui, "Channels", true, |ui| channels::show(ui, document, &mut self.selected));
        }
        if document.scene.labels.is_some() {
            section(ui, "Labels", true, |ui| labels::show(ui, document, &mut self.label_ids));
        }
        section(ui, "Picture", true, |ui| picture::show(ui, document));
        if kind == Kind::World {
            section(ui, "Sun and sky", false, |ui| world::light(ui, document));
        }
        if matches!(kind, Kind::Volume | Kind::World) {
            section(ui, "Clipping", false, |ui| clipping::show(ui, document));
        }
        section(ui, "About this input", false, |ui| about(ui, document));
    }
}

fn about(ui: &mut Ui, document: &Document) {
    let sides = |sides: [f64; 3]| sides.map(brickyard::figure::number).join(" × ");
    let mut lines = vec![("Spans", sides((document.facts.bounds[1] - document.facts.bounds[0]).into()))];
    if let Some(input) = document.facts.datasets.first() {
        let unit = input.unit.as_deref().map(brickyard::figure::symbol).unwrap_or_default();
        lines[0].1 += &format!(" {unit}");
        lines.extend([
            ("Voxels", sides(input.extent().as_dvec3().into())),
            ("Spacing", format!("{} {unit}", sides(input.spacing().into()))),
            ("Values", input.sample_type.name().into()),
            ("Levels", input.levels.len().to_string()),
        ]);
    }
    form(ui, "about", |ui| {
        for (name, text) in lines {
            row(ui, name, Label::new(text).wrap());
        }
    });
}
