//! `brickyard info`.

use anyhow::Result;
use brickyard::{Statistics, formats, source::Metadata};
use clap::Args;
use serde_json::{Value, json};

use crate::{
    options::Reading,
    output::{self, printable},
};

#[derive(Args)]
pub struct Info {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Read all the data for its minimum, maximum and mean
    #[arg(long)]
    stats: bool,
    /// List the images that --image can pick, and nothing else
    #[arg(long, conflicts_with = "stats")]
    images: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Info {
    pub async fn run(self) -> Result<()> {
        if brickyard::world::is_world(&self.reading.input) {
            return crate::world::info(&self.reading, self.json, self.stats);
        }
        if brickyard::texture::is_mesh(&self.reading.input) {
            return output::print_object(&crate::mesh::describe(&self.reading).await?, self.json);
        }
        let options = self.reading.options.options();
        let list = || formats::list_images(&self.reading.input, &options);
        if self.images {
            let names = list().await?;
            let lines = names.iter().map(|name| printable(name)).collect::<Vec<_>>().join("\n");
            return output::print(if self.json { json!(names).to_string() } else { lines });
        }
        let dataset = self.reading.open().await?;
        // Over a network, listing a plate takes a request for every well.
        let images = if dataset.source().is_remote() { Vec::new() } else { list().await.unwrap_or_default() };
        let mut statistics = None;
        if self.stats {
            let (executor, progress) = (self.reading.executor()?, output::progress("reading")?);
            statistics = Some(Statistics::measure(&dataset, executor, self.reading.ram(), progress).await?);
        }
        let metadata = dataset.metadata();
        output::print(match self.json {
            true => as_json(metadata, statistics, &images).to_string(),
            false => as_text(metadata, statistics, &images),
        })
    }
}

fn kind(metadata: &Metadata) -> &'static str {
    if metadata.extent().z == 1 { "image" } else { "volume" }
}

/// What `info --json` prints about a volume or an image.
pub fn pixels_info(metadata: &Metadata) -> Value {
    as_json(metadata, None, &[])
}

fn as_json(metadata: &Metadata, statistics: Option<Option<Statistics>>, images: &[String]) -> Value {
    let (extent, spacing) = (metadata.extent(), metadata.spacing());
    let mut info = json!({
        "kind": kind(metadata),
        "shape": {"t": metadata.times, "c": metadata.channels.len(), "z": extent.z, "y": extent.y, "x": extent.x},
        "dtype": metadata.sample_type.name(),
        "spacing": {"z": spacing.z, "y": spacing.y, "x": spacing.x},
        "unit": metadata.unit,
        "levels": metadata.levels.len(),
    });
    if images.len() > 1 {
        info["images"] = json!(images);
    }
    if let Some(statistics) = statistics {
        info["min"] = json!(statistics.map(|statistics| statistics.min));
        info["max"] = json!(statistics.map(|statistics| statistics.max));
        info["mean"] = json!(statistics.map(|statistics| statistics.mean));
    }
    info
}

fn as_text(metadata: &Metadata, statistics: Option<Option<Statistics>>, images: &[String]) -> String {
    let sides = |sides: [String; 3]| sides.join(" x ");
    let short = |value: f64| (value as f32).to_string();
    let unit = metadata.unit.as_deref().unwrap_or("(no unit)");
    let mut lines = vec![
        ("kind".into(), format!("{} of {}", kind(metadata), metadata.sample_type.name())),
        ("spacing".into(), format!("{} {unit}, along x, y and z", sides(metadata.spacing().to_array().map(short)))),
        ("times".into(), metadata.times.to_string()),
    ];
    for (index, level) in metadata.levels.iter().enumerate() {
        lines.push((format!("level {index}"), sides(level.extent.to_array().map(|side| side.to_string()))));
    }
    for (index, channel) in metadata.channels.iter().enumerate() {
        let window = channel.window.map(|[low, high]| format!(", shown from {} to {}", short(low), short(high)));
        lines.push((
            format!("channel {index}"),
            format!("{}{}", channel.name.as_deref().unwrap_or("unnamed"), window.unwrap_or_default()),
        ));
    }
    if images.len() > 1 {
        let more = if images.len() > 6 { ", …" } else { "" };
        let some = images[..images.len().min(6)].join(", ");
        lines.push(("images".into(), format!("{}, of which --image picks one: {some}{more}", images.len())));
    }
    lines.extend(statistics.map(|statistics| match statistics {
        Some(Statistics { min, max, mean }) => ("values".into(), format!("{min} to {max}, mean {mean}")),
        None => ("values".into(), "none is finite".into()),
    }));
    lines
        .iter()
        .map(|(name, value): &(String, String)| format!("{name:11}{}", printable(value)))
        .collect::<Vec<_>>()
        .join("\n")
}
