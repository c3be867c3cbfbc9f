//! Trees for tests.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{Entry, Mode, Tree, TreePath};

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn tree_of(files: &[(&str, &str)]) -> Tree {
    let entry = |(path, text): &(&str, &str)| {
        (
            TreePath::new(path).unwrap(),
            Entry::new(Mode::File, text.to_string()),
        )
    };
    Tree::new(files.iter().map(entry).collect()).unwrap()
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
    prop_oneof![
        4 => prop::collection::vec(prop::sample::select(lines), 0..24).prop_map(|lines| lines.concat()),
        1 => prop::collection::vec(any::<u8>(), 0..200),
    ]
}

/// With names that are files in one tree and folders in another, and with links and executables.
pub fn any_tree() -> impl Strategy<Value = Tree> {
    let path =
        prop::sample::select(&["f", "f", "d", "d/f", "d/e/f", "d/e", "a b/c d", "é\t\"x\""][..]);
    let file = (any_content(), prop::bool::weighted(0.2)).prop_map(|(bytes, runs)| {
        Entry::new(if runs { Mode::Executable } else { Mode::File }, bytes)
    });
    let link = prop::sample::select(&["f", "..", "d/e"][..])
        .prop_map(|target| Entry::new(Mode::Link, target));
    prop::collection::vec((path, prop_oneof![6 => file, 1 => link]), 0..6).prop_map(|files| {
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
