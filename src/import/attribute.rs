//! Gives each hunk of an overlay to the entry of its notes that explains it, or to none.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::Serialize;

use super::formats::notes::NoteEntry;
use super::mentions::{Mentions, identifiers, phrases};
use crate::diagnostic::Result;
use crate::model::FixId;
use crate::presence::ChangedLines;
use crate::stack::lines::hunks::DeltaHunk;
use crate::syntax::analysis::Analysis;
use crate::text::diff::{self, Region};
use crate::text::lines;
use crate::tree::{Change, TreePath, content};

/// The evidence on which a hunk goes to a record.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Basis {
    /// The commit that made the hunk wrote this entry and no other.
    History,
    /// No other entry names the hunk's file.
    File,
    /// The entry names an identifier in the hunk, or a function around it.
    Symbol,
    /// The entry has a run of the hunk's new words, as when it quotes a comment.
    Quotation,
    /// The record is that of the host's commit which wrote the hunk.
    Commit,
    /// The hunk only undoes the commit of upstream's that the record names.
    Undoing,
}

/// The entry that a hunk goes to, and why.
#[derive(Clone, Copy)]
pub struct OwningEntry {
    pub id: FixId,
    pub basis: Basis,
}

/// Matches hunks with the entries of an overlay's notes.
pub struct Attributor {
    entries: Vec<Mentions>,
}

impl Attributor {
    /// `changed` are the files that the overlay changes.
    pub fn new<'a>(entries: &[NoteEntry], changed: impl Iterator<Item = &'a TreePath>) -> Self {
        let changed: Vec<&TreePath> = changed.collect();
        let entries = entries
            .iter()
            .map(|entry| Mentions::new(entry, &changed))
            .collect();
        Self { entries }
    }

    /// The entry, if any, for each of these hunks of one file. Each comes with the entries that its
    /// commit wrote.
    pub fn explain<'a>(
        &self,
        change: &Change,
        hunks: impl Iterator<Item = (&'a DeltaHunk, &'a [FixId])>,
    ) -> Result<Vec<Option<OwningEntry>>> {
        let path = &change.path;
        let old_text = content(change.before.as_ref())?;
        let new_text = content(change.after.as_ref())?;
        let old = lines::split(&old_text);
        let new = lines::split(&new_text);
        let analysis = Analysis::new(path, new_text.clone());

        let mut owners = Vec::new();
        for (hunk, by_history) in hunks {
            let Some(region) = &hunk.region else {
                owners.push(self.choose(path, by_history, &HunkSymbols::default()));
                continue;
            };
            let symbols = HunkSymbols::new(region, &old, &new, &analysis);
            let owner = self.choose(path, by_history, &symbols);
            owners.push(owner.or_else(|| self.quoting(path, &new[region.new.clone()].concat())));
        }
        Ok(owners)
    }

    /// Chooses among the entries that history allows: by the hunk's file, and then by its symbols.
    fn choose(
        &self,
        path: &TreePath,
        by_history: &[FixId],
        symbols: &HunkSymbols<'_>,
    ) -> Option<OwningEntry> {
        if let [id] = *by_history {
            let basis = Basis::History;
            return Some(OwningEntry { id, basis });
        }

        let allowed = || {
            let entries = self.entries.iter();
            entries.filter(|entry| by_history.is_empty() || by_history.contains(&entry.id))
        };
        let naming_file: Vec<&Mentions> = allowed()
            .filter(|entry| entry.files.contains(path))
            .collect();

        match naming_file[..] {
            [] => sole_entry(allowed(), Basis::Symbol, |entry| {
                symbols.named_distinctly_by(entry)
            }),
            [entry] => {
                // An entry that names no file at all may still mean this one.
                let has_rival = allowed()
                    .any(|other| other.files.is_empty() && symbols.named_distinctly_by(other));
                (!has_rival || symbols.named_by(entry)).then_some(OwningEntry {
                    id: entry.id,
                    basis: Basis::File,
                })
            }
            _ => {
                // From the strongest evidence to the weakest.
                let tests = [
                    HunkSymbols::changed_lines_named_distinctly_by,
                    HunkSymbols::named_distinctly_by,
                    HunkSymbols::named_by,
                ];
                tests.into_iter().find_map(|test| {
                    let entries = naming_file.iter().copied();
                    sole_entry(entries, Basis::Symbol, |entry| test(symbols, entry))
                })
            }
        }
    }

    /// The one entry that names the file and quotes from the added text.
    fn quoting(&self, path: &TreePath, added: &[u8]) -> Option<OwningEntry> {
        let added = phrases(added);
        sole_entry(self.entries.iter(), Basis::Quotation, |entry| {
            entry.files.contains(path) && !entry.phrases.is_disjoint(&added)
        })
    }
}

/// The entry that passes the test, if exactly one does.
fn sole_entry<'a>(
    entries: impl Iterator<Item = &'a Mentions>,
    basis: Basis,
    test: impl Fn(&Mentions) -> bool,
) -> Option<OwningEntry> {
    let id = entries.filter(|entry| test(entry)).exactly_one().ok()?.id;
    Some(OwningEntry { id, basis })
}

/// The names by which an entry may refer to a hunk.
#[derive(Default)]
struct HunkSymbols<'a> {
    /// The identifiers in the removed and the added lines.
    changed: BTreeSet<&'a [u8]>,
    /// The functions that the hunk lies in.
    functions: Vec<&'a [u8]>,
}

impl<'a> HunkSymbols<'a> {
    /// `analysis` is that of the new text, whose lines are `new`.
    fn new(region: &Region, old: &[&'a [u8]], new: &[&'a [u8]], analysis: &'a Analysis) -> Self {
        let changed = old[region.old.clone()]
            .iter()
            .chain(&new[region.new.clone()])
            .flat_map(|line| identifiers(line))
            .collect();
        let functions = analysis
            .functions()
            .iter()
            .filter(|function| function.lines.contains(&region.new.start))
            .map(|function| function.own_name().as_bytes())
            .collect();
        Self { changed, functions }
    }

    /// Whether the entry names any changed identifier, or a function around the hunk.
    fn named_by(&self, entry: &Mentions) -> bool {
        let mut symbols = entry.symbols.iter();
        symbols.any(|symbol| self.changed.contains(&symbol[..])) || self.function_named_by(entry)
    }

    /// Whether the entry names a distinctive changed identifier, or a function around the hunk.
    fn named_distinctly_by(&self, entry: &Mentions) -> bool {
        self.changed_lines_named_distinctly_by(entry) || self.function_named_by(entry)
    }

    fn changed_lines_named_distinctly_by(&self, entry: &Mentions) -> bool {
        let mut symbols = entry.symbols.iter();
        symbols.any(|symbol| is_distinctive(symbol) && self.changed.contains(&symbol[..]))
    }

    fn function_named_by(&self, entry: &Mentions) -> bool {
        let mut functions = self.functions.iter();
        functions.any(|function| entry.symbols.contains(*function))
    }
}

/// Whether an identifier names one thing, as `launch_args` and `GatherQmm` do and `size` does not.
fn is_distinctive(word: &[u8]) -> bool {
    word.len() >= 6 && (word.contains(&b'_') || word[1..].iter().any(u8::is_ascii_uppercase))
}

/// The indexes of those hunks of `change` that only undo upstream's change from `older` to `newer`.
pub fn undoing<'a>(
    change: &Change,
    hunks: impl Iterator<Item = &'a DeltaHunk>,
    older: &[u8],
    newer: &[u8],
) -> Result<Vec<usize>> {
    let before = content(change.before.as_ref())?;
    let after = content(change.after.as_ref())?;
    let [before, after, older, newer] = [&before, &after, older, newer].map(lines::split);
    let reverts: Vec<ChangedLines<'_>> = diff::regions(&newer, &older)
        .iter()
        .map(|region| ChangedLines::of(&newer, &older, [region]))
        .collect();

    let mut indexes = Vec::new();
    for (index, hunk) in hunks.enumerate() {
        let changed = ChangedLines::of(&before, &after, &hunk.region);
        if changed.has_word() && reverts.contains(&changed) {
            indexes.push(index);
        }
    }
    Ok(indexes)
}
