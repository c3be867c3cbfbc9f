//! One pass of a rebase over every combination of features, in memory.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;

use super::intent::Request;
use super::second_look::{self, SecondLook};
use super::stack_edit;
use super::subdir_move::SubdirMove;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::engine::sides::Branch;
use crate::engine::workspace::Workspace;
use crate::evaluate::Evaluator;
use crate::history::ranges::{self, PinHistory};
use crate::limits;
use crate::model::FixId;
use crate::model::features::{self, Features};
use crate::model::fix::{Fix, Part};
use crate::model::pins::Pins;
use crate::model::verdict::Outcome;
use crate::project::Project;
use crate::source::LeftOutSubmodule;
use crate::stack::Stack;
use crate::stack::carry::landing::Landings;
use crate::stack::carry::rebase_fix::RebaseCache;
use crate::stack::carry::{Carried, CarryInput, Decisions, carry};
use crate::stack::merge::Merger;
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
    pub request: &'a Request,
    pub decisions: &'a Decisions,
    /// The fixes that the user has accepted at a stop.
    pub accepted: &'a BTreeSet<FixId>,
    /// For each fix that the user has resolved, the features that the tree had then.
    pub resolved_with: &'a BTreeMap<FixId, Features>,
    /// The branches that the fixes come from, if those have just been merged.
    pub sides: &'a [Branch],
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
    pub fn new(workspace: &Workspace, input: &PassInput<'_>) -> Result<Self> {
        let evaluator = workspace.evaluator()?;
        let intent = &input.request.intent;
        let PinnedProject { project, pins } = input.new;
        let pin = evaluator.sources.snapshot(&pins.source)?;
        let merger = Merger::default();
        let sources = &evaluator.sources;
        let histories = ranges::between(project, sources, input.old.pins, pins, &merger.analyses)?;
        let mut landings = landings(&histories);
        add_landings_since_branches(&mut landings, evaluator, input, &merger)?;

        let mut combinations = Vec::new();
        for features in project.combinations_with(&input.request.features) {
            let mut old = evaluator.stack(input.old.project, input.old.pins, &features)?;
            // A stack that did not apply has nothing to merge from, and is not this edit's fault.
            if intent.command().only_edits_records() && !old.is_sound() && !combinations.is_empty()
            {
                continue;
            }
            let mut written_for = trees_on_branches(evaluator, input, &features)?;
            let search = workspace.base_search(pins, &old)?;
            written_for.extend(stack_edit::bases(intent, &search, project)?);

            for fix in project.fixes.iter().filter(|fix| !fix.is_retired()) {
                // A fix that is taken out of retirement at a stop was written for some earlier pin.
                let was_retired = input
                    .old
                    .project
                    .fix(fix.id)
                    .is_ok_and(|it| it.is_retired());
                if let Some(patch) = fix.only_diff().filter(|_| was_retired)
                    && let Entry::Vacant(entry) = written_for.entry(fix.id)
                {
                    entry.insert(search.base_of(patch, &old.before(fix.id))?);
                }
            }

            let mut decisions = Cow::Borrowed(input.decisions);
            for (id, _) in input.resolved_with.iter().filter(|it| *it.1 != features) {
                decisions.to_mut().may_touch.insert(*id);
            }
            if let Some(subdir_move) = SubdirMove::between(input.old.pins, pins) {
                subdir_move.decide_fixes(decisions.to_mut(), &old, project)?;
                subdir_move.decide_layers(decisions.to_mut(), &mut old, [input.old.pins, pins]);
            }
            let carry_input = CarryInput {
                pin: &pin.tree,
                layers: &evaluator.layers(project, pins, &features)?,
                fixes: &project.active_fixes(&features),
                landings: &landings,
                decisions: &decisions,
                written_for: &written_for,
                rebases: &RebaseCache::default(),
                explains: true,
            };
            let mut carried = carry(&merger, &old, &carry_input)?;
            if input.old.pins != pins && SubdirMove::between(input.old.pins, pins).is_none() {
                let second_look = SecondLook {
                    project,
                    histories: &histories,
                    search: &workspace.base_search(pins, &old)?,
                    merger: &merger,
                    reviewed: &decisions.reviewed,
                };
                second_look.take(&old, &mut carried)?;
            }
            second_look::at_fixes_in_others(project, input.accepted, &old, &mut carried)?;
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

    pub fn is_emptied(&self, id: FixId) -> bool {
        self.outcome(id).is_some_and(Outcome::is_emptied)
    }

    /// Whether the carried fixes lack this one's change, with any features that it is meant for.
    pub(super) fn lacks(&self, fix: &Arc<Fix>) -> Result<bool> {
        for Combination {
            features, carried, ..
        } in &self.combinations
        {
            if features::holds(&fix.record.when, features) && carried.has_lost(fix)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The combination for these features, or else the one that would be shown.
    pub(super) fn with_features(&self, features: &Features) -> &Combination {
        let found = self.combinations.iter().find(|it| it.features == *features);
        found.unwrap_or_else(|| self.shown())
    }

    /// The combination that the tree shows: the first that needs a person, or else the first.
    pub fn shown(&self) -> &Combination {
        self.combinations
            .iter()
            .find(|combination| combination.carried.needs_a_person())
            .unwrap_or(&self.combinations[0])
    }
}

impl Combination {
    /// Says how the carried stack differs from the old one, other than by its order. The `amended`
    /// fixes may have been emptied.
    pub(super) fn side_effect(&self, amended: &[FixId]) -> Option<String> {
        let Combination { old, carried, .. } = self;
        let difference = old.tree.diff(&carried.tree);
        let mut emptied = carried.fixes.iter();

        let effect = if old.is_sound() && !difference.is_empty() {
            format!("the tree differs in {}", listing(difference.paths()))
        } else {
            let emptied = emptied
                .find(|step| step.outcome.is_emptied() && !amended.contains(&step.fix.id))?;
            format!("{} has nothing left to change", emptied.fix)
        };
        if self.features.is_empty() {
            return Some(effect);
        }
        let label = features::label(&self.features);
        Some(format!("{effect}, with features `{label}`"))
    }
}

fn landings(histories: &[PinHistory]) -> Landings {
    let mut all = Landings::new();
    for (id, landings) in histories.iter().flat_map(|history| &history.range.landings) {
        all.entry(*id).or_default().extend_from_slice(landings);
    }
    all
}

/// A branch's fix may have landed between that branch's pins and those that another has bumped to.
fn add_landings_since_branches(
    all: &mut Landings,
    evaluator: &Evaluator,
    input: &PassInput<'_>,
    merger: &Merger,
) -> Result<()> {
    let PinnedProject { project, pins } = input.new;
    let applies = |side: &Branch, fix: &Fix| {
        let mut own = side.project.fixes.iter();
        own.any(|it| it.slug == fix.slug && !it.is_retired())
    };
    let (bumped, behind): (Vec<&Branch>, Vec<&Branch>) =
        input.sides.iter().partition(|it| it.pins == *pins);

    for side in behind {
        let mut fixes = project
            .fixes
            .iter()
            .filter(|fix| !fix.is_retired())
            .collect_vec();
        fixes.retain(|fix| applies(side, fix) && !bumped.iter().any(|it| applies(it, fix)));
        if fixes.is_empty() {
            continue;
        }
        let histories = ranges::between(
            project,
            &evaluator.sources,
            &side.pins,
            pins,
            &merger.analyses,
        )?;
        let mut found = landings(&histories);
        all.extend(fixes.iter().filter_map(|fix| found.remove_entry(&fix.id)));
    }
    Ok(())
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
