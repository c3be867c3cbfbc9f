//! The lines in which compilers and linkers report, each tool in its own form.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::{fixed_regex, matched_group};

/// The forms of a line that starts with a place. Without a `kind` it is context for the next error.
static LOCATED: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    [
        // nvcc's front end: `a.cu(3): error: ...`
        concat!(
            r"^(?<file>[^:(\s][^:(]*)\((?<line>\d+)(?:,\d+)?\): ",
            r"(?:catastrophic |fatal )?(?<kind>error|note)(?: #?[\w-]+)?: (?<message>.*)$",
        ),
        // gcc, clang, hipcc, the assembler, and rustc's short form: `a.c:3:1: error: ...`
        concat!(
            r"^(?<file>[^:\s][^:]*):(?<line>\d+)(?::\d+)?: ",
            r"(?:fatal )?(?<kind>[Ee]rror|note)(?:\[E\d+\])?: (?<message>.*)$",
        ),
        // Go, which has no word for an error: `./a.go:3:1: ...`
        r"^(?<file>\S+\.go):(?<line>\d+):\d+: (?<kind>)(?<message>.*)$",
        // CMake: `CMake Error at a.cmake:3 (command):`
        r"^(?<message>CMake (?<kind>Error) at (?<file>[^:]+):(?<line>\d+).*?):?$",
        // Context: `In file included from a.c:3,` and `a.c:3:1:   required from here`
        concat!(
            r"^(?:In file included from|\s+from)? ?",
            r"(?<file>[^:\s][^:]*):(?<line>\d+)[:,](?<message>.*)$",
        ),
    ]
    .map(fixed_regex)
});

/// rustc gives the message first, and its place on the next line.
static RUSTC_MESSAGE: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"^error(?:\[E\d+\])?: (.*)"));
static RUSTC_PLACE: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"^ *--> (.+?):(\d+):\d+$"));

/// An undefined symbol, in the words of GNU ld, of lld and mold, of nvlink and of Apple's linker.
static UNDEFINED: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(concat!(
        r"[Uu]ndefined reference to [`‘'](.+?)['’](?:$| in )",
        r"|undefined (?:hidden )?symbol: (.+)",
        r#"|^\s+"(.+)", referenced from"#,
    ))
});

#[derive(Clone, Copy, PartialEq)]
pub enum Severity {
    Error,
    Note,
    Context,
}

/// What a compiler says about one line of a file.
pub struct Located<'a> {
    pub file: &'a str,
    pub line: usize,
    pub severity: Severity,
    pub message: &'a str,
}

/// Reads a line of output that names a place. `previous` is the line before it.
pub fn located<'a>(line: &'a str, previous: &'a str) -> Option<Located<'a>> {
    if let Some(place) = RUSTC_PLACE.captures(line) {
        let message = RUSTC_MESSAGE.captures(previous)?;
        return Some(Located {
            file: place.get(1)?.as_str(),
            line: place[2].parse().ok()?,
            severity: Severity::Error,
            message: message.get(1)?.as_str(),
        });
    }

    // Cargo passes on what a build script's compiler says.
    let line = line
        .split_once("cargo:warning=")
        .map_or(line, |(_, rest)| rest);
    let groups = LOCATED.iter().find_map(|form| form.captures(line))?;
    let severity = match groups.name("kind").map(|kind| kind.as_str()) {
        Some("note") => Severity::Note,
        Some(_) => Severity::Error,
        None => Severity::Context,
    };
    Some(Located {
        file: groups.name("file")?.as_str(),
        line: groups["line"].parse().ok()?,
        severity,
        message: groups.name("message")?.as_str(),
    })
}

pub fn undefined_symbol(line: &str) -> Option<&str> {
    matched_group(&UNDEFINED.captures(line)?)
}
