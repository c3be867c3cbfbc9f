//! Where a compiler looks for headers. A depfile lists only what was found, and so misses a header
//! that appears earlier on the way.

use std::collections::{BTreeSet, HashMap};
use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::text::{encoding, fixed_regex};
use crate::tree::{Digest, Hasher};

/// The variables that add to the include path.
pub const VARIABLES: [&str; 3] = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"];

/// The options that may have a folder attached.
const OPTIONS: [&str; 6] = [
    "-I",
    "-isystem=",
    "-isystem",
    "-iquote",
    "-idirafter",
    "--include-directory=",
];

static HAS_INCLUDE: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r#"__has_include(?:_next)?\s*\(\s*[<"]([^>"]+)"#));

static INCBIN: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r#"\.incbin\s+\\?"([^"\\]+)"#));

pub struct IncludeSearch {
    folders: BTreeSet<PathBuf>,
}

impl IncludeSearch {
    /// The search of a compiler that runs in `tree` with these arguments.
    pub fn new<'a>(tree: &Path, arguments: impl Iterator<Item = &'a String>) -> Self {
        let mut folders = BTreeSet::from([tree.to_owned(), "/usr/local/include".into()]);

        // Any word may be an option's value. One that names no folder does no harm.
        for word in arguments.flat_map(|argument| argument.split(',')) {
            let attached = OPTIONS.iter().find_map(|option| word.strip_prefix(option));
            folders.insert(tree.join(attached.unwrap_or(word)));
        }
        for list in VARIABLES.iter().filter_map(env::var_os) {
            folders.extend(env::split_paths(&list).map(|folder| tree.join(folder)));
        }
        Self { folders }
    }

    /// A digest of the paths of all files that could stand for one that was `read`, or for one of
    /// the `probed_names`.
    pub fn candidates(&self, read: &[&Path], probed_names: &[PathBuf]) -> Digest {
        // The name in the `#include` is not known, but it is some end of the file's path.
        let ends = read.iter().flat_map(|path| ends_of(path));
        let mut names_by_start: HashMap<&OsStr, Vec<&Path>> = HashMap::new();
        for name in ends.chain(probed_names.iter().map(PathBuf::as_path)) {
            let start = name.iter().next().unwrap_or_default();
            names_by_start.entry(start).or_default().push(name);
        }

        // A quoted name is first looked for beside the file that includes it.
        let mut folders: BTreeSet<&Path> = read.iter().filter_map(|path| path.parent()).collect();
        folders.extend(self.folders.iter().map(PathBuf::as_path));

        let mut found = BTreeSet::new();
        for folder in folders {
            let items = std::fs::read_dir(folder).into_iter().flatten().flatten();
            for start in items.map(|item| item.file_name()).chain(["..".into()]) {
                let names = names_by_start.get(start.as_os_str()).into_iter().flatten();
                found.extend(names.map(|name| folder.join(name)));
            }
        }

        let mut hasher = Hasher::default();
        for path in found.iter().filter(|path| path.is_file()) {
            hasher.field(path.as_os_str().as_encoded_bytes());
        }
        hasher.finish()
    }
}

/// For `/a/b/c.h`, these are `a/b/c.h`, `b/c.h` and `c.h`.
fn ends_of(path: &Path) -> Vec<&Path> {
    let mut ends = Vec::new();
    let mut components = path.components();
    while components.next().is_some() {
        ends.push(components.as_path());
    }
    ends
}

/// The names of the files that the assembler takes in for a file. The compiler does not list them.
pub fn embedded_names(file: &Path) -> Vec<PathBuf> {
    names_in(file, &INCBIN)
}

/// The names that a file asks for with `__has_include`.
pub fn probed_names(file: &Path) -> Vec<PathBuf> {
    names_in(file, &HAS_INCLUDE)
}

fn names_in(file: &Path, pattern: &Regex) -> Vec<PathBuf> {
    let bytes = std::fs::read(file).unwrap_or_default();
    pattern
        .captures_iter(&encoding::lossy(&bytes))
        .map(|groups| groups[1].into())
        .collect()
}
