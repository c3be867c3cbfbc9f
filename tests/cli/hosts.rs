//! A project among its host's ignore rules, workspaces, caches and sandboxes.

use crate::support::*;

const CARGO: &str = env!("CARGO");

/// A project whose fix added `old.c` when `../vendor` was written, and no longer does.
fn with_cached_folder() -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.write("old.c", "int old;\n");
    s.copy_fix(1, "src/old.c", "old.c", UNTESTED);
    s.ok("apply --out ../vendor");
    s.sh("rm -r .fixstack");
    s
}

#[test]
fn a_restored_folder_that_is_just_the_tree_is_taken_in_untouched() {
    let s = with_cached_folder();
    s.write("../vendor/a.o", "built");

    let run = s.ok("apply --out ../vendor");
    assert_eq!([run.list("written"), run.stderr], ["", ""]);

    s.ok("retire 1");
    assert_eq!(s.ok("apply --out ../vendor").list("removed"), "src/old.c");
}

#[test]
fn force_makes_a_restored_folder_exact_and_keeps_its_products() {
    let s = with_cached_folder();
    s.write("../vendor/a.o", "built");
    s.line_fix(1, "a", 5, "five", UNTESTED);

    s.exits(1, "apply --out ../vendor").says("--force");
    let run = s.ok("apply --out ../vendor --force");

    assert_eq!(
        [run.list("written"), run.list("removed")],
        ["a", "src/old.c"]
    );
    assert_eq!(s.files("../vendor"), ["a", "a.o"]);
    assert_eq!(s.files(".fixstack/rescued/1"), ["a", "src/old.c"]);
}

#[test]
fn a_restored_folder_with_only_a_file_too_many_is_refused() {
    let s = with_cached_folder();
    s.ok("retire 1");

    s.exits(1, "apply --out ../vendor").says("did not fill it");
}

#[test]
fn force_makes_a_work_tree_without_its_state_exact() {
    let s = with_cached_folder();
    s.ok("retire 1");
    s.sh("rm -r .fixstack; mkdir .fixstack; mv ../vendor .fixstack/tree");

    s.ok("apply --force");

    assert_eq!(s.files(".fixstack/tree"), ["a"]);
}

#[test]
fn force_leaves_the_files_of_a_folder_that_never_held_the_tree() {
    let s = Sandbox::new(&[("a", "a\n")]);
    s.write("../notes/mine", "mine");

    s.ok("apply --out ../notes --force").says("in no fix: mine");

    assert_eq!(s.files("../notes"), ["a", "mine"]);
}

/// A host repository with these ignore rules, and a project in `dep` with one captured fix.
fn ignoring(rules: &str) -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.write(".gitignore", rules);
    s.sh("rm fixstack.yaml; git init -q; mkdir dep; cd dep
        fixstack init --git ../../up; fixstack new One
        echo one >> .fixstack/tree/a; fixstack capture");
    s
}

#[test]
fn a_clone_has_the_whole_project_whatever_the_host_ignores() {
    for (rules, exceptions) in [
        ("*.o\n", ""),
        ("*.patch\n", "!/patches/*.patch"),
        ("patches/\n", "!/patches/ !/patches/*.patch"),
        ("*.lock\n*.md\n", "!/LOCAL_FIXES.md !/fixstack.lock"),
    ] {
        let s = ignoring(rules);

        s.sh("git add -A; git commit -qm Fix; git clone -q . ../clone");

        s.ok("-C ../clone/dep check");
        assert_eq!(
            s.sh("grep '^!' dep/.gitignore | LC_ALL=C sort | xargs"),
            exceptions
        );
    }
}

#[test]
fn an_overlay_is_committed_whole_though_the_host_ignores_its_folders() {
    let s = ignoring("build/\n");
    s.append("dep/fixstack.yaml", "overlays: [{dir: overlay}]\n");

    s.sh("cd dep; fixstack new Two; mkdir .fixstack/tree/build
        echo x > '.fixstack/tree/build/a [b]'; fixstack capture --add 'build/a [b]'
        cd ..; git add -A; git commit -qm Fix; git clone -q . ../clone");

    assert_eq!(s.read("../clone/dep/overlay/build/a [b]"), "x\n");
    s.ok("-C ../clone/dep check");
}

#[test]
fn an_exception_serves_later_fixes_and_is_undone_with_its_own() {
    let s = ignoring("*.patch\n");
    let with_exception = s.read("dep/.gitignore");

    s.sh("cd dep; fixstack new Two; echo two >> .fixstack/tree/a; fixstack capture");
    assert_eq!(s.read("dep/.gitignore"), with_exception);

    s.sh("cd dep; fixstack undo; fixstack undo; fixstack undo");
    assert_lacks(&s.read("dep/.gitignore"), "!");
}

#[test]
fn a_project_that_is_ignored_as_a_whole_is_left_so() {
    let s = ignoring("/dep\n");

    assert_lacks(&s.read("dep/.gitignore"), "!");
    assert_lacks(&s.ok("-C dep check").stderr, "ignores");
}

#[test]
fn check_warns_of_an_ignored_file_that_was_added_by_hand() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.line_fix(1, "a", 5, "five", UNTESTED);
    s.write("fixstack.local.yaml", "name: box\n");
    s.write(".gitignore", "*.patch\nfixstack.local.yaml\n");
    s.sh("git init -q; fixstack render");

    s.ok("check")
        .says("git ignores patches/1.patch, which")
        .says("!/patches/*.patch");

    s.sh("git add --force patches");
    assert_eq!(s.ok("check").stderr, "");
}

#[test]
fn a_local_archive_needs_no_home_folder() {
    let s = Sandbox::empty();
    s.sh("mkdir lib fixes; echo x > lib/f; tar czf lib.tgz lib; echo > ../file");

    for setting in [
        "HOME=$PWD/../file/home",
        "-u HOME",
        "XDG_CACHE_HOME=$PWD/../file",
    ] {
        s.sh(&format!(
            "rm -rf .fixstack fixstack.*
            env -u XDG_CACHE_HOME {setting} sh -ec \
                'fixstack init --archive lib.tgz; rm -r .fixstack; fixstack -C fixes apply'"
        ));

        assert_eq!(s.tree("f"), "x\n");
        assert!(!s.path("fixes/.fixstack").exists());
    }
}

#[test]
fn a_remote_is_fetched_and_kept_with_no_home_folder() {
    let s = Sandbox::new(&[("a", "a\n")]);
    s.replace("fixstack.yaml", "../up", "https://example.invalid/up");

    s.sh("echo > ../file; export XDG_CACHE_HOME=$PWD/../file
        export GIT_CONFIG_COUNT=1 GIT_CONFIG_VALUE_0=https://example.invalid/up
        export GIT_CONFIG_KEY_0=url.$PWD/../up.insteadOf
        fixstack apply; rm -r ../up .fixstack/tree; fixstack apply --offline");

    assert_eq!(s.tree("a"), "a\n");
}

#[test]
fn a_cache_that_cannot_be_written_is_still_read() {
    let s = Sandbox::new(&[("a", "a\n")]);
    s.replace("fixstack.yaml", "../up", "https://example.invalid/up");
    s.sh(
        "export GIT_CONFIG_COUNT=1 GIT_CONFIG_VALUE_0=https://example.invalid/up
        GIT_CONFIG_KEY_0=url.$PWD/../up.insteadOf fixstack apply
        rm -r .fixstack; chmod -R a+rwX ..; chmod -R a-w ../cache",
    );

    let mut program = s.program_without_privileges();
    let output = program.args(["apply", "--offline"]).output().unwrap();

    s.sh("chmod -R u+w ../cache");
    assert!(output.status.success(), "{output:?}");
    assert_eq!(s.tree("a"), "a\n");
}

#[test]
fn a_crate_is_its_own_workspace_inside_the_hosts_in_builds_and_proofs() {
    let manifest = "[package]\nname = 'a'\nedition = '2021'\n";
    let s = Sandbox::new(&[
        ("Cargo.toml", manifest),
        ("src/lib.rs", ""),
        ("a", &lines(&[])),
    ]);
    s.write("Cargo.toml", "[workspace]\nmembers = []\n");
    let locate = format!("{CARGO} locate-project --workspace --message-format plain");
    s.append(
        "fixstack.yaml",
        &format!("build: [{{run: '{locate} >> $FIXSTACK_ROOT/roots'}}]\n"),
    );
    s.line_fix(1, "a", 5, "five", &tested("{name: t, run: grep five a}"));

    s.run("verify --prove");

    let roots = s.sh("sed 's,.*/.fixstack/,,' roots | sort -u | xargs");
    assert_eq!(roots, "scratch/tree/Cargo.toml tree/Cargo.toml");
}

#[test]
fn a_go_module_is_kept_out_of_a_workspace_that_does_not_name_it() {
    let s = Sandbox::new(&[("go.mod", "module a\n")]);
    let verify = "env -u GOWORK fixstack verify --build 'echo \"$GOWORK\" > $FIXSTACK_ROOT/seen'";

    for (workspace, seen) in [("use .\n", "off\n"), ("use ./.fixstack/tree\n", "\n")] {
        s.write("go.work", workspace);
        s.sh(&format!("rm -rf .fixstack; {verify}"));

        assert_eq!(s.read("seen"), seen);
    }
}
