//! Finds what a static archive hides until someone links it: symbols that it uses and nowhere defines.

use std::collections::BTreeSet;

use super::build::Ending;
use super::errors::BuildError;
use super::{Log, Site};
use crate::diagnostic::{Diagnostic, Result, count};
use crate::model::build::Symbols;
use crate::model::verdict::Verdict;
use crate::sys::fs;
use crate::text::encoding;
use crate::tree::PathFilter;

impl Site<'_> {
    pub(super) fn symbols(&self, step: &Symbols, log: &Log) -> Result<Ending> {
        let filter = PathFilter::new(&step.archives)?;
        let mut archives = fs::walk(&self.build_folder(), &|_| false)?;
        archives.retain(|path| {
            if step.archives.is_empty() {
                path.extension() == "a"
            } else {
                filter.matches(path)
            }
        });
        if archives.is_empty() {
            return Ok(Ending::new(
                Verdict::Failed,
                "the build folder holds no such archive".to_owned(),
            ));
        }
        // Not through the log, which would cut a long list short.
        let listed = self
            .command("nm")
            .args(["-g", "-C"])
            .args(
                archives
                    .iter()
                    .map(|path| self.build_folder().join(path.as_str())),
            )
            .output();
        let Ok(listed) = listed else {
            return Ok(Ending::new(
                Verdict::NotRun,
                "nm is not installed".to_owned(),
            ));
        };
        if !listed.status.success() {
            return Err(Diagnostic::environment("nm cannot read the archives")
                .note(encoding::lossy(&listed.stderr))
                .help("check `archives`"));
        }
        let text = encoding::lossy(&listed.stdout);
        let missing = undefined(&text, &step.prefix);
        missing
            .iter()
            .try_for_each(|symbol| log.line(&format!("undefined: {symbol}")))?;
        let result = if missing.is_empty() {
            Verdict::Passed
        } else {
            Verdict::Failed
        };
        let reason = format!(
            "{} under `{}` used and not defined",
            count(missing.len(), "symbol"),
            step.prefix
        );
        Ok(Ending {
            errors: missing.into_iter().map(BuildError::undefined).collect(),
            ..Ending::new(result, reason)
        })
    }
}

fn undefined<'a>(listing: &'a str, prefix: &str) -> BTreeSet<&'a str> {
    let (mut used, mut defined) = (BTreeSet::new(), BTreeSet::new());
    for line in listing.lines() {
        let after_address = line
            .split_once(' ')
            .map_or("", |(_, rest)| rest.trim_start());
        let Some((kind, name)) = after_address
            .split_once(' ')
            .filter(|(kind, _)| kind.len() == 1)
        else {
            continue;
        };
        let subject = ["vtable for ", "typeinfo for ", "_"]
            .iter()
            .find_map(|start| name.strip_prefix(start))
            .unwrap_or(name);
        if name.starts_with(prefix) || subject.starts_with(prefix) {
            if kind == "U" { &mut used } else { &mut defined }.insert(name);
        }
    }
    &used - &defined
}
