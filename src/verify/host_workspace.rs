//! Keeps build tools from taking the tree for a part of the host's workspace, in which it lies.

use std::path::Path;
use std::process::Command;

use crate::project::WORK;

/// Has cargo and go, when `command` starts them in `tree`, build it as they would on its own.
pub fn hide(command: &mut Command, tree: &Path) {
    let Some(parent) = tree.parent() else {
        return;
    };
    // A workspace that names the work folder has made its own arrangement.
    let takes_tree_in = |text: &String| !text.contains(WORK);

    // Cargo has no documented ceiling, and this is the one that it honours. A manifest between
    // host and tree would not do: as a workspace it would replace the tree's lock and profiles.
    let own_manifest = std::fs::read_to_string(tree.join("Cargo.toml")).unwrap_or_default();
    let mut workspaces = files_above(parent, "Cargo.toml").filter(|text| has_workspace(text));
    if !has_workspace(&own_manifest) && workspaces.any(|text| takes_tree_in(&text)) {
        command.env("__CARGO_TEST_ROOT", parent);
    }

    let is_lone_module = tree.join("go.mod").exists() && !tree.join("go.work").exists();
    if is_lone_module && std::env::var_os("GOWORK").is_none() {
        let nearest = files_above(parent, "go.work").next();
        if nearest.as_ref().is_some_and(takes_tree_in) {
            command.env("GOWORK", "off");
        }
    }
}

/// The text of each file of this name, from `folder` up.
fn files_above(folder: &Path, name: &str) -> impl Iterator<Item = String> {
    let files = folder.ancestors().map(move |above| above.join(name));
    files.filter_map(|file| std::fs::read_to_string(file).ok())
}

fn has_workspace(cargo_manifest: &str) -> bool {
    let mut lines = cargo_manifest.lines();
    lines.any(|line| line.trim_start().starts_with("[workspace"))
}
