//! Marks what a file of the C family has only on some platforms.

use itertools::Itertools;

use super::excerpter::Excerpter;
use super::interface::Interface;
use crate::syntax::conditionals::{self, Conditional};

pub fn mark(excerpter: &Excerpter<'_>, interface: &mut Interface) {
    let source = excerpter.source;
    let mut stretches = Vec::new();
    // For each open conditional, its line if it asks about the platform.
    let mut open: Vec<Option<usize>> = Vec::new();
    for &hash in &source.directives {
        match Conditional::at(source, hash) {
            Some(Conditional::If) => {
                open.push(asks_about_platform(excerpter, hash).then(|| excerpter.line(hash)));
            }
            Some(Conditional::Endif) => {
                stretches.extend(open.pop().flatten().map(|line| line..excerpter.line(hash)));
            }
            _ => {}
        }
    }

    let is_inside = |line: usize| stretches.iter().any(|lines| lines.contains(&line));
    for declaration in &mut interface.declarations {
        declaration.is_for_some_platforms = is_inside(declaration.lines.start);
    }
    // What several branches declare, every platform is meant to have from here.
    let marked = interface
        .declarations
        .iter()
        .filter(|it| it.is_for_some_platforms);
    let repeated: Vec<String> = marked.map(|it| it.name.clone()).duplicates().collect();
    for declaration in &mut interface.declarations {
        declaration.is_for_some_platforms &= !repeated.contains(&declaration.name);
    }

    for import in &mut interface.imports {
        import.is_for_some_platforms = is_inside(import.line);
    }
}

/// Compilers have the names that start with `_`, and configure scripts those with `HAVE_`.
fn asks_about_platform(excerpter: &Excerpter<'_>, hash: usize) -> bool {
    let source = excerpter.source;
    let condition = hash + 2..source.tokens.len();
    let mut words =
        condition.take_while(|at| source.tokens[*at].directive == source.tokens[hash].directive);
    !conditionals::is_include_guard(source, hash)
        && words.any(|at| {
            let word = source.raw(at);
            word.starts_with(b"HAVE_") || (word.starts_with(b"_") && word != b"__cplusplus")
        })
}
