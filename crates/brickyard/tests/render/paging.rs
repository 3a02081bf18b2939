//! What budgets, stand-ins and failures may and may not do to a picture.

use std::sync::{Arc, Mutex};

use brickyard::{
    Dataset, Error, Scene,
    glam::{DVec3, UVec2, dvec3},
    native::block_on,
    source::{BoxFuture, Metadata, Read, Samples, Source, SourceError},
    view::{Detail, Lighting, Mode},
};

use crate::support::*;

fn demo(name: &str, scene: &str, size: [u32; 2]) -> (Dataset, brickyard::View) {
    let dataset = block_on(brickyard::open(name)).expect("it exists");
    let view = block_on(renderer(&dataset, AMPLE).view(&Scene::from_json(scene).expect("it parses"), size))
        .expect("it is valid");
    (dataset, view)
}

/// Passes each read to a hook, which may fail it.
struct Watched<F>(Dataset, F);

impl<F: Fn(&Read) -> Result<(), SourceError> + Send + Sync + 'static> Watched<F> {
    fn dataset(self) -> Dataset {
        Dataset::new("watched", Arc::new(self)).expect("it is valid")
    }
}

impl<F: Fn(&Read) -> Result<(), SourceError> + Send + Sync> Source for Watched<F> {
    fn metadata(&self) -> &Metadata {
        self.0.metadata()
    }

    fn read(&self, read: Read) -> BoxFuture<'_, Result<Samples, SourceError>> {
        Box::pin(async move {
            self.1(&read)?;
            self.0.source().read(read).await
        })
    }
}

#[test]
fn the_budget_never_changes_a_lit_picture_with_a_steep_window() {
    let dataset = volume([150, 130, 110], 2, |_| {}, |channel, at| (60000.0 * blobs(channel, at)) as u16);
    let scene = r#"{"channels": [{"window": [9000, 9400]}, {"window": [0, 50000]}]}"#;
    let mut view = block_on(renderer(&dataset, AMPLE).view(&Scene::from_json(scene).unwrap(), [150, 140])).unwrap();
    view.camera.eye = view.camera.eye.lerp(view.camera.target, 0.3);
    let expected = exact(&mut renderer(&dataset, AMPLE), &view);
    assert_varied(&expected);
    let mut tight = renderer(&dataset, 4 * MIB);
    assert!(difference(&exact(&mut tight, &view), &expected) <= 1);
    let status = tight.status();
    assert!(status.gpu_bytes <= 4 * MIB && status.loaded_pages > 3 * u64::from(status.resident_pages));
}

/// Neighbouring rays stop at different depths of the table here, since the source proves some blocks empty.
#[test]
fn a_deep_table_gives_the_same_picture_exact_and_settled() {
    let scene = r#"{"lighting": "none", "level": 0, "channels": [{"density": 2}], "camera": {"target": [800, 800, 200], "eye": [1300, 500, -900], "fov_y": 14}}"#;
    let (dataset, view) = demo("demo:coral:1024", scene, [120, 120]);
    let settled = settle(&mut renderer(&dataset, AMPLE), &view, |_, _| {});
    assert_varied(&settled);
    assert!(difference(&exact(&mut renderer(&dataset, 4 * MIB), &view), &settled) <= 2);
}

#[test]
fn the_largest_demo_renders_from_inside_in_the_smallest_budget() {
    let scene = r#"{"camera": {"eye": [41762, 12768, 18404], "target": [39967, 18108, 26667], "fov_y": 60}, "channels": [{"index": 1, "density": 0.2}]}"#;
    let (dataset, view) = demo("demo:coral:65536", scene, [96, 54]);
    let mut tight = renderer(&dataset, 4 * MIB);
    let picture = exact(&mut tight, &view);
    assert_varied(&picture);
    assert!(tight.status().gpu_bytes <= 4 * MIB);
    assert!(difference(&exact(&mut renderer(&dataset, AMPLE), &view), &picture) <= 1);
}

#[test]
fn what_a_demo_proves_empty_is_empty() {
    for name in ["demo:coral:200", "demo:vessels:200"] {
        let (dataset, mut view) = demo(name, r#"{"mode": "mip", "level": 0}"#, [64, 64]);
        view.channels[0].window = [0.0, 900.0];
        let without_bounds = Watched(dataset.clone(), |_: &Read| Ok(())).dataset();
        let expected = exact(&mut renderer(&without_bounds, 8 * MIB), &view);
        assert_varied(&expected);
        assert_eq!(difference(&exact(&mut renderer(&dataset, 8 * MIB), &view), &expected), 0);
    }
}

fn solid() -> (Dataset, brickyard::View) {
    let dataset = volume([200, 200, 200], 1, |_| {}, |_, at| (150.0 + 100.0 * blobs(0, at)) as u8);
    let view = plain_view(&dataset, [0.3, 0.2, 1.4], Mode::Dvr, vec![white([0.0, 255.0], 0.01)]);
    (dataset, view)
}

#[test]
fn over_budget_an_interactive_view_coarsens_and_never_shows_a_hole() {
    let (dataset, view) = solid();
    let mut renderer = renderer(&dataset, 4 * MIB);
    let picture = settle(&mut renderer, &view, |status, picture| {
        assert!(status.gpu_bytes <= 4 * MIB);
        assert!(!status.has_floor || reds(picture).all(|red| red > 40));
    });
    let settled = renderer.status();
    assert!(settled.coarsening > 0.0);
    assert!(difference(&picture, &exact(&mut crate::support::renderer(&dataset, AMPLE), &view)) <= 8);
    for _ in 0..12 {
        assert_eq!(settle(&mut renderer, &view, |_, _| {}), picture);
    }
    assert_eq!(renderer.status().loaded_pages, settled.loaded_pages);
}

#[test]
fn the_atlas_grows_on_demand_and_keeps_its_pages() {
    let (dataset, mut view) = demo("demo:coral:2048", r#"{"lighting": "none", "channels": [{}]}"#, [24, 24]);
    let mut renderer = renderer(&dataset, AMPLE);
    let small = settle(&mut renderer, &view, |_, _| {});
    let before = renderer.status();
    view.size = UVec2::splat(300);
    settle(&mut renderer, &view, |_, _| {});
    let grown = renderer.status();
    assert!(before.gpu_bytes < 20 * MIB && grown.gpu_bytes > 2 * before.gpu_bytes);
    view.size = small.size;
    assert!(difference(&settle(&mut renderer, &view, |_, _| {}), &small) <= 1);
    assert_eq!(renderer.status().loaded_pages, grown.loaded_pages);
}

#[test]
fn one_renderer_follows_changes_of_window_mode_level_and_lighting() {
    let dataset = volume([100, 80, 60], 1, |_| {}, |_, at| (100.0 + 900.0 * blobs(0, at) * at.x / 100.0) as u16);
    let mut view = plain_view(&dataset, [1.0, 1.5, 2.5], Mode::Dvr, vec![white([600.0, 900.0], 0.3)]);
    let mut kept = renderer(&dataset, 6 * MIB);
    let changes: [fn(&mut brickyard::View); 5] = [
        |_| {},
        |view| view.channels[0].window = [50.0, 700.0],
        |view| view.mode = Mode::Mip,
        |view| view.detail = Detail::Level(1),
        |view| (view.mode, view.lighting) = (Mode::Dvr, Lighting::Shaded),
    ];
    for change in changes {
        change(&mut view);
        let expected = exact(&mut renderer(&dataset, AMPLE), &view);
        assert_varied(&expected);
        assert!(difference(&settle(&mut kept, &view, |_, _| {}), &expected) <= 2);
        assert!(difference(&exact(&mut kept, &view), &expected) <= 1);
    }
}

#[test]
fn what_is_hidden_or_out_of_view_is_not_read() {
    let reads = Arc::new(Mutex::new(Vec::new()));
    let log = reads.clone();
    let opaque = volume([400, 60, 800], 2, |_| {}, |_, at| (200.0 + 50.0 * blobs(0, at)) as u8);
    let dataset = Watched(opaque, move |read: &Read| {
        log.lock().unwrap().push(read.clone());
        Ok(())
    });
    let dataset = dataset.dataset();
    let mut view = plain_view(&dataset, [0.0, 0.0, -1.1], Mode::Dvr, vec![white([0.0, 255.0], 1.0)]);
    view.camera.fov_y = 5.0;
    exact(&mut renderer(&dataset, 16 * MIB), &view);
    let reads = reads.lock().unwrap();
    assert!(!reads.is_empty());
    assert!(
        reads.iter().all(|read| read.channels == (0..1)
            && read.region.start.z < 350
            && read.region.start.x.abs_diff(200) < 100)
    );
}

#[test]
fn an_unreadable_chunk_is_an_error_and_never_drawn_as_empty() {
    let (dataset, view) = solid();
    let damaged = |read: &Read| {
        if read.region.start.z == 102 { Err(SourceError::new("chunk 6", "it is cut off")) } else { Ok(()) }
    };
    let failed = block_on(renderer(&Watched(dataset, damaged).dataset(), AMPLE).render(&view, |_| {}));
    assert_eq!(failed.unwrap_err().to_string(), "chunk 6: it is cut off");
}

#[test]
fn progress_rises_to_one() {
    let (dataset, mut view) = solid();
    (view.size, view.step) = (UVec2::new(300, 130), 8.0);
    let mut seen = Vec::new();
    block_on(renderer(&dataset, 4 * MIB).render(&view, |done| seen.push(done))).unwrap();
    assert!(seen.len() > 6 && seen.is_sorted() && seen.last() == Some(&1.0));
}

#[test]
fn impossible_views_are_refused_by_name() {
    let (dataset, good) = solid();
    type Spoil = fn(&mut brickyard::View);
    let cases: [(Spoil, &str); 8] = [
        (|view| view.camera.target = view.camera.eye, "two different points"),
        (|view| view.camera.up = view.camera.target - view.camera.eye, "line of sight"),
        (|view| view.camera.eye = DVec3::NAN, "two different points"),
        (|view| view.camera.eye = dvec3(0.0, 0.0, 1e9), "move the camera closer"),
        (|view| view.step = 0.0, "step must be"),
        (|view| view.detail = Detail::Level(9), "no level 9: the last is 3"),
        (|view| view.channels[0].index = 1, "no channel 1"),
        (|view| view.channels[0].window = [5.0, 5.0], "has no width"),
    ];
    let mut renderer = renderer(&dataset, AMPLE);
    for (spoil, words) in cases {
        let mut view = good.clone();
        spoil(&mut view);
        let error = block_on(renderer.render(&view, |_| {})).unwrap_err();
        assert!(matches!(&error, Error::Scene(problem) if problem.contains(words)), "{error}");
    }
    assert!(centre(&exact(&mut renderer, &good)) > 0, "the renderer lives on");
    assert!(matches!(block_on(crate::support::renderer(&dataset, 1000).render(&good, |_| {})), Err(Error::Budget(_))));
}
