//! Makes one record of two, for `fold`.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::Serialize;

use crate::diagnostic::{Diagnostic, Result};
use crate::engine::records::draft;
use crate::engine::records::removal;
use crate::engine::work_tree::edits::refuse_retired;
use crate::model::fix::Fix;
use crate::model::record::{PatchSpec, Record};
use crate::model::test::Test;
use crate::model::yaml::{self, Document};
use crate::model::{FixId, evidence};
use crate::project::{Changes, Project};

/// The changes to the records and to the evidence. The patches are rewritten afterwards.
pub(super) fn records(project: &Project, from: &Fix, into: &Fix) -> Result<Changes> {
    check_pair(from, into)?;
    check_needs(project, from, into)?;

    let joined = JoinedRecord::new(project, from, into)?;
    let mut changes = Changes::default();
    changes.save(&joined.document);

    for other in project.fixes.iter().filter(|other| other.id != into.id) {
        let needs = &other.record.needs;
        if needs.contains(&from.id) {
            let heir = |id: &FixId| if *id == from.id { into.id } else { *id };
            let needs: BTreeSet<FixId> = needs.iter().map(heir).collect();
            let mut document = other.document.clone();
            document.set("needs", Vec::from_iter(needs))?;
            changes.save(&document);
        }
    }

    if let Some(stored) = project.evidence()? {
        let mut results = stored.clone();
        results.hand_over(from.id, into.id, &joined.kept_test_names);
        if results != stored {
            changes.write(evidence::FILE, results.to_text());
        }
    }

    let with_joined = project.with(&changes)?;
    changes.extend(removal::changes(&with_joined, from)?);
    Ok(changes)
}

fn check_pair(from: &Fix, into: &Fix) -> Result<()> {
    if from.id == into.id {
        let error = Diagnostic::invalid(format!("{from} cannot be folded into itself"));
        return Err(error.help("name the fix that goes, and then the one that it joins"));
    }
    refuse_retired(from)?;
    refuse_retired(into)?;

    let terms = |fix: &Fix| fix.record.when.iter().cloned().collect::<BTreeSet<_>>();
    if terms(from) != terms(into) {
        let message = format!("{from} and {into} are for different features");
        let error = from.document.invalid("when", message);
        return Err(error.help("give both the same `when` first"));
    }
    Ok(())
}

/// Refuses to take a change past a fix that it needs, or that needs it.
fn check_needs(project: &Project, from: &Fix, into: &Fix) -> Result<()> {
    let order = project.order();
    for other in project.fixes.iter().filter(|other| other.id != into.id) {
        let (needing, needed) = if order.precedes(into.id, other.id) {
            (from, &**other)
        } else {
            (&**other, from)
        };
        if needing.record.needs.contains(&needed.id) {
            let message = format!("{needing} needs {needed}, and would then come before it");
            return Err(Diagnostic::finding(message)
                .at(needing.document.place("needs"))
                .help("fold them the other way round, or reorder them first"));
        }
    }
    Ok(())
}

/// The record of the fix that stays, with what the other one had.
struct JoinedRecord {
    document: Document,
    /// The tests that have come over under their own names, so that their results still hold.
    kept_test_names: BTreeSet<String>,
}

impl JoinedRecord {
    fn new(project: &Project, from: &Fix, into: &Fix) -> Result<Self> {
        let mut joined = Self {
            document: into.document.clone(),
            kept_test_names: BTreeSet::new(),
        };
        joined.join_prose(&from.record, &into.record)?;
        joined.join_references(from, into)?;
        joined.join_tests(from, into)?;
        joined.join_edits(project, from, into)?;
        Ok(joined)
    }

    fn join_prose(&mut self, from: &Record, into: &Record) -> Result<()> {
        let mut paragraphs = Vec::new();
        paragraphs.extend(own_rationale(into));
        paragraphs.push(from.title.trim().trim_end_matches('.').to_owned() + ".");
        paragraphs.extend(own_rationale(from).filter(|text| text != from.title.trim()));
        if let Some(author) = from.author.as_ref().filter(|_| from.author != into.author) {
            paragraphs.push(format!("Co-authored-by: {author}"));
        }
        // Two placeholders make no rationale, and must still be seen as one.
        if own_rationale(into).or(own_rationale(from)).is_none() {
            paragraphs.insert(0, into.rationale.trim().to_owned());
        }
        let rationale = paragraphs.join("\n\n") + "\n";
        self.document.set_block("rationale", rationale)?;

        for (key, own, other) in [
            ("revisit", &into.revisit, &from.revisit),
            ("review", &into.review, &from.review),
        ] {
            if other.is_some() {
                let both = [own, other].into_iter().flatten();
                let text = both.map(|text| text.trim()).unique().join(" ");
                self.document.set_block(key, text)?;
            }
        }
        self.extend("rejected", &into.rejected, &from.rejected)
    }

    fn join_references(&mut self, from: &Fix, into: &Fix) -> Result<()> {
        let ours = &into.record;
        let theirs = &from.record;

        // Only one status can stay, so the other's reference becomes a link.
        let mut links = theirs.links.0.clone();
        let reference = theirs.upstream.reference();
        if !reference.is_empty() && reference != ours.upstream.reference() {
            links.push(reference);
        }
        self.unite("links", &ours.links, &links)?;
        self.unite("reverts", &ours.reverts, &theirs.reverts)?;
        self.unite("advisories", &ours.advisories, &theirs.advisories)?;
        self.unite("ports", &ours.ports, &theirs.ports)?;
        if let (Some(own), Some(other)) = (&ours.test_paths, &theirs.test_paths) {
            self.unite("test-paths", own, other)?;
        } else if let Some(other) = &theirs.test_paths {
            self.document.set("test-paths", other.0.clone())?;
        }

        let mut needs: BTreeSet<FixId> = ours.needs.iter().chain(&theirs.needs).copied().collect();
        needs.retain(|id| *id != from.id && *id != into.id);
        if needs.is_empty() {
            return self.document.remove("needs");
        }
        self.document.set("needs", Vec::from_iter(needs))
    }

    fn join_tests(&mut self, from: &Fix, into: &Fix) -> Result<()> {
        let own = &into.record.tests;
        let mut added: Vec<Test> = Vec::new();
        for test in &from.record.tests {
            let value = yaml::to_value(test)?;
            if own
                .iter()
                .any(|it| yaml::to_value(it).as_ref() == Ok(&value))
            {
                continue;
            }

            let mut name = test.name.clone();
            while own.iter().chain(&added).any(|other| other.name == name) {
                name += &format!("-{}", from.id);
            }
            if name == test.name {
                self.kept_test_names.insert(name.clone());
            }
            added.push(Test {
                name,
                ..test.clone()
            });
        }

        if !added.is_empty() {
            self.document.remove("untested")?;
        }
        self.extend("tests", own, &added)
    }

    /// Anchored edits and copies stay what they are. All else becomes one diff later.
    fn join_edits(&mut self, project: &Project, from: &Fix, into: &Fix) -> Result<()> {
        let PatchSpec::Edits(edits) = &from.record.patch else {
            return Ok(());
        };
        let edits: Vec<_> = edits.iter().filter(|edit| edit.diff.is_none()).collect();
        if edits.is_empty() {
            return Ok(());
        }

        let added = edits.iter().map(yaml::to_value);
        let added = added.collect::<Result<Vec<_>>>()?;
        let own = match &into.record.patch {
            PatchSpec::Edits(own) => own.iter().map(yaml::to_value).collect::<Result<_>>()?,
            PatchSpec::Diff(file) => {
                let item = serde_yaml::Mapping::from_iter([("diff".into(), file.as_str().into())]);
                vec![item.into()]
            }
        };

        let is_later = project.order().precedes(into.id, from.id);
        match &into.record.patch {
            PatchSpec::Edits(_) if is_later => self.extend("patch", &own, &added),
            _ if is_later => self.document.set_block("patch", [own, added].concat()),
            _ => self.document.set_block("patch", [added, own].concat()),
        }
    }

    /// Adds to a list of the record. Its own items keep their comments.
    fn extend<T: Serialize>(&mut self, key: &str, own: &[T], added: &[T]) -> Result<()> {
        let added = added.iter().map(yaml::to_value);
        let added = added.collect::<Result<Vec<_>>>()?;
        if own.is_empty() && !added.is_empty() {
            return self.document.set_block(key, added);
        }
        for item in added {
            self.document.push(key, item)?;
        }
        Ok(())
    }

    /// Adds the new ones among some strings to a key that has one string or a list.
    fn unite(&mut self, key: &str, own: &[String], added: &[String]) -> Result<()> {
        let all: Vec<&str> = own
            .iter()
            .chain(added)
            .map(String::as_str)
            .unique()
            .collect();
        if all.len() == own.len() {
            return Ok(());
        }
        self.document.set(key, all)
    }
}

fn own_rationale(record: &Record) -> Option<String> {
    let text = record.rationale.trim();
    (text != draft::RATIONALE).then(|| text.to_owned())
}
