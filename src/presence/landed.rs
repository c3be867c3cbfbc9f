//! Holds one file of a fix against the commit in which the fix has landed.
//!
//! What that commit did to the fix's lines is upstream's code from then on, in whatever form. The
//! new pin is asked only one thing: whether the old code has come back.

use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;
use rayon::prelude::*;

use super::changed_lines::{ChangedLines, is_among, statements, without};
use super::later_text::{LaterText, Presence};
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
    /// The file with all the later fixes of the old stack.
    pub in_old_stack: Option<&'a Entry>,
    pub path_now: TreePath,
    pub now: Option<&'a Entry>,
}

#[derive(Default)]
pub struct FileLanding {
    /// Whether the commit changes any of the fix's lines.
    pub is_met: bool,
    /// Whether it makes any change there that the fix does not.
    pub is_reworked: bool,
    /// The lines, before the fix, of each of its changes that has not landed.
    pub untaken: Vec<Range<usize>>,
    /// Whether code that the commit replaced is back.
    pub has_old_code: bool,
    /// The statements of each of the commit's additions that is gone, with nothing in its place.
    pub lost_additions: Vec<Vec<Vec<u8>>>,
    /// Whether upstream has since written other code in the place of some that landed.
    pub is_built_upon: bool,
}

type LineDiff = fn(&[&[u8]], &[&[u8]]) -> Vec<Region>;

type LandingKey = ([TreePath; 2], [Option<BlobId>; 6]);

/// The files that a run has compared. From one commit to the next, few of a fix's files change.
#[derive(Default)]
pub struct FileLandings(Memo<LandingKey, Arc<FileLanding>>);

impl FileLandings {
    pub fn of(&self, file: &LandedFile<'_>, analyses: &Analyses) -> Result<Arc<FileLanding>> {
        let paths = [file.ours.path.clone(), file.path_now.clone()];
        let key = (paths, file.versions().map(|entry| Some(entry?.blob.id())));
        self.0
            .get_or_make(&key, || Ok(Arc::new(file.compare(analyses)?)))
    }
}

impl LandedFile<'_> {
    fn versions(&self) -> [Option<&Entry>; 6] {
        [
            self.ours.before.as_ref(),
            self.ours.after.as_ref(),
            self.theirs.before.as_ref(),
            self.theirs.after.as_ref(),
            self.in_old_stack,
            self.now,
        ]
    }

    fn compare(&self, analyses: &Analyses) -> Result<FileLanding> {
        if lines::is_binary(&content(self.ours.after.as_ref())?) {
            return Ok(FileLanding {
                is_met: true,
                has_old_code: self.now == self.theirs.before.as_ref()
                    && self.now != self.in_old_stack,
                ..FileLanding::default()
            });
        }

        let versions = self
            .versions()
            .map(|entry| analyses.of(&self.path_now, entry));
        let versions: Vec<_> = versions.into_iter().collect::<Result<_>>()?;
        // Code that is switched off does not count, unless comments or layout are all of the fix.
        let mut texts: Vec<Vec<&[u8]>> = versions.par_iter().map(|it| it.live_lines()).collect();
        let mut regions_of: LineDiff = regions_with_code;
        if regions_of(&texts[0], &texts[1]).is_empty() {
            texts = versions.iter().map(|version| version.lines()).collect();
            regions_of = diff::regions;
        }
        let [base, fixed, parent, landed, in_old_stack, now] =
            [0, 1, 2, 3, 4, 5].map(|at| &texts[at][..]);

        let their_regions = regions_of(parent, landed);
        let all_taken = ChangedLines::of(parent, landed, &their_regions).without_blanks();
        let drift = diff::regions(base, parent);
        let at_landing = LaterText::new(base, fixed, landed);
        let by_later_fixes = LaterText::new(base, fixed, in_old_stack);
        let since_landing = LaterText::new(parent, landed, now);

        let mut found = FileLanding::default();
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
            found.is_reworked |= !is_verbatim && !taken.is_part_of(&wanted);

            // What a later backport has changed again, upstream has changed as we have.
            if by_later_fixes.presence(&region) == Presence::Present && now != in_old_stack {
                let is_repeated =
                    |it: &&Region| is_repeated(&parent[it.old.clone()], [parent, landed, now]);
                for theirs in meeting.filter(|it| !is_repeated(it)) {
                    found.note(&since_landing, theirs, [parent, landed, now]);
                }
            }
        }
        Ok(found)
    }
}

impl FileLanding {
    /// Notes what has become of one of the commit's regions.
    fn note(&mut self, since: &LaterText<'_>, region: &Region, texts: [&[&[u8]]; 3]) {
        let [parent, landed, now] = texts;
        let removed = statements(&parent[region.old.clone()]);
        let added = statements(&landed[region.new.clone()]);
        // Lines that the commit only indents, as under a new `try`, are none of its change.
        let net = ChangedLines::between(&removed, &added);
        let is_fewer = |line: &&[u8]| {
            let count = |text: &[&[u8]]| text.iter().filter(|it| it.contains_str(line)).count();
            count(now) < count(landed)
        };
        let is_addition_gone =
            net.removed.is_empty() && !net.added.is_empty() && net.added.iter().all(is_fewer);

        let presence = since.presence(region);
        let place = since.place_of_new(region);
        let [was, is] = [&landed[place.old], &now[place.new]].map(|it| statements(it).len());
        let has_only_neighbours = is + added.len() == was + removed.len();
        let has_nothing_instead = presence == Presence::Reverted
            && removed.is_empty()
            && since.lines_instead(region).is_empty();

        if presence == Presence::Reverted && !removed.is_empty() && since.has_old_words(region) {
            self.has_old_code = true;
        } else if (has_nothing_instead || (is_addition_gone && has_only_neighbours))
            && !lives_on(region, texts)
        {
            let added: Vec<Vec<u8>> = net.added.into_iter().map(<[u8]>::to_vec).collect();
            self.lost_additions
                .extend((!added.is_empty()).then_some(added));
        } else if matches!(presence, Presence::Reverted | Presence::Rewritten) {
            self.is_built_upon = true;
        }
    }
}

/// Whether an addition of the commit, which is gone from its place, has not thereby been taken back.
fn lives_on(addition: &Region, [parent, landed, now]: [&[&[u8]]; 3]) -> bool {
    let added = statements(&landed[addition.new.clone()]);

    // If the commit moved the code there, a revert would have brought it back to its old place.
    let others = diff::regions(parent, landed).into_iter();
    let removed: Vec<&[u8]> = others.flat_map(|it| statements(&parent[it.old])).collect();
    let indented = statements(&parent[addition.old.clone()]);
    let added = without(&added, &indented);
    if added.iter().filter(|line| removed.contains(line)).count() > 1 {
        return true;
    }

    // A later commit may have taken it to another place in the same function.
    let is_outermost = |line: &&[u8]| !line.first().is_none_or(u8::is_ascii_whitespace);
    let mut near = Vec::new();
    for later in diff::regions(landed, now) {
        let (one, other) = (later.old.start, addition.new.start);
        if !landed[one.min(other)..one.max(other)]
            .iter()
            .any(is_outermost)
        {
            near.extend(now[later.new].concat());
        }
    }
    !added.is_empty() && added.iter().all(|line| near.contains_str(line))
}

/// Whether the commit only moved these lines, and the new pin has a further copy of them. That copy may
/// stand in their old place, and takes nothing back.
fn is_repeated(removed: &[&[u8]], texts: [&[&[u8]]; 3]) -> bool {
    let was_moved_and_repeated = |line: &&[u8]| {
        let [parent, landed, now] = texts.map(|text| text.iter().filter(|it| *it == line).count());
        landed == parent && now > landed
    };
    !removed.is_empty() && removed.iter().all(was_moved_and_repeated)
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::testing::tree_of;

    const BASE: &str = "a();\nb();\nc();\nd();\ne();\n";
    const FIXED: &str = "a(1);\nb();\nc();\nd();\ne(1);\n";

    /// Holds the fix from `BASE` to `FIXED` against a commit on `BASE`, and a later text.
    fn compare(landed: &str, now: &str) -> FileLanding {
        let path = TreePath::new("a.c").unwrap();
        let [base, fixed, landed, now] =
            [BASE, FIXED, landed, now].map(|it| tree_of(&[("a.c", it)]));
        let (ours, theirs) = (base.diff(&fixed), base.diff(&landed));
        let file = LandedFile {
            ours: ours.get(&path).unwrap(),
            theirs: theirs.get(&path).unwrap(),
            in_old_stack: fixed.get(&path),
            now: now.get(&path),
            path_now: path,
        };
        file.compare(&Analyses::default()).unwrap()
    }

    #[test]
    fn the_part_that_a_commit_left_out_is_untaken() {
        let half = FIXED.replace("e(1)", "e()");
        let landing = compare(&half, &half);

        assert_eq!(landing.untaken.len(), 1);
        assert_eq!(landing.untaken[0], 4..5);
        assert!(!landing.is_reworked);
    }

    #[test]
    fn a_commit_with_other_lines_in_the_same_places_is_the_fix_reworked() {
        let reworked = FIXED.replace('1', "2");
        let landing = compare(&reworked, &reworked);

        assert!(landing.is_reworked);
        assert!(landing.untaken.is_empty());
    }

    #[test]
    fn an_addition_that_is_hoisted_within_its_function_is_not_lost() {
        let text = |first: &str, last: &str, other: &str| {
            format!("void f() {{\n{first}  one();\n  two();\n{last}}}\nvoid g() {{\n{other}}}\n")
        };
        let [base, fixed] = [text("", "", ""), text("", "  n = abs(n);\n", "")];
        let lives_on = |now: &str| {
            let [base, fixed, now] = [&base, &fixed, now].map(|it| lines::split(it.as_bytes()));
            lives_on(&diff::regions(&base, &fixed)[0], [&base, &fixed, &now])
        };

        assert!(lives_on(&text("  int n = abs(n);\n", "", "")));
        assert!(!lives_on(&text("", "", "  int n = abs(n);\n")));
    }

    #[test]
    fn only_the_old_code_coming_back_undoes_a_landing() {
        assert!(compare(FIXED, &FIXED.replace("a(1);", "a(); // a(1);")).has_old_code);
        assert!(!compare(FIXED, &FIXED.replace("a(1);", "other(2);")).has_old_code);
    }
}
