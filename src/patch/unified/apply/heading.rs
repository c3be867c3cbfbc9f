//! Keeps a hunk out of a look-alike of the function that its header names.
//!
//! Three lines of context often fit two functions alike, such as `rows` and `cols`. The header
//! tells them apart:
//!
//! ```text
//! @@ -12,7 +12,7 @@ int cols(int n) {
//! ```
//!
//! Git's heading is not always the function's own head, and heads get edited. So a heading rules
//! out only a place that lies in a function or class of another name.

use bstr::ByteSlice;

use super::search::Haystack;
use crate::patch::unified::hunk::Hunk;
use crate::text::headings::{block_name, default_heading, function_name, open_lines};
use crate::tree::line_start;

/// The head of a function is looked for within so many lines above a change.
const LONGEST_FUNCTION: usize = 5000;

/// The head of the function or class in which the hunk would land at `line`, if the hunk's heading
/// names another one.
pub fn other_function<'a>(hunk: &Hunk, line: usize, file: &Haystack<'a>) -> Option<&'a [u8]> {
    if hunk.heading.is_empty() {
        return None;
    }
    // Every tool cuts a long heading short.
    let is_heading = |text: &[u8]| text.trim_ascii_start().starts_with(&hunk.heading);
    let above = || file.lines_above(line + hunk.leading).take(LONGEST_FUNCTION);

    let by_git = default_heading(above().skip(hunk.leading));
    if by_git.is_some_and(is_heading) {
        return None;
    }
    let open = open_lines(above(), changed_lines(hunk));
    if open.iter().any(|line| is_heading(line.text)) {
        return None;
    }

    // A nested function counts as a part of the one around it.
    let mut outermost_first = open.iter().rev();
    let named = function_name(&hunk.heading);
    let holder = match named {
        Some(_) => outermost_first.find(|line| function_name(line.text).is_some())?,
        None => outermost_first
            .next()
            .filter(|line| is_same_kind(line.text, &hunk.heading))?,
    };
    let is_shown_by_context = holder.distance < hunk.leading;
    // A diff driver for Python or Ruby names a nested function that has ended above the hunk.
    let names_inner_function = above().take(holder.distance).any(is_heading);
    if is_shown_by_context || names_inner_function || file.is_original() {
        return None;
    }

    // While the file has the very heading, a function of the same name is an overload. Once the
    // heading is gone, that function is the hunk's own, with other parameters.
    let mut heads = [Some(holder.text), by_git].into_iter().flatten();
    let has_other_name = match named {
        Some(_) => heads.all(|head| function_name(head) != named),
        None => is_other_block(holder.text, &hunk.heading),
    };
    (has_other_name || file.has_line_starting(&hunk.heading)).then_some(holder.text)
}

/// Whether each of two blocks has a word in its name that the other lacks. A word that only one
/// has gained, such as `final`, leaves it the same block.
fn is_other_block(head: &[u8], heading: &[u8]) -> bool {
    let (Some(one), Some(other)) = (block_name(head), block_name(heading)) else {
        return false;
    };
    let has_more = |one: &str, other: &str| {
        let mut words = one.split_whitespace();
        words.any(|word| !other.split_whitespace().any(|it| it == word))
    };
    has_more(&one, &other) && has_more(&other, &one)
}

/// The hunk's lines without their outer context, on the side that has the first changed line.
fn changed_lines(hunk: &Hunk) -> &[u8] {
    let [old, new] = [&hunk.old, &hunk.new].map(|side| {
        let start = line_start(&side.text, hunk.leading);
        &side.text[start..line_start(&side.text, side.lines - hunk.trailing)]
    });
    let first_removed = old.lines().next();
    let starts_by_adding = first_removed.is_none_or(|first| new.lines().any(|line| line == first));
    if starts_by_adding { new } else { old }
}

/// Whether a block's head starts with the same word as the heading, as those of two classes do.
fn is_same_kind(head: &[u8], heading: &[u8]) -> bool {
    head.fields().next() == heading.fields().next() && !heading.ends_with(b";")
}
