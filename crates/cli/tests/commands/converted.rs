//! What a converted store does for a picture.

use crate::{servers::*, support::*};

#[test]
fn a_filament_keeps_its_brightness_when_zoomed_out() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let input = write_raw(folder, "a.raw", [384, 384, 128], |[x, _, z]| if (x, z) == (177, 61) { 200 } else { 0 });
    succeed(folder, &format!("convert {input} a.ome.zarr"));
    for input in [input.as_str(), "a.ome.zarr"] {
        succeed(folder, &format!("render {input} -o out.png --size 90x68 --mode mip --window 0,200 --no-cache"));
        let brightest = pixels(&folder.join("out.png")).2.into_iter().max();
        assert!(brightest > Some(230), "{brightest:?} from {input}");
    }
}

#[test]
fn only_chunks_that_show_are_fetched() {
    let server = Server::nginx("");
    let folder = &server.bucket();
    // Noise, which no codec shrinks, and one bright box in a page whose border reaches into seven other chunks.
    let voxel = |at: [u32; 3]| {
        let hash = at.iter().fold(1u32, |hash, part| (hash ^ hash >> 15 ^ part).wrapping_mul(0x2c1b_3c6d));
        (hash >> 26) as u8 + if at.iter().all(|part| (70..90).contains(part)) { 180 } else { 0 }
    };
    let input = write_raw(folder, "b.raw", [256, 256, 256], voxel);
    succeed(folder, &format!("convert {input} b.ome.zarr"));
    write(
        &folder.join("s.json"),
        r#"{"level": 0, "camera": {"eye": [500, 300, -400]}, "channels": [{"window": [100, 255], "density": 0.05}]}"#,
    );
    let (url, view) = (format!("{}/bucket/b.ome.zarr", server.origin()), "--scene s.json --size 64x48");
    let remote = picture(folder, &format!("{url} --scene s.json"));
    let log = std::fs::read_to_string(server.folder.path().join("access.log")).unwrap();
    let sent = log
        .lines()
        .filter(|line| line.contains("/0/c/"))
        .map(|line| line.split(' ').nth(9).unwrap().parse::<u64>().unwrap());
    let sent: u64 = sent.sum();
    assert!((1_500_000..1_700_000).contains(&sent), "{sent} bytes of level 0 are not eight chunks\n{log}");
    assert_eq!(remote, picture(folder, &format!("{input} --scene s.json")));
    let bench = report(folder, &format!("bench {url} {view} --frames 1"));
    assert!(bench["bytes_read"].as_u64().unwrap() < 3 << 20, "{bench}");
}
