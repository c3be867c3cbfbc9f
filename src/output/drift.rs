//! Findings of drift, as JSON and as text.

use itertools::Itertools;
use serde::Serialize;

use super::line::Line;
use super::styles;
use crate::diagnostic::Result;
use crate::diagnostic::{Diagnostic, Place, count, listing};
use crate::drift::{DriftKind, Finding, OwnLine};
use crate::model::CommitId;
use crate::model::evidence::DRIFT_FILE;
use crate::project::Project;
use crate::tree::TreePath;

/// How many findings another command shows, before it refers to `drift`.
const MOST_IN_SUMMARY: usize = 10;

/// An item of `drift[]`: a finding at one of its lines. Programs rely on these fields.
#[derive(Serialize)]
pub struct DriftEntry<'a> {
    kind: DriftKind,
    commit: Option<&'a CommitId>,
    subject: Option<&'a str>,
    symbol: &'a str,
    path: &'a TreePath,
    line: usize,
    /// `layer NAME` or `fix N`.
    owner: Option<String>,
    upstream_path: &'a TreePath,
    old: Option<&'a str>,
    new: Option<&'a str>,
    /// What an unported commit did to upstream's file. Only `drift` has the field.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hunks: Option<&'a str>,
}

pub fn entries(finding: &Finding) -> impl Iterator<Item = DriftEntry<'_>> {
    finding
        .lines
        .iter()
        .map(|OwnLine { line, owner }| DriftEntry {
            kind: finding.kind,
            commit: finding.commit.as_ref(),
            subject: finding.subject.as_deref(),
            symbol: &finding.symbol,
            path: &finding.path,
            line: *line,
            owner: owner.as_ref().map(ToString::to_string),
            upstream_path: &finding.upstream_path,
            old: finding.old.as_deref(),
            new: finding.new.as_deref(),
            hunks: None,
        })
}

/// The findings about declarations and headers, and those about commits to port, by commit.
fn split(findings: &[Finding]) -> (Vec<&Finding>, Vec<Vec<&Finding>>) {
    let (unported, breaks): (Vec<&Finding>, Vec<&Finding>) = findings
        .iter()
        .partition(|it| it.kind == DriftKind::Unported);
    let commits = unported.iter().map(|it| &it.commit).unique();
    let commits = commits.map(|commit| {
        let twins = unported.iter().filter(|it| it.commit == *commit);
        twins.copied().collect()
    });
    (breaks, commits.collect())
}

/// Such as "5 findings, and 17 commits to port".
pub fn totals(findings: &[Finding]) -> String {
    let (breaks, commits) = split(findings);
    let to_port = format!("{} to port", count(commits.len(), "commit"));
    match (breaks.len(), commits.len()) {
        (0, _) => to_port,
        (open, 0) => count(open, "finding"),
        (open, _) => format!("{}, and {to_port}", count(open, "finding")),
    }
}

/// What another command leads with: a line for each finding, and one for all commits to port.
pub fn summary(findings: &[Finding], command: &str) -> Vec<Line> {
    if findings.is_empty() {
        return Vec::new();
    }
    let (breaks, commits) = split(findings);
    let heading = Line::styled(styles::DOUBTFUL, "drift") + format!(": {}; see ", totals(findings));
    let mut lines = vec![heading + Line::styled(styles::LITERAL, format!("`{command}`"))];

    for finding in breaks.iter().take(MOST_IN_SUMMARY) {
        let mut line = Line::from("  ") + kind(finding) + " " + place(finding);
        line += format!(": {}", finding.symbol);
        if let Some(commit) = &finding.commit {
            line += Line::from(", by ") + Line::commit(commit.short());
        }
        lines.push(line);
    }
    if breaks.len() > MOST_IN_SUMMARY {
        lines.push(format!("  and {} more", breaks.len() - MOST_IN_SUMMARY).into());
    }
    if let Some(first) = commits.first() {
        let ids = commits.iter().filter_map(|it| it[0].commit.as_ref());
        lines.push(Line::from("  ") + kind(first[0]) + " " + listing(ids.map(CommitId::short)));
    }
    lines
}

/// All that is known of each finding. `hunks_of` gives those of an unported one, if they are wanted.
pub fn details<'a>(
    findings: &'a [Finding],
    hunks_of: impl Fn(&Finding) -> Option<&'a str>,
) -> Vec<Line> {
    let (breaks, commits) = split(findings);
    let mut lines = Vec::new();
    for finding in breaks {
        lines.push(kind(finding) + " " + Line::styled(styles::STRONG, &finding.symbol));
        let owners = finding.lines.iter().filter_map(|it| it.owner.as_ref());
        let owners = listing(owners.sorted().dedup());
        let preposition = if finding.kind == DriftKind::Undefined {
            "near"
        } else {
            "  at"
        };
        lines.push(
            Line::from(format!("  {preposition} ")) + place(finding) + format!(" ({owners})"),
        );
        lines.extend(
            finding
                .commit
                .as_ref()
                .map(|_| Line::from("    by ") + commit(finding)),
        );
        if let Some(old) = &finding.old {
            lines.push(Line::from("   was ") + Line::styled(styles::REMOVED, old));
        }
        if let Some(new) = &finding.new {
            lines.push(Line::from("   now ") + Line::styled(styles::ADDED, new));
        }
        lines.push(Line::default());
    }

    for twins in commits {
        lines.push(kind(twins[0]) + " " + commit(twins[0]));
        for finding in twins {
            lines.push(Line::from(format!("  {} → ", finding.upstream_path)) + place(finding));
            let hunks = hunks_of(finding).unwrap_or_default().lines();
            let hunks = hunks.skip_while(|line| !line.starts_with("@@"));
            lines.extend(
                hunks.map(|it| Line::from("    ") + Line::styled(styles::of_hunk_line(it), it)),
            );
        }
        lines.push(Line::default());
    }
    lines
}

/// A warning for each finding, and one for all commits to port.
pub fn warnings(findings: &[Finding]) -> Vec<Diagnostic> {
    let (breaks, commits) = split(findings);
    let mut warnings = Vec::new();
    for finding in breaks {
        let message = match finding.kind {
            DriftKind::Undefined => format!("nothing of ours defines `{}`", finding.symbol),
            kind => format!("upstream has {kind} `{}`, which we use", finding.symbol),
        };
        let place = Place {
            file: finding.path.to_string(),
            line: finding.lines.first().map(|it| it.line),
            column: None,
        };
        let cause = finding
            .commit
            .as_ref()
            .map(|_| format!("by {}", commit(finding)));
        let warning = Diagnostic::finding(message).in_tree().at(place);
        warnings.push(warning.notes(cause).help(BREAK_HELP));
    }

    if !commits.is_empty() {
        let ids = commits.iter().filter_map(|it| it[0].commit.as_ref());
        let message = format!("not ported yet: {}", listing(ids.map(CommitId::short)));
        warnings.push(Diagnostic::finding(message).help(PORT_HELP));
    }
    warnings
}

/// A warning if nobody has looked at a layer that is behind the pin.
pub fn unsearched(project: &Project) -> Result<Option<Diagnostic>> {
    let Some(lock) = &project.lock else {
        return Ok(None);
    };
    let warning = Diagnostic::finding("a layer is behind the pin, and its drift is not known")
        .in_file(DRIFT_FILE)
        .help("run `fixstack render` and commit the file; `fixstack drift` says what hinders that");
    Ok(project.lacks_drift(&lock.pins())?.then_some(warning))
}

/// The error of a command that fails on open findings, if there are any.
pub fn error(findings: &[Finding]) -> Option<Diagnostic> {
    let (breaks, commits) = split(findings);
    let help = match (breaks.is_empty(), commits.is_empty()) {
        (true, true) => return None,
        (false, true) => BREAK_HELP.to_owned(),
        (true, false) => PORT_HELP.to_owned(),
        (false, false) => format!("for a finding, {BREAK_HELP}. For a commit, {PORT_HELP}"),
    };
    Some(Diagnostic::finding(format!("drift is open: {}", totals(findings))).help(help))
}

const BREAK_HELP: &str = "write a fix for it, or record a build that passes with `fixstack verify \
    --record`, or give the reason why it needs none under `harmless-drift` in the manifest";
const PORT_HELP: &str = "`fixstack pick COMMIT` carries it to the twins, once the pin has it; or \
    give the reason why not under the layer's `not-ported`";

fn kind(finding: &Finding) -> Line {
    Line::styled(styles::DOUBTFUL, finding.kind).padded("undefined".len())
}

fn place(finding: &Finding) -> String {
    let numbers = finding.lines.iter().map(|it| it.line);
    format!("{}:{}", finding.path, listing(numbers))
}

fn commit(finding: &Finding) -> Line {
    let id = finding.commit.as_ref().map(CommitId::short);
    Line::commit(id.unwrap_or_default()) + " " + finding.subject.as_deref().unwrap_or_default()
}
