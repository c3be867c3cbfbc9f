//! Declared overlays: every transaction writes them, `check` guards them, and edits come back.

use crate::support::*;

const OVERLAYS: &str =
    "overlays:\n  - {dir: copies}\n  - {dir: copies-gpu, features: [gpu], prefix: lib}\n";
const COPY: &str = "copies/lib/a";
const GPU_COPY: &str = "copies-gpu/b";

/// Fix 1 changes `lib/a` in every build, and fix 2 changes `lib/b` for `gpu`.
fn project() -> Sandbox {
    let plain = lines(&[]);
    let s = Sandbox::new(&[("lib/a", &plain), ("lib/b", &plain), ("top", &plain)]);
    s.append("fixstack.yaml", OVERLAYS);
    s.line_fix(1, "lib/a", 5, "one", UNTESTED);
    s.line_fix(2, "lib/b", 5, "two", &format!("when: [gpu]\n{UNTESTED}"));
    s.ok("render");
    s
}

fn upstream_changes_a(s: &Sandbox) -> String {
    s.commit("Change", &[("lib/a", &lines(&[(25, "upstream")]))])
}

#[test]
fn each_overlay_holds_what_the_pin_and_the_earlier_ones_do_not_give() {
    let s = project();
    assert_eq!(s.files("copies"), ["lib/a"]);
    assert_eq!(s.files("copies-gpu"), ["b"]);
    assert_eq!(s.read(GPU_COPY), lines(&[(5, "two")]));

    s.line_fix(3, "lib/a", 20, "three", &format!("when: [gpu]\n{UNTESTED}"));
    s.ok("apply");

    assert_eq!(s.read(COPY), lines(&[(5, "one")]));
    assert_eq!(s.read("copies-gpu/a"), lines(&[(5, "one"), (20, "three")]));
    assert_eq!(
        s.read(".gitattributes"),
        "/copies/** linguist-generated -text\n/copies-gpu/** linguist-generated -text\n"
    );
}

#[test]
fn every_transaction_rewrites_them_and_an_undo_takes_that_back() {
    let s = project();
    upstream_changes_a(&s);

    s.ok("bump main");
    assert_eq!(s.read(COPY), lines(&[(5, "one"), (25, "upstream")]));

    s.ok("retire 2 --reason x");
    assert!(!s.path(GPU_COPY).exists());
    s.ok("check");

    s.ok("undo");
    s.ok("undo");
    assert_eq!(s.read(COPY), lines(&[(5, "one")]));
    assert_eq!(s.read(GPU_COPY), lines(&[(5, "two")]));
    s.ok("check");
}

#[test]
fn check_names_each_kind_of_wrong_copy_without_the_source() {
    let s = project();
    s.line_fix(3, "top", 5, "three", UNTESTED);
    s.ok("render");
    s.sh("git init -q; git add -A; git commit -qm Adopt");
    upstream_changes_a(&s);
    s.ok("bump main");

    s.sh("git checkout -q copies/lib/a; rm -rf .fixstack copies/top ../up ../cache");
    s.append(GPU_COPY, "edit\n");
    s.write("copies/new", "x\n");
    s.write("copies/lib/a~", "a backup\n");

    insta::assert_snapshot!(s.transcript("check"), @r"
    $ fixstack check
    [stderr]
    error: copies/lib/a is stale: it is the copy for another pin
      --> copies/lib/a
      help: run `fixstack overlay`, and commit the result
    error: copies/new is an extra file in the overlay, which no record explains
      --> copies/new
      help: delete it, or record it with `fixstack capture --from-overlay`, with `--add FILE` if git ignores it; `fixstack import overlay` adopts a whole overlay
    error: copies/top is missing from the overlay
      --> copies/top
      help: run `fixstack overlay`, and commit the result
    error: copies-gpu/b has been edited, and no record has the change
      --> copies-gpu/b
      help: record it with `fixstack capture --from-overlay`, or with `fixstack capture N --from-overlay` in fix N; `fixstack overlay --force` sets it aside
    [exit 1]
    ");
}

#[test]
fn overlay_mends_what_is_stale_missing_or_converted() {
    let s = project();
    let old = s.read(COPY);
    upstream_changes_a(&s);
    s.ok("bump main");
    let wanted = s.snapshot("");

    for damaged in [old, s.read(COPY).replace('\n', "\r\n")] {
        s.write(COPY, damaged);
        s.sh("rm -r copies-gpu");
        s.exits(1, "overlay --check");

        s.ok("overlay");

        assert_eq!(s.snapshot(""), wanted);
    }
}

#[test]
fn an_edited_copy_is_never_overwritten_unasked() {
    let s = project();
    s.append(COPY, "edit\n");
    let edited = s.read(COPY);
    upstream_changes_a(&s);

    s.ok("mark 2 local --reason x").says("has been edited");
    s.exits(1, "retire 1 --reason x").says("has been edited");
    s.exits(1, "bump main").says("has been edited");
    assert_eq!(s.read(COPY), edited);

    s.ok("overlay --force");
    assert_eq!(s.read(COPY), lines(&[(5, "one")]));
    assert_eq!(s.read(".fixstack/rescued/1/copies/lib/a"), edited);
}

#[test]
fn an_edit_of_a_copy_goes_into_an_old_fix_and_leaves_the_others_alone() {
    let s = project();
    s.line_fix(3, "lib/a", 25, "three", UNTESTED);
    s.ok("render");
    let others = [s.read("patches/2.patch"), s.read("patches/3.patch")];
    let edited = lines(&[(5, "one, mended"), (25, "three")]);
    s.write(COPY, &edited);
    s.append(GPU_COPY, "edit\n");

    s.ok("capture 1 --from-overlay")
        .says("copies-gpu/b has been edited");

    assert_contains(&s.read("patches/1.patch"), "+one, mended\n");
    assert_eq!(
        [s.read("patches/2.patch"), s.read("patches/3.patch")],
        others
    );
    assert_eq!(s.read(COPY), edited);
    assert_eq!(s.tree("lib/a"), edited);
    s.exits(2, "capture 1 --from-overlay")
        .says("is not for the builds that copy copies-gpu");
}

#[test]
fn an_edit_of_a_copy_becomes_a_new_fix_with_its_overlays_features() {
    for command in [
        "fixstack capture --from-overlay --title Mine",
        "fixstack capture 3 --from-overlay --title Mine",
        "fixstack new Mine; fixstack capture --from-overlay",
        "fixstack new Mine; fixstack capture 3 --from-overlay",
    ] {
        let s = project();
        s.append(GPU_COPY, "edit\n");
        s.write("copies-gpu/new", "x\n");
        let copies = s.snapshot("copies-gpu");

        s.sh(command);

        s.ok("check");
        assert_eq!(s.snapshot("copies-gpu"), copies);
        assert_eq!(s.files("copies"), ["lib/a"]);
        assert_contains(&s.read("fixes/0003-mine.yaml"), "gpu");
        s.ok("apply --features gpu");
        assert_eq!(s.tree("lib/new"), "x\n");
    }
}

#[test]
fn a_copy_for_another_pin_is_no_edit() {
    let s = project();
    let old = s.read(COPY);
    upstream_changes_a(&s);
    s.ok("bump main");
    s.write(COPY, old);

    s.exits(1, "capture 1 --from-overlay")
        .says("it is the copy for another pin");
}

#[test]
fn a_file_that_no_overlay_can_hold_is_an_error() {
    let s = project();
    s.line_fix(3, "top", 5, "three", &format!("when: [gpu]\n{UNTESTED}"));
    s.exits(1, "render")
        .says("no overlay can hold top")
        .says("with features `gpu`");
    s.ok("edit 3");

    let s = project();
    s.replace(
        "fixstack.yaml",
        "{dir: copies}",
        "{dir: copies, paths: [top]}",
    );
    s.exits(1, "check").says("the overlays have changed");
    s.exits(1, "overlay").says("no overlay can hold lib/a");

    let s = project();
    s.sh("fixstack edit 1; rm .fixstack/tree/top");
    s.exits(1, "capture").says("no overlay can delete top");
}

#[test]
fn an_overlay_may_lie_outside_the_project_or_have_the_name_of_its_patches() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.append(
        "fixstack.yaml",
        "overlays: [{dir: patches}, {dir: ../gpu, features: gpu}]\n",
    );
    s.sh("fixstack new One; echo one >> .fixstack/tree/a; fixstack capture");
    s.write("../gpu/b", "b\n");
    s.ok("capture --from-overlay");

    assert_eq!(s.files("patches"), ["a"]);
    assert_eq!(
        s.files("fixes/patches"),
        ["0001-one.patch", "0002-change-b.patch"]
    );
    assert_eq!(
        s.read("../.gitattributes"),
        "/gpu/** linguist-generated -text\n"
    );
    s.ok("check");
}

#[test]
fn a_bad_declaration_is_refused() {
    for (overlays, problem) in [
        ("[{dir: /srv}]", "cannot be an overlay's folder"),
        ("[{dir: a}, {dir: a/b}]", "share files"),
        ("[{dir: fixes/x}]", "the project's own folder"),
        ("[{dir: a, features: ['!gpu']}]", "cannot name a feature"),
        ("[{dir: a, prefix: ../x}]", "inside the tree"),
        ("[{dir: a}]\npatches: a/p", "would copy the patches"),
    ] {
        let s = Sandbox::new(&[("a", "x\n")]);
        s.append("fixstack.yaml", &format!("overlays: {overlays}\n"));

        s.exits(2, "check").says(problem).says("fixstack.yaml:");
    }
}

#[test]
fn an_upstream_file_stays_true() {
    let s = project();
    let base = s.sh("git -C ../up rev-parse HEAD");
    let fork = s.sh(
        "git clone -q ../up ../fork; cd ../fork; echo x > lib/fork; git add .
        git commit -qm Fork; git rev-parse HEAD",
    );
    s.append(
        "fixstack.yaml",
        &format!("layers: [{{name: f, git: ../fork, rev: '{fork}'}}]\n"),
    );
    let upstream_file = |fork: &str, pin: &str| {
        format!(
            "source: ../fork\ncommit: {fork}\nmerge_base: {base}\nretargeted_to_pin: {pin} (x)\n"
        )
    };
    s.write("copies/UPSTREAM", upstream_file(&fork, &base[..8]));
    s.ok("render");

    let pin = upstream_changes_a(&s);
    let fork = s.sh("cd ../fork; echo y > lib/fork; git commit -qam More; git rev-parse HEAD");
    s.ok("bump main");
    s.ok("bump main --layer f");

    assert_eq!(s.read("copies/UPSTREAM"), upstream_file(&fork, &pin[..8]));
    s.write("copies/UPSTREAM", upstream_file(&fork, &base));
    s.exits(1, "check")
        .says("names other commits than the lock");
}

#[test]
fn a_bump_moves_every_copy_of_the_pin() {
    let s = project();
    let old = s.sh("git -C ../up rev-parse HEAD");
    let write_pins = |pin: &str| {
        s.write("CMakeLists.txt", format!("GIT_TAG {pin}\n"));
        s.write("../ci.yml", format!("full: {pin}\nshort: {}\n", &pin[..9]));
    };
    let read_pins = || [s.read("CMakeLists.txt"), s.read("../ci.yml")];
    write_pins(&old);
    s.replace(
        "fixstack.yaml",
        &format!("rev: \"{old}\""),
        "rev-from:\n    - {file: CMakeLists.txt, match: 'GIT_TAG (\\w+)'}\n    \
         - {file: ../ci.yml, match: 'full: (\\w+)'}\n    - {file: ../ci.yml, match: 'short: (\\w+)'}",
    );
    s.ok("check");

    let new = upstream_changes_a(&s);
    s.ok("bump main");
    let bumped = read_pins();
    write_pins(&new);
    assert_eq!(bumped, read_pins());

    s.replace("../ci.yml", &new, &old);
    s.exits(1, "check")
        .says("this copy of the pin is")
        .says("../ci.yml:1");
    s.ok("bump");
    assert_eq!(read_pins(), bumped);
}

#[test]
fn an_undeclared_folder_keeps_its_list_sound_and_belongs_to_one_project() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.line_fix(1, "a", 5, "one", UNTESTED);
    s.ok("overlay --out out");
    let list = s.read("out/.fixstack-files");

    s.append(
        "out/.fixstack-files",
        "<<<<<<< ours\n=======\n>>>>>>> theirs\n",
    );
    s.ok("overlay --out out");
    assert_eq!(s.read("out/.fixstack-files"), list);

    s.replace("fixstack.yaml", "name: test", "name: other");
    s.exits(1, "overlay --out out")
        .says("holds the files of the project `test`");
}

#[test]
fn an_undeclared_folders_stale_copy_is_told_from_an_edited_one() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.line_fix(1, "a", 5, "one", UNTESTED);
    s.ok("overlay --out out");
    s.line_fix(2, "a", 15, "two", UNTESTED);

    s.exits(1, "overlay --out out --check")
        .says("out/a is stale");

    s.append("out/a", "by hand\n");
    s.exits(1, "overlay --out out --check")
        .says("out/a has been edited");
}

#[test]
fn an_edit_whose_capture_is_undone_is_an_edit_again() {
    let s = project();
    s.append(COPY, "edit\n");
    s.sh("fixstack capture --from-overlay; fixstack undo; fixstack render");

    s.exits(1, "check").says("has been edited");
}

#[test]
fn both_copies_of_one_file_may_be_edited() {
    for (last_line, fixes) in [("30", 4), ("for gpu", 5)] {
        let s = project();
        s.line_fix(3, "lib/a", 12, "three", &format!("when: [gpu]\n{UNTESTED}"));
        s.ok("render");
        s.write(COPY, lines(&[(5, "one"), (20, "edit")]));
        let for_gpu = lines(&[(5, "one"), (12, "three"), (20, "edit"), (30, last_line)]);
        s.write("copies-gpu/a", &for_gpu);

        s.sh("fixstack capture --from-overlay; fixstack capture --from-overlay");

        assert_eq!(items(&s.ok("check").json["fixes"]).len(), fixes);
        assert_eq!(s.read("copies-gpu/a"), for_gpu);
    }
}

#[test]
fn a_copy_that_is_edited_back_to_the_pins_file_leaves_its_fix() {
    let s = project();
    let files = [("lib/b", &lines(&[(20, "three")])[..]), ("top", "x\n")];
    s.files_fix(3, &files, UNTESTED);
    s.ok("render");
    s.write("copies/top", lines(&[]));

    s.ok("capture 3 --from-overlay");

    assert_eq!(s.files("copies"), ["lib/a", "lib/b"]);
    s.ok("check");
}

#[test]
fn an_edit_that_is_saved_with_other_line_ends_is_only_that_edit() {
    let s = project();
    let edited = lines(&[(5, "one"), (20, "edit")]);
    s.write(COPY, edited.replace('\n', "\r\n"));

    s.ok("capture 1 --from-overlay");

    assert_eq!(s.read(COPY), edited);
}

#[test]
fn a_copy_with_the_name_of_a_backup_goes_with_its_fix() {
    let s = project();
    s.files_fix(3, &[("Cargo.toml.orig", "x\n")], UNTESTED);
    s.ok("render");

    s.ok("retire 3 --reason x");

    assert_eq!(s.files("copies"), ["lib/a"]);
}

#[test]
fn a_bump_that_was_begun_by_hand_is_finished() {
    let s = project();
    let old = s.sh("git -C ../up rev-parse HEAD");
    s.replace("fixstack.yaml", &old, &upstream_changes_a(&s));
    s.write(COPY, lines(&[(5, "one"), (25, "upstream")]));

    assert_eq!(s.ok("bump").stderr, "");

    s.ok("check");
}

#[test]
fn copies_of_a_tag_get_the_new_tag() {
    let s = project();
    let old = s.sh("git -C ../up tag v1; git -C ../up rev-parse HEAD");
    s.write("pins", "tag v1\nversion v1\n");
    s.replace(
        "fixstack.yaml",
        &format!("rev: \"{old}\""),
        r"rev-from: [{file: pins, match: 'tag (\w+)'}, {file: pins, match: 'version (\w+)'}]",
    );
    s.ok("render");
    upstream_changes_a(&s);
    s.sh("git -C ../up tag v2");

    s.ok("bump v2");

    assert_eq!(s.read("pins"), "tag v2\nversion v2\n");
    s.ok("check");
}
