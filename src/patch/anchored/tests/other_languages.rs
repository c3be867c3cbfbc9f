//! Languages without a grammar here: an edit is made where it is certain, and else refused.

use super::support::{delete, edit};
use crate::patch::anchored::operation::EditOperation::*;

#[test]
fn include_is_refused_where_its_form_is_not_known() {
    for file in [
        "a.go", "A.java", "a.ts", "a.cs", "a.kt", "a.swift", "a.sh", "a.rb", "a.yaml", "Makefile",
    ] {
        edit(Include, "x", "")
            .of(file)
            .refuses("a\n", "only the C family, CMake, Python and Rust");
    }
    edit(Include, "X", "")
        .of("a.cmake")
        .check("project(a)\n", "project(a)\ninclude(X)\n");
}

#[test]
fn a_function_of_go_ends_with_its_body() {
    let head = "package p\n\nimport \"fmt\"\n\n";
    let delete = |name| delete(name).of("a.go");
    delete("f").removes(
        head,
        "// f does.\nfunc f(a int) (interface{}, error) {\n\ts := `}\n`\n}\n\n",
        "func g() {}\n",
    );
    delete("T.f").removes(
        "func (u U) f() {}\n",
        "func (t *T[K]) f() struct{} { return x }\n",
        "",
    );
    delete("f").misses("func g() {\n\tif f(1) {\n\t}\n}\n");
}

#[test]
fn annotations_go_with_their_function() {
    let java = "  @Override\n  @PATH({\"a\"})\n  public void f() throws java.io.IOException {}\n";
    delete("A.f")
        .of("A.java")
        .removes("class A extends B {\n", java, "  void g() {}\n}\n");
    delete("f")
        .of("A.java")
        .misses("class A { Object o = new f() { }; }\n");
    delete("f").of("a.cs").removes(
        "class A {\n",
        "  [Fact]\n  void f() { var s = @\"}\\\"; }\n",
        "}\n",
    );
    delete("f").of("a.kt").removes(
        "val x = 1\n",
        "@Test\nprivate fun f(): Int { return 1 }\n",
        "fun g() {}\n",
    );
    delete("f").of("a.swift").removes(
        "import A\n",
        "@objc\nfunc f() -> Int { 1 }\n",
        "func g() {}\n",
    );
    delete("f").of("a.ts").removes(
        "class A {\n  n = 1\n",
        "  @log()\n  async f(): {a: 1} { g('}', /}/) }\n",
        "}\n",
    );
    delete("f").of("a.js").removes(
        "const a = 1\n",
        "export function f() { return `}` }\n",
        "g()\n",
    );
}

#[test]
fn a_function_of_uncertain_extent_is_refused() {
    const UNKNOWN_FORM: &str = "whether a function is defined there";

    delete("f")
        .of("a.kt")
        .refuses("fun f() = 1\nfun g() {}\n", "where the function ends");
    delete("f")
        .of("a.js")
        .refuses("const g = function f() {}\n", "is part of it");
    delete("f")
        .of("a.js")
        .refuses("const f = () => {}\n", UNKNOWN_FORM);
    delete("f").of("a.js").refuses(
        "o = {\n  f() {},\n  g() {}\n}\n",
        "out of the code around it",
    );
    delete("f").of("a.ts").refuses(
        "function f(a: A): A;\nfunction f(a) {}\n",
        "out of the code around it",
    );
    delete("f")
        .of("a.rb")
        .refuses("def f(x)\n  x\nend\n", "out of the code around it");
    delete("f")
        .of("a.php")
        .refuses("public function f() {\n}\n", "is part of it");
    delete("f")
        .of("Makefile")
        .refuses("f:\n\techo\n", UNKNOWN_FORM);
    delete("f")
        .of("a.yaml")
        .refuses("f: {a: 1}\n", UNKNOWN_FORM);
}

#[test]
fn an_owner_that_cannot_be_checked_is_refused() {
    let edit = edit(Replace, "x", "y").within("A::f");
    edit.of("a.rb").refuses(
        "class B\n  def f(a)\n    x\n  end\nend\n",
        "owner in this language",
    );
    edit.of("a.sh")
        .refuses("f() { x; }\n", "owner in this language");
    edit.of("a.sh")
        .check("A::f() { x; }\nx\n", "A::f() { y; }\nx\n");
}

#[test]
fn a_function_of_the_shell_ends_past_its_quotes_and_here_documents() {
    let delete = |name| delete(name).of("a.sh");
    let function = "function f() {\n  echo '}' \\}\n  cat <<-E\n}\n\tE\n}\n";
    delete("f").removes("#!/bin/sh\n", function, "my-f() { :; }\n");
    delete("f").refuses("f() {\n  echo }\n}\n", "where the function ends");
    delete("f").refuses("f() {\n  a\n} >log\n", "out of the code around it");
    delete("f").refuses("if a; then\n  f() { b; }\nfi\n", "without a command");
}

#[test]
fn a_command_of_the_shell_keeps_its_lines() {
    let text = "cc \\\n  -a \\\n  -b\nnext\n";
    edit(Replace, "-b", "")
        .of("a.sh")
        .check(text, "cc \\\n  -a\nnext\n");
    edit(InsertBefore, "-b", "-c")
        .of("a.sh")
        .refuses(text, "a continued line in two");
    edit(InsertBefore, "-b", "-c \\")
        .of("a.sh")
        .check(text, "cc \\\n  -a \\\n  -c \\\n  -b\nnext\n");
    edit(InsertBefore, "cc", "a")
        .of("a.sh")
        .check(text, &format!("a\n{text}"));
    edit(ReplaceComment, "why", "")
        .of("Dockerfile")
        .removes("RUN a \\\n", "  # why\n", "  b\n");
    edit(Replace, "a", "cat <<E\nx\nE")
        .of("a.sh")
        .check("  a\n", "  cat <<E\nx\nE\n");
    edit(Replace, "f(1)", "g()")
        .of("a.sh")
        .check("cat <<E\nf(1)\nE\n", "cat <<E\ng()\nE\n");
}

#[test]
fn a_command_of_cmake_is_deleted_only_by_its_arguments() {
    delete("mk").of("a.cmake").misses("mk(a)\n");
    delete("mk(a ...)")
        .of("a.cmake")
        .removes("mk(b)\n", "mk(a c)\n", "");
    delete("mk").of("a.cmake").removes(
        "",
        "function(mk)\n  #[[\nendfunction() ]]\nendfunction()\n",
        "mk()\n",
    );
}
