//! Puts an upstream commit back into a file in which a fix has undone it.

use crate::diagnostic::Result;
use crate::text::diff::{self, Region};
use crate::text::merge::Merged;
use crate::text::{Alignment, lines};
use crate::tree::{Change, content};

/// The fix's file, merged with each of the commit's regions that the fix has touched and does not
/// have as the commit left it. Where the fix has code of its own there, that is a conflict.
pub fn restored(ours: &Change, theirs: &Change) -> Result<Merged> {
    let parent_text = content(theirs.before.as_ref())?;
    let landed_text = content(theirs.after.as_ref())?;
    let before_text = content(ours.before.as_ref())?;
    let after_text = content(ours.after.as_ref())?;
    let parent = lines::split(&parent_text);
    let landed = lines::split(&landed_text);
    let before = lines::split(&before_text);
    let after = lines::split(&after_text);

    let hunks = diff::regions(&before, &after);
    let drift = diff::regions(&landed, &before);
    let is_touched = |region: &Region| {
        let place = diff::follow(&region.new, &drift).new;
        hunks.iter().any(|hunk| diff::touches(&hunk.old, &place))
    };

    let differences = diff::regions(&landed, &after);
    let is_lost = |region: &Region| {
        let old = &parent[region.old.clone()];
        differences.iter().any(|other| {
            let has_old = after[other.new.clone()]
                .iter()
                .any(|line| old.contains(line));
            !diff::overlap(&other.old, &region.new).is_empty()
                || (diff::touches(&other.old, &region.new) && has_old)
        })
    };

    let mut lost = diff::regions(&parent, &landed);
    lost.retain(|region| is_touched(region) && is_lost(region));
    let with_lost = diff::with_regions(&parent, &landed, &lost);
    Ok(Merged::new(
        &parent_text,
        &with_lost,
        &after_text,
        Alignment::Histogram,
    ))
}
