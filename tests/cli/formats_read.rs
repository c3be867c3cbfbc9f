//! Series, patches and records as other tools, languages and time zones leave them.

use crate::support::*;

const CHANGE: &str = "diff -ruN old/a new/a\n--- old/a\n+++ new/a\n@@ -1 +1 @@\n-1\n+2\n";

#[test]
fn a_series_may_end_its_lines_in_cr_and_name_a_patch_in_another_folder() {
    let s = Sandbox::new(&[("a", "1\n")]);
    s.write("../q/common/0007-one.patch", CHANGE);
    s.write(
        "../q/stable/two.patch",
        "--- a\n+++ a\n@@ -1 +1 @@\n-2\n+3\n",
    );
    s.write(
        "../q/stable/series",
        "# ours\r../common/0007-one.patch\r./two.patch -p0\r",
    );

    s.ok("import quilt ../q/stable");
    s.ok("apply");

    assert_eq!(s.tree("a"), "3\n");
    assert_contains(
        &s.read("fixes/0001-one.yaml"),
        "quilt:../common/0007-one.patch@",
    );
    assert_contains(&s.read("fixes/0002-two.yaml"), "quilt:two.patch@");

    s.write("../q/stable/series", "# nothing\n");
    s.ok("import quilt ../q/stable")
        .says("the series names no patch");
}

#[test]
fn a_binary_file_is_refused_by_name_in_any_language() {
    let s = Sandbox::new(&[("a", "1\n")]);
    s.record(1, &format!("patch: p\n{UNTESTED}"));

    for line in [
        "Binärdateien old/img/a b.png und new/img/a b.png sind verschieden.",
        "Les fichiers binaires old/img/a b.png et new/img/a b.png sont différents",
        "バイナリーファイル old/img/a b.png とnew/img/a b.png は異なります",
        "Двоичные файлы old/img/a b.png и new/img/a b.png различаются",
        "old/img/a b.png ve new/img/a b.png ikili dosyaları farklı",
        "Files old/img/a b.png and new/img/a b.png differ",
    ] {
        for patch in [format!("{line}\n{CHANGE}"), format!("{CHANGE}{line}\n")] {
            s.write("p", patch);
            s.exits(2, "apply").says("the diff names img/a b.png here");
        }
    }

    for line in ["Nur in new/img: a.png.", "只在 new：a.png"] {
        s.write("p", format!("{CHANGE}{line}\n"));
        s.exits(2, "apply").says("a file that only one side has");
    }

    for header in [
        "Compare old/a with new/a.\n",
        "Common subdirectories: old/d and new/d",
    ] {
        s.write("p", format!("{header}\n{CHANGE}"));
        assert_eq!(s.ok("apply").stderr, "");
    }

    s.sh(
        "mkdir ../old ../new; cd ..; echo 1 > old/a; printf '\\0' > old/b
        echo 2 > new/a; printf '\\0x' > new/b
        git diff --no-index --binary old new > project/p || true",
    );
    s.replace("fixes/0001-f.yaml", "patch: p", "patch: p\nstrip: 2");
    s.replace(
        "fixstack.yaml",
        &s.sh("git -C ../up rev-parse HEAD"),
        &s.commit("B", &[("b", "\0")]),
    );
    s.sh("rm fixstack.lock; fixstack apply");
    assert_eq!(s.tree("b"), "\0x");
}

#[test]
fn diff_n_creates_and_deletes_in_any_time_zone() {
    let s = Sandbox::new(&[("gone", "1\n")]);
    s.record(1, &format!("patch: p\n{UNTESTED}"));
    let patch = |date: &str| {
        let now = "2026-01-01 10:00:00 +0000";
        format!(
            "--- a/gone\t{now}\n+++ b/gone\t{date}\n@@ -1 +0,0 @@\n-1\n\
             --- a/made\t{date}\n+++ b/made\t{now}\n@@ -0,0 +1 @@\n+2\n"
        )
    };

    for epoch in [
        "1970-01-01 05:30:00.000000000 +0530",
        "1969-12-31 16:00:00 -0800",
        "1969-12-31 23:15:30.000000000 -0044",
        "1970-01-01 01:00:00",
        "1969-12-31 19:00:00.000000000",
        "1970-01-01 05:30:00 +05:30",
        "Thu Jan 01 01:00:00 1970",
        "Wed Dec 31 16:00:00 1969",
    ] {
        s.write("p", patch(epoch));
        s.ok("apply");
        assert_eq!(s.files(".fixstack/tree"), ["made"], "{epoch}");
    }

    // Nix gives this time to files that exist.
    s.write("p", patch("1970-01-01 00:00:01.000000000 +0000"));
    s.ok("apply");
    assert_eq!(s.tree("gone"), "");
}

#[test]
fn a_record_in_a_subfolder_is_warned_of_until_it_is_moved() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.line_fix(1, "a", 5, "five", UNTESTED);
    s.sh("mkdir fixes/gpu; mv fixes/0001-f.yaml fixes/gpu; touch fixes/gpu/data.yaml");

    s.ok("render");
    for command in ["apply", "apply", "check"] {
        let run = s.ok(command);
        assert_eq!(items(&run.json["warnings"]).len(), 1);
        run.says("--> fixes/gpu/0001-f.yaml")
            .says("move it to fixes/0001-f.yaml");
    }

    s.sh("mv fixes/gpu/0001-f.yaml fixes/0001-f.yaml");
    assert_eq!(s.ok("apply").stderr, "");
    assert_eq!(s.tree("a"), lines(&[(5, "five")]));
}

#[test]
fn a_translated_only_in_is_refused_above_the_first_file_and_prose_is_not() {
    let s = Sandbox::new(&[("a", "1\n")]);
    s.record(1, &format!("patch: p\n{UNTESTED}"));

    for notices in [
        "Nur in new: A.c.",
        "Seulement dans old/sub: A.c\nSeulement dans new: B.c",
        "Только в new: A.c",
        "new/sub のみに存在: A.c",
        "只在 new 存在：A.c",
        "Само в „new“: A.c",
        "Yalnızca new'da: A.c",
    ] {
        for patch in [
            format!("{notices}\n{CHANGE}"),
            format!("Subject: T\n\nWhy.\n{notices}\n{CHANGE}"),
            format!("{CHANGE}{notices}\n"),
        ] {
            s.write("p", patch);
            s.exits(2, "apply").says("a file that only one side has");
        }
    }

    for prose in [
        "Changes in new: a faster loop",
        "Subject: new: a faster loop",
        "Исправлено в new/a: цикл",
        "Nur in newlib: ein Fehler",
        "Nur in new: so stand es da.\nDas ist behoben.",
    ] {
        s.write("p", format!("{prose}\n{CHANGE}"));
        assert_eq!(s.ok("apply").stderr, "", "{prose}");
    }
}
