//! Merges uncaptured edits onto another tree, when the records move beneath them.

use super::snapshot::{StoredFile, UncapturedEdit};
use crate::diagnostic::Result;
use crate::stack::merge::Merger;
use crate::text::merge::Side;
use crate::tree::{Delta, FileContent, Tree, TreePath};

/// What conflict markers call the user's side.
const LABEL: &str = "your uncaptured edit";

/// Some edits on their new tree.
pub struct MergedEdits {
    /// The new tree with the edits. A text in conflict has markers.
    pub tree: Tree,
    pub conflicts: Vec<TreePath>,
    /// The user's files that no markers can stand for, such as binary ones. The tree lacks them.
    pub unmergeable: Vec<StoredFile>,
}

impl MergedEdits {
    /// Merges each edit onto `onto`. By `made_on`, a file is followed to a new name.
    pub fn new(edits: &[UncapturedEdit], made_on: &Tree, onto: &Tree) -> Result<Self> {
        let merger = Merger::default();
        let mut result = Self {
            tree: onto.clone(),
            conflicts: Vec::new(),
            unmergeable: Vec::new(),
        };
        let mut made_on = made_on.clone();

        for UncapturedEdit { file, base } in edits {
            made_on.set(file.path.clone(), base.as_ref().map(FileContent::entry));
            let delta = Delta::from_iter([made_on.change(&file.path, file.entry())]);
            let merged = merger.merge(&delta, &made_on, &result.tree)?;
            result.tree.apply(&merged.delta);

            for conflict in merged.conflicts {
                let has_room = result.tree.in_the_way(&conflict.path).next().is_none();
                if conflict.text.is_some() && has_room {
                    let marked = conflict.entry(Side::Marked(LABEL));
                    result.tree.set(conflict.path.clone(), marked);
                    result.conflicts.push(conflict.path);
                } else {
                    result.unmergeable.push(file.clone());
                }
            }
        }
        Ok(result)
    }

    /// The files in which an edit did not merge.
    pub fn failed_paths(&self) -> impl Iterator<Item = &TreePath> {
        let unmergeable = self.unmergeable.iter().map(|file| &file.path);
        self.conflicts.iter().chain(unmergeable)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::{Entry, Mode, content};

    fn tree(files: &[(&str, &str)]) -> Tree {
        let file = |(name, text): &(&str, &str)| {
            let entry = Entry::new(Mode::File, text.to_string());
            (TreePath::new(name).unwrap(), entry)
        };
        Tree::new(files.iter().map(file).collect()).unwrap()
    }

    /// Merges an edit of the file `a` from `base` to `edited`.
    fn merged(base: &str, edited: &str, onto: &[(&str, &str)]) -> MergedEdits {
        let made_on = tree(&[("a", base)]);
        let path = TreePath::new("a").unwrap();
        let edit = UncapturedEdit {
            file: StoredFile::new(&path, tree(&[("a", edited)]).get("a")).unwrap(),
            base: FileContent::of(made_on.get("a")).unwrap(),
        };
        MergedEdits::new(&[edit], &made_on, &tree(onto)).unwrap()
    }

    #[test]
    fn an_edit_joins_a_change_elsewhere_in_its_file_and_follows_a_rename() {
        for name in ["a", "b"] {
            let result = merged(
                "1\n2\n3\n4\n5\n",
                "mine\n2\n3\n4\n5\n",
                &[(name, "1\n2\n3\n4\nV\n")],
            );

            let expected = tree(&[(name, "mine\n2\n3\n4\nV\n")]);
            assert_eq!(result.tree.digest(), expected.digest());
            assert_eq!(result.failed_paths().count(), 0);
        }
    }

    #[test]
    fn a_text_in_conflict_has_both_sides() {
        let result = merged("old\n", "mine\n", &[("a", "theirs\n")]);

        assert_eq!(
            content(result.tree.get("a")).unwrap(),
            "<<<<<<< upstream\ntheirs\n=======\nmine\n>>>>>>> your uncaptured edit\n"
        );
        assert_eq!(result.conflicts.len(), 1);
    }

    #[test]
    fn an_edit_that_has_no_place_for_markers_leaves_the_tree_alone() {
        for onto in [("a", "\0theirs"), ("a/inner", "now a folder\n")] {
            let result = merged("old\n", "mine\n", &[onto]);

            assert_eq!(result.tree.digest(), tree(&[onto]).digest());
            assert_eq!(result.unmergeable.len(), 1);
        }
    }
}
