//! Tells for each hunk of an overlay which of the host's commits wrote it, or which of upstream's
//! it undoes.

use std::collections::BTreeSet;
use std::path::Path;

use super::grain::Grain;
use super::host_history::HostHistory;
use super::host_pins::{self, HostPin, TrackedPlace};
use super::importer::Importer;
use super::overlay_folders::OverlayFolder;
use super::overlay_history;
use super::owner::Owner;
use super::upstream_blame::UpstreamBlame;
use crate::diagnostic::{Diagnostic, Result};
use crate::import::pieces::{self, Piece};
use crate::import::provenance::{Cause, Event, Provenance};
use crate::model::notes::NoteEntry;
use crate::model::{CommitId, FixId};
use crate::source::SourceView;
use crate::stack::Stack;
use crate::stack::lines::hunks::{self, Hunk};
use crate::sys::fs;
use crate::text::diff::Region;
use crate::tree::{Change, Entry, TreePath};

pub(super) struct HostBlame<'a> {
    view: SourceView<'a>,
    pub history: HostHistory<'a>,
    pins: Vec<HostPin>,
    /// The commit that is pinned now, if the source has commits.
    pin: Option<CommitId>,
    overlays: &'a [OverlayFolder],
    /// The path of each overlay in the repository, with a final slash unless it is the top.
    folders: Vec<String>,
    notes: Option<String>,
}

/// One overlay's change to one file.
pub(super) struct CopiedFile<'a> {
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
    ) -> Result<Self> {
        let project = importer.project;
        let first = overlays.first().map_or(project.root(), |first| &first.path);
        let mut history = HostHistory::open(importer.sources, first)?;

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
        for place in project.manifest.source.pin_places() {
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
        })
    }

    /// The entries of the notes that the commit with this index wrote.
    pub fn entries_written(&self, index: usize, today: &[NoteEntry]) -> Result<Vec<FixId>> {
        let Some(path) = &self.notes else {
            return Ok(Vec::new());
        };
        let names = self.history.names(path);
        let version = |commit: Option<&CommitId>| match commit {
            Some(commit) => Ok(self.history.file(commit, &names)?.map(|file| file.entry)),
            None => Result::Ok(None),
        };

        let commit = &self.history.commits[index].commit;
        let before = version(commit.parents.first())?;
        let after = version(Some(&commit.id))?;
        overlay_history::entries_written(path, before.as_ref(), after.as_ref(), today)
    }

    /// The file's hunks in order, cut where their owner changes.
    pub fn owners(&self, file: &CopiedFile<'_>) -> Result<Vec<(Hunk, Owner)>> {
        let hunks = hunks::of_change(file.change)?;
        let mut regions: Vec<Region> = hunks.into_iter().filter_map(|hunk| hunk.region).collect();
        let mut grain = Grain::Lines;
        if regions.is_empty() {
            grain = Grain::Whole;
            regions.push(Region {
                old: 0..1,
                new: 0..1,
            });
        }

        let provenance = self.provenance(file, grain)?;
        let mut upstream = None;
        let mut owned = Vec::new();
        for piece in regions
            .iter()
            .flat_map(|region| pieces::split(&provenance, region))
        {
            if upstream.is_none() && self.may_undo(piece.cause) {
                upstream = Some(self.upstream_blame(file.change, grain)?);
            }
            owned.extend(self.settle(piece, upstream.as_ref()));
        }

        let hunk = |region: Option<Region>| Hunk {
            path: file.change.path.clone(),
            region,
        };
        Ok(match grain {
            Grain::Lines => owned
                .into_iter()
                .map(|(region, owner)| (hunk(Some(region)), owner))
                .collect(),
            Grain::Whole => {
                let last = owned.pop().map_or(Owner::Nobody, |(_, owner)| owner);
                vec![(hunk(None), last)]
            }
        })
    }

    /// Follows the copy through the host's commits, and on to the files as they are now.
    fn provenance(&self, file: &CopiedFile<'_>, grain: Grain) -> Result<Provenance> {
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
            let author = Cause::Commit(index);
            let event = Event {
                author,
                // Whoever lays a copy over another file answers for the difference.
                drift: if is_moved && !moves_pin {
                    author
                } else {
                    Cause::Stale
                },
                moves_pin,
            };

            let original = self.original(file, index, &names[..=copy.age])?;
            let earlier: Vec<&Provenance> = parents().flat_map(|parent| &states[parent]).collect();
            states.push(Some(Provenance::after(
                &earlier,
                grain.text(original.as_ref())?,
                grain.text(Some(&copy.entry))?,
                event,
            )));
        }

        // The pin may have moved since the last commit.
        let event = Event {
            drift: Cause::Stale,
            ..Event::ANONYMOUS
        };
        grain.now(states.pop().flatten(), file.change, event)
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
    fn may_undo(&self, cause: Cause) -> bool {
        match cause {
            Cause::Commit(index) => self.pins[index].commit.is_none(),
            Cause::Stale | Cause::Unknown => true,
        }
    }

    fn upstream_blame(&self, change: &Change, grain: Grain) -> Result<UpstreamBlame> {
        let mut commits = Vec::new();
        if let Some(pin) = &self.pin {
            let first_pin = self.pins.first().and_then(|first| first.commit.as_ref());
            let paths = BTreeSet::from([&change.path]);
            commits = self.view.log_of_files(pin, first_pin, &paths)?.commits;
        }
        UpstreamBlame::new(&self.view, commits, change, grain)
    }

    /// Gives a piece to the host's commit, or its parts to the commits that they undo.
    fn settle(&self, piece: Piece, upstream: Option<&UpstreamBlame>) -> Vec<(Region, Owner)> {
        let mut parts = Vec::new();
        if let Some(upstream) = upstream.filter(|_| self.may_undo(piece.cause)) {
            parts = upstream.owners(&piece.region);
        }
        let is_all = |test: &dyn Fn(&str) -> bool| {
            let mut owners = parts.iter().map(|(_, owner)| owner);
            owners.all(|owner| matches!(owner, Owner::Undone { date, .. } if test(date)))
        };

        let (owner, only_undoes) = match piece.cause {
            Cause::Stale => (Owner::Nobody, true),
            Cause::Unknown => (Owner::Nobody, is_all(&|_| true)),
            // No one undoes on purpose what has not been written yet.
            Cause::Commit(index) => {
                let written = self.history.commits[index].commit.date.as_str();
                (Owner::Commit(index), is_all(&|date| date > written))
            }
        };
        if only_undoes && !parts.is_empty() {
            return parts;
        }
        vec![(piece.region, owner)]
    }
}
