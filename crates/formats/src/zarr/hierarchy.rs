//! Groups and arrays, and the search for the images among them.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use futures::future::join_all;
use serde_json::Value;

use super::{extension, items, path};
use crate::{
    Result, limits,
    store::{Location, Prefetch},
};

/// The files that mark a folder as Zarr.
pub const METADATA_FILES: [&str; 4] = ["zarr.json", ".zarray", ".zattrs", ".zgroup"];

/// How far the search for images goes down.
const MAX_DEPTH: usize = 8;
/// Enough for a volume of 2048³.
const GUESSED_LEVELS: u32 = 6;

/// A group or an array, of either version of Zarr.
#[derive(Clone)]
pub struct Node {
    pub location: Location,
    /// `Null` for a group.
    pub array: Value,
    attributes: Value,
    version: u8,
    /// The metadata of arrays below it that came with its own, by path.
    guessed: Arc<HashMap<String, Value>>,
}

impl Node {
    /// As [`Self::read`]. From a server it also asks for levels by their usual names, which saves a round trip.
    pub async fn read_root(location: &Location) -> Result<Option<Self>> {
        let count = if location.is_remote() && location.name().ends_with(".zarr") { GUESSED_LEVELS } else { 0 };
        let listed = (0..count).flat_map(|level| [format!("{level}/zarr.json"), format!("{level}/.zarray")]);
        let guess = |path: String| async move { Some((path.clone(), read_json(location, &path).await.ok()??)) };
        let guesses: Vec<_> =
            listed.chain((2..count).map(|level| format!("max{level}/zarr.json"))).map(guess).collect();
        let (node, guessed) = futures::join!(Self::read(location), join_all(guesses));
        Ok(node?.map(|node| Self { guessed: Arc::new(guessed.into_iter().flatten().collect()), ..node }))
    }

    pub async fn read(location: &Location) -> Result<Option<Self>> {
        let [document, array, attributes, group] = METADATA_FILES.map(|name| read_json(location, name));
        // A bucket that may not be listed answers 403 for what is absent, so a failure counts only if nothing is found.
        let (array, attributes) = match futures::join!(document, array, attributes, group) {
            (Ok(Some(document)), ..) => return Ok(Some(Self::of_version_3(location, document))),
            (_, Ok(Some(array)), attributes, _) => (array, attributes?),
            (_, _, attributes, Ok(Some(_))) => (Value::Null, attributes?),
            (document, array, attributes, group) => match document.and(array).and(group).and(attributes)? {
                None => return Ok(None),
                attributes => (Value::Null, attributes),
            },
        };
        Ok(Some(Self::new(location, array, attributes.unwrap_or_default(), 2)))
    }

    fn of_version_3(location: &Location, document: Value) -> Self {
        let attributes = document["attributes"].clone();
        let array = if document["node_type"] == "array" { document } else { Value::Null };
        Self::new(location, array, attributes, 3)
    }

    fn new(location: &Location, array: Value, attributes: Value, version: u8) -> Self {
        Self { location: location.clone(), array, attributes, version, guessed: Arc::default() }
    }

    /// One of an image's listed arrays.
    pub async fn level(&self, path: &str) -> Result<Self> {
        let location = self.location.join(path)?;
        self.array(path).await?.ok_or_else(|| location.error("this level is listed, but its array is missing"))
    }

    /// An array below it, with a single request.
    pub async fn array(&self, path: &str) -> Result<Option<Self>> {
        let location = self.location.join(path)?;
        let name = self.array_document();
        let document = match self.guessed.get(&format!("{path}/{name}")) {
            Some(document) => Some(document.clone()),
            None => read_json(&location, name).await?,
        };
        let node = document.map(|document| match self.version {
            3 => Self::of_version_3(&location, document),
            version => Self::new(&location, document, Value::Null, version),
        });
        Ok(node.filter(Self::is_array))
    }

    /// The name of an array's metadata, in this version of Zarr.
    pub fn array_document(&self) -> &'static str {
        if self.version == 3 { "zarr.json" } else { ".zarray" }
    }

    pub fn is_array(&self) -> bool {
        !self.array.is_null()
    }

    /// An OME attribute, which 0.5 moved under `ome`.
    pub fn ome(&self, key: &str) -> &Value {
        self.attributes["ome"].get(key).unwrap_or(&self.attributes[key])
    }

    /// What brickyard added, or `Null`.
    pub fn extension(&self) -> &Value {
        &self.attributes[extension::ATTRIBUTE]
    }

    /// As Zarr 3 or xarray records them.
    pub fn dimension_names(&self) -> Option<&Vec<Value>> {
        self.array["dimension_names"].as_array().or(self.attributes["_ARRAY_DIMENSIONS"].as_array())
    }

    pub fn is_image(&self) -> bool {
        self.is_array() || !self.ome("multiscales").is_null()
    }

    /// The paths below it that may lead to images. Metadata is preferred, since a web server cannot list folders.
    async fn children(&self) -> Result<Vec<String>> {
        let paths =
            |list: &Value| items(list).iter().filter_map(|item| path(item.get("path").unwrap_or(item))).collect();
        let lists = [&self.ome("plate")["wells"], &self.ome("well")["images"], self.ome("labels")];
        if self.is_array() {
            Ok(Vec::new())
        } else if self.is_image() {
            Ok(vec!["labels".into()])
        } else if let Some(list) = lists.into_iter().find(|list| list.is_array()) {
            Ok(paths(list))
        } else if self.ome("bioformats2raw.layout").is_null() {
            let entries = self.location.list().await?;
            Ok(entries.into_iter().filter(|entry| entry.is_folder).map(|entry| entry.name).collect())
        } else if let Some(ome) = self.child("OME").await?.filter(|ome| ome.ome("series").is_array()) {
            Ok(paths(ome.ome("series")))
        } else {
            let mut series = Vec::new();
            while self.child(&series.len().to_string()).await?.is_some() {
                series.push(series.len().to_string());
                limits::ZARR_GROUPS.check(series.len()).map_err(|cause| self.location.error(cause))?;
            }
            Ok(series)
        }
    }

    pub async fn child(&self, path: &str) -> Result<Option<Self>> {
        Self::read(&self.location.join(path)?).await
    }
}

async fn read_json(folder: &Location, name: &str) -> Result<Option<Value>> {
    let Some(file) = folder.join(name)?.open_if_present(Prefetch::Whole).await? else { return Ok(None) };
    let bytes = file.read_all(limits::HEADER_BYTES).await?;
    // Editors on Windows add a byte order mark.
    let json = serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes));
    json.map(Some).map_err(|cause| file.error(format_args!("it is not valid JSON: {cause}")))
}

/// The first `limit` images, at least one, with their paths from `root`. Wells that were never filled are passed over.
pub async fn images(root: Node, limit: usize) -> Result<Vec<(String, Node)>> {
    let location = root.location.clone();
    let (mut found, mut pending, mut root) = (Vec::new(), vec![(".".to_string(), 0)], Some(root));
    let mut seen = HashSet::new();
    while let Some((path, depth)) = pending.pop() {
        // Links, and paths such as `./`, can lead to one folder in more ways than could ever be followed.
        let folder = location.join(&path)?;
        if folder.identity().is_some_and(|identity| !seen.insert(identity.0)) {
            continue;
        }
        limits::ZARR_GROUPS.check(seen.len() + pending.len()).map_err(|cause| location.error(cause))?;
        let node = if root.is_some() { root.take() } else { Node::read(&folder).await? };
        let Some(node) = node else { continue };
        if depth < MAX_DEPTH {
            let prefix = if depth == 0 { String::new() } else { format!("{path}/") };
            let children = node.children().await?.into_iter().filter(|child| !matches!(child.as_str(), "" | "."));
            pending.extend(children.rev().map(|child| (format!("{prefix}{child}"), depth + 1)));
        }
        if node.is_image() {
            found.push((path, node));
        }
        if found.len() == limit {
            break;
        }
    }
    if found.is_empty() { Err(location.error("this Zarr group holds no image")) } else { Ok(found) }
}
