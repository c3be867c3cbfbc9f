//! Compares a fix with the commit that is said to have taken it, and both with the new tree.

use std::ops::Range;

use rayon::prelude::*;

use super::fate::{Fate, LaterText, without};
use crate::diagnostic::Result;
use crate::syntax::live;
use crate::text::diff::{self, Region};
use crate::text::lines;
use crate::tree::{Change, Entry, TreePath, content};

/// How a fix compares with the commit's change to its files.
#[derive(Default)]
pub struct LandingComparison {
    /// The fates of the commit's regions that meet the fix's lines.
    pub meeting: Vec<Fate>,
    /// The fates of its other regions.
    pub elsewhere: Vec<Fate>,
    /// Whether the regions that meet the fix make any change that the fix does not.
    pub is_reworked: bool,
    /// For each region in which the fix takes lines out, whether the commit meets it.
    pub removals_met: Vec<bool>,
    pub losses: Losses,
}

/// The places at which the new tree lacks what a fix did.
#[derive(Default)]
pub struct Losses {
    /// Those that the commit left as they were.
    pub untaken: Vec<String>,
    /// Those that it changed, and that upstream has changed again since.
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

impl LandingComparison {
    pub fn add(&mut self, file: &LandedFile<'_>) -> Result<()> {
        let LandedFile { ours, theirs, .. } = file;
        let texts = [
            content(ours.before.as_ref())?,
            content(ours.after.as_ref())?,
            content(theirs.and_then(|change| change.before.as_ref()))?,
            content(theirs.and_then(|change| change.after.as_ref()))?,
            content(file.now)?,
        ];

        // Code that is switched off does not count, unless comments or layout are all of the fix.
        let mut live: [Vec<u8>; 5] = Default::default();
        let pairs = live.par_iter_mut().zip(&texts);
        pairs.for_each(|(live, text)| *live = live::text(&file.path_now, text));
        let live = live.each_ref().map(|text| lines::split(text));
        let ours_in_code = regions_with_code(&live[0], &live[1]);
        let is_about_code = !ours_in_code.is_empty();
        let [base, fixed, parent, landed, now] = if is_about_code {
            live
        } else {
            texts.each_ref().map(|text| lines::split(text))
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
            let fate = since_landing.fate(region);
            if !our_places.iter().any(|place| meet(place, region)) {
                self.elsewhere.push(fate);
                continue;
            }
            self.meeting.push(fate);
            if fate == Fate::Rewritten || !since_landing.has_verbatim(region) {
                let line = since_landing.place_of(region).start + 1;
                self.losses
                    .changed
                    .push(format!("{}:{line}", file.path_now));
            }
        }

        let since_fix = LaterText::new(&base, &fixed, &now);
        for (region, place) in our_regions.iter().zip(&our_places) {
            let meeting = their_regions.iter().filter(|theirs| meet(place, theirs));
            let taken = RegionLines::of(&parent, &landed, meeting);
            let wanted = RegionLines::of(&base, &fixed, [region]);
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
    wanted: &RegionLines<'_>,
    taken: &RegionLines<'_>,
    since_fix: &LaterText<'_>,
    region: &Region,
) -> bool {
    let fate = since_fix.fate(region);
    if fate == Fate::Reverted {
        return true;
    }
    if taken.is_empty() {
        return fate == Fate::Rewritten;
    }

    // Of a change in another form, only the lines that it leaves as they were can be told.
    let is_whole = if taken.is_part_of(wanted) {
        wanted.is_part_of(taken)
    } else {
        without(&wanted.removed, &taken.removed).is_empty()
    };
    // A later commit may have brought the rest.
    !is_whole && (wanted.added.is_empty() || !since_fix.has_verbatim(region))
}

/// Whether all that a commit did to a file's code has been taken back in `now`.
pub fn is_reverted(theirs: &Change, now: &Entry) -> Result<bool> {
    let texts = [
        content(theirs.before.as_ref())?,
        content(theirs.after.as_ref())?,
        content(Some(now))?,
    ];
    let texts = texts.map(|text| live::text(&theirs.path, &text));
    let [parent, landed, now] = texts.each_ref().map(|text| lines::split(text));

    let since_landing = LaterText::new(&parent, &landed, &now);
    let regions = regions_with_code(&parent, &landed);
    let is_back = |region: &Region| since_landing.fate(region) == Fate::Reverted;
    Ok(!regions.is_empty() && regions.iter().all(is_back))
}

/// The regions of a diff that are more than blank lines.
fn regions_with_code(old: &[&[u8]], new: &[&[u8]]) -> Vec<Region> {
    let mut regions = diff::regions(old, new);
    regions.retain(|region| !RegionLines::of(old, new, [region]).is_empty());
    regions
}

/// The lines that some regions take out and put in, apart from blank ones.
#[derive(Default)]
struct RegionLines<'a> {
    removed: Vec<&'a [u8]>,
    added: Vec<&'a [u8]>,
}

impl<'a> RegionLines<'a> {
    fn of<'r>(
        old: &[&'a [u8]],
        new: &[&'a [u8]],
        regions: impl IntoIterator<Item = &'r Region>,
    ) -> Self {
        let mut changed = Self::default();
        for region in regions {
            changed.removed.extend(&old[region.old.clone()]);
            changed.added.extend(&new[region.new.clone()]);
        }
        changed.removed.retain(|line| !lines::is_blank(line));
        changed.added.retain(|line| !lines::is_blank(line));
        changed
    }

    fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.added.is_empty()
    }

    fn is_part_of(&self, whole: &Self) -> bool {
        without(&self.removed, &whole.removed).is_empty()
            && without(&self.added, &whole.added).is_empty()
    }
}
