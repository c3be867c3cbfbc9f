//! The wildcards in an edit's text: `$name` and `...`.

/// Each escape, with the text that it stands for.
const ESCAPES: [(&str, &str); 3] = [("$$", "$"), ("\\$", "$"), ("\\...", "...")];

/// A stretch of a pattern or of its replacement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PatternPiece {
    Text(String),
    /// `$name`, without its dollar sign.
    Capture(String),
    /// `...`
    Skip,
}

impl PatternPiece {
    /// Appends the piece as plain text, for a place where it is no wildcard.
    pub fn write_to(&self, text: &mut String) {
        match self {
            Self::Text(literal) => text.push_str(literal),
            Self::Capture(name) => text.extend(["$", name]),
            Self::Skip => text.push_str("..."),
        }
    }
}

/// Splits a pattern at its wildcards. `$$` and `\$` are a dollar sign, `\...` is three dots, and
/// `${x}` is itself.
pub fn split(text: &str) -> Vec<PatternPiece> {
    let mut pieces = Vec::new();
    let mut literal = String::new();
    let mut rest = text;

    while let Some(first) = rest.chars().next() {
        if let Some((escape, meaning)) = ESCAPES.iter().find(|(sign, _)| rest.starts_with(sign)) {
            literal.push_str(meaning);
            rest = &rest[escape.len()..];
        } else if let Some(name) = capture_name(rest) {
            pieces.push(PatternPiece::Text(std::mem::take(&mut literal)));
            pieces.push(PatternPiece::Capture(name.to_owned()));
            rest = &rest["$".len() + name.len()..];
        } else if let Some(after) = rest.strip_prefix("...") {
            pieces.push(PatternPiece::Text(std::mem::take(&mut literal)));
            pieces.push(PatternPiece::Skip);
            rest = after;
        } else {
            literal.push(first);
            rest = &rest[first.len_utf8()..];
        }
    }
    pieces.push(PatternPiece::Text(literal));
    pieces
}

/// Splits a replacement at its captures. In text that is written out, `...` is three dots.
pub fn split_replacement(text: &str) -> Vec<PatternPiece> {
    let mut pieces = split(text);
    for piece in &mut pieces {
        if *piece == PatternPiece::Skip {
            *piece = PatternPiece::Text("...".to_owned());
        }
    }
    pieces
}

/// The name in the `$name` with which `text` starts. A name does not start with a digit.
fn capture_name(text: &str) -> Option<&str> {
    let after = text.strip_prefix('$')?;
    if !after.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
        return None;
    }
    after
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .next()
}
