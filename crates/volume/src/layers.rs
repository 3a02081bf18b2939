//! The layers of pages that a view needs.

use std::sync::Arc;

use brickyard_paging::{Gpu, PageCache, Shown};
use brickyard_pyramid::{LayerId, PageShape, Pyramid, Reduction};
use brickyard_streaming::{Dataset, Encoding, Lane, Layer, Reader, Series, TexelFormat, TexelType, Texels};
use glam::{BVec3, DAffine3, Vec4};

use crate::{Channel, Detail, Mode, Projection, View, VolumeError, transfer, uniform::ChannelUniform};

/// Of the 255 steps of a byte.
const FEW_VALUES: f32 = 0.25;

/// A dataset that is in the picture.
pub(crate) struct Volume {
    pub(crate) dataset: Dataset,
    pub(crate) pyramid: Arc<Pyramid>,
    pub(crate) world_from_voxel: DAffine3,
    pub(crate) clipped: bool,
    /// The places of its layers among the view's.
    pub(crate) layers: Vec<usize>,
}

/// A view, and what a cache holds for it.
pub(crate) struct Layers {
    pub(crate) view: View,
    pub(crate) volumes: Vec<Volume>,
    /// The channels in each layer.
    pub(crate) lanes: usize,
    /// The channels' layers and then that of the labels: for the time shown, and for each that is loaded ahead.
    pub(crate) ids: Vec<Vec<LayerId>>,
    pub(crate) channels: Vec<ChannelUniform>,
    pub(crate) transfer: Option<wgpu::TextureView>,
    shown: Vec<Shown>,
}

/// The datasets that are in the picture, in order.
pub(crate) fn shown_volumes(view: &View) -> Vec<usize> {
    let mut volumes: Vec<_> = view.layer_volumes().collect();
    volumes.sort_unstable();
    volumes.dedup();
    volumes
}

/// How many channels share a texel. Then a page holds all of them if any shows, which a network would pay for.
pub(crate) fn lanes(view: &View, readers: &[Reader]) -> usize {
    let is_local = |volume: usize| !readers[volume].dataset().source().is_remote();
    match shown_volumes(view)[..] {
        [only] if view.labels.is_none() && is_local(only) => view.channels.len().next_power_of_two().min(4),
        _ => 1,
    }
}

/// The time shown, and those that are loaded ahead.
pub(crate) fn times(view: &View, readers: &[Reader]) -> Vec<u32> {
    let count = view.time_points(&readers.iter().map(|reader| reader.dataset().metadata()).collect::<Vec<_>>());
    (0..count.min(view.prefetch + 1))
        .map(|ahead| ((u64::from(view.time) + u64::from(ahead)) % u64::from(count)) as u32)
        .collect()
}

/// A volume's ladder. Only the first volume must have a fixed level; the others come as near as they can.
pub(crate) fn pyramid(
    view: &View,
    dataset: &Dataset,
    shape: PageShape,
    is_first: bool,
) -> Result<Pyramid, VolumeError> {
    let wanted = if let Detail::Level(level) = view.detail { level as usize } else { 0 };
    let reduction = if keeps_extremes(view) && view.projection() == Some(Projection::Max) {
        Reduction::Max
    } else {
        Reduction::Mean
    };
    let from = |level| dataset.pyramid(shape, level, reduction);
    from(wanted).map(Ok).unwrap_or_else(|| match (0..wanted).map_while(|level| Some((level, from(level)?))).last() {
        Some((_, coarsest)) if !is_first => Ok(coarsest),
        last => {
            Err(VolumeError::View(format!("there is no level {wanted}: the last is {}", last.map_or(0, |last| last.0))))
        }
    })
}

/// Whether coarse levels must keep what is thin and bright, or thin and dark.
fn keeps_extremes(view: &View) -> bool {
    matches!(view.projection(), Some(Projection::Max | Projection::Min))
        && (view.mode != Mode::Slice || view.slice.thickness > 0.0)
}

/// Whether its coarse levels are [dilated](Layer::dilated).
pub(crate) fn is_dilated(view: &View) -> bool {
    keeps_extremes(view) && view.detail == Detail::Auto
}

/// What decides how its coarse levels are made.
pub(crate) fn ladder(view: &View) -> (Option<Projection>, Detail) {
    (view.projection().filter(|_| keeps_extremes(view)), view.detail)
}

impl Layers {
    /// Puts the layers of a frame's panes in a cache, each of them once. `before` are those of the frame before.
    pub(crate) fn show(
        views: &[&View],
        (gpu, readers): (&Gpu, &[Reader]),
        (cache, texel): (&mut PageCache, TexelFormat),
        before: &[Self],
    ) -> Result<Vec<Self>, VolumeError> {
        let (mut panes, mut all, mut places) = (Vec::<Self>::new(), Vec::new(), Vec::new());
        for (index, view) in views.iter().enumerate() {
            // Panes share pages only if they encode them alike.
            let encoded_as = panes.last().or(before.first());
            let pane = Self::new(view, (gpu, readers), (cache, texel), (before.get(index), encoded_as))?;
            let mut at = |time| pane.shown.iter().map(|shown| place(&mut all, shown, time)).collect::<Vec<_>>();
            places.push(times(view, readers).into_iter().map(&mut at).collect::<Vec<_>>());
            panes.push(pane);
        }
        let ids = cache.show(&all)?;
        for (pane, places) in panes.iter_mut().zip(places) {
            pane.ids = places.into_iter().map(|places| places.into_iter().map(|place| ids[place]).collect()).collect();
        }
        if let Some(labels) = views[0].labels.clone()
            && before.first().is_none_or(|before| before.view.labels != views[0].labels)
        {
            cache.color_labels(Arc::new(move |id| labels.packed(id)));
        }
        cache.view_changed();
        Ok(panes)
    }

    fn new(
        view: &View,
        (gpu, readers): (&Gpu, &[Reader]),
        (cache, texel): (&PageCache, TexelFormat),
        (before, encoded_as): (Option<&Self>, Option<&Self>),
    ) -> Result<Self, VolumeError> {
        let (indices, lanes) = (shown_volumes(view), texel.lanes as usize);
        let volume = |&index: &usize| {
            let (dataset, placement) = (readers[index].dataset().clone(), view.placement(index));
            Ok::<_, VolumeError>(Volume {
                pyramid: Arc::new(pyramid(view, &dataset, cache.shape(), index == indices[0])?),
                world_from_voxel: placement.transform * dataset.metadata().world_from_voxel,
                clipped: placement.clipped,
                layers: view
                    .layer_volumes()
                    .step_by(lanes)
                    .enumerate()
                    .filter(|&(_, own)| own == index)
                    .map(|(place, _)| place)
                    .collect(),
                dataset,
            })
        };
        let volumes = indices.iter().map(volume).collect::<Result<Vec<_>, _>>()?;
        let lane = |volume: usize, channel, reduction, texels| {
            let time = view.time.min(readers[volume].dataset().metadata().times - 1);
            Lane { series: Series { time, channel, reduction }, texels }
        };
        let layer = |volume: usize, lanes, dilated| {
            let pyramid = volumes[indices.partition_point(|&other| other < volume)].pyramid.clone();
            Arc::new(Layer {
                reader: readers[volume].clone(),
                pyramid,
                format: texel,
                lanes,
                dilated,
                repeats: BVec3::FALSE,
            })
        };

        let (mut shown, mut channels) = (Vec::new(), Vec::new());
        for together in view.channels.chunks(lanes) {
            let (mut lanes, mut threshold) = (Vec::new(), Vec4::ZERO);
            for channel in together {
                let encoding = encoding(view, channel, &readers[channel.volume], texel.part, encoded_as);
                let reduction = if keeps_extremes(view) { encoding.brightest() } else { Reduction::Mean };
                let packed = pack(view, channel, &readers[channel.volume], encoding);
                threshold[lanes.len()] = packed.threshold;
                lanes.push(lane(channel.volume, channel.index, reduction, Texels::Values(encoding)));
                channels.push(packed);
            }
            shown.push(Shown { layer: layer(together[0].volume, lanes, is_dilated(view)), threshold });
        }
        if let Some(labels) = &view.labels {
            let lanes = vec![lane(labels.volume, labels.index, Reduction::Mode, Texels::Labels)];
            shown.push(Shown { layer: layer(labels.volume, lanes, false), threshold: Vec4::ZERO });
        }
        let transfer = match before.filter(|before| transfer::is_same(&before.view, view)) {
            Some(before) => before.transfer.clone(),
            None => transfer::table(gpu, view),
        };
        Ok(Self { view: view.clone(), volumes, lanes, ids: Vec::new(), channels, transfer, shown })
    }

    /// Whether a window is so narrow that a filter whose result has only eight bits would show steps, as in a mask.
    pub(crate) fn spans_few_values(&self) -> bool {
        let are_bytes = self.shown.iter().any(|shown| shown.layer.format.part == TexelType::Unorm8);
        are_bytes && self.channels.iter().any(|channel| channel.high - channel.low < FEW_VALUES)
    }
}

/// The place among `all` of a layer at some time. It is added if it is not there.
fn place(all: &mut Vec<Shown>, shown: &Shown, time: u32) -> usize {
    let (mut layer, times) = (Layer::clone(&shown.layer), shown.layer.reader.dataset().metadata().times);
    layer.lanes.iter_mut().for_each(|lane| lane.series.time = time.min(times - 1));
    let place = all.iter().position(|other| *other.layer == layer).unwrap_or(all.len());
    match all.get_mut(place) {
        Some(same) => same.threshold = same.threshold.min(shown.threshold),
        None => all.push(Shown { layer: Arc::new(layer), threshold: shown.threshold }),
    }
    place
}

/// A minimum is the maximum under the mirrored window.
fn window(view: &View, channel: &Channel) -> [f64; 2] {
    let [low, high] = channel.window;
    if view.projection() == Some(Projection::Min) { [high, low] } else { [low, high] }
}

/// Pages are encoded anew only when the window has moved beyond what they can show.
fn encoding(view: &View, channel: &Channel, reader: &Reader, texel: TexelType, before: Option<&Layers>) -> Encoding {
    let (metadata, window) = (reader.dataset().metadata(), window(view, channel));
    let layers = before.iter().flat_map(|before| &before.shown).filter(|shown| shown.layer.reader == *reader);
    let earlier =
        layers.flat_map(|shown| &shown.layer.lanes).find_map(|lane| lane.encoding_for(metadata, channel.index, window));
    earlier.unwrap_or_else(|| Encoding::new(metadata, window, texel))
}

fn pack(view: &View, channel: &Channel, reader: &Reader, encoding: Encoding) -> ChannelUniform {
    let in_texels = |values| encoding.window(reader.dataset().metadata(), values).map(|edge| edge as f32);
    let [low, high] = in_texels(window(view, channel));
    let mut packed = ChannelUniform {
        color: channel.color.into(),
        density: channel.density,
        low,
        high,
        gain: 1.0 / (high - low).max(f32::MIN_POSITIVE),
        threshold: low,
        gamma: channel.gamma,
        mapped: channel.color_map.is_some().into(),
        curved: channel.opacity.is_some().into(),
        padding: 0.0,
    };
    match view.projection() {
        Some(Projection::Mean) => packed.threshold = f32::MIN,
        Some(_) => {}
        None if view.mode == Mode::Iso => {
            let value = channel.value_of(channel.iso_value);
            packed.color = if channel.color_map.is_some() { channel.color_at(value) } else { channel.color }.into();
            packed.density = channel.opacity_at(value).unwrap_or(1.0);
            packed.threshold = in_texels([channel.iso_value; 2])[0];
        }
        None if channel.density == 0.0 => packed.threshold = f32::MAX,
        None => packed.threshold += (high - low) * transfer::transparent_part(channel),
    }
    packed
}
