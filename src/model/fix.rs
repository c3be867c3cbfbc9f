//! A record together with the files that it names, ready to apply.

use std::fmt;
use std::ops::Deref;
use std::sync::OnceLock;

use bstr::ByteSlice;
use bytes::Bytes;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::advisories;
use super::edit_spec::{EditRequest, EditSpec};
use super::fix_id::FixId;
use super::in_place;
use super::record::{PatchSpec, Record};
use super::yaml::Document;
use crate::diagnostic::{Place, Result};
use crate::patch::anchored::Edit;
use crate::patch::unified::Patch;
use crate::text::{encoding, lines};
use crate::tree::{Digest, Entry, FileContent, Hasher, TreePath};

/// One step of a fix's patch. `from` is a file of the project, and `to` a file of the tree.
#[derive(Clone, Debug)]
pub enum Part {
    Diff {
        from: String,
        patch: Patch,
    },
    Copy {
        from: TreePath,
        to: TreePath,
        entry: Entry,
    },
    Edit(Edit),
}

/// The parts of a patch. A diff that has been read before is parsed only if someone looks at it.
#[derive(Clone, Debug)]
pub struct Parts {
    parsed: OnceLock<Vec<Part>>,
    unparsed: Option<DiffFile>,
}

/// A diff's file, and how a record has it read.
#[derive(Clone, Debug)]
struct DiffFile {
    from: String,
    bytes: Bytes,
    strip: Option<usize>,
    directory: Option<String>,
}

impl DiffFile {
    fn new(file: &str, record: &Record, read: ReadFile<'_>) -> Result<Self> {
        let from = in_place::tidy_way(file)?;
        Ok(Self {
            bytes: read(&from)?.bytes,
            from,
            strip: record.strip,
            directory: record.directory.clone(),
        })
    }

    fn parse(&self) -> Result<Part> {
        let mut patch = Patch::parse(&self.from, &self.bytes, self.strip.unwrap_or(1))?;
        if let Some(directory) = &self.directory {
            patch.move_into(&TreePath::new(directory)?)?;
        }
        let from = self.from.clone();
        Ok(Part::Diff { from, patch })
    }
}

impl Deref for Parts {
    type Target = [Part];

    fn deref(&self) -> &[Part] {
        // This very program has parsed these very bytes before, so that cannot fail now.
        let parse = || self.unparsed.iter().flat_map(DiffFile::parse).collect();
        self.parsed.get_or_init(parse)
    }
}

impl<'a> IntoIterator for &'a Parts {
    type Item = &'a Part;
    type IntoIter = std::slice::Iter<'a, Part>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// One part of a fix, as far as it concerns one file of the tree. A diff has one for each file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileInput {
    /// The file. One that is renamed or copied has two paths.
    pub paths: Vec<TreePath>,
    pub checksum: u32,
}

/// All that is costly to learn of a fix from its files, apart from its parsed patch.
#[derive(Clone, Serialize, Deserialize)]
pub struct FixSummary {
    /// The record as JSON, which is many times quicker to read than YAML.
    record: String,
    inputs: Vec<FileInput>,
    patch_digest: Digest,
    digest: Digest,
}

/// A fix, with its patch loaded.
#[derive(Clone, Debug)]
pub struct Fix {
    pub id: FixId,
    pub slug: String,
    pub document: Document,
    pub record: Record,
    /// The steps of the patch, in order. A retired fix has none.
    pub parts: Parts,
    /// What the parts do, file by file.
    pub inputs: Vec<FileInput>,
    /// A digest of all that decides what the fix does to the tree.
    pub patch_digest: Digest,
    /// A digest of the whole record and its patch. Comments, encoding and line ends do not count.
    pub digest: Digest,
}

/// A function that reads a file of the project.
pub type ReadFile<'a> = &'a dyn Fn(&str) -> Result<FileContent>;

impl Fix {
    /// Parses the record in `document`, and loads the files that its patch names.
    pub fn new(id: FixId, slug: &str, document: Document, read: ReadFile<'_>) -> Result<Self> {
        let record = Record::read(&document)?;

        let mut loader = PartLoader::new(&record, read);
        let parts = if record.retired.is_some() {
            Vec::new()
        } else {
            loader.load_patch(&record.patch, &document)?
        };

        let patch_digest = loader.hasher.finish();
        let digest = Hasher::default()
            .value(&record)
            .digest(&patch_digest)
            .finish();
        Ok(Self {
            id,
            slug: slug.to_owned(),
            document,
            inputs: inputs_of(&parts, &record),
            record,
            parts: Parts {
                parsed: parts.into(),
                unparsed: None,
            },
            patch_digest,
            digest,
        })
    }

    /// The summary from which the fix can be made again. Only a plain diff is worth one, and a
    /// retired fix.
    pub fn summary(&self) -> Option<FixSummary> {
        if !self.is_one_diff() && !self.is_retired() {
            return None;
        }
        Some(FixSummary {
            record: serde_json::to_string(&self.record).ok()?,
            inputs: self.inputs.clone(),
            patch_digest: self.patch_digest.clone(),
            digest: self.digest.clone(),
        })
    }

    /// The same as `new`, with nothing parsed but the summary. The caller makes sure that the
    /// record and the patch are still those that it was made from.
    pub fn from_summary(
        id: FixId,
        slug: &str,
        document: Document,
        summary: &FixSummary,
        read: ReadFile<'_>,
    ) -> Option<Self> {
        let record: Record = serde_json::from_str(&summary.record).ok()?;
        let unparsed = match (&record.patch, &record.retired) {
            (PatchSpec::Diff(file), None) => Some(DiffFile::new(file, &record, read).ok()?),
            _ => None,
        };
        Some(Self {
            id,
            slug: slug.to_owned(),
            document,
            record,
            parts: Parts {
                parsed: OnceLock::new(),
                unparsed,
            },
            inputs: summary.inputs.clone(),
            patch_digest: summary.patch_digest.clone(),
            digest: summary.digest.clone(),
        })
    }

    /// The fix with each of its diffs changed, and with the digests that it had.
    pub fn with_diffs(&self, change: impl Fn(&mut Patch)) -> Self {
        let mut parts = self.parts.to_vec();
        for part in &mut parts {
            if let Part::Diff { patch, .. } = part {
                change(patch);
            }
        }
        let parts = Parts {
            parsed: parts.into(),
            unparsed: None,
        };
        Self {
            parts,
            ..self.clone()
        }
    }

    /// Whether the fix is applied, and its record names one diff and nothing else.
    pub fn is_one_diff(&self) -> bool {
        matches!(self.record.patch, PatchSpec::Diff(_)) && !self.is_retired()
    }

    /// The number and the slug as file names have them, such as `0003-env-int`.
    pub fn stem(&self) -> String {
        stem(self.id, &self.slug)
    }

    /// The title, on one line.
    pub fn title(&self) -> String {
        lines::one_line(&self.record.title)
    }

    pub fn is_retired(&self) -> bool {
        self.record.retired.is_some()
    }

    /// Whether the fix has been begun, and has no patch yet.
    pub fn is_draft(&self) -> bool {
        !self.is_retired() && !self.is_one_diff() && self.parts.is_empty()
    }

    /// The patch, if it is one diff and nothing else.
    pub fn only_diff(&self) -> Option<&Patch> {
        match &self.parts[..] {
            [Part::Diff { patch, .. }] => Some(patch),
            _ => None,
        }
    }

    /// The record's `advisories`, and those of the `CVE:` lines above its diffs.
    pub fn advisories(&self) -> Vec<String> {
        let mut all = self.record.advisories.to_vec();
        // Most diffs need not be parsed for this.
        let unparsed = self.parts.unparsed.as_ref();
        if unparsed.is_none_or(|diff| diff.bytes.contains_str("CVE")) {
            for part in &self.parts {
                if let Part::Diff { patch, .. } = part {
                    for header in [&patch.header].into_iter().chain(&patch.later_headers) {
                        all.extend(advisories::in_trailers(&encoding::lossy(header)));
                    }
                }
            }
        }
        all.into_iter().unique().collect()
    }

    /// Where the record has the part with this index.
    pub fn place_of_part(&self, index: usize) -> Place {
        self.document.place(&format!("patch.{index}"))
    }

    /// The files of the tree that the patch names.
    pub fn paths(&self) -> Vec<&TreePath> {
        self.inputs.iter().flat_map(|input| &input.paths).collect()
    }

    /// Whether the record copies this file of the project whole into the tree.
    pub fn copies(&self, file: &str) -> bool {
        let PatchSpec::Edits(edits) = &self.record.patch else {
            return false;
        };
        let mut copied = edits.iter().filter_map(|edit| edit.copy.as_deref());
        copied.any(|name| TreePath::new(name).is_ok_and(|name| name.as_str() == file))
    }

    /// The files of the project that hold the patch, even if it is retired.
    pub fn patch_files(&self) -> Vec<String> {
        self.record.patch.files()
    }
}

impl fmt::Display for Fix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "fix {} ({})", self.id, self.slug)
    }
}

/// The name of a fix's files, without their extension.
pub fn stem(id: FixId, slug: &str) -> String {
    format!("{id:04}-{slug}")
}

/// Locks hold seals of these checksums, so they are a stored format.
fn inputs_of(parts: &[Part], record: &Record) -> Vec<FileInput> {
    let mut inputs = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        match part {
            Part::Diff { patch, .. } => inputs.extend(patch.file_parts().map(|part| FileInput {
                paths: part.paths().dedup().cloned().collect(),
                checksum: part.checksum(),
            })),
            Part::Copy { to, entry, .. } => inputs.push(FileInput {
                paths: vec![to.clone()],
                checksum: checksum_of(&entry.version()),
            }),
            Part::Edit(edit) => {
                if let PatchSpec::Edits(written) = &record.patch {
                    inputs.push(FileInput {
                        paths: vec![edit.file.clone()],
                        checksum: checksum_of(&written[index]),
                    });
                }
            }
        }
    }
    inputs
}

fn checksum_of(value: &impl Serialize) -> u32 {
    crc32fast::hash(&serde_json::to_vec(value).unwrap_or_default())
}

/// Loads the parts of a patch, and takes the patch's digest as it reads.
struct PartLoader<'a> {
    read: ReadFile<'a>,
    hasher: Hasher,
    record: &'a Record,
}

impl<'a> PartLoader<'a> {
    fn new(record: &'a Record, read: ReadFile<'a>) -> Self {
        // Locks hold this digest, so what goes into it, and in which order, is a stored format.
        let is_retired = record.retired.is_some();
        let mut hasher = Hasher::default();
        hasher.value(&(&record.patch, record.strip, &record.when, is_retired));
        if let Some(directory) = &record.directory {
            hasher.field(directory);
        }

        Self {
            read,
            hasher,
            record,
        }
    }

    /// Loads every part. An error that has no place of its own is pointed at the record.
    fn load_patch(&mut self, patch: &PatchSpec, document: &Document) -> Result<Vec<Part>> {
        match patch {
            PatchSpec::Diff(file) => {
                let part = self
                    .load_diff(file)
                    .map_err(|error| error.or_at(|| document.place("patch")))?;
                Ok(vec![part])
            }
            PatchSpec::Edits(edits) => {
                let mut parts = Vec::with_capacity(edits.len());
                for index in 0..edits.len() {
                    let place = || document.place(&format!("patch.{index}"));
                    let part = self.load_edit(edits, index);
                    parts.push(part.map_err(|error| error.or_at(place))?);
                }
                Ok(parts)
            }
        }
    }

    fn load_edit(&mut self, edits: &[EditSpec], index: usize) -> Result<Part> {
        match EditSpec::request(edits, index)? {
            EditRequest::Diff(file) => self.load_diff(file),
            EditRequest::Copy { from, to } => self.load_copy(from, to),
            EditRequest::Anchored(edit) => Ok(Part::Edit(edit)),
        }
    }

    fn load_diff(&mut self, file: &str) -> Result<Part> {
        let diff = DiffFile::new(file, self.record, self.read)?;
        self.hasher
            .field(encoding::canonical(&diff.from, &diff.bytes)?);
        diff.parse()
    }

    fn load_copy(&mut self, from: &str, to: &str) -> Result<Part> {
        let from = TreePath::new(from)?;
        let FileContent { mode, bytes } = (self.read)(&from)?;
        self.hasher.field(mode.git()).field(&bytes);

        Ok(Part::Copy {
            from,
            to: TreePath::new(to)?,
            entry: Entry::new(mode, bytes),
        })
    }
}
