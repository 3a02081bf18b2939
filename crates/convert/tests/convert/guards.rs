//! What a conversion refuses to touch.

use std::{fs, path::Path};

use brickyard_convert::{ConvertError, ConvertOptions, Summary, convert};

use crate::support::{Folder, Watched, assert_same_values, open, text};

fn overwriting() -> ConvertOptions {
    ConvertOptions { overwrite: true, ..Default::default() }
}

fn overwrite(input: &Path, output: &Path) -> Result<Summary, ConvertError> {
    convert(&*open(input), text(input), output, &overwriting(), |_| {})
}

#[test]
fn a_store_is_replaced_only_when_asked_and_only_by_a_whole_one() {
    let (folder, [old, mut new]) = (Folder::new(), [0, 1].map(Watched::new));
    fs::create_dir(folder.output()).unwrap();
    folder.convert(&old, &ConvertOptions::default());
    assert!(matches!(folder.try_convert(&new, &ConvertOptions::default()), Err(ConvertError::Exists(_))));
    assert_eq!(folder.names(), ["out.ome.zarr"]);
    new.broken_from = 1900;
    folder.try_convert(&new, &overwriting()).unwrap_err();
    assert_same_values(&old, &*open(&folder.output()));
    new.broken_from = u32::MAX;
    assert_same_values(&new, &*folder.convert(&new, &overwriting()));
    assert_eq!(folder.names(), ["out.ome.zarr"]);
}

#[test]
fn what_is_not_zarr_is_never_replaced() {
    let folder = Folder::new();
    fs::create_dir(folder.join("notes")).unwrap();
    fs::write(folder.join("notes/today.txt"), "keep").unwrap();
    for output in ["notes", "notes/today.txt"] {
        let result = convert(&Watched::new(0), "array", &folder.join(output), &overwriting(), |_| {});
        assert!(matches!(result, Err(ConvertError::NotZarr(_))));
    }
    assert_eq!(fs::read_to_string(folder.join("notes/today.txt")).unwrap(), "keep");
}

#[test]
fn the_output_may_not_be_the_input_hold_it_or_lie_in_it() {
    let (folder, source) = (Folder::new(), Watched::new(0));
    folder.convert(&source, &ConvertOptions::default());
    let cases =
        [("", ""), ("", "/"), ("", "/0/../../out.ome.zarr"), ("/0", ""), ("", "/new/a.zarr"), ("/zarr.json", "/0")];
    for (input, output) in cases {
        let [input, output] = [input, output].map(|rest| folder.join(&format!("out.ome.zarr{rest}")));
        let result = overwrite(&input, &output);
        assert!(matches!(result, Err(ConvertError::OverlapsInput { .. })), "{input:?} to {output:?}: {result:?}");
    }
    assert_same_values(&source, &*open(&folder.output()));
    assert_eq!(folder.names(), ["out.ome.zarr"]);
}

#[cfg(unix)]
#[test]
fn links_are_followed() {
    use std::os::unix::fs::symlink;
    let (folder, source) = (Folder::new(), Watched::new(0));
    folder.convert(&source, &ConvertOptions::default());
    symlink(folder.output(), folder.join("link")).unwrap();
    fs::create_dir(folder.join("view")).unwrap();
    for name in ["zarr.json", "c"] {
        symlink(folder.output().join("0").join(name), folder.join("view").join(name)).unwrap();
    }
    let store = "out.ome.zarr";
    for (input, output) in [("link", store), (store, "link"), (store, "link/"), (store, "link/a"), ("view", store)] {
        let result = overwrite(&folder.join(input), &folder.join(output));
        assert!(matches!(result, Err(ConvertError::OverlapsInput { .. })), "{input} to {output}: {result:?}");
    }

    fs::create_dir(folder.join("elsewhere")).unwrap();
    symlink("elsewhere", folder.join("copy.zarr")).unwrap();
    overwrite(&folder.output(), &folder.join("copy.zarr")).unwrap();
    assert!(folder.join("copy.zarr").is_symlink());
    assert_same_values(&source, &*open(&folder.join("elsewhere")));
}

#[test]
fn a_second_run_into_the_same_output_is_refused() {
    let (folder, source, mut second) = (Folder::new(), Watched::new(0), None);
    let start_another = |_| {
        second.get_or_insert_with(|| folder.try_convert(&source, &overwriting()));
    };
    convert(&source, "array", &folder.output(), &ConvertOptions::default(), start_another).unwrap();
    assert!(matches!(second, Some(Err(ConvertError::Busy(_)))));
    assert_same_values(&source, &*open(&folder.output()));
}
