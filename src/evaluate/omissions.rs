//! Warns of what a checkout of the source would have, and the tree has not.

use itertools::Itertools;

use crate::diagnostic::{Diagnostic, Result, listing};
use crate::model::lock::Pins;
use crate::project::Project;
use crate::source::{LeftOutSubmodule, Sources, WhyLeftOut};
use crate::stack::Stack;

pub(super) fn warnings(
    project: &Project,
    sources: &Sources,
    pins: &Pins,
    stack: &Stack,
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
    Ok(warnings)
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
