//! One conversion shared among independent runs.

use std::thread;

use brickyard_convert::{ConvertError, ConvertOptions, Part, Reduction, Work};

use crate::support::{Folder, Watched, assert_same_stores, assert_same_values};

fn part(text: &str) -> ConvertOptions {
    ConvertOptions { work: Work::Part(text.parse().expect("it is a part")), ..Default::default() }
}

fn finish() -> ConvertOptions {
    ConvertOptions { work: Work::Finish, ..Default::default() }
}

#[test]
fn parts_at_once_give_the_store_of_one_run() {
    let (source, whole) = (Watched::new(0), Folder::new());
    let expected = whole.convert(&source, &ConvertOptions::default());
    // With six, some parts have nothing to do.
    for count in [3, 6] {
        let folder = Folder::new();
        let run = |number| folder.try_convert(&source, &part(&format!("{number}/{count}"))).unwrap();
        thread::scope(|scope| (1..=count).for_each(|number| drop(scope.spawn(move || run(number)))));
        assert!(!folder.output().exists());
        let unread = Watched::new(0);
        assert_same_stores(&*folder.convert(&unread, &finish()), &*expected);
        assert_eq!((unread.first_read(), folder.names().len()), (u32::MAX, 1));
    }
}

#[test]
fn finishing_names_the_parts_that_did_not_run() {
    let (folder, mut source) = (Folder::new(), Watched::new(0));
    assert!(matches!(folder.try_convert(&source, &finish()), Err(ConvertError::NoParts(_))));
    folder.try_convert(&source, &part("2/4")).unwrap();
    let other = ConvertOptions { reduction: Some(Reduction::Max), ..part("1/4") };
    folder.try_convert(&source, &other).unwrap();
    source.broken_from = 1700;
    folder.try_convert(&source, &part("3/4")).unwrap();
    folder.try_convert(&source, &part("4/4")).unwrap_err();
    let message = folder.try_convert(&source, &finish()).unwrap_err().to_string();
    assert!(message.ends_with("out.ome.zarr: these parts have not finished: 1/4, 4/4"), "{message}");
    assert!(!folder.output().exists());
}

#[test]
fn finishing_refuses_a_part_that_read_an_older_source() {
    let (folder, source) = (Folder::new(), Watched::new(1));
    folder.try_convert(&source, &part("1/2")).unwrap();
    folder.try_convert(&Watched::new(0), &part("2/2")).unwrap();
    let error = folder.try_convert(&source, &finish()).unwrap_err();
    assert!(matches!(error, ConvertError::Changed { part, .. } if Some(part) == Part::new(2, 2)), "{error}");
    folder.try_convert(&source, &part("2/2")).unwrap();
    assert_same_values(&source, &*folder.convert(&source, &finish()));
}

#[test]
fn a_part_is_counted_from_one() {
    assert!(["0/2", "3/2", "1/0", "1", "-1/2", "a/b"].iter().all(|text| text.parse::<Part>().is_err()));
}
