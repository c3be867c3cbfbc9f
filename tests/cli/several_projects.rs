//! `status`, `check`, `verify` and `outdated` at the root of a host with several projects.

use crate::support::*;

/// A host with the projects `deps/one` and `deps/two`, each of which has a tested fix.
fn host() -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.line_fix(1, "a", 5, "mine", &tested("{name: t, run: grep -q mine a}"));
    s.replace("fixstack.yaml", "../up", "../../../up");
    s.sh(
        "git -C ../up tag v1.0; mkdir -p ../one; mv * ../one; mkdir deps
        cp -R ../one deps/one; mv ../one deps/two
        for name in one two; do fixstack -C deps/$name render; done",
    );
    s
}

fn paths(run: &Run) -> Vec<&str> {
    let projects = items(&run.json["projects"]).iter();
    projects.map(|it| it["path"].as_str().unwrap()).collect()
}

#[test]
fn each_command_covers_every_project_with_or_without_git() {
    let s = host();
    for prepare in ["true", "git init -q ."] {
        s.sh(prepare);
        for command in ["status", "check", "verify --prove", "outdated"] {
            assert_eq!(paths(&s.ok(command)), ["deps/one", "deps/two"], "{command}");
        }
    }
    let run = s.ok("-C deps verify --prove");
    assert_eq!(paths(&run), ["one", "two"]);
    assert_eq!(run.json["projects"][1]["fixes"][0]["proof"], "proven");
}

#[test]
fn one_projects_trouble_fails_the_run_and_hides_no_other() {
    let s = host();
    s.replace("deps/one/fixes/0001-f.yaml", "Because", "Since");
    s.write("deps/broken/fixstack.yaml", "format: 1\n");

    let run = s.exits(2, "check");

    let projects = items(&run.json["projects"]);
    let oks: Vec<_> = projects
        .iter()
        .map(|it| it["ok"].as_bool().unwrap())
        .collect();
    assert_eq!(oks, [false, false, true]);
    run.says("--> deps/one/fixes/0001-f.yaml")
        .says("`fixstack -C deps/one render`");
    assert_contains(
        &s.transcript("check --annotate"),
        "file=deps/one/fixes/0001-f.yaml",
    );
}

#[test]
fn the_projects_are_one_table() {
    let s = host();
    s.commit("Next", &[("a", &lines(&[(5, "mine")]))]);
    s.sh("git -C ../up tag v1.1; fixstack -C deps/two bump v1.1");

    insta::assert_snapshot!(s.transcript("outdated"), @r"
    $ fixstack outdated
    deps/one  1.0 → 1.1          upstream has taken fix 1; a bump would not stop
    deps/two  1.1 is the latest
    [exit 0]
    ");
}

#[test]
fn a_dependencys_own_project_is_none_of_the_hosts() {
    let s = host();
    s.commit("Use fixstack", &[("fixstack.yaml", "theirs")]);
    s.append("deps/one/fixstack.yaml", "outputs: [{dir: ../../vendor}]\n");
    s.ok("-C deps/one bump main");

    assert_eq!(paths(&s.ok("check")), ["deps/one", "deps/two"]);
}

#[test]
fn options_for_one_project_are_refused() {
    host().exits(2, "verify --only 1").says("-C");
}

#[test]
fn a_project_at_the_hosts_top_names_the_others_and_covers_them_on_request() {
    let s = host();
    s.sh("git init -q .; fixstack init --git ../up --rev main; fixstack render");
    s.replace("deps/one/fixes/0001-f.yaml", "Because", "Since");

    assert_contains(&s.sh("fixstack check"), "not checked: 2 projects");
    let run = s.exits(1, "check --every-project");
    assert_eq!(paths(&run), [".", "deps/one", "deps/two"]);
}
