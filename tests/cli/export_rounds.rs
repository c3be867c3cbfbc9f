//! A package over its life: committed, held back, sent, amended and sent again.

use crate::support::*;

const CANDIDATE: &str = "untested: x\nupstream: {status: candidate}\n";
const PATCH: &str = "upstream/0001-f/0001-f.patch";
const SUBMIT: &str = "mark 1 submitted --url https://github.com/acme/lib/pull/12";

fn with_exports(files: &[(&str, &str)], record: &str) -> Sandbox {
    let text = lines(&[]);
    let s = Sandbox::new(&[files, &[("a", text.as_str())]].concat());
    s.append(
        "fixstack.yaml",
        "exports: upstream\nauthor: A <a@example.org>\n",
    );
    s.line_fix(1, "a", 5, "first", record);
    s.ok("apply");
    s.ok("render");
    s
}

fn amend(s: &Sandbox, text: &str) -> Run {
    s.edit("a", &lines(&[(5, text)]));
    s.ok("capture 1")
}

#[test]
fn check_holds_the_declared_folder_true_and_lets_people_tick() {
    let s = with_exports(&[], CANDIDATE);
    s.exits(1, "check").says("run `fixstack export`");
    s.ok("export");
    s.replace("upstream/README.md", "- [ ]", "- [x]");
    s.ok("check");
    s.ok("export --check");

    amend(&s, "second");
    s.exits(1, "check").says("behind the records");
    s.exits(1, "export --check").says("0001-f.patch");
    s.ok("export");
    s.ok("check");
    assert_contains(&s.read("upstream/README.md"), "- [x] `0001-f`");

    s.append(PATCH, "by hand\n");
    s.exits(1, "check").says("not as fixstack wrote them");
}

#[test]
fn an_amended_fix_is_the_next_version_of_what_was_last_sent() {
    let s = with_exports(&[], CANDIDATE);
    let assert_exports = |subject: &str, range_diff: &[&str]| {
        s.ok("export");
        s.ok("export --check");
        assert_contains(&s.read(PATCH), subject);
        let file = "upstream/0001-f/range-diff.txt";
        assert_eq!(s.path(file).exists(), !range_diff.is_empty());
        for line in range_diff {
            assert_contains(&s.read(file), line);
        }
    };
    s.ok("export");
    s.ok(SUBMIT);
    assert_exports("[PATCH] ", &[]);

    amend(&s, "second").says("its request is behind");
    assert_exports("[PATCH v2] ", &["-+first", "++second"]);
    amend(&s, "third");
    assert_exports("[PATCH v2] ", &["-+first", "++third"]);

    s.ok(SUBMIT);
    assert_exports("[PATCH v2] ", &[]);
    amend(&s, "fourth");
    assert_exports("[PATCH v3] ", &["-+third", "++fourth"]);
}

#[test]
fn a_candidate_waits_for_its_commit_and_so_do_those_that_need_it() {
    let s = with_exports(&[], CANDIDATE);
    let awaited = s.commit("Prepare", &[("b", "b\n")]);
    s.replace(
        "fixes/0001-f.yaml",
        "candidate",
        &format!("candidate, after: '{awaited}'"),
    );
    s.line_fix(2, "a", 20, "second", &format!("{CANDIDATE}needs: [1]\n"));

    let held = s.transcript("export");
    assert_contains(&held, "held back until");
    assert_contains(&held, "wrote 0 packages");
    assert_contains(&s.transcript("bump main"), "no longer held back");
    assert_contains(&s.transcript("export"), "wrote 2 packages");
}

#[test]
fn the_text_of_a_request_follows_the_destinations_form_and_has_none_of_our_notes() {
    let form = "## Summary\n\nSay what.\n\n## Checklist\n\n- [ ] Tested\n";
    let record = "tests: [{name: own, runner: ./our-runner}]\nlinks: ['ours#1']\n\
        upstream: {status: candidate, title: Their title, body: Their text.}\n";
    let s = with_exports(&[(".github/PULL_REQUEST_TEMPLATE.md", form)], record);

    s.ok("export");

    let text = s.read("upstream/0001-f/pr.md");
    assert_contains(&text, "# Their title\n\n## Summary\n\nTheir text.\n");
    assert!(text.ends_with("## Checklist\n\n- [ ] Tested\n"), "{text}");
    for ours in ["our-runner", "ours#1"] {
        assert_lacks(&text, ours);
        assert_contains(&s.read("upstream/0001-f/notes.md"), ours);
    }
    assert_contains(&s.read(PATCH), "[PATCH] Their title");
}

#[test]
fn git_am_takes_the_packages_in_their_stated_order() {
    let histories: [&[&str]; 2] = [
        &["a b c d e f", "A b c d e f", "A b C d e f", "A b C d E f"],
        &[
            "open size read parse check close",
            "open count read parse check lock close",
            "open count read scan check lock flush close",
            "lock flush open count read scan check close",
        ],
    ];
    for versions in histories {
        let text = |words: &str| words.replace(' ', "\n") + "\n";
        let s = Sandbox::new(&[("a", &text(versions[0]))]);
        for (id, pair) in (1..).zip(versions.windows(2)) {
            s.diff_fix(id, "a", &text(pair[0]), &text(pair[1]), CANDIDATE);
        }

        assert_contains(&s.transcript("export --out out"), "wrote 3 packages");

        s.sh("git -C ../up am -q \"$PWD\"/out/*/*.patch");
        assert_eq!(s.read("../up/a"), text(versions[3]));
    }
}

#[test]
fn a_package_whose_fixes_lie_around_another_applies_after_that() {
    let s = around_another(["a b c d e f", "A b c d e f", "A b C d e f", "A b C d E f"]);

    assert_contains(&s.transcript("export --out out"), "wrote 2 packages");

    s.sh("git -C ../up am -q \"$PWD\"/out/0002-*/*.patch \"$PWD\"/out/*both/*.patch");
    assert_eq!(s.read("../up/a"), "A\nb\nC\nd\nE\nf\n");
}

/// Three fixes, of which the first and the last share a package.
fn around_another(versions: [&str; 4]) -> Sandbox {
    let text = |words: &str| words.replace(' ', "\n") + "\n";
    let s = Sandbox::new(&[("a", &text(versions[0]))]);
    let grouped = "upstream: {status: candidate, package: both}\nuntested: x\n";
    for (id, pair) in (1..).zip(versions.windows(2)) {
        let rest = if id == 2 { CANDIDATE } else { grouped };
        s.diff_fix(id, "a", &text(pair[0]), &text(pair[1]), rest);
    }
    s
}

#[test]
fn a_package_comes_before_the_fix_that_needs_it() {
    let s = around_another(["a b c d e f", "A b c d e f", "AA b c d e f", "AA b c d e F"]);

    s.ok("export --out out");

    s.sh("git -C ../up am -q \"$PWD\"/out/*both/*.patch \"$PWD\"/out/0002-*/*.patch");
    let checklist = s.read("out/README.md");
    assert!(checklist.find("0001-both") < checklist.find("0002-"));
}

#[test]
fn packages_that_need_each_other_stay() {
    let s = around_another(["a", "b", "c", "d"]);

    s.exits(1, "export --out out")
        .says("the same `upstream.package`");

    assert_eq!(s.sh("find out -name '*.patch' 2>/dev/null | wc -l"), "0");
}
