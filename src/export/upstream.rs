//! Puts changes of the tree as upstream's repositories have their files.

use super::destination::{DestinationTree, TreePlace};
use super::request::SeriesFormat;
use super::selection::Staying;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::model::pins::{Pins, commit_label};
use crate::source::{OwningSubmodule, SourceView, Sources};
use crate::tree::{Change, Delta};

/// One patch of a series. For quilt it is for a checkout with its submodules. `git am` works on
/// what one repository stores.
pub(super) fn for_series(
    sources: &Sources,
    pins: &Pins,
    format: SeriesFormat,
    subject: &dyn std::fmt::Display,
    delta: &Delta,
) -> Result<Delta> {
    let commit = pins.source.commit().filter(|_| format == SeriesFormat::Git);
    let mut changes: Vec<Change> = Vec::new();
    // A series is for the archive itself, wherever its repository has those files.
    let view = match pins.source.repository {
        Some(_) => sources.view_of(&pins.source.shape),
        None => sources.view(pins),
    };
    for part in view.upstream_changes(commit.as_ref(), delta)? {
        if let Some(OwningSubmodule { path, .. }) = part.submodule {
            let message =
                format!("{subject} changes submodule {path}, which `git am` cannot enter");
            return Err(Diagnostic::finding(message).help(
                "use --format quilt on a checkout that has the submodules, or export packages",
            ));
        }
        changes.extend(part.delta.iter().cloned());
    }
    Ok(changes.into_iter().collect())
}

/// The patches of a package. If all lie in one submodule, that becomes the destination. The inner
/// error says why they cannot be one package.
pub(super) fn for_package(
    view: &SourceView<'_>,
    destination: &mut DestinationTree,
    deltas: &[Delta],
) -> Result<std::result::Result<Vec<Delta>, Staying>> {
    let mut owners = Vec::new();
    let mut patches = Vec::new();
    for delta in deltas {
        for part in view.upstream_changes(destination.commit.as_ref(), delta)? {
            if !owners.contains(&part.submodule) {
                owners.push(part.submodule);
            }
            patches.push(part.delta);
        }
    }

    let prefix = view.prefix_in(destination.commit.as_ref())?;
    let name = |owner: &Option<OwningSubmodule>| match owner {
        Some(submodule) => format!("submodule {}", submodule.path),
        None => destination.label.clone(),
    };
    let reason = match &owners[..] {
        [] | [None] if patches.iter().any(Delta::is_empty) => {
            "It changes only line ends, which git does not store.".to_owned()
        }
        [] | [None] => {
            destination.tree_place.subdir = prefix;
            return Ok(Ok(patches));
        }
        [
            Some(OwningSubmodule {
                path,
                location,
                commit: Some(commit),
            }),
        ] => {
            let path = format!("{path}/");
            destination.tree_place = TreePlace {
                subdir: prefix.strip_prefix(&path).unwrap_or_default().to_owned(),
                submodule: path.strip_prefix(&prefix).unwrap_or_default().to_owned(),
            };
            destination.label = commit_label(location, commit);
            destination.location.clone_from(location);
            destination.commit = Some(commit.clone());
            return Ok(Ok(patches));
        }
        [owner] => format!("It writes into {}, which the tree leaves out.", name(owner)),
        _ => format!(
            "It changes several repositories: {}. Make a fix for each, with `fixstack move`.",
            listing(owners.iter().map(name))
        ),
    };
    Ok(Err(Staying::as_error(reason)))
}
