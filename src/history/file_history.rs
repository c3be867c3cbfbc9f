//! Reads what commits did to some files, under their present names and their former ones.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use crate::diagnostic::{Diagnostic, Result};
use crate::model::CommitId;
use crate::model::commit::Commit;
use crate::presence::undoing::FileCommit;
use crate::source::SourceView;
use crate::tree::TreePath;

#[derive(Default)]
pub struct FileHistories {
    /// The commits of each file, oldest first.
    pub by_path: BTreeMap<TreePath, Vec<FileCommit>>,
    /// Why there may be more.
    pub gap: Option<Diagnostic>,
    /// The commits that move a submodule to or from a commit that is not at hand.
    pub passed_over: BTreeMap<CommitId, Diagnostic>,
}

/// A part of the history that is still to be read.
struct Stretch {
    tip: CommitId,
    files: Vec<NamedFile>,
}

struct NamedFile {
    path: TreePath,
    /// The path that the file had at the tip of the stretch.
    name: TreePath,
}

impl FileHistories {
    /// Reads the commits up to `tip`: those after `base`, or else as far back as any search goes.
    pub fn read<'a>(
        view: &SourceView<'_>,
        tip: &CommitId,
        base: Option<&CommitId>,
        paths: impl IntoIterator<Item = &'a TreePath>,
    ) -> Result<Self> {
        let files = paths.into_iter().map(|path| NamedFile {
            path: path.clone(),
            name: path.clone(),
        });
        let stretch = Stretch {
            tip: tip.clone(),
            files: files.collect(),
        };

        let mut histories = Self::read_back_from(view, &stretch, base)?;
        for history in histories.by_path.values_mut() {
            history.reverse();
        }
        Ok(histories)
    }

    /// Each file's commits, newest first, in a stretch and in those before its renames.
    fn read_back_from(
        view: &SourceView<'_>,
        stretch: &Stretch,
        base: Option<&CommitId>,
    ) -> Result<Self> {
        let mut histories = Self::default();
        let earlier = histories.read_stretch(view, stretch, base)?;
        let earlier = earlier
            .par_iter()
            .map(|it| Self::read_back_from(view, it, base));

        for earlier in earlier.collect::<Result<Vec<_>>>()? {
            histories.gap = histories.gap.or(earlier.gap);
            histories.passed_over.extend(earlier.passed_over);
            for (path, commits) in earlier.by_path {
                histories.by_path.entry(path).or_default().extend(commits);
            }
        }
        Ok(histories)
    }

    /// Adds each file's commits, newest first, back to one that renamed it. Returns the stretches
    /// before those renames.
    fn read_stretch(
        &mut self,
        view: &SourceView<'_>,
        stretch: &Stretch,
        base: Option<&CommitId>,
    ) -> Result<Vec<Stretch>> {
        let names: BTreeSet<&TreePath> = stretch.files.iter().map(|file| &file.name).collect();
        let log = view.log_of_files(&stretch.tip, base, &names)?;
        self.gap = log.gap;

        // A first commit only adds files.
        let mut commits: Vec<Commit> = log.commits;
        commits.retain(|commit| !commit.parents.is_empty());
        let changes = commits.par_iter().map(|commit| view.past_change(commit));
        let mut deltas = Vec::new();
        for (commit, change) in commits.iter().zip(changes.collect::<Result<Vec<_>>>()?) {
            deltas.push(change.delta);
            if let Some(error) = change.unreadable {
                self.passed_over.insert(commit.id.clone(), error);
            }
        }

        let mut renamed: BTreeMap<&CommitId, Vec<NamedFile>> = BTreeMap::new();
        for file in &stretch.files {
            let history = self.by_path.entry(file.path.clone()).or_default();
            for (commit, delta) in commits.iter().zip(&deltas).rev() {
                let Some(change) = delta.get(&file.name) else {
                    continue;
                };
                let found = FileCommit::new(&commit.id, delta, change)?;
                let former_name = found.former_name.clone();
                history.push(found);

                if let Some(name) = former_name {
                    let path = file.path.clone();
                    let files = renamed.entry(&commit.parents[0]).or_default();
                    files.push(NamedFile { path, name });
                    break;
                }
            }
        }

        let earlier = renamed.into_iter().map(|(tip, files)| Stretch {
            tip: tip.clone(),
            files,
        });
        Ok(earlier.collect())
    }
}
