//! From a name to a world.

use std::{path::Path, sync::Arc};

use super::{FileStorage, Generator, Storage, World, WorldError, WorldOptions, forest, vox};
use crate::demo;

fn is_forest(input: &str) -> bool {
    input.strip_prefix(demo::PREFIX) == Some(demo::FOREST)
}

fn first_bytes(file: &FileStorage) -> [u8; 12] {
    let mut bytes = [0; 12];
    file.read_at(0, &mut bytes).map_or([0; 12], |()| bytes)
}

fn has_extension(input: &str, wanted: &str) -> bool {
    Path::new(input).extension().is_some_and(|own| own.eq_ignore_ascii_case(wanted))
}

/// Whether an input is a world, by its name or its first bytes.
pub fn is_world(input: &str) -> bool {
    // Opening a pipe would wait, and reading it would take bytes from whoever opens it next.
    let start =
        Path::new(input).is_file().then(|| FileStorage::open(input).ok()).flatten().map(|file| first_bytes(&file));
    let is_named = is_forest(input) || has_extension(input, "vox") || has_extension(input, "bricks");
    is_named || start.is_some_and(|start| start.starts_with(vox::MAGIC) || World::is_save(&start))
}

/// Opens a `.vox` file, a saved world or `demo:forest`.
///
/// # Errors
/// If it is none of them, or is damaged.
pub fn open(input: &str, options: &WorldOptions) -> Result<World, WorldError> {
    if is_forest(input) {
        return Ok(forest::forest(options)?.0);
    }
    if input.contains("://") {
        return Err(WorldError::Invalid("a world is read from a local file; download it first".into()));
    }
    let file = FileStorage::open(input)?;
    let start = first_bytes(&file);
    if World::is_save(&start) || (has_extension(input, "bricks") && !start.starts_with(vox::MAGIC)) {
        World::open(Arc::new(file), |_| Some(Arc::new(forest::Valley) as Arc<dyn Generator>), options)
    } else {
        vox::read(&file, options)
    }
}
