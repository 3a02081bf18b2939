//! NRRD.

use brickyard_pyramid::Space;
use tempfile::tempdir;

use crate::support::*;

const HEADER: &str = "NRRD0004\ntype: unsigned short\ndimension: 3\nsizes: 5 4 3\nendian: big\nencoding: raw\n";

fn data() -> Vec<u8> {
    ramp_values([1, 1, 3, 4, 5]).flat_map(|value| (value as u16).to_be_bytes()).collect()
}

#[test]
fn an_lps_file_lies_where_the_same_scan_as_nifti_does() {
    let (source, nifti) = (open(fixture("lps.nrrd")), open(fixture("qform.nii")));
    assert_ramp(&*source, [2, 3, 3, 4, 5]);
    assert!(source.metadata().world_from_voxel.abs_diff_eq(nifti.metadata().world_from_voxel, 1e-5));
    assert_eq!((source.metadata().space, source.metadata().unit.as_deref()), (Space::Anatomical, Some("millimeter")));
}

#[test]
fn headers_as_people_save_them_give_the_same_values() {
    let folder = tempdir().unwrap();
    write(folder.path().join("données 1.raw"), [b"two\nlines\nabc", &data()[..]].concat());
    write(folder.path().join("sub/a.gz"), gzip(&[b"abc", &data()[..]].concat()));
    let text = ramp_values([1, 1, 3, 4, 5]).map(|value| format!("{value},\r\n")).collect::<String>();
    let files = [
        [HEADER.as_bytes(), b"\n", &data()].concat(),
        [HEADER.replace('\n', " \r\n").as_bytes(), b"# sizes: 1 1 1 \xe9\r\nsizes:=2\r\n\r\n", &data()].concat(),
        [HEADER.replace('\n', "\r").as_bytes(), b"byte skip: 1\r\r\n", &data()].concat(),
        format!("\u{feff}{HEADER}data file: données 1.raw\nline skip: 2\nByteSkip: 3").into(),
        format!("{HEADER}datafile: ./données 1.raw\nbyte skip: -1\n").into(),
        format!("{HEADER}data file: sub/a.gz\nbyte skip: 3\n\n").replace(": raw", ": GZ").into(),
        format!("{HEADER}\n{text}").replace(": raw", ": text").into(),
    ];
    for file in files {
        assert_ramp(&*open(write(folder.path().join("a.nhdr"), file)), [1, 1, 3, 4, 5]);
    }
}

#[test]
fn faults_are_named() {
    let folder = tempdir().unwrap();
    for (from, to, cause) in [
        ("5 4 3", "5 4 4", "cut off"),
        ("5 4 3", "5 4", "disagree"),
        ("5 4 3", "5 4 x", "\"sizes\""),
        ("5 4 3", "5 4 0", "length 0"),
        ("endian: big\n", "", "\"endian\""),
        ("unsigned short", "block", "block"),
        ("raw", "hex", "hex"),
        ("raw", "\u{1b}[2J", "encoding,  [2j, is"),
        ("raw", "gzip", "unpacked"),
        ("raw", "bzip2", "unpacked"),
        ("raw", "ascii", "not a value"),
        ("raw", "raw\ndata file: gone.raw", "gone.raw"),
        ("raw", "raw\ndata file: ../a.raw", "leads out"),
        ("raw", "raw\ndata file: z%02d.raw 1 3 1", "list of files"),
        ("raw", "raw\nspace directions: (1,0,0) (1,0,0) (0,0,1)", "flat"),
    ] {
        let file = [HEADER.replace(from, to).as_bytes(), b"\n", &data()].concat();
        assert_refused(write(folder.path().join("a.nrrd"), file), &[cause]);
    }
}

#[test]
fn a_cut_off_bzip2_stream_is_an_error() {
    let (folder, bytes) = (tempdir().unwrap(), std::fs::read(fixture("lps.nrrd")).unwrap());
    assert_refused(write(folder.path().join("a.nrrd"), &bytes[..bytes.len() - 30]), &["a.nrrd", "cut off"]);
}
