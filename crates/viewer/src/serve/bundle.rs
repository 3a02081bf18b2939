//! The files of the viewer for a browser.

use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
};

use axum::body::Bytes;
use brickyard::Error;

const SCRIPT: &str = "text/javascript";
/// Nothing else in its folder is given out.
const FILES: [(&str, &str); 6] = [
    ("index.html", "text/html; charset=utf-8"),
    ("page.js", SCRIPT),
    ("host.js", SCRIPT),
    ("worker.js", SCRIPT),
    ("viewer.js", SCRIPT),
    ("viewer_bg.wasm", "application/wasm"),
];
const VARIABLE: &str = "BRICKYARD_WEB_DIR";

/// The web viewer, as `scripts/web` builds it.
pub struct Bundle(Vec<File>);

pub(super) struct File {
    name: &'static str,
    pub(super) content_type: &'static str,
    pub(super) bytes: Bytes,
    pub(super) gzipped: OnceLock<Bytes>,
}

impl Bundle {
    /// Reads the one that `BRICKYARD_WEB_DIR` names, or that is in `brickyard-web` beside the program, or that was built
    /// in the sources that the program came from.
    ///
    /// # Errors
    /// If there is none. The message gives the command that builds it.
    pub fn find() -> Result<Self, Error> {
        if let Some(folder) = std::env::var_os(VARIABLE) {
            return Self::read(folder.as_ref());
        }
        let sources = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap_or(Path::new(""));
        let beside = std::env::current_exe().map(|program| program.with_file_name("brickyard-web"));
        let mut folders = beside.into_iter().chain([sources.join("target/web/bundle")]);
        let script: PathBuf = sources.join("scripts/web");
        match folders.find(|folder| folder.join(FILES[0].0).exists()) {
            Some(folder) => Self::read(&folder),
            None if script.exists() => Err(Error::Machine(format!(
                "the viewer for browsers has not been built; this command builds it, once: {}",
                shlex::try_quote(&script.to_string_lossy()).unwrap_or_default()
            ))),
            None => Err(Error::Machine(format!(
                "the viewer for browsers is missing; run scripts/web in brickyard's sources, and set {VARIABLE} to the folder that it prints"
            ))),
        }
    }

    /// Reads the one in a folder.
    ///
    /// # Errors
    /// If one of its files cannot be read.
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let read = |(name, content_type)| {
            let path = folder.join(name);
            let mut bytes =
                std::fs::read(&path).map_err(|error| Error::Machine(format!("{}: {error}", path.display())))?;
            if name == FILES[0].0 {
                bytes = String::from_utf8_lossy(&bytes).replace("<body", "<body data-served").into();
            }
            Ok(File { name, content_type, bytes: bytes.into(), gzipped: OnceLock::new() })
        };
        FILES.into_iter().map(read).collect::<Result<_, _>>().map(Self)
    }

    pub(super) fn get(&self, name: &str) -> Option<&File> {
        self.0.iter().find(|file| file.name == if name.is_empty() { FILES[0].0 } else { name })
    }
}
