//! What a bisection searches: points that follow one another, each with a tree.

use std::fmt;
use std::sync::Arc;

use crate::diagnostic::Result;
use crate::model::commit::Commit;
use crate::model::fix::Fix;
use crate::tree::Tree;

/// The points are numbered from 0. Each comes after its parents, the first is an ancestor of all
/// others, and the last is a descendant of all others.
pub trait BisectHistory {
    fn points(&self) -> &[BisectPoint];

    /// For each point, those that it directly follows.
    fn parents(&self) -> Vec<Vec<usize>>;

    /// The point that is the project as it stands. It is one of the two ends.
    fn home(&self) -> usize;

    fn tree(&self, point: usize) -> Result<PointTree>;
}

pub enum BisectPoint {
    /// The source, without layers and fixes.
    BarePin,
    Layer(String),
    Fix(Arc<Fix>),
    /// The locked commit, with the whole stack.
    Pin(Commit),
    /// The last commit that the pin shares with a revision that does not descend from it.
    MergeBase(Commit),
    Commit(Commit),
}

pub enum PointTree {
    Ready {
        tree: Tree,
        /// What has become of the stack there, if that may bear on the result.
        notes: Vec<String>,
    },
    /// The point has no tree, for this reason.
    Conflict(String),
}

impl BisectPoint {
    pub fn commit(&self) -> Option<&Commit> {
        match self {
            Self::Pin(commit) | Self::MergeBase(commit) | Self::Commit(commit) => Some(commit),
            Self::BarePin | Self::Layer(_) | Self::Fix(_) => None,
        }
    }

    /// A word for the names of its logs.
    pub fn label(&self) -> String {
        match self {
            Self::BarePin | Self::Pin(_) => "pin".to_owned(),
            Self::Layer(name) => format!("layer-{name}"),
            Self::Fix(fix) => format!("fix-{}", fix.id),
            Self::MergeBase(commit) | Self::Commit(commit) => commit.id.short().to_owned(),
        }
    }
}

impl fmt::Display for BisectPoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BarePin => f.write_str("the bare pin"),
            Self::Layer(name) => write!(f, "layer {name}"),
            Self::Fix(fix) => write!(f, "{fix}"),
            Self::Pin(commit) => write!(f, "the pin {}", commit.id.short()),
            Self::MergeBase(commit) => write!(f, "the merge base {}", commit.id.short()),
            Self::Commit(commit) => write!(f, "{} ({})", commit.id.short(), commit.subject),
        }
    }
}
