//! `brickyard cache`, and the options for the cache of derived levels.

use std::{path::PathBuf, sync::Arc};

use anyhow::{Context, Result};
use brickyard::{LevelCache, native::DiskCache};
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

    /// The cache for levels of this size, if there are any. Says at once if they will not be kept.
    pub fn open(&self, name: &str, level_bytes: u64) -> Result<Option<Arc<dyn LevelCache>>> {
        if self.no_cache || level_bytes == 0 {
            return Ok(None);
        }
        let open = || -> Result<DiskCache> {
            let cache = DiskCache::new(self.place.cache_dir.as_deref(), self.cache_size.as_u64())?;
            cache.create().with_context(|| format!("{} cannot hold a cache", cache.folder().display()))?;
            Ok(cache)
        };
        let cache = match open() {
            // A home that is read-only, as on many clusters, is no reason to draw nothing.
            Err(error) if self.place.cache_dir.is_none() => {
                output::note(format_args!("{error:#}; --cache-dir chooses another folder"));
                return Ok(None);
            }
            cache => cache?,
        };
        if level_bytes > self.cache_size.as_u64() {
            output::note(format_args!(
                "{name} lacks levels of {}, more than the cache's {}, so some are derived again at each run; \
                 raise --cache-size, or convert it",
                ByteSize(level_bytes),
                self.cache_size
            ));
        }
        Ok(Some(Arc::new(cache)))
    }
}
