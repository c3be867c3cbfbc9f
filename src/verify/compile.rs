//! Compiles C and C++ units, each only when something that it read has changed.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use super::build_folder::BuildFolder;
use super::compiler::{CompiledLanguage, Compiler, MissingCompiler};
use super::include_search::{self, IncludeSearch};
use super::log::{Log, Logging};
use super::parallel;
use super::stamp::{Invocation, Stamp};
use crate::diagnostic::Result;
use crate::limits;
use crate::sys::fs;
use crate::sys::process::{Exit, Finished};
use crate::sys::state::Layout;
use crate::text::encoding;
use crate::tree::{Hasher, sha256};

const LAYOUT: Layout = Layout::new("fixstack object 1");

/// The variables from which nvcc and hipcc take further flags.
const GPU_FLAG_VARIABLES: [&str; 3] = [
    "NVCC_PREPEND_FLAGS",
    "NVCC_APPEND_FLAGS",
    "HIPCC_COMPILE_FLAGS_APPEND",
];

pub struct CompileJob<'a> {
    /// The units of the tree are given from its root, so that a compiler cache serves another
    /// checkout too. Others are absolute.
    pub units: Vec<String>,
    pub flags: Vec<String>,
    /// The command to use in place of `$CC` or `$CXX`.
    pub compiler: Option<&'a str>,
    /// The folder for the object files.
    pub objects: PathBuf,
    /// The seconds that each unit may take.
    pub timeout: Option<f64>,
    pub jobs: usize,
}

#[derive(Default)]
pub struct Compilation {
    /// The object file of every unit.
    pub objects: Vec<PathBuf>,
    /// The units that were not up to date.
    pub compiled: Vec<String>,
    pub failures: Vec<Finished>,
}

struct Unit<'a> {
    /// Its place among the job's units, from 1.
    number: usize,
    source: &'a str,
    object: PathBuf,
    compiler: Arc<Compiler>,
}

/// Compiles every unit, whatever becomes of the others.
pub fn run(
    folder: &BuildFolder<'_>,
    job: &CompileJob<'_>,
    log: &Log<'_>,
) -> Result<std::result::Result<Compilation, MissingCompiler>> {
    let compilers = &folder.setup.compilers;
    let mut units = Vec::new();
    for (number, source) in (1..).zip(&job.units) {
        let compiler = match compilers.get(CompiledLanguage::of(source), job.compiler) {
            Ok(compiler) => compiler,
            Err(missing) => return Ok(Err(missing)),
        };
        units.push(Unit {
            number,
            source,
            object: job.objects.join(object_name(source)),
            compiler,
        });
    }

    fs::create_folder(&job.objects)?;
    let runs = parallel::map(&units, job.jobs, |unit| {
        compile_if_stale(folder, job, unit, log)
    });

    let mut compilation = Compilation::default();
    for (unit, run) in units.into_iter().zip(runs) {
        compilation.objects.push(unit.object);
        let Some(finished) = run? else {
            continue;
        };
        compilation.compiled.push(unit.source.to_owned());
        if finished.exit != Exit::Code(0) {
            compilation.failures.push(finished);
        }
    }
    Ok(Ok(compilation))
}

/// The name of a unit's object file. A digest keeps units of one name in several folders apart.
fn object_name(source: &str) -> String {
    let file_name = source.rsplit('/').next().unwrap_or(source);
    let file_name = file_name.trim_start_matches('-');
    format!("{file_name}-{}.o", &sha256(source).as_str()[..8])
}

/// Returns how the compiler finished, or `None` if the object is up to date.
fn compile_if_stale(
    folder: &BuildFolder<'_>,
    job: &CompileJob<'_>,
    unit: &Unit<'_>,
    log: &Log<'_>,
) -> Result<Option<Finished>> {
    let stamp_file = unit.object.with_extension("stamp");
    let depfile = unit.object.with_extension("d");
    let flags = flags_for(CompiledLanguage::of(unit.source), &job.flags);
    let invocation = invocation(folder, &unit.compiler, &flags);

    let stamp: Option<Stamp> = LAYOUT.load(&stamp_file).intact();
    if stamp.is_some_and(|stamp| stamp.is_current(folder, &invocation, &unit.object)) {
        return Ok(None);
    }
    fs::remove(&stamp_file)?;
    fs::remove(&unit.object)?;

    let mut command = launched_command(folder, &unit.compiler);
    command.arg("-I.").args(flags);
    command.args(["-MD", "-MF"]).arg(&depfile);
    command.arg("-o").arg(&unit.object);
    command.arg("-c").arg(as_operand(unit.source));
    let task = format!("{} ({} of {})", unit.source, unit.number, job.units.len());
    let progress = folder.setup.progress;
    let finished = progress.during(&task, || log.run(command, job.timeout, Logging::AtEnd))?;

    if let Some((rule, _)) = fs::read(&depfile, limits::FILE_BYTES)?
        && finished.exit == Exit::Code(0)
    {
        let rule = encoding::lossy(&rule);
        let stamp = Stamp::new(folder, &invocation, &unit.object, &rule);
        LAYOUT.save(&stamp_file, &stamp)?;
    }
    Ok(Some(finished))
}

fn invocation(folder: &BuildFolder<'_>, compiler: &Compiler, flags: &[&String]) -> Invocation {
    let arguments = compiler.arguments.iter().chain(flags.iter().copied());

    let mut hasher = Hasher::default();
    hasher.digest(&compiler.identity).value(&flags);
    for variable in include_search::VARIABLES.iter().chain(&GPU_FLAG_VARIABLES) {
        hasher.value(&std::env::var(variable).ok());
    }
    for response_file in arguments.clone().filter_map(|flag| flag.strip_prefix('@')) {
        hasher.field(std::fs::read(folder.tree().join(response_file)).unwrap_or_default());
    }

    Invocation {
        digest: hasher.finish(),
        search: IncludeSearch::new(&folder.tree(), arguments),
    }
}

/// The flags without any `-std=` that is for the other language.
fn flags_for(language: CompiledLanguage, flags: &[String]) -> Vec<&String> {
    let is_cpp = language == CompiledLanguage::Cpp;
    flags
        .iter()
        .filter(|flag| !flag.starts_with("-std=") || flag.contains("++") == is_cpp)
        .collect()
}

/// The path, written so that a compiler takes it for neither an option nor a response file.
fn as_operand(path: &str) -> String {
    if path.starts_with(['-', '@']) {
        format!("./{path}")
    } else {
        path.to_owned()
    }
}

/// The compiler's command, behind the launcher (such as ccache) if there is one.
fn launched_command(folder: &BuildFolder<'_>, compiler: &Compiler) -> Command {
    let launcher = folder.setup.host.launcher.as_deref().unwrap_or_default();
    let mut words = launcher.split_whitespace();
    let mut command = match words.next() {
        Some(program) => {
            let mut command = folder.command(program);
            command.args(words).arg(&compiler.program);
            command
        }
        None => folder.command(&compiler.program),
    };
    command.args(&compiler.arguments);
    command
}
