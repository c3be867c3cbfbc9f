//! Compiles C and C++ units with the compiler that the `cc` crate finds, each only when what it read has changed.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use super::{Log, Site, in_parallel};
use crate::diagnostic::Result;
use crate::limits;
use crate::sys::fs::{self, Stat};
use crate::sys::process::{Exit, Finished};
use crate::sys::sealed;
use crate::text::encoding;
use crate::tree::{BlobId, Digest, Hasher, sha256};

pub struct Compiler {
    program: PathBuf,
    /// Those for this target, and the user's `CFLAGS` or `CXXFLAGS`.
    arguments: Vec<OsString>,
    wrapper: Option<String>,
    pub identity: Digest,
}

type Found = std::result::Result<Arc<Compiler>, String>;

#[derive(Default)]
pub struct Compilers(Mutex<HashMap<(bool, Option<String>), Found>>);

fn configuration() -> cc::Build {
    let mut build = cc::Build::new();
    build
        .target(env!("FIXSTACK_TARGET"))
        .host(env!("FIXSTACK_TARGET"))
        .opt_level(0)
        .debug(false)
        .warnings(false);
    build
        .cargo_metadata(false)
        .cargo_warnings(false)
        .cargo_output(false)
        .emit_rerun_if_env_changed(false)
        .inherit_rustflags(false);
    build
}

impl Compilers {
    /// The error says why there is none.
    pub fn get(&self, is_cpp: bool, chosen: Option<&String>) -> Found {
        let find = || {
            let mut build = configuration();
            chosen
                .iter()
                .for_each(|program| _ = build.compiler(program));
            let tool = build
                .cpp(is_cpp)
                .try_get_compiler()
                .map_err(|error| format!("no compiler was found: {error}"))?;
            let version = Command::new(tool.path())
                .arg("--version")
                .output()
                .ok()
                .filter(|output| output.status.success());
            let version = version.ok_or_else(|| {
                format!(
                    "the compiler `{}` is missing; set {}",
                    tool.path().display(),
                    if is_cpp { "CXX" } else { "CC" }
                )
            })?;
            // Without warnings the crate adds `-w`, which would silence a step's own `-Werror`.
            let arguments: Vec<OsString> = tool
                .args()
                .iter()
                .filter(|argument| *argument != "-w")
                .cloned()
                .collect();
            let identity = Hasher::default()
                .field(&version.stdout)
                .field(format!("{:?} {arguments:?}", tool.path()))
                .finish();
            let wrapper = tool
                .to_command()
                .get_program()
                .to_str()
                .filter(|first| Path::new(first) != tool.path())
                .map(str::to_owned);
            Ok(Arc::new(Compiler {
                program: tool.path().to_owned(),
                arguments,
                wrapper,
                identity,
            }))
        };
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry((is_cpp, chosen.cloned()))
            .or_insert_with(find)
            .clone()
    }
}

pub fn archiver() -> OsString {
    configuration()
        .try_get_archiver()
        .map_or("ar".into(), |command| command.get_program().to_owned())
}

pub fn is_unit(path: &str) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, extension)| matches!(extension, "c" | "cc" | "cpp" | "cxx" | "c++" | "C"))
}

pub fn is_cpp(unit: &str) -> bool {
    !unit.ends_with(".c")
}

pub struct Job<'a> {
    /// From the tree's root, so that a compiler cache serves another checkout; or absolute.
    pub units: Vec<String>,
    pub flags: Vec<String>,
    pub compiler: Option<&'a String>,
    pub objects: PathBuf,
    pub timeout: Option<f64>,
    pub jobs: usize,
}

#[derive(Default)]
pub struct Compiled {
    pub objects: Vec<PathBuf>,
    /// The units that were not up to date.
    pub compiled: Vec<String>,
    pub failures: Vec<Finished>,
}

/// What an object was made from.
#[derive(Serialize, Deserialize)]
struct Stamp {
    command: Digest,
    object: Option<Stat>,
    inputs: Vec<(PathBuf, Input)>,
}

#[derive(PartialEq, Serialize, Deserialize)]
enum Input {
    /// For the project's files, whose times say nothing after a fix went out and came back.
    Content(Option<BlobId>),
    System(Option<Stat>),
}

impl Compiler {
    pub fn command(&self, site: &Site<'_>, is_cached: bool) -> Command {
        let launcher = site
            .setup
            .host
            .launcher
            .as_ref()
            .or(self.wrapper.as_ref())
            .filter(|_| is_cached);
        let mut words = launcher
            .iter()
            .flat_map(|launcher| launcher.split_whitespace())
            .map(OsString::from)
            .chain([self.program.clone().into()]);
        let mut command = site.command(words.next().unwrap_or_default());
        command.args(words).args(&self.arguments);
        command
    }
}

impl Site<'_> {
    /// Compiles every unit, whatever becomes of the others. The inner error says which compiler is missing.
    pub(super) fn compile(
        &self,
        job: &Job<'_>,
        log: &Log,
    ) -> Result<std::result::Result<Compiled, String>> {
        let with_compiler = |unit| {
            self.setup
                .compilers
                .get(is_cpp(unit), job.compiler)
                .map(|compiler| (unit, compiler))
        };
        let units = match job
            .units
            .iter()
            .map(String::as_str)
            .map(with_compiler)
            .collect::<std::result::Result<Vec<_>, _>>()
        {
            Ok(units) => units,
            Err(missing) => return Ok(Err(missing)),
        };
        fs::create_folder(&job.objects)?;
        let object_of = |unit: &str| {
            job.objects.join(format!(
                "{}-{}.o",
                unit.rsplit('/')
                    .next()
                    .unwrap_or(unit)
                    .trim_start_matches('-'),
                &sha256(unit)[..8]
            ))
        };
        let runs = in_parallel(&units, job.jobs, |(unit, compiler)| {
            self.compile_unit(job, unit, compiler, &object_of(unit), log)
        });
        let mut compiled = Compiled {
            objects: job.units.iter().map(|unit| object_of(unit)).collect(),
            ..Compiled::default()
        };
        for (unit, run) in job.units.iter().zip(runs) {
            if let Some(finished) = run? {
                compiled.compiled.push(unit.clone());
                compiled
                    .failures
                    .extend((finished.exit != Exit::Code(0)).then_some(finished));
            }
        }
        Ok(Ok(compiled))
    }

    /// None if the object is up to date.
    fn compile_unit(
        &self,
        job: &Job<'_>,
        unit: &str,
        compiler: &Compiler,
        object: &Path,
        log: &Log,
    ) -> Result<Option<Finished>> {
        let (stamp_file, depfile) = (object.with_extension("stamp"), object.with_extension("d"));
        let flags: Vec<&String> = job
            .flags
            .iter()
            .filter(|flag| !flag.starts_with("-std=") || flag.contains("++") == is_cpp(unit))
            .collect();
        let key = Hasher::default()
            .field(&compiler.identity)
            .value(&flags)
            .finish();
        let is_current = |stamp: Stamp| {
            stamp.command == key
                && stamp.object == Stat::of(object)
                && stamp
                    .inputs
                    .iter()
                    .all(|(path, input)| self.input(path) == *input)
        };
        if sealed::load(&stamp_file).intact().is_some_and(is_current) {
            return Ok(None);
        }
        [&stamp_file, object].into_iter().try_for_each(fs::remove)?;
        let mut command = compiler.command(self, true);
        command
            .arg("-I.")
            .args(flags)
            .args(["-MD", "-MF"])
            .arg(&depfile)
            .arg("-o")
            .arg(object)
            .arg("-c");
        command.arg(if unit.starts_with(['-', '@']) {
            format!("./{unit}")
        } else {
            unit.to_owned()
        });
        let finished = self
            .setup
            .progress
            .during(&format!("compiling {unit}"), || {
                log.run(command, job.timeout, false)
            })?;
        if let Some((rule, _)) =
            fs::read(&depfile, limits::FILE_BYTES)?.filter(|_| finished.exit == Exit::Code(0))
        {
            let inputs = prerequisites(&encoding::lossy(&rule))
                .into_iter()
                .map(|name| self.tree().join(name));
            let inputs = inputs
                .map(|path| (self.input(&path), path))
                .map(|(input, path)| (path, input))
                .collect();
            sealed::save(
                &stamp_file,
                &Stamp {
                    command: key,
                    object: Stat::of(object),
                    inputs,
                },
            )?;
        }
        Ok(Some(finished))
    }

    fn input(&self, path: &Path) -> Input {
        if path.starts_with(self.setup.root) {
            Input::Content(std::fs::read(path).ok().map(|bytes| BlobId::of(&bytes)))
        } else {
            Input::System(Stat::of_target(path))
        }
    }
}

/// The files that a compiler's make rule names.
fn prerequisites(rule: &str) -> Vec<String> {
    let flat = rule
        .replace("\\\n", " ")
        .replace("\\ ", "\0")
        .replace("\\#", "#")
        .replace("$$", "$");
    flat.split_whitespace()
        .filter(|word| !word.ends_with(':'))
        .map(|word| word.replace('\0', " "))
        .collect()
}
