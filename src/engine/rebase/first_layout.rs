//! Reads a paused rebase from a state file of the first layout.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::goal::{Amended, Goal};
use super::state::{Progress, State, as_json};
use crate::engine::build_options::BuildOptions;
use crate::engine::stored::StoredFile;
use crate::engine::tree_state::TreeState;
use crate::model::FixId;
use crate::model::features::Features;
use crate::model::lock::Pins;
use crate::tree::FileContent;
use crate::worktree::{FirstView, View};

#[derive(Deserialize)]
pub(super) struct FirstState {
    #[serde(with = "as_json")]
    goal: FirstGoal,
    snapshot: BTreeMap<String, FileContent>,
    progress: Progress,
    /// The edits that a capture took from the tree.
    captured: Vec<StoredFile>,
}

#[derive(Deserialize)]
struct FirstGoal {
    old: Pins,
    new: Pins,
    features: Features,
    verify: Option<BuildOptions>,
    amended: Option<FirstAmended>,
}

#[derive(Deserialize)]
struct FirstAmended {
    id: FixId,
    view: FirstView,
}

impl From<FirstState> for State {
    fn from(first: FirstState) -> Self {
        let goal = Goal {
            old: first.goal.old,
            new: first.goal.new,
            features: first.goal.features,
            verify: first.goal.verify,
            amended: first.goal.amended.map(|amended| Amended {
                id: amended.id,
                view: amended.view.into(),
            }),
        };

        let mut tree_before = TreeState::default();
        tree_before.taken = first.captured;
        tree_before.view = match &goal.amended {
            Some(amended) => amended.view.clone(),
            None => View::whole(&goal.features),
        };

        Self {
            goal,
            snapshot: first.snapshot,
            progress: first.progress,
            tree_before,
            last_operation: 0,
            has_owner: false,
        }
    }
}
