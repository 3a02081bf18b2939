//! Telling formats apart, by content where it can be done.

use std::collections::HashSet;

use image::ImageFormat;

use crate::{
    OpenOptions, RawLayout, Result,
    array::Image,
    compression::Unwrapped,
    dicom, limits, mrc, nifti, nrrd,
    options::pick,
    picture, raw, slices,
    store::{File, Location, Prefetch},
    tiff::{self, Tiff},
    zarr,
};

/// How far the search of a folder goes, and how wide it gets before it gives up.
const MAX_DEPTH: usize = 5;
const MAX_FOLDERS: usize = 4096;
const SNIFFED_FILES: usize = 32;

/// An input whose format is known.
pub enum Input {
    Zarr(zarr::Node),
    Nifti(Unwrapped),
    Nrrd(File),
    /// Never empty.
    Dicom(Vec<dicom::Series>),
    Slices(Location, Vec<String>),
    Tiff(Box<Tiff>),
    Picture(File, ImageFormat),
    Raw(File, RawLayout),
    Mrc(Unwrapped),
}

pub async fn detect(location: &Location, options: &OpenOptions) -> Result<Input> {
    if let Some(layout) = &options.raw {
        return Ok(Input::Raw(location.open().await?, layout.clone()));
    }
    let folder = if zarr::METADATA_FILES.contains(&location.name()) { location.parent() } else { location.clone() };
    // Both are asked at once to save a round trip. A web server refuses a folder in all kinds of ways.
    match futures::join!(folder.open_if_present(Prefetch::HEADER), zarr::Node::read_root(&folder)) {
        (Ok(Some(file)), _) => detect_file(Unwrapped::new(file).await?).await,
        (_, Ok(Some(node))) => Ok(Input::Zarr(node)),
        (Err(error), _) | (_, Err(error)) => Err(error),
        (Ok(None), Ok(None)) => detect_folder(&folder).await,
    }
}

async fn detect_file(file: Unwrapped) -> Result<Input> {
    // A map that is 348 or 540 voxels wide begins as NIfTI does.
    if mrc::is_map(&file) {
        Ok(Input::Mrc(file))
    } else if dicom::is_header(&file.head) {
        let location = seekable(file)?.location;
        let series = dicom::find(std::slice::from_ref(&location)).await?;
        if series.is_empty() {
            Err(location.error("this DICOM file holds no picture"))
        } else {
            Ok(Input::Dicom(series))
        }
    } else if nifti::is_header(&file.head) {
        Ok(Input::Nifti(file))
    } else if nrrd::is_header(&file.head) {
        Ok(Input::Nrrd(seekable(file)?))
    } else if tiff::is_header(&file.head) {
        Ok(Input::Tiff(Box::new(Tiff::new(seekable(file)?).await?)))
    } else if let Some(format) = picture::format_of(&file.head) {
        Ok(Input::Picture(seekable(file)?, format))
    } else if let Some(header) = nifti::header_beside(file.location()).await? {
        Ok(Input::Nifti(header))
    } else if file.head.is_empty() {
        Err(file.location().error("it is empty"))
    } else {
        Err(file
            .location()
            .error("it is not in a format that brickyard reads; if it holds raw values, give their shape and type"))
    }
}

/// For formats that are never compressed as a whole.
fn seekable(file: Unwrapped) -> Result<File> {
    match file.compression {
        None => Ok(file.file),
        Some(_) => Err(file.location().error("a file of this format must be unpacked before it can be opened")),
    }
}

async fn detect_folder(folder: &Location) -> Result<Input> {
    // Scanners bury their files a few folders down, so the search goes on until a depth has something.
    let (mut prefixes, mut above) = (vec![String::new()], HashSet::new());
    for _ in 0..MAX_DEPTH {
        let (mut paths, mut listed) = (Vec::new(), Vec::new());
        for prefix in std::mem::take(&mut prefixes) {
            let inner = folder.join(&prefix)?;
            let identity = inner.identity().map(|identity| identity.0);
            // A link may lead back up.
            if identity.is_some_and(|identity| above.contains(&identity)) {
                continue;
            }
            listed.extend(identity);
            for entry in inner.list().await? {
                let path = format!("{prefix}{}", entry.name);
                if entry.is_folder { prefixes.push(path + "/") } else { paths.push(path) }
            }
            limits::PLANES.check(paths.len() + prefixes.len()).map_err(|cause| folder.error(cause))?;
        }
        above.extend(listed);
        if let Some(input) = detect_files(folder, &paths).await? {
            return Ok(input);
        }
        if prefixes.len() > MAX_FOLDERS {
            break;
        }
    }
    Err(folder.error("the folder holds nothing that opens as one image: no Zarr metadata, DICOM files or slices"))
}

/// DICOM files need no extension, so some files, spread over the list, are looked into.
async fn holds_dicom(folder: &Location, paths: &[String]) -> Result<bool> {
    for path in paths.iter().step_by(paths.len() / SNIFFED_FILES + 1) {
        if dicom::is_dicom(&folder.join(path)?.open().await?).await? {
            return Ok(true);
        }
    }
    Ok(false)
}

async fn detect_files(folder: &Location, paths: &[String]) -> Result<Option<Input>> {
    let pictures = slices::select(paths);
    if 2 * pictures.len() <= paths.len() && holds_dicom(folder, paths).await? {
        let files = paths.iter().map(|path| folder.join(path)).collect::<Result<Vec<_>>>()?;
        let series = dicom::find(&files).await?;
        if !series.is_empty() {
            return Ok(Some(Input::Dicom(series)));
        }
    }
    let Some(first) = pictures.first() else { return Ok(None) };
    let file = Unwrapped::new(folder.join(first)?.open().await?).await?;
    if pictures.len() == 1 {
        return detect_file(file).await.map(Some);
    }
    if tiff::is_header(&file.head) {
        let tiff = Tiff::new(seekable(file)?).await?;
        if tiff.spans_files()? {
            return Ok(Some(Input::Tiff(Box::new(tiff))));
        }
    }
    Ok(Some(Input::Slices(folder.clone(), pictures)))
}

impl Input {
    pub async fn names(&self) -> Result<Vec<String>> {
        match self {
            Self::Zarr(root) => zarr::names(root).await,
            Self::Dicom(all) => Ok(dicom::names(all)),
            Self::Tiff(tiff) => tiff.names().await,
            _ => Ok(vec!["0".into()]),
        }
    }

    pub async fn open(self, location: &Location, wanted: Option<&str>) -> Result<Image> {
        // Listing a plate is slow, so a path within it is tried first.
        if let (Self::Zarr(root), Some(path)) = (&self, wanted)
            && let Some(node) = root.child(path).await?.filter(|node| !(root.is_image() && node.is_array()))
        {
            return zarr::open(node, 0).await;
        }
        let index = match wanted {
            Some(wanted) => pick(&self.names().await?, wanted).map_err(|cause| location.error(cause))?,
            None => 0,
        };
        match self {
            Self::Zarr(root) => zarr::open(root, index).await,
            Self::Nifti(header) => nifti::open(header).await,
            Self::Nrrd(file) => nrrd::open(file).await,
            Self::Dicom(mut all) => dicom::open(location, all.swap_remove(index)),
            Self::Slices(folder, paths) => slices::open(folder, &paths).await,
            Self::Tiff(tiff) => tiff.open(index).await,
            Self::Picture(file, format) => picture::open(file, format).await,
            Self::Raw(file, layout) => raw::open(file, &layout).await,
            Self::Mrc(file) => mrc::open(file),
        }
    }
}
