//! Answers a page's requests about one input. It opens nothing that a request names.

use brickyard::{
    Dataset, Error, Input, Options, Scene, Survey,
    glam::UVec3,
    source::{Grid, Metadata, Read, Reduction, Region, Series, SourceError},
};
use serde::Serialize;
use serde_bytes::{ByteBuf, Bytes};

use super::{DatasetDescription, Description, Geometry, Limited, MOST_BYTES, Request, VERSION, short_name};

/// An open input.
pub struct Host {
    name: String,
    description: Vec<u8>,
    datasets: Vec<Dataset>,
    /// A mesh has none.
    survey: Option<Survey>,
}

/// Whole planes, or whole pictures, would be sent for the sake of one page.
fn rechunked(metadata: &Metadata) -> Metadata {
    let mut metadata = metadata.clone();
    let (usual, most) =
        if metadata.extent().z == 1 { (UVec3::new(512, 512, 1), 1024) } else { (UVec3::splat(64), 128) };
    metadata.decoded_bytes = 0;
    for level in &mut metadata.levels {
        let suits = |chunk: UVec3| chunk.max_element() <= most && chunk.cmpge((usual / 8).min(level.extent)).all();
        level.chunk =
            level.chunk.map_or((usual.z == 1).then_some(usual), |chunk| Some(if suits(chunk) { chunk } else { usual }));
    }
    metadata
}

fn encode(answer: Result<impl Serialize, String>) -> Vec<u8> {
    postcard::to_stdvec(&answer).unwrap_or_default()
}

impl Host {
    /// Of `name`, and of the scene's inputs, a page is told only the last part.
    pub async fn new(name: &str, input: Input, scene: &Scene, options: &Options) -> Result<Self, Error> {
        let (datasets, geometry) = match input {
            Input::Pixels(datasets) => (datasets, Geometry::Pixels),
            Input::Mesh(mesh) => {
                let datasets = mesh
                    .textures
                    .iter()
                    .map(|(source, _)| Dataset::new(name, source.clone()))
                    .collect::<Result<_, _>>()?;
                let (vertices, indices) = (
                    ByteBuf::from(bytemuck::cast_slice(&mesh.vertices)),
                    ByteBuf::from(bytemuck::cast_slice(&mesh.indices)),
                );
                let wraps = mesh.textures.iter().map(|(_, wrap)| *wrap).collect();
                (datasets, Geometry::Mesh { vertices, indices, parts: mesh.parts, wraps, viewpoint: mesh.viewpoint })
            }
            Input::World(mut world) => {
                let mut save = Limited::default();
                world.save_to(&mut save).map_err(|error| Error::of_world(name, error))?;
                (Vec::new(), Geometry::World(save.0.into()))
            }
        };
        let survey = matches!(geometry, Geometry::Pixels).then(|| Survey::new(&datasets, options)).transpose()?;
        let mut described = Vec::new();
        for dataset in &datasets {
            let (metadata, corner) =
                (dataset.metadata(), Read { level: 0, time: 0, channels: 0..1, region: Region::whole(UVec3::ONE) });
            described.push(DatasetDescription {
                name: short_name(dataset.name()),
                metadata: if survey.is_some() { rechunked(metadata) } else { metadata.clone() },
                stored_chunks: metadata.levels.iter().map(|level| level.chunk).collect(),
                is_remote: dataset.source().is_remote(),
                has_bounds: dataset.source().fetch_bounds(corner).await?.is_some(),
            });
        }
        let (name, mut scene) = (short_name(name), scene.portable(name));
        scene.input = None;
        scene.inputs().for_each(|input| *input = short_name(input));
        let description = encode(Ok(Description {
            name: name.clone(),
            scene: scene.to_compact_json(),
            datasets: described,
            geometry,
        }));
        Ok(Self { name, description, datasets, survey })
    }

    /// The answer of a host that could not be made.
    #[cfg(target_family = "wasm")]
    pub fn refusal(error: &Error) -> Vec<u8> {
        encode(Err::<(), _>(error.to_string()))
    }

    /// Any bytes get an answer.
    pub async fn answer(&self, request: &[u8]) -> Vec<u8> {
        let explain = |error: Error| match error {
            // Its place is a path on this machine.
            Error::Input(SourceError { cause, .. }) => format!("{}: {cause}", self.name),
            other => other.to_string(),
        };
        // The page knows which dataset it was reading.
        let cause = |error: Error| match error {
            Error::Input(SourceError { cause, .. }) => cause,
            other => other.to_string(),
        };
        let request = match postcard::from_bytes::<(&str, Request)>(request) {
            Ok((VERSION, request)) => request,
            _ => {
                return encode(Err::<(), _>(
                    "this page is of another version of brickyard; build the web bundle again".into(),
                ));
            }
        };
        let samples = |read: Result<Vec<u8>, Error>| {
            encode(read.as_deref().map(Bytes::new).map_err(|error| cause(error.clone())))
        };
        match request {
            Request::Describe => self.description.clone(),
            Request::Read(dataset, read) => samples(self.read(dataset, read, None).await),
            Request::Derive(dataset, read, grid, reduction) => {
                samples(self.read(dataset, read, Some((grid, reduction))).await)
            }
            Request::Bounds(dataset, read) => {
                let bounds = async { Ok(self.check(dataset, &read, None)?.0.source().fetch_bounds(read).await?) };
                encode(bounds.await.map_err(cause))
            }
            Request::Complete { scene, size, rough } => {
                let scene =
                    async { Ok(self.survey()?.complete(&Scene::from_json(&scene)?, size, rough).await?.to_json()) };
                encode(scene.await.map_err(explain))
            }
            Request::Histogram { dataset, time, channel } => {
                encode(async { self.survey()?.histogram(dataset, time, channel).await }.await.map_err(explain))
            }
        }
    }

    fn survey(&self) -> Result<&Survey, Error> {
        self.survey.as_ref().ok_or_else(|| Error::Scene("it is neither a volume nor an image".into()))
    }

    /// Gives the dataset, and the grid that is read with how that is reduced.
    fn check(
        &self,
        dataset: usize,
        read: &Read,
        derived: Option<(Grid, Reduction)>,
    ) -> Result<(&Dataset, Grid, Reduction), Error> {
        let checked = || {
            let (dataset, metadata) = self.datasets.get(dataset).map(|dataset| (dataset, dataset.metadata()))?;
            let twin = (1..metadata.levels.len())
                .find(|&level| level != read.level && metadata.max_level(level) == Some(read.level));
            let stored =
                twin.map_or((Grid::stored(read.level), Reduction::Mean), |level| (Grid::stored(level), Reduction::Max));
            let (grid, reduction) = derived.unwrap_or(stored);
            let bytes = read.region.count().saturating_mul((read.channels.len() * metadata.sample_type.bytes()) as u64);
            let is_there = read.time < metadata.times && read.channels.end as usize <= metadata.channels.len();
            (is_there && grid.holds(read.region, metadata) && (1..=MOST_BYTES).contains(&bytes))
                .then_some((dataset, grid, reduction))
        };
        checked().ok_or_else(|| Error::Scene("the data has no such region, or it is too large to send".into()))
    }

    async fn read(&self, index: usize, read: Read, derived: Option<(Grid, Reduction)>) -> Result<Vec<u8>, Error> {
        let (dataset, grid, reduction) = self.check(index, &read, derived)?;
        if self.survey.is_none() && derived.is_none() {
            return Ok(dataset.read(read).await?.as_bytes().into());
        }
        let mut bytes = Vec::new();
        for channel in read.channels {
            let series = Series { time: read.time, channel, reduction };
            bytes.extend_from_slice(self.survey()?.read(index, series, grid, read.region).await?.as_bytes());
        }
        Ok(bytes)
    }
}
