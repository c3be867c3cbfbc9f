//! The manifest's `source` for a dependency that is pinned by its version.

use super::cmake_source::{git_keys, place_item};
use super::request::InitRequest;
use crate::diagnostic::Result;
use crate::evaluate::Context;
use crate::model::Location;
use crate::model::version::{self, PLACEHOLDER};
use crate::model::yaml::edit::quoted;
use crate::project::{Files, host_pins};
use crate::source::Sources;

/// The keys, if the request has a version or its place. That version must exist.
pub(super) fn keys(
    context: &Context,
    sources: &Sources,
    request: &InitRequest<'_>,
) -> Result<Option<String>> {
    let (version, version_keys) = match (request.version, &request.version_from) {
        (Some(version), _) => (
            version.to_owned(),
            format!("  version: {}\n", quoted(version)),
        ),
        (None, Some(place)) => (
            host_pins::text_at(&Files::new(&context.folder), place)?,
            format!("  version-from:\n{}", place_item(place)),
        ),
        (None, None) => return Ok(None),
    };
    version::check(&version)?;

    let filled = |name: &str| name.replace(PLACEHOLDER, &version);
    let keys = match (request.git, request.archive) {
        (Some(git), _) => {
            let rev = request.rev.unwrap_or("v{version}");
            sources.resolve(&Location::new(git), &filled(rev), None)?;
            git_keys(git, rev)
        }
        (None, archive) => {
            let archive = archive.unwrap_or_default();
            sources.archive_digest(&Location::new(filled(archive)))?;
            format!("source:\n  archive: {}\n", quoted(archive))
        }
    };
    Ok(Some(keys + &version_keys))
}
