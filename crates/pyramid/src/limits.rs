//! What no input may pass, so that a small file cannot ask for endless time or memory. `docs/limits.md` lists them.

const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

/// The most that there may be of something.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    /// This many are still allowed.
    pub most: u64,
    what: &'static str,
}

impl Limit {
    /// # Errors
    /// If `count` is past the limit: the cause, in words for the user.
    pub fn check(self, count: impl TryInto<u64>) -> Result<(), String> {
        if count.try_into().is_ok_and(|count| count <= self.most) { Ok(()) } else { Err(self.refusal()) }
    }

    /// What is said of an input that is past it.
    pub fn refusal(self) -> String {
        format!("it has more than the limit of {} {}", self.most, self.what)
    }
}

macro_rules! limits {
    ($($name:ident = $most:expr, $what:literal;)*) => {$(
        #[doc = concat!("The most ", $what, ".")]
        pub const $name: Limit = Limit { most: $most, what: $what };
    )*};
}

limits! {
    SIDE = 1 << 30, "voxels along an axis";
    TIMES = u32::MAX as u64, "time points";
    CHANNELS = 1 << 16, "channels";
    LEVELS = 64, "stored levels";
    PLANES = 1 << 22, "planes, frames or files";

    CHUNK_BYTES = 2 * GIB, "bytes in one chunk, tile, strip or picture";
    UNPACKED_BYTES = 1024 * GIB, "bytes in a file that is compressed as a whole";
    SURPLUS_BYTES = 16 * MIB, "unpacked bytes after its last value";

    HEADER_BYTES = 64 * MIB, "bytes in a header, a JSON document or a scene";
    NRRD_HEADER_BYTES = MIB, "bytes in an NRRD header";
    TABLE_BYTES = 256 * MIB, "bytes in a TIFF tag, OME-XML or a shard's index";
    JPEG_TABLE_BYTES = MIB, "bytes of shared JPEG tables";

    NESTING = 128, "levels of nesting";
    XML_ATTRIBUTES = 256, "attributes on one XML element";
    ZARR_CODECS = 16, "codecs in a chain";
    ZARR_GROUPS = 1 << 20, "Zarr groups and arrays";
    DICOM_ORIENTATIONS = 4096, "orientations in one DICOM series";

    GRAPH_DEPTH = 4096, "levels in its scene graph, which may go in a circle";
    GRAPH_NODES = 1 << 21, "nodes and parts in its scene graph, counted each time that they are used";
    VOX_VOXELS = 1 << 34, "placed voxels";
    MESH_BYTES = 2 * GIB, "bytes in a glTF file, or in its buffers and embedded pictures";
    MESH_VERTICES = 1 << 26, "vertices";
    MESH_TRIANGLES = 1 << 27, "stored triangles";
    DRAWN_TRIANGLES = 1 << 32, "triangles, counted each time that they are placed";
    TEXTURES = 4096, "textures";
}

/// The most bytes that are read for a chunk which decodes to so many. Indexes can name the same bytes again and again.
pub fn packed_bytes(decoded: u64) -> u64 {
    decoded.saturating_mul(64).saturating_add(MIB).min(CHUNK_BYTES.most)
}
