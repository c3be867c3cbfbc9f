//! Marks the overlays in .gitattributes: code review folds them, and no checkout converts them.

use crate::diagnostic::Result;
use crate::model::overlay::Overlay;
use crate::project::{Changes, Project};

const ATTRIBUTES: &str = "linguist-generated -text";

/// Adds a line for each overlay that the stored lock does not know. One that the user has taken out
/// since stays out.
pub fn for_new_overlays(project: &Project) -> Result<Changes> {
    let locked = project.lock.iter().flat_map(|lock| &lock.overlays);
    let is_locked = |overlay: &Overlay| locked.clone().any(|it| it.declared.dir == overlay.dir);

    let mut changes = Changes::default();
    for overlay in &project.manifest.copied_folders() {
        // The files of an overlay at the root lie among the project's own.
        if is_locked(overlay) || overlay.folder().is_empty() {
            continue;
        }

        // A pattern cannot go up, so the file is in the folder that the way goes up to.
        let down = overlay.folder().trim_start_matches("../");
        let up = overlay.folder().strip_suffix(down).unwrap_or_default();
        let file = format!("{up}.gitattributes");
        let pattern = globset::escape(down).replace(' ', "[[:space:]]");
        let line = format!("/{pattern}/** {ATTRIBUTES}");

        let old = project
            .files
            .with(&changes)
            .text(&file)?
            .unwrap_or_default();
        if !old.lines().any(|other| other == line) {
            let lines = old.lines().chain([line.as_str()]);
            changes.write(
                file,
                lines.flat_map(|line| [line, "\n"]).collect::<String>(),
            );
        }
    }
    Ok(changes)
}
