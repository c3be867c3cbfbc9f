use proptest::prelude::*;

use super::Operation::*;
use super::*;
use crate::tree::testing::seeded;

fn attempt(
    file: &str,
    text: &str,
    (operation, subject, within, with): (Operation, &str, Option<&str>, &str),
) -> Attempt {
    let path = TreePath::new(file).unwrap();
    Edit::new(path.clone(), operation, subject, within, with, 1)
        .unwrap()
        .attempt(&path, text.as_bytes())
        .unwrap()
}

fn edited(file: &str, text: &str, edit: (Operation, &str, Option<&str>, &str)) -> String {
    match attempt(file, text, edit) {
        Attempt::Applied { text, .. } => String::from_utf8(text).unwrap(),
        Attempt::Done => "done".to_owned(),
        Attempt::Missing(problem) | Attempt::Miscounted(problem) => problem.message.clone(),
    }
}

#[test]
fn code_edits() {
    let cases = [
        (
            "f(a, g(b, c));",
            (Replace, "f($x, $y)", None, "h($y, $x)"),
            "h(g(b, c), a);",
        ),
        (
            "a == 1; b = 1;",
            (Replace, "$x = 1", None, "$x = 2"),
            "a == 1; b = 2;",
        ),
        (
            "p(\"f(1)\"); // f(1)\nf( /* c */ 1);",
            (Replace, "f(1)", None, "g()"),
            "p(\"f(1)\"); // f(1)\ng();",
        ),
        (
            "void f(int, ...);",
            (Replace, r"int, \...", None, "$$x"),
            "void f($x);",
        ),
        (
            "{\r\n  a();\r\n}\r\n",
            (InsertAfter, "a();", None, "b();\nc();"),
            "{\r\n  a();\r\n  b();\r\n  c();\r\n}\r\n",
        ),
        (
            "{\n\ta();\n}\n",
            (InsertBefore, "a();", None, "b();"),
            "{\n\tb();\n\ta();\n}\n",
        ),
        ("a(); b();", (InsertAfter, "a();", None, "b();"), "done"),
        (
            "x(); y();",
            (Replace, "x();", None, "z(); // why"),
            "z(); // why\n y();",
        ),
        (
            "x = 3; y = h(2) + 1;",
            (Replace, "x = $v + 1;", None, ""),
            "`replace: x = $v + 1;` matches 0 places, expected 1",
        ),
        (
            "a(); b(); c(); d();",
            (Replace, "a(); $rest d();", None, "$rest"),
            "b(); c();",
        ),
        ("a-x;", (Replace, "x", None, "-1"), "a- -1;"),
        (
            "#define M \\\n  a(); \\\n  c();\n",
            (InsertBefore, "a();", None, "b();"),
            "#define M \\\n  b(); \\\n  a(); \\\n  c();\n",
        ),
        (
            "a(); c();",
            (InsertBefore, "c();", None, "#if X\n#endif"),
            "a(); \n#if X\n#endif\nc();",
        ),
        (
            "void f() try {} catch (...) {}; // f\nint g;\n",
            (DeleteFunction, "f", None, ""),
            "int g;\n",
        ),
        (
            "f(1); f(2);",
            (Replace, "f(...)", None, ""),
            "`replace: f(...)` matches 2 places, expected 1",
        ),
    ];
    for (text, edit, expected) in cases {
        assert_eq!(edited("x.cpp", text, edit), expected, "{edit:?}");
    }
}

#[test]
fn functions_are_picked_by_class_and_parameters() {
    let text = "struct A { A() : n{1} {} int f(int) const { return 1; } };\nint B<T>::f(int) { return 1; }\n\n// Why.\ntemplate <class T>\nint f(T* p) { return 1; }\n\nint g() { return f(1); }\n";
    let changed_line = |within| {
        edited("x.h", text, (Replace, "return 1", Some(within), "return 2"))
            .lines()
            .position(|line| line.contains("return 2"))
    };
    assert_eq!(
        ["A::f", "B::f", "f(T* ...)", "f"].map(changed_line),
        [Some(0), Some(1), Some(5), None]
    );
    let deleted = edited("x.h", text, (DeleteFunction, "f(T* p)", None, ""));
    assert!(
        deleted.ends_with("f(int) { return 1; }\n\nint g() { return f(1); }\n"),
        "{deleted}"
    );
}

#[test]
fn comments_are_matched_by_their_words() {
    let text = "  // One two\n  // three four.\n  x(); /* five\n   * six */\n";
    let cases = [
        (
            (ReplaceComment, "two three", None, "New."),
            "  // New.\n  x(); /* five\n   * six */\n",
        ),
        (
            (RewordComment, "two ... four", None, "more"),
            "  // One more.\n  x(); /* five\n   * six */\n",
        ),
        (
            (AppendComment, "One", None, "Also."),
            "  // One two\n  // three four.\n  // Also.\n  x(); /* five\n   * six */\n",
        ),
        (
            (RewordComment, "five six", None, "seven"),
            "  // One two\n  // three four.\n  x(); /* seven */\n",
        ),
    ];
    for (edit, expected) in cases {
        assert_eq!(edited("x.cpp", text, edit), expected, "{edit:?}");
    }
}

#[test]
fn an_include_goes_outside_any_condition() {
    let include = |text| edited("x.h", text, (Include, "n.h", None, ""));
    assert_eq!(
        include("#include \"a.h\"\n#if X\n#include \"z.h\"\n#endif\n"),
        "#include \"a.h\"\n#include \"n.h\"\n#if X\n#include \"z.h\"\n#endif\n"
    );
    assert_eq!(
        include("#ifndef G\n#define G\nint a;\n#endif\n"),
        "#ifndef G\n#define G\n#include \"n.h\"\nint a;\n#endif\n"
    );
    assert!(include("#ifndef G\n#define G\n#endif\nint a;\n").starts_with("#include"));
    assert_eq!(
        include("// Licence\n\nint a;\n"),
        "// Licence\n\n#include \"n.h\"\nint a;\n"
    );
    assert_eq!(include("#include \"n.h\"\n"), "done");
}

#[test]
fn cmake_is_edited_by_words_and_brackets() {
    let text = "function(mk a)\n  add(${a} # first\n      X)\nendfunction()\nadd(${a} X)\n";
    let result = edited(
        "CMakeLists.txt",
        text,
        (Replace, "${a} X", Some("mk"), "${a} Y"),
    );
    assert_eq!(
        result,
        "function(mk a)\n  add(${a} Y)\nendfunction()\nadd(${a} X)\n"
    );
}

#[test]
fn a_costly_pattern_is_refused() {
    let path = TreePath::new("x.c").unwrap();
    let edit = Edit::new(
        path.clone(),
        Replace,
        "a ... a ... a ... a ... b",
        None,
        "",
        1,
    )
    .unwrap();
    assert!(
        edit.attempt(&path, "a ".repeat(2000).as_bytes())
            .err()
            .unwrap()
            .message
            .contains("limit")
    );
}

const PROGRAM: &str = "namespace n { template < class T > static int old ( T a ) { return a >> 1 ; } struct P { int tile ( int w ) const { \
    if ( w ) { log ( \"ab\" ) ; } else { w = old ( w + 1 ) ; } return w ; } } ; }";

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn reformatting_does_not_change_what_an_edit_matches(gaps in prop::collection::vec(prop::sample::select(&["", " ", "\n", "\r\n\t", "\n\n    ", " \\\n"][..]), 80), splits in any::<bool>()) {
        let is_word = |token: &str| token.starts_with(char::is_alphanumeric);
        let tokens: Vec<&str> = PROGRAM.split_whitespace().collect();
        let gap = |at: usize| if gaps[at].is_empty() && is_word(tokens[at]) && tokens.get(at + 1).is_some_and(|next| is_word(next)) { " " } else { gaps[at] };
        let text: String = (0..tokens.len()).flat_map(|at| [tokens[at], gap(at)]).collect();
        let text = if splits { text.replace("\"ab\"", "\"a\"\n  \"b\"") } else { text };
        let result = |text: &str, edit| match attempt("x.cpp", text, edit) {
            Attempt::Applied { text, removed, .. } => {
                let source = Source::new(&text, Language::C);
                ((0..source.tokens.len()).map(|at| source.key(at).into_owned()).collect::<Vec<_>>(), removed.map(|removed| removed.digest))
            }
            _ => panic!("{edit:?} does not match {text}"),
        };
        for edit in [
            (DeleteFunction, "n::old", None, ""),
            (Replace, "if (...) {...} else {...}", Some("P::tile(int w)"), "w = 0; // note"),
            (Replace, "old($x)", Some("tile"), "fresh($x, 1)"),
            (InsertAfter, "log(\"ab\");", None, "flush();"),
            (InsertBefore, "return w", None, "// note"),
        ] {
            prop_assert_eq!(result(&text, edit), result(PROGRAM, edit));
        }
    }
}
