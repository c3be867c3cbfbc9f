//! Measures the literals and comments in which a language differs from its family.

use bstr::ByteSlice;
use memchr::memmem;

use super::language::Syntax;
use super::scan::{self, Lexeme, is_word_byte};
use super::token::TokenKind;
use crate::text::{line_end, lines};

/// The token with which `rest` starts. `previous` is the token before it, as written.
pub fn token(rest: &[u8], previous: &[u8], syntax: Syntax) -> Lexeme {
    if syntax == Syntax::Shell && matches!(rest, [b'\\', b'\'' | b'"' | b'{' | b'}' | b'\\', ..]) {
        return Lexeme::new(TokenKind::Sign, 2);
    }
    match literal_length(rest, previous, syntax) {
        Some(length) => Lexeme::new(TokenKind::Quoted, length),
        None => scan::token(rest, syntax.language()),
    }
}

/// The length of the comment that starts at `at`, if one does.
pub fn comment_length(text: &[u8], at: usize, syntax: Syntax) -> Option<usize> {
    let rest = &text[at..];
    match (syntax, rest) {
        (Syntax::Rust | Syntax::Kotlin | Syntax::Swift, [b'/', b'*', ..]) => {
            Some(nested_comment_length(rest))
        }
        (Syntax::Python, [b'#', ..]) => Some(lines::end_of_content(rest, 0)),
        (Syntax::CMake, [b'#', after @ ..]) if let Some(length) = bracket_length(after) => {
            Some(1 + length)
        }
        _ => scan::comment_length(text, at, syntax.language()),
    }
}

fn literal_length(rest: &[u8], previous: &[u8], syntax: Syntax) -> Option<usize> {
    use Syntax::*;

    match (syntax, rest) {
        (C | Text, _) => None,
        (Python | Java | Swift, [b'"', b'"', b'"', ..]) | (Python, [b'\'', b'\'', b'\'', ..]) => {
            escaped_length(rest, &rest[..3])
        }
        (Kotlin | CSharp, [b'"', b'"', b'"', ..]) => raw_length(rest, 3, b"\"\"\""),
        (Python | JavaScript, [b'\'', ..]) => one_line_length(rest),
        (Rust | CMake | Shell, [b'"', ..]) | (JavaScript, [b'`', ..]) => {
            escaped_length(rest, &rest[..1])
        }
        (Shell, [b'\'', ..]) if previous == b"$" => escaped_length(rest, b"'"),
        (Shell, [b'\'', ..]) | (Go, [b'`', ..]) => raw_length(rest, 1, &rest[..1]),
        (Rust, [b'r', ..]) => hashed_length(rest, 1),
        (Rust, [b'b' | b'c', b'r', ..]) => hashed_length(rest, 2),
        (Swift, [b'#', ..]) => hashed_length(rest, 0),
        (CSharp, [b'@', b'"', ..]) => verbatim_length(rest),
        (CMake, [b'[', ..]) => bracket_length(rest),
        (JavaScript, [b'/', ..]) if expects_value(previous) => regex_length(rest),
        _ => None,
    }
}

/// The length of a literal between two `quote`s, in which a backslash escapes.
fn escaped_length(rest: &[u8], quote: &[u8]) -> Option<usize> {
    let mut at = quote.len();
    while !rest.get(at..)?.starts_with(quote) {
        at += if rest.get(at) == Some(&b'\\') { 2 } else { 1 };
    }
    Some(at + quote.len())
}

/// The length of a literal that only a backslash continues on the next line.
fn one_line_length(rest: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match *rest.get(at)? {
            b'\\' => at += scan::continuation_length(&rest[at..]).unwrap_or(2),
            b'\n' => return None,
            byte if byte == rest[0] => return Some(at + 1),
            _ => at += 1,
        }
    }
}

/// The length of a literal without escapes, whose opening has `opening` bytes.
fn raw_length(rest: &[u8], opening: usize, closing: &[u8]) -> Option<usize> {
    let inside = memmem::find(&rest[opening..], closing)?;
    Some(opening + inside + closing.len())
}

/// The length of `r#"text"#` with any number of `#`, after a prefix of `prefix` bytes.
fn hashed_length(rest: &[u8], prefix: usize) -> Option<usize> {
    let hashes = count_leading(&rest[prefix..], b'#');
    if rest.get(prefix + hashes) != Some(&b'"') {
        return None;
    }
    let closing = [b"\"", &rest[prefix..prefix + hashes]].concat();
    raw_length(rest, prefix + hashes + 1, &closing)
}

/// The length of C#'s `@"text"`, in which two quotes stand for one.
fn verbatim_length(rest: &[u8]) -> Option<usize> {
    let mut length = raw_length(rest, 2, b"\"")?;
    while rest.get(length) == Some(&b'"') {
        length = raw_length(rest, length + 1, b"\"")?;
    }
    Some(length)
}

/// The length of CMake's `[=[text]=]` with any number of `=`.
fn bracket_length(rest: &[u8]) -> Option<usize> {
    let inside = rest.strip_prefix(b"[")?;
    let signs = count_leading(inside, b'=');
    if inside.get(signs) != Some(&b'[') {
        return None;
    }
    raw_length(rest, signs + 2, &[b"]", &inside[..signs], b"]"].concat())
}

/// Whether a `/` after this token starts a regular expression, and does not divide.
fn expects_value(previous: &[u8]) -> bool {
    matches!(
        previous,
        b"(" | b"," | b"=" | b":" | b"[" | b"!" | b"&&" | b"||" | b"?" | b"{" | b";" | b"return"
    )
}

fn regex_length(rest: &[u8]) -> Option<usize> {
    let mut in_class = false;
    let mut at = 1;
    loop {
        match *rest.get(at)? {
            b'\\' => at += 1,
            b'\n' => return None,
            b'[' => in_class = true,
            b']' => in_class = false,
            b'/' if !in_class => return Some(at + 1),
            _ => {}
        }
        at += 1;
    }
}

/// The length of a `/* */` comment that may hold others. One that is not closed runs to the end.
fn nested_comment_length(rest: &[u8]) -> usize {
    let mut depth = 0;
    let mut at = 0;
    while at < rest.len() {
        match &rest[at..] {
            [b'/', b'*', ..] => depth += 1,
            [b'*', b'/', ..] if depth == 1 => return at + 2,
            [b'*', b'/', ..] => depth -= 1,
            _ => {
                at += 1;
                continue;
            }
        }
        at += 2;
    }
    rest.len()
}

/// The word that ends the shell's here-document, if `<<` at `at` announces one.
pub fn here_document_word(text: &[u8], at: usize) -> Option<&[u8]> {
    let after = text[at..].strip_prefix(b"<<")?;
    if text[..at].ends_with(b"<") {
        return None;
    }
    let word = after.trim_start_with(|c| matches!(c, '-' | ' ' | '\t' | '\'' | '"' | '\\'));
    let length = word.iter().take_while(|byte| is_word_byte(**byte)).count();
    (length > 0).then_some(&word[..length])
}

/// The length of a here-document, from the newline with which `rest` starts to the end of `word`.
pub fn here_document_length(rest: &[u8], word: &[u8]) -> Option<usize> {
    let mut at = 0;
    for line in rest.lines_with_terminator() {
        let content = line_end::chomp(line);
        if content.trim_start_with(|c| c == '\t') == word {
            return Some(at + content.len());
        }
        at += line.len();
    }
    None
}

fn count_leading(bytes: &[u8], wanted: u8) -> usize {
    bytes.iter().take_while(|byte| **byte == wanted).count()
}
