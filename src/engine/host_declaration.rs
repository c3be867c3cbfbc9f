//! Holds the host's CMake declaration against the manifest's source.
//!
//! `rev-from` and its like read one value each. An edit beside those, such as another repository or a
//! variable that is no longer used, also changes what CMake fetches.

use std::fmt::Display;

use crate::diagnostic::{Diagnostic, Result};
use crate::evaluate::pins;
use crate::limits;
use crate::model::Location;
use crate::model::cmake::{CmakeFile, Dependency};
use crate::model::source::Source;
use crate::project::Project;
use crate::text::encoding;

const OWN_DOWNLOAD: &str = "DOWNLOAD_COMMAND";

pub(super) fn finding(project: &Project) -> Option<Diagnostic> {
    // A pin that has moved has a finding of its own.
    if !pins::moves(project, &pins::written(project)).is_empty() {
        return None;
    }
    with_dependency(project, |it| compare(&project.manifest.source, it)).unwrap_or_else(|cause| {
        let message = format!("what CMake fetches cannot be told: {}", cause.message);
        let finding = Diagnostic::finding(message).at(project.document.place("source.declared-in"));
        Some(finding.help("name the declaration as it is now, or take `declared-in` out"))
    })
}

/// Those warnings of `init` that the manifest cannot answer, and that may mean a build without the fixes.
pub fn warnings(project: &Project) -> Vec<Diagnostic> {
    let manifest = &project.manifest;
    let has_files_to_apply = !manifest.in_place.is_empty() || !manifest.copied_folders().is_empty();
    // A declaration that cannot be read has a finding.
    let unfollowed = with_dependency(project, |it| Ok(it.unfollowed())).unwrap_or_default();
    let open = unfollowed.into_iter().filter(|it| match it.keyword {
        "PATCH_COMMAND" => !has_files_to_apply,
        keyword => ["FETCHCONTENT_SOURCE_DIR", "FIND_PACKAGE_ARGS", "GIT_TAG"].contains(&keyword),
    });
    let way_out = "if that is meant, take `declared-in` out of the manifest";
    open.map(|it| it.warning.note(way_out)).collect()
}

/// Gives the default if the manifest names no declaration.
fn with_dependency<T: Default>(
    project: &Project,
    ask: impl FnOnce(&Dependency<'_>) -> Result<T>,
) -> Result<T> {
    let Some(declaration) = &project.manifest.source.declared_in else {
        return Ok(T::default());
    };
    let name = &declaration.file;
    let bytes = project.files.require(name, limits::YAML_BYTES)?.bytes;
    let text = encoding::lossy(&bytes);
    ask(&CmakeFile::new(name, &text).dependency(Some(&declaration.dependency))?)
}

fn compare(source: &Source, dependency: &Dependency<'_>) -> Result<Option<Diagnostic>> {
    let differs = |keyword: &str, declared: &dyn Display, own: &dyn Display| {
        let message = format!("CMake fetches {declared}, and the stack is on {own}");
        let place = dependency.place_of(keyword).unwrap_or(dependency.place());
        Some(Diagnostic::finding(message).at(place).help(
            "put it back; or make the manifest's `source` say the same, and run `fixstack bump`",
        ))
    };
    let value =
        |keyword: &str| (dependency.value(keyword)?).ok_or_else(|| dependency.lacks(keyword));

    if dependency.place_of(OWN_DOWNLOAD).is_some() {
        return Ok(differs(
            OWN_DOWNLOAD,
            &"by its own command",
            &source.location(),
        ));
    }
    let keyword = match source.git {
        Some(_) => "GIT_REPOSITORY",
        None => "URL",
    };
    let location = Location::new(value(keyword)?);
    if !location.is_spelling_of(&source.location()) {
        return Ok(differs(keyword, &location, &source.location()));
    }
    if let Some(rev) = &source.rev {
        let tag = value("GIT_TAG")?;
        if tag.trim_start_matches("origin/") != rev {
            return Ok(differs("GIT_TAG", &tag, rev));
        }
    }
    Ok(None)
}
