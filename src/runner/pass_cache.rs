//! Remembers passes. One stands for another run only if all that the test can see is as it was.

use std::collections::BTreeSet;
use std::env;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::build_folder::BuildFolder;
use super::compiler::Language;
use super::ending::Ending;
use super::test_job::TestJob;
use super::test_run::TestRun;
use crate::diagnostic::Result;
use crate::model::verdict::Verdict;
use crate::sys::checksummed;
use crate::sys::fs::{self, Stat};
use crate::tree::{Digest, Hasher, Tree};

/// The cache starts afresh when it holds more passes than this.
const MOST_PASSES: usize = 20_000;

/// The variables that differ from shell to shell and mean nothing to a test.
const VOLATILE_VARIABLES: [&str; 6] = ["_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES"];

/// What a run of tests does with the cache of passes. `tree` is the digest of the tree under test.
#[derive(Clone, Copy)]
pub enum Reuse<'a> {
    /// The cache is neither read nor written, as befits a scratch tree.
    Never,
    /// Every test runs, and passes are remembered.
    RecordOnly { tree: &'a Digest },
    /// Earlier passes stand in for runs, and new ones are remembered.
    Allowed { tree: &'a Digest },
}

pub struct PassCache {
    file: PathBuf,
    passes: BTreeSet<Digest>,
    may_reuse: bool,
    /// A digest of the tree, the build steps, the host file, the toolchain and the environment.
    surroundings: Digest,
    build_reaches_out: bool,
}

impl PassCache {
    /// Loads the folder's cache, unless these tests have no use for it.
    pub fn load(
        folder: &BuildFolder<'_>,
        tree: &Tree,
        jobs: &[TestJob<'_>],
        reuse: Reuse<'_>,
    ) -> Result<Option<Self>> {
        let (Reuse::RecordOnly { tree: digest } | Reuse::Allowed { tree: digest }) = reuse else {
            return Ok(None);
        };
        let can_be_cached = |job: &TestJob<'_>| job.test.cc.is_some() || job.test.run.is_some();
        if !jobs.iter().any(can_be_cached) {
            return Ok(None);
        }

        let file = folder.pass_cache_file();
        let steps = &folder.setup.steps;
        let mut build_scripts = steps.iter().filter_map(|step| step.run.as_deref());
        Ok(Some(Self {
            surroundings: surroundings(folder, tree, digest)?,
            passes: checksummed::load(&file).intact().unwrap_or_default(),
            file,
            may_reuse: matches!(reuse, Reuse::Allowed { .. }),
            build_reaches_out: build_scripts.any(reaches_out),
        }))
    }

    /// Remembers the runs that passed, and forgets earlier passes of those that did not.
    pub fn save<'a>(mut self, runs: impl Iterator<Item = &'a TestRun>) -> Result<()> {
        if self.passes.len() > MOST_PASSES {
            self.passes.clear();
        }
        for run in runs {
            let Some(key) = &run.cache_key else {
                continue;
            };
            if run.ending.result == Verdict::Passed {
                self.passes.insert(key.clone());
            } else {
                self.passes.remove(key);
            }
        }
        checksummed::save(&self.file, &self.passes)
    }

    /// The key of a test's pass, or `None` if the test may depend on more than we can see.
    fn key(&self, job: &TestJob<'_>, program: Option<&Digest>) -> Option<Digest> {
        let test = job.test;
        if !test.requires.is_empty() {
            return None;
        }
        if program.is_none() {
            let script = test.run.as_deref()?;
            // `files:` is the author's word that the test reads nothing else.
            let has_unknown_inputs = reaches_out(script) && test.files.is_empty();
            if has_unknown_inputs || self.build_reaches_out {
                return None;
            }
        }

        let key = Hasher::default()
            .digest(&self.surroundings)
            .digest(&job.digest)
            .value(&program)
            .finish();
        Some(key)
    }
}

/// Calls `run`, unless the cache holds a pass that stands for it.
///
/// `program` is the digest of a `cc` test's program, which stands for every header that it read.
pub fn reuse_or_run(
    cache: Option<&PassCache>,
    job: &TestJob<'_>,
    program: Option<&Digest>,
    run: impl FnOnce() -> Result<TestRun>,
) -> Result<TestRun> {
    let Some(cache) = cache else {
        return run();
    };

    let cache_key = cache.key(job, program);
    let passes = &cache.passes;
    let has_passed = cache_key.as_ref().is_some_and(|key| passes.contains(key));
    let run = if has_passed && cache.may_reuse {
        TestRun {
            was_reused: true,
            ..Ending::passed().into()
        }
    } else {
        run()?
    };
    Ok(TestRun { cache_key, ..run })
}

/// A digest of all that any test in the folder can see, other than its own files.
fn surroundings(folder: &BuildFolder<'_>, tree: &Tree, tree_digest: &Digest) -> Result<Digest> {
    let setup = folder.setup;
    let mut hasher = Hasher::default();
    hasher
        .digest(tree_digest)
        .value(&setup.steps)
        .value(setup.host)
        .value(setup.features);

    let variables: BTreeSet<_> = env::vars_os().collect();
    for (name, value) in variables {
        if !VOLATILE_VARIABLES.iter().any(|volatile| name == *volatile) {
            hasher.field(name.as_bytes()).field(value.as_bytes());
        }
    }

    // Installing or replacing a program changes its folder.
    for programs in env::split_paths(&env::var_os("PATH").unwrap_or_default()) {
        hasher.value(&Stat::of_target(&programs));
    }
    for language in [Language::C, Language::Cpp] {
        let identity = match setup.compilers.get(language, None) {
            Ok(compiler) => Ok(compiler.identity.clone()),
            Err(missing) => Err(missing.reason),
        };
        hasher.value(&identity);
    }

    // Files that are no part of the tree may still be read by a test.
    let sources = folder.tree();
    for path in fs::walk(&sources, &|_| false)? {
        if tree.get(&path).is_none() {
            let stat = Stat::of(&sources.join(path.as_str()));
            hasher.field(path.as_bytes()).value(&stat);
        }
    }
    Ok(hasher.finish())
}

/// Whether a shell command may read something beyond the tree, the build's products and the
/// programs on the PATH.
fn reaches_out(command: &str) -> bool {
    command
        .split(|c: char| c.is_whitespace() || "\"'<>=;|&(".contains(c))
        .filter(|word| *word != "/dev/null")
        .any(|word| leaves_the_tree(word) || is_script(word))
}

fn leaves_the_tree(word: &str) -> bool {
    let signs = ["..", "FIXSTACK_ROOT", "HOME"];
    word.starts_with(['/', '~']) || signs.iter().any(|sign| word.contains(sign))
}

fn is_script(word: &str) -> bool {
    let extensions = [".sh", ".py", ".pl", ".rb", ".js"];
    word.starts_with("./") || extensions.iter().any(|extension| word.ends_with(extension))
}
