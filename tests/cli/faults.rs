//! Kills, full disks, runs at the same time and damaged state: no fault loses or corrupts work.

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::support::*;

const SIGKILL: i32 = 9;

/// Two fixes applied, and an upstream that has moved on.
fn project() -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[])), ("d/b", &lines(&[])), ("old", "old\n")]);
    s.line_fix(1, "a", 5, "one", &tested("{name: t, run: grep -q one a}"));
    s.line_fix(2, "d/b", 5, "two", UNTESTED);
    s.ok("verify");

    s.sh("rm ../up/old");
    s.write("../up/old/new", "new\n");
    s.write("../up/d/b", lines(&[(5, "two")]));
    s.commit("Next", &[("a", &lines(&[(3, "up")]))]);
    s
}

fn with_changed_records() -> Sandbox {
    let s = project();
    s.sh("rm fixes/0002-f.yaml");
    s.copy_fix(3, "e/new", "fixstack.yaml", UNTESTED);
    s
}

fn with_upstream_clash() -> Sandbox {
    let s = project();
    s.commit("Clash", &[("a", "theirs\n")]);
    s
}

fn with_resolved_conflict() -> Sandbox {
    let s = with_upstream_clash();
    s.exits(1, "bump main").says("conflict");
    s.edit("a", "resolved\n");
    s
}

fn with_hand_edits() -> Sandbox {
    let s = project();
    s.ok("edit 1");
    s.append(".fixstack/tree/d/b", "hand\n");
    s.edit("added", "hand\n");
    s
}

fn after_a_capture() -> Sandbox {
    let s = with_hand_edits();
    s.ok("capture");
    s
}

fn after_an_undo() -> Sandbox {
    let s = after_a_capture();
    s.ok("undo");
    s
}

fn with_quilt_series() -> Sandbox {
    let s = project();
    s.write("../q/series", "p\n");
    s.write("../q/p", "--- /dev/null\n+++ b/q\n@@ -0,0 +1 @@\n+q\n");
    s
}

fn with_a_retired_fix() -> Sandbox {
    let s = project();
    s.ok("retire 1");
    s
}

fn with_a_stopped_pick() -> Sandbox {
    let s = with_upstream_clash();
    s.exits(1, "pick main").says("conflict");
    s.edit("a", "resolved\n");
    s
}

/// The edit is in a file that the bump changes.
fn with_an_edit_to_merge() -> Sandbox {
    let s = project();
    s.edit("a", &lines(&[(5, "one"), (20, "by hand")]));
    s
}

fn with_an_edit_in_a_renamed_file() -> Sandbox {
    let s = with_an_edit_to_merge();
    s.sh("mv ../up/a ../up/z");
    s.commit("Rename", &[]);
    s
}

/// The edit of `a` is put away, since the conflict is in that file.
fn with_an_edit_set_aside() -> Sandbox {
    let s = with_an_edit_to_merge();
    s.commit("Clash", &[("a", &lines(&[(5, "theirs")]))]);
    s.exits(1, "bump main").says("put away");
    s.edit("a", &lines(&[(5, "resolved")]));
    s
}

/// Both branches of the host have added a fix 3, and git has merged what it could.
fn with_merged_branches() -> Sandbox {
    let s = project();
    s.sh("git init -q -b main; git add -A; git commit -qm Start
        add() { fixstack apply; fixstack new $1; sed -i $2s/.*/$1/ .fixstack/tree/a
            fixstack capture; git add -A; git commit -qm $1; }
        git checkout -qb topic; add theirs 12
        git checkout -q main; add ours 14
        git merge -q --no-commit topic || true");
    s
}

/// A command to interrupt in a project, and what it does when left alone.
struct Scenario {
    project: Sandbox,
    command: &'static str,
    code: i32,
    duration: Duration,
    finished: State,
}

impl Scenario {
    fn new(project: Sandbox, command: &'static str, code: i32) -> Self {
        let s = project.copy();
        let started = Instant::now();
        s.exits(code, command);
        let duration = started.elapsed();

        Self {
            project,
            command,
            code,
            duration,
            finished: s.state(),
        }
    }

    /// Runs the command again after a fault, and asserts that it ends as if there had been none.
    #[track_caller]
    fn assert_rerun_recovers(&self, s: &Sandbox, fault: &str) {
        let command = self.command;

        // A run that was killed as it ended has done its work, and a second undo would do more.
        let journal = s.path(".fixstack/journal");
        if matches!(command, "undo" | "redo")
            && s.snapshot("") == self.finished.committed
            && !journal.exists()
        {
            assert_eq!(s.state(), self.finished, "{command} after {fault}");
            return;
        }
        let rerun = s.run(command);

        // Killed after its last change, a command may find nothing left to do.
        let was_done = rerun.code == 2 && s.state() == self.finished;
        assert!(
            rerun.code == self.code || was_done,
            "{command} after {fault}: {}",
            rerun.stderr
        );
        assert_eq!(s.state(), self.finished, "{command} after {fault}");
    }
}

fn scenarios() -> Vec<Scenario> {
    vec![
        Scenario::new(with_changed_records(), "apply", 0),
        Scenario::new(project(), "bump main", 0),
        Scenario::new(with_upstream_clash(), "bump main", 1),
        Scenario::new(with_resolved_conflict(), "bump --continue", 0),
        Scenario::new(with_an_edit_to_merge(), "bump main", 0),
        Scenario::new(with_an_edit_set_aside(), "bump --continue", 0),
        Scenario::new(with_an_edit_set_aside(), "bump --accept 1", 0),
        Scenario::new(with_an_edit_in_a_renamed_file(), "bump main", 0),
        Scenario::new(with_an_edit_set_aside(), "bump --abort", 0),
        Scenario::new(with_hand_edits(), "capture", 0),
        Scenario::new(with_quilt_series(), "import quilt ../q", 0),
        Scenario::new(project(), "verify --prove --record", 0),
        Scenario::new(project(), "verify --prove --in-place --record", 0),
        Scenario::new(project(), "retire 1", 0),
        Scenario::new(with_a_retired_fix(), "restore 1", 0),
        Scenario::new(project(), "pick main", 0),
        Scenario::new(with_upstream_clash(), "pick main", 1),
        Scenario::new(with_a_stopped_pick(), "pick --continue", 0),
        Scenario::new(with_a_stopped_pick(), "pick --abort", 0),
        Scenario::new(project(), "reorder 2 --before 1", 0),
        Scenario::new(project(), "fold 2 1", 0),
        Scenario::new(project(), "drop 1", 0),
        Scenario::new(with_merged_branches(), "render", 0),
        Scenario::new(after_a_capture(), "undo", 0),
        Scenario::new(after_an_undo(), "redo", 0),
    ]
}

/// Starts the program with a fault such as `kill:3`, or with none if that is empty.
fn start(s: &Sandbox, arguments: &str, fault: &str) -> Child {
    s.command(PROGRAM)
        .args(arguments.split(' '))
        .env("FIXSTACK_FAULT", fault)
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

/// Whether a run was killed. One that was not must have ended with `code`, and not by a crash.
#[track_caller]
fn was_killed(status: ExitStatus, code: i32) -> bool {
    if status.signal() == Some(SIGKILL) {
        return true;
    }
    assert_eq!(status.code(), Some(code), "{status}");
    false
}

#[test]
fn a_rerun_recovers_from_a_kill_at_every_write() {
    scenarios().par_iter().for_each(|scenario| {
        let command = scenario.command;
        let mut kills = 0;
        loop {
            let s = scenario.project.copy();
            let fault = format!("kill:{}", kills + 1);

            let status = start(&s, command, &fault).wait().unwrap();
            if !was_killed(status, scenario.code) {
                break;
            }

            kills += 1;
            scenario.assert_rerun_recovers(&s, &fault);
        }
        assert!(kills >= 3, "{command} was killed only {kills} times");
    });
}

#[test]
fn a_full_disk_at_any_write_changes_no_committed_file_and_a_rerun_recovers() {
    // An abort succeeds even where it cannot write the tree, since it is the way out.
    let scenarios = scenarios().into_iter();
    for scenario in scenarios.filter(|scenario| !scenario.command.ends_with("--abort")) {
        let command = scenario.command;
        let before = scenario.project.snapshot("");
        let mut failures = 0;
        loop {
            let s = scenario.project.copy();
            let fault = format!("full:{}", failures + 1);

            let output = start(&s, command, &fault).wait_with_output().unwrap();
            if output.status.code() == Some(scenario.code) {
                break;
            }

            failures += 1;
            let stderr = String::from_utf8_lossy(&output.stderr);
            assert_eq!(output.status.code(), Some(3), "{command} {fault}: {stderr}");
            assert!(
                stderr.contains("free some space"),
                "{command} {fault}: {stderr}"
            );
            assert_eq!(s.snapshot(""), before, "{command} {fault}");
            scenario.assert_rerun_recovers(&s, &fault);
        }
        assert!(failures >= 3, "{command} failed only {failures} times");
    }
}

/// Steps Knuth's linear congruential generator, and returns a number from 0 to 1.
fn next_fraction(seed: &mut u64) -> f64 {
    *seed = seed
        .wrapping_mul(6_364_136_223_846_793_005)
        .wrapping_add(1_442_695_040_888_963_407);
    (*seed >> 40) as f64 / f64::from(1 << 24)
}

#[test]
fn a_rerun_recovers_from_100_kills_at_random() {
    let mut seed = 1;
    let mut kills = 0;
    for scenario in scenarios().iter().cycle().take(2000) {
        let s = scenario.project.copy();
        let longest = scenario.duration.min(Duration::from_millis(200));
        let delay = longest.mul_f64(next_fraction(&mut seed));

        let mut child = start(&s, scenario.command, "");
        std::thread::sleep(delay);
        child.kill().unwrap();

        if was_killed(child.wait().unwrap(), scenario.code) {
            kills += 1;
            scenario.assert_rerun_recovers(&s, &format!("a kill at {delay:?}"));
        }
        if kills == 100 {
            break;
        }
    }
    assert_eq!(kills, 100, "too few runs were killed in time");
}

#[test]
fn twenty_double_runs_end_with_the_right_tree() {
    let bump = Scenario::new(project(), "bump main", 0);

    for rival in ["apply", "bump main"].iter().cycle().take(20) {
        let s = bump.project.copy();

        let runs = [start(&s, bump.command, ""), start(&s, rival, "")];

        for run in runs {
            let output = run.wait_with_output().unwrap();
            let stderr = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.success(), "beside {rival}: {stderr}");
        }
        assert_eq!(s.state(), bump.finished, "beside {rival}");
    }
}

#[test]
fn a_hand_edit_made_after_a_kill_at_any_write_is_not_lost() {
    let original = project();
    let mut kills = 0;
    loop {
        let s = original.copy();
        let fault = format!("kill:{}", kills + 1);
        if !was_killed(start(&s, "bump main", &fault).wait().unwrap(), 0) {
            break;
        }
        kills += 1;

        s.edit("a", "by hand\n");

        // If the killed run has written the file, the edit is on the new version, and may stay.
        s.run("bump main").says("edits of a");
        assert_eq!(s.tree("a"), "by hand\n", "{fault}");
    }
    assert!(kills >= 10, "the bump was killed only {kills} times");
}

#[test]
fn a_read_only_folder_gives_a_clear_error_and_the_old_state() {
    for folder in [".", "fixes", "patches", ".fixstack", ".fixstack/tree"] {
        let s = project();
        s.sh(&format!("chmod -R a+rwX ..; chmod a-w {folder}"));
        let before = s.state();

        let output = s
            .program_without_privileges()
            .args(["bump", "main"])
            .output()
            .unwrap();

        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(3), "{folder}: {stderr}");
        assert_contains(&stderr, "check the permissions");
        assert_eq!(s.state(), before, "{folder}");

        // The sandbox must be able to remove itself.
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
    let endless = "'echo $$ > $FIXSTACK_ROOT/pid; exec sleep 600'";
    s.replace("fixes/0001-f.yaml", "grep -q one a", endless);
    let mut verify = start(&s, "verify", "");
    wait_until("the test has started", || {
        std::fs::read_to_string(s.path("pid")).is_ok_and(|pid| pid.ends_with('\n'))
    });
    assert!(s.is_running("pid"));

    verify.kill().unwrap();

    assert_eq!(verify.wait().unwrap().signal(), Some(SIGKILL));
    wait_until("the test has ended", || !s.is_running("pid"));
    s.ok("apply");
}
