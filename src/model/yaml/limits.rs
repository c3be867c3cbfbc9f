//! Refuses YAML that would take too much time or memory to deserialize.

use std::collections::HashMap;

use memchr::{memchr2_iter, memmem};
use saphyr_parser::{Event, Parser};

use super::positions;
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::limits;

/// What the copy of a node costs beyond its text, so that aliases of empty nodes count too.
const NODE_BYTES: u64 = 16;

/// Checks the depth of nesting, and the size with all aliases written out.
pub fn check(file: &str, text: &str) -> Result<()> {
    if is_plainly_within_limits(text) {
        return Ok(());
    }

    let most_bytes = limits::YAML_EXPANDED_BYTES.max(text.len() as u64);
    let mut expansion = AliasExpansion::default();
    for item in Parser::new_from_str(text) {
        let (event, span) = match item {
            Ok(item) => item,
            // The scanner reads ahead, and may meet its own limit on depth before we meet ours.
            Err(error) if error.info().contains("recursion") => {
                return Err(too_deep().at(Place::at(file, error.marker().line(), 1)));
            }
            // Syntax errors are the deserializer's to report.
            Err(_) => break,
        };

        expansion.add(&event);
        if expansion.open.len() > limits::YAML_DEPTH {
            return Err(too_deep().at(positions::place(file, &span)));
        }
        if expansion.bytes > most_bytes {
            return Err(too_large().at(positions::place(file, &span)));
        }
    }
    Ok(())
}

/// Only aliases make a file grow, and only deep brackets make it slow, so most need no scan.
fn is_plainly_within_limits(text: &str) -> bool {
    let empty_lists = memmem::find_iter(text.as_bytes(), b"[]").count();
    let brackets = memchr2_iter(b'[', b'{', text.as_bytes()).count() - empty_lists;
    let may_have_aliases = text.contains('&') && text.contains('*');
    brackets <= limits::YAML_DEPTH && !may_have_aliases
}

/// Measures a document as if its aliases were written out.
#[derive(Default)]
struct AliasExpansion {
    bytes: u64,
    /// What an alias adds, by the parser's number for its anchor.
    anchor_bytes: HashMap<usize, u64>,
    open: Vec<OpenCollection>,
}

/// A sequence or mapping whose end is yet to come.
struct OpenCollection {
    anchor: usize,
    bytes_before: u64,
}

impl AliasExpansion {
    fn add(&mut self, event: &Event<'_>) {
        match event {
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                self.open.push(OpenCollection {
                    anchor: *anchor,
                    bytes_before: self.bytes,
                });
            }
            Event::SequenceEnd | Event::MappingEnd => {
                if let Some(collection) = self.open.pop() {
                    let size = self.bytes - collection.bytes_before;
                    self.anchor_bytes
                        .insert(collection.anchor, size + NODE_BYTES);
                }
            }
            Event::Scalar(text, _, anchor, _) => {
                let size = text.len() as u64;
                self.bytes += size;
                self.anchor_bytes.insert(*anchor, size + NODE_BYTES);
            }
            Event::Alias(anchor) => {
                self.bytes += self.anchor_bytes.get(anchor).copied().unwrap_or(0);
            }
            _ => {}
        }
    }
}

fn too_deep() -> Diagnostic {
    let limit = limits::YAML_DEPTH;
    Diagnostic::invalid(format!("the file nests deeper than the limit of {limit}"))
        .help("flatten it")
}

fn too_large() -> Diagnostic {
    limits::too_large(
        "the file, with its aliases written out,",
        limits::YAML_EXPANDED_BYTES,
    )
}
