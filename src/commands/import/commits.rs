//! Imports a range of commits, one fix for each.

use super::importer::{Importer, UNTESTED};
use crate::diagnostic::{self, Diagnostic};
use crate::engine::draft::NewFix;
use crate::engine::rebase::{PickedFix, PickedFrom};
use crate::evaluate::Result;
use crate::model::Location;
use crate::model::commit::Commit;
use crate::model::features::Features;
use crate::model::patch_header::PatchHeader;
use crate::model::pins::{SourceKind, SourcePin};
use crate::model::record::Record;
use crate::patch::unified;
use crate::source::Sources;

/// The two ends of a range, as the user wrote them.
struct Range<'a> {
    text: &'a str,
    base: &'a str,
    tip: &'a str,
}

/// A fix for each commit that the project does not have yet.
pub(super) fn picks(
    importer: &Importer<'_>,
    repository: &str,
    range: &str,
) -> Result<Vec<PickedFix>> {
    let location = importer.context.location(repository);
    let range = Range::parse(range, &importer.pins.source)?;
    importer.sound_stack(&importer.context.features)?;
    let mut commits = range.commits(importer.sources, &location)?;
    let home = importer.view().home_of(&location, &commits[0].id)?;
    commits.retain(|commit| !importer.has_origin(&origin(commit)));

    let mut picks = Vec::new();
    for (commit, id) in commits.iter().zip(importer.next_id()..) {
        let label = format!("commit {}", commit.id.short());
        let change = home.change_to_import(commit.parents.first(), &commit.id, &label)?;
        let new = NewFix {
            id,
            name: &commit.subject,
            record: record(commit, &importer.context.features),
            patch: unified::write(&change)?.into(),
            untested: UNTESTED,
        };
        let from = PickedFrom::Commits {
            location: location.clone(),
            parent: commit.parents.first().cloned(),
        };
        let files = new.files(importer.project)?;
        picks.push(PickedFix { files, from });
    }
    Ok(picks)
}

/// The record for a commit, in builds with these features.
pub(super) fn record(commit: &Commit, features: &Features) -> Record {
    PatchHeader::of_commit(commit).into_record(commit.id.short(), origin(commit), features)
}

fn origin(commit: &Commit) -> String {
    format!("git:{}", commit.id)
}

impl<'a> Range<'a> {
    /// A tip alone starts at the source's pin.
    fn parse(text: &'a str, source: &'a SourcePin) -> diagnostic::Result<Self> {
        match text.split_once("..") {
            Some((base, tip)) if !text.contains("...") => Ok(Self { text, base, tip }),
            None if source.kind == SourceKind::Git => Ok(Self {
                text,
                base: &source.pin,
                tip: text,
            }),
            _ => Err(Diagnostic::invalid(format!("`{text}` is not a range"))
                .help("write it as BASE..TIP")),
        }
    }

    /// The commits, oldest first. There is at least one, and none is a merge.
    fn commits(&self, sources: &Sources, location: &Location) -> diagnostic::Result<Vec<Commit>> {
        let resolve =
            |rev: &str| sources.resolve(location, if rev.is_empty() { "HEAD" } else { rev }, None);
        let commits = sources.range(&resolve(self.base)?, &resolve(self.tip)?)?;

        if commits.is_empty() {
            let error = Diagnostic::invalid(format!("the range {} has no commits", self.text));
            return Err(error.help("write it as BASE..TIP, oldest first"));
        }
        if let Some(merge) = commits.iter().find(|commit| commit.parents.len() > 1) {
            let message = format!("{} is a merge, which is no single fix", merge.id.short());
            return Err(Diagnostic::invalid(message)
                .help("rebase the branch first, or carry it as a layer"));
        }
        Ok(commits)
    }
}
