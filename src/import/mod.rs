//! Makes records of changes that come in other forms.

pub mod attribute;
pub mod authors;
pub mod mentions;
pub mod pieces;
pub mod provenance;
