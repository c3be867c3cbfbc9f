//! What a person reads: each command's output, errors and exit code, as inline snapshots.
//!
//! After changing a message on purpose, update them with `cargo insta test --accept`.

mod apply;
mod authoring;
mod bump;
mod export;
mod import;
mod init;
mod read;
mod records;
mod render;
mod status;
mod tags;
mod undo;
mod usage;
mod verify;
