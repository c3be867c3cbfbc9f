//! `status`: the pins, the state of the tree, and what is left to do.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::diagnostic::{count, listing};
use crate::engine::rebase::{RebaseKind, pause};
use crate::engine::verification::recorded_results::{RecordedResults, YetToRun};
use crate::engine::work_tree::{edits, tree_history};
use crate::engine::{Workspace, disagreements};
use crate::evaluate::{Context, Result, lock};
use crate::model::FixId;
use crate::model::lock::Lock;
use crate::model::manifest::SOURCE;
use crate::output::drift;
use crate::output::pin_tags::PinTags;
use crate::output::reports::FixReport;
use crate::output::table::tally;
use crate::output::{Line, Output, styles};
use crate::project::Project;
use crate::tree::TreePath;
use crate::worktree::Worktree;
use itertools::Itertools;

#[derive(Serialize)]
struct StatusDetail {
    name: String,
    pins: Vec<String>,
    /// The tag of each pin that has one, by `source` or the layer's name.
    tags: BTreeMap<String, String>,
    tree: TreeStatus,
    /// The command that has stopped, if one has.
    stopped: Option<RebaseKind>,
    editing: Option<FixId>,
    hand_edits: Vec<TreePath>,
    /// Those of the edited files that have conflict markers.
    unresolved: Vec<TreePath>,
    new_files: Vec<TreePath>,
    /// The files whose edits the stopped command has put away until it ends.
    put_away: Vec<TreePath>,
    /// What the stopped command waits for.
    waiting: Vec<String>,
    /// What `check` would say.
    stale: Vec<String>,
    yet_to_run: Vec<YetToRun>,
}

#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum TreeStatus {
    Missing,
    /// The tree has files, and the record of what we wrote there is gone.
    Unknown,
    Current,
    /// The tree lacks the later fixes, after `edit` or `apply --upto`.
    Partial,
    Outdated,
    /// Git in the tree has checked out a commit that lacks some of the stack.
    #[serde(rename = "checked-out")]
    CheckedOut,
    /// A proof in place has taken a fix out, and is still at work.
    Proving,
    /// A command has stopped at a conflict in the tree.
    Stopped,
}

pub fn run(context: &Context) -> Result<Output> {
    let workspace = Workspace::to_read(context)?;
    let project = workspace.stored_project()?;
    let sources = &workspace.evaluator()?.sources;
    let mut stale = disagreements::of(&project, sources)?;
    stale.extend(drift::unsearched(&project)?);
    let lock = project.lock.as_ref();
    let tags = lock.map_or_else(PinTags::default, |lock| PinTags::of(sources, &lock.pins()));
    let mut worktree = workspace.worktree();

    let mut status = StatusDetail {
        yet_to_run: match RecordedResults::of(&project, workspace.evaluator()?)? {
            Some(recorded) => recorded.yet_to_run(&project)?,
            None => Vec::new(),
        },
        name: project.manifest.name.clone(),
        pins: lock
            .into_iter()
            .flat_map(pin_labels)
            .map(|(_, label)| label)
            .collect(),
        tags: lock.map(|lock| tags_of(lock, &tags)).unwrap_or_default(),
        tree: TreeStatus::of(&project, &worktree),
        stopped: None,
        editing: fix_being_edited(&project, &worktree),
        hand_edits: worktree.changed_files()?.edited,
        unresolved: Vec::new(),
        new_files: Vec::new(),
        put_away: Vec::new(),
        waiting: Vec::new(),
        stale: stale
            .iter()
            .map(|finding| finding.message.clone())
            .collect(),
    };
    if worktree.is_written() {
        status.new_files = worktree.new_files()?.added;
    }
    status.unresolved = edits::with_markers(
        &workspace,
        &worktree,
        &[&status.hand_edits[..], &status.new_files].concat(),
    )?;
    if !status.hand_edits.is_empty()
        && tree_history::repository(&workspace)
            .head_off_stack()?
            .is_some()
    {
        status.tree = TreeStatus::CheckedOut;
    }
    if let Some(paused) = pause::load(workspace.root())? {
        status.tree = TreeStatus::Stopped;
        status.stopped = Some(paused.request.command());
        status.put_away = paused.put_away();
        status.waiting = paused.waiting_lines();
    }

    let open = project.open_drift(project.stored_drift()?)?;
    let output = Output::of_project(&project).with_drift(&open);
    let mut lines = drift::summary(&open, "fixstack drift");
    lines.extend(status.lines(&output.fixes, lock));
    let row = status.row(&output.fixes, lock, open.len());
    Ok(output
        .with_detail("status", &status)
        .with_lines(lines)
        .with_row(row))
}

/// The fix that `new` or `edit` began, while `capture` can still write to it.
fn fix_being_edited(project: &Project, worktree: &Worktree) -> Option<FixId> {
    let editing = worktree.view().editing.as_ref()?;
    let fix = project.fix(editing.id).ok()?;
    (editing.is(fix) && !fix.is_retired()).then_some(fix.id)
}

/// Each pin's name, which is `source` or a layer's, with the words for the pin.
fn pin_labels(lock: &Lock) -> Vec<(&str, String)> {
    let mut labels = vec![(SOURCE, format!("source {}", lock.source.label()))];
    for layer in &lock.layers {
        labels.push((
            &layer.name,
            format!("layer {} {}", layer.name, layer.label()),
        ));
    }
    labels
}

fn tags_of(lock: &Lock, tags: &PinTags) -> BTreeMap<String, String> {
    let layers = lock.layers.iter();
    let layers = layers.map(|layer| (layer.name.as_str(), layer.commit.as_str()));
    layers
        .chain([(SOURCE, lock.source.pin.as_str())])
        .filter_map(|(name, hash)| Some((name.to_owned(), tags.tag(name, hash)?)))
        .collect()
}

impl TreeStatus {
    fn of(project: &Project, worktree: &Worktree) -> Self {
        let is_current = |lock: &Lock| {
            let mut labels = lock.bases.keys();
            lock::is_for_patches_of(lock, project)
                && labels.any(|label| worktree.has_locked_tree(lock, label))
        };

        if worktree.is_lost() {
            Self::Unknown
        } else if !worktree.is_written() {
            Self::Missing
        } else if worktree.is_under_proof() {
            Self::Proving
        } else if worktree.view().upto.is_some() {
            Self::Partial
        } else if project.lock.as_ref().is_some_and(is_current) {
            Self::Current
        } else {
            Self::Outdated
        }
    }
}

impl StatusDetail {
    fn lines(&self, fixes: &[FixReport], lock: Option<&Lock>) -> Vec<Line> {
        let mut lines = vec![Line::from(self.name.as_str())];
        for (name, label) in lock.into_iter().flat_map(pin_labels) {
            let tag = self.tags.get(name).map(|tag| format!(" ({tag})"));
            lines.push(Line::from(label) + tag.unwrap_or_default());
        }
        lines
            .push(Line::from("fixes: ") + tally(fixes.iter().map(FixReport::standing), Line::from));
        lines.push(Line::from("tree: ") + self.tree_text());
        if let Some(id) = self.editing {
            lines.push(Line::markup(&format!(
                "`fixstack capture` writes to fix {id}"
            )));
        }

        let open = |label: &str, what: &str| {
            Line::from("  ") + Line::styled(styles::DOUBTFUL, label) + ": " + what
        };
        lines.extend(self.waiting.iter().map(|item| open("waiting", item)));
        for path in &self.hand_edits {
            let has_markers = self.unresolved.contains(path);
            lines.push(open(if has_markers { "conflict" } else { "edited" }, path));
        }
        lines.extend(self.put_away.iter().map(|path| open("put away", path)));
        for path in &self.new_files {
            let has_markers = self.unresolved.contains(path);
            lines.push(open(if has_markers { "conflict" } else { "new" }, path));
        }
        lines.extend(self.stale.iter().map(|finding| open("stale", finding)));
        for YetToRun { host, tests } in &self.yet_to_run {
            let fixes = listing(tests.iter().map(|test| test.fix).dedup());
            let tests = count(tests.len(), "test");
            lines.push(format!("{host} has yet to run {tests}, of fix {fixes}").into());
        }
        lines
    }

    /// The pin, and what is left to do.
    fn row(&self, fixes: &[FixReport], lock: Option<&Lock>, drift: usize) -> [Line; 2] {
        let label = lock.map(|lock| lock.source.label());
        let version = lock.and_then(|lock| lock.source.version.clone());
        let pin = version.or(self.tags.get(SOURCE).cloned()).or(label);

        let mut line =
            Line::from("fixes: ") + tally(fixes.iter().map(FixReport::standing), Line::from);
        line += format!("; tree: {}", self.tree);
        let edited = self.hand_edits.len() + self.new_files.len();
        for (number, noun) in [(edited, "edited file"), (drift, "open finding")] {
            if number > 0 {
                line += Line::from("; ") + Line::styled(styles::DOUBTFUL, count(number, noun));
            }
        }
        if let Some(first) = self.stale.first() {
            line +=
                Line::from("; ") + Line::styled(styles::DOUBTFUL, "stale") + ": " + first.as_str();
        }
        [pin.unwrap_or_default().into(), line]
    }

    fn tree_text(&self) -> Line {
        if let Some(command) = self.stopped {
            return Line::markup(&format!(
                "{} has stopped: finish it with `fixstack {command} --continue`, or drop it with \
                 `--abort`",
                command.with_article()
            ));
        }
        match self.tree {
            TreeStatus::Current => Line::styled(styles::GOOD, self.tree),
            TreeStatus::Missing | TreeStatus::Outdated => {
                Line::styled(styles::DOUBTFUL, self.tree) + Line::markup(": run `fixstack apply`")
            }
            TreeStatus::Unknown => {
                Line::styled(styles::DOUBTFUL, self.tree)
                    + Line::markup(
                        ": run `fixstack apply`, which says what to do if the tree has edits",
                    )
            }
            TreeStatus::CheckedOut => Line::markup(
                "git there has taken fixes out: go back with `git checkout --merge -B fixstack \
                 applied`",
            ),
            TreeStatus::Proving => "a running proof has taken a fix out for now".into(),
            TreeStatus::Partial | TreeStatus::Stopped => Line::styled(styles::DOUBTFUL, self.tree),
        }
    }
}
