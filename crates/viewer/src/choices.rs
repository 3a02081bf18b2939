//! Keeps what the user chose apart from what was measured, so that a measurement never undoes a choice.

use brickyard::Scene;
use serde_json::Value;

/// The scene that was `asked`, with those of an answer's choices that the interface edits.
pub fn adopt(asked: &Scene, mut answer: Scene) -> Scene {
    let mut scene = asked.clone();
    scene.channel_lists().zip(answer.channel_lists()).for_each(|(own, answered)| *own = answered.take());
    (scene.camera, scene.mode, scene.slice, scene.light) = (answer.camera, answer.mode, answer.slice, answer.light);
    (scene.version, scene.size, scene.input) = (Some(Scene::VERSION), None, None);
    scene
}

/// `theirs`, with the changes that led from `base` to `ours`.
pub fn merge(base: &Scene, ours: &Scene, theirs: &Scene) -> Scene {
    // Through text, since serde's code for a scene is large, and a browser has that for text already.
    let keys = |scene| serde_json::to_string(scene).and_then(|text| serde_json::from_str(&text)).unwrap_or_default();
    Scene::from_json(&merge_values("", &keys(base), &keys(ours), &keys(theirs)).to_string())
        .unwrap_or_else(|_| ours.clone())
}

fn merge_values(key: &str, base: &Value, ours: &Value, theirs: &Value) -> Value {
    match ours {
        _ if ours == base => theirs.clone(),
        // Half of one camera and half of another would look anywhere.
        Value::Object(members) if key != "camera" => {
            members.iter().map(|(key, own)| (key.clone(), merge_values(key, &base[key], own, &theirs[key]))).collect()
        }
        Value::Array(items) if key == "volumes" => {
            items.iter().enumerate().map(|(at, own)| merge_values("", &base[at], own, &theirs[at])).collect()
        }
        Value::Array(channels) if key == "channels" => {
            let merge = |(place, own): (usize, &Value)| {
                let index = own["index"].as_u64().unwrap_or(place as u64);
                let [base, theirs] = [base, theirs].map(|list| channel(list, index));
                let mut merged =
                    if theirs.is_null() && base.is_null() { own.clone() } else { merge_values("", base, own, theirs) };
                (merged["index"], merged["visible"]) = (index.into(), own["visible"].clone());
                merged
            };
            channels.iter().enumerate().map(merge).collect()
        }
        _ => ours.clone(),
    }
}

fn channel(list: &Value, index: u64) -> &Value {
    let mut channels = list.as_array().into_iter().flatten().zip(0..);
    channels
        .find(|(channel, place)| channel["index"].as_u64().unwrap_or(*place) == index)
        .map_or(&Value::Null, |found| found.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scene(json: &str) -> Scene {
        Scene::from_json(json).expect("the scene is valid")
    }

    #[test]
    fn a_measurement_replaces_only_what_the_user_left_alone() {
        let rough = scene(
            r#"{"camera": {"eye": [0, 0, 1], "fov_y": 30}, "channels": [{"index": 2, "window": [0, 1], "density": 1}]}"#,
        );
        let edited = scene(
            r#"{"camera": {"eye": [0, 0, 2], "fov_y": 30}, "channels": [{"index": 0}, {"index": 2, "window": [0, 5], "density": 1}]}"#,
        );
        let exact = scene(
            r#"{"camera": {"eye": [0, 0, 3], "fov_y": 40}, "channels": [{"index": 2, "window": [1, 9], "density": 3}]}"#,
        );
        let expected = r#"{"camera": {"eye": [0, 0, 2], "fov_y": 30}, "channels": [{"index": 0}, {"index": 2, "window": [0, 5], "density": 3}]}"#;
        assert_eq!(merge(&rough, &edited, &exact), scene(expected));
    }

    #[test]
    fn what_was_measured_can_be_opened_again() {
        let answered = scene(r#"{"mode": "dvr", "channels": [{"index": 0, "window": [0, 1], "gamma": 1}]}"#);
        let edited = scene(r#"{"mode": "mip", "channels": [{"index": 0, "window": [0, 1], "gamma": 2}]}"#);
        let expected = scene(r#"{"mode": "mip", "channels": [{"index": 0, "gamma": 2}]}"#);
        assert_eq!(merge(&answered, &edited, &Scene::default()), expected);
    }
}
