//! Whatever can be drawn, opened by its name.

use crate::{Dataset, Scene, World, source::Metadata, texture::Mesh};

/// An opened input, of any kind.
pub enum Input {
    /// A volume or an image, and then its scene's other datasets.
    Pixels(Vec<Dataset>),
    /// A textured mesh.
    Mesh(Mesh),
    /// A voxel world.
    World(Box<World>),
}

impl Input {
    /// Opens a file, a folder, a URL or a demo as whatever it is, as [`Scene::open`] does. A world holds at most `ram` bytes.
    ///
    /// # Errors
    /// If it is missing, unsupported or damaged.
    #[cfg(feature = "native")]
    pub async fn open(
        input: &str,
        scene: &mut Scene,
        remote: &crate::formats::RemoteOptions,
        ram: u64,
    ) -> Result<Self, crate::Error> {
        use crate::world;
        if !world::is_world(input) {
            return Self::open_paged(input, scene, remote).await;
        }
        let world = world::open(input, &world::WorldOptions::with_ram(ram));
        Ok(Self::World(
            world.map_err(|error| crate::Error::of_world(&crate::formats::display_name(input), error))?.into(),
        ))
    }

    /// Opens anything but a world.
    ///
    /// # Errors
    /// If it is missing, unsupported or damaged.
    pub async fn open_paged(
        input: &str,
        scene: &mut Scene,
        remote: &crate::formats::RemoteOptions,
    ) -> Result<Self, crate::Error> {
        Ok(match crate::texture::is_mesh(input) {
            true => Self::Mesh(crate::texture::open_mesh(input, remote).await?),
            false => Self::Pixels(scene.open(input, remote).await?),
        })
    }

    /// Its volumes or its image. A mesh or a world has none.
    pub fn datasets(&self) -> &[Dataset] {
        if let Self::Pixels(datasets) = self { datasets } else { &[] }
    }

    /// That of each of its datasets.
    pub fn metadata(&self) -> Vec<&Metadata> {
        self.datasets().iter().map(Dataset::metadata).collect()
    }

    /// The size of the levels that are slow to derive for a scene, and so worth a [`LevelCache`](crate::LevelCache).
    #[doc(hidden)]
    pub fn slow_level_bytes(&self, scene: &Scene) -> u64 {
        let mut listed = scene.clone();
        listed.list_channels(&self.metadata());
        let layers = listed.channel_lists().map(|list| list.as_ref().map_or(0, Vec::len) as u64).chain([1]);
        let bytes = self
            .datasets()
            .iter()
            .zip(layers)
            .map(|(dataset, layers)| dataset.slow_level_bytes().saturating_mul(layers));
        bytes.fold(0, u64::saturating_add)
    }

    /// The bytes fetched from storage so far.
    pub fn bytes_read(&self) -> u64 {
        match self {
            Self::Pixels(datasets) => datasets.iter().map(|dataset| dataset.source().bytes_read()).sum(),
            // All of a file's textures share one count.
            Self::Mesh(mesh) => mesh.textures.first().map_or(0, |(source, _)| source.bytes_read()),
            Self::World(world) => world.statistics().bytes_read,
        }
    }
}
