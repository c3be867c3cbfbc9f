//! What stands beside a match keeps its meaning: the rest of a statement, a head, a comment.

use super::support::{delete, edit};
use crate::patch::anchored::operation::EditOperation::*;

const JOINS: &str = "would join the next statement to the start of this one";
const IN_THE_MIDDLE: &str = "would put a statement into the middle of another";
const HANDS_ON: &str = "a template head or a pragma to other code";

#[test]
fn a_deletion_does_not_join_two_statements() {
    for body in [
        "  int r = log();\n",
        "  r =\n  log();\n",
        "  for_each(p, list)\n    log();\n",
        "  if (a)\n#ifdef X\n    other();\n#else\n    log();\n#endif\n",
    ] {
        edit(Replace, "log();", "").refuses(&format!("void f() {{\n{body}  g();\n}}\n"), JOINS);
    }
    edit(Replace, "log();", "").removes("void f() {\n  TRACE(a)\n", "  log();\n", "  g();\n}\n");
    edit(Replace, "log();", "").removes(
        "void f() {\n  switch (a) {\n  case 1:\n",
        "    log();\n",
        "    g();\n  }\n}\n",
    );
}

#[test]
fn a_statement_is_not_put_into_another() {
    let text = "int f() {\n  return g(1);\n}\n";
    edit(InsertBefore, "g(1)", "log();").refuses(text, IN_THE_MIDDLE);
    edit(Replace, "g(1)", "log(); g(1)").refuses(text, IN_THE_MIDDLE);
    edit(Replace, "g(1)", "log()\ng(1)")
        .of("x.py")
        .refuses("def f():\n    return g(1)\n", IN_THE_MIDDLE);

    edit(InsertBefore, "int a;", "int b;")
        .check("BEGIN_LIB\n  int a;\n", "BEGIN_LIB\n  int b;\n  int a;\n");
    edit(Replace, "g(1);", "h(1); log();").check(
        "void f() { r = g(1); }\n",
        "void f() { r = h(1); log(); }\n",
    );
}

#[test]
fn a_value_is_not_cut_short() {
    let wrap = edit(Replace, "x = n", "x = int(n)").of("x.py");
    wrap.check("x = n\ny = 1\n", "x = int(n)\ny = 1\n");
    wrap.refuses(
        "x = n.size + 1\n",
        "matches only the start of an expression",
    );
}

#[test]
fn a_wildcard_at_the_end_takes_all_of_a_value_or_a_block() {
    let assignment = edit(Replace, "x = $v", "x = int($v)").of("x.py");
    assignment.check("x = f(a) + 1, 2\ny()\n", "x = int(f(a) + 1, 2)\ny()\n");
    assignment.check("f(x = a + 1, y=2)\n", "f(x = int(a + 1), y=2)\n");
    edit(Replace, "return ...", "return 0").check(
        "int f() { return g(a, b) + 1; }\n",
        "int f() { return 0; }\n",
    );
    edit(Replace, "x = $v", "x = f($v)")
        .of("x.go")
        .check("x = a +\n\tb\ny()\n", "x = f(a +\n\tb)\ny()\n");
    edit(
        Replace,
        "if a:\n    $body",
        "if b:\n    $body\nelse:\n    w()",
    )
    .of("x.py")
    .check(
        "if a:\n    x()\n    y()\nz()\n",
        "if b:\n    x()\n    y()\nelse:\n    w()\nz()\n",
    );
}

#[test]
fn a_result_is_not_wrapped_again() {
    edit(Replace, "return $x;", "return wrap($x);").refuses(
        "int f() { return wrap(a); }\n",
        "has the form of its result already",
    );
}

#[test]
fn a_capture_does_not_fuse_with_a_sign() {
    edit(Replace, "neg($x)", "-$x").check("int b = neg(-a);\n", "int b = - -a;\n");
}

#[test]
fn a_head_stays_with_its_declaration_or_loop() {
    for (file, head, item) in [
        ("x.cpp", "template <class T>", "struct A { T a; };"),
        ("x.cpp", "[[deprecated]]", "int f(int);"),
        ("x.cpp", "__attribute__((weak))", "int f(int);"),
        ("x.cu", "#pragma unroll", "for (;;) { a(); }"),
        ("x.c", "#pragma omp parallel for", "for (;;) { a(); }"),
        ("X.java", "@a.Deprecated(since = 1)", "int x;"),
        ("X.cs", "[Obsolete]", "int x;"),
    ] {
        let text = format!("{head}\n{item}\nint next;\n");
        edit(Replace, item, "").of(file).refuses(&text, HANDS_ON);
        edit(InsertBefore, item, "int added;")
            .of(file)
            .check(&text, &format!("int added;\n{text}"));
    }

    edit(InsertBefore, "a: u8,", "z: u8,").of("x.rs").check(
        "struct S {\n    #[skip]\n    a: u8,\n}\n",
        "struct S {\n    z: u8,\n    #[skip]\n    a: u8,\n}\n",
    );
    edit(Replace, "const A: u8 = 1;", "").of("x.rs").refuses(
        "/// Of A.\nconst A: u8 = 1;\nconst B: u8 = 1;\n",
        "would hand a doc comment to other code",
    );
}

#[test]
fn comments_for_other_readers_are_other_blocks() {
    let replace = edit(ReplaceComment, "old", "new");
    for (file, text) in [
        ("x.rs", "//! Crate.\n// old\n/// Of f.\nfn f() {}\n"),
        ("x.go", "// old\n//go:noinline\nfunc f() {}\n"),
        ("x.py", "# coding: latin-1\n# old\nimport os\n"),
    ] {
        replace.of(file).check(text, &text.replace("old", "new"));
    }
}

#[test]
fn a_function_leaves_the_comments_of_others() {
    let function = "int f() { return 1; }\n";
    delete("f").removes("/* Copyright X. */\n", function, "int g;\n");
    delete("f").removes("// Copyright X.\n// Free to use.\n", function, "int g;\n");
    delete("f").removes(
        "int k; // About k,\n       // at length.\n",
        &format!("// About f.\n{function}"),
        "int g;\n",
    );
    delete("f").of("x.py").removes(
        "def g():\n    a()\n    # Of g.\n",
        "def f():\n    b()\n",
        "",
    );
}

#[test]
fn an_include_goes_below_the_macros_that_headers_read() {
    for macros in [
        "#define _GNU_SOURCE\n",
        "#ifndef _GNU_SOURCE\n#define _GNU_SOURCE\n#endif\n",
    ] {
        edit(Include, "<string.h>", "").check(
            &format!("{macros}int a;\n"),
            &format!("{macros}#include <string.h>\nint a;\n"),
        );
    }
}

#[test]
fn a_script_keeps_its_blocks_lists_and_arguments() {
    let shell = |subject, with| edit(Replace, subject, with).of("x.sh");
    let cmake = |subject, with| edit(Replace, subject, with).of("CMakeLists.txt");

    shell("if a; then", "").refuses("if a; then\n  b\nfi\n", "unbalanced");
    delete("f").of("x.sh").removes(
        "",
        "f() {\n  if case a in b) c ;; esac; then d; fi\n}\n",
        "g\n",
    );
    shell("done", "ok").check("echo done\n", "echo ok\n");
    cmake("endif()", "").refuses("if(A)\n  b()\nendif()\n", "unbalanced");

    shell("rm x", "").refuses("test -f x &&\n  rm x\nmake\n", "a list without a command");
    shell("b &&", "").removes("a &&\n", "  b &&\n", "  c\n");
    edit(InsertAfter, "--b", "--c")
        .of("x.sh")
        .refuses("run \\\n  --b\nmake\n", "goes on with the continued line");

    cmake("-Werror", "").refuses("set(F -Werror=format)\n", "a part of an argument");
    cmake("b.c", "").refuses("set(F src/b.c)\n", "a part of an argument");
    cmake("x.c", "y.c").within("add_library(a ...)").check(
        "add_library(a-static x.c)\nadd_library(a x.c)\n",
        "add_library(a-static x.c)\nadd_library(a y.c)\n",
    );
}
