//! Reads YAML within limits, and knows where each key stands.

use std::collections::HashMap;

use saphyr_parser::{Event, Parser, ScalarStyle, Span};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::FORMAT;
use crate::diagnostic::{Diagnostic, Place, Result, nearest};
use crate::limits;
use crate::text::encoding::{self, Decoded};
use crate::text::line_end::LineEnd;
use crate::text::merge;

#[derive(Clone, Debug)]
pub struct Document {
    pub file: String,
    /// With LF line ends.
    pub text: String,
    pub line_end: LineEnd,
}

impl Document {
    pub fn new(file: &str, bytes: &[u8]) -> Result<Self> {
        let Decoded { text, line_end } = encoding::decode(file, bytes)?;
        Ok(Self {
            file: file.to_owned(),
            text,
            line_end,
        })
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        self.check_limits()?;
        serde_yaml::from_str(&self.text).map_err(|error| self.explain(&error))
    }

    /// For a file with a `format`: a newer one is named as the cause before any key that it brought.
    pub fn parse_versioned<T: DeserializeOwned>(&self, format_of: impl Fn(&T) -> u32) -> Result<T> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let parsed = self.parse::<T>();
        match parsed
            .as_ref()
            .map(format_of)
            .or_else(|_| self.parse::<Versioned>().map(|file| file.format))
        {
            Ok(format) => check_format(format)
                .map_err(|error| error.at(self.place("format")))
                .and(parsed),
            Err(_) => parsed,
        }
    }

    pub fn invalid(&self, key: &str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::invalid(message).at(self.place(key))
    }

    /// Where a key such as `patch.2.with` stands, or else the nearest thing that holds it.
    pub fn place(&self, key: &str) -> Place {
        let mut best = (0, Place::at(&self.file, 1, 1));
        self.walk(|path, _, span| {
            let holds = key
                .strip_prefix(path)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
            if holds && path.len() > best.0 {
                best = (path.len(), self.place_of(span));
            }
        });
        best.1
    }

    fn place_of(&self, span: &Span) -> Place {
        Place::at(&self.file, span.start.line(), span.start.col() + 1)
    }

    /// Visits each key and value with its dotted path. A key comes before its value, under the same path.
    fn walk(&self, mut visit: impl FnMut(&str, &Event<'_>, &Span)) {
        enum Level {
            Items(usize),
            Keys(Option<String>),
        }
        let mut levels: Vec<Level> = Vec::new();
        for (event, span) in Parser::new_from_str(&self.text).map_while(std::result::Result::ok) {
            let is_key = matches!(levels.last(), Some(Level::Keys(None)))
                && matches!(event, Event::Scalar(..));
            if let (true, Event::Scalar(name, ..), Some(Level::Keys(key))) =
                (is_key, &event, levels.last_mut())
            {
                *key = Some(name.to_string());
            }
            let name = |level: &Level| match level {
                Level::Items(index) => index.to_string(),
                Level::Keys(key) => key.clone().unwrap_or_default(),
            };
            visit(
                &levels.iter().map(name).collect::<Vec<_>>().join("."),
                &event,
                &span,
            );
            match event {
                Event::SequenceStart(..) => levels.push(Level::Items(0)),
                Event::MappingStart(..) => levels.push(Level::Keys(None)),
                Event::Scalar(..) | Event::Alias(_) | Event::SequenceEnd | Event::MappingEnd
                    if !is_key =>
                {
                    if matches!(event, Event::SequenceEnd | Event::MappingEnd) {
                        levels.pop();
                    }
                    match levels.last_mut() {
                        Some(Level::Items(index)) => *index += 1,
                        Some(Level::Keys(key)) => *key = None,
                        None => {}
                    }
                }
                _ => {}
            }
        }
    }

    /// Only aliases make a file grow, and only deep brackets make it slow, so most files need no scan.
    fn check_limits(&self) -> Result<()> {
        let empty_lists = memchr::memmem::find_iter(self.text.as_bytes(), b"[]").count();
        let brackets = memchr::memchr2_iter(b'[', b'{', self.text.as_bytes()).count() - empty_lists;
        if brackets <= limits::YAML_DEPTH && !(self.text.contains('&') && self.text.contains('*')) {
            return Ok(());
        }
        let mut sizes: HashMap<usize, u64> = HashMap::new();
        let mut open: Vec<(usize, u64)> = Vec::new();
        let mut total = 0;
        let too_deep = |place: Place| {
            Diagnostic::invalid(format!(
                "the file nests deeper than the limit of {}",
                limits::YAML_DEPTH
            ))
            .at(place)
            .help("flatten it")
        };
        for item in Parser::new_from_str(&self.text) {
            let (event, span) = match item {
                Ok(item) => item,
                Err(error) if error.info().contains("recursion") => {
                    return Err(too_deep(Place::at(&self.file, error.marker().line(), 1)));
                }
                Err(_) => break,
            };
            match event {
                Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                    open.push((anchor, total))
                }
                Event::SequenceEnd | Event::MappingEnd => sizes.extend(
                    open.pop()
                        .map(|(anchor, start)| (anchor, total + 16 - start)),
                ),
                Event::Scalar(ref text, _, anchor, _) => {
                    total += text.len() as u64;
                    sizes.insert(anchor, text.len() as u64 + 16);
                }
                Event::Alias(anchor) => total += sizes.get(&anchor).copied().unwrap_or(0),
                _ => {}
            }
            if open.len() > limits::YAML_DEPTH {
                return Err(too_deep(self.place_of(&span)));
            }
            if total > limits::YAML_EXPANDED_BYTES.max(self.text.len() as u64) {
                return Err(limits::too_large(
                    "the file, with its aliases written out,",
                    limits::YAML_EXPANDED_BYTES,
                )
                .at(self.place_of(&span)));
            }
        }
        Ok(())
    }

    /// In `title: Fix #13` the number is a comment, which its author hardly meant.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let is_number = |rest: &str| {
            rest.strip_prefix('#')
                .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        };
        let mut warnings = Vec::new();
        if self
            .text
            .match_indices(" #")
            .any(|(at, _)| is_number(&self.text[at + 1..]))
        {
            let lines: Vec<&str> = self.text.lines().collect();
            self.walk(|_, event, span| {
                let rest = || {
                    lines
                        .get(span.end.line().wrapping_sub(1))
                        .map(|line| line.chars().skip(span.end.col()).collect::<String>())
                };
                if matches!(event, Event::Scalar(_, ScalarStyle::Plain, ..))
                    && let Some(rest) =
                        rest().filter(|rest| is_number(rest.trim_start_matches([':', ' '])))
                {
                    let comment = rest.trim_start_matches([':', ' ']);
                    let warning = Diagnostic::invalid(format!("`{comment}` is read as a comment"))
                        .at(self.place_of(span));
                    warnings.push(warning.help("put the whole value in quotes"));
                }
            });
        }
        warnings.dedup_by_key(|warning| warning.place.as_ref().map(|place| place.line));
        warnings
    }

    fn explain(&self, error: &serde_yaml::Error) -> Diagnostic {
        if let Some(line) = merge::leftover_marker(self.text.as_bytes(), [b"", b""]) {
            let error = Diagnostic::invalid("the file holds conflict markers")
                .at(Place::at(&self.file, line, 1));
            return error
                .help("finish the merge; in the lock, keep either side and run `fixstack apply`");
        }
        if self.text.trim().is_empty() {
            return Diagnostic::invalid("the file is empty")
                .in_file(&self.file)
                .help("restore it, or delete it");
        }
        let (line, column) = error
            .location()
            .map_or((1, 1), |location| (location.line(), location.column()));
        let mut place = Place::at(&self.file, line, column);
        let whole = error
            .to_string()
            .replacen(&format!(" at line {line} column {column}"), "", 1);
        let message = whole
            .replace("unknown field", "unknown key")
            .replace("missing field", "missing key")
            .replace("duplicate field", "duplicate key");
        let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
        if let (true, Some((start, _)), [word, known @ ..]) = (
            message.contains("unknown "),
            message.split_once(", expected"),
            &quoted[..],
        ) {
            let help = match nearest(word, known.iter().copied()) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => format!("use one of: {}", known.join(", ")),
            };
            return Diagnostic::invalid(start).at(place).help(help);
        }
        let help = if message.contains("duplicate key") {
            self.walk(|_, event, span| {
                if matches!(event, Event::Scalar(name, ..) if quoted.first() == Some(&name.as_ref()))
                    && span.start.col() + 1 == column
                {
                    place = self.place_of(span);
                }
            });
            "keep one of the two"
        } else if message.contains("missing key") {
            "add it; `fixstack schema` lists every key"
        } else if self
            .text
            .lines()
            .nth(line.saturating_sub(1))
            .is_some_and(|line| line.trim_start_matches(' ').starts_with('\t'))
        {
            "indent with spaces, not tabs"
        } else if message.contains("invalid ") {
            "`fixstack schema` says what each key takes"
        } else {
            "check the indentation, and quote a value that holds `: ` or starts with a sign"
        };
        Diagnostic::invalid(message).at(place).help(help)
    }
}

pub fn check_format(format: u32) -> Result<()> {
    match format {
        0 => {
            Err(Diagnostic::invalid("there is no format 0")
                .help(format!("write `format: {FORMAT}`")))
        }
        1..=FORMAT => Ok(()),
        _ => Err(Diagnostic::invalid(format!(
            "the file has format {format}, and this fixstack reads up to {FORMAT}"
        ))
        .help("upgrade fixstack")),
    }
}

/// YAML for a value of our own, all of which can be written.
pub fn to_text(value: &impl serde::Serialize) -> Result<String> {
    serde_yaml::to_string(value)
        .map_err(|error| Diagnostic::invalid(format!("cannot write YAML: {error}")))
}
