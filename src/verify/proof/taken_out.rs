//! The trees that a proof compares, and what goes missing with the fix.

use std::collections::BTreeSet;

use super::inline_tests;
use super::parting::PartedFix;
use crate::diagnostic::Result;
use crate::model::FixId;
use crate::model::test::Test;
use crate::model::test_paths::is_documentation;
use crate::stack::Stack;
use crate::stack::lines::dependencies::Dependencies;
use crate::stack::merge::Merger;
use crate::stack::step::Step;
use crate::tree::{Delta, PathFilter, Tree, TreePath, content};

#[derive(Clone)]
pub struct TakenOut {
    /// The tree without the fix's code and without its dependents.
    pub without_fix: Tree,
    /// The tree without the dependents. The fix alone must make the difference.
    pub with_fix: Tree,
    pub dependents: BTreeSet<FixId>,
    /// The test files that the dependents change, and so take with them.
    pub tests_of_dependents: BTreeSet<TreePath>,
    pub parted: PartedFix,
}

impl TakenOut {
    pub fn new(
        stack: &Stack,
        dependencies: &Dependencies<'_>,
        id: FixId,
        parted: PartedFix,
        test_paths: &PathFilter,
    ) -> Result<Self> {
        let reduced = dependencies.without_code(id, &parted.tests, test_paths)?;
        let with_fix = if reduced.dependents.is_empty() {
            stack.tree.clone()
        } else {
            dependencies.without(&reduced.dependents)?.tree
        };

        let steps = stack.steps.iter();
        let steps = steps.filter(|step| reduced.dependents.contains(&step.fix.id));
        let changed = steps.flat_map(|step| step.delta.paths());
        let tests = changed.filter(|path| test_paths.matches(path));
        Ok(Self {
            without_fix: reduced.tree,
            with_fix,
            tests_of_dependents: tests.cloned().collect(),
            dependents: reduced.dependents,
            parted,
        })
    }

    /// The same two trees without some other fixes, of which the `staying` files stay. There are none if the fix
    /// cannot do without them.
    pub fn lacking(
        &self,
        others: &BTreeSet<FixId>,
        dependencies: &Dependencies<'_>,
        id: FixId,
        staying: Option<&PathFilter>,
    ) -> Result<Option<Self>> {
        let reduced = dependencies.without(&(others | &self.dependents))?;
        let tests = reduced.tree.diff(&self.with_fix);
        let tests = tests.filtered(|path| staying.is_some_and(|it| it.matches(path)));
        if reduced.dependents.contains(&id) || !reduced.tree.fits(&tests) {
            return Ok(None);
        }
        let with_fix = reduced.tree.with(&tests);

        let fixed = with_fix.with(&self.parted.code);
        let undoing = self.parted.code.iter();
        let undoing: Delta = undoing
            .map(|it| fixed.change(&it.path, it.before.clone()))
            .collect();
        let merged = Merger::default().merge(&undoing, &fixed, &with_fix)?;
        Ok(merged.conflicts.is_empty().then(|| Self {
            without_fix: with_fix.with(&merged.delta),
            with_fix,
            ..self.clone()
        }))
    }

    /// The later fixes that change the files of the fix's code, if they have left none of it.
    pub fn replacing_fixes(&self, stack: &Stack, id: FixId) -> Option<Vec<FixId>> {
        if !self.without_fix.diff(&stack.tree).is_empty() {
            return None;
        }
        let shares_a_file = |step: &&Step| {
            let mut paths = step.delta.paths();
            paths.any(|path| self.parted.code.get(path).is_some())
        };
        let later = stack.steps[stack.count_through(id)..].iter();
        Some(
            later
                .filter(shares_a_file)
                .map(|step| step.fix.id)
                .collect(),
        )
    }

    /// The files of the fix that went out.
    pub fn files(&self) -> impl Iterator<Item = &TreePath> {
        self.parted.code.paths()
    }

    /// Whether tests stayed, and nothing went out but prose.
    pub fn is_only_documentation(&self) -> bool {
        !self.parted.tests.is_empty() && self.files().all(is_documentation)
    }

    /// Whether the fix brings this word into a file that did not have it.
    pub fn introduces(&self, word: &str) -> Result<bool> {
        let has_word = |text: &[u8]| {
            let mut words = text.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
            words.any(|other| other == word.as_bytes())
        };
        for change in &self.parted.code {
            let before = content(change.before.as_ref())?;
            if has_word(&content(change.after.as_ref())?) && !has_word(&before) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The files that only the fix provides.
    pub fn missing_files(&self) -> Vec<&TreePath> {
        let mut paths: Vec<_> = self.parted.code.paths().collect();
        paths.retain(|path| self.without_fix.get(path).is_none());
        paths.retain(|path| self.with_fix.get(path).is_some());
        paths
    }

    /// The tree without the fix's edits, but with the files that it adds.
    pub fn with_missing_files(&self) -> Option<Tree> {
        let missing = self.missing_files();
        let difference = self.without_fix.diff(&self.with_fix);
        let added = difference.filtered(|path| missing.contains(&path));

        let is_between = added != difference && self.without_fix.fits(&added);
        is_between.then(|| self.without_fix.with(&added))
    }

    /// The files in which the fix changes tests that go out with its code.
    pub fn files_with_inline_tests(&self, test: &Test) -> Result<Vec<&TreePath>> {
        let mut paths = Vec::new();
        for change in &self.parted.code {
            if inline_tests::are_changed_by(change, test, &self.parted.tests)? {
                paths.push(&change.path);
            }
        }
        Ok(paths)
    }
}
