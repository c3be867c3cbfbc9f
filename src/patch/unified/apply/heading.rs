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
use crate::text::headings::{OpenLine, Surroundings, function_name};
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

    let around = Surroundings::new(above(), hunk.leading, changed_lines(hunk));
    let open = around.open.iter().map(|open| open.text);
    if open.chain(around.by_git).any(is_heading) {
        return None;
    }

    let named = function_name(&hunk.heading);
    let holder = match named {
        Some(_) => around.function()?,
        None => block_of_same_kind(&around, &hunk.heading)?,
    };
    let is_shown_by_context = holder.distance < hunk.leading;
    // A diff driver for Python or Ruby names a nested function that has ended above the hunk.
    let names_inner_function = above().take(holder.distance).any(is_heading);
    if is_shown_by_context || names_inner_function || file.is_original() {
        return None;
    }

    // While the file has the very heading, a function of the same name is an overload. Once the
    // heading is gone, that function is the hunk's own, with other parameters.
    let mut names = [Some(holder.text), around.by_git].into_iter().flatten();
    let is_other = file.has_line_starting(&hunk.heading)
        || (named.is_some() && names.all(|head| function_name(head) != named));
    is_other.then_some(holder.text)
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

/// The outermost block around a change, if its head starts with the same word as the heading, as
/// those of two classes do.
fn block_of_same_kind<'a>(around: &Surroundings<'a>, heading: &[u8]) -> Option<OpenLine<'a>> {
    let outermost = *around.open.last()?;
    let is_same_kind = outermost.text.fields().next() == heading.fields().next();
    (is_same_kind && !heading.ends_with(b";")).then_some(outermost)
}
