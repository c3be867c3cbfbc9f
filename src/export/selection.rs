//! Which fixes leave, in which packages and order, and why the others stay.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use super::placeholder::Rationale;
use super::request::PackageRequest;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::evaluate::{Evaluation, Evaluator, features_including};
use crate::model::features::Features;
use crate::model::fix::Fix;
use crate::model::manifest::Policy;
use crate::model::record::slug;
use crate::model::upstream::Status;
use crate::model::{FixId, fix};
use crate::project::Project;
use crate::render::entry::EntryView;
use crate::stack::Stack;
use crate::stack::carry::rebase_fix::RebaseCache;
use crate::stack::lines::dependencies::Dependencies;
use crate::stack::lines::shared_lines::SharedLines;

#[derive(Default)]
pub(super) struct Selection {
    /// The groups, in the order in which to submit them.
    pub groups: Vec<Group>,
    pub staying: BTreeMap<FixId, Staying>,
}

/// The fixes of one package.
pub(super) struct Group {
    pub name: String,
    pub members: Vec<Arc<Fix>>,
    /// The fixes outside the group that its members need.
    pub needs: BTreeSet<FixId>,
    pub home: Arc<Home>,
}

/// A stack in which some fixes apply.
pub(super) struct Home {
    pub features: Features,
    pub stack: Stack,
    pub lines: SharedLines,
    /// Packages with the same needs put them onto the same trees.
    pub rebases: RebaseCache,
    /// For each fix, the earlier ones that it needs.
    needs: BTreeMap<FixId, BTreeSet<FixId>>,
}

/// Why a fix is not exported.
#[derive(Clone)]
pub(super) struct Staying {
    pub reason: String,
    /// Whether the user would have expected the fix to leave.
    pub is_error: bool,
    /// Whether the reason lies in the fix's rationale.
    pub is_for_rationale: bool,
    /// Whether it waits for a commit that its destination lacks.
    pub is_waiting: bool,
}

/// What decides which package a fix shares.
#[derive(PartialEq)]
enum PackageKey<'a> {
    /// `--group` puts the fixes that the command line names together.
    CommandLine,
    Named(&'a str),
    Alone(FixId),
}

pub(super) struct FixSelector<'a> {
    pub evaluator: &'a Evaluator,
    pub project: &'a Project,
    pub evaluation: &'a Evaluation,
    pub entries: &'a BTreeMap<FixId, EntryView>,
    pub request: &'a PackageRequest<'a>,
    /// The fixes that keep the package which they have in the folder.
    pub lasting: &'a [FixId],
}

impl Staying {
    pub fn as_expected(reason: String) -> Self {
        Self {
            reason,
            is_error: false,
            is_for_rationale: false,
            is_waiting: false,
        }
    }

    pub fn as_error(reason: String) -> Self {
        Self {
            reason,
            is_error: true,
            is_for_rationale: false,
            is_waiting: false,
        }
    }

    fn for_placeholder() -> Self {
        Self {
            is_for_rationale: true,
            ..Self::as_error("Its rationale is a placeholder.".to_owned())
        }
    }

    /// The error for the fix that stays, if the user would have expected it to leave.
    pub fn error(&self, fix: &Fix) -> Option<Diagnostic> {
        let message = format!("{fix} is not exported. {}", self.reason);
        if self.is_for_rationale {
            return Some(Rationale::of(fix).finding(message));
        }
        self.is_error
            .then(|| Diagnostic::finding(message).in_file(&fix.document.file))
    }
}

impl Selection {
    /// Puts each group after those that it needs. Groups that need each other have to stay.
    fn add_in_order(&mut self, groups: Vec<Group>) {
        let mut unplaced: BTreeSet<FixId> = groups.iter().flat_map(Group::ids).collect();
        let mut waiting = VecDeque::from(groups);
        while let Some(next) = waiting
            .iter()
            .position(|it| it.needs.is_disjoint(&unplaced))
            && let Some(group) = waiting.remove(next)
        {
            unplaced.retain(|id| !group.has(*id));
            self.groups.push(group);
        }

        for group in waiting {
            let needed = listing(group.needs.intersection(&unplaced));
            let staying = Staying::as_error(format!(
                "Its package needs fix {needed}, and packages that need each other have no order. \
                 Give their fixes the same `upstream.package`."
            ));
            self.staying
                .extend(group.ids().map(|id| (id, staying.clone())));
        }
    }
}

impl Group {
    fn ids(&self) -> impl Iterator<Item = FixId> {
        self.members.iter().map(|fix| fix.id)
    }

    pub fn has(&self, id: FixId) -> bool {
        self.members.iter().any(|fix| fix.id == id)
    }
}

impl Home {
    fn needs_of(&self, id: FixId) -> BTreeSet<FixId> {
        self.needs.get(&id).cloned().unwrap_or_default()
    }
}

impl FixSelector<'_> {
    pub fn select(&self) -> Result<Selection> {
        let mut selection = Selection::default();
        let mut homes: BTreeMap<Features, Arc<Home>> = BTreeMap::new();
        let mut chosen: BTreeMap<FixId, Arc<Home>> = BTreeMap::new();

        let mut queue = self.asked_for()?;
        while let Some(id) = queue.pop() {
            let fix = self.project.fix(id)?;
            if chosen.contains_key(&id) || selection.staying.contains_key(&id) {
                continue;
            }
            let features = features_including(self.project, &self.evaluation.features, fix)?;
            if !homes.contains_key(&features) {
                homes.insert(features.clone(), Arc::new(self.home(&features)?));
            }

            let home = &homes[&features];
            let needs = home.needs_of(id);
            if let Some(reason) = self.obstacle(&self.entries[&id], &needs) {
                selection.staying.insert(id, Staying::as_error(reason));
                continue;
            }
            if fix.record.upstream.body.is_none() && Rationale::of(fix).has_placeholder() {
                selection.staying.insert(id, Staying::for_placeholder());
                continue;
            }
            queue.extend(
                needs
                    .iter()
                    .filter(|id| self.entries[id].status == Status::Candidate),
            );
            queue.extend(self.packaged_with(fix));
            chosen.insert(id, home.clone());
        }

        for entry in self.entries.values() {
            if !chosen.contains_key(&entry.id) {
                let staying = Staying::as_expected(reason_to_stay(entry));
                selection.staying.entry(entry.id).or_insert(staying);
            }
        }
        selection.add_in_order(self.groups(chosen)?);
        Ok(selection)
    }

    /// The fixes that the command line names, and unless that is all, every candidate that is not held.
    fn asked_for(&self) -> Result<Vec<FixId>> {
        if self.request.is_partial() {
            return Ok(self.request.ids.to_vec());
        }

        let mut free = [self.request.ids, self.lasting].concat();
        let mut held = Vec::new();
        for entry in self.project.fixes.iter().map(|fix| &self.entries[&fix.id]) {
            if entry.status != Status::Candidate || entry.retired.is_some() {
                continue;
            }
            if is_held(entry) {
                held.push(entry.id);
            } else {
                free.push(entry.id);
            }
        }

        if free.is_empty() && !held.is_empty() && !self.request.is_declared {
            let message = "the policy is `hold`, so fixes are exported only when named";
            return Err(self
                .project
                .document
                .invalid("upstreams", message)
                .help(format!(
                    "name them, as in `fixstack export N --out DIR`; the candidates are {}",
                    listing(held)
                )));
        }
        Ok(free)
    }

    /// The candidates that share a fix's package, and may leave without being named.
    fn packaged_with(&self, fix: &Fix) -> Vec<FixId> {
        let key @ PackageKey::Named(_) = self.package_key(fix) else {
            return Vec::new();
        };
        let mut ids = Vec::new();
        for other in &self.project.fixes {
            let entry = &self.entries[&other.id];
            let is_free = entry.status == Status::Candidate && !is_held(entry);
            if is_free && !other.is_retired() && self.package_key(other) == key {
                ids.push(other.id);
            }
        }
        ids
    }

    fn home(&self, features: &Features) -> Result<Home> {
        let stack = if *features == self.evaluation.features {
            self.evaluation.stack.clone()
        } else {
            self.evaluator
                .stack(self.project, &self.evaluation.pins, features)?
        };
        if let Some(problem) = stack.problems().into_iter().next() {
            return Err(problem);
        }
        let dependencies = Dependencies::new(&stack)?;
        Ok(Home {
            features: features.clone(),
            needs: dependencies.needs()?,
            rebases: RebaseCache::default(),
            lines: dependencies.into_shared_lines(),
            stack,
        })
    }

    /// Why a fix that was asked for cannot leave.
    fn obstacle(&self, entry: &EntryView, needs: &BTreeSet<FixId>) -> Option<String> {
        if entry.retired.is_some() || !matches!(entry.status, Status::Candidate | Status::Submitted)
        {
            return Some(reason_to_stay(entry));
        }

        for id in needs {
            let needed = &self.entries[id];
            let which = match needed.status {
                Status::Local | Status::Rejected | Status::Unknown => {
                    format!("is {}", needed.status)
                }
                Status::Candidate if needed.to != entry.to => {
                    "goes to another destination".to_owned()
                }
                Status::Candidate
                    if is_held(needed)
                        && !self.request.ids.contains(id)
                        && !self.lasting.contains(id) =>
                {
                    "is held and was not named".to_owned()
                }
                _ => continue,
            };
            return Some(format!("It needs fix {id}, which {which}."));
        }
        None
    }

    fn groups(&self, mut chosen: BTreeMap<FixId, Arc<Home>>) -> Result<Vec<Group>> {
        let mut groups: Vec<Group> = Vec::new();
        for fix in &self.project.fixes {
            let id = fix.id;
            let Some(home) = chosen.remove(&id) else {
                continue;
            };
            let key = self.package_key(fix);
            let mut needs = home.needs_of(id);

            if let Some(group) = groups
                .iter_mut()
                .find(|group| self.package_key(&group.members[0]) == key)
            {
                self.check_can_join(fix, group)?;
                needs.retain(|needed| !group.has(*needed));
                group.needs.extend(needs);
                group.members.push(fix.clone());
                continue;
            }

            let name = match key {
                PackageKey::Named(name) if !name.is_empty() => fix::stem(id, &slug(name)),
                _ => fix.stem(),
            };
            groups.push(Group {
                name,
                members: vec![fix.clone()],
                needs,
                home,
            });
        }

        let fixes = &self.project.fixes;
        groups.sort_by_cached_key(|group| fixes.iter().rposition(|fix| group.has(fix.id)));
        Ok(groups)
    }

    fn package_key<'f>(&self, fix: &'f Fix) -> PackageKey<'f> {
        if self.request.is_group && self.request.ids.contains(&fix.id) {
            return PackageKey::CommandLine;
        }
        match &fix.record.upstream.package {
            Some(name) => PackageKey::Named(name),
            None => PackageKey::Alone(fix.id),
        }
    }

    fn check_can_join(&self, fix: &Fix, group: &Group) -> Result<()> {
        let first = &group.members[0];
        let has_same_destination = self.entries[&first.id].to == self.entries[&fix.id].to;
        if has_same_destination && group.home.stack.step(fix.id).is_some() {
            return Ok(());
        }
        let message = format!(
            "{fix} and {first} differ in destination or features, and cannot share a package"
        );
        Err(Diagnostic::invalid(message).help("export them apart"))
    }
}

fn is_held(entry: &EntryView) -> bool {
    entry.destination.policy == Policy::Hold
}

fn reason_to_stay(entry: &EntryView) -> String {
    match &entry.retired {
        Some(reason) => format!("Retired: {reason}"),
        None if entry.status == Status::Candidate && !is_held(entry) => {
            "Not named in this export.".to_owned()
        }
        None => entry.sentence.clone(),
    }
}
