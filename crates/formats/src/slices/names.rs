//! Working out time, channel and z from the names of a folder's files.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use crate::array::Axis;

const AXES: [Axis; 3] = [Axis::Time, Axis::Channel, Axis::Z];

/// Files on a full grid of time, channel and z.
pub struct Grid {
    pub shape: [u64; 3],
    /// z fastest.
    pub paths: Vec<String>,
}

/// A path without its extension, split into numbers and the text around them.
struct Name<'a> {
    path: &'a str,
    stem: &'a str,
    /// In lower case. One precedes each number, and one ends the name.
    texts: Vec<String>,
    numbers: Vec<u128>,
}

impl<'a> Name<'a> {
    fn new(path: &'a str) -> Self {
        let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
        let (mut texts, mut numbers) = (vec![String::new()], Vec::new());
        for (is_number, run) in &stem.chars().chunk_by(char::is_ascii_digit) {
            let run: String = run.collect();
            if is_number {
                numbers.push(run.parse().unwrap_or(u128::MAX));
                texts.push(String::new());
            } else {
                texts[numbers.len()] = run.to_lowercase();
            }
        }
        Self { path, stem, texts, numbers }
    }

    /// The axis that the letters before a number stand for.
    fn label(&self, field: usize) -> Option<Axis> {
        let text = self.texts[field].trim_end_matches(['_', '-', ' ', '=']);
        match text.rsplit(|letter: char| !letter.is_alphabetic()).next()? {
            "t" | "tp" | "tl" | "time" | "timepoint" => Some(Axis::Time),
            "c" | "ch" | "chan" | "channel" | "w" => Some(Axis::Channel),
            "z" | "zs" | "slice" | "plane" => Some(Axis::Z),
            _ => None,
        }
    }

    fn is_in_folder_name(&self, field: usize) -> bool {
        self.texts[field + 1..].iter().any(|text| text.contains('/'))
    }
}

/// `paths` are in natural order. A number with no letter to explain it counts along `unnamed`.
pub fn arrange(paths: &[String], unnamed: Axis) -> Result<Grid, String> {
    let names = paths.iter().map(|path| Name::new(path)).collect_vec();
    let families = names.iter().counts_by(|name| &name.texts);
    let (members, strays): (Vec<&Name>, Vec<&Name>) = names.iter().partition(|name| families[&name.texts] > 1);
    if members.is_empty() {
        let along = if paths.iter().any(|path| path.contains('/')) { Axis::Channel } else { unnamed };
        return Ok(Grid {
            shape: AXES.map(|axis| if axis == along { paths.len() as u64 } else { 1 }),
            paths: paths.into(),
        });
    }
    let stems: HashMap<&str, &str> = members.iter().map(|name| (name.stem, name.path)).collect();
    for stray in strays {
        if let Some(original) = stray.stem.char_indices().rev().find_map(|(end, _)| stems.get(&stray.stem[..end])) {
            return Err(format!("{} looks like a duplicate of {original}", stray.path));
        }
    }
    if let Some(odd) = members.iter().find(|name| name.numbers.len() != members[0].numbers.len()) {
        return Err(format!("{} and {} are not named alike", members[0].path, odd.path));
    }

    // Names that differ in their text, as `dapi_z1` and `gfp_z1` do, are channels.
    let family: HashMap<_, u128> = members.iter().map(|name| &name.texts).unique().zip(0..).collect();
    let fields = fields(&members, unnamed)?;
    let mut placed = BTreeMap::new();
    for name in &members {
        let [t, c, z] = fields.map(|field| field.map_or(0, |field| name.numbers[field]));
        if let Some(other) = placed.insert((t, (family[&name.texts], c), z), name.path) {
            return Err(format!("{other} and {} stand for the same slice", name.path));
        }
    }
    let times = placed.keys().map(|key| key.0).dedup().collect_vec();
    let channels = placed.keys().map(|key| key.1).sorted().dedup().collect_vec();
    let depths = placed.keys().map(|key| key.2).sorted().dedup().collect_vec();
    check_even(&times, 't')?;
    check_even(&depths, 'z')?;
    if let Some((t, channel, z)) =
        itertools::iproduct!(&times, &channels, &depths).find(|&(&t, &c, &z)| !placed.contains_key(&(t, c, z)))
    {
        let sibling = placed.iter().find(|(key, _)| key.1 == *channel).map_or("", |(_, path)| path);
        let time = if times.len() > 1 { format!(" at t {t}") } else { String::new() };
        return Err(format!("the file for z {z}{time} is missing from the channel of {sibling}"));
    }
    let shape = [times.len(), channels.len(), depths.len()].map(|length| length as u64);
    Ok(Grid { shape, paths: placed.into_values().map(String::from).collect() })
}

/// Which number of a name gives its time, its channel and its z.
fn fields(names: &[&Name], unnamed: Axis) -> Result<[Option<usize>; 3], String> {
    let first = names[0];
    let varying = (0..first.numbers.len()).filter(|&field| !names.iter().map(|name| name.numbers[field]).all_equal());
    let mut chosen: Vec<(Axis, usize)> = Vec::new();
    let mut distinct = names.iter().map(|name| &name.texts).unique().count();
    for field in varying.sorted_by_key(|&field| first.label(field).is_none()) {
        // A number that tells no more files apart, such as a time stamp, means nothing.
        let key = |name: &&Name| {
            (
                name.texts.clone(),
                chosen.iter().map(|&(_, at)| at).chain([field]).map(|at| name.numbers[at]).collect_vec(),
            )
        };
        let now = names.iter().map(key).unique().count();
        if now == std::mem::replace(&mut distinct, now) {
            continue;
        }
        let axis = first.label(field).unwrap_or(if first.is_in_folder_name(field) { Axis::Channel } else { unnamed });
        if chosen.iter().any(|&(taken, _)| taken == axis) {
            return Err(format!("several numbers change in names like {}; mark them with t, c and z", first.path));
        }
        chosen.push((axis, field));
    }
    Ok(AXES.map(|axis| chosen.iter().find(|&&(taken, _)| taken == axis).map(|&(_, field)| field)))
}

fn check_even(numbers: &[u128], axis: char) -> Result<(), String> {
    let step = numbers.windows(2).map(|pair| pair[1] - pair[0]).min().unwrap_or(1);
    match numbers.windows(2).find(|pair| pair[1] - pair[0] != step) {
        Some(pair) => Err(format!(
            "the file for {axis} {} is missing: the numbers jump from {} to {}",
            pair[0] + step,
            pair[0],
            pair[1]
        )),
        None => Ok(()),
    }
}
