//! How many tests a command ran, by what its test framework printed.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::{fixed_regex, matched_group};

/// A number of tests that passed. Exactly one group matches.
static PASSED: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(
        r"(?mx)
        (?:^|[\ |])(\d+)\ pass(?:ed|ing)\b                      # Cargo, pytest, doctest, Jest
        | ^\[\ +PASSED\ +\]\ (\d+)                              # GoogleTest
        | ^All\ tests\ passed\ \(.*\ in\ (\d+)\ test            # Catch2
        | ^Ran\ (\d+)\ tests?\ in                               # unittest, with those it skipped
        | ^(?:[\#ℹ]\ pass|\#\ PASS:|Ok:)\ +(\d+)\s*$            # Node, Automake, Meson
        ",
    )
});

static NOT_PASSED_IN_UNITTEST: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"(?m)(?:^OK \(|, )(?:skipped|expected failures)=(\d+)"));

/// With `-v`, unittest names a class that has skipped itself, which it does not count as run.
static SKIPPED_CLASS: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"(?m)^setUp(?:Class|Module) \(.*\) \.\.\. skipped"));

/// The line of one test that passed, in CTest and in Go.
static ONE_PASSED: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"(?m)Test +#\d+: .* Passed |^\s*--- PASS"));

/// Go's line for a package in which some test ran. Without `-v` it says no more than that.
static GO_PACKAGE: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(r"(?m)^ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?:\s+coverage[^\[\n]*)?$")
});

/// A framework's word that it has skipped a test.
static SKIPPED: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(
        r"(?m)\*\*\*(?:Skipped|Not Run)|^\s*--- SKIP|^=* ?\d+ (?:skipped|xfailed)\b.* in [\d.]+s|^Tests: +\d+ (?:skipped|todo)",
    )
});

/// A framework's word that it has nothing to run.
static NO_TEST: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(
        r"(?mx)
        ^(?:No\ tests\ were\ found | No\ test\ configuration\ file\ found)      # CTest
        | ^\[doctest\]\ test\ cases:\ +0\ \|
        | ^\[=+\]\ 0\ tests\ from | ^Running\ 0\ tests                          # GoogleTest
        | ^No\ test\ cases\ matched | ^No\ tests\ ran                           # Catch2
        | ^running\ 0\ tests                                                    # Cargo
        | ^Ran\ 0\ tests                                                        # unittest
        | ^=*\ ?no\ tests\ ran | ^=*\ ?\d+\ deselected\ in                      # pytest
        | \[no\ tests\ to\ run\] | \[no\ test\ files\] | warning:\ no\ tests\ to\ run   # Go
        | ^No\ (?:suitable\ )?tests\ (?:defined|found)                          # Meson, Jest
        ",
    )
});

static SOME_FAILED: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(r"(?m)\b[1-9]\d* (?:tests )?failed\b|^\[ +FAILED +\]|^\s*--- FAIL|^running [1-9]")
});

/// The number of tests that passed, if a known framework has reported.
pub fn passed(output: &str) -> Option<usize> {
    let sum = |numbers: &Regex| {
        numbers
            .captures_iter(output)
            .filter_map(|groups| matched_group(&groups)?.parse().ok())
            .fold(0, usize::saturating_add)
    };
    let has_skipped = SKIPPED.is_match(output);

    let not_passed =
        sum(&NOT_PASSED_IN_UNITTEST).saturating_sub(SKIPPED_CLASS.find_iter(output).count());
    let mut count = sum(&PASSED).saturating_sub(not_passed);
    // Go passes a test of which it has run no subtest.
    if !output.contains("[no tests to run]") {
        count = count.saturating_add(ONE_PASSED.find_iter(output).count());
    }
    if count == 0 && !has_skipped {
        count = GO_PACKAGE.find_iter(output).count();
    }

    let has_reported = has_skipped || PASSED.is_match(output) || NO_TEST.is_match(output);
    (count > 0 || has_reported).then_some(count)
}

/// The place of the line, from 0, in which a framework says that it found nothing to run. One that
/// has several suites says that of the empty ones too, which does not count.
pub fn found_no_test(output: &str) -> Option<usize> {
    let line = output.lines().position(|line| NO_TEST.is_match(line))?;
    (passed(output) == Some(0) && !SOME_FAILED.is_match(output)).then_some(line)
}
