//! Explains why a rebase needs a person, and how to go on.

use super::outcomes::Outcomes;
use crate::diagnostic::{Diagnostic, Place, count};
use crate::engine::rebase::RebaseKind;
use crate::engine::rebase::pass::Pass;
use crate::model::features::{self, Features};
use crate::model::verdict::Outcome;
use crate::output::line::Line;
use crate::output::reports::ConflictReport;
use crate::output::styles;
use crate::project::WORK;
use crate::stack::carry::{Carried, CarriedFix, OpenFile};
use crate::stack::merge::ConflictKind;
use crate::stack::{Item, ItemOutcome};
use crate::text::merge::first_conflict;
use crate::tree::is_inside;

/// One error for each item that a person can settle. `paused` is the command that waits for them,
/// unless this is a dry run.
pub(super) fn findings(
    pass: &Pass,
    outcomes: &Outcomes,
    paused: Option<RebaseKind>,
) -> Vec<Diagnostic> {
    let carried = &pass.shown().carried;
    let mut findings = Vec::new();

    for ItemOutcome { item, outcome } in carried.outcomes() {
        if !outcome.needs_a_person() || outcome == Outcome::Blocked {
            continue;
        }

        let notes = outcomes
            .conflicts_of(&item)
            .iter()
            .map(|conflict| explain(pass, conflict, paused));
        let mut finding = match carried
            .fixes
            .iter()
            .find(|step| Item::Fix(step.fix.id) == item)
        {
            Some(step) => {
                let finding = Diagnostic::finding(format!("{}: {outcome}", step.fix));
                with_problems(finding.notes(notes), step)
            }
            None => Diagnostic::finding(format!("{item}: {outcome}")).notes(notes),
        };
        if let Some(command) = paused {
            finding = in_tree(finding, carried, &item);
            finding = match features_that_merge(pass, &item) {
                Some(other) if outcome == Outcome::Conflict => {
                    for_some_features(finding, pass, other, command)
                }
                _ => {
                    let shown = &pass.shown().features;
                    let is_other = *shown != pass.combinations[0].features;
                    let note = format!("that is with features `{}`", features::label(shown));
                    finding
                        .notes(is_other.then_some(note))
                        .help(remedy(carried, &item, outcome, command))
                }
            };
        }
        findings.push(finding);
    }
    findings
}

/// The last line of a run that waits for a person.
pub(super) fn stopped_line() -> Line {
    Line::styled(styles::BAD, "stopped") + "; no committed file has changed"
}

/// Other features than those shown, with which a fix is carried.
fn features_that_merge<'a>(pass: &'a Pass, item: &Item) -> Option<&'a Features> {
    let is_carried = |fix: &CarriedFix| Item::Fix(fix.fix.id) == *item && fix.outcome.is_carried();
    let mut combinations = pass.combinations.iter();
    let merging = combinations.find(|other| other.carried.fixes.iter().any(is_carried))?;
    Some(&merging.features)
}

/// A resolution beside lines that differ by feature only moves the conflict to the other stack.
fn for_some_features(
    finding: Diagnostic,
    pass: &Pass,
    merging: &Features,
    command: RebaseKind,
) -> Diagnostic {
    let shown = features::label(&pass.shown().features);
    let merging = features::label(merging);
    finding
        .note(format!(
            "that is with features `{shown}`; with `{merging}` it merges, and one patch must serve \
             both"
        ))
        .help(format!(
            "resolve it in .fixstack/tree, clear of the lines that differ by feature, and run \
             `fixstack {command} --continue`; or `--abort`, and give the fix a `when:` or a place \
             before the fix that changes those lines"
        ))
}

/// Points to the item's first conflict in the tree, and to that of each further file.
fn in_tree(finding: Diagnostic, carried: &Carried, item: &Item) -> Diagnostic {
    // Where the patch itself is at fault, the record is the place to look.
    let is_in_conflict = |file: &&OpenFile| {
        let conflict = carried.conflict_in(file);
        file.item == *item
            && file.shown.is_some()
            && conflict.is_some_and(|conflict| conflict.kind != ConflictKind::Patch)
    };
    let mut places = carried.open.iter().filter(is_in_conflict).map(place_of);

    let Some(first) = places.next() else {
        return finding;
    };
    let others = places.map(|place| format!("also at {place}"));
    finding.at(first).notes(others)
}

fn place_of(file: &OpenFile) -> Place {
    let name = format!("{WORK}/tree/{}", file.path);
    let marked = file.shown.as_ref().filter(|_| file.sides.is_some());
    let text = marked.and_then(|entry| entry.blob.bytes().ok());
    match text.and_then(|text| first_conflict(&text)) {
        Some(line) => Place::at(name, line, 1),
        None => Place::file(name),
    }
}

/// Adds what is wrong with a fix's own patch, and points to it.
fn with_problems(mut finding: Diagnostic, carried: &CarriedFix) -> Diagnostic {
    for same in carried.problems.chunk_by(|a, b| a.message == b.message) {
        finding = finding
            .note(same[0].without_subject())
            .notes(same[0].notes.clone());
    }

    let place = carried
        .problems
        .iter()
        .find_map(|problem| problem.place.clone());
    finding.at(place.unwrap_or_else(|| carried.fix.document.place("patch")))
}

fn explain(pass: &Pass, conflict: &ConflictReport, paused: Option<RebaseKind>) -> String {
    // Only in a bump is the other side upstream's doing.
    let is_bump = matches!(paused, None | Some(RebaseKind::Bump));
    let mut left_out = pass.left_out.iter().map(|submodule| &submodule.path);
    let is_left_out = left_out.any(|submodule| is_inside(&conflict.path, submodule));
    let what = match conflict.kind {
        ConflictKind::DeletedUpstream if is_left_out => {
            "it is in a submodule that the tree leaves out"
        }
        ConflictKind::Content => &format!("{} in conflict", count(conflict.hunks, "hunk")),
        ConflictKind::BothAdded => "both sides added it",
        ConflictKind::DeletedUpstream if is_bump => "upstream deleted it",
        ConflictKind::DeletedUpstream => "the stack below this fix has no such file",
        ConflictKind::DeletedLocally if is_bump => "we delete it, and upstream changed it",
        ConflictKind::DeletedLocally => "this fix deletes it, and the stack below has changed it",
        ConflictKind::Unmergeable => "both sides changed its mode, link or binary content",
        ConflictKind::FileAndFolder => "one side has a file where the other has a folder",
        ConflictKind::Renamed => "one side renamed it, and the other renamed or deleted it",
        ConflictKind::FolderSplit => "it is new, and the other side has split or moved its folder",
        ConflictKind::Patch => "the patch does not apply",
    };
    let mut text = format!("{}: {what}", conflict.path);

    if let Some(id) = &conflict.caused_by
        && let Some(commit) = pass.histories.iter().find_map(|history| history.commit(id))
    {
        text += &format!(", since {} \"{}\"", commit.id.short(), commit.subject);
    }
    text
}

fn remedy(carried: &Carried, item: &Item, outcome: Outcome, command: RebaseKind) -> String {
    let name = item.argument();
    let open: Vec<_> = carried
        .open
        .iter()
        .filter(|file| file.item == *item)
        .collect();
    let go_on = format!("fixstack {command} --continue");

    let mut fixes = carried.fixes.iter();
    let own = fixes.find(|it| Item::Fix(it.fix.id) == *item);

    if outcome == Outcome::Review && own.is_some_and(|it| it.fix.is_retired()) {
        format!(
            "to apply it again, take `retired:` out of its record, and run `{go_on}`; \
             `--accept {name}` leaves it out"
        )
    } else if outcome == Outcome::Review && own.is_some_and(|it| it.merged.delta.is_empty()) {
        format!(
            "if the pin needs it no more, `{go_on} --accept {name}` retires it; otherwise make its \
             change in the tree, and run `fixstack capture {name}`"
        )
    } else if outcome == Outcome::Review {
        format!(
            "if the fix is still right, run `{go_on} --accept {name}`; otherwise edit its record \
             or the tree"
        )
    } else if open.is_empty() {
        "it shares a file with an earlier item: settle that first".to_owned()
    } else if outcome == Outcome::Gone && command == RebaseKind::Pick {
        format!(
            "run `fixstack pick --abort`, and pick what adds the file first; or leave this one out \
             with `{go_on} --accept {name}`"
        )
    } else if outcome == Outcome::Gone {
        format!("run `fixstack retire {name}`, or point the record at the new code; then `{go_on}`")
    } else if open.iter().any(|file| file.sides.is_some()) {
        format!("edit the conflict markers in .fixstack/tree, then run `{go_on}`")
    } else {
        // A picked fix has no record yet.
        let places = match command {
            RebaseKind::Pick => ".fixstack/tree",
            _ => "the record or .fixstack/tree",
        };
        format!("edit {places}, then run `{go_on}`; `--accept {name}` takes the tree as it is")
    }
}
