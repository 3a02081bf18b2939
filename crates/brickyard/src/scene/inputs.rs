//! The files that a scene names.

#![cfg(feature = "formats")]

use std::path::Path;

use super::{Scene, Transform};
use crate::{
    Dataset, Error, MAX_VOLUMES,
    auto::placement,
    formats::{OpenOptions, RemoteOptions, display_name, list_images},
    open_with,
    source::SourceError,
};

fn is_path(input: &str) -> bool {
    !input.contains("://") && !input.starts_with(crate::demo::PREFIX)
}

impl Scene {
    /// Whether it opens the same datasets as another, by the same paths and in the same way.
    #[doc(hidden)]
    pub fn has_same_inputs(&self, other: &Self) -> bool {
        let [own, other] = [self, other].map(|Self { open, volumes, labels, .. }| {
            let volumes: Vec<_> = volumes.iter().map(|volume| (&volume.input, &volume.open)).collect();
            (open, volumes, labels.as_ref().map(|labels| (&labels.input, &labels.name, &labels.open)))
        });
        own == other
    }

    /// The names of its further volumes and its labels.
    #[doc(hidden)]
    pub fn inputs(&mut self) -> impl Iterator<Item = &mut String> {
        let labels = self.labels.as_mut().and_then(|labels| labels.input.as_mut());
        self.volumes.iter_mut().map(|volume| &mut volume.input).chain(labels)
    }

    /// Parses the bytes of a scene file, or of a PNG that carries a scene, for an input.
    ///
    /// # Errors
    /// As for [`Self::from_json`].
    #[cfg(feature = "figures")]
    pub fn from_file(bytes: &[u8], path: &Path, input: &str) -> Result<Self, Error> {
        // A picture names its other inputs without their folders.
        let (text, beside) = match bytes.starts_with(b"\x89PNG") {
            true => (crate::figure::scene_of_png(std::io::Cursor::new(bytes))?, Path::new(input)),
            #[cfg(not(target_family = "wasm"))]
            false => (encoding_rs::UTF_8.decode(bytes).0.into_owned(), path),
            #[cfg(target_family = "wasm")]
            false => (
                encoding::decode(bytes, encoding::DecoderTrap::Replace, encoding::all::UTF_8).0.unwrap_or_default(),
                path,
            ),
        };
        let mut scene = Self::from_json(&text)?;
        scene.rebase(beside.parent().unwrap_or(Path::new("")));
        Ok(scene)
    }

    /// Makes its relative paths start from a folder.
    fn rebase(&mut self, folder: &Path) {
        self.inputs()
            .filter(|input| is_path(input))
            .for_each(|input| *input = folder.join(&*input).display().to_string());
    }

    /// A copy that can be passed on: of a path it keeps only the file's name, and of a URL no credentials or query.
    pub fn portable(&self, input: &str) -> Self {
        let name = |input: &str| match is_path(input) {
            true => Path::new(input).file_name().unwrap_or_default().to_string_lossy().into(),
            false => display_name(input),
        };
        let mut scene = Self { input: Some(name(input)), ..self.clone() };
        scene.inputs().for_each(|input| *input = name(input));
        scene
    }

    /// Opens its datasets. Where it corrects the input's geometry, it is given the transform that takes its labels along.
    ///
    /// # Errors
    /// If one of them does not open, or labels are asked of a store that has none.
    pub async fn open(&mut self, input: &str, remote: &RemoteOptions) -> Result<Vec<Dataset>, Error> {
        self.open_using(input, remote, |input, options| async move { open_with(&input, &options).await }).await
    }

    /// As [`Self::open`], with the caller's own way to open a name. So a scene can name what is not a file.
    ///
    /// # Errors
    /// As for [`Self::open`].
    #[doc(hidden)]
    pub async fn open_using<Opening: Future<Output = Result<Dataset, Error>>>(
        &mut self,
        input: &str,
        remote: &RemoteOptions,
        open: impl Fn(String, OpenOptions) -> Opening,
    ) -> Result<Vec<Dataset>, Error> {
        let options = |open: &Option<OpenOptions>, input: &str| {
            let remote = if input.contains("://") { remote.clone() } else { RemoteOptions::default() };
            OpenOptions { remote, ..open.clone().unwrap_or_default() }
        };
        if self.volumes.len() >= MAX_VOLUMES {
            return Err(Error::Scene(format!("it has more than the limit of {MAX_VOLUMES} volumes")));
        }
        let own = options(&self.open, input);
        let mut datasets = vec![open(input.into(), own.clone()).await?];
        for volume in &self.volumes {
            datasets.push(open(volume.input.clone(), options(&volume.open, &volume.input)).await?);
        }
        let Some(labels) = &mut self.labels else { return Ok(datasets) };
        let source = labels.input.as_deref().unwrap_or(input);
        let mut of_labels = options(&labels.open, source);
        if labels.input.is_none() && of_labels.image.is_none() {
            of_labels.image = Some(stored_labels(input, &own, labels.name.as_deref()).await?);
        }
        let dataset = open(source.into(), of_labels).await?;
        if labels.transform.is_none() && labels.open.is_none() && (own.spacing.is_some() || own.flip.any()) {
            let plain =
                open(input.into(), OpenOptions { spacing: None, flip: Default::default(), unit: None, ..own }).await?;
            let correction = datasets[0].metadata().world_from_voxel * plain.metadata().world_from_voxel.inverse();
            let placed = self.transform.map_or(correction, |transform| transform.0 * correction);
            labels.transform = Some(Transform(placed * placement::of_labels(dataset.metadata(), plain.metadata())));
        }
        datasets.push(dataset);
        Ok(datasets)
    }
}

/// The name under which a store lists one of an image's label images.
async fn stored_labels(input: &str, options: &OpenOptions, wanted: Option<&str>) -> Result<String, Error> {
    let all = if is_path(input) || input.contains("://") { list_images(input, options).await? } else { Vec::new() };
    let by_position =
        |name: &str| all.get(name.parse::<usize>().ok().filter(|_| all.iter().all(|known| known != name))?);
    let image = options.image.as_ref().map(|name| by_position(name).unwrap_or(name)).or(all.first());
    let folder = image.filter(|&image| image != ".").map_or("labels/".into(), |image| format!("{image}/labels/"));
    let names: Vec<_> = all.iter().filter_map(|name| name.strip_prefix(&folder)).collect();
    let found = names.iter().find(|&&name| wanted.is_none_or(|wanted| wanted == name));
    let cause = match (wanted, &names[..]) {
        (None, _) => "it holds no labels".into(),
        (Some(name), []) => format!("there is no file \"{name}\", and it holds no labels"),
        (Some(name), _) => format!("there is no file \"{name}\", and its own labels are: {}", names.join(", ")),
    };
    Ok(found.map(|name| format!("{folder}{name}")).ok_or_else(|| SourceError::new(display_name(input), cause))?)
}
