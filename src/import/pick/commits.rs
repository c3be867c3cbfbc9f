//! Picks one commit, or each commit of a range.

use super::offer::Offer;
use super::repository::PickRepository;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::engine::rebase::PickedFrom;
use crate::evaluate::Context;
use crate::import::commits;
use crate::import::range::RangeArgument;
use crate::model::commit::Commit;
use crate::model::upstream::{Status, Upstream};
use crate::patch::unified;
use crate::source::{SourceView, Sources};

/// The commits that a revision or a range `A..B` names, oldest first. A merge that is named by
/// itself stands for all that it brought in.
pub(super) fn offers(
    context: &Context,
    sources: &Sources,
    view: &SourceView<'_>,
    repository: &PickRepository,
    text: &str,
) -> Result<Vec<Offer>> {
    let resolve = |rev: &str| repository.resolve(sources, rev);
    let commits = match RangeArgument::parse(text)? {
        Some(range) => without_merges(context, range.commits(sources, resolve)?),
        None => vec![sources.commit(&resolve(text)?)?],
    };
    let offer = |commit: &Commit| offer(context, view, repository, commit);
    commits.iter().map(offer).collect()
}

fn without_merges(context: &Context, all: Vec<Commit>) -> Vec<Commit> {
    let (merges, commits): (Vec<Commit>, Vec<Commit>) =
        all.into_iter().partition(|commit| commit.parents.len() > 1);
    if !merges.is_empty() {
        let ids = listing(merges.iter().map(|merge| merge.id.short()));
        let warning = Diagnostic::finding(format!("merges are not picked: {ids}"));
        context.warn(warning.help(
            "their commits are, but not what a merge itself resolved; name a merge alone to have \
             all that it brought in as one fix",
        ));
    }
    commits
}

fn offer(
    context: &Context,
    view: &SourceView<'_>,
    repository: &PickRepository,
    commit: &Commit,
) -> Result<Offer> {
    let mut record = commits::record(commit, &context.features);
    // A commit of some other repository may say itself where it stands with upstream.
    if repository.pin.is_some() || record.upstream.status == Status::Unknown {
        record.upstream = Upstream {
            to: repository.layer.clone(),
            commit: Some(commit.id.to_string()),
            ..Upstream::with_status(Status::Backport)
        };
    }

    let label = format!("commit {}", commit.id.short());
    let home = view.home_of(&repository.location, &commit.id)?;
    let change = home.change_to_import(commit.parents.first(), &commit.id, &label)?;
    Ok(Offer {
        label,
        record,
        patch: unified::write(&change)?.into(),
        change: Some(change),
        from: PickedFrom::Commits {
            twins: Default::default(),
            location: repository.location.clone(),
            parent: commit.parents.first().cloned(),
        },
        commit: Some(commit.id.clone()),
    })
}
