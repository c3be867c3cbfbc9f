//! `new`, `mark` and `retire`: small changes to records, which keep their comments.

use super::bump::SESSION;
use super::report::Report;
use super::workspace::{Settings, Workspace};
use crate::diagnostic::{Diagnostic, Kind, Result};
use crate::model::record::slug;
use crate::model::upstream::{Status, Upstream};
use crate::model::yaml_edit::flow;
use crate::model::{FixId, fix};
use crate::project::{Changes, FIXES, Files};
use crate::text::lines::one_line;
use crate::worktree::{OnEdit, View};

pub(super) const SCHEMA_HINT: &str = "# yaml-language-server: $schema=schema/record.json\n";

impl Workspace<'_> {
    /// Commits changes to records with the lock and the page. Where those cannot follow yet, the records go alone.
    fn save_records(&self, changes: &Changes, report: &mut Report) -> Result<()> {
        let project = self.project.with(changes)?;
        if self.root().join(SESSION).exists() {
            return self.commit(&project, &Changes::default(), report);
        }
        let mut trial = Report::default();
        match self.lock_for(&project, &mut trial) {
            Ok(lock) => {
                report.warnings.extend(trial.warnings);
                self.commit_with_page(&project, &lock, report)
            }
            // A change must not break a stack that applies.
            Err(error)
                if error.kind != Kind::Environment
                    && self.lock_for(&self.project, &mut Report::default()).is_ok() =>
            {
                report.errors.extend(trial.errors);
                Err(error
                    .note("with this change the stack would not apply, so nothing was changed"))
            }
            Err(error) => {
                report
                    .warnings
                    .push(error.about("the lock and LOCAL_FIXES.md are not updated"));
                self.commit(&project, &Changes::default(), report)
            }
        }
    }
}

#[derive(clap::Args)]
pub struct NewOptions {
    /// What the fix does, in a line
    pub title: String,
    /// The section of LOCAL_FIXES.md
    #[arg(long, value_name = "NAME")]
    pub section: Option<String>,
}

pub fn new(settings: &Settings<'_>, options: &NewOptions, report: &mut Report) -> Result<()> {
    let workspace = Workspace::to_write(settings, report)?;
    let (project, title) = (&workspace.project, one_line(&options.title));
    if title.is_empty() {
        return Err(
            Diagnostic::invalid("the title is empty").help("say in a line what the fix does")
        );
    }
    let same_draft = project
        .fixes
        .last()
        .filter(|fix| fix.parts.is_empty() && fix.record.title == title && !fix.is_retired());
    let id = same_draft.map_or(project.next_id(), |fix| fix.id);
    let file = same_draft.map_or(
        format!("{FIXES}/{}.yaml", fix::stem(id, &slug(&title))),
        |fix| fix.document.file.clone(),
    );
    super::capture::refuse_uncaptured(&mut workspace.worktree(), id)?;
    let mut changes = super::init::schema_files();
    if same_draft.is_none() {
        let line = |key: &str, value: serde_yaml::Value| format!("{key}: {}\n", flow(&value));
        let section = options
            .section
            .iter()
            .map(|section| line("section", section.as_str().into()));
        let when = (!settings.features.is_empty())
            .then(|| line("when", settings.features.iter().cloned().collect()));
        let optional: String = section.chain(when).collect();
        changes.write(&file, format!(
            "{SCHEMA_HINT}{}{optional}rationale: |\n  TODO: what is wrong, who meets it, and why this fix.\npatch: []\n\
             # Link a test in its place, such as\n#   tests: [{{name: old-call-gone, absent: 'old_call\\(', in: [\"src/**\"]}}]\n\
             untested: No test has been written yet.\nupstream:\n  status: local\n  reason: Not yet reviewed for upstream.\n",
            line("title", title.into()),
        ));
    }
    workspace.save_records(&changes, report)?;
    let (mut worktree, in_bump) = (
        workspace.worktree(),
        workspace.root().join(SESSION).exists(),
    );
    if !in_bump {
        let current = Workspace::load(
            settings,
            Files::new(workspace.root()),
            None,
            &mut Report::default(),
        )?;
        let mut write_tree = |report: &mut Report| {
            let computed = current.compute(report)?;
            current.sync(
                &mut worktree,
                (&computed.stack.tree, &computed.digest),
                &current.view(),
                OnEdit::Tolerate,
                report,
            )
        };
        // The record stands even if the tree cannot be brought up to date now.
        let mut trial = Report::default();
        report.warnings.extend(
            write_tree(&mut trial)
                .err()
                .map(|error| error.about("the tree is not updated")),
        );
        (report.written, report.removed, report.tree) = (trial.written, trial.removed, trial.tree);
    }
    worktree.set_view(&View {
        editing: Some(crate::worktree::Editing { id, slug: None }),
        ..worktree.view().clone()
    });
    worktree.save()?;
    report.say(format!(
        "fix {id} is {file}: write its rationale, edit .fixstack/tree, then run `fixstack capture`"
    ));
    Ok(())
}

#[derive(clap::Args)]
pub struct MarkOptions {
    #[arg(value_name = "N")]
    /// The fix
    pub id: FixId,
    /// Its new status
    #[arg(ignore_case = true)]
    pub status: Status,
    /// The pull request, or another place to look
    #[arg(long)]
    pub url: Option<String>,
    /// Upstream's commit
    #[arg(long, value_name = "HASH")]
    pub commit: Option<String>,
    /// Why it stays local, or was rejected
    #[arg(long, value_name = "TEXT")]
    pub reason: Option<String>,
    /// Its destination: a layer's name, or `source`
    #[arg(long, value_name = "NAME")]
    pub to: Option<String>,
}

pub fn mark(settings: &Settings<'_>, options: &MarkOptions, report: &mut Report) -> Result<()> {
    let workspace = Workspace::to_write(settings, report)?;
    let fix = workspace.project.fix(options.id)?;
    let old = fix.record.upstream.clone();
    let is_upstream = !matches!(
        options.status,
        Status::Local | Status::Candidate | Status::Unknown
    );
    let upstream = Upstream {
        status: options.status,
        // A reason explains one status only.
        reason: options
            .reason
            .clone()
            .or(old.reason.filter(|_| old.status == options.status)),
        url: options.url.clone().or(old.url.filter(|_| is_upstream)),
        commit: options
            .commit
            .clone()
            .or(old.commit.filter(|_| is_upstream)),
        to: options.to.clone().or(old.to),
        package: old.package,
    };
    upstream
        .validate()
        .map_err(|error| error.help("give it with --reason, --url or --commit"))?;
    let mut document = fix.document.clone();
    document.set("upstream.status", options.status.to_string())?;
    for (key, value) in [
        ("url", &upstream.url),
        ("commit", &upstream.commit),
        ("reason", &upstream.reason),
        ("to", &upstream.to),
    ] {
        match value {
            Some(value) => document.set(&format!("upstream.{key}"), value.as_str())?,
            None => document.remove(&format!("upstream.{key}"))?,
        }
    }
    let mut changes = Changes::default();
    changes.save(&document);
    workspace.save_records(&changes, report)?;
    report.say(format!("{fix} is {}", options.status));
    Ok(())
}

#[derive(clap::Args)]
pub struct RetireOptions {
    /// The fix
    #[arg(value_name = "N")]
    pub id: FixId,
    /// Why it is no longer applied
    #[arg(long, value_name = "TEXT", default_value = "No longer needed.")]
    pub reason: String,
}

pub fn retire(settings: &Settings<'_>, options: &RetireOptions, report: &mut Report) -> Result<()> {
    let workspace = Workspace::to_write(settings, report)?;
    let fix = workspace.project.fix(options.id)?;
    let (mut document, mut changes) = (fix.document.clone(), Changes::default());
    document.set("retired", options.reason.as_str())?;
    for other in workspace
        .project
        .fixes
        .iter()
        .filter(|other| other.record.needs.contains(&fix.id) && !other.is_retired())
    {
        report.warnings.push(
            other
                .document
                .invalid("needs", format!("{other} needs {fix}"))
                .help("check that it still works"),
        );
    }
    changes.save(&document);
    workspace.save_records(&changes, report)?;
    report.say(format!(
        "{fix} is retired; its number, its entry and its tests stay"
    ));
    Ok(())
}
