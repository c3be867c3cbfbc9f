//! Names one layer or one fix of a stack.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::model::FixId;
use crate::model::verdict::Outcome;
use crate::tree::TreePath;

/// A layer by its name, or a fix by its number.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Item {
    Layer(String),
    Fix(FixId),
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Layer(name) => write!(f, "layer {name}"),
            Self::Fix(id) => write!(f, "fix {id}"),
        }
    }
}

/// What became of one item when its stack was carried.
pub struct ItemOutcome {
    pub item: Item,
    pub outcome: Outcome,
}

/// One of the files that an item changes.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ItemFile {
    pub item: Item,
    pub path: TreePath,
}

impl Item {
    /// What names the item on a command line.
    pub fn argument(&self) -> String {
        match self {
            Self::Layer(name) => name.clone(),
            Self::Fix(id) => id.to_string(),
        }
    }
}
