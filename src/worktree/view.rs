//! Which part of the stack a work tree shows.

use serde::{Deserialize, Serialize};

use crate::model::FixId;
use crate::model::features::Features;
use crate::model::fix::Fix;
use crate::stack::Stack;
use crate::tree::Tree;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct View {
    pub features: Features,
    /// The last fix that the tree has, if the later ones are left out.
    pub upto: Option<FixId>,
    pub editing: Option<Editing>,
}

/// The fix that `capture` writes to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Editing {
    pub id: FixId,
    /// The fix's slug, since another branch may give its number to another fix. The first
    /// release stored none.
    pub slug: Option<String>,
}

impl View {
    /// The whole stack for these features.
    pub fn whole(features: &Features) -> Self {
        Self {
            features: features.clone(),
            ..Self::default()
        }
    }

    /// The tree that this view shows of a stack.
    pub fn tree_of(&self, stack: &Stack) -> Tree {
        match self.upto {
            Some(last) => stack.through(last),
            None => stack.tree.clone(),
        }
    }

    pub fn editing_id(&self) -> Option<FixId> {
        self.editing.as_ref().map(|editing| editing.id)
    }
}

impl Editing {
    pub fn of(fix: &Fix) -> Self {
        Self {
            id: fix.id,
            slug: Some(fix.slug.clone()),
        }
    }

    pub fn is(&self, fix: &Fix) -> bool {
        self.id == fix.id && self.slug.as_ref().is_none_or(|slug| *slug == fix.slug)
    }
}
