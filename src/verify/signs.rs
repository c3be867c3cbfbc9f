//! What a test's output shows of how far the test got.

use std::sync::LazyLock;

use regex::Regex;

use super::compiler_messages::{self, Severity};
use super::tally;
use crate::model::verdict::ProofGap;
use crate::text::{fixed_regex, matched_group};

/// A failure to compile, link or parse, apart from the messages that name a place.
static BUILD_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(
        r#"(?x)
        \b(?:cc1\w*|g?cc|[cg]\+\+|clang(?:\+\+)?|hipcc|collect2|ld(?:\.\w+)?|lld|mold|zig)
            (?:-[\d.]+)?:\ (?:fatal\ )?error:
        | \bld(?:\.\w+)?:\ cannot\ find | multiple\ definition\ of | linker\ command\ failed
        | \b(?:nvcc|nvlink|ptxas)\ +(?:error|fatal)
        | \d\ errors?\ (?:generated|detected\ in\ the\ compilation)
        | compilation\ (?:terminated|aborted)
        | error\[E\d+\] | error:\ (?:could\ not\ compile|aborting\ due\ to|linking\ with)
        | error:\ failed\ to\ (?:run\ custom\ build|parse\ manifest) | Couldn't\ compile\ the\ test
        | \[(?:build|setup)\ failed\] | Configuring\ incomplete | ^ninja:\ error:
        | ^(?:E\ +)?(?:Syntax|Indentation)Error: | :\ [Ss]yntax\ error(?::|\ near)
        | \*\*\*\ missing\ separator | "kind":\ "(?:fatal\ )?error""#,
    )
});

/// An error with a place that a test framework prints for a failed check: Boost's, and Apple's.
static FRAMEWORK_ERROR: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r#"^(?:in "|-\[)"#));

static IMPORT_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(
        r"(?x)
        \b(?:ImportError|ModuleNotFoundError)(?::\ \S|\ while) | No\ module\ named
        | AttributeError:\ (?:partially\ initialized\ )?module\ '
        | Cannot\ find\ (?:module|package) | MODULE_NOT_FOUND | does\ not\ provide\ an\ export
        | 'instanceof'\ is\ not\ (?:an\ object|callable) | Class\ extends\ value\ undefined
        | Can't\ locate\ \S+\ in\ @INC | cannot\ load\ such\ file | module\ '\S+'\ not\ found
        | ClassNotFoundException | NoClassDefFoundError
        | error\ while\ loading\ shared\ libraries | symbol\ lookup\ error",
    )
});

/// A refusal to run a test of the name that was asked for.
static UNKNOWN_TEST: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(
        r"(?x)
        (?i:no\ such\ test | unknown\ test | no\ test\ (?:named|target|case) | no\ tests?\ match)
        | (?i:\btest(?:\ case)?\ (?:\S+\ )?(?:not\ found|does\ not\ exist))
        | \b_FailedTest\b | has\ no\ attribute\ '[Tt]est | (?:Name|Key)Error:\ (?:name\ )?'[Tt]est
        | ^ERROR:\ not\ found: | fixture\ '\w+'\ not\ found | Missing\ script: | unknown\ target",
    )
});

static MISSING_FILE: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(
        r"(?x)
        (?i:no\ such\ file | file\ (?:or\ directory\ )?not\ found) | FileNotFoundError | \bENOENT\b
        | :\ (?:command\ )?not\ found$ | sh:\ \d+:\ (?:\.:\ )?(?:cannot|Can't)\ open
        | No\ rule\ to\ make\ target | (?:Could\ not|Unable\ to)\ find\ executable",
    )
});

/// An interpreter's word that a name is unknown. Exactly one group matches.
static UNKNOWN_NAME: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(
        r"(?x)
        (?:NameError:\ name | has\ no\ attribute | KeyError: | unexpected\ keyword\ argument
            | undefined\ (?:local\ variable\ or\ )?method)\ [`'](\w+)
        | [Ee]rror:\ '?(?:\S+\.)?(\w+)\ is\ not\ (?:a\ function|a\ constructor|defined)",
    )
});

/// Python's word that a function does not take the arguments of a call.
static WRONG_CALL: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(r"TypeError: (?:[\w<>]+\.)*?(\w+)(?:\.__init__)?\(\) (?:takes|missing|got)")
});

/// A failed check, or a crash. Either shows that the test got as far as running.
static FAILED_CHECK: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(
        r#"(?x)
        AssertionError | (?i:assert\w*\b.*\bfailed) | ^E\ +assert\b | panicked\ at
        | \bERROR:\ (?:CHECK|REQUIRE|test\ case) | :\ FAILED: | :\d+:\ Failure$ | :FAIL\b
        | ^\s*---\ FAIL | ^not\ ok\b | (?i:\bexpected\b) | \*\*\*(?:Failed|Exception)
        | Segmentation\ fault | Sanitizer: | runtime\ error: | error:\ in\ ""#,
    )
});

/// A line which shows that something other than a defect may have failed the test.
#[derive(Clone, Copy)]
pub struct Sign {
    pub gap: ProofGap,
    /// The line's place in the output, from 0.
    pub line: usize,
}

pub fn find(output: &str) -> Vec<Sign> {
    let no_test = tally::found_no_test(output);
    let previous_lines = std::iter::once("").chain(output.lines());

    let mut signs = Vec::new();
    for (index, (line, previous)) in output.lines().zip(previous_lines).enumerate() {
        let gap = if shows_build_error(line, previous) {
            ProofGap::BuildError
        } else if UNKNOWN_TEST.is_match(line) || no_test == Some(index) {
            ProofGap::NoSuchTest
        } else if IMPORT_ERROR.is_match(line) {
            ProofGap::ImportError
        } else if MISSING_FILE.is_match(line) {
            ProofGap::MissingFile
        } else {
            continue;
        };
        signs.push(Sign { gap, line: index });
    }
    signs
}

fn shows_build_error(line: &str, previous: &str) -> bool {
    let is_compile_error = compiler_messages::located(line, previous).is_some_and(|located| {
        located.severity == Severity::Error && !FRAMEWORK_ERROR.is_match(located.message)
    });
    is_compile_error
        || compiler_messages::undefined_symbol(line).is_some()
        || BUILD_ERROR.is_match(line)
}

/// The place of the first line that reports a failed check or a crash, from 0.
pub fn failed_check(output: &str) -> Option<usize> {
    output.lines().position(|line| FAILED_CHECK.is_match(line))
}

/// The name that a line reports as unknown. That may well be the defect.
pub fn unknown_name(line: &str) -> Option<&str> {
    matched_group(&UNKNOWN_NAME.captures(line)?)
}

/// The function that a line reports as called with the wrong arguments. That may be the defect too.
pub fn wrongly_called(line: &str) -> Option<&str> {
    matched_group(&WRONG_CALL.captures(line)?)
}
