//! How a page reads an input that is open elsewhere: in a worker, or in `brickyard serve`.
//!
//! A request is the postcard of [`VERSION`] and a [`Request`]. Its answer is that of a `Result<_, String>`.
//! This crate knows nothing of the interface, or of how the bytes travel.

#[cfg(target_family = "wasm")]
pub mod client;
pub mod host;

use std::io::{self, Write};

use brickyard::{
    glam::{DVec3, UVec3},
    source::{Grid, Metadata, Read, Reduction},
    texture::{Part, Wrap},
};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

/// Raise its first number with every change to these types.
pub const VERSION: &str = concat!("2 ", env!("CARGO_PKG_VERSION"));
/// Of what a page has to hold in one piece: a world's save, a texture that is stored whole, or a download.
pub const MOST_BYTES: u64 = 1 << 30;

/// Datasets go by their places. Scenes go as JSON.
#[derive(Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields are the arguments of `Survey`'s methods")]
pub enum Request {
    /// For all that a page is told of the input.
    Describe,
    /// For the bytes of the samples.
    Read(usize, Read),
    /// Likewise.
    Derive(usize, Read, Grid, Reduction),
    /// For an `Option<ValueRange>`.
    Bounds(usize, Read),
    /// For a scene.
    Complete {
        scene: String,
        size: [u32; 2],
        rough: bool,
    },
    Histogram {
        dataset: usize,
        time: u32,
        channel: u32,
    },
}

impl Request {
    /// As it is sent.
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(&(VERSION, self)).unwrap_or_default()
    }
}

/// The last part of a path or URL.
pub fn short_name(input: &str) -> String {
    let name = brickyard::formats::display_name(input);
    name.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or_default().into()
}

/// All that a page is told of an input, apart from its pixels.
#[derive(Serialize, Deserialize)]
struct Description {
    name: String,
    scene: String,
    /// The volumes, the image, or a mesh's textures.
    datasets: Vec<DatasetDescription>,
    geometry: Geometry,
}

#[derive(Serialize, Deserialize)]
struct DatasetDescription {
    name: String,
    /// With chunks of a size that travels well.
    metadata: Metadata,
    /// Those that are stored, for each level.
    stored_chunks: Vec<Option<UVec3>>,
    is_remote: bool,
    has_bounds: bool,
}

#[derive(Serialize, Deserialize)]
enum Geometry {
    Pixels,
    Mesh {
        vertices: ByteBuf,
        indices: ByteBuf,
        parts: Vec<Part>,
        wraps: Vec<[Wrap; 2]>,
        viewpoint: Option<[DVec3; 2]>,
    },
    /// In the save format.
    World(ByteBuf),
}

/// Bytes that stop at [`MOST_BYTES`].
#[derive(Default)]
pub struct Limited(pub Vec<u8>);

impl Write for Limited {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if (self.0.len() + bytes.len()) as u64 > MOST_BYTES {
            return Err(io::Error::other("it is larger than 1 GiB, which is the limit in a browser"));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
