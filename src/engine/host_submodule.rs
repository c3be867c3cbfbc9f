//! Holds the pin and the host's submodule of the source together.
//!
//! The submodule is a copy of the pin that lies in git's index, where no transaction reaches. So `check`
//! compares the two, a bare `bump` takes the submodule's commit, and a finished bump moves it.

use std::path::Path;

use crate::diagnostic::{Diagnostic, listing};
use crate::git::host_submodules::HostSubmodule;
use crate::model::pins::SourcePin;
use crate::model::{CommitId, Location};
use crate::project::Project;
use crate::sys::fs;
use crate::sys::shell_word::quote;

fn of(project: &Project) -> Option<HostSubmodule> {
    let source = &project.manifest.source;
    let as_source = || source.git.as_ref().and_then(Location::local_path);
    let folder = source.host_submodule.as_deref().or_else(as_source)?;
    HostSubmodule::at(project.root(), &project.root().join(folder))
}

/// A finding if the host would build another commit than the locked one.
pub fn finding(project: &Project) -> Option<Diagnostic> {
    let pin = project.lock.as_ref()?.source.commit()?;
    let Some(submodule) = of(project) else {
        return no_submodule(project);
    };
    let path = &submodule.path;
    let (commit, help) = if submodule.staged != pin {
        let help = "run `fixstack bump`, or put the submodule back".to_owned();
        (submodule.staged.clone(), help)
    } else {
        let help = format!(
            "run `git submodule update`; or to carry the stack there, `git add {}` and \
             `fixstack bump`",
            quote(&fs::shown(&submodule.folder()))
        );
        (submodule.checked_out().filter(|head| *head != pin)?, help)
    };
    let (commit, pin) = (commit.short(), pin.short());
    let message = format!("the host's submodule {path} is at {commit}, and the stack is on {pin}");
    let finding = Diagnostic::finding(message).at(project.document.place("source"));
    Some(finding.help(help))
}

/// A warning if the submodule has edits, which a build here would take and no other.
pub fn warning(project: &Project) -> Option<Diagnostic> {
    let submodule = of(project)?;
    let edited = submodule.edited_files();
    let message = format!(
        "the host's submodule {} has edits that are in no fix: {}",
        submodule.path,
        listing(&edited)
    );
    let warning = Diagnostic::finding(message).at(project.document.place("source"));
    let help = "make them in .fixstack/tree and run `fixstack capture`, or put the files back";
    (!edited.is_empty()).then(|| warning.help(help))
}

/// The submodule whose folder is the source itself.
pub(super) fn as_source(project: &Project) -> Option<HostSubmodule> {
    let source = project.manifest.source.location();
    let folder = fs::absolute(&project.root().join(source.local_path()?));
    of(project).filter(|submodule| submodule.folder() == folder)
}

/// Refuses to go on with a source that is a submodule's empty folder.
pub(super) fn require_source(project: &Project) -> Result<(), Diagnostic> {
    match as_source(project) {
        Some(submodule) if submodule.checked_out().is_none() => {
            let message = format!("the submodule {} is not checked out", submodule.path);
            Err(Diagnostic::environment(message).help("run `git submodule update --init`"))
        }
        _ => Ok(()),
    }
}

/// A copy of the host without its repository cannot tell.
fn no_submodule(project: &Project) -> Option<Diagnostic> {
    let folder = project.manifest.source.host_submodule.as_ref()?;
    crate::git::ignore::host_top(project.root())?;
    let finding = Diagnostic::finding(format!("{folder} is no submodule of the host"));
    let finding = finding.at(project.document.place("source.host-submodule"));
    Some(finding.help("give its path from the project's root, or take the key out"))
}

/// The commit to which someone has moved the submodule, while the manifest has the locked pin still.
pub(super) fn moved_to(project: &Project, written: &SourcePin) -> Option<CommitId> {
    let locked = project.lock.as_ref()?.source.commit()?;
    let staged = of(project)?.staged;
    (written.pin == locked.as_str() && staged != locked).then_some(staged)
}

/// Moves the submodule to a new pin. It gives the way to the submodule if that had to move.
pub(super) fn follow(project: &Project, new: &SourcePin) -> Result<Option<String>, Diagnostic> {
    let Some((submodule, pin)) = of(project).zip(new.commit()) else {
        return Ok(None);
    };
    if submodule.staged == pin && submodule.checked_out().is_none_or(|head| head == pin) {
        return Ok(None);
    }
    let help = "the stack has been carried: run `git submodule update`";
    submodule.move_to(&pin).map_err(|error| error.help(help))?;
    Ok(Some(fs::way_to(
        project.root(),
        Path::new(&submodule.folder()),
    )))
}
