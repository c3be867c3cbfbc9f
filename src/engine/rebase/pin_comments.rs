//! Keeps the comment beside a pinned hash true, as in `GIT_TAG 1234abcd # v1.0`.

use bstr::ByteSlice;

use crate::diagnostic::Result;
use crate::limits;
use crate::model::pins::SourcePin;
use crate::model::source::PinValue;
use crate::model::{CommitId, version};
use crate::project::{Changes, Project};
use crate::source::{Sources, Tags};
use crate::text::{encoding, lines};
use crate::tree::{Entry, FileContent};

const COMMENT_MARKS: [&str; 3] = ["#", "//", "/*"];

/// The changes to the host's files, after those that have `moved` the pin itself.
pub(super) fn changes(
    project: &Project,
    moved: &Changes,
    new: &SourcePin,
    sources: &Sources,
) -> Result<Changes> {
    let mut changes = Changes::default();
    let old = project.lock.as_ref().and_then(|lock| lock.source.commit());
    let Some((old, commit)) = old.zip(new.commit()).filter(|(old, new)| old != new) else {
        return Ok(changes);
    };

    for place in project.manifest.source.places(PinValue::Rev) {
        let files = project.files.with(moved).with(&changes);
        let FileContent { mode, bytes } = files.require(&place.file, limits::LOCK_BYTES)?;
        let start = place.find(&bytes)?.end;
        let rest = start..lines::end_of_content(&bytes, start);
        let has_mark = |mark: &&str| bytes[rest.clone()].contains_str(mark);
        let Some(comment) = encoding::strict(&bytes[rest.clone()]) else {
            continue;
        };
        if !COMMENT_MARKS.iter().any(has_mark) {
            continue;
        }

        let tags = sources.current_tags(&new.location);
        let tags = tags.unwrap_or_else(|_| sources.tags(&new.location));
        if let Some(comment) = renamed(comment, &tags, &old, &commit) {
            let text = [&bytes[..rest.start], comment.as_bytes(), &bytes[rest.end..]].concat();
            changes.set(&place.file, Some(Entry::new(mode, text)));
        }
    }
    Ok(changes)
}

/// The comment with a name of the new commit in place of the old one's. A commit without a tag goes by
/// the start of its hash.
fn renamed(comment: &str, tags: &Tags, old: &CommitId, new: &CommitId) -> Option<String> {
    let new_tag = tags.of(new.as_str());
    let new_name = new_tag.unwrap_or(new.short());
    let new_version = new_tag.and_then(version::guess).unwrap_or(new_name);

    let old_tags = || tags.names().filter(|name| tags.commit(name) == Some(old));
    let by_tag = old_tags().chain([old.short()]).map(|name| (name, new_name));
    let by_version = old_tags().filter_map(version::guess);
    let mut names = by_tag.chain(by_version.map(|version| (version, new_version)));
    names.find_map(|(old, new)| {
        let place = version::occurrences(comment, old).pop()?;
        Some([&comment[..place.start], new, &comment[place.end..]].concat())
    })
}
