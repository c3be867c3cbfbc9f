//! Rust: impls, modules, attributes, literals and `use`.

use super::support::{TestEdit, edit};
use crate::patch::anchored::operation::EditOperation::{self, *};

fn rs(operation: EditOperation, subject: &'static str, with: &'static str) -> TestEdit {
    edit(operation, subject, with).of("l.rs")
}

fn delete(function: &'static str) -> TestEdit {
    rs(DeleteFunction, function, "")
}

#[test]
fn a_method_is_picked_by_its_type_trait_or_module() {
    let text = "\
impl<'a, T> Grid<'a, T> { fn get(&self) -> u8 { 0 } }
impl<T> ops::Read for &Cell<T> where T: Copy { fn get(&self) -> u8 { 0 } }
impl Peek for Cell { fn get(&self) -> u8 { 0 } }
mod inner { trait Own { fn get() -> u8 { 0 } } }
trait Peek { fn get(&self) -> u8; }
";
    let changed_line = |function| {
        let edited = rs(Replace, "0", "1").within(function).outcome("l.rs", text);
        edited.lines().position(|line| line.contains("{ 1 }"))
    };
    assert_eq!(changed_line("Grid::get"), Some(0));
    assert_eq!(changed_line("Read::get"), Some(1));
    assert_eq!(changed_line("Peek::get"), Some(2));
    assert_eq!(changed_line("<Cell as Peek>::get"), Some(2));
    assert_eq!(changed_line("inner::Own::get"), Some(3));
    assert_eq!(changed_line("Cell::get"), None);
    assert_eq!(changed_line("Other::get"), None);
}

#[test]
fn a_function_goes_with_its_attributes_and_docs() {
    let function = "/// Doc.\n\n#[cfg(all(\n    test,\n))]\n// Why.\n#[inline]\n\
        pub(crate) async unsafe fn f<'a, T>(x: &'a T) -> [u8; 2]\nwhere\n    T: Copy,\n{\n    \
        let s = r#\"}\"#; /* /* } */ } */ let c = '}'; let t = \"\n}\";\n}\n";
    delete("f").removes(
        "//! Module.\n#![allow(unused)]\n",
        function,
        "fn kept() {}\n",
    );
    delete("f").removes("//! Module.\n", "fn f() {}\n", "fn kept() {}\n");
    delete("f").removes(
        "pick! {\n    if #[cfg(a)] {\n",
        "        #[x]\n        fn f() {}\n",
        "    }\n}\n",
    );
}

#[test]
fn a_call_or_a_string_is_no_definition() {
    delete("f").misses("fn g() { if f(1) { h() } match f(2) { _ => {} } }\n");
    delete("f").misses("const S: &str = r#\"\nfn f() {}\n\"#;\n");
    rs(Replace, "f(1)", "g()").misses("/* /* */ f(1) */ const S: &str = \"\nf(1)\";\n");
}

#[test]
fn an_attribute_stays_with_its_item() {
    let text = "/// Doc.\n#[derive(Clone)]\nstruct A;\nstruct B;\n";
    rs(Replace, "struct A;", "").refuses(text, "or a pragma to other code");
    rs(InsertBefore, "struct A", "fn g() {}").check(text, &format!("fn g() {{}}\n{text}"));
    rs(InsertBefore, "struct A", "#[repr(C)]")
        .check(text, &text.replace("struct A", "#[repr(C)]\nstruct A"));
}

#[test]
fn literals_keep_their_bytes_and_the_result_must_parse() {
    let text = "fn f() {\n    a();\n}\n";
    rs(Replace, "a();", "b(r#\"x\ny\"#);\nc(\"x\ny\");")
        .check(text, "fn f() {\n    b(r#\"x\ny\"#);\n    c(\"x\ny\");\n}\n");
    rs(Replace, "a();", "let = ;").refuses(text, "a syntax error");
    rs(InsertBefore, "a();", "b()").refuses(text, "a syntax error");
}

#[test]
fn a_use_goes_below_inner_attributes_and_other_uses() {
    let include = |subject| rs(Include, subject, "");
    let head = "//! Doc.\n#![allow(\n  unused)]\n";
    include("std::fmt").check(
        &format!("{head}/// F.\nfn f() {{}}\n"),
        &format!("{head}use std::fmt;\n/// F.\nfn f() {{}}\n"),
    );
    include("std::fmt").check(
        "/// F.\n\nfn f() {}\n",
        "use std::fmt;\n/// F.\n\nfn f() {}\n",
    );
    include("use a::b;").check(
        "use c::{\n  d,\n};\nmod m { use a::b; }\n",
        "use c::{\n  d,\n};\nuse a::b;\nmod m { use a::b; }\n",
    );

    include("std::io").check("use std::{fmt, io::{self, Read}};\n", "done");
    include("std::io::{Read, Write}").refuses("use std::io::Read;\n", "`Read` a second time");
    include("a::b").refuses("#[cfg(test)]\nuse a::b;\n", "`b` a second time");
    include("lib/x.h").refuses("fn f() {}\n", "is not a `use` of Rust");
}
