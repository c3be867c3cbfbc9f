//! Tells the files that a person added to the tree from those that a build or an editor left there.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::folder::Worktree;
use crate::diagnostic::Result;
use crate::tree::{Mode, TreePath};

/// What compilers commonly leave behind, in the syntax of `.gitignore`.
const USUAL_OBJECTS: &[&str] = &[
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
];

/// What editors and other tools commonly leave behind, and no result rests on.
const USUAL_LITTER: &[&str] = &[
    "__pycache__/",
    ".pytest_cache/",
    "**/.cache/clangd/",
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
const LONGEST_MAGIC: u64 = 8;

/// The untracked files of a tree.
#[derive(Default)]
pub struct NewFiles {
    /// The files that a person added.
    pub added: Vec<TreePath>,
    /// The files that a build or a tool left.
    pub products: Vec<TreePath>,
}

impl Worktree {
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
        let built = self.built(&untracked);

        let mut added = Vec::new();
        let mut products = Vec::new();
        for path in &untracked {
            let is_product = self.state.products.contains(path)
                || built.contains(path)
                || is_ignored(&rules, &self.folder.join(path.as_str()));
            if is_product {
                products.push(path.clone());
            } else {
                added.push(path.clone());
            }
        }
        Ok(NewFiles { added, products })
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
        objects.extend(self.matching(files, USUAL_OBJECTS));
        objects
    }

    pub(super) fn without_litter(&self, files: &BTreeSet<TreePath>) -> BTreeSet<TreePath> {
        files - &self.matching(files, USUAL_LITTER)
    }

    fn matching(&self, files: &BTreeSet<TreePath>, patterns: &[&str]) -> BTreeSet<TreePath> {
        if files.is_empty() {
            return BTreeSet::new();
        }
        let rules = self.rules(patterns);
        let matches =
            |path: &&TreePath| is_ignored(rules.as_slice(), &self.folder.join(path.as_str()));
        files.iter().filter(matches).cloned().collect()
    }

    fn rules(&self, patterns: &[&str]) -> Option<Gitignore> {
        let mut builder = GitignoreBuilder::new(&self.folder);
        for line in patterns {
            _ = builder.add_line(None, line);
        }
        builder.build().ok()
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

        rules.extend(self.rules(&[USUAL_OBJECTS, USUAL_LITTER, &[".cache/"]].concat()));

        rules.sort_by_key(|rules| Reverse(rules.path().as_os_str().len()));
        rules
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
