//! Projects that releases left in format 1. `tests/data/stored-in-format-1/make.sh` shows how each
//! came about.

use crate::support::*;

const REVIEW: &str = "keeps its locked result as a diff, which needs a review";

/// A copy of one of the folders in `tests/data`.
fn copy_of(folder: &str) -> Sandbox {
    let s = Sandbox::empty();
    s.sh(&format!("cp -R '{REPOSITORY}/tests/data/{folder}/.' ."));
    s
}

fn stored(project: &str) -> Sandbox {
    let s = copy_of(&format!("stored-in-format-1/{project}"));
    s.sh(&format!(
        "if [ -d work ]; then mv work .fixstack; fi
        git init -q --bare -b main ../up
        git -C ../up fast-import --quiet \\
            < '{REPOSITORY}/tests/data/stored-in-format-1/upstream.stream'"
    ));
    s
}

/// The digest of each tree of the old lock, with the argument that selects its features.
fn locked_trees(s: &Sandbox) -> Vec<(String, String)> {
    let lock: serde_yaml::Value = serde_yaml::from_str(&s.read("fixstack.lock")).unwrap();
    assert_eq!(lock["format"], 1);

    let mut trees = Vec::new();
    for (label, digest) in lock["trees"].as_mapping().unwrap() {
        let features = label.as_str().unwrap().replace("default", "");
        let digest = digest.as_str().unwrap().to_owned();
        trees.push((format!("--features '{features}'"), digest));
    }
    trees
}

/// Asserts that the project gives its locked trees before its migration is stored, afterwards, and
/// then without any lock. Returns the run that stored the migration.
#[track_caller]
fn migrate(s: &Sandbox) -> Run {
    let trees = locked_trees(s);
    let assert_same_trees = |s: &Sandbox, command: &str| {
        for (features, digest) in &trees {
            let run = s.ok(&format!("{command} {features}"));
            assert_eq!(run.json["tree"]["digest"], **digest, "{command} {features}");
        }
    };

    let committed = s.snapshot("");
    assert_same_trees(s, "apply --locked");
    assert_eq!(s.snapshot(""), committed);

    let run = s.ok("render");
    assert_contains(&s.read("fixstack.lock"), "format: 2");
    assert_same_trees(s, "apply --locked");
    s.ok("check");

    let bare = s.copy();
    bare.sh("rm -r .fixstack fixstack.lock");
    assert_same_trees(&bare, "apply");
    assert_eq!(bare.read("fixstack.lock"), s.read("fixstack.lock"));
    run
}

fn alike(name: &str, step: &str) -> String {
    format!(
        "int {name}(int n) {{\n  a();\n  b();\n  c();\n  int t = {step};\n  d();\n  e();\n  f();\n}}\n"
    )
}

fn rows_with(step: &str) -> String {
    alike("rows", step) + &alike("cols", "n / TILE")
}

#[test]
fn commands_that_need_no_source_answer_without_one_and_write_nothing() {
    let s = stored("worked");
    s.sh("rm -r ../up");
    let committed = s.snapshot("");

    s.ok("check");
    s.ok("render --check");
    assert_eq!(s.ok("status").json["status"]["tree"], "current");
    assert_eq!(s.ok("list").json["list"]["evidence"][0]["proof"], "proven");

    assert_eq!(s.snapshot(""), committed);
}

#[test]
fn a_plain_project_keeps_its_records_its_evidence_and_its_edits() {
    let s = stored("worked");
    let committed = s.snapshot("");

    let run = s.ok("render");

    assert_eq!(run.stderr, "");
    assert_eq!(
        run.list("updated"),
        "LOCAL_FIXES.md fixstack.evidence.json fixstack.lock"
    );
    let row = "1 test: proven at source level; 1 of 1 passed";
    assert_contains(&s.read("LOCAL_FIXES.md"), row);
    s.ok("check");
    assert_eq!(s.tree("b"), lines(&[(5, "five"), (20, "uncaptured")]));

    s.ok("undo");
    assert_eq!(s.snapshot(""), committed);
    s.ok("capture 2");
    s.ok("check");
    assert_eq!(
        s.read("copies/b"),
        lines(&[(5, "five"), (20, "uncaptured")])
    );
}

#[test]
fn the_old_log_is_undone_and_redone() {
    let s = stored("worked");
    s.edit("b", &lines(&[(5, "five")]));
    let committed = s.snapshot("");

    s.sh("fixstack undo; fixstack undo");
    assert_lacks(&s.read("fixes/0001-fix-a.yaml"), "candidate");
    assert!(!s.path("fixstack.evidence.json").exists());
    assert_contains(&s.read("fixstack.lock"), "format: 1");

    s.sh("fixstack redo; fixstack redo");
    assert_eq!(s.snapshot(""), committed);
}

#[test]
fn a_lock_that_had_fallen_behind_is_still_refused() {
    let s = stored("worked");
    s.replace("fixes/0001-fix-a.yaml", "Fix a", "Other");
    s.exits(1, "check").says("has changed since the lock");
    s.exits(1, "render --locked").says("--locked forbids");

    let s = stored("worked");
    s.sh("sed 's/^  default: ./  default: x/' fixstack.lock > ../lock; mv ../lock fixstack.lock");
    s.exits(1, "check").says("is not known to apply");
}

#[test]
fn a_hunk_in_a_twin_becomes_a_diff_that_waits_for_a_review() {
    let s = stored("twin");

    migrate(&s)
        .says(&format!("fix 1 (f) {REVIEW}"))
        .says("hunk 1 is for `int cols(int n) {`");

    assert_contains(&s.read("patches/1.patch"), "@@ int rows(int n) {");
    s.ok("check").says("fix 1 (f) waits for a review");
    s.sh("sed '/^review:/d' fixes/0001-f.yaml > ../record; mv ../record fixes/0001-f.yaml");
    s.ok("render");
    assert_eq!(s.ok("check").stderr, "");
}

#[test]
fn an_old_result_counts_only_if_it_is_the_locked_tree() {
    let s = stored("twin");
    let (_, digest) = &locked_trees(&s)[0];
    s.replace("fixstack.lock", digest, &"a".repeat(64));
    let committed = s.snapshot("");

    s.exits(1, "apply")
        .says("hunk 1 is for `int cols(int n) {`");

    assert_eq!(s.snapshot(""), committed);
}

#[test]
fn a_short_final_wildcard_becomes_a_diff_also_under_a_fix_that_the_lock_lacks() {
    let s = copy_of("wildcard-by-c838208");
    let extended = s.copy();

    migrate(&s).says("today's rules give another d.c");
    assert_eq!(s.tree("d.c"), "int size = 8 * k;\n");
    assert_contains(
        &s.read("fixes/0001-double.yaml"),
        "patch: patches/0001-double.patch",
    );

    let edit = "{file: d.c, replace: k, with: n}";
    extended.record(2, &format!("patch: [{edit}]\n{UNTESTED}"));
    extended.ok("apply").says(REVIEW);
    assert_eq!(extended.tree("d.c"), "int size = 8 * n;\n");
    extended.ok("check");
}

#[test]
fn edits_that_are_refused_today_become_diffs() {
    let s = copy_of("edits-by-c838208");

    migrate(&s).says("would write a second statement outside an unbraced `if`");

    assert_eq!(s.files("patches").len(), 4);
    assert_eq!(s.tree("l.rs"), "fn g() {}\n");
}

#[test]
fn patches_with_translated_notices_are_rewritten() {
    let s = copy_of("notices-by-c838208");

    migrate(&s)
        .says("a file that only one side has")
        .says("the diff names b here");

    assert_eq!(s.tree("a"), "3\n");
    assert_contains(&s.read("patches/1.patch"), "Nur in new: A.c.\n");
}

#[test]
fn a_result_of_one_combination_of_features_gets_a_record_of_its_own() {
    let s = stored("features");

    migrate(&s).says("fix 3, which is fix 2 (f) for features `gpu`,");

    assert_eq!(s.ok("apply").each("id"), "2");
    assert_eq!(s.ok("apply --features gpu").each("id"), "1 3");
    assert_contains(&s.read("fixes/0002-f.yaml"), "insert-before");
}

#[test]
fn a_merge_by_the_old_rules_becomes_a_resolution() {
    let s = stored("layer");

    migrate(&s).says("layer fork keeps its locked m.c as a resolution");

    assert_eq!(s.files("fixes/resolutions"), ["fork/m.c.patch"]);
    assert_eq!(s.tree("m.c").matches("void second").count(), 2);
}

#[test]
fn line_ends_that_only_the_lock_knew_go_into_the_manifest() {
    let s = stored("line-ends");
    s.ok("check");

    migrate(&s);

    assert_contains(&s.read("fixstack.yaml"), "  eol: stored\n");
    assert_eq!(s.tree("a"), lines(&[(5, "one")]));
}

#[test]
fn utf16_without_a_mark_is_converted_and_from_then_on_refused() {
    let s = stored("utf-16");
    let record = std::fs::read(s.path("fixes/0001-f.yaml")).unwrap();
    s.ok("check");

    migrate(&s);
    assert_eq!(s.tree("a"), lines(&[(5, "één")]));
    assert_contains(&s.read("patches/1.patch"), "+één\n");

    s.write("fixes/0001-f.yaml", record);
    s.exits(2, "apply").says("UTF-16 without a byte order mark");
}

#[test]
fn a_stopped_bump_goes_on_with_the_resolution_of_a_fix_that_the_migration_rewrites() {
    let s = stored("twin-bump");
    s.edit("x.c", &rows_with("(n + 7u) >> 3"));

    s.ok("bump --continue").says(REVIEW);

    s.ok("check");
    s.sh("rm -r .fixstack; fixstack apply --locked --upto 1");
    assert_eq!(s.tree("x.c"), rows_with("(n + 7) >> 3"));
    s.ok("apply --locked");
    assert_eq!(s.tree("x.c"), rows_with("(n + 7u) >> 3"));
}

/// Each stopped command, with the resolution that finishes it in `a`.
const STOPPED: [(&str, &[(usize, &str)]); 3] = [
    ("pick", &[(5, "two and theirs"), (25, "up")]),
    ("capture", &[(5, "uno and two")]),
    ("reorder", &[(5, "two")]),
];

#[test]
fn a_stopped_command_is_continued() {
    for (command, resolution) in STOPPED {
        let s = stored(command);
        if command == "reorder" {
            s.edit("a", &lines(&[(5, "first")]));
            s.exits(1, "reorder --continue").says("fix 1 (f): conflict");
        }
        s.edit("a", &lines(resolution));

        s.ok(&format!("{command} --continue"));

        s.sh("fixstack check; rm -r .fixstack; fixstack apply --locked");
        assert_eq!(s.tree("a"), lines(resolution), "{command}");
        assert_contains(&s.read("fixstack.lock"), "format: 2");
    }
}

#[test]
fn a_stopped_command_is_aborted() {
    for (project, command, file, content) in [
        ("twin-bump", "bump", "x.c", rows_with("(n + 7) / 8u")),
        ("pick", "pick", "a", lines(&[(5, "two")])),
        ("reorder", "reorder", "a", lines(&[(5, "two")])),
        ("capture", "capture", "a", lines(&[(5, "uno")])),
    ] {
        let s = stored(project);
        let committed = s.snapshot("");

        s.ok(&format!("{command} --abort"));

        assert_eq!(s.snapshot(""), committed);
        assert_eq!(s.tree(file), content);
    }
}

#[test]
fn a_branch_of_format_1_is_merged_into_a_migrated_one() {
    let s = stored("twin");
    s.write(".gitignore", ".fixstack\n");
    s.sh("git init -q -b main; git add -A; git commit -qm Start; git checkout -q -b topic");
    // Any change of the lock that leaves it valid stands for the old program's work on the branch.
    s.sh("sed 's/^  digest: ./  digest: x/' fixstack.lock > ../lock; mv ../lock fixstack.lock");
    s.line_fix(3, "b", 5, "three", UNTESTED);
    s.sh("git add -A; git commit -qm Third; git checkout -q main
        fixstack render; git commit -qam Migrate; if git merge topic; then exit 1; fi");

    s.ok("render");

    s.ok("check");
    assert_eq!(s.tree("x.c"), rows_with("(n + 7) / 8u"));
    assert_eq!(s.tree("b"), lines(&[(5, "three")]));
}

#[test]
fn an_old_result_of_one_branch_is_kept_through_a_merge_in_either_direction() {
    for (number, ours, theirs) in [
        ("0003", "main", "topic"),
        ("0001", "main", "topic"),
        ("0001", "topic", "main"),
    ] {
        let s = stored("twin");
        s.write(".gitignore", ".fixstack\n");
        s.sh(
            "git init -q -b main; git add .gitignore fixstack.yaml; git commit -qm Start
            git checkout -q -b topic; git add -A; git commit -qm Twin; git checkout -q main",
        );
        s.line_fix(3, "b", 5, "three", UNTESTED);
        s.sh(&format!(
            "mv fixes/0003-f.yaml fixes/{number}-g.yaml; fixstack render
            git add -A; git commit -qm Third
            git checkout -q {ours}; if git merge {theirs}; then exit 1; fi"
        ));

        s.ok("render");

        s.ok("check").says("(f) waits for a review");
        s.ok("apply");
        assert_eq!(s.tree("x.c"), rows_with("(n + 7) / 8u"));
    }
}

#[test]
fn an_old_result_is_kept_although_records_have_changed_by_hand() {
    let s = stored("twin");
    s.sh("mv fixes/0001-f.yaml fixes/0007-f.yaml; rm fixes/0002-*.yaml");

    s.ok("apply").says(&format!("fix 7 (f) {REVIEW}"));

    assert_eq!(s.tree("x.c"), rows_with("(n + 7) / 8"));
}

#[test]
fn an_old_result_is_kept_although_its_fix_has_gained_a_condition() {
    let s = stored("twin");
    s.append("fixes/0001-f.yaml", "when: gpu\n");
    s.sh("rm fixes/0002-*.yaml");

    s.ok("apply --features gpu")
        .says(&format!("fix 1 (f) {REVIEW}"));

    assert_eq!(s.tree("x.c"), rows_with("(n + 7) / 8"));
}

#[test]
fn a_fold_keeps_the_request_for_a_review() {
    let s = stored("twin");

    s.ok("fold 1 2");

    s.ok("check").says("fix 2 (f) waits for a review");
}

#[test]
fn a_source_that_has_moved_is_read_at_its_new_place() {
    let s = stored("line-ends");
    s.sh("mv ../up ../moved");
    s.replace("fixstack.yaml", "../up", "../moved");

    s.ok("render");

    s.sh("fixstack check; fixstack apply --locked");
    assert_eq!(s.tree("a"), lines(&[(5, "one")]));
}
