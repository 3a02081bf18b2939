//! PNG and JPEG.

use std::fs;

use tempfile::tempdir;

use crate::support::*;

#[test]
fn a_jpeg_is_turned_as_its_exif_says() {
    let source = open(fixture("turned.jpg"));
    assert_eq!(shape(&*source), [1, 3, 1, 32, 16]);
    // The stored top left corner is red, and a quarter turn clockwise brings it to the top right.
    let check = |[_, c, _, y, x]: [u32; 5], value: f64| {
        let expected = if c == 0 && y < 8 && x >= 8 { 255.0 } else { 0.0 };
        assert!((value - expected).abs() < 4.0, "channel {c} at {x}, {y} is {value}");
    };
    for_each(&*source, 0, check).unwrap();
}

#[test]
fn a_palette_gives_colours_and_its_transparency_gives_alpha() {
    let source = open(fixture("palette.png"));
    assert_eq!(shape(&*source), [1, 4, 1, 4, 5]);
    assert_values(&*source, 0, |at @ [_, c, _, y, x]| if c < 3 { ramp(at) } else { f64::from(x + y > 0) * 255.0 });
    let channels = &source.metadata().channels;
    assert_eq!((channels[1].color, channels[1].window), (Some([0.0, 1.0, 0.0]), Some([0.0, 255.0])));
    assert_eq!((channels[3].name.as_deref(), channels[3].hidden), (Some("alpha"), true));
}

#[test]
fn sixteen_bits_are_kept() {
    let source = open(fixture("deep.png"));
    assert_values(&*source, 0, |at| ramp(at) * 259.0);
    assert_eq!(source.metadata().channels[0].window, Some([0.0, 65535.0]));
}

#[test]
fn a_picture_that_is_cut_off_is_an_error() {
    let folder = tempdir().unwrap();
    for name in ["turned.jpg", "deep.png"] {
        let bytes = fs::read(fixture(name)).unwrap();
        for len in [20, bytes.len() / 2, bytes.len() - 25] {
            assert_refused(write(folder.path().join(name), &bytes[..len]), &[name]);
        }
    }
}
