//! One pass of a rebase over every combination of features, in memory.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::new_top::NewTop;
use super::surgery::Surgery;
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::sides::Branch;
use crate::evaluate::Evaluator;
use crate::history::patch_base::BaseSearch;
use crate::history::ranges::{self, PinHistory};
use crate::limits;
use crate::model::FixId;
use crate::model::features::Features;
use crate::model::fix::{Fix, Part};
use crate::model::pins::Pins;
use crate::model::verdict::Outcome;
use crate::project::Project;
use crate::source::LeftOutSubmodule;
use crate::stack::Stack;
use crate::stack::carry::landing::Landings;
use crate::stack::carry::{Carried, CarryInput, Decisions, carry};
use crate::stack::merge::Merger;
use crate::stack::step::Step;
use crate::tree::{FileContent, Tree};

/// A project on a set of pins.
#[derive(Clone, Copy)]
pub struct PinnedProject<'a> {
    pub project: &'a Project,
    pub pins: &'a Pins,
}

/// What a pass carries, and where to.
pub struct PassInput<'a> {
    pub old: PinnedProject<'a>,
    pub new: PinnedProject<'a>,
    /// The features in use.
    pub features: &'a Features,
    pub decisions: &'a Decisions,
    /// The fixes that have changed places, in their former order. The old project lacks them if
    /// they shared their numbers with others.
    pub renumbered: &'a [Renumbered],
    /// The branches that the fixes come from, if those have just been merged.
    pub sides: &'a [Branch],
    /// The surgery that has made the new project of the old one.
    pub surgery: Option<&'a Surgery>,
}

#[derive(Clone, Copy)]
pub struct Renumbered {
    pub from: FixId,
    pub to: FixId,
}

pub struct Pass {
    /// The features in use come first, if they are a combination of the project.
    pub combinations: Vec<Combination>,
    pub histories: Vec<PinHistory>,
    pub merger: Merger,
    /// The submodules of the new pin that the tree does not have.
    pub left_out: Vec<LeftOutSubmodule>,
}

/// The stack for one combination of features, before and after.
pub struct Combination {
    pub features: Features,
    pub old: Stack,
    pub carried: Carried,
}

impl Pass {
    pub fn new(evaluator: &Evaluator, input: &PassInput<'_>) -> Result<Self> {
        let PinnedProject { project, pins } = input.new;
        let pin = evaluator.sources.snapshot(&pins.source)?;
        let histories = ranges::between(project, &evaluator.sources, input.old.pins, pins)?;
        let landings = landings(&histories);
        let merger = Merger::default();

        let mut combinations = Vec::new();
        for features in project.combinations_with(input.features) {
            let mut old = evaluator.stack(input.old.project, input.old.pins, &features)?;
            let mut written_for = former_trees(input, &old)?;
            written_for.extend(trees_on_branches(evaluator, input, &features)?);
            if let Some(surgery) = input.surgery {
                let search = BaseSearch {
                    sources: &evaluator.sources,
                    view: evaluator.sources.view(pins),
                    stack: &old,
                    pin: pins.source.commit(),
                };
                written_for.extend(surgery.bases(&search, project)?);
            }

            let mut decisions = Cow::Borrowed(input.decisions);
            if let Some(new_top) = NewTop::between(input.old.pins, pins) {
                new_top.decide_fixes(decisions.to_mut(), &old, project)?;
                new_top.decide_layers(decisions.to_mut(), &mut old, [input.old.pins, pins]);
            }
            let carry_input = CarryInput {
                pin: &pin.tree,
                layers: &evaluator.layers(project, pins, &features)?,
                fixes: &project.active_fixes(&features),
                landings: &landings,
                decisions: &decisions,
                written_for: &written_for,
            };
            let carried = carry(&merger, &old, &carry_input)?;
            combinations.push(Combination {
                features,
                old,
                carried,
            });
        }

        Ok(Self {
            combinations,
            histories,
            merger,
            left_out: pin.left_out.clone(),
        })
    }

    pub fn needs_a_person(&self) -> bool {
        self.shown().carried.needs_a_person()
    }

    /// What became of a fix, in the first combination that has it.
    pub fn outcome(&self, id: FixId) -> Option<Outcome> {
        let mut fixes = self
            .combinations
            .iter()
            .flat_map(|each| &each.carried.fixes);
        Some(fixes.find(|carried| carried.fix.id == id)?.outcome)
    }

    pub fn is_absorbed(&self, id: FixId) -> bool {
        self.outcome(id) == Some(Outcome::Absorbed)
    }

    /// The combination that the tree shows: the first that needs a person, or else the first.
    pub fn shown(&self) -> &Combination {
        self.combinations
            .iter()
            .find(|combination| combination.carried.needs_a_person())
            .unwrap_or(&self.combinations[0])
    }
}

fn landings(histories: &[PinHistory]) -> Landings {
    let mut all = Landings::new();
    for (id, landings) in histories.iter().flat_map(|history| &history.range.landings) {
        all.entry(*id).or_default().extend_from_slice(landings);
    }
    all
}

/// For each renumbered fix, the tree that it applied to at its former place.
fn former_trees(input: &PassInput<'_>, old: &Stack) -> Result<BTreeMap<FixId, Tree>> {
    let mut trees = BTreeMap::new();
    let Some(first) = input.renumbered.first() else {
        return Ok(trees);
    };

    // Several fixes move at once only when a branch brought them, each on top of the last.
    let mut tree = old.before(first.from);
    for renumbered in input.renumbered {
        let step = Step::new(input.new.project.fix(renumbered.to)?, &tree)?;
        if step.problems.is_empty() {
            trees.insert(renumbered.to, tree.clone());
            tree.apply(&step.delta);
        }
    }
    Ok(trees)
}

/// For each fix that a merged branch has as it is, the tree that it applied to there. A branch that
/// is on the new pins comes first.
fn trees_on_branches(
    evaluator: &Evaluator,
    input: &PassInput<'_>,
    features: &Features,
) -> Result<BTreeMap<FixId, Tree>> {
    let mut sides: Vec<&Branch> = input.sides.iter().collect();
    sides.sort_by_key(|side| side.pins != *input.new.pins);

    let mut trees = BTreeMap::new();
    for side in sides {
        let stack = LazyCell::new(|| evaluator.stack(&side.project, &side.pins, features));
        for fix in &input.new.project.fixes {
            let diff = only_diff(input.new.project, fix);
            let is_same = |own: &&Arc<Fix>| {
                // A new number changes the diff's name, and so the digest.
                own.slug == fix.slug
                    && (own.patch_digest == fix.patch_digest
                        || (diff.is_some() && diff == only_diff(&side.project, own)))
            };
            if !trees.contains_key(&fix.id)
                && let Some(own) = side.project.fixes.iter().find(is_same)
            {
                let stack = stack.as_ref().map_err(Diagnostic::clone)?;
                trees.insert(fix.id, stack.before(own.id));
            }
        }
    }
    Ok(trees)
}

fn only_diff(project: &Project, fix: &Fix) -> Option<FileContent> {
    match &fix.parts[..] {
        [Part::Diff { from, .. }] => project.files.read(from, limits::PATCH_BYTES).ok()?,
        _ => None,
    }
}
