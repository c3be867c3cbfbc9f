//! One thing that upstream has changed under us, and `fixstack.drift.json`, which lists them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Diagnostic, Place, Result};
use crate::model::CommitId;
use crate::model::evidence::DRIFT_FILE;
use crate::model::format::{FORMAT, check_format};
use crate::stack::Item;
use crate::syntax::declarations::Declaration;
use crate::syntax::mentions::fingerprint;
use crate::tree::Digest;
use crate::tree::TreePath;

/// What upstream has changed under our lines. A finding that is closed stays, so that it opens again if the fix or
/// the reason goes.
#[derive(Serialize, Deserialize)]
pub struct DriftFile {
    format: u32,
    /// A digest of the layers that are behind the pin, as they were when they were looked at.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub layers: Option<Digest>,
    pub findings: Vec<Finding>,
}

/// One declaration, header or commit of upstream's, and what it means for one of our files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: DriftKind,
    /// The declaration's qualified name, or else upstream's file.
    pub symbol: String,
    pub commit: Option<CommitId>,
    pub subject: Option<String>,
    pub upstream_path: TreePath,
    pub old: Option<String>,
    pub new: Option<String>,
    pub path: TreePath,
    /// Empty once a fix has dealt with it.
    pub lines: Vec<OwnLine>,
    /// The blob id of our file, in which the lines are counted.
    pub version: String,
    pub caught_by: CaughtBy,
    pub watch: Watch,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DriftKind {
    Changed,
    Removed,
    Undefined,
    Unported,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OwnLine {
    pub line: usize,
    pub owner: Option<Item>,
}

/// What would refuse the code, if the finding is right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CaughtBy {
    Compiler,
    Linker,
    /// It builds all the same, and does something else.
    Nothing,
}

/// What tells whether a finding is still open.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Watch {
    /// Our statements with these fingerprints were written for one of these declarations.
    Use {
        declarations: Vec<Declaration>,
        statements: BTreeSet<String>,
        /// The position and the fingerprint of each argument in those statements.
        arguments: BTreeSet<(usize, String)>,
    },
    /// We include a header by this name.
    Include(String),
    /// We must define upstream's declaration in `scope`. Its place would be `beside` one of ours.
    Definition {
        declaration: Box<Declaration>,
        scope: Vec<String>,
        beside: String,
    },
    /// The commit has changed the file that this layer's was ported from.
    Port { layer: String },
}

impl Finding {
    /// A finding that has neither its lines nor its commit yet.
    pub(super) fn new(
        kind: DriftKind,
        symbol: String,
        [upstream_path, path]: [&TreePath; 2],
        watch: Watch,
    ) -> Self {
        Self {
            kind,
            symbol,
            commit: None,
            subject: None,
            upstream_path: upstream_path.clone(),
            old: None,
            new: None,
            path: path.clone(),
            lines: Vec::new(),
            version: String::new(),
            caught_by: CaughtBy::Compiler,
            watch,
        }
    }

    /// The name by which a recorded build closes it. A change of our file, or another change of
    /// upstream's declaration, gives another.
    pub fn id(&self) -> String {
        let new = self.new.as_deref().unwrap_or_default();
        let parts = [self.symbol.as_str(), self.path.as_str(), &self.version, new];
        fingerprint(parts.into_iter().map(str::as_bytes))
    }

    /// Takes in another finding if it is about the same, and returns whether it was.
    pub fn absorb(&mut self, other: &Self) -> bool {
        if self.symbol != other.symbol {
            return false;
        }
        match (&mut self.watch, &other.watch) {
            (Watch::Definition { scope, .. }, Watch::Definition { scope: other, .. }) => {
                scope == other
            }
            _ if self.path != other.path => false,
            (
                Watch::Use {
                    declarations,
                    statements,
                    arguments,
                },
                Watch::Use {
                    declarations: more,
                    statements: others,
                    arguments: other_arguments,
                },
            ) => {
                statements.extend(others.iter().cloned());
                arguments.extend(other_arguments.iter().cloned());
                for declaration in more {
                    if declarations.iter().all(|it| it.text != declaration.text) {
                        declarations.push(declaration.clone());
                    }
                }
                true
            }
            (Watch::Port { .. }, Watch::Port { .. }) => self.commit == other.commit,
            (own, other) => own == other,
        }
    }
}

impl DriftFile {
    pub fn new(layers: Option<Digest>, findings: Vec<Finding>) -> Self {
        Self {
            format: FORMAT,
            layers,
            findings,
        }
    }

    pub fn read(text: &str) -> Result<Self> {
        let untyped: serde_json::Value = serde_json::from_str(text).map_err(unreadable)?;
        if let Some(format) = untyped["format"].as_u64() {
            let format = u32::try_from(format).unwrap_or(u32::MAX);
            check_format(format, FORMAT).map_err(|error| error.in_file(DRIFT_FILE))?;
        }
        serde_json::from_str(text).map_err(unreadable)
    }

    pub fn to_text(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }
}

fn unreadable(error: serde_json::Error) -> Diagnostic {
    Diagnostic::invalid(format!(
        "the findings of the last bump cannot be read: {error}"
    ))
    .at(Place::at(DRIFT_FILE, error.line(), error.column()))
    .help("after a merge, run `fixstack render`; or else restore the file from version control")
}
