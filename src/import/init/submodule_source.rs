//! The manifest's `source` for a host that has its dependency as a submodule.

use super::cmake_source::git_keys;
use super::request::InitRequest;
use crate::diagnostic::Result;
use crate::evaluate::Context;
use crate::git::host_submodules::HostSubmodule;
use crate::model::Location;
use crate::model::repository::RepositoryName;
use crate::model::yaml::edit::quoted;
use crate::source::Sources;
use crate::sys::fs;

/// The keys, if `--git` or `--from` names a submodule of the host, by its folder or by its URL.
pub(super) fn keys(
    context: &Context,
    sources: &Sources,
    request: &InitRequest<'_>,
) -> Result<Option<String>> {
    let root = &context.folder;
    let named = match (request.git, request.from) {
        (Some(git), []) if request.dependency.is_none() => context.location(git),
        (None, [folder]) => Location::of_path(&context.path(folder)),
        _ => return Ok(None),
    };
    let name = RepositoryName::of(&named);
    let is_named = |(folder, url): &(std::path::PathBuf, Location)| {
        named.is_same_place(&Location::of_path(folder))
            || named.is_same_place(url)
            || (name.is_some() && name == RepositoryName::of(url))
    };
    let declared = HostSubmodule::declared(root).into_iter().find(is_named);
    let Some(submodule) = declared.and_then(|(folder, _)| HostSubmodule::at(root, &folder)) else {
        return Ok(None);
    };

    let folder = fs::way_to(root, &submodule.folder());
    let git = request.git.unwrap_or(&folder);
    let commit = match request.rev {
        Some(rev) => sources.resolve(&Location::new(git), rev, None)?,
        None => submodule.checked_out().unwrap_or(submodule.staged),
    };
    let keys = git_keys(git, commit.as_str());
    Ok(Some(format!(
        "{keys}  host-submodule: {}\n",
        quoted(&folder)
    )))
}
