//! Lays out Python, in which indentation has meaning.

use std::ops::Range;

use bstr::ByteSlice;

use super::layout::Margin;
use super::replacement::Replacement;
use crate::syntax::lexer::{SourceText, Syntax};
use crate::syntax::logical_lines::LogicalLine;
use crate::syntax::outline::Outline;
use crate::text::{encoding, lines};

/// Where a statement goes that is inserted after a match.
pub struct NewLine<'a> {
    /// The token before which it goes.
    pub position: usize,
    pub indentation: &'a [u8],
}

/// The place for `added` after these tokens, if they end a logical line. After a header it is the
/// start of the block, below any docstring.
pub fn line_after<'a>(
    outline: &Outline<'a>,
    tokens: &Range<usize>,
    added: &Outline<'_>,
) -> Option<NewLine<'a>> {
    let Outline { source, lines, .. } = outline;
    let first = lines.at(tokens.start)?;
    let last = lines
        .at(tokens.end - 1)
        .filter(|line| line.tokens.end == tokens.end)?;
    let mut position = tokens.end;

    let model = match lines.at(tokens.end) {
        Some(body) if last.is_header => {
            let adds_code = added
                .lines
                .lines
                .first()
                .is_some_and(|line| !line.is_string(&added.source));
            if adds_code && last.opens_definition(source) && body.is_string(source) {
                position = body.tokens.end;
            }
            body
        }
        Some(next) if next.depth > first.depth => last,
        _ => first,
    };
    Some(NewLine {
        position,
        indentation: model.indentation(source),
    })
}

/// Whether a literal of `added` is a docstring, once that stands at the token `position`.
pub fn is_docstring(
    added: &Outline<'_>,
    literal: &Range<usize>,
    outline: &Outline<'_>,
    position: usize,
) -> bool {
    let index = added.lines.index_at(added.source.token_from(literal.start));
    if !added.lines.lines[index].is_string(&added.source) {
        return false;
    }
    if index > 0 {
        return added.lines.lines[index - 1].opens_definition(&added.source);
    }
    let above = position
        .checked_sub(1)
        .and_then(|last| outline.lines.at(last));
    above.is_some_and(|line| line.tokens.end == position && line.opens_definition(&outline.source))
}

/// The bytes of a capture, with its statements moved to stand below a line of this indentation.
pub fn reindent_capture(
    outline: &Outline<'_>,
    tokens: &Range<usize>,
    indentation: &[u8],
) -> Vec<u8> {
    let Outline { source, lines, .. } = outline;
    let span = source.span(tokens);
    let captured = &source.text[span.clone()];
    let Some(first) = lines.at(tokens.start) else {
        return captured.to_vec();
    };
    if lines.starting_inside(tokens).is_empty() {
        return captured.to_vec();
    }

    let mut moved = Vec::new();
    let mut at = span.start;
    for line in captured.lines_with_terminator() {
        let is_fixed = at == span.start
            || source
                .literal_at(at)
                .is_some_and(|literal| literal.start < at)
            || lines::is_blank(line);
        match line.strip_prefix(first.indentation(source)) {
            Some(rest) if !is_fixed => moved.extend([indentation, rest].concat()),
            _ => moved.extend_from_slice(line),
        }
        at += line.len();
    }
    moved
}

/// Writes `pass` into each block that the replacements would leave without a statement.
pub fn fill_emptied_blocks(outline: &Outline<'_>, replacements: &mut [Replacement]) {
    let source = &outline.source;
    for index in 0..replacements.len() {
        let first = source.token_from(replacements[index].matched.start);
        let Some(end) = end_of_block_from(outline, first) else {
            continue;
        };

        let mut erased_to = first;
        for replacement in &replacements[index..] {
            let tokens = source.tokens_in(&replacement.span);
            let writes_code = !SourceText::new(&replacement.text, Syntax::Python)
                .tokens
                .is_empty();
            if tokens.start != erased_to || writes_code {
                break;
            }
            erased_to = tokens.end;
        }
        if erased_to != end {
            continue;
        }

        let replacement = &mut replacements[index];
        if !replacement.text.is_empty() {
            replacement
                .text
                .extend(Margin::at(source.text, replacement.matched.start).line_break());
        }
        replacement.text.extend_from_slice(b"pass");
        replacement.span = replacement.matched.clone();
    }
}

/// The token past the block whose first token is `first`, if it is the first of one.
fn end_of_block_from(outline: &Outline<'_>, first: usize) -> Option<usize> {
    let Outline { source, lines, .. } = outline;
    let index = lines.index_at(first.checked_sub(1)?);
    let line = lines.lines.get(index)?;

    let starts_block =
        (line.is_header && line.tokens.end == first) || line.inline_body(source) == Some(first);
    starts_block.then(|| lines.end_of_block(index))
}

/// `with`, indented by the same steps as the file, if it is indented by others.
pub fn in_steps_of_file(outline: &Outline<'_>, with: &str) -> Option<String> {
    let own = Outline::new(with.as_bytes(), Syntax::Python);
    let own_step = encoding::strict(step(&own)?)?;
    let file_step = encoding::strict(step(outline)?)?;
    if own_step == file_step {
        return None;
    }

    let mut result = String::new();
    let mut at = 0;
    for line in with.split_inclusive('\n') {
        let mut rest = line;
        while own.source.literal_at(at).is_none()
            && let Some(inner) = rest.strip_prefix(own_step)
        {
            result.push_str(file_step);
            rest = inner;
        }
        result.push_str(rest);
        at += line.len();
    }
    Some(result)
}

/// The indentation of the first block.
fn step<'a>(outline: &Outline<'a>) -> Option<&'a [u8]> {
    let is_indented = |line: &&LogicalLine| line.depth == 1;
    let line = outline.lines.lines.iter().find(is_indented)?;
    Some(line.indentation(&outline.source))
}
