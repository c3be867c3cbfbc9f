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

/// What a window offers to split it at.
enum Anchor {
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

    while let Some(window) = pending.pop() {
        match histogram.anchor(&window) {
            Anchor::Found(run) => {
                pending.push(Window {
                    old: run.old.end..window.old.end,
                    new: run.new.end..window.new.end,
                });
                pending.push(Window {
                    old: window.old.start..run.old.start,
                    new: window.new.start..run.new.start,
                });
                runs.push(run);
            }
            Anchor::TooCommon => runs.extend(myers_runs(old, new, &window)),
            Anchor::InOrder(all) => runs.extend(all),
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
    occurrences: Vec<Vec<usize>>,
}

impl Histogram {
    fn new<'a>(old: &[&'a [u8]], new: &[&'a [u8]]) -> Self {
        let mut numbers: HashMap<&[u8], usize> = HashMap::with_capacity(old.len());
        let mut number = |line: &&'a [u8]| {
            let next = numbers.len();
            *numbers.entry(line).or_insert(next)
        };
        let old = old.iter().map(&mut number).collect();
        let new = new.iter().map(&mut number).collect();

        Self {
            old,
            new,
            occurrences: vec![Vec::new(); numbers.len()],
        }
    }

    fn anchor(&mut self, window: &Window) -> Anchor {
        for line in window.old.clone() {
            self.occurrences[self.old[line]].push(line);
        }
        let anchor = match self.runs_in_order(window) {
            Some(runs) => Anchor::InOrder(runs),
            None => self.search(window),
        };
        for line in window.old.clone() {
            self.occurrences[self.old[line]].clear();
        }
        anchor
    }

    /// The shared lines, if each is unique and they come in one order. Every choice of anchors then
    /// pairs them all, and to search would take a pass over the text for each change.
    fn runs_in_order(&self, window: &Window) -> Option<Vec<CommonRun>> {
        let mut runs: Vec<CommonRun> = Vec::new();
        for new_line in window.new.clone() {
            let paired_upto = runs.last().map_or(0, |run| run.old.end);
            match self.occurrences[self.new[new_line]][..] {
                [] => {}
                [old_line] if old_line >= paired_upto => runs.push(CommonRun {
                    old: old_line..old_line + 1,
                    new: new_line..new_line + 1,
                }),
                _ => return None,
            }
        }
        Some(runs)
    }

    /// Goes through the new side, and keeps each run that is longer or rarer than the last kept.
    fn search(&self, window: &Window) -> Anchor {
        let mut best: Option<CommonRun> = None;
        let mut best_rarity = MOST_OCCURRENCES + 1;

        let mut next = window.new.start;
        while next < window.new.end {
            let new_line = next;
            next += 1;
            let old_lines = &self.occurrences[self.new[new_line]];
            if old_lines.len() > best_rarity {
                continue;
            }

            let mut tried_upto = 0;
            for &old_line in old_lines {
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
            Some(run) if best_rarity <= MOST_OCCURRENCES => Anchor::Found(run),
            _ => Anchor::TooCommon,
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
        let counts = numbers.map(|number| self.occurrences[*number].len());
        counts.min().unwrap_or(usize::MAX)
    }
}
