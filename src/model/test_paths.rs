//! Which files of a tree are tests, which a proof leaves in place, and which are documentation.

use std::sync::LazyLock;

use super::scalars::Strings;
use super::yaml::Document;
use crate::diagnostic::Result;
use crate::tree::{PathFilter, TreePath};

const DEFAULT_GLOBS: [&str; 6] = [
    "**/{test,tests,Test,Tests,__tests__,testsuite,unittest,unittests,unit_tests,regress}/**",
    "**/{testdata,test_data,test-data,__snapshots__}/**",
    "{spec,t}/**",
    "**/{test,tests,conftest,test_*,test-*}.*",
    "**/*{_test,_tests,-test,_unittest,Test,Tests,.test}.*",
    "**/*{_spec.rb,.spec.js,.spec.jsx,.spec.ts,.spec.tsx}",
];

static DEFAULT_FILTER: LazyLock<Result<PathFilter>> =
    LazyLock::new(|| PathFilter::new(&DEFAULT_GLOBS.map(str::to_owned)));

/// The test files by a record's or the manifest's globs, or else by the default ones.
pub fn filter(globs: Option<&Strings>) -> Result<PathFilter> {
    match globs {
        None => DEFAULT_FILTER.clone(),
        // To a filter, an empty list would mean every file.
        Some(globs) if globs.is_empty() => PathFilter::new(&["!**".to_owned()]),
        Some(globs) => PathFilter::new(globs),
    }
}

/// Whether a file is neither a test, by the default globs, nor documentation, nor a hidden setting.
pub fn is_code(path: &TreePath) -> bool {
    let is_hidden = path.split('/').any(|name| name.starts_with('.'));
    !is_hidden
        && !is_documentation(path)
        && !DEFAULT_FILTER.as_ref().is_ok_and(|it| it.matches(path))
}

/// Checks a document's `test-paths`.
pub fn validate(globs: Option<&Strings>, document: &Document) -> Result<()> {
    let Some(globs) = globs else {
        return Ok(());
    };
    document.locate("test-paths", PathFilter::new(globs))?;

    if !globs.is_empty() && globs.iter().all(|glob| glob.starts_with('!')) {
        let message = "`test-paths` only excludes, so every other file would be a test";
        return Err(document
            .invalid("test-paths", message)
            .help("it replaces the default globs: name the test files first, as in `tests/**`"));
    }
    Ok(())
}

pub fn is_documentation(path: &TreePath) -> bool {
    let name = path.file_name().to_lowercase();
    let starts = ["news", "changelog", "changes", "readme", "authors"];
    let is_plain = matches!(path.extension(), "" | "txt");
    matches!(path.extension(), "md" | "rst" | "adoc")
        || (is_plain && starts.iter().any(|start| name.starts_with(start)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_globs_know_tests_from_code() {
        let defaults = filter(None).unwrap();

        let tests = "tests/a.c python/tests/data/b.bin test.c lib/test_io.py pkg/io_test.go \
            src/tests.rs src/IoTest.java src/io.test.ts src/io.spec.js base/io_unittest.cc \
            t/basic.t regress/keys.sh pkg/testdata/in.txt conftest.py";
        for path in tests.split_whitespace() {
            assert!(defaults.matches(path), "{path}");
        }

        let code = "src/latest.c src/contest.py attest/key.c lib/testing/utils.py lib.spec.in \
            src/t/x.c CMakeLists.txt test_runner/main.c";
        for path in code.split_whitespace() {
            assert!(!defaults.matches(path), "{path}");
        }
    }
}
