//! What reaches the terminal.

use std::{io::Write, time::Duration};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const PROGRESS_STEPS: f64 = 1000.0;

pub fn fail(error: &anyhow::Error) -> u8 {
    eprintln!("error: {}", printable(&format!("{error:#}")));
    1
}

pub fn note(text: impl std::fmt::Display) {
    eprintln!("note: {}", printable(&text.to_string()));
}

/// Text from a file must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Prints a result. Unlike `println!`, it does not panic on a closed pipe.
pub fn print(text: impl std::fmt::Display) -> Result<()> {
    writeln!(std::io::stdout(), "{text}").context("standard output")
}

/// A bar on stderr, if that is a terminal, to be told the fraction done. It goes when it is dropped.
pub fn progress(task: &'static str) -> Result<impl FnMut(f64)> {
    let style = ProgressStyle::with_template("{spinner} {msg} {wide_bar} {percent:>3}% {elapsed}")?;
    let bar = ProgressBar::new(PROGRESS_STEPS as u64)
        .with_style(style)
        .with_message(task)
        .with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(100));
    Ok(move |done: f64| bar.set_position((done * PROGRESS_STEPS) as u64))
}

/// As JSON, or a line for each key.
pub fn print_object(object: &serde_json::Value, as_json: bool) -> Result<()> {
    let lines =
        object.as_object().into_iter().flatten().map(|(name, value)| {
            format!("{name:18}{}", value.as_str().map_or_else(|| value.to_string(), String::from))
        });
    print(if as_json { object.to_string() } else { lines.collect::<Vec<_>>().join("\n") })
}
