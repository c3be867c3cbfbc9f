//! C and C++: prefixes, conditionals, macros, literals, and statements without braces.

use super::support::{delete, edit};
use crate::patch::anchored::operation::EditOperation::*;

const KEPT: &str = "int kept() { return 1; }\n";
const UNCERTAIN_START: &str = "whether what stands before the function is part of it";

#[test]
fn a_function_goes_with_all_of_its_prefix() {
    for prefix in [
        "template <typename T>\n#ifdef __CUDACC__\n__device__\n#endif\n",
        "#if A\n__host__\n#else\n[[gnu::cold]]\n#endif\nstatic\n",
        "#ifdef __cplusplus\nextern \"C\"\n#endif\n",
        "#ifdef _WIN32\nDLL_EXPORT\n#endif\n",
        "extern \"C\" __attribute__((weak))\n",
        "template <class T>\nBOUNDS(256)\n",
        "template <class T>\n\n[[nodiscard]]\n",
        "template <class T, enable_if_t<small<T>{}, int> = 0>\n",
        "template <class T> requires requires (T t) { t.x; }\n",
        "#pragma omp declare simd\n",
        "LIB_API\n",
    ] {
        delete("f").removes(
            "int a;\n",
            &format!("{prefix}int f(T a) {{ return a; }}\n"),
            KEPT,
        );
    }
    delete("f").removes(
        "#define OLD(x) [[deprecated(x)]]\n",
        "OLD(\"no\")\nvoid f() {}\n",
        KEPT,
    );
    delete("f").removes(
        "",
        "template <class T> void f(T t) requires requires { t.x; } { g(); }\n",
        KEPT,
    );
}

#[test]
fn a_function_leaves_what_is_complete_above_it() {
    for above in [
        "instantiate(\"a\", a)\ninstantiate(\"b\", b)\n\n",
        "instantiate(a)\n",
        "kernel(a)\nkernel(b)\n",
        "DEFINE_FLAG(a)\n",
        "LIB_NAMESPACE_BEGIN\n",
        "#if A\nINSTANTIATE(a)\n#endif\n",
        "#ifdef __cplusplus\nextern \"C\" {\n#endif\n",
        "#if 0\nSome prose.\n#endif\n",
        "class A {\n  Q_OBJECT\n",
        "class A {\npublic slots:\n",
    ] {
        delete("f").removes(above, "[[kernel]] void f() {}\n", KEPT);
    }
    delete("f").removes("#if A\nint g() {}\n#else\n", "int f() {}\n", "#endif\n");
}

#[test]
fn a_prefix_that_cannot_be_told_or_taken_is_refused() {
    for text in [
        "LIB_DEPRECATED(\"no\")\nvoid f() {}\n",
        "STACK_OF(X)\nf(void) {}\n",
        "hint(2)\nvoid f() {}\n",
        "LIB_EXPORT\n\nvoid f() {}\n",
        "template <class T>\n#if A\nvoid f() {}\n#else\nvoid g() {}\n#endif\n",
        "template <class T>\n#if A\nvoid g() {}\n#else\nvoid f() {}\n#endif\n",
        "#if A\nint x;\nstatic\n#endif\nvoid f() {}\n",
        "static\n#define X 1\nvoid f() {}\n",
    ] {
        delete("f").refuses(text, UNCERTAIN_START);
    }
}

#[test]
fn a_body_ends_where_it_does_under_every_condition() {
    let rest = "int kept() { return 2; }\n}\n";
    for body in [
        "#if 0\n  if (a) {\n#endif\n",
        "#if 0\n  }\n#endif\n",
        "#if A\n  if (a) {\n#else\n  if (b) {\n#endif\n  }\n",
        "#if A\n  if (a) {\n#endif\n  g();\n#if A\n  }\n#endif\n",
    ] {
        delete("f").removes("namespace n {\n", &format!("int f() {{\n{body}}}\n"), rest);
    }

    let uneven = format!("namespace n {{\nint f() {{\n#if A\n  if (a) {{\n#endif\n}}\n{rest}");
    delete("f").refuses(&uneven, "where the function ends");
    edit(Replace, "2", "3")
        .within("f")
        .refuses(&uneven, "where the function ends");
    delete("f(int)").refuses(
        "#if A\nint f(int) {\n#else\nint f(long) {\n#endif\n}\n",
        "out of the code around it",
    );
}

#[test]
fn a_call_is_no_definition() {
    delete("each").misses("void g() {\n  each(x) { h(); }\n}\n");
    delete("Base").misses("A::A() : n::Base(1) {}\n");
    delete("f").misses("void g() { switch (x) { case f(1): { h(); } } }\n");
}

#[test]
fn operators_and_destructors_are_functions() {
    delete("a::a").removes("struct a {\n  NAME(a)\n", "  a() {}\n", "};\n");
    delete("A::~A").removes("A::A() {}\n", "A::~A() {}\n", KEPT);
    delete("A::operator()").removes(
        "struct A {\n",
        "  int operator()(int) { return 1; }\n",
        "};\n",
    );
    delete("A::operator std::string").removes("", "A::operator std::string() const {}\n", KEPT);
    delete("::f").removes("struct A { void f() {} };\n", "void f() {}\n", KEPT);
}

#[test]
fn no_statement_moves_into_or_out_of_an_unbraced_control() {
    let text = "void g() {\n  if (a)\n    log();\n  always();\n}\n";
    edit(Replace, "log();", "").refuses(text, "move the next statement under an unbraced `if`");
    edit(Replace, "log();", "// no")
        .refuses(text, "move the next statement under an unbraced `if`");
    edit(Replace, "log();", "x(); y();").refuses(text, "second statement outside an unbraced `if`");
    edit(InsertAfter, "log();", "x();").refuses(text, "second statement outside an unbraced `if`");
    edit(InsertBefore, "log();", "x();").refuses(text, "move a statement out from under its `if`");

    edit(Replace, "if (x) {$b}", "if (y) $b")
        .refuses("if (x) { a(); b(); }", "where only one fits");
    edit(Replace, "b();", "").refuses(
        "{ if (x) a(); else b(); }",
        "no statement under an unbraced `else`",
    );
    edit(Replace, "a();", "").refuses("{ for (;;) a(); b(); }", "under an unbraced `for`");
    edit(Replace, "a();", "").refuses(
        "#define M while (x) \\\n  a();\nint b;\n",
        "unbraced `while`",
    );
    edit(Replace, "a();", "if (y) a(1);")
        .refuses("if (x) a(); else b();", "under an unbraced `if`");
    edit(InsertAfter, "if (x) {...}", "c();")
        .refuses("if (x) { a(); } else b();", "an `else` from its `if`");
    edit(Replace, "if (y) b();", "").refuses(
        "if (x) a(); if (y) b(); else c();",
        "`else` to another `if`",
    );
}

#[test]
fn an_unbraced_control_allows_what_keeps_its_meaning() {
    let text = "if (a) log();\nb();\n";
    edit(Replace, "log();", "{ x(); y(); }").check(text, "if (a) { x(); y(); }\nb();\n");
    edit(Replace, "log", "note").check(text, "if (a) note();\nb();\n");
    edit(Replace, "if (a) log();", "").check(text, "b();\n");
    edit(InsertAfter, "if (a) log();", "c();").check(text, "if (a) log();\nc();\nb();\n");
    edit(InsertAfter, "log();", "else c();").check(text, "if (a) log();\nelse c();\nb();\n");
    edit(InsertAfter, "return;", "c();").check("if (a) return;\n", "if (a) return;\nc();\n");
    edit(InsertAfter, "while (a);", "c();")
        .check("do { b(); } while (a);\n", "do { b(); } while (a);\nc();\n");
    edit(Replace, "log();", "#if X\nx();\n#else\ny();\n#endif").check(
        "if (a)\nlog();\nb();\n",
        "if (a)\n#if X\nx();\n#else\ny();\n#endif\nb();\n",
    );
}

#[test]
fn a_macro_keeps_its_extent() {
    let text = "#define M(a) \\\n  foo(a); \\\n  bar(a);\nint kept;\n";
    edit(Replace, "bar(a);", "").check(text, "#define M(a) \\\n  foo(a);\nint kept;\n");
    edit(Replace, "foo(a); bar(a);", "").check(text, "#define M(a)\nint kept;\n");
    edit(Replace, "bar(a);", "").check(
        &text.replace('\n', "\r\n"),
        "#define M(a) \\\r\n  foo(a);\r\nint kept;\r\n",
    );

    edit(Replace, "foo(a);", "x(); // why").refuses(text, "which swallows the next line");
    edit(Replace, "foo(a);", "#if X\nx();\n#endif").refuses(text, "in the middle of a line");
    edit(Replace, "#define M(a)", "#define N(a)\nint b;")
        .refuses(text, "push code out of a directive");
    edit(Replace, "bar(a); ... ;", "").refuses(text, "across the end of a directive");
    edit(Replace, "bar(a); int", "long").refuses(text, "pull code into a directive");
}

#[test]
fn a_condition_goes_on_over_new_lines() {
    edit(InsertAfter, "defined(A)", "&& B").check(
        "#if defined(A)\n#endif\n",
        "#if defined(A) \\\n&& B\n#endif\n",
    );
}

#[test]
fn a_captured_directive_keeps_its_own_line() {
    edit(Replace, "rd($a, $b)", "rd2($a, $b, 0)").check(
        "x = rd(1,\n#ifdef A\n 2\n#else\n 3\n#endif\n);\n",
        "x = rd2(1,\n#ifdef A\n 2\n#else\n 3\n#endif\n, 0);\n",
    );
}

#[test]
fn brackets_and_conditionals_stay_balanced() {
    let text = "void g() {\n  a();\n#if X\n  b();\n#else\n  c();\n#endif\n}\n";
    edit(Replace, "a();", "if (x) { a(1);").refuses(text, "brackets or blocks unbalanced");
    edit(Replace, "a();", "a([)];").refuses(text, "brackets or blocks unbalanced");
    edit(InsertBefore, "a();", "#if Y").refuses(text, "`#endif` unbalanced");
    edit(InsertAfter, "c();", "#else").refuses(text, "`#endif` unbalanced");
    edit(Replace, "b(); ... c();", "d();").refuses(text, "an `#if` that it does not name");
    edit(Replace, "f(1;", "f(1);").check("f(1;\n", "f(1);\n");
}

#[test]
fn literals_keep_their_bytes() {
    edit(Replace, "x();", "put(R\"(a\nb)\",\n  \"c\\\nd\"\n  \"e\");").check(
        "  x();\n",
        "  put(R\"(a\nb)\",\n    \"c\\\nd\"\n    \"e\");\n",
    );
    edit(Replace, "x();", "put(R\"(a\nb)\");\ny();")
        .check("#define M x();\n", "#define M put(R\"(a\nb)\"); \\\ny();\n");
    edit(DeleteFunction, "f", "auto s = R\"(a\nb)\";")
        .check("  void f() {}\n", "  auto s = R\"(a\nb)\";\n");
}

#[test]
fn nothing_is_swallowed_by_a_comment_or_a_string() {
    edit(Replace, "a();", "b(); /* open").refuses("a(); c();\n", "a comment or a literal");
    edit(Replace, "a();", "b(); /* open").refuses("a();\n", "leave a comment open");
    edit(Replace, "a()", "\"open").refuses("a();\n", "leave a string open");
    edit(Replace, "x", "/* c */ y").check("a/x;", "a/ /* c */ y;");
    edit(ReplaceComment, "one", "C:\\").refuses("// one\na();\n", "swallows the next line");
    edit(ReplaceComment, "one", "").refuses("int/* one */a;\n", "the code around the comment");
}

#[test]
fn other_functions_stay_as_they_are() {
    let text = "template <class T>\nvoid f() { a(); }\nvoid g() { b(); }\nvoid h() { c(); }\n";
    edit(Replace, "void f() {...}", "").refuses(text, "what belongs to `g`");
    edit(InsertBefore, "void f", "int n;").check(text, &format!("int n;\n{text}"));
    edit(Replace, "void f() ... void h()", "void h()").refuses(text, "`g`, which it does not name");
}
