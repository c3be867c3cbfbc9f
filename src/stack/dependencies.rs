//! Which fixes need which: by `needs`, and by trying without.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::applied::Stack;
use super::merge::Merger;
use super::rebase_fix::rebase_fix;
use super::rebased::RebasedFix;
use crate::cxx::lexer::Language;
use crate::diagnostic::Result;
use crate::model::FixId;
use crate::text::lines;
use crate::tree::{Change, Delta, Entry, PathFilter, Tree, TreePath, content};

/// A stack's tree with some fixes left out.
pub struct Reduced {
    pub tree: Tree,
    /// The other fixes that had to go too.
    pub dependents: BTreeSet<FixId>,
}

/// The tests that stay when a fix's code goes out.
struct StayingTests<'a> {
    tests: &'a Delta,
    test_paths: &'a PathFilter,
}

impl StayingTests<'_> {
    fn covers(&self, delta: &Delta) -> bool {
        !delta.is_empty() && delta.paths().all(|path| self.test_paths.matches(path))
    }
}

impl Stack {
    /// The tree without these fixes, and without those that depend on them.
    ///
    /// A fix depends on another if it says so in `needs`, includes a header that the other
    /// creates, or cannot be carried without it.
    pub fn without(&self, merger: &Merger, left_out: &BTreeSet<FixId>) -> Result<Reduced> {
        self.reduce(merger, left_out, None)
    }

    /// The same as `without` for one fix, of which the change to its `tests` stays. So does a later
    /// fix that needs it, and changes nothing outside `test_paths`.
    pub fn without_code(
        &self,
        merger: &Merger,
        id: FixId,
        tests: &Delta,
        test_paths: &PathFilter,
    ) -> Result<Reduced> {
        let staying = StayingTests { tests, test_paths };
        self.reduce(merger, &BTreeSet::from([id]), Some(&staying))
    }

    fn reduce(
        &self,
        merger: &Merger,
        left_out: &BTreeSet<FixId>,
        staying: Option<&StayingTests<'_>>,
    ) -> Result<Reduced> {
        let positions = left_out.iter().map(|id| self.count_before(*id));
        let first = positions.min().unwrap_or(self.steps.len());
        let mut was = self.with_steps(first);
        let mut tree = was.clone();
        if let Some(staying) = staying {
            tree.apply(staying.tests);
        }

        let mut dependents = BTreeSet::new();
        let mut lost_headers = Vec::new();
        for step in &self.steps[first..] {
            let fix = &step.fix;
            if fix.is_retired() {
                continue;
            }

            let is_only_tests = staying.is_some_and(|staying| staying.covers(&step.delta));
            let is_lacking =
                |id: &FixId| dependents.contains(id) || (left_out.contains(id) && !is_only_tests);
            let mut is_kept = !left_out.contains(&fix.id)
                && !fix.record.needs.iter().any(is_lacking)
                && !includes_any(&step.delta, &lost_headers)?;
            if is_kept {
                // `review` does not count: an edit that removes other code than before has met a
                // tree that it was not written for.
                let rebased = rebase_fix(merger, step, &was, &tree)?;
                is_kept = rebased.outcome.is_carried();
                if is_kept {
                    tree.apply(&rebased.merged.delta);
                }
            }

            if !is_kept {
                let is_lost = |path: &&TreePath| tree.get(path).is_none();
                lost_headers.extend(created_c_files(&step.delta).filter(is_lost));
                if !left_out.contains(&fix.id) {
                    dependents.insert(fix.id);
                }
            }
            was.apply(&step.delta);
        }
        Ok(Reduced { tree, dependents })
    }

    /// For each fix, all the earlier ones that it needs, directly or not.
    pub fn needs(&self, merger: &Merger) -> Result<BTreeMap<FixId, BTreeSet<FixId>>> {
        let live: Vec<FixId> = self
            .steps
            .iter()
            .filter(|step| !step.fix.is_retired())
            .map(|step| step.fix.id)
            .collect();
        let dependents = live
            .par_iter()
            .map(|id| Ok(self.without(merger, &BTreeSet::from([*id]))?.dependents))
            .collect::<Result<Vec<_>>>()?;

        let mut needs: BTreeMap<FixId, BTreeSet<FixId>> =
            live.iter().map(|id| (*id, BTreeSet::new())).collect();
        for (needed, dependents) in live.into_iter().zip(dependents) {
            for dependent in dependents {
                needs.entry(dependent).or_default().insert(needed);
            }
        }
        Ok(needs)
    }

    /// Brings one fix onto a tree of another origin, such as the bare fork. None if the stack has
    /// no such fix.
    pub fn transplant(
        &self,
        merger: &Merger,
        id: FixId,
        onto: &Tree,
    ) -> Result<Option<RebasedFix>> {
        let Some(step) = self.step(id) else {
            return Ok(None);
        };
        rebase_fix(merger, step, &self.before(id), onto).map(Some)
    }
}

fn is_c_file(change: &Change) -> bool {
    Language::of(&change.path) == Language::C
}

/// The C and C++ files that the delta adds, any of which a later fix may include.
fn created_c_files(delta: &Delta) -> impl Iterator<Item = &TreePath> {
    delta
        .iter()
        .filter(|change| change.before.is_none() && is_c_file(change))
        .map(|change| &change.path)
}

/// Whether the delta adds an `#include` of one of the headers.
fn includes_any(delta: &Delta, headers: &[&TreePath]) -> Result<bool> {
    if headers.is_empty() {
        return Ok(false);
    }
    for change in delta.iter().filter(|change| is_c_file(change)) {
        let after = count_includes(change.after.as_ref(), headers)?;
        let before = count_includes(change.before.as_ref(), headers)?;
        if after > before {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The number of lines in the file that include one of the headers.
fn count_includes(file: Option<&Entry>, headers: &[&TreePath]) -> Result<usize> {
    let text = content(file)?;
    let count = lines::split(&text)
        .into_iter()
        .filter_map(included_name)
        .filter(|name| headers.iter().any(|header| may_name(name, header)))
        .count();
    Ok(count)
}

/// What stands between the quotes or angle brackets of an `#include` line.
fn included_name(line: &[u8]) -> Option<&[u8]> {
    let rest = line.trim_ascii_start().strip_prefix(b"#include")?;
    rest.split(|byte| b"\"<>".contains(byte)).nth(1)
}

/// Whether an included name leads to the header from some folder on the include path.
fn may_name(name: &[u8], header: &TreePath) -> bool {
    let folder = header.as_bytes().strip_suffix(name);
    folder.is_some_and(|folder| folder.is_empty() || folder.ends_with(b"/"))
}
