//! Tokens, comments and bracket pairs. It accepts any bytes.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;

use crate::text::line_end;
use crate::text::lines;
use crate::tree::TreePath;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    /// Words, brackets, quoted strings and `#` comments: CMake, shell, Python, configuration.
    Words,
}

impl Language {
    pub fn of(path: &TreePath) -> Self {
        const C_LIKE: &[&str] = &[
            "c", "c++", "cc", "cl", "cpp", "cppm", "cs", "cu", "cuh", "cxx", "glsl", "go", "h",
            "h++", "hh", "hip", "hlsl", "hpp", "hxx", "inc", "inl", "ipp", "java", "js", "kt", "m",
            "metal", "mm", "rs", "swift", "tcc", "tpp", "ts",
        ];
        let name = path.file_name().trim_end_matches(".in");
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        if C_LIKE.contains(&extension.to_ascii_lowercase().as_str()) {
            Self::C
        } else {
            Self::Words
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Quoted,
    Open,
    Close,
    Sign,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Range<usize>,
    /// The offset of the `#` of the preprocessor line that holds it.
    pub directive: Option<usize>,
    /// The other bracket of its pair.
    pub partner: Option<usize>,
    /// Several string literals in a row. A formatter splits them at will, so they count as one.
    joined: bool,
}

pub struct Source<'a> {
    pub text: &'a [u8],
    pub language: Language,
    pub tokens: Vec<Token>,
    pub comments: Vec<Range<usize>>,
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80
}

/// `>>` is left out: it closes two templates as often as it shifts.
const OPERATORS: &[&[u8]] = &[
    b"<=>", b"<<=", b"...", b"->*", b"::", b"->", b"++", b"--", b"<<", b"<=", b">=", b"==", b"!=",
    b"&&", b"||", b"+=", b"-=", b"*=", b"/=", b"%=", b"&=", b"|=", b"^=", b"##",
];

impl<'a> Source<'a> {
    pub fn new(text: &'a [u8], language: Language) -> Self {
        let mut source = Self {
            text,
            language,
            tokens: Vec::with_capacity(text.len() / 5),
            comments: Vec::new(),
        };
        let mut at = if text.starts_with(b"\xef\xbb\xbf") {
            3
        } else {
            0
        };
        let (mut directive, mut line_is_empty) = (None, true);
        while let Some(&byte) = text.get(at) {
            let rest = &text[at..];
            if byte.is_ascii_whitespace() {
                if byte == b'\n' {
                    (directive, line_is_empty) = (None, true);
                }
                at += 1;
            } else if rest.starts_with(b"\\\n") || rest.starts_with(b"\\\r\n") {
                at = lines::end_of_line(text, at);
            } else if let Some(length) = source.comment_length(at) {
                source.comments.push(at..at + length);
                at += length;
            } else {
                if byte == b'#' && line_is_empty && language == Language::C {
                    directive = Some(at);
                }
                let (kind, length) = scan(rest, language);
                source.push(Token {
                    kind,
                    span: at..at + length,
                    directive,
                    partner: None,
                    joined: false,
                });
                line_is_empty = false;
                at += length;
            }
        }
        source.pair_brackets();
        source
    }

    fn comment_length(&self, at: usize) -> Option<usize> {
        let rest = &self.text[at..];
        let line = || line_end::chomp(&rest[..lines::end_of_line(rest, 0)]).len();
        match (self.language, rest) {
            (Language::C, [b'/', b'/', ..]) => Some(line()),
            (Language::C, [b'/', b'*', inside @ ..]) => {
                Some(memmem::find(inside, b"*/").map_or(rest.len(), |end| end + 4))
            }
            (Language::Words, [b'#', ..])
                if self.text[..at].last().is_none_or(u8::is_ascii_whitespace) =>
            {
                Some(line())
            }
            _ => None,
        }
    }

    fn push(&mut self, token: Token) {
        let is_string =
            |token: &Token| token.kind == Kind::Quoted && self.text[token.span.start] == b'"';
        match self.tokens.last_mut() {
            Some(last)
                if self.language == Language::C
                    && is_string(&token)
                    && is_string(last)
                    && last.directive == token.directive =>
            {
                (last.span.end, last.joined) = (token.span.end, true);
            }
            _ => self.tokens.push(token),
        }
    }

    /// Each branch of an `#if` starts from the same open brackets, and the first branch says how they go on.
    fn pair_brackets(&mut self) {
        let (mut open, mut in_directive): (Vec<usize>, Vec<usize>) = (Vec::new(), Vec::new());
        let mut branches: Vec<(Vec<usize>, Option<Vec<usize>>)> = Vec::new();
        for index in 0..self.tokens.len() {
            if let Some(name) = self.directive_name(index) {
                in_directive.clear();
                match (name, branches.last_mut()) {
                    // Copying the open brackets at every `#if` must stay cheap.
                    _ if open.len() > 1000 => {}
                    ([b'i', b'f', ..], _) => branches.push((open.clone(), None)),
                    ([b'e', b'l', ..], Some((at_start, after_first))) => {
                        after_first.get_or_insert(std::mem::replace(&mut open, at_start.clone()));
                    }
                    (b"endif", _) => {
                        open = branches.pop().and_then(|branch| branch.1).unwrap_or(open)
                    }
                    _ => {}
                }
            }
            let stack = if self.tokens[index].directive.is_some() {
                &mut in_directive
            } else {
                &mut open
            };
            match self.tokens[index].kind {
                Kind::Open => stack.push(index),
                Kind::Close => {
                    let closes = |opener: &mut usize| {
                        matches!(
                            (self.raw(*opener), self.raw(index)),
                            (b"(", b")") | (b"[", b"]") | (b"{", b"}")
                        )
                    };
                    if let Some(opener) = stack.pop_if(closes) {
                        self.tokens[index].partner = Some(opener);
                        self.tokens[opener].partner.get_or_insert(index);
                    }
                }
                _ => {}
            }
        }
    }

    /// The directive's name, if the token is the `#` that starts one.
    pub fn directive_name(&self, index: usize) -> Option<&'a [u8]> {
        let token = self.tokens.get(index)?;
        (token.directive == Some(token.span.start)).then(|| self.raw(index + 1))
    }

    /// A token as written; nothing for an index out of range.
    pub fn raw(&self, index: usize) -> &'a [u8] {
        self.tokens
            .get(index)
            .map_or(b"", |token| &self.text[token.span.clone()])
    }

    /// What a token is compared by.
    pub fn key(&self, index: usize) -> Cow<'a, [u8]> {
        let raw = self.raw(index);
        if !self.tokens.get(index).is_some_and(|token| token.joined) {
            return raw.into();
        }
        let (mut key, mut at) = (b"\"".to_vec(), 0);
        let inner = Self {
            text: raw,
            language: self.language,
            tokens: Vec::new(),
            comments: Vec::new(),
        };
        while at < raw.len() {
            at += match quoted_length(&raw[at..], false).filter(|_| raw[at] == b'"') {
                Some(length) => {
                    key.extend_from_slice(&raw[at + 1..at + length - 1]);
                    length
                }
                None => inner.comment_length(at).unwrap_or(1),
            };
        }
        key.push(b'"');
        key.into()
    }

    /// The bytes from the first of these tokens to the last.
    pub fn span(&self, tokens: &Range<usize>) -> Range<usize> {
        let start = self
            .tokens
            .get(tokens.start)
            .map_or(self.text.len(), |token| token.span.start);
        if tokens.is_empty() {
            start..start
        } else {
            start..self.tokens[tokens.end - 1].span.end
        }
    }

    /// The tokens that start within these bytes.
    pub fn tokens_in(&self, bytes: &Range<usize>) -> Range<usize> {
        let first_at = |offset: usize| {
            self.tokens
                .partition_point(|token| token.span.start < offset)
        };
        first_at(bytes.start)..first_at(bytes.end)
    }
}

fn scan(rest: &[u8], language: Language) -> (Kind, usize) {
    let is_c = language == Language::C;
    let quoted =
        |length: Option<usize>| length.map_or((Kind::Sign, 1), |length| (Kind::Quoted, length));
    match rest[0] {
        b'(' | b'[' | b'{' => (Kind::Open, 1),
        b')' | b']' | b'}' => (Kind::Close, 1),
        b'"' => quoted(quoted_length(rest, false)),
        b'\'' if is_c => quoted(quoted_length(rest, true)),
        b'0'..=b'9' if is_c => (Kind::Word, number_length(rest)),
        byte if is_word_byte(byte) => {
            let length = rest.iter().take_while(|byte| is_word_byte(**byte)).count();
            let is_raw = is_c && matches!(&rest[..length], b"R" | b"LR" | b"uR" | b"UR" | b"u8R");
            match is_raw.then(|| raw_string_length(&rest[length..])).flatten() {
                Some(literal) => (Kind::Quoted, length + literal),
                None => (Kind::Word, length),
            }
        }
        first => {
            let operator = OPERATORS
                .iter()
                .find(|operator| operator[0] == first && rest.starts_with(operator));
            (
                Kind::Sign,
                operator
                    .filter(|found| is_c || matches!(**found, b"..." | [_, b'=']))
                    .map_or(1, |found| found.len()),
            )
        }
    }
}

/// A quote that is not closed on its line is no literal. Nor is a long `'`: that is prose or a lifetime.
fn quoted_length(rest: &[u8], is_character: bool) -> Option<usize> {
    let mut at = 1;
    loop {
        match *rest.get(at)? {
            b'\\' => {
                at += if rest[at + 1..].starts_with(b"\r\n") {
                    3
                } else {
                    2
                }
            }
            b'\n' => return None,
            byte if byte == rest[0] => return Some(at + 1),
            _ if is_character && at > 1 && rest[1] != b'\\' && !is_word_byte(rest[at]) => {
                return None;
            }
            _ => at += 1,
        }
    }
}

fn number_length(rest: &[u8]) -> usize {
    let goes_on = |at: &usize| match rest[*at] {
        b'.' => !rest[*at..].starts_with(b"..."),
        b'\'' => rest.get(at + 1).is_some_and(u8::is_ascii_alphanumeric),
        b'+' | b'-' => matches!(rest[at - 1], b'e' | b'E') && !rest.starts_with(b"0x"),
        byte => is_word_byte(byte),
    };
    1 + (1..rest.len()).take_while(goes_on).count()
}

fn raw_string_length(rest: &[u8]) -> Option<usize> {
    let delimiter = &rest.strip_prefix(b"\"")?[..rest
        .iter()
        .skip(1)
        .take(17)
        .position(|byte| *byte == b'(')?];
    let closing = [b")", delimiter, b"\""].concat();
    Some(memmem::find(rest, &closing).map_or(rest.len(), |end| end + closing.len()))
}
