//! What writing a tree into a folder did.

use crate::diagnostic::Diagnostic;
use crate::tree::{Entry, TreePath};

#[derive(Default)]
pub struct Synced {
    pub written: Vec<TreePath>,
    pub removed: Vec<TreePath>,
    pub warnings: Vec<Diagnostic>,
}

impl Synced {
    /// Notes that a path now holds `entry`, or nothing.
    pub(super) fn record(&mut self, path: TreePath, entry: Option<&Entry>) {
        match entry {
            Some(_) => self.written.push(path),
            None => self.removed.push(path),
        }
    }
}
