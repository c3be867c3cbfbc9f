//! A fork's changes as a layer: filtering, conflicts, stored resolutions and moving the fork.

use crate::support::*;

/// A layer from upstream's branch `fork`, which changes line 5 and adds two files, and one fix.
fn forked() -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    let base = s.sh("cd ../up; git rev-parse HEAD; git checkout -q -b fork");
    let a = lines(&[(5, "fork")]);
    let files = [("a", &*a), ("gpu/k", "kernel \n"), ("docs/x", "x\n")];
    let fork = s.commit("Fork", &files);
    s.sh("git -C ../up checkout -q main");

    let layers = format!(
        r#"layers:
  - name: fork
    git: ../up
    rev: "{fork}"
    base: "{base}"
    paths: ['**', '!docs/**']
"#
    );
    s.append("fixstack.yaml", &layers);
    s.line_fix(1, "a", 25, "fix", UNTESTED);
    s.ok("verify");
    s
}

fn commit_in_fork(s: &Sandbox, files: &[(&str, &str)]) -> String {
    s.sh("git -C ../up checkout -q fork");
    let commit = s.commit("More", files);
    s.sh("git -C ../up checkout -q main");
    commit
}

#[test]
fn a_layer_is_filtered_and_blamed() {
    let s = forked();

    assert_eq!(s.files(".fixstack/tree"), ["a", "gpu/k"]);

    let run = s.ok("blame a");
    let blamed = &run.json["blame"]["lines"];
    assert_eq!(blamed[0]["owner"], "upstream");
    assert_eq!(blamed[4]["owner"], "layer fork");
    assert_eq!(blamed[24]["owner"], "fix 1");
}

#[test]
fn a_resolution_is_stored_and_carried_by_later_bumps() {
    let s = forked();
    let clash = s.commit("Clash", &[("a", &lines(&[(5, "up")]))]);
    let run = s.exits(1, "bump main");
    assert_eq!(run.json["layers"][0]["conflicts"][0]["caused_by"], clash);
    assert_eq!(run.each("outcome"), "clean");

    s.edit("a", &lines(&[(5, "both")]));
    s.ok("bump --continue");
    assert_contains(&s.read("fixes/resolutions/fork/a.patch"), "+both");

    s.commit("Nearby", &[("a", &lines(&[(5, "up"), (7, "near")]))]);
    s.ok("bump main");
    commit_in_fork(&s, &[("a", &lines(&[(5, "fork"), (15, "more")]))]);
    s.ok("bump fork --layer fork");

    s.sh("rm -rf .fixstack; fixstack check; fixstack apply --locked");
    let expected = lines(&[(5, "both"), (7, "near"), (15, "more"), (25, "fix")]);
    assert_eq!(s.tree("a"), expected);
}

#[test]
fn a_fork_that_merged_a_newer_upstream_needs_the_source_bumped_first() {
    let s = forked();
    let newer = s.commit("Newer", &[("b", "b\n")]);
    s.sh("cd ../up; git checkout -q fork; git merge -q --no-edit main; git checkout -q main");

    s.exits(1, "bump fork --layer fork")
        .says(&format!("fixstack bump {newer}"));
    s.ok("bump main");
    s.ok("bump fork --layer fork");

    // The commit is now both the source's pin and the layer's base.
    assert_eq!(s.read("fixstack.yaml").matches(&newer).count(), 2);
}

#[test]
fn a_conflict_names_the_forks_commit() {
    let s = forked();
    let clash = commit_in_fork(&s, &[("a", &lines(&[(5, "fork"), (25, "theirs")]))]);

    let run = s.exits(1, "bump fork --layer fork --dry-run");

    assert_eq!(run.json["fixes"][0]["conflicts"][0]["caused_by"], clash);
}

#[test]
fn an_overlay_gives_its_resolution_and_has_its_stale_lines_called_out() {
    let s = forked();
    let old = s.sh("git -C ../up rev-parse HEAD");
    let a = lines(&[(5, "up"), (12, "mended")]);
    let new = s.commit("Clash and mend", &[("a", &a)]);
    s.sh("rm -r fixes patches fixstack.lock .fixstack");
    let rev = |commit: &str| format!("rev: \"{commit}");
    s.replace("fixstack.yaml", &rev(&old), &rev(&new));

    // The overlay settles line 5, and lacks upstream's mending of line 12.
    s.write("../ov/a", lines(&[(5, "both"), (25, "fix")]));
    s.write("../ov/gpu/k", "kernel \n");
    s.ok("import overlay ../ov")
        .says("fix 1 undoes all or part of upstream's");

    assert_contains(&s.read("fixes/resolutions/fork/a.patch"), "+both");
    assert_eq!(items(&s.ok("show 1").json["show"]["hunks"]).len(), 2);
    s.ok("overlay --out ../ov --check");
}

#[test]
fn a_bump_of_the_layer_lists_the_forks_changes_that_paths_leave_out() {
    let s = forked();
    let fork = commit_in_fork(&s, &[("gpu/k", "new\n"), ("docs/y", "y\n")]);

    let bump = s.ok(&format!("bump {fork} --layer fork"));

    let left_out = serde_json::json!([{"layer": "fork", "paths": ["docs/y"]}]);
    assert_eq!(bump.json["bump"]["left_out"], left_out);
    assert_contains(
        &s.read(".fixstack/bump-report.md"),
        "leaves out\n\n- `docs/y`\n",
    );
}

#[test]
fn a_resolution_follows_a_file_that_the_fork_renames() {
    for is_renamed_first in [true, false] {
        let s = forked();
        s.ok("drop 1");
        let rename = || {
            s.sh("cd ../up; git checkout -q fork; git mv a y; git commit -qm Rename; git checkout -q main");
            s.ok("bump fork --layer fork");
        };
        if is_renamed_first {
            rename();
        }
        s.commit("Clash", &[("a", &lines(&[(5, "up"), (15, "far")]))]);
        s.exits(1, "bump main");
        let name = if is_renamed_first { "y" } else { "a" };
        s.edit(name, &lines(&[(5, "both"), (15, "far")]));
        s.ok("bump --continue");
        if !is_renamed_first {
            rename();
        }

        commit_in_fork(&s, &[("y", &lines(&[(5, "fork"), (25, "later")]))]);
        s.ok("bump fork --layer fork");

        assert_eq!(s.files(".fixstack/tree"), ["gpu/k", "y"]);
        let wanted = lines(&[(5, "both"), (15, "far"), (25, "later")]);
        assert_eq!(s.tree("y"), wanted);
    }
}

/// The fork has renamed `a` to `k` and changed it, and upstream has done this.
fn with_renaming_fork(upstream_does: &str) -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[])), ("b", "b\n")]);
    s.sh("cd ../up; git checkout -q -b fork; git mv a k");
    let fork = s.commit("Fork", &[("k", &lines(&[(5, "fork")]))]);
    s.sh(&format!("cd ../up; git checkout -q main; {upstream_does}"));
    s.commit("Upstream", &[]);
    s.append(
        "fixstack.yaml",
        &format!("layers: [{{name: fork, git: ../up, rev: '{fork}'}}]\n"),
    );
    s.ok("apply");
    s.exits(1, "bump main");
    s
}

#[test]
fn a_file_that_the_fork_renames_and_upstream_deletes_can_be_kept() {
    let s = with_renaming_fork("git rm -q a");
    s.ok("bump --accept fork");
    s.ok("apply --out ../fresh");
    assert_eq!(s.files("../fresh"), ["b", "k"]);
}

#[test]
fn of_two_new_names_upstreams_can_be_kept() {
    let s = with_renaming_fork("git mv a u");
    s.sh("mv .fixstack/tree/k .fixstack/tree/u");
    s.ok("bump --continue");
    s.ok("apply --out ../fresh");
    assert_eq!(s.files("../fresh"), ["b", "u"]);
    assert_eq!(s.read("../fresh/u"), lines(&[(5, "fork")]));
}

#[test]
fn a_layer_that_is_resolved_to_nothing_is_given_up() {
    let s = crate::fixtures::with_layer();
    let theirs = lines(&[(15, "theirs")]);
    s.commit("Clash", &[("a", &theirs)]);
    s.exits(1, "bump main");
    s.edit("a", &theirs);
    assert_eq!(
        s.ok("bump --continue").json["layers"][0]["outcome"],
        "given-up"
    );
}
