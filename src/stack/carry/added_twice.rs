//! Notices lines that a fix adds, and that upstream has added close by. A merge keeps both.

use super::rebased::RebasedFix;
use crate::diagnostic::Result;
use crate::text::diff::{self, Region};
use crate::text::{encoding, lines};
use crate::tree::{Delta, Tree, content};

/// Two additions are close if no more old lines than these stand between them.
const CLOSE: usize = 5;

/// Asks for a review of such a fix. `old` is the change that it made on its old tree.
pub fn check(rebased: &mut RebasedFix, old: &Delta, onto: &Tree) -> Result<()> {
    for change in old {
        let path = rebased.merged.renamed(&change.path).clone();
        let Some(merged) = rebased.merged.delta.get(&path) else {
            continue;
        };
        if !rebased.outcome.is_carried() || onto.get(&path) == change.before.as_ref() {
            continue;
        }

        let base = content(change.before.as_ref())?;
        let fixed = content(change.after.as_ref())?;
        let upstream = content(merged.before.as_ref())?;
        let result = content(merged.after.as_ref())?;
        let texts = [&base, &fixed, &upstream, &result].map(|text| lines::split(text));
        if let Some(line) = doubled_line(&texts) {
            let line = lines::one_line(&encoding::lossy(line));
            rebased.review(format!(
                "upstream has added `{line}` close by, so {path} has it twice"
            ));
        }
    }
    Ok(())
}

/// The first line of one of the fix's additions, all of which the result has twice.
fn doubled_line<'a>([base, fixed, upstream, result]: &[Vec<&'a [u8]>; 4]) -> Option<&'a [u8]> {
    let added = |text: &[&'a [u8]], region: &Region| -> Vec<&'a [u8]> {
        let new = text[region.new.clone()].iter();
        let worded = new.filter(|line| lines::has_word(line));
        worded.map(|line| line.trim_ascii()).collect()
    };
    let mut ours = diff::regions(base, fixed);
    ours.retain(|region| region.old.is_empty());
    if ours.is_empty() {
        return None;
    }

    let theirs = diff::regions(base, upstream);
    ours.iter().find_map(|region| {
        let own = added(fixed, region);
        let is_close_copy = |other: &Region| {
            other.old.is_empty()
                && (1..=CLOSE).contains(&other.old.start.abs_diff(region.old.start))
                && own.iter().all(|line| added(upstream, other).contains(line))
        };
        let first = *own.first()?;
        let count = |text: &[&[u8]]| text.iter().filter(|it| it.trim_ascii() == first).count();
        let has_both = count(result) > count(upstream).max(count(fixed));
        (theirs.iter().any(is_close_copy) && has_both).then_some(first)
    })
}
