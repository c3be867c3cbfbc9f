//! The `cc` build step: compiles files of the tree into a static archive.

use std::collections::BTreeSet;

use super::build_folder::BuildFolder;
use super::compile::{self, CompileJob};
use super::compiler::{self, is_gpu_unit, is_unit};
use super::ending::{Ending, StepEnding};
use super::log::{Log, Logging};
use crate::diagnostic::{Result, count, listing};
use crate::model::build::{BuildStep, Cc};
use crate::model::record::slug;
use crate::model::verdict::Verdict;
use crate::sys::fs;
use crate::sys::process::{Exit, Finished};
use crate::text::encoding;
use crate::tree::{PathFilter, Tree, TreePath};

/// The word in `files` that stands for the units that fixes touch.
const CHANGED: &str = "changed";

/// Runs `step`, which is a `cc` step and has the place `number` among the steps.
pub fn run(
    folder: &BuildFolder<'_>,
    cc: &Cc,
    step: &BuildStep,
    number: usize,
    tree: &Tree,
    log: &Log<'_>,
) -> Result<StepEnding> {
    let files = FileChoice::new(cc, &folder.setup.changed)?;
    let units = files.units(tree);
    if units.is_empty() {
        let ending = if files.has_including_glob {
            Ending::failed("`files` matches no C or C++ unit")
        } else {
            Ending::not_run("no fix touches a C or C++ unit")
        };
        return Ok(ending.into());
    }

    let compiler = cc.compiler.as_ref().map(|command| folder.expand(command));
    let job = CompileJob {
        units,
        flags: flags(folder, cc),
        compiler: compiler.as_deref(),
        objects: folder.products().join(format!("cc-{number}")),
        timeout: step.timeout,
        jobs: folder.setup.jobs,
    };
    let compilation = match compile::run(folder, &job, log)? {
        Ok(compilation) => compilation,
        Err(missing) => return Ok(Ending::not_run(missing.reason).into()),
    };

    // An old archive goes even after a failure, so that nothing links against it.
    let name = step.name.as_deref().map_or(format!("step{number}"), slug);
    let archive = folder.products().join(format!("lib{name}.a"));
    fs::remove(&archive)?;

    let mut ending = if compilation.failures.is_empty() {
        let mut archiver = compiler::archiver().into_iter();
        let mut command = folder.command(archiver.next().unwrap_or_default());
        command
            .args(archiver)
            .arg("crs")
            .arg(&archive)
            .args(&compilation.objects);
        let archived = log.run(command, step.timeout, Logging::AtEnd)?;
        Ending::of_command("the archiver", archived)
    } else {
        failed_to_compile(&compilation.failures, job.units.len())
    };
    if ending.result == Verdict::Passed {
        ending.reason = Some(summary(compilation.compiled.len(), &job.units, &files));
    }
    Ok(StepEnding {
        compiled: compilation.compiled,
        ..ending.into()
    })
}

/// The files that a step's `files` asks for.
struct FileChoice<'a> {
    globs: Vec<String>,
    filter: PathFilter,
    /// Whether some glob adds files, as opposed to excluding them with `!`.
    has_including_glob: bool,
    /// The paths that fixes touch, if `files` asks for them.
    changed: Option<&'a BTreeSet<TreePath>>,
    compiler: &'a str,
}

impl<'a> FileChoice<'a> {
    fn new(cc: &'a Cc, changed: &'a BTreeSet<TreePath>) -> Result<Self> {
        let wants_changed = cc.files.iter().any(|word| word == CHANGED);
        let mut globs = cc.files.to_vec();
        globs.retain(|word| word != CHANGED);
        Ok(Self {
            filter: PathFilter::new(&globs)?,
            has_including_glob: globs.iter().any(|glob| !glob.starts_with('!')),
            globs,
            changed: wants_changed.then_some(changed),
            compiler: cc.compiler.as_deref().unwrap_or_default(),
        })
    }

    fn units(&self, tree: &Tree) -> Vec<String> {
        tree.iter()
            .filter(|(path, _)| self.includes(path))
            .map(|(path, _)| path.to_string())
            .collect()
    }

    fn includes(&self, path: &TreePath) -> bool {
        let is_unit = is_unit(path) || is_gpu_unit(path, self.compiler);
        let is_changed_unit = is_unit && self.changed.is_some_and(|changed| changed.contains(path));
        if !self.has_including_glob {
            return is_changed_unit && self.filter.matches(path);
        }

        // Another language, such as assembly, is compiled only if a glob names its extension.
        let is_compilable = is_unit || self.names_extension_of(path);
        is_changed_unit || (is_compilable && self.filter.matches(path))
    }

    fn names_extension_of(&self, path: &TreePath) -> bool {
        self.globs
            .iter()
            .filter_map(|glob| glob.rsplit_once('.'))
            .any(|(_, extension)| extension == path.extension())
    }
}

fn flags(folder: &BuildFolder<'_>, cc: &Cc) -> Vec<String> {
    let includes = cc.include.iter().map(|path| format!("-I{path}"));
    let defines = cc.defines.iter().map(|define| format!("-D{define}"));
    includes
        .chain(defines)
        .chain(cc.flags.iter().cloned())
        .map(|flag| folder.expand(&flag))
        .collect()
}

fn failed_to_compile(failures: &[Finished], unit_count: usize) -> Ending {
    let result = if failures.iter().any(|unit| unit.exit == Exit::TimedOut) {
        Verdict::TimedOut
    } else {
        Verdict::Failed
    };
    let units = count(unit_count, "unit");
    Ending {
        result,
        reason: Some(format!("{} of {units} did not compile", failures.len())),
        output: failures
            .iter()
            .map(|unit| encoding::without_colour(&unit.output))
            .collect(),
    }
}

/// Says how much a passing step did, and which changed files it says nothing about.
fn summary(compiled_count: usize, units: &[String], files: &FileChoice<'_>) -> String {
    let all = count(units.len(), "unit");
    let summary = format!("{compiled_count} of {all} compiled");

    let passed_over: Vec<&TreePath> = files
        .changed
        .into_iter()
        .flatten()
        .filter(|path| !units.iter().any(|unit| unit == path.as_str()))
        .collect();
    if passed_over.is_empty() {
        return summary;
    }
    let passed_over = listing(passed_over);
    format!("{summary}; changed, but not a unit: {passed_over}")
}
