//! Where a picture is seen from.

use glam::{DVec2, DVec3, UVec2};

/// A camera, in physical coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// Where it is. Without perspective, rays start from the plane through this point.
    pub eye: DVec3,
    /// A point in the middle of the picture.
    pub target: DVec3,
    /// A direction that points up in the picture.
    pub up: DVec3,
    /// The angle from the bottom of the picture to its top, in degrees.
    pub fov_y: f64,
    /// If given, there is no perspective, and this is the physical height of the picture.
    pub height: Option<f64>,
}

impl Camera {
    /// Unit vectors to the right, up and forward.
    pub fn basis(&self) -> [DVec3; 3] {
        let forward = (self.target - self.eye).normalize();
        let right = forward.cross(self.up).normalize();
        [right, right.cross(forward), forward]
    }

    /// The physical height of the picture at a depth.
    pub fn height_at(&self, depth: f64) -> f64 {
        self.height.unwrap_or(2.0 * depth * (self.fov_y.to_radians() / 2.0).tan())
    }

    /// The origin and unit direction of the ray through a point of a picture, in pixels from its top left corner.
    pub fn ray(&self, at: DVec2, size: UVec2) -> (DVec3, DVec3) {
        let [right, up, forward] = self.basis();
        let across = (at - size.as_dvec2() / 2.0) * self.height_at(1.0) / f64::from(size.y);
        let across = right * across.x - up * across.y;
        if self.height.is_some() { (self.eye + across, forward) } else { (self.eye, (forward + across).normalize()) }
    }

    /// Checks that it sees anything.
    ///
    /// # Errors
    /// The first thing that is wrong, in words for the user.
    pub fn validate(&self) -> Result<(), String> {
        let forward = self.basis()[2];
        let rules = [
            (forward.is_finite(), "the camera's eye and target must be two different points"),
            (
                forward.cross(self.up.normalize()).length() > 1e-9,
                "the camera's up must not lie along its line of sight",
            ),
            ((1e-3..=179.0).contains(&self.fov_y), "fov_y must be from 0.001 to 179 degrees"),
            (
                self.height.is_none_or(|height| height.is_normal() && height > 0.0),
                "the camera's height must be positive",
            ),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, problem)| Err(problem.into()))
    }
}
