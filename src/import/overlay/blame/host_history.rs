//! The commits of a host's repository that change its overlays or its pin, through renames.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use crate::diagnostic::{Diagnostic, Result};
use crate::git::commands::{Git, PathInRepository};
use crate::model::CommitId;
use crate::model::commit::Commit;
use crate::source::Sources;
use crate::sys::fs;
use crate::text::diff::likeness;
use crate::tree::{Change, Delta, Entry, content, is_inside};

/// The likeness, in percent, from which a new file is one that the same commit deleted.
const SAME_FILE: usize = 50;

pub struct HostHistory<'a> {
    sources: &'a Sources,
    pub git: Git,
    pub head: CommitId,
    /// Parents come before their children.
    pub commits: Vec<HostCommit>,
    /// The paths from which a file was moved to each path.
    moved_from: BTreeMap<String, BTreeSet<String>>,
}

pub struct HostCommit {
    pub commit: Commit,
    /// The indexes of its nearest ancestors in the history.
    pub parents: Vec<usize>,
    /// Whether a shallow clone has nothing older, so that the commit's own change is unknown.
    pub is_cut_off: bool,
}

impl<'a> HostHistory<'a> {
    /// Opens the repository that holds an overlay. `follow` then finds the commits.
    pub fn open(sources: &'a Sources, overlay: &Path) -> Result<Self> {
        let no_history = || {
            Diagnostic::invalid("the overlay has no git history")
                .in_file(fs::shown(overlay))
                .help("import it from a clone of its repository, or leave out --history")
        };
        let git = Git::around(overlay)?.ok_or_else(no_history)?.git;
        let head = git.resolve("HEAD")?.ok_or_else(no_history)?;
        sources.add_repository(&git)?;
        Ok(Self {
            sources,
            git,
            head,
            commits: Vec::new(),
            moved_from: BTreeMap::new(),
        })
    }

    /// Refuses a shallow clone, whose oldest commit would pass for the author of all before it.
    pub fn require_complete(&self) -> Result<()> {
        if self.git.is_shallow() {
            let message = "a shallow clone lacks the commits that wrote the overlay";
            return Err(Diagnostic::environment(message)
                .in_file(fs::shown(&self.git.folder))
                .help("deepen it with `git fetch --unshallow`, or leave out --history"));
        }
        Ok(())
    }

    /// The path in the repository of a file or a folder, if it lies there. The top's is empty.
    pub fn path_of(&self, path: &Path) -> Result<Option<String>> {
        let path = fs::absolute(path);
        let folder = path.ancestors().find(|folder| folder.is_dir());
        let folder = folder.unwrap_or(&path);
        let Some(PathInRepository { git, prefix }) = Git::around(folder)? else {
            return Ok(None);
        };

        let inner = prefix + &fs::relative(folder, &path);
        Ok((git == self.git).then(|| inner.trim_end_matches('/').to_owned()))
    }

    /// Finds the commits that change these files and folders, under any name that they have had.
    pub fn follow(&mut self, mut watched: BTreeSet<String>) -> Result<()> {
        let mut deltas = HashMap::new();
        loop {
            self.commits = self.list(&watched)?;

            let mut former = BTreeSet::new();
            for HostCommit { commit, .. } in self.commits.iter().filter(|it| !it.is_cut_off) {
                if !deltas.contains_key(&commit.id) {
                    deltas.insert(
                        commit.id.clone(),
                        self.sources.as_stored().change_of(commit)?,
                    );
                }
                for Rename { from, to } in moves(&deltas[&commit.id], &watched)? {
                    if !is_watched(&from, &watched) {
                        former.insert(former_place(&from, &to, &watched));
                    }
                    self.moved_from.entry(to).or_default().insert(from);
                }
            }

            if former.is_empty() {
                return Ok(());
            }
            watched.extend(former);
        }
    }

    /// The paths that a file has had, the latest first.
    pub fn names(&self, path: &str) -> Vec<String> {
        let mut names = vec![path.to_owned()];
        let mut next = 0;
        while let Some(name) = names.get(next) {
            for former in self.moved_from.get(name).into_iter().flatten() {
                if !names.contains(former) {
                    names.push(former.clone());
                }
            }
            next += 1;
        }
        names
    }

    /// A file as a commit has it, under the first of its `names` that is there.
    pub fn file(&self, commit: &CommitId, names: &[String]) -> Result<Option<FormerFile>> {
        for (age, name) in names.iter().enumerate() {
            if let Some(entry) = self.sources.as_stored().file_at(commit, name)? {
                return Ok(Some(FormerFile { age, entry }));
            }
        }
        Ok(None)
    }

    fn list(&self, watched: &BTreeSet<String>) -> Result<Vec<HostCommit>> {
        let is_shallow = self.git.is_shallow();
        let mut indexes = HashMap::new();
        let mut commits = Vec::new();
        for node in self.git.commit_graph(&self.head, watched)? {
            let parents = node.parents.iter().filter_map(|id| indexes.get(id));
            commits.push(HostCommit {
                commit: self.sources.commit(&node.commit)?,
                parents: parents.copied().collect(),
                is_cut_off: is_shallow && node.parents.is_empty(),
            });
            indexes.insert(node.commit, commits.len() - 1);
        }
        Ok(commits)
    }
}

pub struct FormerFile {
    /// The index of the name that it had.
    pub age: usize,
    pub entry: Entry,
}

struct Rename {
    from: String,
    to: String,
}

fn is_watched(path: &str, watched: &BTreeSet<String>) -> bool {
    let mut places = watched.iter();
    places.any(|place| place.is_empty() || place == path || is_inside(path, place))
}

/// The files that one commit moved to a watched path.
fn moves(delta: &Delta, watched: &BTreeSet<String>) -> Result<Vec<Rename>> {
    let deleted: Vec<&Change> = delta.iter().filter(|file| file.after.is_none()).collect();
    let added = delta.iter().filter(|file| file.before.is_none());

    let mut moves = Vec::new();
    for new in added.filter(|file| is_watched(&file.path, watched)) {
        let mut best = None;
        for old in &deleted {
            let has_same_name = old.path.file_name() == new.path.file_name();
            // The file of the pin may have little in it besides the line that changes.
            let is_named = has_same_name && watched.contains(new.path.as_str());
            let score = if old.before == new.after || is_named {
                100
            } else if has_same_name || is_watched(&old.path, watched) {
                likeness(
                    &content(old.before.as_ref())?,
                    &content(new.after.as_ref())?,
                )
            } else {
                0
            };
            if score >= SAME_FILE {
                best = best.max(Some((has_same_name, score, &old.path)));
            }
        }

        moves.extend(best.map(|(_, _, from)| Rename {
            from: from.to_string(),
            to: new.path.to_string(),
        }));
    }
    Ok(moves)
}

/// The folder that a watched one was before a move, or else the moved file alone.
fn former_place(from: &str, to: &str, watched: &BTreeSet<String>) -> String {
    let mut folders = watched.iter().filter(|folder| is_inside(to, folder));
    let folder = folders.find_map(|folder| from.strip_suffix(&to[folder.len()..]));
    folder.unwrap_or(from).to_owned()
}
