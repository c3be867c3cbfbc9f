//! Commits, and what a range of them shows about a fix.

use std::collections::HashSet;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::rfc2822;
use jiff::tz::{Offset, TimeZone};
use serde::{Deserialize, Serialize};

use super::commit_id::CommitId;
use super::upstream::Upstream;
use crate::diagnostic::{Diagnostic, Result};

/// A git commit. Reports show only its id, subject and date.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Commit {
    pub id: CommitId,
    pub subject: String,
    /// The day of the commit, in UTC.
    pub date: String,
    #[serde(skip)]
    pub body: String,
    #[serde(skip)]
    pub parents: Vec<CommitId>,
    #[serde(skip)]
    pub author: String,
    /// The author's date, as mail writes it.
    #[serde(skip)]
    pub authored: String,
    /// The committer's date, as mail writes it.
    #[serde(skip)]
    pub committed: String,
}

/// What `git revert` writes before the hash.
const REVERTS_COMMIT: &str = "This reverts commit ";

impl Commit {
    /// The number of the pull request that the commit merges or squashes, by GitHub's subjects.
    fn pull_request(&self) -> Option<u64> {
        if let Some(rest) = self.subject.strip_prefix("Merge pull request #") {
            return leading_digits(rest).parse().ok();
        }
        let subject = self.subject.trim_end().strip_suffix(')')?;
        let (_, number) = subject.rsplit_once("(#")?;
        number.parse().ok()
    }

    /// Whether the message says that the commit reverts `other`, in git's words or in GitHub's.
    fn reverts(&self, other: &Self) -> bool {
        self.reverts_by_hash(other)
            || self.reverts_by_number(other)
            || self.reverts_by_subject(other)
    }

    fn reverts_by_hash(&self, other: &Self) -> bool {
        self.body
            .split(REVERTS_COMMIT)
            .skip(1)
            .filter_map(|rest| rest.split(|c: char| !c.is_ascii_hexdigit()).next())
            .any(|hash| hash.len() >= 7 && other.id.starts_with(hash))
    }

    fn reverts_by_number(&self, other: &Self) -> bool {
        let Some(number) = other.pull_request() else {
            return false;
        };

        // The revert of a revert quotes the number too, but brings the change back.
        let is_plain_revert =
            self.subject.starts_with("Revert") && !self.subject.starts_with("Revert \"Revert");
        if is_plain_revert && mentions_number(&self.subject, number) {
            return true;
        }
        self.body
            .lines()
            .any(|line| line.starts_with("Reverts ") && mentions_number(line, number))
    }

    fn reverts_by_subject(&self, other: &Self) -> bool {
        // Subjects repeat, so a hash in the message has the last word.
        if self.body.contains(REVERTS_COMMIT) {
            return false;
        }

        let quotes = |subject: &str| self.subject.starts_with(&format!("Revert \"{subject}\""));
        let without_number = other.subject.rsplit_once(" (#").map(|(start, _)| start);
        quotes(&other.subject) || without_number.is_some_and(quotes)
    }
}

fn leading_digits(text: &str) -> &str {
    let end = text.find(|c: char| !c.is_ascii_digit());
    &text[..end.unwrap_or(text.len())]
}

/// Whether the text has `#` followed by exactly this number.
fn mentions_number(text: &str, number: u64) -> bool {
    text.split('#')
        .skip(1)
        .any(|rest| leading_digits(rest) == number.to_string())
}

/// Whose history a range of commits is, as seen from one fix.
#[derive(Clone, Copy)]
pub enum RangeOwner {
    /// The repository that the fix is sent to, which gave its pull request the number.
    Destination,
    Other,
}

/// The commit by which upstream took a fix.
pub struct AbsorbingCommit<'a> {
    pub commit: &'a Commit,
    /// How the commit is known to be the fix, in words.
    pub evidence: String,
}

/// Finds the commit by which upstream took a fix and kept it. `range` is oldest first.
pub fn absorbing_commit<'a>(
    upstream: &Upstream,
    owner: RangeOwner,
    range: &'a [Commit],
) -> Option<AbsorbingCommit<'a>> {
    let hash = upstream.commit.as_deref().map(str::to_lowercase);
    let number = match owner {
        RangeOwner::Destination => upstream.pull_request(),
        RangeOwner::Other => None,
    };

    for (index, commit) in range.iter().enumerate() {
        if let Some(evidence) = evidence_of_fix(commit, hash.as_deref(), number)
            && !is_reverted_or_unmerged(&range[index..])
        {
            return Some(AbsorbingCommit { commit, evidence });
        }
    }
    None
}

/// Says how the commit is known to be the fix with this hash or pull request, if it is.
fn evidence_of_fix(commit: &Commit, hash: Option<&str>, number: Option<u64>) -> Option<String> {
    let id = commit.id.short();
    if hash.is_some_and(|hash| commit.id.starts_with(hash)) {
        return Some(format!("its commit {id} is an ancestor of the new pin"));
    }
    if let Some(number) = number
        && commit.pull_request() == Some(number)
    {
        return Some(format!("pull request #{number} was merged as {id}"));
    }
    None
}

/// Whether the first commit is reverted, or a merge is that brought it into another branch.
fn is_reverted_or_unmerged(commits: &[Commit]) -> bool {
    let Some(first) = commits.first() else {
        return false;
    };
    if is_reverted(commits) {
        return true;
    }

    let mut descendants = HashSet::from([&first.id]);
    for (index, commit) in commits.iter().enumerate().skip(1) {
        let mut parents = commit.parents.iter();
        let Some(parent_index) = parents.position(|parent| descendants.contains(parent)) else {
            continue;
        };
        descendants.insert(&commit.id);

        // If the first parent lacks the commit, this is a merge that brings it in.
        if parent_index > 0 && is_reverted(&commits[index..]) {
            return true;
        }
    }
    false
}

/// Whether the first commit is undone by a later one that is not itself undone.
fn is_reverted(commits: &[Commit]) -> bool {
    (1..commits.len())
        .any(|later| commits[later].reverts(&commits[0]) && !is_reverted(&commits[later..]))
}

/// Writes a record's date as a mail header has it.
pub fn mail_date(text: &str) -> Result<String> {
    let text = text.trim();
    to_rfc2822(text).ok_or_else(|| {
        Diagnostic::invalid(format!("`{text}` is not a date")).help("write it as 2026-01-31")
    })
}

/// Takes a mail date, or an ISO 8601 date, which is in UTC unless it says otherwise.
fn to_rfc2822(text: &str) -> Option<String> {
    let date = if let Ok(date) = rfc2822::parse(text) {
        date
    } else if let Ok(instant) = text.parse::<Timestamp>() {
        instant.to_zoned_datetime(TimeZone::UTC)
    } else {
        let civil: DateTime = text.parse().ok()?;
        civil.to_zoned_datetime(TimeZone::UTC).ok()?
    };
    rfc2822::to_string(&date).ok()
}

/// The time at which a commit was written or made, with the offset of its author's clock.
#[derive(Clone, Copy)]
pub struct CommitTime {
    instant: Timestamp,
    offset: Offset,
}

impl CommitTime {
    /// Takes git's two numbers. One that is out of range counts as 0.
    pub fn new(unix_seconds: i64, offset_seconds: i32) -> Self {
        Self {
            instant: Timestamp::from_second(unix_seconds).unwrap_or_default(),
            offset: Offset::from_seconds(offset_seconds).unwrap_or(Offset::UTC),
        }
    }

    pub fn utc_day(self) -> String {
        self.instant
            .to_zoned_datetime(TimeZone::UTC)
            .date()
            .to_string()
    }

    pub fn mail_date(self) -> String {
        let local = self.instant.to_zoned_datetime(self.offset.to_time_zone());
        rfc2822::to_string(&local).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commit(subject: &str) -> Commit {
        Commit {
            id: CommitId::from_hex("0".repeat(40)),
            subject: subject.to_owned(),
            ..Commit::default()
        }
    }

    /// Whether commits with these subjects take pull request 12 and keep it.
    fn is_absorbed(subjects: &[&str]) -> bool {
        let upstream = Upstream {
            url: Some("https://example.org/a/pull/12".into()),
            ..Upstream::default()
        };
        let range: Vec<Commit> = subjects.iter().copied().map(commit).collect();
        absorbing_commit(&upstream, RangeOwner::Destination, &range).is_some()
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
