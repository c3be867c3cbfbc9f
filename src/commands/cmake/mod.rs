//! `cmake`: the module for a host's CMake build, and the step that the module runs.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::diagnostic::Diagnostic;
use crate::engine::work_tree::checkout::WrittenTree;
use crate::evaluate::{Context, Result};
use crate::host_build::{self, HostTree};
use crate::output::Output;
use crate::project::{self, WORK};
use crate::sys::fs;

const MODULE: &str = include_str!("fixstack.cmake");

#[derive(clap::Args)]
pub struct Args {
    /// What the module runs: write DIR/tree, and list in DIR/inputs what it came from
    #[arg(long, value_name = "DIR")]
    apply: Option<PathBuf>,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    match &args.apply {
        Some(folder) => apply(context, &context.path(folder)),
        None => Ok(Output::of_document(MODULE.to_owned())),
    }
}

fn apply(context: &Context, folder: &Path) -> Result<Output> {
    if project::find_root(&context.folder)?.starts_with(folder) {
        let error = Diagnostic::invalid(format!("{} holds the project itself", fs::shown(folder)));
        return Err(error.help("name a folder of its own").into());
    }
    let tree = host_build::write_tree(context, folder)?;

    let mut list = Vec::new();
    for input in inputs(&tree)? {
        list.extend(input.as_os_str().as_bytes());
        list.push(b'\n');
    }
    fs::write(&folder.join("inputs"), &list)?;

    let output = Output::of_stack(&tree.evaluation.stack).with_tree(Some(WrittenTree {
        has_edits: false,
        folder: tree.folder,
        digest: tree.evaluation.digest,
        written: tree.written,
        removed: tree.removed,
    }));
    let lines = output.tree_line().into_iter().collect();
    Ok(output.with_lines(lines))
}

/// The paths to watch. Ninja refuses two spellings of one path, so each is made plain.
fn inputs(tree: &HostTree) -> Result<BTreeSet<PathBuf>> {
    let mut inputs: BTreeSet<PathBuf> = tree.inputs.iter().map(|path| fs::absolute(path)).collect();

    // Unlike cargo, CMake does not look inside a folder.
    if let Some(source) = &tree.source_folder {
        let source = fs::absolute(source);
        for file in fs::walk(&source, &|inner| inner == WORK)? {
            inputs.extend(file.folders().map(|folder| source.join(folder)));
            inputs.insert(source.join(file.as_str()));
        }
        inputs.insert(source);
    }
    Ok(inputs)
}
