//! Finds the words that come nearest to those that were sought, to show them in a message.

use std::collections::HashMap;

use crate::text::encoding;

/// Two words that are less alike than this, from 0 to 1, have nothing to do with each other.
const LEAST_LIKENESS: f64 = 0.6;
/// A word counts by its length up to this, and a longer one is compared by this many bytes.
const LONGEST_WORD: usize = 40;
/// Only so many of the sought words are compared.
const MOST_WORDS: usize = 32;

/// How alike two words are, from 0 to 1.
pub fn of_words(first: &[u8], second: &[u8]) -> f64 {
    let comparable = |word: &[u8]| {
        let start = &word[..word.len().min(LONGEST_WORD)];
        encoding::lossy(start).to_lowercase()
    };
    let first = comparable(first);
    let second = comparable(second);

    let by_edits = strsim::normalized_damerau_levenshtein(&first, &second);
    by_edits.max(strsim::sorensen_dice(&first, &second))
}

/// The index in `found` at which the run of words starts that is most like `sought`.
pub fn nearest_run(sought: &[&[u8]], found: &[&[u8]]) -> Option<usize> {
    let sought = &sought[..sought.len().min(MOST_WORDS)];
    // Leaves room for what wildcards stand for, and for words that were added.
    let reach = 2 * sought.len() + 2;

    let mut known: HashMap<&[u8], Vec<f64>> = HashMap::new();
    for word in found {
        known.entry(word).or_insert_with(|| scores(sought, word));
    }
    let rows: Vec<&[f64]> = found.iter().map(|word| &known[word][..]).collect();

    let mut nearest = None;
    let mut best = 0.0;
    for (start, row) in rows.iter().enumerate() {
        if row.iter().all(|score| *score == 0.0) {
            continue;
        }
        let score = score_in_order(&rows[start..rows.len().min(start + reach)]);
        if score > best {
            best = score;
            nearest = Some(start);
        }
    }
    nearest
}

/// What a word is worth in the place of each sought word.
fn scores(sought: &[&[u8]], word: &[u8]) -> Vec<f64> {
    let score = |wanted: &&[u8]| {
        let weight = wanted.len().min(LONGEST_WORD) as f64;
        if *wanted == word {
            return weight;
        }
        if wanted.len().min(word.len()) < 3 {
            return 0.0;
        }
        let likeness = of_words(wanted, word);
        if likeness < LEAST_LIKENESS {
            return 0.0;
        }
        weight * likeness * likeness
    };
    sought.iter().map(score).collect()
}

/// The best sum of scores that keeps the words in order. A word counts a little less the later it
/// comes, so that the run is tight.
fn score_in_order(rows: &[&[f64]]) -> f64 {
    const DECAY: f64 = 0.99;

    let mut best = [0.0_f64; MOST_WORDS + 1];
    let mut factor = 1.0;
    for row in rows {
        let before = best;
        for (index, score) in row.iter().enumerate() {
            let with_word = before[index] + score * factor;
            best[index + 1] = with_word.max(before[index + 1]).max(best[index]);
        }
        factor *= DECAY;
    }
    best.into_iter().fold(0.0, f64::max)
}
