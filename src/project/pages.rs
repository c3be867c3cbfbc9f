//! Pages that are a pure function of the committed files.

use serde::Serialize;

use super::Project;
use crate::diagnostic::Result;
use crate::limits;
use crate::model::evidence::{self, Evidence};
use crate::model::fix::Fix;
use crate::model::lock::Lock;
use crate::model::notes;
use crate::model::test::Test;
use crate::render::entry::{EntryView, Fingerprints};
use crate::render::local_fixes::Page;
use crate::render::{LOCAL_FIXES, Template};
use crate::text::encoding;
use crate::text::line_end;
use crate::tree::{Entry, Hasher, Mode, TreePath};

pub const PAGE: &str = "LOCAL_FIXES.md";

impl Project {
    pub fn evidence(&self) -> Result<Option<Evidence>> {
        self.files
            .read(evidence::FILE, limits::LOCK_BYTES)?
            .map(|(bytes, _)| Evidence::read(&bytes))
            .transpose()
    }

    /// The project's files that belong to a test.
    pub fn test_files(&self, fix: &Fix, test: &Test) -> Result<Vec<(TreePath, Entry)>> {
        let index = fix
            .record
            .tests
            .iter()
            .position(|own| own.name == test.name)
            .unwrap_or(0);
        let declared = test
            .own_files()
            .map(|file| TreePath::new(file))
            .collect::<Result<Vec<_>>>()?;
        let mentioned = test.mentioned_files().into_iter().filter(|file| {
            !file.starts_with(super::WORK) && self.root().join(file.as_str()).is_file()
        });
        let read = |file: TreePath| {
            self.files
                .require(&file, limits::PATCH_BYTES)
                .map(|(bytes, mode)| (file, Entry::new(mode, bytes)))
        };
        let mut own = declared
            .into_iter()
            .map(read)
            .collect::<Result<Vec<_>>>()
            .map_err(|error| error.or_at(|| fix.document.place(&format!("tests.{index}"))))?;
        // The headers beside a program, and theirs, are part of it.
        for index in 0.. {
            let Some((file, entry)) = own.get(index).filter(|_| test.cc.is_some()).cloned() else {
                break;
            };
            let text = entry.blob.bytes()?;
            let beside = |name: &str| {
                TreePath::new(&format!(
                    "{}/{name}",
                    file.folders().next_back().unwrap_or(".")
                ))
                .ok()
            };
            for header in encoding::lossy(&text)
                .lines()
                .filter_map(|line| beside(line.trim().strip_prefix("#include")?.split('"').nth(1)?))
            {
                own.extend(
                    own.iter()
                        .all(|(known, _)| *known != header)
                        .then(|| read(header).ok())
                        .flatten(),
                );
            }
        }
        // Any other file that a command mentions may be its output.
        Ok(own
            .into_iter()
            .chain(
                mentioned
                    .filter_map(|file| read(file).ok())
                    .filter(|(file, entry)| is_script(file, entry)),
            )
            .collect())
    }

    pub fn fingerprints(&self, fix: &Fix) -> Result<Fingerprints> {
        let of_test = |test: &Test| {
            let mut hasher = Hasher::default();
            for (_, entry) in self.test_files(fix, test)? {
                hasher.field(line_end::undo_crlf(&entry.blob.bytes()?));
            }
            Ok(hasher.value(test).finish())
        };
        let tests = fix
            .record
            .tests
            .iter()
            .map(of_test)
            .collect::<Result<Vec<_>>>()?;
        Ok(Fingerprints {
            proof: Hasher::default()
                .field(&fix.patch_digest)
                .value(&tests)
                .finish(),
            tests,
        })
    }

    pub fn entries(&self, lock: &Lock) -> Result<Vec<EntryView>> {
        let evidence = self.evidence()?.unwrap_or_default();
        self.fixes
            .iter()
            .map(|fix| {
                Ok(EntryView::new(
                    fix,
                    &self.fingerprints(fix)?,
                    &self.manifest,
                    lock,
                    &evidence,
                ))
            })
            .collect()
    }

    pub fn render(&self, template: Template, context: &impl Serialize) -> Result<String> {
        template.render(self.files.text(template.file)?.as_deref(), context)
    }

    pub fn local_fixes(&self, lock: &Lock) -> Result<String> {
        let (entries, prose) = (
            self.entries(lock)?,
            self.files.text(notes::FILE)?.unwrap_or_default(),
        );
        self.render(
            LOCAL_FIXES,
            &Page::new(
                &self.manifest,
                lock,
                &entries,
                &prose,
                self.files.exists(evidence::FILE),
            ),
        )
    }
}

fn is_script(file: &TreePath, entry: &Entry) -> bool {
    entry.mode == Mode::Executable
        || matches!(
            file.extension(),
            "sh" | "bash" | "py" | "pl" | "rb" | "js" | "cmake" | "c" | "cc" | "cpp"
        )
}
