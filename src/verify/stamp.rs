//! Records what an object file was made from, to tell whether it is up to date.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::build_folder::BuildFolder;
use super::include_search::{self, IncludeSearch};
use crate::sys::fs::Stat;
use crate::tree::{BlobId, Digest};

/// All that decides a unit's object, apart from the files that it reads.
pub struct Invocation {
    /// A digest of the compiler, its flags and its variables.
    pub digest: Digest,
    pub search: IncludeSearch,
}

#[derive(Serialize, Deserialize)]
pub struct Stamp {
    invocation: Digest,
    object: Option<Stat>,
    inputs: Vec<CompilerInput>,
    /// The names that the project's inputs ask for with `__has_include`.
    probed_names: Vec<PathBuf>,
    /// A digest of the files that an `#include` could have found. A new one may hide an input.
    candidates: Digest,
}

impl Stamp {
    /// The stamp of an object that was just compiled. `make_rule` is the compiler's depfile.
    pub fn new(
        folder: &BuildFolder<'_>,
        invocation: &Invocation,
        object: &Path,
        make_rule: &str,
    ) -> Self {
        let root = folder.setup.root;
        let mut inputs = Vec::new();
        let mut probed_names = Vec::new();
        for name in prerequisites(make_rule) {
            let mut paths = vec![folder.tree().join(name)];
            if paths[0].starts_with(root) {
                probed_names.extend(include_search::probed_names(&paths[0]));
                let embedded = include_search::embedded_names(&paths[0]).into_iter();
                paths.extend(embedded.map(|name| folder.tree().join(name)));
            }
            for path in paths {
                let version = InputVersion::of(&path, root);
                inputs.push(CompilerInput { path, version });
            }
        }

        Self {
            invocation: invocation.digest.clone(),
            object: Stat::of(object),
            candidates: candidates(invocation, &inputs, &probed_names),
            inputs,
            probed_names,
        }
    }

    pub fn is_current(
        &self,
        folder: &BuildFolder<'_>,
        invocation: &Invocation,
        object: &Path,
    ) -> bool {
        let is_unchanged = |input: &CompilerInput| {
            input.version == InputVersion::of(&input.path, folder.setup.root)
        };
        self.invocation == invocation.digest
            && self.object == Stat::of(object)
            && self.inputs.iter().all(is_unchanged)
            && self.candidates == candidates(invocation, &self.inputs, &self.probed_names)
    }
}

fn candidates(
    invocation: &Invocation,
    inputs: &[CompilerInput],
    probed_names: &[PathBuf],
) -> Digest {
    let read: Vec<&Path> = inputs.iter().map(|input| input.path.as_path()).collect();
    invocation.search.candidates(&read, probed_names)
}

/// A file that the compiler read.
#[derive(Serialize, Deserialize)]
struct CompilerInput {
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
