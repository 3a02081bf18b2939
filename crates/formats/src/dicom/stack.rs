//! Putting a series' frames in order and in place.

use glam::DVec3;
use itertools::Itertools;

use super::series::Series;

/// Positions are rounded when written. Up to this share of a gap, they count as regular.
const TOLERANCE: f64 = 0.05;
/// Slices nearer than this, in millimetres, are at the same place.
const SAME_PLACE: f64 = 1e-3;
/// Resampling never makes more than this many slices for each stored one.
const MAX_GROWTH: f64 = 8.0;

/// A slice of the regular grid: the stored one at `below`, blended toward the next by `weight`.
#[derive(Clone, Copy)]
pub struct Slice {
    pub below: usize,
    pub weight: f64,
}

/// The frames are in order of place, and then of time.
pub struct Stack {
    pub times: usize,
    pub slices: Vec<Slice>,
    /// The first slice's position and the step to the next, in LPS, if frames have positions.
    pub line: Option<(DVec3, DVec3)>,
}

fn stored(count: usize) -> Vec<Slice> {
    (0..count).map(|below| Slice { below, weight: 0.0 }).collect()
}

pub fn arrange(series: &mut Series) -> Result<Stack, String> {
    let frames = &mut series.frames;
    frames.sort_by_key(|frame| frame.sequence);
    let directions =
        series.directions.filter(|_| !series.is_movie && frames.iter().all(|frame| frame.position.is_some()));
    let Some(normal) = directions.map(|[row, column]| row.cross(column).normalize()) else {
        let times = if series.is_movie { frames.len() } else { 1 };
        return Ok(Stack { times, slices: stored(frames.len() / times), line: None });
    };
    let depth = |position: Option<DVec3>| position.unwrap_or_default().dot(normal);
    frames.sort_by(|a, b| depth(a.position).total_cmp(&depth(b.position)));
    let mut places = frames.chunk_by_mut(|a, b| depth(b.position) - depth(a.position) < SAME_PLACE).collect_vec();
    places.iter_mut().for_each(|place| place.sort_by_key(|frame| frame.sequence));
    if let Some((fewest, most)) = places
        .iter()
        .minmax_by_key(|place| place.len())
        .into_option()
        .filter(|(fewest, most)| fewest.len() != most.len())
    {
        let [crowded, sparse] = [most, fewest].map(|place| place[0].pixels.location.name());
        return Err(format!(
            "it has {} slices at the position of {crowded}, but {} at that of {sparse}",
            most.len(),
            fewest.len()
        ));
    }

    let (times, positions) = (places[0].len(), places.iter().filter_map(|place| place[0].position).collect_vec());
    let (first, span) = (positions[0], positions[positions.len() - 1] - positions[0]);
    if positions.len() == 1 {
        return Ok(Stack {
            times,
            slices: stored(1),
            line: Some((first, normal * series.thickness.map_or(0.0, f64::abs))),
        });
    }
    // A tilted gantry moves each slice sideways, which the step keeps as a shear.
    let shares = positions.iter().map(|&position| (position - first).dot(normal) / span.dot(normal)).collect_vec();
    let pixel = series.spacing.map_or(1.0, |[x, y]| x.min(y));
    if let Some(index) =
        (0..positions.len()).find(|&index| positions[index].distance(first + span * shares[index]) > pixel / 2.0)
    {
        return Err(format!("{} does not lie in line with the other slices", places[index][0].pixels.location.name()));
    }
    let slices = regular_slices(&shares);
    Ok(Stack { times, line: Some((first, span / (slices.len() - 1) as f64)), slices })
}

/// `shares` rise from 0 to 1. Where their gaps are uneven, the grid is as fine as the smallest.
fn regular_slices(shares: &[f64]) -> Vec<Slice> {
    let gaps = (shares.len() - 1) as f64;
    if shares.iter().enumerate().all(|(index, share)| (share * gaps - index as f64).abs() <= TOLERANCE) {
        return stored(shares.len());
    }
    let smallest = shares.windows(2).map(|pair| pair[1] - pair[0]).fold(1.0, f64::min);
    let steps = smallest.recip().round().min(MAX_GROWTH * gaps);
    let slice = |step: usize| {
        let (share, slack) = (step as f64 / steps, TOLERANCE / steps);
        let below = shares.partition_point(|&stored| stored <= share + slack).saturating_sub(1);
        let beyond = share - shares[below];
        Slice {
            below,
            weight: shares
                .get(below + 1)
                .filter(|_| beyond > slack)
                .map_or(0.0, |next| beyond / (next - shares[below])),
        }
    };
    (0..=steps as usize).map(slice).collect()
}
