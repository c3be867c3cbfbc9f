//! Tells the files that a person added to the tree from those that a build or an editor left there.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;

use super::folder::Worktree;
use super::ignore_rules::{TreeRules, USUAL_OBJECTS, usual_litter};
use crate::diagnostic::Result;
use crate::git::ignore::IgnoreRules;
use crate::sys::batch::{Batch, Owner};
use crate::tree::{Mode, TreePath};

/// A folder that holds one of these is a build folder.
const BUILD_FOLDER_MARKS: &[&str] = &["CMakeCache.txt", "build.ninja", "CACHEDIR.TAG"];

/// The first bytes of ELF files, of plain and universal Mach-O files, and of static libraries.
const PROGRAM_MAGIC: &[&[u8]] = &[
    b"\x7fELF",
    b"\xcf\xfa\xed\xfe",
    b"\xca\xfe\xba\xbe",
    b"!<arch>\n",
];
const LONGEST_MAGIC: u64 = 8;

/// The untracked files of a tree.
#[derive(Default)]
pub struct NewFiles {
    /// The files that a person added.
    pub added: Vec<TreePath>,
    /// The files that a build or a tool left, or that an ignore rule covers.
    pub products: Vec<TreePath>,
}

impl Worktree {
    /// The files that a person has changed, deleted or added.
    pub fn uncaptured(&mut self) -> Result<BTreeSet<TreePath>> {
        let edited = self.changed_files()?.edited.into_iter();
        let added = self.new_files()?.added;
        Ok(edited.chain(added).collect())
    }

    /// Splits the untracked files into those that a person added, and the products.
    pub fn new_files(&self) -> Result<NewFiles> {
        let untracked = self.untracked()?;
        if untracked.is_empty() {
            return Ok(NewFiles::default());
        }
        let names: Vec<&str> = untracked.iter().map(TreePath::as_str).collect();
        let rules = TreeRules::read(self, &names)?;
        let built = self.built(&untracked);

        let mut added = Vec::new();
        let mut products = Vec::new();
        for path in &untracked {
            if self.is_product(path) || built.contains(path) || rules.cover(path) {
                products.push(path.clone());
            } else {
                added.push(path.clone());
            }
        }
        Ok(NewFiles { added, products })
    }

    /// Whether the file appeared while one of our builds or tests ran.
    pub(super) fn is_product(&self, path: &TreePath) -> bool {
        self.state.products.contains_key(path)
    }

    /// Those of the files that lie in a build folder, or that a compiler has made.
    fn built(&self, files: &BTreeSet<TreePath>) -> BTreeSet<TreePath> {
        let build_folders: BTreeSet<&str> = files
            .iter()
            .filter(|path| is_build_folder_mark(path))
            .filter_map(|path| path.folders().next_back())
            .collect();

        let mut built = BTreeSet::new();
        for path in files {
            if is_build_folder_mark(path)
                || path.folders().any(|folder| build_folders.contains(folder))
                || self.is_compiled(path)
            {
                built.insert(path.clone());
            }
        }
        built
    }

    /// Those of the files that are built, or have the usual names of such files.
    pub(super) fn objects(&self, files: &BTreeSet<TreePath>) -> BTreeSet<TreePath> {
        let mut objects = self.built(files);
        objects.extend(matching(files, USUAL_OBJECTS));
        objects
    }

    /// Removes the untracked files that are not among `known`, unless a compiler has made them.
    pub fn remove_leftovers(&self, known: &BTreeSet<TreePath>) -> Result<()> {
        let new = &self.untracked()? - known;
        let leftovers = &new - &self.objects(&new);
        let batch = Batch {
            root: &self.folder,
            files: leftovers.iter().map(|path| (path.as_str(), None)).collect(),
            owner: Owner::Us,
        };
        batch.write()
    }

    pub(super) fn without_litter(&self, files: &BTreeSet<TreePath>) -> BTreeSet<TreePath> {
        files - &matching(files, &usual_litter())
    }

    fn is_compiled(&self, path: &TreePath) -> bool {
        // Only the start is read, since a product may be very large.
        let mut start = Vec::new();
        if self
            .stat(path)
            .is_some_and(|stat| stat.mode() != Mode::Link)
            && let Ok(file) = File::open(self.folder.join(path.as_str()))
        {
            _ = file.take(LONGEST_MAGIC).read_to_end(&mut start);
        }
        PROGRAM_MAGIC.iter().any(|magic| start.starts_with(magic))
    }
}

fn is_build_folder_mark(path: &TreePath) -> bool {
    BUILD_FOLDER_MARKS.contains(&path.file_name())
}

fn matching(files: &BTreeSet<TreePath>, patterns: &[&str]) -> BTreeSet<TreePath> {
    let rules = IgnoreRules::of_patterns(patterns);
    let matching = files.iter().filter(|path| rules.cover(path));
    matching.cloned().collect()
}
