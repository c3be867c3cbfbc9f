//! `bisect`: the fix, or the upstream commit, at which a command begins to fail.

use std::process::Stdio;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::*;

/// A build that adds a line to `../builds` each time.
const COUNTED: &str = r#"--build 'echo >> "$FIXSTACK_ROOT/../builds"'"#;

/// A project with a fix of line 5 of `a`, on an upstream that will count its commits in `n`.
fn project() -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[])), ("n", "0\n")]);
    s.line_fix(1, "a", 5, "ours", UNTESTED);
    s.ok("render");
    s
}

/// Makes upstream's commits `first` to `last`. Each writes its number to `n`, and has it as a tag.
fn advance(s: &Sandbox, first: usize, last: usize) {
    s.sh(&format!(
        "cd ../up
        for n in $(seq {first} {last}); do
            echo $n > n; git add -A; git commit -qm \"Step $n\"; git tag c$n
        done"
    ));
}

fn hash(s: &Sandbox, revision: &str) -> String {
    s.sh(&format!("git -C ../up rev-parse {revision}"))
}

/// A command that needs fix 1, and fails from this commit on.
fn fails_from(number: usize) -> String {
    format!("grep -q ours a && test $(cat n) -lt {number}")
}

fn candidates(run: &Run, field: &str) -> Vec<Value> {
    let candidates = items(&run.json["bisect"]["candidates"]).iter();
    candidates.map(|each| each[field].clone()).collect()
}

/// Five fixes, of which each adds a file that is named after it.
fn five_fixes() -> Sandbox {
    let s = Sandbox::new(&[("a", "a\n")]);
    s.write("content", "x\n");
    for id in 1..=5 {
        s.copy_fix(id, &format!("f{id}"), "content", UNTESTED);
    }
    s
}

/// Gives the project a layer from upstream's branch `fork`, which adds the file `forked`.
fn add_fork(s: &Sandbox, more_keys: &str) {
    s.sh("git -C ../up checkout -qb fork");
    let head = s.commit("Fork", &[("forked", "x\n")]);
    s.sh("git -C ../up checkout -q main");
    let layer = format!("layers: [{{name: fork, git: ../up, rev: '{head}'{more_keys}}}]\n");
    s.append("fixstack.yaml", &layer);
}

/// The unit tests of the search try every place.
#[test]
fn a_regression_among_a_hundred_commits_takes_at_most_ten_builds_wherever_it_is() {
    let s = project();
    advance(&s, 1, 100);

    for planted in [1, 2, 13, 37, 50, 51, 64, 88, 99, 100] {
        s.write("../builds", "");
        let command = fails_from(planted);
        let run = s.ok(&format!("bisect --to main {COUNTED} --run '{command}'"));

        let builds = s.read("../builds").lines().count();
        assert_eq!(run.json["bisect"]["subject"], format!("Step {planted}"));
        assert_eq!(run.json["bisect"]["builds"], builds);
        assert!(builds <= 10, "commit {planted} took {builds} builds");
    }
}

#[test]
fn the_first_bad_fix_is_named_with_its_output() {
    let s = five_fixes();

    assert_snapshot!(s.transcript("bisect --run 'test ! -e f4 || ! echo f4 is there'"), @"
    $ fixstack bisect --run 'test ! -e f4 || ! echo f4 is there'
    the command first fails at fix 4 (f)
      fixes/0004-f.yaml: Fix 4
      the command exited with 1: .fixstack/bisect/logs/05-fix-4-run.log
      | f4 is there
    5 builds; the logs are in .fixstack/bisect/logs
    [stderr]
    bad   fix 5 (f)
    good  the bare pin
    good  fix 2 (f)
    good  fix 3 (f)
    bad   fix 4 (f)
    [exit 0]
    ");
    assert_contains(
        &s.read(".fixstack/bisect/logs/05-fix-4-run.log"),
        "\nf4 is there\n",
    );

    for id in 1..=5 {
        let run = s.ok(&format!("bisect --run 'test ! -e f{id}'"));
        assert_eq!(run.json["bisect"]["fix"], id);
    }
}

#[test]
fn no_fix_is_blamed_when_the_pin_or_a_layer_fails_or_nothing_does() {
    let s = five_fixes();
    add_fork(&s, "");

    for (command, code, result) in [
        ("true", 1, "nothing-fails"),
        ("false", 1, "fails-at-pin"),
        ("test ! -e forked", 0, "found"),
    ] {
        let found = &s.exits(code, &format!("bisect --run '{command}'")).json["bisect"];
        assert_eq!(found["result"], result);
        assert_eq!(found["fix"], Value::Null);
        assert_eq!(found["layer"] == "fork", result == "found");
    }
}

#[test]
fn both_ends_of_a_range_are_tried() {
    let s = project();
    advance(&s, 1, 4);

    let passing = s.exits(1, "bisect --to main --run true");
    passing.says("nothing fails: the command passes at");
    let failing = s.exits(1, "bisect --to main --run false");
    failing.says("the command fails already at the pin");

    for run in [passing, failing] {
        assert_eq!(run.json["bisect"]["commit"], Value::Null);
    }
}

#[test]
fn trouble_with_the_command_is_no_failure_and_ends_the_search_early() {
    let s = project();
    advance(&s, 1, 20);

    for (options, code, message) in [
        ("--run no-such-program", 2, "was not found"),
        ("--run ./a", 2, "cannot be run"),
        ("--run 'test $(cat n) = 0 || kill -9 $$'", 1, "signal 9"),
        ("--run 'test $(cat n) = 0 || exit 139'", 1, "signal 11"),
        ("--run 'sleep 60' --timeout 1", 1, "ran out of time"),
        ("--run true --build false", 1, "neither end builds"),
    ] {
        let run = s.exits(code, &format!("bisect --to main {options}"));
        run.says(message);
        assert_eq!(run.json["bisect"]["result"], "given-up");
        assert_eq!(run.json["bisect"]["commit"], Value::Null);
        assert!(items(&run.json["bisect"]["tried"]).len() <= 2, "{options}");
    }
}

#[test]
fn a_script_that_a_fix_adds_is_skipped_where_it_is_missing() {
    let s = five_fixes();
    s.write("check", "test ! -e f4\n");
    s.sh("chmod +x check");
    s.copy_fix(2, "check", "check", UNTESTED);

    assert_eq!(s.ok("bisect --run ./check").json["bisect"]["fix"], 4);
}

#[test]
fn commits_that_do_not_build_or_are_declined_are_skipped_and_never_named() {
    let s = project();
    advance(&s, 1, 12);
    let in_run = "test $(cat n) -ge 5 -a $(cat n) -le 7";

    for (build, first) in [
        (format!("! {in_run}"), String::new()),
        ("true".to_owned(), format!("{in_run} && exit 125;")),
        ("true".to_owned(), format!("{in_run} && kill -9 $$;")),
    ] {
        let bisect = |planted: usize| {
            let command = fails_from(planted);
            s.run(&format!(
                "bisect --to main --build '{build}' --run '{first} {command}'"
            ))
        };

        assert_eq!(bisect(4).json["bisect"]["commit"], hash(&s, "c4"));
        assert_eq!(bisect(9).json["bisect"]["commit"], hash(&s, "c9"));
        let hidden = bisect(6);
        assert_eq!(hidden.code, 1);
        assert_eq!(hidden.json["bisect"]["commit"], Value::Null);
        assert_eq!(
            candidates(&hidden, "subject"),
            ["Step 5", "Step 6", "Step 7", "Step 8"]
        );
    }
}

#[test]
fn conflicts_are_skipped_without_a_build() {
    let s = project();
    advance(&s, 1, 3);
    s.write("../up/a", lines(&[(5, "theirs")]));
    advance(&s, 4, 30);
    s.write("../up/a", lines(&[]));
    advance(&s, 31, 33);
    let bisect = |to: &str, planted: usize| {
        s.run(&format!("bisect --to {to} --run '{}'", fails_from(planted)))
    };

    let after = bisect("main", 32);
    assert_eq!(after.json["bisect"]["commit"], hash(&s, "c32"));
    assert!(after.json["bisect"]["builds"].as_u64().unwrap() <= 5);

    let hidden = bisect("main", 20);
    hidden
        .says("one of 28 candidates")
        .says("(Step 4): fix 1 conflicts\n  ... 25 more, likewise")
        .says("(Step 31): the command fails");

    // Where the end itself conflicts, a failure is not taken for granted.
    assert_eq!(bisect("c30", 2).json["bisect"]["commit"], hash(&s, "c2"));
    let unseen = bisect("c30", 20);
    unseen.says("was not seen to fail, and the last 27 could not be tried");
    assert_eq!(unseen.json["bisect"]["result"], "inconclusive");
}

#[test]
fn a_fix_drops_out_from_the_commit_that_absorbs_it() {
    let s = project();
    advance(&s, 1, 3);
    s.write("../up/a", lines(&[(5, "ours, as reviewed")]));
    advance(&s, 4, 8);
    let rest = backport_of(&hash(&s, "c4"));
    s.line_fix(1, "a", 5, "ours", &rest);

    let run = s.ok(&format!("bisect --to main --run '{}'", fails_from(4)));

    assert_eq!(run.json["bisect"]["commit"], hash(&s, "c4"));
    for tried in items(&run.json["bisect"]["tried"]) {
        let is_absorbed = tried["notes"] == json!(["fix 1 is absorbed"]);
        assert_eq!(is_absorbed, tried["verdict"] == "bad", "{tried}");
    }
}

#[test]
fn a_commit_of_a_merged_branch_is_named_and_not_blamed_for_what_its_branch_lacks() {
    let s = Sandbox::new(&[("n", "0\n")]);
    let root = hash(&s, "main");
    s.sh("git -C ../up checkout -qb side");
    let side: Vec<String> = (1..=4)
        .map(|n| s.commit("Side", &[(&format!("s{n}"), "x\n")]))
        .collect();
    s.sh("git -C ../up checkout -q main");
    let pin = s.commit("Mend", &[("mended", "x\n")]);
    s.replace("fixstack.yaml", &root, &pin);
    advance(&s, 1, 3);
    s.sh("git -C ../up merge -q --no-ff -m Merge side");
    let merge = hash(&s, "main");
    advance(&s, 4, 6);
    let culprit = |command: &str| {
        let run = s.ok(&format!(
            "bisect --to main --run 'test -e mended && {command}'"
        ));
        run.json["bisect"]["commit"].clone()
    };

    assert_eq!(culprit("test ! -e s1"), side[0]);
    assert_eq!(culprit("test ! -e s3"), side[2]);
    assert_eq!(culprit("test $(cat n) -lt 2"), hash(&s, "c2"));
    assert_eq!(culprit("test ! -e s1 -o $(cat n) = 0"), merge);
}

#[test]
fn a_revision_on_another_branch_is_searched_from_the_merge_base() {
    let s = project();
    let root = hash(&s, "main");
    s.sh("git -C ../up checkout -qb release");
    let pin = s.commit("Release", &[("released", "x\n")]);
    s.sh("git -C ../up checkout -q main; fixstack bump release");
    advance(&s, 1, 5);

    let run = s.ok(&format!("bisect --to main --run '{}'", fails_from(1)));
    assert_eq!(run.json["bisect"]["commit"], hash(&s, "c1"));

    s.exits(1, "bisect --to main --run 'test -e released'")
        .says("fails already at the merge base");
    for old in [root, pin] {
        s.exits(2, &format!("bisect --to {old} --run true"))
            .says("is not newer than the pin");
    }
}

#[test]
fn layers_are_carried_and_a_forks_own_commits_can_be_searched() {
    let s = Sandbox::new(&[("a", &lines(&[])), ("n", "0\n")]);
    let root = hash(&s, "main");
    s.line_fix(1, "a", 5, "ours", UNTESTED);
    add_fork(&s, ", when: [gpu]");
    advance(&s, 1, 2);
    s.replace("fixstack.yaml", &root, &hash(&s, "main"));
    advance(&s, 3, 6);

    // The fork merges upstream as far as the pin, between commits of its own.
    s.sh("git -C ../up checkout -q fork");
    let before_merge = s.commit("One", &[("g1", "x\n")]);
    s.sh("git -C ../up merge -q -m Merge c2");
    let after_merge = s.commit("Two", &[("g2", "x\n")]);
    s.commit("Three", &[("g3", "x\n")]);
    let culprit = |options: &str, command: &str| {
        let run = s.ok(&format!(
            "bisect --features gpu {options} --run 'test -e forked && {command}'"
        ));
        run.json["bisect"]["commit"].clone()
    };

    assert_eq!(culprit("--to main", &fails_from(4)), hash(&s, "c4"));
    let on_pin = "grep -q ours a && grep -q 2 n";
    for (file, commit) in [("g1", before_merge), ("g2", after_merge)] {
        let command = format!("{on_pin} && test ! -e {file}");
        assert_eq!(culprit("--layer fork --to fork", &command), commit);
    }
    s.exits(2, "bisect --layer fork --to fork --run true")
        .says("layer fork is for other features");
}

#[test]
fn only_the_fixes_for_the_features_in_use_are_searched() {
    let s = five_fixes();
    s.copy_fix(3, "f3", "content", &format!("when: [gpu]\n{UNTESTED}"));

    let run = s.ok("bisect --features gpu --run 'test $FIXSTACK_FEATURES = gpu -a ! -e f3'");
    assert_eq!(run.json["bisect"]["fix"], 3);
    s.exits(1, "bisect --run 'test ! -e f3'")
        .says("nothing fails");
}

#[test]
fn a_folder_has_fixes_to_search_and_no_commits() {
    let s = five_fixes();
    s.write("../plain/a", "a\n");
    s.write(
        "fixstack.yaml",
        "format: 1\nname: test\nsource: {path: ../plain}\n",
    );

    assert_eq!(s.ok("bisect --run 'test ! -e f2'").json["bisect"]["fix"], 2);
    s.exits(2, "bisect --to v2 --run true")
        .says("--to needs a git source")
        .says("fixstack.yaml:3");
}

#[test]
fn the_host_files_build_redoes_only_what_differs_unless_it_is_to_be_fresh() {
    let s = project();
    advance(&s, 1, 8);
    s.write(
        "build.sh",
        r#"for file in a n; do
            if [ ! -e "$FIXSTACK_BUILD/$file" ] || [ $file -nt "$FIXSTACK_BUILD/$file" ]; then
                cp $file "$FIXSTACK_BUILD"; echo $file >> "$FIXSTACK_ROOT/../made"
            fi
        done"#,
    );
    let host = r#"build: [{run: 'sh "$FIXSTACK_ROOT/build.sh"'}]"#;
    s.write("fixstack.local.yaml", host);
    let made = |options: &str| {
        s.write("../made", "");
        let command = r#"test $(cat "$FIXSTACK_BUILD/n") -lt 3"#;
        let run = s.ok(&format!("bisect --to main {options} --run '{command}'"));
        assert_eq!(run.json["bisect"]["commit"], hash(&s, "c3"));
        s.read("../made").replace('\n', "")
    };

    assert_eq!(made(""), "annnnn");
    assert_eq!(made(""), "nnnnn");
    assert_eq!(made("--fresh"), "ananananan");
}

#[test]
fn the_project_stays_as_it_was_and_usable_even_after_a_kill() {
    let s = project();
    advance(&s, 1, 4);
    s.ok(r#"verify --record --build 'echo built > "$FIXSTACK_BUILD/product"'"#);
    s.edit("n", "a hand edit\n");
    let everything = || {
        let mut work = s.snapshot(".fixstack");
        work.retain(|path, _| !path.starts_with("bisect/") && path != "state/bisect-tree");
        (s.snapshot(""), work)
    };
    let before = everything();

    let half_built = r#"touch "$FIXSTACK_BUILD/half"; echo $$ > "$FIXSTACK_ROOT/../pid""#;
    let build = format!("test ! -e \"$FIXSTACK_ROOT/../hang\" || {{ {half_built}; sleep 600; }}");
    let command = format!(r#"test ! -e "$FIXSTACK_BUILD/half" && {}"#, fails_from(2));
    let bisect = format!("bisect --to main --build '{build}' --run '{command}'");
    for signal in ["INT", "KILL"] {
        s.sh("rm -f ../pid; touch ../hang");
        let mut program = s.command(PROGRAM);
        program.args(shlex::split(&bisect).unwrap());
        let mut child = program.stderr(Stdio::null()).spawn().unwrap();
        wait_until("the build runs", || {
            std::fs::read(s.path("../pid")).is_ok_and(|pid| !pid.is_empty())
        });

        s.exits(3, &bisect).says("another fixstack is at work");
        s.ok("render");
        s.sh(&format!("kill -{signal} {}", child.id()));
        assert!(!child.wait().unwrap().success());
        wait_until("the build has ended", || !s.is_running("../pid"));
        assert_eq!(everything(), before);

        s.sh("rm ../hang");
        assert_eq!(s.ok(&bisect).json["bisect"]["commit"], hash(&s, "c2"));
        assert_eq!(everything(), before);
    }
}

#[test]
fn a_fresh_checkout_gains_nothing_that_git_would_show() {
    let s = five_fixes();
    s.sh("git init -q; git add -A; git commit -qm Host");

    s.ok("bisect --run 'test ! -e f1'");

    assert_eq!(s.sh("git status --porcelain"), "");
}

#[test]
fn a_file_that_the_command_leaves_does_not_reach_the_next_try() {
    let s = project();
    advance(&s, 1, 8);
    let command = "test $(cat n) -lt 6 || echo bad >> errors.log; test ! -s errors.log";

    for _ in 0..2 {
        let run = s.ok(&format!("bisect --to main --run '{command}'"));
        assert_eq!(run.json["bisect"]["commit"], hash(&s, "c6"));
    }
}
