//! Flat pictures of an image.

pub(crate) mod pass;
mod view;

use brickyard_paging::{CacheStatus, Channel, Gpu, Options, PageCache, Picture};
use brickyard_pyramid::PageKey;
use brickyard_streaming::Dataset;
use glam::DVec2;

use self::pass::Pass;
pub use self::view::ImageView;
use crate::{Content, Storage, Texture, TextureError, TextureId, TextureOptions, Textures, exact::Shot};

/// Pages are loaded for where a moving view will be in this many frames.
const FRAMES_AHEAD: f64 = 12.0;

/// Draws one image, and keeps its cache from frame to frame.
pub struct ImageRenderer {
    gpu: Gpu,
    dataset: Dataset,
    options: Options,
    pages: TextureOptions,
    paged: Option<Paged>,
}

/// A cache, and the last view that it was brought into step with.
struct Paged {
    textures: Textures,
    pass: Pass,
    view: ImageView,
}

impl ImageRenderer {
    /// Of `pages`, `textures` does not count, and `storage` only for the image's own colours.
    pub fn new(gpu: &Gpu, dataset: &Dataset, options: &Options, pages: TextureOptions) -> Self {
        Self { gpu: gpu.clone(), dataset: dataset.clone(), options: options.clone(), pages, paged: None }
    }

    /// Encodes an interactive frame into a [`TARGET_FORMAT`](brickyard_paging::TARGET_FORMAT) storage texture. It never waits.
    /// Submit the encoder before the next call.
    ///
    /// # Errors
    /// If the view is invalid, a page cannot be read, or a budget or the device falls short.
    pub fn draw(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &ImageView,
        target: &wgpu::TextureView,
    ) -> Result<CacheStatus, TextureError> {
        let (Paged { textures, pass, .. }, before) = self.prepare(view)?;
        if let Some(before) = before {
            let motion = Some(view.center - before)
                .filter(|motion| (motion * view.zoom).abs().cmplt(view.size.as_dvec2() / 2.0).all());
            let pages = plan(textures, view, motion.unwrap_or_default())?;
            textures.cache.plan(pages);
        }
        pass.encode(encoder, view, &textures.frame(view.size, target)?);
        Ok(textures.end_frame(encoder))
    }

    /// The picture with every page that it needs, which is the same at any budget.
    ///
    /// # Errors
    /// As for [`Self::draw`].
    pub async fn render(&mut self, view: &ImageView, progress: impl FnMut(f64)) -> Result<Picture, TextureError> {
        let (Paged { textures, pass, .. }, _) = self.prepare(view)?;
        let draw = |encoder: &mut _, shot: &Shot<'_>| {
            pass.encode(encoder, view, shot);
            Ok(())
        };
        Ok(textures.render((view.size, false), progress, draw).await?.0)
    }

    /// How far loading has got, and how much memory is held.
    pub fn status(&self) -> CacheStatus {
        self.paged.as_ref().map(|paged| paged.textures.status()).unwrap_or_default()
    }

    /// Its cache, from the first frame on.
    #[doc(hidden)]
    pub fn cache(&mut self) -> Option<&mut PageCache> {
        self.paged.as_mut().map(|paged| &mut paged.textures.cache)
    }

    /// If the view is a new one, it also gives the centre of the one before.
    fn prepare(&mut self, view: &ImageView) -> Result<(&mut Paged, Option<DVec2>), TextureError> {
        view.validate()?;
        let count = view.channels.len();
        let content = |together: &[Channel]| {
            Content::Channels(together.iter().map(|channel| (channel.index, channel.window)).collect())
        };
        let contents: Vec<_> =
            if count == 0 { vec![Content::Color] } else { view.channels.chunks(4).map(content).collect() };
        let set = |texture: &mut Texture, content: &Content| {
            (texture.content, texture.time, texture.filter) = (content.clone(), view.time, view.filter)
        };
        // The old cache goes before the new one comes, so that the budget holds.
        let (mut paged, is_new) = match self.paged.take().filter(|paged| paged.view.channels.len() == count) {
            Some(kept) => (kept, false),
            None => {
                let mut pages = self.pages;
                if count > 0 {
                    pages.storage = Storage::Channels(count as u32, self.dataset.metadata().sample_type);
                }
                let mut all = vec![Texture::new(self.dataset.clone()); contents.len()];
                all.iter_mut().zip(&contents).for_each(|(texture, content)| set(texture, content));
                let textures = Textures::of_all(&self.gpu, &self.options, pages, all)?;
                (Paged { pass: Pass::new(&textures, count)?, textures, view: view.clone() }, true)
            }
        };
        let before = (is_new || paged.view != *view).then(|| std::mem::replace(&mut paged.view, view.clone()));
        if before.as_ref().is_some_and(|old| {
            is_new || (&old.channels, old.time, old.filter) != (&view.channels, view.time, view.filter)
        }) {
            (0..)
                .zip(&contents)
                .try_for_each(|(id, content)| paged.textures.update(TextureId(id), |texture| set(texture, content)))?;
            paged.pass.set_ramps(&view.channels);
        }
        before.iter().for_each(|_| paged.textures.view_changed());
        Ok((self.paged.insert(paged), before.map(|before| before.center)))
    }
}

/// The pages in view, and less urgently those that its `motion` in a frame is heading for.
fn plan(textures: &Textures, view: &ImageView, motion: DVec2) -> Result<Vec<(PageKey, u32)>, TextureError> {
    let (half, entry) = (view.size.as_dvec2() / view.zoom.abs() / 2.0, textures.entry(TextureId(0))?);
    let lod = f64::from(textures.status().coarsening) - view.zoom.abs().min_element().log2();
    let count = entry.layer.pyramid.true_levels().len();
    let finest = (1..count).take_while(|&level| entry.lod(level) <= lod + 1e-3).count();
    let levels = finest..(finest + 1 + usize::from(lod > entry.lod(finest) + 1e-3)).min(count);
    let (lead, mut pages) = ((motion * FRAMES_AHEAD).clamp(-half, half), Vec::new());
    for level in levels {
        let shown = entry.pages_between(level, [view.center - half, view.center + half - 1e-3]);
        let ahead = entry.pages_between(
            level,
            [view.center - half + lead.min(DVec2::ZERO), view.center + half - 1e-3 + lead.max(DVec2::ZERO)],
        );
        let urgency = |at: glam::UVec3| if at.cmpge(shown.start).all() && at.cmplt(shown.end).all() { 256 } else { 0 };
        // What would crowd the cache is left to the feedback, which knows how to coarsen.
        if ahead.count() * textures.layers().count() as u64 <= u64::from(textures.cache.slots()) / 2 {
            let keys = textures.layers().flat_map(|layer| {
                ahead.positions().map(move |position| PageKey { layer, level: level as u8, position })
            });
            pages.extend(keys.map(|key| (key, urgency(key.position))));
        }
    }
    Ok(pages)
}
