//! Shallow servers, partial clones, old versions of git, and tags that look like hashes.

use crate::fixtures::*;
use crate::support::*;

/// Has git take the remote `https://example.invalid/NAME` from the sandbox.
fn online(s: &Sandbox, script: &str) -> String {
    s.sh(&format!(
        "export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0='url.file://{}.insteadOf'
         export GIT_CONFIG_VALUE_0=https://example.invalid/; {script}",
        s.path("../").display()
    ))
}

/// Puts a script before git on the PATH, and runs the program with it.
fn with_git(s: &Sandbox, script: &str, arguments: &str) -> String {
    let real = s.sh("command -v git");
    s.write(
        "../bin/git",
        format!("#!/bin/sh\n{script}\nexec {real} \"$@\"\n"),
    );
    s.sh(&format!(
        "chmod +x ../bin/git; PATH=$PWD/../bin:$PATH fixstack {arguments} 2>&1 || echo exit $?"
    ))
}

#[test]
fn a_shallow_server_can_be_pinned_and_bumped() {
    let s = no_fixes();
    let mirror = "rm -rf ../shallow; git clone -q --depth 1 https://example.invalid/up ../shallow";
    s.commit("Second", &[]);
    online(&s, &format!("{mirror}; rm fixstack.yaml"));
    online(&s, "fixstack init --git https://example.invalid/shallow");
    s.line_fix(1, "a", 5, "one", UNTESTED);
    s.ok("--offline render");

    s.commit("Third", &[("a", &lines(&[(7, "near")]))]);
    s.commit("Fourth", &[]);
    let said = online(&s, &format!("{mirror}; fixstack bump main 2>&1"));
    assert_contains(&said, "the server has a shallow clone");
    assert_eq!(s.tree("a"), lines(&[(5, "one"), (7, "near")]));
}

/// A project on a clone that has an unpushed commit, and lacks the server's pull request 7.
fn on_a_clone() -> Sandbox {
    let s = no_fixes();
    s.commit("Pushed", &[("a", &lines(&[(5, "pushed")]))]);
    online(
        &s,
        "git clone -q ../up ../o/lib; git clone -q https://example.invalid/o/lib ../clone
        cd ../clone; echo new > new; git add new; git commit -qm Unpushed
        cd ../o/lib; git checkout -q --detach; echo asked > asked; git add asked
        git commit -qm Asked; git update-ref refs/pull/7/head HEAD; git checkout -q main",
    );
    s.replace("fixstack.yaml", "../up", "../clone");
    s
}

#[test]
fn a_pick_from_a_server_takes_its_branch_and_not_the_clones() {
    for offline in ["", "--offline"] {
        let s = on_a_clone();

        let pick = "pick main --from https://example.invalid/o/lib";
        online(&s, &format!("fixstack {offline} {pick}"));

        assert_eq!(s.files("patches"), ["0001-pushed.patch"]);
    }
}

#[test]
fn a_request_that_the_clone_lacks_is_fetched_from_its_server() {
    let s = on_a_clone();

    online(&s, "fixstack pick https://example.invalid/o/lib/pull/7");

    assert_eq!(s.tree("asked"), "asked\n");
}

#[test]
fn an_old_git_is_refused_by_name() {
    let s = applied();
    let old = "[ $1 != version ] || exec echo git version 2.29.3";
    let said = with_git(&s, old, "bump main");
    assert_contains(&said, "git 2.29.3 is too old");
    assert_contains(&said, "2.30 or later on the PATH\nexit 3");
}

#[test]
fn a_plain_apply_does_not_ask_for_the_version() {
    let s = applied();
    s.sh("rm -rf .fixstack");
    let said = with_git(&s, "[ $1 != version ] || touch ../asked", "apply");
    assert_lacks(&said, "exit");
    assert!(!s.path("../asked").exists());
}

#[test]
fn a_partial_clone_fetches_nothing_offline_even_if_git_knows_no_switch_for_that() {
    let s = applied();
    s.sh("git -C ../up config uploadpack.allowFilter true
          git -C ../up config uploadpack.allowAnySHA1InWant true
          git clone -q --filter=blob:none file://$PWD/../up ../partial");
    let unseen = s.commit("Unseen", &[("c", "new\n")]);
    s.replace("fixstack.yaml", "../up", "https://example.invalid/up");
    s.ok("--offline --reference ../partial render");
    let before = s.files("../partial/.git/objects");

    let arguments = format!("--offline --reference ../partial bump {unseen}");
    assert_contains(
        &with_git(&s, "unset GIT_NO_LAZY_FETCH", &arguments),
        "cannot find",
    );
    assert_eq!(s.files("../partial/.git/objects"), before);
}

#[test]
fn a_tag_of_digits_is_a_name_wherever_it_stands() {
    let s = no_fixes();
    s.sh("cd ../up; git tag 20240115; git checkout -q -b fork");
    s.commit("Fork", &[("a", "fork\n")]);
    s.sh("cd ../up; git tag 20240116; git checkout -q main");
    s.commit("Next", &[("b", "next\n")]);
    s.sh("git -C ../up tag 20240201");
    s.write(
        "fixstack.yaml",
        "format: 1\nname: t\nsource: {git: ../up, rev: '20240115'}\n\
         layers: [{name: f, git: ../up, rev: '20240116', base: '20240115'}]\n",
    );

    s.sh("fixstack render; fixstack check; fixstack bump 20240201; fixstack check");
    assert_eq!([s.tree("a"), s.tree("b")], ["fork\n", "next\n"]);
}
