//! The ignore rules that cover a tree: its own, the usual ones, the host's and the user's.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::sys::git_ignore;
use crate::text::encoding;
use crate::tree::TreePath;

/// What compilers commonly leave behind, in the syntax of `.gitignore`.
pub const USUAL_OBJECTS: &[&str] = &[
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
pub const USUAL_LITTER: &[&str] = &[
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
    "._*",
    // The versions that `git mergetool` hands to its tool, named with a process id.
    "*_BACKUP_[0-9]*",
    "*_BASE_[0-9]*",
    "*_LOCAL_[0-9]*",
    "*_REMOTE_[0-9]*",
];

/// The patterns that hold in every tree.
pub fn usual() -> Vec<&'static str> {
    [USUAL_OBJECTS, USUAL_LITTER, &[".cache/"]].concat()
}

/// Lists of patterns for the files of one tree. The first list that names a file decides.
pub struct IgnoreRules<'a> {
    tree: &'a Path,
    lists: Vec<Gitignore>,
}

impl<'a> IgnoreRules<'a> {
    pub fn of_patterns(tree: &'a Path, patterns: &[&str]) -> Self {
        let lists = vec![parse(tree, patterns)];
        Self { tree, lists }
    }

    /// The `.gitignore` files among the tree's paths, innermost first, and then the usual patterns.
    pub fn of_tree<'p>(tree: &'a Path, paths: impl Iterator<Item = &'p TreePath>) -> Self {
        let mut lists = Vec::new();
        for path in paths.filter(|path| path.file_name() == ".gitignore") {
            let (valid_lines, _error) = Gitignore::new(tree.join(path.as_str()));
            lists.push(valid_lines);
        }
        lists.sort_by_key(|list| Reverse(list.path().as_os_str().len()));
        lists.push(parse(tree, &usual()));
        Self { tree, lists }
    }

    /// Adds the rules from outside the tree of the project at `root`, in git's order.
    pub fn add_outer_rules(&mut self, root: &Path) {
        let tree = self.tree;
        self.add_file(Some(tree.with_file_name(".git/info/exclude")), tree);

        let top = git_ignore::host_top(root);
        for folder in root.ancestors() {
            if folder.starts_with(top.unwrap_or(root)) {
                self.add_file(Some(folder.join(".gitignore")), folder);
            }
        }
        if let Some(top) = top {
            self.add_file(git_ignore::exclude_file(top), top);
        }
        self.add_file(git_ignore::users_file(root), tree);
    }

    /// Adds a file of patterns that start at `folder`.
    fn add_file(&mut self, file: Option<PathBuf>, folder: &Path) {
        let Some(bytes) = file.and_then(|file| std::fs::read(file).ok()) else {
            return;
        };
        let text = encoding::lossy(&bytes);
        let mut patterns: Vec<&str> = text.lines().map(str::trim_end).collect();

        // A pattern such as `*` or `.fixstack/**` hides the tree, and says nothing of its files.
        let any_file = self.tree.join("any name");
        loop {
            let list = parse(folder, &patterns);
            let count = patterns.len();
            if let Match::Ignore(glob) = list.matched(&any_file, false) {
                patterns.retain(|pattern| *pattern != glob.original());
            }
            if patterns.len() == count {
                self.lists.push(list);
                return;
            }
        }
    }

    /// Whether a file is ignored, or a folder of the tree that holds it.
    pub fn cover(&self, path: &TreePath) -> bool {
        let file = self.tree.join(path.as_str());
        for list in &self.lists {
            let is_within = |place: &&Path| {
                let folder = place.parent().unwrap_or(place);
                folder.starts_with(self.tree) && folder.starts_with(list.path())
            };
            for place in file.ancestors().take_while(is_within) {
                match list.matched(place, place != file) {
                    Match::Ignore(_) => return true,
                    Match::Whitelist(_) => return false,
                    Match::None => {}
                }
            }
        }
        false
    }
}

/// Like git, it passes over a pattern that is malformed.
fn parse(folder: &Path, patterns: &[&str]) -> Gitignore {
    let mut builder = GitignoreBuilder::new(folder);
    for line in patterns {
        _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
