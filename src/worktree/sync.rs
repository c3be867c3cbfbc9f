//! Makes a folder equal to a tree, writing only what differs.

use std::collections::BTreeMap;

use super::{Origin, Tracked, View, Worktree};
use crate::diagnostic::{Diagnostic, Result, count, listing};
use crate::project::rescue;
use crate::sys::batch::{Batch, Owner};
use crate::sys::fs::{self, Stat};
use crate::tree::{Digest, Entry, Tree, TreePath, Version, join};

const LOST_STATE: &str = "the record of what fixstack wrote there is lost or damaged, so your \
    edits cannot be told from its own";
const LOST_STATE_REMEDY: &str = "`fixstack apply --force` writes the tree anew, and keeps a copy \
    of each file that differs in .fixstack/rescued: make your edits again from those";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnEdit {
    Refuse,
    /// Leaves an edit alone if the file need not change; refuses otherwise.
    Tolerate,
    /// Overwrites it, and keeps a copy.
    Rescue,
    /// For a scratch tree, where nobody edits by hand.
    Discard,
}

#[derive(Default)]
pub struct Synced {
    pub written: Vec<TreePath>,
    pub removed: Vec<TreePath>,
    pub warnings: Vec<Diagnostic>,
}

pub fn hand_edit_error(
    worktree: &Worktree,
    edits: &BTreeMap<TreePath, Option<Version>>,
) -> Diagnostic {
    let describe =
        |(path, found): (&TreePath, &Option<Version>)| match (found, worktree.written(path)) {
            (None, _) => format!("{path} (deleted)"),
            (_, None) => format!("{path} (in the way)"),
            _ => path.to_string(),
        };
    Diagnostic::finding(format!(
        "the tree has {}: {}",
        count(edits.len(), "hand edit"),
        listing(edits.iter().map(describe))
    ))
    .in_file(worktree.folder.display())
    .help("make them part of a fix with `fixstack capture`, or set them aside with `fixstack apply --force`")
}

type Plan<'a> = Vec<(TreePath, Option<&'a Entry>)>;

impl Worktree {
    /// `digest` is the tree's.
    pub fn sync(
        &mut self,
        tree: &Tree,
        digest: &Digest,
        view: &View,
        on_edit: OnEdit,
    ) -> Result<Synced> {
        let mut synced = Synced::default();
        let plan = self.plan(tree, on_edit, &mut synced)?;
        if !plan.is_empty() {
            self.state.pending = plan
                .iter()
                .map(|(path, entry)| (path.clone(), entry.map(Entry::version)))
                .collect();
            (self.state.digest, self.is_dirty) = (None, true);
            self.save()?;
            let files = plan
                .iter()
                .map(|(path, entry)| (path.as_str(), *entry))
                .collect();
            let stats = Batch {
                root: &self.folder,
                files,
                owner: Owner::Us,
            }
            .stage()?
            .commit()?;
            self.state.pending.clear();
            for ((path, entry), stat) in plan.into_iter().zip(stats) {
                self.track(
                    path.clone(),
                    entry.map(|entry| Tracked {
                        version: entry.version(),
                        stat,
                    }),
                );
                if entry.is_some() {
                    &mut synced.written
                } else {
                    &mut synced.removed
                }
                .push(path);
            }
        }
        if self.state.digest.as_ref() != Some(digest) {
            fs::create_folder(&self.folder)?;
            (self.state.digest, self.is_dirty) = (Some(digest.clone()), true);
        }
        self.set_view(view);
        self.save()?;
        Ok(synced)
    }

    /// Fails as `sync` would, and writes nothing.
    pub fn check(&mut self, tree: &Tree, on_edit: OnEdit) -> Result<()> {
        self.plan(tree, on_edit, &mut Synced::default()).map(drop)
    }

    fn plan<'a>(
        &mut self,
        tree: &'a Tree,
        on_edit: OnEdit,
        synced: &mut Synced,
    ) -> Result<Plan<'a>> {
        if self.origin == Origin::Foreign && on_edit != OnEdit::Rescue {
            return Err(Diagnostic::finding(format!("{} is not empty, and fixstack did not fill it", self.folder.display()))
                .help("name an empty or new folder; --force takes this one over, and keeps a copy of each file that it replaces"));
        }
        let was_lost = self.origin == Origin::Lost;
        self.recover(tree);
        if was_lost
            && let unknown = self.new_files()?.0
            && !unknown.is_empty()
        {
            let warning = Diagnostic::finding(format!(
                "the tree's state was lost and has been rebuilt; these files are in no fix: {}",
                listing(unknown)
            ));
            synced
                .warnings
                .push(warning.help("delete them, unless they are yours"));
        }
        let mut edits = self.hand_edits()?;
        if was_lost && !edits.is_empty() && matches!(on_edit, OnEdit::Refuse | OnEdit::Tolerate) {
            // What differs may be another view of the stack, so it must not pass for edits.
            let error = hand_edit_error(self, &edits)
                .note(LOST_STATE)
                .help(LOST_STATE_REMEDY);
            self.state.files.clear();
            self.origin = Origin::Lost;
            self.is_dirty = false;
            return Err(error);
        }
        let (mut plan, mut settled, mut tolerated): (Plan<'a>, Plan<'a>, _) =
            (Vec::new(), Vec::new(), Vec::new());
        let is_fresh = fs::is_empty_folder(&self.folder);
        for (path, tracked, wanted) in join(self.state.files.iter(), tree.iter()) {
            let (ours, wanted_version) = (
                tracked.map(|tracked| tracked.version),
                wanted.map(Entry::version),
            );
            if tracked.is_none() && !is_fresh {
                edits.extend(self.obstacles(path)?);
            }
            match edits.get(path) {
                Some(found) if *found == wanted_version => settled.push((path.clone(), wanted)),
                Some(_) if ours == wanted_version && on_edit == OnEdit::Tolerate => {
                    tolerated.push(path.clone())
                }
                None if ours == wanted_version => {}
                _ => plan.push((path.clone(), wanted)),
            }
        }
        for (path, entry) in settled {
            edits.remove(&path);
            self.track(
                path,
                entry.map(|entry| Tracked {
                    version: entry.version(),
                    stat: None,
                }),
            );
        }
        if !tolerated.is_empty() {
            synced.warnings.push(
                Diagnostic::finding(format!(
                    "your edits of {} stay in the tree, and belong to no fix yet",
                    listing(&tolerated)
                ))
                .help("`fixstack capture` makes them part of one"),
            );
            tolerated.iter().for_each(|path| _ = edits.remove(path));
        }
        if !edits.is_empty() && matches!(on_edit, OnEdit::Refuse | OnEdit::Tolerate) {
            return Err(hand_edit_error(self, &edits));
        }
        let mut copies = Vec::new();
        for (path, found) in edits {
            copies.extend(
                self.read(&path)?
                    .filter(|_| on_edit == OnEdit::Rescue)
                    .map(|entry| (path.to_string(), entry)),
            );
            if tree.get(&path).is_none() && !self.state.files.contains_key(&path) {
                plan.push((path.clone(), None));
            }
            self.track(
                path,
                found.map(|version| Tracked {
                    version,
                    stat: None,
                }),
            );
        }
        synced.warnings.extend(rescue::rescue(&self.work, &copies)?);
        Ok(plan)
    }

    /// The untracked files that stand where a new file is to go: at its path, or in a folder of its name.
    fn obstacles(&self, path: &TreePath) -> Result<Vec<(TreePath, Option<Version>)>> {
        let full = self.folder.join(path.as_str());
        let inside = match Stat::of(&full) {
            None => return Ok(Vec::new()),
            Some(stat) if stat.is_folder() => fs::walk(&full, &|_| false)?
                .iter()
                .map(|inner| TreePath::new(&format!("{path}/{inner}")))
                .collect::<Result<_>>()?,
            Some(_) => vec![path.clone()],
        };
        let mut found = Vec::new();
        for path in inside
            .into_iter()
            .filter(|path| !self.state.files.contains_key(path))
        {
            found.extend(self.read(&path)?.map(|entry| (path, Some(entry.version()))));
        }
        Ok(found)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::tree::testing::{any_tree, seeded};

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn sync_from_any_tree_to_any_other_is_exact(a in any_tree(), b in any_tree()) {
            let work = tempfile::tempdir().unwrap();
            let folder = work.path().join("tree");
            let sync = |tree: &Tree| Worktree::open(&folder, work.path()).sync(tree, &tree.digest(), &View::default(), OnEdit::Refuse).unwrap();
            sync(&a);
            let synced = sync(&b);
            let read = |path: TreePath| (path.clone(), fs::read_entry(&folder.join(path.as_str())).unwrap().unwrap());
            let found = Tree::new(fs::walk(&folder, &|_| false).unwrap().into_iter().map(read).collect()).unwrap();
            prop_assert_eq!(found.digest(), b.digest());
            prop_assert_eq!(synced.written.len() + synced.removed.len(), a.diff(&b).iter().count());
        }
    }
}
