//! Trees for tests.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::entry::{Entry, Mode};
use super::file_tree::Tree;
use super::path::TreePath;

/// Settings with which a property test tries the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// A tree of plain files, each given as its path and its text.
pub fn tree_of(files: &[(&str, &str)]) -> Tree {
    let mut entries = Vec::new();
    for (path, text) in files {
        let entry = Entry::new(Mode::File, text.to_string());
        entries.push((TreePath::new(path).unwrap(), entry));
    }
    Tree::new(entries).unwrap()
}

/// Arbitrary bytes, or few and awkward lines, so that two texts share much and repeat themselves.
fn any_content() -> impl Strategy<Value = Vec<u8>> {
    let lines: &[&[u8]] = &[
        b"a\n",
        b"a\n",
        b"b\n",
        b"\n",
        b"a\r\n",
        b"\r",
        b"-- \n",
        b"++ x\n",
        b"@@ -1 +1 @@\n",
        b"\\ x\n",
        b"\xe9",
        b"c",
    ];
    let awkward_lines = vec(select(lines), 0..24).prop_map(|lines| lines.concat());
    prop_oneof![4 => awkward_lines, 1 => vec(any::<u8>(), 0..200)]
}

/// A file, an executable or a link.
fn any_entry() -> impl Strategy<Value = Entry> {
    const LINK_TARGETS: &[&str] = &["f", "..", "d/e"];

    let mode =
        prop::bool::weighted(0.2).prop_map(|runs| if runs { Mode::Executable } else { Mode::File });
    let file = (any_content(), mode).prop_map(|(bytes, mode)| Entry::new(mode, bytes));
    let link = select(LINK_TARGETS).prop_map(|target| Entry::new(Mode::Link, target));
    prop_oneof![6 => file, 1 => link]
}

/// A small tree, with names that are files in one tree and folders in another.
pub fn any_tree() -> impl Strategy<Value = Tree> {
    const PATHS: &[&str] = &["f", "f", "d", "d/f", "d/e/f", "d/e", "a b/c d", "é\t\"x\""];

    vec((select(PATHS), any_entry()), 0..6).prop_map(|files| {
        let mut tree = Tree::default();
        for (path, entry) in files {
            let path = TreePath::new(path).unwrap();
            if tree.in_the_way(&path).next().is_none() {
                tree.set(path, Some(entry));
            }
        }
        tree
    })
}
