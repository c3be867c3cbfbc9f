//! Tests that are a C or C++ program (`cc`), which is built against the tree.

use super::build_folder::BuildFolder;
use super::cases;
use super::compile::{self, CompileJob};
use super::compiler::{CompiledLanguage, is_unit};
use super::ending::Ending;
use super::log::{Log, Logging};
use super::test_job::TestJob;
use super::test_run::TestRun;
use crate::diagnostic::Result;
use crate::model::verdict::{ProofGap, Verdict};
use crate::sys::fs;
use crate::tree::{PathFilter, Tree};

/// A test's own time-out is for running it; a slow compiler must not use it up.
const COMPILE_SECONDS: f64 = 1800.0;

/// Builds the program from the project's `file` and the test's `sources`, and runs its cases.
pub fn run(
    folder: &BuildFolder<'_>,
    job: &TestJob<'_>,
    file: &str,
    tree: &Tree,
    log: &Log<'_>,
) -> Result<TestRun> {
    let test = job.test;
    let mut units = matching_units(&test.sources, tree)?;
    if units.is_empty() && !test.sources.is_empty() {
        let ending = Ending::failed("`sources` matches no C or C++ unit");
        return Ok(TestRun::unviable(ProofGap::MissingFile, ending));
    }
    let own_unit = folder.setup.root.join(file);
    units.insert(0, own_unit.to_string_lossy().into_owned());

    let flags: Vec<String> = test.flags.iter().map(|flag| folder.expand(flag)).collect();
    let compile_job = CompileJob {
        units,
        flags: compiler_flags(&flags),
        compiler: None,
        objects: folder.test_products(job),
        timeout: Some(COMPILE_SECONDS),
        jobs: 1,
    };
    let compilation = match compile::run(folder, &compile_job, log)? {
        Ok(compilation) => compilation,
        Err(missing) => return Ok(Ending::not_run(missing.reason).into()),
    };
    if let Some(failure) = compilation.failures.into_iter().next() {
        let ending = Ending::of_command("the compiler", failure);
        return Ok(TestRun::unviable(ProofGap::BuildError, ending));
    }

    let language = link_language(&compile_job.units);
    let linker = match folder.setup.compilers.get(language, None) {
        Ok(linker) => linker,
        Err(missing) => return Ok(Ending::not_run(missing.reason).into()),
    };
    let program = compile_job.objects.join("program");
    fs::remove(&program)?;
    let mut link = folder.command(&linker.program);
    link.args(&linker.arguments)
        .args(&compilation.objects)
        .args(&flags)
        .args(["-pthread", "-lm", "-o"])
        .arg(&program);
    let finished = log.run(link, compile_job.timeout, Logging::AtEnd)?;
    let linked = Ending::of_command("the linker", finished);
    if linked.result != Verdict::Passed {
        return Ok(TestRun::unviable(ProofGap::BuildError, linked));
    }

    Ok(cases::run(folder, job, &program, log)?.into())
}

/// The units of the tree that the globs match. Without globs there are none.
fn matching_units(globs: &[String], tree: &Tree) -> Result<Vec<String>> {
    if globs.is_empty() {
        return Ok(Vec::new());
    }
    let filter = PathFilter::new(globs)?;
    Ok(tree
        .iter()
        .filter(|(path, _)| filter.matches(path) && is_unit(path))
        .map(|(path, _)| path.to_string())
        .collect())
}

/// A default standard, then those of the test's flags that are not for the linker.
fn compiler_flags(test_flags: &[String]) -> Vec<String> {
    let mut flags = vec!["-std=c++17".to_owned()];
    flags.extend(
        test_flags
            .iter()
            .filter(|flag| !is_for_linker(flag))
            .cloned(),
    );
    flags
}

fn is_for_linker(flag: &str) -> bool {
    let prefixes = ["-l", "-L", "-Wl,"];
    prefixes.iter().any(|prefix| flag.starts_with(prefix)) || flag.ends_with(".a")
}

/// The language whose compiler links the units. One C++ unit needs the C++ runtime.
fn link_language(units: &[String]) -> CompiledLanguage {
    if units
        .iter()
        .all(|unit| CompiledLanguage::of(unit) == CompiledLanguage::C)
    {
        CompiledLanguage::C
    } else {
        CompiledLanguage::Cpp
    }
}
