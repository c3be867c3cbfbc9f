//! The files, symbols and phrases that an entry of an overlay's notes mentions.

use std::collections::BTreeSet;

use super::formats::notes::NoteEntry;
use crate::model::FixId;
use crate::syntax::lexer::is_word_byte;
use crate::text::encoding;
use crate::tree::TreePath;

/// The number of words in a run that is too long to recur by chance.
const PHRASE_WORDS: usize = 7;

/// What one entry names.
pub struct Mentions {
    pub id: FixId,
    pub files: BTreeSet<TreePath>,
    /// The identifiers that stand between backticks.
    pub symbols: BTreeSet<Vec<u8>>,
    pub phrases: BTreeSet<String>,
}

impl Mentions {
    /// Reads an entry. Only the `changed` files can be named.
    pub fn new(entry: &NoteEntry, changed: &[&TreePath]) -> Self {
        let text = format!("{} {}", entry.title, entry.text);
        let mut files = BTreeSet::new();
        let mut partial_names = Vec::new();
        let mut symbols = BTreeSet::new();
        for (index, span) in text.split('`').enumerate() {
            let is_code = index % 2 == 1;
            for name in file_names(span) {
                // In prose, a name with no extension may be an ordinary word.
                let exact = changed.iter().find(|path| path.as_str() == name);
                match exact {
                    Some(&path) if is_code || name.contains('.') => {
                        files.insert(path.clone());
                    }
                    _ => partial_names.push(name),
                }
            }
            if is_code && !span.contains('/') {
                symbols.extend(identifiers(span.as_bytes()).map(<[u8]>::to_vec));
            }
        }

        // A bare name means the file that the entry also gives in full, and not its namesakes.
        partial_names.sort_by_key(|name| std::cmp::Reverse(name.len()));
        for name in partial_names {
            if !partly_named(name, changed).any(|path| files.contains(path)) {
                files.extend(partly_named(name, changed).cloned());
            }
        }

        Self {
            id: entry.number,
            files,
            symbols,
            phrases: phrases(text.as_bytes()),
        }
    }
}

/// The words of a text, each without the `:12` or full stop that may follow a file's name.
fn file_names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || ",;()".contains(c))
        .map(|word| word.split_once(':').map_or(word, |(name, _)| name))
        .map(|name| name.trim_end_matches('.'))
}

/// The paths that `name` gives with fewer or more folders in front.
fn partly_named<'a>(name: &str, paths: &[&'a TreePath]) -> impl Iterator<Item = &'a TreePath> {
    let is_like_a_path = name.contains(['.', '/']);
    paths.iter().copied().filter(move |path| {
        is_like_a_path && (ends_with_path(path, name) || ends_with_path(name, path))
    })
}

fn ends_with_path(long: &str, short: &str) -> bool {
    long.strip_suffix(short)
        .is_some_and(|folder| folder.ends_with('/'))
}

/// The identifiers of three bytes or more.
pub fn identifiers(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !is_word_byte(*byte))
        .filter(|word| word.len() >= 3 && !word[0].is_ascii_digit())
}

/// Each run of words that is too long to recur by chance, in lower case.
pub fn phrases(text: &[u8]) -> BTreeSet<String> {
    let text = encoding::lossy(text).to_lowercase();
    let words: Vec<&str> = text
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .collect();
    words
        .windows(PHRASE_WORDS)
        .map(|run| run.join(" "))
        .collect()
}
