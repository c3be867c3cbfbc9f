//! Entry points for `cargo fuzz`, one for each parser of our own. Each must return, whatever the
//! bytes. These are tests: a panic is how they report a failure.

use crate::import::formats::notes::Notes;
use crate::import::formats::patch_header::PatchHeader;
use crate::model::fix::Fix;
use crate::model::yaml::Document;
use crate::patch::anchored::{Edit, EditOperation};
use crate::patch::unified::{self, Patch, Strictness};
use crate::text::encoding;
use crate::tree::{Delta, Entry, FileContent, Mode, Tree, TreePath};

const OPERATIONS: [EditOperation; 8] = [
    EditOperation::Include,
    EditOperation::DeleteFunction,
    EditOperation::Replace,
    EditOperation::InsertBefore,
    EditOperation::InsertAfter,
    EditOperation::ReplaceComment,
    EditOperation::RewordComment,
    EditOperation::AppendComment,
];

/// Takes a patch, then the file `f` that it is applied to.
pub fn unified(data: &[u8]) {
    let [text, file] = parts(data);
    let Ok(patch) = Patch::parse("fuzz.patch", text, 1) else {
        return;
    };
    let tree = tree_with("f", file);

    _ = patch.apply(&tree, Strictness::Lax);
    if let Ok(Ok(applied)) = patch.apply(&tree, Strictness::Strict)
        && !applied.delta.is_empty()
    {
        assert_round_trip(&tree, &applied.delta);
    }
}

/// Checks that a delta survives being written as a patch and read again.
fn assert_round_trip(tree: &Tree, delta: &Delta) {
    let written = unified::write(delta).unwrap();
    let patch = Patch::parse("again.patch", &written, 1).unwrap();
    let applied = patch.apply(tree, Strictness::Strict).unwrap().unwrap();
    assert_eq!(applied.delta, *delta);
}

/// Takes an edit's subject, its `within` and its `with`, then the source that every operation is
/// tried on.
pub fn anchored(data: &[u8]) {
    let [subject, within, with, source] = parts(data);
    let subject = encoding::lossy(subject);
    let within = encoding::lossy(within);
    let within = (!within.is_empty()).then_some(&*within);
    let with = encoding::lossy(with);
    let count = 1 + data.len() % 2;

    for name in [
        "f.cpp",
        "CMakeLists.txt",
        "f.py",
        "f.rs",
        "f.ts",
        "f.sh",
        "f.txt",
    ] {
        let file = TreePath::new(name).unwrap();
        for operation in OPERATIONS {
            if let Ok(edit) = Edit::new(file.clone(), operation, &subject, within, &with, count) {
                _ = edit.attempt(&file, source);
                _ = edit.has_result_in(source, subject.as_bytes(), source);
            }
        }
    }
}

/// Takes a record, a list of fixes in prose, or a patch's header.
pub fn documents(data: &[u8]) {
    _ = PatchHeader::read(data);
    _ = Notes::read("notes.md", &encoding::lossy(data));

    if let Ok(document) = Document::new("fixes/0001-fuzz.yaml", data) {
        _ = document.warnings();
        _ = document.place("patch.0.with");
        _ = Fix::new(1, "fuzz", document, &|_| {
            Ok(FileContent {
                mode: Mode::File,
                bytes: data.to_vec().into(),
            })
        });
    }
}

/// The input's first parts, split at the byte 0x01, and the rest.
fn parts<const N: usize>(data: &[u8]) -> [&[u8]; N] {
    let mut parts = data.splitn(N, |byte| *byte == 1);
    std::array::from_fn(|_| parts.next().unwrap_or_default())
}

/// A tree of one file.
fn tree_with(path: &str, text: &[u8]) -> Tree {
    let path = TreePath::new(path).unwrap();
    let entry = Entry::new(Mode::File, text.to_vec());
    Tree::new(vec![(path, entry)]).unwrap()
}
