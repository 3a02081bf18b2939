//! Whether a view describes a picture of some data.

use brickyard_pyramid::Metadata;

use super::{MAX_CHANNELS, MAX_PLANES, MAX_VOLUMES, Plane, View};

const MAX_SAMPLES: u32 = 4096;
const MAX_PREFETCH: u32 = 8;

macro_rules! require {
    ($holds:expr, $($problem:tt)*) => {
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($problem)*));
        }
    };
}

fn are_fractions(parts: &[f32]) -> bool {
    parts.iter().all(|part| (0.0..=1.0).contains(part))
}

impl View {
    /// Checks that it describes a picture of these datasets.
    ///
    /// # Errors
    /// The first thing that is wrong, in words for the user.
    pub fn validate(&self, datasets: &[&Metadata]) -> Result<(), String> {
        let Self { size, step, samples, time, channels, slice, .. } = self;
        brickyard_paging::check_picture(*size, self.background)?;
        require!(datasets.len() <= MAX_VOLUMES, "at most {MAX_VOLUMES} volumes can be shown at once, labels included");
        for placement in &self.placements {
            let axes = placement.transform.matrix3;
            let squareness = axes.determinant() / axes.x_axis.length() / axes.y_axis.length() / axes.z_axis.length();
            require!(placement.transform.is_finite() && squareness.abs() > 1e-6, "a transform is flat or not a number");
        }
        let is_plane = |plane: &Plane| plane.point.is_finite() && plane.normal.try_normalize().is_some();
        require!(self.clip.iter().chain([&slice.plane]).all(is_plane), "the normal of a plane must not be zero");
        require!(
            self.clip.len() <= MAX_PLANES,
            "there can be at most {MAX_PLANES} clip planes, of which a box takes 6"
        );
        require!((0.0..f64::INFINITY).contains(&slice.thickness), "the thickness of a slice must not be negative");
        self.camera.validate()?;
        require!((0.01..=1000.0).contains(step), "step must be from 0.01 to 1000, not {step}");
        require!((1..=MAX_SAMPLES).contains(samples), "samples must be from 1 to {MAX_SAMPLES}, not {samples}");
        require!(self.prefetch <= MAX_PREFETCH, "at most {MAX_PREFETCH} time points can be loaded ahead");

        let counts = usize::from(self.labels.is_none())..=MAX_CHANNELS;
        require!(
            counts.contains(&channels.len()),
            "1 to {MAX_CHANNELS} channels can be shown at once, not {}",
            channels.len()
        );

        let indices =
            channels.iter().map(|channel| channel.index).chain(self.labels.as_ref().map(|labels| labels.index));
        require!(
            *time < self.time_points(datasets),
            "there is no time point {time}: the last is {}",
            self.time_points(datasets) - 1
        );
        for (volume, index) in self.layer_volumes().zip(indices) {
            let data = datasets.get(volume).ok_or_else(|| format!("there is no volume {volume}"))?;
            let last = data.channels.len() - 1;
            require!(index as usize <= last, "there is no channel {index}: the last is {last}");
        }
        if let Some(labels) = &self.labels {
            require!(are_fractions(&[labels.opacity]), "the opacity of labels must be from 0 to 1");
            require!(
                labels.colors.values().all(|color| are_fractions(color)),
                "the parts of a label's color must be from 0 to 1"
            );
        }
        channels.iter().try_for_each(|channel| channel.validate())
    }
}
