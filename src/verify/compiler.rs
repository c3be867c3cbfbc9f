//! Finds the compilers and the archiver.

use std::env;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use crate::memo::Memo;
use crate::sys::fs::Stat;
use crate::text::encoding;
use crate::tree::{Digest, Hasher};

/// With these, a test can link the objects into a shared library, or have unused code dropped.
const DEFAULT_FLAGS: [&str; 3] = ["-fPIC", "-ffunction-sections", "-fdata-sections"];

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

    fn flags_variable(self) -> &'static str {
        match self {
            Self::C => "CFLAGS",
            Self::Cpp => "CXXFLAGS",
        }
    }

    fn default_compiler(self) -> &'static str {
        match self {
            Self::C => "cc",
            Self::Cpp => "c++",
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
    /// The rest of its command line: further words, our defaults, and `CFLAGS` or `CXXFLAGS`.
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
    let of_environment = setting(language.compiler_variable());
    let command = of_step
        .or(of_environment.as_deref())
        .unwrap_or(language.default_compiler());
    let missing = || {
        let remedy = match of_step {
            Some(_) => "check the step's `compiler`".to_owned(),
            None => format!("set {}", language.compiler_variable()),
        };
        MissingCompiler {
            reason: format!("the compiler `{command}` is missing; {remedy}"),
        }
    };

    let mut arguments = words(command);
    let named = arguments.first().ok_or_else(missing)?;
    let program = which::which(named).map_err(|_| missing())?;
    arguments.remove(0);

    let mut probe = std::process::Command::new(&program);
    let version = match probe.args(&arguments).arg("--version").output() {
        Ok(output) if output.status.success() => encoding::lossy(&output.stdout).into_owned(),
        _ => return Err(missing()),
    };

    // nvcc refuses the host compiler's options, and has variables of its own for the user's.
    if command.contains("nvcc") || version.starts_with("nvcc") {
        for flag in DEFAULT_FLAGS {
            arguments.extend(["-Xcompiler", flag].map(str::to_owned));
        }
    } else {
        arguments.extend(DEFAULT_FLAGS.map(str::to_owned));
        arguments.extend(words(
            &setting(language.flags_variable()).unwrap_or_default(),
        ));
    }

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

/// The archiver's command line, from `$AR`.
pub fn archiver() -> Vec<String> {
    words(setting("AR").as_deref().unwrap_or("ar"))
}

fn setting(variable: &str) -> Option<String> {
    env::var(variable)
        .ok()
        .filter(|value| !value.trim().is_empty())
}

/// Splits a command as a shell does, unless all of it is a program's path.
fn words(command: &str) -> Vec<String> {
    if Path::new(command).is_file() {
        return vec![command.to_owned()];
    }
    shlex::split(command).unwrap_or_else(|| vec![command.to_owned()])
}
