//! Files that git stores with LF, and checks out with CRLF.

use itertools::Itertools;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::support::*;

const ATTRIBUTES: (&str, &str) = (".gitattributes", "*.bat text eol=crlf\n");

fn crlf(changes: &[(usize, &str)]) -> String {
    lines(changes).replace('\n', "\r\n")
}

fn project() -> Sandbox {
    Sandbox::new(&[ATTRIBUTES, ("r.bat", &lines(&[]))])
}

fn locked_as_stored() -> Sandbox {
    let s = project();
    s.append("fixstack.yaml", "  eol: stored\n");
    s.ok("render");
    s
}

#[test]
fn the_lock_does_not_keep_line_ends_that_the_manifest_no_longer_asks_for() {
    let s = locked_as_stored();
    s.line_fix(1, "r.bat", 5, "one", UNTESTED);
    s.ok("verify");
    assert_eq!(s.tree("r.bat"), lines(&[(5, "one")]));

    s.replace("fixstack.yaml", "  eol: stored\n", "");

    s.exits(1, "check").says("`eol` has changed");
    s.sh("fixstack bump; fixstack check");
    assert_eq!(s.tree("r.bat"), crlf(&[(5, "one")]));
}

#[test]
fn the_tree_is_that_of_a_checkout() {
    let rules = "[attr]dos text eol=crlf\n*.bat eol=crlf\n/top.* dos\nauto/* text=auto eol=crlf\n\
                 raw.bat binary\nunix.bat eol=lf\nd/**/deep !eol\nd/** dos\n\
                 \"a b\" dos\n{x,y} dos\n";
    let mut files = vec![
        (".gitattributes", rules),
        ("lib/.gitattributes", "*.bat -text\n*.cmd eol=crlf\n"),
        ("auto/binary", "a\0\n"),
    ];
    let names = "r.bat s/r.bat top.x s/top.x auto/t auto/s/t raw.bat unix.bat d/e/deep x {x,y} \
                 lib/r.bat lib/s/r.cmd r.cmd";
    files.extend(names.split(' ').chain(["a b"]).map(|name| (name, "a\nb\n")));
    let s = Sandbox::new(&files);
    s.sh("git clone -q ../up ../clone");

    s.ok("apply");
    assert_eq!(s.tree("r.bat"), "a\r\nb\r\n");
    assert_eq!(s.snapshot(".fixstack/tree"), s.snapshot("../clone"));

    s.sh("rm -rf .fixstack fixstack.*; fixstack init --git ../up --subdir s; fixstack apply");
    assert_eq!(s.snapshot(".fixstack/tree"), s.snapshot("../clone/s"));
}

#[test]
fn an_attribute_that_upstream_adds_is_honoured_from_that_bump_on() {
    let s = Sandbox::new(&[("r.bat", &lines(&[]))]);
    s.line_fix(1, "r.bat", 5, "one", UNTESTED);
    s.ok("render");
    s.commit("Attributes", &[ATTRIBUTES]);

    s.sh("fixstack bump main; fixstack check");
    assert_eq!(s.tree("r.bat"), crlf(&[(5, "one")]));
}

#[test]
fn patches_from_git_and_from_a_checkout_apply_and_are_exported_for_git_am() {
    let s = project();
    s.line_fix(1, "r.bat", 5, "one", UNTESTED);
    let [old, new] = [crlf(&[]), crlf(&[(20, "two")])];
    s.diff_fix(2, "r.bat", &old, &new, UNTESTED);
    s.ok("new Third");
    s.edit("new.bat", "a\r\nb\r\n");
    s.ok("capture");
    assert_eq!(s.tree("r.bat"), crlf(&[(5, "one"), (20, "two")]));

    s.ok("export --format git --out ../out");
    s.sh("git clone -q ../up ../clone; cd ../clone; git am -q ../out/*.patch");
    assert_eq!(s.snapshot("../clone"), s.snapshot(".fixstack/tree"));
    assert_eq!(s.sh("git -C ../clone show HEAD:new.bat"), "a\nb");
}

#[test]
fn a_picked_commit_and_its_mail_fit_the_tree() {
    for what in ["main", "../0001-Change.patch"] {
        let s = project();
        s.commit("Change", &[("r.bat", &lines(&[(9, "new")]))]);
        s.sh("git -C ../up format-patch -q -1 -o ..");

        s.ok(&format!("pick {what}"));
        assert_eq!(s.tree("r.bat"), crlf(&[(9, "new")]));
        assert_eq!(s.ok("bump main").each("outcome"), "absorbed");
    }
}

#[test]
fn an_edit_of_one_line_of_a_checkout_is_imported_as_that() {
    for s in [project(), locked_as_stored()] {
        s.write("../overlay/r.bat", crlf(&[(5, "one")]));
        s.ok("import overlay ../overlay");
        assert_eq!(s.sh("cat patches/*.patch | grep -c '^-[0-9]'"), "1");
    }
}

#[test]
fn only_the_top_attributes_file_defines_macros() {
    let s = Sandbox::new(&[
        (".gitattributes", "[attr]top eol=crlf\n"),
        ("d/.gitattributes", "[attr]inner eol=crlf\na top\nb inner\n"),
        ("d/a", "a\n"),
        ("d/b", "b\n"),
    ]);

    s.ok("apply");
    assert_eq!([s.tree("d/a"), s.tree("d/b")], ["a\r\n", "b\n"]);
}

/// The text of a `.gitattributes`.
fn any_attributes() -> impl Strategy<Value = String> {
    #[rustfmt::skip]
    const PATTERNS: [&str; 14] = [
        "*", "*.bat", "/r.bat", "s/*", "s/", "**/r.*", "\"q\\101\"", "\"a b\"", "a[[:space:]]b",
        "[[:lower:]][[:upper:]]", "!r.bat", "[attr]dos", "[attr]script", "[attr]binary",
    ];
    #[rustfmt::skip]
    const WORDS: [&str; 16] = [
        "eol=crlf", "eol=crlf", "eol=crlf", "eol=lf", "!eol", "text", "-text", "text=auto",
        "text=odd", "-crlf", "dos", "-dos", "script", "binary", "-binary", "in/valid",
    ];
    let line = (select(&PATTERNS[..]), vec(select(&WORDS[..]), 1..3));
    let line = line.prop_map(|(pattern, words)| format!("{pattern} {}\n", words.join(" ")));
    let start = select(
        &[
            "",
            "\u{feff}# A comment.\n",
            "[attr]dos text eol=crlf\n[attr]script dos\n",
        ][..],
    );
    (start, vec(line, 1..7)).prop_map(|(start, lines)| start.to_owned() + &lines.concat())
}

#[test]
fn any_attributes_give_the_line_ends_of_a_clone() {
    let s = project();
    for (folder, name) in ["", "s/", "s/t/"]
        .iter()
        .cartesian_product(["r.bat", "qA", "a b"])
    {
        s.write(&format!("../up/{folder}{name}"), "a\nb\n");
    }
    s.write("../up/s/odd.bat", "\x01\x02\n");
    let mut runner = TestRunner::deterministic();
    let mut rounds_with_crlf = 0;

    for _ in 0..40 {
        let rules = vec(any_attributes(), 2)
            .new_tree(&mut runner)
            .unwrap()
            .current();
        let files = [
            (".gitattributes", &*rules[0]),
            ("s/.gitattributes", &*rules[1]),
        ];
        s.commit("Change the rules", &files);

        s.sh("rm -rf .fixstack fixstack.* ../clone
            git clone -q ../up ../clone
            fixstack init --git ../up
            fixstack apply");

        let tree = s.snapshot(".fixstack/tree");
        assert_eq!(tree, s.snapshot("../clone"), "{rules:?}");
        rounds_with_crlf += usize::from(tree.values().any(|file| file.contains("\\r")));
    }
    assert!(rounds_with_crlf > 10);
}
