//! Works out which patches a BitBake recipe applies, as far as the host's files tell.
//!
//! [`BitbakeRecipe::read`] goes through the recipe's statements in BitBake's order. What only a build
//! could decide, such as an override or Python code, stays with each patch as a doubt:
//!
//! ```text
//! let listing = BitbakeRecipe::read(project, folder, "../lib_1.0.bb")?.listing("0001-fix.patch");
//! ```

mod layers;
mod patches;
mod reader;
mod variables;

pub(super) use self::layers::is_part;
pub(super) use self::patches::BitbakeRecipe;
