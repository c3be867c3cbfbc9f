//! Pairs each file that a delta changes with upstream's version of it, across renames.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::conflict::ConflictKind;
use super::file::{FileVersions, MergeRules};
use super::folder_rename::{FolderMove, FolderRenames};
use crate::diagnostic::Result;
use crate::text::rename::Renames;
use crate::tree::{Change, Delta, Tree, TreePath};

/// The three versions of one file, and where their merge goes.
pub struct FileToMerge<'a> {
    pub path: TreePath,
    /// The file's path in the tree that the delta was made on.
    pub origin: TreePath,
    pub versions: FileVersions<'a>,
    /// How the sides disagree about the file's path, if they do.
    pub dispute: Option<ConflictKind>,
}

/// The files of one merge.
#[derive(Default)]
pub struct MatchedFiles<'a> {
    pub files: BTreeMap<TreePath, FileToMerge<'a>>,
    /// The files that upstream renamed, from the old path to the new.
    pub renames: BTreeMap<TreePath, TreePath>,
}

/// Matches the files of `delta`, which was made on `was`, with those of `onto`.
pub fn match_files<'a>(
    delta: &'a Delta,
    was: &'a Tree,
    onto: &'a Tree,
    rules: MergeRules,
    renames: &'a Renames,
) -> Result<MatchedFiles<'a>> {
    let mut matcher = FileMatcher {
        delta,
        was,
        onto,
        rules,
        renames,
        upstream_change: OnceCell::new(),
        matched: MatchedFiles::default(),
    };

    // Additions come first, since the other end of one of our renames replaces its entry.
    let mut upstream_folders = FolderRenames::new(was, onto, renames);
    for change in delta.iter().filter(|change| change.before.is_none()) {
        matcher.match_added(change, &mut upstream_folders)?;
    }
    for change in delta.iter().filter(|change| change.before.is_some()) {
        matcher.match_existing(change)?;
    }
    if rules == MergeRules::Git {
        matcher.follow_our_folders()?;
    }
    Ok(matcher.matched)
}

struct FileMatcher<'a> {
    delta: &'a Delta,
    was: &'a Tree,
    onto: &'a Tree,
    rules: MergeRules,
    renames: &'a Renames,
    /// The change from `was` to `onto`. Comparing whole trees is needed only when a file has gone.
    upstream_change: OnceCell<Delta>,
    matched: MatchedFiles<'a>,
}

impl<'a> FileMatcher<'a> {
    /// A file that we add goes with its folder, if upstream has renamed that.
    fn match_added(&mut self, change: &'a Change, folders: &mut FolderRenames<'_>) -> Result<()> {
        let mut file = self.in_place(change);
        match folders.follow(&change.path)? {
            FolderMove::None => {}
            FolderMove::To(new) if !self.is_ours(&new) => self.move_file(&mut file, new),
            _ => file.dispute = Some(ConflictKind::FolderSplit),
        }
        self.add(file);
        Ok(())
    }

    fn match_existing(&mut self, change: &'a Change) -> Result<()> {
        let mut file = self.in_place(change);
        let is_deleted_by_us = change.after.is_none();

        if file.versions.upstream.is_none() {
            let upstream_change = self
                .upstream_change
                .get_or_init(|| self.was.diff(self.onto));
            let theirs = self.renames.successor(upstream_change, &change.path)?;
            if is_deleted_by_us && self.rules == MergeRules::Git {
                return self.match_gone_on_both_sides(file, theirs);
            }
            // Upstream renamed the file, so our change goes with it.
            if let Some(new) = theirs.filter(|new| !self.is_ours(new)) {
                self.move_file(&mut file, new);
            }
        } else if is_deleted_by_us
            && file.versions.upstream != file.versions.base
            && let Some(new) = self.renames.successor(self.delta, &change.path)?
            && self.onto.get(&new).is_none()
        {
            // We renamed the file, so upstream's change goes with it, and the old path just goes.
            if let Some(renamed) = self.added_file(&new) {
                renamed.origin = change.path.clone();
                renamed.versions.base = file.versions.base;
                renamed.versions.upstream = file.versions.upstream;
            }
            file.versions.base = file.versions.upstream;
        }
        self.add(file);
        Ok(())
    }

    /// Neither side has the file at its old path. They agree only if both deleted it, or both gave
    /// it the same name. `theirs` is upstream's name for it.
    fn match_gone_on_both_sides(
        &mut self,
        mut file: FileToMerge<'a>,
        theirs: Option<TreePath>,
    ) -> Result<()> {
        let ours = self.renames.successor(self.delta, &file.origin)?;

        if let Some(ours) = &ours
            && let Some(renamed) = self.added_file(ours)
        {
            if theirs.as_ref() == Some(&renamed.path) {
                renamed.versions.base = file.versions.base;
            } else if renamed.versions.upstream.is_none() {
                renamed.dispute = Some(ConflictKind::Renamed);
                // Either name may be the one to keep, so upstream's file is in dispute too, as it is.
                if let Some(new) = theirs.filter(|new| !self.is_ours(new)) {
                    file.versions.upstream = self.onto.get(&new);
                    file.versions.local = file.versions.upstream;
                    file.path = new;
                    file.dispute = Some(ConflictKind::Renamed);
                }
            }
        } else if let Some(new) = theirs.filter(|new| !self.is_ours(new)) {
            self.move_file(&mut file, new);
            file.dispute = Some(ConflictKind::Renamed);
        }
        self.add(file);
        Ok(())
    }

    /// A file that upstream adds goes with its folder, if we have renamed that.
    fn follow_our_folders(&mut self) -> Result<()> {
        if self.delta.iter().all(|change| change.after.is_some()) {
            return Ok(());
        }
        let ours = self.was.with(self.delta);
        let mut our_folders = FolderRenames::new(self.was, &ours, self.renames);

        for change in &self.was.diff(self.onto) {
            let path = &change.path;
            if change.before.is_some() || self.matched.files.contains_key(path) {
                continue;
            }
            let entry = self.onto.get(path);
            let mut at_old_path = FileToMerge {
                path: path.clone(),
                origin: path.clone(),
                versions: FileVersions {
                    base: entry,
                    upstream: entry,
                    local: None,
                },
                dispute: None,
            };

            match our_folders.follow(path)? {
                FolderMove::None => continue,
                FolderMove::To(new) if !self.is_ours(&new) && self.onto.get(&new).is_none() => {
                    self.add(FileToMerge {
                        path: new,
                        origin: path.clone(),
                        versions: FileVersions {
                            base: None,
                            upstream: None,
                            local: entry,
                        },
                        dispute: None,
                    });
                }
                _ => {
                    at_old_path.versions.local = entry;
                    at_old_path.dispute = Some(ConflictKind::FolderSplit);
                }
            }
            self.add(at_old_path);
        }
        Ok(())
    }

    fn in_place(&self, change: &'a Change) -> FileToMerge<'a> {
        FileToMerge {
            path: change.path.clone(),
            origin: change.path.clone(),
            versions: FileVersions {
                base: change.before.as_ref(),
                upstream: self.onto.get(&change.path),
                local: change.after.as_ref(),
            },
            dispute: None,
        }
    }

    /// Sends our change of a file to the path that upstream has for it.
    fn move_file(&mut self, file: &mut FileToMerge<'a>, new: TreePath) {
        self.matched
            .renames
            .insert(file.origin.clone(), new.clone());
        file.versions.upstream = self.onto.get(&new);
        file.path = new;
    }

    /// Whether one of our changes has this path already.
    fn is_ours(&self, path: &TreePath) -> bool {
        self.delta.get(path).is_some() || self.matched.files.contains_key(path)
    }

    /// The entry of the file that the delta adds at `path`, wherever it has gone since.
    fn added_file(&mut self, path: &TreePath) -> Option<&mut FileToMerge<'a>> {
        let path = self.matched.renames.get(path).unwrap_or(path);
        self.matched.files.get_mut(path)
    }

    fn add(&mut self, file: FileToMerge<'a>) {
        self.matched.files.insert(file.path.clone(), file);
    }
}
