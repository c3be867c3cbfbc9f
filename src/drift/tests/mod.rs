//! Small codebases, before and after a change of upstream's.

mod c_family;
mod python_and_rust;

use std::sync::Arc;

use itertools::Itertools;

use super::*;
use crate::model::order::Order;
use crate::stack::Stack;
use crate::stack::layer::ForkLayer;

use crate::tree::testing::tree_of;
use crate::tree::{PathFilter, Tree};

type FileTexts<'a> = &'a [(&'a str, &'a str)];

/// The tree with these files laid over it. An empty one is deleted.
fn with(tree: &Tree, files: FileTexts<'_>) -> Tree {
    let mut result = tree.clone();
    for (path, entry) in tree_of(files).iter() {
        let is_empty = entry.blob.bytes().unwrap().is_empty();
        result.set(path.clone(), (!is_empty).then(|| entry.clone()));
    }
    result
}

fn stack(pin: &Tree, ours: FileTexts<'_>) -> Stack {
    let filter = PathFilter::new(&[]).unwrap();
    let layer = ForkLayer::new("ours", pin.clone(), with(pin, ours), filter, [].into());
    Stack::new(pin.clone(), &[Arc::new(layer)], &[], Order::default()).unwrap()
}

/// What is open once upstream has made `changes`, and our files have become `mended`.
fn open_after(
    old: FileTexts<'_>,
    ours: FileTexts<'_>,
    changes: FileTexts<'_>,
    mended: FileTexts<'_>,
) -> String {
    let from = tree_of(old);
    let to = with(&from, changes);
    let (written, carried) = (stack(&from, ours), stack(&to, mended));
    let reader = DeclarationReader::default();
    let present = Present::new(&carried, &carried.tree, &reader);
    let passage = Passage {
        written: &written,
        files: written.layers[0].delta.paths().cloned().collect(),
        is_under_fixes: false,
        from: &from,
        to: &to,
    };

    let suspects = passage.suspects(&present).unwrap().into_iter();
    let found = DriftFile::new(None, suspects.map(|suspect| suspect.finding).collect());
    // What is stored must be enough.
    let mut findings = DriftFile::read(&found.to_text()).unwrap().findings;
    present.locate(&mut findings).unwrap();
    let lines = findings.iter().flat_map(|it| {
        let at = |own: &OwnLine| format!("{} {}:{}", it.kind, it.symbol, own.line);
        it.lines.iter().map(at)
    });
    lines.unique().join(", ")
}

fn open(old: FileTexts<'_>, ours: FileTexts<'_>, changes: FileTexts<'_>) -> String {
    open_after(old, ours, changes, ours)
}
