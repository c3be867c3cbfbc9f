//! When a pass may stand for another run: only if all that the test can see is as it was.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::Site;
use super::test::TestJob;
use crate::diagnostic::Result;
use crate::sys::fs::Stat;
use crate::sys::{fs, sealed};
use crate::tree::{Digest, Hasher, Tree};

pub struct Passes {
    file: PathBuf,
    known: BTreeSet<Digest>,
    /// Of the tree, the build steps, the host file, the toolchain and the environment.
    surroundings: Digest,
    build_reaches_out: bool,
}

/// Whether a shell command may read something beyond the tree, the build folder and the programs on the PATH.
fn reaches_out(script: &str) -> bool {
    let words = script.split(|c: char| c.is_whitespace() || "\"'<>=;|&(".contains(c));
    let runs_a_script = |word: &str| {
        word.starts_with("./")
            || [".sh", ".py", ".pl", ".rb", ".js"]
                .iter()
                .any(|ending| word.ends_with(ending))
    };
    let leaves = |word: &str| {
        word.starts_with(['/', '~'])
            || ["..", "FIXSTACK_ROOT", "HOME"]
                .iter()
                .any(|sign| word.contains(sign))
    };
    words
        .filter(|word| *word != "/dev/null")
        .any(|word| leaves(word) || runs_a_script(word))
}

impl Passes {
    pub fn load(site: &Site<'_>, tree: &Tree, digest: &Digest) -> Result<Self> {
        const VOLATILE: &[&str] = &["_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES"];
        let setup = site.setup;
        let mut hasher = Hasher::default();
        hasher
            .field(digest)
            .value(&setup.steps)
            .value(setup.host)
            .value(setup.features);
        for (name, value) in std::env::vars_os()
            .filter(|(name, _)| !VOLATILE.iter().any(|own| name == own))
            .collect::<BTreeSet<_>>()
        {
            hasher.field(name.as_bytes()).field(value.as_bytes());
        }
        // Installing or replacing a program changes its folder.
        let path = std::env::var_os("PATH").unwrap_or_default();
        std::env::split_paths(&path).for_each(|folder| _ = hasher.value(&Stat::of_target(&folder)));
        for is_cpp in [false, true] {
            hasher.value(
                &setup
                    .compilers
                    .get(is_cpp, None)
                    .map(|compiler| compiler.identity.clone()),
            );
        }
        // Files that are no part of the tree may still be read by a test.
        for file in fs::walk(&site.tree(), &|_| false)?
            .into_iter()
            .filter(|file| tree.get(file).is_none())
        {
            hasher
                .field(file.as_bytes())
                .value(&Stat::of(&site.tree().join(file.as_str())));
        }
        let file = site.folder.join("state").join("passes");
        let build_reaches_out = setup
            .steps
            .iter()
            .any(|step| step.run.as_deref().is_some_and(reaches_out));
        Ok(Self {
            known: sealed::load(&file).intact().unwrap_or_default(),
            file,
            surroundings: hasher.finish(),
            build_reaches_out,
        })
    }

    /// None for a test that may depend on more than we can see; `files:` is its author's word that it does not.
    /// `program` is the digest of a `cc` test's program, which stands for every header that it read.
    pub fn key(&self, job: &TestJob<'_>, program: Option<&str>) -> Option<Digest> {
        let is_closed = |script: &String| {
            !self.build_reaches_out && (!reaches_out(script) || !job.test.files.is_empty())
        };
        let can_reuse = job.test.requires.is_empty()
            && (program.is_some() || job.test.run.as_ref().is_some_and(is_closed));
        can_reuse.then(|| {
            Hasher::default()
                .field(&self.surroundings)
                .field(&job.digest)
                .value(&program)
                .finish()
        })
    }

    pub fn has(&self, key: &Digest) -> bool {
        self.known.contains(key)
    }

    pub fn save(mut self, results: impl Iterator<Item = (Digest, bool)>) -> Result<()> {
        const MOST: usize = 20_000;
        if self.known.len() > MOST {
            self.known.clear();
        }
        for (key, has_passed) in results {
            _ = if has_passed {
                self.known.insert(key)
            } else {
                self.known.remove(&key)
            };
        }
        sealed::save(&self.file, &self.known)
    }
}
