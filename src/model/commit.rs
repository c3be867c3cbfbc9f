//! Commits, and what a range of them shows about a fix.

use std::collections::HashSet;

use jiff::Timestamp;
use jiff::fmt::rfc2822;
use jiff::tz::{Offset, TimeZone};
use serde::{Deserialize, Serialize};

use super::upstream::Upstream;
use crate::diagnostic::{Diagnostic, Result};
use crate::tree::short;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Commit {
    pub id: String,
    pub subject: String,
    /// The day of the commit, in UTC.
    pub date: String,
    #[serde(skip)]
    pub body: String,
    #[serde(skip)]
    pub parents: Vec<String>,
    #[serde(skip)]
    pub author: String,
    /// As mail writes them.
    #[serde(skip)]
    pub authored: String,
    #[serde(skip)]
    pub committed: String,
}

impl Commit {
    fn pull_request(&self) -> Option<u64> {
        let merged = || {
            self.subject
                .strip_prefix("Merge pull request #")?
                .split(|c: char| !c.is_ascii_digit())
                .next()
        };
        merged()
            .or_else(|| {
                Some(
                    self.subject
                        .trim_end()
                        .strip_suffix(')')?
                        .rsplit_once("(#")?
                        .1,
                )
            })?
            .parse()
            .ok()
    }

    /// In git's words or in GitHub's.
    fn reverts(&self, other: &Self) -> bool {
        let by_hash = self.body.split("This reverts commit ").skip(1).any(|rest| {
            let hash = rest
                .split(|c: char| !c.is_ascii_hexdigit())
                .next()
                .unwrap_or_default();
            hash.len() >= 7 && other.id.starts_with(hash)
        });
        let by_number = other.pull_request().is_some_and(|number| {
            let mentions = |text: &str| {
                text.split('#').skip(1).any(|rest| {
                    rest.split(|c: char| !c.is_ascii_digit()).next() == Some(&number.to_string())
                })
            };
            let is_plain_revert =
                self.subject.starts_with("Revert") && !self.subject.starts_with("Revert \"Revert");
            (is_plain_revert && mentions(&self.subject))
                || self
                    .body
                    .lines()
                    .any(|line| line.starts_with("Reverts ") && mentions(line))
        });
        let bare_subject = other
            .subject
            .rsplit_once(" (#")
            .map_or(other.subject.as_str(), |(start, _)| start);
        let by_subject = [&other.subject, bare_subject]
            .iter()
            .any(|subject| self.subject.starts_with(&format!("Revert \"{subject}\"")));
        by_hash || by_number || (by_subject && !self.body.contains("This reverts commit "))
    }
}

/// The commit of `range`, oldest first, by which upstream took a fix and kept it, and the evidence in words.
/// A pull request's number counts only if the range is that of the fix's own destination.
pub fn absorbing_commit<'a>(
    upstream: &Upstream,
    is_destination: bool,
    range: &'a [Commit],
) -> Option<(&'a Commit, String)> {
    let number = upstream.pull_request().filter(|_| is_destination);
    let hash = upstream.commit.as_ref().map(|hash| hash.to_lowercase());
    range.iter().enumerate().find_map(|(index, commit)| {
        let evidence = match number {
            _ if hash
                .as_ref()
                .is_some_and(|hash| commit.id.starts_with(hash)) =>
            {
                format!(
                    "its commit {} is an ancestor of the new pin",
                    short(&commit.id)
                )
            }
            Some(number) if commit.pull_request() == Some(number) => {
                format!("pull request #{number} was merged as {}", short(&commit.id))
            }
            _ => return None,
        };
        (!carriers(&range[index..]).any(|at| is_reverted(&range[index + at..])))
            .then_some((commit, evidence))
    })
}

/// The first commit, and each merge that brought it into a line of history that lacked it.
fn carriers(commits: &[Commit]) -> impl Iterator<Item = usize> {
    let mut having: HashSet<&String> = HashSet::new();
    commits.iter().enumerate().filter_map(move |(at, commit)| {
        let through = commit
            .parents
            .iter()
            .position(|parent| having.contains(parent));
        having.extend((at == 0 || through.is_some()).then_some(&commit.id));
        (at == 0 || through.is_some_and(|parent| parent > 0)).then_some(at)
    })
}

/// Whether the first commit is undone by a later one that is not itself undone.
fn is_reverted(commits: &[Commit]) -> bool {
    (1..commits.len())
        .any(|later| commits[later].reverts(&commits[0]) && !is_reverted(&commits[later..]))
}

/// A record's date as a mail header has it.
pub fn mail_date(text: &str) -> Result<String> {
    let text = text.trim();
    let day = || {
        text.parse::<jiff::civil::DateTime>()
            .ok()?
            .to_zoned_datetime(TimeZone::UTC)
            .ok()
    };
    let instant = || {
        Some(
            text.parse::<Timestamp>()
                .ok()?
                .to_zoned_datetime(TimeZone::UTC),
        )
    };
    let date = rfc2822::parse(text)
        .ok()
        .or_else(instant)
        .or_else(day)
        .and_then(|date| rfc2822::to_string(&date).ok());
    date.ok_or_else(|| {
        Diagnostic::invalid(format!("`{text}` is not a date")).help("write it as 2026-01-31")
    })
}

/// Git's seconds and offset as a day in UTC, and as a mail date.
pub fn dates(seconds: i64, offset: i32) -> (String, String) {
    let instant = Timestamp::from_second(seconds).unwrap_or_default();
    let zone = Offset::from_seconds(offset)
        .unwrap_or(Offset::UTC)
        .to_time_zone();
    (
        instant.to_zoned_datetime(TimeZone::UTC).date().to_string(),
        rfc2822::to_string(&instant.to_zoned_datetime(zone)).unwrap_or_default(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_absorbed(subjects: &[&str]) -> bool {
        let commit = |subject: &&str| Commit {
            id: "0".repeat(40),
            subject: subject.to_string(),
            ..Commit::default()
        };
        let upstream = Upstream {
            url: Some("https://example.org/a/pull/12".into()),
            ..Upstream::default()
        };
        absorbing_commit(
            &upstream,
            true,
            &subjects.iter().map(commit).collect::<Vec<_>>(),
        )
        .is_some()
    }

    #[test]
    fn a_pull_request_counts_when_merged_and_not_reverted() {
        assert!(is_absorbed(&["Fix it (#12)"]));
        assert!(is_absorbed(&["Merge pull request #12 from a/b"]));
        assert!(!is_absorbed(&[
            "Fix it (#123)",
            "Merge pull request #120 from a/b",
            "Follow up on (#12) a bit"
        ]));
        assert!(!is_absorbed(&[
            "Fix it (#12)",
            "Revert \"Fix it (#12)\" (#13)"
        ]));
        assert!(!is_absorbed(&["Fix it (#12)", "Revert \"Fix it\" (#13)"]));
        assert!(is_absorbed(&[
            "Fix it (#12)",
            "Revert \"Fix it (#12)\"",
            "Revert \"Revert \"Fix it (#12)\"\""
        ]));
    }
}
