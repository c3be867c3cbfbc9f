//! Tests that only read the tree. They run in memory.

use super::build::Ending;
use super::test::Ran;
use crate::diagnostic::{Result, count, listing};
use crate::model::test::{Test, regex};
use crate::model::verdict::Verdict;
use crate::text::lines;
use crate::tree::{PathFilter, Tree};

pub(super) fn run(test: &Test, pattern: &str, tree: &Tree) -> Result<Ran> {
    let (filter, regex) = (PathFilter::new(&test.within)?, regex(pattern)?);
    // A glob that matches nothing would let `absent` pass for ever.
    for glob in test.within.iter().filter(|glob| !glob.starts_with('!')) {
        let alone = PathFilter::new(std::slice::from_ref(glob))?;
        if !tree
            .iter()
            .any(|(path, _)| alone.matches(path) && filter.matches(path))
        {
            let ending = Ending::new(Verdict::Failed, format!("`{glob}` matches no file"));
            return Ok(Ran {
                is_unviable: test.absent.is_some(),
                ..ending.into()
            });
        }
    }
    let (mut found, mut files, mut places) = (0, 0, Vec::new());
    for (path, entry) in tree.iter().filter(|(path, _)| filter.matches(path)) {
        let text = entry.blob.read_once()?;
        files += 1;
        for hit in regex.find_iter(&text) {
            found += 1;
            places.extend(
                (found <= 12).then(|| format!("{path}:{}", lines::number_at(&text, hit.start()))),
            );
        }
    }
    let wanted = if test.absent.is_some() {
        Some(0)
    } else {
        test.count
    };
    if files > 0 && wanted.map_or(found > 0, |wanted| found == wanted) {
        return Ok(Ending::new(Verdict::Passed, None).into());
    }
    let expected = wanted.map_or("at least 1".to_owned(), |wanted| wanted.to_string());
    let at = if places.is_empty() {
        String::new()
    } else {
        format!(": {}", listing(places))
    };
    Ok(Ending::new(
        Verdict::Failed,
        format!(
            "{} in {}, expected {expected}{at}",
            count(found, "match"),
            count(files, "file")
        ),
    )
    .into())
}
