//! Finds out whether tests read some files at all, by breaking those files.

use super::site::Site;
use crate::diagnostic::Result;
use crate::model::test_paths::is_documentation;
use crate::model::verdict::Verdict;
use crate::syntax::lexer::Syntax;
use crate::tree::{Entry, PathFilter, Tree, TreePath};
use crate::verify::test::Results;
use crate::verify::test_job::TestJob;

/// No language takes this.
const NONSENSE: &str =
    ") fixstack has broken this file for a moment, to see whether a test reads it (\n";

/// Ends a program that has the file in it, as it starts.
const TRAP_IN_C: &str = "
#ifndef FIXSTACK_TRAP
#define FIXSTACK_TRAP
__attribute__((constructor)) static void fixstack_trap(void) { __builtin_trap(); }
#endif
";

/// Whether any of the tests, which pass on the tree, depends on any of these files.
pub fn is_read(
    site: &dyn Site,
    label: &str,
    tree: &Tree,
    files: &[&TreePath],
    jobs: &[TestJob<'_>],
) -> Result<bool> {
    let (searches, runs): (Vec<_>, Vec<_>) = jobs
        .iter()
        .cloned()
        .partition(|job| job.test.reads_tree_only());
    for job in searches {
        let within = PathFilter::new(&job.test.within)?;
        if files.iter().any(|file| within.matches(file)) {
            return Ok(true);
        }
    }

    let files = telling_files(tree, files);
    if runs.is_empty() || files.is_empty() {
        return Ok(!runs.is_empty());
    }
    let have_passed = |it: &Results| it.tests.iter().all(|test| test.result == Verdict::Passed);

    let mut broken = tree.clone();
    for (path, entry) in &files {
        broken.set((*path).clone(), Some(Entry::new(entry.mode, NONSENSE)));
    }
    let results = site.run(label, &broken, &runs)?;
    let is_all_c = files
        .iter()
        .all(|(path, _)| Syntax::of(path, b"") == Syntax::C);
    if !results.build.result.is_failure() || !is_all_c {
        return Ok(!have_passed(&results));
    }

    // That shows only that the build reads the files.
    for (path, entry) in &files {
        let text = [&entry.blob.bytes()?, TRAP_IN_C.as_bytes()].concat();
        broken.set((*path).clone(), Some(Entry::new(entry.mode, text)));
    }
    Ok(!have_passed(&site.run(label, &broken, &runs)?))
}

/// Any test fails on a broken Makefile, so source files are preferred.
fn telling_files<'a>(tree: &'a Tree, files: &[&'a TreePath]) -> Vec<(&'a TreePath, &'a Entry)> {
    let present = files
        .iter()
        .filter_map(|path| Some((*path, tree.get(path)?)));
    let mut files: Vec<_> = present.collect();
    let rank = |path: &TreePath| {
        let is_source = !matches!(Syntax::of(path, b""), Syntax::Text | Syntax::CMake);
        (is_source, !is_documentation(path))
    };
    let best = files.iter().map(|(path, _)| rank(path)).max();
    files.retain(|(path, _)| Some(rank(path)) == best);
    files
}
