//! Passwords, tokens and this machine's paths stay out of all that is generated or printed.

use crate::support::*;

const SECRET: &str = "hunter2word";

/// Runs the commands with `../up` as a reference, and returns all that they print and write, but
/// for the manifest.
fn all_output(s: &Sandbox, commands: &[&str]) -> String {
    let mut script = String::from("export FIXSTACK_REFERENCE=../up\n");
    for command in commands {
        script += &format!("fixstack --offline {command} 2>&1 || true\n");
    }
    let printed = s.sh(&script);

    let mut written = s.snapshot("");
    written.remove("fixstack.yaml");
    written.extend(s.snapshot("../out"));
    let report = s.sh("cat .fixstack/bump-report.md; git -C .fixstack/tree log --all");
    format!("{printed}{written:?}{report}")
}

const EVERYTHING: &[&str] = &[
    "verify --record --junit ../out/junit.xml",
    "status",
    "show 1",
    "export --out ../out/packages",
    "export --format quilt --out ../out/series",
    "report --html ../out/report.html",
    "forecast",
    "bump main",
    "bump no-such-branch",
    "log",
    "check",
];

/// A project with one fix, whose source and layer are both at `location`.
fn located_at(location: impl Fn(&Sandbox) -> String) -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    let pin = s.sh("git -C ../up rev-parse HEAD");
    s.append(
        "fixstack.yaml",
        &format!("layers: [{{name: fork, git: ../up, rev: '{pin}'}}]\n"),
    );
    s.replace("fixstack.yaml", "../up", &format!("'{}'", location(&s)));
    s.line_fix(1, "a", 5, "one", &tested("{name: t, present: one}"));
    s.commit("Next", &[("b", "b\n")]);
    s
}

#[test]
fn no_login_or_token_of_a_url_is_shown_and_its_port_and_path_are() {
    for url in [
        format!("https://me:{SECRET}@forge.example.org:3000/git/lib.git"),
        format!("https://{SECRET}@forge.example.org:3000/git/lib.git"),
        format!("https://forge.example.org:3000/git/lib.git?token={SECRET}"),
    ] {
        let s = located_at(|_| url.clone());

        let output = all_output(&s, EVERYTHING);

        assert_lacks(&output, SECRET);
        let public = "https://forge.example.org:3000/git/lib.git";
        assert_contains(&s.read("fixstack.lock"), &format!("location: {public}\n"));
        assert_contains(&s.read("../out/packages/0001-f/notes.md"), public);
        assert_contains(&s.read("fixstack.yaml"), &url);
        s.ok("check");
    }
}

#[test]
fn no_absolute_path_is_shown_and_the_source_is_still_found() {
    for scheme in ["", "file://"] {
        let s = located_at(|s| format!("{scheme}{}", s.path("../up").display()));

        let output = all_output(&s, EVERYTHING);

        let sandbox = s.path("../");
        assert_lacks(&output, sandbox.to_str().unwrap());
        assert_contains(&s.read("fixstack.lock"), "location: '.../up'\n");
        s.commit("Clash", &[("a", &lines(&[(5, "up")]))]);
        s.exits(1, "bump main");
        s.edit("a", &lines(&[(5, "both")]));
        s.sh("fixstack bump --continue; fixstack check");
    }
}

#[test]
fn a_failed_fetch_and_a_misplaced_url_are_reported_without_the_secret() {
    // Nothing listens on a port that has just been given up.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    drop(listener);

    for url in [
        format!("http://me:{SECRET}@{address}/lib"),
        format!("http://{address}/lib?key={SECRET}"),
    ] {
        let s = Sandbox::empty();
        let run = s.exits(3, &format!("init --git {url}"));
        run.says(&format!("cannot fetch from http://{address}/lib\n"));
        assert_lacks(&run.stderr, SECRET);

        s.write(
            "fixstack.yaml",
            format!("format: 1\nname: x\nsource: {url}\n"),
        );
        assert_lacks(&s.exits(2, "check").stderr, SECRET);
    }
}

#[test]
fn a_stopped_bump_to_an_archive_writes_its_location_as_it_was_given() {
    let s = Sandbox::empty();
    for (version, text) in [(1, "5"), (2, "up")] {
        s.write(&format!("../lib-{version}/a"), lines(&[(5, text)]));
        s.sh(&format!("cd ..; tar cf lib-{version}.tar lib-{version}"));
    }
    let [old, new] = ["../lib-1.tar", "../lib-2.tar"].map(|file| s.path(file));
    s.ok(&format!("init --archive {}", old.display()));
    s.line_fix(1, "a", 5, "one", UNTESTED);
    s.ok("apply");

    s.exits(1, &format!("bump {}", new.display()));
    s.edit("a", &lines(&[(5, "both")]));
    s.ok("bump --continue");

    assert_contains(&s.read("fixstack.yaml"), new.to_str().unwrap());
    assert_contains(&s.read("fixstack.lock"), "location: '.../lib-2.tar'\n");
}

#[test]
fn a_recorded_url_is_the_page_that_was_meant() {
    let start = Sandbox::new(&[("a", &lines(&[]))]);
    start.sh("git -C ../up checkout -q -b topic");
    let head = start.commit("Change", &[("a", &lines(&[(5, "x")]))]);
    start.sh("cd ../up; git update-ref refs/pull/12/head HEAD; git checkout -q main");
    let pages = "http://forge.example.org:3000/git/O/Lib";
    let with_login = pages.replace("//", &format!("//me:{SECRET}@"));

    for (setup, what, url) in [
        (
            "",
            format!("{with_login}/pulls/12/files?t={SECRET}"),
            format!("{pages}/pulls/12"),
        ),
        (
            "",
            format!("{with_login}/commit/{head}"),
            format!("{pages}/commit/{head}"),
        ),
        (
            "remote add origin",
            "'#12'".to_owned(),
            format!("{pages}/pull/12"),
        ),
        (
            "",
            "--from ../up '#12'".to_owned(),
            ".../up/pull/12".to_owned(),
        ),
    ] {
        let s = start.copy();
        if !setup.is_empty() {
            s.sh(&format!("git -C ../up {setup} {with_login}.git"));
        }

        let run = s.ok(&format!("--offline pick {what}"));

        assert_lacks(&run.stderr, SECRET);
        let record = s.read("fixes/0001-change.yaml").replace(['"', '\''], "");
        assert_contains(&record, &format!("url: {url}\n"));
    }

    start.line_fix(1, "a", 9, "y", UNTESTED);
    start.ok(&format!("mark 1 submitted --url {with_login}/pulls/13"));
    assert_contains(&start.read("LOCAL_FIXES.md"), &format!("{pages}/pulls/13"));
}

#[test]
fn a_link_is_published_without_its_login_and_token() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    let link = format!("https://me:{SECRET}@example.org/x?page=2&private_token={SECRET}#top");
    s.line_fix(1, "a", 5, "one", &tested("{name: t, present: one}"));
    s.append("fixes/0001-f.yaml", &format!("links: ['{link}']\n"));
    s.append(
        "fixstack.yaml",
        &format!("upstreams: {{source: {{tracking: '{link}'}}}}\n"),
    );

    s.ok(&format!("mark 1 submitted --url '{link}'"));
    s.ok("export 1 --out ../out/packages");
    s.ok("report --html ../out/report.html");

    let public = "https://example.org/x?page=2#top";
    assert_contains(&s.read("fixes/0001-f.yaml"), public);
    let page = s.read("LOCAL_FIXES.md");
    assert_lacks(&format!("{page}{:?}", s.snapshot("../out")), SECRET);
}

#[test]
fn a_url_in_the_wrong_place_is_quoted_without_its_password() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    let url = format!("https://me:{SECRET}@example.org/lib.git");

    for command in ["init", "bump", "import quilt", "apply --reference"] {
        let printed = s.sh(&format!("fixstack --offline {command} {url} 2>&1 || true"));

        assert_contains(&printed, "example.org/lib.git");
        assert_lacks(&printed, SECRET);
    }
}
