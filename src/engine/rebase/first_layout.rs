//! Reads a paused rebase from a state file of the first layout.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::request::{Amended, Request};
use super::state::{Progress, RebaseState, as_json};
use crate::engine::stored::StoredFile;
use crate::engine::tree_state::TreeState;
use crate::model::FixId;
use crate::model::features::Features;
use crate::model::pins::Pins;
use crate::tree::FileContent;
use crate::verify::build_options::BuildOptions;
use crate::worktree::{FirstView, View};

#[derive(Deserialize)]
pub(super) struct FirstState {
    #[serde(with = "as_json")]
    request: FirstRequest,
    snapshot: BTreeMap<String, FileContent>,
    progress: Progress,
    /// The edits that a capture took from the tree.
    captured: Vec<StoredFile>,
}

#[derive(Deserialize)]
struct FirstRequest {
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

impl From<FirstState> for RebaseState {
    fn from(first: FirstState) -> Self {
        let request = Request {
            old: first.request.old,
            new: first.request.new,
            features: first.request.features,
            verify: first.request.verify,
            amended: first.request.amended.map(|amended| Amended {
                id: amended.id,
                view: amended.view.into(),
            }),
            surgery: None,
            is_without_old_pin: false,
        };

        let mut tree_before = TreeState::default();
        tree_before.taken = first.captured;
        tree_before.view = match &request.amended {
            Some(amended) => amended.view.clone(),
            None => View::whole(&request.features),
        };

        Self {
            request,
            snapshot: first.snapshot,
            progress: first.progress,
            tree_before,
            last_operation: 0,
        }
    }
}
