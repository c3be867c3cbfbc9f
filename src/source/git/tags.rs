//! The tags by which people know commits. No tree depends on them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::model::CommitId;

/// What is known of the tags of one repository.
#[derive(Clone, Default)]
pub struct Tags {
    /// The commit of each tag, by the tag's short name.
    pub(super) commits: BTreeMap<String, CommitId>,
    /// The names that the user wrote, in the manifest or as an argument.
    pub(super) written: BTreeSet<String>,
    /// Whether the remote has listed them in this run, so that no clone knows better.
    pub(super) is_from_remote: bool,
}

impl Tags {
    /// Makes this name the first choice among the tags of its commit.
    pub fn prefer(&mut self, name: &str) {
        let name = name.strip_prefix(super::revision::TAGS).unwrap_or(name);
        self.written.insert(name.to_owned());
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.commits.keys().map(String::as_str)
    }

    pub fn commit(&self, name: &str) -> Option<&CommitId> {
        self.commits.get(name)
    }

    /// The tag of the commit whose hash starts so. Of several, it is the one that the user wrote,
    /// or else the most like a release: `v1.2.0` rather than `v1`, `v1.2.0-rc1` or `latest`.
    pub fn of(&self, hash: &str) -> Option<&str> {
        let names = self
            .commits
            .iter()
            .filter(|(_, commit)| commit.starts_with(hash))
            .map(|(name, _)| name.as_str());

        names.max_by_key(|name| {
            let is_written = self.written.contains(*name);
            let has_number = name.contains(|c: char| c.is_ascii_digit());
            let letters = name.matches(char::is_alphabetic).count();
            (is_written, has_number, Reverse(letters), name.len())
        })
    }
}
