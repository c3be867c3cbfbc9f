//! Tests that only search the tree (`absent` and `present`). They run in memory.

use super::ending::Ending;
use super::test_run::TestRun;
use crate::diagnostic::{Result, count, listing};
use crate::model::test::{Test, regex};
use crate::model::verdict::ProofGap;
use crate::text::lines;
use crate::tree::{PathFilter, Tree};

/// The most matches whose place is kept for the message.
const MOST_PLACES: usize = 12;

pub fn run(test: &Test, pattern: &str, tree: &Tree) -> Result<TestRun> {
    let filter = PathFilter::new(&test.within)?;
    let regex = regex(pattern)?;

    // A glob that matches nothing would let `absent` pass for ever.
    if let Some(glob) = unmatched_glob(&test.within, &filter, tree)? {
        return Ok(TestRun {
            unviable: test.absent.is_some().then_some(ProofGap::MissingFile),
            ..Ending::failed(format!("`{glob}` matches no file")).into()
        });
    }

    let mut file_count = 0;
    let mut match_count = 0;
    let mut places = Vec::new();
    for (path, entry) in tree.iter().filter(|(path, _)| filter.matches(path)) {
        let text = entry.blob.read_once()?;
        file_count += 1;
        for found in regex.find_iter(&text) {
            match_count += 1;
            if places.len() < MOST_PLACES {
                places.push(format!("{path}:{}", lines::number_at(&text, found.start())));
            }
        }
    }

    let exact_count = if test.absent.is_some() {
        Some(0)
    } else {
        test.count
    };
    let is_as_expected = match exact_count {
        Some(expected) => match_count == expected,
        None => match_count > 0,
    };
    if is_as_expected && file_count > 0 {
        return Ok(Ending::passed().into());
    }

    let matches = count(match_count, "match");
    let files = count(file_count, "file");
    let expected = exact_count.map_or("at least 1".to_owned(), |exact| exact.to_string());
    let mut reason = format!("{matches} in {files}, expected {expected}");
    if !places.is_empty() {
        reason += &format!(": {}", listing(places));
    }
    Ok(Ending::failed(reason).into())
}

/// The first including glob that adds no file to what `filter`, made of all the globs, matches.
fn unmatched_glob<'a>(
    globs: &'a [String],
    filter: &PathFilter,
    tree: &Tree,
) -> Result<Option<&'a String>> {
    for glob in globs.iter().filter(|glob| !glob.starts_with('!')) {
        let alone = PathFilter::new(std::slice::from_ref(glob))?;
        let has_match = tree
            .iter()
            .any(|(path, _)| alone.matches(path) && filter.matches(path));
        if !has_match {
            return Ok(Some(glob));
        }
    }
    Ok(None)
}
