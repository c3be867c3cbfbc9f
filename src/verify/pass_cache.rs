//! Remembers the passes of `cc` tests. One stands for another run only if the program is the same,
//! and can see nothing that has changed.

use std::collections::BTreeSet;
use std::env;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::build_folder::BuildFolder;
use super::closed_program;
use super::ending::Ending;
use super::test_job::TestJob;
use super::test_run::TestRun;
use crate::diagnostic::Result;
use crate::model::verdict::Verdict;
use crate::sys::state::Layout;
use crate::tree::{Digest, Hasher};

const LAYOUT: Layout = Layout::new("fixstack passes 1");

/// The cache starts afresh when it holds more passes than this.
const MOST_PASSES: usize = 20_000;

/// The variables that differ from shell to shell and mean nothing to a test.
const VOLATILE_VARIABLES: [&str; 6] = ["_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES"];

/// What a run of tests does with the cache of passes.
#[derive(Clone, Copy)]
pub enum Reuse<'a> {
    /// The cache is neither read nor written, as befits a tree that is not the project's.
    Never,
    /// Earlier passes on the tree with this digest stand in for runs, and new ones are remembered.
    OnTree(&'a Digest),
}

pub struct PassCache {
    file: PathBuf,
    passes: BTreeSet<Digest>,
    /// A digest of the tree, the features and the environment.
    surroundings: Digest,
}

impl PassCache {
    /// Loads the folder's cache, unless these tests have no use for it.
    pub fn load(folder: &BuildFolder<'_>, jobs: &[TestJob<'_>], reuse: Reuse<'_>) -> Option<Self> {
        let Reuse::OnTree(tree) = reuse else {
            return None;
        };
        if jobs.iter().all(|job| job.test.cc.is_none()) {
            return None;
        }

        let file = folder.pass_cache_file();
        Some(Self {
            passes: LAYOUT.load(&file).intact().unwrap_or_default(),
            file,
            surroundings: surroundings(folder, tree),
        })
    }

    /// Remembers the runs that passed.
    pub fn save<'a>(mut self, runs: impl Iterator<Item = &'a TestRun>) -> Result<()> {
        if self.passes.len() > MOST_PASSES {
            self.passes.clear();
        }
        let passed = runs.filter(|run| run.ending.result == Verdict::Passed);
        self.passes
            .extend(passed.filter_map(|run| run.cache_key.clone()));
        LAYOUT.save(&self.file, &self.passes)
    }

    /// Calls `run`, unless the cache holds a pass of the test's `program` that stands for it.
    pub fn reuse_or_run(
        &self,
        folder: &BuildFolder<'_>,
        job: &TestJob<'_>,
        program: &Path,
        run: impl FnOnce() -> Result<TestRun>,
    ) -> Result<TestRun> {
        let cache_key = self.key(folder, job, program)?;
        let has_passed = cache_key
            .as_ref()
            .is_some_and(|key| self.passes.contains(key));

        let run = if has_passed {
            TestRun {
                was_reused: true,
                ..Ending::passed().into()
            }
        } else {
            run()?
        };
        Ok(TestRun { cache_key, ..run })
    }

    /// The key of a test's pass, or `None` if the test may depend on more than we can see.
    fn key(
        &self,
        folder: &BuildFolder<'_>,
        job: &TestJob<'_>,
        program: &Path,
    ) -> Result<Option<Digest>> {
        let test = job.test;
        let mut variables = test.cases.iter().flat_map(|case| case.env.keys());
        let steers_loader = variables.any(|name| name.starts_with("LD_"));
        if steers_loader || !test.requires.is_empty() {
            return Ok(None);
        }
        let Some(code) = closed_program::digest(folder, program)? else {
            return Ok(None);
        };

        let key = Hasher::default()
            .digest(&self.surroundings)
            .digest(&job.digest)
            .digest(&code)
            .finish();
        Ok(Some(key))
    }
}

fn surroundings(folder: &BuildFolder<'_>, tree: &Digest) -> Digest {
    let mut hasher = Hasher::default();
    hasher.digest(tree).value(folder.setup.features);

    let variables: BTreeSet<_> = env::vars_os().collect();
    for (name, value) in variables {
        if !VOLATILE_VARIABLES.iter().any(|volatile| name == *volatile) {
            hasher.field(name.as_bytes()).field(value.as_bytes());
        }
    }
    hasher.finish()
}
