//! Puts into words what the recorded evidence says of a test or a fix.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::model::FixId;
use crate::model::evidence::Observation;
use crate::model::evidence::{Currency, Recipe};
use crate::model::evidence::{Evidence, RecordedBuild};
use crate::model::lock::Lock;
use crate::model::manifest::Manifest;
use crate::model::verdict::{Proof, Verdict};
use crate::tree::Digest;

/// The evidence for one test, or for one fix's proof.
pub struct Observations<'a, T> {
    /// What was seen of the test as it is now, on a tree that the lock still has.
    fresh: Vec<&'a Observation<T>>,
    stale: Vec<&'a Observation<T>>,
}

impl<'a, T: Copy + Ord> Observations<'a, T> {
    /// Picks from `all`, which are in order of their fixes, those for one test, whose present
    /// digest is `digest`.
    pub fn select(
        all: &'a [Observation<T>],
        fix: FixId,
        name: &str,
        digest: &Digest,
        currency: &Currency,
    ) -> Self {
        let mut fresh = Vec::new();
        let mut stale = Vec::new();
        let from_fix = all[all.partition_point(|seen| seen.fix < fix)..].iter();
        let of_fix = from_fix.take_while(|seen| seen.fix == fix);
        for seen in of_fix.filter(|seen| seen.name == name) {
            if seen.test == *digest && currency.holds(&seen.tree, &seen.host, &seen.recipe) {
                fresh.push(seen);
            } else {
                stale.push(seen);
            }
        }
        Self { fresh, stale }
    }

    /// Whether something was seen, and none of it is fresh.
    pub fn is_stale(&self) -> bool {
        !self.stale.is_empty() && self.fresh.is_empty()
    }

    pub fn has_fresh_from(&self, host: &str) -> bool {
        self.fresh.iter().any(|seen| seen.host == host)
    }

    /// The last result of each host that has no fresh one.
    pub fn history(&self) -> impl Iterator<Item = &Observation<T>> {
        let stale = self.stale.iter().copied();
        stale
            .filter(|seen| !self.has_fresh_from(&seen.host))
            .unique_by(|seen| &seen.host)
    }

    /// Whether some host has built a tree that any of the fresh observations is of.
    pub fn are_on_a_built_tree(&self, builds: &[RecordedBuild]) -> bool {
        let mut passed = builds.iter().filter(|it| it.result == Verdict::Passed);
        passed.any(|build| self.fresh.iter().any(|seen| seen.tree == build.tree))
    }

    /// Whether any host has a fresh observation with this result.
    pub fn include(&self, result: T) -> bool {
        self.fresh.iter().any(|seen| seen.result == result)
    }
}

/// Sentences on where the tree was built, one for each combination of features if they differ.
pub fn describe_builds(evidence: &Evidence, lock: &Lock, manifest: &Manifest) -> Vec<String> {
    if manifest.build.as_ref().is_some_and(Vec::is_empty) {
        return vec!["This tree has nothing to build.".to_owned()];
    }

    let mut all_news = Vec::new();
    for label in lock.bases.keys() {
        let builds = evidence.builds_of(lock, label, Recipe::of_manifest(manifest).as_ref());
        let hosts = |has_passed: bool| {
            let builds = builds.iter();
            let builds = builds.filter(|it| (it.result == Verdict::Passed) == has_passed);
            builds.map(|build| &build.host).join(", ")
        };
        let news = match (hosts(true).as_str(), hosts(false).as_str()) {
            ("", "") => "has never been built, as far as the evidence shows".to_owned(),
            ("", failed) => format!("failed to build on {failed}"),
            (passed, "") => format!("was built on {passed}"),
            (passed, failed) => format!("was built on {passed}, and failed to build on {failed}"),
        };
        all_news.push((label, news));
    }

    let all = all_news.iter();
    match all.clone().map(|(_, news)| news).all_equal_value() {
        Ok(news) if all_news.len() == 1 => vec![format!("This tree {news}.")],
        Ok(news) => vec![format!("The tree, with any of its features, {news}.")],
        Err(_) => all
            .map(|(label, news)| format!("The tree for `{label}` {news}."))
            .collect(),
    }
}

/// Lists a test's verdicts, worst first: "failed on a; passed on b, c". What other hosts last saw
/// follows, as history.
pub fn describe_test(test: &Observations<'_, Verdict>) -> String {
    let mut hosts_by_verdict: BTreeMap<Verdict, BTreeSet<&str>> = BTreeMap::new();
    for seen in &test.fresh {
        let hosts = hosts_by_verdict.entry(seen.result).or_default();
        hosts.insert(&seen.host);
    }
    let fresh = hosts_by_verdict.iter().rev();
    let fresh = fresh.map(|(verdict, hosts)| format!("{verdict} on {}", hosts.iter().join(", ")));

    let mut parts: Vec<String> = fresh.collect();
    if test.is_stale() {
        parts.push("not verified (the evidence is stale)".to_owned());
    } else if parts.is_empty() {
        parts.push("not verified".to_owned());
    }
    for seen in test.history() {
        let pin = seen.pin.as_ref().map(|pin| format!(", at pin {pin}"));
        parts.push(format!(
            "last result of {}: {}{}",
            seen.host,
            seen.result,
            pin.unwrap_or_default()
        ));
    }
    parts.join("; ")
}

/// Sums up a fix's tests and its proof. A failure anywhere outweighs everything else.
pub fn describe_fix(
    tests: &[Observations<'_, Verdict>],
    proofs: &Observations<'_, Proof>,
    builds: &[RecordedBuild],
) -> String {
    if tests.is_empty() {
        return "untested".to_owned();
    }
    let mut fresh_results = tests.iter().flat_map(|test| &test.fresh);
    if fresh_results.any(|seen| seen.result.is_failure()) {
        return "a test fails".to_owned();
    }

    let passed = tests
        .iter()
        .filter(|test| test.include(Verdict::Passed))
        .count();
    let tally = format!("{passed} of {} passed", tests.len());
    let proven_level = proofs
        .fresh
        .iter()
        .filter(|seen| seen.result == Proof::Proven)
        .filter_map(|seen| seen.level)
        .max();

    if let Some(level) = proven_level {
        let is_built = proofs.are_on_a_built_tree(builds);
        let doubt = if is_built {
            ""
        } else {
            "; not built on any recorded host"
        };
        format!("proven at {level} level; {tally}{doubt}")
    } else if proofs.include(Proof::PassesWithout) {
        format!("passes without the fix; {tally}")
    } else if passed > 0 {
        tally
    } else if tests.iter().any(|test| !test.stale.is_empty()) {
        "not verified (stale)".to_owned()
    } else {
        "not verified".to_owned()
    }
}
