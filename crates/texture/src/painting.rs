//! Changing writable textures.

use std::{io, sync::Arc};

use brickyard_pyramid::{PageKey, Region, srgb};
use glam::{UVec2, Vec4};

use crate::{
    Content, TextureError, TextureId, Textures,
    edits::Edited,
    require,
    sources::{premultiply, rectangle, unpremultiply},
};

/// Up to this many changed pages are brought in at once, whether they were resident or not.
const FEW_PAGES: usize = 64;

impl Textures {
    /// Changes the texels of a rectangle. `change` takes a position and its value, which for colour is sRGB with plain
    /// alpha. The next frame shows the result on every level.
    ///
    /// # Errors
    /// If the texture is not writable, the rectangle leaves it, it cannot be read, or the RAM budget would be exceeded.
    /// Then nothing changes.
    pub async fn paint(
        &mut self,
        id: TextureId,
        corner: [u32; 2],
        size: [u32; 2],
        mut change: impl FnMut([u32; 2], [u8; 4]) -> [u8; 4],
    ) -> Result<(), TextureError> {
        let is_color = self.entry(id)?.texture.content == Content::Color;
        self.change(id, corner, size, |at, stored| {
            let old = if is_color { unpremultiply(stored) } else { stored };
            match change(at.into(), old) {
                // The way there and back may round.
                new if new == old => stored,
                new if is_color => premultiply(new),
                new => new,
            }
        })
        .await
    }

    /// Lays a picture over a colour texture, in linear light. `rgba` is sRGB with plain alpha, row by row.
    ///
    /// # Errors
    /// As for [`Self::paint`].
    pub async fn decal(
        &mut self,
        id: TextureId,
        corner: [u32; 2],
        size: [u32; 2],
        rgba: &[u8],
    ) -> Result<(), TextureError> {
        require(self.entry(id)?.texture.content == Content::Color, "only a colour texture takes a decal")?;
        let own = rectangle(UVec2::ZERO, size.into());
        require(
            own.count().checked_mul(4) == Some(rgba.len() as u64),
            "a decal needs four bytes for each of its texels",
        )?;
        self.change(id, corner, size, |at, under| {
            let over = rgba.as_chunks::<4>().0[own.index_of((at - UVec2::from(corner)).extend(0))];
            let (alpha, clear) = (u32::from(over[3]), u32::from(u8::MAX - over[3]));
            let light =
                |part: usize| (srgb::light_of(over[part]) * alpha + srgb::light_of(under[part]) * clear + 127) / 255;
            let [red, green, blue] = [0, 1, 2].map(|part| srgb::value_of(light(part)));
            [red, green, blue, (alpha + (u32::from(under[3]) * clear + 127) / 255) as u8]
        })
        .await
    }

    /// Writes all that has been painted on a texture, and nothing else.
    ///
    /// # Errors
    /// If the texture is not writable, or the writer fails.
    pub fn save(&self, id: TextureId, writer: impl io::Write) -> io::Result<()> {
        self.edited(id).map_err(io::Error::other)?.save(writer)
    }

    /// Replaces what is painted on a texture by what was [saved](Self::save) from one like it.
    ///
    /// # Errors
    /// If the file is damaged, is for another size of texture, or exceeds the RAM budget. Then nothing changes.
    pub fn load(&mut self, id: TextureId, reader: impl io::Read) -> io::Result<()> {
        self.edited(id).map_err(io::Error::other)?.load(reader)?;
        self.reload(id).map_err(io::Error::other)
    }

    fn edited(&self, id: TextureId) -> Result<Arc<Edited>, TextureError> {
        self.entry(id)?.edited.clone().ok_or_else(|| TextureError::Invalid("this texture is not writable".into()))
    }

    async fn change(
        &mut self,
        id: TextureId,
        corner: [u32; 2],
        size: [u32; 2],
        mut change: impl FnMut(UVec2, [u8; 4]) -> [u8; 4],
    ) -> Result<(), TextureError> {
        let (edited, entry) = (self.edited(id)?, self.entry(id)?);
        let (region, layer) = (entry.rectangle(corner, size)?, entry.layer.clone());
        if region.count() == 0 {
            return Ok(());
        }
        let changed =
            edited.paint(region, |at, texel| u32::from_ne_bytes(change(at.truncate(), texel.to_ne_bytes()))).await?;
        let keys: Vec<PageKey> = changed
            .into_iter()
            .enumerate()
            .flat_map(|(level, texels): (usize, Region)| entry.pages_storing(level, texels))
            .collect();
        let is_due = |key: &PageKey| keys.len() <= FEW_PAGES || self.cache.is_resident(*key);
        let due: Vec<_> = keys.iter().copied().filter(is_due).collect();
        // All are forgotten before anything is awaited, so that none is stale if this is cancelled or fails.
        keys.iter().try_for_each(|&key| self.cache.replace(key, None))?;
        for key in due {
            self.cache.replace(key, layer.load(key.level, key.position, Vec4::MIN).await.ok())?;
        }
        Ok(())
    }
}
