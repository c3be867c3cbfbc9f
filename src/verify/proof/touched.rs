//! Tells which cases of the suite a fix has written or changed.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use crate::diagnostic::Result;
use crate::text::{diff, lines};
use crate::tree::{Change, Delta, content};

/// Those of the cases whose name stands in or next above a change to tests, or is that of its file.
pub fn touched_cases(tests: &Delta, cases: &[String]) -> Result<Vec<String>> {
    let mut touched = BTreeSet::new();
    for change in tests {
        touched.extend(in_file(change, cases)?);
    }
    Ok(touched.into_iter().cloned().collect())
}

fn in_file<'a>(change: &Change, cases: &'a [String]) -> Result<Vec<&'a String>> {
    let (before, after) = (
        content(change.before.as_ref())?,
        content(change.after.as_ref())?,
    );
    let stem = change
        .path
        .file_name()
        .split('.')
        .next()
        .unwrap_or_default();

    // A case whose name says where it is cannot be in another file.
    let mut cases: Vec<&String> = cases.iter().collect();
    let is_here = |case: &&String| case.contains(stem) && own_name(case) != stem;
    if cases.iter().any(is_here) && change.path.extension() == "py" {
        cases.retain(is_here);
    }

    let mut mentions: Vec<(usize, &String)> = Vec::new();
    for &case in &cases {
        // In the source, such a name is a string.
        let name = &own_name(case).replace('\\', "\\\\").replace('"', "\\\"");
        let is_word = |at: &usize| {
            let neighbours = [after[..*at].last(), after.get(at + name.len())];
            !neighbours
                .into_iter()
                .flatten()
                .any(|it| it.is_ascii_alphanumeric() || *it == b'_')
        };
        let offsets = after.find_iter(name).filter(is_word);
        mentions.extend(offsets.map(|at| (lines::number_at(&after, at) - 1, case)));
    }

    let mut touched: Vec<&String> = cases
        .into_iter()
        .filter(|it| own_name(it) == stem)
        .collect();
    for region in diff::regions(&lines::split(&before), &lines::split(&after)) {
        let lines = mentions.iter().map(|(line, _)| *line);
        let heading = lines.filter(|line| *line <= region.new.start).max();
        let around = heading.unwrap_or(region.new.start)..region.new.end.max(region.new.start + 1);
        let inside = mentions.iter().filter(|(line, _)| around.contains(line));
        touched.extend(inside.map(|(_, case)| *case));
    }
    Ok(touched)
}

/// The part of a case's name that its source has: not its file, its class or its parameters.
fn own_name(case: &str) -> &str {
    let case = case
        .split('[')
        .next()
        .filter(|_| case.contains("::"))
        .unwrap_or(case);
    let case = case.rsplit(" > ").next().unwrap_or(case);
    if case.contains(' ') {
        return case;
    }
    let last = case.rsplit([':', '.']).next().unwrap_or(case);
    last.split('/')
        .next()
        .filter(|it| !it.is_empty())
        .unwrap_or(case)
}
