use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::support::*;

/// Two fixes applied, and an upstream that has moved on.
fn project() -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[])), ("d/b", &lines(&[])), ("old", "old\n")]);
    s.diff_fix(
        1,
        "a",
        &lines(&[]),
        &lines(&[(5, "one")]),
        "tests: [{name: t, run: grep -q one a}]\nupstream: {status: candidate}\n",
    );
    s.diff_fix(2, "d/b", &lines(&[]), &lines(&[(5, "two")]), UNTESTED);
    s.ok("verify");
    s.sh("rm ../up/old");
    s.commit(
        "Next",
        &[
            ("a", &lines(&[(3, "up")])),
            ("d/b", &lines(&[(5, "two")])),
            ("old/new", "new\n"),
        ],
    );
    s
}

/// Each is a project, and a command to interrupt in it.
fn scenarios() -> Vec<(Sandbox, &'static str)> {
    let prepared = |script: &str| {
        let s = project();
        s.sh(script);
        s
    };
    let clash = "cd ../up; echo theirs > a; git commit -qam Clash; cd ../project";
    vec![
        (
            prepared(
                "rm fixes/0002*; echo '- {file: e/new, copy: fixstack.yaml}' > e; printf 'title: x\\nrationale: x\\nuntested: x\\nupstream: {status: unknown}\\npatch:\\n' | cat - e > fixes/0003-x.yaml",
            ),
            "apply",
        ),
        (project(), "bump main"),
        (prepared(clash), "bump main"),
        (
            prepared(&format!(
                "{clash}; fixstack bump main || true; echo resolved > .fixstack/tree/a"
            )),
            "bump --continue",
        ),
        (
            prepared("fixstack edit 1; cd .fixstack/tree; echo hand >> d/b; echo hand > added"),
            "capture",
        ),
        (
            prepared(
                "mkdir ../q; echo p > ../q/series; printf -- '--- /dev/null\\n+++ b/q\\n@@ -0,0 +1 @@\\n+q\\n' > ../q/p",
            ),
            "import quilt ../q",
        ),
        (project(), "verify --prove --record"),
    ]
}

fn start(s: &Sandbox, arguments: &str, fault: &str) -> Child {
    s.command(PROGRAM)
        .args(arguments.split(' '))
        .env("FIXSTACK_FAULT", fault)
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

/// The committed files and the tree.
fn state(s: &Sandbox) -> impl PartialEq + std::fmt::Debug + use<> {
    (s.snapshot(""), s.snapshot(".fixstack/tree"))
}

#[test]
fn a_rerun_recovers_from_a_kill_or_a_full_disk_at_every_write() {
    for (original, command) in scenarios() {
        let finished = original.copy();
        let code = finished.run(command).code;
        for fault in ["kill", "full"] {
            let mut writes = 0;
            loop {
                let s = original.copy();
                let output = start(&s, command, &format!("{fault}:{}", writes + 1))
                    .wait_with_output()
                    .unwrap();
                let stderr = String::from_utf8_lossy(&output.stderr);
                if output.status.signal().is_none() && output.status.code() != Some(3) {
                    break;
                }
                writes += 1;
                if fault == "full" {
                    assert!(
                        stderr.contains("free some space"),
                        "{command} {writes}: {stderr}"
                    );
                    assert_eq!(
                        s.snapshot(""),
                        original.snapshot(""),
                        "{command} at write {writes}"
                    );
                }
                let rerun = s.run(command);
                // Killed after its last change, `--continue` finds nothing left to do.
                assert!(
                    rerun.code == code || rerun.stderr.contains("no bump has stopped"),
                    "{command} {fault}:{writes}: {}",
                    rerun.stderr
                );
                assert_eq!(state(&s), state(&finished), "{command} {fault}:{writes}");
            }
            assert!(writes >= 3, "{command} was stopped only {writes} times");
        }
    }
}

#[test]
fn a_rerun_recovers_from_100_kills_at_random() {
    let (scenarios, mut seed, mut kills) = (scenarios(), 1_u64, 0);
    let finished: Vec<_> = scenarios
        .iter()
        .map(|(original, command)| {
            let (s, started) = (original.copy(), Instant::now());
            s.run(command);
            (started.elapsed(), state(&s))
        })
        .collect();
    for ((original, command), (duration, expected)) in
        scenarios.iter().zip(&finished).cycle().take(2000)
    {
        seed = seed
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        let s = original.copy();
        let mut child = start(&s, command, "");
        std::thread::sleep(
            duration
                .min(&Duration::from_millis(200))
                .mul_f64((seed >> 40) as f64 / f64::from(1 << 24)),
        );
        child.kill().unwrap();
        if child.wait().unwrap().signal().is_some() {
            kills += 1;
            s.run(command);
            assert_eq!(state(&s), *expected, "{command}");
        }
        if kills == 100 {
            return;
        }
    }
    panic!("only {kills} runs were killed in time");
}

#[test]
fn twenty_double_runs_end_with_the_right_tree() {
    let (original, finished) = (project(), project());
    finished.ok("bump main");
    for round in 0..20 {
        let s = original.copy();
        let runs = [
            start(&s, "bump main", ""),
            start(&s, if round % 2 == 0 { "apply" } else { "bump main" }, ""),
        ];
        assert_eq!(
            runs.map(|run| run.wait_with_output().unwrap().status.code()),
            [Some(0); 2]
        );
        assert_eq!(state(&s), state(&finished));
    }
}

#[test]
fn a_hand_edit_made_after_a_kill_is_not_lost() {
    for write in 1..12 {
        let s = project();
        start(&s, "bump main", &format!("kill:{write}"))
            .wait()
            .unwrap();
        s.edit("a", "by hand\n");
        s.exits(1, "bump main").says("hand edit");
        assert_eq!(s.tree("a"), "by hand\n");
    }
}

#[test]
fn a_read_only_folder_gives_a_clear_error_and_the_old_state() {
    for folder in [".", "fixes", "patches", ".fixstack", ".fixstack/tree"] {
        let s = project();
        s.sh(&format!(
            "cp '{PROGRAM}' ../program; chmod -R a+rwX ..; chmod a-w {folder}"
        ));
        let (before, mut command) = (state(&s), s.command("../program"));
        if s.sh("id -u") == "0" {
            command.uid(65534).gid(65534).env("HOME", s.path(".."));
        }
        let output = command.args(["bump", "main"]).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(3) && stderr.contains("check the permissions"),
            "{folder}: {stderr}"
        );
        assert_eq!(state(&s), before, "{folder}");
        s.sh(&format!("chmod u+w {folder}"));
    }
}

#[test]
fn a_damaged_state_is_rebuilt_and_still_tells_a_hand_edit() {
    let s = project();
    let damage = "for file in .fixstack/state/*; do echo damaged >> $file; done";
    s.sh(damage);
    assert_eq!(s.ok("apply").list("written"), "");
    s.sh(damage);
    s.edit("a", "by hand\n");
    s.exits(1, "apply").says("1 hand edit: a");
}

#[test]
fn a_kill_ends_the_tests_that_were_running() {
    let s = project();
    s.replace(
        "fixes/0001-f.yaml",
        "grep -q one a",
        "'echo $$ > $FIXSTACK_ROOT/pid; exec sleep 600'",
    );
    s.sh("fixstack verify & until test -s pid; do sleep 0.05; done; kill -9 $!");
    s.sh("for i in 1 2 3 4 5 6 7 8 9; do ps -o stat= -p $(cat pid) | grep -qv Z || exit 0; sleep 1; done; exit 1");
    s.ok("apply");
}
