//! Inputs past each limit in `docs/limits.md`. They are refused under a cap on memory and time that they would break.

use std::{fs, io::Write};

use serde_json::{Value, json};

use crate::{
    parsers::{
        files::Files,
        samples::{self, ints, vox_of},
    },
    support::*,
};

const MIB: usize = 1 << 20;

#[track_caller]
pub fn assert_refused(input: Files, words: &str) {
    let folder = tempfile::tempdir().expect("there is a folder");
    input.write(folder.path()).expect("it is written");
    let message = message(run_capped(folder.path(), &format!("info {} --stats", input.input)));
    assert!(message.contains(words) && message.starts_with(&format!("error: {}", input.input)), "{message}");
}

/// A stream of 1 GiB of zeros, which lacks only its end. Flushed blocks can be repeated, which saves packing it all.
fn deflate_bomb(header: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(&vec![0; MIB]).and_then(|()| encoder.flush()).expect("it is packed");
    [header, &encoder.get_ref().repeat(1024)].concat()
}

fn gzip_bomb() -> Vec<u8> {
    deflate_bomb(&[0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff])
}

fn zlib_bomb() -> Vec<u8> {
    deflate_bomb(&[0x78, 0x9c])
}

/// One frame of blocks that each repeat a byte 128 Ki times, to 8 GiB.
fn zstd_bomb() -> Vec<u8> {
    [&[0x28, 0xb5, 0x2f, 0xfd, 0, 0x38][..], &[2, 0, 0x10, 0].repeat(1 << 16), &[3, 0, 0x10, 0]].concat()
}

/// 1 GiB of zeros.
fn bzip2_bomb() -> Vec<u8> {
    fs::read(samples::fixtures().join("zeros.bz2")).expect("it exists")
}

/// A header that promises almost 2 GiB in one block.
fn blosc_bomb() -> Vec<u8> {
    [vec![2, 1, 0x30, 1], ints(&[0x7f00_0000, 0x7f00_0000, 32, 20, 8, 0, 0])].concat()
}

/// 1 GiB of sevens, in runs of ever longer codes that are cleared before they outgrow 9 bits.
fn lzw_bomb() -> Vec<u8> {
    let bits: Vec<_> = [256, 7]
        .into_iter()
        .chain(258..504u16)
        .flat_map(|code| (0..9).rev().map(move |bit| (code >> bit & 1) as u8))
        .collect();
    bits.chunks(8).map(|bits| bits.iter().fold(0, |byte, bit| byte << 1 | bit)).collect::<Vec<_>>().repeat(35_000)
}

fn array(changes: Value) -> Files {
    let mut array = json!({"zarr_format": 2, "shape": [4, 4], "chunks": [4, 4], "dtype": "|u1", "compressor": null,
        "filters": null, "fill_value": 0, "order": "C"});
    changes.as_object().into_iter().flatten().for_each(|(key, value)| array[key] = value.clone());
    Files { input: "a".into(), files: Vec::new() }.with("a/.zarray", array.to_string())
}

pub fn array_3(side: u64, codecs: Value) -> Files {
    let array = json!({"zarr_format": 3, "node_type": "array", "shape": [side, side], "data_type": "uint8", "fill_value": 0,
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [side, side]}},
        "chunk_key_encoding": {"name": "default"}, "codecs": codecs});
    Files { input: "a".into(), files: Vec::new() }.with("a/zarr.json", array.to_string())
}

pub fn sharding(side: u64, codecs: Value) -> Value {
    json!([{"name": "sharding_indexed", "configuration": {"chunk_shape": [side, side], "codecs": codecs, "index_codecs": ["bytes"]}}])
}

fn nrrd(sizes: &str, encoding: &str, data: &[u8]) -> Files {
    let rank = sizes.split(' ').count();
    let header = format!("NRRD0004\ntype: uchar\ndimension: {rank}\nsizes: {sizes}\nencoding: {encoding}\n\n");
    Files::one("a.nrrd", [header.as_bytes(), data].concat())
}

/// A picture of 4 × 4 bytes whose `data` lies at offset 8. Each of `tags` is a number, a type, a count and a value.
pub fn tiff(data: &[u8], tags: &[[i32; 4]]) -> Vec<u8> {
    let usual = [[256, 4, 1, 4], [257, 4, 1, 4], [258, 4, 1, 8], [273, 4, 1, 8], [279, 4, 1, data.len() as i32]];
    let entries: Vec<_> =
        tags.iter().chain(&usual).flat_map(|&[tag, kind, count, value]| [tag | kind << 16, count, value]).collect();
    let count = (entries.len() as u16 / 3).to_le_bytes();
    [&b"II*\0"[..], &ints(&[8 + data.len() as i32]), data, &count, &ints(&entries), &[0; 4]].concat()
}

pub fn ome_tiff(inside: &str) -> Files {
    let xml = format!("<OME>{inside}</OME>");
    Files::one("a.tif", tiff(xml.as_bytes(), &[[270, 2, xml.len() as i32, 8]]))
}

pub fn ome_pixels(depth: u64, inside: &str) -> Files {
    ome_tiff(&format!(
        r#"<Image><Pixels DimensionOrder="XYZCT" SizeZ="{depth}" SizeC="1" SizeT="1">{inside}</Pixels></Image>"#
    ))
}

pub fn gltf(change: impl FnOnce(&mut Value)) -> Files {
    let mut document = samples::gltf_document();
    change(&mut document);
    samples::gltf().remove(0).with("a.gltf", document.to_string())
}

#[test]
fn sizes() {
    assert_refused(array(json!({"shape": [4, (1u64 << 30) + 1]})), "limit of 1073741824 voxels along an axis");
    assert_refused(array(json!({"shape": [1u64 << 32, 1, 1, 9, 9], "chunks": [1, 1, 1, 9, 9]})), "time points");
    assert_refused(array(json!({"shape": [1u64 << 40, 1, 9, 9], "chunks": [1, 1, 9, 9]})), "limit of 65536 channels");
    assert_refused(array(json!({"chunks": [1u64 << 32, 1u64 << 32]})), "bytes in one chunk");
    assert_refused(array(json!({})).with("a/0.0", vec![0; 2 * MIB]), "the limit for its shape");
    assert_refused(array_3(1 << 20, sharding(1, json!(["bytes"]))), "a shard's index");
    let levels = json!({"multiscales": [{"datasets": vec![json!({"path": "0"}); 100_000]}]});
    assert_refused(
        Files { input: "a".into(), files: vec![("a/.zattrs".into(), levels.to_string().into())] },
        "stored levels",
    );

    assert_refused(nrrd("65536 65536 65536", "gzip", &gzip_bomb()), "compressed as a whole");
    assert_refused(nrrd("65536 65536 65536", "raw", &[0; 9]), "cut off");
    assert_refused(Files::one("a.nrrd", format!("NRRD0004\n{}", "# more\n".repeat(MIB))), "an NRRD header");
    assert_refused(
        Files::one("a.tif", tiff(&[0; 16], &[[256, 4, 1, 1 << 30], [257, 4, 1, 1 << 30], [259, 3, 1, 8]])),
        "one chunk",
    );
    assert_refused(Files::one("a.tif", tiff(&[0; 16], &[[270, 2, i32::MAX, 8]])), "a TIFF tag");
    assert_refused(Files::one("a.tif", tiff(&[0; 16], &[[347, 7, 1 << 21, 8]])), "JPEG tables");
    assert_refused(ome_pixels(1 << 40, "<TiffData/>"), "planes");
    assert_refused(ome_pixels(1 << 20, &"<TiffData/>".repeat(100_000)), "planes");
}

#[test]
fn a_chunk_counts_against_the_budget_with_all_that_it_decodes_to() {
    let (folder, compressor) = (tempfile::tempdir().unwrap(), json!({"id": "zlib", "level": 1}));
    array(json!({"chunks": [32768, 32768], "compressor": compressor}))
        .with("a/0.0", zlib_bomb())
        .write(folder.path())
        .unwrap();
    assert!(message(run_capped(folder.path(), "info a --stats")).contains("RAM budget"));
}

#[test]
fn files_that_are_too_long_are_not_read() {
    for (name, line, words) in [
        ("a/zarr.json", "info a", "a JSON document"),
        ("a.gltf", "info a.gltf", "a glTF file"),
        ("a.json", "render demo:coral -o a.png --scene a.json", "a scene"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        write(&folder.path().join(name), "{");
        fs::File::options().write(true).open(folder.path().join(name)).unwrap().set_len(3 << 30).unwrap();
        let message = message(run_capped(folder.path(), line));
        assert!(message.contains(name) && message.contains(words), "{message}");
    }
}

#[test]
fn bombs_in_zarr_chunks() {
    for (compressor, bomb, words) in [
        (json!({"id": "gzip", "level": 1}), gzip_bomb(), "unpacks to more"),
        (json!({"id": "zlib", "level": 1}), zlib_bomb(), "unpacks to more"),
        (json!({"id": "bz2", "level": 1}), bzip2_bomb(), "unpacks to more"),
        (json!({"id": "zstd", "level": 1}), zstd_bomb(), "too small"),
        (json!({"id": "blosc", "cname": "lz4", "clevel": 5, "shuffle": 0}), blosc_bomb(), "unpacks to more"),
    ] {
        assert_refused(array(json!({"chunks": [256, 256], "compressor": compressor})).with("a/0.0", bomb), words);
    }
    let zstd = json!(["bytes", {"name": "zstd", "configuration": {"level": 1, "checksum": false}}]);
    assert_refused(array_3(4, zstd.clone()).with("a/c/0/0", zstd_bomb()), "too small");
    let shard = |chunk: Vec<u8>| [&chunk[..], &ints(&[0, 0, chunk.len() as i32, 0])].concat();
    assert_refused(array_3(4, sharding(4, sharding(4, zstd))).with("a/c/0/0", shard(shard(zstd_bomb()))), "too small");
    assert_refused(array_3(4, [json!("bytes")].into_iter().chain(vec![json!("crc32c"); 99]).collect()), "codecs");
}

#[test]
fn bombs_in_whole_files_and_strips() {
    assert_refused(nrrd("4 4", "gzip", &gzip_bomb()), "after its last value");
    assert_refused(nrrd("4 4", "bzip2", &bzip2_bomb()), "after its last value");
    for (compression, bomb) in [(8, zlib_bomb()), (50000, zstd_bomb())] {
        assert_refused(Files::one("a.tif", tiff(&bomb, &[[259, 3, 1, compression]])), "unpacks to more");
    }
    // Pictures that claim far more pixels than their strip has.
    let jpeg = fs::read(samples::fixtures().join("turned.jpg")).unwrap();
    assert_refused(Files::one("a.tif", tiff(&jpeg, &[[259, 3, 1, 7]])), "damaged");
    let mut wavelet = fs::read(samples::fixtures().join("dicom/jpeg2000.dcm")).unwrap();
    let size = wavelet.windows(4).position(|window| window == [0xff, 0x4f, 0xff, 0x51]).unwrap() + 8;
    [0, 4, 16, 20].iter().for_each(|field| wavelet[size + field + 2] = 0xc0);
    assert_refused(Files::one("a.dcm", wavelet), "another size");

    // These have no checksum to reach, so they stop where their strip is full.
    let folder = tempfile::tempdir().unwrap();
    for (compression, bomb) in [(5, lzw_bomb()), (32773, [129, 7].repeat(8 * MIB))] {
        write(&folder.path().join("a.tif"), tiff(&bomb, &[[259, 3, 1, compression]]));
        assert!(String::from_utf8_lossy(&run_capped(folder.path(), "info a.tif --stats").stdout).contains("7 to 7"));
    }
}

#[test]
fn a_saved_world_that_promises_a_gibibyte() {
    let record = ints(&[1 << 30, 0]);
    let footer = [16, 8, twox_hash::XxHash3_128::oneshot(&record) as u64].map(u64::to_le_bytes);
    assert_refused(
        Files::one("a.bricks", [&samples::saved_world()[..16], &record, footer.as_flattened()].concat()),
        "too long",
    );
}

#[test]
fn bombs_beside_a_png_s_pixels() {
    let with_chunk = |kind, start: &[u8]| {
        let mut bytes = Vec::new();
        let mut writer = png::Encoder::new(&mut bytes, 1, 1).write_header().unwrap();
        writer.write_chunk(kind, &[start, &zlib_bomb()].concat()).and_then(|()| writer.write_image_data(&[7])).unwrap();
        drop(writer);
        bytes
    };
    let folder = tempfile::tempdir().unwrap();
    write(&folder.path().join("s.png"), with_chunk(png::chunk::iTXt, b"brickyard scene\0\x01\0\0\0"));
    assert!(
        message(run_capped(folder.path(), "render demo:coral -o a.png --scene s.png")).contains("s.png: its scene is")
    );
    // A profile that cannot be read is passed over, as the format asks.
    write(&folder.path().join("p.png"), with_chunk(png::chunk::iCCP, b"profile\0\0"));
    assert!(String::from_utf8_lossy(&run_capped(folder.path(), "info p.png --stats").stdout).contains("7 to 7"));
}

#[test]
fn nesting() {
    let deep = format!("{}{}", "[".repeat(MIB), "]".repeat(MIB));
    assert_refused(array(json!({})).with("a/.zattrs", &*deep), "recursion limit");
    assert_refused(Files::one("a.gltf", format!(r#"{{"extensions": {{"a": {deep}}}}}"#)), "not usable glTF");
    let folder = tempfile::tempdir().unwrap();
    write(&folder.path().join("s.json"), format!(r#"{{"background": {deep}}}"#));
    assert!(
        message(run_capped(folder.path(), "render demo:coral -o a.png --scene s.json")).contains("recursion limit")
    );

    assert_refused(ome_tiff(&format!("{}{}", "<a>".repeat(MIB), "</a>".repeat(MIB))), "levels of nesting");
    assert_refused(
        ome_tiff(&format!("<a {}/>", (0..300_000).map(|at| format!("a{at}='>' ")).collect::<String>())),
        "attributes",
    );
    let entities: String = (1..30).map(|at| format!("<!ENTITY e{at} \"&e{0};&e{0};\">", at - 1)).collect();
    let xml = format!("<!DOCTYPE OME [<!ENTITY e0 \"more\">{entities}]><OME>&e29;</OME>");
    assert_refused(Files::one("a.tif", tiff(xml.as_bytes(), &[[270, 2, xml.len() as i32, 8]])), "DTD");

    // A sequence and an item, both of no stated length.
    let sequences = ints(&[0x1140_0008, -1, 0xe000_fffe_u32 as i32, -1]).repeat(MIB / 4);
    assert_refused(Files::one("a.dcm", [ints(&[0x0016_0008, 0]), sequences].concat()), "levels of nesting");
}

#[test]
fn circles() {
    let mut looped = tiff(&[0; 16], &[]);
    looped.splice(looped.len() - 4.., ints(&[24]));
    assert_refused(Files::one("a.tif", looped), "loop");
    // Each directory begins within the one before, and has all the rest of the file for its entries.
    let (count, entries) = (20_000, 60_000);
    let starts = (0..count).flat_map(|_| [entries as u16, 0, 0, 0, 0, 0].map(u16::to_le_bytes)).flatten();
    let mut overlapping: Vec<u8> = b"II*\0\x08\0\0\0".iter().copied().chain(starts).collect();
    overlapping.extend([[0, 0].into(), ints(&[256 | 4 << 16, 1, 4, 257 | 4 << 16, 1, 4])].concat());
    overlapping.resize(10 + 12 * entries, 0);
    overlapping.extend((1..=count).flat_map(|next| ints(&[8 + 12 * next, 0, 0])));
    assert_refused(Files::one("a.tif", overlapping), "overlap");
    let wells = json!({"plate": {"wells": vec![json!({"path": "./"}); 100]}});
    assert_refused(
        Files { input: "a".into(), files: vec![("a/.zattrs".into(), wells.to_string().into())] },
        "holds no image",
    );
    assert_refused(gltf(|document| document["nodes"][1]["children"] = json!([0])), "circle");
    assert_refused(Files::one("a.vox", vox_of(&[("nGRP", ints(&[0, 0, 1, 0]))])), "circle");
}

#[cfg(unix)]
#[test]
fn links_that_lead_in_a_circle() {
    let folder = tempfile::tempdir().unwrap();
    (0..2000).for_each(|link| std::os::unix::fs::symlink(".", folder.path().join(link.to_string())).unwrap());
    assert!(message(run_capped(folder.path(), "info .")).contains("holds nothing"));
    write(&folder.path().join(".zgroup"), "{}");
    assert!(message(run_capped(folder.path(), "info .")).contains("holds no image"));
}

#[test]
fn instancing() {
    // Each node has the next twice.
    let doubled = |depth: i32, voxels: i32| {
        let model =
            [("SIZE", ints(&[1; 3])), ("XYZI", [ints(&[voxels]), [0, 0, 0, 1].repeat(voxels as usize)].concat())];
        let groups = (0..depth).map(|node| ("nGRP", ints(&[node, 0, 2, node + 1, node + 1])));
        Files::one(
            "a.vox",
            vox_of(&model.into_iter().chain(groups).chain([("nSHP", ints(&[depth, 0, 1, 0, 0]))]).collect::<Vec<_>>()),
        )
    };
    assert_refused(doubled(60, 1), "nodes and parts");
    assert_refused(doubled(18, 1 << 17), "placed voxels");

    let nodes = |depth| (1..=depth).map(|next| json!({"children": [next, next]})).chain([json!({"mesh": 0})]).collect();
    assert_refused(gltf(|document| document["nodes"] = nodes(60)), "nodes and parts");
    let large = |document: &mut Value, accessor: usize, parts: usize| {
        document["accessors"][accessor]["count"] = json!(1 << 20);
        document["meshes"][0]["primitives"] = vec![document["meshes"][0]["primitives"][0].clone(); parts].into();
    };
    assert_refused(gltf(|document| large(document, 0, 100)), "vertices");
    assert_refused(gltf(|document| large(document, 2, 200)), "stored triangles");
    let placed = |document: &mut Value| {
        large(document, 2, 1);
        document["nodes"] = nodes(13);
    };
    assert_refused(gltf(placed), "each time that they are placed");
    let textured = |document: &mut Value| {
        let each = |item: &dyn Fn(usize) -> Value| (0..5000).map(item).collect::<Value>();
        let attributes = json!({"POSITION": 0, "TEXCOORD_0": 1});
        document["meshes"][0]["primitives"] = each(&|at| json!({"material": at, "attributes": attributes}));
        document["materials"] = each(&|at| json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": at}}}));
        (document["textures"], document["images"]) =
            (each(&|at| json!({"source": at})), each(&|_| json!({"uri": "deep.png"})));
    };
    assert_refused(gltf(textured), "4096 textures");
    assert_refused(
        gltf(|document| document["buffers"] = vec![json!({"uri": "a.bin", "byteLength": MIB}); 4000].into()),
        "its buffers",
    );
}
