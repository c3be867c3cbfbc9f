//! The places in the host's own files at which the pin is written.

use std::fmt;
use std::ops::{Deref, Range};

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::test::regex;
use crate::diagnostic::{self, Diagnostic, Place};
use crate::text::{lines, merge};

/// The pin stands in a file of the host project.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct RevFrom {
    pub file: String,
    /// A regular expression whose first group is the value.
    #[serde(rename = "match")]
    pub pattern: String,
}

impl RevFrom {
    /// Finds the one place where the revision stands in the text of the host's file.
    pub fn find(&self, text: &[u8]) -> diagnostic::Result<Range<usize>> {
        let pattern = regex(&self.pattern)?;
        let found: Vec<Range<usize>> = pattern
            .captures_iter(text)
            .filter_map(|groups| groups.get(1))
            .map(|revision| revision.range())
            .collect();

        match &found[..] {
            [only] => Ok(only.clone()),
            [] => {
                let message = format!("`match` captures nothing in {}", self.file);
                let help = if pattern.captures_len() > 1 {
                    "mend the pattern; or if that file no longer has the pin, write the pin itself \
                     in the manifest, as `rev`, `version` or `archive`"
                } else {
                    "put the revision in the pattern's first (group)"
                };
                Err(Diagnostic::invalid(message).help(help))
            }
            several => Err(self.ambiguous(text, several)),
        }
    }

    fn ambiguous(&self, text: &[u8], found: &[Range<usize>]) -> Diagnostic {
        const SHOWN: usize = 10;

        let file = &self.file;
        if let Some(line) = merge::new_conflict(text, b"") {
            return Diagnostic::invalid("the pin is in conflict")
                .at(Place::at(file, line, 1))
                .help("keep one side, and run the command again");
        }

        let places = found.iter().take(SHOWN).map(|span| {
            let line = lines::number_at(text, span.start);
            format!("found at {file}:{line}")
        });
        Diagnostic::invalid(format!("`match` fits {file} in {} places", found.len()))
            .notes(places)
            .help("make the pattern longer, so that it fits this source's pin alone")
    }
}

/// One place, or a list that is not empty. The first has the pin, and the rest must agree with it.
#[derive(Clone, Debug)]
pub struct PinPlaces(Vec<RevFrom>);

impl Deref for PinPlaces {
    type Target = [RevFrom];

    fn deref(&self) -> &[RevFrom] {
        &self.0
    }
}

impl<'de> Deserialize<'de> for PinPlaces {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(PlacesVisitor).map(Self)
    }
}

/// An untagged enum would hide which key of an item is wrong.
struct PlacesVisitor;

impl<'de> Visitor<'de> for PlacesVisitor {
    type Value = Vec<RevFrom>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("`{file: ..., match: ...}`, or a list of those")
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Self::Value, A::Error> {
        let only = RevFrom::deserialize(MapAccessDeserializer::new(entries))?;
        Ok(vec![only])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        let places = Vec::deserialize(SeqAccessDeserializer::new(items))?;
        if places.is_empty() {
            return Err(Error::invalid_length(0, &self));
        }
        Ok(places)
    }
}
