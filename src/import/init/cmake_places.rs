//! Writes the patterns by which the manifest finds a dependency's pin in a CMake file.

use std::ops::Range;

use itertools::Itertools;

use super::pin_copies::PinCopy;
use super::pin_pattern::WrittenPin;
use crate::diagnostic::Result;
use crate::model::cmake::{Dependency, ValuePiece};
use crate::model::rev_from::RevFrom;
use crate::model::source::PinValue;
use crate::model::version;
use crate::text::lines;

pub(super) struct CmakePlaces<'a> {
    /// The way to the file from the project's root.
    pub file: &'a str,
    pub text: &'a str,
    pub dependency: &'a Dependency<'a>,
}

/// One place at which the file has a value.
pub(super) struct CmakePlace<'a> {
    pub written: WrittenPin<'a>,
    pub variable: Option<&'a str>,
    rev_from: RevFrom,
}

impl CmakePlace<'_> {
    pub fn as_copy(&self) -> PinCopy {
        let WrittenPin { file, text, span } = &self.written;
        PinCopy {
            file: (*file).to_owned(),
            line: lines::number_at(text.as_bytes(), span.start),
            left: None,
            rev_from: Some(self.rev_from.clone()),
        }
    }
}

impl<'a> CmakePlaces<'a> {
    /// Each place at which `text` goes into the value of a keyword. There are none unless every one of
    /// them gets a pattern.
    pub fn of(&self, keyword: &str, value: PinValue, text: &str) -> Result<Vec<CmakePlace<'a>>> {
        let mut places = Vec::new();
        for piece in self.dependency.pieces(keyword)? {
            let spans = match value {
                PinValue::Version => version::occurrences(piece.text, text),
                PinValue::Rev | PinValue::Archive if piece.text != text => Vec::new(),
                _ => Vec::from_iter(piece.text.find(text).map(|at| at..at + text.len())),
            };
            for span in &spans {
                let pattern = self.lead(keyword, &piece) + &around(&piece, &spans, span, value);
                let Some(place) = self.place(&piece, span, pattern, value) else {
                    return Ok(Vec::new());
                };
                places.push(place);
            }
        }
        Ok(places)
    }

    fn place(
        &self,
        piece: &ValuePiece<'a>,
        span: &Range<usize>,
        pattern: String,
        value: PinValue,
    ) -> Option<CmakePlace<'a>> {
        let written = WrittenPin {
            file: self.file,
            text: self.text,
            span: piece.start + span.start..piece.start + span.end,
        };
        let file = self.file.to_owned();
        let own = RevFrom { file, pattern };
        let rev_from = if own.find(self.text.as_bytes()).ok() == Some(written.span.clone()) {
            own
        } else {
            written.rev_from(any(value))?
        };
        Some(CmakePlace {
            written,
            variable: piece.variable,
            rev_from,
        })
    }

    /// The start of a pattern that names the dependency, and so still fits when others are added.
    fn lead(&self, keyword: &str, piece: &ValuePiece<'_>) -> String {
        match piece.variable {
            Some(variable) => format!(r#"(?i:set)\s*\(\s*{}\s+"?"#, regex::escape(variable)),
            None => {
                let name = regex::escape(&self.dependency.name);
                // A comment may hold an earlier pin.
                format!(r#"\(\s*{name}\s(?:[^)#]|#.*\n)*?{keyword}\s+"?"#)
            }
        }
    }
}

/// A pattern for any value of this kind.
fn any(value: PinValue) -> &'static str {
    match value {
        PinValue::Rev => super::pin_pattern::REVISION,
        PinValue::Version => version::PATTERN,
        PinValue::Archive => r#"[^\s")]+"#,
        PinValue::Checksum => "[0-9a-fA-F]+",
    }
}

/// A pattern for the piece with any value at each of its `spans`, of which `wanted` is the group.
fn around(
    piece: &ValuePiece<'_>,
    spans: &[Range<usize>],
    wanted: &Range<usize>,
    value: PinValue,
) -> String {
    let mut end = 0;
    let mut parts = spans.iter().map(|span| {
        let before = regex::escape(&piece.text[end..span.start]);
        end = span.end;
        if span == wanted {
            format!("{before}({})", any(value))
        } else {
            before + any(value)
        }
    });
    let pattern = parts.join("");
    pattern + &regex::escape(&piece.text[end..])
}
