//! `check` and `render`: the offline gate, and LOCAL_FIXES.md.

use super::pins;
use super::report::Report;
use super::workspace::{Settings, Workspace};
use crate::diagnostic::{Diagnostic, Place, Result, count, listing};
use crate::model::features;
use crate::model::lock::Lock;
use crate::model::upstream::Status;
use crate::project::{LOCK, PAGE, Project};
use crate::tree::case_clashes;

const RELOCK: &str = "run `fixstack verify` or `fixstack render`, and commit the result";

pub fn check(settings: &Settings<'_>, report: &mut Report) -> Result<()> {
    let workspace = Workspace::to_read(settings, report)?;
    let project = &workspace.project;
    super::read::describe_from_lock(project, report);
    report.errors.extend(stale(&workspace)?);
    for fix in project.fixes.iter().filter(|fix| !fix.is_retired()) {
        let about = |key: &str, what: &str| {
            Diagnostic::finding(format!("{fix} {what}")).at(fix.document.place(key))
        };
        if !project
            .combinations()
            .iter()
            .any(|combination| features::holds(&fix.record.when, combination))
        {
            report.errors.push(
                about(
                    "when",
                    "is in no combination of features, so nothing applies it",
                )
                .help("add one under `features:` in the manifest"),
            );
        } else if fix.record.unattributed {
            let help = format!(
                "list them with `fixstack show {0} --hunks`, and give each to its fix with `fixstack move {0} N --hunk K`",
                fix.id
            );
            report
                .errors
                .push(about("unattributed", "holds changes that no entry explains").help(help));
        } else if fix.record.rationale.starts_with("TODO") {
            report.warnings.push(
                about("rationale", "has no rationale yet")
                    .help("say what is wrong, who meets it, and why this fix"),
            );
        }
    }
    let undecided = project
        .fixes
        .iter()
        .filter(|fix| fix.record.upstream.status == Status::Unknown && !fix.record.unattributed)
        .map(|fix| fix.id)
        .collect::<Vec<_>>();
    if !undecided.is_empty() {
        let warning = Diagnostic::finding(format!(
            "the upstream status is unknown for {}: {}",
            count(undecided.len(), "fix"),
            listing(undecided)
        ));
        report
            .warnings
            .push(warning.help("set it with `fixstack mark N STATUS`"));
    }
    for (a, b) in case_clashes(
        project
            .lock
            .iter()
            .flat_map(|lock| &lock.fixes)
            .flat_map(|fix| &fix.files),
    ) {
        report.warnings.push(
            Diagnostic::finding(format!("{a} and {b} differ only in case"))
                .help("on macOS they are one path: rename one of them"),
        );
    }
    if report.errors.is_empty() {
        report.say(format!(
            "{}, the lock and {PAGE} agree",
            count(project.fixes.len(), "record")
        ));
    }
    Ok(())
}

/// Each way in which the lock or the page has fallen behind.
pub(super) fn stale(workspace: &Workspace<'_>) -> Result<Vec<Diagnostic>> {
    let project = &workspace.project;
    let Some(lock) = &project.lock else {
        return Ok(vec![
            Diagnostic::finding("there is no lock")
                .in_file(LOCK)
                .help(RELOCK),
        ]);
    };
    let pins = pins::offline(project, &workspace.sources);
    let mut findings = pins::drift(project, &pins);
    if findings.is_empty() && (pins != lock.pins() || project.layering != lock.layering) {
        findings.push(
            Diagnostic::finding(
                "the source, a layer or a resolution has changed since the lock was written",
            )
            .in_file(LOCK)
            .help(RELOCK),
        );
    }
    for fix in &project.fixes {
        let problem = match lock.fix(fix.id) {
            Some(locked) if locked.digest == fix.digest => continue,
            Some(_) => "has changed since the lock was written: its digest differs",
            None => "is not in the lock",
        };
        findings.push(
            Diagnostic::finding(format!("{fix} {problem}"))
                .in_file(&fix.document.file)
                .help(RELOCK),
        );
    }
    for locked in lock
        .fixes
        .iter()
        .filter(|locked| project.fix(locked.id).is_err())
    {
        let finding = Diagnostic::finding(format!(
            "fix {} is in the lock, and has no record",
            locked.id
        ))
        .in_file(LOCK);
        findings.push(
            finding
                .help("restore it, and `fixstack retire` it to keep its number; or run `fixstack render` to drop it"),
        );
    }
    for label in project
        .combinations()
        .iter()
        .map(features::label)
        .filter(|label| !lock.trees.contains_key(label))
    {
        let finding = Diagnostic::finding(format!(
            "the stack is not known to apply with features `{label}`"
        ))
        .in_file(LOCK);
        findings.push(finding.help("run `fixstack apply` with those --features to see why"));
    }
    findings.extend(stale_page(project, lock)?);
    Ok(findings)
}

fn stale_page(project: &Project, lock: &Lock) -> Result<Option<Diagnostic>> {
    let (wanted, found) = (project.local_fixes(lock)?, project.files.text(PAGE)?);
    let Some(found) = found else {
        return Ok(Some(
            Diagnostic::finding(format!("{PAGE} is missing"))
                .in_file(PAGE)
                .help("run `fixstack render`"),
        ));
    };
    let line = wanted
        .lines()
        .zip(found.lines())
        .take_while(|(a, b)| a == b)
        .count()
        + 1;
    let finding = Diagnostic::finding(format!("{PAGE} is not what the records give"))
        .at(Place::at(PAGE, line, 1));
    Ok((wanted != found).then(|| {
        finding
            .help("make the change in the record or in fixes/notes.md, then run `fixstack render`")
    }))
}

pub fn render(settings: &Settings<'_>, only_checks: bool, report: &mut Report) -> Result<()> {
    let workspace = if only_checks {
        Workspace::to_read(settings, report)?
    } else {
        Workspace::to_write(settings, report)?
    };
    let lock = workspace.lock_for(&workspace.project, report)?;
    if only_checks {
        stale_page(&workspace.project, &lock)?.map_or(Ok(()), Err)?;
    } else {
        workspace.commit_with_page(&workspace.project, &lock, report)?;
    }
    report.say(format!("{PAGE} is up to date"));
    Ok(())
}
