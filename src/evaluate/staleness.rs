//! Tells, with no source at hand, whether the lock and LOCAL_FIXES.md still go with the records.

use super::{pin_copies, pins, seals};
use crate::diagnostic::{Diagnostic, Place, Result, listing};
use crate::model::features;
use crate::model::lock::Lock;
use crate::model::notes;
use crate::project::{LOCAL_FIXES_MD, LOCK, Project};
use crate::source::Sources;

const RELOCK: &str = "run `fixstack verify` or `fixstack render`, and commit the result";

/// Each way in which the lock or LOCAL_FIXES.md has fallen behind.
pub fn findings(project: &Project, sources: &Sources) -> Result<Vec<Diagnostic>> {
    let Some(lock) = &project.lock else {
        let finding = Diagnostic::finding("there is no lock");
        return Ok(vec![finding.in_file(LOCK).help(RELOCK)]);
    };

    let mut findings = of_pins(project, lock, sources);
    // While the pin has moved without a bump, its copies are not the trouble.
    if findings.is_empty() {
        findings = pin_copies::findings(project, &lock.pins())?;
    }
    findings.extend(of_records(project, lock));
    // Whatever has changed since the lock was written breaks its seals too.
    if findings.is_empty() {
        findings.extend(of_seals(project, lock));
    }
    findings.extend(of_combinations(project, lock));
    findings.extend(of_overlays(project, lock));
    findings.extend(of_local_fixes(project, lock)?);
    Ok(findings)
}

/// A finding if LOCAL_FIXES.md is not what the records and this lock give.
pub fn of_local_fixes(project: &Project, lock: &Lock) -> Result<Option<Diagnostic>> {
    let wanted = project.local_fixes(lock)?;
    let Some(found) = project.files.text(LOCAL_FIXES_MD)? else {
        let finding = Diagnostic::finding(format!("{LOCAL_FIXES_MD} is missing"));
        return Ok(Some(
            finding
                .in_file(LOCAL_FIXES_MD)
                .help("run `fixstack render`"),
        ));
    };
    // The page of an older release has another layout, and is written anew with the lock.
    if wanted == found || (lock.is_format_1() && found.contains(notes::GENERATED_MARK)) {
        return Ok(None);
    }

    let pairs = wanted.lines().zip(found.lines());
    let equal_lines = pairs.take_while(|(wanted, found)| wanted == found).count();
    let finding = Diagnostic::finding(format!("{LOCAL_FIXES_MD} is not what the records give"))
        .at(Place::at(LOCAL_FIXES_MD, equal_lines + 1, 1))
        .help("make the change in the record or in fixes/notes.md, then run `fixstack render`");
    Ok(Some(finding))
}

fn of_pins(project: &Project, lock: &Lock, sources: &Sources) -> Vec<Diagnostic> {
    let pins = pins::offline(project, sources);
    let mut moved = pins::moves(project, &pins);
    if let Some(first) = moved.first_mut() {
        *first = pins::with_cause(project, sources, first.clone());
    }
    if !moved.is_empty() || (pins == lock.pins() && project.layering == lock.layering) {
        return moved;
    }

    let message = "the source, a layer or a resolution has changed since the lock was written";
    vec![Diagnostic::finding(message).in_file(LOCK).help(RELOCK)]
}

fn of_records(project: &Project, lock: &Lock) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for fix in &project.fixes {
        let problem = match lock.fix(fix.id) {
            Some(locked) if locked.digest == fix.digest => continue,
            Some(_) => "has changed since the lock was written: its digest differs",
            None => "is not in the lock",
        };
        let finding = Diagnostic::finding(format!("{fix} {problem}"));
        findings.push(finding.in_file(&fix.document.file).help(RELOCK));
    }

    for locked in &lock.fixes {
        if project.fix(locked.id).is_err() {
            let message = format!("fix {} is in the lock, and has no record", locked.id);
            findings.push(Diagnostic::finding(message).in_file(LOCK).help(
                "restore it, and `fixstack retire` it to keep its number; or run \
                 `fixstack render` to drop it",
            ));
        }
    }
    findings
}

fn of_combinations(project: &Project, lock: &Lock) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for label in project.combinations().iter().map(features::label) {
        if !lock.bases.contains_key(&label) {
            let message = format!("the stack is not known to apply with features `{label}`");
            let finding = Diagnostic::finding(message)
                .in_file(LOCK)
                .help("run `fixstack apply` with those --features to see why");
            findings.push(finding);
        }
    }
    findings
}

fn of_seals(project: &Project, lock: &Lock) -> Option<Diagnostic> {
    let unknown = if lock.seal == lock.fitting_seal() {
        let files = seals::broken(lock, project);
        if files.is_empty() {
            return None;
        }
        format!(
            "the fixes are not known to fit together in {}",
            listing(files)
        )
    } else {
        "its trees may not be those of its pins".to_owned()
    };
    let message = format!("the lock has been edited, or merged line by line: {unknown}");
    Some(Diagnostic::finding(message).in_file(LOCK).help(RELOCK))
}

fn of_overlays(project: &Project, lock: &Lock) -> Option<Diagnostic> {
    if lock.is_for_copies_of(&project.manifest) {
        return None;
    }
    let locked = lock.overlays.iter().map(|it| &it.declared);
    if locked
        .filter(|it| !it.is_output)
        .eq(&project.manifest.overlays)
    {
        let finding = Diagnostic::finding("the outputs have changed since the lock was written");
        let finding = finding.at(project.document.place("outputs"));
        return Some(finding.help("run `fixstack overlay`"));
    }
    let finding = Diagnostic::finding("the overlays have changed since the lock was written");
    let help = "run `fixstack overlay`; `fixstack import overlay` adopts the files that they have";
    Some(finding.at(project.document.place("overlays")).help(help))
}
