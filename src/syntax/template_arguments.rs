//! Pairs `<` with `>`, which the lexer cannot, since they also compare.

use super::lexer::SourceText;

/// How far to look for the other end of `<...>`.
pub const MOST_TOKENS: usize = 64;

/// The index past the `<...>` that starts at `start`, or `start` if none does.
pub fn skip(source: &SourceText<'_>, start: usize) -> usize {
    if source.raw(start) != b"<" {
        return start;
    }

    let mut depth = 0;
    for at in start..start + MOST_TOKENS {
        match source.raw(at) {
            b"<" => depth += 1,
            b">" if depth == 1 => return at + 1,
            b">" => depth -= 1,
            b";" | b"{" | b"}" => break,
            _ => {}
        }
    }
    start
}
