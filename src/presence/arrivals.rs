//! Tells lines that a change has moved from lines that it has taken out.

use std::collections::{BTreeMap, HashSet};

use super::fate::without;
use crate::diagnostic::Result;
use crate::text::lines::{self, has_word, is_space};
use crate::text::rename;
use crate::tree::{Delta, Entry, TreePath, content};

/// This many old lines in a row were brought from elsewhere. Fewer may have been written anew.
const SHORTEST_BLOCK: usize = 3;

/// The lines, trimmed, that some changed file had before and of which another has gained one.
pub struct Arrivals(HashSet<Vec<u8>>);

impl Arrivals {
    pub fn of(delta: &Delta) -> Result<Self> {
        Self::of_amended(delta, &BTreeMap::new())
    }

    /// The arrivals if some of the delta's files had these `results` instead.
    pub fn of_amended(delta: &Delta, results: &BTreeMap<TreePath, Option<Entry>>) -> Result<Self> {
        // The lines of a renamed file have stayed where they were.
        let mut renamed = BTreeMap::new();
        for change in delta.iter().filter(|change| change.after.is_none()) {
            if let Some(name) = rename::successor(delta, &change.path)? {
                renamed.insert(name, &change.before);
            }
        }

        let mut befores = Vec::new();
        let mut afters = Vec::new();
        for change in delta {
            let before = renamed.remove(&change.path).unwrap_or(&change.before);
            let after = results.get(&change.path).unwrap_or(&change.after);
            befores.push(content(before.as_ref())?);
            afters.push(content(after.as_ref())?);
        }
        let befores: Vec<_> = befores
            .iter()
            .map(|text| trimmed(&lines::split(text)))
            .collect();
        let known = befores.iter().flatten().copied().collect();

        let mut arrived = HashSet::new();
        for (before, after) in befores.iter().zip(&afters) {
            let gained = without(&inherited(&lines::split(after), &known), before);
            arrived.extend(gained.into_iter().map(<[u8]>::to_vec));
        }
        Ok(Self(arrived))
    }

    /// Whether most of the lines have arrived somewhere. A move often changes a few.
    pub fn has_most_of(&self, lines: &[&[u8]]) -> bool {
        let lines = trimmed(lines);
        let arrived = lines.iter().filter(|line| self.0.contains(**line));
        arrived.count() * 2 > lines.len()
    }
}

/// The lines, trimmed, of which a file has fewer left. Those only moved or indented within it are
/// not among them.
pub(super) fn dropped<'a>(before: &[&'a [u8]], after: &[&[u8]]) -> HashSet<&'a [u8]> {
    let before = trimmed(before);
    let kept = inherited(after, &before.iter().copied().collect());
    without(&before, &kept).into_iter().collect()
}

/// The lines of a text that are among the `known`, but for the odd one in a new definition. Any
/// function may have a null check, so one in a new function has not come from an old one.
fn inherited<'a>(text: &[&'a [u8]], known: &HashSet<&[u8]>) -> Vec<&'a [u8]> {
    let is_known = |line: &[u8]| known.contains(line.trim_ascii());
    let is_indented = |line: &[u8]| line.first().is_some_and(|byte| is_space(*byte));

    let mut found = Vec::new();
    for definition in worded(text).chunk_by(|_, next| is_indented(next)) {
        let is_new = !is_known(definition[0]);
        for run in definition.chunk_by(|a, b| is_known(a) == is_known(b)) {
            if is_known(run[0]) && (!is_new || run.len() >= SHORTEST_BLOCK) {
                found.extend(trimmed(run));
            }
        }
    }
    found
}

/// The lines that say something.
pub(super) fn worded<'a>(lines: &[&'a [u8]]) -> Vec<&'a [u8]> {
    let lines = lines.iter().copied();
    lines.filter(|line| has_word(line)).collect()
}

fn trimmed<'a>(lines: &[&'a [u8]]) -> Vec<&'a [u8]> {
    let lines = worded(lines).into_iter();
    lines.map(<[u8]>::trim_ascii).collect()
}
