//! Finishes what `git merge` began, where both branches have changed the project.
//!
//! Two branches may each have taken the next number, or one may have moved the pin beneath the other's new
//! fix. [`settle`] is the entry point. It renumbers, and carries each fix from the tree of its own branch:
//!
//! ```text
//! if let Some(settled) = branches::settle(&workspace)? { /* settled.run is a rebase's */ }
//! ```

mod fix_version;
mod leftovers;
mod merged_commits;
mod numbers;
mod patches;
mod records;
mod revivals;
mod settle;
mod three_way;
mod twins;

pub use self::settle::{Settled, settle};
