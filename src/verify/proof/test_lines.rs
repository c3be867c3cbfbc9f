//! Tells the lines of tests from those of code, in a file that has both.

use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::Regex;

use crate::syntax::conditionals::{self, Conditional};
use crate::syntax::declarations::lists;
use crate::syntax::lexer::{SourceText, Syntax};
use crate::text::{encoding, fixed_regex, lines};
use crate::tree::TreePath;

/// The first line of a test, or of a block of tests.
static START_OF_TEST: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(
        r#"(?x)
        ^\s*\#\[(?:(?:\w+::)*(?:test|rstest|test_case)\b | cfg\((?:all\()?test\b)        # Rust
        | ^\s*(?:TEST|TEST_[FP]|TEST_CASE\w*|SCENARIO|BOOST_\w+_TEST_CASE)\s*\(       # C and C++
        | ^\s*\#\s*if(?:def\ |\ defined|\ )[^!\n]*(?:\b|_)(?:SELF|UNIT)?TEST(?:S|ING)?\b
        | ^(?:async\ )?def\ test_ | ^class\ .*TestCase | ^assert\b                    # Python
        | ^test\ ["{] | ^\s*unittest\s*\{ | ^\s*@Test\b                               # Zig, D, Java
        "#,
    )
});

/// The same anywhere in a text, or the mark of an example or of a script's own run.
static SIGN_OF_TEST: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(&format!(
        "(?m)>>>|```|^if __name__|{}",
        START_OF_TEST.as_str()
    ))
});

#[derive(Clone, Copy, PartialEq)]
pub enum LineRole {
    Code,
    Test,
    /// An example in the documentation, which is run as a test.
    Example,
    /// Other documentation, or a blank line.
    Prose,
}

/// False if no line is a test or an example. That is known without lexing the text.
pub fn may_have_tests(text: &[u8]) -> bool {
    SIGN_OF_TEST.is_match(&encoding::lossy(text))
}

/// The role of each line.
pub fn roles(path: &TreePath, text: &[u8]) -> Vec<LineRole> {
    let source = SourceText::new(text, Syntax::of(path, text));
    let all = lines::split(text);
    let mut roles = vec![LineRole::Code; all.len()];

    let mut offset = 0;
    let mut is_in_fence = false;
    for (index, line) in all.iter().enumerate() {
        let start = offset + line.len() - line.trim_ascii_start().len();
        offset += line.len();
        if roles[index] == LineRole::Test {
            continue;
        }

        let words = line.trim_ascii();
        let literal = source.literal_at(start).map(|bytes| &text[bytes.clone()]);
        let docstring = literal.filter(|it| it.ends_with(b"\"\"\"") || it.ends_with(b"'''"));
        if words.starts_with(b"///") || words.starts_with(b"//!") {
            let is_fence = words.contains_str("```");
            roles[index] = example_if(is_in_fence || is_fence);
            is_in_fence ^= is_fence;
        } else if docstring.is_some() || words.is_empty() {
            roles[index] = example_if(docstring.is_some_and(|it| it.contains_str(">>>")));
        } else if literal.is_none()
            && source.comment_at(start).is_none()
            && let Some(test) = test_at(&source, &all, index, start)
        {
            roles[test].fill(LineRole::Test);
        }
    }
    roles
}

fn example_if(is_example: bool) -> LineRole {
    if is_example {
        LineRole::Example
    } else {
        LineRole::Prose
    }
}

/// The lines of the test that starts on a line, whose first word is at `offset`.
fn test_at(
    source: &SourceText<'_>,
    all: &[&[u8]],
    index: usize,
    offset: usize,
) -> Option<Range<usize>> {
    let is_main = all[index].starts_with(b"if __name__");
    if !is_main && !START_OF_TEST.is_match(&encoding::lossy(all[index])) {
        return None;
    }

    if source.syntax == Syntax::Python {
        let is_inside = |line: &&&[u8]| line.first().is_none_or(|it| b" \t\r\n)]".contains(it));
        let end = index + 1 + all[index + 1..].iter().take_while(is_inside).count();
        let decorators = all[..index]
            .iter()
            .rev()
            .take_while(|it| it.starts_with(b"@"));
        let has_checks = all[index..end]
            .iter()
            .any(|line| line.contains_str("assert"));
        return (!is_main || has_checks).then(|| index - decorators.count()..end);
    }

    let first = source.token_from(offset);
    let rest = first..source.tokens.len();
    let last = if Conditional::at(source, first).is_some() {
        let ends_branch = |hash: &&usize| conditionals::earlier_branches(source, **hash) == [first];
        let mut later = conditionals::directives_in(source, &rest).iter();
        *later.find(|hash| {
            Conditional::at(source, **hash).is_some_and(|it| it != Conditional::If)
                && ends_branch(hash)
        })?
    } else {
        let mut outermost = lists::outermost(source, rest);
        let end = outermost.find(|at| matches!(source.raw(*at), b"{" | b";" | b"," | b"}"))?;
        match source.raw(end) {
            b"{" => source.tokens[end].partner?,
            b"}" => return None,
            _ => end,
        }
    };
    Some(index..lines::number_at(source.text, source.start_of(last)))
}
