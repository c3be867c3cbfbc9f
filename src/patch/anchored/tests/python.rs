//! Python: classes, decorators, indentation and imports.

use super::support::{TestEdit, edit};
use crate::patch::anchored::operation::EditOperation::{self, *};

fn py(operation: EditOperation, subject: &'static str, with: &'static str) -> TestEdit {
    edit(operation, subject, with).of("m.py")
}

fn delete(function: &'static str) -> TestEdit {
    py(DeleteFunction, function, "")
}

const BLOCKS: &str = "def f(x):\n    if x:\n        a()\n        b()\n    c()\n";
const OUT_OF_BLOCK: &str = "matches across the end of a block";

#[test]
fn a_method_is_picked_by_its_classes() {
    let text = "\
def close(): return 0
class Reader:
    def close(self): return 0
    class Inner:
        async def close(self): return 0
";
    let changed_line = |function| {
        let edited = py(Replace, "0", "1").within(function).outcome("m.py", text);
        edited.lines().position(|line| line.ends_with("return 1"))
    };
    assert_eq!(changed_line("::close"), Some(0));
    assert_eq!(changed_line("Reader::close"), Some(2));
    assert_eq!(changed_line("Reader.close"), Some(2));
    assert_eq!(changed_line("Reader.Inner.close"), Some(4));
    assert_eq!(changed_line("Writer::close"), None);
    assert_eq!(changed_line("close"), None);
}

#[test]
fn a_function_goes_with_its_decorators_and_all_of_its_body() {
    let function = "# Why.\n@cache(\n    size=1)\n# More.\n@other\nasync def f(\n    a=')',\n):\n    \
        s = '''\ndef g(): pass\n'''\n# At the margin.\n    return (1,\n2)\n";
    delete("f").removes(
        "#!/usr/bin/env python\n# coding: utf-8\n",
        function,
        "def g(): pass\n",
    );
}

#[test]
fn an_emptied_block_gets_a_pass() {
    delete("A.f").check(
        "class A:\n\t@x\n\tdef f(): ...\n\nb = 1\n",
        "class A:\n\tpass\n\nb = 1\n",
    );
    delete("f").count(2).check(
        "class A:\r\n  def f(): a\r\n  def f(): b\r\n",
        "class A:\r\n  pass\r\n",
    );
    py(DeleteFunction, "f", "# Gone.").check("if x:\n  def f(): a\n", "if x:\n  # Gone.\n  pass\n");
    py(Replace, "a()", "").check("if x:\n    a()\nb()\n", "if x:\n    pass\nb()\n");
    py(Replace, "a()", "").check("if x: a()\n", "if x: pass\n");
    py(Replace, "a()", "").check(BLOCKS, "def f(x):\n    if x:\n        b()\n    c()\n");
}

#[test]
fn a_call_or_a_string_is_no_definition() {
    delete("f").misses("from m import f\nx = f(a=1) + 2\n");
    delete("f").misses("s = '''\ndef f(): pass\n'''\n");
    py(Replace, "1", "2").within("f").misses("x = f(1)\n");
    py(Replace, "1", "2")
        .within("setup")
        .check("n = 1\nsetup(v=1)\n", "n = 1\nsetup(v=2)\n");
}

#[test]
fn what_follows_a_header_goes_into_its_block() {
    py(InsertAfter, "if x:", "y()\nz()").check(
        "if x:  # c\r\n\ta()\r\n",
        "if x:  # c\r\n\ty()\r\n\tz()\r\n\ta()\r\n",
    );
    py(InsertAfter, "if x:", "    y()").check("if x:\n    a()\n", "if x:\n    y()\n    a()\n");
    py(InsertAfter, "def f():", "y()").check(
        "def f():\n  'Doc.'\n  a()\n",
        "def f():\n  'Doc.'\n  y()\n  a()\n",
    );
    py(InsertAfter, "def f():", "y()").check("def f():\n  'Doc.'\n  y()\n", "done");
    py(InsertAfter, "2)", "y()").check("if x:\n  a(1,\n    2)\n", "if x:\n  a(1,\n    2)\n  y()\n");
}

#[test]
fn a_definition_is_inserted_above_the_decorators() {
    py(InsertBefore, "def f", "def g(): pass")
        .check("@d\ndef f(): pass\n", "def g(): pass\n@d\ndef f(): pass\n");
    py(InsertBefore, "def f", "@e").check("@d\ndef f(): pass\n", "@d\n@e\ndef f(): pass\n");
    py(Replace, "@d", "").within("f").check(
        "@d\ndef f(): pass\n@d\nclass A: pass\n",
        "def f(): pass\n@d\nclass A: pass\n",
    );
    py(Replace, "def f(): pass", "").refuses(
        "@d\ndef f(): pass\ndef g(): pass\n",
        "another block or statement",
    );
}

#[test]
fn captured_statements_are_indented_for_their_new_place() {
    py(Replace, "lock() $body unlock()", "with guard:\n    $body").check(
        "def f():\n    lock()\n    if x:\n        a('''\n    s''')\n\n    b()\n    unlock()\n",
        "def f():\n    with guard:\n        if x:\n            a('''\n    s''')\n\n        b()\n",
    );
    py(Replace, "if x: $body c()", "$body").check(BLOCKS, "def f(x):\n    a()\n    b()\n");
}

#[test]
fn new_lines_take_the_files_steps_where_they_must() {
    py(Replace, "if x:", "if y:\n    z()").check("if x:\n\ta()\n", "if y:\n\tz()\n\ta()\n");
}

#[test]
fn a_match_stays_in_its_block() {
    py(Replace, "b() c()", "d()").refuses(BLOCKS, OUT_OF_BLOCK);
    py(Replace, "a() ... c()", "").refuses(BLOCKS, OUT_OF_BLOCK);
    py(Replace, "if x: $body d()", "$body").refuses(&format!("{BLOCKS}    d()\n"), OUT_OF_BLOCK);
    py(Replace, "if x:\n  a()\n  b()\n  c()", "pass").refuses(BLOCKS, OUT_OF_BLOCK);
    py(Replace, "x = $v + 1", "").misses("x = 3\ny = 2 + 1\n");
    py(Replace, "def f(): ... return 2", "")
        .refuses("def f():\n  a()\ndef g():\n  return 2\n", OUT_OF_BLOCK);
}

#[test]
fn no_line_changes_its_block() {
    let text = "if x:\n    a()\nelse:\n    b()\n";
    py(Replace, "else:", "").refuses(text, "another block or statement");
    py(InsertBefore, "else:", "for y in z:\n    c()").refuses(text, "another block or statement");
    py(InsertBefore, "else:", "elif y:\n    c()")
        .check(text, "if x:\n    a()\nelif y:\n    c()\nelse:\n    b()\n");
    py(Replace, "if x: $b c()", "if y: $b").refuses(BLOCKS, "where only one fits");
    py(Replace, "if x:", "").refuses(BLOCKS, "an incomplete statement");
    py(Replace, "a()", "b()\nc()").refuses("if x: a()\n", "its one-line statement");
    py(InsertAfter, "a()", "b()").refuses("if x: a()\n", "its one-line statement");
}

#[test]
fn the_result_must_parse() {
    py(Replace, "a()", "b() c()").refuses("a()\n", "a syntax error");
    py(Replace, "a()", "").refuses("x = a()\ny = 1\n", "an incomplete statement");
    py(Replace, "a()", "try:\n  b()").refuses("a()\n", "an incomplete statement");
    py(Replace, "a()", "b()").check(
        "v = @VERSION@\n\ndef f():\n  a()\n",
        "v = @VERSION@\n\ndef f():\n  b()\n",
    );
}

#[test]
fn a_string_keeps_its_bytes_and_a_docstring_is_indented() {
    py(Replace, "a()", "s = '''x\ny'''\nb()")
        .check("if x:\n  a()\n", "if x:\n  s = '''x\ny'''\n  b()\n");
    py(Replace, "'Old.'", "'''New.\n\nMore.'''").check(
        "def f():\n  'Old.'\n",
        "def f():\n  '''New.\n\n  More.'''\n",
    );
}

#[test]
fn code_is_not_sought_in_strings_but_words_are() {
    py(Replace, "f(1)", "g()").check("'''f(1)'''\nf(1)#f(1)\n", "'''f(1)'''\ng()#f(1)\n");
    py(Replace, "f(1)", "g()").misses("'''Call f(1).'''\n");
    py(Replace, "f(1)", "g()").check("s = f'{f(1)}'\n", "s = f'{g()}'\n");
    py(Replace, "-O2", "-O3").check("flags = ['-O2 -g']\n", "flags = ['-O3 -g']\n");
    py(Replace, "old", "new")
        .count(2)
        .check("all = ['old']\nold = 1\n", "all = ['new']\nnew = 1\n");
    py(Replace, "v='$n'", "v='$n.1'").check("f(v='2')\n", "f(v='2.1')\n");
    py(Replace, "it", "it's").refuses("s = 'do it now'\n", "where a literal ends");
}

#[test]
fn an_import_goes_below_what_must_come_first() {
    let include = |subject| py(Include, subject, "");
    let head = "#!/usr/bin/env python\n'''Doc.\n'''\nfrom __future__ import annotations\n";
    include("os").check(
        &format!("{head}\nx = 1\n"),
        &format!("{head}import os\n\nx = 1\n"),
    );
    include("os").check(
        "#!/bin/python\n# Why.\ndef f(): pass\n",
        "#!/bin/python\nimport os\n# Why.\ndef f(): pass\n",
    );
    include("from a import b").check(
        "from c import (\r\n  d)\r\nx\r\n",
        "from c import (\r\n  d)\r\nfrom a import b\r\nx\r\n",
    );
    include("from __future__ import division")
        .check("import a", "from __future__ import division\nimport a");
    include("os").check("if x:\n  import os\n", "import os\nif x:\n  import os\n");
    include("os").check("import os as o\n", "import os as o\nimport os\n");

    include("os").check("import sys, os\n", "done");
    include("from a.b import c").check("from a.b import (d,\n  c)\n", "done");
    include("<vector>").refuses("x = 1\n", "is not an import of Python");
}

#[test]
fn a_template_that_does_not_parse_is_read_by_its_indentation() {
    delete("A.f").of("m.py.in").removes(
        "class A:\n  v = @V@\n",
        "  @d\n  def f(): return @W@\n",
        "  def g(): pass\n",
    );
    delete("f").refuses("def f():\n  a(\ndef g(): pass\n", "where the function ends");
}

#[test]
fn a_script_is_known_by_its_first_line() {
    delete("f")
        .of("tool")
        .removes("#!/usr/bin/env python3\n", "@d\ndef f(): pass\n", "x = 1\n");
}
