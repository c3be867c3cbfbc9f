//! Recognises lines that register or call a test, in a file that is no test file.
//!
//! The rules lean towards seeing tests. A false alarm only asks for better evidence, while a miss
//! could advise retiring a fix that is needed.

use std::sync::LazyLock;

use regex::Regex;

use crate::diagnostic::Result;
use crate::model::test::Test;
use crate::text::{diff, encoding, fixed_regex, lines};
use crate::tree::{Change, Delta, TreePath, content};

/// A line that defines, calls or registers a test, or that is an example in a docstring.
static TEST_LINE: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(
        r"(?x)
        (?:^|[^.\w])(?:(?i:\w*_test|test_\w+|\w+_tests)|test)\s*\(
        | ^\s*(?:>>>\ | //[/!]\s*assert | mod\ \w*tests?; | (?:check|test)[\w-]*:)
        | \b(?:TESTS|check_PROGRAMS)\b",
    )
});

/// A line that checks something, in a file that a test's command names.
static CHECK: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"(?i)assert|expect|check|test|fail|exit 1"));

static TEST_NAME: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(
        r"(?ix) (?:^|[/_.-]|run|self|unit)
        (?:test | (?:checks?|cases|expected|fixtures?|golden)(?:$|[/_.-]))",
    )
});

static BUILD_FILE: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(
        r"^(?:CMakeLists\.txt|meson\.build|BUILD|(?:GNUm|[Mm])akefile)|\.(?:cmake|mk)$|^Cargo\.toml$",
    )
});

/// Whether the change adds or alters tests, or wires in those of the `kept` files.
pub fn are_changed_by(change: &Change, test: &Test, kept: &Delta) -> Result<bool> {
    let before = content(change.before.as_ref())?;
    let after = content(change.after.as_ref())?;
    if lines::is_binary(&after) {
        return Ok(false);
    }
    let new_lines = lines::split(&after);
    let regions = diff::regions(&lines::split(&before), &new_lines);

    let mut command = test.run.iter().chain(test.args.iter());
    let is_named = command.any(|text| names_file(text, &change.path));
    for index in regions.into_iter().flat_map(|region| region.new) {
        let line = encoding::lossy(new_lines[index]);
        let is_example_result = index > 0 && new_lines[index - 1].trim_ascii().starts_with(b">>>");
        if is_example_result
            || TEST_LINE.is_match(&line)
            || (is_named && CHECK.is_match(&line))
            || names_new_file(&line, &change.path, kept)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether these lines of a build file name a test file that the fix adds, and none of its other files.
pub fn registers_test(
    added: &[&[u8]],
    file: &TreePath,
    test_files: &Delta,
    others: &Delta,
) -> bool {
    let names_any = |delta: &Delta| {
        let mut lines = added.iter().map(|line| encoding::lossy(line));
        lines.any(|line| names_new_file(&line, file, delta))
    };
    BUILD_FILE.is_match(file.file_name()) && names_any(test_files) && !names_any(others)
}

/// Whether the file's name stands in the text as a whole word.
pub fn names_file(text: &str, file: &TreePath) -> bool {
    let mut words = text.split(|c: char| !c.is_alphanumeric() && !"._-+".contains(c));
    words.any(|word| word.trim_end_matches('.') == file.file_name())
}

/// Whether a file's name suggests tests or their data, though no glob has taken it for such.
pub fn is_named_like_a_test(path: &TreePath) -> bool {
    TEST_NAME.is_match(path)
}

/// Whether a line of `file` names one of the files that the delta adds, as a list of tests would.
fn names_new_file(line: &str, file: &TreePath, delta: &Delta) -> bool {
    let is_build_file = BUILD_FILE.is_match(file.file_name());
    let mut added = delta.iter().filter(|change| change.before.is_none());
    added.any(|change| {
        let name = change.path.file_name();
        let stem = name.split('.').next().unwrap_or(name);
        // In code, any other stem may be the name of the very function that is fixed.
        let is_telling = is_build_file || stem.to_lowercase().contains("test");
        let mut words = line.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
        names_file(line, &change.path)
            || (is_telling && !stem.is_empty() && words.any(|word| word == stem))
    })
}
