//! Repeats a change on another version of its file, where the order of touching lines is known.

use crate::diagnostic::Result;
use crate::text::diff::{self, Region};
use crate::text::lines;
use crate::tree::{Entry, content};

/// The result of repeating a change on another version of its file.
pub enum Graft {
    /// The changed file, or None if it is deleted.
    Done(Option<Entry>),
    Impossible,
}

/// Repeats on `onto` the change from `base` to `altered`. Unlike a merge, it lets changes touch.
pub fn graft(base: Option<&Entry>, altered: Option<&Entry>, onto: Option<&Entry>) -> Result<Graft> {
    if onto == base {
        return Ok(Graft::Done(altered.cloned()));
    }
    // A change of mode goes along, and any other leaves the mode alone.
    let mode_of = |entry: Option<&Entry>| entry.map(|entry| entry.mode);
    let new_mode = mode_of(altered).filter(|mode| Some(*mode) != mode_of(base));
    let Some(mode) = new_mode.or(mode_of(onto)).or(mode_of(altered)) else {
        return Ok(Graft::Impossible);
    };
    let texts = [content(base)?, content(altered)?, content(onto)?];
    if texts.iter().any(|text| lines::is_binary(text)) {
        return Ok(Graft::Impossible);
    }

    let [base, altered, onto] = texts.each_ref().map(|text| lines::split(text));
    let others = diff::regions(&base, &onto);
    let mut regions = diff::regions(&base, &altered);
    for region in &mut regions {
        if others.iter().any(|other| overlap(other, region)) {
            return Ok(Graft::Impossible);
        }
        // The region keeps its distance from the nearest other change above it.
        if let Some(above) = others
            .iter()
            .rfind(|other| other.old.end <= region.old.start)
        {
            let start = above.new.end + (region.old.start - above.old.end);
            region.old = start..start + region.old.len();
        }
    }

    let text = diff::with_regions(&onto, &altered, &regions);
    Ok(Graft::Done(Some(Entry::new(mode, text))))
}

/// Whether two changes to the same text overlap in it.
fn overlap(a: &Region, b: &Region) -> bool {
    a.old.start < b.old.end && b.old.start < a.old.end
}
