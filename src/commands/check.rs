//! `check`: the offline gate, which tells whether records, lock, overlays and LOCAL_FIXES.md agree.

use crate::diagnostic::{Diagnostic, count, listing};

use crate::engine::{
    Workspace, disagreements, host_declaration, host_submodule, in_place, overlays,
};
use crate::evaluate::{Context, Result, case_warnings, pins};
use crate::export::declared;
use crate::model::features::{self, Features};
use crate::model::fix::Fix;
use crate::model::upstream::Status;
use crate::output::drift;
use crate::output::{Line, Output};
use crate::project::{LOCAL_FIXES_MD, Project, ignored};

#[derive(clap::Args)]
pub struct Args {
    /// Fail on warnings too, such as drift that the last bump left open
    #[arg(long)]
    strict: bool,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_read(context)?;
    let project = workspace.stored_project()?;
    let sources = &workspace.evaluator()?.sources;
    let mut errors = disagreements::of(&project, sources)?;
    if let Some(folder) = &project.manifest.source.path
        && !pins::has_moved(&project, sources)
    {
        context.warnings.extend(sources.folder_warnings(folder));
    }

    if errors.is_empty() {
        errors.extend(declared::finding(&project)?);
    }

    let combinations = project.combinations();
    for fix in project.fixes.iter().filter(|fix| !fix.is_retired()) {
        if let Some(error) = unsettled(fix, &combinations) {
            errors.push(error);
        } else if fix.record.rationale.starts_with("TODO") {
            let warning = about(fix, "rationale", "has no rationale yet");
            context.warn(warning.help("say what is wrong, who meets it, and why this fix"));
        }
        if let Some(reason) = &fix.record.review {
            let warning = about(fix, "review", "waits for a review").note(reason);
            context.warn(warning.help(format!(
                "look at `fixstack show {}`, and then take `review` out of the record",
                fix.id
            )));
        }
    }

    context.warnings.extend(unknown_statuses(&project));
    context.warnings.extend(ignored::warning(&project.files)?);
    context.warnings.extend(overlays::lost_in_a_clone(&project));
    context
        .warnings
        .extend(host_declaration::warnings(&project));
    context.warnings.extend(host_submodule::warning(&project));
    context.warnings.extend(in_place::warnings(&project)?);
    if let Some(lock) = &project.lock {
        let files = lock.fixes.iter().flat_map(|fix| &fix.files);
        context.warnings.extend(case_warnings(files));
    }

    let open = project.open_drift(project.stored_drift()?)?;
    context.warnings.extend(drift::warnings(&open));
    context.warnings.extend(drift::unsearched(&project)?);
    if args.strict {
        errors.extend(context.warnings.take_all());
    }

    let output = Output::of_project(&project).with_drift(&open);
    if !errors.is_empty() {
        let row = [Line::from(errors[0].message.as_str()), Line::default()];
        return Ok(output.with_errors(errors).with_row(row));
    }
    let records = count(project.fixes.len(), "record");
    let mut generated = "the lock".to_owned();
    let manifest = &project.manifest;
    for (number, noun) in [
        (manifest.overlays.len(), "overlay"),
        (manifest.outputs.len(), "output"),
    ] {
        if number > 0 {
            generated += &format!(", {}", count(number, noun));
        }
    }
    let message = format!("{records}, {generated} and {LOCAL_FIXES_MD} agree");
    let row = [Line::from(message.as_str()), Line::default()];
    Ok(output.with_message(message).with_row(row))
}

/// An error for a fix that nothing applies, or that only holds what an import could not explain.
fn unsettled(fix: &Fix, combinations: &[Features]) -> Option<Diagnostic> {
    let is_used = |features: &Features| features::holds(&fix.record.when, features);
    if !combinations.iter().any(is_used) {
        let error = about(
            fix,
            "when",
            "is in no combination of features, so nothing applies it",
        );
        return Some(error.help("add one under `features:` in the manifest"));
    }

    if fix.record.unattributed {
        let error = about(fix, "unattributed", "holds changes that no entry explains");
        return Some(error.help(format!(
            "list them with `fixstack show {0} --hunks`, and give each to its fix with `fixstack \
             move {0} N --hunk K`",
            fix.id
        )));
    }
    None
}

fn unknown_statuses(project: &Project) -> Option<Diagnostic> {
    let mut ids = Vec::new();
    for fix in &project.fixes {
        if fix.record.upstream.status == Status::Unknown && !fix.record.unattributed {
            ids.push(fix.id);
        }
    }
    if ids.is_empty() {
        return None;
    }

    let fixes = count(ids.len(), "fix");
    let message = format!(
        "the upstream status is unknown for {fixes}: {}",
        listing(ids)
    );
    Some(Diagnostic::finding(message).help("set it with `fixstack mark N STATUS`"))
}

/// A finding about a key of a fix's record.
fn about(fix: &Fix, key: &str, what: &str) -> Diagnostic {
    Diagnostic::finding(format!("{fix} {what}")).at(fix.document.place(key))
}
