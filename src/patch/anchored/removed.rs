//! Keeps track of the code that an edit removes, so that a later change to it is noticed.

use std::ops::Range;

use super::replacement::Replacement;
use crate::syntax::comments;
use crate::syntax::lexer::{SourceText, Syntax};
use crate::text::lines;
use crate::tree::{Digest, Hasher};

/// The code and comments that an edit removed.
#[derive(Clone, Debug)]
pub struct Removed {
    /// A digest of the tokens and comment words alone, so that reformatting does not change it.
    pub digest: Digest,
    /// The whole lines on which they stood.
    pub text: Vec<u8>,
}

impl Removed {
    /// What the replacements remove from the source, if anything.
    pub(super) fn by(replacements: &[Replacement], source: &SourceText<'_>) -> Option<Self> {
        // Locks hold these digests, so they are over the tokens of the language's family.
        let family = Syntax::from(source.syntax.language());
        if source.syntax != family {
            return Self::by(replacements, &SourceText::new(source.text, family));
        }

        let mut hasher = Hasher::default();
        let mut text = Vec::new();

        for Replacement { removed, .. } in replacements {
            let (Some(first), Some(last)) = (removed.first(), removed.last()) else {
                continue;
            };
            for bytes in removed {
                hash_tokens(&mut hasher, source, bytes);
                hash_comment_words(&mut hasher, source, bytes);
            }
            let start = lines::start_of_line(source.text, first.start);
            let end = lines::end_of_line(source.text, last.end);
            text.extend_from_slice(&source.text[start..end]);
        }

        if text.is_empty() {
            return None;
        }
        let digest = hasher.finish();
        Some(Self { digest, text })
    }
}

fn hash_tokens(hasher: &mut Hasher, source: &SourceText<'_>, bytes: &Range<usize>) {
    for token in source.tokens_in(bytes) {
        hasher.field(source.key(token));
    }
}

fn hash_comment_words(hasher: &mut Hasher, source: &SourceText<'_>, bytes: &Range<usize>) {
    let first = source
        .comments
        .partition_point(|comment| comment.end <= bytes.start);
    let overlapping = source.comments[first..]
        .iter()
        .take_while(|comment| comment.start < bytes.end);

    for comment in overlapping {
        for word in comments::comment_words(source.text, comment) {
            if bytes.contains(&word.start) {
                hasher.field(&source.text[word]);
            }
        }
    }
}
