//! `frame_speed INPUT WIDTH HEIGHT FRAMES` prints the median milliseconds from a scene to its exact picture, as the
//! camera goes round by a degree a frame. `benchmarks/python.py` compares Python with it.

#![expect(clippy::print_stdout, reason = "the figure is its result")]

use std::{error::Error, time::Instant};

use brickyard::{Input, Scene, Stage, native};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [name, width, height, frames] = &arguments[..] else { return Err("give INPUT WIDTH HEIGHT FRAMES".into()) };
    let (size, frames) = ([width.parse()?, height.parse()?], frames.parse::<usize>()?);
    native::block_on(async {
        let (gpu, mut scene) = (native::open_gpu(None).await?, Scene::default());
        let input = Input::open(name, &mut scene, &Default::default(), native::default_ram()).await?;
        let (mut stage, mut times) = (Stage::new(&gpu, name, input, &native::default_options(&gpu)?), Vec::new());
        // The first round loads the pages.
        for frame in 0..2 * frames {
            let start = Instant::now();
            scene.camera.azimuth = Some((frame % frames) as f64);
            let view = stage.view(&scene, size).await?;
            stage.render(&scene, &view, false, |_| {}).await?;
            times.push(start.elapsed());
        }
        let median_ms = times[frames..].select_nth_unstable(frames / 2).1.as_secs_f64() * 1e3;
        println!("{}", serde_json::json!({"median_ms": median_ms}));
        Ok(())
    })
}
