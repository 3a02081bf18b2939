//! The options that choose labels and style them.

use anyhow::{Result, ensure};
use brickyard::{Scene, scene::LabelId, view::LabelStyle};
use clap::Args;
use serde::Deserialize;

use super::flag_or;
use crate::parse::word;

#[derive(Args, Default, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Labels")]
pub(super) struct LabelOptions {
    /// A file of label ids, or the name of labels in the input's store; with no value, the first of those
    #[arg(long, value_name = "INPUT|NAME", num_args = 0..=1)]
    #[serde(deserialize_with = "flag_or")]
    labels: Option<Option<String>>,
    /// surface, tint or outline [default: surface; tint in a slice]
    #[arg(long, value_name = "STYLE", value_parser = word::<LabelStyle>)]
    label_style: Option<LabelStyle>,
    /// From 0 to 1
    #[arg(long, value_name = "OPACITY")]
    label_opacity: Option<f32>,
    /// Show only these ids
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    show_labels: Vec<LabelId>,
    /// Leave out these ids
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    hide_labels: Vec<LabelId>,
    /// Do not cut labels where the data is cut
    #[arg(long)]
    whole_labels: bool,
}

impl LabelOptions {
    pub(super) fn apply(&self, scene: &mut Scene) -> Result<()> {
        if let Some(given) = &self.labels {
            let labels = scene.labels.get_or_insert_default();
            let is_input = |text: &String| text.contains([':', '/', '\\']) || std::path::Path::new(text).exists();
            (labels.input, labels.name) =
                (given.clone().filter(is_input), given.clone().filter(|text| !is_input(text)));
        }
        let is_styled = self.label_style.is_some() || self.label_opacity.is_some() || self.whole_labels;
        let Some(labels) = &mut scene.labels else {
            ensure!(
                !is_styled && self.show_labels.is_empty() && self.hide_labels.is_empty(),
                "there are no labels to style; give --labels"
            );
            return Ok(());
        };
        (labels.style, labels.opacity) = (self.label_style.or(labels.style), self.label_opacity.or(labels.opacity));
        labels.show = Some(self.show_labels.clone()).filter(|ids| !ids.is_empty()).or(labels.show.take());
        labels.hide.extend(&self.hide_labels);
        labels.clipped = self.whole_labels.then_some(false).or(labels.clipped);
        Ok(())
    }
}
