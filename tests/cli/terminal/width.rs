//! Tables and messages fit the terminal, and lose nothing by it.

use insta::assert_snapshot;
use textwrap::core::display_width;

use super::pty::*;
use crate::fixtures::*;
use crate::support::*;

const LONG: &str =
    "Free the scratch buffer on every path out of the parser, and not only on success";
const WIDE: &str = "解析器在失败时释放所有已分配的内存并且报告准确的错误位置给调用者以便调试";

#[test]
fn a_row_goes_on_below_its_last_column() {
    let s = applied();
    s.replace("fixes/0001-f.yaml", "Fix 1", LONG);
    s.replace("fixes/0002-f.yaml", "Fix 2", WIDE);

    assert_snapshot!(on_terminal(&s, "list").plain(), @"
    1  candidate  1 file  1 test  Free the scratch buffer on every path out of the
                                  parser, and not only on success
    2  local      1 file  1 test  解析器在失败时释放所有已分配的内存并且报告准确的
                                  错误位置给调用者以便调试
    ");
    let piped = s.sh("COLUMNS=40 fixstack list");
    assert_contains(&piped, LONG);
    assert_contains(&piped, WIDE);
}

#[test]
fn a_message_wraps_and_keeps_a_command_whole() {
    let s = stopped_bump();

    assert_snapshot!(on_terminal(&s, "apply").plain(), @"
    error: a bump has stopped, and waits in the tree
      help: finish it with `fixstack bump --continue`, or drop it with
            `fixstack bump --abort`
    ");
}

#[test]
fn every_line_fits_and_every_word_is_there() {
    let s = no_fixes();
    let tests = format!("{{name: '{WIDE}', present: one}}, {{name: b, run: x, requires: [gpu]}}");
    s.line_fix(1, "a", 5, &format!("\tone\t{LONG}"), &tested(&tests));
    s.sh(&format!(
        "mv fixes/0001-f.yaml fixes/0001-{}.yaml",
        "long".repeat(12)
    ));
    s.commit(LONG, &[("a", &lines(&[(5, "theirs")]))]);
    s.ok("verify");
    let without_spaces = |text: &str| text.split_whitespace().collect::<String>();

    for arguments in [
        "verify --strict",
        "blame a",
        "forecast",
        "bump main --dry-run",
    ] {
        let shown = on_terminal(&s, arguments).plain();
        let piped = s.sh(&format!("fixstack {arguments} 2>&1 || true"));

        assert_eq!(without_spaces(&shown), without_spaces(&piped));
        for line in shown.lines() {
            assert!(display_width(line) <= COLUMNS.into(), "{line}");
        }
    }
}

#[test]
fn each_command_takes_one_line_of_the_help() {
    let s = Sandbox::empty();
    let commands = |page: &str| {
        let (commands, _) = page.split_once("Options:").unwrap();
        commands.to_owned()
    };

    let shown = on_terminal(&s, "--help").plain();

    assert_eq!(commands(&shown), commands(&s.sh("fixstack --help")));
}

#[test]
fn a_flood_of_compiler_errors_leaves_the_first_in_sight() {
    let s = applied();
    let verify = "verify --build 'for n in $(seq 30); do echo a:$n:1: error: no x$n; done; false'";

    let shown = on_terminal(&s, verify).plain();

    assert_contains(&shown, "error: no x1\n");
    assert_lacks(&shown, "no x6");
    assert_contains(&shown, "have 25 more errors");
    assert_contains(&shown, "its output is in .fixstack/logs/build-1.log");
    assert_contains(&s.transcript(verify), "error: no x30\n");
}
