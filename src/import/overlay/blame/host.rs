//! Tells for each hunk of an overlay which of the host's commits wrote it, or which of upstream's
//! it undoes.

use std::collections::BTreeSet;
use std::path::Path;

use super::entries;
use super::host_history::{HostCommit, HostHistory};
use super::host_pins::{self, HostPin, TrackedPlace};
use super::pieces::{self, Piece};
use super::provenance::{Granularity, HistoryStep, LineCause, Provenance};
use super::upstream::UpstreamBlame;
use crate::diagnostic::{Diagnostic, Result};
use crate::import::formats::notes::NoteEntry;
use crate::import::importer::Importer;
use crate::import::overlay::folders::OverlayFolder;
use crate::model::source::PinValue;
use crate::model::{CommitId, FixId};
use crate::source::SourceView;
use crate::stack::Stack;
use crate::stack::lines::hunks::{self, DeltaHunk};
use crate::sys::fs;
use crate::text::diff::Region;
use crate::tree::{Change, Entry, TreePath};

/// Whom a hunk goes to. Records are made in this order.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum BlamedOwner {
    /// The entry of the notes with this number.
    Entry(FixId),
    /// The commit with this index in the host's history.
    Commit(usize),
    /// The commit of upstream's that the hunk undoes.
    Undone {
        date: String,
        commit: CommitId,
    },
    Nobody,
}

/// Which owners get a record. All other hunks go to [`BlamedOwner::Nobody`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RecordsFor {
    /// The host's commits only tell which entry came with which hunk.
    Entries,
    /// So does each commit of the host's that is left, and each one of upstream's that is undone.
    EntriesAndCommits,
}

pub struct HostBlame<'a> {
    view: SourceView<'a>,
    pub history: HostHistory<'a>,
    pins: Vec<HostPin>,
    /// The commit that is pinned now, if the source has commits.
    pin: Option<CommitId>,
    overlays: &'a [OverlayFolder],
    /// The path of each overlay in the repository, with a final slash unless it is the top.
    folders: Vec<String>,
    notes: Option<String>,
    records_for: RecordsFor,
}

/// One overlay's change to one file.
pub struct CopiedFile<'a> {
    /// The overlay's index.
    pub overlay: usize,
    pub stack: &'a Stack,
    pub change: &'a Change,
}

impl<'a> HostBlame<'a> {
    pub fn new(
        importer: &Importer<'a>,
        overlays: &'a [OverlayFolder],
        notes: Option<&Path>,
        records_for: RecordsFor,
    ) -> Result<Self> {
        let project = importer.project;
        let first = overlays.first().map_or(project.root(), |first| &first.path);
        let mut history = HostHistory::open(importer.sources, first)?;
        if records_for == RecordsFor::EntriesAndCommits {
            history.require_complete()?;
        }

        let mut watched = BTreeSet::new();
        let mut folders = Vec::new();
        for overlay in overlays {
            let Some(folder) = history.path_of(&overlay.path)? else {
                let error = Diagnostic::invalid("the overlays lie in different repositories");
                return Err(error
                    .in_file(fs::shown(&overlay.path))
                    .help("import each by its folder's name"));
            };
            folders.push(format!("{folder}/").trim_start_matches('/').to_owned());
            watched.insert(folder);
        }

        let mut places = Vec::new();
        for place in project.manifest.source.places(PinValue::Rev) {
            let path = history.path_of(&project.root().join(&place.file))?;
            places.extend(path.map(|path| TrackedPlace { place, path }));
        }
        let notes = match notes {
            Some(file) => history.path_of(file)?,
            None => None,
        };
        watched.extend(places.iter().map(|place| place.path.clone()));
        watched.extend(notes.clone());
        history.follow(watched)?;

        Ok(Self {
            view: importer.view(),
            pins: host_pins::read(importer, &history, &places)?,
            pin: importer.pins.source.commit(),
            history,
            overlays,
            folders,
            notes,
            records_for,
        })
    }

    /// The entries of the notes that the commit with this index wrote.
    pub fn entries_written(&self, index: usize, today: &[NoteEntry]) -> Result<Vec<FixId>> {
        let HostCommit {
            commit, is_cut_off, ..
        } = &self.history.commits[index];
        let Some(path) = self.notes.as_ref().filter(|_| !is_cut_off) else {
            return Ok(Vec::new());
        };
        let names = self.history.names(path);
        let version = |commit: Option<&CommitId>| match commit {
            Some(commit) => Ok(self.history.file(commit, &names)?.map(|file| file.entry)),
            None => Result::Ok(None),
        };

        let before = version(commit.parents.first())?;
        let after = version(Some(&commit.id))?;
        entries::entries_written(path, before.as_ref(), after.as_ref(), today)
    }

    /// The file's hunks in order, cut where their owner changes.
    pub fn owners(&self, file: &CopiedFile<'_>) -> Result<Vec<(DeltaHunk, BlamedOwner)>> {
        let hunks = hunks::of_change(file.change)?;
        let mut regions: Vec<Region> = hunks.into_iter().filter_map(|hunk| hunk.region).collect();
        let mut granularity = Granularity::Lines;
        if regions.is_empty() {
            granularity = Granularity::Whole;
            regions.push(Region {
                old: 0..1,
                new: 0..1,
            });
        }

        let provenance = self.provenance(file, granularity)?;
        let mut upstream = None;
        let mut owned = Vec::new();
        for piece in regions
            .iter()
            .flat_map(|region| pieces::split(&provenance, region))
        {
            let names_undone = self.records_for == RecordsFor::EntriesAndCommits;
            if names_undone && upstream.is_none() && self.may_undo(piece.cause) {
                upstream = Some(self.upstream_blame(file.change, granularity)?);
            }
            owned.extend(self.settle(piece, upstream.as_ref()));
        }

        let hunk = |region: Option<Region>| DeltaHunk {
            path: file.change.path.clone(),
            region,
        };
        Ok(match granularity {
            Granularity::Lines => owned
                .into_iter()
                .map(|(region, owner)| (hunk(Some(region)), owner))
                .collect(),
            Granularity::Whole => {
                let last = owned.pop().map_or(BlamedOwner::Nobody, |(_, owner)| owner);
                vec![(hunk(None), last)]
            }
        })
    }

    /// Follows the copy through the host's commits, and on to the files as they are now.
    fn provenance(&self, file: &CopiedFile<'_>, granularity: Granularity) -> Result<Provenance> {
        let path = &file.change.path;
        let names = self.names(file.overlay, path);
        let mut states: Vec<Option<Provenance>> = Vec::new();
        let mut ages: Vec<Option<usize>> = Vec::new();

        for (index, host) in self.history.commits.iter().enumerate() {
            let copy = self.history.file(&host.commit.id, &names)?;
            ages.push(copy.as_ref().map(|copy| copy.age));
            let Some(copy) = copy else {
                states.push(None);
                continue;
            };

            let parents = || host.parents.iter().copied();
            let moves_pin = parents().any(|parent| self.pins[parent].rev != self.pins[index].rev);
            let is_moved = parents().all(|parent| ages[parent] != ages[index]);
            let author = LineCause::Commit(index);
            let step = HistoryStep {
                author,
                // Whoever lays a copy over another file answers for the difference.
                drift: if is_moved && !moves_pin {
                    author
                } else {
                    LineCause::Stale
                },
                moves_pin,
            };

            let original = self.original(file, index, &names[..=copy.age])?;
            let earlier: Vec<&Provenance> = parents().flat_map(|parent| &states[parent]).collect();
            states.push(Some(Provenance::after(
                &earlier,
                granularity.text(original.as_ref())?,
                granularity.text(Some(&copy.entry))?,
                step,
            )));
        }

        // The pin may have moved since the last commit.
        let step = HistoryStep {
            drift: LineCause::Stale,
            ..HistoryStep::ANONYMOUS
        };
        granularity.now(states.pop().flatten(), file.change, step)
    }

    /// The file that the copy replaced at the commit with this index. `names` are those that
    /// the copy has had since, the latest first.
    fn original(
        &self,
        file: &CopiedFile<'_>,
        index: usize,
        names: &[String],
    ) -> Result<Option<Entry>> {
        let path = &file.change.path;
        let overlay = &self.overlays[file.overlay];
        let commit = &self.history.commits[index].commit.id;

        for (earlier, below) in self.overlays[..file.overlay].iter().enumerate().rev() {
            if below.is_copied_with(overlay) && below.files.contains_key(path) {
                let its_names = self.names(earlier, path);
                if let Some(copy) = self.history.file(commit, &its_names)?
                    && names.last() != its_names.get(copy.age)
                {
                    return Ok(Some(copy.entry));
                }
            }
        }
        // The host's history does not say which commit of a fork it had.
        if file.stack.base.get(path) != file.stack.pin.get(path) {
            return Ok(file.stack.base.get(path).cloned());
        }

        // A copy moves when upstream moves its file.
        let pin = &self.pins[index].tree;
        let in_overlay = names
            .iter()
            .filter_map(|name| name.strip_prefix(&self.folders[file.overlay]));
        let mut paths = in_overlay.filter_map(|name| overlay.declared.tree_path(name).ok());
        Ok(paths.find_map(|path| pin.get(&path)).cloned())
    }

    /// The paths in the repository that an overlay's copy of a file has had.
    fn names(&self, overlay: usize, path: &TreePath) -> Vec<String> {
        let Some(name) = self.overlays[overlay].declared.name_of(path) else {
            return Vec::new();
        };
        self.history
            .names(&format!("{}{name}", self.folders[overlay]))
    }

    /// Where a commit's pin is not at hand, upstream's later changes look like that commit's own.
    fn may_undo(&self, cause: LineCause) -> bool {
        match cause {
            LineCause::Commit(index) => self.pins[index].commit.is_none(),
            LineCause::Stale | LineCause::Unknown => true,
        }
    }

    fn upstream_blame(&self, change: &Change, granularity: Granularity) -> Result<UpstreamBlame> {
        let mut commits = Vec::new();
        if let Some(pin) = &self.pin {
            let first_pin = self.pins.first().and_then(|first| first.commit.as_ref());
            let paths = BTreeSet::from([&change.path]);
            commits = self.view.log_of_files(pin, first_pin, &paths)?.commits;
        }
        UpstreamBlame::new(&self.view, commits, change, granularity)
    }

    /// Gives a piece to the host's commit, or its parts to the commits that they undo.
    fn settle(&self, piece: Piece, upstream: Option<&UpstreamBlame>) -> Vec<(Region, BlamedOwner)> {
        let mut parts = Vec::new();
        if let Some(upstream) = upstream.filter(|_| self.may_undo(piece.cause)) {
            for (region, undone) in upstream.undone(&piece.region) {
                let owner = undone.map_or(BlamedOwner::Nobody, |commit| BlamedOwner::Undone {
                    date: commit.date.clone(),
                    commit: commit.id.clone(),
                });
                parts.push((region, owner));
            }
        }
        let is_all = |test: &dyn Fn(&str) -> bool| {
            let mut owners = parts.iter().map(|(_, owner)| owner);
            owners.all(|owner| matches!(owner, BlamedOwner::Undone { date, .. } if test(date)))
        };

        let (owner, only_undoes) = match piece.cause {
            LineCause::Stale => (BlamedOwner::Nobody, true),
            LineCause::Unknown => (BlamedOwner::Nobody, is_all(&|_| true)),
            // No one undoes on purpose what has not been written yet.
            LineCause::Commit(index) => {
                let written = self.history.commits[index].commit.date.as_str();
                (BlamedOwner::Commit(index), is_all(&|date| date > written))
            }
        };
        if only_undoes && !parts.is_empty() {
            return parts;
        }
        vec![(piece.region, owner)]
    }
}
