//! Where a fix stands with the people who own the code.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::commit_id::{check_hashes, is_hash};
use super::manifest::{Destination, Policy};
use super::pull_request::PullRequest;
use super::scalars;
use crate::diagnostic::{Diagnostic, Result};
use crate::text::{fixed_regex, lines};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(
    feature = "cli",
    derive(schemars::JsonSchema, clap::ValueEnum, strum::EnumIter)
)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// Never leaves this project; needs a reason
    Local,
    /// To be proposed
    Candidate,
    /// Proposed; needs a url
    Submitted,
    /// Taken upstream; needs a url or a commit
    Merged,
    /// Taken from upstream; needs a url or a commit
    Backport,
    /// Turned down; needs a reason
    Rejected,
    /// Imported, and not yet decided
    #[default]
    Unknown,
}

scalars::display_as_stored!(Status);

impl Status {
    /// Whether upstream has seen the fix, and may have it.
    pub fn can_land(self) -> bool {
        matches!(self, Self::Submitted | Self::Merged | Self::Backport)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Upstream {
    #[serde(deserialize_with = "scalars::any_case")]
    pub status: Status,
    /// A layer's name or `source`; by default the layer that owns the touched files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// Records with the same name here are exported as one package.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// A commit that the destination must have before the fix is exported.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// The title for the destination's readers, in place of the record's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The text for the destination's readers, in place of the rationale.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    /// The patch id of the version that was last sent, once there has been a second. `mark` writes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sent: Option<String>,
    /// A digest of the fix's lines as upstream has seen them. `pick` and `mark` write it, and a bump keeps it in
    /// step with the patch. A fix with other lines has been amended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seen: Option<String>,
}

impl Upstream {
    pub fn with_status(status: Status) -> Self {
        Self {
            status,
            ..Self::default()
        }
    }

    /// Checks that the status comes with the details that it needs.
    pub fn validate(&self) -> Result<()> {
        if let Some(missing) = self.missing_detail() {
            let message = format!("the status `{}` needs {missing}", self.status);
            return Err(Diagnostic::invalid(message).help("add it beside the status"));
        }
        check_hashes(self.after.as_slice())?;
        check_hashes(self.commit.as_slice())
    }

    fn missing_detail(&self) -> Option<&'static str> {
        let has_reason = has_text(self.reason.as_deref());
        let has_url = has_text(self.url.as_deref());
        let has_commit = has_text(self.commit.as_deref());

        match self.status {
            Status::Local | Status::Rejected if !has_reason => Some("a `reason`"),
            Status::Submitted if !has_url => Some("a `url`"),
            Status::Merged | Status::Backport if !has_url && !has_commit => {
                Some("a `url` or a `commit`")
            }
            _ => None,
        }
    }

    /// The pull request that the URL names.
    pub fn pull_request(&self) -> Option<PullRequest> {
        PullRequest::of(self.url.as_ref()?)
    }

    /// The hash that `commit` gives or that the URL of a commit's page ends in.
    pub fn hash(&self) -> Option<&str> {
        // The pages of GitHub, GitLab and Gitea, of cgit, of gitweb, and of Gitiles.
        static PAGE: LazyLock<Regex> = LazyLock::new(|| {
            fixed_regex(r"(?:/commit/|/(?:commit|patch)/\?(?:\S*&)?id=|a=commit\w*;h=|/\+/)(\w+)")
        });

        let from_url = || {
            let hash = PAGE.captures(self.url.as_ref()?)?.get(1)?.as_str();
            is_hash(hash).then_some(hash)
        };
        self.commit.as_deref().or_else(from_url)
    }

    /// The URL and the commit, whichever are known, on one line.
    pub fn reference(&self) -> String {
        let known = [&self.url, &self.commit]
            .into_iter()
            .flatten()
            .join(", commit ");
        lines::one_line(&known)
    }

    /// The standard sentence for the status, on one line. An import reads it back.
    pub fn sentence(&self, destination: &Destination) -> String {
        let label = destination.label.as_deref().unwrap_or("upstream");
        let reason = lines::one_line(self.reason.as_deref().unwrap_or_default());
        let reason = reason.trim_end_matches('.');
        let reference = self.reference();

        match self.status {
            Status::Local if reason.starts_with("Kept local") => format!("{reason}."),
            Status::Local => format!("Kept local: {reason}."),
            Status::Candidate if destination.policy == Policy::Hold => {
                format!("Applies to {label}; held back for now.")
            }
            Status::Candidate => format!("Applies to {label}; to be proposed there."),
            Status::Submitted => format!("Submitted to {label} ({reference})."),
            Status::Merged => format!("Merged in {label} ({reference})."),
            Status::Backport => format!("Backported from {label} ({reference})."),
            Status::Rejected => format!("Rejected by {label}: {reason}."),
            Status::Unknown => "Upstream status not yet decided.".to_owned(),
        }
    }
}

fn has_text(value: Option<&str>) -> bool {
    value.is_some_and(|text| !text.trim().is_empty())
}
