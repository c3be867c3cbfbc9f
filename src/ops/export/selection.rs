//! Which fixes leave, in which packages and order, and why the others stay.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Options;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::model::FixId;
use crate::model::features::Features;
use crate::model::fix::Fix;
use crate::model::manifest::Policy;
use crate::model::record::slug;
use crate::model::upstream::Status;
use crate::ops::compute::Computed;
use crate::ops::read::features_with;
use crate::ops::workspace::Workspace;
use crate::render::entry::EntryView;
use crate::stack::Stack;
use crate::stack::merge::Merger;

pub struct Group {
    pub name: String,
    pub members: Vec<Arc<Fix>>,
    /// The fixes outside the group that its members need.
    pub needs: BTreeSet<FixId>,
    pub features: Features,
    pub stack: Arc<Stack>,
}

#[derive(Default)]
pub struct Selection {
    pub groups: Vec<Group>,
    /// With whether the user would have expected the fix to leave.
    pub left_out: BTreeMap<FixId, (String, bool)>,
}

type Needs = BTreeMap<FixId, BTreeSet<FixId>>;

pub fn select(
    workspace: &Workspace<'_>,
    computed: &Computed,
    entries: &BTreeMap<FixId, EntryView>,
    options: &Options,
    merger: &Merger,
) -> Result<Selection> {
    let project = &workspace.project;
    let is_held = |entry: &EntryView| entry.destination.policy == Policy::Hold;
    let candidates = || {
        entries
            .values()
            .filter(|entry| entry.status == Status::Candidate && entry.retired.is_none())
    };
    if options.ids.is_empty() && candidates().next().is_some() && candidates().all(is_held) {
        let error = project.document.invalid(
            "upstreams",
            "the policy is `hold`, so fixes are exported only when named",
        );
        return Err(error.help(format!(
            "name them, as in `fixstack export N --out DIR`; the candidates are {}",
            listing(candidates().map(|entry| entry.id))
        )));
    }
    let mut queue: Vec<FixId> = if options.ids.is_empty() {
        candidates()
            .filter(|entry| !is_held(entry))
            .map(|entry| entry.id)
            .collect()
    } else {
        options.ids.clone()
    };
    let mut stacks: BTreeMap<Features, (Arc<Stack>, Needs)> = BTreeMap::new();
    let (mut selection, mut chosen) = (Selection::default(), BTreeMap::new());
    while let Some(id) = queue.pop() {
        let (fix, entry) = (project.fix(id)?, &entries[&id]);
        if chosen.contains_key(&id) || selection.left_out.contains_key(&id) {
            continue;
        }
        let features = features_with(project, &workspace.settings.features, fix)?;
        if !stacks.contains_key(&features) {
            let stack = if features == workspace.settings.features {
                computed.stack.clone()
            } else {
                workspace.stack(project, &computed.pins, &features)?
            };
            let needs = stack
                .problems()
                .into_iter()
                .next()
                .map_or_else(|| stack.needs(merger), Err)?;
            stacks.insert(features.clone(), (Arc::new(stack), needs));
        }
        let needs = stacks[&features].1.get(&id).cloned().unwrap_or_default();
        if let Some(reason) = obstacle(entry, &needs, entries, &options.ids) {
            selection.left_out.insert(id, (reason, true));
            continue;
        }
        queue.extend(
            needs
                .iter()
                .filter(|needed| entries[needed].status == Status::Candidate),
        );
        chosen.insert(id, (fix.clone(), needs, features));
    }
    for (id, (fix, needs, features)) in chosen {
        let package = |fix: &Fix| {
            if options.group && options.ids.contains(&fix.id) {
                Some(String::new())
            } else {
                fix.record.upstream.package.clone()
            }
        };
        match selection
            .groups
            .iter_mut()
            .find(|group| package(&fix).is_some() && package(&group.members[0]) == package(&fix))
        {
            Some(group)
                if entries[&group.members[0].id].to != entries[&id].to
                    || group.stack.step(id).is_none() =>
            {
                return Err(Diagnostic::invalid(format!(
                    "{fix} and {} differ in destination or features, and cannot share a package",
                    group.members[0]
                ))
                .help("export them apart"));
            }
            Some(group) => {
                group.needs.extend(
                    needs
                        .iter()
                        .filter(|needed| group.members.iter().all(|member| member.id != **needed))
                        .collect::<Vec<_>>(),
                );
                group.members.push(fix);
            }
            None => {
                let name = package(&fix)
                    .filter(|name| !name.is_empty())
                    .map_or(fix.stem(), |name| crate::model::fix::stem(id, &slug(&name)));
                selection.groups.push(Group {
                    name,
                    members: vec![fix],
                    needs,
                    stack: stacks[&features].0.clone(),
                    features,
                });
            }
        }
    }
    // Whatever a fix needs has a lower number than it.
    selection
        .groups
        .sort_by_key(|group| group.members.last().map(|fix| fix.id));
    for entry in entries.values().filter(|entry| {
        !selection
            .groups
            .iter()
            .flat_map(|group| &group.members)
            .any(|fix| fix.id == entry.id)
    }) {
        let reason = match &entry.retired {
            Some(reason) => format!("Retired: {reason}"),
            None if entry.status == Status::Candidate && !is_held(entry) => {
                "Not named in this export.".to_owned()
            }
            None => entry.sentence.clone(),
        };
        selection
            .left_out
            .entry(entry.id)
            .or_insert((reason, false));
    }
    Ok(selection)
}

/// Why a fix that was asked for cannot leave.
fn obstacle(
    entry: &EntryView,
    needs: &BTreeSet<FixId>,
    entries: &BTreeMap<FixId, EntryView>,
    named: &[FixId],
) -> Option<String> {
    if let Some(reason) = &entry.retired {
        return Some(format!("Retired: {reason}"));
    }
    if !matches!(entry.status, Status::Candidate | Status::Submitted) {
        return Some(entry.sentence.clone());
    }
    needs
        .iter()
        .map(|id| &entries[id])
        .find_map(|needed| match needed.status {
            Status::Local | Status::Rejected | Status::Unknown => Some(format!(
                "It needs fix {}, which is {}.",
                needed.id, needed.status
            )),
            Status::Candidate if needed.to != entry.to => Some(format!(
                "It needs fix {}, which goes to another destination.",
                needed.id
            )),
            Status::Candidate
                if needed.destination.policy == Policy::Hold && !named.contains(&needed.id) =>
            {
                Some(format!(
                    "It needs fix {}, which is held and was not named.",
                    needed.id
                ))
            }
            _ => None,
        })
}
