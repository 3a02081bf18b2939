//! What brickyard writes itself and reads back: painted tiles, scenes, requests, a conversion's journal, cached levels.

use std::{
    fs,
    io::{Read as _, Write},
    path::{Path, PathBuf},
    sync::{LazyLock, Mutex},
};

use brickyard::{
    Dataset, Input, LevelCache, Options, Scene,
    glam::UVec3,
    native::{self, DiskCache, block_on},
    scene::Film,
    source::{Grid, Read, Reduction, Region},
    texture::{Texture, TextureId, TextureOptions, Textures},
};
use brickyard_convert::{ConvertError, ConvertOptions, Part, Work};
use brickyard_wire::{Request, host::Host};
use lz4_flex::frame::{FrameDecoder, FrameEncoder};
use serde_json::json;

use super::{EXECUTOR, Outcome, RAM, files::Files, samples};

fn fixture(name: &str) -> Dataset {
    block_on(brickyard::open(&samples::fixtures().join(name).to_string_lossy())).expect("it opens")
}

/// Two time points of three channels.
static VOLUME: LazyLock<Dataset> = LazyLock::new(|| fixture("lps.nrrd"));
/// Two levels of two channels.
static PYRAMID: LazyLock<Dataset> = LazyLock::new(|| fixture("pyramid.ome.tif"));

static CANVAS: LazyLock<Mutex<(Textures, TextureId)>> = LazyLock::new(|| {
    let gpu = block_on(native::open_gpu(None)).expect("there is a device");
    let mut textures =
        Textures::new(&gpu, &Options::new(4 << 20, RAM, EXECUTOR.clone()), TextureOptions::default()).expect("it fits");
    let id = textures.add(Texture::blank([70, 3], [9; 4]).expect("it is small")).expect("it fits");
    Mutex::new((textures, id))
});
/// The magic number and the version come before the compressed frame.
const PAINT_HEADER_BYTES: usize = 8;

/// The bytes are a file of painted tiles before it is compressed.
pub fn paint(bytes: &[u8]) -> Outcome {
    let (header, tiles) = bytes.split_at_checked(PAINT_HEADER_BYTES).unwrap_or((bytes, &[]));
    let mut frame = FrameEncoder::new(header.to_vec());
    frame.write_all(tiles)?;
    let (textures, id) = &mut *CANVAS.lock()?;
    textures.load(*id, &frame.finish()?[..])?;
    Ok(block_on(textures.paint(*id, [63, 0], [2, 2], |_, old| old.map(|part| !part)))?)
}

pub fn paint_seeds() -> Vec<Vec<u8>> {
    let ((textures, id), mut saved) = (&mut *CANVAS.lock().expect("nothing has failed"), Vec::new());
    block_on(textures.paint(*id, [66, 1], [2, 1], |_, _| [200; 4])).expect("it is painted");
    textures.save(*id, &mut saved).expect("it is saved");
    let tiles = saved.split_off(PAINT_HEADER_BYTES);
    FrameDecoder::new(&tiles[..]).read_to_end(&mut saved).expect("it unpacks");
    vec![saved]
}

pub fn scene(bytes: &[u8]) -> Outcome {
    let scene = Scene::from_file(bytes, Path::new("folder/scene.json"), "input")?;
    scene.portable("input").to_compact_json();
    let datasets = vec![VOLUME.metadata(); 1 + scene.volumes.len() + scene.labels.iter().len()];
    let whole = scene.describe(&scene.unmeasured_view(&datasets, scene.size.unwrap_or([64, 48]))?, VOLUME.metadata());
    if scene.film.is_some() {
        let film = Film::new(&whole, VOLUME.metadata().times)?;
        film.frame(film.frames() / 2)?.unmeasured_view(&datasets, [64, 48])?;
    }
    Ok(())
}

pub fn scene_seeds() -> Vec<Vec<u8>> {
    let seeds = [
        json!({"camera": {"eye": [9, 5, 11], "target": [1, 1, 1], "up": [0, 1, 0], "fov_y": 35}, "mode": "dvr", "step": 1.0,
            "level": 0, "lighting": "none", "background": "#ff8000", "samples": 2, "time": 1, "size": [30, 20],
            "channels": [{"index": 2, "window": [1, 200], "colormap": "magma_r", "gamma": 2, "density": 0.25,
                "opacity": [[0, 0], [1, 1]]}, {"index": 0, "visible": false}]}),
        json!({"version": 1, "mode": "slice", "slice": {"axis": "z", "index": 1, "thickness": 2},
            "camera": {"from": "top", "azimuth": 20, "elevation": 5, "zoom": 2, "projection": "orthographic"},
            "clip": {"box": [[0, 0, 0], [9, 9, 9]], "planes": [{"point": [1, 1, 1], "normal": [0, 0, 1]}]},
            "open": {"axes": "zyx", "raw": {"shape": [2, 3], "dtype": "uint8"}}, "figure": {"scale_bar": 2.5, "axes": true}}),
        json!({"mode": "iso", "iso_value": 9, "labels": {"input": "c", "show": [1, "2"], "colors": {"1": "red"}},
            "volumes": [{"input": "b", "transform": [[1, 0, 0, 2], [0, 1, 0, 0], [0, 0, 1, 0]], "clipped": false}],
            "film": {"fps": 2, "turntable": 90, "play": true, "keyframes": [{"at": 1, "camera": {"zoom": 3}}, {"at": 2, "step": 2}]}}),
    ];
    seeds.map(|seed| seed.to_string().into()).into()
}

pub fn wire(bytes: &[u8]) -> Outcome {
    static HOST: LazyLock<Host> = LazyLock::new(|| {
        let (input, options) =
            (Input::Pixels(vec![PYRAMID.clone(), VOLUME.clone()]), Options::new(0, RAM, EXECUTOR.clone()));
        block_on(Host::new("input", input, &Scene::default(), &options)).expect("it opens")
    });
    // An answer begins with which side of a `Result` it is.
    match &block_on(HOST.answer(bytes))[..] {
        [0, ..] => Ok(()),
        [1, problem @ ..] => Err(String::from_utf8_lossy(problem).into()),
        _ => panic!("there is no answer"),
    }
}

pub fn wire_seeds() -> Vec<Vec<u8>> {
    let read = Read { level: 1, time: 0, channels: 0..2, region: Region::whole(UVec3::new(5, 4, 1)) };
    let grid = Grid { stored: 0, halvings: UVec3::ONE, preview: false };
    let requests = [
        Request::Describe,
        Request::Read(0, read.clone()),
        Request::Derive(0, read.clone(), grid, Reduction::Max),
        Request::Bounds(0, read),
        Request::Complete { scene: r#"{"volumes": [{"input": "b"}]}"#.into(), size: [64, 48], rough: true },
        Request::Histogram { dataset: 1, time: 1, channel: 2 },
    ];
    requests.iter().map(Request::encode).collect()
}

fn convert(output: &Path, work: Work) -> Result<(), ConvertError> {
    let options = ConvertOptions { work, ram: 4 * RAM, threads: 1.try_into().ok(), ..Default::default() };
    brickyard_convert::convert(PYRAMID.source(), "input", output, &options, |_| {}).map(drop)
}

/// Converts the one part of a job into `folder`, and gives the folder of its journal.
fn begin(folder: &Path) -> PathBuf {
    convert(&folder.join("a"), Work::Part(Part::new(1, 1).expect("it is a part"))).expect("it is converted");
    let mut inside = fs::read_dir(folder.join("a.brickyard-partial")).expect("it is there").flatten();
    inside.find(|entry| entry.path().is_dir()).expect("it is there").path()
}

/// The bytes are the files of a journal. Whether it is believed or not, the store must come out the same.
pub fn journal(bytes: &[u8]) -> Outcome {
    static TRUTH: LazyLock<Files> = LazyLock::new(|| {
        let folder = tempfile::tempdir().expect("there is a folder");
        convert(&folder.path().join("a"), Work::Whole).expect("it is converted");
        Files::read(folder.path(), &["a"])
    });
    let (folder, files) = (tempfile::tempdir()?, Files::unpack(bytes));
    let journal = begin(folder.path()).join("journal");
    fs::remove_dir_all(&journal)?;
    files.write(&journal)?;
    let output = folder.path().join("a");
    convert(&output, Work::Finish).or_else(|_| convert(&output, Work::Whole))?;
    assert!(Files::read(folder.path(), &["a"]).files == TRUTH.files, "another store was written");
    Ok(())
}

pub fn journal_seeds() -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().expect("there is a folder");
    vec![Files::read(&begin(folder.path()).join("journal"), &["jobs", "parts"]).pack()]
}

const CACHED: &[u8] = b"levels, levels, levels, levels, levels and more levels";

/// A cache that holds one chunk, and that chunk's file.
fn filled_cache(folder: &Path) -> (DiskCache, PathBuf) {
    let cache = DiskCache::new(Some(folder), DiskCache::CAPACITY).expect("it has a folder");
    block_on(cache.store(1, CACHED));
    let file = fs::read_dir(cache.folder())
        .expect("it is there")
        .flatten()
        .map(|entry| entry.path())
        .max_by_key(|path| fs::metadata(path).map_or(0, |found| found.len()));
    (cache, file.expect("it is stored"))
}

/// The bytes replace a chunk's file, which must then give that chunk or nothing.
pub fn cache(bytes: &[u8]) -> Outcome {
    let (folder, mut found) = (tempfile::tempdir()?, [0; CACHED.len()]);
    let (cache, file) = filled_cache(folder.path());
    fs::write(file, bytes)?;
    if !block_on(cache.load(1, &mut found)) {
        return Err("it is passed over".into());
    }
    assert_eq!(found, CACHED);
    Ok(())
}

pub fn cache_seeds() -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().expect("there is a folder");
    vec![fs::read(filled_cache(folder.path()).1).expect("it is there")]
}
