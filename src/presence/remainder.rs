//! What is left of a fix once upstream has taken part of it.

use crate::diagnostic::Result;
use crate::syntax::live;
use crate::text::differences::{self, Difference};
use crate::text::lines;
use crate::tree::{Change, Delta, content};

pub enum Remainder {
    /// The fix changes as many lines as before.
    Whole,
    /// The fix changes fewer lines, at these places.
    Part(Vec<String>),
    /// The fix changed code, and now changes only comments.
    Comments,
}

impl Remainder {
    /// Compares what a fix did on the old tree with what it does on the new.
    pub fn of(old: &Delta, new: &Delta) -> Result<Self> {
        if changes_only_comments(new)? && !changes_only_comments(old)? {
            return Ok(Self::Comments);
        }

        let new = ChangedLines::of(new)?;
        if new.count < ChangedLines::of(old)?.count {
            return Ok(Self::Part(new.places));
        }
        Ok(Self::Whole)
    }
}

#[derive(Default)]
struct ChangedLines {
    count: usize,
    /// The file and first line of each run of them.
    places: Vec<String>,
}

impl ChangedLines {
    fn of(delta: &Delta) -> Result<Self> {
        let mut changed = Self::default();
        for change in delta {
            let before = content(change.before.as_ref())?;
            let after = content(change.after.as_ref())?;
            for Difference { lines: region, .. } in differences::between(&before, &after) {
                changed.count += region.old.len() + region.new.len();
                let line = region.new.start + 1;
                changed.places.push(format!("{}:{line}", change.path));
            }
        }
        Ok(changed)
    }
}

fn changes_only_comments(delta: &Delta) -> Result<bool> {
    for change in delta {
        if !is_in_comments(change)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn is_in_comments(change: &Change) -> Result<bool> {
    let (Some(before), Some(after)) = (&change.before, &change.after) else {
        return Ok(false);
    };
    if before.mode != after.mode {
        return Ok(false);
    }

    let before = live::text(&change.path, &before.blob.bytes()?);
    let after = live::text(&change.path, &after.blob.bytes()?);
    Ok(filled_lines(&before).eq(filled_lines(&after)))
}

fn filled_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let all = lines::split(text).into_iter();
    all.filter(|line| !lines::is_blank(line))
}
