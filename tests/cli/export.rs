//! What leaves the project: packages for upstream, whole series, reports and overlays.

use crate::support::*;

const LOCAL: &str = "untested: x\nupstream: {status: local, reason: ours}\n";

/// Fix 2 is near the local fix 1, fix 3 needs fix 2, and fix 4 needs fix 1.
fn stack() -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[])), ("b", "b\n")]);
    let after_one = lines(&[(5, "secret")]);
    let after_two = lines(&[(5, "secret"), (7, "two")]);
    let after_three = lines(&[(5, "secret"), (7, "three")]);

    s.line_fix(1, "a", 5, "secret", LOCAL);
    s.diff_fix(2, "a", &after_one, &after_two, UNTESTED);
    s.diff_fix(3, "a", &after_two, &after_three, UNTESTED);
    s.line_fix(4, "a", 25, "four", &format!("needs: [1]\n{UNTESTED}"));
    s
}

#[test]
fn packages_apply_to_the_destination_and_local_fixes_never_leave() {
    // Written out as they are, these texts would pass for a mail's headers and its diff.
    let prose = r#"title: "Zwei für\nBcc: x"
author: 'Tëst <t@example.org>'
rationale: "Why.\n---\ndiff --git a/a b/a""#;
    let s = stack();
    let plain_prose = "title: Fix 2\nrationale: Because.";
    s.replace("fixes/0002-f.yaml", plain_prose, prose);

    s.exits(1, "export --out ../out")
        .says("It needs fix 1, which is local");
    let first_export = s.snapshot("../out");
    for content in first_export.values() {
        assert_lacks(content, "secret");
    }
    assert_contains(&s.read("../out/0003-f/notes.md"), "package `0002-f`");
    assert_contains(&s.read("../out/README.md"), "Kept local: ours.");

    s.sh("cd ../up; git am -q ../out/*/*.patch");
    let author_and_subject = s.sh("git -C ../up log -1 --format='%an|%s' HEAD~");
    assert_eq!(author_and_subject, "Tëst|Zwei für Bcc: x");
    assert_eq!(s.read("../up/a"), lines(&[(7, "three")]));

    s.exits(1, "export --out ../again")
        .says("It needs fix 1, which is local");
    assert_eq!(s.snapshot("../again"), first_export);

    s.exits(1, "export 1 --out ../out")
        .says("fix 1 (f) is not exported. Kept local: ours.");
    assert_eq!(s.sh("ls ../out"), "0002-f\n0003-f\nREADME.md");
}

#[test]
fn hold_changes_every_sentence_and_needs_names() {
    let s = stack();
    s.append("fixstack.yaml", "upstreams: {source: {policy: hold}}\n");

    s.ok("render");
    let page = s.read("LOCAL_FIXES.md");
    assert_eq!(page.matches("held back for now.").count(), 3);

    s.exits(2, "export --out ../out").says("hold");
    s.ok("export 2 3 --group --out ../out");
    assert_eq!(
        s.sh("cd ../out; ls */* | xargs"),
        "0002-f/0002-f.patch 0002-f/0003-f.patch 0002-f/notes.md 0002-f/pr.md"
    );
}

#[test]
fn onto_and_verify_use_the_destinations_own_tree() {
    let s = stack();
    let needs_local_fix = "tests: [{name: t, run: grep -q secret a}]";
    s.replace("fixes/0002-f.yaml", "untested: x", needs_local_fix);
    s.exits(1, "export 2 --verify --out ../out")
        .says("package 0002-f on up@");

    s.commit("Clash", &[("a", &lines(&[(7, "theirs")]))]);
    s.exits(1, "export 2 --onto main --out ../out")
        .says("does not apply");
}

#[test]
fn the_whole_stack_goes_out_and_back_in() {
    let s = stack();
    s.ok("apply");
    s.ok("export --format quilt --out ../quilt");
    s.ok("export --format git --out ../git");

    s.sh("cd ../up; git am -q ../git/*.patch");
    assert_eq!(s.read("../up/a"), s.tree("a"));

    s.sh("rm -r fixes patches fixstack.lock");
    let run = s.ok("import quilt ../quilt");
    assert_eq!(run.each("status"), "local candidate candidate candidate");
    assert_eq!(run.each("title"), "Fix 1 Fix 2 Fix 3 Fix 4");
    assert_eq!(s.ok("apply").list("written"), "");
}

#[test]
fn a_records_text_stays_text_in_html_and_xml() {
    let s = stack();
    s.replace("fixes/0002-f.yaml", "Fix 2", r#""<script>]]>&\x01""#);
    s.commit("<img src=x>", &[("a", &lines(&[(25, "theirs")]))]);

    s.ok("report --html ../r.html --forecast");
    s.ok("verify --junit ../j.xml");

    for text in [s.read("../r.html"), s.read("../j.xml")] {
        assert_contains(&text, "&lt;script&gt;");
        // The page has one script of its own, which its policy names by its hash.
        assert_eq!(
            text.matches("<script").count(),
            text.matches("script-src 'sha256-").count()
        );
        assert_lacks(&text, "<img");
    }
    assert_contains(&s.read("../r.html"), "class=\"broken\"");
}

#[test]
fn the_overlay_holds_just_what_the_records_give() {
    let s = stack();
    s.write("new", "new\n");
    s.copy_fix(5, "d/new", "new", UNTESTED);
    s.write("ov/UPSTREAM", "ours to keep\n");
    assert_eq!(s.ok("overlay --out ov").list("written"), "a d/new");

    s.sh("rm -r fixes/0005* .fixstack");
    assert_eq!(s.ok("overlay --out ov").list("removed"), "d/new");
    s.ok("overlay --out ov --check");

    s.append("ov/a", "unrecorded\n");
    s.exits(1, "overlay --out ov --check")
        .says("ov/a has been edited");
    s.exits(1, "overlay --out ov").says("--force");

    s.sh("fixstack new Delete; rm .fixstack/tree/a; fixstack capture");
    s.exits(1, "overlay --out ov --force")
        .says("a deletion cannot be expressed as a copy");

    assert_eq!(s.read("ov/UPSTREAM"), "ours to keep\n");
}

#[test]
fn an_include_of_a_local_header_is_a_need_and_a_tests_own_header_goes_along() {
    let s = Sandbox::new(&[("x.c", "int x;\n")]);
    s.write("tests/t.c", "#include \"t.h\"\n");
    s.write("tests/t.h", "int main() {}\n");
    s.copy_fix(1, "h.h", "tests/t.h", LOCAL);
    let tests = tested("{name: t, cc: tests/t.c}");
    s.record(2, &format!("patch: [{{file: x.c, include: h.h}}]\n{tests}"));

    s.exits(1, "export --out ../out").says("It needs fix 1");

    s.ok("mark 1 candidate");
    s.ok("export --out ../out");
    assert!(s.path("../out/0002-f/tests/t.h").is_file());
}

/// Fix 1 is as `new` left it, fix 2 needs it, and fix 3 stands alone. All are candidates.
fn stack_with_a_draft() -> Sandbox {
    let s = Sandbox::new(&[("a", "one\n"), ("b", "b\n")]);
    s.sh("fixstack new Draft; echo two > .fixstack/tree/a; fixstack capture");
    s.ok("mark 1 candidate");
    s.diff_fix(2, "a", "two\n", "three\n", UNTESTED);
    s.diff_fix(3, "b", "b\n", "c\n", UNTESTED);
    s
}

#[test]
fn a_fix_with_a_placeholder_for_a_rationale_stays_with_those_that_need_it() {
    let s = stack_with_a_draft();

    s.exits(1, "export --out ../out")
        .says("Its rationale is a placeholder.\n  --> fixes/0001-draft.yaml:3:1")
        .says("It needs fix 1, which is not exported");
    assert_eq!(s.sh("ls ../out | xargs"), "0003-f README.md");

    s.replace("fixes/0001-draft.yaml", "  TODO", "  It leaks.\n  TODO");
    s.exits(1, "export 1 --out ../out").says("it says: TODO");

    s.sh("grep -v TODO fixes/0001-draft.yaml > ../record; mv ../record fixes/0001-draft.yaml");
    s.ok("export --out ../out");
}

#[test]
fn a_reminder_is_a_placeholder_and_a_mention_of_one_is_not() {
    let s = stack_with_a_draft();
    let record = s.read("fixes/0003-f.yaml");

    for (rationale, code) in [
        ("TODO", 1),
        ("TODO write this", 1),
        ("FIXME(me): why", 1),
        ("tbd.", 1),
        (
            "No entry explains these changes of the overlay. Move each.",
            1,
        ),
        ("Does what the TODO asks for.", 0),
        ("Todo lists are lost.", 0),
        ("TODO_LIMIT is too low.", 0),
        ("It leaks.\\nTODO: the other backends.", 0),
    ] {
        let record = record.replace("Because.", &format!("\"{rationale}\""));
        s.write("fixes/0003-f.yaml", record);
        assert_eq!(s.run("export 3 --out ../out").code, code, "{rationale}");
    }
}

#[test]
fn a_series_keeps_such_a_fix_and_leaves_its_placeholder_out() {
    let s = stack_with_a_draft();

    for format in ["quilt", "git"] {
        s.ok(&format!("export --format {format} --out ../{format}"))
            .says("fix 1 (draft) has a placeholder for a rationale");
        assert_lacks(&s.read(&format!("../{format}/0001-draft.patch")), "TODO");
    }

    s.sh("cd ../up; git am -q ../git/*.patch");
    assert_eq!(s.read("../up/a"), "three\n");
}

/// Three candidates in files of their own, all exported to `../out`.
fn exported_apart() -> Sandbox {
    let plain = lines(&[]);
    let s = Sandbox::new(&[("a", &plain), ("b", &plain), ("c", &plain)]);
    for (id, file) in (1..).zip(["a", "b", "c"]) {
        s.line_fix(id, file, 5, "mine", UNTESTED);
    }
    s.ok("export --out ../out");
    s
}

#[test]
fn an_export_of_one_fix_leaves_the_other_packages_and_lists_them() {
    let s = exported_apart();
    s.append("../out/0002-f/pr.md", "A word of my own.\n");
    s.sh("rm -r ../out/0003-f");
    s.line_fix(1, "a", 5, "changed", UNTESTED);
    s.line_fix(2, "b", 5, "changed", UNTESTED);
    let second = s.snapshot("../out/0002-f");

    let run = s.ok("export 1 --out ../out");

    assert_contains(&s.read("../out/0001-f/0001-f.patch"), "+changed");
    assert_eq!(s.snapshot("../out/0002-f"), second);
    let kept = serde_json::json!([{"name": "0002-f", "fixes": [2]}]);
    assert_eq!(run.json["export"]["kept"], kept);
    let checklist = s.read("../out/README.md");
    let (_, rest) = checklist.split_once("wrote them.\n\n").unwrap();
    assert_eq!(
        rest,
        "- [ ] `0002-f`: Fix 2 (fix 2)\n\n## Left out\n\n\
         - Fix 3: Fix 3. Not named in this export.\n"
    );

    // The kept files are still ours to replace, but for the one that was edited.
    s.exits(1, "export --out ../out")
        .says("as fixstack wrote them: 0002-f/pr.md\n");
}

#[test]
fn an_earlier_package_goes_once_its_fixes_are_in_another() {
    let s = exported_apart();
    let packages = || s.sh("cd ../out; echo */*.patch");

    s.ok("export 1 2 --group --out ../out");
    let grouped = "0001-f/0001-f.patch 0001-f/0002-f.patch 0003-f/0003-f.patch";
    assert_eq!(packages(), grouped);

    s.sh("mv fixes/0003-f.yaml fixes/0003-g.yaml");
    s.ok("export 1 3 --out ../out")
        .says("package 0001-f no longer has fix 2");
    assert_eq!(packages(), "0001-f/0001-f.patch 0003-g/0003-g.patch");
}

#[test]
fn a_named_fix_brings_the_others_of_its_package() {
    let s = exported_apart();
    for file in ["fixes/0001-f.yaml", "fixes/0002-f.yaml"] {
        s.replace(file, "status: candidate", "status: candidate, package: f");
    }
    s.ok("export --out ../out");
    let packages = s.snapshot("../out/0001-f");

    s.ok("export 1 --out ../out");

    assert!(s.path("../out/0001-f/0002-f.patch").exists());
    assert_eq!(s.snapshot("../out/0001-f"), packages);
}

#[test]
fn a_named_package_stays_while_it_has_a_fix_that_no_other_has() {
    let s = exported_apart();
    s.sh("mv fixes/0001-f.yaml fixes/0001-g.yaml");
    for file in ["fixes/0002-f.yaml", "fixes/0003-f.yaml"] {
        s.replace(file, "status: candidate", "status: candidate, package: g");
    }
    s.ok("export --out ../out");

    for named in ["1", "1 2 --group"] {
        s.ok(&format!("export {named} --out ../out"));

        assert!(s.path("../out/0002-g/0003-f.patch").exists(), "{named}");
    }
}

#[test]
fn a_number_in_a_slug_is_not_taken_for_a_fix() {
    let s = exported_apart();
    s.sh(
        "mv fixes/0001-f.yaml fixes/0001-3-ways.yaml; fixstack export --out ../out
        mv fixes/0001-3-ways.yaml fixes/0001-g.yaml",
    );

    s.ok("export 3 --out ../out");

    assert!(s.path("../out/0001-3-ways/0001-3-ways.patch").exists());
}

#[test]
fn an_earlier_package_stays_when_another_fix_has_taken_its_number() {
    let s = exported_apart();
    s.sh(
        "mv fixes/0003-f.yaml fixes/0003-g.yaml; fixstack export --out ../out
        fixstack renumber 3 4; fixstack renumber 2 3",
    );

    s.ok("export 3 --out ../out");

    assert!(s.path("../out/0003-g/0003-g.patch").exists());
}
