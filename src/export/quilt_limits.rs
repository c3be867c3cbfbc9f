//! The changes that quilt and `patch` cannot make to a checkout of the pin.

use crate::diagnostic::{Diagnostic, Result};
use crate::model::pins::SourcePin;
use crate::source::Sources;
use crate::text::lines;
use crate::tree::{Change, Delta, Entry, TreePath, content};

const USE_GIT: &str = "use --format git";

pub(super) struct QuiltLimits {
    /// The files that have LF in the tree, and CRLF in a checkout.
    converted: Vec<TreePath>,
}

impl QuiltLimits {
    pub fn new(sources: &Sources, pin: &SourcePin) -> Result<Self> {
        let converted = if pin.shape.eol.is_stored() {
            sources.converted_files(pin)?
        } else {
            Vec::new()
        };
        Ok(Self { converted })
    }

    /// Why the patch `file`, which makes this change to the tree, will not apply.
    pub fn warnings(&self, file: &str, delta: &Delta) -> Result<Vec<Diagnostic>> {
        let cannot_apply = |what: &str| {
            Diagnostic::finding(format!("{file} {what}, which quilt cannot apply")).help(USE_GIT)
        };

        let mut warnings = Vec::new();
        if has_binary(delta)? {
            warnings.push(cannot_apply("changes a binary file"));
        }
        if let Some(change) = file_that_trades_with_folder(delta) {
            let path = &change.path;
            warnings.push(cannot_apply(&match change.after {
                Some(_) => format!("turns the folder {path} into a file"),
                None => format!("turns the file {path} into a folder"),
            }));
        }

        let is_rewritten = |path: &&TreePath| delta.get(path).is_some_and(changes_content);
        if let Some(path) = self.converted.iter().find(is_rewritten) {
            let message = format!("{file} does not apply to a checkout, where {path} has CRLF");
            let help =
                format!("{USE_GIT}, or set `eol: checkout` under `source` and run `fixstack bump`");
            warnings.push(Diagnostic::finding(message).help(help));
        }
        Ok(warnings)
    }
}

fn has_binary(delta: &Delta) -> Result<bool> {
    for entry in delta
        .iter()
        .flat_map(|change| [&change.before, &change.after])
    {
        if lines::is_binary(&content(entry.as_ref())?) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The change of a file whose path is also that of a folder in which something changes.
fn file_that_trades_with_folder(delta: &Delta) -> Option<&Change> {
    delta.paths().find_map(|path| {
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        folders.find_map(|folder| delta.get(folder))
    })
}

fn changes_content(change: &Change) -> bool {
    let id = |entry: &Option<Entry>| entry.as_ref().map(|entry| entry.blob.id());
    id(&change.before) != id(&change.after)
}
