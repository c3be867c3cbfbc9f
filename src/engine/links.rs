//! Writes through the symbolic links among a project's files.
//!
//! If `deps.cmake` is a link to `../host/deps.cmake`, a bump that replaced the link would leave the
//! host on the old pin. So the change is planned for the link's target. The journal and the log
//! then hold only real places, and neither recovery nor undo has to follow a link.
//!
//! A link may come with a stranger's checkout, and point anywhere. Outside the checkout, a file is
//! therefore changed only if it has been read as what the link's name says that it is.

use std::collections::BTreeSet;
use std::path::Path;

use super::workspace::Workspace;
use crate::diagnostic::{Diagnostic, Result};
use crate::git::ignore;
use crate::limits;
use crate::model::fix::Part;
use crate::model::notes::GENERATED_MARK;
use crate::model::{evidence, resolution};
use crate::project::{Files, LOCAL_FIXES_MD, LOCK, Project, WORK};
use crate::sys::fs;
use crate::tree::{FileContent, Mode, is_git_folder, is_inside};

/// Moves each change that is planned for a link to its target, or refuses it.
///
/// A removal takes the link and leaves its target. A link in the place of one of the overlays'
/// `copies` is a hand edit of that copy, so whoever plans to overwrite it means the link itself.
pub(super) fn follow(
    workspace: &Workspace,
    files: &mut Files,
    copies: &BTreeSet<String>,
) -> Result<()> {
    let root = workspace.root();
    let changed: Vec<String> = files.changed()?.into_iter().map(str::to_owned).collect();

    for file in changed.iter().filter(|file| !is_inside(file, WORK)) {
        let Some(link) = link_on_the_way(root, file) else {
            continue;
        };
        let path = root.join(file);
        let planned = FileContent::of(files.changes.0[file].as_ref())?;
        let is_copy = copies.contains(file);
        let is_content = planned.as_ref().is_some_and(|it| it.mode != Mode::Link);

        if link == file && is_content && !is_copy {
            let place = fs::behind_links(&path).ok_or_else(|| leads_nowhere(link))?;
            if files.read_from_disk(file, limits::FILE_BYTES)? == planned {
                files.changes.0.remove(file);
                continue;
            }
            if !is_in_checkout(root, &place) && !is_recognised(workspace, file) {
                return Err(leads_outside(file, link, &place));
            }
            files.write_through(file, &fs::way_to(&fs::absolute(root), &place))?;
        } else if let Some(link) = link_on_the_way(root, folder_of(file)) {
            let place = fs::in_real_folder(&path).ok_or_else(|| leads_nowhere(link))?;
            // A new record or patch overwrites nothing, and has a name of our choosing.
            let is_new = !is_copy && fs::Stat::of(&place).is_none();
            if !is_in_checkout(root, &place) && !is_new && !is_recognised(workspace, file) {
                return Err(leads_outside(file, link, &place));
            }
        }
    }
    Ok(())
}

/// The file itself if it is a link, or else the nearest folder above it that is one.
fn link_on_the_way<'a>(root: &Path, file: &'a str) -> Option<&'a str> {
    let way = std::iter::successors(Some(file), |path| Some(folder_of(path)));
    way.take_while(|path| !path.is_empty())
        .find(|path| root.join(path).is_symlink())
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Whether a place is one for committed files: in the host's work tree, or else in the project.
fn is_in_checkout(root: &Path, place: &Path) -> bool {
    let root = fs::absolute(root);
    let top = ignore::host_top(&root).unwrap_or(&root);
    place.strip_prefix(top).is_ok_and(|inner| {
        let mut names = inner.iter().map(|name| name.to_string_lossy());
        !names.any(|name| is_git_folder(&name) || name.eq_ignore_ascii_case(WORK))
    })
}

/// Whether the file, as it is on disk, has been read as a valid part of the project.
fn is_recognised(workspace: &Workspace, file: &str) -> bool {
    let Ok(project) = workspace.project() else {
        return false;
    };
    match file {
        LOCK => project.lock.is_some(),
        evidence::FILE => project.evidence().is_ok_and(|found| found.is_some()),
        evidence::DRIFT_FILE => project.stored_drift().is_ok(),
        LOCAL_FIXES_MD => {
            let page = project.files.text(file).ok().flatten();
            page.is_some_and(|page| page.contains(GENERATED_MARK))
        }
        _ => parsed_files(&project).contains(file),
    }
}

/// The manifest, the files with the pin, the records, the diffs and the resolutions. A file that a
/// fix copies is not among them, since any file would do for that.
fn parsed_files(project: &Project) -> BTreeSet<String> {
    let mut files = BTreeSet::from([project.document.file.clone()]);
    let pin_places = project.manifest.source.pin_places();
    files.extend(pin_places.map(|place| place.file.clone()));

    for fix in &project.fixes {
        files.insert(fix.document.file.clone());
        for part in &fix.parts {
            if let Part::Diff { from, patch } = part
                && patch.paths().next().is_some()
            {
                files.insert(from.to_string());
            }
        }
    }
    for (layer, resolutions) in &project.resolutions {
        files.extend(resolutions.keys().map(|path| resolution::file(layer, path)));
    }
    files
}

fn leads_nowhere(link: &str) -> Diagnostic {
    Diagnostic::finding(format!(
        "the symbolic link {link} leads to no place for a file"
    ))
    .in_file(link)
    .help("mend the link, or delete it; nothing was changed")
}

fn leads_outside(file: &str, link: &str, place: &Path) -> Diagnostic {
    let message = format!("{file} is not written, since a symbolic link leads out of the checkout");
    Diagnostic::finding(message)
        .in_file(link)
        .note(format!("the file would be {}", fs::shown(place)))
        .help("delete the link, or put a copy of its target in its place; nothing was changed")
}
