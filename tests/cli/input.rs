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
    let big: String = (0..3000).map(|number| format!("\0{number}")).collect();
    let s = Sandbox::new(&[
        ("a", &lines(&[])),
        ("sp ace/é", "1\n2"),
        ("gone", "x\n"),
        ("old", &lines(&[(1, "old")])),
        ("big", &big),
    ]);
    s.sh("cp -R ../up ../a; rm -rf ../a/.git; cd ../up; git rm -q gone; git mv old renamed; echo more >> renamed");
    s.commit(
        "One",
        &[
            ("a", &lines(&[(2, "two"), (29, "a\nb")])),
            ("sp ace/é", "1\n3"),
            ("new/file", "n\n"),
        ],
    );
    s.sh("cp -R ../up ../b; rm -rf ../b/.git");
    s.commit(
        "Two",
        &[
            ("big", &(big + "!")),
            ("copy", &lines(&[(2, "two"), (29, "a\nb"), (30, "c")])),
        ],
    );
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

fn rendered() -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.write("patches/new", "one\ntwo\n");
    s.diff_fix(
        1,
        "a",
        &lines(&[]),
        &lines(&[(5, "five")]),
        "untested: x\nupstream: {status: backport, commit: 12345678}\n",
    );
    s.record(
        2,
        &format!("patch: [{{file: new, copy: patches/new}}]\n{UNTESTED}"),
    );
    s.ok("verify");
    s
}

#[test]
fn files_as_people_save_them_mean_the_same() {
    let s = rendered();
    let utf16 = |text: String| {
        format!("\u{feff}{}", text.replace('\n', "\r\n"))
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<u8>>()
    };
    s.write(
        "fixes/0001-f.yml",
        utf16(s.read("fixes/0001-f.yaml").replace("backport", "Backport")),
    );
    s.write(
        "fixstack.yaml",
        format!("\u{feff}{}", s.read("fixstack.yaml")),
    );
    s.sh(
        "cd fixes; mv 0001-f.yaml 0001-f.yaml~; touch .0002-f.yaml.swp '#0002-f.yaml#' ._0002-f.yaml 0002-f.yaml.orig",
    );
    s.ok("check");
}

#[test]
fn a_checkout_with_autocrlf_passes_check_and_gives_the_same_tree() {
    let s = rendered();
    s.sh("git init -q; git add -A; git commit -qm all; git clone -q -c core.autocrlf=true . ../clone");
    assert!(s.read("../clone/patches/new").contains('\r'));
    s.sh("cd ../clone; fixstack check; fixstack verify --locked; test -z \"$(git status --porcelain)\"");
    assert_eq!(
        s.snapshot("../clone/.fixstack/tree"),
        s.snapshot(".fixstack/tree")
    );
}

#[test]
fn bad_input_names_its_place_and_cause() {
    let s = rendered();
    let bomb: String = (1..12)
        .map(|level| {
            format!(
                "x{level}: &a{level} [{}]\n",
                vec![format!("*a{}", level - 1); 9].join(",")
            )
        })
        .collect();
    for (file, old, new, message) in [
        (
            "fixes/0002-f.yaml",
            "rationale",
            "rational",
            "unknown key `rational`\n  --> fixes/0002-f.yaml:3:1\n  help: did you mean `rationale`?",
        ),
        (
            "fixes/0002-f.yaml",
            "untested: x",
            "untested: x\ntitle: again",
            "duplicate key `title`\n  --> fixes/0002-f.yaml:6:1",
        ),
        (
            "fixes/0002-f.yaml",
            "candidate",
            "local",
            "needs a `reason`\n  --> fixes/0002-f.yaml:6:1",
        ),
        (
            "fixes/0002-f.yaml",
            "file: new",
            "file: ../new",
            "leads outside the tree",
        ),
        (
            "fixes/0002-f.yaml",
            "untested: x",
            &format!("untested: {}", "[".repeat(100_000)),
            "nests deeper than the limit",
        ),
        (
            "fixes/0002-f.yaml",
            "untested: x",
            &format!("x0: &a0 [words]\n{bomb}"),
            "with its aliases written out",
        ),
        (
            "fixes/0002-f.yaml",
            "untested: x",
            &format!("untested: {}", "x".repeat(5 << 20)),
            "larger than the limit of 4 MiB",
        ),
        (
            "fixes/0002-f.yaml",
            "untested: x",
            "tests: [{name: t, absent: '(x{999}){999}'}]",
            "cannot be used",
        ),
        (
            "fixstack.yaml",
            "name: test",
            "name: test\nupstreams: {source: {}, source: {}}",
            "duplicate key `source`",
        ),
        (
            "fixstack.yaml",
            "format: 1",
            "format: 2\nnovelty: x",
            "upgrade fixstack",
        ),
        (
            "fixstack.yaml",
            "git: ../up",
            "git: --upload-pack=x",
            "neither a revision nor a location",
        ),
    ] {
        let original = s.read(file);
        s.replace(file, old, new);
        let output = s
            .command("sh")
            .args([
                "-c",
                "ulimit -t 20; ulimit -v 1000000 2>/dev/null; exec fixstack apply",
            ])
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(2) && stderr.contains(message),
            "{message}\n{stderr}"
        );
        s.write(file, original);
    }
    s.replace("fixes/0002-f.yaml", "Fix 2", "Fix #13");
    s.ok("list").says("`#13` is read as a comment");
}

/// Never change this project: it stands for what users have stored.
#[test]
fn the_frozen_project_of_format_1_opens_whole() {
    let s = Sandbox::empty();
    s.sh(&format!("cp -R '{REPOSITORY}/tests/data/format-1/.' .; git init -q --bare -b main ../up; git -C ../up fast-import --quiet < upstream.stream"));
    let before = s.snapshot("");
    let run = s.ok("verify --locked --features gpu --prove");
    assert_eq!(run.each("proof"), "proven proven not-run");
    assert_eq!(
        run.json["tree"]["digest"]
            .as_str()
            .map(|digest| s.read("fixstack.lock").contains(digest)),
        Some(true)
    );
    assert!(
        s.read("LOCAL_FIXES.md")
            .contains("proven at source level; 1 of 1 passed")
    );
    s.ok("check");
    assert!(
        before
            .iter()
            .all(|(file, content)| file == "LOCAL_FIXES.md" || s.snapshot("")[file] == *content)
    );
}
