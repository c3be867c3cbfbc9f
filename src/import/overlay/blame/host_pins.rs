//! The pin at each commit of a host's history.

use std::collections::HashMap;

use itertools::Itertools;

use super::host_history::HostHistory;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::import::importer::Importer;
use crate::model::rev_from::RevFrom;
use crate::model::{CommitId, check_argument, is_hash};
use crate::text::encoding;
use crate::tree::{Tree, short};

/// What one commit of the host pins.
#[derive(Clone)]
pub(super) struct HostPin {
    /// The revision as it is written, unless none could be read.
    pub rev: Option<String>,
    /// Its commit, if that is at hand.
    pub commit: Option<CommitId>,
    /// Its tree, or else that of the next pin at hand.
    pub tree: Tree,
}

/// One place of the pin, with its file's path in the host's repository.
pub(super) struct TrackedPlace<'a> {
    pub place: &'a RevFrom,
    pub path: String,
}

/// The pin of each commit of the history, in its order.
pub(super) fn read(
    importer: &Importer<'_>,
    history: &HostHistory<'_>,
    places: &[TrackedPlace<'_>],
) -> Result<Vec<HostPin>> {
    let source = &importer.pins.source;
    let mut found: HashMap<String, Option<CommitId>> = HashMap::new();
    found.extend(source.rev.clone().map(|rev| (rev, source.commit())));
    let mut tree = importer.sources.tree(source)?;

    let mut pins = Vec::new();
    for host in history.commits.iter().rev() {
        let rev = written_rev(history, &host.commit.id, places)?;
        let mut commit = rev.as_ref().and_then(|rev| {
            let known = found.entry(rev.clone());
            known.or_insert_with(|| look_up(importer, rev)).clone()
        });
        // An old pin may lack the tree's folder, or a submodule's commit.
        match commit
            .as_ref()
            .map(|it| importer.view().tree(&source.location, it))
        {
            Some(Ok(found)) => tree = found,
            Some(Err(_)) | None => commit = None,
        }
        pins.push(HostPin {
            rev,
            commit,
            tree: tree.clone(),
        });
    }
    pins.reverse();

    warn_of_missing(importer, &pins);
    Ok(pins)
}

/// The revision at the first place that has one in this commit.
fn written_rev(
    history: &HostHistory<'_>,
    commit: &CommitId,
    places: &[TrackedPlace<'_>],
) -> Result<Option<String>> {
    for TrackedPlace { place, path } in places {
        let names = history.names(path);
        let Some(file) = history.file(commit, &names)? else {
            continue;
        };
        let text = file.entry.blob.bytes()?;
        if let Ok(span) = place.find(&text) {
            return Ok(Some(encoding::lossy(&text[span]).trim().to_owned()));
        }
    }
    Ok(None)
}

/// An old pin may have been on a branch that is gone, so one that is not found is no error.
fn look_up(importer: &Importer<'_>, rev: &str) -> Option<CommitId> {
    check_argument(rev).ok()?;
    let source = &importer.pins.source;
    let sources = importer.sources;
    let commit = sources.resolve(&source.location, rev, source.commit().as_ref());
    commit.ok()
}

fn warn_of_missing(importer: &Importer<'_>, pins: &[HostPin]) {
    let missing = pins.iter().filter(|pin| pin.commit.is_none());
    let revs = missing.filter_map(|pin| pin.rev.as_deref()).unique();
    let revs = listing(revs.map(|rev| if is_hash(rev) { short(rev) } else { rev }));
    if revs.is_empty() {
        return;
    }

    let warning = Diagnostic::finding(format!("old pins of the host are not at hand: {revs}"))
        .note("the next pin stood in for each, so a record may hold changes of upstream's")
        .help("to be sure, run `fixstack undo`, and import with a --reference that has them");
    importer.context.warn(warning);
}
