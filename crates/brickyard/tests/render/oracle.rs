//! The definition of an unlit picture at full resolution: slow, with no pages and no skipping.

use brickyard::{
    Dataset, Picture, View,
    glam::{DAffine3, DVec3, UVec3, Vec3},
    native::block_on,
    source::{Metadata, Read, Region, Samples},
    view::{Channel, Mode},
};

/// One channel, whole.
struct Field<'a> {
    metadata: &'a Metadata,
    samples: Samples,
    voxel_from_world: DAffine3,
    is_clipped: bool,
}

/// Each channel's real value at one point, if that is inside its volume.
type Values = Vec<Option<f64>>;

pub fn render(dataset: &Dataset, view: &View) -> Picture {
    render_all(std::slice::from_ref(dataset), view)
}

pub fn render_all(datasets: &[Dataset], view: &View) -> Picture {
    let fields: Vec<_> = view.channels.iter().map(|channel| Field::new(datasets, view, channel)).collect();
    let unit = fields.iter().map(Field::smallest_spacing).fold(f64::MAX, f64::min);
    let size = view.size.as_dvec2();
    let [right, up, forward] = view.camera.basis();

    let pixel = |at: UVec3| {
        let across = ((at.truncate().as_dvec2() + 0.5) / size - 0.5) * view.camera.height_at(1.0);
        let across = right * across.x * size.x / size.y - up * across.y;
        let (origin, direction) = match view.camera.height {
            Some(_) => (view.camera.eye + across, forward),
            None => (view.camera.eye, (forward + across).normalize()),
        };
        let stride = direction * view.step * unit;
        let last = fields.iter().map(|field| field.exit(origin, stride)).fold(0.0, f64::max);
        let samples = (0..=last as u32).map(|k| {
            let point = origin + stride * f64::from(k);
            let is_cut = view.clip.iter().any(|plane| plane.normal.dot(point - plane.point) > 0.0);
            fields.iter().map(|field| field.at(point).filter(|_| !(is_cut && field.is_clipped))).collect()
        });
        let (color, clear) = match view.mode {
            Mode::Dvr => composite(view, samples, fields.iter().map(|field| (unit / field.smallest_spacing()) as f32)),
            _ => project(view, &samples.collect::<Vec<_>>()),
        };
        let color = color + Vec3::from_slice(&view.background) * clear;
        color.extend(1.0).to_array().map(|part| (part * 255.0).round() as u8)
    };
    Picture { size: view.size, rgba: Region::whole(view.size.extend(1)).positions().flat_map(pixel).collect() }
}

impl<'a> Field<'a> {
    fn new(datasets: &'a [Dataset], view: &View, channel: &Channel) -> Self {
        let (dataset, placement) = (&datasets[channel.volume], view.placement(channel.volume));
        let (metadata, channels) = (dataset.metadata(), channel.index..channel.index + 1);
        let read = Read { level: 0, time: view.time, channels, region: Region::whole(metadata.extent()) };
        Self {
            metadata,
            samples: block_on(dataset.source().read(read)).expect("it reads"),
            voxel_from_world: (placement.transform * metadata.world_from_voxel).inverse(),
            is_clipped: placement.clipped,
        }
    }

    fn smallest_spacing(&self) -> f64 {
        let axes = self.voxel_from_world.matrix3.inverse();
        axes.x_axis.length().min(axes.y_axis.length()).min(axes.z_axis.length())
    }

    /// The strides after which a ray has left its box for good.
    fn exit(&self, origin: DVec3, stride: DVec3) -> f64 {
        let start = self.voxel_from_world.transform_point3(origin) + 0.5;
        let stride = self.voxel_from_world.transform_vector3(stride);
        (-start / stride).max((self.metadata.extent().as_dvec3() - start) / stride).min_element()
    }

    fn at(&self, point: DVec3) -> Option<f64> {
        let (at, whole) = (self.voxel_from_world.transform_point3(point), Region::whole(self.metadata.extent()));
        let corner = |which: UVec3| {
            let voxel = at.floor() + which.as_dvec3();
            let weight = (1.0 - (at - voxel).abs()).element_product();
            weight * self.samples.get(whole.index_of(voxel.as_uvec3().min(whole.end - 1))).expect("it is inside")
        };
        let is_inside = at.cmpge(DVec3::splat(-0.5)).all() && at.cmplt(whole.end.as_dvec3() - 0.5).all();
        let stored = is_inside.then(|| Region::whole(UVec3::splat(2)).positions().map(corner).sum());
        stored.map(|stored| self.metadata.rescale.apply(stored)).filter(|real| real.is_finite())
    }
}

fn project(view: &View, samples: &[Values]) -> (Vec3, f32) {
    let (mut color, mut clear) = (Vec3::ZERO, 1f32);
    for (place, channel) in view.channels.iter().enumerate() {
        let reals = samples.iter().filter_map(|values| values[place]);
        let value = match view.mode {
            Mode::Mip => reals.map(|real| channel.value_of(real)).reduce(f32::max),
            Mode::Minip => reals.map(|real| channel.value_of(real)).reduce(f32::min),
            _ => reals.clone().reduce(|a, b| a + b).map(|sum| channel.value_of(sum / reals.count() as f64)),
        };
        let Some(value) = value else { continue };
        let opacity = channel.opacity_at(value).unwrap_or(1.0);
        color += Vec3::from(channel.color_at(value)) * opacity;
        let is_see_through = view.mode == Mode::Mip && channel.color_map.is_none();
        clear = clear.min(1.0 - opacity * if is_see_through { value } else { 1.0 });
    }
    (color, clear)
}

/// `units` has the length of a step of 1, in each channel's own smallest spacing.
fn composite(
    view: &View,
    samples: impl Iterator<Item = Values>,
    units: impl Iterator<Item = f32> + Clone,
) -> (Vec3, f32) {
    let (mut color, mut clear) = (Vec3::ZERO, 1.0);
    for reals in samples {
        let parts = view.channels.iter().zip(reals).zip(units.clone()).filter_map(|((channel, real), unit)| {
            let value = Some(channel.value_of(real?)).filter(|&value| value > 0.0)?;
            Some((
                channel.density * unit * channel.opacity_at(value).unwrap_or(value),
                Vec3::from(channel.color_at(value)),
            ))
        });
        let (extinction, glow) =
            parts.fold((0.0, Vec3::ZERO), |(sum, glow), (part, color)| (sum + part, glow + color * part));
        if extinction > 0.0 && clear >= 0.004 {
            let opacity = 1.0 - (-extinction * view.step as f32).exp();
            color += clear * opacity * glow / extinction;
            clear *= 1.0 - opacity;
        }
    }
    (color, clear)
}
