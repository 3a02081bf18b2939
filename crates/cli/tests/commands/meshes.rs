//! glTF files.

use std::path::Path;

use serde_json::{Value, json};

use crate::{images::png, support::*};

/// A square as a strip, moved to the right by its parent, under a picture of four colours.
fn square(folder: &Path) -> Value {
    let positions = [0f32, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 0.0, 0.0];
    write(
        &folder.join("my data.bin"),
        bytemuck::cast_slice(&[&positions[..], &[0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0]].concat()),
    );
    write(&folder.join("t.png"), png(2, png::ColorType::Rgb, None, &[255, 0, 0, 0, 255, 0, 0, 0, 255, 90, 90, 90]));
    json!({
        "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"translation": [5, 0, 0], "children": [1]}, {"mesh": 0}],
        "meshes": [{"primitives": [{"mode": 5, "material": 0, "attributes": {"POSITION": 0, "TEXCOORD_0": 1}}]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}], "images": [{"uri": "t.png"}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0]},
            {"bufferView": 0, "byteOffset": 48, "componentType": 5126, "count": 4, "type": "VEC2"}],
        "bufferViews": [{"buffer": 0, "byteLength": 80}], "buffers": [{"uri": "my%20data.bin", "byteLength": 80}],
    })
}

#[test]
fn a_textured_square_is_placed_and_upright() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    write(&folder.join("a.gltf"), square(folder).to_string());
    write(
        &folder.join("s.json"),
        r#"{"lighting": "none", "camera": {"eye": [5.5, 0.5, 3], "target": [5.5, 0.5, 0], "height": 1}}"#,
    );
    for scene in ["s.json --size 2x2", "out.png"] {
        succeed(folder, &format!("render a.gltf -o out.png --scene {scene}"));
        assert_eq!(pixels(&folder.join("out.png")).2, [255, 0, 0, 0, 255, 0, 0, 0, 255, 90, 90, 90]);
    }
    assert_eq!(
        report(folder, "info a.gltf"),
        json!({"kind": "mesh", "triangles": 2, "parts": 1, "textures": [[2, 2]]})
    );
    assert!(message(run(folder, "render a.gltf -o out.png --mode mip")).contains("does not apply to a mesh"));
}

#[test]
fn a_damaged_file_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        ("/accessors/0/count", json!(4000), "past the end"),
        ("/accessors/0/count", json!(0), "past the end"),
        ("/accessors/1/type", json!("SCALAR"), "wrong type"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(9), "does not exist"),
        ("/nodes/0/children/0", json!(0), "circle"),
        ("/images/0/uri", json!("../t.png"), "leads out"),
        ("/images/0", json!({}), "image 0"),
        ("/buffers/0/byteLength", json!(900), "cut off"),
        ("/textures/0/source", json!(4), "not usable glTF"),
    ];
    for (pointer, value, words) in cases {
        let mut document = square(folder.path());
        *document.pointer_mut(pointer).unwrap() = value;
        write(&folder.path().join("a.gltf"), document.to_string());
        let message = message(run(folder.path(), "info a.gltf"));
        assert!(message.contains(words), "{message}");
    }
}
