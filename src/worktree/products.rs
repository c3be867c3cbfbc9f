//! Tells the files that a person added to the tree from those that a build or an editor left there.

use std::collections::BTreeSet;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Worktree;
use crate::diagnostic::Result;
use crate::sys::{batch, fs};
use crate::tree::{TreePath, content};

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
const PROGRAM_MAGIC: &[&[u8]] = &[
    b"\x7fELF",
    b"\xcf\xfa\xed\xfe",
    b"\xca\xfe\xba\xbe",
    b"!<arch>\n",
];

impl Worktree {
    pub fn untracked(&self) -> Result<BTreeSet<TreePath>> {
        Ok(fs::walk(&self.folder, &|_| false)?
            .into_iter()
            .filter(|path| !self.state.files.contains_key(path))
            .filter(|path| !batch::is_temporary(path.file_name()))
            .collect())
    }

    /// Runs a build or tests, and remembers the files that appear meanwhile.
    pub fn noting_products<T>(&mut self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let before = self.untracked()?;
        let result = work();
        let after = self.untracked()?;
        let products = after
            .into_iter()
            .filter(|path| !before.contains(path) || self.state.products.contains(path))
            .collect();
        self.is_dirty |= self.state.products != products;
        self.state.products = products;
        self.save().and(result)
    }

    /// The files that a person has changed, deleted or added.
    pub fn uncaptured(&mut self) -> Result<BTreeSet<TreePath>> {
        let mut paths: BTreeSet<TreePath> = self.hand_edits()?.into_keys().collect();
        paths.extend(self.new_files()?.0);
        Ok(paths)
    }

    /// The untracked files: those of a person, and then the products.
    pub fn new_files(&self) -> Result<(Vec<TreePath>, Vec<TreePath>)> {
        let untracked = self.untracked()?;
        if untracked.is_empty() {
            return Ok(Default::default());
        }

        let mut usual = GitignoreBuilder::new(&self.folder);
        USUAL_PRODUCTS
            .iter()
            .for_each(|line| _ = usual.add_line(None, line));
        let own_rules = self
            .state
            .files
            .keys()
            .chain(&untracked)
            .filter(|path| path.file_name() == ".gitignore");
        let mut rules: Vec<Gitignore> = own_rules
            .map(|path| Gitignore::new(self.folder.join(path.as_str())).0)
            .chain(usual.build())
            .collect();
        rules.sort_by_key(|rules| std::cmp::Reverse(rules.path().as_os_str().len()));
        let marks = untracked
            .iter()
            .filter(|path| BUILD_FOLDER_MARKS.contains(&path.file_name()));
        let build_folders: BTreeSet<&str> = marks
            .filter_map(|path| path.folders().next_back())
            .collect();
        let (mut added, mut products) = (Vec::new(), Vec::new());
        for path in &untracked {
            let full = self.folder.join(path.as_str());
            let verdicts = rules
                .iter()
                .filter(|rules| full.starts_with(rules.path()))
                .map(|rules| rules.matched_path_or_any_parents(&full, false));
            let is_product = self.state.products.contains(path)
                || BUILD_FOLDER_MARKS.contains(&path.file_name())
                || path.folders().any(|folder| build_folders.contains(folder))
                || verdicts
                    .into_iter()
                    .find(|verdict| !verdict.is_none())
                    .is_some_and(|verdict| verdict.is_ignore())
                || content(self.read(path)?.as_ref())
                    .map(|bytes| PROGRAM_MAGIC.iter().any(|magic| bytes.starts_with(magic)))?;
            if is_product {
                &mut products
            } else {
                &mut added
            }
            .push(path.clone());
        }
        Ok((added, products))
    }
}
