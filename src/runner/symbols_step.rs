//! The `symbols` build step. It finds what a static archive hides until someone links it: symbols
//! that it uses and nowhere defines.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::build_folder::BuildFolder;
use super::ending::{Ending, StepEnding};
use super::log::Log;
use crate::diagnostic::{Diagnostic, Result, count};
use crate::model::build::Symbols;
use crate::model::verdict::Verdict;
use crate::sys::fs;
use crate::text::encoding;
use crate::tree::PathFilter;

pub fn run(folder: &BuildFolder<'_>, step: &Symbols, log: &Log) -> Result<StepEnding> {
    let archives = find_archives(&folder.products(), &step.archives)?;
    if archives.is_empty() {
        return Ok(Ending::failed("the build folder holds no such archive").into());
    }

    // This does not go through the log, which would cut a long list short.
    let mut nm = folder.command("nm");
    let Ok(listed) = nm.args(["-g", "-C"]).args(archives).output() else {
        return Ok(Ending::not_run("nm is not installed").into());
    };
    if !listed.status.success() {
        return Err(Diagnostic::environment("nm cannot read the archives")
            .note(encoding::lossy(&listed.stderr))
            .help("check `archives`"));
    }

    let undefined = undefined_symbols(&encoding::lossy(&listed.stdout), &step.prefix);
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

/// The symbols under `prefix` that a listing by `nm` uses and does not define, in order.
fn undefined_symbols(listing: &str, prefix: &str) -> Vec<String> {
    let mut used = BTreeSet::new();
    let mut defined = BTreeSet::new();
    for line in listing.lines() {
        // A symbol's line is `ADDRESS KIND NAME`, with blanks for the address if it has none.
        let Some((_address, rest)) = line.split_once(' ') else {
            continue;
        };
        let Some((kind, name)) = rest.trim_start().split_once(' ') else {
            continue;
        };
        if kind.len() != 1 || !is_under(name, prefix) {
            continue;
        }

        if kind == "U" {
            used.insert(name);
        } else {
            defined.insert(name);
        }
    }
    used.difference(&defined).map(ToString::to_string).collect()
}

fn is_under(symbol: &str, prefix: &str) -> bool {
    let undecorated = ["vtable for ", "typeinfo for ", "_"]
        .iter()
        .find_map(|decoration| symbol.strip_prefix(decoration))
        .unwrap_or(symbol);
    symbol.starts_with(prefix) || undecorated.starts_with(prefix)
}
