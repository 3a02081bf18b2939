//! The scene of each frame of a film.

use serde_json::{Value, json};

use crate::{Error, Scene};

const FPS: f64 = 30.0;
const TURNTABLE_SECONDS: f64 = 8.0;
const MOST_FRAMES: u32 = 1_000_000;
/// Their numbers name things, so they jump at a keyframe.
const STEPPED: [&str; 6] = ["level", "samples", "show", "hide", "colormap", "version"];
/// These hold for a whole film.
const FIXED: [&str; 5] = ["size", "film", "open", "input", "name"];

/// A scene that changes over time. What it leaves open is chosen once, so nothing flickers.
#[derive(Clone, Debug)]
pub struct Film {
    /// Each with its second.
    keys: Vec<(f64, Value)>,
    frames: u32,
    fps: f64,
    turntable: f64,
    /// The number of time points that it runs through.
    played: Option<u32>,
}

impl Film {
    /// The scene must have every choice made, and its data has `times` time points.
    ///
    /// # Errors
    /// If the scene has nothing that moves, or a keyframe is not valid.
    pub fn new(scene: &Scene, times: u32) -> Result<Self, Error> {
        let asked = scene.film.clone().unwrap_or_default();
        let refuse = |problem: &str| Error::Scene(problem.into());
        let mut state = Scene { film: None, ..scene.clone() }.to_value();
        if scene.camera.eye.is_some() {
            merge(&mut state, &json!({"camera": {"azimuth": 0.0, "elevation": 0.0, "zoom": 1.0}}));
        }
        let mut keys = vec![(0.0, state.clone())];
        for (number, keyframe) in asked.keyframes.iter().enumerate() {
            let mut changes = keyframe.clone();
            let (at, last) = (changes.shift_remove("at").and_then(|at| at.as_f64()), keys[keys.len() - 1].0);
            let at = at.filter(|&at| at > last || (number == 0 && at == 0.0));
            let at = at.ok_or_else(|| refuse("each keyframe needs \"at\", in seconds, later than the one before"))?;
            let changes = Value::Object(changes);
            if let Some(key) = FIXED.into_iter().find(|key| mentions(&changes, key)) {
                return Err(refuse(&format!("keyframe {number}: \"{key}\" cannot change within a film")));
            }
            merge(&mut state, &changes);
            // Parsed and written again, so that a colour's name becomes numbers that can be blended.
            let parsed =
                Scene::from_json(&state.to_string()).map_err(|error| refuse(&format!("keyframe {number}: {error}")))?;
            state = parsed.to_value();
            keys.retain(|key| key.0 < at);
            keys.push((at, state.clone()));
        }

        let times = Some(times).filter(|&times| times > 1);
        let played =
            asked.play.then(|| times.ok_or_else(|| refuse("the data has only one time point to play"))).transpose()?;
        let fps = Some(asked.fps.unwrap_or(FPS)).filter(|fps| (0.01..=1000.0).contains(fps));
        let fps = fps.ok_or_else(|| refuse("fps must be from 0.01 to 1000"))?;
        let natural = match (keys[keys.len() - 1].0, asked.turntable, played) {
            (seconds, ..) if seconds > 0.0 => (seconds * fps).round() + 1.0,
            (_, Some(_), _) => (TURNTABLE_SECONDS * fps).ceil(),
            (.., Some(times)) => times.into(),
            _ => return Err(refuse("a film needs a turntable, keyframes, or time points to play")),
        };
        let frames = Some(asked.frames.unwrap_or(natural as u32)).filter(|frames| (1..=MOST_FRAMES).contains(frames));
        let frames = frames.ok_or_else(|| refuse(&format!("a film has 1 to {MOST_FRAMES} frames")))?;
        Ok(Self { keys, frames, fps, turntable: asked.turntable.unwrap_or(0.0), played })
    }

    /// The scene at each keyframe, so that a fault in the last need not wait for the last frame.
    pub(crate) fn keyframes(&self) -> impl Iterator<Item = Result<Scene, Error>> {
        self.keys.iter().map(|(_, state)| Scene::from_json(&state.to_string()))
    }

    /// The number of frames.
    pub fn frames(&self) -> u32 {
        self.frames
    }

    /// Frames a second.
    pub fn fps(&self) -> f64 {
        self.fps
    }

    /// The scene of one frame.
    ///
    /// # Errors
    /// If the keyframes lead through a scene that is not valid.
    pub fn frame(&self, frame: u32) -> Result<Scene, Error> {
        let second = self.keys[self.keys.len() - 1].0 * f64::from(frame) / f64::from((self.frames - 1).max(1));
        let before = self.keys.partition_point(|key| key.0 <= second).saturating_sub(1);
        let around = [before.saturating_sub(1), before, before + 1, before + 2]
            .map(|at| &self.keys[at.min(self.keys.len() - 1)]);
        let mut state = blend("", around.map(|key| &key.1), around.map(|key| key.0), second);
        // The last frame stops one step short, so that the film loops.
        let turned = self.turntable * f64::from(frame) / f64::from(self.frames);
        if let Some(azimuth) = state["camera"]["azimuth"].as_f64() {
            state["camera"]["azimuth"] = json!(azimuth + turned);
        }
        if let Some(times) = self.played {
            state["time"] = json!(u64::from(frame) * u64::from(times) / u64::from(self.frames));
        }
        Scene::from_json(&state.to_string())
    }
}

fn mentions(value: &Value, key: &str) -> bool {
    let members = value.as_object().into_iter().flatten().map(|(_, member)| member);
    value.get(key).is_some()
        || members.chain(value.as_array().into_iter().flatten()).any(|member| mentions(member, key))
}

/// Objects merge by key, and lists of objects by position.
fn merge(state: &mut Value, changes: &Value) {
    match (state, changes) {
        (Value::Object(state), Value::Object(changes)) => {
            changes.iter().for_each(|(key, change)| merge(state.entry(key).or_insert(Value::Null), change));
        }
        (Value::Array(state), Value::Array(changes)) if changes.first().is_some_and(Value::is_object) => {
            state.resize(state.len().max(changes.len()), Value::Null);
            state.iter_mut().zip(changes).for_each(|(state, change)| merge(state, change));
        }
        (state, change) => *state = change.clone(),
    }
}

/// The value at a second between the middle two of four keyframes. What cannot be blended waits for the next keyframe.
fn blend(key: &str, values: [&Value; 4], seconds: [f64; 4], second: f64) -> Value {
    let [_, from, to, _] = values;
    match (from, to) {
        _ if from == to || STEPPED.contains(&key) => from.clone(),
        (Value::Object(members), Value::Object(_)) => members
            .keys()
            .map(|key| (key.clone(), blend(key, values.map(|value| &value[key]), seconds, second)))
            .collect(),
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            (0..a.len()).map(|at| blend("", values.map(|value| &value[at]), seconds, second)).collect()
        }
        (Value::Number(a), Value::Number(_)) if key == "time" || a.is_f64() => {
            let near = |at: usize| values[at].as_f64().or(values[at.clamp(1, 2)].as_f64()).unwrap_or(0.0);
            let [start, end] = [near(1), near(2)];
            match key {
                "time" => {
                    json!((start + (end - start) * (second - seconds[1]) / (seconds[2] - seconds[1])).round() as u32)
                }
                // Magnification is seen as a ratio.
                "zoom" | "height" => json!(smooth([0, 1, 2, 3].map(|at| near(at).ln()), seconds, second).exp()),
                _ => json!(smooth([0, 1, 2, 3].map(near), seconds, second)),
            }
        }
        _ => from.clone(),
    }
}

/// A cubic with no kink at a keyframe. It never overshoots, and it starts and ends at rest.
fn smooth(values: [f64; 4], seconds: [f64; 4], second: f64) -> f64 {
    let slopes = [0, 1, 2].map(|at| (values[at + 1] - values[at]) / (seconds[at + 1] - seconds[at]));
    let tangent = |a: f64, b: f64| if a * b > 0.0 { 2.0 * a * b / (a + b) } else { 0.0 };
    let (span, rise) = (seconds[2] - seconds[1], values[2] - values[1]);
    let (t, [start, end]) = ((second - seconds[1]) / span, [0, 1].map(|at| span * tangent(slopes[at], slopes[at + 1])));
    values[1] + rise * t * t * (3.0 - 2.0 * t) + t * (1.0 - t) * (start * (1.0 - t) - end * t)
}
