//! What is under the pointer, in words.

use brickyard::{
    AnyView, Error, Pick, Survey,
    figure::{self, number},
};
use eframe::egui;

use crate::{document::Document, engine::Probe, task::Task};

#[derive(Default)]
pub struct Readout {
    /// What the text is about, or will be.
    probe: Option<Probe>,
    reading: Option<Task<String>>,
    text: String,
}

impl Readout {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn follow(&mut self, ctx: &egui::Context, document: &Document) {
        Task::take(&mut self.reading).into_iter().for_each(|text| self.text = text.unwrap_or_else(|error| error));
        // One read at a time, so that a moving pointer does not start a read for each pixel.
        if self.probe == document.report.probe || (self.reading.is_some() && document.report.probe.is_some()) {
            return;
        }
        (self.probe, self.reading) = (document.report.probe.clone(), None);
        match (self.probe.clone(), &document.facts.surveyor) {
            (Some(Probe { hit: Some(hit), .. }), _) => {
                self.text = format!("x {}  y {}  z {}     value {}", hit.voxel.x, hit.voxel.y, hit.voxel.z, hit.value);
            }
            (Some(probe), Some(surveyor)) => {
                let survey = surveyor.near.clone();
                self.reading = Some(Task::spawn(ctx, async move || read(&survey, &probe).await));
            }
            _ => self.text.clear(),
        }
    }
}

async fn read(survey: &Survey, probe: &Probe) -> Result<String, Error> {
    let pick = match &*probe.view {
        AnyView::Volume(view) => Some(survey.pick(view, probe.pixel, probe.position).await?),
        AnyView::Image(view) => survey.pick_in_image(view, probe.pixel).await?,
        _ => None,
    };
    let Some(Pick { position, values, label, .. }) = pick else { return Ok(String::new()) };
    let Some((voxel, _)) = values.iter().flatten().next() else {
        return Ok(label.map(|id| format!("label {id}")).unwrap_or_default());
    };
    let datasets = survey.metadata();
    let axes = if datasets[0].extent().z > 1 { 3 } else { 2 };
    let mut parts =
        vec![(0..axes).map(|axis| format!("{} {}", ["x", "y", "z"][axis], voxel[axis])).collect::<Vec<_>>().join("  ")];
    let position: Vec<_> = position.to_array().into_iter().take(axes).map(number).collect();
    parts.extend(datasets[0].unit.as_ref().map(|unit| format!("({}) {}", position.join(", "), figure::symbol(unit))));
    for (place, found) in values.iter().enumerate() {
        let (volume, index) =
            probe.view.channels().get(place).map_or((0, place), |channel| (channel.volume, channel.index as usize));
        let name =
            if values.len() == 1 { "value".into() } else { crate::controls::channel_name(datasets[volume], index) };
        // Single precision has all the digits of most data, and spares it the noise of the rest.
        let digits = |value: f64| if value.fract() == 0.0 { value.to_string() } else { (value as f32).to_string() };
        parts.extend(found.map(|(_, value)| format!("{name}: {}", digits(value))));
    }
    parts.extend(label.map(|id| format!("label {id}")));
    Ok(parts.join("     "))
}
