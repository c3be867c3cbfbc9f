//! Submodules: bringing them in, patching them, and carrying those fixes.

use crate::support::*;

/// Commits `d` with these lines in the repository `../dep`.
fn commit_dep(s: &Sandbox, changes: &[(usize, &str)]) {
    s.write("../dep/d", lines(changes));
    s.sh("cd ../dep; git add d; git commit -qm Change");
}

/// Makes `../up` record the newest commit of `../dep`, and returns its own new commit.
fn move_dep(s: &Sandbox, subject: &str) -> String {
    record_dep(s, &s.sh("git -C ../dep rev-parse HEAD"), subject)
}

fn record_dep(s: &Sandbox, commit: &str, subject: &str) -> String {
    s.sh(&format!(
        "cd ../up; git update-index --add --cacheinfo 160000,{commit},third/dep
         git commit -qm '{subject}'; git rev-parse HEAD"
    ))
}

/// `../up` has `../dep` at third/dep, which has `../leaf` at leaf. Both URLs are relative.
fn repositories() -> Sandbox {
    let s = Sandbox::empty();
    let modules =
        |path: &str, url: &str| format!("[submodule \"m\"]\npath = {path}\nurl = {url}\n");
    s.write("../leaf/l", "leaf\n");
    s.write("../dep/.gitmodules", modules("leaf", "../leaf"));
    s.write("../up/.gitmodules", modules("third/dep", "../dep"));
    s.write("../up/a", lines(&[]));
    s.sh(
        "cd ..; for r in leaf dep up; do git init -q -b main $r; git -C $r add -A; done
          git -C leaf commit -qm Start
          git -C dep update-index --add --cacheinfo 160000,$(git -C leaf rev-parse HEAD),leaf",
    );
    commit_dep(&s, &[]);
    move_dep(&s, "Start");
    s
}

/// A project with the submodules, whose fix changes line 5 of the outer one.
fn with_fix() -> Sandbox {
    let s = repositories();
    s.ok("init --git ../up --submodules");
    s.line_fix(1, "third/dep/d", 5, "one", UNTESTED);
    s.ok("render");
    s.ok("apply");
    s
}

const CLONE: &str =
    "git -c protocol.file.allow=always clone -q --recurse-submodules ../up ../clone";

/// Asserts that the tree has the files of `../clone`, but for the `.git` of each submodule.
#[track_caller]
fn assert_is_like_the_clone(s: &Sandbox) {
    let mut cloned = s.snapshot("../clone");
    cloned.retain(|path, _| !path.ends_with("/.git"));
    assert_eq!(s.snapshot(".fixstack/tree"), cloned);
}

#[test]
fn the_tree_is_that_of_a_recursive_clone() {
    let s = repositories();
    commit_dep(&s, &[(1, "not recorded")]);
    s.sh(CLONE);

    s.ok("init --git ../up --submodules");
    assert_eq!(s.ok("apply").stderr, "");
    assert_eq!(s.tree("third/dep/leaf/l"), "leaf\n");
    assert_is_like_the_clone(&s);
}

#[test]
fn a_clones_own_submodules_serve_offline() {
    let s = with_fix();
    let before = s.snapshot(".fixstack/tree");
    s.sh(&format!("{CLONE}; rm -rf ../up ../dep ../leaf .fixstack"));
    s.replace("fixstack.yaml", "../up", "https://example.invalid/up");

    s.ok("--offline --reference ../clone apply");
    assert_eq!(s.snapshot(".fixstack/tree"), before);
}

#[test]
fn submodules_are_fetched_once_and_then_come_from_the_cache() {
    let s = repositories();
    let url = format!("url.{}.insteadOf", s.path("../").display());
    let online = format!(
        "export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0='{url}' \
         GIT_CONFIG_VALUE_0=https://example.invalid/group/"
    );
    s.sh(&format!(
        "{online}; fixstack init --git https://example.invalid/group/up --submodules
         rm -rf ../up ../dep ../leaf"
    ));

    s.ok("--offline apply");
    assert_eq!(s.tree("third/dep/leaf/l"), "leaf\n");
}

#[test]
fn a_missing_commit_is_named_and_a_reference_gives_it() {
    let s = with_fix();
    s.sh("mv ../leaf ../elsewhere; rm -rf .fixstack");

    s.exits(3, "apply")
        .says("submodule third/dep/leaf: cannot find")
        .says("--reference");
    s.ok("--reference ../elsewhere apply");
}

#[test]
fn a_url_that_is_no_plain_location_is_refused() {
    for url in ["--upload-pack=false", "ext::false", "ssh://-oBatchMode/x"] {
        let s = repositories();
        s.replace("../up/.gitmodules", "../dep", url);
        s.sh("cd ../up; git add .gitmodules; git commit -qm Odd");

        s.exits(2, "--offline init --git ../up --submodules")
            .says(&format!("submodule third/dep: its URL \"{url}\""));
        assert!(!s.path("fixstack.yaml").exists());
    }
}

#[test]
fn a_submodule_that_is_left_out_gets_a_warning_whose_remedies_work() {
    let s = repositories();
    s.ok("init --git ../up");
    s.ok("render");
    s.ok("apply")
        .says("submodule third/dep is left out of the tree");

    s.append("fixstack.yaml", "  submodules: false\n");
    assert_eq!(s.ok("apply").stderr, "");
    s.ok("check");

    s.replace("fixstack.yaml", "false", "true");
    s.exits(1, "check").says("`submodules` has changed");
    s.ok("bump");
    s.ok("check");
    assert_eq!(s.tree("third/dep/d"), lines(&[]));
}

#[test]
fn what_a_recursive_clone_skips_is_skipped_with_a_warning() {
    let s = repositories();
    s.append("../up/.gitmodules", "update = none\n");
    s.sh("cd ../up; git add .gitmodules; git commit -qm Skip");

    s.ok("init --git ../up --submodules");
    s.ok("apply").says("`update = none`");
    assert_eq!(s.files(".fixstack/tree"), [".gitmodules", "a"]);
}

#[test]
fn a_fix_in_a_submodule_is_merged_absorbed_or_in_conflict() {
    let s = with_fix();
    let mut commits = Vec::new();
    for changes in [&[(7, "near")][..], &[(5, "theirs")], &[(5, "one")]] {
        commit_dep(&s, changes);
        commits.push(move_dep(&s, "Move"));
    }

    let forecast = s.run("forecast");
    assert_eq!(forecast.json["fixes"][0]["breaks_at"], *commits[1]);
    let clash = s.exits(1, &format!("bump {} --dry-run", commits[1]));
    assert_eq!(
        clash.json["fixes"][0]["conflicts"][0]["caused_by"],
        *commits[1]
    );

    assert_eq!(
        s.ok(&format!("bump {}", commits[0])).each("outcome"),
        "merged"
    );
    assert_eq!(s.tree("third/dep/d"), lines(&[(5, "one"), (7, "near")]));
    assert_eq!(s.ok("bump main").each("outcome"), "absorbed");
    s.ok("check");
}

#[test]
fn a_lost_commit_on_the_way_stops_neither_bisect_nor_bump() {
    let s = with_fix();
    record_dep(&s, &"1".repeat(40), "Never pushed");
    commit_dep(&s, &[(20, "fine")]);
    move_dep(&s, "Fine");
    commit_dep(&s, &[(20, "bad")]);
    let bad = move_dep(&s, "Bad");

    let run = s.run("bisect --to main --run '! grep -q bad third/dep/d'");
    assert_contains(&run.json["bisect"]["commit"].to_string(), &bad);
    s.ok("bump main").says("is passed over");
    assert_eq!(s.tree("third/dep/d"), lines(&[(5, "one"), (20, "bad")]));
}

#[test]
fn a_forks_move_of_a_submodule_is_part_of_its_layer() {
    let s = with_fix();
    commit_dep(&s, &[(20, "fork")]);
    s.sh("git -C ../up checkout -q -b fork");
    move_dep(&s, "Fork");
    s.append(
        "fixstack.yaml",
        "layers: [{name: f, git: ../up, rev: fork}]\n",
    );

    s.ok("apply");
    assert_eq!(s.tree("third/dep/d"), lines(&[(5, "one"), (20, "fork")]));
}

#[test]
fn a_package_is_for_the_submodules_repository() {
    let s = with_fix();
    let both = [("a", "x\n"), ("third/dep/new", "y\n")];
    s.files_fix(2, &both, UNTESTED);

    let run = s.exits(1, "export --out ../out");
    run.says("It changes several repositories");
    let target = run.json["export"]["packages"][0]["target"]
        .as_str()
        .unwrap();
    assert!(target.starts_with("dep@"), "{target}");
    s.sh("git -C ../dep am -q ../out/0001-f/0001-f.patch");
    assert_eq!(s.read("../dep/d"), lines(&[(5, "one")]));
}

#[test]
fn a_series_for_git_is_refused_and_one_for_quilt_gives_the_tree() {
    let s = with_fix();
    s.exits(1, "export --format git --out ../out")
        .says("changes submodule third/dep");

    s.ok("export --format quilt --out ../out");
    s.sh(&format!(
        "{CLONE}; cd ../clone; patch -sp1 < ../out/0001-f.patch"
    ));
    assert_is_like_the_clone(&s);
}

#[test]
fn a_commit_that_moves_a_submodule_is_taken_or_warned_of() {
    for command in ["pick main", "import git ../up main"] {
        let s = repositories();
        s.ok("init --git ../up");
        s.ok("render");
        commit_dep(&s, &[(9, "new")]);
        s.sh("cd ../up; echo x >> a; git add a");
        move_dep(&s, "Move");

        s.ok(command)
            .says("changes submodule third/dep, which is left out");
        s.ok("undo");
        s.append("fixstack.yaml", "  submodules: true\n");
        s.ok("bump");
        assert_eq!(s.ok(command).stderr, "");
        s.ok("apply");
        assert_eq!(s.tree("third/dep/d"), lines(&[(9, "new")]));
    }
}

#[test]
fn a_patch_that_moves_a_submodule_is_refused_with_a_remedy_that_works() {
    let s = with_fix();
    commit_dep(&s, &[(20, "new")]);
    move_dep(&s, "Move");
    s.sh(&format!(
        "{CLONE}; cd ../clone; git diff HEAD~ > ../short.patch
         git diff --submodule=log HEAD~ > ../log.patch
         git diff --submodule=diff HEAD~ > ../files.patch"
    ));

    s.exits(2, "pick ../short.patch").says("--submodule=diff");
    s.exits(2, "pick ../log.patch");
    s.ok("pick ../files.patch");
    assert_eq!(s.tree("third/dep/d"), lines(&[(5, "one"), (20, "new")]));
}

#[test]
fn audit_names_the_commit_that_moved_the_submodule() {
    let s = repositories();
    let old = "int f() {\n  return unsafe_read(buffer);\n}\n";
    let new = "int f() {\n  return checked_read(buffer, length);\n}\n";
    record_dep(&s, &"1".repeat(40), "Never pushed");
    let mut moved = String::new();
    for text in [old, new] {
        s.write("../dep/f.c", text);
        s.sh("cd ../dep; git add f.c; git commit -qm f");
        moved = move_dep(&s, "Move");
    }
    s.ok("init --git ../up --submodules");
    s.diff_fix(1, "third/dep/f.c", new, old, UNTESTED);

    let run = s.exits(1, "audit");
    assert_eq!(run.json["audit"][0]["commit"], *moved);
    run.says("not searched in full");
}

#[test]
fn the_trees_folder_may_be_a_submodule() {
    let s = repositories();
    s.exits(1, "init --git ../up --subdir third/dep")
        .says("set `submodules: true`");
    s.ok("init --git ../up --subdir third/dep --submodules");
    s.ok("apply");
    assert_eq!(s.files(".fixstack/tree"), [".gitmodules", "d", "leaf/l"]);
}

/// `../dep` gets a commit of `d` and a new file. The parent has a `d` too.
fn with_commit_in_dep() -> Sandbox {
    let s = repositories();
    s.write("../up/d", lines(&[]));
    s.write("../dep/new", "new\n");
    s.sh("git -C ../up add d; git -C ../up commit -qm Twin; git -C ../dep add new");
    commit_dep(&s, &[(20, "picked")]);
    s.sh(
        "cd ../dep; git format-patch -1 --stdout > ../dep.patch; git branch -f topic
          git update-ref refs/pull/1/head topic; git update-ref refs/heads/main topic~",
    );
    s
}

#[test]
fn a_submodules_own_commit_lands_in_the_submodule() {
    for command in [
        "pick --from ../dep topic",
        "pick --from ../dep '#1'",
        "pick ../dep.patch",
        "import git ../dep main..topic",
    ] {
        for (subdir, dep) in [("", "third/dep/"), ("third", "dep/"), ("third/dep", "")] {
            let s = with_commit_in_dep();
            s.ok("init --git ../up --submodules");
            if !subdir.is_empty() {
                s.append("fixstack.yaml", &format!("  subdir: {subdir}\n"));
            }
            s.line_fix(1, &format!("{dep}d"), 18, "one", UNTESTED);

            s.sh(&format!(
                "fixstack {command}; fixstack apply; fixstack check"
            ));
            let expected = lines(&[(18, "one"), (20, "picked")]);
            assert_eq!(s.tree(&format!("{dep}d")), expected, "{command}");
            assert_eq!(s.tree(&format!("{dep}new")), "new\n");
            if subdir.is_empty() {
                assert_eq!(s.tree("d"), lines(&[]));
            }
        }
    }
}

#[test]
fn a_commit_of_a_submodule_that_is_left_out_is_refused() {
    let s = with_commit_in_dep();
    s.ok("init --git ../up");
    s.exits(1, "pick --from ../dep topic")
        .says("belongs to submodule third/dep, which the tree leaves out");

    s.append("fixstack.yaml", "  submodules: true\n");
    s.sh("fixstack bump; fixstack pick --from ../dep topic");
    assert_eq!(s.tree("third/dep/d"), lines(&[(20, "picked")]));
}

#[test]
fn a_submodules_package_names_its_own_paths() {
    let s = with_fix();
    let rest = "tests: [{name: t, present: one, in: [third/dep/d]}]\nupstream: {status: candidate}";
    s.line_fix(1, "third/dep/d", 5, "one", rest);

    s.ok("export --out ../out");
    let text = s.read("../out/0001-f/pr.md");
    assert_contains(&text, "has the target as its submodule `third/dep/`.\n");
    assert_contains(&text, "\n- Search `d` for `one`:");
}

#[test]
fn leaving_submodules_out_is_not_upstreams_deletion() {
    let s = with_fix();
    s.replace("fixstack.yaml", "submodules: true", "submodules: false");

    s.exits(1, "bump")
        .says("third/dep/d: it is in a submodule that the tree leaves out\n");
}

#[test]
fn an_archive_without_its_submodule_gets_a_warning() {
    let s = repositories();
    s.sh("git -C ../up archive --prefix=up/ HEAD -o ../up.tar; fixstack init --archive ../up.tar");
    s.ok("apply")
        .says("submodule third/dep is left out of the tree");

    s.append("fixstack.yaml", "  submodules: false\n");
    assert_eq!(s.ok("apply").stderr, "");
}

#[test]
fn a_commit_of_a_submodule_that_the_tree_has_twice_needs_a_patch() {
    let s = with_commit_in_dep();
    s.append(
        "../up/.gitmodules",
        "[submodule \"n\"]\npath = again\nurl = ../dep\n",
    );
    s.sh("cd ../up; git add .gitmodules
          git update-index --add --cacheinfo 160000,$(git -C ../dep rev-parse main),again
          git commit -qm Again");
    s.ok("init --git ../up --submodules");

    let run = s.exits(1, "pick --from ../dep topic");
    run.says("belongs to several submodules: again, third/dep");
    let command = run.stderr.split('`').nth(1).unwrap();
    s.sh(&format!("(cd ../dep; {command}) | fixstack pick -"));
    assert_eq!(s.tree("again/d"), lines(&[(20, "picked")]));
    assert_eq!(s.tree("third/dep/d"), lines(&[]));
}
