//! A folder that has the patches of several sources.

use super::{beside_patches, write_patch};
use crate::support::*;

#[test]
fn another_packages_patches_in_the_same_folder_are_left_alone() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    let in_modules = |name: &str| ["a", "b"].map(|side| format!("{side}/node_modules/{name}/"));
    for name in ["up", "other"] {
        let [old, new] = in_modules(name);
        write_patch(
            &s,
            &format!("../pkg/{name}+1.0.0.patch"),
            "",
            [&old, &new],
            5,
        );
    }

    s.ok("import patches ../pkg --in-place")
        .says("other+1.0.0.patch");
    s.ok("check");

    s.sh("fixstack apply; fixstack new More; echo more >> .fixstack/tree/a; fixstack capture");
    s.exits(1, "check").says("the host does not apply fix 2");
    s.sh("fixstack fold 2 1; fixstack check");
    assert_contains(&s.read("../pkg/up+1.0.0.patch"), "+more");
}

#[test]
fn a_later_patch_in_a_shared_folder_is_asked_about_and_can_be_imported_alone() {
    let s = beside_patches(["a/", "b/"], "");
    s.write(
        "../pkg/0009-other.patch",
        "--- a/z\n+++ b/z\n@@ -1 +1 @@\n-a\n+b\n",
    );
    s.exits(2, "import patches ../pkg --in-place")
        .says("only files that this source lacks: 0009-other.patch");
    s.sh("fixstack import patches ../pkg/000[12]* --in-place; fixstack check");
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
fn a_package_is_told_by_its_name_whatever_fits() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    write_patch(
        &s,
        "../pkg/left+1.0.0.patch",
        "",
        ["a/modules/left/", "b/modules/left/"],
        5,
    );
    s.exits(2, "import patches ../pkg --in-place")
        .says("may be for another source");

    let stale = "--- a/modules/@x/up/old\n+++ b/modules/@x/up/old\n@@ -1 +1 @@\n-a\n+b\n";
    s.write("../pkg/@x+up+0.9.0.patch", stale);
    s.exits(2, "import patches ../pkg --in-place")
        .says("may be for another source");
    s.sh("sed -i 's|^name:.*|name: x-up|' fixstack.yaml");

    let import = s.exits(1, "import patches ../pkg --in-place");
    import
        .says("another source: left+1.0.0.patch")
        .says("  old does not exist");
}

#[test]
fn beside_a_patch_with_the_sources_name_any_other_may_be_another_sources() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    write_patch(&s, "../pkg/up.patch", "", ["a/", "b/"], 5);
    write_patch(&s, "../pkg/left.patch", "", ["a/", "b/"], 20);
    s.write("../list.json", r#"["pkg/up.patch", "pkg/left.patch"]"#);

    s.exits(2, "import patches ../pkg --in-place")
        .says("another source: left.patch");

    s.sh("fixstack import patches ../pkg/up.patch --in-place; fixstack check");
}

#[test]
fn all_patches_in_a_packages_folder_are_for_its_source() {
    let s = beside_patches(["a/", "b/"], "");
    s.write("../pkg/pkg.mk", "PKG_VERSION = 1\n");
    s.write(
        "../pkg/0003-stale.patch",
        "--- a/z\n+++ b/z\n@@ -1 +1 @@\n-a\n+b\n",
    );
    s.copy()
        .exits(1, "import patches ../pkg --in-place")
        .says("z does not exist");

    s.sh("fixstack import patches ../pkg/000[12]* --in-place");

    s.exits(1, "check").says("0003-stale.patch, and no record");
}

/// The kinds of build that give each of several sources its own patches.
#[derive(Clone, Copy, Debug)]
enum Build {
    Bazel,
    BazelFiles,
    BazelVariables,
    BazelKeys,
    BazelDicts,
    Cmake,
    CmakeVariables,
    CmakeGlobs,
    Yocto,
}

const BUILDS: [Build; 9] = [
    Build::Bazel,
    Build::BazelFiles,
    Build::BazelVariables,
    Build::BazelKeys,
    Build::BazelDicts,
    Build::Cmake,
    Build::CmakeVariables,
    Build::CmakeGlobs,
    Build::Yocto,
];

impl Build {
    /// Has the build apply the patches of these letters to `up` and to `other`.
    fn write(self, s: &Sandbox, own: &str, others: &str) {
        s.sh("rm -f ../*.bzl ../*.cmake ../*.bb");
        for (name, letters) in [("other", others), ("up", own)] {
            let each = |form: &str| -> String {
                letters
                    .chars()
                    .map(|it| form.replace('?', &format!("{it}.patch")))
                    .collect()
            };
            let labels = each("Label(\"//files:?\"), ");
            let archive =
                |patches: &str| format!("archive(name = \"org_{name}\", patches = {patches})");
            let declare = |patches: &str| format!("Declare({name} URL u PATCH_COMMAND {patches})");
            let (file, text) = match self {
                Self::Bazel => ("all.bzl".to_owned(), archive(&format!("[{labels}]"))),
                Self::BazelFiles => (format!("{name}.bzl"), archive(&format!("[{labels}]"))),
                Self::BazelVariables => (
                    "all.bzl".to_owned(),
                    format!(
                        "FOR_{name} = [{labels}]\n{}",
                        archive(&format!("FOR_{name}"))
                    ),
                ),
                Self::BazelKeys | Self::BazelDicts => {
                    let entry = match self {
                        Self::BazelKeys => format!("\"{name}\": [note(patches = [{labels}])],"),
                        _ => format!("{name} = dict(patches = [{labels}]),"),
                    };
                    let text = match name {
                        "other" => {
                            format!("fetch(name = \"all\", url = \"u\", notes = dict(\n{entry}")
                        }
                        _ => format!("{entry}\n))"),
                    };
                    ("all.bzl".to_owned(), text)
                }
                Self::CmakeGlobs => {
                    let globs = each(" files/?").replace(".patch", "*.patch");
                    let text = format!("file(GLOB FOUND{globs})\n{}", declare("${FOUND}"));
                    ("all.cmake".to_owned(), text)
                }
                Self::Cmake => ("all.cmake".to_owned(), declare(&each(" files/?"))),
                Self::CmakeVariables => {
                    let additions = each("list(APPEND COMMAND files/?)\n");
                    (
                        "all.cmake".to_owned(),
                        format!(
                            "set(COMMAND git apply)\n{additions}{}",
                            declare("${COMMAND}")
                        ),
                    )
                }
                Self::Yocto => (
                    format!("{name}_git.bb"),
                    format!("SRC_URI = \"{}\"", each(" file://?")),
                ),
            };
            s.sh(&format!("cat >> ../{file} <<'END'\n{text}\nEND"));
        }
    }

    /// A host in which `up` has adopted `a` and `b`. All the patches fit it.
    fn host(self, others: &str) -> Sandbox {
        let s = Sandbox::new(&[("a", &lines(&[]))]);
        for (index, letter) in "abcde".chars().enumerate() {
            let file = format!("../files/{letter}.patch");
            write_patch(&s, &file, "", ["a/", "b/"], 2 + index * 6);
        }
        self.write(&s, "ab", others);
        let import = s.ok("import patches ../files --in-place");
        assert_eq!(import.each("slug"), "a b", "{self:?}");
        s.ok("check");
        s
    }
}

#[test]
fn a_source_has_just_the_patches_that_the_build_gives_it() {
    for build in BUILDS {
        for others_at_first in ["", "cde"] {
            let s = build.host(others_at_first);

            build.write(&s, "ab", "acd");
            s.ok("check");
            build.write(&s, "a", "bcd");
            s.exits(1, "check").says("does not apply fix 2");
            build.write(&s, "abc", "de");
            s.exits(1, "check").says("c.patch, and no record");

            assert_eq!(
                s.ok("import patches ../files --in-place").each("slug"),
                "a b c"
            );
            s.ok("check");
        }
    }
}

#[test]
fn a_new_patch_is_seen_after_the_last_fix_has_gone() {
    for build in BUILDS {
        let s = build.host("de");
        s.sh("fixstack retire 1; fixstack drop 2");

        build.write(&s, "c", "de");

        s.exits(1, "check").says("c.patch, and no record");
    }
}

#[test]
fn a_download_that_has_no_patches_takes_none_of_anothers() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    write_patch(&s, "../files/a.patch", "", ["a/", "b/"], 5);
    Build::Cmake.write(&s, "", "a");

    s.ok("import patches ../files --in-place")
        .says("`up` in this list lacks them");

    assert!(!s.path("fixes/0001-a.yaml").exists());
}

#[test]
fn the_user_chooses_between_two_downloads_with_other_names() {
    let s = Build::Cmake.host("cd");
    s.ok("undo");
    s.replace("../all.cmake", "(up ", "(third ");
    s.exits(2, "import patches ../files --in-place")
        .says("`third` in ../all.cmake");

    s.ok("import patches ../files/a.patch --in-place");

    s.exits(1, "check").says("b.patch, and no record");
    s.sh("fixstack import patches ../files --in-place; fixstack check");
    s.replace("../all.cmake", "(third ", "(fourth ");
    s.exits(1, "check")
        .says("gives a.patch to `fourth`")
        .says("give `dependency`");
}

#[test]
fn a_variable_counts_only_while_the_download_uses_it() {
    let s = Build::BazelVariables.host("cd");

    s.replace("../all.bzl", "= FOR_up", "= []");

    s.exits(1, "check").says("does not apply fix 1");
}

#[test]
fn a_recipes_patches_for_another_folder_are_told_by_its_name() {
    let start = beside_patches(["a/", "b/"], "");
    let recipe = |folder: &str| {
        format!(
            "SRC_URI = \"file://0001-first.patch file://0002-second.patch;patchdir={folder}\"\n"
        )
    };

    let s = start.copy();
    s.write("../pkg_1.0.bb", recipe("../vendor/up-1.2/"));
    assert_eq!(
        s.ok("import patches ../pkg --in-place").each("slug"),
        "second"
    );

    start.write("../pkg_1.0.bb", recipe("../other"));
    start
        .exits(2, "import patches ../pkg --in-place")
        .says("may be for another source");
    start.sh("fixstack import patches ../pkg/0001* --in-place; fixstack check");
}

#[test]
fn a_file_that_has_gone_is_pointed_out_only_where_it_is_meant() {
    let s = Build::Bazel.host("c");
    s.write("../own/a.patch", "");
    s.write("../own/build.sh", "patch < a.patch\n");
    s.write(
        "../more.bzl",
        "\"//files:extra.patch\"\n\"//own:a.patch\"\n\"//files:a.patch\"\n",
    );
    s.sh("git init -q ..");

    s.ok("retire 1")
        .says("still named in ../all.bzl:2:1, ../more.bzl:3:1\n");
}

#[test]
fn a_rewrite_names_the_other_sources_that_apply_the_file() {
    for build in BUILDS {
        let s = build.host("ac");
        s.commit("Next", &[("a", &format!("top\n{}", lines(&[])))]);

        s.ok("bump main")
            .says("also takes what is rewritten: a.patch\n");
    }
}

#[test]
fn the_last_patch_may_go_with_all_that_named_its_source() {
    let s = Build::Bazel.host("c");
    s.sh("fixstack retire 1; fixstack retire 2; sed -i /org_up/d ../all.bzl");

    s.ok("check");
}

#[test]
fn a_dependency_that_is_only_declared_takes_no_patch_of_another() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    write_patch(&s, "../files/a.patch", "", ["a/", "b/"], 5);
    let patched = "override(module_name = \"left\", patches = [\"//files:a.patch\"])\n";
    let declared = |call: &str| format!("{call}(name = \"up\", version = \"1\")\n{patched}");

    let own = s.copy();
    own.write("../MODULE.bazel", declared("module"));
    assert_eq!(
        own.ok("import patches ../files --in-place").each("slug"),
        "a"
    );

    s.write("../MODULE.bazel", declared("bazel_dep"));
    s.ok("import patches ../files --in-place")
        .says("`up` in this list lacks them");
}

#[test]
fn a_comment_that_names_a_retired_patch_is_pointed_out() {
    let s = beside_patches(["a/", "b/"], "");
    s.write(
        "../pkg/pkg.mk",
        "# 0001-first.patch\nPKG_IGNORE_CVES += CVE-2020-1234\n",
    );
    s.ok("import patches ../pkg --in-place");

    s.ok("retire 1").says("still named in ../pkg/pkg.mk:1:1");
}
