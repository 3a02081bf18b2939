//! The viewer, for the desktop and the browser.
