//! The volume ray marcher of brickyard.
