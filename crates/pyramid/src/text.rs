//! Text from files, on its way to a terminal.

/// Whether it is a control character, or one that breaks a line or reverses the text after it.
pub fn steers(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text with spaces for all that could steer a terminal, or pass for a line of its own.
pub fn printable(text: &str) -> String {
    text.replace(steers, " ")
}
