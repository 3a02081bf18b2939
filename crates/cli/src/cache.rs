//! `brickyard cache`, and the options for the cache of derived levels.

use std::{path::PathBuf, sync::Arc};

use anyhow::{Context, Result};
use brickyard::{Input, LevelCache, Scene, formats::display_name, native::DiskCache};
use bytesize::ByteSize;
use clap::Args;

use crate::output;

const FOLDER_VARIABLE: &str = "BRICKYARD_CACHE_DIR";

#[derive(Args)]
pub struct Cache {
    /// Delete all that it holds
    #[arg(long)]
    clear: bool,
    #[command(flatten)]
    place: Place,
}

#[derive(Args)]
struct Place {
    /// The folder in which to keep derived levels [default: the user's folder for caches]
    #[arg(long, value_name = "DIR", env = FOLDER_VARIABLE, hide_env_values = true)]
    cache_dir: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Machine")]
#[expect(missing_docs, reason = "clap would show them as the help of each command")]
pub struct CacheOptions {
    #[command(flatten)]
    place: Place,
    /// The most that the folder may hold
    #[arg(long, value_name = "SIZE", default_value_t = ByteSize(DiskCache::CAPACITY))]
    cache_size: ByteSize,
    /// Keep no derived levels on disk
    #[arg(long)]
    no_cache: bool,
}

impl Cache {
    pub fn run(self) -> Result<()> {
        let cache = DiskCache::new(self.place.cache_dir.as_deref(), DiskCache::CAPACITY)?;
        let folder = || cache.folder().display().to_string();
        if self.clear {
            cache.clear().with_context(folder)?;
        }
        output::print(format_args!("{} in {}", ByteSize(cache.size().with_context(folder)?), folder()))
    }
}

impl CacheOptions {
    /// As the command would have them, given `--cache-dir` and `--no-cache`.
    pub fn new(cache_dir: Option<PathBuf>, no_cache: bool) -> Self {
        let cache_dir = cache_dir.or_else(|| std::env::var_os(FOLDER_VARIABLE).map(PathBuf::from));
        Self { place: Place { cache_dir }, cache_size: ByteSize(DiskCache::CAPACITY), no_cache }
    }

    /// The cache for an input's slow levels, if it has any. Says at once if they will not be kept.
    pub fn open_for(&self, name: &str, input: &Input, scene: &Scene) -> Result<Option<Arc<dyn LevelCache>>> {
        let level_bytes = input.slow_level_bytes(scene);
        let cache = if level_bytes == 0 { None } else { self.open(true)? };
        if cache.is_some() && level_bytes > self.cache_size.as_u64() {
            output::note(format_args!(
                "{} lacks levels of {}, more than the cache's {}, so some are derived again at each run; \
                 raise --cache-size, or convert it",
                display_name(name),
                ByteSize(level_bytes),
                self.cache_size
            ));
        }
        Ok(cache)
    }

    /// The cache for inputs that are not known yet. The default folder is made only once something is kept there.
    pub(crate) fn open_for_later(&self) -> Result<Option<Arc<dyn LevelCache>>> {
        self.open(self.place.cache_dir.is_some())
    }

    fn open(&self, makes_folder: bool) -> Result<Option<Arc<dyn LevelCache>>> {
        let open = || -> Result<Arc<dyn LevelCache>> {
            let cache = DiskCache::new(self.place.cache_dir.as_deref(), self.cache_size.as_u64())?;
            if makes_folder {
                cache.create().with_context(|| format!("{} cannot hold a cache", cache.folder().display()))?;
            }
            Ok(Arc::new(cache))
        };
        match (!self.no_cache).then(open).transpose() {
            // A home that is read-only, as on many clusters, is no reason to draw nothing.
            Err(error) if self.place.cache_dir.is_none() => {
                output::note(format_args!("{error:#}; --cache-dir chooses another folder"));
                Ok(None)
            }
            cache => cache,
        }
    }
}
