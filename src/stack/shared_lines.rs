//! Finds which fixes meet in the same lines, in one pass over the stack.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use rayon::prelude::*;

use super::applied::Stack;
use super::step::Step;
use crate::diagnostic::Result;
use crate::model::fix::Part;
use crate::text::diff::{self, Region};
use crate::text::lines;
use crate::tree::{Change, Entry, Mode, Tree, TreePath, content};

/// How a fix stands to an earlier one. Fixes with no contact merge past each other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Contact {
    /// Only a merge can tell whether it does without the other.
    Possible,
    /// It is a diff, and changes lines that the other wrote or that adjoin those.
    Certain,
}

/// One fix's contacts, by the position of the earlier step.
pub(super) type Contacts = BTreeMap<usize, Contact>;

/// The contacts of each of the stack's steps.
pub(super) fn contacts(stack: &Stack) -> Result<Vec<Contacts>> {
    let of_step = |step: &Step| step.delta.iter().map(Footprint::of).collect();
    let footprints: Vec<Vec<Footprint>> =
        stack.steps.par_iter().map(of_step).collect::<Result<_>>()?;

    let mut survey = LineSurvey {
        files: HashMap::new(),
        deleters: Vec::new(),
        origins: stack.base.clone(),
    };
    let mut all = Vec::new();
    for (position, (step, footprints)) in stack.steps.iter().zip(footprints).enumerate() {
        all.push(survey.add(position, step, footprints)?);
    }
    Ok(all)
}

/// Where a change lies in its file.
enum Footprint {
    /// The file is made or deleted, or has no lines.
    WholeFile,
    Lines {
        regions: Vec<Region>,
        /// For each region, how many lines it could as well stand further up or down.
        slack: Vec<usize>,
    },
}

impl Footprint {
    fn of(change: &Change) -> Result<Self> {
        let (Some(before), Some(after)) = (&change.before, &change.after) else {
            return Ok(Self::WholeFile);
        };
        let is_link = |entry: &Entry| entry.mode == Mode::Link;
        let old_text = content(Some(before))?;
        let new_text = content(Some(after))?;
        if before.mode != after.mode
            || is_link(before)
            || lines::is_binary(&old_text)
            || lines::is_binary(&new_text)
        {
            return Ok(Self::WholeFile);
        }

        let old = lines::split(&old_text);
        let new = lines::split(&new_text);
        let regions = diff::regions(&old, &new);
        let slack = |region: &Region| slack(&old, &region.old).max(slack(&new, &region.new));
        Ok(Self::Lines {
            slack: regions.iter().map(slack).collect(),
            regions,
        })
    }
}

/// By how many lines a run could slide, up or down, because lines around it repeat its own.
fn slack(text: &[&[u8]], run: &Range<usize>) -> usize {
    if run.is_empty() {
        return 0;
    }
    let is_repeated = |(one, other): &(usize, usize)| text[*one] == text[*other];
    let up = (0..run.start).rev().zip((0..run.end).rev());
    let down = (run.end..text.len()).zip(run.start..);
    let up = up.take_while(is_repeated).count();
    up.max(down.take_while(is_repeated).count())
}

/// Lines that a step wrote, as they stand now. For a deletion the range is empty.
struct WrittenLines {
    position: usize,
    lines: Range<usize>,
    slack: usize,
    /// Whether no later step has changed any of them.
    is_intact: bool,
}

/// What the steps so far have done to one file.
#[derive(Default)]
struct FileMarks {
    written: Vec<WrittenLines>,
    /// The positions of the steps that changed it as a whole.
    whole: Vec<usize>,
    /// The positions of all steps that changed it.
    changers: Vec<usize>,
}

struct LineSurvey<'a> {
    files: HashMap<&'a TreePath, FileMarks>,
    /// The positions of the steps that delete a file.
    deleters: Vec<usize>,
    /// The base, with each file as it was last changed as a whole.
    origins: Tree,
}

impl<'a> LineSurvey<'a> {
    fn add(
        &mut self,
        position: usize,
        step: &'a Step,
        footprints: Vec<Footprint>,
    ) -> Result<Contacts> {
        let mut contacts = Contacts::new();
        let mut possible = self.changers_of_anchors(step)?;

        // A new file may stand in the place of a deleted one, or follow its folder elsewhere.
        if step.delta.iter().any(|change| change.before.is_none()) {
            possible.extend(&self.deleters);
        }
        if step.delta.iter().any(|change| change.after.is_none()) {
            self.deleters.push(position);
        }

        for (change, footprint) in step.delta.iter().zip(footprints) {
            let file = self.files.entry(&change.path).or_default();
            match footprint {
                Footprint::WholeFile => {
                    possible.extend(&file.changers);
                    file.written.clear();
                    file.whole.clone_from(&file.changers);
                    file.whole.push(position);
                    self.origins.set(change.path.clone(), change.after.clone());
                }
                Footprint::Lines { regions, slack } => {
                    possible.extend(&file.whole);
                    file.meet(&regions, &slack, &mut contacts);
                    file.write(position, &regions, &slack);
                }
            }
            file.changers.push(position);
        }

        // An anchored edit finds its place again, where a diff of the same change would not.
        if !matches!(step.fix.parts[..], [Part::Diff { .. }]) {
            possible.extend(std::mem::take(&mut contacts).into_keys());
        }
        for earlier in possible {
            contacts.entry(earlier).or_insert(Contact::Possible);
        }
        Ok(contacts)
    }

    /// An anchored edit may name code far from the lines that it changes. If it matches without any
    /// of the earlier fixes, none of them wrote that code.
    fn changers_of_anchors(&self, step: &Step) -> Result<Vec<usize>> {
        let is_edit = |part: &Part| matches!(part, Part::Edit(_));
        let named = step.fix.paths().into_iter();
        let files: Vec<&FileMarks> = named.filter_map(|path| self.files.get(path)).collect();
        if files.is_empty() || !step.fix.parts.iter().any(is_edit) {
            return Ok(Vec::new());
        }

        // An `include` that an earlier fix has made unnecessary comes to life without that fix.
        let acts_in_every_part = step.parts.iter().all(|part| !part.delta.is_empty());
        if acts_in_every_part && Step::new(&step.fix, &self.origins)?.problems.is_empty() {
            return Ok(Vec::new());
        }
        let changers = files.into_iter().flat_map(|file| &file.changers);
        Ok(changers.copied().collect())
    }
}

impl FileMarks {
    /// Notes whose lines these regions meet, and follows all lines through them.
    fn meet(&mut self, regions: &[Region], slack: &[usize], contacts: &mut Contacts) {
        let most_slack = slack.iter().copied().max().unwrap_or(0);
        for written in &mut self.written {
            let Range { start, end } = written.lines;
            let reach = written.slack + most_slack;
            let is_touched = touches_any(start..end, regions);

            if is_touched && written.is_intact {
                contacts.insert(written.position, Contact::Certain);
            } else if touches_any(start.saturating_sub(reach)..end + reach, regions) {
                contacts
                    .entry(written.position)
                    .or_insert(Contact::Possible);
            }
            written.lines = diff::follow(&written.lines, regions).new;
            written.is_intact &= !is_touched;
        }
    }

    fn write(&mut self, position: usize, regions: &[Region], slack: &[usize]) {
        for (region, slack) in regions.iter().zip(slack) {
            self.written.push(WrittenLines {
                position,
                lines: region.new.clone(),
                slack: *slack,
                is_intact: true,
            });
        }
    }
}

fn touches_any(lines: Range<usize>, regions: &[Region]) -> bool {
    let first = regions.partition_point(|region| region.old.end < lines.start);
    let nearest = regions.get(first);
    nearest.is_some_and(|region| diff::touches(&region.old, &lines))
}
