//! Our code and upstream's, before and after one of upstream's changes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::codebase::Codebase;
use super::declared::{Declared, syntax_of};
use super::reach::Viewpoint;
use crate::diagnostic::Result;
use crate::memo::Memo;
use crate::stack::Stack;
use crate::syntax::lexer::{Syntax, is_header};
use crate::text::rename::Renames;
use crate::tree::{Delta, Tree, TreePath};

/// Some of our code, and a change of the upstream beneath it.
pub struct Passage<'a> {
    /// The stack in which the code was right.
    pub written: &'a Stack,
    /// The files of that stack to look at.
    pub files: BTreeSet<TreePath>,
    /// Whether only the lines of fixes count, since the change is a layer's own.
    pub is_under_fixes: bool,
    pub from: &'a Tree,
    pub to: &'a Tree,
}

/// The codebases of a passage.
pub(super) struct Crossing<'a> {
    pub passage: &'a Passage<'a>,
    pub delta: Delta,
    pub from: Codebase<'a>,
    pub to: Codebase<'a>,
    /// The old upstream with our code.
    pub then: Codebase<'a>,
    /// The new upstream with our code.
    pub now: Codebase<'a>,
    lapsed: Memo<TreePath, Arc<[Arc<Declared>]>>,
}

/// One of our files, as it saw the old tree and as it sees the new.
pub(super) struct CrossingFile<'a> {
    pub path: &'a TreePath,
    pub then: Viewpoint<'a>,
    pub now: Viewpoint<'a>,
}

impl<'a> Crossing<'a> {
    /// `built` is the tree that has our code on the new upstream.
    pub fn new(passage: &'a Passage<'a>, built: &Codebase<'a>) -> Result<Self> {
        let reader = built.reader();
        let delta = passage.from.diff(passage.to);
        let mut crossing = Self {
            passage,
            delta: delta.filtered(|path| syntax_of(path).is_some()),
            from: Codebase::new(passage.from, reader),
            to: Codebase::new(passage.to, reader),
            then: Codebase::new(&passage.written.tree, reader),
            now: Codebase::new(&built.tree, reader),
            lapsed: Memo::default(),
        };
        crossing.now.renames = crossing.renames()?;
        Ok(crossing)
    }

    /// The new names of the headers that upstream has renamed, and of the files with our lines.
    fn renames(&self) -> Result<BTreeMap<TreePath, TreePath>> {
        let finder = Renames::default();
        let mut renames = BTreeMap::new();
        for change in self.delta.iter().filter(|change| change.after.is_none()) {
            let path = &change.path;
            if (is_header(path) || self.passage.files.contains(path))
                && let Some(successor) = finder.successor(&self.delta, path)?
            {
                renames.insert(path.clone(), successor);
            }
        }
        Ok(renames)
    }

    pub fn renamed<'p>(&'p self, path: &'p TreePath) -> &'p TreePath {
        self.now.renames.get(path).unwrap_or(path)
    }

    /// The declarations of one of upstream's files that it no longer has as they were.
    fn lapsed(&self, path: &TreePath) -> Result<Arc<[Arc<Declared>]>> {
        self.lapsed.get_or_make(path, || {
            if self.delta.get(path).is_none() {
                return Ok(Arc::default());
            }
            let (old, new) = (self.from.declarations(path)?, self.to.declarations(path)?);
            let is_kept = |old: &Declared| {
                let mut named = new.named(&old.name).iter();
                named.any(|new| new.is_same_to_users(old))
            };
            Ok(old.all.iter().filter(|it| !is_kept(it)).cloned().collect())
        })
    }

    /// Upstream's declarations that a file could see, and no longer sees as they were.
    pub fn lapsed_for(&self, file: &CrossingFile<'_>) -> Result<Vec<Arc<Declared>>> {
        let mut lapsed = Vec::new();
        if file.then.syntax != Syntax::C {
            let changed = self.delta.paths();
            for path in changed.filter(|path| syntax_of(path) == Some(file.then.syntax)) {
                lapsed.extend(self.lapsed(path)?.iter().cloned());
            }
            return Ok(lapsed);
        }

        for header in &file.then.files {
            if file.now.files.contains(header) {
                lapsed.extend(self.lapsed(header)?.iter().cloned());
            } else {
                lapsed.extend(self.from.declarations(header)?.all.iter().cloned());
            }
        }
        Ok(lapsed)
    }
}
