//! Small inputs of every format, which are whole.

use std::path::{Path, PathBuf};

use brickyard::{
    World, native,
    world::{Palette, VoxelBox, WorldOptions},
};
use serde_json::{Value, json};

use super::files::Files;

/// Both the fuzzer and the command's crate lie somewhere below the repository's root.
pub fn repository() -> &'static Path {
    let mut folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    folders.find(|folder| folder.join("fuzz/src").is_dir()).expect("it is in the repository")
}

pub fn fixtures() -> PathBuf {
    repository().join("crates/formats/tests/fixtures")
}

/// Of each line, the first path is the input.
fn read(lines: &[&str]) -> Vec<Files> {
    lines.iter().map(|line| Files::read(&fixtures(), &line.split(' ').collect::<Vec<_>>())).collect()
}

pub fn tiff() -> Vec<Files> {
    read(&[
        "float_predictor.tif",
        "imagej_deflate.tif",
        "imagej_one_directory.tif",
        "jpeg2000.tif",
        "planar_lzw.tif",
        "pyramid.ome.tif",
        "slide.svs",
        "split/a.ome.tif split/b.ome.tif",
        "tiled_zstd.tif",
        "twelve_bits.tif",
    ])
}

pub fn nifti() -> Vec<Files> {
    read(&["qform.nii", "pair.hdr.gz pair.img.gz"])
}

pub fn nrrd() -> Vec<Files> {
    let header =
        "NRRD0004\ntype: short\ndimension: 3\nsizes: 3 2 2\nendian: big\nspacings: 1 2 3\nunits: \"mm\" \"um\" \"m\"\n";
    let detached = format!("{header}encoding: raw\nline skip: 1\nbyte skip: 2\ndata file: a.raw");
    let text = Files::one("a.nrrd", format!("{header}encoding: text\n\n9 8 7 6 5 4\n3 2 1 0 -1 5"));
    let values = [&b"skipped\n"[..], &std::array::from_fn::<u8, 26, _>(|at| at as u8)].concat();
    [read(&["lps.nrrd"]), vec![text, Files::one("a.nhdr", detached).with("a.raw", values)]].concat()
}

pub fn mrc() -> Vec<Files> {
    read(&["mode0.mrc", "mode6.mrc", "mode12.mrc"])
}

pub fn dicom() -> Vec<Files> {
    let series = read(&["dicom/tilted0.dcm dicom/tilted1.dcm dicom/tilted2.dcm dicom/tilted3.dcm"]).remove(0);
    let single = read(&["dicom/bare.dcm", "dicom/enhanced.dcm", "dicom/jpeg2000.dcm", "dicom/lossless.dcm"]);
    [single, vec![Files { input: "dicom".into(), ..series }]].concat()
}

pub fn pictures() -> Vec<Files> {
    read(&["deep.png", "palette.png", "turned.jpg"])
}

pub fn packbits() -> Vec<Files> {
    read(&["packbits.tif", "rle.dcm"])
}

pub fn zarr() -> Vec<Files> {
    let arrays = read(&["zarr/blosc", "zarr/bz2", "zarr/crc32c", "zarr/gzip", "zarr/nested", "zarr/zlib", "zarr/zstd"]);
    [arrays, vec![plate(), converted()]].concat()
}

fn plate() -> Files {
    let array = |side: u32| {
        json!({"zarr_format": 2, "shape": [2, side, side], "chunks": [1, 2, 2], "dtype": "|u1",
        "compressor": null, "filters": null, "fill_value": 7, "order": "C", "dimension_separator": "/"})
        .to_string()
    };
    let level = |path: &str, scale: f64| {
        json!({"path": path, "coordinateTransformations": [
        {"type": "scale", "scale": [1.0, scale, scale]}, {"type": "translation", "translation": [0, 1, 2]}]})
    };
    let axes = json!([{"name": "c", "type": "channel"}, {"name": "y", "type": "space", "unit": "nm"}, "x"]);
    let image = json!({"multiscales": [{"axes": axes, "datasets": [level("0", 0.5), level("1", 1.0)]}],
        "omero": {"channels": [{"label": "a", "color": "00ff00", "window": {"start": 1, "end": 9}, "active": true}]}});
    Files { input: "a".into(), files: Vec::new() }
        .with("a/.zattrs", json!({"plate": {"wells": [{"path": "A"}]}}).to_string())
        .with("a/A/.zattrs", json!({"well": {"images": [{"path": "0"}]}}).to_string())
        .with("a/A/0/.zattrs", image.to_string())
        .with("a/A/0/0/.zarray", array(4))
        .with("a/A/0/0/0/0/0", [1, 2, 3, 4])
        .with("a/A/0/1/.zarray", array(2))
}

/// With shards, value ranges, max levels and attributes of our own.
fn converted() -> Files {
    let folder = tempfile::tempdir().expect("there is a folder");
    let header = b"NRRD0004\ntype: uchar\ndimension: 3\nsizes: 260 2 2\nencoding: raw\n\n";
    let values = (0..260 * 4).map(|at| (at / 100) as u8);
    let input = Files::one("a.nrrd", header.iter().copied().chain(values).collect::<Vec<_>>()).write(folder.path());
    let dataset = native::block_on(brickyard::open(&input.expect("it is written"))).expect("it opens");
    brickyard_convert::convert(dataset.source(), "a.nrrd", &folder.path().join("a"), &Default::default(), |_| {})
        .expect("it is converted");
    let mut store = Files::read(folder.path(), &["a"]);
    for (_, bytes) in store.files.iter_mut().filter(|(name, _)| name.ends_with(".json")) {
        *bytes = serde_json::from_slice::<Value>(bytes).expect("it is JSON").to_string().into();
    }
    store
}

/// A textured square, whose buffer is `a.bin` and whose picture is `deep.png`.
pub fn gltf_document() -> Value {
    json!({
        "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}],
        "nodes": [{"translation": [5, 0, 0], "children": [1]}, {"mesh": 0}],
        "meshes": [{"primitives": [{"mode": 5, "material": 0, "indices": 2, "attributes": {"POSITION": 0, "TEXCOORD_0": 1}}]}],
        "materials": [{"alphaMode": "MASK", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0,
            "extensions": {"KHR_texture_transform": {"scale": [2, 2], "texCoord": 0}}}}}],
        "textures": [{"source": 0, "sampler": 0}], "samplers": [{"wrapS": 33648}], "images": [{"uri": "deep.png"}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0]},
            {"bufferView": 0, "byteOffset": 48, "componentType": 5126, "count": 4, "type": "VEC2"},
            {"bufferView": 0, "byteOffset": 80, "componentType": 5121, "count": 4, "type": "SCALAR"}],
        "bufferViews": [{"buffer": 0, "byteLength": 84}], "buffers": [{"uri": "a.bin", "byteLength": 84}],
    })
}

pub fn gltf() -> Vec<Files> {
    let positions = [0f32, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 0.0, 0.0];
    let numbers = positions.into_iter().chain([0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0]);
    let buffer: Vec<u8> = numbers.flat_map(f32::to_le_bytes).chain(0..4).collect();
    let (mut document, picture) = (gltf_document(), pictures().remove(0).files.remove(0).1);
    let beside = Files::one("a.gltf", document.to_string()).with("a.bin", &buffer[..]).with("deep.png", &picture[..]);

    document["buffers"][0] = json!({"byteLength": buffer.len() + picture.len()});
    document["images"][0] = json!({"bufferView": 1, "mimeType": "image/png"});
    document["bufferViews"] =
        json!([document["bufferViews"][0], {"buffer": 0, "byteOffset": 84, "byteLength": picture.len()}]);
    let chunk = |kind: &[u8], mut bytes: Vec<u8>| {
        bytes.resize(bytes.len().next_multiple_of(4), b' ');
        [&(bytes.len() as u32).to_le_bytes(), kind, &bytes].concat()
    };
    let chunks = [chunk(b"JSON", document.to_string().into()), chunk(b"BIN\0", [buffer, picture].concat())].concat();
    let binary = [&b"glTF\x02\0\0\0"[..], &(12 + chunks.len() as u32).to_le_bytes(), &chunks].concat();
    vec![beside, Files::one("a.glb", binary)]
}

pub fn ints(values: &[i32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// A `.vox` file of these chunks.
pub fn vox_of(chunks: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let chunk =
        |(name, content): &(&str, Vec<u8>)| [name.as_bytes(), &ints(&[content.len() as i32, 0]), content].concat();
    let chunks: Vec<u8> = chunks.iter().flat_map(chunk).collect();
    [&b"VOX \x96\0\0\0MAIN"[..], &ints(&[0, chunks.len() as i32]), &chunks].concat()
}

pub fn vox_bytes() -> Vec<u8> {
    let attributes = |texts: &[&str]| {
        let strings = texts.iter().flat_map(|text| [&ints(&[text.len() as i32]), text.as_bytes()].concat());
        ints(&[texts.len() as i32 / 2]).into_iter().chain(strings).collect()
    };
    vox_of(&[
        ("SIZE", ints(&[3, 20, 5])),
        ("XYZI", [ints(&[2]), vec![0, 1, 2, 9, 2, 19, 4, 200]].concat()),
        ("nGRP", ints(&[0, 0, 2, 1, 2])),
        ("nTRN", [ints(&[1, 0, 2, -1, 0, 1]), attributes(&["_t", "70 -3 2", "_r", "17", "_f", "0"])].concat()),
        ("nSHP", ints(&[2, 0, 1, 0, 0])),
        ("LAYR", [ints(&[1]), attributes(&["_hidden", "1"]), ints(&[-1])].concat()),
        ("MATL", [ints(&[9]), attributes(&["_type", "_emit", "_emit", "0.5", "_flux", "2"])].concat()),
        ("MATT", ints(&[200, 1, 0])),
    ])
}

pub fn saved_world() -> Vec<u8> {
    let bounds = VoxelBox::cube([0; 3].into(), 16);
    let values: Vec<u8> =
        (0..16 * 16 * 16).map(|at| [at % 3, 0, 5, at % 19][at / 1024] as u8 * u8::from(at % 16 < 9)).collect();
    let mut world =
        World::from_dense(bounds, &values, Palette::default(), &WorldOptions::default()).expect("it is small");
    let mut bytes = Vec::new();
    world.save_to(&mut bytes).expect("it is saved");
    bytes
}
