//! Rewrites a record, as little as possible, so that it gives a wanted result.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::part::{PartResult, apply_copy, apply_edit};
use super::step::Step;
use crate::diagnostic::{Diagnostic, Result, count, listing};
use crate::model::fix::{Fix, Part};
use crate::model::record::PatchSpec;
use crate::model::verdict::Outcome;
use crate::model::yaml::Document;
use crate::patch::unified::{self, ContextLines, NamePrefixes, Patch, Strictness};
use crate::text::rename;
use crate::tree::{Change, Delta, Entry, Mode, Tree, TreePath};

/// The result that a fix is to give.
pub struct Wanted<'a> {
    /// The tree that the fix is to apply to.
    pub onto: &'a Tree,
    pub delta: &'a Delta,
    /// The tree and the change in each other combination of features. One patch serves them all.
    pub elsewhere: &'a [(&'a Tree, &'a Delta)],
    /// The files that have been renamed, from the old path to the new.
    pub renames: &'a BTreeMap<TreePath, TreePath>,
    /// The files for which no edit or copy is kept, even if it applies.
    pub as_diff: &'a BTreeSet<TreePath>,
    /// Where to put a diff if the record has none yet.
    pub spare_file: String,
    /// Whether each hunk must be at the line that it states, since a reader may search otherwise.
    pub needs_exact_lines: bool,
}

/// The changes to the project that make a fix give the wanted result.
#[derive(Default)]
pub struct Refit {
    /// The files to write or remove. Where a path comes twice, the later update holds.
    pub files: Vec<FileUpdate>,
    pub warnings: Vec<Diagnostic>,
}

/// New content for a file of the project.
pub struct FileUpdate {
    /// The path from the project's root.
    pub path: String,
    /// The new content, or None to remove the file.
    pub entry: Option<Entry>,
}

/// Keeps the edits and copies that still apply, and writes one diff for whatever is left to do.
pub fn refit(fix: &Arc<Fix>, wanted: &Wanted<'_>) -> Result<Refit> {
    let gives = |(onto, delta): (&Tree, &Delta)| {
        Step::new(fix, onto).is_ok_and(|step| {
            let is_exact_enough = !wanted.needs_exact_lines || step.outcome == Outcome::Clean;
            step.problems.is_empty() && step.delta == *delta && is_exact_enough
        })
    };
    if gives((wanted.onto, wanted.delta)) && wanted.elsewhere.iter().copied().all(gives) {
        return Ok(Refit::default());
    }

    let mut rewriter = RecordRewriter {
        fix,
        wanted,
        document: fix.document.clone(),
        tree: wanted.onto.clone(),
        dropped: (0..fix.parts.len()).collect(),
        refit: Refit::default(),
    };
    rewriter.keep_edits_and_copies()?;
    rewriter.remove_dropped_files();

    let rest = rewriter.tree.diff(&wanted.onto.with(wanted.delta));
    let mut diff_file = None;
    if !rest.is_empty() {
        let file = rewriter.write_diff(&rest)?;
        rewriter.warn_of_diff_beside_edits(&file, &rest);
        diff_file = Some(file);
    }

    if rest.is_empty() || rewriter.kept_prefixes().is_none() {
        rewriter.document.remove("strip")?;
        rewriter.document.remove("directory")?;
    }
    rewriter.rename_in_tests()?;
    rewriter.update_patch_key(diff_file)?;
    Ok(rewriter.finish())
}

/// The file and the content of the fix's first diff.
fn first_diff(fix: &Fix) -> Option<(&String, &Patch)> {
    fix.parts.iter().find_map(|part| match part {
        Part::Diff { from, patch } => Some((from, patch)),
        _ => None,
    })
}

/// The state of one record's rewrite.
struct RecordRewriter<'a> {
    fix: &'a Fix,
    wanted: &'a Wanted<'a>,
    document: Document,
    /// The tree with the parts that are kept so far.
    tree: Tree,
    /// The indexes of the parts that are not kept. Diffs never are: they are written afresh.
    dropped: BTreeSet<usize>,
    refit: Refit,
}

impl RecordRewriter<'_> {
    /// Tries each edit and copy on its file, and keeps those that apply.
    fn keep_edits_and_copies(&mut self) -> Result<()> {
        let wanted = self.wanted;
        let mut parts_by_file: BTreeMap<&TreePath, Vec<usize>> = BTreeMap::new();
        for (index, part) in self.fix.parts.iter().enumerate() {
            let path = match part {
                Part::Edit(edit) => &edit.file,
                Part::Copy { to, .. } => to,
                Part::Diff { .. } => continue,
            };
            let path = wanted.renames.get(path).unwrap_or(path);
            parts_by_file.entry(path).or_default().push(index);
        }

        for (path, indexes) in parts_by_file {
            // Neither an edit nor a copy can delete a file or make a link.
            if let Some(change) = wanted.delta.get(path)
                && let Some(result) = &change.after
                && result.mode != Mode::Link
                && !wanted.as_diff.contains(path)
            {
                self.keep_parts_of_file(path, &indexes, result)?;
            }
        }
        Ok(())
    }

    /// Keeps those of the parts at `indexes` that apply to `path`, which is to become `result`.
    fn keep_parts_of_file(
        &mut self,
        path: &TreePath,
        indexes: &[usize],
        result: &Entry,
    ) -> Result<()> {
        let is_renamed = self.wanted.renames.values().any(|new| new == path);
        for &index in indexes {
            let tried = match &self.fix.parts[index] {
                Part::Edit(edit) => apply_edit(edit, path, &self.tree)?,
                // A copy that alone makes this file, and no other, can just become the result.
                Part::Copy { from, entry, .. } if indexes.len() == 1 && !self.is_shared(from) => {
                    let refreshed = self.refreshed_copy(entry, path, result);
                    if refreshed != *entry {
                        self.update_file(from.to_string(), Some(refreshed.clone()));
                    }
                    apply_copy(&refreshed, path, &self.tree)?
                }
                Part::Copy { entry, .. } => apply_copy(entry, path, &self.tree)?,
                Part::Diff { .. } => continue,
            };

            if let PartResult::Applied(applied) = tried {
                self.tree.apply(&applied.delta);
                self.dropped.remove(&index);
                if is_renamed {
                    let key = format!("patch.{index}.file");
                    self.document.set(&key, path.as_str())?;
                }
            }
        }
        Ok(())
    }

    /// Whether several parts of the fix read this file of the project.
    fn is_shared(&self, file: &TreePath) -> bool {
        let files = self.fix.patch_files();
        files.iter().filter(|other| *other == file.as_str()).count() > 1
    }

    /// What a copy must hold to turn the file at `path` into `result`.
    fn refreshed_copy(&self, copy: &Entry, path: &TreePath, result: &Entry) -> Entry {
        let mut refreshed = result.clone();
        // An executable stays one whatever the copy's mode, so that need not change.
        let old = self.tree.get(path);
        if old.is_some_and(|old| old.mode == Mode::Executable) {
            refreshed.mode = copy.mode;
        }
        refreshed
    }

    fn remove_dropped_files(&mut self) {
        for &index in &self.dropped {
            let path = match &self.fix.parts[index] {
                Part::Diff { from, .. } => from.clone(),
                Part::Copy { from, .. } => from.to_string(),
                Part::Edit(_) => continue,
            };
            self.refit.files.push(FileUpdate { path, entry: None });
        }
    }

    /// Writes the delta as a diff and returns its path. It takes the file and the header of the
    /// fix's first diff, if there is one.
    fn write_diff(&mut self, delta: &Delta) -> Result<String> {
        let first = first_diff(self.fix);
        let file = first.map_or(&self.wanted.spare_file, |it| it.0).clone();

        let renames = self.renames_of_differing_files(delta)?;
        let mut diff = Vec::new();
        for change in delta {
            if let Some(from) = renames.get(&change.path) {
                let before = self.tree.get(from).cloned();
                let change = Change {
                    before,
                    ..change.clone()
                };
                let write = |context| unified::write_rename(from, &change, context);
                diff.extend(self.diff_for_all_features(from, &change, write)?);
            } else if !renames.values().any(|from| *from == change.path) {
                let write = |context| unified::write_change(change, context);
                diff.extend(self.diff_for_all_features(&change.path, change, write)?);
            }
        }
        if let Some(prefixes) = self.kept_prefixes()
            && *prefixes != NamePrefixes::usual()
        {
            diff = prefixes.put_into(&diff);
        }
        let text = match first {
            Some((_, patch)) => patch.text_around(&diff),
            None => diff,
        };
        self.update_file(file.clone(), Some(Entry::new(Mode::File, text)));
        Ok(file)
    }

    /// The prefixes of the fix's first diff. Names that start in a `directory` become the tree's own.
    fn kept_prefixes(&self) -> Option<&NamePrefixes> {
        let (_, patch) = first_diff(self.fix)?;
        let has_directory = self.fix.record.directory.is_some();
        patch.prefixes.as_ref().filter(|_| !has_directory)
    }

    /// The combinations of features in which a file is another one.
    fn differing_in(&self, path: &TreePath) -> Vec<(&Tree, &Delta)> {
        let mut others = self.wanted.elsewhere.to_vec();
        others.retain(|(onto, _)| onto.get(path) != self.wanted.onto.get(path));
        others
    }

    /// The old path of each renamed file that differs by feature, by its new path. A deletion would
    /// quote all of the file, and so fit only one of its versions.
    fn renames_of_differing_files(&self, delta: &Delta) -> Result<BTreeMap<TreePath, TreePath>> {
        let mut renames = BTreeMap::new();
        for change in delta.iter().filter(|change| change.after.is_none()) {
            if !self.differing_in(&change.path).is_empty()
                && let Some(new) = rename::successor(delta, &change.path)?
            {
                renames.insert(new, change.path.clone());
            }
        }
        Ok(renames)
    }

    /// The diff of the file at `from`, with as much context as every combination of features has in
    /// common.
    fn diff_for_all_features(
        &self,
        from: &TreePath,
        change: &Change,
        write: impl Fn(ContextLines) -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let path = &change.path;
        let others = self.differing_in(from);
        let [usual, ..] = ContextLines::NARROWING;
        if others.is_empty() {
            return write(usual);
        }

        for context in ContextLines::NARROWING {
            let diff = write(context)?;
            let patch = Patch::parse(path, &diff, 1)?;
            let gives = |onto: &Tree, wanted: Option<&Entry>| {
                let applied = patch.apply(onto, Strictness::Strict);
                matches!(applied, Ok(Ok(applied)) if onto.with(&applied.delta).get(path) == wanted)
            };
            let fits = |(onto, delta): &(&Tree, &Delta)| gives(onto, onto.with(delta).get(path));
            if others.iter().all(fits) && gives(&self.tree, change.after.as_ref()) {
                return Ok(diff);
            }
        }
        write(usual)
    }

    /// Warns a user who chose anchored edits that the fix now has a diff, in `file`.
    fn warn_of_diff_beside_edits(&mut self, file: &str, delta: &Delta) {
        let fix = self.fix;
        let is_edit = |part: &Part| matches!(part, Part::Edit(_));
        if !fix.parts.iter().any(is_edit) {
            return;
        }

        let paths = listing(delta.paths());
        let dropped_parts = self.dropped.iter().map(|index| &fix.parts[*index]);
        let message = match dropped_parts.filter(|part| is_edit(part)).count() {
            0 => format!("{fix} keeps its anchored edits, and now also has a diff for {paths}"),
            replaced => {
                let edits = count(replaced, "anchored edit");
                format!("{fix} now has a diff for {paths} in place of {edits}")
            }
        };
        let warning = Diagnostic::finding(message).in_file(file).help(
            "a diff quotes upstream's lines; to avoid that, say the change as edits in the record",
        );
        self.refit.warnings.push(warning);
    }

    /// Follows the renames in each test's `in`.
    fn rename_in_tests(&mut self) -> Result<()> {
        let renames = self.wanted.renames;
        for (index, test) in self.fix.record.tests.iter().enumerate() {
            let renamed: Vec<&str> = test
                .within
                .iter()
                .map(String::as_str)
                .map(|glob| renames.get(glob).map_or(glob, TreePath::as_str))
                .collect();
            if renamed != test.within[..] {
                self.document.set(&format!("tests.{index}.in"), renamed)?;
            }
        }
        Ok(())
    }

    /// Makes the record's `patch` list the parts that are kept, and then the diff.
    fn update_patch_key(&mut self, diff_file: Option<String>) -> Result<()> {
        let keeps_nothing = self.dropped.len() == self.fix.parts.len();
        if keeps_nothing {
            return match diff_file {
                None => self.document.set("patch", Vec::<String>::new()),
                // The record names that very file already.
                Some(_) if matches!(self.fix.record.patch, PatchSpec::Diff(_)) => Ok(()),
                Some(file) => self.document.set("patch", file),
            };
        }

        for index in self.dropped.iter().rev() {
            self.document.remove(&format!("patch.{index}"))?;
        }
        if let Some(file) = diff_file {
            let part = serde_yaml::Mapping::from_iter([("diff".into(), file.into())]);
            self.document.push("patch", part)?;
        }
        Ok(())
    }

    fn update_file(&mut self, path: String, entry: Option<Entry>) {
        self.refit.files.push(FileUpdate { path, entry });
    }

    fn finish(mut self) -> Refit {
        if self.document.text != self.fix.document.text {
            let record = Entry::new(Mode::File, self.document.to_bytes());
            self.update_file(self.document.file.clone(), Some(record));
        }
        self.refit
    }
}
