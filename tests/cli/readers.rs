//! Commands that only read answer beside a writer, and where nothing may be written.

use std::process::Stdio;

use crate::fixtures::*;
use crate::support::*;

const READERS: [&str; 6] = ["status", "list", "show 1", "blame a", "log", "check"];

#[test]
fn readers_answer_during_a_build() {
    let s = applied();
    let expected = READERS.map(|command| s.transcript(command));
    let build = "cd $FIXSTACK_ROOT/..; touch began; until [ -e go-on ]; do sleep 0.05; done";
    let mut verify = s.command(PROGRAM);
    verify
        .args(["verify", "--build", build])
        .stdout(Stdio::null());
    let mut verify = verify.spawn().unwrap();
    wait_until("the build has begun", || s.path("../began").exists());

    let answers = READERS.map(|command| s.transcript(command));

    s.write("../go-on", "");
    assert!(verify.wait().unwrap().success());
    assert_eq!(answers, expected);
}

#[test]
fn readers_answer_in_a_read_only_checkout() {
    // The second is a fresh clone of a project whose lock was never committed.
    for (s, commands) in [(applied(), &READERS[..]), (two_fixes(), &READERS[..5])] {
        s.sh("chmod -R a+rwX ..; chmod -R a-w .");
        let before = s.snapshot("");

        for command in commands {
            let mut program = s.program_without_privileges();
            let output = program.args(command.split(' ')).output().unwrap();

            assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{command}");
            assert!(
                output.status.success() && !output.stdout.is_empty(),
                "{command}"
            );
        }
        assert_eq!(s.snapshot(""), before);

        // The sandbox must be able to remove itself.
        s.sh("chmod -R u+w .");
    }
}
