//! The folders in front of a diff's names, which its reader strips.
//!
//! Another build may read the same file with its own `-p`, so a rewritten diff keeps them.

use bstr::ByteSlice;
use itertools::Itertools;

use crate::text::encoding;

/// What stands before a file's path in its old name, and in its new one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamePrefixes {
    old: String,
    new: String,
}

impl NamePrefixes {
    /// Git's own, which `write` gives.
    pub fn usual() -> Self {
        Self {
            old: "a/".to_owned(),
            new: "b/".to_owned(),
        }
    }

    /// Those of the first file in these lines. There are none where a name would need quotes.
    pub(super) fn read(lines: &[&[u8]], strip: usize) -> Option<Self> {
        let prefix = |line: &[u8], marker: &str| {
            let name = encoding::strict(line.strip_prefix(marker.as_bytes())?)?;
            let folders = name.split_inclusive('/').take(strip).collect_vec();
            let is_plain = |folder: &&str| {
                folder.ends_with('/') && folder.chars().all(|c| c.is_ascii_graphic() && c != '"')
            };
            let is_whole = folders.len() == strip && folders.iter().all(is_plain);
            (is_whole && !name.starts_with("/dev/null")).then(|| folders.concat())
        };
        let is_pair =
            |(old, new): &(&&[u8], &&[u8])| old.starts_with(b"--- ") && new.starts_with(b"+++ ");
        let (old, new) = lines.iter().tuple_windows().find(is_pair)?;
        let (old, new) = (prefix(old, "--- "), prefix(new, "+++ "));

        // A file that is created or deleted has only one name.
        let other = |known: &str, own: &str, others: &str| match known.strip_prefix(own) {
            Some(rest) => format!("{others}{rest}"),
            None => known.to_owned(),
        };
        Some(Self {
            old: old
                .clone()
                .or_else(|| Some(other(new.as_ref()?, "b/", "a/")))?,
            new: new.or_else(|| Some(other(old.as_ref()?, "a/", "b/")))?,
        })
    }

    /// The folders after the first, which name a package where several share a folder of patches.
    pub fn inner(&self) -> &str {
        self.new.split_once('/').map_or("", |(_, inner)| inner)
    }

    /// A diff that has git's own prefixes, with these in their place.
    pub fn put_into(&self, diff: &[u8]) -> Vec<u8> {
        let mut text = Vec::new();
        let mut is_in_head = false;
        for line in diff.lines_with_terminator() {
            is_in_head =
                line.starts_with(b"diff --git ") || (is_in_head && !line.starts_with(b"@@"));
            match encoding::strict(line).filter(|_| is_in_head) {
                Some(line) => text.extend(self.in_line(line).bytes()),
                None => text.extend(line),
            }
        }
        text
    }

    fn in_line(&self, line: &str) -> String {
        let Self { old, new } = self;
        if let Some(names) = line.strip_prefix("diff --git ") {
            // Both names are equal but for a rename, so the second starts in the middle.
            let starts = [" b/", " \"b/"]
                .into_iter()
                .flat_map(|it| names.match_indices(it));
            let middle = starts
                .map(|(at, _)| at)
                .min_by_key(|at| at.abs_diff(names.len() / 2));
            let (first, second) = names.split_at(middle.unwrap_or(0));
            let (first, second) = (first.replacen("a/", old, 1), second.replacen("b/", new, 1));
            return format!("diff --git {first}{second}");
        }
        for (marker, usual, own) in [("--- ", "a/", old), ("+++ ", "b/", new)] {
            if line.starts_with(marker) && !line.starts_with(&format!("{marker}/dev/null")) {
                return line.replacen(usual, own, 1);
            }
        }
        for marker in ["rename from ", "rename to "] {
            if let Some(name) = line.strip_prefix(marker) {
                let (quote, name) = name.split_at(usize::from(name.starts_with('"')));
                return format!("{marker}{quote}{}{name}", self.inner());
            }
        }
        line.to_owned()
    }
}
