//! Flat pictures of files.

use std::path::Path;

use crate::support::*;

pub fn png(side: u32, color: png::ColorType, profile: Option<Vec<u8>>, bytes: &[u8]) -> Vec<u8> {
    let (mut info, mut file) = (png::Info::with_size(side, side), Vec::new());
    (info.color_type, info.icc_profile) = (color, profile.map(Into::into));
    let mut writer =
        png::Encoder::with_info(&mut file, info).and_then(png::Encoder::write_header).expect("it is valid");
    writer.write_image_data(bytes).and_then(|()| writer.finish()).expect("it is written");
    file
}

fn rendered(folder: &Path, options: &str) -> Vec<u8> {
    succeed(folder, &format!("render {options} -o out.png"));
    pixels(&folder.join("out.png")).2
}

#[test]
fn a_photograph_is_its_own_pixels_and_its_picture_makes_itself_again() {
    let (folder, rgb) = (
        tempfile::tempdir().unwrap(),
        (0..3 * 300 * 300u32).map(|at| (at.wrapping_mul(0x9e37_79b1) >> 24) as u8).collect::<Vec<_>>(),
    );
    let folder = folder.path();
    write(&folder.join("a.png"), png(300, png::ColorType::Rgb, moxcms::ColorProfile::new_srgb().encode().ok(), &rgb));
    assert!(rendered(folder, "a.png --size 300x300") == rgb);
    succeed(folder, "bench a.png --size 300x300 --frames 1 -o last.png");
    assert!(pixels(&folder.join("last.png")).2 == rgb);
    assert_eq!(rendered(folder, "a.png --size 2x1 --center 8,20.5 --zoom 1"), rgb[3 * 6007..][..6]);
    assert_eq!(rendered(folder, "a.png --size 300x300 --flip x")[..3], rgb[3 * 299..][..3]);
    // Picking needs no GPU.
    let pick = succeed(folder, "pick a.png --size 600x300 --at 157,20 --adapter absent");
    let pick: serde_json::Value = serde_json::from_slice(&pick).unwrap();
    assert!((0..3).all(|part| pick["channels"][part]["value"] == f64::from(rgb[3 * 6007 + part])), "{pick}");
    for look in ["", " --channels 1 --colormap magma"] {
        let first = rendered(folder, &format!("a.png --size 90x70 --zoom 0.7 --scale-bar --background teal{look}"));
        assert!(rendered(folder, "a.png --scene out.png") == first);
    }
    assert!(message(run(folder, "render a.png -o out.png --depth d.npy")).contains("no depth"));
    assert!(message(run(folder, "render demo:coral -o out.png --center 1,1")).contains("camera.center"));
}

#[test]
fn a_profile_and_linear_light_hold_through_conversion() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let profile = moxcms::ColorProfile::new_display_p3().encode().ok();
    write(&folder.join("wide.png"), png(4, png::ColorType::Rgb, profile, &[200, 100, 50].repeat(16)));
    let checks: Vec<_> = (0..1024 * 1024).map(|at| if (at + at / 1024) % 2 == 0 { 255 } else { 0 }).collect();
    write(&folder.join("checks.png"), png(1024, png::ColorType::Grayscale, None, &checks));
    // By the matrix from Display P3 to sRGB.
    for (name, expected) in [("wide", [215, 93, 31]), ("checks", [188; 3])] {
        succeed(folder, &format!("convert {name}.png {name}.ome.zarr"));
        for extension in ["png", "ome.zarr"] {
            let found = rendered(folder, &format!("{name}.{extension} --size 1x1"));
            assert!(
                found.iter().zip(expected).all(|(own, expected)| own.abs_diff(expected) <= 1),
                "{found:?} from {name}.{extension}"
            );
        }
    }
}
