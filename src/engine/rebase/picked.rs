//! A fix that a pick is to add. Its files are written only when the pick finishes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Diagnostic, Place, Result};
use crate::engine::records::draft::NewFixFiles;
use crate::engine::records::schema;
use crate::history::patch_base::BaseSearch;
use crate::model::in_place::InPlaceFolder;
use crate::model::yaml::Document;
use crate::model::{CommitId, FixId, Location};
use crate::patch::unified::Strictness;
use crate::project::{Changes, Project};
use crate::tree::Tree;
use crate::tree::TreePath;

#[derive(Clone, Serialize, Deserialize)]
pub struct PickedFix {
    pub files: NewFixFiles,
    pub from: PickedFrom,
    /// Whether the files replace those of a fix that the project has.
    #[serde(default)]
    pub is_refresh: bool,
    /// The folder of its patch, if that stays where another build reads it.
    #[serde(default)]
    pub in_place: Option<InPlaceFolder>,
}

/// What tells the tree that a picked change was made on.
#[derive(Clone, Serialize, Deserialize)]
pub enum PickedFrom {
    Commits {
        #[serde(serialize_with = "without_secrets")]
        location: Location,
        /// The commit before the change. A repository's first commit has none.
        parent: Option<CommitId>,
        /// For each of upstream's files whose change goes to a port of it, that port.
        #[serde(default)]
        twins: BTreeMap<TreePath, TreePath>,
    },
    File {
        name: String,
        /// The lines of the file above this patch, as in a mailbox.
        lines_above: usize,
    },
}

impl PickedFix {
    pub fn id(&self) -> FixId {
        self.files.id
    }

    /// Points a problem at the file that the user has, since ours is not written yet.
    pub fn relocate(&self, problem: Diagnostic) -> Diagnostic {
        let Some(place) = problem.place.clone() else {
            return problem;
        };
        match &self.from {
            PickedFrom::File { name, lines_above } if place.file == self.files.patch_file => {
                problem.at(Place {
                    file: name.clone(),
                    line: place.line.map(|line| line + lines_above),
                    ..place
                })
            }
            _ if place.file == self.files.patch_file || place.file == self.files.record_file => {
                problem.without_place()
            }
            _ => problem,
        }
    }
}

/// The records and patches, which must not replace any that the project has.
pub(super) fn files(project: &Project, picks: &[PickedFix]) -> Result<Changes> {
    let mut changes = schema::files();
    for picked in picks {
        if picked.is_refresh {
            changes.extend(picked.files.changes());
            continue;
        }
        if let Ok(holder) = project.fix(picked.id()) {
            let message = format!("{holder} has taken the number of a fix that is being picked");
            return Err(Diagnostic::finding(message).in_file(&holder.document.file));
        }
        if picked.in_place.is_none() && project.files.exists(&picked.files.patch_file) {
            let message = "this file has taken the name of a patch that is being picked";
            return Err(Diagnostic::finding(message).in_file(&picked.files.patch_file));
        }
        changes.extend(picked.files.changes());
    }
    if let Some(folder) = picks.iter().find_map(|picked| picked.in_place.as_ref()) {
        changes.save(&with_folder(project, folder)?);
    }
    Ok(changes)
}

/// The manifest with this folder under `in-place`.
fn with_folder(project: &Project, folder: &InPlaceFolder) -> Result<Document> {
    let mut folders = project.manifest.in_place.clone();
    match folders.iter_mut().find(|it| it.file("") == folder.file("")) {
        Some(known) if known.names == folder.names => return Ok(project.document.clone()),
        Some(known) => known.names = folder.names.clone(),
        None => folders.push(folder.clone()),
    }
    let mut manifest = project.document.clone();
    let value = serde_yaml::to_value(folders).unwrap_or_default();
    manifest.set("in-place", value)?;
    Ok(manifest)
}

/// Takes back the files of the picked fixes that have come to change nothing.
pub(super) fn without_empty(picks: &[PickedFix], is_emptied: impl Fn(FixId) -> bool) -> Changes {
    let mut changes = Changes::default();
    for picked in picks
        .iter()
        .filter(|it| !it.is_refresh && is_emptied(it.id()))
    {
        changes.remove(&picked.files.record_file);
        changes.remove(&picked.files.patch_file);
    }
    changes
}

/// For each picked fix, the tree that it was written for. `project` has the picked fixes.
pub(super) fn bases(
    search: &BaseSearch<'_>,
    project: &Project,
    picks: &[PickedFix],
) -> Result<BTreeMap<FixId, Tree>> {
    let mut bases = BTreeMap::new();
    // Each patch of a series is written for what the one before it left.
    let mut latest = search.stack.tree.clone();

    let mut last_parent = None;
    for picked in picks {
        let Some(patch) = project.fix(picked.id())?.only_diff() else {
            continue;
        };
        let base = match &picked.from {
            PickedFrom::Commits { parent: None, .. } => Tree::default(),
            PickedFrom::Commits {
                location,
                parent: Some(parent),
                twins,
            } => {
                let home = search.view.home_of(location, parent)?;
                let found = home.tree_before(parent, last_parent.as_ref())?;
                let mut tree = last_parent.insert(found).tree.clone();
                for (origin, twin) in twins {
                    tree.set(twin.clone(), tree.get(origin).cloned());
                }
                tree
            }
            PickedFrom::File { .. } => {
                let base = search.base_of(patch, &latest)?;
                let result = patch.apply(&base, Strictness::Strict);
                if let Ok(applied) = result.map_err(|error| picked.relocate(error))? {
                    latest = base.with(&applied.delta);
                }
                base
            }
        };
        bases.insert(picked.id(), base);
    }
    Ok(bases)
}

/// The commits are in the cache by now, so only a folder of this machine is needed in full.
fn without_secrets<S: serde::Serializer>(
    location: &Location,
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    serializer.serialize_str(location.local_path().unwrap_or(location.public()))
}
