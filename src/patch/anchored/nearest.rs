//! Notes that show where an edit matched, or what comes nearest where it did not. The nearest
//! candidate is only ever shown.

use std::ops::Range;

use super::anchor::Anchor;
use crate::diagnostic;
use crate::syntax::lexer::SourceText;
use crate::syntax::outline::{Outline, Selector};
use crate::syntax::{comments, likeness};
use crate::text::{encoding, lines};
use crate::tree::TreePath;

/// A note on what is most like the anchor: within the bytes of `scope` if anything is, or else in
/// the whole file.
pub fn to_anchor(
    path: &TreePath,
    outline: &Outline<'_>,
    anchor: &Anchor,
    scope: &Range<usize>,
) -> Option<String> {
    let source = &outline.source;
    let (sought, words): (Vec<&[u8]>, Vec<Range<usize>>) = match anchor {
        Anchor::Header => return None,
        Anchor::Function(selector) => return to_function(path, outline, selector),
        Anchor::Code(pattern) => {
            let tokens = source.tokens.iter().map(|token| token.span.clone());
            (pattern.tokens().collect(), tokens.collect())
        }
        Anchor::Comment(phrase) => {
            let blocks = comments::blocks(source).into_iter();
            (
                phrase.words().collect(),
                blocks.flat_map(|block| block.words).collect(),
            )
        }
    };

    let in_scope: Vec<Range<usize>> = words
        .iter()
        .filter(|word| scope.contains(&word.start))
        .cloned()
        .collect();
    let offset = nearest_words(source, &sought, &in_scope)
        .or_else(|| nearest_words(source, &sought, &words))?;
    Some(format!(
        "nearest: {}",
        quote_line(path, source.text, offset)
    ))
}

fn nearest_words(
    source: &SourceText<'_>,
    sought: &[&[u8]],
    words: &[Range<usize>],
) -> Option<usize> {
    let found: Vec<&[u8]> = words
        .iter()
        .map(|word| &source.text[word.clone()])
        .collect();
    Some(words[likeness::nearest_run(sought, &found)?].start)
}

/// A note on the function that is most like the one selected.
pub fn to_function(path: &TreePath, outline: &Outline<'_>, selector: &Selector) -> Option<String> {
    let source = &outline.source;
    let function = selector.nearest(outline)?;

    let mut title = outline.title(function);
    if let Some(parameters) = function
        .parameters
        .as_ref()
        .filter(|_| selector.has_parameters())
    {
        title.extend_from_slice(&source.text[source.span(parameters)]);
    }
    let line = lines::number_at(source.text, source.start_of(function.name.start));
    Some(format!("nearest: `{}` at {path}:{line}", excerpt(&title)))
}

/// The line that holds `offset`, and its place.
pub fn quote_line(path: &TreePath, text: &[u8], offset: usize) -> String {
    let line = &text[lines::start_of_line(text, offset)..lines::end_of_line(text, offset)];
    format!(
        "`{}` at {path}:{}",
        excerpt(line),
        lines::number_at(text, offset)
    )
}

/// Some code on one line, cut short if it is long.
fn excerpt(code: &[u8]) -> String {
    const LONGEST: usize = 80;

    let line = lines::one_line(&encoding::lossy(code));
    match line.char_indices().nth(LONGEST) {
        Some((cut, _)) => format!("{}...", &line[..cut]),
        None => line,
    }
}

/// A note that lists the lines of these offsets.
pub fn found_at(path: &TreePath, text: &[u8], offsets: impl Iterator<Item = usize>) -> String {
    // Each line number is counted from the top of the file.
    const MOST_PLACES: usize = 100;

    let places = offsets
        .take(MOST_PLACES)
        .map(|offset| format!("{path}:{}", lines::number_at(text, offset)));
    format!("found at {}", diagnostic::listing(places))
}
