//! Commits, and their dates.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::rfc2822;
use jiff::tz::{Offset, TimeZone};
use serde::{Deserialize, Serialize};

use super::commit_id::CommitId;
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
