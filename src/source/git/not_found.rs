//! The errors for a revision that cannot be found, each with the remedy for its likeliest cause.

use super::revision::is_full_hash;
use crate::diagnostic::{Cause, Diagnostic};
use crate::git::commands::Git;
use crate::model::Location;
use crate::source::network::Network;
use crate::sys::fs;

/// Where a revision was looked for in vain.
pub struct FailedSearch<'a> {
    pub location: &'a Location,
    pub rev: &'a str,
    pub network: Network,
    /// The repository that the location names on this machine.
    pub own: Option<&'a Git>,
    pub references: Vec<&'a Git>,
    /// The reason that each of some references was not believed.
    pub doubts: Vec<String>,
}

impl FailedSearch<'_> {
    pub fn into_error(self) -> Diagnostic {
        let Self { location, rev, .. } = self;
        let message = format!("cannot find `{rev}` of {location}");
        let searched: Vec<&Git> = self.own.into_iter().chain(self.references).collect();

        let error = if !self.doubts.is_empty() {
            Diagnostic::environment(message)
                .notes(self.doubts)
                .help(format!(
                    "give the commit's hash, or name a clone with --reference that has fetched \
                 {location} as a remote"
                ))
        } else if searched.iter().any(|git| git.is_shallow()) {
            Diagnostic::environment(message).help("deepen the clone with `git fetch --unshallow`")
        } else if location.is_remote() && self.network == Network::Offline {
            Diagnostic::environment(message)
                .help("name a clone that has it with --reference, or run without --offline")
        } else if !location.is_remote() && self.own.is_none() {
            Diagnostic::environment(message).help(
                "there is no git repository at that path: \
                 correct it, or name a clone with --reference",
            )
        } else if is_full_hash(rev) {
            Diagnostic::environment(message)
                .help("check the hash, and that the repository has fetched the commit")
        } else {
            Diagnostic::invalid(message).help("check the revision's spelling")
        };
        error
            .caused_by(not_found(location, rev))
            .notes(searched.into_iter().map(searched_note))
    }
}

/// The error for a suffix such as `~2` that leads to no commit from where it starts in `git`.
pub fn leads_nowhere(git: &Git, location: &Location, rev: &str) -> Diagnostic {
    let message = format!("cannot find `{rev}` of {location}");
    if git.is_shallow() {
        return Diagnostic::environment(message)
            .caused_by(not_found(location, rev))
            .note(searched_note(git))
            .help("deepen the clone with `git fetch --unshallow`");
    }
    Diagnostic::invalid(message)
        .caused_by(not_found(location, rev))
        .help("check the revision's spelling")
}

fn not_found(location: &Location, rev: &str) -> Cause {
    Cause::RevisionNotFound {
        location: location.to_string(),
        revision: rev.to_owned(),
    }
}

fn searched_note(git: &Git) -> String {
    let folder = fs::shown(&git.folder);
    if git.is_shallow() {
        format!("searched {folder}, a shallow clone")
    } else {
        format!("searched {folder}")
    }
}
