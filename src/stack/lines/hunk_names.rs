//! Names for hunks, which hold while other hunks move. A hunk's number does not.

use std::fmt;

use itertools::Itertools;

use super::hunks;
use crate::diagnostic::Result;
use crate::stack::applied::Stack;
use crate::stack::step::Step;
use crate::text::diff::{self, Region};
use crate::text::lines;
use crate::tree::{Change, Hasher, content};

/// How many letters a name has. They are `k` to `z`, so that it never looks like a number.
const LETTERS: usize = 5;

pub struct HunkName {
    /// It is made from the hunk's file and lines.
    letters: String,
    /// Where the hunk ends up in the finished tree, which no move changes.
    final_line: usize,
    /// Whether the fix has another hunk with the same letters.
    has_twin: bool,
}

impl HunkName {
    /// Whether this is the hunk, as it is named now or was while it had a twin.
    pub fn matches(&self, typed: &str) -> bool {
        typed == self.letters || typed == self.with_line()
    }

    fn with_line(&self) -> String {
        format!("{}-{}", self.letters, self.final_line)
    }
}

impl fmt::Display for HunkName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.has_twin {
            return f.write_str(&self.with_line());
        }
        f.write_str(&self.letters)
    }
}

impl Stack {
    /// The name of each of the step's hunks, in their order.
    pub fn hunk_names(&self, step: &Step) -> Result<Vec<HunkName>> {
        let mut names = Vec::new();
        for change in &step.delta {
            names.extend(self.names_in_file(change)?);
        }

        let uses = names.iter().counts_by(|name| name.letters.clone());
        for name in &mut names {
            name.has_twin = uses[&name.letters] > 1;
        }
        Ok(names)
    }

    fn names_in_file(&self, change: &Change) -> Result<Vec<HunkName>> {
        let old_text = content(change.before.as_ref())?;
        let new_text = content(change.after.as_ref())?;
        let final_text = content(self.tree.get(&change.path))?;
        let old = lines::split(&old_text);
        let new = lines::split(&new_text);
        let later_changes = diff::regions(&new, &lines::split(&final_text));

        let mut names = Vec::new();
        for hunk in hunks::of_change(change)? {
            let mut hasher = Hasher::default();
            hasher.field(change.path.as_bytes());
            let mut final_line = 1;
            if let Some(region) = hunk.region {
                final_line += line_after(region.new.start, &later_changes);
                hasher.field(old[region.old].concat());
                hasher.field(new[region.new].concat());
            }
            names.push(HunkName {
                letters: letters(hasher.finish().as_str()),
                final_line,
                has_twin: false,
            });
        }
        Ok(names)
    }
}

/// Where a line stands once these changes are made.
fn line_after(line: usize, changes: &[Region]) -> usize {
    let above = changes.partition_point(|region| region.old.end <= line);
    match changes[..above].last() {
        Some(region) => region.new.end + (line - region.old.end),
        None => line,
    }
}

fn letters(hex: &str) -> String {
    let digits = hex.chars().filter_map(|digit| digit.to_digit(16));
    let letters = digits.filter_map(|digit| char::from_u32(u32::from('k') + digit));
    letters.take(LETTERS).collect()
}
