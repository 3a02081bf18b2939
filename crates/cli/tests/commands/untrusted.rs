//! What a file says is only ever data: its paths stay in its store, and its text stays text.

use std::{fs, io::ErrorKind};

use serde_json::{Value, json};

use crate::{
    limits::{gltf, ome_pixels, ome_tiff},
    parsers::files::Files,
    servers::{Server, listener},
    support::*,
};

fn group(attributes: Value) -> Files {
    Files { input: "a".into(), files: vec![("a/.zattrs".into(), attributes.to_string().into())] }
}

/// An input for each place in which metadata names a file.
fn naming(path: &str) -> Vec<Files> {
    let array = json!({"zarr_format": 2, "shape": [2, 2], "chunks": [2, 2], "dtype": "|u1", "compressor": null,
        "filters": null, "fill_value": 0, "order": "C"});
    let twin = json!({"multiscales": [{"datasets": [{"path": "0"}]}], "brickyard": {"max_levels": {"0": path}}});
    vec![
        group(json!({"multiscales": [{"datasets": [{"path": path}]}]})),
        group(twin).with("a/0/.zarray", array.to_string()),
        group(json!({"plate": {"wells": [{"path": path}]}})),
        group(json!({"well": {"images": [{"path": path}]}})),
        group(json!({"labels": [path]})),
        group(json!({"bioformats2raw.layout": 3})).with("a/OME/.zattrs", json!({"series": [path]}).to_string()),
        Files::one(
            "a.nhdr",
            format!("NRRD0004\ntype: uchar\ndimension: 2\nsizes: 2 2\nencoding: raw\ndata file: {path}"),
        ),
        ome_tiff(&format!(r#"<BinaryOnly MetadataFile="{path}"/>"#)),
        ome_pixels(1, &format!(r#"<TiffData><UUID FileName="{path}"/></TiffData>"#)),
        gltf(|document| document["buffers"][0]["uri"] = path.into()),
        gltf(|document| document["images"][0]["uri"] = path.into()),
    ]
}

#[test]
fn no_path_leads_a_remote_store_to_a_local_file_or_to_another_server() {
    let (server, (other, port)) = (Server::nginx(""), listener());
    let (here, origin) = (server.bucket(), server.origin());
    let local = here.join("slide.svs").display().to_string();
    let paths = [
        local.clone(),
        format!("file://{local}"),
        "../slide.svs".into(),
        "x\\..\\..\\slide.svs".into(),
        format!("http://127.0.0.1:{port}/a"),
        format!("//127.0.0.1:{port}/a"),
    ];
    for (number, input) in paths.iter().flat_map(|path| naming(path)).enumerate() {
        input.write(&here.join(number.to_string())).unwrap();
        let message = message(run(&here, &format!("info {origin}/bucket/{number}/{}", input.input)));
        assert!(message.contains("leads out of this folder"), "{number}: {message}");
    }
    // These are plain names, which are asked of the same server although the working folder has such a file.
    for (number, path) in
        ["slide.svs", "%2e%2e/slide.svs", "..%2fslide.svs", &format!("@127.0.0.1:{port}/a")].iter().enumerate()
    {
        naming(path)[6].write(&here.join(format!("plain{number}"))).unwrap();
        let message = message(run(&here, &format!("info {origin}/bucket/plain{number}/a.nhdr")));
        assert!(message.contains(&format!("{origin}/bucket/plain{number}/{path}: the file is missing")), "{message}");
    }
    other.set_nonblocking(true).unwrap();
    assert_eq!(other.accept().map(drop).map_err(|error| error.kind()), Err(ErrorKind::WouldBlock));
    assert!(!fs::read_to_string(server.folder.path().join("access.log")).unwrap().contains("/bucket/slide.svs"));
}

#[test]
fn text_from_a_file_cannot_steer_the_terminal() {
    const TEXT: &str = "x\u{1b}]0;title\u{7}\u{9b}2J\u{7f}\u{202e}\r\nerror: y";
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    write_store(&folder.join("a").join(TEXT));
    write_store(&folder.join("a/z"));
    write(&folder.join("a/.zgroup"), "{}");
    let axes = ["z", "y", "x"].map(|name| json!({"name": name, "unit": TEXT}));
    let image =
        json!({"multiscales": [{"axes": axes, "datasets": [{"path": "1"}]}], "omero": {"channels": [{"label": TEXT}]}});
    write(&folder.join("a").join(TEXT).join(".zattrs"), image.to_string());
    write(&folder.join("b/.zattrs"), json!({"multiscales": [{"datasets": [{"path": TEXT}]}]}).to_string());
    write(&folder.join("c/.zattrs"), json!({"labels": [format!("/{}", TEXT.repeat(9999))]}).to_string());

    for line in [
        "info a",
        "info a --json",
        "info a --images",
        "info a --images --json",
        "info a --image none",
        "info b",
        "info c",
    ] {
        let output = run(folder, line);
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(text.contains("]0;title") && text.len() < 4096, "{line}: {text:?}");
        assert!(
            text.chars().all(|letter| letter == '\n' || !(letter.is_control() || letter == '\u{202e}')),
            "{line}: {text:?}"
        );
        assert!(!text.contains("\nerror"), "{line}: {text:?}");
    }
    assert_eq!(report(folder, "info a")["unit"], TEXT);
}

#[cfg(unix)]
#[test]
fn no_name_is_among_ffmpeg_s_arguments() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    write(&folder.join("bin/ffmpeg"), format!("#!/bin/sh\necho \"$@\" >>'{}'\n", folder.join("arguments").display()));
    fs::set_permissions(folder.join("bin/ffmpeg"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let header = "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 2 2\nencoding: raw\nunits: \"MARK':x=1\"\n\n01234567";
    write(&folder.join("concat:MARK|b.nrrd"), header);
    let line = "film concat:MARK|b.nrrd --output=-MARK%d;$(a).mp4 --turntable --frames 2 --size 16x16 --scale-bar";
    assert!(command(folder, line).env("PATH", folder.join("bin")).output().unwrap().status.success());
    let arguments = fs::read_to_string(folder.join("arguments")).unwrap();
    assert!(arguments.contains("-framerate") && !arguments.contains("MARK"), "{arguments}");
    assert!(folder.join("-MARK%d;$(a).mp4").exists());
}
