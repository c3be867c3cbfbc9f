//! Keeps build tools from taking the tree for a part of the host's workspace, in which it lies.

use std::path::{Path, PathBuf};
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

/// Gives cargo a target folder among `products` where it would use one for all trees. It tells
/// crates apart by their paths in the workspace, and would take one tree's program for another's.
pub fn keep_cargo_apart(command: &mut Command, tree: &Path, products: &Path) {
    let home = std::env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    let mut settings = String::new();
    for name in ["config.toml", "config"] {
        let of_user = home.as_ref().map(|home| home.join(name));
        settings.extend(of_user.and_then(|file| std::fs::read_to_string(file).ok()));
        settings.extend(files_above(
            tree.parent().unwrap_or(tree),
            &format!(".cargo/{name}"),
        ));
    }

    let variables = [
        "CARGO_TARGET_DIR",
        "CARGO_BUILD_TARGET_DIR",
        "CARGO_BUILD_BUILD_DIR",
    ];
    let is_set = |name: &&str| std::env::var_os(name).is_some();
    if variables.iter().any(is_set)
        || settings.contains("target-dir")
        || settings.contains("build-dir")
    {
        command.envs(variables.map(|name| (name, products.join("cargo"))));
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
