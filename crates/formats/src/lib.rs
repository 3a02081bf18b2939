//! File readers for brickyard.
