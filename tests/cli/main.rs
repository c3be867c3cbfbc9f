//! Tests of the built program, in one binary.

mod apply;
mod architecture;
mod authoring;
mod build_script;
mod bump;
mod bump_layers;
mod bump_property;
mod bump_traps;
mod docs;
mod export;
mod faults;
mod import;
mod input;
mod messages;
mod proof;
mod real_mlx;
mod release;
mod sources;
mod stopped_by_release;
mod support;
mod verify;
