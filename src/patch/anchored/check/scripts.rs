//! Checks the commands of the shell, of `make` and of CMake, which are words and lines.

use bstr::ByteSlice;

use super::comparison::{Comparison, TokenSplice};
use crate::patch::anchored::refusal::Refusal;
use crate::syntax::lexer::{Language, Syntax};
use crate::text::{line_end, lines};

pub fn check(comparison: &Comparison<'_>) -> Result<(), Refusal> {
    let syntax = comparison.old.source.syntax;
    if syntax.language() != Language::Words || syntax == Syntax::Python {
        return Ok(());
    }

    for splice in &comparison.splices {
        check_continued_line(comparison, splice)?;
        if syntax != Syntax::Text {
            check_whole_word(comparison, splice)?;
        }
        if syntax == Syntax::Shell {
            check_shell_list(comparison, splice)?;
        }
    }
    Ok(())
}

/// Checks that no line end cuts a command that backslashes hold together.
fn check_continued_line(comparison: &Comparison<'_>, splice: &TokenSplice) -> Result<(), Refusal> {
    let old = &comparison.old.source;
    let new = &comparison.new.source;

    let continues_line_above = |offset: usize| {
        line_end::chomp(&old.text[..lines::start_of_line(old.text, offset)]).ends_with(b"\\")
    };
    if lines::ends_its_line(old.text, splice.old.end) {
        if splice.old.is_empty() && continues_line_above(splice.matched.start) {
            let reason = "cannot tell whether `with` goes on with the continued line";
            let help = "use `replace`, and write the lines out with their backslashes";
            return Err(splice.refusal(reason, help));
        }
        return Ok(());
    }

    let is_continued_below =
        old.text[..lines::end_of_content(old.text, splice.old.end)].ends_with(b"\\");
    let is_continued = continues_line_above(splice.old.start)
        || (is_continued_below && !lines::starts_its_line(old.text, splice.old.start));
    if !is_continued {
        return Ok(());
    }

    let mut at = splice.new.start;
    for line in new.text[splice.new.clone()].lines_with_terminator() {
        at += line.len();
        let goes_on = matches!(line.trim_ascii_end().last(), Some(b'\\' | b'&' | b'|'));
        if line.ends_with(b"\n")
            && !goes_on
            && new.literal_at(at - 1).is_none()
            && !line.trim_ascii().starts_with(b"#")
        {
            let help = "end each line of `with` in a backslash";
            return Err(splice.refusal("would cut a continued line in two", help));
        }
    }
    Ok(())
}

/// Checks that a deletion leaves no stump of an argument, such as `=format` of `-Werror=format`.
fn check_whole_word(comparison: &Comparison<'_>, splice: &TokenSplice) -> Result<(), Refusal> {
    let old = &comparison.old.source;
    let matched = &splice.matched;
    if !splice.new.is_empty() || comparison.removed_tokens(splice).is_empty() {
        return Ok(());
    }

    let is_in_word = |offset: Option<usize>| {
        let byte = offset.and_then(|at| old.text.get(at));
        byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || b"_-+=./".contains(byte))
    };
    let is_glued_before = is_in_word(matched.start.checked_sub(1))
        && old.text[matched.start - 1] != b'='
        && is_in_word(Some(matched.start));
    let is_glued_after = is_in_word(Some(matched.end - 1)) && is_in_word(Some(matched.end));
    if is_glued_before || is_glued_after {
        let help = "match the whole argument, and write in `with` what is to be left of it";
        return Err(splice.refusal("would delete only a part of an argument", help));
    }
    Ok(())
}

/// Checks that a deletion leaves a command after `&&`, and between `then` and `fi` and their like.
fn check_shell_list(comparison: &Comparison<'_>, splice: &TokenSplice) -> Result<(), Refusal> {
    let old = &comparison.old.source;
    let new = &comparison.new.source;
    let written = comparison.written_tokens(splice);
    if !written.is_empty() || comparison.removed_tokens(splice).is_empty() {
        return Ok(());
    }

    let empties_block = matches!(
        new.raw_before(written.start),
        b"then" | b"else" | b"do" | b"{"
    ) && matches!(
        new.raw(written.start),
        b"fi" | b"else" | b"elif" | b"done" | b"}" | b";"
    );
    let awaits_command = |offset: usize| {
        let code = old.text[..offset].trim_end_with(|sign| sign.is_whitespace() || sign == '\\');
        code.ends_with(b"&&") || code.ends_with(b"|")
    };
    let opens_list = awaits_command(splice.matched.start)
        && !awaits_command(splice.matched.end)
        && lines::ends_its_line(old.text, splice.matched.end);

    if empties_block || opens_list {
        return Err(splice.refusal(
            "would leave a list without a command",
            "write `with: \":\"`",
        ));
    }
    Ok(())
}
