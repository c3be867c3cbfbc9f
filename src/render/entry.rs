//! One fix as templates see it.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::model::FixId;
use crate::model::evidence::{Evidence, Observation};
use crate::model::fix::Fix;
use crate::model::lock::Lock;
use crate::model::manifest::{Destination, Manifest};
use crate::model::record::Rejected;
use crate::model::test::{Test, TestKind};
use crate::model::upstream::Status;
use crate::model::verdict::{Level, Proof, Verdict};
use crate::tree::{Digest, TreePath};

#[derive(Clone, Serialize)]
pub struct EntryView {
    pub id: FixId,
    pub slug: String,
    pub title: String,
    pub section: Option<String>,
    pub rationale: String,
    pub rejected: Vec<Rejected>,
    pub revisit: Option<String>,
    pub links: Vec<String>,
    pub needs: Vec<FixId>,
    pub when: Vec<String>,
    pub files: Vec<TreePath>,
    pub tests: Vec<TestView>,
    pub untested: Option<String>,
    pub retired: Option<String>,
    pub unattributed: bool,
    pub status: Status,
    pub sentence: String,
    pub url: Option<String>,
    pub to: String,
    pub destination: Destination,
    /// What the evidence says of the fix as a whole, for the present tree.
    pub verified: String,
}

#[derive(Clone, Serialize)]
pub struct TestView {
    pub name: String,
    pub level: Level,
    /// `absent`, `present`, `cc`, `run` or `runner`.
    pub kind: &'static str,
    /// The pattern, file or command.
    pub subject: String,
    pub within: Vec<String>,
    pub count: Option<usize>,
    pub cases: usize,
    pub requires: Vec<String>,
    pub verified: String,
}

/// The digests under which a fix's results are recorded.
pub struct Fingerprints {
    pub tests: Vec<Digest>,
    pub proof: Digest,
}

impl EntryView {
    pub fn new(
        fix: &Fix,
        fingerprints: &Fingerprints,
        manifest: &Manifest,
        lock: &Lock,
        evidence: &Evidence,
    ) -> Self {
        let record = fix.record.clone();
        let to = record
            .upstream
            .to
            .clone()
            .unwrap_or_else(|| lock.owner(fix.id).to_owned());
        let destination = manifest.destination(&to);
        let seen: Vec<Seen<'_, Verdict>> = record
            .tests
            .iter()
            .zip(&fingerprints.tests)
            .map(|(test, digest)| Seen::new(&evidence.tests, fix.id, &test.name, digest, lock))
            .collect();
        Self {
            id: fix.id,
            slug: fix.slug.clone(),
            title: fix.title(),
            tests: record
                .tests
                .iter()
                .zip(&seen)
                .map(|(test, seen)| TestView::new(test, seen.describe()))
                .collect(),
            verified: summary(
                &seen,
                &Seen::new(&evidence.proofs, fix.id, "", &fingerprints.proof, lock),
            ),
            files: lock
                .fix(fix.id)
                .map(|locked| locked.files.clone())
                .unwrap_or_default(),
            sentence: record.upstream.sentence(&destination),
            status: record.upstream.status,
            url: record.upstream.url,
            section: record.section,
            rationale: record.rationale,
            rejected: record.rejected,
            revisit: record.revisit,
            links: record.links.0,
            needs: record.needs,
            when: record.when.0,
            untested: record.untested,
            retired: record.retired,
            unattributed: record.unattributed,
            to,
            destination,
        }
    }
}

impl TestView {
    fn new(test: &Test, verified: String) -> Self {
        let (kind, subject) = match test.kind() {
            TestKind::Absent(pattern) => ("absent", pattern.to_owned()),
            TestKind::Present(pattern) => ("present", pattern.to_owned()),
            TestKind::Cc(file) => ("cc", file.to_owned()),
            TestKind::Run(command) => ("run", command.to_owned()),
            TestKind::Runner(name) => (
                "runner",
                [&[name.to_owned()], &test.args[..]].concat().join(" "),
            ),
        };
        let (within, requires) = (test.within.to_vec(), test.requires.to_vec());
        Self {
            name: test.name.clone(),
            level: test.level(),
            kind,
            subject,
            within,
            count: test.count,
            cases: test.cases.len(),
            requires,
            verified,
        }
    }
}

/// The evidence for one test or proof.
struct Seen<'a, T> {
    fresh: Vec<&'a Observation<T>>,
    has_stale: bool,
}

impl<'a, T: Copy + Ord + std::fmt::Display> Seen<'a, T> {
    fn new(
        all: &'a [Observation<T>],
        fix: FixId,
        name: &str,
        digest: &Digest,
        lock: &Lock,
    ) -> Self {
        let own = all
            .iter()
            .filter(|seen| seen.fix == fix && seen.name == name);
        let (fresh, stale): (Vec<_>, Vec<_>) = own.partition(|seen| {
            seen.test == *digest && lock.trees.values().any(|tree| *tree == seen.tree)
        });
        Self {
            fresh,
            has_stale: !stale.is_empty(),
        }
    }

    fn describe(&self) -> String {
        let results: BTreeSet<T> = self.fresh.iter().map(|seen| seen.result).collect();
        let on_hosts = |result: &T| {
            let hosts: BTreeSet<&str> = self
                .fresh
                .iter()
                .filter(|seen| seen.result == *result)
                .map(|seen| seen.host.as_str())
                .collect();
            format!(
                "{result} on {}",
                hosts.into_iter().collect::<Vec<_>>().join(", ")
            )
        };
        match (results.is_empty(), self.has_stale) {
            (true, true) => "not verified (the evidence is stale)".to_owned(),
            (true, false) => "not verified".to_owned(),
            (false, _) => results
                .iter()
                .rev()
                .map(on_hosts)
                .collect::<Vec<_>>()
                .join("; "),
        }
    }
}

fn summary(tests: &[Seen<'_, Verdict>], proofs: &Seen<'_, Proof>) -> String {
    let passed = tests
        .iter()
        .filter(|test| test.fresh.iter().any(|seen| seen.result == Verdict::Passed))
        .count();
    let proven = proofs
        .fresh
        .iter()
        .filter(|seen| seen.result == Proof::Proven)
        .filter_map(|seen| seen.level)
        .max();
    let share = format!("{passed} of {} passed", tests.len());
    match proven {
        _ if tests.is_empty() => "untested".to_owned(),
        _ if tests
            .iter()
            .flat_map(|test| &test.fresh)
            .any(|seen| seen.result.is_failure()) =>
        {
            "a test fails".to_owned()
        }
        Some(level) => format!("proven at {level} level; {share}"),
        None if proofs
            .fresh
            .iter()
            .any(|seen| seen.result == Proof::PassesWithout) =>
        {
            format!("passes without the fix; {share}")
        }
        None if passed > 0 => share,
        None if tests.iter().any(|test| test.has_stale) => "not verified (stale)".to_owned(),
        None => "not verified".to_owned(),
    }
}
