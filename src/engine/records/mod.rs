//! Edits of the records as files: new ones, their order, their numbers and their removal.
//!
//! A record is the user's text, with their comments and layout, so it is edited and never written anew. Each
//! module here returns `Changes`, which a plan or a rebase then checks against the stack and stores.

pub mod draft;
pub mod hunk_choice;
pub mod patch_notes;
pub mod placing;
pub mod record_files;
pub mod removal;
pub mod schema;
