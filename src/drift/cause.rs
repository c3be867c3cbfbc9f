//! Which of upstream's commits brought a finding.

use super::codebase::Codebase;
use super::declared::DeclarationReader;
use super::finding::Finding;
use super::usage::Usage;
use crate::diagnostic::Result;
use crate::model::CommitId;
use crate::presence::undoing::FileCommit;
use crate::syntax::declarations::Declaration;
use crate::tree::{Entry, Tree, TreePath};

/// A finding that may be open, and where to look for its commit, most likely first.
pub struct Suspect {
    pub finding: Finding,
    pub leads: Vec<Lead>,
}

/// A suspect, after the lines of the written file that it is about.
pub(super) type SuspectAt = (std::ops::Range<usize>, Suspect);

/// One of upstream's files, and what was true of it until the commit that we look for.
pub struct Lead {
    pub path: TreePath,
    pub(super) was_true: Condition,
}

pub(super) enum Condition {
    Exists,
    Includes(String),
    /// The usage, which was written for one of these, fits something in the file.
    Suits(Box<Usage>, Vec<Declaration>),
    /// The file has all of these, exactly.
    Declares(Vec<Declaration>),
    /// The file has no such function in this form.
    Lacks(Box<Declaration>),
}

impl Lead {
    /// The last of the file's commits that made the condition false.
    pub fn culprit<'a>(
        &self,
        commits: &'a [FileCommit],
        reader: &DeclarationReader,
    ) -> Result<Option<&'a CommitId>> {
        for FileCommit { commit, change, .. } in commits.iter().rev() {
            if self.holds(change.before.as_ref(), reader)?
                && !self.holds(change.after.as_ref(), reader)?
            {
                return Ok(Some(commit));
            }
        }
        Ok(None)
    }

    fn holds(&self, version: Option<&Entry>, reader: &DeclarationReader) -> Result<bool> {
        let mut tree = Tree::default();
        tree.set(self.path.clone(), version.cloned());
        let codebase = Codebase::new(&tree, reader);
        // Few leads are to what a macro declares, and expanding them all takes long.
        let named = |name: &str| -> Result<Vec<Declaration>> {
            let analysis = codebase.analysis(&self.path)?;
            let written = analysis.interface().declarations.iter();
            let written: Vec<Declaration> = written.filter(|it| it.name == name).cloned().collect();
            if !written.is_empty() {
                return Ok(written);
            }
            let file = codebase.declarations(&self.path)?;
            Ok(file
                .named(name)
                .iter()
                .map(|it| it.declaration.clone())
                .collect())
        };

        Ok(match &self.was_true {
            Condition::Exists => version.is_some(),
            Condition::Includes(name) => {
                let analysis = codebase.analysis(&self.path)?;
                let mut imports = analysis.interface().imports.iter();
                imports.any(|import| import.from == *name)
            }
            Condition::Suits(usage, olds) => named(usage.name())?.iter().any(|new| {
                let mut olds = olds.iter();
                olds.any(|old| old.has_same_name(new) && usage.survives(old, new))
            }),
            Condition::Declares(olds) => {
                let news = named(olds.first().map_or("", |old| &old.name))?;
                olds.iter()
                    .all(|old| news.iter().any(|new| new.is_same_to_users(old)))
            }
            Condition::Lacks(wanted) => !named(&wanted.name)?
                .iter()
                .any(|other| other.is_same_overload(wanted) && other.form == wanted.form),
        })
    }
}
