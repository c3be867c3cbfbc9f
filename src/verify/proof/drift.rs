//! Finds out by experiment which findings of drift a build would have failed on.
//!
//! A build on a machine without the backend's compiler passes too. So each finding's lines get a
//! [`Trap`], and the finding closes only if the build falls into all of them.

use itertools::Itertools;

use super::site::InPlace;
use crate::diagnostic::Result;
use crate::drift::{CaughtBy, Finding, Trap, with_traps};
use crate::model::verdict::Verdict;
use crate::sys::fs;
use crate::verify::build::BuildReport;
use crate::verify::errors::BuildError;

const LABEL: &str = "drift";

impl InPlace<'_> {
    /// Builds with traps, and then without. Returns that last build, with the findings that it
    /// closes, unless none of them could be tried.
    pub fn close_findings(&self, findings: &[Finding]) -> Result<Option<BuildReport>> {
        let has_library = self.has_library()?;
        let mut tried = Vec::new();
        for finding in findings {
            let steps = self.folder.setup.steps.iter();
            let mut symbols = steps.filter_map(|step| step.symbols.as_ref());
            let checks_symbols = symbols.any(|it| finding.symbol.starts_with(&it.prefix));
            // A program takes from a library only the members that it needs.
            if checks_symbols || !has_library || finding.caught_by != CaughtBy::Linker {
                let traps = finding.traps(self.whole, checks_symbols)?;
                tried.extend(traps.map(|traps| (finding, traps)));
            }
        }
        if tried.is_empty() {
            return Ok(None);
        }

        let traps: Vec<&Trap> = tried.iter().flat_map(|(_, traps)| traps).collect();
        let sprung = self.sprung(&traps)?;

        let mut build = self.build(LABEL, self.whole)?;
        if build.result == Verdict::Passed {
            for (finding, traps) in &tried {
                if traps.iter().all(|trap| sprung.contains(&trap)) {
                    build.closes.push(finding.id());
                }
            }
        }
        Ok(Some(build))
    }

    /// The traps on which the build fails.
    fn sprung<'t>(&self, traps: &[&'t Trap]) -> Result<Vec<&'t Trap>> {
        let files: Vec<_> = traps.iter().map(|trap| &trap.path).unique().collect();
        // A host that builds none of the files is done after one build.
        if files.len() > 1 && self.errors_with(traps)?.is_none() {
            return Ok(Vec::new());
        }

        // A build may print the errors of a file and go on, so each file must fail it alone.
        let mut sprung = Vec::new();
        for file in files {
            let mut in_file = traps.to_vec();
            in_file.retain(|trap| trap.path == *file);
            sprung.extend(self.sprung_in_file(in_file)?);
        }
        Ok(sprung)
    }

    /// A compiler may stop early, so the traps that no error names are tried again.
    fn sprung_in_file<'t>(&self, mut left: Vec<&'t Trap>) -> Result<Vec<&'t Trap>> {
        let mut sprung = Vec::new();
        while !left.is_empty() {
            // An error would not tell two traps of one line apart.
            let mut set: Vec<&Trap> = left.iter().copied().unique_by(|trap| trap.line).collect();
            if let Some(errors) = self.errors_with(&set)? {
                let is_named = |trap: &&Trap| errors.iter().any(|error| names(error, trap));
                if set.iter().any(is_named) {
                    set.retain(is_named);
                    sprung.extend(&set);
                } else {
                    sprung.extend(self.sprung_in_silence(&set)?);
                }
            }
            left.retain(|trap| !set.contains(trap));
        }
        Ok(sprung)
    }

    /// For a build that hides its errors, or has failed on something else, such as a long line.
    fn sprung_in_silence<'t>(&self, traps: &[&'t Trap]) -> Result<Vec<&'t Trap>> {
        let disarmed: Vec<Trap> = traps.iter().map(|trap| trap.disarmed()).collect();
        if self.errors_with(&Vec::from_iter(&disarmed))?.is_some() {
            return Ok(Vec::new());
        }

        let mut sprung = Vec::new();
        for &trap in traps {
            if traps.len() == 1 || self.errors_with(&[trap])?.is_some() {
                sprung.push(trap);
            }
        }
        Ok(sprung)
    }

    /// The errors of a build with these traps, if it fails.
    fn errors_with(&self, traps: &[&Trap]) -> Result<Option<Vec<BuildError>>> {
        let build = self.build(LABEL, &with_traps(self.whole, traps)?)?;
        Ok((build.result == Verdict::Failed).then_some(build.errors))
    }

    fn has_library(&self) -> Result<bool> {
        for folder in [self.folder.products(), self.folder.tree()] {
            let mut files = fs::walk(&folder, &|_| false)?.into_iter();
            let is_library = |extension: &str| matches!(extension, "a" | "so" | "dylib");
            if files.any(|file| is_library(file.extension()) && self.whole.get(&file).is_none()) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn names(error: &BuildError, trap: &Trap) -> bool {
    let is_at_line = error.path.as_ref() == Some(&trap.path) && error.line == Some(trap.line);
    is_at_line || error.message.contains(&trap.name)
}
