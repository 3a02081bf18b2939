//! Takes pages from requests to slots.

use brickyard_pyramid::{LayerId, PageKey, Region};
use brickyard_residency::{Admission, Batch, Feedback};
use brickyard_streaming::Page;
use glam::Vec4;

use super::PageCache;
use crate::{PagingError, Shown};

/// The bytes that a frame uploads and the loads that it starts while the view moves, when a long frame would show.
const IN_MOTION: (u64, usize) = (8 << 20, 256);

impl PageCache {
    /// Says that a page's contents have changed. The next frame shows `page` or, without one, asks for it again.
    ///
    /// # Errors
    /// If the device is out of memory.
    pub fn replace(&mut self, key: PageKey, page: Option<Page>) -> Result<(), PagingError> {
        self.residency.forget(key, page.is_some(), &self.layers);
        self.cancel();
        page.map_or(Ok(()), |page| self.admit(key, page))?;
        // With no load to cancel, a page that found no room would wait for ever.
        self.waiting.retain(|(waiting, _)| *waiting != key);
        Ok(())
    }

    /// For an interactive frame: acts on the feedback that has arrived, and uploads a bounded number of pages.
    /// It never waits.
    ///
    /// # Errors
    /// If a page cannot be read, or the device fails.
    pub fn stream(&mut self) -> Result<(), PagingError> {
        self.gpu.poll()?;
        while let Some(feedback) = self.reports.try_next()? {
            self.residency.observe(&feedback, &self.layers);
        }
        let (most_bytes, most_loads) = if self.moves { IN_MOTION } else { (u64::MAX, usize::MAX) };
        self.cancel();
        for (key, page) in std::mem::take(&mut self.waiting) {
            self.admit(key, page)?;
        }
        while self.uploaded_bytes < self.plan.upload_bytes.min(most_bytes)
            && let Some((key, page)) = self.loader.try_next().transpose()?
        {
            self.admit(key, page)?;
        }
        // Before new loads take the cores that copy.
        self.uploads.flush((&self.gpu, &self.plan, &self.atlas))?;
        self.start_loads(most_loads);
        Ok(())
    }

    /// For an exact picture: the report on the frame just submitted.
    ///
    /// # Errors
    /// If the device fails.
    pub async fn feedback(&mut self) -> Result<Feedback, PagingError> {
        self.gpu.wait()?;
        let mut last = Feedback::default();
        while let Some(feedback) = self.reports.next().await? {
            last = feedback;
        }
        Ok(last)
    }

    /// For an exact picture: loads as many of the requested pages as fit, least in [`order`](Batch::new) first.
    /// Takes the frame's [lookahead](Batch::next_lookahead), and gives the next one's.
    ///
    /// # Errors
    /// If a page cannot be read, or the device fails.
    pub async fn serve<K: Ord>(
        &mut self,
        feedback: &Feedback,
        lookahead: u32,
        volumes: &[Vec<LayerId>],
        order: impl Fn(usize, u8, Region) -> K,
    ) -> Result<u32, PagingError> {
        let mut batch = Batch::new(&mut self.residency, feedback, volumes, order, &self.layers);
        self.cancel();
        loop {
            while self.loader.running() < self.loader.capacity()
                && let Some(key) = batch.next_load(&mut self.residency, self.loader.running(), &self.layers)
            {
                self.start(key);
            }
            let Some((key, page)) = self.loader.next().await.transpose()? else {
                // Their palettes found no room, so the next batch must hold only what rays are stopped at.
                let is_crowded = self.waiting.drain(..).count() > 0;
                return Ok(if is_crowded { 0 } else { batch.next_lookahead(&self.residency, lookahead) });
            };
            self.admit(key, page)?;
            // On the CPU a submission costs nothing, and fresh staging memory costs more than the copy.
            if self.uploaded_bytes >= self.plan.upload_bytes / if self.plan.is_padded { 8 } else { 1 } {
                // Staging memory is only given back once its copies are done.
                self.gpu.finish().await?;
                self.gpu.queue.submit([]);
                self.uploaded_bytes = 0;
            }
        }
    }

    fn cancel(&mut self) {
        for key in self.residency.take_cancelled() {
            self.loader.cancel(key);
            self.waiting.retain(|(waiting, _)| *waiting != key);
        }
    }

    fn start_loads(&mut self, mut left: usize) {
        while left > 0
            && self.loader.running() + self.waiting.len() < self.loader.capacity()
            && let Some(key) = self.residency.next_load(&self.layers)
        {
            left -= 1;
            self.start(key);
        }
    }

    fn start(&mut self, key: PageKey) {
        if let Some(Shown { layer, threshold }) = self.layers.shown.get(&key.layer) {
            self.loader.start(key, layer, if self.residency.is_floor(key) { Vec4::MIN } else { *threshold });
        }
    }

    fn admit(&mut self, key: PageKey, page: Page) -> Result<(), PagingError> {
        let colors = page.data.as_ref().map_or(0, |data| data.palette.len());
        let mut room = (colors > 0).then(|| self.palettes.reserve(colors, &mut self.residency)).flatten();
        let admission = match colors > 0 && room.is_none() {
            true => Admission::Wait,
            false => self.residency.admit(key, page.bounds, page.data.is_some(), &self.layers),
        };
        self.loaded += u64::from(admission != Admission::Wait);
        match (admission, page) {
            (Admission::Wait, page) => self.waiting.push_back((key, page)),
            (Admission::Upload(slot), Page { data: Some(mut data), .. }) => {
                if slot.0 >= self.atlas.slots() {
                    self.atlas.grow(&self.gpu, &self.plan, slot.0 + 1)?;
                    self.bind_group = None;
                }
                self.uploaded_bytes += data.texels.as_bytes().len() as u64;
                self.palettes.vacate(slot);
                if let Some(room) = room.take() {
                    self.palettes.upload(&self.gpu, slot, room, std::mem::take(&mut data.palette));
                }
                self.uploads.add((&self.gpu, &self.plan, &self.atlas), slot, data)?;
            }
            _ => {}
        }
        room.into_iter().for_each(|unused| self.palettes.release(unused));
        Ok(())
    }
}
