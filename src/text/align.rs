//! Pairs the equal lines of two texts.
//!
//! Two diffs of one change can both be right, and yet one merges cleanly where the other conflicts.
//! So merges use the histogram diff with git's own choices. Those of the libraries trim the texts
//! first and break ties in other ways.

use std::ops::Range;

use foldhash::{HashMap, HashMapExt};
use similar::{Algorithm, DiffTag};

/// A line that occurs more often than this is no anchor.
const MOST_OCCURRENCES: usize = 64;

/// Each anchor costs a pass over its window, so thousands of changes in one text cost their square.
/// Once the passes have read so many lines, and so many more for each of the text's, the remaining
/// windows are first cut at their unique lines.
const MOST_LINES_READ: usize = 4_000_000;
const MOST_READS_OF_A_LINE: usize = 8;

/// The way in which lines are paired.
#[derive(Clone, Copy)]
pub enum Alignment {
    /// The fewest changed lines, as in `git diff`.
    Myers,
    /// Rare lines first, as in git's merges.
    Histogram,
}

impl Alignment {
    /// The runs of lines that the two texts share, in no order.
    pub(super) fn common_runs(self, old: &[&[u8]], new: &[&[u8]]) -> Vec<CommonRun> {
        let whole = Window {
            old: 0..old.len(),
            new: 0..new.len(),
        };
        match self {
            Self::Myers => myers_runs(old, new, &whole),
            Self::Histogram => histogram_runs(old, new, whole),
        }
    }
}

/// Lines of the old text, and as many equal lines of the new text.
pub(super) struct CommonRun {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// Parts of the two texts that are still to be compared.
struct Window {
    old: Range<usize>,
    new: Range<usize>,
}

impl Window {
    /// The windows that these runs, which are in order, leave. The first is last.
    fn between(&self, runs: &[CommonRun]) -> Vec<Self> {
        let mut windows = Vec::new();
        let mut old_end = self.old.end;
        let mut new_end = self.new.end;
        for run in runs.iter().rev() {
            windows.push(Self {
                old: run.old.end..old_end,
                new: run.new.end..new_end,
            });
            old_end = run.old.start;
            new_end = run.new.start;
        }
        windows.push(Self {
            old: self.old.start..old_end,
            new: self.new.start..new_end,
        });
        windows
    }
}

/// What a window offers to split it at.
enum SplitPoint {
    Found(CommonRun),
    /// These are all the lines that the sides share, so no split is needed.
    InOrder(Vec<CommonRun>),
    /// The two sides share only lines that occur too often.
    TooCommon,
}

fn histogram_runs(old: &[&[u8]], new: &[&[u8]], whole: Window) -> Vec<CommonRun> {
    let mut histogram = Histogram::new(old, new);
    let mut runs = Vec::new();
    let mut pending = vec![whole];
    let mut allowance = MOST_LINES_READ + MOST_READS_OF_A_LINE * (old.len() + new.len());

    while let Some(window) = pending.pop() {
        allowance = allowance.saturating_sub(window.old.len() + window.new.len());
        if allowance == 0 {
            let unique = histogram.unique_runs(&window);
            if !unique.is_empty() {
                pending.extend(window.between(&unique));
                runs.extend(unique);
                continue;
            }
        }

        match histogram.anchor(&window) {
            SplitPoint::Found(run) => {
                pending.extend(window.between(std::slice::from_ref(&run)));
                runs.push(run);
            }
            SplitPoint::TooCommon => runs.extend(myers_runs(old, new, &window)),
            SplitPoint::InOrder(all) => runs.extend(all),
        }
    }
    runs
}

fn myers_runs(old: &[&[u8]], new: &[&[u8]], window: &Window) -> Vec<CommonRun> {
    let operations = similar::capture_diff(
        Algorithm::Myers,
        old,
        window.old.clone(),
        new,
        window.new.clone(),
    );
    operations
        .iter()
        .filter(|operation| operation.tag() == DiffTag::Equal)
        .map(|operation| CommonRun {
            old: operation.old_range(),
            new: operation.new_range(),
        })
        .collect()
}

/// Two texts in which equal lines have equal numbers.
struct Histogram {
    old: Vec<usize>,
    new: Vec<usize>,
    /// For each number, its lines in the old side of the window that is being searched.
    occurrences: Vec<Occurrences>,
    /// For each of those lines, the next one with the same number.
    next_occurrence: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
struct Occurrences {
    count: usize,
    first: usize,
}

impl Histogram {
    fn new(old_lines: &[&[u8]], new_lines: &[&[u8]]) -> Self {
        // A line's number is its first place, counted through both texts.
        let mut numbers: HashMap<&[u8], usize> = HashMap::with_capacity(old_lines.len());
        let mut number = |place: usize, line| *numbers.entry(line).or_insert(place);
        let old: Vec<usize> = old_lines
            .iter()
            .enumerate()
            .map(|(place, line)| number(place, *line))
            .collect();

        // Mostly a line follows the same line in both texts, and to compare is quicker than to hash.
        let mut new = Vec::with_capacity(new_lines.len());
        let mut expected = 0;
        for (place, line) in new_lines.iter().enumerate() {
            if old_lines.get(expected) == Some(line) {
                new.push(old[expected]);
                expected += 1;
            } else {
                new.push(number(old.len() + place, *line));
                expected = new[place] + 1;
            }
        }

        Self {
            occurrences: vec![Occurrences::default(); old.len() + new.len()],
            next_occurrence: vec![0; old.len()],
            old,
            new,
        }
    }

    fn anchor(&mut self, window: &Window) -> SplitPoint {
        for line in window.old.clone().rev() {
            let found = &mut self.occurrences[self.old[line]];
            self.next_occurrence[line] = found.first;
            found.first = line;
            found.count += 1;
        }
        let anchor = match self.runs_in_order(window) {
            Some(runs) => SplitPoint::InOrder(runs),
            None => self.search(window),
        };
        for line in window.old.clone() {
            self.occurrences[self.old[line]].count = 0;
        }
        anchor
    }

    /// The most lines that each side has once and that come in one order, as in the patience diff.
    fn unique_runs(&self, window: &Window) -> Vec<CommonRun> {
        let old_places = only_places(&self.old, &window.old);
        let new_places = only_places(&self.new, &window.new);
        let pair = |new_line: usize| {
            let number = &self.new[new_line];
            new_places[number]
                .and(*old_places.get(number)?)
                .map(|old_line| (old_line, new_line))
        };
        let pairs: Vec<(usize, usize)> = window.new.clone().filter_map(pair).collect();

        // For each length, the pair that ends a rising chain of it soonest.
        let mut ends: Vec<usize> = Vec::new();
        let mut previous = Vec::new();
        for (index, (old_line, _)) in pairs.iter().enumerate() {
            let length = ends.partition_point(|end| pairs[*end].0 < *old_line);
            previous.push(ends[..length].last().copied());
            match ends.get_mut(length) {
                Some(end) => *end = index,
                None => ends.push(index),
            }
        }

        let chain = std::iter::successors(ends.last().copied(), |index| previous[*index]);
        let run = |(old_line, new_line)| CommonRun {
            old: old_line..old_line + 1,
            new: new_line..new_line + 1,
        };
        let mut runs: Vec<CommonRun> = chain.map(|index| run(pairs[index])).collect();
        runs.reverse();
        runs
    }

    /// The shared lines, if each is unique and they come in one order. Every choice of anchors then
    /// pairs them all, and to search would take a pass over the text for each change.
    fn runs_in_order(&self, window: &Window) -> Option<Vec<CommonRun>> {
        let mut runs: Vec<CommonRun> = Vec::new();
        for new_line in window.new.clone() {
            let paired_upto = runs.last().map_or(0, |run| run.old.end);
            let Occurrences { count, first } = self.occurrences[self.new[new_line]];
            match count {
                0 => {}
                1 if first >= paired_upto => runs.push(CommonRun {
                    old: first..first + 1,
                    new: new_line..new_line + 1,
                }),
                _ => return None,
            }
        }
        Some(runs)
    }

    /// Goes through the new side, and keeps each run that is longer or rarer than the last kept.
    fn search(&self, window: &Window) -> SplitPoint {
        let mut best: Option<CommonRun> = None;
        let mut best_rarity = MOST_OCCURRENCES + 1;

        let mut next = window.new.start;
        while next < window.new.end {
            let new_line = next;
            next += 1;
            let Occurrences { count, first } = self.occurrences[self.new[new_line]];
            if count > best_rarity {
                continue;
            }

            let mut tried_upto = 0;
            let old_lines =
                std::iter::successors(Some(first), |it| Some(self.next_occurrence[*it]));
            for old_line in old_lines.take(count) {
                if old_line < tried_upto {
                    continue;
                }
                let run = self.run_through(old_line, new_line, window);
                tried_upto = run.old.end;
                next = next.max(run.new.end);

                let rarity = self.rarity(&run);
                let best_length = best.as_ref().map_or(1, |best| best.old.len());
                if run.old.len() > best_length || rarity < best_rarity {
                    best = Some(run);
                    best_rarity = rarity;
                }
            }
        }

        match best {
            Some(run) if best_rarity <= MOST_OCCURRENCES => SplitPoint::Found(run),
            _ => SplitPoint::TooCommon,
        }
    }

    /// The longest run within the window that pairs these two equal lines.
    fn run_through(&self, old_line: usize, new_line: usize, window: &Window) -> CommonRun {
        let is_equal = |(old, new): &(&usize, &usize)| old == new;

        let old_above = self.old[window.old.start..old_line].iter().rev();
        let new_above = self.new[window.new.start..new_line].iter().rev();
        let above = old_above.zip(new_above).take_while(is_equal).count();

        let old_below = self.old[old_line..window.old.end].iter();
        let new_below = self.new[new_line..window.new.end].iter();
        let below = old_below.zip(new_below).take_while(is_equal).count();

        CommonRun {
            old: old_line - above..old_line + below,
            new: new_line - above..new_line + below,
        }
    }

    /// How often the run's rarest line occurs.
    fn rarity(&self, run: &CommonRun) -> usize {
        let numbers = self.old[run.old.clone()].iter();
        let counts = numbers.map(|number| self.occurrences[*number].count);
        counts.min().unwrap_or(usize::MAX)
    }
}

/// For each number within these lines, its line if it has just one.
fn only_places(numbers: &[usize], lines: &Range<usize>) -> HashMap<usize, Option<usize>> {
    let mut places = HashMap::new();
    for line in lines.clone() {
        let place = places.entry(numbers[line]);
        place
            .and_modify(|place| *place = None)
            .or_insert(Some(line));
    }
    places
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::{diff, lines};

    #[test]
    fn thousands_of_changes_among_repeated_lines_are_each_found() {
        let text = |value: u8| {
            let function = |number| format!("f{number}() {{\n  a;\n  r = {value};\n  b;\n}}\n\n");
            (0..3000).map(function).collect::<String>()
        };
        let [old, new] = [text(0), text(1)];
        let [old, new] = [&old, &new].map(|text| lines::split(text.as_bytes()));

        let regions = diff::aligned_regions(&old, &new, Alignment::Histogram);

        let expected = (0..3000).map(|number| 6 * number + 2..6 * number + 3);
        assert!(regions.iter().map(|it| it.new.clone()).eq(expected.clone()));
        assert!(regions.into_iter().map(|it| it.old).eq(expected));
    }
}
