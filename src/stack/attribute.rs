//! Gives each hunk of an overlay to the entry that explains it, or to none.

use std::collections::{BTreeSet, HashMap};

use bytes::Bytes;
use serde::Serialize;

use super::hunks::{self, Hunk};
use crate::cxx::lexer::{Language, Source, is_word_byte};
use crate::cxx::outline;
use crate::diagnostic::Result;
use crate::model::FixId;
use crate::model::notes::NoteEntry;
use crate::text::diff::{self, Region};
use crate::text::encoding;
use crate::text::lines;
use crate::tree::{Change, TreePath, content};

/// A file as one commit of the overlay left it, and the entries that the commit wrote.
pub struct Revision {
    pub text: Bytes,
    pub entries: Vec<FixId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    History,
    File,
    Symbol,
    /// The entry has a run of the hunk's new words, as when it quotes a comment.
    Quotation,
}

pub struct Attribution {
    pub hunk: Hunk,
    pub owner: Option<(FixId, Basis)>,
}

/// What an entry names.
struct Mentions {
    id: FixId,
    files: BTreeSet<TreePath>,
    symbols: BTreeSet<Vec<u8>>,
    phrases: BTreeSet<String>,
}

pub struct Attributor(Vec<Mentions>);

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !is_word_byte(*byte))
        .filter(|word| word.len() >= 3 && !word[0].is_ascii_digit())
}

/// Each run of words that is too long to recur by chance.
fn phrases(text: &[u8]) -> BTreeSet<String> {
    const LENGTH: usize = 7;
    let text = encoding::lossy(text).to_lowercase();
    let words: Vec<&str> = text
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .collect();
    words.windows(LENGTH).map(|run| run.join(" ")).collect()
}

/// `launch_args` or `GatherQmm` names one thing; `size` does not.
fn is_distinctive(word: &[u8]) -> bool {
    word.len() >= 6 && (word.contains(&b'_') || word[1..].iter().any(u8::is_ascii_uppercase))
}

impl Attributor {
    pub fn new<'a>(
        entries: &[NoteEntry],
        changed: impl Iterator<Item = &'a TreePath> + Clone,
    ) -> Self {
        let mentions = |entry: &NoteEntry| {
            let text = format!("{} {}", entry.title, entry.text);
            let mut mentions = Mentions {
                id: entry.number,
                files: BTreeSet::new(),
                symbols: BTreeSet::new(),
                phrases: phrases(text.as_bytes()),
            };
            for (index, stretch) in text.split('`').enumerate() {
                for name in stretch
                    .split(|c: char| c.is_whitespace() || ",;()".contains(c))
                    .map(|name| name.split(':').next().unwrap_or(name).trim_end_matches('.'))
                {
                    let ends = |long: &str, short: &str| {
                        long.strip_suffix(short)
                            .is_some_and(|front| front.ends_with('/'))
                    };
                    let exact: Vec<&TreePath> = changed
                        .clone()
                        .filter(|path| {
                            path.as_str() == name && (index % 2 == 1 || name.contains('.'))
                        })
                        .collect();
                    let partial = changed.clone().filter(|path| {
                        exact.is_empty()
                            && name.contains(['.', '/'])
                            && (ends(path, name) || ends(name, path))
                    });
                    mentions
                        .files
                        .extend(partial.chain(exact.iter().copied()).cloned());
                }
                if index % 2 == 1 && !stretch.contains('/') {
                    mentions
                        .symbols
                        .extend(words(stretch.as_bytes()).map(<[u8]>::to_vec));
                }
            }
            mentions
        };
        Self(entries.iter().map(mentions).collect())
    }

    pub fn attribute(&self, change: &Change, history: &[Revision]) -> Result<Vec<Attribution>> {
        let texts = [
            content(change.before.as_ref())?,
            content(change.after.as_ref())?,
        ];
        let [old, new] = texts.each_ref().map(|text| lines::split(text));
        let source = Source::new(&texts[1], Language::of(&change.path));
        let authors = Authors::new(&old, history, &new);
        let mut attributions = Vec::new();
        for hunk in hunks::of_change(change)? {
            let Some(region) = &hunk.region else {
                let owner = self.choose(
                    &change.path,
                    history.last().map_or(&[], |last| &last.entries),
                    &BTreeSet::new(),
                    &[],
                );
                attributions.push(Attribution { hunk, owner });
                continue;
            };
            for (region, entries) in authors.split(region, &old, &new) {
                let changed = old[region.old.clone()]
                    .iter()
                    .chain(&new[region.new.clone()])
                    .flat_map(|line| words(line))
                    .collect();
                let functions = outline::functions_at(
                    &source,
                    new[..region.new.start].iter().map(|line| line.len()).sum(),
                );
                let owner = self
                    .choose(&change.path, entries, &changed, &functions)
                    .or_else(|| self.quoting(&change.path, &new[region.new.clone()].concat()));
                attributions.push(Attribution {
                    hunk: Hunk {
                        path: change.path.clone(),
                        region: Some(region),
                    },
                    owner,
                });
            }
        }
        Ok(attributions)
    }

    fn quoting(&self, path: &TreePath, added: &[u8]) -> Option<(FixId, Basis)> {
        let added = phrases(added);
        let mut quoting = self
            .0
            .iter()
            .filter(|entry| entry.files.contains(path) && !entry.phrases.is_disjoint(&added));
        quoting
            .next()
            .filter(|_| quoting.next().is_none())
            .map(|entry| (entry.id, Basis::Quotation))
    }

    fn choose(
        &self,
        path: &TreePath,
        by_history: &[FixId],
        changed: &BTreeSet<&[u8]>,
        functions: &[&[u8]],
    ) -> Option<(FixId, Basis)> {
        if let [only] = by_history {
            return Some((*only, Basis::History));
        }
        let pool: Vec<&Mentions> = self
            .0
            .iter()
            .filter(|entry| by_history.is_empty() || by_history.contains(&entry.id))
            .collect();
        let naming_file: Vec<&Mentions> = pool
            .iter()
            .copied()
            .filter(|entry| entry.files.contains(path))
            .collect();
        let names_code = |entry: &&Mentions, is_telling: fn(&[u8]) -> bool| {
            entry.symbols.iter().any(|symbol| {
                (is_telling(symbol) && changed.contains(&symbol[..]))
                    || functions.contains(&&symbol[..])
            })
        };
        let only = |entries: Vec<&Mentions>| {
            if let [only] = entries[..] {
                Some(only.id)
            } else {
                None
            }
        };
        let is_rival =
            |entry: &&Mentions| entry.files.is_empty() && names_code(entry, is_distinctive);
        match naming_file[..] {
            [only] if names_code(&only, |_| true) || !pool.iter().any(is_rival) => {
                Some((only.id, Basis::File))
            }
            [_] => None,
            [] => only(
                pool.into_iter()
                    .filter(|entry| names_code(entry, is_distinctive))
                    .collect(),
            )
            .map(|id| (id, Basis::Symbol)),
            _ => {
                let telling: Vec<&Mentions> = naming_file
                    .iter()
                    .copied()
                    .filter(|entry| names_code(entry, is_distinctive))
                    .collect();
                let by_changed_lines = telling.iter().copied().filter(|entry| {
                    entry
                        .symbols
                        .iter()
                        .any(|symbol| is_distinctive(symbol) && changed.contains(&symbol[..]))
                });
                let loosely = || {
                    only(
                        naming_file
                            .iter()
                            .copied()
                            .filter(|entry| names_code(entry, |_| true))
                            .collect(),
                    )
                };
                only(by_changed_lines.collect())
                    .or_else(|| only(telling))
                    .or_else(loosely)
                    .map(|id| (id, Basis::Symbol))
            }
        }
    }
}

/// By the overlay's history: the entries behind each line that is there, and behind each that went.
struct Authors<'a> {
    added: Vec<&'a [FixId]>,
    removed: HashMap<&'a [u8], &'a [FixId]>,
}

impl<'a> Authors<'a> {
    fn new(base: &[&'a [u8]], history: &'a [Revision], last: &[&'a [u8]]) -> Self {
        let mut authors = Self {
            added: vec![&[]; base.len()],
            removed: HashMap::new(),
        };
        let mut text = base.to_vec();
        for (next, entries) in history
            .iter()
            .map(|revision| (lines::split(&revision.text), &revision.entries[..]))
            .chain([(last.to_vec(), &[][..])])
        {
            let regions = diff::regions(&text, &next);
            authors.removed.extend(
                regions
                    .iter()
                    .flat_map(|region| &text[region.old.clone()])
                    .map(|line| (*line, entries)),
            );
            authors.added = diff::track(&authors.added, &regions, &entries);
            text = next;
        }
        authors
    }

    /// Splits a region where the author changes. Lines without a word, such as `}`, go with the line above.
    fn split(&self, region: &Region, old: &[&[u8]], new: &[&[u8]]) -> Vec<(Region, &'a [FixId])> {
        let is_telling = |line: &[u8]| line.iter().any(|byte| is_word_byte(*byte));
        let mut runs: Vec<(Region, &[FixId])> = Vec::new();
        for line in region.new.clone().filter(|line| is_telling(new[*line])) {
            match runs.last_mut() {
                None => runs.push((region.clone(), self.added[line])),
                Some((last, entries)) if *entries != self.added[line] => {
                    let is_theirs = |at: &usize| {
                        *at > last.old.start
                            && self.removed.get(old[*at]) == Some(&self.added[line])
                    };
                    let cut = last.old.clone().find(is_theirs).unwrap_or(region.old.end);
                    (last.old.end, last.new.end) = (cut, line);
                    runs.push((
                        Region {
                            old: cut..region.old.end,
                            new: line..region.new.end,
                        },
                        self.added[line],
                    ));
                }
                Some(_) => {}
            }
        }
        if runs.is_empty() {
            let removers: BTreeSet<&[FixId]> = old[region.old.clone()]
                .iter()
                .filter(|line| is_telling(line))
                .filter_map(|line| self.removed.get(line).copied())
                .collect();
            let all = removers
                .into_iter()
                .chain(self.added[region.new.clone()].iter().copied())
                .collect::<BTreeSet<_>>();
            runs.push((
                region.clone(),
                all.first()
                    .copied()
                    .filter(|_| all.len() == 1)
                    .unwrap_or_default(),
            ));
        }
        runs
    }
}

/// The hunks of `change`, by index, that put back just what upstream's change from `older` to `newer` took away.
pub fn undoing<'a>(
    change: &Change,
    hunks: impl Iterator<Item = &'a Hunk>,
    older: &[u8],
    newer: &[u8],
) -> Result<Vec<usize>> {
    let texts = [
        content(change.before.as_ref())?,
        content(change.after.as_ref())?,
    ];
    let [before, after, older, newer] = [&texts[0], &texts[1], older, newer].map(lines::split);
    let reverts = diff::regions(&newer, &older);
    let undoes = |region: &Region| {
        let (removed, added) = (&before[region.old.clone()], &after[region.new.clone()]);
        let says_something = removed
            .iter()
            .chain(added)
            .any(|line| line.iter().any(|byte| is_word_byte(*byte)));
        says_something
            && reverts.iter().any(|revert| {
                newer[revert.old.clone()] == *removed && older[revert.new.clone()] == *added
            })
    };
    Ok(hunks
        .enumerate()
        .filter(|(_, hunk)| hunk.region.as_ref().is_some_and(undoes))
        .map(|(index, _)| index)
        .collect())
}
