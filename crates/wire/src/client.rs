//! An input that is open elsewhere, as a page sees it.

use std::{
    cell::Cell,
    hash::{DefaultHasher, Hash, Hasher},
    rc::Rc,
    sync::Arc,
};

use brickyard::{
    Dataset, Error, Histogram, Input, Scene,
    source::{BoxFuture, Grid, Metadata, Read, Reduction, Samples, Source, SourceError, ValueRange},
    texture::Mesh,
    world::{self, MemoryStorage, WorldOptions},
};
use serde::de::DeserializeOwned;
use serde_bytes::ByteBuf;

use super::{DatasetDescription, Description, Geometry, Request};

/// Carries requests to a host, or to one of several that have the same input open.
pub trait Line {
    /// Requests with the same `affinity` go to the same host, which has their chunk cached.
    fn send(&self, request: Vec<u8>, affinity: u32) -> BoxFuture<'_, Result<Vec<u8>, String>>;

    /// Whether every request crosses a network.
    fn is_distant(&self) -> bool;
}

/// The host at the end of a line.
#[derive(Clone)]
pub struct Far(Rc<dyn Line>);

struct FarSource {
    far: Far,
    index: usize,
    about: DatasetDescription,
    /// What is computed knows its bounds at once, wherever it is asked.
    demo: Option<Dataset>,
    bytes_read: Cell<u64>,
}

impl Far {
    /// Gives the input's name, the scene that it came with, and the input.
    pub async fn open(line: Rc<dyn Line>, ram: u64) -> Result<(Self, String, Scene, Input), Error> {
        let far = Self(line);
        let Description { name, scene, datasets, geometry } =
            far.ask(Request::Describe, 0).await.map_err(Error::Machine)?;
        let mut sources = Vec::<(String, Arc<dyn Source>)>::new();
        for (index, about) in datasets.into_iter().enumerate() {
            let is_demo = about.name.starts_with("demo:") && matches!(geometry, Geometry::Pixels);
            let demo = if is_demo { brickyard::open(&about.name).await.ok() } else { None };
            sources.push((
                about.name.clone(),
                Arc::new(FarSource { far: far.clone(), index, about, demo, bytes_read: Cell::new(0) }),
            ));
        }
        let input = match geometry {
            Geometry::Pixels => Input::Pixels(
                sources.into_iter().map(|(name, source)| Dataset::new(&name, source)).collect::<Result<_, _>>()?,
            ),
            Geometry::Mesh { vertices, indices, parts, wraps, viewpoint } => {
                let (vertices, indices) =
                    (bytemuck::pod_collect_to_vec(&vertices), bytemuck::pod_collect_to_vec(&indices));
                let textures = sources.into_iter().map(|(_, source)| source).zip(wraps).collect();
                Input::Mesh(Mesh { vertices, indices, parts, textures, viewpoint })
            }
            Geometry::World(save) => {
                let world = world::from_storage(
                    &name,
                    Arc::new(MemoryStorage::from(save.into_vec())),
                    &WorldOptions::with_ram(ram),
                );
                Input::World(world.map_err(|error| Error::of_world(&name, error))?.into())
            }
        };
        Ok((far, name, Scene::from_json(&scene)?, input))
    }

    async fn ask<T: DeserializeOwned>(&self, request: Request, affinity: u32) -> Result<T, String> {
        postcard::from_bytes(&self.0.send(request.encode(), affinity).await?)
            .map_err(|error| format!("an answer is damaged: {error}"))?
    }

    /// As [`Survey::complete`](brickyard::Survey::complete).
    pub async fn complete(&self, scene: &Scene, size: [u32; 2], rough: bool) -> Result<Scene, Error> {
        let answer = self.ask::<String>(Request::Complete { scene: scene.to_json(), size, rough }, 0).await;
        Scene::from_json(&answer.map_err(Error::Scene)?)
    }

    /// As [`Survey::histogram`](brickyard::Survey::histogram).
    pub async fn histogram(&self, dataset: usize, time: u32, channel: u32) -> Result<Histogram, Error> {
        self.ask(Request::Histogram { dataset, time, channel }, 0).await.map_err(Error::Machine)
    }
}

impl FarSource {
    /// What has no pyramid tends to be unpacked whole, and is better left to one host.
    fn affinity(&self, read: &Read) -> u32 {
        let (chunks, mut hasher) = (&self.about.stored_chunks, DefaultHasher::new());
        let chunk = chunks.get(read.level).or(chunks.first()).copied().flatten();
        (read.level, read.time, chunk.map_or(read.region.start, |chunk| read.region.start / chunk)).hash(&mut hasher);
        if chunks.len() > 1 { hasher.finish() as u32 } else { 0 }
    }

    fn failure(&self, cause: String) -> SourceError {
        SourceError::new(&self.about.name, cause)
    }

    fn samples(
        &self,
        read: Read,
        request: impl FnOnce(Read) -> Request,
    ) -> BoxFuture<'_, Result<Samples, SourceError>> {
        let (count, affinity) = (read.region.count() as usize * read.channels.len(), self.affinity(&read));
        let request = request(read);
        Box::pin(async move {
            let bytes: ByteBuf = self.far.ask(request, affinity).await.map_err(|problem| self.failure(problem))?;
            let mut samples = Samples::zeroed(self.metadata().sample_type, count);
            if samples.as_bytes().len() != bytes.len() {
                return Err(self.failure("an answer has the wrong length".into()));
            }
            samples.as_bytes_mut().copy_from_slice(&bytes);
            self.bytes_read.set(self.bytes_read.get() + bytes.len() as u64);
            Ok(samples)
        })
    }
}

impl Source for FarSource {
    fn metadata(&self) -> &Metadata {
        &self.about.metadata
    }

    fn read(&self, read: Read) -> BoxFuture<'_, Result<Samples, SourceError>> {
        self.samples(read, |read| Request::Read(self.index, read))
    }

    fn derive(
        &self,
        grid: Grid,
        reduction: Reduction,
        read: Read,
    ) -> Option<BoxFuture<'_, Result<Samples, SourceError>>> {
        Some(self.samples(read, |read| Request::Derive(self.index, read, grid, reduction)))
    }

    fn bounds(&self, read: &Read) -> Option<ValueRange> {
        self.demo.as_ref()?.source().bounds(read)
    }

    fn fetch_bounds(&self, read: Read) -> BoxFuture<'_, Result<Option<ValueRange>, SourceError>> {
        Box::pin(async move {
            // Over a network, asking takes longer than getting an empty chunk, which compresses to nothing.
            if !self.about.has_bounds || self.demo.is_some() || self.far.0.is_distant() {
                return Ok(self.bounds(&read));
            }
            let affinity = self.affinity(&read);
            self.far.ask(Request::Bounds(self.index, read), affinity).await.map_err(|problem| self.failure(problem))
        })
    }

    fn is_remote(&self) -> bool {
        self.about.is_remote || self.far.0.is_distant()
    }

    fn bytes_read(&self) -> u64 {
        self.bytes_read.get()
    }
}
