//! Reads the values of the source that the manifest leaves to the host's own files.

use super::files::Files;
use crate::diagnostic::Result;
use crate::limits;
use crate::model::lock::Lock;
use crate::model::rev_from::RevFrom;
use crate::model::source::{PinValue, Source};
use crate::model::version;
use crate::model::yaml::Document;
use crate::text::encoding;

/// Gives `source` those values, and fills in its version.
pub fn read(
    files: &Files,
    document: &Document,
    lock: Option<&Lock>,
    source: &mut Source,
) -> Result<()> {
    for value in PinValue::ALL {
        let key = format!("source.{}", value.places_key());
        if let Some(text) = document.locate(&key, deciding_text(files, lock, source, value))? {
            document.locate(&key, source.set(value, text))?;
        }
    }
    source.fill_in_version();
    Ok(())
}

fn deciding_text(
    files: &Files,
    lock: Option<&Lock>,
    source: &Source,
    value: PinValue,
) -> Result<Option<String>> {
    let Some((first, copies)) = source.places(value).split_first() else {
        return Ok(None);
    };
    let text = text_at(files, first)?;
    let locked = lock.and_then(|lock| lock.source.version.as_ref());
    if value != PinValue::Version || locked != Some(&text) {
        return Ok(Some(text));
    }

    // A bot moves the version in the one file that it knows, which need not be the first.
    let copies = copies.iter().flat_map(|place| text_at(files, place));
    let all = copies.filter(|it| version::check(it).is_ok()).chain([text]);
    Ok(all.max_by_key(|it| version::rank(it)))
}

pub fn text_at(files: &Files, place: &RevFrom) -> Result<String> {
    let bytes = files.require(&place.file, limits::LOCK_BYTES)?.bytes;
    let span = place.find(&bytes)?;
    Ok(encoding::lossy(&bytes[span]).trim().to_owned())
}
