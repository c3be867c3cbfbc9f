//! Finds the compilers and the archiver.

use std::path::Path;
use std::process::Command;
use std::sync::{Arc, OnceLock};

use crate::memo::Memo;
use crate::sys::fs::Stat;
use crate::text::encoding;
use crate::tree::{Digest, Hasher};

/// The `cc` crate gives nvcc its flags only if it chooses nvcc itself.
const NVCC_FLAGS: [&str; 3] = ["-fPIC", "-ffunction-sections", "-fdata-sections"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum CompiledLanguage {
    C,
    Cpp,
}

impl CompiledLanguage {
    /// The language whose compiler gets this unit. Whatever is not C goes to that of C++.
    pub fn of(unit: &str) -> Self {
        if unit.ends_with(".c") {
            Self::C
        } else {
            Self::Cpp
        }
    }

    fn compiler_variable(self) -> &'static str {
        match self {
            Self::C => "CC",
            Self::Cpp => "CXX",
        }
    }
}

/// Whether the path is that of a C or C++ translation unit.
pub fn is_unit(path: &str) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, extension)| matches!(extension, "c" | "cc" | "cpp" | "cxx" | "c++" | "C"))
}

/// Whether the path is that of a unit in the GPU language of this compiler.
pub fn is_gpu_unit(path: &str, compiler: &str) -> bool {
    let is_cuda = path.ends_with(".cu");
    if compiler.contains("hipcc") {
        return is_cuda || path.ends_with(".hip");
    }
    is_cuda && compiler.contains("nvcc")
}

pub struct Compiler {
    pub program: String,
    /// The rest of its command line: further words, the `cc` crate's flags, and `CFLAGS` or `CXXFLAGS`.
    pub arguments: Vec<String>,
    /// A digest of the command line, the program's file and its version.
    pub identity: Digest,
}

/// The lack of a compiler. It is no error: what needs the compiler is reported as not run.
#[derive(Clone)]
pub struct MissingCompiler {
    pub reason: String,
}

type CompilerLookup = Result<Arc<Compiler>, MissingCompiler>;

#[derive(Clone, PartialEq, Eq, Hash)]
struct CompilerRequest {
    language: CompiledLanguage,
    command: Option<String>,
}

/// The compilers that have been asked for, each looked up only once.
#[derive(Default)]
pub struct Compilers {
    known: Memo<CompilerRequest, Arc<OnceLock<CompilerLookup>>>,
}

impl Compilers {
    /// The compiler for a language. `command` takes the place of `$CC` or `$CXX`.
    pub(super) fn get(&self, language: CompiledLanguage, command: Option<&str>) -> CompilerLookup {
        let request = CompilerRequest {
            language,
            command: command.map(str::to_owned),
        };
        let slot = self.known.keep(request, Arc::default());
        slot.get_or_init(|| find(language, command).map(Arc::new))
            .clone()
    }
}

fn find(language: CompiledLanguage, of_step: Option<&str>) -> Result<Compiler, MissingCompiler> {
    let missing = |name: &str| {
        let remedy = match of_step {
            Some(_) => "check the step's `compiler`".to_owned(),
            None => format!("set {}", language.compiler_variable()),
        };
        MissingCompiler {
            reason: format!("the compiler `{name}` is missing; {remedy}"),
        }
    };

    let mut build = configuration();
    build.cpp(language == CompiledLanguage::Cpp);
    let own_words = of_step.map(words).unwrap_or_default();
    if let Some(program) = own_words.first() {
        build.compiler(program);
    }
    let tool = build.try_get_compiler().map_err(|error| MissingCompiler {
        reason: format!("no compiler was found: {error}"),
    })?;
    let command = tool.to_command();
    let name = command.get_program().to_string_lossy();
    let program = which::which(&*name).map_err(|_| missing(&name))?;

    let mut arguments: Vec<String> = own_words.into_iter().skip(1).collect();
    if name.ends_with("nvcc") || of_step.is_some_and(|it| it.contains("nvcc")) {
        arguments.extend(
            NVCC_FLAGS
                .iter()
                .flat_map(|flag| ["-Xcompiler", flag])
                .map(str::to_owned),
        );
    } else {
        // Without warnings the crate adds `-w`, which would silence a step's own `-Werror`.
        let flags = command.get_args().filter(|flag| *flag != "-w");
        arguments.extend(flags.map(|flag| flag.to_string_lossy().into_owned()));
    }

    let mut probe = Command::new(&program);
    let version = match probe.args(&arguments).arg("--version").output() {
        Ok(output) if output.status.success() => encoding::lossy(&output.stdout).into_owned(),
        _ => return Err(missing(&tool.path().to_string_lossy())),
    };

    let identity = Hasher::default()
        .field(version)
        .value(&Stat::of_target(&program))
        .value(&arguments)
        .finish();
    Ok(Compiler {
        program: program.to_string_lossy().into_owned(),
        arguments,
        identity,
    })
}

/// The archiver's command line.
pub fn archiver() -> Vec<String> {
    let command = configuration().try_get_archiver();
    let command = command.unwrap_or_else(|_| Command::new("ar"));
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    words.map(|it| it.to_string_lossy().into_owned()).collect()
}

/// The `cc` crate's settings for use outside a build script, where Cargo sets nothing.
fn configuration() -> cc::Build {
    let mut build = cc::Build::new();
    build
        .target(env!("FIXSTACK_TARGET"))
        .host(env!("FIXSTACK_TARGET"))
        .opt_level(0)
        .debug(false)
        .warnings(false)
        .shell_escaped_flags(true)
        .cargo_metadata(false)
        .cargo_warnings(false)
        .cargo_output(false)
        .emit_rerun_if_env_changed(false)
        .inherit_rustflags(false);
    build
}

/// Splits a command as a shell does, unless all of it is a program's path.
fn words(command: &str) -> Vec<String> {
    if Path::new(command).is_file() {
        return vec![command.to_owned()];
    }
    shlex::split(command).unwrap_or_else(|| vec![command.to_owned()])
}
