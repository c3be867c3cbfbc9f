//! When output is paged, and that a pager cannot lose or change anything.

use super::pty::*;
use crate::fixtures::*;
use crate::support::*;

/// A pager that marks each line which passes through it.
const MARKING: &str = "sed 's/^/paged: /'";

fn with_pager(s: &Sandbox, pager: &str, arguments: &str) -> Shown {
    Session::start(program(s, arguments).env("PAGER", pager)).finish()
}

#[test]
fn only_long_output_for_a_reader_is_paged() {
    let s = applied();

    let long = with_pager(&s, MARKING, "blame a");
    assert_eq!(long.text.matches("paged: ").count(), 30);
    assert_contains(&long.text, "\x1b[32mfix 1");

    for arguments in ["list", "blame a --no-pager", "blame a --json"] {
        assert_lacks(&with_pager(&s, MARKING, arguments).text, "paged: ");
    }
    let piped = program(&s, "blame a").env("PAGER", MARKING).output();
    assert!(piped.unwrap().stdout.starts_with(b"upstream "));
}

#[test]
fn a_command_that_does_work_is_not_paged() {
    let s = no_fixes();
    let tests: Vec<String> = (0..30)
        .map(|number| format!("{{name: t{number}, present: one}}"))
        .collect();
    s.line_fix(1, "a", 5, "one", &tested(&tests.join(", ")));

    let shown = with_pager(&s, MARKING, "verify").plain();

    assert_contains(&shown, "t29");
    assert_lacks(&shown, "paged: ");
}

#[test]
fn our_own_variable_comes_first_and_less_last() {
    let s = applied();
    s.write("../bin/less", "#!/bin/sh\necho \"less $* LESS=$LESS\"\n");
    s.sh("chmod +x ../bin/less");
    let path = format!("{}:{}", s.path("../bin").display(), s.sh("echo $PATH"));
    let blame = || {
        let mut command = program(&s, "blame a");
        command.env("PATH", &path).env_remove("PAGER");
        command
    };

    let ours = Session::start(blame().env("PAGER", "less").env("FIXSTACK_PAGER", MARKING));
    assert_contains(&ours.finish().text, "paged: ");
    let named = Session::start(blame().env("PAGER", "less"));
    assert_eq!(named.finish().text, "less  LESS=FRX\n");
    let unnamed = Session::start(&mut blame());
    assert_eq!(unnamed.finish().text, "less -FRX LESS=\n");
    let unattended = Session::start(blame().env("CI", "true"));
    assert_eq!(unattended.finish().text.lines().count(), 30);
}

#[test]
fn a_missing_pager_loses_nothing() {
    let shown = with_pager(&applied(), "no-such-pager", "blame a");

    assert_eq!(shown.code, 0);
    assert_eq!(shown.plain().matches("upstream ").count(), 29);
}

#[test]
fn a_pager_that_quits_early_is_no_error() {
    // This is more than a pipe holds.
    let s = Sandbox::new(&[("a", &"a line\n".repeat(10_000))]);

    let shown = with_pager(&s, "exit 1", "blame a");

    assert_eq!(shown.code, 0);
    assert_eq!(shown.plain(), "");
}

#[test]
fn errors_follow_the_pager_even_after_ctrl_c() {
    let s = two_fixes();
    s.append("fixes/0001-f.yaml", &"# a long record\n".repeat(30));
    s.replace("patches/1.patch", "-5\n", "-other\n");
    let pager = "trap '' INT; cat >/dev/null; printf 'more? '; read key </dev/tty; echo quit";

    let mut session = Session::start(program(&s, "show 1").env("PAGER", pager));
    session.answer("more? ", "\x03q\n");
    let shown = session.finish();

    assert_eq!(shown.code, 1);
    assert_contains(
        &shown.plain(),
        "quit\nerror: fix 1 (f): hunk 1 matches nowhere",
    );
}
