//! The changes to the stack that a rebase can make on the same pins.
//!
//! A paused rebase keeps the intent, and not its result, so records may be edited meanwhile.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::picked::{self, PickedFix};
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::placing::{self, Beside};
use crate::engine::removal;
use crate::history::patch_base::BaseSearch;
use crate::model::FixId;
use crate::model::fix::{Fix, Part};
use crate::project::{Changes, Project};
use crate::tree::Tree;

#[derive(Clone, Serialize, Deserialize)]
pub enum Surgery {
    Pick(Vec<PickedFix>),
    Reorder { id: FixId, place: Beside },
    Drop(FixId),
    Restore(FixId),
}

impl Surgery {
    /// The changes to the records, before any patch is rewritten.
    pub(super) fn changes(&self, project: &Project) -> Result<Changes> {
        match self {
            Self::Pick(picks) => picked::files(project, picks),
            Self::Reorder { id, place } => placing::moved(project, *id, *place),
            Self::Drop(id) => dropped(project, project.fix(*id)?),
            Self::Restore(id) => {
                let mut document = project.fix(*id)?.document.clone();
                document.remove("retired")?;
                let mut changes = Changes::default();
                changes.save(&document);
                Ok(changes)
            }
        }
    }

    /// For each fix that comes into the stack, the tree that it was written for. `project` has the
    /// changes.
    pub(super) fn bases(
        &self,
        search: &BaseSearch<'_>,
        project: &Project,
    ) -> Result<BTreeMap<FixId, Tree>> {
        match self {
            Self::Pick(picks) => picked::bases(search, project, picks),
            Self::Restore(id) => {
                let mut bases = BTreeMap::new();
                // The pin may have moved since its patch was last applied.
                if let [Part::Diff { patch, .. }] = &project.fix(*id)?.parts[..] {
                    bases.insert(*id, search.base_of(patch, &search.stack.before(*id))?);
                }
                Ok(bases)
            }
            Self::Reorder { .. } | Self::Drop(_) => Ok(BTreeMap::new()),
        }
    }

    pub fn picks(&self) -> &[PickedFix] {
        match self {
            Self::Pick(picks) => picks,
            _ => &[],
        }
    }

    /// The surgery in a line, for the log.
    pub(super) fn description(&self) -> String {
        match self {
            Self::Pick(picks) => {
                let noun = if picks.len() == 1 { "fix" } else { "fixes" };
                format!("pick {noun} {}", picks.iter().map(|it| it.id).join(", "))
            }
            Self::Reorder { id, place } => format!("reorder fix {id} {place}"),
            Self::Drop(id) => format!("drop fix {id}"),
            Self::Restore(id) => format!("restore fix {id}"),
        }
    }
}

/// Deletes a fix that no applied one needs. A retired one forgets that it did.
fn dropped(project: &Project, fix: &Fix) -> Result<Changes> {
    let mut changes = Changes::default();
    for other in &project.fixes {
        let Some(index) = other.record.needs.iter().position(|id| *id == fix.id) else {
            continue;
        };
        if !other.is_retired() {
            return Err(Diagnostic::finding(format!("{other} needs {fix}"))
                .at(other.document.place("needs"))
                .help("drop or retire that fix first, or take the number out of its `needs`"));
        }
        let mut document = other.document.clone();
        document.remove(&format!("needs.{index}"))?;
        changes.save(&document);
    }

    let unneeded = project.with(&changes)?;
    changes.extend(removal::changes(&unneeded, fix)?);
    Ok(changes)
}
