//! An input of several files, as one string of bytes.

use std::{
    fs, io,
    path::{Component, Path, PathBuf},
};

const BETWEEN: &[u8] = b"\n==== ";

#[derive(Clone)]
pub struct Files {
    /// What is opened: one of the files, or a folder.
    pub input: String,
    pub files: Vec<(String, Vec<u8>)>,
}

/// The parts of some bytes, between the marks that [`join`] puts there.
pub fn split(mut bytes: &[u8]) -> Vec<&[u8]> {
    let mut parts = Vec::new();
    while let Some(at) = bytes.windows(BETWEEN.len()).position(|window| window == BETWEEN) {
        parts.push(&bytes[..at]);
        bytes = &bytes[at + BETWEEN.len()..];
    }
    parts.push(bytes);
    parts
}

pub fn join(parts: &[Vec<u8>]) -> Vec<u8> {
    parts.join(BETWEEN)
}

/// A path that stays below `folder`, whatever the name.
pub fn below(folder: &Path, name: &str) -> io::Result<PathBuf> {
    let is_plain = !name.is_empty() && Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    is_plain.then(|| folder.join(name)).ok_or(io::ErrorKind::InvalidFilename.into())
}

impl Files {
    pub fn one(name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self { input: name.into(), files: vec![(name.into(), bytes.into())] }
    }

    pub fn with(mut self, name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        self.files.retain(|(known, _)| known != name);
        self.files.push((name.into(), bytes.into()));
        self
    }

    /// All the files at or below each path, of which the first is the input.
    pub fn read(folder: &Path, paths: &[&str]) -> Self {
        let mut pending: Vec<String> = paths.iter().map(|&path| path.into()).collect();
        let mut files = Vec::new();
        while let Some(path) = pending.pop() {
            match fs::read_dir(folder.join(&path)) {
                Ok(entries) => {
                    pending.extend(entries.flatten().map(|entry| format!("{path}/{}", entry.file_name().display())))
                }
                Err(_) => files.push((path.clone(), fs::read(folder.join(&path)).expect("it exists"))),
            }
        }
        files.sort();
        Self { input: paths[0].into(), files }
    }

    /// The input's name, and then each file's name on a line above its bytes.
    pub fn pack(&self) -> Vec<u8> {
        let files = self.files.iter().map(|(name, bytes)| [name.as_bytes(), b"\n", bytes].concat());
        join(&std::iter::once(self.input.clone().into()).chain(files).collect::<Vec<_>>())
    }

    pub fn unpack(bytes: &[u8]) -> Self {
        let (parts, text) = (split(bytes), |name| String::from_utf8_lossy(name).into_owned());
        let files = parts[1..].iter().map(|part| {
            let mut halves = part.splitn(2, |&byte| byte == b'\n');
            (text(halves.next().unwrap_or_default()), halves.next().unwrap_or_default().into())
        });
        Self { input: text(parts[0]), files: files.collect() }
    }

    /// Gives the input's path.
    pub fn write(&self, folder: &Path) -> io::Result<String> {
        for (name, bytes) in &self.files {
            let path = below(folder, name)?;
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(path, bytes)?;
        }
        let input = below(folder, &self.input)?.display().to_string();
        // It would be taken for an address.
        if input.contains("://") { Err(io::ErrorKind::InvalidFilename.into()) } else { Ok(input) }
    }
}
