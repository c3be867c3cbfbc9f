//! Exported mails as `git am` and `patch` read them, and headers as Yocto and Debian do.

use serde_json::json;

use crate::support::*;

/// Writes a record with any text at all, which changes line `id` of the file `a`.
fn fix(s: &Sandbox, id: u32, title: &str, rationale: &str, upstream: &str) {
    let patch = format!("--- a/a\n+++ b/a\n@@ -{id} +{id} @@\n-{id}\n+x\n");
    s.write(&format!("patches/{id}.patch"), patch);
    s.write(
        &format!("fixes/{id:04}-f.yaml"),
        format!(
            "title: {}\nrationale: {}\npatch: patches/{id}.patch\nuntested: x\n\
             author: 'Zoë Ö <z@example.org>'\nupstream: {{{upstream}}}\n",
            json!(title),
            json!(rationale)
        ),
    );
}

/// Rationales, each with the message that its commit gets.
const MESSAGES: &[(&str, &str)] = &[
    (
        "See:\n\nFrom 0123456789012345678901234567890123456789 Mon Sep 17 00:00:00 2001\nFrom: A",
        "See:\n\n> From 0123456789012345678901234567890123456789 Mon Sep 17 00:00:00 2001\nFrom: A",
    ),
    (
        "From a@b Thu Jan  1 10:00:00 2026\nFrom now on, no.",
        "> From a@b Thu Jan  1 10:00:00 2026\nFrom now on, no.",
    ),
    ("subject: other\n\nText.", "> subject: other\n\nText."),
    ("[PATCH] other", "> [PATCH] other"),
    (
        "A\n---\ndiff -u a b\nIndex: a\n1c1\n< a\n---\n> b",
        "A\n> ---\n> diff -u a b\n> Index: a\n> 1c1\n< a\n> ---\n> b",
    ),
    (
        "Above.\n-- >8 --\n------8<------\nif n >8, below.",
        "Above.\n-- > 8 --\n> ------8 <------\nif n >8, below.",
    ),
    ("A\r---\r\n#include <ü>\0", "A\n> ---\n#include <ü>\u{fffd}"),
];

#[test]
fn no_rationale_splits_a_mail_or_loses_its_words() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    for (id, (rationale, _)) in (1..).zip(MESSAGES) {
        fix(&s, id, "Title", rationale, "status: candidate");
    }
    s.ok("apply");
    s.ok("export --format git --out ../git");
    s.ok("export --format quilt --out ../quilt");

    s.sh("cp -R ../up ../plain; cd ../plain
        for name in $(cat ../quilt/series); do patch -s -p1 --batch < ../quilt/$name; done
        cd ../up; git -c mailinfo.scissors=true am -q ../git/*.patch");

    assert_eq!(s.read("../up/a"), s.tree("a"));
    assert_eq!(s.read("../plain/a"), s.tree("a"));
    for (back, (_, message)) in MESSAGES.iter().rev().enumerate() {
        assert_eq!(
            s.sh(&format!(
                "git -C ../up log -1 --format='%an%n%B' HEAD~{back}"
            )),
            format!("Zoë Ö\nTitle\n\n{message}\n\nUpstream-Status: Pending")
        );
    }
}

#[test]
fn the_command_in_pr_md_keeps_every_title_and_every_cr() {
    for (title, command) in [
        ("Fix [the] scale", "git am"),
        (
            "Größe der =?Matrix?= prüfen, 日本語のタイトルもそのまま",
            "git am",
        ),
        ("[ROCm] Fix the scale", "git am -k"),
        ("[PATCH v2] [größer] als", "git am -k"),
        ("RE: the scale", "git am -k"),
        ("::max is no macro", "git am -k"),
    ] {
        let s = Sandbox::new(&[("a", "1\r\n2\r\n")]);
        s.diff_fix(1, "a", "1\r\n2\r\n", "1\r\nx\r\n", UNTESTED);
        s.replace("fixes/0001-f.yaml", "Fix 1", &json!(title).to_string());

        s.ok("export --out ../out");
        let series = s.ok("export --format git --out ../series");

        assert_contains(
            &s.read("../out/0001-f/pr.md"),
            &format!("with `{command}`,"),
        );
        let advised = series.json["export"]["apply_command"].as_str();
        assert_eq!(advised.unwrap_or("git am"), command);
        for folder in ["out/0001-f", "series"] {
            s.sh(&format!("cd ../up; {command} -q ../{folder}/*.patch"));
            assert_eq!(s.sh("git -C ../up log -1 --format=%s"), title);
            assert_eq!(s.read("../up/a"), "1\r\nx\r\n");
            s.sh("git -C ../up reset -q --hard HEAD~");
        }
    }
}

#[test]
fn every_status_is_written_for_yocto_and_debian_and_read_back() {
    let statuses = [
        ("status: candidate", "Pending\nForwarded: no"),
        ("status: unknown", "Pending [not yet decided]"),
        (
            "status: local, reason: ours",
            "Inappropriate [ours]\nForwarded: not-needed",
        ),
        (
            "status: rejected, reason: slow",
            "Denied [slow]\nForwarded: yes",
        ),
        (
            "status: submitted, url: https://e.org/1",
            "Submitted [https://e.org/1]\nForwarded: https://e.org/1",
        ),
        (
            "status: merged, url: https://e.org/2",
            "Backport [https://e.org/2]\nApplied-Upstream: https://e.org/2",
        ),
        (
            "status: backport, commit: 0123abcd",
            "Backport [0123abcd]\nOrigin: backport, commit:0123abcd",
        ),
    ];
    let rationale = "Why.\nDate: tomorrow\n#12 says\nUpstream-Status: Denied";
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    for (id, (upstream, _)) in (1..).zip(statuses) {
        fix(&s, id, "[tag] Title", rationale, upstream);
    }

    s.ok("export --format quilt --out ../quilt");
    s.sh("rm -r fixes patches fixstack.lock");
    s.ok("import quilt ../quilt");

    for (id, (upstream, fields)) in (1..).zip(statuses) {
        let patch = s.read(&format!("../quilt/{id:04}-f.patch"));
        assert_contains(&patch, &format!("\n\nUpstream-Status: {fields}\n---\n"));

        let record = record(&s, &format!("{id:04}-f"));
        let written: serde_yaml::Value = serde_yaml::from_str(&format!("{{{upstream}}}")).unwrap();
        assert_eq!(record["upstream"], written);
        assert_eq!(record["title"], "[tag] Title");
        assert_eq!(
            record["rationale"],
            *rationale.replace("Upstream", "> Upstream")
        );
    }
}

fn record(s: &Sandbox, stem: &str) -> serde_yaml::Value {
    serde_yaml::from_str(&s.read(&format!("fixes/{stem}.yaml"))).unwrap()
}

#[test]
fn headers_are_read_as_dep3_defines_them() {
    let headers = [
        ("Description: T\nBug: https://e.org/4", "submitted", "T"),
        (
            "Description: T\nBug: https://e.org/4\nForwarded: No.",
            "candidate",
            "T",
        ),
        (
            "Description: T\nBug-Debian: https://e.org/4",
            "unknown",
            "T",
        ),
        ("Description: T\nForwarded: not needed", "local", "T"),
        (
            "Description: T\nUpstream-Status: Accepted [https://e.org/4]",
            "merged",
            "T",
        ),
        (
            "Description: T\nUpstream-Status: Inappropriate: ours",
            "local",
            "T",
        ),
        (
            "# Description: T\n#  More.\n# Forwarded: no",
            "candidate",
            "T\nMore.",
        ),
        ("# T\n#\n# More.", "unknown", "T\n\nMore."),
        ("Author: A\n\n# DP: T", "unknown", "T"),
        (
            "Subject: T\n\n#include <a>\n# of bugs\nBug: 12",
            "unknown",
            "#include <a>\n# of bugs\nBug: 12",
        ),
        (
            "#include <a> is missing",
            "unknown",
            "#include <a> is missing",
        ),
    ];
    let s = Sandbox::new(&[("a", "1\n")]);
    let mut series = String::new();
    for (id, (header, ..)) in (1..).zip(headers) {
        let diff = format!("--- /dev/null\n+++ b/{id}\n@@ -0,0 +1 @@\n+x\n");
        s.write(&format!("../q/p{id}.patch"), format!("{header}\n{diff}"));
        series += &format!("p{id}.patch\n");
    }
    s.write("../q/series", series);

    s.ok("import quilt ../q");

    for (id, (header, status, rationale)) in (1..).zip(headers) {
        let record = record(&s, &format!("{id:04}-p{id}"));
        assert_eq!(record["upstream"]["status"], status, "{header}");
        assert_eq!(record["rationale"], rationale, "{header}");
    }
}
