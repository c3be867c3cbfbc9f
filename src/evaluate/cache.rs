//! Remembers the last evaluation, so that an `apply` with nothing to do reads no record: if no
//! input has changed, neither has the tree. If some have, the other files need no new work.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::evaluator::Evaluation;
use crate::diagnostic::Result;
use crate::model::features::Features;
use crate::project::{Files, Input, LOCK, WORK};
use crate::stack::memory::StackMemory;
use crate::sys::fs::Stat;
use crate::sys::state::Layout;
use crate::tree::Digest;

const LAYOUT: Layout = Layout::new("fixstack cache 1");

/// What an evaluation came to.
#[derive(Serialize, Deserialize)]
pub struct Cached {
    pub features: Features,
    /// The digest of the tree.
    pub digest: Digest,
    /// Whatever the caller needs to describe the evaluation again.
    pub summary: String,
}

#[derive(Serialize, Deserialize)]
struct CacheFile {
    /// The state of our own executable, since another version may evaluate differently.
    program: Option<Stat>,
    inputs: Vec<Input>,
    /// The lock is known by its content: we may have written it a moment ago, too recently for
    /// its time to be trusted.
    lock_checksum: u32,
    result: Cached,
}

/// The last evaluation, if it was for these features and none of its inputs has changed.
pub fn look_up(root: &Path, features: &Features) -> Option<Cached> {
    let stored: CacheFile = LAYOUT.load(&path(root)).intact()?;
    let is_unchanged = |input: &Input| Stat::of_target(&root.join(&input.name)) == input.stat;

    let is_valid = stored.program == program()
        && stored.result.features == *features
        && stored.lock_checksum == lock_checksum(root)
        && stored.inputs.par_iter().with_min_len(256).all(is_unchanged);
    is_valid.then_some(stored.result)
}

/// Stores an evaluation of `files`, unless one of them changed too recently for its time to be
/// trusted. `started` is a moment before any of them was read.
pub fn store(files: &Files, started: SystemTime, result: impl FnOnce() -> Cached) -> Result<()> {
    let mut inputs = Vec::new();
    for input in files.inputs() {
        if input.name == LOCK {
            continue;
        }
        if input.stat.is_some_and(|stat| !stat.was_settled_at(started)) {
            return Ok(());
        }
        inputs.push(input);
    }

    let stored = CacheFile {
        program: program(),
        inputs,
        lock_checksum: lock_checksum(files.root()),
        result: result(),
    };
    LAYOUT.save(&path(files.root()), &stored)
}

#[derive(Serialize, Deserialize)]
struct MemoryFile {
    program: Option<Stat>,
    tree: Digest,
    memory: StackMemory,
}

/// What was remembered of the stack that gave this tree.
pub fn recall(root: &Path, tree: &Digest) -> Option<StackMemory> {
    let stored: MemoryFile = LAYOUT.load(&memory_path(root)).intact()?;
    (stored.program == program() && stored.tree == *tree).then_some(stored.memory)
}

pub fn remember(root: &Path, evaluation: &Evaluation) -> Result<()> {
    let stack = &evaluation.stack;
    let stored = MemoryFile {
        program: program(),
        tree: evaluation.digest.clone(),
        memory: StackMemory::new(&stack.base, &stack.steps, &stack.tree),
    };
    LAYOUT.save(&memory_path(root), &stored)
}

fn memory_path(root: &Path) -> PathBuf {
    root.join(WORK).join("state/stack")
}

fn path(root: &Path) -> PathBuf {
    root.join(WORK).join("state/memo")
}

fn program() -> Option<Stat> {
    Stat::of(&std::env::current_exe().ok()?)
}

fn lock_checksum(root: &Path) -> u32 {
    crc32fast::hash(&std::fs::read(root.join(LOCK)).unwrap_or_default())
}
