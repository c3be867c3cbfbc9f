use crate::support::*;

/// A fork on the branch `fork` of the upstream repository, which changes line 5 and adds two files.
fn forked() -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    let base = s.sh("cd ../up; git rev-parse HEAD; git checkout -q -b fork");
    let fork = s.commit(
        "Fork",
        &[
            ("a", &lines(&[(5, "fork")])),
            ("gpu/k", "kernel \n"),
            ("docs/x", "x\n"),
        ],
    );
    s.sh("git -C ../up checkout -q main");
    s.append("fixstack.yaml", &format!("layers:\n  - name: fork\n    git: ../up\n    rev: \"{fork}\"\n    base: \"{base}\"\n    paths: ['**', '!docs/**']\n"));
    s.diff_fix(1, "a", &lines(&[]), &lines(&[(25, "fix")]), UNTESTED);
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
    assert_eq!(
        s.snapshot(".fixstack/tree").into_keys().collect::<Vec<_>>(),
        ["a", "gpu/k"]
    );
    let blame = s.ok("blame a").json["blame"]["lines"].clone();
    assert_eq!(
        [0, 4, 24].map(|line| blame[line]["owner"].clone()),
        ["upstream", "layer fork", "fix 1"]
    );
}

#[test]
fn a_resolution_is_stored_and_carried_by_later_bumps() {
    let s = forked();
    let cause = s.commit("Clash", &[("a", &lines(&[(5, "up")]))]);
    let run = s.exits(1, "bump main");
    assert_eq!(
        (
            run.json["layers"][0]["conflicts"][0]["caused_by"].clone(),
            run.each("outcome")
        ),
        (cause.into(), "clean".into())
    );
    s.edit("a", &lines(&[(5, "both")]));
    s.ok("bump --continue");
    assert!(s.read("fixes/resolutions/fork/a.patch").contains("+both"));
    s.commit("Nearby", &[("a", &lines(&[(5, "up"), (7, "near")]))]);
    s.ok("bump main");
    commit_in_fork(&s, &[("a", &lines(&[(5, "fork"), (15, "more")]))]);
    s.ok("bump fork --layer fork");
    s.sh("rm -rf .fixstack; fixstack check; fixstack apply --locked");
    assert_eq!(
        s.tree("a"),
        lines(&[(5, "both"), (7, "near"), (15, "more"), (25, "fix")])
    );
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
    assert_eq!(s.read("fixstack.yaml").matches(&newer).count(), 2);
}

#[test]
fn a_conflict_names_the_forks_commit() {
    let s = forked();
    let cause = commit_in_fork(&s, &[("a", &lines(&[(5, "fork"), (25, "theirs")]))]);
    assert_eq!(
        s.exits(1, "bump fork --layer fork --dry-run").json["fixes"][0]["conflicts"][0]["caused_by"],
        cause
    );
}

#[test]
fn an_overlay_gives_its_resolution_and_has_its_stale_lines_called_out() {
    let s = forked();
    let old = s.sh("git -C ../up rev-parse HEAD");
    let new = s.commit(
        "Clash and mend",
        &[("a", &lines(&[(5, "up"), (12, "mended")]))],
    );
    s.sh("rm -r fixes patches fixstack.lock .fixstack");
    s.replace(
        "fixstack.yaml",
        &format!("rev: \"{old}"),
        &format!("rev: \"{new}"),
    );
    s.write("../ov/a", lines(&[(5, "both"), (25, "fix")]));
    s.write("../ov/gpu/k", "kernel \n");
    s.ok("import overlay ../ov").says("only undoes upstream's");
    assert!(s.read("fixes/resolutions/fork/a.patch").contains("+both"));
    assert_eq!(
        s.ok("show 1").json["show"]["hunks"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    s.ok("overlay --out ../ov --check");
}
