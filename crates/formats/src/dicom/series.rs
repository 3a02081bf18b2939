//! Sorting the frames of many files into series.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
    sync::Arc,
};

use brickyard_pyramid::{Rescale, SourceError};
use dicom_dictionary_std::tags;
use glam::DVec3;

use super::{
    header::{Header, is_dicom},
    pixels::{Format, PixelData},
};
use crate::{
    Result, limits,
    store::{File, Location},
};

pub struct Frame {
    pub pixels: Arc<PixelData>,
    /// Of its file, among all that were scanned.
    pub file: usize,
    pub index: u64,
    /// The centre of its first pixel, in LPS.
    pub position: Option<DVec3>,
    pub rescale: Rescale,
    /// Orders frames that have no position, or the same one.
    pub sequence: [i64; 4],
}

/// Frames of one series that agree in format and orientation. The rest is what the first of them says.
pub struct Series {
    pub name: String,
    pub frames: Vec<Frame>,
    pub format: Format,
    /// Along a row and along a column, in LPS.
    pub directions: Option<[DVec3; 2]>,
    /// Between columns and between rows.
    pub spacing: Option<[f64; 2]>,
    pub thickness: Option<f64>,
    pub window: Option<[f64; 2]>,
    pub is_inverted: bool,
    pub is_movie: bool,
}

#[derive(Default)]
struct Sorter {
    series: Vec<Series>,
    by_uid: HashMap<(String, Format), Vec<usize>>,
    instances: HashSet<String>,
    /// Files that are whole, but of a kind that is not supported, by the series that they belong to.
    refused: Vec<(String, SourceError)>,
    /// Of the files that hold pictures.
    likenesses: HashSet<Likeness>,
    frames: u64,
}

/// What tells that a file without a picture is a slice that was cut off, rather than a report or a note.
#[derive(PartialEq, Eq, Hash)]
enum Likeness {
    Class(String),
    /// Without its digits.
    Name(String),
}

impl Likeness {
    fn of_name(location: &Location) -> Self {
        Self::Name(location.name().replace(|letter: char| letter.is_ascii_digit(), ""))
    }
}

/// The series among `files`, largest first. Files that are not DICOM pictures are passed over.
pub async fn find(files: &[Location]) -> Result<Vec<Series>> {
    let (mut sorter, mut passed_over) = (Sorter::default(), Vec::new());
    for (number, location) in files.iter().enumerate() {
        let file = location.open().await?;
        if !is_dicom(&file).await? {
            if location.name().to_lowercase().ends_with(".dcm") {
                return Err(file.error("it is not a DICOM file"));
            }
            passed_over.push((location, Likeness::of_name(location)));
            continue;
        }
        let header = file.parse_head(|bytes| Header::parse(bytes, bytes.len() as u64 == file.size())).await?;
        let class = Likeness::Class(header.class().into());
        match header.pixels {
            Some(start) => {
                sorter.likenesses.extend([class, Likeness::of_name(location)]);
                sorter.add(number, &file, &header, start)?;
            }
            None => passed_over.push((location, class)),
        }
    }
    if let Some((location, _)) = passed_over.iter().find(|(_, likeness)| sorter.likenesses.contains(likeness)) {
        return Err(
            location.error("it looks like a slice of this folder, but is damaged or cut off before its pixel data")
        );
    }
    // An unsupported screenshot beside a scan does no harm, but one among its slices would leave a hole.
    let known: HashSet<_> = sorter.by_uid.keys().map(|(uid, _)| uid).collect();
    let is_needed = |uid: &String| sorter.series.is_empty() || known.contains(uid);
    if let Some((_, error)) = sorter.refused.iter().find(|(uid, _)| is_needed(uid)) {
        return Err(error.clone());
    }
    sorter.series.sort_by_key(|series| Reverse(series.frames.len()));
    Ok(sorter.series)
}

impl Sorter {
    fn add(&mut self, number: usize, file: &File, header: &Header, start: u64) -> Result<()> {
        let (uid, instance) = (header.text(tags::SERIES_INSTANCE_UID).to_string(), header.text(tags::SOP_INSTANCE_UID));
        let pixels = match PixelData::new(header, start, file.location.clone()) {
            Ok(pixels) => Arc::new(pixels),
            Err(cause) => {
                self.refused.push((uid, file.error(cause)));
                return Ok(());
            }
        };
        pixels.check_length(header, file)?;
        self.frames += pixels.frames;
        limits::PLANES.check(self.frames).map_err(|cause| file.error(cause))?;
        // A second copy of a file. Anonymisers may give all files one identifier, so the position must match too.
        if !instance.is_empty()
            && !self.instances.insert(format!(
                "{uid} {instance} {:?} {:?}",
                header.numbers(0, tags::IMAGE_POSITION_PATIENT),
                header.number(tags::INSTANCE_NUMBER)
            ))
        {
            return Ok(());
        }
        let offsets = header.numbers(0, tags::GRID_FRAME_OFFSET_VECTOR);
        let candidates = self.by_uid.entry((uid, pixels.format)).or_default();
        for index in 0..pixels.frames as usize {
            let own = Series::of(header, index, pixels.format);
            let first = |tag| header.numbers(index, tag).first().copied();
            let mut position = vectors(header.numbers(index, tags::IMAGE_POSITION_PATIENT)).map(|[position]| position);
            if !header.describes_each_frame() && index > 0 {
                let depth = offsets
                    .get(index)
                    .map_or(index as f64 * own.thickness.unwrap_or(1.0), |offset| offset - offsets[0]);
                position = position.zip(own.directions).map(|(start, [row, column])| start + row.cross(column) * depth);
            }
            let slope = first(tags::RESCALE_SLOPE).or(first(tags::DOSE_GRID_SCALING)).filter(|&slope| slope != 0.0);
            let rescale =
                Rescale { slope: slope.unwrap_or(1.0), intercept: first(tags::RESCALE_INTERCEPT).unwrap_or(0.0) };
            let time = first(tags::TEMPORAL_POSITION_INDEX).or(first(tags::TEMPORAL_POSITION_IDENTIFIER));
            let sequence = [time, first(tags::INSTANCE_NUMBER), Some(number as f64), Some(index as f64)]
                .map(|key| key.unwrap_or(0.0) as i64);
            let frame =
                Frame { pixels: pixels.clone(), file: number, index: index as u64, position, rescale, sequence };
            match candidates.iter().find(|&&known| self.series[known].lies_like(&own)) {
                Some(&known) => self.series[known].frames.push(frame),
                None => {
                    candidates.push(self.series.len());
                    limits::DICOM_ORIENTATIONS.check(candidates.len()).map_err(|cause| file.error(cause))?;
                    self.series.push(Series { frames: vec![frame], ..own });
                }
            }
        }
        Ok(())
    }
}

fn vectors<const N: usize>(numbers: &[f64]) -> Option<[DVec3; N]> {
    (numbers.len() == 3 * N).then(|| std::array::from_fn(|index| DVec3::from_slice(&numbers[3 * index..])))
}

impl Series {
    fn of(header: &Header, frame: usize, format: Format) -> Self {
        let first = |tag| header.numbers(frame, tag).first().copied();
        let spacing = [tags::PIXEL_SPACING, tags::IMAGER_PIXEL_SPACING].into_iter().find_map(|tag| {
            match header.numbers(frame, tag)[..] {
                [rows, columns] if rows > 0.0 && columns > 0.0 => Some([columns, rows]),
                _ => None,
            }
        });
        let window = first(tags::WINDOW_CENTER).zip(first(tags::WINDOW_WIDTH).filter(|&width| width > 0.0));
        Self {
            name: format!("{} {}", header.text(tags::SERIES_NUMBER), header.text(tags::SERIES_DESCRIPTION))
                .trim()
                .into(),
            frames: Vec::new(),
            format,
            directions: vectors(header.numbers(frame, tags::IMAGE_ORIENTATION_PATIENT))
                .filter(|[row, column]| row.cross(*column).length() > 0.5),
            spacing,
            thickness: [tags::SPACING_BETWEEN_SLICES, tags::SLICE_THICKNESS]
                .into_iter()
                .filter_map(first)
                .find(|&gap| gap != 0.0),
            window: window.map(|(center, width)| [center - width / 2.0, center + width / 2.0]),
            is_inverted: header.text(tags::PHOTOMETRIC_INTERPRETATION) == "MONOCHROME1",
            is_movie: first(tags::FRAME_TIME).or(first(tags::FRAME_TIME_VECTOR)).is_some(),
        }
    }

    /// A localiser often shares its series with the scan.
    fn lies_like(&self, other: &Self) -> bool {
        let axes = |series: &Self| {
            let (directions, spacing) = (series.directions.unwrap_or_default(), series.spacing.unwrap_or([1.0; 2]));
            [0, 1].map(|axis| directions[axis] * spacing[axis])
        };
        axes(self).into_iter().zip(axes(other)).all(|(own, other)| own.abs_diff_eq(other, 1e-3 * own.length()))
    }
}
