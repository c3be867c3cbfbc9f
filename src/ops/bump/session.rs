//! All that a stopped bump must remember, in one file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Diagnostic, Result};
use crate::model::FixId;
use crate::model::features::Features;
use crate::model::lock::Pins;
use crate::model::verdict::Outcome;
use crate::ops::verify::BuildOptions;
use crate::ops::workspace::Workspace;
use crate::project::{Files, Project, StoredEntry};
use crate::stack::Item;
use crate::stack::carry::Decisions;
use crate::sys::sealed::{self, Loaded};
use crate::tree::{Change, Delta, Digest, Entry, TreePath, Version};
use crate::worktree::View;

pub const SESSION: &str = ".fixstack/state/session";

#[derive(Serialize, Deserialize)]
pub struct Goal {
    pub old: Pins,
    pub new: Pins,
    pub features: Features,
    pub verify: Option<BuildOptions>,
    /// Set when a `capture` restacks, and no pin moves.
    pub amended: Option<Amended>,
}

#[derive(Serialize, Deserialize)]
pub struct Amended {
    pub id: FixId,
    /// What the tree showed when the user edited it.
    pub view: View,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct StoredChange {
    pub path: TreePath,
    pub before: Option<StoredEntry>,
    pub after: Option<StoredEntry>,
}

/// A fix, or one file of a layer.
pub type Subject = (Item, Option<TreePath>);

/// What the user made of a subject.
#[derive(Serialize, Deserialize)]
pub struct Decision {
    /// Of the fix's patch. If the record is edited afterwards, the record counts.
    pub patch: Digest,
    pub changes: Vec<StoredChange>,
}

/// A file in the tree that the user may edit to settle an item.
#[derive(Clone, Serialize, Deserialize)]
pub struct Open {
    pub item: Item,
    pub path: TreePath,
    pub origin: TreePath,
    pub before: Option<StoredEntry>,
    pub shown: Option<Version>,
    pub sides: Option<[Option<StoredEntry>; 2]>,
}

#[derive(Serialize, Deserialize)]
pub struct Session {
    #[serde(with = "as_json")]
    pub goal: Goal,
    /// The project when the bump began: the user may edit records to fit the new pin.
    before: BTreeMap<String, StoredEntry>,
    pub decided: BTreeMap<Subject, Decision>,
    pub reviewed: BTreeSet<FixId>,
    /// With the digest that each fix's patch had.
    pub waiting: Vec<(Item, Outcome, Digest)>,
    pub open: Vec<Open>,
    /// Edits that are safe in here, and that the tree may still take for hand edits.
    pub to_adopt: Vec<(TreePath, Option<StoredEntry>)>,
    /// What the user had edited when `capture` began.
    pub captured: Vec<(TreePath, Option<StoredEntry>)>,
    #[serde(skip)]
    pub is_saved: bool,
}

impl Session {
    pub fn new(project: &Project, goal: Goal) -> Self {
        let (waiting, open, to_adopt, captured) = Default::default();
        Self {
            goal,
            before: project.files.snapshot(),
            decided: BTreeMap::new(),
            reviewed: BTreeSet::new(),
            waiting,
            open,
            to_adopt,
            captured,
            is_saved: false,
        }
    }

    pub fn load(root: &Path) -> Result<Option<Self>> {
        match sealed::load::<Self>(&root.join(SESSION)) {
            Loaded::Missing => Ok(None),
            Loaded::Intact(session, _) => Ok(Some(Self { is_saved: true, ..session })),
            Loaded::Damaged => Err(Diagnostic::finding("the state of the stopped bump is damaged")
                .in_file(SESSION)
                .help("run `fixstack bump --abort`, which keeps a copy of your edits, and bump again")),
        }
    }

    pub fn save(&mut self, root: &Path) -> Result<()> {
        sealed::save(&root.join(SESSION), self)?;
        self.is_saved = true;
        Ok(())
    }

    /// None if it is the project as it is now.
    pub fn old_project(&self, root: &Path) -> Result<Option<Project>> {
        self.is_saved
            .then(|| Project::load(Files::from_snapshot(root, &self.before)))
            .transpose()
    }

    pub fn decide(&mut self, project: &Project, id: FixId, delta: &Delta) -> Result<()> {
        let store = |change: &Change| {
            Ok(StoredChange {
                path: change.path.clone(),
                before: StoredEntry::new(change.before.as_ref())?,
                after: StoredEntry::new(change.after.as_ref())?,
            })
        };
        let decision = Decision {
            patch: project.fix(id)?.patch_digest.clone(),
            changes: delta.iter().map(store).collect::<Result<_>>()?,
        };
        self.decided.insert((Item::Fix(id), None), decision);
        Ok(())
    }

    pub fn decisions(&self, project: &Project) -> Decisions {
        let mut decisions = Decisions {
            reviewed: self.reviewed.clone(),
            ..Decisions::default()
        };
        for ((item, path), decision) in &self.decided {
            let entry = |stored: &Option<StoredEntry>| stored.as_ref().map(StoredEntry::entry);
            let delta = decision
                .changes
                .iter()
                .map(|change| Change {
                    path: change.path.clone(),
                    before: entry(&change.before),
                    after: entry(&change.after),
                })
                .collect();
            match (item, path) {
                (Item::Layer(name), Some(path)) => drop(
                    decisions
                        .layers
                        .entry(name.clone())
                        .or_default()
                        .insert(path.clone(), delta),
                ),
                (Item::Fix(id), _)
                    if project
                        .fix(*id)
                        .is_ok_and(|fix| fix.patch_digest == decision.patch) =>
                {
                    drop(decisions.fixes.insert(*id, delta))
                }
                _ => {}
            }
        }
        decisions
    }

    pub fn captured_edits(&self) -> Vec<(TreePath, Option<Entry>)> {
        self.captured
            .iter()
            .map(|(path, stored)| (path.clone(), stored.as_ref().map(StoredEntry::entry)))
            .collect()
    }

    /// Resolutions are work too, so dropping the bump keeps a copy of them.
    pub fn rescue_decisions(&self, work: &Path) -> Result<Option<Diagnostic>> {
        let is_captured = |item: &Item| {
            self.goal
                .amended
                .as_ref()
                .is_some_and(|amended| *item == Item::Fix(amended.id))
        };
        let changes = self
            .decided
            .iter()
            .filter(|((item, _), _)| !is_captured(item))
            .flat_map(|(_, decision)| &decision.changes);
        let files: BTreeMap<String, Entry> = changes
            .filter_map(|change| Some((change.path.to_string(), change.after.as_ref()?.entry())))
            .collect();
        crate::project::rescue::rescue(work, &files.into_iter().collect::<Vec<_>>())
    }
}

/// What a stopped bump waits for, if one has stopped.
pub fn waiting(workspace: &Workspace<'_>) -> Result<Option<Vec<String>>> {
    let describe = |session: Session| {
        let line = |(item, outcome, _): &(Item, Outcome, Digest)| {
            let files: Vec<&str> = session
                .open
                .iter()
                .filter(|open| open.item == *item)
                .map(|open| open.path.as_str())
                .collect();
            format!("{item}: {outcome} {}", files.join(", "))
                .trim_end()
                .to_owned()
        };
        session.waiting.iter().map(line).collect()
    };
    Ok(Session::load(workspace.root())?.map(describe))
}

/// The lock's types leave out empty fields, which the state files' format cannot.
mod as_json {
    use serde::de::{DeserializeOwned, Error as _};
    use serde::ser::Error as _;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(
        value: &impl Serialize,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&serde_json::to_string(value).map_err(S::Error::custom)?)
    }

    pub fn deserialize<'de, D: Deserializer<'de>, T: DeserializeOwned>(
        deserializer: D,
    ) -> Result<T, D::Error> {
        serde_json::from_str(&String::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}
