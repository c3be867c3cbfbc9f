//! Replaces the matches of a token pattern, or inserts code beside them.

use std::ops::Range;

use bstr::ByteSlice;

use super::layout;
use super::operation::Operation;
use super::replacement::Replacement;
use crate::cxx::comments;
use crate::cxx::lexer::Source;
use crate::cxx::matcher::TokenMatch;
use crate::cxx::pattern::Pattern;
use crate::cxx::phrase::Phrase;
use crate::cxx::wildcards::{self, Piece};
use crate::diagnostic::Result;
use crate::text::{line_end, lines};

/// What the operation does at each match of the pattern among the tokens of `scope`.
pub fn replacements(
    source: &Source<'_>,
    scope: &Range<usize>,
    pattern: &Pattern,
    operation: Operation,
    with: &str,
) -> Result<Vec<Replacement>> {
    let editor = CodeEditor::new(source, scope, with)?;

    let mut replacements: Vec<Replacement> = Vec::new();
    for found in pattern.find_all(source, scope)? {
        let mut replacement = match operation {
            Operation::InsertBefore => editor.insert_before(&found),
            Operation::InsertAfter => editor.insert_after(&found),
            _ => editor.replace(&found),
        };
        if is_in_macro(source, found.tokens.start) {
            replacement.text = with_continuations(&replacement.text);
        }

        // Two erased neighbours may both claim the space between them.
        let previous_end = replacements.last().map_or(0, |previous| previous.span.end);
        let span = &mut replacement.span;
        span.start = span.start.max(previous_end).min(span.end);
        replacements.push(replacement);
    }
    Ok(replacements)
}

/// The text that an edit writes, and the source that it is written into.
struct CodeEditor<'a> {
    source: &'a Source<'a>,
    with: &'a str,
    /// `with`, split at its captures.
    pieces: Vec<Piece>,
    /// Whether `with` has tokens of its own, and not only comments and captures.
    writes_code: bool,
    /// The places at which those tokens stand already.
    existing: Vec<TokenMatch>,
}

impl<'a> CodeEditor<'a> {
    fn new(source: &'a Source<'a>, scope: &Range<usize>, with: &'a str) -> Result<Self> {
        let pieces = wildcards::split_replacement(with);
        let result = Pattern::from_pieces(&pieces, source.language);
        let writes_code = !result.is_vague();
        let existing = if writes_code {
            result.find_all(source, scope)?
        } else {
            Vec::new()
        };

        Ok(Self {
            source,
            with,
            pieces,
            writes_code,
            existing,
        })
    }

    fn replace(&self, found: &TokenMatch) -> Replacement {
        let tokens = &found.tokens;
        // A result that holds the pattern is matched by it again.
        let is_done = self.existing().any(|result| {
            result.start <= tokens.start && tokens.end <= result.end && result != tokens
        });

        let span = self.source.span(tokens);
        Replacement {
            removed: self.removed_bytes(found),
            is_done,
            ..layout::replace_code(self.source, &span, self.expand(found))
        }
    }

    /// Inserts before the match, on a line of its own if the match starts its line.
    fn insert_before(&self, found: &TokenMatch) -> Replacement {
        let source = self.source;
        let first = found.tokens.start;
        let start = source.start_of(first);
        let gap = source.span(&(0..first)).end..start;
        let is_done = self.existing().any(|result| result.end == first) || self.is_comment_in(&gap);

        let mut code = self.expand(found);
        if lines::starts_its_line(source.text, start)
            || layout::must_end_line(&code, source.language)
        {
            code.extend(layout::line_break(source.text, start));
        } else {
            code.push(b' ');
        }
        Replacement {
            is_done,
            ..layout::replace_code(source, &(start..start), code)
        }
    }

    /// Inserts after the match. If that ends its line, the code goes on a line of its own, past any
    /// comment there.
    fn insert_after(&self, found: &TokenMatch) -> Replacement {
        let source = self.source;
        let next = found.tokens.end;
        let span = source.span(&found.tokens);
        let gap = span.end..source.start_of(next);
        let is_done =
            self.existing().any(|result| result.start == next) || self.is_comment_in(&gap);

        let code = self.expand(found);
        let line_end = lines::end_of_content(source.text, span.end);
        let replacement = if gap.end >= line_end && can_add_line_at(source, line_end) {
            let line_break = layout::line_break(source.text, span.start);
            Replacement::insertion(line_end, [line_break, code].concat())
        } else {
            layout::replace_code(source, &(span.end..span.end), [b" ", &code[..]].concat())
        };
        Replacement {
            is_done,
            ..replacement
        }
    }

    /// The tokens of each place that has the edit's code already.
    fn existing(&self) -> impl Iterator<Item = &Range<usize>> {
        self.existing.iter().map(|result| &result.tokens)
    }

    /// Whether the edit writes only a comment, and that stands within these bytes already.
    fn is_comment_in(&self, gap: &Range<usize>) -> bool {
        if self.writes_code {
            return false;
        }
        let phrase = Phrase::literal(self.with);
        comments::blocks(self.source)
            .iter()
            .filter(|block| gap.contains(&block.span.start))
            .any(|block| !phrase.find_all(self.source.text, block).is_empty())
    }

    /// The text to write for a match: indented like it, and with its captures filled in.
    fn expand(&self, found: &TokenMatch) -> Vec<u8> {
        let source = self.source;
        let offset = source.start_of(found.tokens.start);

        let mut code = Vec::new();
        for piece in &self.pieces {
            if let Piece::Text(literal) = piece {
                code.extend(layout::fitted(source.text, offset, literal));
            } else if let Piece::Capture(name) = piece
                && let Some(run) = found.captures.iter().find(|run| run.name == *name)
            {
                code.extend_from_slice(&source.text[source.span(&run.tokens)]);
            }
        }
        code
    }

    /// The bytes of a match apart from the captures that are written back.
    fn removed_bytes(&self, found: &TokenMatch) -> Vec<Range<usize>> {
        let whole = self.source.span(&found.tokens);

        let mut removed = Vec::new();
        let mut at = whole.start;
        for run in &found.captures {
            if self.pieces.contains(&Piece::Capture(run.name.clone())) {
                let kept = self.source.span(&run.tokens);
                removed.push(at..kept.start);
                at = kept.end;
            }
        }
        removed.push(at..whole.end);
        removed
    }
}

/// Whether a line can follow the one that ends at `offset`: no comment or backslash continues it.
fn can_add_line_at(source: &Source<'_>, offset: usize) -> bool {
    let is_in_comment = source
        .comments
        .iter()
        .any(|comment| comment.start < offset && offset < comment.end);
    !is_in_comment && !source.text[..offset].ends_with(b"\\")
}

/// Whether a token lies in a `#define`, after its `#`.
fn is_in_macro(source: &Source<'_>, token: usize) -> bool {
    let Some(offset) = source.tokens[token].directive else {
        return false;
    };
    let hash = source.token_from(offset);
    hash < token && source.directive_name(hash) == Some(b"define")
}

/// The code with a backslash before each line end, as a macro needs.
fn with_continuations(code: &[u8]) -> Vec<u8> {
    let mut continued = Vec::with_capacity(code.len());
    for line in code.lines_with_terminator() {
        let (content, end) = line.split_at(line_end::chomp(line).len());
        continued.extend_from_slice(content);
        if !end.is_empty() && !content.ends_with(b"\\") {
            continued.extend_from_slice(b" \\");
        }
        continued.extend_from_slice(end);
    }
    continued
}
