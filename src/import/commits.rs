//! Imports a range of commits, one fix for each.

use super::formats::patch_header::PatchHeader;
use super::importer::{Importer, UNTESTED};
use super::range::{RangeArgument, not_a_range};
use crate::diagnostic::{self, Diagnostic};
use crate::engine::rebase::{PickedFix, PickedFrom};
use crate::engine::records::draft::NewFix;
use crate::evaluate::Result;
use crate::model::Location;
use crate::model::commit::Commit;
use crate::model::features::Features;
use crate::model::pins::SourceKind;
use crate::model::record::Record;
use crate::patch::unified;

/// A fix for each commit that the project does not have yet.
pub fn picks(importer: &Importer<'_>, repository: &str, range: &str) -> Result<Vec<PickedFix>> {
    let location = importer.context.location(repository);
    importer.sound_stack(&importer.context.features)?;
    let mut commits = commits_of(importer, &location, range)?;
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
            twins: Default::default(),
            location: location.clone(),
            parent: commit.parents.first().cloned(),
        };
        let files = new.files(importer.project)?;
        picks.push(PickedFix {
            files,
            from,
            is_refresh: false,
            in_place: None,
        });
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

/// The commits of a range, oldest first. None is a merge. A tip alone starts at the source's pin.
fn commits_of(
    importer: &Importer<'_>,
    location: &Location,
    text: &str,
) -> diagnostic::Result<Vec<Commit>> {
    let source = &importer.pins.source;
    let range = match RangeArgument::parse(text)? {
        Some(range) => range,
        None if source.kind == SourceKind::Git => RangeArgument {
            text,
            base: &source.pin,
            tip: text,
        },
        None => return Err(not_a_range(text)),
    };
    let sources = importer.sources;
    let commits = range.commits(sources, |rev| sources.resolve(location, rev, None))?;

    if let Some(merge) = commits.iter().find(|commit| commit.parents.len() > 1) {
        let message = format!("{} is a merge, which is no single fix", merge.id.short());
        return Err(
            Diagnostic::invalid(message).help("rebase the branch first, or carry it as a layer")
        );
    }
    Ok(commits)
}
