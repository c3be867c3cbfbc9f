//! Warns of what a checkout of the source would have, and the tree has not.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use itertools::Itertools;

use crate::diagnostic::{Diagnostic, Result, listing};
use crate::model::pins::Pins;
use crate::project::Project;
use crate::source::{LeftOutSubmodule, Sources, WhyLeftOut};
use crate::stack::by_file::StackResult;
use crate::text::encoding;
use crate::tree::{Mode, Tree, TreePath};

pub(super) fn warnings(
    project: &Project,
    sources: &Sources,
    pins: &Pins,
    stack: &StackResult,
) -> Result<Vec<Diagnostic>> {
    let snapshot = sources.snapshot(&pins.source)?;

    let mut left_out = snapshot.left_out.clone();
    for step in &stack.layers {
        if let Some(pin) = pins.layer(&step.layer.name) {
            let fork = sources.view(pins).snapshot(&pin.git, &pin.commit)?;
            let selected = fork
                .left_out
                .iter()
                .filter(|it| step.layer.filter.matches(&it.path));
            left_out.extend(selected.cloned());
        }
    }

    let mut warnings = Vec::new();
    if project.manifest.source.submodules != Some(false) {
        warnings.extend(of_submodules(project, pins, &left_out));
    }

    const MOST_POINTERS: usize = 5;
    let mut pointers = snapshot.lfs_pointers(&stack.tree, MOST_POINTERS + 1)?;
    if !pointers.is_empty() {
        let more = if pointers.len() > MOST_POINTERS {
            " and others"
        } else {
            ""
        };
        pointers.truncate(MOST_POINTERS);
        let paths = listing(pointers);
        let message = format!("the tree has a Git LFS pointer in place of {paths}{more}");
        let warning = Diagnostic::finding(message).at(project.document.place("source"));
        warnings.push(warning.help(
            "make a fix that copies the real file there, or that deletes the pointer; or take a \
             checkout with `git lfs pull` done as a `path` source",
        ));
    }
    warnings.extend(of_links(project, &stack.tree, || stack.fixed_paths())?);
    Ok(warnings)
}

/// Names the links that lead out of the `subdir`, since the tree lacks what they point to. A link
/// that a fix has made or changed is as its author wants it.
pub fn of_links(
    project: &Project,
    tree: &Tree,
    fixed_paths: impl FnOnce() -> BTreeSet<TreePath>,
) -> Result<Option<Diagnostic>> {
    let Some(subdir) = &project.manifest.source.subdir else {
        return Ok(None);
    };

    let fixed = LazyCell::new(fixed_paths);
    let mut notes = Vec::new();
    for (path, entry) in tree.iter() {
        if entry.mode == Mode::Link && tree.link_leads_out(path)? && !fixed.contains(path) {
            let target = entry.blob.bytes()?;
            notes.push(format!("{path} -> {}", encoding::lossy(&target)));
        }
    }

    let message = match notes.len() {
        0 => return Ok(None),
        1 => format!("a symbolic link leads out of {subdir}, which is all that the tree has"),
        links => {
            format!("{links} symbolic links lead out of {subdir}, which is all that the tree has")
        }
    };
    let warning = Diagnostic::finding(message).at(project.document.place("source.subdir"));
    Ok(Some(warning.notes(notes).help(
        "make a fix that puts the file in the link's place, or that deletes the link; or widen \
         `subdir`, and run `fixstack bump`",
    )))
}

fn of_submodules(project: &Project, pins: &Pins, all: &[LeftOutSubmodule]) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for why in all.iter().map(|submodule| submodule.why).sorted().dedup() {
        let paths = all.iter().filter(|it| it.why == why).map(|it| &it.path);
        let paths: Vec<_> = paths.unique().collect();
        let message = match paths[..] {
            [path] => format!("submodule {path} is left out of the tree"),
            _ => format!("submodules {} are left out of the tree", listing(paths)),
        };

        let warning = Diagnostic::finding(message).at(project.document.place("source"));
        let apart = "if the build needs it, carry it as a project of its own";
        warnings.push(match why {
            WhyLeftOut::NotAsked if pins.source.commit().is_some() => warning.help(
                "set `submodules: true` under `source` and run `fixstack bump`; \
                 `submodules: false` says that this is meant",
            ),
            WhyLeftOut::NotAsked => warning.help(format!(
                "{apart}; `submodules: false` under `source` says that this is meant"
            )),
            WhyLeftOut::Undeclared => warning.note(".gitmodules has no URL for it").help(apart),
            WhyLeftOut::Skipped => warning.note(".gitmodules says `update = none`").help(apart),
        });
    }
    warnings
}
