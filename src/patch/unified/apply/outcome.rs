//! What comes of applying a patch, and the tally that leads there.

use crate::diagnostic::{Diagnostic, Place};
use crate::patch::problem::FileProblem;
use crate::patch::unified::patch::Patch;
use crate::tree::{Delta, TreePath};

/// The outcome of a patch that fits.
#[derive(Debug)]
pub struct Applied {
    pub delta: Delta,
    /// Whether some hunk stood at another line than stated.
    pub moved: bool,
    pub warnings: Vec<Diagnostic>,
}

/// The outcome of a patch that does not fit.
#[derive(Debug)]
pub struct Rejection {
    /// Whether the tree already holds the whole change.
    pub is_present: bool,
    /// A problem for each hunk or file that does not fit.
    pub problems: Vec<FileProblem>,
}

/// What has fitted so far, and what has not. Work goes on after a problem, to find them all.
pub struct Tally<'a> {
    patch_name: &'a str,
    warnings: Vec<Diagnostic>,
    problems: Vec<FileProblem>,
    /// The number of problems that are changes which the tree has already.
    already_present: usize,
    /// Whether some hunk or file has fitted.
    pub any_fits: bool,
    /// Whether some hunk stood at another line than stated.
    pub any_moved: bool,
}

impl<'a> Tally<'a> {
    /// Starts with the patch's doubts as warnings.
    pub fn new(patch: &'a Patch) -> Self {
        Self {
            patch_name: &patch.name,
            warnings: patch
                .doubts
                .iter()
                .map(|doubt| doubt.diagnostic.clone())
                .collect(),
            problems: Vec::new(),
            already_present: 0,
            any_fits: false,
            any_moved: false,
        }
    }

    /// The place of a line of the patch file.
    pub fn place(&self, line: usize) -> Place {
        Place::at(self.patch_name, line, 1)
    }

    pub fn warn(&mut self, line: usize, message: String) {
        let warning = Diagnostic::finding(message).at(self.place(line));
        self.warnings.push(warning);
    }

    /// Notes that the change to `path` at this line of the patch does not fit.
    pub fn reject(&mut self, path: &TreePath, line: usize, problem: Diagnostic) {
        self.problems.push(FileProblem {
            path: path.clone(),
            diagnostic: problem.at(self.place(line)),
        });
    }

    /// Notes that `path` already has the change that a message calls `what`.
    pub fn reject_as_present(&mut self, path: &TreePath, line: usize, what: &str) {
        let problem = Diagnostic::finding(format!("{what} is already in {path}"))
            .help("take that part out of the patch, or retire the fix");
        self.reject(path, line, problem);
        self.already_present += 1;
    }

    pub fn problem_count(&self) -> usize {
        self.problems.len()
    }

    pub fn into_rejection(self) -> Rejection {
        Rejection {
            is_present: !self.any_fits && self.already_present == self.problems.len(),
            problems: self.problems,
        }
    }

    pub fn into_applied(self, delta: Delta) -> Applied {
        Applied {
            delta,
            moved: self.any_moved,
            warnings: self.warnings,
        }
    }
}
