//! Entry points for `cargo fuzz`, one for each parser of our own. Each must return, whatever the bytes.

use crate::model::fix::Fix;
use crate::model::notes::Notes;
use crate::model::patch_header::PatchHeader;
use crate::model::yaml::Document;
use crate::patch::anchored::{Edit, Operation};
use crate::patch::unified::{self, Patch, Strictness};
use crate::text::encoding;
use crate::tree::{Entry, Mode, Tree, TreePath};

/// The input's first parts, split at the byte 0x01, and the rest.
fn parts<const N: usize>(data: &[u8]) -> [&[u8]; N] {
    let mut parts = data.splitn(N, |byte| *byte == 1);
    std::array::from_fn(|_| parts.next().unwrap_or_default())
}

fn tree_with(path: &str, text: &[u8]) -> Tree {
    Tree::new(vec![(
        TreePath::new(path).unwrap(),
        Entry::new(Mode::File, text.to_vec()),
    )])
    .unwrap()
}

/// A patch, then the file `f` that it is applied to. What applies must survive being written and read again.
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
        let again =
            Patch::parse("again.patch", &unified::write(&applied.delta).unwrap(), 1).unwrap();
        assert_eq!(
            again
                .apply(&tree, Strictness::Strict)
                .unwrap()
                .unwrap()
                .delta,
            applied.delta
        );
    }
}

/// An edit's subject, its `within` and its `with`, then the source that every operation is tried on.
pub fn anchored(data: &[u8]) {
    use Operation::*;
    let [subject, within, with, source] = parts(data);
    let [subject, within, with] = [subject, within, with].map(encoding::lossy);
    for file in ["f.cpp", "CMakeLists.txt"].map(|name| TreePath::new(name).unwrap()) {
        for operation in [
            Include,
            DeleteFunction,
            Replace,
            InsertBefore,
            InsertAfter,
            ReplaceComment,
            RewordComment,
            AppendComment,
        ] {
            let within = Some(&*within).filter(|name| !name.is_empty());
            if let Ok(edit) = Edit::new(
                file.clone(),
                operation,
                &subject,
                within,
                &with,
                1 + data.len() % 2,
            ) {
                _ = (
                    edit.attempt(&file, source),
                    edit.is_traced_in(source, subject.as_bytes(), source),
                );
            }
        }
    }
}

/// A record, a list of fixes in prose, or a patch's header.
pub fn documents(data: &[u8]) {
    _ = (
        PatchHeader::read(data),
        Notes::read("notes.md", &encoding::lossy(data)),
    );
    if let Ok(document) = Document::new("fixes/0001-fuzz.yaml", data) {
        _ = (document.warnings(), document.place("patch.0.with"));
        _ = Fix::new(1, "fuzz", document, &|_| {
            Ok((data.to_vec().into(), Mode::File))
        });
    }
}
