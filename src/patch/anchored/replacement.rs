//! What an edit does at one of its matches.

use std::ops::Range;

use super::refusal::Refusal;

/// Bytes of a file, and the text that takes their place.
#[derive(Default)]
pub struct Replacement {
    pub span: Range<usize>,
    pub text: Vec<u8>,
    /// The bytes that the edit's subject names, without the white space that goes with them.
    pub matched: Range<usize>,
    /// The bytes that the edit does away with. What it captures and puts back is not among them.
    pub removed: Vec<Range<usize>>,
    /// Whether the edit's result stands here already.
    pub is_done: bool,
    /// Why the match itself may not be what the edit means.
    pub doubt: Option<Refusal>,
}

impl Replacement {
    pub fn new(span: Range<usize>, text: Vec<u8>) -> Self {
        Self {
            matched: span.clone(),
            span,
            text,
            ..Self::default()
        }
    }

    pub fn insertion(offset: usize, text: Vec<u8>) -> Self {
        Self::new(offset..offset, text)
    }

    /// The outcome at a place that has the edit's result already.
    pub fn done() -> Self {
        Self {
            is_done: true,
            ..Self::default()
        }
    }

    /// Notes bytes that the edit does away with.
    pub fn removing(mut self, bytes: Range<usize>) -> Self {
        self.removed.push(bytes);
        self
    }
}

/// Whether any of the replacements, which are in order, reaches into the next.
pub fn any_overlap(replacements: &[Replacement]) -> bool {
    replacements
        .windows(2)
        .any(|pair| pair[0].span.end > pair[1].span.start)
}

/// The text with the replacements made. They must be in order, and must not overlap.
pub fn apply(text: &[u8], replacements: &[Replacement]) -> Vec<u8> {
    let added: usize = replacements.iter().map(|new| new.text.len()).sum();
    let mut result = Vec::with_capacity(text.len() + added);

    let mut at = 0;
    for replacement in replacements {
        result.extend_from_slice(&text[at..replacement.span.start]);
        result.extend_from_slice(&replacement.text);
        at = replacement.span.end;
    }
    result.extend_from_slice(&text[at..]);
    result
}
