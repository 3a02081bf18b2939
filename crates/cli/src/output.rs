//! What reaches the terminal.

use std::{io::Write, time::Duration};

use anyhow::{Context, Result};
pub use brickyard::source::text::printable;
use brickyard::source::text::steers;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const PROGRESS_STEPS: f64 = 1000.0;
/// A message may quote a file, which can go on for megabytes. The name comes first and the cause last.
const MOST_MESSAGE_CHARS: usize = 2000;

pub fn fail(error: &anyhow::Error) -> u8 {
    tell("error", &format!("{error:#}"));
    1
}

pub fn note(text: impl std::fmt::Display) {
    tell("note", &text.to_string());
}

fn tell(kind: &str, text: &str) {
    let starts = || text.char_indices().map(|(at, _)| at);
    let text = match (starts().nth(MOST_MESSAGE_CHARS / 2), starts().nth_back(MOST_MESSAGE_CHARS / 2)) {
        (Some(head), Some(tail)) if head < tail => format!("{} … {}", &text[..head], &text[tail..]),
        _ => text.into(),
    };
    eprintln!("{kind}: {}", printable(&text));
}

/// Prints a result. Unlike `println!`, it does not panic on a closed pipe.
///
/// JSON leaves some characters that steer a terminal as they are. They are escaped here, which keeps its meaning.
pub fn print(text: impl std::fmt::Display) -> Result<()> {
    let mut escaped = String::new();
    for letter in text.to_string().chars() {
        match steers(letter) && letter != '\n' {
            true => escaped += &format!("\\u{:04x}", u32::from(letter)),
            false => escaped.push(letter),
        }
    }
    writeln!(std::io::stdout(), "{escaped}").context("standard output")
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
    let lines = object
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, value)| format!("{name:17} {}", value.as_str().map_or_else(|| value.to_string(), printable)));
    print(if as_json { object.to_string() } else { lines.collect::<Vec<_>>().join("\n") })
}
