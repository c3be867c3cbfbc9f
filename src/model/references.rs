//! Finds the URLs and the commits that a free text names.

use std::iter;
use std::sync::LazyLock;

use regex::Regex;

use super::commit_id::is_hash;
use crate::text::fixed_regex;

/// A URL, with whatever follows it in the same word.
static URL_WORD: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r#"[A-Za-z][A-Za-z0-9+]*://[^\s<>"]+"#));

/// The start of the next item, in a list that has no spaces.
static NEXT_ITEM: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"[,;](?:[a-z+]+://|commit:)"));

pub fn find_url(text: &str) -> Option<&str> {
    urls(text).next()
}

pub fn starts_with_url(text: &str) -> bool {
    let text = text.trim_start_matches(['<', '(']);
    URL_WORD.find(text).is_some_and(|url| url.start() == 0)
}

/// Finds a hash, and prefers one that is written out to one inside a URL. A short one could be any
/// number, so it must stand alone or be called a commit.
pub fn find_commit(text: &str) -> Option<&str> {
    let outside_urls = || URL_WORD.split(text);
    let speaks_of_commit = outside_urls().any(|words| words.contains("commit"));
    let is_sure = |hash: &&str| hash.len() == 40 || *hash == text || speaks_of_commit;

    let written = outside_urls().flat_map(hashes).find(is_sure);
    let of_commit_page = || urls(text).find_map(|url| hashes(url.split_once("commit")?.1).next());
    written
        .or_else(of_commit_page)
        .or_else(|| hashes(text).find(is_sure))
}

fn hashes(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    words.filter(|word| is_hash(word))
}

fn urls(mut text: &str) -> impl Iterator<Item = &str> {
    iter::from_fn(move || {
        let word = URL_WORD.find(text)?;
        let url = without_surroundings(word.as_str());
        text = &text[word.start() + url.len()..];
        Some(url)
    })
}

/// A URL may hold commas and brackets. It ends at a bracket that it did not open, and before the
/// punctuation of its sentence.
fn without_surroundings(word: &str) -> &str {
    let mut end = NEXT_ITEM.find(word).map_or(word.len(), |next| next.start());
    let mut depth = 0;
    for (offset, sign) in word[..end].char_indices() {
        match sign {
            '(' | '[' => depth += 1,
            ')' | ']' if depth == 0 => {
                end = offset;
                break;
            }
            ')' | ']' => depth -= 1,
            _ => {}
        }
    }
    word[..end].trim_end_matches([',', ';', '.'])
}
