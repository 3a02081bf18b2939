use brickyard::glam::UVec2;
use eframe::egui::{Key, vec2};

use crate::driver::{Driver, pixel, raw};

#[test]
fn an_image_zooms_toward_the_pointer_pans_and_has_an_overview() {
    let folder = tempfile::tempdir().unwrap();
    let mut opening =
        raw(&folder.path().join("plane.raw"), "yx", &[900, 1200], |at| ((at[0] * 7 + at[1] * 3) % 256) as u16);
    let open = opening.scene.open;
    opening.scene = brickyard::Scene::from_json(r#"{"channels": [{"window": [0, 255]}]}"#).unwrap();
    opening.scene.open = open;
    let mut driver = Driver::new(Some(opening));
    driver.assert_shows_its_command("Picture");
    assert!(!driver.shows("Overview"));

    let pane = driver.rect("Picture");
    let (at, under) = (pane.center() + vec2(-150.0, 90.0), |driver: &Driver| {
        let camera = driver.scene().camera;
        [0, 1].map(|axis| camera.center.unwrap()[axis] + [-150.0, 90.0][axis] / camera.zoom.unwrap())
    });
    let before = under(&driver);
    driver.pinch(at, 4.0);
    assert!(under(&driver).iter().zip(before).all(|(now, before)| (now - before).abs() < 0.01));
    driver.wait_for("Overview");

    driver.drag(at, vec2(-40.0, 24.0));
    let zoom = driver.scene().camera.zoom.unwrap();
    assert!((under(&driver)[0] - before[0] - 40.0 / zoom).abs() < 0.01);
    driver.click_at(driver.rect("Overview").center());
    assert!((driver.scene().camera.center.unwrap()[0] - 600.0).abs() < 5.0);

    driver.key(Key::Num1);
    let (picture, center) = (driver.picture("Picture"), driver.scene().camera.center.unwrap());
    let [x, y] = [0, 1].map(|axis| (center[axis] - f64::from(picture.size[axis]) / 2.0) as u32 + 200);
    assert_eq!(pixel(&picture, UVec2::splat(200)), [((y * 7 + x * 3) % 256) as u8; 3]);
}

#[test]
fn a_mesh_goes_round() {
    let mut driver = Driver::new(Some("demo:terrain:256".into()));
    let before = driver.assert_shows_its_command("Picture");
    driver.drag(driver.rect("Picture").center(), vec2(60.0, 30.0));
    let after = driver.assert_shows_its_command("Picture");
    assert!(driver.agreement(&before, &after) < 30.0);
}
