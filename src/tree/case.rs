//! Finds names that differ only in case.

use std::collections::{BTreeSet, HashMap};

use super::path::{TreePath, is_inside};

/// The pairs of files or folders that are one on a file system that ignores case.
pub fn case_clashes<'a>(
    paths: impl IntoIterator<Item = &'a TreePath>,
) -> BTreeSet<(&'a str, &'a str)> {
    let mut first_spellings: HashMap<String, &str> = HashMap::new();
    let mut clashes = BTreeSet::new();
    let mut previous = "";

    for path in paths {
        // Neighbours share most of their folders, which need no second look.
        let new_folders = path.folders().filter(|folder| !is_inside(previous, folder));
        for name in new_folders.chain([path.as_str()]) {
            let first = *first_spellings.entry(name.to_lowercase()).or_insert(name);
            if first != name {
                clashes.insert((first, name));
            }
        }
        previous = path;
    }
    clashes
}
