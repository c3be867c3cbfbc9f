//! Tells the files that a person added to the tree from those that a build or an editor left there.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::folder::Worktree;
use crate::diagnostic::Result;
use crate::sys::{batch, fs};
use crate::tree::{TreePath, content};

/// What builds and editors commonly leave behind, in the syntax of `.gitignore`.
const USUAL_PRODUCTS: &[&str] = &[
    "*.o",
    "*.obj",
    "*.a",
    "*.so",
    "*.so.*",
    "*.dylib",
    "*.lo",
    "*.la",
    "*.d",
    "!*.d/",
    "*.gch",
    "*.pch",
    "*.gcda",
    "*.gcno",
    "*.pyc",
    "*.class",
    "*.dSYM/",
    "CMakeFiles/",
    "__pycache__/",
    ".cache/",
    ".idea/",
    ".vscode/",
    "compile_commands.json",
    "*~",
    ".*.sw?",
    "\\#*#",
    ".#*",
    "*.orig",
    "*.rej",
    "*.bak",
    ".DS_Store",
];

/// A folder that holds one of these is a build folder.
const BUILD_FOLDER_MARKS: &[&str] = &["CMakeCache.txt", "build.ninja", "CACHEDIR.TAG"];

/// The first bytes of ELF files, of plain and universal Mach-O files, and of static libraries.
const PROGRAM_MAGIC: &[&[u8]] = &[
    b"\x7fELF",
    b"\xcf\xfa\xed\xfe",
    b"\xca\xfe\xba\xbe",
    b"!<arch>\n",
];

/// The untracked files of a tree.
#[derive(Default)]
pub struct NewFiles {
    /// The files that a person added.
    pub added: Vec<TreePath>,
    /// The files that a build or a tool left.
    pub products: Vec<TreePath>,
}

impl Worktree {
    /// The files in the folder that we did not write.
    pub fn untracked(&self) -> Result<BTreeSet<TreePath>> {
        let mut paths = fs::walk(&self.folder, &|_| false)?;
        paths.retain(|path| !self.is_tracked(path) && !batch::is_temporary(path.file_name()));
        Ok(paths.into_iter().collect())
    }

    /// Runs a build or tests, and remembers the files that appear meanwhile.
    pub fn noting_products<T>(&mut self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let before = self.untracked()?;
        let result = work();

        let mut products = self.untracked()?;
        products.retain(|path| !before.contains(path) || self.state.products.contains(path));
        if self.state.products != products {
            self.state.products = products;
            self.is_dirty = true;
        }
        self.save()?;
        result
    }

    /// The files that a person has changed, deleted or added.
    pub fn uncaptured(&mut self) -> Result<BTreeSet<TreePath>> {
        let edited = self.hand_edits()?.into_keys();
        let added = self.new_files()?.added;
        Ok(edited.chain(added).collect())
    }

    /// Splits the untracked files into those that a person added, and the products.
    pub fn new_files(&self) -> Result<NewFiles> {
        let untracked = self.untracked()?;
        if untracked.is_empty() {
            return Ok(NewFiles::default());
        }
        let rules = self.ignore_rules(&untracked);
        let build_folders: BTreeSet<&str> = untracked
            .iter()
            .filter(|path| is_build_folder_mark(path))
            .filter_map(|path| path.folders().next_back())
            .collect();

        let mut added = Vec::new();
        let mut products = Vec::new();
        for path in &untracked {
            let is_product = self.state.products.contains(path)
                || is_build_folder_mark(path)
                || path.folders().any(|folder| build_folders.contains(folder))
                || is_ignored(&rules, &self.folder.join(path.as_str()))
                || self.is_compiled(path)?;
            if is_product {
                products.push(path.clone());
            } else {
                added.push(path.clone());
            }
        }
        Ok(NewFiles { added, products })
    }

    /// The tree's own `.gitignore` files, innermost first, and then the usual products.
    fn ignore_rules(&self, untracked: &BTreeSet<TreePath>) -> Vec<Gitignore> {
        let mut rules = Vec::new();
        for path in self.state.files.keys().chain(untracked) {
            if path.file_name() == ".gitignore" {
                let (valid_lines, _error) = Gitignore::new(self.folder.join(path.as_str()));
                rules.push(valid_lines);
            }
        }

        let mut usual = GitignoreBuilder::new(&self.folder);
        for line in USUAL_PRODUCTS {
            _ = usual.add_line(None, line);
        }
        rules.extend(usual.build());

        rules.sort_by_key(|rules| Reverse(rules.path().as_os_str().len()));
        rules
    }

    fn is_compiled(&self, path: &TreePath) -> Result<bool> {
        let bytes = content(self.read(path)?.as_ref())?;
        Ok(PROGRAM_MAGIC.iter().any(|magic| bytes.starts_with(magic)))
    }
}

fn is_build_folder_mark(path: &TreePath) -> bool {
    BUILD_FOLDER_MARKS.contains(&path.file_name())
}

/// Whether the first of the rules that says anything about a file ignores it.
fn is_ignored(rules: &[Gitignore], file: &Path) -> bool {
    for gitignore in rules {
        if !file.starts_with(gitignore.path()) {
            continue;
        }
        match gitignore.matched_path_or_any_parents(file, false) {
            Match::Ignore(_) => return true,
            Match::Whitelist(_) => return false,
            Match::None => {}
        }
    }
    false
}
