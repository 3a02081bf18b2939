//! Cut-off and corrupt files of every format.

use std::{fs, path::Path};

use serde_json::json;

use crate::{
    limits::{array_3, assert_refused, gltf, ome_pixels, sharding, tiff},
    parsers::{
        files::Files,
        samples::{self, ints, vox_of},
    },
    support::*,
};

fn every_format() -> Vec<Files> {
    let worlds = vec![Files::one("a.vox", samples::vox_bytes()), Files::one("a.bricks", samples::saved_world())];
    let slice = fs::read(samples::fixtures().join("deep.png")).expect("it exists");
    let slices =
        Files { input: "a".into(), files: ["a/1.png", "a/2.png"].map(|name| (name.into(), slice.clone())).into() };
    let kinds = [samples::tiff, samples::nifti, samples::nrrd, samples::mrc, samples::dicom, samples::zarr];
    let more = [samples::pictures, samples::packbits, samples::gltf];
    kinds.into_iter().chain(more).flat_map(|kind| kind()).chain(worlds).chain([slices]).collect()
}

/// The message, which must name the input or the damaged file.
fn refusal(folder: &Path, line: &str, sample: &Files, name: &str) -> String {
    let output = run_capped(folder, line);
    assert!(!output.status.success(), "{line}: the damage to {name} went unnoticed");
    let message = message(output);
    let is_named = [name, &sample.input].iter().any(|name| message.starts_with(&format!("error: {name}: ")));
    assert!(is_named && !message.contains("decoder failed"), "{name}: {message}");
    message
}

#[test]
fn a_cut_off_file_of_any_format_is_one_message_that_names_it() {
    for sample in every_format() {
        let folder = tempfile::tempdir().unwrap();
        let (folder, line) = (folder.path(), format!("info {} --stats", sample.input));
        sample.write(folder).unwrap();
        assert!(run_capped(folder, &line).status.success(), "{line}");
        // `info` reads neither coarser levels nor a mesh's textures.
        let is_read = |name: &str| !(name.starts_with("a/") && name.contains("/c/") && !name.starts_with("a/0/"));
        for (name, bytes) in sample.files.iter().filter(|(name, _)| is_read(name)) {
            for len in [0, 9, bytes.len() * 2 / 5].into_iter().filter(|&len| len < bytes.len()) {
                write(&folder.join(name), &bytes[..len]);
                refusal(folder, &line, &sample, name);
            }
            write(&folder.join(name), bytes);
        }
    }
}

#[test]
fn a_changed_byte_under_any_checksum_is_one_message() {
    let all = every_format();
    // The place of the byte counts back from the end of the file.
    for (input, name, back) in [
        ("float_predictor.tif", "float_predictor.tif", 2),
        ("pair.hdr.gz", "pair.img.gz", 6),
        ("lps.nrrd", "lps.nrrd", 3),
        ("deep.png", "deep.png", 14),
        ("zarr/bz2", "zarr/bz2/0.0.0", 3),
        ("zarr/zlib", "zarr/zlib/0.0.0", 2),
        ("zarr/gzip", "zarr/gzip/c.0.0.0", 6),
        ("zarr/zstd", "zarr/zstd/c.0.0.0", 2),
        ("zarr/crc32c", "zarr/crc32c/c.0.0.0", 20),
        ("zarr/nested", "zarr/nested/c.0.0.0", 2),
        ("a.bricks", "a.bricks", 99),
    ] {
        let (folder, sample) = (tempfile::tempdir().unwrap(), all.iter().find(|sample| sample.input == input).unwrap());
        sample.write(folder.path()).unwrap();
        let mut bytes = fs::read(folder.path().join(name)).unwrap();
        *bytes.iter_mut().nth_back(back - 1).unwrap() ^= 0x10;
        write(&folder.path().join(name), bytes);
        refusal(folder.path(), &format!("info {input} --stats"), sample, name);
    }
}

/// A fixture with the first of some bytes replaced.
fn altered(name: &str, from: &[u8], to: &[u8]) -> Files {
    let mut bytes = fs::read(samples::fixtures().join(name)).expect("it exists");
    let at = bytes.windows(from.len()).position(|window| window == from).expect("it has them");
    bytes.splice(at..at + from.len(), to.iter().copied());
    Files::one(name, bytes)
}

#[test]
fn a_file_that_contradicts_itself_is_not_drawn_scrambled() {
    let frames = |count: &[u8]| [b"\x28\0\x08\0IS\x02\0", count].concat();
    let mut longer = altered("dicom/bare.dcm", &ints(&[0x0010_7fe0, 40]), &ints(&[0x0010_7fe0, 4000]));
    longer.files[0].1.extend([0; 3960]);
    assert_refused(longer, "its pixel data does not have the 40 bytes");
    let mut shorter = altered("dicom/enhanced.dcm", &frames(b"6 "), &frames(b"7 "));
    shorter.files[0].1.extend([0; 40]);
    assert_refused(shorter, "its pixel data does not have the 280 bytes");

    let strip = |data: &[u8], tags: &[[i32; 4]]| Files::one("a.tif", tiff(data, tags));
    assert_refused(strip(&[0; 48], &[[277, 3, 1, 2], [258, 3, 2, 8 | 16 << 16]]), "samples of different types");
    assert_refused(strip(&[0; 16], &[[258, 3, 1, 4], [317, 3, 1, 2]]), "a predictor on samples of 4 bits");
    let colored = fs::read(samples::fixtures().join("turned.jpg")).unwrap();
    assert_refused(strip(&colored, &[[256, 4, 1, 32], [257, 4, 1, 48], [259, 3, 1, 7]]), "other samples");
    assert_refused(altered("split/a.ome.tif", b"</OME>", b"</OMF>"), "OME-XML is not valid");
    assert_refused(ome_pixels(1, r#"<TiffData FirstZ="1"/>"#), "where plane 0 is");

    assert_refused(gltf(|document| document["accessors"][1]["count"] = json!(3)), "number of vertices");
    assert_refused(gltf(|document| document["nodes"][0]["rotation"] = json!([1e30, 0, 0, 1])), "transform of node 0");
    let size = ("SIZE", ints(&[1; 3]));
    assert_refused(
        Files::one("a.vox", vox_of(&[size.clone(), ("XYZJ", ints(&[1, 1 << 24]))])),
        "not followed by its voxels",
    );
    assert_refused(Files::one("a.vox", vox_of(&[size, ("XYZI", ints(&[0, 1 << 24]))])), "another length");
}

#[test]
fn a_library_s_panic_is_one_message_too() {
    // `zarrs` adds the offset and the length of a chunk in an inner shard without looking.
    let shard = [ints(&[-1, -1, 2, 0]).repeat(4), ints(&[0, 0, 64, 0])].concat();
    assert_refused(array_3(4, sharding(4, sharding(2, json!(["bytes"])))).with("a/c/0/0", shard), "its decoder failed");
}

#[test]
fn damage_that_shows_only_while_drawing_leaves_no_picture() {
    let all = every_format();
    // Each is whole as far as it is read when it is opened.
    for (input, name, kept) in
        [("zarr/gzip", "zarr/gzip/c.0.0.0", 50), ("turned.jpg", "turned.jpg", 670), ("a.gltf", "deep.png", 55)]
    {
        let (folder, sample) = (tempfile::tempdir().unwrap(), all.iter().find(|sample| sample.input == input).unwrap());
        sample.write(folder.path()).unwrap();
        fs::File::options().write(true).open(folder.path().join(name)).unwrap().set_len(kept).unwrap();
        succeed(folder.path(), &format!("info {input}"));
        let message = message(run(folder.path(), &format!("render {input} -o out.png --size 16x16")));
        assert!(
            message.starts_with(&format!("error: {name}: ")) && !folder.path().join("out.png").exists(),
            "{message}"
        );
    }
}

#[test]
fn a_damaged_frame_is_not_left_out_of_a_film() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, line) = (folder.path(), "film demo:coral:16 -o a.mp4 --turntable --frames 3 --size 16x16");
    succeed(folder, &format!("{line} --part 1/2"));
    let frame = folder.join("a.mp4.frames/frame_000000.png");
    fs::File::options().write(true).open(&frame).unwrap().set_len(frame.metadata().unwrap().len() - 40).unwrap();
    assert!(message(run(folder, line)).contains("a.mp4") && !folder.join("a.mp4").exists());
}
