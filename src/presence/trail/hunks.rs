//! The hunks of a change, and where each stands after each commit.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::later_commit::LaterCommit;
use super::old_code::OldCode;
use super::rewriting::{HunkFate, Rewriting};
use crate::diagnostic::Result;
use crate::model::test_paths;
use crate::presence::changed_lines::{ChangedLines, statements};
use crate::presence::later_text::{occurrences, words};
use crate::syntax::analysis::{Analyses, Analysis};
use crate::syntax::lexer::Syntax;
use crate::text::diff::{self, Region};
use crate::text::lines;
use crate::tree::{Change, Delta, Entry, TreePath, content};

/// Code that has left its file is known by this many lines on either side of a hunk.
const CONTEXT_LINES: usize = 4;

/// Old code in fewer than one hunk in so many, both of the change and of the commit, has come by chance.
const LEAST_SHARE: usize = 6;

/// The hunks of a change, as they stand after the commits that it has followed.
#[derive(Clone)]
pub struct Trail<'a> {
    analyses: &'a Analyses,
    /// Comments, layout and code that is switched off count only if the change has nothing else.
    is_verbatim: bool,
    /// Whether a commit has said that it reverts the change, and the old code is back since.
    is_reverted: bool,
    hunks: Vec<TrailedHunk>,
}

#[derive(Clone)]
struct TrailedHunk {
    place: HunkPlace,
    /// What would stand there without the hunk, or with it once it is taken back.
    other: OldCode,
    is_taken_back: bool,
    /// Its words, as the change wrote them.
    written: Vec<u8>,
    /// Whether some commit has rewritten or removed it.
    is_replaced: bool,
    /// A new helper or include goes once nothing needs it, so by itself its loss undoes nothing.
    is_auxiliary: bool,
}

type HunkStep = (HunkFate, HunkPlace);

#[derive(Clone)]
struct HunkPlace {
    path: TreePath,
    version: Option<Entry>,
    lines: Range<usize>,
}

impl<'a> Trail<'a> {
    /// Tests and prose come and go, and count only if they are all of the change.
    pub fn of(change: &Delta, analyses: &'a Analyses) -> Result<Self> {
        let code = change.filtered(test_paths::is_code);
        let files = if code.is_empty() { change } else { &code };

        let mut trail = Self {
            analyses,
            is_verbatim: false,
            is_reverted: false,
            hunks: Vec::new(),
        };
        trail.hunks = trail.hunks_of(files)?;
        if trail.hunks.is_empty() {
            trail.is_verbatim = true;
            trail.hunks = trail.hunks_of(files)?;
        }
        Ok(trail)
    }

    /// A file and a line at which the old code is back.
    pub fn undone_at(&self) -> Option<String> {
        let mut back = self.hunks.iter().filter(|hunk| hunk.is_taken_back);
        let is_all_back = self.is_all_back();
        let HunkPlace { path, lines, .. } = &back.find(|it| is_all_back || !it.is_auxiliary)?.place;
        Some(format!("{path}:{}", lines.start + 1))
    }

    /// Whether each hunk is there word for word, in whatever place.
    pub fn is_intact(&self) -> Result<bool> {
        for hunk in &self.hunks {
            let analysis = self.analysis(&hunk.place.path, hunk.place.version.as_ref())?;
            let text = self.lines(&analysis);
            let now = statements(text.get(hunk.place.lines.clone()).unwrap_or_default());
            if hunk.is_taken_back || hunk.is_replaced || words(&now).concat() != hunk.written {
                return Ok(false);
            }
        }
        Ok(!self.hunks.is_empty())
    }

    /// Leaves out the hunks whose old code is back already.
    pub fn forget_taken_back(&mut self) {
        self.hunks.retain(|hunk| !hunk.is_taken_back);
    }

    /// Notes that the last commit says that it reverts the change, so that no rewrite makes up for it.
    pub fn note_revert(&mut self) {
        self.is_reverted = true;
    }

    fn is_all_back(&self) -> bool {
        !self.hunks.is_empty() && self.hunks.iter().all(|hunk| hunk.is_taken_back)
    }

    pub fn follow(&mut self, commit: &LaterCommit) -> Result<()> {
        let mut steps = Vec::new();
        for of_file in self.hunks.chunk_by(|a, b| a.place.is_in_file_of(&b.place)) {
            steps.extend(self.steps(of_file, commit)?);
        }
        let count = |fate: HunkFate| steps.iter().filter(|it| it.0 == fate).count();
        let is_replacing = |fate: HunkFate| matches!(fate, HunkFate::Rewritten | HunkFate::Removed);
        for (hunk, (fate, _)) in self.hunks.iter_mut().zip(&steps) {
            hunk.is_replaced |= is_replacing(*fate);
        }

        // Whoever reworks a change also drops the lines that it had added in support.
        let (restored, dropped) = (count(HunkFate::Restored), count(HunkFate::Dropped));
        let replaced = self.hunks.iter().filter(|hunk| hunk.is_replaced).count();
        let fates = self.hunks.iter().zip(&steps);
        let needed = fates.filter(|(hunk, step)| step.0 == HunkFate::Dropped && !hunk.is_auxiliary);
        let is_built_upon =
            replaced + count(HunkFate::Edited) >= (restored + needed.count()).max(1);
        let back = restored + if is_built_upon { 0 } else { dropped };
        let is_small_part_of = |size: usize| back > 0 && back * LEAST_SHARE < size;
        let is_chance = count(HunkFate::Rewritten) > back
            || (is_small_part_of(self.hunks.len()) && is_small_part_of(commit.size()));
        self.is_reverted &= self.hunks.iter().any(|hunk| hunk.is_taken_back);
        let was_all_back = self.is_all_back() || self.is_reverted;

        for (index, (fate, place)) in steps.into_iter().enumerate() {
            let hunk = &self.hunks[index];
            let turns = match fate {
                HunkFate::Stays | HunkFate::Edited => false,
                HunkFate::Restored => hunk.is_taken_back || !is_chance,
                HunkFate::Dropped => hunk.is_taken_back || !(is_chance || is_built_upon),
                // Old code that goes again is not back, but a whole revert stands.
                HunkFate::Rewritten | HunkFate::Removed => hunk.is_taken_back && !was_all_back,
            };
            if turns {
                self.hunks[index].other = self.old_code(&hunk.place, &place)?;
                self.hunks[index].is_taken_back ^= true;
            }
            self.hunks[index].place = place;
        }
        Ok(())
    }

    fn old_code(&self, was: &HunkPlace, is: &HunkPlace) -> Result<OldCode> {
        let before = self.analysis(&was.path, was.version.as_ref())?;
        let after = self.analysis(&is.path, is.version.as_ref())?;
        let (old, new) = (self.lines(&before), self.lines(&after));
        let new = new.get(is.lines.clone()).unwrap_or_default();
        Ok(OldCode::new(&old, &was.lines, new, self.is_verbatim))
    }

    fn hunks_of(&self, files: &Delta) -> Result<Vec<TrailedHunk>> {
        let mut hunks = Vec::new();
        for file in files {
            let before = self.analysis(&file.path, file.before.as_ref())?;
            let after = self.analysis(&file.path, file.after.as_ref())?;
            let (old, new) = (self.lines(&before), self.lines(&after));
            for region in joined_regions(&old, &new) {
                let (removed, added) = (&old[region.old.clone()], &new[region.new.clone()]);
                let is_layout =
                    words(removed) == words(added) && !has_blocks_by_indentation(&after);
                let has_code = !is_layout && ChangedLines::of(&old, &new, [&region]).has_word();
                if !has_code && !self.is_verbatim {
                    continue;
                }

                let other = OldCode::new(&old, &region.old, added, self.is_verbatim);
                hunks.push(TrailedHunk {
                    is_auxiliary: other.lines().is_empty() && stands_alone(&after, &region.new),
                    is_taken_back: false,
                    written: words(&statements(added)).concat(),
                    is_replaced: false,
                    other,
                    place: HunkPlace::after(file, region.new),
                });
            }
        }
        Ok(hunks)
    }

    /// What a commit does to each hunk of one file, and where that is afterwards.
    fn steps(&self, hunks: &[TrailedHunk], commit: &LaterCommit) -> Result<Vec<HunkStep>> {
        let HunkPlace { path, version, .. } = &hunks[0].place;
        let Some(change) = commit.delta.get(path) else {
            return Ok(Vec::from_iter(
                hunks.iter().map(|it| (HunkFate::Stays, it.place.clone())),
            ));
        };
        let regions = commit.regions([version.as_ref(), change.after.as_ref()])?;
        let before = self.analysis(path, version.as_ref())?;
        let after = self.analysis(path, change.after.as_ref())?;
        let is_one_line = is_binary(version.as_ref())? || is_binary(change.after.as_ref())?;
        // Most commits touch no hunk, and their files need not be lexed.
        let texts = LazyCell::new(|| [self.lines(&before), self.lines(&after)]);

        let mut steps = Vec::new();
        for hunk in hunks {
            let mut own = hunk.place.lines.clone();
            let mut changed = diff::follow(&own, &regions);
            if !is_one_line && !regions.iter().any(|it| diff::touches(&it.old, &own)) {
                steps.push((HunkFate::Stays, HunkPlace::after(change, changed.new)));
                continue;
            }

            let [old, new] = &*texts;
            if is_one_line {
                own = 0..old.len();
                (changed.old, changed.new) = (own.clone(), 0..new.len());
            }
            let here = Rewriting {
                old,
                new,
                changed,
                own,
            };
            steps.push(self.step(hunk, &here, change, commit)?);
        }
        Ok(steps)
    }

    fn step(
        &self,
        hunk: &TrailedHunk,
        here: &Rewriting<'_>,
        change: &Change,
        commit: &LaterCommit,
    ) -> Result<HunkStep> {
        let Rewriting { old, new, .. } = *here;
        let other = hunk.other.lines();
        let (fate, lines) = here.fate(&other);
        let stayed = HunkPlace::after(change, lines);

        let Region { old: was, new: is } = &here.changed;
        let is_in_context = || hunk.other.copies_at(new, is) > hunk.other.copies_at(old, was);
        let (own, heirs) = (&old[here.own.clone()], &new[stayed.lines.clone()]);
        let is_opposite = || fate == HunkFate::Stays && hunk.other.is_restored_by(own, heirs);
        if fate == HunkFate::Restored || (!other.is_empty() && (is_in_context() || is_opposite())) {
            return Ok((HunkFate::Restored, stayed));
        }
        if fate != HunkFate::Stays
            && let Some(moved) = self.step_elsewhere(here, &other, commit, &stayed)?
        {
            return Ok(moved);
        }
        // An addition went with the code around it, and that code is back without it.
        if hunk.is_replaced && is_in_context() {
            return Ok((HunkFate::Restored, stayed));
        }
        if fate == HunkFate::Stays && words(&statements(own)) != words(&statements(heirs)) {
            return Ok((HunkFate::Edited, stayed));
        }

        // The words may have gone into another line, as `n = f()` does into `int n = f()`.
        let own_words = words(own);
        let copies = |text: &[&[u8]]| occurrences(&words(text), &own_words);
        if fate == HunkFate::Dropped && copies(new) >= copies(old) {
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
    ) -> Result<Option<HunkStep>> {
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
        if has_blocks_by_indentation(analysis) {
            return analysis.live_lines();
        }
        let live = analysis.live_lines().into_iter();
        live.map(<[u8]>::trim_ascii).collect()
    }
}

impl HunkPlace {
    fn is_in_file_of(&self, other: &Self) -> bool {
        self.path == other.path && self.version == other.version
    }

    fn after(change: &Change, lines: Range<usize>) -> Self {
        Self {
            path: change.path.clone(),
            version: change.after.clone(),
            lines,
        }
    }
}

fn has_blocks_by_indentation(analysis: &Analysis) -> bool {
    analysis.syntax() == Syntax::Python
}

/// Whether added lines are whole functions or stand at the top level, and so are part of nothing older.
fn stands_alone(analysis: &Analysis, added: &Range<usize>) -> bool {
    let mut met = analysis.functions().iter().map(|function| &function.lines);
    if let Some(function) = met.find(|it| !diff::overlap(it, added).is_empty()) {
        return added.start <= function.start && function.end <= added.end;
    }
    let text = analysis.live_lines();
    let first = text[added.clone()].iter().find(|it| lines::has_word(it));
    analysis.has_outline() && first.is_some_and(|line| !lines::is_space(line[0]))
}

/// The regions of a diff, joined where only blank lines and brackets part them. Where lines are edited
/// one for one, each is a region.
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

    let mut regions = Vec::new();
    for region in joined {
        if region.old.len() != region.new.len() {
            regions.push(region);
            continue;
        }
        let pairs = region.old.zip(region.new);
        regions.extend(pairs.map(|(old, new)| Region {
            old: old..old + 1,
            new: new..new + 1,
        }));
    }
    regions
}

fn is_binary(version: Option<&Entry>) -> Result<bool> {
    Ok(lines::is_binary(&content(version)?))
}
