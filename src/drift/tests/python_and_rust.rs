use super::*;

#[test]
fn python_is_followed_through_imports_keywords_and_bases() {
    let old = "def load(path, mode=0): pass\nclass Model:\n    def fit(self, x): pass\n";
    for (new, code, expected) in [
        (old.replace("mode=0", "mode"), "get('a')", "changed load:2"),
        (
            old.replace("mode", "kind"),
            "io.load('a', mode=1)",
            "changed load:2",
        ),
        (old.replace("mode", "kind"), "get('a', 1)", ""),
        (old.replace("mode=0", "mode=0, *, more=1"), "get('a')", ""),
        (
            old.replace("load", "read"),
            "json.load('a')",
            "removed load:1",
        ),
        (
            old.replace("def load", "from .b import load\ndef _x"),
            "get('a')",
            "",
        ),
        (
            old.replace("x)", "x, y)"),
            "Model().fit(1)",
            "changed Model.fit:2",
        ),
        (
            old.replace("x)", "x, y=0)"),
            "class M(Model):\n    def fit(self, x): pass",
            "changed Model.fit:3",
        ),
    ] {
        let ours = format!("from pkg.io import load as get, Model\n{code}\nfrom pkg import io\n");
        let changes = [("pkg/io.py", &*new), ("pkg/b.py", "def load(path): pass\n")];
        let found = open(&[("pkg/io.py", old)], &[("pkg/ours.py", &ours)], &changes);
        assert_eq!(found, expected, "{new}, under {code}");
    }
}

#[test]
fn rust_is_followed_through_paths_methods_and_traits() {
    let old = "pub fn load(n: u8) {}\npub struct T;\nimpl T { pub fn len(&self) -> u8 { 0 } }\n\
        pub trait Draw { fn draw(&self); }\n";
    let longer = old.replace("len(&self", "len(&self, axis: u8");
    let draws = "impl Draw for U { fn draw(&self) {} }";
    for (new, code, expected) in [
        (
            old.replace("n: u8", "n: u8, m: u8"),
            "fn g() { io::load(1); }",
            "changed load:2",
        ),
        (
            old.replace("load", "read"),
            "fn g() { load(1); }",
            "removed load:2",
        ),
        (
            old.replace("load", "read"),
            "fn g() { other::load(1); }",
            "",
        ),
        (
            old.replace("n: u8", "mut count: u8"),
            "fn g() { load(1); }",
            "",
        ),
        (
            longer.clone(),
            "fn g(t: &T) { t.len(); }",
            "changed T::len:2",
        ),
        (
            longer.clone(),
            "fn g(t: T) { T::len(&t); }",
            "changed T::len:2",
        ),
        (longer.clone(), "fn g(all: Vec<T>) { all.len(); }", ""),
        (
            old.replace("draw(&self", "draw(&self, x: u8"),
            draws,
            "changed Draw::draw:2",
        ),
        (
            old.replace("; }", "; fn size(&self); fn x() {} }"),
            draws,
            "undefined U::size:2",
        ),
    ] {
        let ours = format!("use crate::io::*;\n{code}\n");
        let found = open(
            &[("src/io.rs", old)],
            &[("src/ours.rs", &ours)],
            &[("src/io.rs", &new)],
        );
        assert_eq!(found, expected, "{new}, under {code}");
    }
}

#[test]
fn pythons_constructors_are_followed_through_inheritance() {
    let old = "class A:\n  def __init__(self, a): pass\n";
    let wider = old.replace("a)", "a, b)");
    let inherited = old.replace("A:", "Base:") + "class A(Base): pass\n";
    let subclass = |call: &str| format!("class B(lib.A):\n  def __init__(self): {call}");
    for (new, code, expected) in [
        (
            &wider,
            subclass("super().__init__(1)"),
            "changed A.__init__:3",
        ),
        (
            &wider,
            subclass("lib.A.__init__(self, 1)"),
            "changed A.__init__:3",
        ),
        (&inherited, "lib.A(1)".to_owned(), ""),
    ] {
        let ours = format!("import lib\n{code}\n");
        let found = open(
            &[("lib.py", old)],
            &[("ours.py", &ours)],
            &[("lib.py", new)],
        );
        assert_eq!(found, expected, "{new}, under {code}");
    }
}
