//! From a name to a world.

use std::{path::Path, sync::Arc};

use super::{Generator, Storage, World, WorldError, WorldOptions, forest, vox};
use crate::demo;

fn is_forest(input: &str) -> bool {
    input.strip_prefix(demo::PREFIX) == Some(demo::FOREST)
}

fn first_bytes(file: &dyn Storage) -> [u8; 12] {
    let mut bytes = [0; 12];
    file.read_at(0, &mut bytes).map_or([0; 12], |()| bytes)
}

fn has_extension(input: &str, wanted: &str) -> bool {
    Path::new(input).extension().is_some_and(|own| own.eq_ignore_ascii_case(wanted))
}

/// Whether an input is a world, by its name or its first bytes.
#[doc(hidden)]
pub fn is_world(input: &str) -> bool {
    // Opening a pipe would wait, and reading it would take bytes from whoever opens it next.
    #[cfg(feature = "native")]
    if let Some(file) = Path::new(input).is_file().then(|| super::FileStorage::open(input).ok()).flatten()
        && let start = first_bytes(&file)
        && (start.starts_with(vox::MAGIC) || World::is_save(&start))
    {
        return true;
    }
    is_forest(input) || has_extension(input, "vox") || has_extension(input, "bricks")
}

/// Opens a `.vox` file, a saved world or `demo:forest`.
///
/// # Errors
/// If it is none of them, or is damaged.
#[cfg(feature = "native")]
pub fn open(input: &str, options: &WorldOptions) -> Result<World, WorldError> {
    if is_forest(input) {
        return Ok(forest::forest(options)?.0);
    }
    if input.contains("://") {
        return Err(WorldError::Invalid("a world is read from a local file; download it first".into()));
    }
    from_storage(input, Arc::new(super::FileStorage::open(input)?), options)
}

/// Opens the bytes of a `.vox` file or of a saved world, which have this name.
///
/// # Errors
/// If they are neither, or are damaged.
#[doc(hidden)]
pub fn from_storage(name: &str, file: Arc<dyn Storage>, options: &WorldOptions) -> Result<World, WorldError> {
    let start = first_bytes(&*file);
    if World::is_save(&start) || (has_extension(name, "bricks") && !start.starts_with(vox::MAGIC)) {
        World::open(file, |_| Some(Arc::new(forest::Valley) as Arc<dyn Generator>), options)
    } else {
        vox::read(&*file, options)
    }
}
