//! The definition of an unlit picture at full resolution: slow, with no pages and no skipping.

use brickyard::{
    Dataset, Mode, Picture, View,
    glam::{DVec3, UVec3, Vec3},
    native::block_on,
    source::{Read, Region, Samples},
};

pub fn render(dataset: &Dataset, view: &View) -> Picture {
    let metadata = dataset.metadata();
    let whole = Region::whole(metadata.extent());
    let read = |index: u32| Read { level: 0, time: view.time, channels: index..index + 1, region: whole };
    let data: Vec<_> = view
        .channels
        .iter()
        .map(|channel| block_on(dataset.source().read(read(channel.index))).expect("it reads"))
        .collect();
    let (voxel_from_world, size) = (metadata.world_from_voxel.inverse(), view.size.as_dvec2());
    let [right, up, forward] = view.camera.basis();
    let eye = voxel_from_world.transform_point3(view.camera.eye);

    let pixel = |at: UVec3| {
        let across = (2.0 * (at.truncate().as_dvec2() + 0.5) / size - 1.0) * view.camera.half_height();
        let direction = (forward + right * across.x * size.x / size.y - up * across.y).normalize();
        let stride = voxel_from_world.transform_vector3(direction * view.step * metadata.spacing().min_element());
        let (low, high) = ((-0.5 - eye) / stride, (whole.end.as_dvec3() - 0.5 - eye) / stride);
        let (first, beyond) = (low.min(high).max_element().max(0.0).ceil(), low.max(high).min_element().ceil());
        let samples = (first as u32..beyond as u32).map(|k| {
            let value = |(samples, channel): (&Samples, &brickyard::Channel)| {
                let real = metadata.rescale.apply(trilinear(samples, whole, eye + stride * f64::from(k)));
                let windowed = (real - channel.window[0]) / (channel.window[1] - channel.window[0]);
                if real.is_finite() { windowed.clamp(0.0, 1.0) as f32 } else { 0.0 }
            };
            data.iter().zip(&view.channels).map(value).collect()
        });
        let (color, clear) = if view.mode == Mode::Mip { project(view, samples) } else { composite(view, samples) };
        (color + Vec3::from(view.background) * clear).extend(1.0).to_array().map(|part| (part * 255.0).round() as u8)
    };
    Picture { size: view.size, rgba: Region::whole(view.size.extend(1)).positions().flat_map(pixel).collect() }
}

fn trilinear(samples: &Samples, whole: Region, at: DVec3) -> f64 {
    let corner = |which: UVec3| {
        let voxel = at.floor() + which.as_dvec3();
        let weight = (1.0 - (at - voxel).abs()).element_product();
        weight * samples.get(whole.index_of(voxel.as_uvec3().min(whole.end - 1))).expect("it is inside")
    };
    Region::whole(UVec3::splat(2)).positions().map(corner).sum()
}

fn project(view: &View, samples: impl Iterator<Item = Vec<f32>>) -> (Vec3, f32) {
    let highest = samples.fold(vec![0f32; view.channels.len()], |highest, values| {
        highest.iter().zip(values).map(|(a, b)| a.max(b)).collect()
    });
    let color = view.channels.iter().zip(&highest).map(|(channel, value)| Vec3::from(channel.color) * value).sum();
    (color, 1.0 - highest.into_iter().fold(0.0, f32::max))
}

fn composite(view: &View, samples: impl Iterator<Item = Vec<f32>>) -> (Vec3, f32) {
    let (mut color, mut clear) = (Vec3::ZERO, 1.0);
    for values in samples {
        let parts = view
            .channels
            .iter()
            .zip(&values)
            .map(|(channel, value)| (channel.density * value, Vec3::from(channel.color) * value));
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
