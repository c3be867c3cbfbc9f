//! What `check` reads of the other build: its recipe, its list, or its package's makefile.

use super::{beside_patches, write_patch};
use crate::support::*;

#[test]
fn a_list_gives_the_order_and_must_name_each_fix() {
    let s = beside_patches(["", ""], "");
    s.write(
        "../MODULE.bazel",
        "patches = [\"//pkg:0002-second.patch\", \"//pkg:0001-first.patch\"]\n",
    );

    assert_eq!(
        s.ok("import patches ../pkg --in-place -p 0").each("slug"),
        "second first"
    );
    s.ok("check");

    let with_more = s.copy();
    with_more.replace("../MODULE.bazel", "]", ", \"//other:more.patch\"]");
    with_more.exits(1, "check").says("names more.patch");

    for instead in [" # \"//pkg:0001", ", \"//other:0001"] {
        let s = s.copy();
        s.replace("../MODULE.bazel", ", \"//pkg:0001", instead);
        s.exits(1, "check").says("this list lacks 0001-first.patch");
    }
}

#[test]
fn the_list_is_the_file_that_applies_the_patches() {
    let s = beside_patches(["a/", "b/"], "");
    s.write(
        "../pkg/BUILD",
        "exports_files(['0001-first.patch', '0002-second.patch'])\n",
    );
    s.write(
        "../lib.bb",
        "SRC_URI = \"file://0001-first.patch file://0002-second.patch\"\n",
    );
    s.ok("import patches ../pkg --in-place");

    s.replace("../lib.bb", "second.patch", "second.patch;apply=no");

    s.exits(1, "check").says("does not apply fix 2");
}

#[test]
fn check_follows_what_a_recipe_adds_and_removes() {
    let start = beside_patches(["a/", "b/"], "");
    start.write(
        "../lib.bb",
        "SRC_URI = \"file://0001-first.patch file://0002-second.patch\"\nOTHER = \"other/x.patch\"\n",
    );
    start.sh("git init -q ..; fixstack import patches ../pkg --in-place; fixstack check");

    start.write(
        "../more.inc",
        "SRC_URI:remove = \"file://0002-second.patch\"\n",
    );

    for (file, line, finding) in [
        (
            "lib%.bbappend",
            "require more.inc",
            "lacks 0002-second.patch",
        ),
        (
            "lib.bb",
            "SRC_URI += \"https://e.org/far.patch.gz\"",
            "names far.patch.gz",
        ),
        (
            "lib.bb",
            "SRC_URI += \"file://cve/new.patch\"",
            "names cve/new.patch",
        ),
        (
            "lib.bbappend",
            "SRC_URI += \"file://spare.patch\"",
            "applies ../pkg/spare.patch",
        ),
        (
            "lib.bb",
            "SRC_URI:remove = \" \\\n  file://0001-first.patch\"",
            "lacks 0001-first.patch",
        ),
    ] {
        let s = start.copy();
        write_patch(&s, "../pkg/spare.patch", "", ["a/", "b/"], 12);
        s.ok("check");

        s.sh(&format!("cat >> ../{file} <<'END'\n{line}\nEND"));

        s.exits(1, "check").says(finding);
    }
}

#[test]
fn the_recipe_of_another_version_is_neither_the_list_nor_robbed_of_its_patches() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.sh("git -C ../up tag v1.1; rm fixstack.yaml; fixstack init --git ../up --version 1.1");
    write_patch(&s, "../lib-1.1/a.patch", "", ["a/", "b/"], 5);
    for version in ["1.0", "1.1", "1.2"] {
        s.write(
            &format!("../lib_{version}.bb"),
            "SRC_URI = \"file://a.patch\"\n",
        );
    }
    s.ok("import patches ../lib-1.1 --in-place");
    let before = s.snapshot("../lib-1.1");
    s.commit("Next", &[("a", &lines(&[(3, "up")]))]);
    s.replace("fixstack.yaml", "lib_1.1.bb", "lib_1.2.bb");

    s.sh("git -C ../up tag v1.2; cp -R ../lib-1.1 ../lib-1.2; fixstack bump 1.2; fixstack check");

    assert_eq!(s.snapshot("../lib-1.1"), before);
    assert_contains(&s.read("../lib-1.2/a.patch"), " up\n");
}

/// A host that has adopted the two patches of `pkg`, with this file for its build.
fn with_build_file(file: &str, text: &str) -> Sandbox {
    let s = beside_patches(["a/", "b/"], "");
    s.write(&format!("../{file}"), text);
    s.sh("git init -q ..; fixstack import patches ../pkg --in-place; fixstack check");
    s
}

fn with_recipe() -> Sandbox {
    let recipe = "PATCHES = \"file://0001-first.patch \\\n    file://0002-second.patch\"\n\
        SRC_URI = \"${MIRROR}/lib-${@d.getVar('PV').split('.')[0]}.tar.gz ${PATCHES}\"\n";
    with_build_file("pkg_1.0.bb", recipe)
}

/// The doubt fails `check`, until the manifest vouches for it.
#[track_caller]
fn assert_doubts(s: &Sandbox, doubt: &str) {
    s.exits(1, "check").says(&format!("`{doubt}` may"));

    let vouched = format!("dir: ../pkg, vouched-for: {}", serde_json::json!([doubt]));
    s.replace("fixstack.yaml", "dir: ../pkg", &vouched);
    s.ok("check");
}

#[test]
fn a_recipes_list_is_what_its_statements_leave() {
    let start = with_recipe();
    for (statements, has_all) in [
        ("SRC_URI = \"https://e.org/lib.tar.gz\"", false),
        ("PATCHES = \"file://0001-first.patch\"", false),
        ("PATCHES_remove = \"file://0002-second.patch\"", false),
        ("PATCHES .= \";apply=no\"", false),
        ("unset PATCHES", false),
        ("inherit plain", false),
        ("SRC_URI ?= \"\"", true),
        ("SRC_URI := \"${SRC_URI}\"\nPATCHES = \"\"", true),
        ("SRC_URI = \"\"\nSRC_URI:append = \" ${PATCHES}\"", true),
        ("SRC_URI:append:musl = \" file://musl.cfg\"", true),
        ("SRC_URI += \"${@'file://a.cfg' if x else ''}\"", true),
        ("do_install() {\nPATCHES=\"\"\n}", true),
    ] {
        let s = start.copy();
        s.write("../layer/classes/plain.bbclass", "PATCHES = \"\"\n");
        s.write("../layer/pkg_%.bbappend", format!("{statements}\n"));

        let check = s.run("check");

        let lacks = check.stderr.contains("lacks 0002-second.patch");
        assert_eq!(
            (!check.stderr.contains("error"), lacks),
            (has_all, !has_all),
            "{statements}"
        );
    }
}

#[test]
fn what_only_the_build_can_tell_fails_check_until_it_is_vouched_for() {
    let start = with_recipe();
    let choice = "${@bb.utils.contains('F', 'x', '${PATCHES}', '', d)}";
    for (statements, doubt) in [
        (
            "SRC_URI:remove:musl = \"${PATCHES}\"",
            "SRC_URI:remove:musl",
        ),
        ("SRC_URI:native = \"file://other\"", "SRC_URI:native"),
        (
            "SRC_URI = \"\"\nSRC_URI_append_arm = \" ${PATCHES}\"",
            "SRC_URI:append:arm",
        ),
        (&format!("SRC_URI = \"{choice}\""), choice),
        (
            "SRC_URI = \"${@d.getVar('PATCHES') if x else ''}\"",
            "${@d.getVar('PATCHES') if x else ''}",
        ),
        ("SRC_URI += \"${@more(d)}\"", "${@more(d)}"),
        ("SRC_URI += \"${MORE}\"", "${MORE}"),
        ("MORE = \"${MORE}\"\nSRC_URI += \"${MORE}\"", "${MORE}"),
        ("PATCHES .= \";striplevel=2\"", "striplevel=2"),
        ("PATCHES .= \";patchdir=sub\"", "patchdir=sub"),
        ("PATCHES .= \";maxver=0.9\"", "maxver=0.9"),
        (
            "python () {\n    d.delVar('SRC_URI')\n}",
            "d.delVar('SRC_URI')",
        ),
        ("deltask do_patch", "deltask do_patch"),
    ] {
        let s = start.copy();
        s.write("../layer/pkg_%.bbappend", format!("{statements}\n"));
        assert_doubts(&s, doubt);
    }

    let setting = "SRC_URI:remove:pn-pkg = \"x\"";
    start.write("../layer/conf/distro.conf", format!("{setting}\n"));
    assert_doubts(&start, setting);
}

#[test]
fn a_file_that_comes_earlier_on_the_search_path_is_a_doubt() {
    let start = with_recipe();
    for rival in ["../layer/pkg", "../pkg/qemuarm", "../pkg-1.0"] {
        let s = start.copy();
        s.write(
            "../layer/pkg_%.bbappend",
            "FILESEXTRAPATHS:prepend := \"${THISDIR}/${PN}:\"\n",
        );
        s.write("../files/0001-first.patch", "");
        s.ok("check");

        let file = format!("{rival}/0001-first.patch");
        s.write(&file, "");

        s.exits(1, "check")
            .says(&format!("`{file}` may have the host make another change"));
    }
}

#[test]
fn a_fix_for_some_features_may_be_listed_under_a_condition() {
    let s = with_recipe();
    s.append(
        "../pkg_1.0.bb",
        "SRC_URI:remove:glibc = \"file://0002-second.patch\"\n",
    );
    s.exits(1, "check").says("may keep fix 2");

    s.append("fixstack.yaml", "features: [musl]\n");
    s.append("fixes/0002-second.yaml", "when: [musl]\n");

    s.sh("fixstack render; fixstack check");
}

#[test]
fn a_list_in_an_included_file_counts_only_while_the_recipe_takes_that_in() {
    let s = with_build_file(
        "pkg.inc",
        "SRC_URI = \"file://0001-first.patch file://0002-second.patch\"\n",
    );
    s.write("../pkg_1.0.bb", "require ${BPN}.inc\n");
    s.write(
        "../pkg-native_1.0.bb",
        "require pkg.inc\nSRC_URI += \"file://native.patch\"\n",
    );
    s.ok("check");

    s.write("../pkg_1.0.bb", "# require ${BPN}.inc\n");
    s.sh("rm ../pkg-native_1.0.bb");

    s.exits(1, "check").says("lacks 0001-first.patch");
}

#[test]
fn other_lists_have_conditions_and_options_too() {
    let bazel = "module(name = \"own\")\nhttp_archive(\n    name = \"up\",\n    patch_strip = 1,\n    \
        patches = [\"@own//pkg:0001-first.patch\", \"//pkg:0002-second.patch\"],\n)\n";
    let cmake = "if(BUNDLED)\nset(URL https://e.org/lib.tar.gz)\nlist(APPEND P pkg/0001-first.patch)\n\
        list(APPEND P pkg/0002-second.patch)\nendif()\n";
    let series = "0001-first.patch\n0002-second.patch -p1\n";
    let wrapped = "maybe(http_archive, name = \"up\", patch_args = [\"-p1\"],\n\
        patches = [Label(\"//pkg:0001-first.patch\"), Label(\"//pkg:0002-second.patch\")])\n";
    let variables = "set(P pkg/0001-first.patch pkg/0002-second.patch)\nset(C git apply -p1 ${P})\n\
        Declare(up PATCH_COMMAND ${C})\n";
    for (file, text, [old, new], doubt) in [
        ("MODULE.bazel", bazel, ["@own", "@other"], "@other//"),
        ("MODULE.bazel", bazel, ["= 1", "= 0"], "patch_strip = 0"),
        (
            "MODULE.bazel",
            bazel,
            ["patch_strip = 1,", ""],
            "http_archive without a strip level",
        ),
        (
            "MODULE.bazel",
            bazel,
            ["],", "] if X else [],"],
            "if X else",
        ),
        (
            "deps.cmake",
            cmake,
            ["first.patch)\n", "first.patch)\nendif()\nif(WIN32)\n"],
            "if(WIN32)",
        ),
        (
            "deps.bzl",
            wrapped,
            ["patch_args = [\"-p1\"],", ""],
            "http_archive without a strip level",
        ),
        ("deps.cmake", variables, ["-p1", "-p0"], "-p0"),
        ("pkg/series", series, ["-p1", "-p2"], "-p2"),
        ("pkg/series", series, ["-p1", "-R"], "-R"),
    ] {
        let s = with_build_file(file, text);
        s.replace(&format!("../{file}"), old, new);
        assert_doubts(&s, doubt);
    }
}

#[test]
fn a_package_without_a_list_may_get_patches_from_elsewhere() {
    let start = with_build_file("pkg/pkg.mk", "PKG_LIBTOOL_PATCH = NO\nPKG_PATCH =\n");

    let s = start.copy();
    s.append(
        "../pkg/pkg.mk",
        "PKG_PATCH += \\\n\thttps://e.org/1.patch\n",
    );
    assert_doubts(&s, "PKG_PATCH += https://e.org/1.patch");

    start.write("../board/pkg/0001-more.patch", "");
    assert_doubts(&start, "../board/pkg/0001-more.patch");
}

#[test]
fn the_list_is_the_own_recipe_even_if_that_lacks_a_patch() {
    let s = beside_patches(["a/", "b/"], "");
    let both = "SRC_URI = \"file://0001-first.patch file://0002-second.patch\"\n";
    s.write("../pkg_1.0.bb", "SRC_URI = \"file://0002-second.patch\"\n");
    s.write("../other/other_git.bb", both);
    s.write("../other/files/0001-first.patch", "");
    s.write("../other/files/0002-second.patch", "");

    let import = s.ok("import patches ../pkg --in-place");

    assert_eq!(
        import.says("lacks them: 0001-first.patch").each("slug"),
        "second"
    );
    assert_contains(&s.read("fixstack.yaml"), "listed-in: ../pkg_1.0.bb");
    s.ok("check");
    assert_lacks(&s.ok("retire 1").says("pkg_1.0.bb").stderr, "other_git.bb");
}

#[test]
fn a_patch_that_joins_the_others_needs_a_record_however_it_is_named() {
    let bazel = "archive(patches = [\"//pkg:0001-first.patch\", \"//pkg:0002-second.patch\"])\n";
    let cmake = "if(BUNDLED)\nFetchContent_Declare(lib URL ${LIB} PATCH_COMMAND git apply\n\
        pkg/0001-first.patch pkg/0002-second.patch || git apply --reverse --check pkg/0001-first.patch)\n\
        endif()\n";
    let recipe = "SRC_URI = \"file://0001-first.patch file://0002-second.patch\"\n";
    for (file, text, [old, new]) in [
        (
            "MODULE.bazel",
            bazel,
            ["])", "] + [\"//other:more.patch\"])"],
        ),
        ("deps.cmake", cmake, [" ||", " other/more.patch ||"]),
        (
            "pkg/series",
            "0001-first.patch\n0002-second.patch\n",
            ["0002", "more\n0002"],
        ),
        (
            "pkg.bb",
            recipe,
            [
                "\"\n",
                " https://e.org/?id=3;downloadfilename=more.patch\"\n",
            ],
        ),
    ] {
        let s = with_build_file(file, text);
        s.replace(&format!("../{file}"), old, new);
        s.exits(1, "check").says("this list names more");
    }
}

#[test]
fn an_unused_patch_hides_no_list_and_another_sources_list_takes_none() {
    let script = "if ! git apply -R --check pkg/0001-first.patch; then\n  git apply pkg/0001-first.patch\nfi\n";
    for (file, text, slugs) in [
        ("unlock.sh", script, "first"),
        ("other/series", "0001-first.patch\n", "first second"),
    ] {
        let s = beside_patches(["a/", "b/"], "");
        s.write(&format!("../{file}"), text);

        assert_eq!(s.ok("import patches ../pkg --in-place").each("slug"), slugs);
        s.ok("check");
    }
}
