//! Notes which files our own builds and tests have made or rewritten. A result that could rest on any
//! other file says nothing of the records.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::folder::Worktree;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::project::rescue;
use crate::sys::batch::{Batch, Owner};
use crate::sys::fs;
use crate::tree::TreePath;

impl Worktree {
    /// Runs a build or tests, and remembers the files that appear or change meanwhile.
    pub fn noting_products<T>(&mut self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let unexplained = self.unexplained()?;
        let edited = self.changed_files()?.edited;
        self.state.unfinished_run = Some(unexplained.clone());
        self.is_dirty = true;
        self.save()?;

        let result = work();

        // A file that the user had edited before the build stays an edit.
        for (path, version) in self.hand_edits()? {
            if !edited.contains(&path) {
                self.state.rewritten.insert(path, version);
            }
        }

        let untracked = self.untracked()?;
        let made = &self.without_litter(&untracked) - &unexplained;
        let mut products = BTreeMap::new();
        for path in untracked {
            if made.contains(&path) {
                let modified = self.stat(&path).map(|stat| stat.modified);
                products.insert(path, modified);
            } else if self.is_product(&path) {
                products.insert(path, None);
            }
        }
        self.state.products = products;
        self.state.unfinished_run = None;
        self.is_dirty = true;
        self.save()?;
        result
    }

    /// The files that are neither in a record, nor as one of our builds or tests left them.
    pub fn unexplained(&self) -> Result<BTreeSet<TreePath>> {
        let mut paths = self.without_litter(&self.untracked()?);
        match &self.state.unfinished_run {
            None => paths.retain(|path| {
                let left_at = self.state.products.get(path).copied().flatten();
                left_at != self.stat(path).map(|stat| stat.modified)
            }),
            // Of what has appeared since, only what looks like a product is taken for one.
            Some(earlier) => {
                let objects = self.objects(&paths);
                paths.retain(|path| {
                    earlier.contains(path) || !(objects.contains(path) || self.is_product(path))
                });
            }
        }
        Ok(paths)
    }

    /// Takes out of the tree all that a build has left there. Returns a warning if some of it is
    /// not known to come from a build of ours.
    pub fn clear_products(&mut self) -> Result<Option<Diagnostic>> {
        let untracked = self.untracked()?;
        let unexplained = self.unexplained()?;
        let objects = self.objects(&untracked);
        let mut products = untracked;
        products.retain(|path| objects.contains(path) || self.is_product(path));

        let foreign = &products & &unexplained;
        let rescued = rescue::folder(&self.work, rescue::unused_number(&self.work));
        for path in &foreign {
            move_file(path, &self.folder, &rescued)?;
        }
        for path in &products {
            if objects.contains(path) {
                fs::remove(&self.folder.join(path.as_str()))?;
            } else if !foreign.contains(path) {
                // A file that a person added during a build passes for a product.
                let cleared = self.folder_for_cleared_products()?;
                move_file(path, &self.folder, &cleared)?;
            }

            for folder in path.folders().rev() {
                // This fails unless the folder is now empty.
                _ = std::fs::remove_dir(self.folder.join(folder));
            }
        }
        self.create_empty_folders();

        Ok((!foreign.is_empty()).then(|| {
            Diagnostic::finding(format!(
                "a clean build cannot use {}, which are now in {}",
                listing(&foreign),
                fs::shown(&rescued)
            ))
        }))
    }

    fn folder_for_cleared_products(&mut self) -> Result<PathBuf> {
        if let Some(number) = self.state.cleared_products {
            return Ok(rescue::folder(&self.work, number));
        }
        let number = rescue::unused_number(&self.work);
        let folder = rescue::folder(&self.work, number);
        fs::create_folder(&folder)?;
        self.state.cleared_products = Some(number);
        self.is_dirty = true;
        self.save()?;
        Ok(folder)
    }

    /// Drops the cleared files that the build has made again. Returns a warning that says where the
    /// others are kept.
    pub fn settle_old_products(&mut self) -> Result<Option<Diagnostic>> {
        let Some(number) = self.state.cleared_products.take() else {
            return Ok(None);
        };
        let rescued = rescue::folder(&self.work, number);
        let (remade, not_remade): (Vec<_>, Vec<_>) = fs::walk(&rescued, &|_| false)?
            .into_iter()
            .partition(|path| self.stat(path).is_some());
        let removal = Batch {
            root: &rescued,
            files: remade.iter().map(|path| (path.as_str(), None)).collect(),
            owner: Owner::Us,
        };
        removal.write()?;
        // Each fails unless its folder is now empty.
        _ = std::fs::remove_dir(&rescued);
        _ = rescued.parent().map(std::fs::remove_dir);
        self.is_dirty = true;
        self.save()?;

        Ok((!not_remade.is_empty()).then(|| {
            Diagnostic::finding(format!(
                "these files had appeared during an earlier build, and the clean one has not made \
                 them, so they are now in {}: {}",
                fs::shown(&rescued),
                listing(&not_remade)
            ))
        }))
    }
}

fn move_file(path: &TreePath, from: &Path, to: &Path) -> Result<()> {
    let file = from.join(path.as_str());
    let target = to.join(path.as_str());
    fs::create_folder(target.parent().unwrap_or(to))?;
    fs::rename(&file, &target).map_err(|error| fs::failed("move", &file, &error))
}
