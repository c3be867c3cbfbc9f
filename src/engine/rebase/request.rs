//! What a rebase is to achieve.

use serde::{Deserialize, Serialize, Serializer};

use super::surgery::Surgery;
use crate::model::FixId;
use crate::model::features::Features;
use crate::model::manifest::Manifest;
use crate::model::pins::{Pins, SourceKind};
use crate::verify::build_options::BuildOptions;
use crate::worktree::View;

#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    pub old: Pins,
    #[serde(serialize_with = "with_written_target")]
    pub new: Pins,
    pub features: Features,
    /// How to build, if the stack must be verified before the pins move.
    pub verify: Option<BuildOptions>,
    /// The fix that a capture writes to. No pin moves then.
    pub amended: Option<Amended>,
    /// The change that is made to the stack. No pin moves then either.
    #[serde(default)]
    pub surgery: Option<Surgery>,
    /// Whether the old pins cannot be had, so that the records are applied as they are written.
    #[serde(default)]
    pub is_without_old_pin: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Amended {
    pub id: FixId,
    /// What the tree showed when the user edited it.
    pub view: View,
}

/// The command that a rebase belongs to.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RebaseKind {
    Bump,
    Capture,
    Pick,
    Reorder,
    Drop,
    Restore,
}

impl Request {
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
        match self.surgery {
            Some(Surgery::Pick(_)) => RebaseKind::Pick,
            Some(Surgery::Reorder { .. }) => RebaseKind::Reorder,
            Some(Surgery::Drop(_)) => RebaseKind::Drop,
            Some(Surgery::Restore(_)) => RebaseKind::Restore,
            None if self.amended.is_some() => RebaseKind::Capture,
            None => RebaseKind::Bump,
        }
    }

    /// The pins on which the old stack is worked out. The new ones stand in for any that are lost.
    pub(super) fn starting_pins(&self) -> &Pins {
        if self.is_without_old_pin {
            &self.new
        } else {
            &self.old
        }
    }

    pub fn amended_id(&self) -> Option<FixId> {
        self.amended.as_ref().map(|amended| amended.id)
    }

    /// The request in a line, for the log.
    pub(super) fn description(&self) -> String {
        if let Some(surgery) = &self.surgery {
            return surgery.description();
        }
        if let Some(id) = self.amended_id() {
            return format!("capture into fix {id}");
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
