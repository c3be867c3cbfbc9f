//! A fix as one of the host's commits has it, where the project as a whole need not load.

use std::fmt;
use std::sync::Arc;

use bstr::ByteSlice;
use itertools::Itertools;

use crate::limits;
use crate::model::record::Record;
use crate::model::yaml::Document;
use crate::model::{CommitId, advisories};
use crate::project::{Files, RecordFile, record_files};
use crate::text::encoding;
use crate::tree::FileContent;

pub(super) struct FixVersion {
    pub commit: CommitId,
    /// All that the commit has.
    pub files: Arc<Files>,
    pub name: RecordFile,
    pub document: Document,
    pub record: Record,
}

impl FixVersion {
    /// There are none if a record cannot be read, since that fix would seem to be removed.
    pub fn all_of(commit: &CommitId, files: &Arc<Files>) -> Option<Vec<Self>> {
        let names = record_files(files, &mut Vec::new()).ok()?.into_iter();
        names.map(|name| Self::read(commit, files, name)).collect()
    }

    /// The commit's version of a fix, under whatever number.
    pub fn with_slug(commit: &CommitId, files: &Arc<Files>, fix: &Self) -> Option<Self> {
        let mut names = record_files(files, &mut Vec::new()).ok()?;
        names.retain(|it| it.slug == fix.name.slug);
        if names.len() > 1 {
            names.retain(|it| it.file == fix.name.file);
        }
        Self::read(commit, files, names.into_iter().exactly_one().ok()?)
    }

    fn read(commit: &CommitId, files: &Arc<Files>, name: RecordFile) -> Option<Self> {
        let bytes = files.require(&name.file, limits::YAML_BYTES).ok()?.bytes;
        let document = Document::new(&name.file, &bytes).ok()?;
        Some(Self {
            commit: commit.clone(),
            files: files.clone(),
            name,
            record: Record::read(&document).ok()?,
            document,
        })
    }

    pub fn content(&self, file: &str) -> Option<FileContent> {
        self.files.read(file, limits::PATCH_BYTES).ok()?
    }

    /// Its record, and the files of its patch.
    pub fn own_files(&self) -> Vec<String> {
        [vec![self.name.file.clone()], self.record.patch.files()].concat()
    }

    /// Whether both have the same record and the same diff, under the same names.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.name.file == other.name.file
            && self.document.text == other.document.text
            && self.diff() == other.diff()
    }

    /// The name and the content of its patch, if that is one diff.
    pub fn diff(&self) -> Option<(String, FileContent)> {
        let file = self.record.patch.diff_file()?;
        let content = self.content(&file)?;
        Some((file, content))
    }

    /// Whether its diff changes all the lines that the other's does.
    pub fn has_lines_of(&self, other: &Self) -> bool {
        self.diff()
            .zip(other.diff())
            .is_some_and(|((_, own), (_, other))| {
                let own = changed_lines(&own.bytes);
                changed_lines(&other.bytes)
                    .iter()
                    .all(|it| own.contains(it))
            })
    }

    /// How many advisories its record and its diff name.
    pub fn advisory_count(&self) -> usize {
        let diff = self.diff().map(|it| it.1.bytes).unwrap_or_default();
        self.record.advisories.len() + advisories::in_trailers(&encoding::lossy(&diff)).len()
    }

    /// What the fix adds and removes, which a bump or a new number leaves as it is.
    pub fn change(&self) -> Vec<u8> {
        if let Some((_, diff)) = self.diff() {
            return changed_lines(&diff.bytes).join(&b'\n');
        }
        let mut all = serde_json::to_vec(&self.record.patch).unwrap_or_default();
        for file in self.record.patch.files() {
            all.extend(self.content(&file).iter().flat_map(|it| &it.bytes));
        }
        all
    }
}

impl fmt::Display for FixVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "fix {} ({})", self.name.id, self.name.slug)
    }
}

/// A diff's lines but for its `index` lines and the starts of its hunks, which change with the code around it.
pub(super) fn without_places(diff: &[u8]) -> Vec<&[u8]> {
    let is_place = |line: &&[u8]| line.starts_with(b"@@ ") || line.starts_with(b"index ");
    diff.lines().filter(|line| !is_place(line)).collect()
}

/// The lines that a diff adds or removes, which a move of the fix leaves as they are.
pub(super) fn changed_lines(diff: &[u8]) -> Vec<&[u8]> {
    let is_change = |line: &&[u8]| line.starts_with(b"+") || line.starts_with(b"-");
    diff.lines().filter(is_change).collect()
}
