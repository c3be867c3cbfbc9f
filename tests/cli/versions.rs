//! A source that is pinned by the host's version, and an archive with upstream's history.

use serde_json::json;

use crate::support::*;

/// Tags upstream's last commit, and makes its archive, which has a generated file too.
fn release(s: &Sandbox, version: &str) {
    s.sh(&format!(
        "cd ../up; git tag v{version}; mkdir -p ../dl/lib-{version}
        git archive HEAD | tar x -C ../dl/lib-{version}
        cd ../dl; echo {version} > lib-{version}/generated; tar czf lib-{version}.tgz lib-{version}"
    ));
}

/// A project on 1.9 with a fix of line 5, whose version stands in two files of the host.
fn on_archive(more_keys: &str) -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    release(&s, "1.9");
    s.write("deps.toml", "lib = \"=1.9\"\n");
    s.write("deps.txt", "lib==1.9\n");
    s.write(
        "fixstack.yaml",
        format!(
            "format: 1\nname: lib\nsource:\n  archive: ../dl/lib-{{version}}.tgz\n  version-from:\n    \
             - {{file: deps.toml, match: 'lib = \"=(.*)\"'}}\n    \
             - {{file: deps.txt, match: 'lib==(.*)'}}\n{more_keys}"
        ),
    );
    s.line_fix(1, "a", 5, "mine", UNTESTED);
    s.ok("render");
    s
}

const REPOSITORY_KEY: &str = "  repository: ../up\n";

fn release_next(s: &Sandbox) {
    s.commit("Later", &[("a", &lines(&[(20, "later")]))]);
    release(s, "1.10");
}

#[test]
fn a_bots_edit_of_any_place_fails_check_and_a_bare_bump_mends_it() {
    for file in ["deps.toml", "deps.txt"] {
        let s = on_archive("outputs: [{dir: vendor}]\n");
        release_next(&s);
        s.replace(file, "1.9", "1.10");

        s.exits(1, "check")
            .says("moved from 1.9 to 1.10")
            .says(file);
        s.exits(1, "apply");
        s.ok("bump");

        s.ok("check");
        assert_eq!(s.read("vendor/a"), lines(&[(5, "mine"), (20, "later")]));
        assert_eq!(s.read("vendor/generated"), "1.10\n");
        assert_eq!(
            s.read("deps.toml") + &s.read("deps.txt"),
            "lib = \"=1.10\"\nlib==1.10\n"
        );
    }
}

#[test]
fn a_bump_takes_a_version_however_it_is_named() {
    let start = on_archive("");
    release_next(&start);

    for to in ["1.10", "v1.10", "../dl/lib-1.10.tgz"] {
        let s = start.copy();
        s.ok(&format!("bump {to}"));
        assert_eq!(s.read("deps.txt"), "lib==1.10\n");
        assert_contains(&s.read("fixstack.yaml"), "lib-{version}.tgz");
    }
    start.exits(2, "bump ../up/a").says("is no version of");
    start.exits(2, "bump a/b").says("is no version");
}

#[test]
fn the_lock_holds_the_checksum_of_a_version() {
    let s = on_archive("");
    s.sh("cd ../dl; echo more >> lib-1.9/a; tar czf lib-1.9.tgz lib-1.9; rm -r ../cache");

    s.exits(3, "apply").says("checksum");
}

#[test]
fn a_version_fills_a_tag() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    release(&s, "1.9");
    release_next(&s);
    s.sh("rm fixstack.yaml; fixstack init --git ../up --version 1.9; fixstack render");

    s.ok("bump 1.10");

    assert_contains(&s.read("fixstack.yaml"), "version: \"1.10\"");
    assert_eq!(s.tree("a"), lines(&[(20, "later")]));
    s.ok("check");
}

#[test]
fn a_version_and_its_placeholder_go_together() {
    let s = Sandbox::empty();
    for (keys, message) in [
        ("archive: a.tgz, version: '1'", "has `{version}` in it"),
        ("git: a, rev: 'v{version}'", "what `{version}` stands for"),
        ("archive: '{version}', version: ../x", "is no version"),
        ("git: a, rev: b, repository: c", "goes with `archive`"),
    ] {
        s.write(
            "fixstack.yaml",
            format!("format: 1\nname: n\nsource: {{{keys}}}\n"),
        );
        s.exits(2, "check").says(message).says("fixstack.yaml:3");
    }
}

#[test]
fn with_a_repository_an_archive_has_picks_landings_forecasts_and_exports() {
    let s = on_archive(REPOSITORY_KEY);
    let commit = s.commit("Mend", &[("a", &lines(&[(12, "guess")]))]);
    s.commit("Rework", &[("a", &lines(&[(12, "measure")]))]);
    release(&s, "1.10");
    let breaking = s.commit("Break", &[("a", &lines(&[(5, "theirs"), (12, "measure")]))]);

    s.ok(&format!("pick {commit}"));
    assert_eq!(
        s.ok("forecast").each("breaks_at"),
        format!("{breaking} null")
    );
    assert_eq!(s.ok("forecast 1.10").each("outcome"), "clean absorbed");

    s.ok("export 1 --out ../out");
    s.sh("git clone -qb v1.9 ../up ../clone; git -C ../clone am ../out/*/*.patch");

    assert_eq!(s.ok("bump 1.10").each("outcome"), "clean absorbed");
    assert_eq!(s.tree("generated"), "1.10\n");
}

#[test]
fn an_archive_may_be_one_folder_of_a_repository_with_several_packages() {
    let s = Sandbox::new(&[("crates/lib/a", &lines(&[]))]);
    let release = |version: &str| {
        s.sh(&format!(
            "cd ../up; git tag lib-v{version}; git tag other-v{version} $(git rev-list --max-parents=0 HEAD)
            git archive --prefix=lib/ -o ../lib-{version}.tar HEAD:crates/lib"
        ))
    };
    release("1.0");
    s.commit("Mend", &[("crates/lib/a", &lines(&[(5, "guess")]))]);
    s.commit("Rework", &[("crates/lib/a", &lines(&[(5, "measure")]))]);
    release("1.1");
    s.sh("rm fixstack.yaml; fixstack init --archive ../lib-1.0.tar --repository ../up");
    s.append("fixstack.yaml", "  repository-subdir: crates/lib\n");

    s.ok("pick main~1");

    assert_eq!(s.tree("a"), lines(&[(5, "guess")]));
    assert_eq!(s.ok("bump 1.1").each("outcome"), "absorbed");
}

#[test]
fn an_archive_is_bumped_although_its_repository_is_out_of_reach() {
    let s = on_archive("  repository: ../gone\n");
    release_next(&s);

    s.ok("bump 1.10")
        .says("upstream's commits are not searched");
}

#[test]
fn outdated_names_the_latest_release_and_what_it_does_to_the_fixes() {
    let s = on_archive(REPOSITORY_KEY);
    assert_eq!(s.ok("outdated").json["outdated"]["target"], json!(null));
    s.line_fix(2, "a", 15, "taken", UNTESTED);
    s.line_fix(3, "a", 25, "stays", UNTESTED);
    s.ok("render");
    s.commit("Next", &[("a", &lines(&[(5, "theirs"), (15, "taken")]))]);
    release(&s, "1.10");
    release(&s, "2.0-rc1");
    let before = s.snapshot("");
    let wanted = json!({
        "version": "1.9", "latest": "1.10", "target": "1.10", "absorbed": [2], "conflicts": [1], "unforeseen": [],
    });

    assert_eq!(s.ok("outdated").json["outdated"], wanted);
    assert_eq!(s.snapshot(""), before);

    s.sh("rm ../dl/lib-1.10.tgz");
    let run = s.ok("outdated");
    assert_eq!(run.says("held against the tag").json["outdated"], wanted);
}

#[test]
fn outdated_places_a_commit_among_the_releases() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.ok("outdated").says("no tag of a release");
    release_next(&s);
    assert_eq!(s.ok("outdated").json["outdated"]["target"], "v1.10");

    s.commit("Past it", &[("b", "b")]);
    s.ok("bump main");
    assert_contains(&s.transcript("outdated"), "past the latest release, 1.10");

    s.commit("Later", &[("c", "c")]);
    s.sh("cd ../up; git tag up-v1.11; git tag other-v7.0");
    assert_eq!(s.ok("outdated").json["outdated"]["target"], "up-v1.11");

    on_archive("").ok("outdated").says("`repository`");
}

#[test]
fn a_forecast_does_not_vouch_for_a_file_that_only_the_archive_has() {
    let s = on_archive(REPOSITORY_KEY);
    s.sh("fixstack new Made; echo ours > .fixstack/tree/generated; fixstack capture");
    release_next(&s);

    assert_eq!(s.ok("forecast 1.10").json["unforeseen"], json!([2]));
    s.sh("rm ../dl/lib-1.10.tgz");
    assert_eq!(s.ok("outdated").json["outdated"]["unforeseen"], json!([2]));
}

#[test]
fn outdated_knows_the_ways_in_which_releases_are_tagged() {
    for tags in [
        ["2023-11-01", "2024-02-01", "2024-07-02"],
        ["up-8_9_0", "up-8_9_1", "up-8_10_1"],
        ["7.1.1-9", "7.1.1-10", "7.1.1-38"],
        ["v1.0.0+1.2", "v2.0.0-0", "v1.0.1+1.3"],
        ["1.2.0", "v20100101", "v1.4.0"],
        ["release-1.12.1", "other-v9.0", "v1.15.2"],
        ["v3.5", "v3.6-rc", "v3.5a"],
    ] {
        let s = Sandbox::new(&[("a", "old")]);
        for tag in tags {
            s.commit(tag, &[("a", tag)]);
            s.sh(&format!("git -C ../up tag {tag}"));
        }
        s.sh(&format!("fixstack render; fixstack bump {}", tags[0]));

        assert_eq!(s.ok("outdated").json["outdated"]["target"], tags[2]);
    }
}

#[test]
fn outdated_asks_the_repository_that_a_submodule_was_cloned_from() {
    let s = Sandbox::new(&[("a", "old")]);
    s.sh("git -C ../up tag v1.0; rm fixstack.yaml; git init -q .
        git -c protocol.file.allow=always submodule -q add ../up lib
        fixstack init --git lib; fixstack render");
    s.commit("Next", &[("a", "new")]);
    s.sh("git -C ../up tag v1.1");

    let run = s.ok("outdated");

    assert_eq!(run.says("fetch --tags").json["outdated"]["latest"], "1.1");
}

/// A project on a release that ships only `a`. Upstream has then fixed that, and this file too.
fn with_fix_of_unshipped(file: &str) -> Sandbox {
    let s = Sandbox::new(&[("a", "old\n"), (file, "old\n")]);
    s.sh(
        "git -C ../up tag v1.0; git -C ../up archive --prefix=lib/ -o ../lib-1.0.tar HEAD a
        rm fixstack.yaml; fixstack init --archive ../lib-1.0.tar --repository ../up",
    );
    s.commit("Fix", &[("a", "new\n"), (file, "new\n")]);
    s
}

#[test]
fn a_pick_leaves_out_what_the_release_does_not_ship() {
    let s = with_fix_of_unshipped("test");

    s.ok("pick main").says("the archive lacks test");

    assert_eq!(s.files(".fixstack/tree"), ["a"]);
    s.sh("git -C ../up tag v1.1; git -C ../up archive --prefix=lib/ -o ../lib-1.1.tar HEAD a");
    assert_eq!(s.ok("bump 1.1").each("outcome"), "absorbed");
}

#[test]
fn an_overlay_keeps_its_folder_when_upstream_takes_the_last_fix() {
    let s = on_archive("overlays: [{dir: copies}]\n");
    s.commit("Take it", &[("a", &lines(&[(5, "mine")]))]);
    release(&s, "1.10");

    s.sh("fixstack bump 1.10; fixstack check --strict");
    assert_eq!(s.files("copies"), [".gitkeep"]);

    s.sh("fixstack new More; echo more >> .fixstack/tree/a; fixstack capture");
    assert_eq!(s.files("copies"), ["a"]);
}

#[test]
fn a_pick_without_the_code_that_it_fixes_does_not_count_as_fixed() {
    let s = with_fix_of_unshipped("source.ts");
    s.ok("pick main");
    s.append("fixes/0001-fix.yaml", "advisories: [CVE-2025-12345]\n");
    s.ok("render");

    s.ok("check").says("The archive lacks source.ts");
    let run = s.ok("export --format openvex --out ../vex.json");
    assert_eq!(run.json["advisories"][0]["status"], "under_investigation");
}

#[test]
fn a_backport_counts_as_fixed_only_with_what_the_release_makes_of_its_file() {
    for (file, status) in [("a", "fixed"), ("generated.in", "under_investigation")] {
        let s = Sandbox::new(&[("a", "old\n"), ("generated.in", "old\n")]);
        release(&s, "1.0");
        s.sh("rm fixstack.yaml; fixstack init --archive ../dl/lib-1.0.tgz --repository ../up");
        s.commit("Fix\n\nCVE: CVE-2025-12345", &[(file, "new\n")]);
        s.ok("pick main");

        let run = s.ok("export --format openvex --out ../vex.json");

        assert_eq!(run.json["advisories"][0]["status"], status);
    }
}

#[test]
fn outdated_does_not_guess_among_the_packages_that_share_the_pin() {
    let s = Sandbox::new(&[("cli/a", "old")]);
    s.sh("git -C ../up tag grep-0.2; git -C ../up tag grep-cli-0.1");
    s.commit("Next", &[("cli/a", "new")]);
    s.sh("git -C ../up tag grep-0.9; git -C ../up tag grep-cli-0.3");

    s.ok("outdated").says("releases are not known");

    s.sh("rm fixstack.yaml; fixstack init --git ../up --rev grep-cli-0.1 --subdir cli");
    assert_eq!(s.ok("outdated").json["outdated"]["target"], "grep-cli-0.3");
}
