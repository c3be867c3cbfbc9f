//! Copies whose line ends are not those of the tree. As they are, each would change every line.

use std::collections::BTreeMap;

use crate::diagnostic::{Diagnostic, Result, listing};
use crate::import::importer::Importer;
use crate::model::overlay::Overlay;
use crate::stack::merge::Conflict;
use crate::text::line_end::LineEnd;
use crate::tree::{Entry, TreePath, content};

/// Looks at the copies of files that git stores with LF and checks out with CRLF. Where the tree
/// has them as stored, a copy from a checkout is taken as `git add` would take it.
pub(super) fn fit(
    importer: &Importer<'_>,
    overlay: &Overlay,
    copies: &mut BTreeMap<TreePath, Entry>,
) -> Result<()> {
    let source = &importer.pins.source;
    let is_stored = source.shape.eol.is_stored();
    let unlike_tree = if is_stored {
        LineEnd::CrLf
    } else {
        LineEnd::Lf
    };

    let mut unlike = Vec::new();
    for path in importer.sources.converted_files(source)? {
        let Some(copy) = copies.get_mut(&path) else {
            continue;
        };
        let text = copy.blob.bytes()?;
        if LineEnd::uniform(&text) == Some(unlike_tree) {
            if is_stored {
                *copy = Entry::new(copy.mode, LineEnd::Lf.convert(&text));
            }
            unlike.push(path);
        }
    }
    if unlike.is_empty() {
        return Ok(());
    }

    let paths = listing(unlike);
    let (message, other) = if is_stored {
        (
            format!("the copy of {paths} is taken with LF, as the tree has it"),
            "checkout",
        )
    } else {
        (
            format!("the copy of {paths} has LF, so its fix changes every line"),
            "stored",
        )
    };
    let help = format!(
        "if that is not meant, run `fixstack undo`, set `eol: {other}` under `source`, run \
         `fixstack bump`, and import again"
    );
    let warning = Diagnostic::finding(message).note("a checkout gives that file CRLF");
    importer
        .context
        .warn(warning.in_file(&overlay.dir).help(help));
    Ok(())
}

/// The warning for a copy of a file in conflict, if it has other line ends than both sides.
pub(super) fn of_conflict(conflict: &Conflict, copy: &Entry) -> Result<Option<Diagnostic>> {
    let own = LineEnd::of(&copy.blob.bytes()?);
    for side in [&conflict.upstream, &conflict.local] {
        if LineEnd::uniform(&content(side.as_ref())?) == Some(own) {
            return Ok(None);
        }
    }
    if conflict.text.is_none() {
        return Ok(None);
    }

    let [has, wanted] = match own {
        LineEnd::CrLf => ["CRLF", "LF"],
        LineEnd::Lf => ["LF", "CRLF"],
    };
    let message = format!(
        "the copy of {} has {has} line ends, so all of it becomes the resolution of the layer's \
         conflict, with any fix that it holds",
        conflict.path
    );
    let help = format!("run `fixstack undo`, convert the copy to {wanted}, and import again");
    Ok(Some(Diagnostic::finding(message).help(help)))
}
