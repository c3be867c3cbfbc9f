//! Git in the work tree, and the conflicts that are handed over there.

use crate::support::*;

/// A project whose fixes 1 and 2 change lines 5 and 25 of `a`, and whose fix 3 changes `b`.
fn three_fixes() -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[])), ("b", &lines(&[])), ("lib/c", "c\n")]);
    s.line_fix(1, "a", 5, "one", UNTESTED);
    s.line_fix(2, "a", 25, "two", UNTESTED);
    s.line_fix(3, "b", 5, "three", UNTESTED);
    s.ok("apply");
    s
}

/// Runs a script in the tree.
#[track_caller]
fn in_tree(s: &Sandbox, script: &str) -> String {
    s.sh(&format!("cd .fixstack/tree\n{script}"))
}

/// The subjects of the commits after the pin's, oldest first.
#[track_caller]
fn subjects(s: &Sandbox) -> String {
    in_tree(s, "git log --reverse --format=%s upstream..HEAD").replace('\n', ", ")
}

/// Asserts that git finds the repository whole, and these edits in the tree.
#[track_caller]
fn assert_status(s: &Sandbox, expected: &str) {
    in_tree(s, "git fsck --strict --no-dangling");
    assert_eq!(in_tree(s, "git status --short"), expected);
}

#[test]
fn git_sees_a_commit_for_each_layer_and_fix() {
    let s = three_fixes();
    s.sh("git clone -q ../up ../fork; cd ../fork; echo fork > lib/c; git commit -qam Fork");
    let layer = "layers:\n  - {name: fork, git: ../fork, rev: main}\n";
    s.append("fixstack.yaml", layer);
    s.append(
        "fixes/0002-f.yaml",
        "author: Ann <ann@example.org>\ndate: 2020-02-03\n",
    );
    s.ok("bump --no-verify");

    let fork = s.sh("git -C ../fork rev-parse --short=8 HEAD");
    assert_eq!(
        subjects(&s),
        format!("Layer fork: fork@{fork}, Fix 1, Fix 2, Fix 3")
    );
    assert_eq!(
        in_tree(&s, "git diff-files"),
        "",
        "the index knows the files' times"
    );
    assert_status(&s, "");
    assert_eq!(
        in_tree(&s, "git rev-parse upstream^{tree}"),
        s.sh("git -C ../up rev-parse HEAD^{tree}")
    );
    assert_contains(&in_tree(&s, "git blame -L25,25 a"), "(Ann 2020-02-03");
    assert_eq!(in_tree(&s, "cd lib; git grep fork"), "c:fork");
    assert_eq!(in_tree(&s, "ls -A"), "a\nb\nlib");
}

#[test]
fn git_apply_changes_the_tree_and_the_host_sees_nothing() {
    let s = Sandbox::new(&[("a", "one\n")]);
    s.commit("Two", &[("a", "two\n")]);
    s.sh("git -C ../up format-patch -1 --stdout > ../two.patch; git init -q ..");
    s.ok("new Backport");

    in_tree(&s, "git apply --index ../../../two.patch");

    assert_eq!(s.tree("a"), "two\n");
    assert_status(&s, "M  a");
    s.ok("capture");
    assert_eq!(subjects(&s), "Backport");
    assert_status(&s, "");
    assert_lacks(&s.sh("git add -A .; git ls-files"), ".fixstack");
}

#[test]
fn archives_and_folders_get_the_same_history() {
    for source in ["--archive ../p.tar", "--path ../p"] {
        let s = Sandbox::empty();
        s.sh("mkdir -p ../p/d ../p/d.e; cd ../p; echo x > d/x; echo y > d.e/y; echo z > d0");
        s.sh("cd ../p; chmod +x d0; ln -s d/x link; cd ..; tar cf p.tar p");
        s.ok(&format!("init {source}"));
        s.ok("new Flatten");
        in_tree(&s, "rm -r d; echo file > d");

        s.ok("capture");

        assert_status(&s, "");
        let changes = in_tree(&s, "git show --format=%s --name-status");
        assert_eq!(changes, "Flatten\n\nA\td\nD\td/x");
    }
}

#[test]
fn the_history_follows_every_command() {
    let s = three_fixes();
    let newer = s.commit("Newer", &[("lib/c", "newer\n")]);
    let steps = [
        ("edit 1", "Fix 1"),
        ("apply", "Fix 1, Fix 2, Fix 3"),
        ("retire 2 --reason Gone", "Fix 1, Fix 3"),
        ("undo", "Fix 1, Fix 2, Fix 3"),
        (&format!("bump {newer} --no-verify"), "Fix 1, Fix 2, Fix 3"),
        ("apply --upto 0", ""),
    ];

    for (command, expected) in steps {
        s.ok(command);
        assert_eq!(subjects(&s), expected, "after {command}");
        assert_status(&s, "");
    }
    assert_eq!(in_tree(&s, "git show upstream:lib/c"), "newer");
}

#[test]
fn after_an_edit_is_merged_git_shows_only_that_edit() {
    let s = three_fixes();
    s.edit("b", &lines(&[(5, "three"), (20, "mine")]));

    s.ok("retire 3 --reason Gone").says("your edits of b stay");

    assert_eq!(in_tree(&s, "git diff --numstat"), "1\t1\tb");
    assert_eq!(s.ok("diff").json["diff"]["files"][0]["added"], 1);
}

#[test]
fn apply_makes_one_commit_of_a_long_stack_until_it_is_asked() {
    let s = Sandbox::new(&[("a", "a\n")]);
    s.write("new", "new\n");
    for id in 1..=3 {
        let copies: Vec<_> = (0..100)
            .map(|n| format!("{{file: {id}/{n}, copy: new}}"))
            .collect();
        s.record(id, &format!("patch: [{}]\n{UNTESTED}", copies.join(", ")));
    }

    s.ok("apply");
    assert_contains(&subjects(&s), "3 fixes as one");
    assert_status(&s, "");

    for command in ["apply --history", "apply"] {
        s.ok(command);
        assert_eq!(subjects(&s), "Fix 1, Fix 2, Fix 3");
    }
}

#[test]
fn a_pack_of_ours_is_as_git_would_index_it() {
    let s = Sandbox::new(&[("a", "a\n")]);
    s.sh("for n in $(seq 300); do seq $n > ../up/$n; done");
    let many = s.commit("Many", &[]);
    s.ok("apply");

    s.ok(&format!("bump {many} --no-verify"));

    s.sh("cd .fixstack/.git/objects/pack; git index-pack -o ../0.idx *.pack; cmp ../0.idx *.idx");
    assert_status(&s, "");
}

#[test]
fn a_commit_of_edits_is_captured() {
    let s = three_fixes();
    s.ok("new Four");
    in_tree(&s, "echo new > new; git add new; git commit -qm Mine");

    let run = s.ok("capture");

    assert_eq!(run.stderr, "");
    assert_eq!(subjects(&s), "Fix 1, Fix 2, Fix 3, Four");
    assert_status(&s, "");
}

#[test]
fn a_commit_outlasts_a_command_that_moves_the_branch() {
    for start in ["true", "git checkout -q --detach"] {
        let s = three_fixes();
        in_tree(&s, &format!("{start}; echo mine > b; git commit -qam Mine"));
        let branch = in_tree(&s, "echo kept/$(git rev-parse --short=8 HEAD)");
        s.exits(1, "apply").says("1 hand edit: b");

        s.ok("apply --force").says(&branch);

        in_tree(
            &s,
            "git reflog expire --expire=now --all; git gc -q --prune=now",
        );
        assert_eq!(in_tree(&s, &format!("git show {branch}:b")), "mine");
        assert_status(&s, "");
    }
}

#[test]
fn capture_refuses_a_checkout_that_lacks_fixes() {
    for away in [
        "checkout -q HEAD~2",
        "checkout -qb old HEAD~2",
        "reset -q --hard HEAD~2",
    ] {
        let s = three_fixes();
        in_tree(&s, &format!("git {away}; echo mine > lib/c"));
        s.ok("new Four");

        s.exits(1, "capture").says("not on top of the fixes");

        in_tree(&s, "git checkout -q --merge -B fixstack applied");
        assert_eq!(s.ok("capture").json["fixes"][3]["files"][0], "lib/c");
        assert_eq!(s.tree("a"), lines(&[(5, "one"), (25, "two")]));
    }
}

#[test]
fn such_a_checkout_is_still_refused_after_the_history_has_changed() {
    let s = three_fixes();
    in_tree(&s, "git reset -q --hard HEAD~1");
    s.ok("retire 1 --reason Gone");

    s.exits(1, "capture 2").says("not on top of the fixes");

    s.ok("apply --force");
    assert_eq!(subjects(&s), "Fix 2, Fix 3");
    assert_status(&s, "");
}

#[test]
fn a_stash_outlasts_a_new_history_and_a_gc() {
    let s = three_fixes();
    s.edit("a", &lines(&[(5, "one"), (15, "mine"), (25, "two")]));
    in_tree(&s, "git stash -q; git gc -q --prune=now");
    s.replace("patches/1.patch", "+one", "+uno");
    s.ok("apply");

    in_tree(&s, "git clean -qfdx; git stash pop -q");

    assert_eq!(s.tree("a"), lines(&[(5, "uno"), (15, "mine"), (25, "two")]));
    assert_status(&s, "M a");
}

#[test]
fn the_repository_needs_neither_the_source_nor_its_first_place() {
    let s = three_fixes();
    s.sh("rm -rf ../up ../cache; mv ../project ../moved; mkdir ../project");

    let diff = s.sh("cd ../moved/.fixstack/tree; git diff --numstat upstream");

    assert_eq!(diff, "2\t2\ta\n1\t1\tb");
}

#[test]
fn apply_makes_a_lost_repository_again() {
    let s = three_fixes();
    s.sh("sleep 0.1; fixstack apply; rm -rf .fixstack/.git");

    s.ok("apply");

    assert_eq!(subjects(&s), "Fix 1, Fix 2, Fix 3");
}

#[test]
fn no_attribute_setting_or_variable_changes_what_git_sees() {
    let attributes = "* text=auto eol=crlf ident\n";
    let s = Sandbox::new(&[("dos", "a\r\n"), ("unix", "$Id: x $\n")]);
    // The tree then has LF where these attributes would make git write CRLF.
    s.append("fixstack.yaml", "  eol: stored\n");
    s.write("../up/.gitattributes", attributes);
    s.sh("cd ../up; git add .gitattributes; git commit -qm Attributes; git init -q ../other");
    s.write(
        "../settings",
        "[core]\nautocrlf = true\n[commit]\ngpgSign = true\n",
    );
    let settings = format!(
        "export GIT_CONFIG_GLOBAL={}",
        s.path("../settings").display()
    );

    s.sh(&format!(
        "{settings}; fixstack apply; GIT_DIR=$PWD/../other/.git fixstack bump main"
    ));

    let script = format!("{settings}; touch *; git status --short; rm unix; git checkout -q unix");
    assert_eq!(in_tree(&s, &script), "");
    assert_eq!(s.tree("unix"), "$Id: x $\n");
    assert_eq!(s.sh("git -C ../other for-each-ref"), "");
}

/// Fixes 1 and 3 conflict with upstream's `main`. In `a`, both sides start with the same line.
fn before_conflicts() -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[])), ("b", &lines(&[]))]);
    s.line_fix(1, "a", 5, "same\none", UNTESTED);
    s.copy_fix(2, "new", "new", UNTESTED);
    s.line_fix(3, "b", 9, "three", UNTESTED);
    s.write("new", "new\n");
    s.ok("apply");

    let a = lines(&[(5, "same\nup")]);
    s.commit("Clash", &[("a", &a), ("b", &lines(&[(9, "up")]))]);
    s
}

#[test]
fn mergetool_resolves_a_bump_and_leaves_nothing_in_a_fix() {
    let s = before_conflicts();
    s.exits(1, "bump main --no-verify");
    assert_status(&s, "UU a\nUU b");
    assert_eq!(subjects(&s), "Fix 2");
    let stages = in_tree(&s, "for n in 1 2 3; do git show :$n:b | sed -n 9p; done");
    assert_eq!(stages, "9\nup\nthree");

    in_tree(
        &s,
        r#"git -c mergetool.keepBackup=true -c mergetool.mine.trustExitCode=true \
            -c mergetool.mine.cmd='cp "$REMOTE" "$MERGED"' mergetool -y --tool mine
        test -f a.orig; touch a_BACKUP_4711 a_BASE_4711.c a_LOCAL_4711 a_REMOTE_4711"#,
    );
    s.ok("bump --continue --accept 1");

    assert_eq!(subjects(&s), "Fix 1, Fix 2, Fix 3");
    assert_eq!(in_tree(&s, "git ls-files"), "a\nb\nnew");
    assert_eq!(s.tree("b"), lines(&[(9, "three")]));
    assert_status(&s, "");
}

#[test]
fn an_abort_takes_the_conflicts_out_of_the_index() {
    let s = before_conflicts();
    s.exits(1, "bump main --no-verify");

    s.ok("bump --abort");

    assert_eq!(subjects(&s), "Fix 1, Fix 2, Fix 3");
    assert_status(&s, "");
}

#[test]
fn a_stopped_capture_has_stages_too_and_refuses_another_checkout() {
    let s = three_fixes();
    s.ok("edit 1");
    s.edit("b", &lines(&[(5, "clash")]));

    s.exits(1, "capture").says("--> .fixstack/tree/b:5:1");

    assert_status(&s, "UU b");
    in_tree(&s, "git reset -q --hard HEAD~1");
    s.exits(1, "capture --continue")
        .says("not on top of the fixes");
}

#[test]
fn markers_are_those_of_git_in_each_style_and_the_error_points_at_them() {
    for (style, line) in [("merge", 6), ("diff3", 5), ("zdiff3", 6)] {
        let s = before_conflicts();
        s.sh(&format!(
            "git init -q; git config merge.conflictStyle {style}"
        ));

        let run = s.exits(1, "bump main --no-verify");

        run.says(&format!("--> .fixstack/tree/a:{line}:1"));
        run.says("--> .fixstack/tree/b:9:1");
        let flag = format!("--{style}").replace("--merge", "");
        let of_git = s.sh(&format!(
            "for n in 1 2 3; do git -C .fixstack/tree show :$n:a > ../$n; done; cd ..
            git merge-file -p {flag} -L upstream -L base -L 'fix 1 (f)' 2 1 3 || true"
        ));
        assert_eq!(s.tree("a").trim(), of_git, "{style}");
    }
}

#[test]
fn an_amended_commit_is_kept_and_the_first_remedy_captures_it() {
    let s = three_fixes();
    in_tree(
        &s,
        "echo precious >> lib/c; git commit -qa --amend --no-edit",
    );
    let amended = in_tree(&s, "git rev-parse HEAD");

    s.exits(1, "capture 3")
        .says("as after an amend, run `git reset applied`");
    in_tree(&s, "git reset -q applied");
    s.ok("capture 3");

    assert_contains(&s.sh("fixstack show 3"), "+precious");
    let kept = format!("git rev-parse kept/{}", &amended[..8]);
    assert_eq!(in_tree(&s, &kept), amended);
}

#[test]
fn a_conflict_under_one_feature_names_it_and_an_earlier_place_avoids_it() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.line_fix(1, "a", 20, "gpu", &format!("when: [gpu]\n{UNTESTED}"));
    s.ok("new Plain");
    s.edit("a", &lines(&[(21, "plain")]));

    s.exits(1, "capture")
        .says("that is with features `gpu`; with `default` it merges");

    s.ok("capture --abort");
    s.edit("a", &lines(&[]));
    s.ok("reorder 2 --before 1");
    s.ok("edit 2");
    s.edit("a", &lines(&[(21, "plain")]));
    s.exits(1, "capture").says("edit the conflict markers");
    s.edit("a", &lines(&[(20, "gpu"), (21, "plain")]));
    s.ok("capture --continue");
    assert_eq!(s.tree("a"), lines(&[(21, "plain")]));
}

#[test]
fn a_path_is_found_from_a_folder_of_the_tree() {
    let s = three_fixes();

    let blame = in_tree(&s, "cd lib; fixstack blame ../a");

    assert_eq!(blame, s.sh("fixstack blame a"));
}

#[test]
fn a_new_fix_in_the_middle_says_why_the_tree_keeps_the_later_ones() {
    let s = three_fixes();
    s.edit("lib/c", "edited\n");

    s.ok("new Middle --after 1")
        .says("it keeps the later fixes too");
}
