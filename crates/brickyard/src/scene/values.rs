//! The values in a scene that have more than one spelling, or a fixed set of them.

use std::str::FromStr;

use glam::{DAffine3, DMat4};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};
use serde_json::Value;

use crate::ColorMap;

const COLOR_MAPS: [(&str, colorous::Gradient); 9] = [
    ("viridis", colorous::VIRIDIS),
    ("magma", colorous::MAGMA),
    ("inferno", colorous::INFERNO),
    ("plasma", colorous::PLASMA),
    ("cividis", colorous::CIVIDIS),
    ("turbo", colorous::TURBO),
    ("cubehelix", colorous::CUBEHELIX),
    ("spectral", colorous::SPECTRAL),
    ("redblue", colorous::RED_BLUE),
];

/// An axis of physical space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Axis {
    X,
    Y,
    Z,
}

/// A side of an anatomical subject, or of a stack as its slices look on a screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Side {
    Left,
    Right,
    Front,
    Back,
    Top,
    Bottom,
}

/// How a camera projects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lens {
    /// Rays spread from the eye.
    Perspective,
    /// Rays are parallel.
    Orthographic,
}

/// Whether there is a scale bar, or how long it is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected true, false or a length")]
pub enum ScaleBar {
    /// Of a round length.
    Shown(bool),
    /// In physical units.
    Length(f64),
}

impl Default for ScaleBar {
    fn default() -> Self {
        Self::Shown(false)
    }
}

/// Display red, green, blue and alpha, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Color(pub [f32; 4]);

impl Color {
    pub(crate) fn opaque([red, green, blue]: [f32; 3]) -> Self {
        Self([red, green, blue, 1.0])
    }

    pub(crate) fn rgb(self) -> [f32; 3] {
        [self.0[0], self.0[1], self.0[2]]
    }
}

impl FromStr for Color {
    type Err = String;

    /// As CSS writes colours, except that `green` is full green, as it is on a microscope.
    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = csscolorparser::parse(if text.eq_ignore_ascii_case("green") { "lime" } else { text });
        parsed
            .map(|color| Self(color.to_array()))
            .map_err(|_| format!("expected a colour such as magenta or #ff8000, not \"{text}\""))
    }
}

impl Serialize for Color {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0[..if self.0[3] == 1.0 { 3 } else { 4 }].serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Color {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        match (value.as_str(), Vec::<f32>::deserialize(&value).as_deref()) {
            (Some(text), _) => text.parse().map_err(D::Error::custom),
            (_, Ok(&[red, green, blue])) => Ok(Self([red, green, blue, 1.0])),
            (_, Ok(&[red, green, blue, alpha])) => Ok(Self([red, green, blue, alpha])),
            _ => Err(D::Error::custom(format!("expected a colour's name, or 3 or 4 numbers from 0 to 1, not {value}"))),
        }
    }
}

/// A colour map, by name or as a list of colours.
#[derive(Clone, Debug, PartialEq)]
pub struct SceneColorMap(pub ColorMap);

impl SceneColorMap {
    /// Those that are known. Each can be reversed by adding `_r`.
    pub fn names() -> impl Iterator<Item = &'static str> {
        std::iter::once("gray").chain(COLOR_MAPS.map(|map| map.0))
    }
}

impl FromStr for SceneColorMap {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.to_lowercase();
        let (plain, reversed) = name.strip_suffix("_r").map_or((name.as_str(), false), |plain| (plain, true));
        let mut colors: Vec<_> = match COLOR_MAPS.iter().find(|(known, _)| *known == plain) {
            Some((_, map)) => {
                (0..256).map(|at| map.eval_rational(at, 256).as_array().map(|part| f32::from(part) / 255.0)).collect()
            }
            None if matches!(plain, "gray" | "grey") => vec![[0.0; 3], [1.0; 3]],
            None => {
                return Err(format!(
                    "expected {}, or one of them with _r, not \"{text}\"",
                    Self::names().collect::<Vec<_>>().join(", ")
                ));
            }
        };
        if reversed {
            colors.reverse();
        }
        Ok(Self(ColorMap { name: Some(name), colors: colors.into() }))
    }
}

impl Serialize for SceneColorMap {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0.name {
            Some(name) => name.serialize(serializer),
            None => self.0.colors[..].serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for SceneColorMap {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(name) => name.parse().map_err(D::Error::custom),
            list => {
                let colors = Vec::<Color>::deserialize(list).map_err(D::Error::custom)?;
                Ok(Self(ColorMap { name: None, colors: colors.into_iter().map(Color::rgb).collect() }))
            }
        }
    }
}

/// The id of a label. A negative one is its low 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct LabelId(pub u64);

impl FromStr for LabelId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let id = text.trim().parse().or_else(|_| text.trim().parse().map(i64::cast_unsigned));
        id.map(Self).map_err(|_| format!("expected a whole number of up to 64 bits, not {text}"))
    }
}

impl<'de> Deserialize<'de> for LabelId {
    /// Also from text, since JavaScript rounds large numbers.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text) => text.parse(),
            other => other.to_string().parse(),
        }
        .map_err(D::Error::custom)
    }
}

/// An affine transform, written as three or four rows of four numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform(pub DAffine3);

impl Serialize for Transform {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        DMat4::from(self.0).transpose().to_cols_array_2d()[..3].serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Transform {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const LAST: [f64; 4] = [0.0, 0.0, 0.0, 1.0];
        match Vec::<[f64; 4]>::deserialize(deserializer)?[..] {
            [x, y, z] | [x, y, z, LAST] => {
                Ok(Self(DAffine3::from_mat4(DMat4::from_cols_array_2d(&[x, y, z, LAST]).transpose())))
            }
            _ => Err(D::Error::custom("expected three rows of four numbers, and at most [0, 0, 0, 1] after them")),
        }
    }
}

pub(super) mod level {
    use super::*;
    use crate::Detail;

    pub fn serialize<S: Serializer>(detail: &Detail, serializer: S) -> Result<S::Ok, S::Error> {
        match detail {
            Detail::Auto => "auto".serialize(serializer),
            Detail::Level(level) => level.serialize(serializer),
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Detail, D::Error> {
        let value = Value::deserialize(deserializer)?;
        match value.as_f64() {
            Some(number) if number >= 0.0 && number.fract() == 0.0 => Ok(Detail::Level(number as u32)),
            _ if value == "auto" || value.is_null() => Ok(Detail::Auto),
            _ => Err(D::Error::custom(format!("expected \"auto\" or a whole number from 0, not {value}"))),
        }
    }
}
