//! Where a fix stands with the people who own the code.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::manifest::{Destination, Policy};
use super::scalars;
use crate::diagnostic::{Diagnostic, Result};
use crate::text::lines;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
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

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
}

impl Upstream {
    pub fn with_status(status: Status) -> Self {
        Self {
            status,
            ..Self::default()
        }
    }

    pub fn validate(&self) -> Result<()> {
        let is_set =
            |value: &Option<String>| value.as_ref().is_some_and(|text| !text.trim().is_empty());
        let missing = match self.status {
            Status::Local | Status::Rejected if !is_set(&self.reason) => Some("a `reason`"),
            Status::Submitted if !is_set(&self.url) => Some("a `url`"),
            Status::Merged | Status::Backport if !is_set(&self.url) && !is_set(&self.commit) => {
                Some("a `url` or a `commit`")
            }
            _ => None,
        };
        if let Some(missing) = missing {
            return Err(Diagnostic::invalid(format!(
                "the status `{}` needs {missing}",
                scalars::word(&self.status)
            ))
            .help("add it beside the status"));
        }
        match &self.commit {
            Some(commit) if !is_hash(commit) => Err(Diagnostic::invalid(format!(
                "`{commit}` is not a commit's hash"
            ))
            .help("give 7 to 40 hexadecimal digits")),
            _ => Ok(()),
        }
    }

    pub fn pull_request(&self) -> Option<u64> {
        self.url
            .as_ref()?
            .trim_end_matches('/')
            .rsplit_once("/pull/")?
            .1
            .parse()
            .ok()
    }

    /// The standard sentence, on one line.
    pub fn sentence(&self, destination: &Destination) -> String {
        let label = destination.label.as_deref().unwrap_or("upstream");
        let reason = lines::one_line(self.reason.as_deref().unwrap_or_default());
        let reason = reason.trim_end_matches('.');
        let reference = lines::one_line(
            &[&self.url, &self.commit]
                .into_iter()
                .flatten()
                .cloned()
                .collect::<Vec<_>>()
                .join(", commit "),
        );
        match self.status {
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

pub fn is_hash(text: &str) -> bool {
    (7..=40).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
