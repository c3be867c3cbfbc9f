//! Records what an object file was made from, to tell whether it is up to date.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::build_folder::BuildFolder;
use crate::sys::fs::Stat;
use crate::tree::{BlobId, Digest};

#[derive(Serialize, Deserialize)]
pub struct Stamp {
    /// A digest of the compiler and its flags.
    command: Digest,
    object: Option<Stat>,
    inputs: Vec<Input>,
}

impl Stamp {
    /// The stamp of an object that was just compiled. `make_rule` is the compiler's depfile.
    pub fn new(folder: &BuildFolder<'_>, command: Digest, object: &Path, make_rule: &str) -> Self {
        let mut inputs = Vec::new();
        for name in prerequisites(make_rule) {
            let path = folder.tree().join(name);
            let version = InputVersion::of(&path, folder.setup.root);
            inputs.push(Input { path, version });
        }
        Self {
            command,
            object: Stat::of(object),
            inputs,
        }
    }

    pub fn is_current(&self, folder: &BuildFolder<'_>, command: &Digest, object: &Path) -> bool {
        let is_unchanged =
            |input: &Input| input.version == InputVersion::of(&input.path, folder.setup.root);
        self.command == *command
            && self.object == Stat::of(object)
            && self.inputs.iter().all(is_unchanged)
    }
}

/// A file that the compiler read.
#[derive(Serialize, Deserialize)]
struct Input {
    path: PathBuf,
    version: InputVersion,
}

#[derive(PartialEq, Serialize, Deserialize)]
enum InputVersion {
    /// The project's files go by content: their times say nothing once a fix has gone out and
    /// come back.
    Content(Option<BlobId>),
    System(Option<Stat>),
}

impl InputVersion {
    fn of(path: &Path, project_root: &Path) -> Self {
        if path.starts_with(project_root) {
            Self::Content(std::fs::read(path).ok().map(|bytes| BlobId::of(&bytes)))
        } else {
            Self::System(Stat::of_target(path))
        }
    }
}

/// The files that a compiler's make rule names.
fn prerequisites(rule: &str) -> Vec<String> {
    // A NUL stands in for each escaped space while the rule is split into words.
    let unescaped = rule
        .replace("\\\n", " ")
        .replace("\\ ", "\0")
        .replace("\\#", "#")
        .replace("$$", "$");
    unescaped
        .split_whitespace()
        .filter(|word| !word.ends_with(':'))
        .map(|word| word.replace('\0', " "))
        .collect()
}
