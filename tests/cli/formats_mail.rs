//! Exported mails as `git am` and `patch` read them, and headers as Yocto and Debian do.

use serde_json::json;

use crate::support::*;

/// A record's `upstream`, without what an import adds to a header's fields.
fn status_of(record: &serde_yaml::Value) -> serde_yaml::Value {
    let mut upstream = record["upstream"].clone();
    upstream.as_mapping_mut().unwrap().remove("seen");
    upstream
}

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
            "status: rejected, reason: 'a[i is slow', url: https://e.org/5",
            "Denied [a[i is slow]\nForwarded: https://e.org/5",
        ),
        (
            "status: submitted, url: 'https://e.org/#/c/12,3/a_(b)?x[]'",
            "Submitted [https://e.org/#/c/12,3/a_(b)?x[]]\n\
             Forwarded: https://e.org/#/c/12,3/a_(b)?x[]",
        ),
        (
            "status: backport, url: https://e.org/1234567, commit: 0123abcd",
            "Backport [https://e.org/1234567, commit 0123abcd]\n\
             Origin: backport, https://e.org/1234567",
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
        assert_eq!(status_of(&record), written);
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

/// Headers below the text `Why.`, each with its status and what is left for the rationale.
const STATUS_HEADERS: &[(&str, &str, &str)] = &[
    (
        "Forwarded: no\nApplied-Upstream: no",
        "status: candidate",
        "",
    ),
    ("Applied-Upstream: Not yet.", "status: unknown", ""),
    (
        "Forwarded: https://e.org/1\nApplied-Upstream: n/a",
        "status: submitted, url: https://e.org/1",
        "",
    ),
    (
        "Upstream-Status: Backport [0123abcd]\nApplied-Upstream: no",
        "status: backport, commit: 0123abcd",
        "",
    ),
    (
        "Applied-Upstream: 1.2, https://e.org/a,b.",
        "status: merged, url: 'https://e.org/a,b'",
        "",
    ),
    (
        "Forwarded: yes (https://e.org/1,https://e.org/2)",
        "status: submitted, url: https://e.org/1",
        "",
    ),
    (
        "Upstream-Status: Submitted\n[https://e.org/1]\nCVE: 1",
        "status: submitted, url: https://e.org/1",
        "CVE: 1",
    ),
    (
        "Upstream-Status: Submitted\nhttps://e.org/1",
        "status: submitted, url: https://e.org/1",
        "",
    ),
    (
        "Upstream-Status:\nInappropriate [only\nours]",
        "status: local, reason: only ours",
        "",
    ),
    (
        "Upstream-Status: Denied\n[too slow]",
        "status: rejected, reason: too slow",
        "",
    ),
    (
        "Upstream-Status: Pending\n[AB: refreshed]",
        "status: candidate",
        "[AB: refreshed]",
    ),
    (
        "Upstream-Status: Backport [from https://e.org/x_20200101.tar\n\
         Upstream commit https://e.org/commit/0123abcd]",
        "status: backport, url: https://e.org/x_20200101.tar, commit: 0123abcd",
        "",
    ),
    (
        "Upstream-Status: Submitted [https://e.org/1\nSigned-off-by: A [x]",
        "status: submitted, url: https://e.org/1",
        "Signed-off-by: A [x]",
    ),
];

#[test]
fn a_status_is_read_whole_however_it_is_wrapped_or_denied() {
    let s = Sandbox::new(&[("a", "1\n")]);
    for (id, (header, ..)) in (1..).zip(STATUS_HEADERS) {
        let diff = format!("--- /dev/null\n+++ b/{id}\n@@ -0,0 +1 @@\n+x\n");
        let patch = format!("Subject: T\n\nWhy.\n{header}\n{diff}");
        s.write(&format!("../q/p{id}.patch"), patch);
    }
    let names = (1..=STATUS_HEADERS.len()).map(|id| format!("p{id}.patch\n"));
    s.write("../q/series", names.collect::<String>());

    s.ok("import quilt ../q");

    for (id, (header, status, rest)) in (1..).zip(STATUS_HEADERS) {
        let record = record(&s, &format!("{id:04}-p{id}"));
        let status: serde_yaml::Value = serde_yaml::from_str(&format!("{{{status}}}")).unwrap();
        assert_eq!(status_of(&record), status, "{header}");
        assert_eq!(
            record["rationale"],
            format!("Why.\n{rest}").trim(),
            "{header}"
        );
    }
}

#[test]
fn a_picked_commit_gives_its_wrapped_status_and_says_its_title_once() {
    let s = Sandbox::new(&[("a", "1\n")]);
    let commit = s.commit(
        "Count on\n\nUpstream-Status: Backport\n[https://e.org/1]",
        &[("a", "2\n")],
    );
    s.ok(&format!("pick {commit}"));

    s.ok("export --format git --out ../git");

    assert_eq!(record(&s, "0001-count-on")["rationale"], "Count on");
    assert_contains(&s.read("LOCAL_FIXES.md"), "\n1. **Count on.** Backported");
    assert_contains(
        &s.read("../git/0001-count-on.patch"),
        "8bit\n\nUpstream-Status: Backport",
    );
}

#[test]
fn lines_that_look_like_fields_stay_in_the_rationale() {
    let rationale = "Description: is cut.\nAuthor: is empty,\n  and more.\n\
        Last-Update: 2020-01-01\n\
        Content-Type: is wrong\nMessage-Id: too\nPatch-Name: has spaces\nBug: see https://e.org/1";
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    fix(
        &s,
        1,
        "T",
        rationale,
        "status: rejected, reason: slow, url: https://e.org/5",
    );

    s.ok("export --format quilt --out ../quilt");
    s.ok("export --format git --out ../git");
    s.write("../git/series", "0001-f.patch\n");

    for folder in ["quilt", "git"] {
        s.sh("rm -r fixes patches fixstack.lock");
        s.ok(&format!("import quilt ../{folder}"));

        let record = record(&s, "0001-f");
        assert_eq!(record["rationale"], rationale);
        assert_eq!(record["author"], "Zoë Ö <z@example.org>");
        assert_eq!(record["upstream"]["url"], "https://e.org/5");
    }
}

#[test]
fn every_author_reaches_the_commit() {
    for (author, signed) in [
        (
            "A B <a@e.org>, C D <c@e.org>",
            "A B <a@e.org> C D <c@e.org>",
        ),
        (
            "a@e.org and Doe, Jo <c@e.org>",
            "a <a@e.org> Doe, Jo <c@e.org>",
        ),
        ("a@e.org (Ann B)", "Ann B <a@e.org>"),
        ("Doe, Jo <c@e.org>", "Doe, Jo <c@e.org>"),
    ] {
        let s = Sandbox::new(&[("a", &lines(&[]))]);
        s.line_fix(1, "a", 5, "x", &format!("author: {author}\n{UNTESTED}"));

        assert_eq!(s.ok("export --out ../out").stderr, "");

        let log = s.sh("cd ../up; git am -q ../out/0001-f/*.patch
            git log -1 --format='%an <%ae> %(trailers:key=Co-authored-by,valueonly)'");
        assert_eq!(log.trim(), signed);
    }
}

#[test]
fn an_address_is_made_up_only_with_a_warning() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.line_fix(1, "a", 5, "x", UNTESTED);
    let export = "unset GIT_AUTHOR_NAME; fixstack export --format git --out ../git 2>&1";

    s.ok("export --format git --out ../git");
    assert_contains(
        &s.read("../git/0001-f.patch"),
        "\nFrom: test <test@example.org>\n",
    );
    assert_contains(
        &s.sh(export),
        "warning: a patch is signed `Unknown author <unknown@example.invalid>`",
    );

    s.append("fixstack.yaml", "author: Ann <a@e.org>\n");
    assert_lacks(&s.sh(export), "warning");

    s.append("fixes/0001-f.yaml", "\nauthor: Bob\n");
    assert_contains(
        &s.sh(export),
        "signed `Bob <unknown@example.invalid>`\n  --> fixes/0001-f.yaml",
    );
}

/// A project with one fix, which these commands make in the tree.
fn captured(commands: &str) -> Sandbox {
    let s = Sandbox::new(&[("a b", "1\n"), ("e f", ""), ("d/x", "1\n")]);
    s.ok("new T");
    s.sh(&format!("cd .fixstack/tree; {commands}"));
    s.ok("capture");
    s.replace("fixes/0001-t.yaml", "TODO: what", "What");
    s
}

#[test]
fn patch_and_git_read_a_name_with_a_space_that_has_no_hunk() {
    let s = captured("chmod +x 'a b'; rm 'e f'; : > 'n f'");

    assert_eq!(s.ok("export --format quilt --out ../q").stderr, "");

    s.sh(
        "cp -R ../up ../plain; patch -d ../plain -s -p1 -f < ../q/0001-t.patch
        git -C ../up am -q ../q/0001-t.patch",
    );
    assert_eq!(s.snapshot("../plain"), s.snapshot(".fixstack/tree"));
    assert_eq!(s.snapshot("../up"), s.snapshot(".fixstack/tree"));
}

#[test]
fn a_file_that_trades_places_with_a_folder_is_for_git_and_not_for_quilt() {
    for (commands, what) in [
        (
            "rm 'a b'; mkdir 'a b'; echo 1 > 'a b/x'",
            "the file a b into a folder",
        ),
        ("rm -r d; echo 1 > d", "the folder d into a file"),
    ] {
        let s = captured(commands);

        s.ok("export --format quilt --out ../q").says(&format!(
            "0001-t.patch turns {what}, which quilt cannot apply"
        ));

        assert_eq!(s.ok("export --format git --out ../g").stderr, "");
        s.sh("git -C ../up am -q ../g/0001-t.patch");
        assert_eq!(s.snapshot("../up"), s.snapshot(".fixstack/tree"));
    }
}

#[test]
fn a_quilt_series_warns_if_a_checkout_has_other_line_ends_than_the_tree() {
    let s = Sandbox::new(&[("a", &lines(&[])), (".gitattributes", "a eol=crlf\n")]);
    s.append("fixstack.yaml", "  eol: stored\n");
    s.line_fix(1, "a", 5, "x", UNTESTED);

    s.ok("export --format quilt --out ../q")
        .says("0001-f.patch does not apply to a checkout, where a has CRLF");

    s.replace("fixstack.yaml", "eol: stored", "eol: checkout");
    s.ok("bump");
    assert_eq!(s.ok("export --format quilt --out ../q").stderr, "");
    s.ok("apply");
    s.sh("git clone -q ../up ../clone; patch -d ../clone -s -p1 -f < ../q/0001-f.patch");
    assert_eq!(s.read("../clone/a"), s.tree("a"));
}
