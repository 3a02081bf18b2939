//! Times virtual textures, and prints JSON.
//!
//!     texture_speed WxH sampling IMAGE       a grazing plane under the image's middle, beside an ordinary texture
//!     texture_speed WxH flight FRAMES        demo:terrain in 256 MiB
//!     texture_speed WxH jumps SLIDE X,Y ...  from each jump until a view at zoom 1 is sharp

#![expect(clippy::print_stdout, reason = "its results are its output")]

mod plane;

use std::{error::Error, time::Instant};

use brickyard::{
    Dataset, Gpu, Options, Picture, Readback, Scene,
    glam::{DVec2, DVec3, UVec2},
    native::{self, block_on},
    texture::{Filter, ImageRenderer, ImageView, MeshRenderer, Texture, Textures, Wrap, open_mesh},
    wgpu,
};
use serde_json::{Value, json};

use self::plane::Plane;

const USAGE: &str = "expected: WxH, and then sampling IMAGE, flight FRAMES, or jumps SLIDE X,Y ...";

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let gpu = block_on(native::open_gpu(None))?;
    let (options, arguments) = (native::default_options(&gpu)?, std::env::args().collect::<Vec<_>>());
    let (width, height) = arguments.get(1).and_then(|size| size.split_once('x')).ok_or(USAGE)?;
    let size = UVec2::new(width.parse()?, height.parse()?);
    let mut report = match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[2..] {
        ["sampling", image] => sampling(&gpu, size, &options, block_on(brickyard::open(image))?)?,
        ["flight", frames] => flight(&gpu, size, options, frames.parse()?)?,
        ["jumps", slide, places @ ..] => jumps(&gpu, size, &options, block_on(brickyard::open(slide))?, places)?,
        _ => return Err(USAGE.into()),
    };
    report["adapter"] = gpu.device.adapter_info().name.into();
    println!("{report}");
    Ok(())
}

fn quantile(mut values: Vec<f64>, fraction: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * fraction).round() as usize]
}

fn submit<T>(gpu: &Gpu, encode: impl FnOnce(&mut wgpu::CommandEncoder) -> T) -> Result<T> {
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    let result = encode(&mut encoder);
    gpu.queue.submit([encoder.finish()]);
    gpu.wait()?;
    Ok(result)
}

fn gpu_ms(gpu: &Gpu, encode: impl FnOnce(&mut wgpu::CommandEncoder)) -> Result<f64> {
    let query_set = &gpu.device.create_query_set(&wgpu::QuerySetDescriptor {
        label: None,
        ty: wgpu::QueryType::Timestamp,
        count: 2,
    });
    let [resolved, read] = [wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC, Readback::USAGE]
        .map(|usage| gpu.buffer("times", 16, usage));
    let stamp = |encoder: &mut wgpu::CommandEncoder, index| {
        let timestamp_writes = Some(wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: None,
            end_of_pass_write_index: Some(index),
        });
        encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
    };
    let mut readback = submit(gpu, |encoder| {
        stamp(encoder, 0);
        encode(encoder);
        stamp(encoder, 1);
        encoder.resolve_query_set(query_set, 0..2, &resolved, 0);
        encoder.copy_buffer_to_buffer(&resolved, 0, &read, 0, 16);
        Readback::new(encoder, &read, 16)
    })?;
    let ticks: Vec<_> =
        block_on(readback.read(|bytes| bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes).collect()))?;
    Ok((ticks[1] - ticks[0]) as f64 * f64::from(gpu.queue.get_timestamp_period()) / 1e6)
}

fn sampling(gpu: &Gpu, size: UVec2, options: &Options, image: Dataset) -> Result<Value> {
    let extent = image.metadata().extent().truncate();
    let side = 1 << extent.min_element().min(8192).ilog2();
    let middle = ImageView::new(UVec2::splat(side), (extent / 2).as_dvec2(), 1.0);
    let texels = block_on(ImageRenderer::new(gpu, &image, options, Default::default()).render(&middle, |_| {}))?.rgba;
    let (levels, mut report) = (plane::mip_chain(texels.as_chunks().0.to_vec()), json!({"side": side}));
    for filter in [Filter::Bilinear, Filter::Trilinear, Filter::Anisotropic] {
        let (mut textures, mut texture) =
            (Textures::new(gpu, options, Default::default())?, Texture::blank([side; 2], [0; 4])?);
        (texture.filter, texture.wrap) = (filter, [Wrap::Repeat; 2]);
        let id = textures.add(texture)?;
        block_on(textures.decal(id, [0, 0], [side; 2], &texels))?;
        let plane = Plane::new(gpu, &textures, size, &levels, (filter, Wrap::Repeat));
        let mut agreement = |by_formula| {
            plane.aim(plane::grazing(size, 0.7 / side as f32), by_formula);
            let (paged, ordinary) = (plane.settled(&mut textures), plane.frame(&mut textures, false));
            let differences = || paged.rgba.iter().zip(&ordinary.rgba).map(|(a, b)| a.abs_diff(*b));
            let beyond = differences().filter(|&difference| difference > 1).count() as f64 / paged.rgba.len() as f64;
            json!({"psnr": plane::psnr(&paged, &ordinary), "worst": differences().max(), "beyond_1": beyond})
        };
        let mut row = json!({"by_formula": agreement(true), "by_driver": agreement(false)});
        for (name, paged) in [("ordinary_ms", false), ("paged_ms", true)] {
            let times = (0..41).map(|_| gpu_ms(gpu, |encoder| plane.encode(encoder, &mut textures, paged)));
            row[name] = quantile(times.collect::<Result<_>>()?, 0.5).into();
        }
        row["pages"] = textures.status().resident_pages.into();
        report[format!("{filter:?}").to_lowercase()] = row;
    }
    Ok(report)
}

/// Once round the island, low, at up to 60 frames a second. A hole would be black, which neither the map nor the sky is.
fn flight(gpu: &Gpu, size: UVec2, mut options: Options, frames: u32) -> Result<Value> {
    options.gpu_memory = 256 << 20;
    let mesh = block_on(open_mesh("demo:terrain", &Default::default()))?;
    let mut renderer = MeshRenderer::new(gpu, "terrain", &mesh, &options, Default::default())?;
    let mut view = Scene::from_json(r#"{"background": "skyblue"}"#)?.mesh_view(&mesh, &renderer, size.into())?;
    let (texture, mut times, mut holes, mut most_bytes, mut coarsening) =
        (Picture::target(gpu, size), Vec::new(), 0, 0, 0f32);
    let target = texture.create_view(&Default::default());
    while !submit(gpu, |encoder| renderer.draw(encoder, &view, &target))??.has_floor {}
    for frame in 0..frames {
        let (started, angle) = (Instant::now(), f64::from(frame) / f64::from(frames) * std::f64::consts::TAU);
        let over =
            |angle: f64, height| DVec3::new(0.5 + 0.28 * angle.cos(), height, 0.5 + 0.28 * angle.sin()) * 65536.0;
        (view.camera.eye, view.camera.target) = (over(angle, 0.07), over(angle + 0.6, 0.0));
        let status = submit(gpu, |encoder| renderer.draw(encoder, &view, &target))??;
        times.push(started.elapsed().as_secs_f64() * 1e3);
        (most_bytes, coarsening) = (most_bytes.max(status.gpu_bytes), coarsening.max(status.coarsening));
        holes += block_on(Picture::read(gpu, &texture, size))?
            .rgba
            .as_chunks()
            .0
            .iter()
            .filter(|&&pixel| pixel == [0, 0, 0, 255])
            .count();
        std::thread::sleep(std::time::Duration::from_micros(16_667).saturating_sub(started.elapsed()));
    }
    Ok(json!({"frame_ms": quantile(times.clone(), 0.5), "p99_ms": quantile(times, 0.99), "hole_pixels": holes,
        "gpu_bytes": most_bytes, "coarsened_levels": coarsening, "loaded_pages": renderer.status().loaded_pages}))
}

fn jumps(gpu: &Gpu, size: UVec2, options: &Options, slide: Dataset, places: &[&str]) -> Result<Value> {
    let (mut renderer, target) = (
        ImageRenderer::new(gpu, &slide, options, Default::default()),
        Picture::target(gpu, size).create_view(&Default::default()),
    );
    let (mut view, mut times) = (block_on(Scene::default().image_view(&slide, options, size.into()))?, Vec::new());
    while !submit(gpu, |encoder| renderer.draw(encoder, &view, &target))??.settled {}
    for place in places {
        let (x, y) = place.split_once(',').ok_or("expected X,Y")?;
        (view.center, view.zoom) = (DVec2::new(x.parse()?, y.parse()?) + size.as_dvec2() / 2.0, DVec2::ONE);
        let started = Instant::now();
        while !submit(gpu, |encoder| renderer.draw(encoder, &view, &target))??.settled {}
        times.push(started.elapsed().as_secs_f64() * 1e3);
    }
    Ok(
        json!({"median_ms": quantile(times.clone(), 0.5), "p90_ms": quantile(times, 0.9), "loaded_pages": renderer.status().loaded_pages}),
    )
}
