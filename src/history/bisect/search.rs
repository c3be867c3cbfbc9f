//! Chooses the points to try, from what is known of the others.

use std::cmp::Reverse;
use std::collections::BTreeSet;

/// What is known of a point that has been tried.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PointState {
    Good,
    Bad,
    /// It was built, or the attempt was made, and gave no answer.
    Skipped,
    /// It has no tree, which took no build to learn.
    Conflict,
}

pub struct CulpritSearch {
    /// For each point, those that it directly follows.
    parents: Vec<Vec<usize>>,
    /// The two ends, in the order in which to try them.
    ends: [usize; 2],
    states: Vec<Option<PointState>>,
    /// The earliest point that has been seen to fail.
    bad: Option<usize>,
}

impl CulpritSearch {
    /// `home` is the end to try first.
    pub fn new(parents: Vec<Vec<usize>>, home: usize) -> Self {
        let last = parents.len() - 1;
        Self {
            ends: [home, last - home],
            states: vec![None; parents.len()],
            bad: None,
            parents,
        }
    }

    pub fn ends(&self) -> [usize; 2] {
        self.ends
    }

    pub fn bad(&self) -> Option<usize> {
        self.bad
    }

    pub fn record(&mut self, point: usize, state: PointState) {
        self.states[point] = Some(state);
        // Only ancestors of the bad point are tried after it.
        if state == PointState::Bad {
            self.bad = Some(point);
        }
    }

    /// The points that may be the first bad one, oldest first.
    pub fn candidates(&self) -> Vec<usize> {
        let top = self.bad.unwrap_or(self.states.len() - 1);
        let mut candidates = ancestors(&self.parents, top);
        for good in self.having(PointState::Good) {
            let cleared = ancestors(&self.parents, good);
            // A pass that comes after a failure shows a repair, and clears nothing before it.
            if self.bad.is_none_or(|bad| !cleared.contains(&bad)) {
                candidates.retain(|point| !cleared.contains(point));
            }
        }
        candidates.into_iter().collect()
    }

    /// The points worth a try, best first. There is none once the search is over.
    ///
    /// After a conflict the next one is as good a choice. After any other result, ask again.
    pub fn choices(&self) -> Vec<usize> {
        let candidates = self.candidates();
        let untried = |points: &[usize]| -> Vec<usize> {
            let points = points.iter().copied();
            points.filter(|at| self.states[*at].is_none()).collect()
        };

        let mut ends = untried(&self.ends);
        ends.retain(|end| candidates.contains(end));
        if let Some(end) = ends.first() {
            return vec![*end];
        }

        // Where history branches, a parent may count as good only because a sibling passed.
        if let [culprit] = candidates[..]
            && self.bad == Some(culprit)
        {
            return untried(&self.parents[culprit]);
        }

        self.best_first(untried(&candidates), &candidates)
    }

    /// Sorts the untried candidates by how many others a result would at least rule out, and by
    /// how likely they are to give one.
    fn best_first(&self, mut open: Vec<usize>, candidates: &[usize]) -> Vec<usize> {
        let count = open.len();
        let open_ancestors = self.open_ancestors(candidates);
        let ruled_out = |point: usize| open_ancestors[point].min(count + 1 - open_ancestors[point]);

        // What does not build lies in runs, so what is between two skips comes last. Each further
        // skip suggests a longer run: the distance to keep grows, and a few steps lead out of it.
        let mut skipped: Vec<usize> = self.having(PointState::Skipped).collect();
        skipped.retain(|point| candidates.contains(point));
        let safe_distance = 4_usize.saturating_pow(skipped.len().saturating_sub(1) as u32);

        open.sort_by_cached_key(|&point| {
            let is_between =
                (1..skipped.len()).contains(&skipped.partition_point(|at| *at < point));
            let distances = skipped.iter().map(|at| at.abs_diff(point));
            let distance = distances.fold(safe_distance, usize::min);
            (is_between, Reverse(ruled_out(point) * distance))
        });
        open
    }

    /// For each candidate, the number of untried candidates among it and its ancestors.
    fn open_ancestors(&self, candidates: &[usize]) -> Vec<usize> {
        let mut is_open = vec![false; self.states.len()];
        for &point in candidates {
            is_open[point] = self.states[point].is_none();
        }

        let mut counts = vec![0; self.states.len()];
        for &point in candidates {
            counts[point] = match self.parents[point][..] {
                [parent] => counts[parent] + usize::from(is_open[point]),
                _ => {
                    let reached = ancestors(&self.parents, point).into_iter();
                    reached.filter(|at| is_open[*at]).count()
                }
            };
        }
        counts
    }

    fn having(&self, state: PointState) -> impl Iterator<Item = usize> {
        (0..self.states.len()).filter(move |point| self.states[*point] == Some(state))
    }
}

/// A point and all that it follows.
pub fn ancestors(parents: &[Vec<usize>], point: usize) -> BTreeSet<usize> {
    let mut is_reached = vec![false; point + 1];
    is_reached[point] = true;
    for later in (0..=point).rev() {
        if is_reached[later] {
            for &parent in &parents[later] {
                is_reached[parent] = true;
            }
        }
    }
    (0..=point).filter(|at| is_reached[*at]).collect()
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use proptest::prelude::*;

    use super::PointState::{Bad, Conflict, Good, Skipped};
    use super::*;
    use crate::tree::testing::seeded;

    struct Played {
        candidates: Vec<usize>,
        /// The points that took a build.
        built: Vec<usize>,
    }

    fn play(parents: Vec<Vec<usize>>, truth: impl Fn(usize) -> PointState) -> Played {
        let mut search = CulpritSearch::new(parents, 0);
        let mut built = Vec::new();
        while !search.choices().is_empty() {
            for point in search.choices() {
                search.record(point, truth(point));
                if truth(point) != Conflict {
                    built.push(point);
                    break;
                }
            }
        }
        let candidates = search.candidates();
        Played { candidates, built }
    }

    /// Searches a pin and 100 commits, of which those in `run` have the state `in_run`.
    fn play_line(culprit: usize, run: &Range<usize>, in_run: PointState) -> Played {
        let parents = (0..=100_usize).map(|point| point.checked_sub(1).into_iter().collect());
        play(parents.collect(), |point| match point {
            _ if run.contains(&point) => in_run,
            _ if point < culprit => Good,
            _ => Bad,
        })
    }

    /// The most builds that any culprit takes, of those that the run does not hide.
    fn most_builds(run: Range<usize>, in_run: PointState) -> usize {
        let hidden = |culprit: &usize| !run.is_empty() && (run.start..=run.end).contains(culprit);
        let mut most = 0;
        for culprit in (1..=100).filter(|culprit| !hidden(culprit)) {
            let played = play_line(culprit, &run, in_run);
            assert_eq!(played.candidates, [culprit]);
            most = most.max(played.built.len());
        }
        most
    }

    #[test]
    fn a_hundred_commits_take_nine_builds_wherever_the_culprit_and_the_conflicts_are() {
        assert_eq!(most_builds(0..0, Conflict), 9);
        for start in (1..100).step_by(19) {
            for length in [1, 10, 60] {
                assert!(most_builds(start..start + length, Conflict) <= 9);
            }
        }
    }

    #[test]
    fn one_commit_that_does_not_build_costs_one_build() {
        for broken in 1..100 {
            assert!(most_builds(broken..broken + 1, Skipped) <= 10, "{broken}");
        }
    }

    #[test]
    fn a_long_run_that_does_not_build_is_left_quickly() {
        for run in [30..70, 5..60, 45..95] {
            let most = most_builds(run.clone(), Skipped);
            assert!(most <= 17, "{run:?} takes {most} builds");
        }
    }

    #[test]
    fn skips_that_hide_the_culprit_leave_them_and_the_first_failure() {
        for in_run in [Skipped, Conflict] {
            for culprit in 40..=45 {
                let played = play_line(culprit, &(40..45), in_run);
                assert_eq!(played.candidates, [40, 41, 42, 43, 44, 45]);
            }
        }
    }

    /// Histories in which each point follows one or two earlier ones, and the last follows all.
    fn any_history() -> impl Strategy<Value = Vec<Vec<usize>>> {
        prop::collection::vec(prop::collection::vec(0..100_usize, 1..3), 1..30).prop_map(|picks| {
            let mut parents = vec![Vec::new()];
            for picked in picks {
                let earlier: BTreeSet<usize> = picked.iter().map(|n| n % parents.len()).collect();
                parents.push(earlier.into_iter().collect());
            }
            let has_child = |point: &usize| parents.iter().any(|own| own.contains(point));
            let tips = (0..parents.len()).filter(|at| !has_child(at)).collect();
            parents.push(tips);
            parents
        })
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn the_culprit_is_found_among_merges(parents in any_history(), pick in 0..100_usize) {
            let culprit = pick % parents.len();
            let truth = |point| match ancestors(&parents, point).contains(&culprit) {
                true => Bad,
                false => Good,
            };
            prop_assert_eq!(play(parents.clone(), truth).candidates, [culprit]);
        }

        #[test]
        fn whatever_is_named_was_seen_to_fail_and_its_parents_to_pass(
            parents in any_history(),
            fails in prop::collection::vec(any::<bool>(), 32),
        ) {
            let last = parents.len() - 1;
            let is_bad = |point: usize| point == last || (point > 0 && fails[point]);
            let played = play(parents.clone(), |point| if is_bad(point) { Bad } else { Good });

            prop_assert_eq!(played.candidates.len(), 1);
            let named = played.candidates[0];
            prop_assert!(is_bad(named) && played.built.contains(&named));
            for parent in &parents[named] {
                prop_assert!(!is_bad(*parent) && played.built.contains(parent));
            }
        }
    }
}
