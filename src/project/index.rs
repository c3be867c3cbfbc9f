//! The index: what need not be done again.
//!
//! To parse 500 records and their patches takes longer than all else in most commands. The index
//! keeps a summary of each record, the parsed lock, what the fixes made of each file, and what the
//! last `apply` said. It is only a cache. Each entry is checked against the files that it was made
//! from, and all are dropped when the program changes.
//!
//! ```text
//! let index = Arc::new(Index::load(root));
//! let project = Project::load(Files::with_index(root, index.clone()))?;
//! project.save_index();
//! ```

use std::cell::RefCell;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::SystemTime;

use bytes::Bytes;
use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::layout::WORK;
use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use crate::model::FixId;
use crate::model::features::Features;
use crate::model::fix::{Fix, FixSummary};
use crate::model::lock::{Lock, LockedFix};
use crate::model::yaml::Document;
use crate::stack::by_file::GroupResults;
use crate::sys::fs::{OpenFolder, Stat};
use crate::sys::state::Layout;
use crate::tree::{Digest, FileContent, sha256};

const FILE: &str = "state/index";
const LAYOUT: Layout = Layout::new("fixstack index 1");

#[derive(Default)]
pub struct Index {
    /// The `Entries` as they were stored. A command that finds nothing to do never decodes them.
    stored: Mutex<Bytes>,
    entries: OnceLock<Entries>,
    last_apply: Mutex<Option<LastApply>>,
    /// The fixes that this run has loaded, by the names of their records.
    loaded: Mutex<HashMap<String, Vec<LoadedFix>>>,
    /// Whether the run has learnt something that the stored entries lack.
    is_dirty: AtomicBool,
    has_new_apply: AtomicBool,
}

#[derive(Serialize, Deserialize)]
struct IndexFile {
    /// The state of our own executable, since another version may read or apply differently.
    program: Option<Stat>,
    last_apply: Option<LastApply>,
    entries: Bytes,
}

#[derive(Default, Serialize, Deserialize)]
struct Entries {
    records: HashMap<String, IndexedRecord>,
    lock: Mutex<Option<IndexedLock>>,
    /// What the fixes made of each file, by the label of the features.
    results: Mutex<HashMap<String, Arc<GroupResults>>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct IndexedRecord {
    /// The record, and then its patch.
    files: Vec<Fingerprint>,
    summary: FixSummary,
}

/// What shows that a file is unchanged. The checksum notices an edit within the tick of the last.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Fingerprint {
    stat: Stat,
    checksum: u32,
}

#[derive(Clone, Serialize, Deserialize)]
struct IndexedLock {
    /// The digest of the file.
    digest: Digest,
    /// The lock as JSON, which has all but its fixes.
    head: String,
    fixes: Vec<LockedFix>,
}

/// A fix, with the files that it was read from.
#[derive(Clone)]
struct LoadedFix {
    fix: Arc<Fix>,
    files: Vec<(String, FileContent)>,
    has_warnings: bool,
}

/// A record's file, and what its name says.
pub struct RecordFile {
    pub id: FixId,
    pub slug: String,
    pub file: String,
}

/// A file or folder that has been looked at, found or not.
#[derive(Clone, Serialize, Deserialize)]
pub struct Input {
    pub name: String,
    pub stat: Option<Stat>,
}

/// An `apply`, and all that its result rests on.
#[derive(Clone, Serialize, Deserialize)]
pub struct LastApply {
    pub features: Features,
    /// The digest of the tree.
    pub digest: Digest,
    /// Whatever the command needs to describe its result again.
    pub summary: Bytes,
    pub inputs: Vec<Input>,
}

/// A way to read a project's file, with its metadata unless a change is planned for it.
pub(super) type ReadInput<'a> = &'a dyn Fn(&str, u64) -> Result<(FileContent, Option<Stat>)>;

impl Index {
    pub fn load(root: &Path) -> Self {
        match LAYOUT
            .load::<IndexFile>(&root.join(WORK).join(FILE))
            .intact()
        {
            Some(file) if file.program == program() => Self {
                stored: Mutex::new(file.entries),
                last_apply: Mutex::new(file.last_apply),
                ..Self::default()
            },
            _ => Self::default(),
        }
    }

    fn entries(&self) -> &Entries {
        let decode = || postcard::from_bytes(&locked(&self.stored)).unwrap_or_default();
        self.entries.get_or_init(decode)
    }

    fn set_dirty(&self) {
        self.is_dirty.store(true, Ordering::Relaxed);
    }

    /// The fix of a record and the record's warnings, with as little parsed as the index allows.
    pub(super) fn fix(
        &self,
        record: &RecordFile,
        read: ReadInput<'_>,
    ) -> Result<(Arc<Fix>, Vec<Diagnostic>)> {
        let is_unchanged = |(file, content): &(String, FileContent)| {
            read(file, limits::PATCH_BYTES).is_ok_and(|(found, _)| found.is_same_as(content))
        };
        let (content, _) = read(&record.file, limits::YAML_BYTES)?;
        let mut earlier = locked(&self.loaded)
            .get(&record.file)
            .cloned()
            .unwrap_or_default();
        earlier.retain(|it| !it.has_warnings);
        if let Some(loaded) = earlier.iter().find(|it| it.files.iter().all(is_unchanged)) {
            return Ok((loaded.fix.clone(), Vec::new()));
        }

        let document = Document::new(&record.file, &content.bytes)?;
        let files = RefCell::new(vec![(record.file.clone(), content)]);
        let read_patch = |path: &str| {
            let (content, _) = read(path, limits::PATCH_BYTES)?;
            files.borrow_mut().push((path.to_string(), content.clone()));
            Ok(content)
        };

        let indexed = self
            .entries()
            .records
            .get(&record.file)
            .and_then(|indexed| {
                let RecordFile { id, slug, .. } = record;
                let fix =
                    Fix::from_summary(*id, slug, document.clone(), &indexed.summary, &read_patch)?;
                (fingerprints(&files.borrow(), read)? == indexed.files).then_some(fix)
            });
        let (fix, warnings) = match indexed {
            Some(fix) => (fix, Vec::new()),
            None => {
                files.borrow_mut().truncate(1);
                let fix = Fix::new(record.id, &record.slug, document, &read_patch)?;
                let warnings = fix.document.warnings();
                if fix.is_one_diff() && warnings.is_empty() {
                    self.set_dirty();
                }
                (fix, warnings)
            }
        };

        let fix = Arc::new(fix);
        let loaded = LoadedFix {
            fix: fix.clone(),
            files: files.into_inner(),
            has_warnings: !warnings.is_empty(),
        };
        locked(&self.loaded)
            .entry(record.file.clone())
            .or_default()
            .push(loaded);
        Ok((fix, warnings))
    }

    /// The lock in these bytes. `parse` is called unless the index has it.
    pub(super) fn lock(&self, bytes: &[u8], parse: impl FnOnce() -> Result<Lock>) -> Result<Lock> {
        let digest = sha256(bytes);
        if let Some(indexed) = locked(&self.entries().lock)
            .as_ref()
            .filter(|it| it.digest == digest)
            && let Ok(head) = serde_json::from_str(&indexed.head)
        {
            let fixes = indexed.fixes.clone();
            return Ok(Lock { fixes, ..head });
        }
        let lock = parse()?;
        self.note_lock(bytes, &lock);
        Ok(lock)
    }

    /// Notes that these bytes hold this lock.
    pub fn note_lock(&self, bytes: &[u8], lock: &Lock) {
        // Format 1 holds its locations as they were written, which its JSON would not.
        if let Some(head) = serde_json::to_string(lock)
            .ok()
            .filter(|_| !lock.is_format_1())
        {
            *locked(&self.entries().lock) = Some(IndexedLock {
                digest: sha256(bytes),
                head,
                fixes: lock.fixes.clone(),
            });
            self.set_dirty();
        }
    }

    /// What the fixes last made of each file, with the features of this label.
    pub fn results(&self, label: &str) -> Arc<GroupResults> {
        locked(&self.entries().results)
            .get(label)
            .cloned()
            .unwrap_or_default()
    }

    pub fn note_results(&self, label: &str, results: GroupResults) {
        if *self.results(label) != results {
            locked(&self.entries().results).insert(label.to_owned(), Arc::new(results));
            self.set_dirty();
        }
    }

    pub fn forget_results(&self) {
        locked(&self.entries().results).clear();
    }

    /// The last `apply`, if it was for these features and none of its inputs has changed.
    pub fn last_apply(&self, root: &Path, features: &Features) -> Option<LastApply> {
        const INPUTS_PER_TASK: usize = 128;

        let last = locked(&self.last_apply).take()?;
        let root = OpenFolder::new(root);
        let is_unchanged = |input: &Input| root.stat_of_target(&input.name) == input.stat;
        let inputs = last.inputs.par_iter().with_min_len(INPUTS_PER_TASK);
        (last.features == *features && inputs.all(is_unchanged)).then_some(last)
    }

    /// Notes an `apply`, unless one of its inputs changed too recently for its time to be trusted.
    /// `started` is a moment before any of them was read.
    pub fn note_apply(&self, apply: LastApply, started: SystemTime) {
        let mut stats = apply.inputs.iter().filter_map(|input| input.stat);
        if stats.all(|stat| stat.was_settled_at(started)) {
            *locked(&self.last_apply) = Some(apply);
            self.has_new_apply.store(true, Ordering::Relaxed);
        }
    }

    /// Stores the index with these fixes, if the run has learnt anything.
    pub(super) fn save(&self, root: &Path, fixes: &[Arc<Fix>], read: ReadInput<'_>) -> Result<()> {
        let has_new_apply = self.has_new_apply.swap(false, Ordering::Relaxed);
        if self.is_dirty.swap(false, Ordering::Relaxed) {
            let entries = postcard::to_stdvec(&self.entries_with(fixes, read));
            *locked(&self.stored) = entries.unwrap_or_default().into();
        } else if !has_new_apply {
            return Ok(());
        }

        let file = IndexFile {
            program: program(),
            last_apply: locked(&self.last_apply).clone(),
            entries: locked(&self.stored).clone(),
        };
        LAYOUT.save(&root.join(WORK).join(FILE), &file)
    }

    fn entries_with(&self, fixes: &[Arc<Fix>], read: ReadInput<'_>) -> Entries {
        let known = self.entries();
        let loaded = locked(&self.loaded);
        let index_entry = |fix: &Arc<Fix>| {
            let file = &fix.document.file;
            let own = loaded
                .get(file)?
                .iter()
                .find(|it| Arc::ptr_eq(&it.fix, fix))?;
            let files = fingerprints(&own.files, read).filter(|_| !own.has_warnings)?;
            let summary = match known.records.get(file).filter(|it| it.files == files) {
                Some(indexed) => indexed.summary.clone(),
                None => fix.summary()?,
            };
            Some((file.clone(), IndexedRecord { files, summary }))
        };
        Entries {
            records: fixes.iter().filter_map(index_entry).collect(),
            lock: Mutex::new(locked(&known.lock).clone()),
            results: Mutex::new(locked(&known.results).clone()),
        }
    }
}

/// None if one of the files is not as it is on the disk.
fn fingerprints(files: &[(String, FileContent)], read: ReadInput<'_>) -> Option<Vec<Fingerprint>> {
    let fingerprint = |(file, content): &(String, FileContent)| {
        Some(Fingerprint {
            stat: read(file, limits::PATCH_BYTES).ok()?.1?,
            checksum: crc32fast::hash(&content.bytes),
        })
    };
    files.iter().map(fingerprint).collect()
}

fn program() -> Option<Stat> {
    Stat::of(&std::env::current_exe().ok()?)
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
