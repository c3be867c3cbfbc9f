//! Reports as people read them.

use std::collections::BTreeMap;
use std::path::Path;

use super::args::Command;
use crate::diagnostic::{Diagnostic, count, listing};
use crate::model::scalars;
use crate::model::verdict::{Outcome, Proof, Verdict};
use crate::ops::bump::BumpDetail;
use crate::ops::export::ExportDetail;
use crate::ops::forecast::ForecastDetail;
use crate::ops::import::ImportDetail;
use crate::ops::read::StatusDetail;
use crate::ops::report::{Detail, FixReport, Report};
use crate::stack::attribute::Basis;
use crate::sys::fs;
use crate::tree::short;

pub fn describe(command: &Command, report: &Report) -> String {
    let lines = match (&report.detail, command) {
        (Some(Detail::Text(text)), _) => return text.clone(),
        (Some(Detail::Show(show)), Command::Show { hunks: true, .. }) => show
            .hunks
            .iter()
            .map(|hunk| format!("hunk {}: {} {}", hunk.number, hunk.path, hunk.text))
            .collect(),
        (Some(Detail::Show(show)), _) => {
            return format!(
                "# {}\n{}\n{}",
                show.file,
                show.record,
                show.diff.as_deref().unwrap_or_default()
            );
        }
        (Some(Detail::Blame(blame)), _) => table(blame.lines.iter().map(|line| {
            vec![
                line.owner.clone(),
                format!("{:>5}", line.line),
                line.text.clone(),
            ]
        })),
        (Some(Detail::Status(status)), _) => status_lines(status, report),
        (Some(Detail::Run(run)), _) => [
            tree_line(report),
            results(report, &|fix| run.selected.contains(&fix.id), run.proved),
        ]
        .concat(),
        (Some(Detail::Bump(bump)), _) => bump_lines(bump, report),
        (Some(Detail::Forecast(forecast)), _) => forecast_lines(forecast),
        (Some(Detail::Export(export)), _) => export_lines(export),
        (Some(Detail::Import(import)), _) => import_lines(import),
        (Some(Detail::Demo(demo)), _) if report.ok => {
            vec![format!(
                "The project is in {}: read LOCAL_FIXES.md, fixes/ and packages/ there.",
                demo.folder
            )]
        }
        (Some(Detail::Message(message)), _) => vec![message.clone()],
        (None, Command::List) if report.ok && report.fixes.is_empty() => {
            vec!["no fixes yet: `fixstack new TITLE` begins one".to_owned()]
        }
        (None, Command::List) => table(report.fixes.iter().map(|fix| {
            let status = if fix.outcome == Some(Outcome::Retired) {
                "retired".to_owned()
            } else {
                fix.status.to_string()
            };
            vec![
                format!("{:>3}", fix.id),
                status,
                count(fix.files.len(), "file"),
                count(fix.tests.len(), "test"),
                fix.title.clone(),
            ]
        })),
        (None, Command::Apply(_)) if report.ok => tree_line(report),
        _ => Vec::new(),
    };
    let updated =
        (!report.updated.is_empty()).then(|| format!("updated {}", listing(&report.updated)));
    lines
        .into_iter()
        .chain(updated)
        .map(|line| printable(line.trim_end()) + "\n")
        .collect()
}

/// A record's text must not drive the terminal.
fn printable(text: &str) -> String {
    text.replace(
        |c: char| c.is_control() && c != '\n' && c != '\t',
        "\u{fffd}",
    )
}

fn table(rows: impl Iterator<Item = Vec<String>>) -> Vec<String> {
    let rows: Vec<Vec<String>> = rows.collect();
    let width = |column: usize| {
        rows.iter()
            .filter(|row| row.len() > column + 1)
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0))
        .map(width)
        .collect();
    rows.iter()
        .map(|row| {
            row.iter()
                .zip(&widths)
                .map(|(cell, width)| format!("{cell:width$}"))
                .collect::<Vec<_>>()
                .join("  ")
        })
        .collect()
}

/// "2 clean, 1 moved".
fn tally<T: Ord + std::fmt::Display>(values: impl Iterator<Item = T>) -> String {
    let mut counts: BTreeMap<T, usize> = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    if counts.is_empty() {
        "none".to_owned()
    } else {
        listing(
            counts
                .iter()
                .map(|(value, count)| format!("{count} {value}")),
        )
    }
}

fn tree_line(report: &Report) -> Vec<String> {
    let applied = report
        .fixes
        .iter()
        .filter(|fix| fix.outcome.is_some_and(Outcome::is_carried))
        .count();
    let layers = if report.layers.is_empty() {
        String::new()
    } else {
        format!("{} and ", count(report.layers.len(), "layer"))
    };
    let changes = format!(
        "{} written, {} removed",
        count(report.written.len(), "file"),
        report.removed.len()
    );
    let place = |path: &str| fs::relative(&fs::absolute(Path::new(".")), Path::new(path));
    report
        .tree
        .iter()
        .map(|tree| {
            format!(
                "applied {layers}{} to {}: {changes}",
                count(applied, "fix"),
                place(&tree.path)
            )
        })
        .collect()
}

fn results(
    report: &Report,
    is_selected: &dyn Fn(&FixReport) -> bool,
    has_proofs: bool,
) -> Vec<String> {
    let because = |reason: &Option<String>| {
        reason
            .as_ref()
            .map_or(String::new(), |reason| format!(": {reason}"))
    };
    let mut lines = vec![format!(
        "build {}{}",
        report.build.result,
        because(&report.build.reason)
    )];
    lines.extend(
        report
            .build
            .steps
            .iter()
            .filter(|step| step.result == Verdict::Passed && step.reason.is_some())
            .map(|step| format!("    {}{}", step.name, because(&step.reason))),
    );
    let fixes = || report.fixes.iter().filter(|fix| is_selected(fix));
    for fix in fixes().filter(|fix| !fix.tests.is_empty()) {
        lines.push(format!(
            "fix {} ({}){}",
            fix.id,
            fix.slug,
            if fix.outcome == Some(Outcome::Retired) {
                ", retired"
            } else {
                ""
            }
        ));
        for test in &fix.tests {
            let note = if test.reused {
                ": reused, nothing has changed".to_owned()
            } else {
                because(&test.reason)
            };
            lines.push(format!(
                "    {:9}  {:6}  {}{note}",
                test.result, test.level, test.name
            ));
        }
        let proof = &fix.proof;
        if has_proofs && fix.outcome != Some(Outcome::Retired) {
            let level = proof
                .proof_level
                .filter(|_| proof.proof == Proof::Proven)
                .map_or(String::new(), |level| format!(" at {level} level"));
            let with = (!proof.taken_out_with.is_empty())
                .then(|| format!(" (taken out with fix {})", listing(&proof.taken_out_with)));
            lines.push(format!(
                "    proof: {}{level}{}{}",
                proof.proof,
                with.unwrap_or_default(),
                because(&proof.proof_reason)
            ));
        }
    }
    let untested = fixes().filter(|fix| fix.tests.is_empty()).count();
    let untested = if untested > 0 {
        format!("; {} untested", count(untested, "fix"))
    } else {
        String::new()
    };
    lines.push(format!(
        "tests: {}{untested}",
        tally(fixes().flat_map(|fix| &fix.tests).map(|test| test.result))
    ));
    if has_proofs {
        lines.push(format!(
            "proofs: {}",
            tally(
                fixes()
                    .filter(|fix| fix.outcome != Some(Outcome::Retired))
                    .map(|fix| fix.proof.proof)
            )
        ));
    }
    lines
}

fn bump_lines(bump: &BumpDetail, report: &Report) -> Vec<String> {
    let dated = |pin: &str, date: &Option<String>| {
        date.as_ref()
            .map_or(pin.to_owned(), |date| format!("{} ({date})", short(pin)))
    };
    let commits = |number: Option<usize>| {
        number.map_or(String::new(), |number| {
            format!(", {}", count(number, "new commit"))
        })
    };
    let mut lines: Vec<String> = bump
        .moves
        .iter()
        .map(|own| {
            format!(
                "{}: {} -> {}{}",
                own.name,
                dated(&own.from, &own.from_date),
                dated(&own.to, &own.to_date),
                commits(own.commits)
            )
        })
        .collect();
    let word = |outcome: Option<Outcome>| {
        outcome
            .map(|outcome| outcome.to_string())
            .unwrap_or_default()
    };
    let is_news = |outcome: Option<Outcome>| {
        bump.amended.is_none() && report.fixes.len() <= 40 || outcome > Some(Outcome::Moved)
    };
    let layers = report
        .layers
        .iter()
        .filter(|layer| is_news(layer.outcome))
        .map(|layer| {
            vec![
                format!("  layer {}", layer.name),
                word(layer.outcome),
                String::new(),
            ]
        });
    let fixes = report.fixes.iter().filter(|fix| {
        is_news(fix.outcome)
            && bump.amended != Some(fix.id)
            && fix.outcome != Some(Outcome::Retired)
    });
    lines.extend(table(layers.chain(fixes.map(|fix| {
        vec![
            format!("  fix {} ({})", fix.id, fix.slug),
            word(fix.outcome),
            fix.reason.clone().unwrap_or_default(),
        ]
    }))));
    if !report.build.steps.is_empty()
        || report
            .fixes
            .iter()
            .flat_map(|fix| &fix.tests)
            .any(|test| test.digest.is_some())
    {
        lines.extend(results(report, &|_| true, true));
    }
    let state = if bump.verified {
        "merged and verified"
    } else {
        "merged, not verified"
    };
    lines.push(match bump.amended {
        _ if !bump.merged && bump.dry_run => "the bump would stop; nothing was changed".to_owned(),
        _ if !bump.merged => "stopped; no committed file has changed".to_owned(),
        Some(id) if bump.finished => format!(
            "captured into fix {id}: {}",
            listing(
                report
                    .fixes
                    .iter()
                    .filter(|fix| fix.id == id)
                    .flat_map(|fix| &fix.files)
            )
        ),
        Some(_) => {
            "not captured yet; your edits are kept, and `fixstack capture` goes on".to_owned()
        }
        _ if bump.finished && bump.moves.is_empty() => {
            "no pin has moved: name a revision, or change the pin in the manifest".to_owned()
        }
        _ if bump.finished => format!(
            "{state}: {}",
            tally(report.fixes.iter().filter_map(|fix| fix.outcome))
        ),
        _ => format!("{state}; no committed file has changed"),
    });
    lines.extend(
        bump.report
            .iter()
            .map(|file| format!("the report is in {file}")),
    );
    lines
}

fn forecast_lines(forecast: &ForecastDetail) -> Vec<String> {
    let mut lines = vec![format!(
        "{} from {} to {}",
        count(forecast.commits, "commit"),
        short(&forecast.from),
        short(&forecast.to)
    )];
    lines.extend(table(forecast.events.iter().map(|event| {
        let commit = &event.commit;
        vec![
            format!("  {}", event.item),
            event.outcome.to_string(),
            format!(
                "at {} (+{}, {})",
                short(&commit.id),
                event.distance,
                commit.date
            ),
            commit.subject.clone(),
        ]
    })));
    lines.push(match forecast.clean_commits {
        clean if clean == forecast.commits => {
            format!("a bump to {} would not stop", short(&forecast.to))
        }
        clean => format!(
            "the furthest clean pin is {} (+{clean})",
            forecast.last_clean
        ),
    });
    lines
}

fn export_lines(export: &ExportDetail) -> Vec<String> {
    let after = |needs: &[u32]| {
        if needs.is_empty() {
            String::new()
        } else {
            format!(", after fix {}", listing(needs))
        }
    };
    let mut lines = table(export.packages.iter().map(|package| {
        vec![
            format!("  {}", package.name),
            format!("for {}{}", package.target, after(&package.needs)),
        ]
    }));
    lines.extend(
        export
            .left_out
            .iter()
            .map(|fix| format!("  fix {} stays. {}", fix.id, fix.reason)),
    );
    lines.push(format!(
        "wrote {} to {}",
        count(export.packages.len(), "package"),
        export.folder
    ));
    lines
}

fn import_lines(import: &ImportDetail) -> Vec<String> {
    if import.imported.is_empty() && import.resolutions.is_empty() {
        return vec!["nothing to import: the project has it all already".to_owned()];
    }
    let statuses = listing(
        import
            .statuses
            .iter()
            .map(|(status, count)| format!("{count} {status}")),
    );
    let mut lines = vec![
        format!(
            "imported {}: {statuses}",
            count(import.imported.len(), "record")
        )
        .trim_end_matches(": ")
        .to_owned(),
    ];
    if !import.hunks.is_empty() {
        let basis = |basis: Option<Basis>| {
            basis.map_or("unattributed".to_owned(), |basis| {
                format!("by {}", scalars::word(&basis))
            })
        };
        lines.push(format!(
            "hunks: {}",
            tally(import.hunks.iter().map(|hunk| basis(hunk.basis)))
        ));
    }
    lines.extend(
        (!import.resolutions.is_empty())
            .then(|| format!("conflict resolutions: {}", listing(&import.resolutions))),
    );
    lines.extend(
        (!import.without_changes.is_empty())
            .then(|| format!("without a patch: fix {}", listing(&import.without_changes))),
    );
    lines
}

fn status_lines(status: &StatusDetail, report: &Report) -> Vec<String> {
    let tree = match status.tree {
        "missing" | "outdated" => format!("{}: run `fixstack apply`", status.tree),
        "stopped" => {
            "a bump has stopped: finish it with `fixstack bump --continue`, or drop it with `--abort`".to_owned()
        }
        other => other.to_owned(),
    };
    let live = report.fixes.iter().map(|fix| {
        if fix.outcome == Some(Outcome::Retired) {
            "retired".to_owned()
        } else {
            fix.status.to_string()
        }
    });
    let mut lines = [
        vec![status.name.clone()],
        status.pins.clone(),
        vec![format!("fixes: {}", tally(live)), format!("tree: {tree}")],
    ]
    .concat();
    lines.extend(
        status
            .editing
            .map(|id| format!("`fixstack capture` writes to fix {id}")),
    );
    lines.extend(
        status
            .waiting
            .iter()
            .map(|item| format!("  waiting: {item}")),
    );
    lines.extend(
        status
            .hand_edits
            .iter()
            .map(|path| format!("  edited: {path}")),
    );
    lines.extend(status.new_files.iter().map(|path| format!("  new: {path}")));
    lines.extend(
        status
            .stale
            .iter()
            .map(|finding| format!("  stale: {finding}")),
    );
    lines
}

fn each_problem(report: &Report) -> impl Iterator<Item = (&'static str, &Diagnostic)> {
    report
        .warnings
        .iter()
        .map(|warning| ("warning", warning))
        .chain(report.errors.iter().map(|error| ("error", error)))
}

pub fn problems(report: &Report) -> String {
    each_problem(report)
        .map(|(level, problem)| printable(&format!("{level}: {problem}\n")))
        .collect()
}

/// GitHub wants each file's path from the checkout's root, which is where a workflow runs.
pub fn annotations(report: &Report, project: &Path, checkout: &Path) -> String {
    let escape = |text: &str| {
        text.replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A")
    };
    let line = |(level, problem): (&str, &Diagnostic)| {
        let place = problem.place.as_ref().map_or(String::new(), |place| {
            let file = escape(&fs::relative(checkout, &project.join(&place.file)))
                .replace(':', "%3A")
                .replace(',', "%2C");
            format!(
                " file={file},line={},col={}",
                place.line.unwrap_or(1),
                place.column.unwrap_or(1)
            )
        });
        let text: Vec<&str> = [&problem.message]
            .into_iter()
            .chain(&problem.notes)
            .chain(&problem.help)
            .map(String::as_str)
            .collect();
        format!("::{level}{place}::{}\n", escape(&text.join("\n")))
    };
    each_problem(report).map(line).collect()
}
