//! Writes an order of the fixes into their records.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Diagnostic, Result};
use crate::model::FixId;
use crate::model::order::{self, FixPlacement};
use crate::model::yaml::Document;
use crate::project::{Changes, Project};

/// A place in the stack, beside a fix that is there.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Beside {
    Before(FixId),
    After(FixId),
}

impl Beside {
    /// The place that `--before` or `--after` names, if one does.
    pub fn of(before: Option<FixId>, after: Option<FixId>) -> Option<Self> {
        before.map(Self::Before).or(after.map(Self::After))
    }

    pub fn neighbour(self) -> FixId {
        match self {
            Self::Before(id) | Self::After(id) => id,
        }
    }
}

impl fmt::Display for Beside {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Before(id) => write!(f, "before fix {id}"),
            Self::After(id) => write!(f, "after fix {id}"),
        }
    }
}

/// The project's order, with one fix in another place.
pub fn order_with(project: &Project, id: FixId, place: Beside) -> Result<Vec<FixId>> {
    project.fix(id)?;
    project.fix(place.neighbour())?;

    let mut wanted = project.ids();
    wanted.retain(|other| *other != id);
    let Some(index) = wanted.iter().position(|other| *other == place.neighbour()) else {
        let error = Diagnostic::invalid(format!("fix {id} cannot come {place}"));
        return Err(error.help("name another fix"));
    };
    match place {
        Beside::Before(_) => wanted.insert(index, id),
        Beside::After(_) => wanted.insert(index + 1, id),
    }
    Ok(wanted)
}

/// The records that must change for one fix to have another place.
pub fn moved(project: &Project, id: FixId, place: Beside) -> Result<Changes> {
    let wanted = order_with(project, id, place)?;
    check_needs(project, &wanted)?;

    let mut changes = Changes::default();
    for document in documents(project, &wanted, Some(id))? {
        changes.save(&document);
    }
    Ok(changes)
}

/// The records that must change for the other fixes to keep their order once this one is gone.
pub fn without(project: &Project, id: FixId) -> Result<Vec<Document>> {
    let mut wanted = project.ids();
    wanted.retain(|other| *other != id);
    documents(project, &wanted, None)
}

fn documents(project: &Project, wanted: &[FixId], moved: Option<FixId>) -> Result<Vec<Document>> {
    let is_placed = |id: FixId| {
        Some(id) == moved || project.fix(id).is_ok_and(|fix| fix.record.after.is_some())
    };

    let mut documents = Vec::new();
    for FixPlacement { id, after } in order::placements(wanted, is_placed) {
        let fix = project.fix(id)?;
        if fix.record.after == after {
            continue;
        }
        let mut document = fix.document.clone();
        match after {
            Some(leader) => document.set("after", leader)?,
            None => document.remove("after")?,
        }
        documents.push(document);
    }
    Ok(documents)
}

/// Refuses an order in which a fix would come before one that it needs.
fn check_needs(project: &Project, wanted: &[FixId]) -> Result<()> {
    for (index, id) in wanted.iter().enumerate() {
        let fix = project.fix(*id)?;
        let mut needs = fix.record.needs.iter();
        if let Some(needed) = needs.find(|needed| wanted[index..].contains(needed)) {
            let message = format!("{fix} needs fix {needed}, and so cannot come before it");
            return Err(Diagnostic::finding(message)
                .at(fix.document.place("needs"))
                .help("choose another place, or take that number out of `needs`"));
        }
    }
    Ok(())
}
