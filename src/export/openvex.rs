//! An OpenVEX 0.2 document, which tells a scanner what has become of each advisory that a fix names.
//!
//! A scanner falls silent on `fixed`, so that takes evidence: recorded tests that pass on this very
//! tree, or that the change is upstream's own.

use std::collections::BTreeMap;

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use crate::diagnostic::{Diagnostic, Result, count};
use crate::engine::Workspace;
use crate::engine::verification::recorded_results::{FixEvidence, RecordedResults};
use crate::evaluate::Evaluation;
use crate::git::commands;
use crate::history::doubts::DoubtSearch;
use crate::history::marks;
use crate::model::features;
use crate::model::fix::Fix;
use crate::model::upstream::Status;
use crate::model::verdict::Proof;
use crate::project::Project;
use crate::syntax::analysis::Analyses;
use crate::tree::Hasher;

const CONTEXT: &str = "https://openvex.dev/ns/v0.2.0";
const RESERVED_IN_PURL: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

/// From best to worst. An advisory with several fixes has the worst of theirs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum VexStatus {
    Fixed,
    UnderInvestigation,
    Affected,
}

/// An item of `advisories[]` in the JSON.
#[derive(Serialize)]
pub struct VexStatement {
    pub name: String,
    pub status: VexStatus,
    pub evidence: String,
}

pub fn statements(workspace: &Workspace, evaluation: &Evaluation) -> Result<Vec<VexStatement>> {
    let project = workspace.project()?;
    let recorded = RecordedResults::of(&project, workspace.evaluator()?)?;
    // The patch of a retired fix is not loaded, and its header may name one.
    let advisories_of = |fix: &Fix| match fix.is_retired().then(|| project.revived(fix)) {
        Some(Some(revived)) => revived.advisories(),
        _ => fix.advisories(),
    };
    let search = DoubtSearch {
        project: &project,
        sources: &workspace.evaluator()?.sources,
        pins: &evaluation.pins,
        stack: &evaluation.stack,
        analyses: &Analyses::default(),
    };
    let doubts = search.run(|fix| !advisories_of(fix).is_empty())?;

    let mut by_name: BTreeMap<String, Vec<(&Fix, VexStatus, String)>> = BTreeMap::new();
    for fix in &project.fixes {
        let advisories = advisories_of(fix);
        if advisories.is_empty() {
            continue;
        }
        let evidence = match &recorded {
            Some(recorded) => recorded.of_fix(&project, fix)?,
            None => FixEvidence::none(fix),
        };
        let doubt = doubts.get(&fix.id).copied();
        let (status, grounds) = judge(fix, &evidence, doubt, evaluation);
        for name in advisories {
            let sentence = format!("Fix {} ({}) {grounds}.", fix.id, fix.title());
            by_name
                .entry(name)
                .or_default()
                .push((fix, status, sentence));
        }
    }
    if by_name.is_empty() {
        return Err(Diagnostic::invalid("no fix names an advisory")
            .help("add `advisories: [CVE-2025-12345]` to a record"));
    }

    let is_for_this_build = |fix: &Fix| features::holds(&fix.record.when, &evaluation.features);
    let statements = by_name.into_iter().map(|(name, mut fixes)| {
        if fixes.iter().any(|(fix, ..)| is_for_this_build(fix)) {
            fixes.retain(|(fix, ..)| is_for_this_build(fix));
        }
        VexStatement {
            name,
            status: fixes
                .iter()
                .map(|it| it.1)
                .max()
                .unwrap_or(VexStatus::UnderInvestigation),
            evidence: fixes.iter().map(|it| &it.2).join(" "),
        }
    });
    Ok(statements.collect())
}

/// The status that one fix gives, and the grounds as the end of a sentence.
fn judge(
    fix: &Fix,
    evidence: &FixEvidence,
    doubt: Option<&str>,
    evaluation: &Evaluation,
) -> (VexStatus, String) {
    use VexStatus::{Affected, Fixed, UnderInvestigation};

    let record = &fix.record;
    if !features::holds(&record.when, &evaluation.features) {
        return (
            UnderInvestigation,
            "is for other features, and is not applied".to_owned(),
        );
    }
    if fix.is_draft() {
        return (UnderInvestigation, "has no patch yet".to_owned());
    }
    let state = match &record.retired {
        Some(reason) => format!("is retired ({})", reason.trim().trim_end_matches('.')),
        None => "is applied".to_owned(),
    };

    let tests = count(evidence.tests, "test");
    let is_upstreams = match &record.retired {
        Some(_) => record.absorbed_at().is_some(),
        None => {
            matches!(record.upstream.status, Status::Backport | Status::Merged)
                && !marks::is_amended(fix)
        }
    };
    let (status, grounds) = if evidence.failed > 0 {
        (
            Affected,
            format!("{} of its {tests} failed on this tree", evidence.failed),
        )
    } else if evidence.proof == Some(Proof::Proven) {
        (
            Fixed,
            format!("it is proven: its {tests} passed on this tree, and failed without it"),
        )
    } else if evidence.proof == Some(Proof::PassesWithout) && !is_upstreams {
        (
            UnderInvestigation,
            format!("its {tests} passed without it too"),
        )
    } else if evidence.tests > 0 && evidence.passed == evidence.tests {
        (Fixed, format!("its {tests} passed on this tree"))
    } else if let Some(doubt) = doubt {
        (UnderInvestigation, doubt.to_owned())
    } else if evidence.has_failed_before() {
        (
            UnderInvestigation,
            "one of its tests failed when it was last run".to_owned(),
        )
    } else if is_upstreams {
        let reference = Some(record.upstream.reference()).filter(|it| !it.is_empty());
        let reference = reference.map(|it| format!(" ({it})")).unwrap_or_default();
        (
            Fixed,
            format!(
                "by its record it is upstream's change{reference}; no test has shown that here"
            ),
        )
    } else if evidence.tests > 0 {
        (
            UnderInvestigation,
            format!("no passing result of its {tests} is recorded for this tree"),
        )
    } else {
        (
            UnderInvestigation,
            "it has no test, and is not known to be upstream's".to_owned(),
        )
    };
    (status, format!("{state}, and {grounds}"))
}

pub fn document(project: &Project, evaluation: &Evaluation, statements: &[VexStatement]) -> Value {
    let purl = purl(project, evaluation);
    let statements = statements.iter().map(|statement| {
        let mut written = json!({
            "vulnerability": {"name": statement.name},
            "products": [{"@id": purl, "identifiers": {"purl": purl}}],
            "status": statement.status,
            "status_notes": statement.evidence,
        });
        if statement.status == VexStatus::Affected {
            written["action_statement"] = "Mend the fix, so that its tests pass.".into();
        }
        written
    });
    let statements = statements.collect_vec();

    let manifest = &project.manifest;
    let author = manifest
        .author
        .clone()
        .or_else(|| commands::user(project.root()));
    let digest = Hasher::default().value(&statements).finish();
    json!({
        "@context": CONTEXT,
        "@id": format!("urn:sha256:{digest}"),
        "author": author.unwrap_or_else(|| manifest.name.clone()),
        "timestamp": format!("{:.0}", jiff::Timestamp::now()),
        "version": 1,
        "tooling": concat!("fixstack ", env!("CARGO_PKG_VERSION")),
        "statements": statements,
    })
}

/// The manifest's `purl` with the pin's version, in place of any that it has.
fn purl(project: &Project, evaluation: &Evaluation) -> String {
    let encoded = |text| utf8_percent_encode(text, RESERVED_IN_PURL);

    let source = &evaluation.pins.source;
    let generic = || format!("pkg:generic/{}", encoded(&project.manifest.name));
    let written = project.manifest.source.purl.clone().unwrap_or_else(generic);
    let (package, qualifiers) = written.split_at(written.find(['?', '#']).unwrap_or(written.len()));
    let (namespace, name) = package.rsplit_once('/').unwrap_or_default();
    let name = name.split('@').next().unwrap_or_default();

    let version = source
        .release()
        .or(source.rev.as_deref())
        .unwrap_or(&source.pin);
    format!(
        "{}/{name}@{}{qualifiers}",
        namespace.replace('@', "%40"),
        encoded(version)
    )
}
