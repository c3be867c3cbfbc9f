//! Finds the files that a build must remake when others change, whatever its own rules know.
//!
//! A Makefile often lists no headers, and so do CMake's custom commands. The include path is not
//! known, so a name counts for every file that it could lead to.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use foldhash::HashMap;
use rayon::prelude::*;
use regex::Regex;

use crate::diagnostic::Result;
use crate::stack::lines::may_name;
use crate::syntax::lexer::{Syntax, is_header};
use crate::text::encoding;
use crate::text::fixed_regex;
use crate::tree::{Mode, Tree, TreePath};

/// The name that is included. There is none where a macro gives it.
static INCLUDE: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(
        r#"(?mx) (?: \#[\ \t]*(?:include(?:_next)?|import|embed) | \.incbin | ^[\ \t]*\.?include )
        [\ \t]* (?: \\?["<'] ([^">'\\\n]+) | \ [A-Z_] )"#,
    )
});

/// The languages other than C's family that include files.
const OTHER_SOURCES: [&str; 10] = ["S", "s", "asm", "def", "f", "F", "f90", "F90", "l", "y"];

pub fn is_source(path: &TreePath) -> bool {
    Syntax::of(path, b"") == Syntax::C || OTHER_SOURCES.contains(&path.extension())
}

/// The files that include any of the changed ones, or are links to them, at any depth.
pub fn of(tree: &Tree, changed: &BTreeSet<TreePath>) -> Result<BTreeSet<TreePath>> {
    let sources: Vec<_> = tree
        .iter()
        .filter(|(path, it)| is_source(path) || it.mode == Mode::Link)
        .collect();
    let includes = sources.par_iter().map(|(path, entry)| {
        let bytes = entry.blob.read_once()?;
        let text = encoding::lossy(&bytes);
        if entry.mode == Mode::Link {
            return Ok((*path, vec![text.into_owned()]));
        }
        let name =
            |groups: regex::Captures<'_>| groups.get(1).map_or("", |it| it.as_str()).to_owned();
        Ok((*path, INCLUDE.captures_iter(&text).map(name).collect()))
    });
    let includes: Vec<(&TreePath, Vec<String>)> = includes.collect::<Result<_>>()?;

    let mut by_file_name: HashMap<&str, Vec<(&TreePath, &str)>> = HashMap::default();
    for (includer, names) in &includes {
        for name in names {
            let file_name = name.rsplit('/').next().unwrap_or(name);
            by_file_name
                .entry(file_name)
                .or_default()
                .push((includer, name));
        }
    }

    let mut open: Vec<TreePath> = changed.iter().cloned().collect();
    let mut found = BTreeSet::new();
    while let Some(file) = open.pop() {
        // The build makes `config.h` of `config.h.in`, in a folder of its own choice.
        let made = file
            .file_name()
            .trim_end_matches(".in")
            .trim_end_matches(".cmake");
        let by_macro = by_file_name.get("").filter(|_| is_header(&file));
        for (includer, name) in by_file_name.get(made).into_iter().chain(by_macro).flatten() {
            let is_unsure = name.is_empty() || made != file.file_name();
            if (is_unsure || leads_to(tree, includer, name, &file))
                && found.insert((*includer).clone())
            {
                open.push((*includer).clone());
            }
        }
    }
    Ok(found)
}

fn leads_to(tree: &Tree, includer: &TreePath, name: &str, file: &TreePath) -> bool {
    let beside = match includer.folders().next_back() {
        Some(folder) => format!("{folder}/{name}"),
        None => name.to_owned(),
    };
    if tree.get(&beside).is_some() && !name.contains('/') && beside != file.as_str() {
        return false;
    }
    let below_dots = name.rsplit("./").next().unwrap_or(name);
    may_name(below_dots.as_bytes(), file)
}
