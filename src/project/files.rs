//! A project's files as they are on disk, with planned changes laid over them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use crate::model::yaml::Document;
use crate::sys::fs::{self, Stat};
use crate::text::encoding;
use crate::tree::{Entry, Mode};

/// New content for files of the project, by their path from its root. None removes one.
#[derive(Clone, Default)]
pub struct Changes(pub BTreeMap<String, Option<Entry>>);

impl Changes {
    pub fn write(&mut self, file: impl Into<String>, bytes: impl Into<Bytes>) {
        self.0
            .insert(file.into(), Some(Entry::new(Mode::File, bytes)));
    }

    pub fn save(&mut self, document: &Document) {
        self.write(&document.file, document.to_bytes());
    }

    pub fn set(&mut self, file: impl Into<String>, entry: Option<Entry>) {
        self.0.insert(file.into(), entry);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn remove(&mut self, file: impl Into<String>) {
        self.0.insert(file.into(), None);
    }
}

/// An entry with its content, as state files hold it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredEntry(Mode, Bytes);

impl StoredEntry {
    pub fn new(entry: Option<&Entry>) -> Result<Option<Self>> {
        entry
            .map(|entry| Ok(Self(entry.mode, entry.blob.bytes()?)))
            .transpose()
    }

    pub fn entry(&self) -> Entry {
        Entry::new(self.0, self.1.clone())
    }
}

#[derive(Clone)]
struct Seen {
    stat: Option<Stat>,
    content: Option<(Bytes, Mode)>,
}

pub struct Files {
    root: PathBuf,
    pub changes: Changes,
    /// False for a snapshot, which is all in `changes`.
    reads_disk: bool,
    /// Each file is read once, so a command sees one state of it.
    seen: Mutex<BTreeMap<String, Seen>>,
}

impl Files {
    pub fn new(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            changes: Changes::default(),
            reads_disk: true,
            seen: Mutex::default(),
        }
    }

    pub fn from_snapshot(root: &Path, snapshot: &BTreeMap<String, StoredEntry>) -> Self {
        let changes = Changes(
            snapshot
                .iter()
                .map(|(file, stored)| (file.clone(), Some(stored.entry())))
                .collect(),
        );
        Self {
            changes,
            reads_disk: false,
            ..Self::new(root)
        }
    }

    pub fn with(&self, more: &Changes) -> Self {
        let changes = Changes(
            self.changes
                .0
                .iter()
                .chain(&more.0)
                .map(|(file, entry)| (file.clone(), entry.clone()))
                .collect(),
        );
        Self {
            root: self.root.clone(),
            changes,
            reads_disk: self.reads_disk,
            seen: Mutex::new(self.seen().clone()),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    fn seen(&self) -> MutexGuard<'_, BTreeMap<String, Seen>> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Every file that has been read from disk.
    pub fn snapshot(&self) -> BTreeMap<String, StoredEntry> {
        self.seen()
            .iter()
            .filter_map(|(file, seen)| {
                seen.content
                    .clone()
                    .map(|(bytes, mode)| (file.clone(), StoredEntry(mode, bytes)))
            })
            .collect()
    }

    /// Every file and folder that has been looked at, found or not.
    pub fn inputs(&self) -> Vec<(String, Option<Stat>)> {
        self.seen()
            .iter()
            .map(|(file, seen)| (file.clone(), seen.stat))
            .collect()
    }

    pub fn read(&self, file: &str, limit: u64) -> Result<Option<(Bytes, Mode)>> {
        match self.changes.0.get(file) {
            Some(entry) => entry
                .as_ref()
                .map(|entry| Ok((entry.blob.bytes()?, entry.mode)))
                .transpose(),
            None if self.reads_disk => self.read_from_disk(file, limit),
            None => Ok(None),
        }
    }

    /// As it was when first read, whatever is planned for it.
    pub fn read_from_disk(&self, file: &str, limit: u64) -> Result<Option<(Bytes, Mode)>> {
        if let Some(seen) = self.seen().get(file) {
            return Ok(seen.content.clone());
        }
        let found = fs::read(&self.root.join(file), limit)?;
        let seen = Seen {
            stat: found.as_ref().map(|(_, stat)| *stat),
            content: found.map(|(bytes, stat)| (bytes.into(), stat.mode())),
        };
        self.seen().insert(file.to_owned(), seen.clone());
        Ok(seen.content)
    }

    /// The files whose planned content differs from what the disk had.
    pub fn changed(&self) -> Result<Vec<&str>> {
        let mut changed = Vec::new();
        for (file, planned) in &self.changes.0 {
            let found = self.read_from_disk(file, limits::FILE_BYTES)?;
            if found.map(|(bytes, mode)| Entry::new(mode, bytes)) != *planned {
                changed.push(file.as_str());
            }
        }
        Ok(changed)
    }

    pub fn require(&self, file: &str, limit: u64) -> Result<(Bytes, Mode)> {
        self.read(file, limit)?.ok_or_else(|| {
            Diagnostic::invalid(format!("{file} does not exist"))
                .help("paths start at the project's root")
        })
    }

    pub fn text(&self, file: &str) -> Result<Option<String>> {
        self.read(file, limits::LOCK_BYTES)?
            .map(|(bytes, _)| Ok(encoding::decode(file, &bytes)?.text))
            .transpose()
    }

    /// A `.yaml` file, or its `.yml` twin.
    pub fn yaml(&self, file: &str) -> Result<Option<Document>> {
        let twin = file.replace(".yaml", ".yml");
        match (
            self.read(file, limits::YAML_BYTES)?,
            self.read(&twin, limits::YAML_BYTES)?,
        ) {
            (Some(_), Some(_)) => {
                Err(Diagnostic::invalid(format!("both {file} and {twin} exist")).help("keep one"))
            }
            (Some((bytes, _)), None) => Document::new(file, &bytes).map(Some),
            (None, found) => found
                .map(|(bytes, _)| Document::new(&twin, &bytes))
                .transpose(),
        }
    }

    pub fn exists(&self, file: &str) -> bool {
        self.changes.0.get(file).map_or_else(
            || self.reads_disk && Stat::of(&self.root.join(file)).is_some(),
            Option::is_some,
        )
    }

    /// The files in a folder and in all below it.
    pub fn list_deep(&self, folder: &str) -> Result<BTreeSet<String>> {
        self.list(folder, true)
    }

    pub fn list(&self, folder: &str, is_deep: bool) -> Result<BTreeSet<String>> {
        let mut found = BTreeSet::new();
        let mut folders = if self.reads_disk {
            vec![folder.to_owned()]
        } else {
            Vec::new()
        };
        while let Some(folder) = folders.pop() {
            let path = self.root.join(&folder);
            self.seen().insert(
                folder.clone(),
                Seen {
                    stat: Stat::of_target(&path),
                    content: None,
                },
            );
            for item in fs::optional(std::fs::read_dir(&path))
                .map_err(|error| fs::failed("list", &path, &error))?
                .into_iter()
                .flatten()
                .flatten()
            {
                let name = format!("{folder}/{}", item.file_name().to_string_lossy());
                match item.file_type().is_ok_and(|kind| kind.is_dir()) {
                    true => folders.extend(is_deep.then_some(name)),
                    false => drop(found.insert(name)),
                }
            }
        }
        let is_inside = |file: &&String| {
            file.strip_prefix(folder)
                .and_then(|rest| rest.strip_prefix('/'))
                .is_some_and(|rest| is_deep || !rest.contains('/'))
        };
        found.extend(self.changes.0.keys().filter(is_inside).cloned());
        found.retain(|file| !matches!(self.changes.0.get(file), Some(None)));
        Ok(found)
    }
}
