//! Measures how much of a fix upstream has taken.
//!
//! [`LandingComparison`] is for a fix whose record names a commit: it compares the fix with that
//! commit, and both with the new tree. [`Remainder`] is for a fix that merged, and tells what is left.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::changed_lines::{ChangedLines, is_among};
use super::later_text::{LaterText, Presence};
use crate::diagnostic::Result;
use crate::memo::Memo;
use crate::syntax::analysis::Analyses;
use crate::text::diff::{self, Region};
use crate::text::differences::{self, Difference};
use crate::text::lines;
use crate::tree::{BlobId, Change, Delta, Entry, TreePath, content};

/// How a fix compares with the commit's change to its files.
#[derive(Default)]
pub struct LandingComparison {
    /// The presence of each of the commit's regions that meet the fix's lines.
    pub meeting: Vec<Presence>,
    /// The presence of each of its other regions.
    pub elsewhere: Vec<Presence>,
    /// Whether the regions that meet the fix make any change that the fix does not.
    pub is_reworked: bool,
    /// For each region in which the fix takes lines out, whether the commit meets it.
    pub removals_met: Vec<bool>,
    pub losses: Losses,
}

/// The places at which the new tree lacks what a fix did.
#[derive(Default)]
pub struct Losses {
    /// The places that the commit left as they were.
    pub untaken: Vec<String>,
    /// The places that the commit changed, and that upstream has changed again since.
    pub changed: Vec<String>,
}

/// One file of a fix.
pub struct LandedFile<'a> {
    pub ours: &'a Change,
    /// What the commit did to it.
    pub theirs: Option<&'a Change>,
    pub path_now: TreePath,
    pub now: Option<&'a Entry>,
}

/// A file's path, and its versions in the fix, in the commit and on the new tree.
type ComparisonKey = ([TreePath; 2], [Option<BlobId>; 5]);

/// The files that a run has compared. From one commit to the next, few of a fix's files change.
#[derive(Default)]
pub struct LandingComparisons {
    known: Memo<ComparisonKey, Arc<LandingComparison>>,
}

impl LandingComparisons {
    /// Compares all the files of one fix.
    pub fn compare(
        &self,
        files: &[LandedFile<'_>],
        analyses: &Analyses,
    ) -> Result<LandingComparison> {
        let of_each = files.par_iter().map(|file| self.of_file(file, analyses));

        let mut all = LandingComparison::default();
        for file in of_each.collect::<Result<Vec<_>>>()? {
            all.meeting.extend(&file.meeting);
            all.elsewhere.extend(&file.elsewhere);
            all.is_reworked |= file.is_reworked;
            all.removals_met.extend(&file.removals_met);
            all.losses.untaken.extend_from_slice(&file.losses.untaken);
            all.losses.changed.extend_from_slice(&file.losses.changed);
        }
        Ok(all)
    }

    fn of_file(
        &self,
        file: &LandedFile<'_>,
        analyses: &Analyses,
    ) -> Result<Arc<LandingComparison>> {
        let paths = [file.ours.path.clone(), file.path_now.clone()];
        let key = (paths, file.versions().map(|entry| Some(entry?.blob.id())));
        self.known.get_or_make(&key, || {
            let mut comparison = LandingComparison::default();
            comparison.add(file, analyses)?;
            Ok(Arc::new(comparison))
        })
    }
}

impl LandedFile<'_> {
    /// The file before and after the fix, before and after the commit, and on the new tree.
    fn versions(&self) -> [Option<&Entry>; 5] {
        [
            self.ours.before.as_ref(),
            self.ours.after.as_ref(),
            self.theirs.and_then(|change| change.before.as_ref()),
            self.theirs.and_then(|change| change.after.as_ref()),
            self.now,
        ]
    }
}

impl LandingComparison {
    fn add(&mut self, file: &LandedFile<'_>, analyses: &Analyses) -> Result<()> {
        let ours = file.ours;
        let [base, fixed, parent, landed, now] = file
            .versions()
            .map(|entry| analyses.of(&file.path_now, entry));
        let versions = [base?, fixed?, parent?, landed?, now?];

        // Code that is switched off does not count, unless comments or layout are all of the fix.
        let mut live: [Vec<&[u8]>; 5] = Default::default();
        let pairs = live.par_iter_mut().zip(&versions);
        pairs.for_each(|(live, version)| *live = version.live_lines());
        let ours_in_code = regions_with_code(&live[0], &live[1]);
        let is_about_code = !ours_in_code.is_empty();
        let [base, fixed, parent, landed, now] = if is_about_code {
            live
        } else {
            versions.each_ref().map(|version| version.lines())
        };
        let (our_regions, their_regions) = if is_about_code {
            (ours_in_code, regions_with_code(&parent, &landed))
        } else {
            (
                diff::regions(&base, &fixed),
                diff::regions(&parent, &landed),
            )
        };

        // Where the fix's lines stood when the commit was made.
        let drift = diff::regions(&base, &parent);
        let our_places: Vec<Range<usize>> = our_regions
            .iter()
            .map(|region| diff::follow(&region.old, &drift).new)
            .collect();
        let meet = |place: &Range<usize>, theirs: &Region| diff::touches(place, &theirs.old);

        let since_landing = LaterText::new(&parent, &landed, &now);
        for region in &their_regions {
            let presence = since_landing.presence(region);
            if !our_places.iter().any(|place| meet(place, region)) {
                self.elsewhere.push(presence);
                continue;
            }
            self.meeting.push(presence);
            if presence == Presence::Rewritten || !since_landing.has_verbatim(region) {
                let line = since_landing.place_of(region).start + 1;
                self.losses
                    .changed
                    .push(format!("{}:{line}", file.path_now));
            }
        }

        let since_fix = LaterText::new(&base, &fixed, &now);
        for (region, place) in our_regions.iter().zip(&our_places) {
            let meeting = their_regions.iter().filter(|theirs| meet(place, theirs));
            let taken = ChangedLines::of(&parent, &landed, meeting).without_blanks();
            let wanted = ChangedLines::of(&base, &fixed, [region]).without_blanks();
            self.is_reworked |= !taken.is_part_of(&wanted);
            if !wanted.removed.is_empty() {
                self.removals_met.push(!taken.is_empty());
            }

            if is_untaken(&wanted, &taken, &since_fix, region) {
                let line = region.new.start + 1;
                self.losses.untaken.push(format!("{}:{line}", ours.path));
            }
        }
        Ok(())
    }
}

/// Whether the new tree lacks some of a region of the fix, because the commit did not take it.
fn is_untaken(
    wanted: &ChangedLines<'_>,
    taken: &ChangedLines<'_>,
    since_fix: &LaterText<'_>,
    region: &Region,
) -> bool {
    let presence = since_fix.presence(region);
    if presence == Presence::Reverted {
        return true;
    }
    if taken.is_empty() {
        return presence == Presence::Rewritten;
    }

    // If the commit has the change in another form, its new lines cannot be compared with the
    // fix's. It must then at least take out all that the fix does.
    let is_whole = if taken.is_part_of(wanted) {
        wanted.is_part_of(taken)
    } else {
        is_among(&wanted.removed, &taken.removed)
    };
    // A later commit may have brought the rest.
    !is_whole && (wanted.added.is_empty() || !since_fix.has_verbatim(region))
}

/// Whether all that a commit did to a file's code has been taken back in `now`.
pub fn is_reverted(theirs: &Change, now: &Entry, analyses: &Analyses) -> Result<bool> {
    let versions = [
        analyses.of(&theirs.path, theirs.before.as_ref())?,
        analyses.of(&theirs.path, theirs.after.as_ref())?,
        analyses.of(&theirs.path, Some(now))?,
    ];
    let [parent, landed, now] = versions.each_ref().map(|version| version.live_lines());

    let since_landing = LaterText::new(&parent, &landed, &now);
    let regions = regions_with_code(&parent, &landed);
    let is_back = |region: &Region| since_landing.presence(region) == Presence::Reverted;
    Ok(!regions.is_empty() && regions.iter().all(is_back))
}

/// The regions of a diff that are more than blank lines.
fn regions_with_code(old: &[&[u8]], new: &[&[u8]]) -> Vec<Region> {
    let mut regions = diff::regions(old, new);
    regions.retain(|region| {
        !ChangedLines::of(old, new, [region])
            .without_blanks()
            .is_empty()
    });
    regions
}

/// What is left of a fix once upstream has taken part of it.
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
    pub fn of(old: &Delta, new: &Delta, analyses: &Analyses) -> Result<Self> {
        if changes_only_comments(new, analyses)? && !changes_only_comments(old, analyses)? {
            return Ok(Self::Comments);
        }

        let new = DiffSize::of(new)?;
        if new.count < DiffSize::of(old)?.count {
            return Ok(Self::Part(new.places));
        }
        Ok(Self::Whole)
    }
}

/// How many lines a delta changes, and where.
#[derive(Default)]
struct DiffSize {
    count: usize,
    /// The file and first line of each run of them.
    places: Vec<String>,
}

impl DiffSize {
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

fn changes_only_comments(delta: &Delta, analyses: &Analyses) -> Result<bool> {
    for change in delta {
        if !is_in_comments(change, analyses)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn is_in_comments(change: &Change, analyses: &Analyses) -> Result<bool> {
    let (Some(before), Some(after)) = (&change.before, &change.after) else {
        return Ok(false);
    };
    if before.mode != after.mode {
        return Ok(false);
    }

    let before = analyses.of(&change.path, Some(before))?;
    let after = analyses.of(&change.path, Some(after))?;
    Ok(filled(before.live_lines()).eq(filled(after.live_lines())))
}

fn filled(lines: Vec<&[u8]>) -> impl Iterator<Item = &[u8]> {
    lines.into_iter().filter(|line| !lines::is_blank(line))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::testing::tree_of;

    const BASE: &str = "a();\nb();\nc();\nd();\ne();\n";
    const FIXED: &str = "a(1);\nb();\nc();\nd();\ne(1);\n";

    fn delta(before: &str, after: &str) -> Delta {
        tree_of(&[("a.c", before)]).diff(&tree_of(&[("a.c", after)]))
    }

    /// Compares the fix from `BASE` to `FIXED` with a commit on `BASE`, and with a later text.
    fn compare(landed: &str, now: &str) -> LandingComparison {
        let path = TreePath::new("a.c").unwrap();
        let [ours, theirs] = [FIXED, landed].map(|after| delta(BASE, after));
        let now = tree_of(&[("a.c", now)]);
        let file = LandedFile {
            ours: ours.get(&path).unwrap(),
            theirs: theirs.get(&path),
            now: now.get(&path),
            path_now: path,
        };

        let mut comparison = LandingComparison::default();
        comparison.add(&file, &Analyses::default()).unwrap();
        comparison
    }

    #[test]
    fn the_part_that_a_commit_left_out_is_untaken_until_a_later_one_brings_it() {
        let half = FIXED.replace("e(1)", "e()");

        assert_eq!(compare(&half, &half).losses.untaken, ["a.c:5"]);
        assert!(compare(&half, FIXED).losses.untaken.is_empty());
        assert!(!compare(&half, &half).is_reworked);
    }

    #[test]
    fn a_commit_with_other_lines_in_the_same_places_is_the_fix_reworked() {
        let reworked = FIXED.replace('1', "2");
        let comparison = compare(&reworked, &reworked);

        assert!(comparison.is_reworked);
        assert!(comparison.losses.untaken.is_empty());
    }

    #[test]
    fn a_change_that_is_left_only_in_a_comment_is_reverted() {
        let now = FIXED.replace("a(1);", "a(); // a(1);");
        let meeting = compare(FIXED, &now).meeting;

        assert_eq!(meeting, [Presence::Reverted, Presence::Present]);
    }

    #[test]
    fn what_is_left_of_a_fix_is_all_of_it_a_part_or_comments() {
        let left = |upstream: &str, result: &str| {
            let new = delta(upstream, result);
            Remainder::of(&delta(BASE, FIXED), &new, &Analyses::default()).unwrap()
        };
        let half = FIXED.replace("e(1)", "e()");
        let commented = format!("// Why.\n{FIXED}");

        assert!(matches!(left(BASE, FIXED), Remainder::Whole));
        assert!(matches!(left(&half, FIXED), Remainder::Part(places) if places == ["a.c:5"]));
        assert!(matches!(left(FIXED, &commented), Remainder::Comments));
    }
}
