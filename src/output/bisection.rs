//! What a bisection has found, as JSON and in words.

use itertools::Itertools;
use serde::Serialize;

use super::{Line, Output};
use crate::diagnostic::{Diagnostic, count};
use crate::history::bisect::bisection::{Bisection, PointVisit};
use crate::history::bisect::points::BisectPoint;
use crate::history::bisect::search::PointState;
use crate::model::{CommitId, FixId};

/// A longer run of candidates that were skipped for one reason is given by its ends.
const MOST_LISTED_SINGLY: usize = 5;

/// The `bisect` field of the JSON.
#[derive(Serialize)]
struct BisectDetail<'a> {
    result: BisectResult,
    /// The first bad point. Its fields are null unless that has been found.
    #[serde(flatten)]
    culprit: PointView<'a>,
    /// The points that may be the first bad one, oldest first.
    candidates: Vec<PointView<'a>>,
    tried: Vec<VisitView<'a>>,
    builds: usize,
    logs: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum BisectResult {
    Found,
    FailsAtPin,
    NothingFails,
    /// Skipped points hide the answer.
    Inconclusive,
    GivenUp,
}

/// For the bare pin, every field is null.
#[derive(Default, Serialize)]
struct PointView<'a> {
    fix: Option<FixId>,
    layer: Option<&'a str>,
    commit: Option<&'a CommitId>,
    /// A fix's title, or a commit's subject.
    subject: Option<String>,
}

#[derive(Serialize)]
struct VisitView<'a> {
    #[serde(flatten)]
    point: PointView<'a>,
    verdict: &'static str,
    reason: Option<&'a str>,
    notes: &'a [String],
    log: Option<&'a str>,
}

/// Adds the result to `output`. It is an error unless one layer, fix or commit is named.
pub fn describe(output: Output, bisection: &Bisection<'_>, logs: String) -> Output {
    let points = bisection.points();
    let candidates = bisection.search.candidates();
    let bad = bisection.search.bad().and_then(|at| bisection.visit_of(at));

    let mut culprit = PointView::default();
    let mut lines = Vec::new();
    let (result, error) = match (&bisection.obstacle, bad) {
        (Some(obstacle), _) => (BisectResult::GivenUp, Some(obstacle.clone())),
        (None, Some(bad)) if bad.point == 0 => {
            (BisectResult::FailsAtPin, Some(fails_at_pin(bisection, bad)))
        }
        (None, Some(bad)) if candidates.len() == 1 => {
            culprit = PointView::new(&points[bad.point]);
            lines = found(bisection, bad);
            (BisectResult::Found, None)
        }
        (None, None) if candidates.is_empty() => {
            (BisectResult::NothingFails, Some(nothing_fails(bisection)))
        }
        (None, _) => {
            let error = inconclusive(bisection, &candidates);
            (BisectResult::Inconclusive, Some(error))
        }
    };
    let builds = bisection.builds();
    lines.push(format!("{}; the logs are in {logs}", count(builds, "build")).into());

    let view = |point: &usize| PointView::new(&points[*point]);
    let visits = bisection.visits.iter();
    let detail = BisectDetail {
        result,
        culprit,
        candidates: candidates.iter().map(view).collect(),
        tried: visits.map(|visit| VisitView::new(visit, points)).collect(),
        builds,
        logs,
    };
    output
        .with_detail("bisect", &detail)
        .with_errors(error)
        .with_lines(lines)
}

fn found(bisection: &Bisection<'_>, bad: &PointVisit) -> Vec<Line> {
    let point = &bisection.points()[bad.point];

    let mut details: Vec<Line> = Vec::new();
    match point {
        BisectPoint::Fix(fix) => {
            details.push(format!("{}: {}", fix.document.file, fix.title()).into())
        }
        BisectPoint::Layer(_) => details.push("that is before any fix is applied".into()),
        _ => {}
    }
    if let Some(commit) = point.commit() {
        details.push(
            Line::from("commit ") + Line::commit(&commit.id) + format!(" of {}", commit.date),
        );
    }
    details.extend(bad.notes.iter().map(|note| format!("there, {note}").into()));
    details.extend(failure(bad));

    let mut lines = vec![format!("the command first fails at {point}").into()];
    lines.extend(details.into_iter().map(|detail| Line::from("  ") + detail));
    lines
}

/// How the command failed at a point.
fn failure(bad: &PointVisit) -> Vec<Line> {
    let Some(probe) = &bad.probe else {
        return Vec::new();
    };
    let reason = probe.reason.as_deref().unwrap_or_default();
    let log = probe.log.as_deref().unwrap_or_default();

    let mut lines = vec![format!("{reason}: {log}").into()];
    lines.extend(probe.output.iter().map(|line| Line::quote(line)));
    lines
}

fn fails_at_pin(bisection: &Bisection<'_>, bad: &PointVisit) -> Diagnostic {
    let point = &bisection.points()[0];
    let help = match point {
        BisectPoint::BarePin => "no layer or fix is to blame: check the command, or look upstream",
        BisectPoint::MergeBase(_) => {
            "the revision does not descend from the pin, and may lack a commit of the pin's branch"
        }
        _ => "leave out --to to search the fixes",
    };
    Diagnostic::finding(format!("the command fails already at {point}"))
        .notes(failure(bad).iter().map(Line::to_string))
        .help(help)
}

fn nothing_fails(bisection: &Bisection<'_>) -> Diagnostic {
    let points = bisection.points();
    let message = match &points[points.len() - 1] {
        last @ BisectPoint::Commit(_) => format!("nothing fails: the command passes at {last}"),
        _ => "nothing fails: the command passes on the whole stack".to_owned(),
    };
    Diagnostic::finding(message).help(
        "check that it exits with a failure on the defect; if the build can miss a change, add \
         --fresh",
    )
}

fn inconclusive(bisection: &Bisection<'_>, candidates: &[usize]) -> Diagnostic {
    let message = if bisection.search.bad().is_some() {
        let candidates = count(candidates.len(), "candidate");
        format!("skips hide the first failure, which is at one of {candidates}")
    } else {
        let skipped = candidates.len();
        format!("the command was not seen to fail, and the last {skipped} could not be tried")
    };

    let visits = candidates.iter().filter_map(|at| bisection.visit_of(*at));
    let visits: Vec<&PointVisit> = visits.collect();
    let mut notes = Vec::new();
    for run in visits.chunk_by(|one, next| one.skip_reason() == next.skip_reason()) {
        notes.extend(describe_run(bisection, run));
    }

    let mut helps = Vec::new();
    if let Some(conflict) = visits.iter().find(|at| at.state == PointState::Conflict) {
        let commit = bisection.points()[conflict.point].label();
        helps.push(format!(
            "bump to {commit}, resolve the conflict, and bisect on from there"
        ));
    }
    if visits.iter().any(|at| at.state == PointState::Skipped) {
        helps.push("get the skipped trees to build and run, with another --build or CMD".into());
    }
    Diagnostic::finding(message)
        .notes(notes)
        .help(helps.iter().join("; or "))
}

/// The lines for successive candidates that were skipped for one reason, or for the bad one.
fn describe_run(bisection: &Bisection<'_>, run: &[&PointVisit]) -> Vec<String> {
    let line = |visit: &&PointVisit| {
        let reason = visit.skip_reason().unwrap_or("the command fails");
        format!("{}: {reason}", bisection.points()[visit.point])
    };
    match run {
        [first, between @ .., last] if run.len() > MOST_LISTED_SINGLY => vec![
            line(first),
            format!("... {} more, likewise", between.len()),
            line(last),
        ],
        _ => run.iter().map(line).collect(),
    }
}

impl<'a> PointView<'a> {
    fn new(point: &'a BisectPoint) -> Self {
        let mut view = Self::default();
        if let BisectPoint::Layer(name) = point {
            view.layer = Some(name);
        } else if let BisectPoint::Fix(fix) = point {
            view.fix = Some(fix.id);
            view.subject = Some(fix.title());
        } else if let Some(commit) = point.commit() {
            view.commit = Some(&commit.id);
            view.subject = Some(commit.subject.clone());
        }
        view
    }
}

impl<'a> VisitView<'a> {
    fn new(visit: &'a PointVisit, points: &'a [BisectPoint]) -> Self {
        Self {
            point: PointView::new(&points[visit.point]),
            verdict: visit.verdict(),
            reason: visit.reason.as_deref(),
            notes: &visit.notes,
            log: visit.probe.as_ref().and_then(|probe| probe.log.as_deref()),
        }
    }
}
