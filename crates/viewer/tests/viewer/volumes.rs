use brickyard::{Scene, figure, glam::DVec3, view::Mode};
use brickyard_viewer::Opening;
use eframe::egui::{Key, Modifiers, vec2};

use crate::driver::{Driver, brightness, pixel, raw};

const CORAL: &str = "demo:coral:64";

/// Each voxel's value tells where it is. They are half a micrometre apart.
fn ramp(folder: &tempfile::TempDir) -> Opening {
    let mut opening = raw(&folder.path().join("it's a ramp.raw"), "zyx", &[20, 30, 40], |at| {
        (at[0] * 3000 + at[1] * 100 + at[2]) as u16
    });
    let open = opening.scene.open.as_mut().unwrap();
    (open.spacing, open.unit) = (Some(DVec3::splat(0.5)), Some("um".into()));
    opening
}

#[test]
fn it_opens_turns_and_changes_its_window_and_always_shows_what_render_gives() {
    let mut driver = Driver::new(None);
    driver.fill("Path", "no such file.nii");
    assert!(driver.shows("no such file.nii: "));
    driver.fill("Path", CORAL);
    assert!(!driver.shows("no such file") && driver.shows("Ready"));
    let first = driver.assert_shows_its_command("Picture");
    let by_default = driver.render(CORAL, Scene::default(), first.size.into());
    assert!(driver.agreement(&first, &by_default) > 45.0);

    driver.drag(driver.rect("Picture").center(), vec2(120.0, 40.0));
    let turned = driver.assert_shows_its_command("Picture");
    assert!(driver.agreement(&first, &turned) < 25.0);

    let (histogram, low) = (driver.rect("Histogram"), |scene: Scene| scene.channels.unwrap()[0].window.unwrap()[0]);
    let before = low(driver.scene());
    driver.drag(histogram.left_center() + vec2(8.0, 0.0), vec2(0.7 * histogram.width(), 0.0));
    assert!(low(driver.scene()) > before);
    assert!(brightness(&driver.assert_shows_its_command("Picture")) < 0.95 * brightness(&turned));
    driver.click("Auto");
    assert_eq!(low(driver.scene()), before);
}

#[test]
fn a_settled_view_asks_for_no_more_frames() {
    let mut driver = Driver::new(Some(CORAL.into()));
    driver.until("the last frame", |driver| !driver.harness.ctx.has_requested_repaint());
    std::thread::sleep(std::time::Duration::from_millis(300));
    assert!(!driver.harness.ctx.has_requested_repaint());
}

#[test]
fn on_a_dense_screen_it_draws_every_pixel() {
    let mut driver = Driver::with(Some(CORAL.into()), 1.5, 256 << 20);
    let width = driver.rect("Picture").width();
    assert_eq!(driver.assert_shows_its_command("Picture").size.x, (1.5 * width).round() as u32);
}

#[test]
fn modes_channels_curves_and_cuts_change_the_picture() {
    let mut driver = Driver::new(Some(CORAL.into()));
    let mut last = driver.picture("Picture");
    let steps: [&dyn Fn(&mut Driver); 5] = [
        &|driver| driver.click("Show core"),
        &|driver| driver.click("Show core"),
        &|driver| {
            driver.click("Opacity curve");
            driver.drag(driver.rect("Curve").right_top() + vec2(-7.0, 7.0), vec2(0.0, 78.0));
        },
        &|driver| ["Mode", "Maximum projection"].into_iter().for_each(|label| driver.click(label)),
        &|driver| ["Clipping", "Cut facing the camera"].into_iter().for_each(|label| driver.click(label)),
    ];
    for (number, step) in steps.into_iter().enumerate() {
        step(&mut driver);
        let now = driver.assert_shows_its_command("Picture");
        assert!(driver.agreement(&std::mem::replace(&mut last, now), &last) < 38.0, "step {number} changed nothing");
    }
    assert_eq!(driver.scene().mode, Some(Mode::Mip));
}

#[test]
fn slices_are_linked_and_tell_true_values_and_lengths() {
    let folder = tempfile::tempdir().unwrap();
    let mut driver = Driver::new(Some(ramp(&folder)));
    driver.click("Slices");
    let (pane, other) = (driver.rect("Slice across Z"), "Slice across X");
    // The 40 voxels along x fill 86% of the pane's shorter side, and the middle lies between voxels.
    let at = |x: f32, y: f32| pane.center() + vec2(x - 19.5, y - 14.5) * 0.86 * pane.size().min_elem() / 40.0;
    driver.fill("z", "7");
    let before = driver.picture(other);
    driver.click_at(at(33.0, 21.0));
    driver.wait_for(", 3.5) µm     value: 23133");
    assert!(driver.shows("x 33  y 21  z 7     (16."));
    driver.key(Key::ArrowUp);
    driver.wait_for("value: 26133");
    driver.hover(driver.rect(other).center());
    driver.wait_for("x 33  y ");
    assert_ne!(driver.picture(other), before);

    driver.click("Ruler");
    for (x, y) in [(2.0, 2.0), (32.0, 2.0)] {
        driver.hover(at(x, y));
        driver.wait_for(&format!("x {x}  y {y}"));
        driver.click_at(at(x, y));
    }
    let lengths = driver.texts().into_iter().filter_map(|text| text.strip_suffix(" µm")?.parse::<f64>().ok());
    assert_eq!(
        lengths.filter(|length| (length - 15.0).abs() < 0.25).count(),
        3,
        "one in each pane that shows it from the side"
    );
}

#[test]
fn a_slice_beside_a_projection_is_the_slice_that_render_gives() {
    let mut opening = Opening::from(CORAL);
    opening.scene.mode = Some(Mode::Mip);
    let mut driver = Driver::new(Some(opening));
    driver.key(Key::L);
    let middle = driver.rect("Slice across Y").center();
    driver.double_click(middle);
    assert!(!driver.shows("Slice across Z"));
    driver.assert_shows_its_command("Slice across Y");
}

#[test]
fn a_time_series_steps_and_plays() {
    let folder = tempfile::tempdir().unwrap();
    let mut opening = raw(&folder.path().join("series.raw"), "tzyx", &[4, 8, 8, 8], |at| 100 * (at[0] as u16 + 1));
    let open = opening.scene.open;
    opening.scene = Scene::from_json(r#"{"mode": "mip", "channels": [{"window": [0, 510]}]}"#).unwrap();
    opening.scene.open = open;
    let mut driver = Driver::new(Some(opening));
    for expected in [50, 100, 150, 200, 50] {
        let picture = driver.picture("Picture");
        assert_eq!(pixel(&picture, picture.size / 2), [expected; 3]);
        driver.key(Key::Period);
    }
    driver.tap(Modifiers::NONE, Key::Space);
    [2, 3, 0].into_iter().for_each(|time| driver.until("the next time point", |driver| driver.scene().time == time));
}

#[test]
fn scenes_figures_and_films_are_written_and_a_scene_comes_back() {
    let (folder, mut driver) = (tempfile::tempdir().unwrap(), Driver::new(Some(CORAL.into())));
    let [scene, figure, film] = ["scene.json", "figure.png", "film"].map(|name| folder.path().join(name));
    driver.drag(driver.rect("Picture").center(), vec2(90.0, 0.0));
    let saved = driver.picture("Picture");
    driver.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::S);
    driver.fill("Path", &scene);
    driver.press(Modifiers::COMMAND, Key::E);
    driver.fill("Path", &figure);
    let carried = figure::scene_of_png(std::io::Cursor::new(std::fs::read(&figure).unwrap())).unwrap();
    assert_eq!(Scene::from_json(&carried).unwrap().camera, driver.scene().camera);

    for path in [&scene, &figure] {
        driver.key(Key::Num5);
        assert_ne!(driver.picture("Picture"), saved);
        ["File", "Load a scene…"].into_iter().for_each(|label| driver.click(label));
        driver.fill("Path", path);
        let loaded = driver.picture("Picture");
        assert!(driver.agreement(&loaded, &saved) > 55.0);
    }

    ["File", "Export a film…"].into_iter().for_each(|label| driver.click(label));
    [("Frames", "3"), ("Width", "40"), ("Height", "30")].into_iter().for_each(|(label, text)| driver.fill(label, text));
    driver.fill("Path", &film);
    assert!(film.join("frame_000002.png").exists() && !film.join("frame_000003.png").exists());

    // Enter alone replaces nothing.
    std::fs::write(&figure, "precious").unwrap();
    driver.press(Modifiers::COMMAND, Key::E);
    driver.fill("Path", &figure);
    assert!(driver.shows("Replace") && std::fs::read(&figure).unwrap() == b"precious");
}

#[test]
fn the_inspector_pauses_steps_and_links_its_maps() {
    let mut driver = Driver::new(Some("demo:coral:256".into()));
    driver.key(Key::I);
    driver.click("Pause loading");
    // Another mode has pages of its own.
    driver.click("Mode");
    driver.tap_at(driver.rect("Maximum projection").center());
    let resident =
        |driver: &Driver| driver.text_after("Atlas: ").and_then(|text| text.split(' ').next()?.parse::<u32>().ok());
    driver.until("it to pause", |driver| {
        driver.shows("Paused") && !driver.shows("Paused, 0") && !driver.harness.ctx.has_requested_repaint()
    });
    std::thread::sleep(std::time::Duration::from_millis(300));
    driver.step();
    let before = resident(&driver).unwrap();
    driver.tap_at(driver.rect("Step").center());
    driver.until("one page", |driver| resident(driver) == Some(before + 1));
    driver.click("Pause loading");
    assert!(resident(&driver).unwrap() > before + 8);

    driver.hover(driver.rect("Page table").center() + vec2(4.0, 4.0));
    driver.wait_for(" is in slot ");
    driver.hover(driver.rect("Atlas").min + vec2(2.0, 2.0));
    driver.wait_for(" is in slot 0");
}

#[test]
fn a_tight_budget_is_said_and_a_vanished_file_is_an_error_that_passes() {
    let driver = Driver::with(Some("demo:coral:512".into()), 1.0, 8 << 20);
    assert!(driver.shows("Coarsened by") && driver.shows(" of 8.0 MiB"));

    let folder = tempfile::tempdir().unwrap();
    let opening = raw(&folder.path().join("series.raw"), "tzyx", &[2, 8, 8, 8], |at| at[3] as u16);
    let (path, whole) = (opening.input.clone(), std::fs::read(&opening.input).unwrap());
    let mut driver = Driver::new(Some(opening));
    std::fs::write(&path, []).unwrap();
    driver.key(Key::Period);
    assert!(driver.shows("series.raw: "));
    std::fs::write(&path, whole).unwrap();
    driver.click("Try again");
    driver.wait_for("Ready");
    driver.assert_shows_its_command("Picture");
}

#[test]
fn volumes_and_labels_are_added_and_removed() {
    let folder = tempfile::tempdir().unwrap();
    let ball = |name: &str, x: i32| {
        let inside = |at: i32| u8::from((at % 16 - x).pow(2) + (at / 16 % 16 - 8).pow(2) + (at / 256 - 8).pow(2) < 12);
        let header = "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 16 16 16\nencoding: raw\n\n";
        std::fs::write(folder.path().join(name), header.bytes().chain((0..4096).map(inside)).collect::<Vec<_>>())
            .unwrap();
        folder.path().join(name)
    };
    let mut opening = Opening::from(ball("first.nrrd", 4).to_str().unwrap());
    opening.scene.camera.zoom = Some(0.6);
    let mut driver = Driver::new(Some(opening));
    let alone = driver.picture("Picture");
    for (item, path) in [("Add a volume…", ball("second.nrrd", 11)), ("Add labels…", ball("labels.nrrd", 8))] {
        let before = driver.picture("Picture");
        ["File", item].into_iter().for_each(|label| driver.click(label));
        driver.fill("Path", path);
        assert_ne!(driver.assert_shows_its_command("Picture"), before);
    }
    assert!(driver.shows("second.nrrd: Channel 0") && driver.shows("Only ids"));
    ["File", "Remove what was added"].into_iter().for_each(|label| driver.click(label));
    assert_eq!(driver.picture("Picture"), alone);

    // A scene's volume is the one beside it, although one of that name is open.
    let [one, other] = [("one", 11), ("other", 8)].map(|(name, x)| {
        let scene = folder.path().join(name).join("scene.json");
        std::fs::create_dir(folder.path().join(name)).unwrap();
        ball(&format!("{name}/second.nrrd"), x);
        std::fs::write(&scene, r#"{"volumes": [{"input": "second.nrrd"}]}"#).unwrap();
        ["File", "Load a scene…"].into_iter().for_each(|label| driver.click(label));
        driver.fill("Path", scene);
        driver.assert_shows_its_command("Picture")
    });
    assert_ne!(one, other);
}

#[test]
fn a_dropped_input_opens_and_a_dropped_scene_is_loaded() {
    #[derive(Debug)]
    struct Dropped(std::path::PathBuf);
    impl eframe::egui::DroppedFile for Dropped {
        fn path(&self) -> &std::path::Path {
            &self.0
        }

        fn bytes(&self) -> Result<Vec<u8>, String> {
            Err("a file may be far larger than memory".into())
        }
    }
    let (folder, mut driver) = (tempfile::tempdir().unwrap(), Driver::new(None));
    let scene = folder.path().join("scene.JSON");
    std::fs::write(&scene, "\u{feff}{\"mode\": \"mip\"}").unwrap();
    for path in [concat!(env!("CARGO_MANIFEST_DIR"), "/../formats/tests/fixtures/lps.nrrd").into(), scene] {
        driver.harness.input_mut().dropped_files.push(std::sync::Arc::new(Dropped(path)));
        driver.settle();
        driver.assert_shows_its_command("Picture");
    }
    assert_eq!(driver.scene().mode, Some(Mode::Mip));
}
