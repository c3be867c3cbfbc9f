//! Each operation, on small sources.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::support::{TestEdit, edit};
use crate::patch::anchored::edit::Attempt;
use crate::patch::anchored::operation::EditOperation::*;
use crate::syntax::lexer::{Language, SourceText};
use crate::tree::Digest;
use crate::tree::testing::seeded;

#[test]
fn a_capture_takes_a_balanced_run() {
    edit(Replace, "f($x, $y)", "h($y, $x)").check("f(a, g(b, c));", "h(g(b, c), a);");
    edit(Replace, "$x = 1", "$x = 2").check("a == 1; b = 1;", "a == 1; b = 2;");
}

#[test]
fn a_capture_spans_statements_only_from_the_start_of_one() {
    edit(Replace, "a(); $rest d();", "$rest").check("a(); b(); c(); d();", "b(); c();");
    edit(Replace, "x = $v + 1;", "").check(
        "x = 3; y = h(2) + 1;",
        "`replace: x = $v + 1;` matches 0 places, expected 1",
    );
}

#[test]
fn strings_and_comments_are_not_code() {
    edit(Replace, "f(1)", "g()").check(
        "p(\"f(1)\"); // f(1)\nf( /* c */ 1);",
        "p(\"f(1)\"); // f(1)\ng();",
    );
}

#[test]
fn wildcards_can_be_escaped() {
    edit(Replace, r"int, \...", "$$x").check("void f(int, ...);", "void f($x);");
}

#[test]
fn inserted_code_is_laid_out_like_its_neighbours() {
    edit(InsertAfter, "a();", "b();\nc();").check(
        "{\r\n  a();\r\n}\r\n",
        "{\r\n  a();\r\n  b();\r\n  c();\r\n}\r\n",
    );
    edit(InsertBefore, "a();", "b();").check("{\n\ta();\n}\n", "{\n\tb();\n\ta();\n}\n");
    edit(InsertBefore, "a();", "b();").check(
        "#define M \\\n  a(); \\\n  c();\n",
        "#define M \\\n  b(); \\\n  a(); \\\n  c();\n",
    );
}

#[test]
fn new_code_does_not_run_into_its_neighbours() {
    edit(Replace, "x();", "z(); // why").check("x(); y();", "z(); // why\n y();");
    edit(Replace, "x", "-1").check("a-x;", "a- -1;");
    edit(InsertBefore, "c();", "#if X\n#endif").check("a(); c();", "a(); \n#if X\n#endif\nc();");
}

#[test]
fn code_is_not_inserted_twice() {
    edit(InsertAfter, "a();", "b();").check("a(); b();", "done");
}

#[test]
fn a_second_match_is_refused() {
    edit(Replace, "f(...)", "").check(
        "f(1); f(2);",
        "`replace: f(...)` matches 2 places, expected 1",
    );
}

#[test]
fn a_function_is_deleted_with_its_handlers_and_its_comment() {
    edit(DeleteFunction, "f", "")
        .check("void f() try {} catch (...) {}; // f\nint g;\n", "int g;\n");
}

#[test]
fn functions_are_picked_by_class_and_parameters() {
    let text = "\
struct A { A() : n{1} {} int f(int) const { return 1; } };
int B<T>::f(int) { return 1; }

// Why.
template <class T>
int f(T* p) { return 1; }

int g() { return f(1); }
";
    let changed_line = |function| {
        let edited = edit(Replace, "return 1", "return 2")
            .within(function)
            .outcome("x.h", text);
        edited.lines().position(|line| line.contains("return 2"))
    };
    assert_eq!(changed_line("A::f"), Some(0));
    assert_eq!(changed_line("B::f"), Some(1));
    assert_eq!(changed_line("f(T* ...)"), Some(5));
    assert_eq!(changed_line("f"), None);

    let deleted = edit(DeleteFunction, "f(T* p)", "").outcome("x.h", text);
    assert!(
        deleted.ends_with("f(int) { return 1; }\n\nint g() { return f(1); }\n"),
        "{deleted}"
    );
}

#[test]
fn comments_are_matched_by_their_words() {
    let text = "  // One two\n  // three four.\n  x(); /* five\n   * six */\n";

    edit(ReplaceComment, "two three", "New.")
        .check(text, "  // New.\n  x(); /* five\n   * six */\n");
    edit(RewordComment, "two ... four", "more")
        .check(text, "  // One more.\n  x(); /* five\n   * six */\n");
    edit(AppendComment, "One", "Also.").check(
        text,
        "  // One two\n  // three four.\n  // Also.\n  x(); /* five\n   * six */\n",
    );
    edit(RewordComment, "five six", "seven")
        .check(text, "  // One two\n  // three four.\n  x(); /* seven */\n");
}

#[test]
fn an_include_goes_outside_any_condition() {
    let include = |text| edit(Include, "n.h", "").outcome("x.h", text);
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
    let edit = edit(Replace, "${a} X", "${a} Y").within("mk");
    assert_eq!(
        edit.outcome("CMakeLists.txt", text),
        "function(mk a)\n  add(${a} Y)\nendfunction()\nadd(${a} X)\n"
    );
}

#[test]
fn a_costly_pattern_is_refused() {
    let edit = edit(Replace, "a ... a ... a ... a ... b", "");
    let error = edit.attempt("x.c", &"a ".repeat(2000)).err().unwrap();
    assert!(error.message.contains("limit"));
}

/// A program with a space between every two tokens.
const PROGRAM: &str = "namespace n { template < class T > static int old ( T a ) { \
    return a >> 1 ; } struct P { int tile ( int w ) const { \
    if ( w ) { log ( \"ab\" ) ; } else { w = old ( w + 1 ) ; } return w ; } } ; }";

const GAPS: &[&str] = &["", " ", "\n", "\r\n\t", "\n\n    ", " \\\n"];

/// The program with these gaps after its tokens, except that two words stay apart.
fn reformatted(gaps: &[&str]) -> String {
    let is_word = |token: &str| token.starts_with(char::is_alphanumeric);

    let mut text = String::new();
    let mut touches_word = false;
    for (index, token) in PROGRAM.split_whitespace().enumerate() {
        if touches_word && is_word(token) {
            text.push(' ');
        }
        text.push_str(token);
        text.push_str(gaps[index]);
        touches_word = is_word(token) && gaps[index].is_empty();
    }
    text
}

/// All of an edit's result that does not depend on formatting.
#[derive(Debug, PartialEq)]
struct Effect {
    tokens: Vec<Vec<u8>>,
    removed: Option<Digest>,
}

fn effect(edit: TestEdit, text: &str) -> Effect {
    let Attempt::Applied { text, removed, .. } = edit.attempt("x.cpp", text).unwrap() else {
        panic!("{edit:?} does not match {text}");
    };
    let keys = SourceText::new(&text, Language::C).keys();
    Effect {
        tokens: keys.iter().map(|key| key.to_vec()).collect(),
        removed: removed.map(|removed| removed.digest),
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn reformatting_does_not_change_what_an_edit_matches(
        gaps in vec(select(GAPS), 80),
        splits_string in any::<bool>(),
    ) {
        let mut text = reformatted(&gaps);
        if splits_string {
            text = text.replace("\"ab\"", "\"a\"\n  \"b\"");
        }

        for edit in [
            edit(DeleteFunction, "n::old", ""),
            edit(Replace, "if (...) {...} else {...}", "w = 0; // note").within("P::tile(int w)"),
            edit(Replace, "old($x)", "fresh($x, 1)").within("tile"),
            edit(InsertAfter, "log(\"ab\");", "flush();"),
            edit(InsertBefore, "return w", "// note"),
        ] {
            prop_assert_eq!(effect(edit, &text), effect(edit, PROGRAM));
        }
    }
}
