//! The files that a build and its tests could read, and that no record explains.

use std::collections::BTreeSet;

use crate::diagnostic::{Diagnostic, Result, listing};
use crate::tree::TreePath;
use crate::worktree::Worktree;

#[derive(Default)]
pub struct Unexplained {
    /// The files that are in no record, and that no build of ours left as they are.
    added: BTreeSet<TreePath>,
    /// The files of the records that changed during the run.
    altered: BTreeSet<TreePath>,
    /// The edits that the user has asked to build, which need no warning.
    edits: BTreeSet<TreePath>,
}

impl Unexplained {
    pub fn beside(edits: impl Iterator<Item = TreePath>) -> Self {
        Self {
            edits: edits.collect(),
            ..Self::default()
        }
    }

    /// Adds what the work tree has now.
    pub fn search(&mut self, worktree: &mut Worktree) -> Result<()> {
        self.added.extend(&worktree.unexplained()? - &self.edits);
        let altered = worktree.hand_edits()?.into_keys();
        self.altered
            .extend(altered.filter(|path| !self.edits.contains(path)));
        Ok(())
    }

    pub fn warnings(&self) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        if !self.added.is_empty() {
            let message = format!(
                "the results may rest on files of the tree that no record explains: {}",
                listing(&self.added)
            );
            let help = "make them part of a fix with `fixstack capture`, or delete them; \
                `fixstack verify --fresh` clears away what another build has left";
            warnings.push(Diagnostic::finding(message).help(help));
        }

        if !self.altered.is_empty() {
            let message = format!(
                "files of the tree changed during the build or the tests: {}",
                listing(&self.altered)
            );
            let help = "they now count as hand edits; let builds write to $FIXSTACK_BUILD, or \
                `fixstack capture --add` what a fix makes the build regenerate";
            warnings.push(Diagnostic::finding(message).help(help));
        }
        warnings
    }

    pub fn into_paths(self) -> BTreeSet<TreePath> {
        &(&self.added | &self.altered) | &self.edits
    }
}
