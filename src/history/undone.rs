//! An upstream commit that layers or fixes undo, and what is said about it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::diagnostic::{Diagnostic, listing};
use crate::model::commit::Commit;
use crate::model::{CommitId, FixId};
use crate::project::Project;
use crate::stack::Item;
use crate::tree::TreePath;

pub type UndoneCommits = BTreeMap<CommitId, UndoneCommit>;

pub struct UndoneCommit {
    pub commit: Commit,
    /// The layers and fixes that undo it, each with the files in which it does.
    pub by: BTreeMap<Item, BTreeSet<TreePath>>,
}

/// An entry of `audit` in the JSON, and of `undone` after a bump, a capture or an import.
#[derive(Clone, Serialize)]
pub struct AuditEntry {
    pub commit: CommitId,
    pub subject: String,
    pub date: String,
    pub fixes: Vec<FixId>,
    pub layers: Vec<String>,
    pub paths: Vec<TreePath>,
    /// Whether each of those layers and fixes has the commit under `reverts`.
    pub intended: bool,
    /// The layers and fixes that do not.
    #[serde(skip)]
    unmarked: Vec<Item>,
}

impl UndoneCommit {
    pub(super) fn new(commit: Commit) -> Self {
        Self {
            commit,
            by: BTreeMap::new(),
        }
    }

    pub(super) fn add(&mut self, item: &Item, path: &TreePath) {
        self.by
            .entry(item.clone())
            .or_default()
            .insert(path.clone());
    }
}

/// One entry for each commit, newest first.
pub fn entries(undone: &UndoneCommits, project: &Project) -> Vec<AuditEntry> {
    let mut entries: Vec<AuditEntry> = undone
        .values()
        .map(|undone| AuditEntry::new(undone, project))
        .collect();
    entries.sort_by(|a, b| b.date.cmp(&a.date));
    entries
}

/// Leaves in `undone` only the files in which a layer or fix did not undo the commit `before`.
pub fn keep_new(undone: &mut UndoneCommits, before: &UndoneCommits) {
    for (id, old) in before {
        let Some(new) = undone.get_mut(id) else {
            continue;
        };
        new.by.retain(|item, paths| {
            paths.retain(|path| old.by.get(item).is_none_or(|old| !old.contains(path)));
            !paths.is_empty()
        });
    }
    undone.retain(|_, commit| !commit.by.is_empty());
}

impl AuditEntry {
    fn new(undone: &UndoneCommit, project: &Project) -> Self {
        let Commit {
            id, subject, date, ..
        } = &undone.commit;
        let mut fixes = Vec::new();
        let mut layers = Vec::new();
        let mut unmarked = Vec::new();
        for item in undone.by.keys() {
            let reverts = match item {
                Item::Fix(id) => {
                    fixes.push(*id);
                    project.fix(*id).map(|fix| &fix.record.reverts)
                }
                Item::Layer(name) => {
                    layers.push(name.clone());
                    project.layer(name).map(|layer| &layer.reverts)
                }
            };
            if !reverts.is_ok_and(|reverts| reverts.iter().any(|hash| id.is_named_by(hash))) {
                unmarked.push(item.clone());
            }
        }

        let paths: BTreeSet<&TreePath> = undone.by.values().flatten().collect();
        Self {
            commit: id.clone(),
            subject: subject.clone(),
            date: date.clone(),
            fixes,
            layers,
            paths: paths.into_iter().cloned().collect(),
            intended: unmarked.is_empty(),
            unmarked,
        }
    }

    /// The layers and fixes that undo the commit.
    pub fn items(&self) -> impl Iterator<Item = Item> {
        let layers = self.layers.iter().cloned().map(Item::Layer);
        layers.chain(self.fixes.iter().copied().map(Item::Fix))
    }

    /// The finding for a commit that is not marked as undone on purpose.
    pub fn finding(&self, project: &Project) -> Option<Diagnostic> {
        let first = self.unmarked.first()?;
        let hash = self.commit.short();
        let verb = if self.unmarked.len() == 1 {
            "undoes"
        } else {
            "undo"
        };
        let finding = Diagnostic::finding(format!(
            "{} {verb} all or part of upstream's {hash} \"{}\"",
            listing(&self.unmarked),
            self.subject
        ))
        .note(format!("in {}", listing(&self.paths)));

        Some(match first {
            Item::Fix(id) => finding
                .in_file(&project.fix(*id).ok()?.document.file)
                .help(format!(
                    "if that is meant, add `reverts: [\"{hash}\"]` to the record; if not, run \
                 `fixstack audit --restore {hash}`"
                )),
            Item::Layer(name) => finding.at(project.document.place("layers")).help(format!(
                "if that is meant, add `reverts: [\"{hash}\"]` to layer {name}; if not, delete \
                 the file's resolution in fixes/resolutions/, and run `fixstack bump`"
            )),
        })
    }
}
