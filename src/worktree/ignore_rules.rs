//! Which new files no fix takes unasked.
//!
//! A file is ignored if `git check-ignore` in the tree says so. Where git there has no pattern for
//! a file or one of its folders, the `.gitignore` files that the tree does not show decide. Last
//! come the host's rules, since they too name what the user does not want committed.

use std::path::Path;
use std::sync::LazyLock;

use super::folder::Worktree;
use super::state::UnseenRules;
use crate::diagnostic::Result;
use crate::git::folder;
use crate::git::ignore::{self, IgnoreRules, PathLevel};
use crate::project::WORK;
use crate::source::SourceTree;
use crate::sys::fs;
use crate::text::encoding;
use crate::tree::{Delta, Entry, Mode, TreePath};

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

/// What an editor or a merge tool leaves beside a file.
const BACKUPS: &[&str] = &["*~", ".*.sw?", "\\#*#", ".#*", "*.orig", "*.rej", "*.bak"];

/// What other tools commonly leave behind.
const TOOL_FILES: &[&str] = &[
    "__pycache__/",
    ".pytest_cache/",
    "**/.cache/clangd/",
    ".idea/",
    ".vscode/",
    "compile_commands.json",
    ".DS_Store",
    "._*",
    // The versions that `git mergetool` hands to its tool, named with a process id.
    "*_BACKUP_[0-9]*",
    "*_BASE_[0-9]*",
    "*_LOCAL_[0-9]*",
    "*_REMOTE_[0-9]*",
];

/// The patterns for files that no result rests on.
pub fn usual_litter() -> Vec<&'static str> {
    [TOOL_FILES, BACKUPS].concat()
}

/// The patterns that hold in every tree.
pub fn usual() -> Vec<&'static str> {
    [USUAL_OBJECTS, &usual_litter(), &[".cache/"]].concat()
}

pub fn is_backup(path: &TreePath) -> bool {
    static RULES: LazyLock<IgnoreRules> = LazyLock::new(|| IgnoreRules::of_patterns(BACKUPS));
    RULES.cover(path)
}

/// The rules for the new files of a tree on disk.
pub struct TreeRules {
    in_tree: IgnoreRules,
    unseen: OuterRules,
    host: Option<OuterRules>,
}

impl TreeRules {
    /// The rules that bear on these files of a folder. The host's count only for the work tree,
    /// which lies in the project's work folder.
    pub fn read(worktree: &Worktree, files: &[&str]) -> Result<Self> {
        let (work, folder) = (worktree.work.as_path(), worktree.folder.as_path());
        let root = work.parent().filter(|_| folder == work.join("tree"));
        let (in_tree, host) = rayon::join(
            || below_gitignore_files(work),
            || {
                root.map(|root| OuterRules::of_host(root, folder, &[]))
                    .transpose()
            },
        );
        let mut in_tree = in_tree?;
        in_tree.add_gitignore_files(folder, files.iter().copied())?;
        Ok(Self {
            in_tree,
            unseen: OuterRules::of_source(&worktree.state.unseen_rules)?,
            host: host?,
        })
    }

    pub fn cover(&self, path: &TreePath) -> bool {
        ignore::levels(path).any(|level| {
            let by_host = || self.host.as_ref()?.verdict(level);
            let by_source = self
                .in_tree
                .verdict(level)
                .or_else(|| self.unseen.verdict(level));
            by_source.or_else(by_host) == Some(true)
        })
    }
}

impl UnseenRules {
    /// The rules above a source's tree, and those that the `hidden` change of that tree brings.
    pub fn of(source: &SourceTree, hidden: &Delta) -> Result<Self> {
        let prefix = source.prefix.clone();
        let mut entries = source.outer_ignore_files.clone();
        for change in hidden.iter() {
            if change.path.file_name() == ignore::FILE
                && let Some(file) = &change.after
            {
                let folder = change.path.trim_end_matches(ignore::FILE);
                entries.push((format!("{prefix}{folder}"), file.clone()));
            }
        }
        entries.sort_by_key(|(folder, _)| folder.len());

        let mut files = Vec::new();
        for (folder, file) in entries {
            if file.mode != Mode::Link {
                files.push((folder, encoding::lossy(&file.blob.bytes()?).into_owned()));
            }
        }
        Ok(Self { prefix, files })
    }
}

impl Worktree {
    pub fn note_unseen_rules(&mut self, rules: UnseenRules) -> Result<()> {
        if self.state.unseen_rules == rules {
            return Ok(());
        }
        self.state.unseen_rules = rules;
        self.is_dirty = true;
        self.save()
    }
}

/// A file of an overlay that would be new in the tree.
#[derive(Clone)]
pub struct NewCopy {
    /// Its name in the overlay.
    pub name: TreePath,
    /// Its path in the tree.
    pub path: TreePath,
}

/// Those of the new files in an overlay's `folder` that git would ignore, in the tree or where they
/// lie. A file that the host has committed or staged is never among them. `in_tree` gives the files
/// of the tree, with the overlay laid over it.
pub fn ignored_copies<'a>(
    root: &Path,
    folder: &Path,
    mut copies: Vec<NewCopy>,
    in_tree: impl Fn(&str) -> Option<&'a Entry>,
    source: &SourceTree,
) -> Result<Vec<NewCopy>> {
    if copies.is_empty() {
        return Ok(copies);
    }

    let mut rules = below_gitignore_files(&root.join(WORK))?;
    for above in ignore::folders_above(copies.iter().map(|copy| copy.path.as_str())) {
        let file = Path::new(above).join(ignore::FILE);
        if let Some(file) = in_tree(&file.to_string_lossy())
            && file.mode != Mode::Link
        {
            rules.add(above, &file.blob.bytes()?)?;
        }
    }

    let folder = fs::absolute(folder);
    let names: Vec<&str> = copies.iter().map(|copy| copy.name.as_str()).collect();
    let host = OuterRules::of_host(&fs::absolute(root), &folder, &names)?;
    let host_covers =
        |name: &TreePath| ignore::levels(name).any(|level| host.verdict(level) == Some(true));
    let unseen = OuterRules::of_source(&UnseenRules::of(source, &Delta::default())?)?;
    let source_covers = |path: &TreePath| {
        let verdict = |level| rules.verdict(level).or_else(|| unseen.verdict(level));
        ignore::levels(path).any(|level| verdict(level) == Some(true))
    };

    let tracked = folder::tracked_names(&folder);
    copies.retain(|copy| {
        !tracked.contains(copy.name.as_str())
            && (source_covers(&copy.path) || host_covers(&copy.name))
    });
    Ok(copies)
}

/// The rules of the work tree's repository that its `.gitignore` files outrank.
fn below_gitignore_files(work: &Path) -> Result<IgnoreRules> {
    let mut rules = IgnoreRules::of_settings(&work.join("tree"))?;
    // `info/exclude` starts as these patterns, but the repository may not have been made yet.
    rules.add("", usual().join("\n").as_bytes())?;
    rules.add_file("", &work.join(".git/info/exclude"))?;
    Ok(rules)
}

/// What the rules of a repository say of the files in one of its folders.
struct OuterRules {
    rules: IgnoreRules,
    /// The way from the repository's top to the folder.
    prefix: String,
}

impl OuterRules {
    fn of_source(unseen: &UnseenRules) -> Result<Self> {
        let mut rules = IgnoreRules::of_patterns(&[]);
        for (folder, patterns) in &unseen.files {
            rules.add(folder, patterns.as_bytes())?;
        }
        Ok(Self {
            rules,
            prefix: unseen.prefix.clone(),
        })
    }

    /// Reads the host's rules above `folder`, and those above the `names` in it. Without a repository, the
    /// project at `root` is the host.
    fn of_host(root: &Path, folder: &Path, names: &[&str]) -> Result<Self> {
        // The work folder is the top of the tree's own repository, which is not the host's.
        let work = root.join(WORK);
        let outside = if folder.starts_with(&work) {
            root
        } else {
            folder
        };
        let repository = ignore::host_top(outside);
        let top = repository.unwrap_or(if outside.starts_with(root) {
            root
        } else {
            outside
        });

        let above = ignore::prefix(top, outside);
        let mut paths: Vec<String> = names.iter().map(|name| format!("{above}{name}")).collect();
        paths.push(above);
        let paths = paths.iter().map(String::as_str);
        let mut rules = match repository {
            Some(top) => IgnoreRules::of_repository(top, paths)?,
            None => {
                let mut rules = IgnoreRules::of_patterns(&[]);
                rules.add_gitignore_files(top, paths)?;
                rules
            }
        };

        // A pattern such as `*` or `.fixstack/**` hides the folder, and says nothing of its files.
        let prefix = ignore::prefix(top, folder);
        rules.drop_patterns_for(&format!("{prefix}any name"));
        Ok(Self { rules, prefix })
    }

    fn verdict(&self, level: PathLevel<'_>) -> Option<bool> {
        let path = &format!("{}{}", self.prefix, level.path);
        self.rules.verdict(PathLevel { path, ..level })
    }
}
