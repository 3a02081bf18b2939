//! Many small writes to a buffer, sent as one.
//!
//! A batch is made of pieces that stand alone, so that many threads can fill one straight in the driver's memory.

use brickyard_paging::{Gpu, dispatch_workgroups};
use glam::UVec2;
use parking_lot::Mutex;
use wgpu::{BufferSize, BufferUsages, WriteOnly, util::StagingBelt};

use super::pipelines::base_shader;
use crate::{error::Result, parallel};

pub(super) const PIECE_WORDS: usize = 1024;
const PIECE_BYTES: usize = 4 * PIECE_WORDS;
/// More batches than this in a frame are not the usual load.
const BURST: u64 = 32;

/// The place of a piece in a batch.
type Room<'a> = WriteOnly<'a, [u8; PIECE_BYTES]>;

/// As `shader/scatter.wgsl` reads it.
struct Piece {
    words: [u32; PIECE_WORDS],
    /// The words that are free lie between these.
    data_end: usize,
    runs_start: usize,
}

impl Piece {
    const EMPTY: Self = Self { words: [0; PIECE_WORDS], data_end: 1, runs_start: PIECE_WORDS };

    /// Takes as many words as fit off the front, and says whether that was all of them.
    fn take(&mut self, address: &mut u32, words: &mut &[u32]) -> bool {
        let (taken, rest) = words.split_at(words.len().min((self.runs_start - self.data_end).saturating_sub(2)));
        if !taken.is_empty() {
            self.runs_start -= 2;
            self.words[self.runs_start..][..2].copy_from_slice(&[*address, (self.data_end | taken.len() << 16) as u32]);
            self.words[self.data_end..][..taken.len()].copy_from_slice(taken);
            self.data_end += taken.len();
        }
        (*address, *words) = (*address + taken.len() as u32, rest);
        rest.is_empty()
    }

    fn is_empty(&self) -> bool {
        self.runs_start == PIECE_WORDS
    }

    fn empty_into(&mut self, mut room: WriteOnly<[u8]>) {
        self.words[0] = self.runs_start as u32;
        room.copy_from_slice(bytemuck::cast_slice(&self.words));
        (self.data_end, self.runs_start) = (Self::EMPTY.data_end, Self::EMPTY.runs_start);
    }
}

/// One thread's way into a [shared](Uploads::share) batch.
pub(super) struct Writer<'a, 'b> {
    piece: Piece,
    room: Option<Room<'b>>,
    free: &'a Mutex<std::vec::IntoIter<Room<'b>>>,
}

impl Writer<'_, '_> {
    /// Says whether there was room for all of it.
    pub(super) fn write(&mut self, mut address: u32, mut words: &[u32]) -> bool {
        while self.room.is_none() || !self.piece.take(&mut address, &mut words) {
            self.finish();
            self.room = self.free.lock().next();
            if self.room.is_none() {
                return false;
            }
        }
        true
    }

    fn finish(&mut self) {
        self.room.take().into_iter().for_each(|room| self.piece.empty_into(room.into()));
    }
}

/// Mapped memory, of which so many pieces are filled.
struct Batch {
    view: wgpu::BufferViewMut,
    buffer: wgpu::Buffer,
    pieces: usize,
}

pub(super) struct Uploads {
    gpu: Gpu,
    layout: wgpu::BindGroupLayout,
    pipeline: wgpu::ComputePipeline,
    staging: wgpu::Buffer,
    open: Option<Batch>,
    piece: Box<Piece>,
    /// Unlike `Queue::write_buffer`, they allocate nothing once they are warm. Each chunk of the first is one batch.
    belt: StagingBelt,
    small_belt: StagingBelt,
    /// With the buffer that it writes to.
    group: Option<(wgpu::Buffer, wgpu::BindGroup)>,
    /// The number of this batch. Writes within one land in no fixed order.
    pub(super) batch: u64,
    /// The batch at the last [`Self::rest`].
    rested: u64,
    pub(super) sent_bytes: u64,
}

impl Uploads {
    pub(super) fn bytes_for(budget: u64) -> u64 {
        (budget / 32 / PIECE_BYTES as u64).clamp(4, 2048) * PIECE_BYTES as u64
    }

    pub(super) fn new(gpu: &Gpu, budget: u64) -> Result<Self> {
        let (layout, bytes) = (gpu.layout("scatter", [Gpu::READ_ONLY, Gpu::STORAGE]), Self::bytes_for(budget));
        Ok(Self {
            gpu: gpu.clone(),
            pipeline: base_shader().pipeline(gpu, "world::scatter", &[&layout])?,
            layout,
            staging: gpu.buffer("world uploads", bytes, BufferUsages::STORAGE | BufferUsages::COPY_DST),
            open: None,
            piece: Box::new(Piece::EMPTY),
            belt: StagingBelt::new(gpu.device.clone(), bytes),
            small_belt: StagingBelt::new(gpu.device.clone(), PIECE_BYTES as u64),
            group: None,
            batch: 1,
            rested: 1,
            sent_bytes: 0,
        })
    }

    /// `None` if the device is lost, which the host hears of from wgpu.
    fn take_batch(&mut self) -> Option<Batch> {
        self.open.take().or_else(|| {
            let whole = self.belt.allocate(BufferSize::new(self.staging.size())?, BufferSize::MIN);
            Some(Batch { view: whole.get_mapped_range_mut().ok()?, buffer: whole.buffer().clone(), pieces: 0 })
        })
    }

    pub(super) fn write(&mut self, target: &wgpu::Buffer, mut address: u32, mut words: &[u32]) {
        while !self.piece.take(&mut address, &mut words) {
            self.close_piece(target);
        }
    }

    fn close_piece(&mut self, target: &wgpu::Buffer) {
        let Some(mut batch) = self.take_batch() else { return *self.piece = Piece::EMPTY };
        self.piece.empty_into(batch.view.slice(batch.pieces * PIECE_BYTES..(batch.pieces + 1) * PIECE_BYTES));
        batch.pieces += 1;
        if batch.pieces * PIECE_BYTES == batch.view.len() { self.send(target, batch) } else { self.open = Some(batch) }
    }

    /// Sends one batch of its own, which tasks fill on every core.
    pub(super) fn share<T: Send, R: Send>(
        &mut self,
        target: &wgpu::Buffer,
        tasks: Vec<T>,
        work: impl Fn(T, &mut Writer) -> R + Sync,
    ) -> Vec<R> {
        self.flush(target);
        let Some(mut batch) = self.take_batch() else { return Vec::new() };
        let rooms: Vec<Room> = batch.view.slice(..).into_chunks().0.into_iter().collect();
        let (all, free) = (rooms.len(), Mutex::new(rooms.into_iter()));
        let results = parallel::map(tasks, |task| {
            let mut writer = Writer { piece: Piece::EMPTY, room: None, free: &free };
            let result = work(task, &mut writer);
            writer.finish();
            result
        });
        batch.pieces = all - free.into_inner().len();
        self.send(target, batch);
        results
    }

    /// Replaces all of a small buffer, before whatever is encoded next.
    pub(super) fn write_whole(&mut self, encoder: &mut wgpu::CommandEncoder, target: &wgpu::Buffer, bytes: &[u8]) {
        let Some(size) = BufferSize::new(bytes.len() as u64) else { return };
        // The belt's own `write_buffer` panics on a lost device.
        let room = self.small_belt.allocate(size, BufferSize::MIN);
        let Ok(()) = room.get_mapped_range_mut().map(|mut view| view.copy_from_slice(bytes)) else { return };
        encoder.copy_buffer_to_buffer(room.buffer(), room.offset(), target, 0, size.get());
        self.small_belt.finish_and_recall_on_submit(encoder);
    }

    /// Call it between frames. After a burst it lets go of the memory that the belt would otherwise keep for good.
    pub(super) fn rest(&mut self, target: &wgpu::Buffer) {
        self.flush(target);
        if self.batch - std::mem::replace(&mut self.rested, self.batch) > BURST {
            self.belt = StagingBelt::new(self.gpu.device.clone(), self.staging.size());
        }
        self.bind(target);
    }

    /// A group is kept, as making one can allocate, but not for a buffer that has been replaced.
    pub(super) fn bind(&mut self, target: &wgpu::Buffer) -> wgpu::BindGroup {
        match &self.group {
            Some((bound, group)) if bound == target => group.clone(),
            _ => {
                let group = self.gpu.bind(&self.layout, [self.staging.as_entire_binding(), target.as_entire_binding()]);
                self.group.insert((target.clone(), group)).1.clone()
            }
        }
    }

    pub(super) fn flush(&mut self, target: &wgpu::Buffer) {
        if !self.piece.is_empty() {
            self.close_piece(target);
        }
        self.open.take().into_iter().for_each(|batch| self.send(target, batch));
    }

    fn send(&mut self, target: &wgpu::Buffer, Batch { view, buffer, pieces }: Batch) {
        drop(view);
        let (group, bytes) = (self.bind(target), (pieces * PIECE_BYTES) as u64);
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(&buffer, 0, &self.staging, 0, bytes);
        self.belt.finish_and_recall_on_submit(&encoder);
        dispatch_workgroups(&mut encoder, "scatter", &self.pipeline, &[&group], UVec2::new(pieces as u32, 1));
        self.gpu.queue.submit([encoder.finish()]);
        self.sent_bytes += bytes;
        self.batch += 1;
    }
}
