//! Notices lines that a fix adds, and that upstream has added close by. A merge keeps both.

use bstr::ByteSlice;

use super::rebased::RebasedFix;
use crate::diagnostic::Result;
use crate::text::{differences, encoding, lines};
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
        let ours = additions(&base, &fixed);
        if ours.is_empty() {
            continue;
        }
        let upstream = content(merged.before.as_ref())?;
        let result = content(merged.after.as_ref())?;
        let theirs = additions(&base, &upstream);
        if let Some(line) = doubled_line(&ours, &theirs, [&fixed, &upstream, &result]) {
            let line = lines::one_line(&encoding::lossy(line));
            rebased.review(format!(
                "upstream has added `{line}` close by, so {path} has it twice"
            ));
        }
    }
    Ok(())
}

/// Statements that are put in before a line of the old text.
struct AddedRun<'a> {
    line: usize,
    statements: Vec<&'a [u8]>,
}

fn additions<'a>(old: &[u8], new: &'a [u8]) -> Vec<AddedRun<'a>> {
    let differences = differences::between(old, new).into_iter();
    let added = differences.filter(|it| it.lines.old.is_empty());
    let runs = added.map(|it| {
        let worded = new[it.bytes.new].lines().filter(|it| lines::has_word(it));
        AddedRun {
            line: it.lines.old.start,
            statements: worded.map(<[u8]>::trim_ascii).collect(),
        }
    });
    runs.collect()
}

/// The first line of one of the fix's additions, all of which the result has twice.
fn doubled_line<'a>(
    ours: &[AddedRun<'a>],
    theirs: &[AddedRun<'_>],
    [fixed, upstream, result]: [&[u8]; 3],
) -> Option<&'a [u8]> {
    ours.iter().find_map(|own| {
        let is_close_copy = |other: &AddedRun<'_>| {
            (1..=CLOSE).contains(&other.line.abs_diff(own.line))
                && (own.statements.iter()).all(|line| other.statements.contains(line))
        };
        let first = *own.statements.first()?;
        let count = |text: &[u8]| text.lines().filter(|it| it.trim_ascii() == first).count();
        let has_both = || count(result) > count(upstream).max(count(fixed));
        (theirs.iter().any(is_close_copy) && has_both()).then_some(first)
    })
}
