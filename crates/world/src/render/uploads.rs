//! Many small writes to a buffer, sent as one.

use brickyard_paging::{Gpu, dispatch_workgroups};
use glam::UVec2;
use wgpu::{BufferUsages, util::StagingBelt};

use super::pipelines::base_shader;
use crate::{error::Result, parallel};

pub(super) const SCATTER_GROUP: u32 = 32;
/// Longer runs are split, so that no workgroup holds up the rest.
const LONGEST_RUN: usize = 1024;
const MOST_RUNS: usize = 65535;
/// More batches than this in a frame are not the usual load.
const BURST: u64 = 32;
/// One core cannot fill the bus, so large copies are shared out in pieces of this many bytes.
const PIECE: usize = 16 << 10;
/// For fewer, waking the other cores costs more than it saves.
const PIECES_WORTH_SHARING: usize = 128;

/// Writes that can be gathered on any thread.
#[derive(Default)]
pub(super) struct Writes {
    /// The address and the length of each.
    runs: Vec<[u32; 2]>,
    words: Vec<u32>,
}

impl Writes {
    pub(super) fn push(&mut self, address: u32, words: &[u32]) {
        match self.runs.last_mut() {
            Some([start, len]) if *start + *len == address && (*len as usize) < LONGEST_RUN => {
                *len += words.len() as u32
            }
            _ => self.runs.push([address, words.len() as u32]),
        }
        self.words.extend_from_slice(words);
    }
}

pub(super) struct Uploads {
    gpu: Gpu,
    layout: wgpu::BindGroupLayout,
    pipeline: wgpu::ComputePipeline,
    /// The runs, and after room for the most of them, their words.
    staging: wgpu::Buffer,
    /// Unlike `Queue::write_buffer`, it allocates nothing once it is warm.
    belt: StagingBelt,
    /// With the buffer that it writes to.
    group: Option<(wgpu::Buffer, wgpu::BindGroup)>,
    most_runs: usize,
    /// The writes of this batch: those that came one by one, and those that were gathered elsewhere.
    own: Writes,
    gathered: Vec<Writes>,
    /// The runs and the words of the latter.
    gathered_len: [usize; 2],
    /// The number of this batch. Writes within one land in no fixed order.
    pub(super) batch: u64,
    /// The batch at the last [`Self::rest`].
    rested: u64,
    pub(super) sent_bytes: u64,
}

impl Uploads {
    pub(super) fn bytes_for(budget: u64) -> u64 {
        (budget / 32).clamp(16 << 10, 4 << 20) & !3
    }

    pub(super) fn new(gpu: &Gpu, budget: u64) -> Result<Self> {
        let (layout, bytes) = (gpu.layout("scatter", [Gpu::READ_ONLY, Gpu::STORAGE]), Self::bytes_for(budget));
        Ok(Self {
            gpu: gpu.clone(),
            pipeline: base_shader().pipeline(gpu, "world::scatter", &[&layout])?,
            layout,
            staging: gpu.buffer("world uploads", bytes, BufferUsages::STORAGE | BufferUsages::COPY_DST),
            belt: StagingBelt::new(gpu.device.clone(), bytes),
            group: None,
            most_runs: (bytes as usize / 64).min(MOST_RUNS),
            own: Writes::default(),
            gathered: Vec::new(),
            gathered_len: [0; 2],
            batch: 1,
            rested: 1,
            sent_bytes: 0,
        })
    }

    /// Flushes unless this much more fits, and says whether it then does.
    fn make_room(&mut self, target: &wgpu::Buffer, runs: usize, words: usize) -> bool {
        let fits = |this: &Self| {
            let all_words = 3 * this.most_runs + this.own.words.len() + this.gathered_len[1] + words;
            this.own.runs.len() + this.gathered_len[0] + runs <= this.most_runs
                && 4 * all_words as u64 <= this.staging.size()
        };
        if !fits(self) {
            self.flush(target);
        }
        fits(self)
    }

    pub(super) fn write(&mut self, target: &wgpu::Buffer, address: u32, words: &[u32]) {
        for (run, address) in words.chunks(LONGEST_RUN).zip((address..).step_by(LONGEST_RUN)) {
            self.make_room(target, 1, run.len());
            self.own.push(address, run);
        }
    }

    pub(super) fn write_all(&mut self, target: &wgpu::Buffer, writes: Writes) {
        if self.make_room(target, writes.runs.len(), writes.words.len()) {
            self.gathered_len = [self.gathered_len[0] + writes.runs.len(), self.gathered_len[1] + writes.words.len()];
            return self.gathered.push(writes);
        }
        writes.runs.iter().fold(0, |start, &[address, len]| {
            self.write(target, address, &writes.words[start..][..len as usize]);
            start + len as usize
        });
    }

    /// Replaces all of a small buffer, before whatever is encoded next.
    pub(super) fn write_whole(&mut self, encoder: &mut wgpu::CommandEncoder, target: &wgpu::Buffer, bytes: &[u8]) {
        send(&mut self.belt, encoder, target, 0, &[bytes]);
        self.belt.finish_and_recall_on_submit(encoder);
    }

    /// Call it between frames. After a burst it lets go of the memory that the belt would otherwise keep for good.
    pub(super) fn rest(&mut self, target: &wgpu::Buffer) {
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
        let (group, first_word) = (self.bind(target), 3 * self.most_runs as u32);
        let all = || self.gathered.iter().chain([&self.own]);
        let (mut runs, mut end) = (Vec::with_capacity(self.gathered_len[0] + self.own.runs.len()), first_word);
        for &[address, len] in all().flat_map(|writes| &writes.runs) {
            runs.push([end, address, len]);
            end += len;
        }
        if !runs.is_empty() {
            let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
            let words: Vec<_> = all().map(|writes| bytemuck::cast_slice(&writes.words)).collect();
            send(&mut self.belt, &mut encoder, &self.staging, 0, &[bytemuck::cast_slice(&runs)]);
            send(&mut self.belt, &mut encoder, &self.staging, 4 * u64::from(first_word), &words);
            self.belt.finish_and_recall_on_submit(&encoder);
            dispatch_workgroups(&mut encoder, "scatter", &self.pipeline, &[&group], UVec2::new(runs.len() as u32, 1));
            self.gpu.queue.submit([encoder.finish()]);
            self.sent_bytes += 4 * (3 * runs.len() as u64 + u64::from(end - first_word));
            self.batch += 1;
        }
        self.own.runs.clear();
        self.own.words.clear();
        (self.gathered, self.gathered_len) = Default::default();
    }
}

/// Copies some parts to a buffer, one after the other.
fn send(
    belt: &mut StagingBelt,
    encoder: &mut wgpu::CommandEncoder,
    target: &wgpu::Buffer,
    offset: u64,
    parts: &[&[u8]],
) {
    let len: usize = parts.iter().map(|part| part.len()).sum();
    let Some(size) = wgpu::BufferSize::new(len as u64) else { return };
    let mut view = belt.write_buffer(encoder, target, offset, size);
    let fill = |mut target: wgpu::WriteOnly<[u8]>, mut skipped: usize| {
        for part in parts {
            let rest = part.get(skipped..).unwrap_or_default();
            let (mut filled, unfilled) = {
                let len = rest.len().min(target.len());
                target.split_at(len)
            };
            filled.copy_from_slice(&rest[..filled.len()]);
            (target, skipped) = (unfilled, skipped.saturating_sub(part.len()));
        }
    };
    let shared = if len < PIECES_WORTH_SHARING * PIECE { 0 } else { len - len % PIECE };
    let (pieces, rest) = view.slice(..).split_at(shared);
    let pieces = pieces.into_chunks::<PIECE>().0.into_iter().enumerate().collect();
    parallel::map(pieces, |(index, piece)| fill(piece.into(), index * PIECE));
    fill(rest, shared);
}
