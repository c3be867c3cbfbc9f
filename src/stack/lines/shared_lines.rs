//! Finds which fixes meet in the same lines, in one pass over the stack.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use bstr::ByteSlice;
use bytes::Bytes;
use foldhash::HashSet;
use rayon::prelude::*;

use super::weave::{LineWriter, Weave};
use crate::diagnostic::Result;
use crate::model::fix::Part;
use crate::stack::applied::Stack;
use crate::stack::step::Step;
use crate::text::diff::Region;
use crate::text::differences::{self, Difference};
use crate::text::lines;
use crate::tree::{Change, Entry, Mode, Tree, TreePath, content};

/// How a fix stands to an earlier one. Fixes with no contact merge past each other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Contact {
    /// Only a merge can tell whether it does without the other.
    Possible,
    /// It is a diff, and puts new text in or next to lines that the other wrote. Text that the file
    /// has had before may just take the other's change back, which merges.
    Certain,
}

/// One fix's contacts, by the position of the earlier step.
pub(super) type Contacts = BTreeMap<usize, Contact>;

/// Which of a stack's fixes meet, and the lines of each. Steps are named by their positions.
pub struct SharedLines {
    /// For each step, the earlier ones that it meets.
    pub contacts: Vec<Contacts>,
    pub(super) files: HashMap<TreePath, WovenFile>,
}

pub(super) struct WovenFile {
    /// The steps that change the file.
    pub changers: Vec<usize>,
    /// How many of the `changers` come before the weave. It starts anew after each step that creates
    /// or deletes the file, or changes its mode.
    pub unwoven: usize,
    pub weave: Weave,
}

impl SharedLines {
    pub fn of(stack: &Stack) -> Result<Self> {
        let of_step = |step: &Step| step.delta.iter().map(Footprint::of).collect();
        let footprints: Vec<Vec<Footprint>> =
            stack.steps.par_iter().map(of_step).collect::<Result<_>>()?;

        let mut survey = LineSurvey {
            files: HashMap::new(),
            deleters: Vec::new(),
            origins: stack.base.clone(),
        };
        let mut contacts = Vec::new();
        for (position, (step, footprints)) in stack.steps.iter().zip(footprints).enumerate() {
            contacts.push(survey.add(position, step, footprints)?);
        }

        let mut files = HashMap::new();
        for (path, file) in survey.files {
            let woven = WovenFile {
                changers: file.changers,
                unwoven: file.whole.len(),
                weave: file.weave.unwrap_or_default(),
            };
            files.insert(path.clone(), woven);
        }
        Ok(Self { contacts, files })
    }
}

/// Where a change lies in its file.
enum Footprint {
    /// The file is made or deleted, or has no lines.
    WholeFile,
    Lines(Vec<LineChange>),
}

/// One region of a change.
struct LineChange {
    region: Region,
    /// How many lines it could as well stand further up or down.
    slack: usize,
    new_text: Bytes,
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

        let changed = |Difference { lines, bytes }| LineChange {
            region: lines,
            slack: slack(&old_text, &bytes.old).max(slack(&new_text, &bytes.new)),
            new_text: Bytes::copy_from_slice(&new_text[bytes.new]),
        };
        let differences = differences::between(&old_text, &new_text);
        Ok(Self::Lines(differences.into_iter().map(changed).collect()))
    }
}

/// By how many lines a run could slide, up or down, because lines around it repeat its own.
fn slack(text: &[u8], run: &Range<usize>) -> usize {
    if run.is_empty() {
        return 0;
    }
    let above = |offset: usize| text[..offset].lines_with_terminator().rev();
    let below = |offset: usize| text[offset..].lines_with_terminator();
    let up = above(run.start).zip(above(run.end));
    let down = below(run.start).zip(below(run.end));

    let is_repeated = |(one, other): &(&[u8], &[u8])| one == other;
    let up = up.take_while(is_repeated).count();
    up.max(down.take_while(is_repeated).count())
}

/// What the steps so far have done to one file.
#[derive(Default)]
struct FileMarks {
    /// The positions of the steps that changed it as a whole.
    whole: Vec<usize>,
    /// The positions of all steps that changed it.
    changers: Vec<usize>,
    /// None until a step has changed lines of the file, and again after it has changed as a whole.
    weave: Option<Weave>,
    /// Every line that it has had.
    known_lines: HashSet<Bytes>,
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
                    file.weave = None;
                    file.known_lines.clear();
                    file.whole.clone_from(&file.changers);
                    file.whole.push(position);
                    self.origins.set(change.path.clone(), change.after.clone());
                }
                Footprint::Lines(changed) => {
                    possible.extend(&file.whole);
                    let mut weave = match file.weave.take() {
                        Some(weave) => weave,
                        None => {
                            let text = content(change.before.as_ref())?;
                            file.learn_lines(&text);
                            Weave::new(text)
                        }
                    };
                    let meets_earlier = file.meet(&mut weave, &changed, &mut contacts);
                    file.write(&mut weave, position, &changed, &meets_earlier);
                    file.weave = Some(weave);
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
    fn learn_lines(&mut self, text: &Bytes) {
        let lines = lines::split(text).into_iter();
        self.known_lines
            .extend(lines.map(|line| text.slice_ref(line)));
    }

    fn has_new_text(&self, change: &LineChange) -> bool {
        let mut added = change.new_text.lines_with_terminator();
        !added.all(|line| self.known_lines.contains(line))
    }

    /// Notes whose lines a step's changes meet. Returns, for each change, whether it touches any.
    fn meet(
        &self,
        weave: &mut Weave,
        changed: &[LineChange],
        contacts: &mut Contacts,
    ) -> Vec<bool> {
        let most_slack = changed.iter().map(|it| it.slack).max().unwrap_or(0);
        let has_new_text: Vec<bool> = changed.iter().map(|it| self.has_new_text(it)).collect();
        let mut meets_earlier = vec![false; changed.len()];

        for (lines, writer) in weave.places() {
            let touching = touching_changes(changed, &lines);
            let reach = writer.slack + most_slack;
            let around = lines.start.saturating_sub(reach)..lines.end + reach;
            if writer.is_lasting && has_new_text[touching.clone()].contains(&true) {
                contacts.insert(writer.position, Contact::Certain);
            } else if !touching_changes(changed, &around).is_empty() {
                contacts.entry(writer.position).or_insert(Contact::Possible);
            }
            writer.is_lasting &= touching.is_empty();
            meets_earlier[touching].fill(true);
        }
        meets_earlier
    }

    fn write(
        &mut self,
        weave: &mut Weave,
        position: usize,
        changed: &[LineChange],
        meets_earlier: &[bool],
    ) {
        let mut splices = Vec::new();
        for (change, meets_earlier) in changed.iter().zip(meets_earlier) {
            let writer = LineWriter {
                position,
                slack: change.slack,
                is_lasting: self.has_new_text(change) || !meets_earlier,
            };
            self.learn_lines(&change.new_text);
            splices.push((&change.region, change.new_text.clone(), writer));
        }
        weave.add(splices);
    }
}

/// The indexes of the changes that overlap or touch some lines.
fn touching_changes(changed: &[LineChange], lines: &Range<usize>) -> Range<usize> {
    let first = changed.partition_point(|it| it.region.old.end < lines.start);
    let past = changed.partition_point(|it| it.region.old.start <= lines.end);
    first..past
}
