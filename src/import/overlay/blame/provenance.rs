//! Follows a copy of a file and the file that it replaces through time, to tell why each line
//! differs.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use itertools::Itertools;

use crate::diagnostic::Result;
use crate::text::diff::{self, Region};
use crate::text::lines::{self, has_word};
use crate::tree::{Change, Entry, content};

/// Why a line is in only one of the two files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LineCause {
    /// The commit with this index in the history.
    Commit(usize),
    /// The original changed, and the copy did not follow.
    Stale,
    Unknown,
}

/// One step in time.
#[derive(Clone, Copy)]
pub struct HistoryStep {
    /// The cause of what the step writes into the copy.
    pub author: LineCause,
    /// The cause of what differs only because the step changed the original.
    pub drift: LineCause,
    pub moves_pin: bool,
}

impl HistoryStep {
    /// A step of which nothing is known, such as an edit that is not committed.
    pub const ANONYMOUS: Self = Self {
        author: LineCause::Unknown,
        drift: LineCause::Unknown,
        moves_pin: false,
    };
}

/// How a file is compared: by its lines, or as one line that stands for all of it.
#[derive(Clone, Copy)]
pub(super) enum Granularity {
    Lines,
    Whole,
}

impl Granularity {
    pub fn text(self, file: Option<&Entry>) -> Result<Bytes> {
        match self {
            Self::Lines => content(file),
            Self::Whole => Ok(format!("{:?}\n", file.map(Entry::version)).into()),
        }
    }

    /// The step from the last known state to the files as they are now.
    pub fn now(
        self,
        last: Option<Provenance>,
        change: &Change,
        step: HistoryStep,
    ) -> Result<Provenance> {
        let parents: Vec<&Provenance> = last.iter().collect();
        let original = self.text(change.before.as_ref())?;
        let copy = self.text(change.after.as_ref())?;
        Ok(Provenance::after(&parents, original, copy, step))
    }
}

/// The two files at one time.
#[derive(Clone)]
pub struct Provenance {
    original: MarkedText,
    copy: MarkedText,
}

/// A text, with a cause for each line that the other text lacks.
#[derive(Clone)]
pub(super) struct MarkedText {
    pub text: Bytes,
    pub causes: Arc<[Option<LineCause>]>,
}

/// Where a line that differs now comes from.
#[derive(Clone, Copy, PartialEq)]
enum Descent {
    /// It differed before.
    Marked(LineCause),
    /// It was in both files before.
    Shared,
    /// It is new, and may stand in the place of lines that differed.
    New(Option<Predecessor>),
}

#[derive(Clone, Copy, PartialEq)]
struct Predecessor {
    cause: LineCause,
    /// Whether most of the words are the same.
    is_alike: bool,
}

/// One of the two files, held against its earlier versions.
struct Lineage<'a> {
    lines: Vec<&'a [u8]>,
    descents: Vec<Descent>,
    /// The causes of the lines that differed before, and are gone.
    ended: HashSet<LineCause>,
    has_changed: bool,
}

impl Provenance {
    /// The files after a step from these `parents`: none for a new copy, several for a merge.
    pub fn after(parents: &[&Self], original: Bytes, copy: Bytes, step: HistoryStep) -> Self {
        let is_same =
            |parent: &&&Self| parent.original.text == original && parent.copy.text == copy;
        if let Some(parent) = parents.iter().find(is_same) {
            return (*parent).clone();
        }

        let regions = diff::regions(&lines::split(&original), &lines::split(&copy));
        let old = Lineage::new(
            &original,
            regions.iter().map(|region| region.old.clone()),
            parents.iter().map(|parent| &parent.original),
        );
        let new = Lineage::new(
            &copy,
            regions.iter().map(|region| region.new.clone()),
            parents.iter().map(|parent| &parent.copy),
        );

        let mut removed = vec![None; old.lines.len()];
        let mut added = vec![None; new.lines.len()];
        for region in &regions {
            if parents.is_empty() {
                removed[region.old.clone()].fill(Some(step.author));
                added[region.new.clone()].fill(Some(step.author));
            } else {
                mark_added(region, &old, &new, step, &mut added);
                mark_removed(region, &old, &new, step, &added, &mut removed);
            }
        }

        Self {
            original: MarkedText {
                text: original,
                causes: removed.into(),
            },
            copy: MarkedText {
                text: copy,
                causes: added.into(),
            },
        }
    }

    /// The original and the copy.
    pub(super) fn texts(&self) -> [&MarkedText; 2] {
        [&self.original, &self.copy]
    }
}

fn mark_added(
    region: &Region,
    old: &Lineage<'_>,
    new: &Lineage<'_>,
    step: HistoryStep,
    added: &mut [Option<LineCause>],
) {
    let is_conflict = old.new_lines(&region.old).next().is_some();
    for line in region.new.clone() {
        added[line] = Some(match new.descents[line] {
            Descent::Marked(cause) => cause,
            Descent::Shared if old.has_changed => step.drift,
            // A commit that moves the pin and fits a fix's lines to it is not their author.
            Descent::New(Some(earlier))
                if step.moves_pin
                    && earlier.cause != step.drift
                    && (earlier.is_alike || is_conflict) =>
            {
                earlier.cause
            }
            Descent::Shared | Descent::New(_) => step.author,
        });
    }
}

fn mark_removed(
    region: &Region,
    old: &Lineage<'_>,
    new: &Lineage<'_>,
    step: HistoryStep,
    added: &[Option<LineCause>],
    removed: &mut [Option<LineCause>],
) {
    let worded = || region.new.clone().filter(|line| has_word(new.lines[*line]));
    let present: HashSet<LineCause> = worded().filter_map(|line| added[line]).collect();
    let keeps_old_lines = worded().any(|line| new.descents[line] == Descent::Shared);
    let writer = new.new_lines(&region.new).find_map(|line| added[line]);
    let is_layout = !region.old.clone().any(|line| has_word(old.lines[line]));
    let catches_up = new.has_changed && old.ended.contains(&LineCause::Stale);

    for line in region.old.clone() {
        removed[line] = Some(match old.descents[line] {
            // A commit that brings a stale copy up to date may leave out upstream's new blank lines.
            // They are then that commit's choice, and no sign that the copy undoes upstream.
            Descent::Marked(LineCause::Stale) if is_layout && catches_up => step.author,
            // Commit 1 replaces `a` with `b`, and commit 2 replaces `b` with `c`. Nothing of commit 1
            // is left, so the removal of `a` goes to commit 2.
            Descent::Marked(cause) if new.ended.contains(&cause) && !present.contains(&cause) => {
                writer.unwrap_or(cause)
            }
            Descent::Marked(cause) => cause,
            Descent::Shared if new.has_changed => step.author,
            Descent::Shared => step.drift,
            Descent::New(_) if keeps_old_lines => step.drift,
            Descent::New(Some(earlier)) if earlier.cause != LineCause::Unknown => earlier.cause,
            Descent::New(_) => writer.unwrap_or(step.drift),
        });
    }
}

impl<'a> Lineage<'a> {
    /// `differing` are the runs of lines that the other file lacks.
    fn new<'p>(
        text: &'a Bytes,
        differing: impl Iterator<Item = Range<usize>>,
        parents: impl Iterator<Item = &'p MarkedText>,
    ) -> Self {
        let lines = lines::split(text);
        let mut differs = vec![false; lines.len()];
        for run in differing {
            differs[run].fill(true);
        }

        let mut lineage = Self {
            descents: vec![Descent::New(None); lines.len()],
            lines,
            ended: HashSet::new(),
            has_changed: false,
        };
        for parent in parents {
            lineage.has_changed |= parent.text != *text;
            lineage.add_parent(parent, &differs);
        }
        lineage
    }

    fn add_parent(&mut self, parent: &MarkedText, differs: &[bool]) {
        let earlier = lines::split(&parent.text);
        let regions = diff::regions(&earlier, &self.lines);
        let numbers: Vec<Option<usize>> = (0..earlier.len()).map(Some).collect();

        let mut unclaimed = parent.causes.to_vec();
        for (line, was) in diff::track(&numbers, &regions, &None).iter().enumerate() {
            if let Some(was) = was.filter(|_| differs[line]) {
                self.descents[line] = match (self.descents[line], unclaimed[was].take()) {
                    (Descent::Marked(cause), _) | (_, Some(cause)) => Descent::Marked(cause),
                    _ => Descent::Shared,
                };
            }
        }
        for region in &regions {
            let predecessor = self.predecessor(region, &earlier, &parent.causes, differs);
            for descent in &mut self.descents[region.new.clone()] {
                if *descent == Descent::New(None) {
                    *descent = Descent::New(predecessor);
                }
            }
        }

        // A line that was only moved or indented, or that the diffs pair otherwise, is the same.
        let mut loose = HashMap::new();
        for (line, cause) in earlier.iter().zip(unclaimed) {
            if let Some(cause) = cause {
                loose.entry(line.trim_ascii()).or_insert(cause);
                self.ended.insert(cause);
            }
        }
        for (line, descent) in self.lines.iter().zip(&mut self.descents) {
            if !matches!(descent, Descent::Marked(_))
                && let Some(cause) = loose.get(line.trim_ascii())
            {
                *descent = Descent::Marked(*cause);
            }
        }
    }

    /// The differing lines of an earlier version that a region replaces, or lies in the midst of.
    fn predecessor(
        &self,
        region: &Region,
        earlier: &[&[u8]],
        causes: &[Option<LineCause>],
        differs: &[bool],
    ) -> Option<Predecessor> {
        if region.old.is_empty() {
            let above = causes[region.old.start.checked_sub(1)?]?;
            let is_inside = causes.get(region.old.start) == Some(&Some(above));
            return is_inside.then_some(Predecessor {
                cause: above,
                is_alike: false,
            });
        }

        let replaced = region.old.clone();
        let replaced = replaced.filter(|line| causes[*line].is_some() && has_word(earlier[*line]));
        let cause = causes[replaced.clone().next()?]?;
        let old_words: HashSet<&[u8]> = replaced
            .flat_map(|line| lines::words(earlier[line]))
            .collect();
        let written = region.new.clone().filter(|line| differs[*line]);
        let new_words = written.flat_map(|line| lines::words(self.lines[line]));
        let new_words = new_words.unique().collect::<Vec<_>>();

        let shared = new_words.iter().filter(|word| old_words.contains(*word));
        Some(Predecessor {
            cause,
            is_alike: shared.count() * 2 >= new_words.len(),
        })
    }

    /// The lines of a run that are new, and say something.
    fn new_lines(&self, run: &Range<usize>) -> impl Iterator<Item = usize> {
        run.clone().filter(|line| {
            matches!(self.descents[*line], Descent::New(_)) && has_word(self.lines[*line])
        })
    }
}
