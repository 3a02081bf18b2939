//! Makes the choices that a scene leaves open. None of them depends on a budget or on the machine.

mod contrast;
pub(crate) mod framing;
mod histogram;
mod memory;
mod overview;
pub(crate) mod placement;
pub(crate) mod planes;
mod settled;

use std::{borrow::Cow, sync::Arc};

use brickyard_streaming::Reader;
use glam::{DVec3, UVec2};

pub use self::histogram::Histogram;
use self::{memory::Measured, overview::Overview};
pub(crate) use self::{memory::Memory, settled::unmeasured};
use crate::{Channel, Error, LabelStyle, Mode, Projection, Scene, SceneChannel, View, source::Metadata};

/// How much of the data is looked at.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Look {
    Glance,
    Thorough,
}

pub(crate) async fn resolve(
    readers: &[Reader],
    memory: &Memory,
    scene: &Scene,
    size: UVec2,
    look: Look,
) -> Result<View, Error> {
    let datasets: Vec<_> = readers.iter().map(|reader| reader.dataset().metadata()).collect();
    // Whatever is wrong with the scene is reported before any data is read.
    let (mut view, asked) = unmeasured(&datasets, scene, size)?;
    // In a slice or a minimum, the background is part of the subject.
    let frames = scene.camera.eye.is_none() && !shows_background(&view);
    let mut content = Vec::new();
    for (place, asked) in asked.iter().enumerate() {
        let Channel { volume, index, .. } = view.channels[place];
        let (reader, time) = (&readers[volume], view.time.min(datasets[volume].times - 1));
        let sees_all = frames && look == Look::Thorough && Overview::is_complete(datasets[volume]);
        let measured = measure(&mut view, place, asked, (reader, memory, time), (look, sees_all)).await?;
        if frames {
            let seen = measured.as_ref().and_then(|measured| measured.blocks.as_deref());
            let blocks = seen.map_or_else(|| overview::known_blocks(reader.dataset(), time, index).into(), Cow::from);
            // Under a falling window the lowest values are the bright ones, and maxima say nothing of them.
            let Channel { window: [low, high], iso_value, .. } = view.channels[place];
            let shows =
                |&(_, max): &(_, f64)| if view.mode == Mode::Iso { max > iso_value } else { max > low || high < low };
            content.extend(framing::corners(
                &view,
                volume,
                datasets[volume],
                blocks.iter().copied().filter(shows).map(|block| block.0),
            ));
        }
    }
    if let Some(labels) = view.labels.as_ref().filter(|labels| frames && labels.style != LabelStyle::Tint) {
        let (reader, metadata) = (&readers[labels.volume], datasets[labels.volume]);
        let time = view.time.min(metadata.times - 1);
        let blocks = match look == Look::Thorough && Overview::is_complete(metadata) {
            true => memory
                .measure(reader, (labels.volume, time, labels.index), look)
                .await?
                .blocks
                .clone()
                .unwrap_or_default(),
            false => overview::known_blocks(reader.dataset(), time, labels.index),
        };
        content.extend(framing::corners(
            &view,
            labels.volume,
            metadata,
            blocks.into_iter().filter(|block| block.1 != 0.0).map(|block| block.0),
        ));
    }
    if !content.is_empty() {
        view.camera = framing::camera(scene, &view, datasets[0], &content);
    }
    Ok(view)
}

/// Brings the coarsest level of each remote channel into the chunk cache, where the first frame will look for it.
pub(crate) async fn fetch_floor(readers: &[Reader], view: &View) -> Result<(), Error> {
    let glances = view.channels.iter().filter(|_| view.projection().is_none()).filter_map(|channel| {
        let (reader, dataset) = (&readers[channel.volume], readers[channel.volume].dataset());
        dataset
            .source()
            .is_remote()
            .then(|| Overview::glance(reader, view.time.min(dataset.metadata().times - 1), channel.index))
    });
    futures::future::try_join_all(glances).await.map(drop)
}

fn shows_background(view: &View) -> bool {
    matches!(view.mode, Mode::Slice | Mode::Minip | Mode::Mean)
}

/// Sets what the scene and the file leave open about one channel. Gives what it measured, if anything.
async fn measure(
    view: &mut View,
    place: usize,
    asked: &SceneChannel,
    (reader, memory, time): (&Reader, &Memory, u32),
    (look, sees_all): (Look, bool),
) -> Result<Option<Arc<Measured>>, Error> {
    let (metadata, index) = (reader.dataset().metadata(), view.channels[place].index);
    let window = asked.window.or(settled::file_window(metadata, index));
    if view.mode == Mode::Mean && asked.window.is_none() {
        // A window for single values would leave their mean all but black.
        view.channels[place].window =
            Overview::mean_window(reader, time, index, look).await?.unwrap_or(view.channels[place].window);
        return Ok(None);
    }
    let needs_density = asked.density.is_none() && matches!(view.mode, Mode::Dvr | Mode::Pages);
    let needs_level = asked.iso_value.is_none() && view.mode == Mode::Iso;
    if !(window.is_none() || needs_density || needs_level || sees_all) {
        return Ok(None);
    }
    let measured = memory.measure(reader, (view.channels[place].volume, time, index), look).await?;
    let contrast = &measured.contrast;
    let is_slab_of_maxima = view.slice.thickness > 0.0 && view.projection() == Some(Projection::Max);
    let own = match view.mode {
        Mode::Mip if metadata.extent().min_element() > 1 => contrast.window_of_maxima,
        _ if shows_background(view) && !is_slab_of_maxima => contrast.whole_window,
        _ => contrast.window,
    };
    // Labels inside a solid would never be seen.
    let is_ghost =
        view.labels.as_ref().is_some_and(|labels| labels.style == LabelStyle::Surface) && view.clip.is_empty();
    let channel = &mut view.channels[place];
    channel.window = window.unwrap_or(own);
    channel.density = asked.density.unwrap_or_else(|| contrast.density(channel.window, metadata, is_ghost));
    channel.iso_value = asked.iso_value.unwrap_or(contrast.boundary);
    Ok(Some(measured))
}

/// The size of the volume, in units of its smallest spacing.
fn size_in_steps(metadata: &Metadata) -> DVec3 {
    metadata.extent().as_dvec3() * metadata.spacing() / metadata.spacing().min_element()
}
