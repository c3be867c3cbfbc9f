//! Describes a stack as commits: the pin, and one for each layer and fix that changes something.

use jiff::fmt::rfc2822;

use crate::diagnostic::count;
use crate::engine::workspace::Workspace;
use crate::git::writer::{Description, History, HistoryCommit, Identity};
use crate::model::CommitId;
use crate::model::commit::mail_date;
use crate::model::fix::Fix;
use crate::model::pins::{Pins, SourceKind};
use crate::project::Project;
use crate::tree::{Delta, Tree};

/// 2000-01-01, for a source that has no date.
const UNKNOWN_TIME: i64 = 946_684_800;

/// No clock is read, so a commit keeps its id until it or an earlier one changes.
pub struct CommitLine<'a> {
    project: &'a Project,
    pins: &'a Pins,
    /// The pin's time, which is that of all that has none of its own.
    unix_seconds: i64,
    history: History,
}

impl<'a> CommitLine<'a> {
    pub fn new(workspace: &Workspace, project: &'a Project, pins: &'a Pins, pin: &Tree) -> Self {
        let unix_seconds = time_of_pin(workspace, pins).unwrap_or(UNKNOWN_TIME);
        let source = &pins.source;
        let message = format!(
            "Upstream: {}\n\nFixstack-Pin: {}",
            source.label(),
            source.pin
        );
        Self {
            project,
            pins,
            unix_seconds,
            history: History {
                root: pin.clone(),
                root_description: description("upstream", unix_seconds, message),
                commits: Vec::new(),
                unmerged: Vec::new(),
            },
        }
    }

    pub fn add_layer(&mut self, name: &str, delta: &Delta) {
        let mut message = format!("Layer {name}");
        if let Some(pin) = self.pins.layer(name) {
            message += &format!(": {}", pin.label());
        }
        self.add(description(name, self.unix_seconds, message), delta);
    }

    pub fn add_fix(&mut self, fix: &Fix, delta: &Delta) {
        let record = &fix.record;
        let rationale = record.rationale.trim();
        let message = format!("{}\n\n{rationale}\n\nFixstack-Fix: {}", fix.title(), fix.id);
        let author = record
            .author
            .as_ref()
            .or(self.project.manifest.author.as_ref());
        let author = author.map_or("fixstack", String::as_str);

        let mut description = description(author, self.unix_seconds, message);
        if let Some(time) = record.date.as_deref().and_then(unix_seconds) {
            description.author.unix_seconds = time;
        }
        self.add(description, delta);
    }

    /// Adds one commit that stands for this many fixes.
    pub fn add_fixes_as_one(&mut self, fixes: usize, delta: &Delta) {
        let subject = format!(
            "{} as one; `fixstack apply --history` makes a commit of each",
            count(fixes, "fix")
        );
        self.add_other(subject, delta);
    }

    /// Adds a commit that is no one layer's or fix's.
    pub fn add_other(&mut self, message: String, delta: &Delta) {
        self.add(description("fixstack", self.unix_seconds, message), delta);
    }

    fn add(&mut self, description: Description, delta: &Delta) {
        if !delta.is_empty() {
            let delta = delta.clone();
            self.history
                .commits
                .push(HistoryCommit { description, delta });
        }
    }

    pub fn top(&self) -> Tree {
        self.history.top()
    }

    pub fn into_history(self) -> History {
        self.history
    }
}

/// A history of one commit, for files that the records cannot explain now.
pub fn of_files_alone(files: Tree, message: &str) -> History {
    History {
        root: files,
        root_description: description("fixstack", UNKNOWN_TIME, message.to_owned()),
        commits: Vec::new(),
        unmerged: Vec::new(),
    }
}

fn description(author: &str, unix_seconds: i64, message: String) -> Description {
    let identity = |person: &str| Identity {
        person: person.to_owned(),
        unix_seconds,
    };
    Description {
        author: identity(author),
        committer: identity("fixstack"),
        message,
    }
}

fn time_of_pin(workspace: &Workspace, pins: &Pins) -> Option<i64> {
    if pins.source.kind != SourceKind::Git {
        return None;
    }
    let sources = &workspace.evaluator().ok()?.sources;
    let commit = sources.commit(&CommitId::from_hex(&pins.source.pin)).ok()?;
    unix_seconds(&commit.committed)
}

fn unix_seconds(date: &str) -> Option<i64> {
    let time = rfc2822::parse(&mail_date(date).ok()?).ok()?;
    Some(time.timestamp().as_second())
}
