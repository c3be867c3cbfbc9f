//! How a patch has changed: a diff of two diffs, as `git range-diff` shows it.

use std::collections::{BTreeMap, BTreeSet};

use crate::diagnostic::Result;
use crate::patch::unified;
use crate::text::{encoding, lines};
use crate::tree::{Change, Delta, Mode, TreePath, content};

/// The lines in which two patches differ, with some context. Each has two signs: the first says how
/// the patch has changed, and the second is the patch's own.
///
/// Line numbers are left out, so the result is empty for a patch that has only moved. `renames`
/// leads from a file's name in `old` to its name in `new`.
pub fn range_diff(
    old: &Delta,
    new: &Delta,
    renames: &BTreeMap<TreePath, TreePath>,
) -> Result<String> {
    let mut old_by_new_name = BTreeMap::new();
    for change in old {
        let name = renames.get(&change.path).unwrap_or(&change.path);
        old_by_new_name.insert(name, change);
    }
    let names: BTreeSet<&TreePath> = old_by_new_name.keys().copied().chain(new.paths()).collect();

    let mut text = String::new();
    for name in names {
        let before = without_numbers(old_by_new_name.get(name).copied())?;
        let after = without_numbers(new.get(name))?;
        let hunks = unified::write_hunks(&before, &after);

        for line in encoding::lossy(&hunks).lines() {
            if line.starts_with("@@") {
                text += &format!("@@ {}\n", lines::one_line(name));
            } else {
                text += &format!("{}\n", lines::printable(line));
            }
        }
    }
    Ok(text)
}

/// The patch of one file, without the line numbers and blob ids that any change elsewhere alters.
fn without_numbers(change: Option<&Change>) -> Result<Vec<u8>> {
    let Some(change) = change else {
        return Ok(Vec::new());
    };
    let old = content(change.before.as_ref())?;
    let new = content(change.after.as_ref())?;

    let name = lines::one_line(&change.path);
    let mut text = format!(" ## {name}{} ##\n", mode_note(change)).into_bytes();
    if lines::is_binary(&old) || lines::is_binary(&new) {
        if let Some(entry) = change.after.as_ref().filter(|_| old != new) {
            text.extend(format!(" binary content {}\n", entry.blob.id()).bytes());
        }
        return Ok(text);
    }

    let hunks = unified::write_hunks(&old, &new);
    for line in lines::split(&hunks) {
        text.extend(if line.starts_with(b"@@") {
            b"@@\n"
        } else {
            line
        });
    }
    Ok(text)
}

fn mode_note(change: &Change) -> String {
    match (&change.before, &change.after) {
        (None, Some(new)) if new.mode == Mode::File => " (new)".to_owned(),
        (None, Some(new)) => format!(" (new, mode {})", new.mode.git()),
        (Some(_), None) => " (deleted)".to_owned(),
        (Some(old), Some(new)) if old.mode != new.mode => {
            format!(" (mode change {} => {})", old.mode.git(), new.mode.git())
        }
        _ => String::new(),
    }
}
