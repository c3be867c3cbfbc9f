//! A pinned folder or archive in a fresh clone, where it is not quite what was pinned.

use crate::support::*;

/// A project in git with a fix to the folder `lib`, which has a script and a link too. `prepare`
/// runs before `init`.
fn vendored(prepare: &str) -> Sandbox {
    let s = Sandbox::empty();
    s.write("lib/a", lines(&[]));
    s.sh("git init -q -b main; cd lib; echo '#!/bin/sh' > run; chmod +x run; ln -s a link");
    s.sh(prepare);
    s.ok("init --path lib");
    s.line_fix(1, "a", 5, "mine", UNTESTED);
    s.sh("fixstack render; git add -A; git commit -qm Start");
    s
}

/// Puts a clone in the place of the project.
fn clone(s: &Sandbox, options: &str) {
    s.sh(&format!(
        "cd ..; git clone -q {options} project clone; rm -rf project cache; mv clone project"
    ));
}

/// Runs the first command that the help of a run names, starting with this word.
#[track_caller]
fn follow(s: &Sandbox, run: &Run, program: &str) {
    let help = run.stderr.split_once("help: ").unwrap().1;
    let mut commands = help.split('`').skip(1).step_by(2);
    s.sh(commands
        .find(|command| command.starts_with(program))
        .unwrap());
}

#[test]
fn init_keeps_autocrlf_away_from_the_folder() {
    let s = vendored("");
    clone(&s, "-c core.autocrlf=true");

    assert_eq!(s.ok("apply --locked").stderr, "");
    assert_eq!(s.tree("a"), lines(&[(5, "mine")]));
}

#[test]
fn what_a_checkout_has_changed_is_named_and_can_be_undone() {
    for (options, damage, cause) in [
        (
            "-c core.autocrlf=true",
            "",
            "with CRLF line ends in place of LF: lib/a, lib/run\n",
        ),
        (
            "-c core.symlinks=false",
            "",
            "a plain file in place of a link: lib/link\n",
        ),
        (
            "-c core.fileMode=false",
            "chmod -x lib/run; git status",
            "no longer executable: lib/run\n",
        ),
    ] {
        let s = vendored("");
        s.sh("grep -v /lib/ .gitattributes > x; mv x .gitattributes; git commit -qam Older");
        clone(&s, options);
        s.sh(damage);
        let other_way = s.copy();

        s.exits(1, "check").says(cause);
        let run = s.exits(1, "apply");
        follow(&s, run.says(cause), "git");

        s.ok("apply --locked");
        assert_eq!(s.tree("a"), lines(&[(5, "mine")]));
        assert_eq!(s.sh("git status --porcelain"), "");

        follow(&other_way, &run, "fixstack");
        other_way.ok("check");
    }
}

#[test]
fn a_copy_without_git_is_told_the_usual_causes() {
    let s = vendored("");
    s.sh("rm -rf .git .fixstack; chmod -x lib/run");
    s.replace("lib/a", "\n", "\r\n");

    s.exits(1, "apply")
        .says("a copy that changes line ends or drops modes")
        .says("put the pinned folder back");
}

#[test]
fn what_git_would_not_keep_is_warned_of_with_a_remedy() {
    for (prepare, after_init, warning) in [
        (
            "echo stamp > lib/.gitignore; touch lib/stamp",
            "",
            "git ignores lib/stamp,",
        ),
        (
            "git config core.fileMode false",
            "",
            "git has another mode for lib/run,",
        ),
        (
            "printf 'x\\r\\n' > lib/b.bat; echo '*.bat text' > .gitattributes; git add .",
            "git rm -q --cached lib/b.bat; git update-index --add --cacheinfo \
             100644,$(echo x | git hash-object --stdin),lib/b.bat",
            "git changes the line ends of lib/b.bat,",
        ),
    ] {
        let s = vendored(prepare);
        s.sh(after_init);

        follow(&s, s.ok("check").says(warning), "git");

        assert_eq!(s.ok("check").stderr, "");
        s.sh("git commit -q --allow-empty -m Mend");
        clone(&s, "");
        s.ok("apply --locked");
    }
}

#[test]
fn a_folders_own_rule_for_line_ends_is_warned_of() {
    let s = vendored("echo 'a text eol=crlf' > lib/.gitattributes");
    let run = s.ok("check");
    run.says("git changes the line ends of lib/a,");

    s.append("lib/.gitattributes", "* -text\n");
    follow(&s, &run, "git");
    follow(&s, &run, "fixstack");

    assert_eq!(s.ok("check").stderr, "");
    s.sh("git add -A; git commit -qm Mend");
    clone(&s, "");
    s.ok("apply --locked");
}

#[test]
fn a_clone_that_lacks_an_ignored_file_can_pin_what_it_has() {
    let s = Sandbox::empty();
    s.write("lib/a", lines(&[]));
    s.sh("git init -q; echo stamp > lib/.gitignore; touch lib/stamp");
    s.ok("init --path lib").says("git ignores lib/stamp,");
    s.line_fix(1, "a", 5, "mine", UNTESTED);
    s.sh("fixstack render; git add -A; git commit -qm Start");
    clone(&s, "");

    let run = s.exits(1, "apply");
    follow(
        &s,
        run.says("lib/.gitignore leaves out: stamp\n"),
        "fixstack bump",
    );

    s.ok("check");
    assert_eq!(s.tree("a"), lines(&[(5, "mine")]));
}

#[test]
fn a_recompressed_archive_is_known_by_the_tree_that_it_gives() {
    let s = Sandbox::empty();
    s.write("../p/a", lines(&[]));
    s.sh("tar -C .. -cf ../p.tar p; gzip -9 < ../p.tar > p.tgz; fixstack init --archive p.tgz");
    s.line_fix(1, "a", 5, "mine", UNTESTED);
    s.sh("fixstack render; gzip -1 < ../p.tar > p.tgz; rm -r .fixstack ../cache");
    let other_files = s.copy();

    let refusal = s.exits(3, "apply");
    refusal.says("run `fixstack bump p.tgz`");
    let bump = s.ok("bump p.tgz");

    bump.says("p.tgz gives the same tree as the pinned archive");
    assert_eq!(bump.each("outcome"), "clean");
    s.ok("check");
    s.sh("rm -r .fixstack ../cache; fixstack apply --locked");
    assert_eq!(s.tree("a"), lines(&[(5, "mine")]));

    let s = other_files;
    s.sh("echo new > ../p/b; tar -C .. -czf p.tgz p");
    follow(&s, &s.exits(3, "bump p.tgz"), "fixstack");
    assert_eq!(s.files(".fixstack/tree"), ["a", "b"]);
}

#[test]
fn a_checkout_by_the_folders_own_rule_can_be_undone() {
    let s = vendored("echo 'a text eol=crlf' > lib/.gitattributes");
    clone(&s, "");

    follow(&s, &s.exits(1, "apply"), "(cd lib");

    s.ok("apply --locked");
    assert_eq!(s.tree("a"), lines(&[(5, "mine")]));
    assert_eq!(s.sh("git status --porcelain"), "");
}

#[test]
fn init_warns_of_the_line_ends_that_git_is_going_to_convert() {
    let s = Sandbox::empty();
    s.write("lib/w", "w\r\n");
    s.sh("git init -q; echo '* text=auto' > .gitattributes");
    assert_eq!(s.copy().ok("init --path lib").stderr, "");

    s.write("lib/.gitattributes", "* text=auto\n");
    s.ok("init --path lib")
        .says("git will change the line ends of lib/w,");

    s.append("lib/.gitattributes", "* -text\n");
    s.sh("fixstack bump; git add -A; git commit -qm Start");
    clone(&s, "");
    s.ok("apply --locked");
    assert_eq!(s.tree("w"), "w\r\n");
}

#[test]
fn a_repository_in_the_folder_is_warned_of() {
    for folder in ["lib", "lib/inner"] {
        let s = Sandbox::new(&[("a", "a\n")]);
        s.sh(&format!(
            "rm fixstack.yaml; git init -q; git clone -q ../up {folder}"
        ));
        let warning = format!("{folder} is a git repository of its own");
        s.ok("init --path lib").says(&warning);
        s.sh("fixstack render; git add -A; git commit -qm Start");
        let as_submodule = s.copy();

        let run = s.ok("check");
        s.sh(&format!("mv {folder}/.git ../away"));
        follow(&s, run.says(&warning), "git");
        s.sh("git commit -qm Mend");
        clone(&s, "");
        s.ok("apply --locked");

        let modules = format!("[submodule \"m\"]\npath = {folder}\nurl = ../up\n");
        as_submodule.write(".gitmodules", modules);
        assert_eq!(as_submodule.ok("check").stderr, "");
    }
}
