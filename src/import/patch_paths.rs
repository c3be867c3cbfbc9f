//! Tells where the paths of a patch from elsewhere start: at the tree, at the top of a source of
//! which the tree is one folder, or in a submodule.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use itertools::Itertools;

use crate::diagnostic::{Diagnostic, Place, Result, listing};
use crate::evaluate::Context;
use crate::model::commit::Commit;
use crate::model::pins::Pins;
use crate::patch::unified::{FilePart, Patch};
use crate::source::Sources;
use crate::tree::{Tree, TreePath};

/// What turns a patch's paths into the tree's.
#[derive(Default)]
pub struct PathStart {
    /// How many more folders to drop.
    pub strip: usize,
    /// The folder to put in front.
    pub directory: Option<TreePath>,
}

#[derive(Clone, Copy)]
pub struct PatchPaths<'a> {
    pub context: &'a Context,
    pub sources: &'a Sources,
    pub pins: &'a Pins,
    /// The tree that the patch is to go on.
    pub tree: &'a Tree,
}

/// How well a version of a file suits a part of a patch.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    NoFile,
    Exists,
    Applies,
    /// The patch's `index` line names it.
    Named,
}

impl PatchPaths<'_> {
    /// `commit` is the one that the patch was made from, if that is at hand.
    pub fn start(self, patch: &Patch, commit: Option<&Commit>, place: &Place) -> Result<PathStart> {
        let start = match commit {
            Some(commit) if self.has_paths_of(patch, commit) => self.by_commit(patch, commit),
            _ => self.by_files(patch, place),
        };
        start.map_err(|error| error.at(place.clone()))
    }

    /// A mail names its commit even if `--relative` or an edit has given it other paths.
    fn has_paths_of(self, patch: &Patch, commit: &Commit) -> bool {
        let change = self.sources.as_stored().change_of(commit);
        change.is_ok_and(|it| patch.paths().collect::<BTreeSet<_>>() == it.paths().collect())
    }

    fn by_commit(self, patch: &Patch, commit: &Commit) -> Result<PathStart> {
        let view = self.sources.view(self.pins);
        let home = view.home_of(&self.pins.source.location, &commit.id)?;
        Ok(PathStart {
            strip: folders_to_drop(patch, &home.prefix_in(&commit.id)?)?,
            directory: home.folder().cloned(),
        })
    }

    fn by_files(self, patch: &Patch, place: &Place) -> Result<PathStart> {
        let prefix = self.pins.source.shape.prefix();
        if prefix.is_empty() || patch.is_empty() {
            return Ok(PathStart::default());
        }

        // Each file speaks for the reading under which it fits better.
        let whole = self.sources.whole_tree(&self.pins.source)?;
        let mut for_tree = false;
        let mut for_top = false;
        let mut in_both = Vec::new();
        for part in patch.file_parts() {
            let in_tree = Fit::of(&part, self.tree);
            match in_tree.cmp(&Fit::of(&part, &whole)) {
                Ordering::Greater => for_tree = true,
                Ordering::Less => for_top = true,
                Ordering::Equal if in_tree == Fit::NoFile => {}
                Ordering::Equal => in_both.extend(part.path(&whole).cloned()),
            }
        }

        if for_tree && !for_top {
            return Ok(PathStart::default());
        }
        if for_top || patch.paths().any(|path| path.starts_with(&prefix)) {
            let strip = folders_to_drop(patch, &prefix)?;
            return Ok(PathStart {
                strip,
                directory: None,
            });
        }
        if let Some(path) = in_both.first() {
            let message = format!("the patch may mean {prefix}{path} or the source's own {path}");
            return Err(Diagnostic::invalid(message).help(how_to_name(&prefix)));
        }

        let paths = listing(patch.paths().unique());
        let message = format!("the patch is taken to mean files in {prefix}: {paths}");
        let help = "if it means files outside that folder, run `fixstack undo`";
        self.context
            .warn(Diagnostic::finding(message).at(place.clone()).help(help));
        Ok(PathStart::default())
    }
}

impl Fit {
    fn of(part: &FilePart<'_>, tree: &Tree) -> Self {
        let file = part.path(tree).and_then(|path| tree.get(path));
        let Some(file) = file.filter(|_| !part.creates()) else {
            return Self::NoFile;
        };
        let id = file.blob.id().to_string();
        if part
            .original_id()
            .is_some_and(|start| id.starts_with(start))
        {
            Self::Named
        } else if part.apply(tree).is_some() {
            Self::Applies
        } else {
            Self::Exists
        }
    }
}

/// The number of folders in `prefix`, in which all files of the patch must lie.
fn folders_to_drop(patch: &Patch, prefix: &str) -> Result<usize> {
    let (inside, outside): (Vec<_>, Vec<_>) = patch
        .paths()
        .unique()
        .partition(|path| path.starts_with(prefix));
    if outside.is_empty() {
        return Ok(prefix.matches('/').count());
    }

    let subdir = prefix.trim_end_matches('/');
    let outside = listing(outside);
    if inside.is_empty() {
        let message = format!("the patch changes only files outside {subdir}: {outside}");
        return Err(Diagnostic::invalid(message).help(format!(
            "set a wider `subdir`, run `fixstack bump`, and take it again; or, {}",
            how_to_name(prefix)
        )));
    }
    let message = format!("the patch also changes files outside {subdir}: {outside}");
    Err(Diagnostic::invalid(message).help("take those parts out of the patch, or pick its commit"))
}

fn how_to_name(prefix: &str) -> String {
    format!("if it is for the tree, write its names with a/{prefix} and b/{prefix} in front")
}
