//! Measures the token or comment that starts at some place in a text.

use memchr::memmem;

use super::language::Language;
use super::token::TokenKind;
use crate::text::{line_end, lines};

/// The operators of several bytes, longest first. `>>` is left out: it closes two templates as
/// often as it shifts.
const OPERATORS: &[&[u8]] = &[
    b"<=>", b"<<=", b"...", b"->*", b"::", b"->", b"++", b"--", b"<<", b"<=", b">=", b"==", b"!=",
    b"&&", b"||", b"+=", b"-=", b"*=", b"/=", b"%=", b"&=", b"|=", b"^=", b"##",
];

/// The class and the length of a token.
pub struct Lexeme {
    pub kind: TokenKind,
    pub length: usize,
}

impl Lexeme {
    pub fn new(kind: TokenKind, length: usize) -> Self {
        Self { kind, length }
    }
}

/// Whether a byte can be part of a name. All that are not ASCII can, whatever their encoding.
pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80
}

/// The token with which `rest` starts. `rest` is not empty.
pub fn token(rest: &[u8], language: Language) -> Lexeme {
    let is_c = language == Language::C;
    match rest[0] {
        b'(' | b'[' | b'{' => Lexeme::new(TokenKind::Open, 1),
        b')' | b']' | b'}' => Lexeme::new(TokenKind::Close, 1),
        b'"' => literal_or_quote(rest),
        b'\'' if is_c => literal_or_quote(rest),
        b'0'..=b'9' if is_c => Lexeme::new(TokenKind::Word, number_length(rest)),
        byte if is_word_byte(byte) => word_or_raw_string(rest, language),
        _ => Lexeme::new(TokenKind::Sign, operator_length(rest, language)),
    }
}

/// The length of the comment that starts at `at`, if one does. A line end is no part of it.
pub fn comment_length(text: &[u8], at: usize, language: Language) -> Option<usize> {
    let rest = &text[at..];
    match (language, rest) {
        (Language::C, [b'/', b'/', ..]) => Some(lines::end_of_content(rest, 0)),
        (Language::C, [b'/', b'*', inside @ ..]) => match memmem::find(inside, b"*/") {
            Some(length) => Some(length + "/**/".len()),
            None => Some(rest.len()),
        },
        // Within a word, as in the shell's `$#`, the sign starts no comment.
        (Language::Words, [b'#', ..]) if text[..at].last().is_none_or(u8::is_ascii_whitespace) => {
            Some(lines::end_of_content(rest, 0))
        }
        _ => None,
    }
}

/// The length of the backslash and line end with which `rest` starts, if it does.
pub fn continuation_length(rest: &[u8]) -> Option<usize> {
    let after = rest.strip_prefix(b"\\")?;
    Some(1 + line_end::length_at_start(after)?)
}

/// The length of the literal that the quote at the start of `rest` opens.
///
/// A quote that is not closed on its line opens none. Nor does a `'` with several words after it:
/// that is prose or a lifetime.
pub fn literal_length(rest: &[u8]) -> Option<usize> {
    let quote = rest[0];
    let is_plain_character = quote == b'\'' && rest.get(1) != Some(&b'\\');

    let mut at = 1;
    loop {
        match *rest.get(at)? {
            b'\\' => at += continuation_length(&rest[at..]).unwrap_or(2),
            b'\n' => return None,
            byte if byte == quote => return Some(at + 1),
            byte if is_plain_character && at > 1 && !is_word_byte(byte) => return None,
            _ => at += 1,
        }
    }
}

fn literal_or_quote(rest: &[u8]) -> Lexeme {
    match literal_length(rest) {
        Some(length) => Lexeme::new(TokenKind::Quoted, length),
        None => Lexeme::new(TokenKind::Sign, 1),
    }
}

fn word_or_raw_string(rest: &[u8], language: Language) -> Lexeme {
    let length = rest.iter().take_while(|byte| is_word_byte(**byte)).count();
    let (word, after) = rest.split_at(length);

    if language == Language::C
        && matches!(word, b"R" | b"LR" | b"uR" | b"UR" | b"u8R")
        && let Some(literal) = raw_string_length(after)
    {
        return Lexeme::new(TokenKind::Quoted, length + literal);
    }
    Lexeme::new(TokenKind::Word, length)
}

/// The length of `"delimiter(text)delimiter"`. One that is not closed runs to the end.
fn raw_string_length(rest: &[u8]) -> Option<usize> {
    const LONGEST_DELIMITER: usize = 16;

    let inside = rest.strip_prefix(b"\"")?;
    let delimiter_length = inside
        .iter()
        .take(LONGEST_DELIMITER + 1)
        .position(|byte| *byte == b'(')?;

    let closing = [b")", &inside[..delimiter_length], b"\""].concat();
    Some(memmem::find(rest, &closing).map_or(rest.len(), |at| at + closing.len()))
}

/// The length of a number, with its separators, its exponent and its suffix.
fn number_length(rest: &[u8]) -> usize {
    let continues_at = |at: usize| match rest[at] {
        b'.' => !rest[at..].starts_with(b"..."),
        b'\'' => rest.get(at + 1).is_some_and(u8::is_ascii_alphanumeric),
        b'+' | b'-' => matches!(rest[at - 1], b'e' | b'E') && !rest.starts_with(b"0x"),
        byte => is_word_byte(byte),
    };
    (1..rest.len())
        .find(|at| !continues_at(*at))
        .unwrap_or(rest.len())
}

/// The length of an operator. Outside C, only `...` and the likes of `==` have several bytes.
fn operator_length(rest: &[u8], language: Language) -> usize {
    // Most signs stand alone, and need no search of the table.
    if !rest.get(1).is_some_and(u8::is_ascii_punctuation) {
        return 1;
    }
    let operator = OPERATORS
        .iter()
        .find(|operator| operator[0] == rest[0] && rest.starts_with(operator));
    match operator.copied() {
        Some(operator @ (b"..." | [_, b'='])) => operator.len(),
        Some(operator) if language == Language::C => operator.len(),
        _ => 1,
    }
}
