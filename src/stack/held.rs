//! Tells whether other fixes still have the change of a fix that was retired for that reason.
//!
//! Its patch is never carried again, so it soon fits nowhere. What lasts through renames and changes close by
//! is which lines it adds, or else which it removes.

use std::sync::Arc;

use foldhash::HashMap;

use super::step::is_missing_from;
use crate::diagnostic::Result;
use crate::model::fix::Fix;
use crate::text::lines;
use crate::tree::{Delta, Tree, content};

/// How many more times each line is there after a change than before it.
type LineBalance = HashMap<Vec<u8>, isize>;

/// Whether the fixes between these trees fail to make the change. The fix is as it was before it was retired.
pub fn is_lost(fix: &Arc<Fix>, base: &Tree, tree: &Tree) -> Result<bool> {
    Ok(is_missing_from(fix, tree) || is_part_of(fix, &base.diff(tree))? == Some(false))
}

/// There is no telling for anchored edits, and for a patch that only moves lines.
pub fn is_part_of(fix: &Fix, change: &Delta) -> Result<Option<bool>> {
    let mut own = LineBalance::default();
    for (_, [old, new]) in fix.only_diff().iter().flat_map(|it| it.sides()) {
        count(&mut own, &old, &new);
    }
    // A line that it replaces may be an earlier fix's, and so no part of the whole stack's change.
    let sign = if own.values().any(|it| *it > 0) {
        1
    } else {
        -1
    };
    own.retain(|_, balance| balance.signum() == sign);
    if own.is_empty() {
        return Ok(None);
    }

    let mut all = LineBalance::default();
    for file in change {
        let (old, new) = (
            content(file.before.as_ref())?,
            content(file.after.as_ref())?,
        );
        count(&mut all, &lines::split(&old), &lines::split(&new));
    }
    let is_made = |line: &Vec<u8>| all.get(line).is_some_and(|it| it.signum() == sign);
    Ok(Some(own.keys().all(is_made)))
}

fn count(balance: &mut LineBalance, old: &[&[u8]], new: &[&[u8]]) {
    for (side, step) in [(old, -1), (new, 1)] {
        for line in side.iter().filter(|it| lines::has_word(it)) {
            *balance.entry(line.trim_ascii().to_vec()).or_default() += step;
        }
    }
}
