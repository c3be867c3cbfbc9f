//! Writes words for the shell.

/// Quotes one word of a shell command, if it needs that.
///
/// `shlex` would also quote `=` and `,`, and with them most of the compiler flags in a log.
pub fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./=:,+@".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}
