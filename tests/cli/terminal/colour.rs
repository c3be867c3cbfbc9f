//! When there is colour, what gets it, and that only we can send escape sequences.

use std::process::Command;

use super::pty::*;
use crate::fixtures::*;
use crate::support::*;

const ESCAPE: &str = "\x1b";
const GREEN: &str = "\x1b[32m";
const RED: &str = "\x1b[31m";
const RESET: &str = "\x1b[0m";

/// Standard output and then standard error, each from a pipe.
fn piped(command: &mut Command) -> String {
    let output = command.output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn the_flag_outranks_the_environment_and_that_outranks_the_stream() {
    let s = applied();

    // A result, an error, a diff, the help, and an error of usage.
    for arguments in [
        "status",
        "show 9",
        "show 1",
        "--help",
        "bump --help",
        "aply",
    ] {
        let with = |flag: &str| program(&s, &format!("{flag} {arguments}"));
        let on_terminal = |command: &mut Command| Session::start(command).finish().text;

        assert_contains(&on_terminal(&mut with("")), ESCAPE);
        assert_lacks(&on_terminal(with("").env("NO_COLOR", "1")), ESCAPE);
        assert_lacks(&on_terminal(with("").env("TERM", "dumb")), ESCAPE);
        assert_lacks(&on_terminal(&mut with("--color never")), ESCAPE);

        assert_lacks(&piped(&mut with("")), ESCAPE);
        assert_contains(&piped(with("").env("CLICOLOR_FORCE", "1")), ESCAPE);
        assert_contains(&piped(with("--color=always").env("NO_COLOR", "1")), ESCAPE);
        assert_lacks(
            &piped(with("--color=never").env("CLICOLOR_FORCE", "1")),
            ESCAPE,
        );
    }
}

#[test]
fn colour_changes_no_word() {
    let s = with_upstream_clash();
    s.ok("verify --prove --record");

    for arguments in [
        "bump main --dry-run",
        "verify --strict",
        "list",
        "log",
        "show 1",
        "blame a",
        "--help",
    ] {
        let coloured = piped(&mut program(&s, &format!("--color always {arguments}")));

        assert_contains(&coloured, ESCAPE);
        assert_eq!(
            without_colours(&coloured),
            piped(&mut program(&s, arguments))
        );
    }
}

#[test]
fn results_and_changes_have_their_colours_and_titles_have_none() {
    let s = with_upstream_clash();
    s.replace("fixes/0001-f.yaml", "Fix 1", "Retry a failed merge");

    let bump = on_terminal(&s, "bump main --dry-run").text;
    assert_contains(&bump, &format!("{RED}conflict{RESET}"));
    assert_contains(&bump, &format!("{GREEN}clean{RESET}"));
    assert_contains(&bump, &format!("{RED}error:{RESET}"));

    let verify = on_terminal(&s, "verify --prove").text;
    assert_contains(&verify, &format!("tests: 2 {GREEN}passed{RESET}"));
    assert_contains(&verify, &format!("{GREEN}proven{RESET} at host level"));

    let show = on_terminal(&s, "show 1").text;
    assert_contains(&show, &format!("{RED}-5{RESET}\n{GREEN}+one{RESET}\n"));
    assert_contains(&show, &format!("\x1b[1m--- a/a{RESET}\n"));

    assert_contains(&on_terminal(&s, "list").text, "Retry a failed merge\n");
}

#[test]
fn a_users_words_are_never_taken_for_a_result_a_commit_or_a_command() {
    for words in ["failed", "a: conflict, `b` → 1234abcd"] {
        let s = no_fixes();
        let tests = tested(&format!("{{name: '{words}', run: 'true'}}"));
        s.line_fix(1, "a", 5, words, &tests);
        s.replace("fixes/0001-f.yaml", "Fix 1", &format!("'{words}'"));
        s.commit(words, &[("a", &lines(&[(5, "theirs")]))]);

        for arguments in ["list", "blame a", "verify", "forecast"] {
            let shown = piped(&mut program(&s, &format!("--color always {arguments}")));

            assert_contains(&shown, &format!("  {words}\n"));
        }
    }
}

#[test]
fn json_and_files_never_have_colour() {
    let s = applied();
    s.commit("Far", &[("a", &lines(&[(25, "far")]))]);

    let shown = on_terminal(&s, "--color always --json bump main").lasting();

    let json: serde_json::Value = serde_json::from_str(&shown).unwrap();
    assert_eq!(json["ok"], true);
    assert_lacks(&json.to_string(), "\\u001b");
    assert_lacks(&s.read(".fixstack/bump-report.md"), ESCAPE);
    assert_lacks(&s.read("LOCAL_FIXES.md"), ESCAPE);
}

#[test]
fn a_users_text_cannot_drive_the_terminal() {
    let s = no_fixes();
    let title = "\x1b]0;title\x07 \u{9b}5m \x1b[45m";
    let quoted = r"\e]0;title\a \x9b5m \e[45m";
    let tests = tested(&format!(r#"{{name: "{quoted}", run: "false"}}"#));
    s.line_fix(1, "a", 5, title, &tests);
    s.replace("fixes/0001-f.yaml", "Fix 1", &format!("\"{quoted}\""));
    s.commit(title, &[("a", &lines(&[(5, "theirs")]))]);

    for arguments in [
        "show 1",
        "show 1 --hunks",
        "--color never show 1",
        "--json show 1",
        "blame a",
        "list",
        "verify --prove --annotate",
        "forecast --strict --annotate",
        "bump main --dry-run",
    ] {
        let shown = on_terminal(&s, arguments).text;

        assert_contains(&shown, "0;title");
        for sequence in ["\x1b]", "\x07", "\u{9b}", "\x1b[45m"] {
            assert_lacks(&shown, sequence);
        }
    }
}

#[test]
fn a_pipe_gets_a_diff_byte_for_byte() {
    let s = applied();
    let line = b"caf\xe9 \x1b[1m\r\n";
    s.ok("edit 2");
    s.write(".fixstack/tree/b", line);
    s.ok("capture");

    let shown = program(&s, "show 2").output().unwrap().stdout;

    assert!(shown.ends_with(line), "{}", shown.escape_ascii());
    assert_contains(&on_terminal(&s, "show 2").plain(), "[1m^M\n");
}
