//! `verify --prove --in-place`: the user's own build serves the proofs, and is given back whole.

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

use crate::support::*;

/// Copies each source that has changed, and notes that in the project's `made`. While the project
/// has a file `hang`, a build without fix 1 does not end.
const MAKEFILE: &str = "\
all: $(FIXSTACK_BUILD)/a.o $(FIXSTACK_BUILD)/b.o $(FIXSTACK_BUILD)/c.o
$(FIXSTACK_BUILD)/%.o: %
\tcp $< $@; echo $< >> $(FIXSTACK_ROOT)/made
\tif [ -f ../../hang ] && grep -q old a; then touch ../../hanging; sleep 600; fi
";

fn project() -> Sandbox {
    let s = Sandbox::new(&[
        ("Makefile", MAKEFILE),
        ("a", "old\n"),
        ("b", "old\n"),
        ("c", "c\n"),
    ]);
    s.append("fixstack.yaml", "build: [{run: make -s}]\n");
    for (id, file) in [(1, "a"), (2, "b")] {
        let test = format!("{{name: t, run: grep -q new $FIXSTACK_BUILD/{file}.o}}");
        s.diff_fix(id, file, "old\n", "new\n", &tested(&test));
    }
    s
}

/// Starts a proof in place, and waits until it is building without fix 1.
fn hanging_proof(s: &Sandbox) -> Child {
    s.write("hang", "");
    let mut command = s.command(PROGRAM);
    command.args(["verify", "--prove", "--in-place"]);
    let child = command.stderr(Stdio::null()).spawn().unwrap();

    wait_until("the build hangs", || s.path("hanging").exists());
    s.sh("rm hang");
    assert_eq!(s.tree("a"), "old\n");
    child
}

#[test]
fn each_proof_rebuilds_only_its_own_files_and_restores_them() {
    let s = project();
    s.ok("verify");
    let before = s.state().tree;
    s.write("made", "");

    let run = s.ok("verify --prove --in-place");

    assert_eq!(run.each("proof"), "proven proven");
    assert_eq!(s.read("made"), "a\na\nb\nb\n");
    assert_lacks(&run.stderr, "full build");
    assert!(!s.path(".fixstack/scratch").exists());

    assert_eq!(s.state().tree, before);
    assert_eq!(s.sh("cd .fixstack/build; cat a.o b.o"), "new\nnew");
    assert_eq!(s.ok("status").json["status"]["tree"], "current");
    s.ok("verify");
    assert_eq!(s.read("made"), "a\na\nb\nb\n");
}

#[test]
fn tree_and_build_come_back_after_a_fix_that_is_not_proven() {
    let s = project();
    s.replace("fixes/0002-f.yaml", "grep -q new", "test -f");

    let run = s.exits(1, "verify --prove --in-place");

    assert_eq!(run.each("proof"), "proven unviable");
    run.says("in .fixstack/scratch/build: the tests of fix 2 gave no proof");
    assert_eq!(s.tree("b"), "new\n");
    assert_eq!(s.read(".fixstack/build/b.o"), "new\n");
}

#[test]
fn dependents_come_back_too() {
    let s = project();
    s.diff_fix(3, "a", "new\n", "newer\n", UNTESTED);

    let run = s.ok("verify --prove --in-place --only 1");

    assert_eq!(run.each("proof"), "proven not-run not-run");
    assert_eq!(s.tree("a"), "newer\n");
    assert_eq!(s.read(".fixstack/build/a.o"), "newer\n");
}

#[test]
fn a_build_that_misses_the_change_gives_no_false_verdict() {
    let s = project();
    let never_remakes = "'cp -n a $FIXSTACK_BUILD/a.o; cp b $FIXSTACK_BUILD/b.o'";
    s.replace("fixstack.yaml", "make -s", never_remakes);

    let run = s.ok("verify --prove --in-place");

    assert_eq!(run.each("proof"), "proven proven");
    assert_contains(&run.each("proof_reason"), "it took clean builds");
}

#[test]
fn a_build_that_does_not_take_the_fix_back_is_made_anew() {
    let s = project();
    let keeps_the_worst = "'cat a >> $FIXSTACK_BUILD/a.o'";
    s.replace("fixstack.yaml", "make -s", keeps_the_worst);
    s.replace("fixes/0001-f.yaml", "grep -q new", "eval ! grep -q old");

    let run = s.ok("verify --prove --in-place --only 1");

    assert_eq!(run.each("proof"), "proven not-run");
    run.says("the incremental build did not take a fix back in");
    assert_eq!(s.read(".fixstack/build/a.o"), "new\n");
}

#[test]
fn after_a_kill_any_command_puts_the_tree_back() {
    for command in ["status", "apply", "capture 2"] {
        let s = project();
        let mut proof = hanging_proof(&s);
        assert_eq!(s.ok("status").json["status"]["tree"], "proving");
        proof.kill().unwrap();
        proof.wait().unwrap();

        s.ok(command).says("a proof in place was interrupted");

        assert_eq!(s.tree("a"), "new\n", "{command}");
        assert_eq!(s.ok("status").json["status"]["tree"], "current");
        assert_eq!(s.ok("verify").results(), "passed passed");
    }
}

#[test]
fn an_edit_made_meanwhile_is_kept() {
    let s = project();
    let mut proof = hanging_proof(&s);
    s.edit("a", "mine\n");
    s.edit("c", "mine too\n");
    proof.kill().unwrap();
    proof.wait().unwrap();

    s.ok("status").says("your version of a was replaced");

    assert_eq!(s.tree("a"), "new\n");
    assert_eq!(s.read(".fixstack/rescued/1/a"), "mine\n");
    assert_eq!(s.tree("c"), "mine too\n");
}

#[test]
fn a_signal_that_can_be_caught_puts_the_tree_back_at_once() {
    for (name, number) in [("INT", 2), ("TERM", 15)] {
        let s = project();
        let mut proof = hanging_proof(&s);

        s.sh(&format!("kill -s {name} {}", proof.id()));

        assert_eq!(proof.wait().unwrap().signal(), Some(number));
        assert_eq!(s.tree("a"), "new\n");
        assert_eq!(s.ok("verify").results(), "passed passed");
    }
}

#[test]
fn a_build_that_a_proof_has_broken_is_made_anew() {
    let s = project();
    let poisons_itself = "'cat a >> $FIXSTACK_BUILD/a.o; ! grep -q old $FIXSTACK_BUILD/a.o'";
    s.replace("fixstack.yaml", "make -s", poisons_itself);

    let run = s.ok("verify --prove --in-place --only 1");

    assert_eq!(run.each("proof_gap"), "build-error null");
    assert_eq!(s.read(".fixstack/build/a.o"), "new\n");
}
