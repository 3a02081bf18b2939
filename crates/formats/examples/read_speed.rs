//! Times opening an input and reading all of its finest level: `read_speed INPUT [THREADS]`.
#![allow(clippy::print_stdout)]

use std::{error::Error, thread, time::Instant};

use brickyard_formats::{OpenOptions, open};
use brickyard_pyramid::{Read, Region};
use futures::executor::block_on;
use serde_json::json;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let input = arguments.next().ok_or("usage: read_speed INPUT [THREADS]")?;
    let threads = arguments.next().map_or(Ok(1), |threads| threads.parse())?;

    let start = Instant::now();
    let source = block_on(open(&input, &OpenOptions::default()))?;
    let open_ms = 1e3 * start.elapsed().as_secs_f64();

    let metadata = source.metadata();
    let (extent, chunk) = (metadata.extent(), metadata.levels[0].chunk.ok_or("it has no chunks")?);
    let regions: Vec<_> =
        Region::whole(extent).tiles(chunk).positions().map(|at| Region::tile(at, chunk, extent)).collect();
    let read_share = |first: usize| {
        regions.iter().skip(first).step_by(threads).try_for_each(|&region| {
            block_on(source.read(Read { level: 0, time: 0, channels: metadata.channel_group(0), region })).map(drop)
        })
    };
    let start = Instant::now();
    thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|first| scope.spawn(move || read_share(first))).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("a reader panicked"))
    })?;
    let (read_ms, bytes) = (1e3 * start.elapsed().as_secs_f64(), source.bytes_read());
    println!("{}", json!({"open_ms": open_ms, "read_ms": read_ms, "chunks": regions.len(), "bytes_read": bytes}));
    Ok(())
}
