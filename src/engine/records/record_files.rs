//! The records as files. That is all there is while two share a number, and the project does not
//! load.

use crate::diagnostic::{Diagnostic, Result};
use crate::engine::host_repository::HostRepository;
use crate::limits;
use crate::model::in_place::RETIRED;
use crate::model::record::{PatchSpec, Record};
use crate::model::yaml::Document;
use crate::model::{FixId, fix};
use crate::project::{Changes, FIXES, Files, LOCAL_FIXES_MD, RecordFile, record_files};
use crate::tree::{Entry, FileContent};

pub struct Records {
    pub files: Files,
    /// The records, in order of their numbers.
    pub all: Vec<RecordFile>,
}

impl Records {
    pub fn of(files: Files) -> Result<Self> {
        // Loading the renumbered project gives the warnings.
        let all = record_files(&files, &mut Vec::new())?;
        Ok(Self { files, all })
    }

    /// The records that must give up their numbers. A number stays with the record that the main
    /// branch had first, or else with the one that LOCAL_FIXES.md shows under it.
    pub fn duplicates(&self) -> Result<Vec<&RecordFile>> {
        let page = self.files.text(LOCAL_FIXES_MD)?.unwrap_or_default();
        let is_shown = |record: &RecordFile| {
            let parsed = self
                .document(record)
                .and_then(|document| Record::read(&document));
            parsed.is_ok_and(|parsed| page.contains(&format!("{}. **{}", record.id, parsed.title)))
        };

        let mut duplicates = Vec::new();
        for same in self
            .all
            .chunk_by(|a, b| a.id == b.id)
            .filter(|same| same.len() > 1)
        {
            let files: Vec<&str> = same.iter().map(|record| record.file.as_str()).collect();
            let on_main = match HostRepository::of(self.files.root()) {
                Some(host) => host.first_on_main(&files)?,
                None => None,
            };

            let mut leaving: Vec<&RecordFile> = same.iter().collect();
            leaving.remove(on_main.or(same.iter().position(is_shown)).unwrap_or(0));
            duplicates.extend(leaving);
        }
        Ok(duplicates)
    }

    pub fn shares_number(&self, record: &RecordFile) -> bool {
        self.all
            .iter()
            .filter(|other| other.id == record.id)
            .count()
            > 1
    }

    /// Stores a record under another number, and its diff too if that has the number in its name.
    pub fn rename(
        &self,
        record: &RecordFile,
        mut document: Document,
        id: FixId,
    ) -> Result<Changes> {
        let old_stem = fix::stem(record.id, &record.slug);
        let new_stem = fix::stem(id, &record.slug);

        let mut changes = Changes::default();
        if let PatchSpec::Diff(old) = Record::read(&document)?.patch
            && let new = old.replace(&old_stem, &new_stem)
            && !self.files.exists(&new)
            && !self.is_read_by_another_build(&old)
            && let Some(FileContent { mode, bytes }) = self.files.read(&old, limits::PATCH_BYTES)?
        {
            self.refuse_link(&old)?;
            document.set("patch", new.as_str())?;
            changes.remove(old);
            changes.set(new, Some(Entry::new(mode, bytes)));
        }
        self.refuse_link(&record.file)?;
        changes.remove(&record.file);
        changes.write(format!("{FIXES}/{new_stem}.yaml"), document.to_bytes());
        Ok(changes)
    }

    fn is_read_by_another_build(&self, file: &str) -> bool {
        let manifest = self.files.sound_manifest();
        file.starts_with(RETIRED) || manifest.is_some_and(|it| it.in_place_folder(file).is_some())
    }

    /// Under its new name the file would be a plain one, and the link's target would be left
    /// behind.
    fn refuse_link(&self, file: &str) -> Result<()> {
        let Some(target) = self.files.link_target(file) else {
            return Ok(());
        };
        let message = format!("{file} is a symbolic link to {target}, and cannot be renamed");
        Err(Diagnostic::finding(message)
            .in_file(file)
            .help("put a copy of its target in its place; nothing was changed"))
    }

    pub fn document(&self, record: &RecordFile) -> Result<Document> {
        let bytes = self.files.require(&record.file, limits::YAML_BYTES)?.bytes;
        Document::new(&record.file, &bytes)
    }
}
