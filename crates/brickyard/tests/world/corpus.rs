//! Public `.vox` files, against their manifest.

use brickyard::{
    Scene,
    world::{self, Eye, WorldOptions},
};

use crate::support::*;

const CORPUS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/corpus");

#[test]
fn every_vox_file_has_its_voxels_and_is_drawn_as_they_lie() {
    let manifest: serde_json::Value =
        serde_json::from_slice(&std::fs::read(format!("{CORPUS}/manifest.json")).unwrap()).unwrap();
    let files: Vec<_> =
        manifest["entries"].as_array().unwrap().iter().filter(|entry| entry["format"] == "vox").collect();
    assert!(files.len() >= 7);
    let mut renderer = renderer(ROOMY);
    for entry in files {
        let path = entry["path"].as_str().unwrap();
        let mut world = world::open(&format!("{CORPUS}/{path}"), &WorldOptions::default()).unwrap();
        // The manifest counts a voxel twice where instances overlap.
        let (solid, placed) =
            (world.count_solid().unwrap(), entry["truth"]["solid_voxels_instanced_visible"].as_u64().unwrap());
        let least = if entry["truth"]["instances"] == 1 { placed } else { placed * 8 / 10 };
        assert!((least..=placed).contains(&solid), "{path} has {solid} of {placed}");

        let Eye::Camera(camera) = Scene::default().world_view(&world, SIZE.into()).unwrap().eye else { unreachable!() };
        let dense = Dense { bounds: world.bounds(), voxels: world.read(world.bounds()).unwrap() };
        assert!(
            check_dense(&exact(&mut renderer, &mut world, &flat_view(camera)), camera, &dense, world.palette()) > 50,
            "{path}"
        );
    }
}
