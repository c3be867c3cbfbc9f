//! Holds the host's CMake declaration against the manifest's source.
//!
//! `rev-from` and its like read one value each. An edit beside those, such as another repository or a
//! variable that is no longer used, also changes what CMake fetches.

use std::fmt::Display;

use crate::diagnostic::{Diagnostic, Result};
use crate::evaluate::pins;
use crate::limits;
use crate::model::Location;
use crate::model::cmake::CmakeFile;
use crate::model::source::CmakeDeclaration;
use crate::project::Project;
use crate::text::encoding;

const OWN_DOWNLOAD: &str = "DOWNLOAD_COMMAND";

pub(super) fn finding(project: &Project) -> Option<Diagnostic> {
    let declaration = project.manifest.source.declared_in.as_ref()?;
    // A pin that has moved has a finding of its own.
    if !pins::moves(project, &pins::written(project)).is_empty() {
        return None;
    }
    compare(project, declaration).unwrap_or_else(|cause| {
        let message = format!("what CMake fetches cannot be told: {}", cause.message);
        let finding = Diagnostic::finding(message).at(project.document.place("source.declared-in"));
        Some(finding.help("name the declaration as it is now, or take `declared-in` out"))
    })
}

fn compare(project: &Project, declaration: &CmakeDeclaration) -> Result<Option<Diagnostic>> {
    let name = &declaration.file;
    let bytes = project.files.require(name, limits::YAML_BYTES)?.bytes;
    let text = encoding::lossy(&bytes);
    let file = CmakeFile::new(name, &text);
    let dependency = file.dependency(Some(&declaration.dependency))?;
    let differs = |keyword: &str, declared: &dyn Display, own: &dyn Display| {
        let message = format!("CMake fetches {declared}, and the stack is on {own}");
        let place = dependency.place_of(keyword).unwrap_or(dependency.place());
        Some(Diagnostic::finding(message).at(place).help(
            "put it back; or make the manifest's `source` say the same, and run `fixstack bump`",
        ))
    };
    let value =
        |keyword: &str| (dependency.value(keyword)?).ok_or_else(|| dependency.lacks(keyword));

    let source = &project.manifest.source;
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

/// A warning if CMake patches the source, and the project has no files that it could be applying.
pub fn warning(project: &Project) -> Option<Diagnostic> {
    let manifest = &project.manifest;
    let declaration = manifest.source.declared_in.as_ref()?;
    if !manifest.in_place.is_empty() || !manifest.copied_folders().is_empty() {
        return None;
    }
    let text = project.files.text(&declaration.file).ok()??;
    let file = CmakeFile::new(&declaration.file, &text);
    let dependency = file.dependency(Some(&declaration.dependency)).ok()?;
    let warning = Diagnostic::finding("the tree may lack what PATCH_COMMAND changes");
    let help = "adopt its patches with `fixstack import patches DIR --in-place`; if it runs \
        fixstack, take `declared-in` out of the manifest";
    Some(warning.at(dependency.place_of("PATCH_COMMAND")?).help(help))
}
