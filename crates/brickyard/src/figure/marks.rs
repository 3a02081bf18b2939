//! The scale bar, the colour bars and the axes.

use glam::{Vec2, vec2};

use super::{directions, ink::Ink, number, round_length, with_unit};
use crate::{Error, Mode, View, source::Metadata};

/// From the picture's edges, in heights of text.
const MARGIN: f32 = 1.2;

pub(super) fn scale_bar(ink: &mut Ink<'_>, view: &View, input: &Metadata, length: Option<f64>) -> Result<(), Error> {
    let (camera, em) = (view.camera, ink.em);
    let pixel = camera.height_at(camera.eye.distance(camera.target)) / f64::from(view.size.y);
    let length = length.unwrap_or_else(|| round_length(pixel * f64::from(view.size.x) / 5.0));
    let (width, corner) = ((length / pixel) as f32, (ink.size() - MARGIN * em).round());
    if !(1.0..=corner.x).contains(&width) {
        return Err(Error::Scene(format!("a scale bar of length {length} would be {width:.0} pixels long")));
    }
    // Under perspective, nearer things look larger.
    let top = corner.y - if camera.height.is_none() { 1.3 * em } else { 0.3 * em }.round();
    ink.rectangle(vec2(corner.x - width, top), vec2(corner.x, top + (0.3 * em).round()));
    ink.text(&with_unit(length, input), vec2(corner.x - width / 2.0, top - 0.45 * em), vec2(0.5, 1.0), 1.0);
    if camera.height.is_none() {
        ink.text("at the depth of the centre", corner, Vec2::ONE, 0.7);
    }
    Ok(())
}

pub(super) fn color_bars(ink: &mut Ink<'_>, view: &View, datasets: &[&Metadata]) {
    let em = ink.em;
    let rows = ((ink.size().y / em - 6.0) / 3.4).max(1.0) as usize;
    for (place, channel) in view.channels.iter().enumerate() {
        let right = ink.size().x - em * (MARGIN + 9.5 * (place / rows) as f32);
        let (left, top) = (right - 8.0 * em, em * (MARGIN + 1.0 + 3.4 * (place % rows) as f32));
        let own = datasets[channel.volume].channels[channel.index as usize].name.clone();
        let name = own.or((view.channels.len() > 1).then(|| format!("channel {place}"))).unwrap_or_default();
        ink.text(&name, vec2(left, top - 0.4 * em), vec2(0.0, 1.0), 0.8);
        let [low, high] = if view.mode == Mode::Iso { [channel.iso_value; 2] } else { channel.window };
        let color = |across: f32| match (view.mode, &channel.color_map) {
            (Mode::Iso, None) => channel.color,
            _ => channel.color_at(channel.value_of(low + (high - low) * f64::from(across))),
        };
        ink.ramp(vec2(left, top), vec2(right, top + 0.6 * em), color);
        let ticks = if view.mode == Mode::Iso { &[0.5][..] } else { &[0.0, 1.0] };
        for &across in ticks {
            let text = number(low + (high - low) * f64::from(across));
            ink.text(&text, vec2(left + (right - left) * across, top + em), vec2(across, 0.0), 0.7);
        }
    }
}

pub(super) fn axes(ink: &mut Ink<'_>, view: &View, input: &Metadata) {
    let em = ink.em;
    let centre = vec2(em * (MARGIN + 2.8), ink.size().y - em * (MARGIN + 2.8));
    for (name, along) in directions(view, input) {
        ink.line(centre, centre + 1.9 * em * along);
        ink.text(name, centre + 1.9 * em * along + 0.65 * em * along.normalize(), Vec2::splat(0.5), 0.85);
    }
}
