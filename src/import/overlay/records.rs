//! Makes a record for each owner of an overlay's hunks.

use std::collections::{BTreeMap, BTreeSet};

use super::blame::{BlamedOwner, CopiedFile, HostBlame};
use super::folders::OverlayFolder;
use super::host_requests::HostRequests;
use crate::diagnostic::{Diagnostic, Result, count};
use crate::import::attribute::Basis;
use crate::import::commits;
use crate::import::formats::notes::NoteEntry;
use crate::import::importer::{HunkOwner, Importer};
use crate::model::features::Features;
use crate::model::record::Record;
use crate::model::scalars::Strings;
use crate::model::upstream::{Status, Upstream};
use crate::model::{CommitId, FixId};
use crate::patch::unified;
use crate::stack::lines::hunks::{self, DeltaHunk};
use crate::tree::{Change, Delta};

/// An overlay's change to one file, with the owner of each hunk.
pub(super) struct OwnedFile<'a> {
    file: &'a CopiedFile<'a>,
    hunks: Vec<OwnedHunk>,
}

pub(super) struct OwnedHunk {
    pub hunk: DeltaHunk,
    pub owner: BlamedOwner,
    pub basis: Option<Basis>,
    /// The index of the host's commit that wrote it, if that is known.
    pub commit: Option<usize>,
}

/// What one record holds. An owner with hunks for several sets of features gets one for each.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Share {
    owner: BlamedOwner,
    features: Features,
}

/// Writes the records of one import.
pub(super) struct RecordWriter<'a> {
    pub overlays: &'a [OverlayFolder],
    pub files: &'a [OwnedFile<'a>],
    pub entries: &'a [NoteEntry],
    /// The index of the overlay whose features an entry without hunks gets.
    pub notes_overlay: usize,
    pub blame: Option<&'a HostBlame<'a>>,
}

impl<'a> OwnedFile<'a> {
    pub fn new(file: &'a CopiedFile<'a>, hunks: Vec<OwnedHunk>) -> Self {
        Self { file, hunks }
    }
}

impl OwnedHunk {
    pub fn of_history((hunk, owner): (DeltaHunk, BlamedOwner)) -> Self {
        let (basis, commit) = match owner {
            BlamedOwner::Commit(index) => (Some(Basis::Commit), Some(index)),
            BlamedOwner::Undone { .. } => (Some(Basis::Undoing), None),
            BlamedOwner::Entry(_) | BlamedOwner::Nobody => (None, None),
        };
        Self {
            hunk,
            owner,
            basis,
            commit,
        }
    }

    /// Leaves the hunk to the record for what nothing explains.
    pub fn disown(&mut self) {
        self.owner = BlamedOwner::Nobody;
        self.basis = None;
    }
}

impl RecordWriter<'_> {
    pub fn write(&self, importer: &mut Importer<'_>) -> Result<()> {
        let ids = self.numbers(importer);
        for file in self.files {
            for owned in &file.hunks {
                let region = owned.hunk.region.as_ref();
                importer.imported.hunks.push(HunkOwner {
                    path: owned.hunk.path.clone(),
                    line: region.map_or(1, |region| region.new.start + 1),
                    fix: ids[&self.share(file, owned)],
                    basis: owned.basis,
                });
            }
        }

        let mut requests = None;
        if let Some(blame) = self.blame {
            requests = Some(HostRequests::new(importer.sources, &blame.history)?);
        }
        let shares: BTreeMap<FixId, &Share> = ids.iter().map(|(share, id)| (*id, share)).collect();
        for (id, share) in shares {
            let mut record = self.record(importer, id, share)?;
            if let Some(requests) = &requests {
                self.credit(&mut record, share, requests)?;
            }
            record.when = Strings(share.features.iter().cloned().collect());

            let delta = self.delta_of(id, &ids)?;
            let mut patch = None;
            if !delta.is_empty() {
                patch = Some(unified::write(&delta)?);
                // Whatever its entry says, the overlay still has this fix.
                record.retired = None;
            }
            importer.add(id, &record.title.clone(), record, patch)?;
        }
        Ok(())
    }

    fn share(&self, file: &OwnedFile<'_>, hunk: &OwnedHunk) -> Share {
        Share {
            owner: hunk.owner.clone(),
            features: self.overlays[file.file.overlay].declared.features(),
        }
    }

    /// Entries keep their numbers, and all else follows them.
    fn numbers(&self, importer: &Importer<'_>) -> BTreeMap<Share, FixId> {
        let mut stages: BTreeMap<Share, usize> = BTreeMap::new();
        for file in self.files {
            let stage = self.stage(file.file);
            for hunk in &file.hunks {
                let latest = stages.entry(self.share(file, hunk)).or_default();
                *latest = stage.max(*latest);
            }
        }

        let shift = self.shift(importer);
        let mut ids = BTreeMap::new();
        let mut next = importer.project.next_id();
        for entry in self.entries {
            let owner = BlamedOwner::Entry(entry.number);
            let mut shares = stages.iter();
            let first = shares.find(|(share, stage)| share.owner == owner && **stage == 0);
            let share = first.map(|(share, _)| share.clone()).unwrap_or(Share {
                owner,
                features: self.overlays[self.notes_overlay].declared.features(),
            });
            stages.remove(&share);
            ids.insert(share, entry.number + shift);
            next = entry.number + shift + 1;
        }

        let rest: BTreeSet<(usize, Share)> = stages
            .into_iter()
            .map(|(share, stage)| (stage, share))
            .collect();
        ids.extend(rest.into_iter().map(|(_, share)| share).zip(next..));
        ids
    }

    /// Zero, unless an earlier overlay changes the file too: then all its records must come first.
    fn stage(&self, file: &CopiedFile<'_>) -> usize {
        let mut others = self.files.iter().map(|other| other.file);
        let is_shared = others.any(|other| {
            other.overlay < file.overlay
                && other.change.path == file.change.path
                && self.overlays[other.overlay].is_copied_with(&self.overlays[file.overlay])
        });
        if is_shared { file.overlay } else { 0 }
    }

    /// How much each entry's number is raised by, where the project's own fixes are in the way.
    fn shift(&self, importer: &Importer<'_>) -> FixId {
        let next = importer.project.next_id();
        if self
            .entries
            .first()
            .is_none_or(|first| first.number >= next)
            || next == 1
        {
            return 0;
        }

        let shift = next - 1;
        importer.context.warn(Diagnostic::finding(format!(
            "the project has fixes already, so each entry's number is raised by {shift}"
        )));
        shift
    }

    fn record(&self, importer: &Importer<'_>, id: FixId, share: &Share) -> Result<Record> {
        let record = match &share.owner {
            BlamedOwner::Entry(number) => {
                let mut entries = self.entries.iter();
                entries.find(|entry| entry.number == *number).map(of_entry)
            }
            BlamedOwner::Commit(index) => self.blame.map(|blame| {
                commits::record(&blame.history.commits[*index].commit, &share.features)
            }),
            BlamedOwner::Undone { commit, .. } => Some(of_undone(importer, commit)?),
            BlamedOwner::Nobody => None,
        };
        Ok(record.unwrap_or_else(|| of_leftover(importer, id)))
    }

    /// Adds the author and date of the first commit behind a record, and each one's pull request.
    fn credit(
        &self,
        record: &mut Record,
        share: &Share,
        requests: &HostRequests<'_>,
    ) -> Result<()> {
        let Some(blame) = self.blame else {
            return Ok(());
        };
        let mut indexes = BTreeSet::new();
        for file in self.files {
            let hunks = file.hunks.iter();
            let own = hunks.filter(|hunk| self.share(file, hunk) == *share);
            indexes.extend(own.filter_map(|hunk| hunk.commit));
        }

        for index in indexes {
            let commit = &blame.history.commits[index].commit;
            record.author.get_or_insert_with(|| commit.author.clone());
            record.date.get_or_insert_with(|| commit.authored.clone());
            let link = requests.link(commit)?;
            let link = link.filter(|link| !record.links.contains(link));
            record.links.0.extend(link);
        }
        Ok(())
    }

    /// What a fix does, after the fixes with lower numbers have done their part.
    fn delta_of(&self, id: FixId, ids: &BTreeMap<Share, FixId>) -> Result<Delta> {
        let mut changes = Vec::new();
        for file in self.files {
            let fix_of = |hunk: &OwnedHunk| ids[&self.share(file, hunk)];
            let with_fixes_below = |limit: FixId| {
                let earlier = file.hunks.iter().filter(|hunk| fix_of(hunk) < limit);
                hunks::with_hunks(file.file.change, earlier.map(|owned| &owned.hunk))
            };

            if file.hunks.iter().any(|hunk| fix_of(hunk) == id) {
                changes.push(Change {
                    path: file.file.change.path.clone(),
                    before: with_fixes_below(id)?,
                    after: with_fixes_below(id + 1)?,
                });
            }
        }
        changes.retain(|change| change.before != change.after);
        Ok(changes.into_iter().collect())
    }
}

fn of_entry(entry: &NoteEntry) -> Record {
    let entry = entry.clone();
    Record {
        title: entry.title,
        section: entry.section,
        rationale: entry.rationale,
        rejected: entry.rejected,
        revisit: entry.revisit,
        links: Strings(entry.links),
        reverts: Strings(entry.reverts),
        retired: entry.retired,
        upstream: entry.upstream,
        ..Record::default()
    }
}

/// The record has no `reverts`, since nothing shows that anyone meant it.
fn of_undone(importer: &Importer<'_>, id: &CommitId) -> Result<Record> {
    let hash = id.short();
    let subject = importer.sources.commit(id)?.subject;
    Ok(Record {
        title: format!("Undo upstream's {hash}: {subject}"),
        rationale: format!(
            "The overlay's copies lack all or part of this commit, and no commit of the host took \
             it out. `fixstack audit --restore {hash}` brings it back."
        ),
        upstream: Upstream {
            reason: Some("it only undoes a commit of upstream's".to_owned()),
            ..Upstream::with_status(Status::Local)
        },
        ..Record::default()
    })
}

/// The record for the hunks that nothing explains, which comes with a warning.
fn of_leftover(importer: &Importer<'_>, id: FixId) -> Record {
    let hunks = importer.imported.hunks.iter();
    let message = format!(
        "fix {id} holds {} that no entry explains, and `check` fails until that is settled",
        count(hunks.filter(|hunk| hunk.fix == id).count(), "hunk")
    );
    let help = format!(
        "list them with `fixstack show {id} --hunks`, and give each to its fix with `fixstack move \
         {id} N --hunk K`"
    );
    importer
        .context
        .warn(Diagnostic::finding(message).help(help));

    let rationale = "No entry explains these changes of the overlay. Move each to the fix that it \
        belongs to; or describe them here, and remove `unattributed`.";
    Record {
        title: "Unattributed changes".to_owned(),
        rationale: rationale.to_owned(),
        unattributed: true,
        ..Record::default()
    }
}
