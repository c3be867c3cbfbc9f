//! What a rebase is to achieve.
//!
//! A stopped rebase keeps its intent, and not the result, so records may be edited meanwhile.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize, Serializer};

use super::picked::PickedFix;
use crate::diagnostic::count;
use crate::engine::records::placing::Beside;
use crate::model::features::Features;
use crate::model::manifest::Manifest;
use crate::model::pins::{Pins, SourceKind};
use crate::model::{CommitId, FixId};
use crate::project::Project;
use crate::stack::lines::hunks::DeltaLine;
use crate::verify::build_options::BuildOptions;
use crate::worktree::View;

#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    pub old: Pins,
    /// Only a bump has other pins here than the old ones.
    #[serde(serialize_with = "with_written_target")]
    pub new: Pins,
    pub features: Features,
    pub intent: Intent,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Intent {
    Bump {
        /// How to build, if the stack must be verified before the pins move.
        verify: Option<BumpTrial>,
        /// Whether the old pins cannot be had, so that the records are applied as they are written.
        is_without_old_pin: bool,
    },
    Capture {
        id: FixId,
        /// What the tree showed when the user edited it.
        view: View,
    },
    Pick(Vec<PickedFix>),
    /// Like a pick, but a commit that changes nothing still gets a record.
    Import {
        /// What the log calls the import.
        name: String,
        picks: Vec<PickedFix>,
    },
    Reorder {
        id: FixId,
        place: Beside,
    },
    Drop(FixId),
    Retire {
        ids: Vec<FixId>,
        reason: String,
    },
    Restore(FixId),
    Fold {
        from: FixId,
        into: FixId,
    },
    Move {
        from: FixId,
        to: FixId,
        lines: BTreeSet<DeltaLine>,
        /// Whether `from` goes, since it was only there to hold these hunks.
        removes_giver: bool,
        /// The hunks as the user named them, for the log.
        named: String,
        /// How many hunks or lines those are, in words.
        amount: String,
    },
    Renumber(Vec<Renumbered>),
    /// Puts an upstream commit back into the fixes that undo it.
    PutBack {
        commit: CommitId,
        subject: String,
        fixes: Vec<FixId>,
    },
}

/// How a bump is verified before its pins move.
#[derive(Clone, Serialize, Deserialize)]
pub struct BumpTrial {
    #[serde(flatten)]
    pub building: BuildOptions,
    /// Whether the results go into the evidence.
    #[serde(default)]
    pub records: bool,
    /// Whether the proofs use the tree and the build that were just verified.
    #[serde(default)]
    pub is_in_place: bool,
}

/// A record that gets another number.
#[derive(Clone, Serialize, Deserialize)]
pub struct Renumbered {
    pub file: String,
    pub slug: String,
    pub from: FixId,
    pub to: FixId,
    /// Whether another record has its old number too. The project loads only without this one.
    pub is_duplicate: bool,
}

/// The command that a rebase belongs to.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RebaseKind {
    Bump,
    Capture,
    Pick,
    Import,
    Reorder,
    Drop,
    Retire,
    Restore,
    Fold,
    Move,
    Renumber,
    Audit,
}

impl RebaseKind {
    /// The command as the subject of a sentence, such as "a bump".
    pub fn with_article(self) -> String {
        match self {
            Self::Import | Self::Audit => format!("an {self}"),
            _ => format!("a {self}"),
        }
    }

    /// Whether the command is about the records alone. It then leaves the tree the part of the
    /// stack and the features that it has, writes no tree where there is none, and asks for no
    /// review, since no new code from upstream is involved.
    pub fn only_edits_records(self) -> bool {
        matches!(
            self,
            Self::Import | Self::Retire | Self::Fold | Self::Move | Self::Renumber | Self::Audit
        )
    }
}

impl Intent {
    pub fn command(&self) -> RebaseKind {
        match self {
            Self::Bump { .. } => RebaseKind::Bump,
            Self::Capture { .. } => RebaseKind::Capture,
            Self::Pick(_) => RebaseKind::Pick,
            Self::Import { .. } => RebaseKind::Import,
            Self::Reorder { .. } => RebaseKind::Reorder,
            Self::Drop(_) => RebaseKind::Drop,
            Self::Retire { .. } => RebaseKind::Retire,
            Self::Restore(_) => RebaseKind::Restore,
            Self::Fold { .. } => RebaseKind::Fold,
            Self::Move { .. } => RebaseKind::Move,
            Self::Renumber(_) => RebaseKind::Renumber,
            Self::PutBack { .. } => RebaseKind::Audit,
        }
    }

    pub fn picks(&self) -> &[PickedFix] {
        match self {
            Self::Pick(picks) | Self::Import { picks, .. } => picks,
            _ => &[],
        }
    }

    pub fn renumbered(&self) -> &[Renumbered] {
        match self {
            Self::Renumber(moves) => moves,
            _ => &[],
        }
    }

    /// The fixes whose change the command itself decides. One that is left with nothing to change
    /// keeps its record, with an empty patch, and is not retired.
    pub fn amended(&self) -> Vec<FixId> {
        match self {
            Self::Capture { id, .. } => vec![*id],
            Self::Fold { from, into: to } | Self::Move { from, to, .. } => vec![*from, *to],
            Self::PutBack { fixes, .. } => fixes.clone(),
            // A patch in place is the host's own file, which retirement keeps.
            Self::Import { picks, .. } => {
                let copied = picks.iter().filter(|picked| picked.in_place.is_none());
                copied.map(|picked| picked.id()).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The intent in a line, for the log. `project` is the one that it begins with.
    pub fn description(&self, project: &Project) -> String {
        match self {
            Self::Bump { .. } => "bump".to_owned(),
            Self::Capture { id, .. } => format!("capture into fix {id}"),
            Self::Pick(picks) => {
                let noun = if picks.len() == 1 { "fix" } else { "fixes" };
                format!("pick {noun} {}", picks.iter().map(PickedFix::id).join(", "))
            }
            Self::Import { name, picks } => {
                format!("import {name}: {}", count(picks.len(), "record"))
            }
            Self::Reorder { id, place } => format!("reorder fix {id} {place}"),
            Self::Drop(id) => format!("drop fix {id}"),
            Self::Retire { ids, .. } => {
                format!(
                    "retire {}",
                    ids.iter().map(|id| project.name_of(*id)).join(", ")
                )
            }
            Self::Restore(id) => format!("restore fix {id}"),
            Self::Fold { from, into } => format!("fold fix {from} into fix {into}"),
            Self::Move {
                from, to, named, ..
            } => format!("move {named} from fix {from} to fix {to}"),
            Self::Renumber(moves) => {
                let one = |it: &Renumbered| format!("fix {} ({}) to {}", it.from, it.slug, it.to);
                format!("renumber {}", moves.iter().map(one).join(", "))
            }
            Self::PutBack { commit, .. } => format!("restore {}", commit.short()),
        }
    }
}

impl Request {
    /// A request that moves no pin.
    pub fn on_pins(pins: Pins, features: &Features, intent: Intent) -> Self {
        Self {
            old: pins.clone(),
            new: pins,
            features: features.clone(),
            intent,
        }
    }

    /// Gives the stored pins the logins and folders of the manifest that the rebase began with.
    pub(super) fn take_access_from(&mut self, manifest: &Manifest) {
        let target = self.new.source.location.clone();
        self.old.take_access_from(manifest);
        self.new.take_access_from(manifest);
        if self.new.source.kind != SourceKind::Git {
            self.new.source.location = target;
        }
    }

    pub fn command(&self) -> RebaseKind {
        self.intent.command()
    }

    /// The pins on which the old stack is worked out. The new ones stand in for any that are lost.
    pub(super) fn starting_pins(&self) -> &Pins {
        if self.is_without_old_pin() {
            &self.new
        } else {
            &self.old
        }
    }

    pub fn is_without_old_pin(&self) -> bool {
        matches!(self.intent, Intent::Bump { is_without_old_pin, .. } if is_without_old_pin)
    }

    /// How to build, if the stack must be verified before the pins move.
    pub fn verify(&self) -> Option<&BumpTrial> {
        match &self.intent {
            Intent::Bump { verify, .. } => verify.as_ref(),
            _ => None,
        }
    }

    /// The fix that a capture writes to.
    pub fn captured_id(&self) -> Option<FixId> {
        match self.intent {
            Intent::Capture { id, .. } => Some(id),
            _ => None,
        }
    }

    /// The request in a line, for the log. `project` is the one that it begins with.
    pub(super) fn description(&self, project: &Project) -> String {
        if self.command() != RebaseKind::Bump {
            return self.intent.description(project);
        }

        let mut moves = Vec::new();
        if self.old.source != self.new.source {
            let [from, to] = [&self.old, &self.new].map(|pins| pins.source.label());
            let keys = self.old.source.shape.differing_keys(&self.new.source.shape);
            moves.push(match keys.first() {
                Some(key) if from == to => format!("source to its new `{key}`"),
                _ => format!("source from {from} to {to}"),
            });
        }
        for layer in &self.new.layers {
            if let Some(old) = self.old.layer(&layer.name)
                && old.commit != layer.commit
            {
                let name = &layer.name;
                moves.push(format!(
                    "layer {name} from {} to {}",
                    old.label(),
                    layer.label()
                ));
            }
        }

        if moves.is_empty() {
            return "bump to the same pins".to_owned();
        }
        format!("bump {}", moves.join(", and "))
    }
}

/// Stores the new pins with the location of an archive or a folder as it was written. The manifest
/// is to get that once the bump is finished, and until then no other file has it.
fn with_written_target<S: Serializer>(pins: &Pins, serializer: S) -> Result<S::Ok, S::Error> {
    let mut stored = serde_json::json!(pins);
    if pins.source.kind != SourceKind::Git {
        stored["source"]["location"] = pins.source.location.as_written().into();
    }
    stored.serialize(serializer)
}
