//! Anchored edits as a user meets them: refusals, pairs of edits, and what the last release stored.

use crate::support::*;

fn with_edits(files: &[(&str, &str)], edits: &str) -> Sandbox {
    let s = Sandbox::new(files);
    s.record(1, &format!("patch: [{edits}]\n{UNTESTED}"));
    s
}

#[test]
fn a_refusal_names_the_place_and_the_remedy() {
    let text = "void g(int a) {\n  if (a)\n    log();\n  always();\n}\n";
    let s = with_edits(&[("a.c", text)], "{file: a.c, replace: 'log();', with: ''}");

    insta::assert_snapshot!(s.transcript("apply"), @r"
    $ fixstack apply
    [stderr]
    error: fix 1 (f): `replace: log();` would move the next statement under an unbraced `if`
      --> fixes/0001-f.yaml:4:9
      refused for `if (a)` at a.c:2
      help: replace the statement, and write braces around `with`: `{}` if it is empty
    [exit 1]
    ");
}

#[test]
fn a_refusal_in_a_bump_is_a_conflict() {
    let before = "void g(int a) {\n  log();\n  always();\n}\n";
    let s = with_edits(
        &[("a.c", before)],
        "{file: a.c, replace: 'log();', with: ''}",
    );
    s.ok("apply");
    s.commit(
        "Guard",
        &[("a.c", &before.replace("log", "if (a)\n    log"))],
    );

    assert_eq!(s.exits(1, "bump main").each("outcome"), "conflict");
}

#[test]
fn a_bump_shows_another_classs_method_and_leaves_it_alone() {
    let classes = |reader: &str, writer: &str| {
        format!(
            "class Reader:\n  def {reader}(self):\n    shut()\nclass Writer:\n  def {writer}(self):\n    shut()\n"
        )
    };
    let edit = "{file: m.py, within: Reader.close, replace: shut(), with: keep()}";
    let s = with_edits(&[("m.py", &classes("close", "finish"))], edit);
    s.ok("apply");
    s.commit("Rename", &[("m.py", &classes("release", "close"))]);

    s.exits(1, "bump main")
        .says("nearest: `Writer::close` at m.py:5");

    assert!(s.tree("m.py").ends_with("def close(self):\n    shut()\n"));
}

#[test]
fn edits_of_one_fix_may_balance_together() {
    let text = "void g() {\n  a();\n  b();\n}\n";
    let opening = "{file: a.c, within: g, insert-before: 'a();', with: \"#if X\\nif (x) {\"}";
    let between = "{file: a.c, within: g, replace: a, with: c}";
    let closing = "{file: a.c, within: g, insert-after: 'b();', with: \"}\\n#endif\"}";

    let s = with_edits(
        &[("a.c", text)],
        &format!("{opening}, {between}, {closing}"),
    );
    s.ok("apply");
    assert_eq!(
        s.tree("a.c"),
        "void g() {\n  #if X\n  if (x) {\n  c();\n  b();\n  }\n  #endif\n}\n"
    );

    let s = with_edits(&[("a.c", text)], &format!("{opening}, {between}"));
    s.exits(1, "apply").says("unbalanced");
}

/// The digests are those that release c838208 wrote, whose lexer knew fewer literals.
#[test]
fn removed_code_has_the_digests_of_the_last_release() {
    let python = "# Why.\ndef f(a='x y'):\n    '''Doc (one).'''\n    return a#c\n\ndef g():\n    h('a', \"b\")\n";
    let files = [
        ("m.py", python),
        (
            "l.rs",
            "/// Doc.\nfn f<'a>(x: &'a str) { g(r#\"a\"#, \"b\nc\"); }\nfn g() {}\n",
        ),
        ("a.go", "func g() {}\n\nfunc f() {\n\th(`a b`)\n}\n"),
        ("a.sh", "f() {\n  echo 'a b'\n  cat <<E\nx y\nE\n}\ng\n"),
        (
            "a.cmake",
            "function(f)\n  set(a \"b\nc\" [[d]])\nendfunction()\ng()\n",
        ),
    ];
    let mut edits = String::from("{file: m.py, replace: \"h('a', $b)\", with: 'k($b)'}");
    for (file, _) in files {
        edits += &format!(", {{file: {file}, delete-function: f}}");
    }
    let s = with_edits(&files, &edits);

    let run = s.ok("apply");

    let tree = run.json["tree"]["digest"].as_str().unwrap();
    assert_contains(tree, "a17109b159a1aa1c5bba7cb33fdd40a040d6ea72");
    let lock = s.read("fixstack.lock");
    for digest in [
        "85911164ceae6f6feab2f33bac0a9f809ec211bc",
        "74250f4f096edde7bbb8cc9c611c4d3e8c59fa22",
        "1f5a74580715a58b29b616bd25ed07ee29039c56",
        "d4020caaf65e8f1884905945160e4a5c3ea80aae",
        "d20fef51e1c2ae10f691025eff2b84f3a2e35558",
        "053429fe6ccd668c1b36c6154656b3aac2f2b1d4",
    ] {
        assert_contains(&lock, digest);
    }
}
