//! Edits of text that is a jumble of every language's signs.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::patch::anchored::edit::{Attempt, Edit};
use crate::patch::anchored::operation::EditOperation::*;
use crate::syntax::lexer::{SourceText, Syntax};
use crate::tree::TreePath;
use crate::tree::testing::seeded;

const FILES: &[&str] = &[
    "a.c", "a.py", "a.rs", "a.go", "a.ts", "a.kt", "a.cs", "a.swift", "a.sh", "a.cmake", "a",
];

const PIECES: &[&str] = &[
    "f",
    "f",
    "f()",
    "f() {}",
    "x",
    " ",
    " ",
    "\n",
    "\n",
    "\n  ",
    "\r\n",
    "\\\n",
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "<",
    ">",
    ";",
    ":",
    "::",
    ",",
    "@",
    "#",
    "\n#if 0\n",
    "\n#if x\n",
    "\n#else\n",
    "\n#endif\n",
    "\n#define ",
    "#!",
    "\"",
    "'",
    "\"\"\"",
    "`",
    "r#",
    "/*",
    "*/",
    "//",
    "\\",
    "if (x) ",
    "else ",
    "do ",
    "def ",
    "def f():",
    "fn ",
    "func ",
    "function",
    "class ",
    "use ",
    "import ",
    "operator",
    "<<x",
    "m!",
    "$x",
    "...",
    "é",
    "\u{feff}",
];

fn jumble(most: usize) -> impl Strategy<Value = String> {
    vec(select(PIECES), 0..most).prop_map(|pieces| pieces.concat())
}

/// The number of `#if` less the number of `#endif`.
fn open_conditionals(text: &[u8]) -> i32 {
    let source = SourceText::new(text, Syntax::C);
    let change = |hash: &usize| match source.raw(hash + 1) {
        [b'i', b'f', ..] => 1,
        b"endif" => -1,
        _ => 0,
    };
    source.directives.iter().map(change).sum()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn an_edit_never_panics_or_unbalances_a_conditional(
        text in jumble(24),
        subject in prop_oneof![Just("f".to_owned()), jumble(3)],
        with in jumble(4),
    ) {
        for file in FILES {
            let path = TreePath::new(file).unwrap();
            for operation in [Include, DeleteFunction, Replace, InsertBefore, InsertAfter, ReplaceComment] {
                let Ok(edit) = Edit::new(path.clone(), operation, &subject, None, &with, 1) else {
                    continue;
                };
                if let Ok(Attempt::Applied { text: result, .. }) = edit.attempt(&path, text.as_bytes())
                    && *file == "a.c"
                    && !text.contains("#e")
                    && !text.contains("#if")
                {
                    prop_assert_eq!(open_conditionals(&result), open_conditionals(text.as_bytes()));
                }
            }
        }
    }
}
