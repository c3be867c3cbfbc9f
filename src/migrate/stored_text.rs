//! Loads a project, and reads the text files of format 1 as the releases that wrote it did.

use encoding_rs::{UTF_16BE, UTF_16LE};

use crate::diagnostic::Result;
use crate::limits;
use crate::model::evidence;
use crate::model::lock::Lock;
use crate::model::yaml::Document;
use crate::project::{Changes, FIXES, Files, LOCAL_FIXES_MD, LOCK, Project, copied_files};
use crate::text::line_end;
use crate::tree::{Entry, FileContent, Hasher};

/// A project's own template for LOCAL_FIXES.md.
const PAGE_TEMPLATE: &str = "templates/LOCAL_FIXES.md.j2";

/// Loads a project of any format. For format 1, its files have the changes planned that need no
/// source.
pub fn load(mut files: Files) -> Result<Project> {
    let project = loop {
        let error = match Project::load(files.clone()) {
            Ok(project) => break project,
            Err(error) => error,
        };
        // Only a record can tell which files are patches, so each is found by its error.
        let file = error.place.as_ref().map_or("", |place| &place.file);
        match as_utf8(&files, file).filter(|_| has_format_1(&files)) {
            Some(text) => files.changes.write(file, text),
            None => return Err(error),
        }
    };
    let Some(lock) = project.lock.as_ref().filter(|lock| lock.is_format_1()) else {
        return Ok(project);
    };

    let files = &project.files;
    let mut changes = Changes::default();
    let notes = format!("{FIXES}/notes.md");
    for file in [&notes, evidence::FILE, PAGE_TEMPLATE, LOCAL_FIXES_MD] {
        if let Some(text) = as_utf8(files, file) {
            changes.write(file, text);
        }
    }
    for file in copied_files::converted_since(lock, files, &project.fixes)? {
        let FileContent { mode, bytes } = files.require(&file, limits::PATCH_BYTES)?;
        let with_lf = Entry::new(mode, line_end::undo_crlf(&bytes).into_owned());
        changes.set(file.as_str(), Some(with_lf));
    }
    if let Some(stored) = files.with(&changes).text(LOCK)? {
        let mut document = Document::new(LOCK, stored.as_bytes())?;
        if has_broken_seal(&Lock::read(&document)?) {
            document.set("trees", serde_yaml::Mapping::new())?;
            changes.save(&document);
        }
    }
    project.with(&changes)
}

/// Whether git has put a lock together from two, so that its trees and overlays mean nothing. The
/// seal covers the locations as they are written, and only a lock with overlays has one.
fn has_broken_seal(lock: &Lock) -> bool {
    let mut pins = serde_json::json!(lock.pins());
    pins["source"]["location"] = lock.source.location.as_written().into();
    for (index, layer) in lock.layers.iter().enumerate() {
        pins["layers"][index]["git"] = layer.git.as_written().into();
    }

    let mut hasher = Hasher::default();
    hasher.value(&(pins, &lock.layering, &lock.bases, &lock.overlays));
    for fix in &lock.fixes {
        hasher.field(fix.id.to_le_bytes()).digest(&fix.patch);
    }
    !lock.overlays.is_empty() && lock.seal != Some(hasher.finish())
}

fn has_format_1(files: &Files) -> bool {
    let Ok(Some(stored)) = files.read(LOCK, limits::LOCK_BYTES) else {
        return false;
    };
    let bytes = as_utf8(files, LOCK).map_or(stored.bytes, Into::into);
    Lock::from_bytes(&bytes).is_some_and(|lock| lock.is_format_1())
}

/// The text of a file that is UTF-16 without a byte order mark.
fn as_utf8(files: &Files, file: &str) -> Option<String> {
    let bytes = files.read(file, limits::PATCH_BYTES).ok()??.bytes;
    let encoding = match bytes[..] {
        [1..=127, 0, 1..=127, 0, ..] => UTF_16LE,
        [0, 1..=127, 0, 1..=127, ..] => UTF_16BE,
        _ => return None,
    };
    let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes)?;
    Some(text.into_owned())
}
