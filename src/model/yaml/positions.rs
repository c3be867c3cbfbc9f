//! Finds where things stand in YAML text, which the deserializer does not tell.

use itertools::Itertools;
use saphyr_parser::{Event, Parser, Span};

use crate::diagnostic::Place;

/// The parser's events, up to the first syntax error.
pub fn events(text: &str) -> impl Iterator<Item = (Event<'_>, Span)> {
    Parser::new_from_str(text).map_while(Result::ok)
}

/// The place at which a span starts.
pub fn place(file: &str, span: &Span) -> Place {
    Place::at(file, span.start.line(), span.start.col() + 1)
}

/// The span of a key such as `patch.2.with`, or else that of the nearest thing that holds it.
pub fn find_key(text: &str, key: &str) -> Option<Span> {
    let mut path = KeyPath::default();
    let mut nearest = None;
    let mut nearest_length = 0;

    for (event, span) in events(text) {
        let is_key = path.enter_key(&event);

        // A key and its value have the same path. The key comes first, and so wins.
        let dotted = path.dotted();
        if dotted.len() > nearest_length && is_within(key, &dotted) {
            nearest = Some(span);
            nearest_length = dotted.len();
        }

        if !is_key {
            path.advance(&event);
        }
    }
    nearest
}

/// Whether `key` is `path` itself, or lies under it.
fn is_within(key: &str, path: &str) -> bool {
    key.strip_prefix(path)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// The way from the top of the document to the parser's position.
#[derive(Default)]
struct KeyPath {
    segments: Vec<KeySegment>,
}

enum KeySegment {
    /// The index of the current item of a sequence.
    Index(usize),
    /// The current key of a mapping, or `None` between two entries.
    Key(Option<String>),
}

impl KeyPath {
    /// Moves into a mapping's next entry if the event is its key, and says whether it was.
    fn enter_key(&mut self, event: &Event<'_>) -> bool {
        let Event::Scalar(name, ..) = event else {
            return false;
        };
        let Some(KeySegment::Key(key @ None)) = self.segments.last_mut() else {
            return false;
        };
        *key = Some(name.to_string());
        true
    }

    /// Follows an event that is not a key.
    fn advance(&mut self, event: &Event<'_>) {
        match event {
            Event::SequenceStart(..) => self.segments.push(KeySegment::Index(0)),
            Event::MappingStart(..) => self.segments.push(KeySegment::Key(None)),
            Event::SequenceEnd | Event::MappingEnd => {
                self.segments.pop();
                self.finish_value();
            }
            Event::Scalar(..) | Event::Alias(_) => self.finish_value(),
            _ => {}
        }
    }

    fn finish_value(&mut self) {
        match self.segments.last_mut() {
            Some(KeySegment::Index(index)) => *index += 1,
            Some(KeySegment::Key(key)) => *key = None,
            None => {}
        }
    }

    fn dotted(&self) -> String {
        self.segments
            .iter()
            .map(|segment| match segment {
                KeySegment::Index(index) => index.to_string(),
                KeySegment::Key(key) => key.clone().unwrap_or_default(),
            })
            .join(".")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_key_is_found_at_what_would_hold_it() {
        let text = "title: x\npatch:\n  - {file: a}\n  - file: b\n    with: c\n";
        let line_of = |key| find_key(text, key).map(|span| span.start.line());

        assert_eq!(line_of("patch.1.with"), Some(5));
        assert_eq!(line_of("patch.0.with"), Some(3));
        assert_eq!(line_of("patches"), None);
    }
}
