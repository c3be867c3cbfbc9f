//! The hunks of a change, and where each stands after each commit.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::later_commit::LaterCommit;
use super::rewriting::{HunkFate, Rewriting};
use crate::diagnostic::Result;
use crate::model::test_paths;
use crate::presence::changed_lines::{ChangedLines, statements};
use crate::presence::later_text::{occurrences, words};
use crate::syntax::analysis::{Analyses, Analysis};
use crate::text::diff::{self, Region};
use crate::text::lines;
use crate::tree::{Change, Delta, Entry, TreePath, content};

/// Code that has left its file is known by this many lines on either side of a hunk.
const CONTEXT_LINES: usize = 4;

/// Old code in fewer than one hunk in so many, both of the change and of the commit, has come by chance.
const LEAST_SHARE: usize = 10;

/// The hunks of a change, as they stand after the commits that it has followed.
pub struct Trail<'a> {
    analyses: &'a Analyses,
    /// Comments, layout and code that is switched off count only if the change has nothing else.
    is_verbatim: bool,
    hunks: Vec<TrailedHunk>,
}

struct TrailedHunk {
    place: HunkPlace,
    /// What would stand there without the hunk, or with it once it is taken back.
    other: HunkText,
    is_taken_back: bool,
    /// Whether some commit has rewritten or removed it.
    is_replaced: bool,
    /// A new helper or include goes once nothing needs it, so by itself its loss undoes nothing.
    is_auxiliary: bool,
}

#[derive(Clone)]
struct HunkPlace {
    path: TreePath,
    version: Option<Entry>,
    lines: Range<usize>,
}

/// The lines of one side of a hunk that count.
struct HunkText {
    own: Vec<Vec<u8>>,
    /// The same, between the nearest such line above and the nearest below.
    in_context: Vec<Vec<u8>>,
}

impl<'a> Trail<'a> {
    /// Tests and prose come and go, and count only if they are all of the change.
    pub fn of(change: &Delta, analyses: &'a Analyses) -> Result<Self> {
        let tests = test_paths::filter(None)?;
        let code = change.filtered(|it| !tests.matches(it) && !test_paths::is_documentation(it));
        let files = if code.is_empty() { change } else { &code };

        let mut trail = Self {
            analyses,
            is_verbatim: false,
            hunks: Vec::new(),
        };
        trail.hunks = trail.hunks_of(files)?;
        if trail.hunks.is_empty() {
            trail.is_verbatim = true;
            trail.hunks = trail.hunks_of(files)?;
        }
        Ok(trail)
    }

    /// Whether the old code is back.
    pub fn is_undone(&self) -> bool {
        let mut back = self.hunks.iter().filter(|hunk| hunk.is_taken_back);
        back.any(|hunk| !hunk.is_auxiliary) || self.is_all_back()
    }

    fn is_all_back(&self) -> bool {
        !self.hunks.is_empty() && self.hunks.iter().all(|hunk| hunk.is_taken_back)
    }

    pub fn follow(&mut self, commit: &LaterCommit) -> Result<()> {
        let steps = self.hunks.iter().map(|hunk| self.step(hunk, commit));
        let steps: Vec<(HunkFate, HunkPlace)> = steps.collect::<Result<_>>()?;
        let count = |fate: HunkFate| steps.iter().filter(|it| it.0 == fate).count();
        let is_replacing = |fate: HunkFate| matches!(fate, HunkFate::Rewritten | HunkFate::Removed);
        for (hunk, (fate, _)) in self.hunks.iter_mut().zip(&steps) {
            hunk.is_replaced |= is_replacing(*fate);
        }

        let flips = count(HunkFate::Flips);
        let is_small_part_of = |size: usize| flips > 0 && flips * LEAST_SHARE < size;
        let is_chance = count(HunkFate::Rewritten) > flips
            || (is_small_part_of(self.hunks.len()) && is_small_part_of(commit.size()));
        // Whoever replaces a change also drops the lines that it had added in support.
        let is_built_upon = self.hunks.iter().filter(|it| it.is_replaced).count() >= flips;
        let was_all_back = self.is_all_back();

        for (index, (fate, place)) in steps.into_iter().enumerate() {
            let hunk = &self.hunks[index];
            let turns = if hunk.is_taken_back {
                // Old code that goes again is not back, but a whole revert stands.
                fate == HunkFate::Flips || (is_replacing(fate) && !was_all_back)
            } else {
                let only_adds = hunk.other.own.is_empty();
                fate == HunkFate::Flips && !is_chance && !(only_adds && is_built_upon)
            };
            if turns {
                let analysis = self.analysis(&hunk.place.path, hunk.place.version.as_ref())?;
                let other = self.text(&self.lines(&analysis), &hunk.place.lines);
                let hunk = &mut self.hunks[index];
                hunk.other = other;
                hunk.is_taken_back = !hunk.is_taken_back;
            }
            self.hunks[index].place = place;
        }
        Ok(())
    }

    fn hunks_of(&self, files: &Delta) -> Result<Vec<TrailedHunk>> {
        let mut hunks = Vec::new();
        for file in files {
            let before = self.analysis(&file.path, file.before.as_ref())?;
            let after = self.analysis(&file.path, file.after.as_ref())?;
            let (old, new) = (self.lines(&before), self.lines(&after));
            for region in joined_regions(&old, &new) {
                let has_code = words(&old[region.old.clone()]) != words(&new[region.new.clone()])
                    && ChangedLines::of(&old, &new, [&region]).has_word();
                if !has_code && !self.is_verbatim {
                    continue;
                }

                let other = self.text(&old, &region.old);
                let mut functions = before.functions().iter();
                let is_in_function = functions.any(|it| it.is_around(region.old.start));
                hunks.push(TrailedHunk {
                    is_auxiliary: other.own.is_empty() && !is_in_function && before.has_outline(),
                    is_taken_back: false,
                    is_replaced: false,
                    other,
                    place: HunkPlace::after(file, region.new),
                });
            }
        }
        Ok(hunks)
    }

    /// What a commit does to a hunk, and where that is afterwards.
    fn step(&self, hunk: &TrailedHunk, commit: &LaterCommit) -> Result<(HunkFate, HunkPlace)> {
        let place = &hunk.place;
        let Some(change) = commit.delta.get(&place.path) else {
            return Ok((HunkFate::Stays, place.clone()));
        };
        let versions = [place.version.as_ref(), change.after.as_ref()];
        let regions = commit.regions(versions)?;
        let mut changed = diff::follow(&place.lines, &regions);
        if !regions
            .iter()
            .any(|it| diff::touches(&it.old, &place.lines))
        {
            return Ok((HunkFate::Stays, HunkPlace::after(change, changed.new)));
        }

        let before = self.analysis(&place.path, versions[0])?;
        let after = self.analysis(&place.path, versions[1])?;
        let (old, new) = (self.lines(&before), self.lines(&after));
        let mut own = place.lines.clone();
        if is_binary(versions[0])? || is_binary(versions[1])? {
            own = 0..old.len();
            changed = Region {
                old: own.clone(),
                new: 0..new.len(),
            };
        }
        let here = Rewriting {
            old: &old,
            new: &new,
            changed,
            own,
        };
        let other = borrowed(&hunk.other.own);
        let (fate, lines) = here.fate(&other);
        let stayed = HunkPlace::after(change, lines);

        // When two blocks change places, a diff may show either of them as moved.
        let in_context = borrowed(&hunk.other.in_context);
        let copies = |text: &[&[u8]]| occurrences(&self.counted(text), &in_context);
        if !other.is_empty() && (fate == HunkFate::Flips || copies(&new) > copies(&old)) {
            return Ok((HunkFate::Flips, stayed));
        }
        if fate == HunkFate::Stays {
            return Ok((fate, stayed));
        }
        if let Some(moved) = self.step_elsewhere(&here, &other, commit, &stayed)? {
            return Ok(moved);
        }

        // The words may have gone into another line, as `n = f()` does into `int n = f()`.
        let own_words = words(&old[here.own]);
        let copies = |text: &[&[u8]]| occurrences(&words(text), &own_words);
        if fate == HunkFate::Flips && copies(&new) >= copies(&old) {
            return Ok((HunkFate::Removed, stayed));
        }
        Ok((fate, stayed))
    }

    /// The same as `step` if the commit has moved the hunk's lines, with those around them or alone.
    fn step_elsewhere(
        &self,
        here: &Rewriting<'_>,
        other: &[&[u8]],
        commit: &LaterCommit,
        stayed: &HunkPlace,
    ) -> Result<Option<(HunkFate, HunkPlace)>> {
        let is_elsewhere =
            |file: &Change, line: usize| file.path != stayed.path || !stayed.lines.contains(&line);
        let around = here.own.start.saturating_sub(CONTEXT_LINES)..here.own.end + CONTEXT_LINES;

        for moved in [diff::overlap(&around, &here.changed.old), here.own.clone()] {
            let wanted = statements(&here.old[moved.clone()]);
            let Some((file, arrived)) = commit.destination(&wanted, is_elsewhere)? else {
                continue;
            };
            let after = self.analysis(&file.path, file.after.as_ref())?;
            let there = Rewriting {
                old: here.old,
                new: &self.lines(&after),
                changed: Region {
                    old: moved,
                    new: arrived,
                },
                own: here.own.clone(),
            };
            let (fate, lines) = there.fate(other);
            return Ok(Some((fate, HunkPlace::after(file, lines))));
        }
        Ok(None)
    }

    /// A binary file is one line, which is its id.
    fn analysis(&self, path: &TreePath, version: Option<&Entry>) -> Result<Arc<Analysis>> {
        match version {
            Some(entry) if is_binary(version)? => {
                let id = entry.blob.id().to_string();
                Ok(Arc::new(Analysis::new(path, id.into())))
            }
            _ => self.analyses.of(path, version),
        }
    }

    fn lines<'t>(&self, analysis: &'t Analysis) -> Vec<&'t [u8]> {
        if self.is_verbatim {
            return analysis.lines();
        }
        let live = analysis.live_lines().into_iter();
        live.map(<[u8]>::trim_ascii).collect()
    }

    fn counts(&self, line: &[u8]) -> bool {
        self.is_verbatim || lines::has_word(line)
    }

    fn counted<'t>(&self, text: &[&'t [u8]]) -> Vec<&'t [u8]> {
        text.iter().copied().filter(|it| self.counts(it)).collect()
    }

    fn text(&self, text: &[&[u8]], lines: &Range<usize>) -> HunkText {
        let lines = lines.start.min(text.len())..lines.end.min(text.len());
        let above = (0..lines.start).rfind(|at| self.counts(text[*at]));
        let below = (lines.end..text.len()).find(|at| self.counts(text[*at]));
        let wider = above.unwrap_or(lines.start)..below.map_or(lines.end, |at| at + 1);

        let owned = |lines: Range<usize>| {
            let counted = self.counted(&text[lines]).into_iter();
            counted.map(<[u8]>::to_vec).collect()
        };
        HunkText {
            own: owned(lines),
            in_context: owned(wider),
        }
    }
}

impl HunkPlace {
    fn after(change: &Change, lines: Range<usize>) -> Self {
        Self {
            path: change.path.clone(),
            version: change.after.clone(),
            lines,
        }
    }
}

/// The regions of a diff, joined where only blank lines and brackets part them.
fn joined_regions(old: &[&[u8]], new: &[&[u8]]) -> Vec<Region> {
    let regions = diff::regions(old, new).into_iter();
    let joined = regions.coalesce(|first, second| {
        if !statements(&old[first.old.end..second.old.start]).is_empty() {
            return Err((first, second));
        }
        Ok(Region {
            old: first.old.start..second.old.end,
            new: first.new.start..second.new.end,
        })
    });
    joined.collect()
}

fn borrowed(lines: &[Vec<u8>]) -> Vec<&[u8]> {
    lines.iter().map(Vec::as_slice).collect()
}

fn is_binary(version: Option<&Entry>) -> Result<bool> {
    Ok(lines::is_binary(&content(version)?))
}
