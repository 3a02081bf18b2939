//! The kinds of lighting that every renderer offers.

use serde::{Deserialize, Serialize};

/// How a picture is lit. Projections and slices never are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Lighting {
    /// Colours are the windowed values, or those of a world's palette.
    None,
    /// By lamps that move with the camera. A world has the sun's shadows, sky light, fog and glow, and is all matte.
    #[default]
    #[serde(alias = "sun")]
    Shaded,
    /// With soft shadows and ambient occlusion, and in a world point lights, metal and glass. It is noisy until many
    /// samples add up.
    Presentation,
}
