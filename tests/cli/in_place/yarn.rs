//! The `patch:` entries of Yarn.

use super::two_versions::beside;
use crate::support::*;

const ENTRY: &str = "patch:up@npm%3A2.0#~/files/a.patch";

fn package(version: &str) -> String {
    format!(r#"{{"dependencies": {{"up": "{version}"}}}}"#)
}

/// A workspace in which `one` has the adopted patch, and `two` another version.
fn workspace() -> Sandbox {
    let s = beside(&["a.patch"]);
    s.write("../one/package.json", package(ENTRY));
    s.write("../two/package.json", package("1.0"));
    s.write("../fixture/package.json", package("2.0"));
    let lock =
        format!("\"a@workspace:one\":\n\"b@workspace:two\":\n  resolution: \"up@{ENTRY}\"\n");
    s.write("../yarn.lock", lock);
    s.sh("git init -q ..; fixstack import patches ../files --in-place; fixstack check");
    s
}

#[test]
fn a_value_that_has_a_version_gives_its_patch_to_that() {
    let s = beside(&["up-npm-1.0-a1.patch", "up-npm-2.0-b2.patch"]);
    let entries = r#"{"resolutions": {
        "up@npm:^1": "patch:up@npm%3A1.0#~/files/up-npm-1.0-a1.patch",
        "up": "patch:up@npm%3A2.0#./files/up-npm-2.0-b2.patch"}}"#;
    s.write("../list.json", entries);
    assert_eq!(
        s.ok("import patches ../files --in-place").each("slug"),
        "up-npm-2-0-b2"
    );
    s.ok("check");

    s.ok("bump 3.0");

    s.exits(1, "check").says("to `up@2.0`");
}

#[test]
fn an_entry_with_several_patches_has_one_version_and_must_be_installed() {
    for value in [
        "up@npm%3A2.0#~/files/a.patch&~/files/b.patch",
        "up@patch%3Aup@npm%253A2.0%23~/files/a.patch%3A%3Ahash=1#~/files/b.patch",
    ] {
        let s = beside(&["a.patch", "b.patch"]);
        s.write("../package.json", format!("{{\"up\": \"patch:{value}\"}}"));
        s.write("../yarn.lock", format!("  resolution: {value}"));
        assert_eq!(
            s.ok("import patches ../files --in-place").each("slug"),
            "a b"
        );
        s.ok("check");

        let unmatched = s.copy();
        unmatched.write("../yarn.lock", format!("  dependencies:\n    up: {value}"));
        unmatched
            .exits(1, "check")
            .says("yarn.lock without a.patch");

        s.ok("bump 3.0");
        s.exits(1, "check").says("to `up@2.0`");
    }
}

#[test]
fn each_package_of_a_workspace_must_take_just_the_same_patches() {
    let start = workspace();
    start.write("../.yarnrc.yml", "catalog:\n  up: '2.0'\n");
    for written in ["2.0", "catalog:", "patch:up@npm%3A2.0#~/files/other.patch"] {
        let s = start.copy();
        s.write("../two/package.json", package(written));

        s.exits(1, "check").says("../two/package.json");

        let resolutions = |value: &str| format!(r#"{{"resolutions": {{"up": "{value}"}}}}"#);
        s.write("../package.json", resolutions(ENTRY));
        s.ok("check");
        s.write("../package.json", resolutions("2.0"));
        s.exits(1, "check").says("`up: 2.0` may");
    }
}

#[test]
fn the_lock_is_no_other_source_of_a_rewritten_patch() {
    let s = workspace();

    s.sh("fixstack apply; fixstack new More; echo more >> .fixstack/tree/a; fixstack capture");

    assert_lacks(&s.ok("fold 2 1").stderr, "also takes");
}

#[test]
fn yarns_folder_needs_a_list_which_may_be_a_catalog() {
    let s = beside(&["a.patch"]);
    s.sh("mkdir ../.yarn; mv ../files ../.yarn/patches");
    let unnamed = s.copy();
    unnamed.ok("import patches ../.yarn/patches --in-place");
    unnamed.exits(1, "check").says("Yarn applies only");

    s.write(
        "../.yarnrc.yml",
        "catalog:\n  up: patch:up@npm%3A2.0#~/.yarn/patches/a.patch\n",
    );

    s.sh("fixstack import patches ../.yarn/patches --in-place; fixstack check");
}
