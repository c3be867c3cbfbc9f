//! Recognises a closed program: one that can only compute and print.
//!
//! Such a program opens no file, starts no process and reads no clock. So what it does follows
//! from its code, its arguments and its environment.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use regex::Regex;

use super::build_folder::BuildFolder;
use crate::diagnostic::Result;
use crate::limits;
use crate::sys::fs::{self, Stat};
use crate::text::{encoding, fixed_regex};
use crate::tree::{Digest, Hasher};

/// The libraries of the C and C++ runtime. Any other may do anything as it is loaded.
static RUNTIME_LIBRARY: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(r"/(?:libc|libm|libpthread|libgcc_s|libstdc\+\+|ld-linux[\w-]*)\.so[.\d]*$")
});

/// The functions of the runtime that are known to stay within the process, or to print.
static CLOSED_IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(
        r"(?x) ^(?:
            # Starting, ending and exceptions.
            __libc_start_main | __gmon_start__ | _ITM_\w+ | __cxa_\w+ | __gxx_personality_v0
            | _Unwind_Resume | __stack_chk_fail | __assert_fail | abort | _?exit
            | __libc_single_threaded | std::terminate | std::__throw_\w+
            | (?:typeinfo|vtable)\ for\ .*
            | std::(?:exception | bad_alloc | \w+_error | invalid_argument | out_of_range)::.*
            # Memory, text and numbers.
            | malloc | calloc | realloc | free | operator\ (?:new|delete)(?:\[\])?
            | __errno_location | __ctype_\w+ | getenv | qsort
            | is(?:al\w+|digit|space|upper|lower) | to(?:lower|upper)
            | mem(?:chr|cmp|cpy|move|set) | str(?:n?cmp|n?cpy|n?len|n?cat|r?chr|str|dup)
            | (?:__isoc\d+_)?(?:strto[a-z]+|sscanf) | ato[filt]+
            | (?:sqrt|pow|exp2?|log2?|log10|a?sin|a?cos|a?tan2?|tanh|floor|ceil|round|fmod)f?
            | std::allocator<.* | std::__cxx11::basic_string<.* | std::_Rb_tree_\w+
            # Printing.
            | std(?:out|err) | (?:__)?v?(?:f|s|sn)?printf(?:_chk)? | f?puts | f?putc | putchar
            | fwrite | fflush | std::c(?:out|err) | std::ios_base(?:::Init::.*|_library_init)
            | std::ostream::.* | std::basic_ostream<.*
        )(?:\(.*)?$",
    )
});

/// A digest of the program and of the libraries that it loads, if it is known to be closed.
pub fn digest(folder: &BuildFolder<'_>, program: &Path) -> Result<Option<Digest>> {
    let mut nm = folder.command("nm");
    nm.args(["--dynamic", "--demangle", "--format=just-symbols"]);
    let Some(imports) = answer(nm, program) else {
        return Ok(None);
    };
    // A static program imports nothing, and may hold anything.
    if imports.is_empty() || !imports.lines().all(is_closed_import) {
        return Ok(None);
    }

    let Some(libraries) = answer(folder.command("ldd"), program) else {
        return Ok(None);
    };
    let mut hasher = Hasher::default();
    for line in libraries.lines().filter(|line| !line.contains("vdso")) {
        // A line is `NAME => PATH (ADDRESS)`, or for the loader `PATH (ADDRESS)`.
        let place = line.split_once("=>").map_or(line, |(_, place)| place);
        let path = place.rsplit_once('(').unwrap_or_default().0.trim();
        if !RUNTIME_LIBRARY.is_match(path) {
            return Ok(None);
        }
        hasher.value(&Stat::of_target(Path::new(path)));
    }

    hasher.field(fs::read_named(program, limits::FILE_BYTES)?);
    Ok(Some(hasher.finish()))
}

fn is_closed_import(symbol: &str) -> bool {
    let without_version = symbol.split('@').next().unwrap_or(symbol);
    CLOSED_IMPORT.is_match(without_version)
}

/// What a tool says of the program, if the tool is there and understands it.
fn answer(mut tool: Command, program: &Path) -> Option<String> {
    let output = tool.arg(program).output().ok()?;
    let text = encoding::lossy(&output.stdout).into_owned();
    output.status.success().then_some(text)
}
