//! A committed file that is a symbolic link is written through, or refused.

use crate::support::*;

const LINKED: [&str; 6] = [
    "fixstack.yaml",
    "fixstack.lock",
    "LOCAL_FIXES.md",
    "fixes/0001-f.yaml",
    "patches/1.patch",
    "deps.cmake",
];

/// One fix, a pin in `deps.cmake`, and an upstream whose change makes the bump rewrite the patch.
fn project() -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.sh("echo GIT_TAG $(git -C ../up rev-parse HEAD) > deps.cmake");
    s.write(
        "fixstack.yaml",
        "format: 1\nname: test\nsource:\n  git: ../up\n  \
         rev-from: {file: deps.cmake, match: 'GIT_TAG (\\w+)'}\n",
    );
    s.line_fix(1, "a", 5, "mine", UNTESTED);
    s.ok("verify");
    s.commit("Next", &[("a", &lines(&[(3, "up")]))]);
    s
}

/// Moves the files into `../shared`, and leaves a chain of two links in the place of each.
fn link(s: &Sandbox, files: &[&str]) {
    for file in files {
        let up = "../".repeat(file.matches('/').count() + 1);
        s.sh(&format!(
            "mkdir -p ../shared; name=$(basename {file}); mv {file} ../shared/$name
            ln -s $name ../shared/to-$name; ln -s {up}shared/to-$name {file}"
        ));
    }
}

fn contents(s: &Sandbox) -> [String; 6] {
    LINKED.map(|file| s.read(file))
}

#[test]
fn every_file_is_written_through_and_an_undo_takes_that_back() {
    let s = project();
    let plain = s.copy();
    link(&s, &LINKED);
    let links = s.snapshot("");
    let before = contents(&s);

    for command in [
        "bump main",
        "mark 1 local --reason ours",
        "undo",
        "undo",
        "redo",
    ] {
        s.ok(command);
        plain.ok(command);

        assert_eq!(contents(&s), contents(&plain), "{command}");
        assert_eq!(s.tree("a"), plain.tree("a"), "{command}");
        assert_eq!(s.snapshot(""), links, "{command}");
        s.ok("check");
    }
    assert_ne!(contents(&s), before);
    s.exits(1, "undo --locked").says("changed the lock");
}

#[test]
fn the_evidence_and_a_second_copy_of_the_pin_are_written_through() {
    let s = project();
    s.sh("cp deps.cmake other.cmake");
    let place = "{file: deps.cmake, match: 'GIT_TAG (\\w+)'}";
    let both = format!("[{place}, {}]", place.replace("deps", "other"));
    s.replace("fixstack.yaml", place, &both);
    s.line_fix(1, "a", 5, "mine", &tested("{name: t, run: grep mine a}"));
    s.ok("verify --record");
    let evidence = "fixstack.evidence.json";
    link(&s, &[evidence, "other.cmake"]);
    let before = s.read(evidence);

    s.ok("bump main");
    s.ok("verify --record");

    assert_eq!(s.read("../shared/other.cmake"), s.read("deps.cmake"));
    assert_ne!(s.read(evidence), before);
    assert!(s.path(evidence).is_symlink());
}

#[test]
fn a_killed_bump_is_finished_through_the_links() {
    let start = project();
    link(&start, &LINKED);
    let finished = start.copy();
    finished.ok("bump main");

    for write in 1.. {
        let s = start.copy();
        let code = s.sh(&format!(
            "FIXSTACK_FAULT=kill:{write} fixstack bump main > /dev/null 2>&1 && echo done || true"
        ));
        assert_lacks(&s.ok("bump main").stderr, "rescued");

        assert_eq!(s.state(), finished.state(), "killed at write {write}");
        assert_eq!(s.snapshot("../shared"), finished.snapshot("../shared"));
        if code == "done" {
            assert!(write > 5);
            break;
        }
    }
}

#[test]
fn a_dangling_link_within_the_checkout_gets_its_target() {
    let s = project();
    s.sh("git init -q ..; rm LOCAL_FIXES.md; ln -s ../docs/fixes.md LOCAL_FIXES.md");

    s.ok("render");
    assert_contains(&s.read("../docs/fixes.md"), "Fix 1");

    s.ok("undo");
    assert!(!s.path("../docs/fixes.md").exists());
    assert!(s.path("LOCAL_FIXES.md").is_symlink());
}

#[test]
fn a_link_cannot_have_another_file_of_the_machine_written() {
    let overlay = "echo 'overlays: [{dir: copies}]' >> fixstack.yaml";
    for links in [
        "ln -sf ../home/a LOCAL_FIXES.md".to_owned(),
        "ln -sf $PWD/../home/new LOCAL_FIXES.md".to_owned(),
        "ln -sf .git/config LOCAL_FIXES.md".to_owned(),
        "ln -sf missing/../../home/a LOCAL_FIXES.md".to_owned(),
        "ln -s ../home out; ln -sf out/a LOCAL_FIXES.md".to_owned(),
        format!("{overlay}; ln -s ../home/a .gitattributes"),
        format!("{overlay}; rm ../home/a; ln -s ../home copies"),
    ] {
        let s = project();
        s.write("../home/a", "mine\n");
        s.sh(&format!("git init -q; {links}"));
        let everything = || (s.state(), s.snapshot("../home"), s.read(".git/config"));
        let before = everything();

        s.exits(1, "render")
            .says("symbolic link")
            .says("nothing was changed");

        assert_eq!(everything(), before, "{links}");
    }
}

#[test]
fn a_capture_is_refused_whole_if_its_copy_is_a_link_out_of_the_checkout() {
    let s = project();
    s.write("../home/b", "mine\n");
    s.sh("ln -s ../home/b b");
    s.copy_fix(2, "b", "b", UNTESTED);
    s.ok("apply");
    s.edit("b", "edited\n");
    let before = s.state();

    s.exits(1, "capture 2").says("leads out of the checkout");

    assert_eq!(s.state(), before);
    assert_eq!(s.read("../home/b"), "mine\n");
    s.sh("rm b; echo mine > b");
    s.ok("capture 2");
    assert_eq!(s.read("b"), "edited\n");
}

#[test]
fn a_link_in_an_overlay_is_refused_until_it_is_set_aside() {
    let s = project();
    s.append("fixstack.yaml", "overlays: [{dir: copies}]\n");
    s.ok("render");
    link(&s, &["copies/a"]);
    let shared = s.snapshot("../shared");

    s.exits(1, "bump main").says("copies/a has been edited");
    assert!(s.path("copies/a").is_symlink());

    s.ok("overlay --force").says(".fixstack/rescued");
    s.ok("bump main");
    assert_eq!(s.read("copies/a"), lines(&[(3, "up"), (5, "mine")]));
    assert_eq!(s.snapshot("../shared"), shared);
}

#[test]
fn a_removal_takes_the_link_alone_and_a_rename_is_refused() {
    let s = project();
    link(&s, &["fixes/0001-f.yaml", "patches/1.patch"]);
    let before = (s.state(), s.snapshot("../shared"));

    s.exits(1, "renumber 1 7").says("cannot be renamed");
    s.ok("drop 1");
    assert!(!s.path("patches/1.patch").is_symlink());
    assert_eq!(s.snapshot("../shared"), before.1);

    s.ok("undo");
    assert_eq!((s.state(), s.snapshot("../shared")), before);
}
