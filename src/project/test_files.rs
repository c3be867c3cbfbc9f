//! The files of the project that belong to a test, and the fingerprints that cover them.

use super::layout::WORK;
use super::loaded::Project;
use crate::diagnostic::Result;
use crate::limits;
use crate::model::fix::Fix;
use crate::model::test::Test;
use crate::render::entry::Fingerprints;
use crate::syntax::lexer::{Language, SourceText};
use crate::text::{encoding, line_end};
use crate::tree::{Entry, FileContent, Hasher, Mode, TreePath};

/// The files that a command runs or compiles. The list decides what the digests of stored evidence
/// cover, so it must not grow with the table of languages.
const SCRIPT_EXTENSIONS: &[&str] = &[
    "sh", "bash", "py", "pl", "rb", "js", "cmake", "c", "cc", "cpp",
];

impl Project {
    /// The files that a test names, the headers that they include, and the scripts that it runs.
    pub fn test_files(&self, fix: &Fix, test: &Test) -> Result<Vec<(TreePath, Entry)>> {
        let mut files = self.declared_files(fix, test)?;
        if test.cc.is_some() {
            self.add_included_headers(&mut files)?;
        }

        for file in test.mentioned_files() {
            if file.starts_with(WORK) || !self.root().join(file.as_str()).is_file() {
                continue;
            }
            // Any other file that a command mentions may be its output.
            if let Ok(entry) = self.read_test_file(&file)
                && is_script(&file, &entry)
            {
                files.push((file, entry));
            }
        }
        Ok(files)
    }

    /// The digests that tell whether recorded results still belong to this fix and its tests.
    pub fn fingerprints(&self, fix: &Fix) -> Result<Fingerprints> {
        let mut tests = Vec::new();
        for test in &fix.record.tests {
            let mut hasher = Hasher::default();
            for (_, entry) in self.test_files(fix, test)? {
                hasher.field(line_end::undo_crlf(&entry.blob.bytes()?));
            }
            tests.push(hasher.value(test).finish());
        }

        let mut hasher = Hasher::default();
        hasher.digest(&fix.patch_digest).value(&tests);
        // Stored evidence holds this digest, so it must stay the same where no globs are given.
        if let Some(globs) = fix
            .record
            .test_paths
            .as_ref()
            .or(self.manifest.test_paths.as_ref())
        {
            hasher.value(globs);
        }
        let proof = hasher.finish();
        Ok(Fingerprints { proof, tests })
    }

    fn declared_files(&self, fix: &Fix, test: &Test) -> Result<Vec<(TreePath, Entry)>> {
        let place_of_test = || {
            let tests = &fix.record.tests;
            let index = tests.iter().position(|other| other.name == test.name);
            fix.document.place(&format!("tests.{}", index.unwrap_or(0)))
        };
        let paths: Vec<TreePath> = test
            .own_files()
            .map(|file| TreePath::new(file))
            .collect::<Result<_>>()?;

        let mut files = Vec::new();
        for path in paths {
            let entry = self
                .read_test_file(&path)
                .map_err(|error| error.or_at(place_of_test))?;
            files.push((path, entry));
        }
        Ok(files)
    }

    /// Adds the headers beside a program, and theirs in turn, since they are part of it.
    fn add_included_headers(&self, files: &mut Vec<(TreePath, Entry)>) -> Result<()> {
        let mut next = 0;
        while let Some((file, entry)) = files.get(next) {
            for header in quoted_includes(file, &entry.blob.bytes()?) {
                let is_known = files.iter().any(|(known, _)| *known == header);
                // A header that is not in the project comes from the tree.
                if !is_known && let Ok(entry) = self.read_test_file(&header) {
                    files.push((header, entry));
                }
            }
            next += 1;
        }
        Ok(())
    }

    fn read_test_file(&self, file: &TreePath) -> Result<Entry> {
        let FileContent { mode, bytes } = self.files.require(file, limits::PATCH_BYTES)?;
        Ok(Entry::new(mode, bytes))
    }
}

/// The paths that a file's `#include "..."` lines name, if they are taken from its own folder.
fn quoted_includes(file: &TreePath, content: &[u8]) -> Vec<TreePath> {
    let folder = file.folders().next_back().unwrap_or(".");
    let mut headers = Vec::new();
    for include in SourceText::new(content, Language::C).includes() {
        if include.is_quoted()
            && let Some(name) = include.name().map(encoding::lossy)
            && let Ok(header) = TreePath::new(&format!("{folder}/{name}"))
        {
            headers.push(header);
        }
    }
    headers
}

fn is_script(file: &TreePath, entry: &Entry) -> bool {
    entry.mode == Mode::Executable || SCRIPT_EXTENSIONS.contains(&file.extension())
}
