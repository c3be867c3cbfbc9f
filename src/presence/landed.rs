//! Holds one file of a fix against the commit in which the fix has landed.
//!
//! What that commit did to the fix's lines is upstream's code from then on, in whatever form.
//! Whether a later commit takes it back is for its `Trail` to tell.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;

use super::changed_lines::{ChangedLines, is_among};
use super::later_text::{LaterText, Presence, words};
use crate::diagnostic::Result;
use crate::memo::Memo;
use crate::syntax::analysis::Analyses;
use crate::text::diff::{self, Region};
use crate::text::lines;
use crate::tree::{BlobId, Change, Entry, TreePath, content};

/// One file of a fix.
pub struct LandedFile<'a> {
    pub ours: &'a Change,
    /// What the commit did to it.
    pub theirs: &'a Change,
}

#[derive(Default)]
pub struct FileLanding {
    /// Whether the commit changes any of the fix's lines.
    pub is_met: bool,
    /// Whether it makes any change there that the fix does not.
    pub is_reworked: bool,
    /// The lines, before the fix, of each of its changes that has not landed.
    pub untaken: Vec<Range<usize>>,
    /// Whether the commit was made on other lines than the fix.
    pub has_other_base: bool,
    /// Whether the fix, where the commit differs, adds a word that neither its base nor the commit has.
    pub has_own_word: bool,
}

type LineDiff = fn(&[&[u8]], &[&[u8]]) -> Vec<Region>;

type LandingKey = (TreePath, [Option<BlobId>; 4]);

/// The files that a run has compared. From one commit to the next, few of a fix's files change.
#[derive(Default)]
pub struct FileLandings(Memo<LandingKey, Arc<FileLanding>>);

impl FileLandings {
    pub fn of(&self, file: &LandedFile<'_>, analyses: &Analyses) -> Result<Arc<FileLanding>> {
        let ids = file.versions().map(|entry| Some(entry?.blob.id()));
        let key = (file.ours.path.clone(), ids);
        self.0
            .get_or_make(&key, || Ok(Arc::new(file.compare(analyses)?)))
    }
}

impl LandedFile<'_> {
    fn versions(&self) -> [Option<&Entry>; 4] {
        [
            self.ours.before.as_ref(),
            self.ours.after.as_ref(),
            self.theirs.before.as_ref(),
            self.theirs.after.as_ref(),
        ]
    }

    fn compare(&self, analyses: &Analyses) -> Result<FileLanding> {
        // Most backports are the very change of their commit, and need not be read.
        let [base, fixed, parent, landed] = self.versions().map(|it| Some(it?.blob.id()));
        let is_same_change = base != fixed && [base, fixed] == [parent, landed];
        if is_same_change || lines::is_binary(&content(self.ours.after.as_ref())?) {
            return Ok(FileLanding {
                is_met: true,
                ..FileLanding::default()
            });
        }

        let versions = self
            .versions()
            .map(|entry| analyses.of(&self.ours.path, entry));
        let versions: Vec<_> = versions.into_iter().collect::<Result<_>>()?;
        // Code that is switched off does not count, unless comments or layout are all of the fix.
        let mut texts: Vec<Vec<&[u8]>> = versions.par_iter().map(|it| it.live_lines()).collect();
        let mut regions_of: LineDiff = regions_with_code;
        if regions_of(&texts[0], &texts[1]).is_empty() {
            texts = versions.iter().map(|version| version.lines()).collect();
            regions_of = diff::regions;
        }
        let [base, fixed, parent, landed] = [0, 1, 2, 3].map(|at| &texts[at][..]);

        let their_regions = regions_of(parent, landed);
        let all_taken = ChangedLines::of(parent, landed, &their_regions).without_blanks();
        let drift = diff::regions(base, parent);
        let at_landing = LaterText::new(base, fixed, landed);

        let known_words: LazyCell<HashSet<&[u8]>, _> =
            LazyCell::new(|| HashSet::from_iter(words(&[base, landed].concat())));

        let is_drifted = |it: &Region| drift.iter().any(|drift| diff::touches(&drift.new, &it.old));
        let mut found = FileLanding {
            has_other_base: their_regions.iter().any(is_drifted),
            ..FileLanding::default()
        };
        for region in regions_of(base, fixed) {
            let place = diff::follow(&region.old, &drift).new;
            let meeting = their_regions
                .iter()
                .filter(|it| diff::touches(&place, &it.old));
            let taken = ChangedLines::of(parent, landed, meeting.clone()).without_blanks();
            let wanted = ChangedLines::of(base, fixed, [&region]).without_blanks();

            // Two diffs of one change may cut it into other regions.
            let is_verbatim = wanted.is_part_of(&all_taken) && !taken.is_empty();
            if !is_verbatim && is_untaken(&wanted, &taken, &at_landing, &region) {
                found.untaken.push(region.old.clone());
            }
            found.is_met |= meeting.clone().next().is_some();
            if !is_verbatim && !taken.is_part_of(&wanted) {
                found.is_reworked = true;
                let is_own = |word: &&[u8]| lines::has_word(word) && !known_words.contains(word);
                found.has_own_word |= words(&wanted.added).iter().any(is_own);
            }
        }
        Ok(found)
    }
}

/// Whether the commit has left out some of a region of the fix.
fn is_untaken(
    wanted: &ChangedLines<'_>,
    taken: &ChangedLines<'_>,
    at_landing: &LaterText<'_>,
    region: &Region,
) -> bool {
    let presence = at_landing.presence(region);
    if taken.is_empty() {
        return matches!(presence, Presence::Reverted | Presence::Rewritten);
    }

    // If the commit has the change in another form, its new lines cannot be compared with the
    // fix's. It must then at least take out all that the fix does.
    let is_whole = if taken.is_part_of(wanted) {
        wanted.is_part_of(taken)
    } else {
        is_among(&wanted.removed, &taken.removed) || presence != Presence::Reverted
    };
    // An earlier commit may have brought the rest.
    !is_whole && (wanted.added.is_empty() || !at_landing.has_verbatim(region))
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::testing::tree_of;

    const BASE: &str = "a();\nb();\nc();\nd();\ne();\n";
    const FIXED: &str = "a(1);\nb();\nc();\nd();\ne(1);\n";

    /// Holds the fix from `BASE` to `FIXED` against a commit on `BASE`.
    fn compare(landed: &str) -> FileLanding {
        let path = TreePath::new("a.c").unwrap();
        let [base, fixed, landed] = [BASE, FIXED, landed].map(|it| tree_of(&[("a.c", it)]));
        let (ours, theirs) = (base.diff(&fixed), base.diff(&landed));
        let file = LandedFile {
            ours: ours.get(&path).unwrap(),
            theirs: theirs.get(&path).unwrap(),
        };
        file.compare(&Analyses::default()).unwrap()
    }

    #[test]
    fn the_part_that_a_commit_left_out_is_untaken() {
        let half = FIXED.replace("e(1)", "e()");
        let landing = compare(&half);

        assert_eq!(landing.untaken.len(), 1);
        assert_eq!(landing.untaken[0], 4..5);
        assert!(!landing.is_reworked);
    }

    #[test]
    fn a_commit_with_other_lines_in_the_same_places_is_the_fix_reworked() {
        let reworked = FIXED.replace('1', "2");
        let landing = compare(&reworked);

        assert!(landing.is_reworked);
        assert!(landing.untaken.is_empty());
    }
}
