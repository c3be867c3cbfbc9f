//! A record together with the files that it names, ready to apply.

use std::fmt;

use super::edit_spec::{EditRequest, EditSpec};
use super::fix_id::FixId;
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
        from: TreePath,
        patch: Patch,
    },
    Copy {
        from: TreePath,
        to: TreePath,
        entry: Entry,
    },
    Edit(Edit),
}

/// A fix, with its patch loaded and parsed.
#[derive(Clone, Debug)]
pub struct Fix {
    pub id: FixId,
    pub slug: String,
    pub document: Document,
    pub record: Record,
    /// The steps of the patch, in order. A retired fix has none.
    pub parts: Vec<Part>,
    /// A digest of all that decides what the fix does to the tree.
    pub patch_digest: Digest,
    /// A digest of the whole record and its patch. Comments, encoding and line ends do not count.
    pub digest: Digest,
}

/// A function that reads a file of the project.
pub type ReadFile<'a> = &'a dyn Fn(&TreePath) -> Result<FileContent>;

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
            record,
            parts,
            patch_digest,
            digest,
        })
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
        self.parts.is_empty() && !self.is_retired()
    }

    /// The patch, if it is one diff and nothing else.
    pub fn only_diff(&self) -> Option<&Patch> {
        match &self.parts[..] {
            [Part::Diff { patch, .. }] => Some(patch),
            _ => None,
        }
    }

    /// Where the record has the part with this index.
    pub fn place_of_part(&self, index: usize) -> Place {
        self.document.place(&format!("patch.{index}"))
    }

    /// The files of the tree that the patch names.
    pub fn paths(&self) -> Vec<&TreePath> {
        let mut paths = Vec::new();
        for part in &self.parts {
            match part {
                Part::Diff { patch, .. } => paths.extend(patch.paths()),
                Part::Copy { to, .. } => paths.push(to),
                Part::Edit(edit) => paths.push(&edit.file),
            }
        }
        paths
    }

    /// Whether the record copies this file of the project whole into the tree.
    pub fn copies(&self, file: &TreePath) -> bool {
        let PatchSpec::Edits(edits) = &self.record.patch else {
            return false;
        };
        let mut copied = edits.iter().filter_map(|edit| edit.copy.as_deref());
        copied.any(|name| TreePath::new(name).is_ok_and(|name| name == *file))
    }

    /// The files of the project that hold the patch, even if it is retired.
    pub fn patch_files(&self) -> Vec<TreePath> {
        let names = match &self.record.patch {
            PatchSpec::Diff(file) => vec![file],
            PatchSpec::Edits(edits) => edits
                .iter()
                .flat_map(|edit| [&edit.diff, &edit.copy])
                .flatten()
                .collect(),
        };
        names
            .into_iter()
            .filter_map(|name| TreePath::new(name).ok())
            .collect()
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

/// Loads the parts of a patch, and takes the patch's digest as it reads.
struct PartLoader<'a> {
    read: ReadFile<'a>,
    hasher: Hasher,
    strip: usize,
    directory: Option<String>,
}

impl<'a> PartLoader<'a> {
    fn new(record: &Record, read: ReadFile<'a>) -> Self {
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
            strip: record.strip.unwrap_or(1),
            directory: record.directory.clone(),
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
        let from = TreePath::new(file)?;
        let bytes = (self.read)(&from)?.bytes;
        self.hasher.field(encoding::canonical(&from, &bytes)?);

        let mut patch = Patch::parse(&from, &bytes, self.strip)?;
        if let Some(directory) = &self.directory {
            patch.move_into(&TreePath::new(directory)?)?;
        }
        Ok(Part::Diff { from, patch })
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
