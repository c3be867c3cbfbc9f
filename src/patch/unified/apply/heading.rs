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
use crate::syntax::headings::{block_name, default_heading, function_name, open_lines};
use crate::tree::line_start;

/// The head of a function is looked for within so many lines above a change.
const LONGEST_FUNCTION: usize = 5000;

/// A heading of so many bytes may end within a word: `diff -p` cuts it to 40, and git to 80.
const SHORTEST_CUT: usize = 40;

/// The words by which languages declare a type.
const CLASS_WORDS: &[&str] = &[
    "class",
    "enum",
    "impl",
    "interface",
    "struct",
    "trait",
    "union",
];

/// The head of the function or class in which the hunk would land at `line`, if the hunk's heading
/// names another one.
pub fn other_function<'a>(hunk: &Hunk, line: usize, file: &Haystack<'a>) -> Option<&'a [u8]> {
    if hunk.heading.is_empty() {
        return None;
    }
    let is_heading = |text: &[u8]| is_quoted_by(text, &hunk.heading);
    let above = || file.lines_above(line + hunk.leading).take(LONGEST_FUNCTION);

    let by_git = default_heading(file.text_above(line));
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
            .find(|line| block_name(line.text).is_some())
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
    let heads = [Some(holder.text), by_git].into_iter().flatten();
    let has_same_name = match named {
        Some(named) => heads
            .filter_map(function_name)
            .any(|name| is_same_name(&name, &named)),
        None => is_same_block(holder.text, &hunk.heading),
    };
    (!has_same_name || file.has_line_starting(&hunk.heading)).then_some(holder.text)
}

/// Whether a heading is the start of a line, up to the end of a word unless it has been cut.
fn is_quoted_by(line: &[u8], heading: &[u8]) -> bool {
    let Some(rest) = line.trim_ascii_start().strip_prefix(heading) else {
        return false;
    };
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let splits_a_word =
        heading.last().is_some_and(is_in_word) && rest.first().is_some_and(is_in_word);
    !splits_a_word || heading.len() >= SHORTEST_CUT
}

/// Whether one name is the other with words added, such as `final` or the name of a namespace.
fn is_same_name(one: &[String], other: &[String]) -> bool {
    let is_within = |short: &[String], long: &[String]| {
        let mut rest = long.iter();
        short.iter().all(|word| rest.any(|it| it == word))
    };
    is_within(one, other) || is_within(other, one)
}

fn is_same_block(head: &[u8], heading: &[u8]) -> bool {
    let own = block_name(head).unwrap_or_default();
    let mut named = block_name(heading).unwrap_or_default();

    // A heading that has been cut within a word stands for the whole word.
    if heading.len() >= SHORTEST_CUT
        && let Some(last) = named.last_mut().filter(|it| heading.ends_with_str(it))
        && let Some(whole) = own.iter().rfind(|word| word.starts_with(last.as_str()))
    {
        last.clone_from(whole);
    }
    // A last word such as `__packed` may be an attribute that two classes share.
    let name = class_name(&own);
    let is_telling = is_class(&own) && !name.iter().any(|word| word.starts_with("__"));
    let is_same_class = is_telling && name == class_name(&named);
    is_same_class || is_same_name(&own, &named)
}

/// Whether a heading that names no function can tell against the block with this head: if it names
/// a class, and the block is a class or a function, or if both start with the same word.
fn is_same_kind(head: &[u8], heading: &[u8]) -> bool {
    let (Some(own), Some(named)) = (block_name(head), block_name(heading)) else {
        return false;
    };
    let is_declared = is_class(&own) || function_name(head).is_some();
    let is_alike = own.first() == named.first() || (is_declared && is_class(&named));
    is_alike && !heading.ends_with(b";")
}

fn is_class(words: &[String]) -> bool {
    words.iter().any(|it| CLASS_WORDS.contains(&it.as_str()))
}

/// The class's own name among the words of its head. Rust's `impl A for B` has two.
fn class_name(words: &[String]) -> Vec<&String> {
    let starts_bases = |word: &String| ["extends", "implements", "where"].contains(&word.as_str());
    let is_name = |word: &&String| !CLASS_WORDS.contains(&word.as_str()) && *word != "final";
    let front = words.split(starts_bases).next().unwrap_or_default();
    let parts = front.split(|word| word == "for");
    parts.filter_map(|it| it.iter().rfind(is_name)).collect()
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
