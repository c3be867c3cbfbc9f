//! A project's files as they are on disk, with planned changes laid over them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::changes::Changes;
use super::index::{Index, Input};
use super::layout::MANIFEST;
use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use crate::model::manifest::Manifest;
use crate::model::yaml::Document;
use crate::sys::fs::{self, Stat};
use crate::text::encoding;
use crate::tree::{FileContent, Mode};

pub struct Files {
    root: PathBuf,
    pub changes: Changes,
    /// Whether the disk lies under the changes. A snapshot is all in `changes`.
    reads_disk: bool,
    /// What the disk had. Each file is read once, so a command sees one state of it.
    seen: Mutex<BTreeMap<String, Seen>>,
    /// What has been parsed of these files before.
    pub index: Arc<Index>,
}

/// What was found at a path. A folder has no content, and a missing file has neither field.
#[derive(Clone, Default)]
struct Seen {
    stat: Option<Stat>,
    content: Option<FileContent>,
}

impl Clone for Files {
    fn clone(&self) -> Self {
        self.with(&Changes::default())
    }
}

impl Files {
    pub fn new(root: &Path) -> Self {
        Self::with_index(root, Arc::default())
    }

    pub fn with_index(root: &Path, index: Arc<Index>) -> Self {
        Self {
            index,
            root: root.to_owned(),
            changes: Changes::default(),
            reads_disk: true,
            seen: Mutex::default(),
        }
    }

    /// The files as a `snapshot` recorded them, whatever the disk has now.
    pub fn from_snapshot(root: &Path, snapshot: &BTreeMap<String, FileContent>) -> Self {
        let mut all = Changes::default();
        for (file, stored) in snapshot {
            all.set(file, Some(stored.entry()));
        }
        Self::detached(root, all)
    }

    /// Just these files, whatever the disk has.
    pub fn detached(root: &Path, all: Changes) -> Self {
        Self {
            changes: all,
            reads_disk: false,
            ..Self::new(root)
        }
    }

    /// The files as they will be once `more` changes are made too.
    pub fn with(&self, more: &Changes) -> Self {
        let mut changes = self.changes.clone();
        for (file, entry) in &more.0 {
            changes.set(file, entry.clone());
        }
        Self {
            root: self.root.clone(),
            changes,
            reads_disk: self.reads_disk,
            seen: Mutex::new(self.seen().clone()),
            index: self.index.clone(),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    fn seen(&self) -> MutexGuard<'_, BTreeMap<String, Seen>> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Every file that has been read from disk.
    pub fn snapshot(&self) -> BTreeMap<String, FileContent> {
        let mut snapshot = BTreeMap::new();
        for (file, seen) in self.seen().iter() {
            if let Some(content) = seen.content.clone() {
                snapshot.insert(file.clone(), content);
            }
        }
        snapshot
    }

    /// Every file and folder that has been looked at, found or not.
    pub fn inputs(&self) -> Vec<Input> {
        self.seen()
            .iter()
            .map(|(file, seen)| Input {
                name: file.clone(),
                stat: seen.stat,
            })
            .collect()
    }

    /// The files whose planned content differs from what the disk had. A link counts as itself.
    pub fn changed(&self) -> Result<Vec<&str>> {
        let mut changed = Vec::new();
        for (file, planned) in &self.changes.0 {
            if self.replaced_by_writing(file)? != FileContent::of(planned.as_ref())? {
                changed.push(file.as_str());
            }
        }
        Ok(changed)
    }

    /// What a write to this very path replaces: a link, or else the file as it was first read.
    pub(super) fn replaced_by_writing(&self, file: &str) -> Result<Option<FileContent>> {
        let path = self.root.join(file);
        if path.is_symlink() {
            return FileContent::of(fs::read_entry(&path)?.as_ref());
        }
        // A folder goes with its last file, and so makes room for a file of its name.
        let inside = format!("{file}/");
        let next = self.changes.0.range(inside.clone()..).next();
        if next.is_some_and(|(other, _)| other.starts_with(&inside)) && path.is_dir() {
            return Ok(None);
        }
        self.read_from_disk(file, limits::FILE_BYTES)
    }

    /// If the file is a symbolic link, the way from the root to where that leads in the end.
    pub fn link_target(&self, file: &str) -> Option<String> {
        let path = self.root.join(file);
        if !path.is_symlink() {
            return None;
        }
        let target = fs::behind_links(&path)?;
        Some(fs::way_to(&fs::absolute(&self.root), &target))
    }

    /// Plans for a link's target what was planned for the link, which then stays as it is.
    pub fn write_through(&mut self, link: &str, target: &str) -> Result<()> {
        let Some(planned) = self.changes.0.remove(link) else {
            return Ok(());
        };
        if self
            .changes
            .0
            .get(target)
            .is_some_and(|other| *other != planned)
        {
            let message = format!("{link} and {target} are one file, and need different content");
            return Err(Diagnostic::finding(message)
                .in_file(link)
                .help("put a copy of the file in the link's place; nothing was changed"));
        }

        // An edit of the target since it was read through the link must still be noticed.
        let first_read = self.seen().get(link).cloned();
        if let Some(first_read) = first_read {
            self.seen().insert(target.to_owned(), first_read);
        }
        self.changes.set(target, planned);
        Ok(())
    }

    pub fn exists(&self, file: &str) -> bool {
        match self.changes.0.get(file) {
            Some(planned) => planned.is_some(),
            None => self.reads_disk && Stat::of(&self.root.join(file)).is_some(),
        }
    }

    /// Reads a file as it will be once the changes are made.
    pub fn read(&self, file: &str, limit: u64) -> Result<Option<FileContent>> {
        match self.changes.0.get(file) {
            // An undo may bring back a symbolic link, which is followed like one on the disk.
            Some(Some(link)) if link.mode == Mode::Link => {
                let target = link.blob.bytes()?;
                let target = fs::link_destination(&self.root.join(file), &encoding::lossy(&target));
                self.read_from_disk(&target.to_string_lossy(), limit)
            }
            Some(Some(planned)) => FileContent::of(Some(planned)),
            None if self.reads_disk => match self.planned_target(file) {
                Some(target) => self.read(&target, limit),
                None => self.read_from_disk(file, limit),
            },
            Some(None) | None => Ok(None),
        }
    }

    /// The target of a link, if a change is planned for that.
    pub fn planned_target(&self, link: &str) -> Option<String> {
        if self.changes.0.is_empty() {
            return None;
        }
        let target = self.link_target(link)?;
        self.changes.0.contains_key(&target).then_some(target)
    }

    /// Reads a file as it was when first read, whatever is planned for it.
    pub fn read_from_disk(&self, file: &str, limit: u64) -> Result<Option<FileContent>> {
        if let Some(seen) = self.seen().get(file) {
            return Ok(seen.content.clone());
        }

        let seen = match fs::read(&self.root.join(file), limit)? {
            Some((bytes, stat)) => Seen {
                stat: Some(stat),
                content: Some(FileContent {
                    mode: stat.mode(),
                    bytes: bytes.into(),
                }),
            },
            None => Seen::default(),
        };
        self.seen().insert(file.to_owned(), seen.clone());
        Ok(seen.content)
    }

    /// Reads a file that must exist.
    pub fn require(&self, file: &str, limit: u64) -> Result<FileContent> {
        self.read(file, limit)?.ok_or_else(|| {
            Diagnostic::invalid(format!("{file} does not exist"))
                .help("paths start at the project's root")
        })
    }

    /// The same as `require`, with the file's metadata if the content is the disk's.
    pub(super) fn require_input(
        &self,
        file: &str,
        limit: u64,
    ) -> Result<(FileContent, Option<Stat>)> {
        let content = self.require(file, limit)?;
        let is_of_disk = |seen: &&Seen| {
            seen.content
                .as_ref()
                .is_some_and(|it| it.is_same_as(&content))
        };
        let stat = self
            .seen()
            .get(file)
            .filter(is_of_disk)
            .and_then(|seen| seen.stat);
        Ok((content, stat))
    }

    pub fn text(&self, file: &str) -> Result<Option<String>> {
        let Some(FileContent { bytes, .. }) = self.read(file, limits::LOCK_BYTES)? else {
            return Ok(None);
        };
        Ok(Some(encoding::decode(file, &bytes)?.text))
    }

    /// Reads a `.yaml` file, or its `.yml` twin.
    pub fn yaml(&self, file: &str) -> Result<Option<Document>> {
        let twin = file.replace(".yaml", ".yml");
        let as_named = self.read(file, limits::YAML_BYTES)?;
        let as_twin = self.read(&twin, limits::YAML_BYTES)?;

        match (as_named, as_twin) {
            (Some(_), Some(_)) => {
                Err(Diagnostic::invalid(format!("both {file} and {twin} exist")).help("keep one"))
            }
            (Some(found), None) => Ok(Some(Document::new(file, &found.bytes)?)),
            (None, Some(found)) => Ok(Some(Document::new(&twin, &found.bytes)?)),
            (None, None) => Ok(None),
        }
    }

    /// The manifest as it is written. There is none if it has a fault, which loading the project reports.
    pub fn sound_manifest(&self) -> Option<Manifest> {
        Manifest::read(&self.yaml(MANIFEST).ok()??).ok()
    }

    /// Lists the files in a folder and in all below it.
    pub fn list_deep(&self, folder: &str) -> Result<BTreeSet<String>> {
        let mut found = BTreeSet::new();
        if self.reads_disk {
            found = self.list_on_disk(folder)?;
        }

        let prefix = format!("{folder}/");
        for (file, planned) in &self.changes.0 {
            if !file.starts_with(&prefix) {
                continue;
            }
            if planned.is_none() {
                found.remove(file);
            } else {
                found.insert(file.clone());
            }
        }
        Ok(found)
    }

    fn list_on_disk(&self, top: &str) -> Result<BTreeSet<String>> {
        let mut found = BTreeSet::new();
        let mut folders = vec![top.to_owned()];

        while let Some(folder) = folders.pop() {
            // The folder is an input too: its times show that a file has come or gone.
            let path = self.root.join(&folder);
            let seen = Seen {
                stat: Stat::of_target(&path),
                content: None,
            };
            self.seen().insert(folder.clone(), seen);

            let listed = fs::optional(std::fs::read_dir(&path));
            let Some(items) = listed.map_err(|error| fs::failed("list", &path, &error))? else {
                continue;
            };
            for item in items.flatten() {
                let name = format!("{folder}/{}", item.file_name().to_string_lossy());
                let is_folder = item.file_type().is_ok_and(|kind| kind.is_dir());
                if !is_folder {
                    found.insert(name);
                } else {
                    folders.push(name);
                }
            }
        }
        Ok(found)
    }
}
