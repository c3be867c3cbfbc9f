//! Which untracked files our own builds and tests made. A result that could rest on any other file
//! says nothing of the records.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::folder::Worktree;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::project::rescue;
use crate::sys::{checksummed, fs};
use crate::tree::TreePath;

/// What the last run of a build or of tests left in the tree.
#[derive(Serialize, Deserialize)]
enum LastRun {
    /// It has not ended. These files were unexplained when it began.
    Begun(BTreeSet<TreePath>),
    /// It left these products, each with its time of modification.
    Ended(BTreeMap<TreePath, i64>),
}

impl Worktree {
    /// Runs a build or tests, and remembers the files that appear or change meanwhile.
    pub fn noting_products<T>(&mut self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let unexplained = self.unexplained()?;
        checksummed::save(&self.last_run_file(), &LastRun::Begun(unexplained.clone()))?;
        let edited = self.changed_files()?.edited;
        let result = work();
        self.note_rewrites(&edited)?;

        let mut untracked = self.untracked()?;
        let mut products = BTreeMap::new();
        for path in self.without_litter(&untracked) {
            if let Some(stat) = self.stat(&path)
                && !unexplained.contains(&path)
            {
                products.insert(path, stat.modified);
            }
        }

        untracked.retain(|path| products.contains_key(path) || self.state.products.contains(path));
        if self.state.products != untracked {
            self.state.products = untracked;
            self.is_dirty = true;
        }
        self.save()?;
        checksummed::save(&self.last_run_file(), &LastRun::Ended(products))?;
        result
    }

    /// The files that are neither in a record, nor as one of our builds or tests left them.
    pub fn unexplained(&self) -> Result<BTreeSet<TreePath>> {
        let mut paths = self.without_litter(&self.untracked()?);
        match checksummed::load(&self.last_run_file()).intact() {
            None => paths.retain(|path| !self.state.products.contains(path)),
            Some(LastRun::Ended(products)) => paths.retain(|path| {
                products.get(path).copied() != self.stat(path).map(|stat| stat.modified)
            }),
            // Of what has appeared since, only what looks like a product is taken for one.
            Some(LastRun::Begun(earlier)) => {
                let mut products = self.objects(&paths);
                products.extend(self.state.products.iter().cloned());
                paths.retain(|path| earlier.contains(path) || !products.contains(path));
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
        let products = &objects | &(&untracked & &self.state.products);

        let rescued = rescue::unused_folder(&self.work);
        for path in &products {
            if unexplained.contains(path) {
                move_file(path, &self.folder, &rescued)?;
            } else if objects.contains(path) {
                fs::remove(&self.folder.join(path.as_str()))?;
            } else {
                // A file that a person added during a build passes for a product.
                move_file(path, &self.folder, &self.old_products())?;
            }

            for folder in path.folders().rev() {
                // This fails unless the folder is now empty.
                _ = std::fs::remove_dir(self.folder.join(folder));
            }
        }
        self.create_empty_folders();

        let foreign = &products & &unexplained;
        Ok((!foreign.is_empty()).then(|| {
            Diagnostic::finding(format!(
                "a clean build cannot use {}, which are now in {}",
                listing(&foreign),
                fs::shown(&rescued)
            ))
        }))
    }

    /// Drops the cleared files that the build has made again. Returns a warning that says where the
    /// others are kept.
    pub fn settle_old_products(&self) -> Result<Option<Diagnostic>> {
        let old_products = self.old_products();
        let mut not_remade = fs::walk(&old_products, &|_| false)?;
        not_remade.retain(|path| self.stat(path).is_none());

        let rescued = rescue::unused_folder(&self.work);
        for path in &not_remade {
            move_file(path, &old_products, &rescued)?;
        }
        fs::remove(&old_products)?;

        Ok((!not_remade.is_empty()).then(|| {
            Diagnostic::finding(format!(
                "these files had appeared during an earlier build, and the clean one has not made \
                 them, so they are now in {}: {}",
                fs::shown(&rescued),
                listing(&not_remade)
            ))
        }))
    }

    fn old_products(&self) -> PathBuf {
        self.work.join("old-products")
    }

    fn last_run_file(&self) -> PathBuf {
        self.side_file("products")
    }
}

fn move_file(path: &TreePath, from: &Path, to: &Path) -> Result<()> {
    let file = from.join(path.as_str());
    let target = to.join(path.as_str());
    fs::create_folder(target.parent().unwrap_or(to))?;
    fs::rename(&file, &target).map_err(|error| fs::failed("move", &file, &error))
}
