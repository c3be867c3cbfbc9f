//! Imports a range of commits, one fix for each.

use super::importer::Importer;
use crate::diagnostic::{self, Diagnostic, listing};
use crate::evaluate::Result;
use crate::model::Location;
use crate::model::commit::Commit;
use crate::model::features::Features;
use crate::model::patch_header::PatchHeader;
use crate::model::pins::{SourceKind, SourcePin};
use crate::model::record::Record;
use crate::patch::unified;
use crate::source::Sources;
use crate::stack::merge::{MergedDelta, Merger};
use crate::tree::Tree;

/// The two ends of a range, as the user wrote them.
struct Range<'a> {
    text: &'a str,
    base: &'a str,
    tip: &'a str,
}

/// Adds a record for each commit, and returns the tree that they must give.
pub(super) fn import(importer: &mut Importer<'_>, repository: &str, range: &str) -> Result<Tree> {
    let sources = importer.sources;
    let location = importer.context.location(repository);
    let source = importer.pins.source.clone();
    let range = Range::parse(range, &source)?;
    let mut tree = importer.sound_stack(&importer.context.features)?.tree;
    let commits = range.commits(sources, &location)?;

    // Each commit is merged from its own parent's tree onto ours.
    let merger = Merger::default();
    let home = importer.view().home_of(&location, &commits[0].id)?;
    let mut parent_tree = match commits[0].parents.first() {
        Some(parent) => home.tree_before(parent)?,
        None => Tree::default(),
    };
    for commit in &commits {
        let label = format!("commit {}", commit.id.short());
        let delta = home.change_to_import(commit.parents.first(), &commit.id, &label)?;
        if !importer.has_origin(&origin(commit)) {
            let merged = merger.merge(&delta, &parent_tree, &tree)?;
            add_commit(importer, commit, &merged)?;
            tree.apply(&merged.delta);
        }
        parent_tree.apply(&delta);
    }
    Ok(tree)
}

fn add_commit(
    importer: &mut Importer<'_>,
    commit: &Commit,
    merged: &MergedDelta,
) -> diagnostic::Result<()> {
    let id = commit.id.short();
    if !merged.conflicts.is_empty() {
        let files = listing(merged.conflict_paths());
        let message =
            format!("commit {id} conflicts with the tree in {files}, so nothing was imported");
        return Err(Diagnostic::finding(message)
            .help("pin the source to the range's base, import, then bump"));
    }

    let mut patch = None;
    if !merged.delta.is_empty() {
        patch = Some(unified::write(&merged.delta)?);
    }
    let record = record(commit, &importer.context.features);
    importer.add(importer.next_id(), &commit.subject, record, patch)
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
