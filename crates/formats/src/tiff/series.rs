//! Sorting directories into images when no description does it.

use std::collections::HashMap;

use super::{
    directory::{Container, Tag},
    page::Shape,
};
use crate::Result;

const REDUCED: u64 = 1;
const MASK: u64 = 4;
/// A role is named on the first or second line of a description.
const ROLE_BYTES: u64 = 1024;

/// The directories of one shape.
pub struct Series {
    pub directories: Vec<u64>,
    /// The directories of its coarser levels.
    pub levels: Vec<u64>,
    shape: Shape,
    is_reduced: bool,
    is_tiled: bool,
    /// What a slide calls its other pictures.
    role: Option<&'static str>,
}

impl Series {
    pub fn name(&self, index: usize) -> String {
        self.role.map_or_else(|| index.to_string(), String::from)
    }
}

pub async fn find(container: &Container) -> Result<Vec<Series>> {
    let (mut chain, mut all, mut known) = (container.chain(), Vec::<Series>::new(), HashMap::new());
    while let Some(directory) = chain.next().await? {
        let (kind, shape) = (directory.integer(Tag::SubfileType, 0).await?, Shape::of(&directory).await?);
        if kind & MASK != 0 {
            continue;
        }
        let (is_reduced, is_tiled) = (kind & REDUCED != 0, directory.count(Tag::TileOffsets) > 0);
        let index = *known.entry((shape, is_tiled)).or_insert(all.len());
        if index == all.len() {
            let description =
                if index == 0 { String::new() } else { directory.start_of_description(ROLE_BYTES).await? };
            let role =
                ["label", "macro"].into_iter().find(|role| description.lines().any(|line| line.starts_with(role)));
            all.push(Series { directories: Vec::new(), levels: Vec::new(), shape, is_reduced, is_tiled, role });
        }
        all[index].directories.push(directory.offset);
    }

    // A slide's thumbnail has the proportions of a level too, but is in strips.
    let mut images: Vec<Series> = Vec::new();
    let mut coarsest = None;
    for series in all {
        if let Some(main) = images.first_mut()
            && main.directories.len() == 1
            && series.directories.len() == 1
            && series.role.is_none()
            && series.is_tiled == main.is_tiled
            && (series.is_tiled || series.is_reduced)
            && series.shape.is_level_of(coarsest.unwrap_or(main.shape))
        {
            main.levels.push(series.directories[0]);
            coarsest = Some(series.shape);
        } else {
            images.push(series);
        }
    }
    Ok(images)
}
