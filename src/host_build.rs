//! Gives a host's build the tree, in a folder of that build. It writes nothing into the project.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::diagnostic::Diagnostic;
use crate::evaluate::{Context, Evaluation, Evaluator, Result, lock};
use crate::migrate;
use crate::model::pins::SourceKind;
use crate::project::{self, Files, LOCK, access};
use crate::sys::fs;
use crate::sys::lock::FileLock;
use crate::tree::TreePath;
use crate::worktree::{OnEdit, View};

/// How long to wait for another build that is writing the same folder.
const PATIENCE: Duration = Duration::from_secs(3600);

/// A tree on disk, and what it came from.
pub struct HostTree {
    pub folder: PathBuf,
    pub evaluation: Evaluation,
    pub written: Vec<TreePath>,
    pub removed: Vec<TreePath>,
    /// The files and folders that were looked at, whether or not they exist.
    pub inputs: Vec<PathBuf>,
    /// The source, if that is a folder. All that it holds is an input too.
    pub source_folder: Option<PathBuf>,
}

/// Writes the tree into `folder/tree`, touching only the files that differ.
pub fn write_tree(context: &Context, folder: &Path) -> Result<HostTree> {
    let context = &Context {
        spare_cache: Some(folder.join("cache")),
        ..context.clone()
    };
    let root = project::find_root(&context.folder)?;
    let files = Files::new(&root);
    let evaluator = Evaluator::new(context, &files)?;
    let project = access::between_changes(&root, context.progress, &context.warnings, || {
        migrate::load(files)
    })?;
    evaluator.admit(&project)?;
    let project = migrate::upgrade(&evaluator, &project)?.unwrap_or(project);

    let evaluation = evaluator.evaluate(&project, &context.features)?;
    let wanted_lock = lock::for_evaluation(&evaluator, &project, &evaluation)?;
    if lock::must_change(context, &project, &wanted_lock)? {
        let message = "the lock is missing or out of date, and a build does not write it";
        let warning = Diagnostic::finding(message).in_file(fs::shown(&root.join(LOCK)));
        context.warn(warning.help("run `fixstack render` before you commit"));
    }

    let _lock = FileLock::acquire(&folder.join("lock"), PATIENCE, context.progress)?;
    let mut worktree = migrate::open_worktree(&folder.join("tree"), folder);
    let synced = worktree.sync(
        &evaluation.stack.tree,
        &evaluation.digest,
        &View::whole(&context.features),
        OnEdit::Rescue,
    )?;
    context.warnings.extend(synced.warnings);

    let source = &evaluation.pins.source;
    let inputs = project.files.inputs().into_iter();
    Ok(HostTree {
        folder: worktree.folder,
        written: synced.written,
        removed: synced.removed,
        inputs: inputs.map(|input| root.join(input.name)).collect(),
        source_folder: (source.kind == SourceKind::Path)
            .then(|| root.join(source.location.as_written())),
        evaluation,
    })
}
