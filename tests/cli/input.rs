//! Reading what people and other tools write: patches, records and manifests, sound or not.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::*;

/// The folders of `patch-forms` whose patch is refused, each with its exit code and cause.
const REFUSED_FORMS: &[(&str, i32, &str)] = &[
    ("already-in-base", 1, "hunk 1 is already in kiln.ini"),
    ("append-already-present", 1, "already in glazes.txt"),
    ("binary-without-data", 2, "holds none of its bytes"),
    ("context-twice-after-drift", 1, "in several places"),
    ("deleted-file-has-changed", 1, "more than the patch expects"),
    ("hunk-count-too-small", 2, "more lines than its `@@` header"),
    ("needs-fuzz", 1, "hunk 1 matches nowhere in kiln.c"),
    ("one-hunk-already-applied", 1, "hunk 2 is already in"),
];

fn patch_forms() -> PathBuf {
    Path::new(REPOSITORY).join("tests/data/patch-forms")
}

/// A project whose tree is the form's base, and whose one fix is the form's patch.
fn with_patch_form(form: &Path) -> Sandbox {
    let s = Sandbox::empty();
    let folder = form.display();
    s.sh(&format!(
        "git init -q ..; cp -R '{folder}/base' '{folder}/fix.patch' ."
    ));
    s.write(
        "fixstack.yaml",
        "format: 1\nname: t\nsource: {path: base}\n",
    );
    s.ok("apply");

    let strip = fs::read_to_string(form.join("strip")).unwrap_or("1".into());
    let strip = strip.trim();
    s.record(1, &format!("patch: fix.patch\nstrip: {strip}\n{UNTESTED}"));
    s
}

#[test]
fn every_sound_patch_form_applies() {
    let (refused, sound): (Vec<PathBuf>, Vec<PathBuf>) = fs::read_dir(patch_forms())
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .partition(|form| form.join("refuse").exists());
    assert_eq!(refused.len(), REFUSED_FORMS.len());
    assert_eq!(sound.len(), 19);

    for form in sound {
        let s = with_patch_form(&form);

        let run = s.run("apply");

        assert_eq!(run.code, 0, "{form:?}: {}", run.stderr);
        let expected = snapshot(&form.join("expected"));
        assert_eq!(s.snapshot(".fixstack/tree"), expected, "{form:?}");
    }
}

#[test]
fn every_unsound_patch_form_is_refused_and_leaves_the_tree_alone() {
    for (name, code, cause) in REFUSED_FORMS {
        let s = with_patch_form(&patch_forms().join(name));

        s.exits(*code, "apply").says(cause);

        assert_eq!(s.snapshot(".fixstack/tree"), s.snapshot("base"), "{name}");
    }
}

#[test]
fn what_git_and_diff_write_is_read() {
    let binary: String = (0..3000).map(|number| format!("\0{number}")).collect();
    let s = Sandbox::new(&[
        ("a", &lines(&[])),
        ("sp ace/é", "1\n2"),
        ("gone", "x\n"),
        ("old", &lines(&[(1, "old")])),
        ("big", &binary),
    ]);
    s.sh("cp -R ../up ../a; rm -rf ../a/.git");

    // The first commit has what `diff` can express too. The folder `b` holds its result.
    s.sh("cd ../up; git rm -q gone; git mv old renamed; echo more >> renamed");
    let a = lines(&[(2, "two"), (29, "a\nb")]);
    let files = [("a", &*a), ("sp ace/é", "1\n3"), ("new/file", "n\n")];
    s.commit("One", &files);
    s.sh("cp -R ../up ../b; rm -rf ../b/.git");

    // The second has what only git can: a binary change, and a copy.
    let copy = lines(&[(2, "two"), (29, "a\nb"), (30, "c")]);
    s.commit("Two", &[("big", &(binary + "!")), ("copy", &copy)]);

    s.record(1, &format!("patch: p\n{UNTESTED}"));
    for (writer, result) in [
        ("diff -ruN a b", "../b"),
        ("diff -rcN a b", "../b"),
        ("git -C up diff -U0 HEAD~2 HEAD~", "../b"),
        ("git -C up diff --binary -C -C HEAD~2", "../up"),
        ("git -C up format-patch --stdout -2", "../up"),
        ("git -C up format-patch --stdout --attach -2", "../up"),
    ] {
        s.sh(&format!("cd ..; {writer} > project/p || true"));
        assert_eq!(s.run("apply").stderr, "", "{writer}");
        assert_eq!(s.snapshot(".fixstack/tree"), s.snapshot(result), "{writer}");
    }
}

/// A project with a diff and a copied file, and with its lock and page written.
fn rendered() -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    // Without quotes, YAML reads this commit as a number.
    let backport = "untested: x\nupstream: {status: backport, commit: 12345678}\n";
    s.line_fix(1, "a", 5, "five", backport);
    s.write("patches/new", "one\ntwo\n");
    s.copy_fix(2, "new", "patches/new", UNTESTED);
    s.ok("verify");
    s
}

fn with_byte_order_mark(text: &str) -> String {
    format!("\u{feff}{text}")
}

fn as_utf16_with_crlf(text: &str) -> Vec<u8> {
    let text = with_byte_order_mark(&text.replace('\n', "\r\n"));
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn files_as_people_save_them_mean_the_same() {
    let s = rendered();

    let record = s.read("fixes/0001-f.yaml").replace("backport", "Backport");
    s.write("fixes/0001-f.yml", as_utf16_with_crlf(&record));
    let manifest = s.read("fixstack.yaml");
    s.write("fixstack.yaml", with_byte_order_mark(&manifest));
    s.sh("cd fixes
        mv 0001-f.yaml 0001-f.yaml~
        touch .0002-f.yaml.swp '#0002-f.yaml#' ._0002-f.yaml 0002-f.yaml.orig");

    s.ok("check");
}

#[test]
fn a_checkout_with_autocrlf_passes_check_and_gives_the_same_tree() {
    let s = rendered();
    s.sh("git init -q
        git add -A
        git commit -qm all
        git clone -q -c core.autocrlf=true . ../clone");
    assert_contains(&s.read("../clone/patches/new"), "\r");

    s.sh("cd ../clone; fixstack check; fixstack verify --locked");

    assert_eq!(s.sh("git -C ../clone status --porcelain"), "");
    let cloned_tree = s.snapshot("../clone/.fixstack/tree");
    assert_eq!(cloned_tree, s.snapshot(".fixstack/tree"));
}

/// Asserts that `apply` refuses a file once `old` in it is `new`, in bounded time and memory.
#[track_caller]
fn assert_invalid(s: &Sandbox, file: &str, old: &str, new: &str, message: &str) {
    let original = s.read(file);
    s.replace(file, old, new);

    let script = "ulimit -t 20; ulimit -v 1000000 2>/dev/null; exec fixstack apply";
    let output = s.command("sh").args(["-c", script]).output().unwrap();

    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2), "{message}\n{stderr}");
    assert_contains(&stderr, message);
    s.write(file, original);
}

#[test]
fn a_bad_record_names_its_place_and_cause() {
    let s = rendered();
    let refuses = |old, new, message| assert_invalid(&s, "fixes/0002-f.yaml", old, new, message);

    refuses(
        "rationale",
        "rational",
        "unknown key `rational`\n  --> fixes/0002-f.yaml:3:1\n  help: did you mean `rationale`?",
    );
    refuses(
        "untested: x",
        "untested: x\ntitle: again",
        "duplicate key `title`\n  --> fixes/0002-f.yaml:6:1",
    );
    refuses(
        "candidate",
        "local",
        "needs a `reason`\n  --> fixes/0002-f.yaml:6:1",
    );
    refuses("file: new", "file: ../new", "leads outside the tree");

    s.replace("fixes/0002-f.yaml", "Fix 2", "Fix #13");
    s.ok("list").says("`#13` is read as a comment");
}

/// Twelve lines of YAML, each of which holds the one before it nine times.
fn alias_bomb() -> String {
    let mut yaml = "x0: &a0 [words]\n".to_owned();
    for level in 1..12 {
        let aliases = vec![format!("*a{}", level - 1); 9].join(",");
        yaml += &format!("x{level}: &a{level} [{aliases}]\n");
    }
    yaml
}

#[test]
fn a_record_cannot_take_unbounded_time_or_memory() {
    let s = rendered();
    let deep = format!("untested: {}", "[".repeat(100_000));
    let long = format!("untested: {}", "x".repeat(5 << 20));
    let huge_pattern = "tests: [{name: t, absent: '(x{999}){999}'}]";

    for (yaml, message) in [
        (deep.as_str(), "nests deeper than the limit"),
        (&alias_bomb(), "with its aliases written out"),
        (&long, "larger than the limit of 4 MiB"),
        (huge_pattern, "cannot be used"),
    ] {
        assert_invalid(&s, "fixes/0002-f.yaml", "untested: x", yaml, message);
    }
}

#[test]
fn a_bad_manifest_names_its_cause() {
    let s = rendered();
    let refuses = |old, new, message| assert_invalid(&s, "fixstack.yaml", old, new, message);

    refuses(
        "name: test",
        "name: test\nupstreams: {source: {}, source: {}}",
        "duplicate key `source`",
    );
    refuses("format: 1", "format: 2\nnovelty: x", "upgrade fixstack");
    refuses(
        "git: ../up",
        "git: --upload-pack=x",
        "neither a revision nor a location",
    );
}

/// Never change this project: it stands for what users have stored.
#[test]
fn the_frozen_project_of_format_1_opens_whole() {
    let s = Sandbox::empty();
    s.sh(&format!(
        "cp -R '{REPOSITORY}/tests/data/format-1/.' .
        git init -q --bare -b main ../up
        git -C ../up fast-import --quiet < upstream.stream"
    ));
    let mut stored = s.snapshot("");
    stored.remove("LOCAL_FIXES.md");

    let run = s.ok("verify --locked --features gpu --prove");

    assert_eq!(run.each("proof"), "proven proven not-run");
    let digest = run.json["tree"]["digest"].as_str().unwrap();
    assert_contains(&s.read("fixstack.lock"), digest);
    let page = s.read("LOCAL_FIXES.md");
    assert_contains(&page, "proven at source level; 1 of 1 passed");
    s.ok("check");

    let now = s.snapshot("");
    for (file, content) in stored {
        assert_eq!(now[&file], content, "{file}");
    }
}
