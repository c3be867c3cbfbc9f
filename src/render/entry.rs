//! One fix as templates see it.

use std::collections::BTreeSet;
use std::iter;

use itertools::Itertools;
use serde::Serialize;

use super::verification::{Observations, describe_fix, describe_test};
use crate::model::FixId;
use crate::model::evidence::Currency;
use crate::model::evidence::Evidence;
use crate::model::fix::Fix;
use crate::model::lock::Lock;
use crate::model::manifest::{Destination, Manifest};
use crate::model::record::Rejected;
use crate::model::test::{Test, TestKind};
use crate::model::upstream::Status;
use crate::model::verdict::Level;
use crate::text::lines::one_line;
use crate::tree::{Digest, TreePath};

/// A record, with what the lock and the evidence add to it. Projects' own templates use these
/// field names.
#[derive(Clone, Serialize)]
pub struct EntryView {
    pub id: FixId,
    pub slug: String,
    pub title: String,
    /// The title that the fix has for its destination.
    pub upstream_title: String,
    pub section: Option<String>,
    pub rationale: String,
    pub rejected: Vec<Rejected>,
    pub revisit: Option<String>,
    pub links: Vec<String>,
    pub needs: Vec<FixId>,
    pub reverts: Vec<String>,
    pub ports: Vec<String>,
    pub advisories: Vec<String>,
    pub when: Vec<String>,
    pub files: Vec<TreePath>,
    pub tests: Vec<TestView>,
    pub untested: Option<String>,
    pub retired: Option<String>,
    pub unattributed: bool,
    pub status: Status,
    /// The upstream status as a sentence.
    pub sentence: String,
    pub url: Option<String>,
    /// The name of the layer that the fix is meant for, or `source`.
    pub to: String,
    pub destination: Destination,
    /// What the evidence says of the fix as a whole, for the present tree.
    pub verified: String,
    /// The hosts whose last results are of another patch.
    pub changed_since: BTreeSet<String>,
}

/// One of a fix's tests.
#[derive(Clone, Serialize)]
pub struct TestView {
    pub name: String,
    pub level: Level,
    /// One of `absent`, `present`, `cc`, `run`, `runner` or `suite`.
    pub kind: &'static str,
    /// The pattern, file, command or cases.
    pub subject: String,
    pub within: Vec<String>,
    pub count: Option<usize>,
    pub cases: usize,
    pub requires: Vec<String>,
    pub verified: String,
}

/// The digests under which a fix's results are recorded.
pub struct Fingerprints {
    /// One digest for each test, in the record's order.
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
        currency: &Currency,
    ) -> Self {
        let mut tests = Vec::new();
        let mut verdicts = Vec::new();
        for (test, digest) in iter::zip(&fix.record.tests, &fingerprints.tests) {
            let seen = Observations::select(&evidence.tests, fix.id, &test.name, digest, currency);
            tests.push(TestView::new(test, describe_test(&seen)));
            verdicts.push(seen);
        }
        let proofs =
            Observations::select(&evidence.proofs, fix.id, "", &fingerprints.proof, currency);

        let history = verdicts.iter().flat_map(Observations::history);
        let outdated = history.filter(|seen| seen.had_other_patch(&fix.patch_digest) == Some(true));
        let changed_since = outdated.map(|seen| seen.host.clone()).collect();

        let record = fix.record.clone();
        let to = record.upstream.to.as_deref().unwrap_or(lock.owner(fix.id));
        let destination = manifest.destination(to);
        let files = lock.fix(fix.id).map(|locked| locked.files.clone());

        Self {
            id: fix.id,
            slug: fix.slug.clone(),
            title: fix.title(),
            upstream_title: record.upstream.title.clone().unwrap_or_else(|| fix.title()),
            tests,
            verified: describe_fix(&verdicts, &proofs, &evidence.builds),
            changed_since,
            files: files.unwrap_or_default(),
            to: to.to_owned(),
            sentence: record.upstream.sentence(&destination),
            status: record.upstream.status,
            url: record.upstream.url,
            section: record.section,
            rationale: record.rationale,
            rejected: record.rejected,
            revisit: record.revisit,
            links: record.links.0,
            needs: record.needs,
            reverts: record.reverts.0,
            ports: record.ports.0,
            advisories: fix.advisories(),
            when: record.when.0,
            untested: record.untested,
            retired: record.retired,
            unattributed: record.unattributed,
            destination,
        }
    }
}

impl TestView {
    fn new(test: &Test, verified: String) -> Self {
        let kind = test.kind();
        let subject = match kind {
            TestKind::Absent(subject)
            | TestKind::Present(subject)
            | TestKind::Cc(subject)
            | TestKind::Run(subject) => subject.to_owned(),
            TestKind::Suite(cases) => cases.join(", "),
            TestKind::Runner(name) => {
                let arguments = test.args.iter().map(String::as_str);
                iter::once(name).chain(arguments).join(" ")
            }
        };

        Self {
            name: test.name.clone(),
            level: test.level(),
            kind: kind.into(),
            subject,
            within: test.within.to_vec(),
            count: test.count,
            cases: test.cases.len(),
            requires: test.requires.to_vec(),
            verified,
        }
    }
}

/// Whether a rationale says only what the title says, as that of a commit without a body does.
pub fn repeats_title(rationale: &str, title: &str) -> bool {
    one_line(rationale).trim_end_matches('.') == one_line(title).trim_end_matches('.')
}
