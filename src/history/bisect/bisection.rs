//! Tries the points that the search chooses, until it has an answer or can get none.

use std::collections::BTreeMap;

use super::points::{BisectHistory, BisectPoint, PointTree};
use super::search::{CulpritSearch, PointState};
use crate::diagnostic::{Diagnostic, Result, count};
use crate::sys::progress::Progress;
use crate::text::lines::printable;
use crate::tree::Digest;
use crate::verify::probe::{Probe, ProbeCommand, ProbeFolder, ProbeResult};

pub struct Bisection<'a> {
    history: &'a dyn BisectHistory,
    progress: &'a dyn Progress,
    pub search: CulpritSearch,
    /// The points that were tried, in that order.
    pub visits: Vec<PointVisit>,
    /// The result for each tree that was built. Several points may have one tree.
    probes: BTreeMap<Digest, Probe>,
    /// Why the search was given up, if it was.
    pub obstacle: Option<Diagnostic>,
}

pub struct PointVisit {
    pub point: usize,
    pub state: PointState,
    /// The reason for any state but `Good`.
    pub reason: Option<String>,
    /// What has become of the stack there.
    pub notes: Vec<String>,
    /// There is none after a conflict.
    pub probe: Option<Probe>,
}

impl<'a> Bisection<'a> {
    pub fn new(history: &'a dyn BisectHistory, progress: &'a dyn Progress) -> Self {
        Self {
            history,
            progress,
            search: CulpritSearch::new(history.parents(), history.home()),
            visits: Vec::new(),
            probes: BTreeMap::new(),
            obstacle: None,
        }
    }

    pub fn points(&self) -> &[BisectPoint] {
        self.history.points()
    }

    pub fn builds(&self) -> usize {
        self.probes.len()
    }

    pub fn visit_of(&self, point: usize) -> Option<&PointVisit> {
        self.visits.iter().find(|visit| visit.point == point)
    }

    pub fn run(&mut self, folder: &ProbeFolder<'_>, command: &ProbeCommand<'_>) -> Result<()> {
        let progress = self.progress;
        while self.obstacle.is_none() {
            let choices = self.search.choices();
            if choices.is_empty() {
                break;
            }

            let left = count(self.search.candidates().len(), "candidate");
            for point in choices {
                let task = format!("trying {}, of {left}", self.points()[point].label());
                let visit = progress.during(&task, || self.visit(point, folder, command))?;
                let state = visit.state;
                self.record(visit);
                if state != PointState::Conflict {
                    break;
                }
            }
        }
        Ok(())
    }

    fn visit(
        &mut self,
        point: usize,
        folder: &ProbeFolder<'_>,
        command: &ProbeCommand<'_>,
    ) -> Result<PointVisit> {
        let (tree, notes) = match self.history.tree(point)? {
            PointTree::Ready { tree, notes } => (tree, notes),
            PointTree::Conflict(reason) => {
                return Ok(PointVisit {
                    point,
                    state: PointState::Conflict,
                    reason: Some(reason),
                    notes: Vec::new(),
                    probe: None,
                });
            }
        };

        let digest = tree.digest();
        if !self.probes.contains_key(&digest) {
            let label = format!("{:02}-{}", self.builds() + 1, self.points()[point].label());
            let probe = folder.probe(&label, &tree, command)?;
            self.probes.insert(digest.clone(), probe);
        }

        let probe = self.probes[&digest].clone();
        Ok(PointVisit {
            point,
            state: match probe.result {
                ProbeResult::Passed => PointState::Good,
                ProbeResult::Failed => PointState::Bad,
                _ => PointState::Skipped,
            },
            reason: probe.reason.clone(),
            notes,
            probe: Some(probe),
        })
    }

    fn record(&mut self, visit: PointVisit) {
        // Conflicts come by the hundred, and cost nothing.
        if visit.state != PointState::Conflict || self.search.ends().contains(&visit.point) {
            let mut line = format!("{:4}  {}", visit.verdict(), self.points()[visit.point]);
            if let Some(reason) = visit.skip_reason() {
                line += &format!(": {reason}");
            }
            self.progress.notice(&printable(&line));
        }

        self.search.record(visit.point, visit.state);
        self.obstacle = self.obstacle_after(&visit);
        self.visits.push(visit);
    }

    /// Why no other point is likely to do better than this one. To learn that by skipping would
    /// take a build of every point.
    fn obstacle_after(&self, visit: &PointVisit) -> Option<Diagnostic> {
        // A command that has been seen to fail works, so any later trouble is the point's own.
        let probe = visit.probe.as_ref()?;
        if self.search.bad().is_some() {
            return None;
        }

        let point = &self.points()[visit.point];
        let message = format!("no verdict on {point}: {}", probe.reason.as_ref()?);
        let error = match probe.result {
            ProbeResult::Passed | ProbeResult::Failed | ProbeResult::Declined => return None,
            ProbeResult::BuildFailed if !self.has_no_end_that_builds(visit) => return None,
            ProbeResult::BuildFailed => Diagnostic::finding(message).help(
                "neither end builds: mend the build, or search for its failure with --build true \
                 and the build's command as CMD",
            ),
            ProbeResult::BuildNotRun => Diagnostic::environment(message)
                .help("install what the step needs, or give another build with --build"),
            ProbeResult::NotFound => Diagnostic::invalid(message).help(
                "CMD runs in the tree; name a file of the project as \"$FIXSTACK_ROOT/FILE\"",
            ),
            ProbeResult::Killed => Diagnostic::finding(message)
                .help("if that crash is the failure to search for, end CMD with `|| exit 1`"),
            ProbeResult::TimedOut => Diagnostic::finding(message).help(
                "raise --timeout, or if that hang is the failure to search for, begin CMD with \
                 `timeout SECONDS`",
            ),
        };
        let log = probe
            .log
            .iter()
            .map(|log| format!("its output is in {log}"));
        Some(error.notes(probe.output.clone()).notes(log))
    }

    /// Whether this visit, whose build failed, is of the second end, and the first failed too.
    fn has_no_end_that_builds(&self, visit: &PointVisit) -> bool {
        let [first, second] = self.search.ends();
        let probe = self.visit_of(first).unwrap_or(visit).probe.as_ref();
        visit.point == second && probe.is_some_and(|probe| probe.result == ProbeResult::BuildFailed)
    }
}

impl PointVisit {
    /// The word that `git bisect` has for the state.
    pub fn verdict(&self) -> &'static str {
        match self.state {
            PointState::Good => "good",
            PointState::Bad => "bad",
            PointState::Skipped | PointState::Conflict => "skip",
        }
    }

    pub fn skip_reason(&self) -> Option<&str> {
        self.reason
            .as_deref()
            .filter(|_| self.state != PointState::Bad)
    }
}
