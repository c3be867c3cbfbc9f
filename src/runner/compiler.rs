//! Finds the C and C++ toolchain, by way of the `cc` crate.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};

use crate::tree::{Digest, Hasher};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Language {
    C,
    Cpp,
}

impl Language {
    /// The language whose compiler gets this unit. Whatever is not C goes to that of C++.
    pub fn of(unit: &str) -> Self {
        if unit.ends_with(".c") {
            Self::C
        } else {
            Self::Cpp
        }
    }

    /// The environment variable that names the language's compiler.
    fn variable(self) -> &'static str {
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

pub struct Compiler {
    pub program: PathBuf,
    /// The arguments for this target, and the user's `CFLAGS` or `CXXFLAGS`.
    pub arguments: Vec<OsString>,
    /// A program such as ccache, which the environment puts before the compiler.
    pub wrapper: Option<String>,
    /// A digest of the program's path, version and arguments.
    pub identity: Digest,
}

/// The lack of a compiler. It is no error: what needs the compiler is reported as not run.
#[derive(Clone)]
pub struct MissingCompiler {
    pub reason: String,
}

type Lookup = Result<Arc<Compiler>, MissingCompiler>;

#[derive(PartialEq, Eq, Hash)]
struct Request {
    language: Language,
    program: Option<String>,
}

/// The compilers that have been asked for, each looked up only once.
#[derive(Default)]
pub struct Compilers {
    known: Mutex<HashMap<Request, Lookup>>,
}

impl Compilers {
    /// The compiler for a language. `program` takes the place of `$CC` or `$CXX`.
    pub(super) fn get(&self, language: Language, program: Option<&str>) -> Lookup {
        let request = Request {
            language,
            program: program.map(str::to_owned),
        };
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        known
            .entry(request)
            .or_insert_with(|| find(language, program).map(Arc::new))
            .clone()
    }
}

fn find(language: Language, program: Option<&str>) -> Result<Compiler, MissingCompiler> {
    let mut build = configuration();
    build.cpp(language == Language::Cpp);
    if let Some(program) = program {
        build.compiler(program);
    }
    let tool = build.try_get_compiler().map_err(|error| MissingCompiler {
        reason: format!("no compiler was found: {error}"),
    })?;
    let path = tool.path();

    let version = match Command::new(path).arg("--version").output() {
        Ok(output) if output.status.success() => output.stdout,
        _ => {
            let variable = language.variable();
            let path = path.display();
            return Err(MissingCompiler {
                reason: format!("the compiler `{path}` is missing; set {variable}"),
            });
        }
    };

    // Without warnings the crate adds `-w`, which would silence a step's own `-Werror`.
    let mut arguments = tool.args().to_vec();
    arguments.retain(|argument| argument != "-w");

    let identity = Hasher::default()
        .field(version)
        .field(format!("{path:?} {arguments:?}"))
        .finish();
    let wrapper = tool
        .to_command()
        .get_program()
        .to_str()
        .filter(|first_word| Path::new(first_word) != path)
        .map(str::to_owned);
    Ok(Compiler {
        program: path.to_owned(),
        arguments,
        wrapper,
        identity,
    })
}

pub fn archiver() -> OsString {
    match configuration().try_get_archiver() {
        Ok(command) => command.get_program().to_owned(),
        Err(_) => "ar".into(),
    }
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
        .cargo_metadata(false)
        .cargo_warnings(false)
        .cargo_output(false)
        .emit_rerun_if_env_changed(false)
        .inherit_rustflags(false);
    build
}
