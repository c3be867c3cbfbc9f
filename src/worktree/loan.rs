//! Lends a work tree to a proof, which changes some of its files for a while.
//!
//! The files' own content is stored first. So whichever command comes next can put it back, even if
//! the records have changed since.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::folder::{Worktree, state_file};
use super::plan::Update;
use crate::diagnostic::{Diagnostic, Result};
use crate::project::rescue::{DisplacedFile, rescue};
use crate::sys::{checksummed, fs};
use crate::tree::{Digest, Entry, FileContent, Tree, TreePath};

/// What the user is told when a loan has been cut short.
pub const RECALLED: &str = "a proof in place was interrupted: the tree has every fix again, and \
    the build will after the next `fixstack verify`";

/// The way back to the tree that was lent.
#[derive(Default, Serialize, Deserialize)]
struct Loan {
    /// Each file that the borrower has changed at some time, as it was before.
    originals: BTreeMap<TreePath, Option<FileContent>>,
    digest: Option<Digest>,
}

type Files = BTreeMap<TreePath, Option<Entry>>;

impl Worktree {
    /// Whether the folder is lent, or was when its borrower was killed.
    pub fn is_lent(&self) -> bool {
        self.loan_file().exists()
    }

    /// Makes a folder that holds `whole`, or that is lent already, hold `other`. Returns a warning
    /// if someone's edit was in the way.
    pub fn lend(&mut self, whole: &Tree, other: &Tree) -> Result<Option<Diagnostic>> {
        let mut loan = self.loan().unwrap_or_else(|| Loan {
            digest: self.digest().cloned(),
            ..Loan::default()
        });
        for change in &whole.diff(other) {
            let original = FileContent::of(change.before.as_ref())?;
            loan.originals.insert(change.path.clone(), original);
        }
        checksummed::save(&self.loan_file(), &loan)?;

        let paths = loan.originals.into_keys();
        let files = paths.map(|path| (path.clone(), other.get(&path).cloned()));
        self.rewrite(&files.collect())
    }

    /// Ends a loan whose borrower has put every file back.
    pub fn end_loan(&mut self) -> Result<()> {
        if let Some(loan) = self.loan() {
            self.state.digest = loan.digest;
            self.is_dirty = true;
            self.save()?;
        }
        fs::remove(&self.loan_file())
    }

    /// Puts every file back, and ends the loan. Returns a warning if someone's edit was in the way.
    pub fn recall(&mut self) -> Result<Option<Diagnostic>> {
        let mut warning = None;
        // Without a state, or without files, the next sync starts from the records anyway.
        match self.loan() {
            Some(loan) if self.is_written() => {
                let mut files = Files::new();
                for (path, original) in loan.originals {
                    files.insert(path, original.as_ref().map(FileContent::entry));
                }
                warning = self.rewrite(&files)?;
                self.end_loan()?;
            }
            _ => fs::remove(&self.loan_file())?,
        }
        Ok(warning)
    }

    /// Writes the files even where they are right already, so that a build remakes whatever it
    /// made, or half made, from any of them.
    fn rewrite(&mut self, files: &Files) -> Result<Option<Diagnostic>> {
        // This takes in what a killed write had done.
        self.hand_edits()?;
        let mut displaced = Vec::new();
        for path in files.keys() {
            if let Some(found) = self.read(path)?
                && Some(found.version()) != self.written(path)
            {
                displaced.push(DisplacedFile::new(path, found));
            }
        }
        let warning = rescue(&self.work, &displaced)?;

        let mut updates = Vec::new();
        for (path, entry) in files {
            updates.push(Update {
                path: path.clone(),
                entry: entry.as_ref(),
            });
        }
        self.save_as_pending(&updates)?;
        self.write(&updates)?;
        self.order_times_of(&updates)?;
        self.save()?;
        Ok(warning)
    }

    fn loan(&self) -> Option<Loan> {
        checksummed::load(&self.loan_file()).intact()
    }

    fn loan_file(&self) -> PathBuf {
        loan_file(&self.folder, &self.work)
    }
}

/// Whether a folder is lent. This is much quicker than opening it.
pub fn is_lent(folder: &Path, work: &Path) -> bool {
    loan_file(folder, work).exists()
}

fn loan_file(folder: &Path, work: &Path) -> PathBuf {
    state_file(folder, work).with_added_extension("loan")
}
