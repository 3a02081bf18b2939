//! Painted tiles in a file.

use std::io::{self, Read as _, Write as _};

use brickyard_pyramid::{Reduction, Region, StoredLevel};
use glam::UVec3;
use lz4_flex::frame::{FrameDecoder, FrameEncoder, FrameInfo};

use super::{Edited, TILE, Tiles};

const MAGIC: [u8; 4] = *b"BYPT";
const VERSION: u32 = 1;

impl Edited {
    fn header(&self) -> [u32; 3] {
        [self.metadata.extent().x, self.metadata.extent().y, (self.series.reduction == Reduction::PackedSrgb).into()]
    }

    /// As `docs/textures.md` describes it.
    pub(crate) fn save(&self, mut writer: impl io::Write) -> io::Result<()> {
        writer.write_all(&[MAGIC, VERSION.to_le_bytes()].concat())?;
        let (mut frame, tiles) =
            (FrameEncoder::with_frame_info(FrameInfo::new().content_checksum(true), writer), self.tiles.read());
        let [width, height, is_color] = self.header();
        frame.write_all([width, height, is_color, tiles.len() as u32].map(u32::to_le_bytes).as_flattened())?;
        for (&(level, position), texels) in tiles.iter() {
            frame.write_all([level as u32, position.x, position.y].map(u32::to_le_bytes).as_flattened())?;
            frame.write_all(bytemuck::cast_slice(texels))?;
        }
        frame.finish()?.flush()
    }

    /// Replaces all that is painted, or else nothing.
    pub(crate) fn load(&self, mut reader: impl io::Read) -> io::Result<()> {
        fn words<const N: usize>(reader: &mut impl io::Read) -> io::Result<[u32; N]> {
            let mut bytes = [[0; 4]; N];
            reader.read_exact(bytes.as_flattened_mut()).map(|()| bytes.map(u32::from_le_bytes))
        }
        let require =
            |holds: bool, problem: &str| holds.then_some(()).ok_or_else(|| io::Error::other(problem.to_string()));
        let [magic, version] = words(&mut reader)?;
        require(magic.to_le_bytes() == MAGIC, "it is not a file of painted texels")?;
        require(version == VERSION, "it needs a later brickyard")?;
        let mut frame = FrameDecoder::new(reader);
        let [header @ .., count] = words::<4>(&mut frame)?;
        require(header == self.header(), "it was painted on a texture of another size or kind")?;
        self.check_room(count.into()).map_err(io::Error::other)?;
        let mut tiles = Tiles::default();
        for _ in 0..count {
            let [level, x, y] = words(&mut frame)?;
            let (level, position) = (level as usize, UVec3::new(x, y, 0));
            let is_inside = |own: &StoredLevel| position.cmplt(Region::whole(own.extent).tiles(TILE).end).all();
            require(self.metadata.levels.get(level).is_some_and(is_inside), "a tile lies outside the texture")?;
            let mut texels = vec![0; self.tile(level, position).count() as usize];
            frame.read_exact(bytemuck::cast_slice_mut(&mut texels))?;
            tiles.insert((level, position), texels);
        }
        // Only the end has the checksum.
        require(frame.read(&mut [0])? == 0, "it goes on past its last tile")?;
        *self.tiles.write() = tiles;
        Ok(())
    }
}
