//! A folder that has the patches of several sources.

use super::{beside_patches, write_patch};
use crate::support::*;

#[test]
fn another_packages_patches_in_the_same_folder_are_left_alone() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    let in_modules = |name: &str| ["a", "b"].map(|side| format!("{side}/node_modules/{name}/"));
    for name in ["lib", "other"] {
        let [old, new] = in_modules(name);
        write_patch(
            &s,
            &format!("../pkg/{name}+1.0.0.patch"),
            "",
            [&old, &new],
            5,
        );
    }

    s.replace("../pkg/other+1.0.0.patch", "\n-5", "\n-other");

    s.ok("import patches ../pkg --in-place")
        .says("other+1.0.0.patch");
    s.ok("check");

    s.sh("fixstack apply; fixstack new More; echo more >> .fixstack/tree/a; fixstack capture");
    s.exits(1, "check").says("the host does not apply fix 2");
    s.sh("fixstack fold 2 1; fixstack check");
    assert_contains(&s.read("../pkg/lib+1.0.0.patch"), "+more");
}

#[test]
fn a_later_patch_in_a_shared_folder_is_asked_about_and_can_be_imported_alone() {
    let s = beside_patches(["a/", "b/"], "");
    s.write(
        "../pkg/0009-other.patch",
        "--- a/z\n+++ b/z\n@@ -1 +1 @@\n-a\n+b\n",
    );
    s.sh("fixstack import patches ../pkg --in-place; fixstack check");
    write_patch(&s, "../pkg/0003-third.patch", "", ["a/", "b/"], 12);
    s.exits(1, "check").says("0003-third.patch, and no record");

    s.sh("fixstack import patches ../pkg/0003-third.patch --in-place; fixstack check");
}

fn creation(path: &str) -> String {
    format!("--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+new\n")
}

#[test]
fn the_package_that_is_named_like_the_source_is_the_own_one() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.write("../pkg/aa+1.patch", creation("modules/aa/types"));
    s.write("../pkg/up+1.patch", creation("modules/up/types"));

    for _ in 0..2 {
        s.sh("fixstack import patches ../pkg --in-place; fixstack check; fixstack apply");
        assert_eq!(s.files(".fixstack/tree"), ["a", "types"]);
    }
}

#[test]
fn the_user_chooses_between_two_packages_that_fit() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    for name in ["aa", "bb"] {
        let [old, new] = ["a", "b"].map(|side| format!("{side}/modules/{name}/"));
        write_patch(&s, &format!("../pkg/{name}+1.patch"), "", [&old, &new], 5);
    }
    let before = s.snapshot("../pkg");

    s.exits(2, "import patches ../pkg --in-place")
        .says("name this source's files");

    s.ok("import patches ../pkg/bb+1.patch --in-place");
    s.sh("fixstack import patches ../pkg --in-place; fixstack check");
    assert_eq!(s.ok("list").each("slug"), "bb-1");
    assert_eq!(s.snapshot("../pkg"), before);
}

#[test]
fn files_that_the_user_names_are_all_taken() {
    let s = beside_patches(["a/", "b/"], "");
    write_patch(&s, "../pkg/0002-second.patch", "", ["a/lib/", "b/lib/"], 20);

    let import = s.ok("import patches ../pkg/0001-first.patch ../pkg/0002-second.patch --in-place");

    assert_eq!(import.each("slug"), "first second");
}

#[test]
fn a_new_folder_with_the_sources_name_is_no_package() {
    let s = beside_patches(["a/", "b/"], "");
    s.write("../pkg/0003-config.patch", creation("include/up/config"));

    s.sh("fixstack import patches ../pkg --in-place; fixstack apply");

    assert_eq!(s.files(".fixstack/tree"), ["a", "include/up/config"]);
}

#[test]
fn the_patch_of_another_download_is_left_out_although_it_applies() {
    let s = beside_patches(["a/", "b/"], "");
    s.write("../pkg/build.patch", creation("BUILD"));
    s.write(
        "../MODULE.bazel",
        "archive(url = Z, patches = [\"//pkg:build.patch\"])\n\
        archive(url = L, patches = [\"//pkg:0001-first.patch\", \"//pkg:0002-second.patch\"])\n",
    );

    assert_eq!(
        s.ok("import patches ../pkg --in-place").each("slug"),
        "first second"
    );
    s.ok("check");
}
