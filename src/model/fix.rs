//! A record together with the files that it names, ready to apply.

use std::fmt;

use bytes::Bytes;

use super::FixId;
use super::record::{EditSpec, PatchSpec, Record};
use super::yaml::Document;
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::patch::anchored::{Edit, Operation};
use crate::patch::unified::Patch;
use crate::text::{encoding, lines};
use crate::tree::{Digest, Entry, Hasher, Mode, TreePath};

#[derive(Debug)]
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

#[derive(Debug)]
pub struct Fix {
    pub id: FixId,
    pub slug: String,
    pub document: Document,
    pub record: Record,
    /// None for a retired fix.
    pub parts: Vec<Part>,
    /// Of all that decides what the fix does to the tree.
    pub patch_digest: Digest,
    /// Of the whole record, by meaning: comments, encoding and line ends do not count.
    pub digest: Digest,
}

/// Reads a file of the project.
pub type ReadFile<'a> = &'a dyn Fn(&TreePath) -> Result<(Bytes, Mode)>;

impl Fix {
    pub fn new(id: FixId, slug: &str, document: Document, read: ReadFile<'_>) -> Result<Self> {
        let record = Record::read(&document)?;
        let mut hasher = Hasher::default();
        hasher.value(&(
            &record.patch,
            record.strip,
            &record.when,
            record.retired.is_some(),
        ));
        let mut loader = Loader {
            read,
            hasher,
            strip: record.strip.unwrap_or(1),
        };
        let parts = match &record.patch {
            _ if record.retired.is_some() => Vec::new(),
            PatchSpec::Diff(file) => vec![
                loader
                    .diff(file)
                    .map_err(|error| error.or_at(|| document.place("patch")))?,
            ],
            PatchSpec::Edits(edits) => {
                let part = |(index, edit)| {
                    loader
                        .part(edit)
                        .map_err(|error| error.or_at(|| document.place(&format!("patch.{index}"))))
                };
                edits.iter().enumerate().map(part).collect::<Result<_>>()?
            }
        };
        if let Some(later) = record.needs.iter().find(|needed| **needed >= id) {
            let error = document.invalid(
                "needs",
                format!("fix {id} needs fix {later}, which does not come before it"),
            );
            return Err(error.help(
                "fixes apply in the order of their numbers: `fixstack renumber` changes one",
            ));
        }
        let patch_digest = loader.hasher.finish();
        let digest = Hasher::default()
            .value(&record)
            .field(&patch_digest)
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

    /// `0003-env-int`, as in file names.
    pub fn stem(&self) -> String {
        stem(self.id, &self.slug)
    }

    pub fn title(&self) -> String {
        lines::one_line(&self.record.title)
    }

    pub fn is_retired(&self) -> bool {
        self.record.retired.is_some()
    }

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

    /// The files of the project that hold the patch, even if it is retired.
    pub fn patch_files(&self) -> Vec<TreePath> {
        let names = match &self.record.patch {
            PatchSpec::Diff(file) => vec![file],
            PatchSpec::Edits(edits) => edits
                .iter()
                .flat_map(|edit| edit.diff.iter().chain(&edit.copy))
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

pub fn stem(id: FixId, slug: &str) -> String {
    format!("{id:04}-{slug}")
}

struct Loader<'a> {
    read: ReadFile<'a>,
    hasher: Hasher,
    strip: usize,
}

impl Loader<'_> {
    fn diff(&mut self, file: &str) -> Result<Part> {
        let from = TreePath::new(file)?;
        let (bytes, _) = (self.read)(&from)?;
        self.hasher.field(encoding::canonical(&from, &bytes)?);
        Ok(Part::Diff {
            patch: Patch::parse(&from, &bytes, self.strip)?,
            from,
        })
    }

    fn part(&mut self, spec: &EditSpec) -> Result<Part> {
        let operations = [
            (Operation::Include, &spec.include),
            (Operation::DeleteFunction, &spec.delete_function),
            (Operation::Replace, &spec.replace),
            (Operation::InsertBefore, &spec.insert_before),
            (Operation::InsertAfter, &spec.insert_after),
            (Operation::ReplaceComment, &spec.replace_comment),
            (Operation::RewordComment, &spec.reword_comment),
            (Operation::AppendComment, &spec.append_comment),
        ];
        let given: Vec<(Operation, &String)> = operations
            .iter()
            .filter_map(|(operation, subject)| Some((*operation, subject.as_ref()?)))
            .collect();
        let has_options = spec.with.is_some() || spec.within.is_some() || spec.count.is_some();
        let invalid = |message: &str, help: &str| Err(Diagnostic::invalid(message).help(help));
        match (&spec.file, &spec.diff, &spec.copy, &given[..]) {
            (None, Some(diff), None, []) if !has_options => self.diff(diff),
            (Some(file), None, Some(copy), []) if !has_options => {
                let from = TreePath::new(copy)?;
                let (bytes, mode) = (self.read)(&from)?;
                self.hasher.field(mode.git()).field(&bytes);
                Ok(Part::Copy {
                    from,
                    to: TreePath::new(file)?,
                    entry: Entry::new(mode, bytes),
                })
            }
            (Some(_), None, None, [(Operation::Include, _)]) if has_options => invalid(
                "`include` takes no `with`, `within` or `count`",
                "remove it",
            ),
            (Some(_), None, None, [_]) if spec.count == Some(0) => invalid(
                "an edit with `count: 0` would change nothing",
                "to say that code is absent, write a test",
            ),
            (Some(file), None, None, [(operation, subject)]) => {
                let with = spec.with.as_deref();
                let is_enough = match operation {
                    Operation::Include | Operation::DeleteFunction => true,
                    Operation::InsertBefore | Operation::InsertAfter | Operation::AppendComment => {
                        with.is_some_and(|text| !text.trim().is_empty())
                    }
                    _ => with.is_some(),
                };
                if !is_enough {
                    return invalid(
                        &format!("`{}` needs `with`", operation.key()),
                        "give the new text; `with: \"\"` deletes what is replaced",
                    );
                }
                let count = spec.count.unwrap_or(1);
                Edit::new(
                    TreePath::new(file)?,
                    *operation,
                    subject,
                    spec.within.as_deref(),
                    with.unwrap_or_default(),
                    count,
                )
                .map(Part::Edit)
            }
            _ => invalid(
                "an edit has `file` and exactly one operation",
                "use copy, include, delete-function, replace, insert-before, insert-after, replace-comment, reword-comment or append-comment; or `diff` alone",
            ),
        }
    }
}
