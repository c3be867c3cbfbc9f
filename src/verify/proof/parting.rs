//! Parts a fix's change into its tests, which stay in a proof, and its code, which goes out.

use itertools::izip;

use super::inline_tests::registers_test;
use super::test_lines::{self, LineRole};
use crate::diagnostic::Result;
use crate::model::scalars::Strings;
use crate::model::test_paths;
use crate::text::diff::{self, Region};
use crate::text::lines;
use crate::tree::{Change, Delta, Entry, PathFilter, Tree};

/// Where a fix may have tests.
pub struct TestPaths {
    pub filter: PathFilter,
    /// With `test-paths: []`, nothing is a test, not even inside another file.
    is_empty: bool,
}

impl TestPaths {
    pub fn new(globs: Option<&Strings>) -> Result<Self> {
        Ok(Self {
            filter: test_paths::filter(globs)?,
            is_empty: globs.is_some_and(|globs| globs.is_empty()),
        })
    }
}

/// A file that has both tests and code is in both. Its code changes what its tests have left.
#[derive(Clone)]
pub struct PartedFix {
    pub tests: Delta,
    pub code: Delta,
}

impl PartedFix {
    /// Parts a change to the tree `before`.
    pub fn new(delta: &Delta, before: &Tree, paths: &TestPaths) -> Result<Self> {
        let test_files = delta.filtered(|path| paths.filter.matches(path));
        // A test file may have taken the name of a folder that comes back, or the reverse.
        if paths.is_empty || !before.fits(&test_files) {
            return Ok(Self {
                tests: Delta::default(),
                code: delta.clone(),
            });
        }

        let others = delta.filtered(|path| !paths.filter.matches(path));
        let mut tests: Vec<Change> = test_files.iter().cloned().collect();
        let mut code = Vec::new();
        for change in &others {
            let between = with_only_tests(change, &test_files, &others)?;
            let between = between.or_else(|| change.before.clone());
            if between != change.before {
                tests.push(Change {
                    after: between.clone(),
                    ..change.clone()
                });
            }
            if between != change.after {
                code.push(Change {
                    before: between,
                    ..change.clone()
                });
            }
        }
        Ok(Self {
            tests: tests.into_iter().collect(),
            code: code.into_iter().collect(),
        })
    }
}

/// The file with only the change to its tests, if it has any.
fn with_only_tests(change: &Change, test_files: &Delta, others: &Delta) -> Result<Option<Entry>> {
    let (Some(before), Some(after)) = (&change.before, &change.after) else {
        return Ok(None);
    };
    let (old_text, new_text) = (before.blob.bytes()?, after.blob.bytes()?);
    if lines::is_binary(&old_text) || lines::is_binary(&new_text) {
        return Ok(None);
    }
    let may_have_tests = test_lines::may_have_tests;
    if test_files.is_empty() && !may_have_tests(&old_text) && !may_have_tests(&new_text) {
        return Ok(None);
    }
    let (old, new) = (lines::split(&old_text), lines::split(&new_text));
    let old_roles = test_lines::roles(&change.path, &old_text);
    let new_roles = test_lines::roles(&change.path, &new_text);

    let mut kept: Vec<&[u8]> = Vec::new();
    let mut copied = 0;
    let mut has_tests = false;
    for region in regions([&old, &new], [&old_roles, &new_roles]) {
        kept.extend(&old[copied..region.old.start]);
        copied = region.old.end;
        let (removed, added) = (&old[region.old.clone()], &new[region.new.clone()]);
        let roles = [&old_roles[region.old], &new_roles[region.new]];
        let has = |role: LineRole| roles.iter().any(|side| side.contains(&role));

        let is_only_tests = (has(LineRole::Example) || has(LineRole::Test)) && !has(LineRole::Code);
        if is_only_tests || registers_test(added, &change.path, test_files, others) {
            has_tests = true;
            kept.extend(added);
            continue;
        }

        has_tests |= has(LineRole::Test);
        let mut parts = [
            with_role(removed, roles[0], |role| role != LineRole::Test),
            with_role(added, roles[1], |role| role == LineRole::Test),
        ];
        if roles[1].first() == Some(&LineRole::Test) {
            parts.reverse();
        }
        kept.extend(parts.concat());
    }
    kept.extend(&old[copied..]);
    Ok(has_tests.then(|| Entry::new(after.mode, kept.concat())))
}

/// The regions in which two texts differ, where a line of a test is never paired with one of code.
fn regions(texts: [&[&[u8]]; 2], roles: [&[LineRole]; 2]) -> Vec<Region> {
    let marked = [0, 1].map(|side| {
        let mark = |(line, role): (&&[u8], &LineRole)| {
            [&[u8::from(*role == LineRole::Test)], *line].concat()
        };
        izip!(texts[side], roles[side])
            .map(mark)
            .collect::<Vec<_>>()
    });
    let [old, new] = marked
        .each_ref()
        .map(|it| Vec::from_iter(it.iter().map(Vec::as_slice)));
    diff::regions(&old, &new)
}

fn with_role<'a>(
    lines: &[&'a [u8]],
    roles: &[LineRole],
    is_wanted: fn(LineRole) -> bool,
) -> Vec<&'a [u8]> {
    let wanted = izip!(lines, roles).filter(|(_, role)| is_wanted(**role));
    wanted.map(|(line, _)| *line).collect()
}
