//! The `symbols` build step. It finds what a static archive hides until someone links it: symbols
//! that it uses and nowhere defines.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use cpp_demangle::DemangleOptions;
use itertools::Itertools;

use super::build_folder::BuildFolder;
use super::ending::{Ending, StepEnding};
use super::log::Log;
use crate::diagnostic::{Diagnostic, Result, count};
use crate::model::build::Symbols;
use crate::model::verdict::Verdict;
use crate::sys::fs;
use crate::text::encoding;
use crate::tree::PathFilter;

pub fn run(folder: &BuildFolder<'_>, step: &Symbols, log: &Log<'_>) -> Result<StepEnding> {
    let archives = find_archives(&folder.products(), &step.archives)?;
    if archives.is_empty() {
        return Ok(Ending::failed("the build folder holds no such archive").into());
    }

    let Some(mangled) = list_symbols(folder, &archives, &[])? else {
        return Ok(Ending::not_run("nm is not installed").into());
    };
    let readable = list_symbols(folder, &archives, &["-C"])?.unwrap_or_default();

    let undefined = undefined_symbols(&mangled, &readable, &step.prefix);
    for symbol in &undefined {
        log.line(&format!("undefined: {symbol}"))?;
    }

    let result = if undefined.is_empty() {
        Verdict::Passed
    } else {
        Verdict::Failed
    };
    let symbols = count(undefined.len(), "symbol");
    let reason = format!("{symbols} under `{}` used and not defined", step.prefix);
    Ok(StepEnding {
        undefined,
        ..Ending::new(result, reason).into()
    })
}

/// The files that the globs match. Without globs, these are all `.a` files.
fn find_archives(products: &Path, globs: &[String]) -> Result<Vec<PathBuf>> {
    let filter = PathFilter::new(globs)?;
    let mut archives = Vec::new();
    for path in fs::walk(products, &|_| false)? {
        let is_archive = if globs.is_empty() {
            path.extension() == "a"
        } else {
            filter.matches(&path)
        };
        if is_archive {
            archives.push(products.join(path.as_str()));
        }
    }
    Ok(archives)
}

/// What `nm` lists, in the archives' own order, unless it is not installed.
fn list_symbols(
    folder: &BuildFolder<'_>,
    archives: &[PathBuf],
    options: &[&str],
) -> Result<Option<String>> {
    // This does not go through the log, which would cut a long list short.
    let mut nm = folder.command("nm");
    let Ok(listed) = nm.args(["-g", "-p"]).args(options).args(archives).output() else {
        return Ok(None);
    };
    if !listed.status.success() {
        return Err(Diagnostic::environment("nm cannot read the archives")
            .note(encoding::lossy(&listed.stderr))
            .help("check `archives`"));
    }
    Ok(Some(encoding::lossy(&listed.stdout).into_owned()))
}

/// A line of `nm`'s listing.
struct Listed<'a> {
    kind: &'a str,
    name: &'a str,
}

impl<'a> Listed<'a> {
    /// Reads `ADDRESS KIND NAME`, which has blanks for the address if the symbol has none.
    fn parse(line: &'a str) -> Option<Self> {
        let (_address, rest) = line.split_once(' ')?;
        let (kind, name) = rest.trim_start().split_once(' ')?;
        (kind.len() == 1).then_some(Self { kind, name })
    }
}

/// The symbols under `prefix` that are used and not defined, in order. The two listings differ
/// only in how they write names.
fn undefined_symbols(mangled: &str, readable: &str, prefix: &str) -> Vec<String> {
    let mut used = BTreeMap::new();
    let mut defined = BTreeSet::new();
    let readable = readable.lines().filter_map(Listed::parse);
    for (symbol, shown) in mangled.lines().filter_map(Listed::parse).zip(readable) {
        match symbol.kind {
            "U" => _ = used.insert(symbol.name, shown.name),
            // A weak reference neither needs a definition nor is one.
            "w" | "v" => {}
            _ => _ = defined.insert(symbol.name),
        }
    }

    used.retain(|mangled, readable| {
        !defined.contains(mangled) && is_under(mangled, readable, prefix)
    });
    let names = used.into_values().sorted().dedup();
    names.map(str::to_owned).collect()
}

fn is_under(mangled: &str, readable: &str, prefix: &str) -> bool {
    let decorations = ["vtable for ", "typeinfo for ", "VTT for "];
    if let Some(class) = decorations
        .iter()
        .find_map(|start| readable.strip_prefix(start))
    {
        return class.starts_with(prefix);
    }

    let name = without_return_type(mangled).unwrap_or_else(|| readable.to_owned());
    // macOS puts an underscore before each name in C.
    name.starts_with(prefix)
        || name
            .strip_prefix('_')
            .is_some_and(|name| name.starts_with(prefix))
}

/// A C++ symbol's name. That of a function template would otherwise start with its return type.
fn without_return_type(mangled: &str) -> Option<String> {
    // A short name in C, such as `i`, would be read as a type.
    if !mangled.starts_with('_') {
        return None;
    }
    let symbol = cpp_demangle::Symbol::new(mangled).ok()?;
    symbol
        .demangle_with_options(&DemangleOptions::new().no_return_type())
        .ok()
}
