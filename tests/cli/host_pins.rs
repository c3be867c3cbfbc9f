//! Each way in which a CMake file or a submodule states the pin, through `init` and a bump.

use crate::support::*;

/// A host with this CMake file, whose upstream has two releases as tags and as archives in `../dl`.
fn host(cmake: &str) -> Sandbox {
    let s = Sandbox::empty();
    s.sh("git init -q -b main ../up; git init -q -b main .; mkdir ../dl");
    for version in ["1.0", "2.0"] {
        s.commit(version, &[("a", version)]);
        s.sh(&format!(
            "cd ../up; git tag v{version}; git archive --prefix=lib/ -o ../dl/lib-{version}.tar HEAD"
        ));
    }
    s.write("CMakeLists.txt", filled(&s, cmake, "1.0"));
    s
}

/// The text with the values of a release in place of `<VERSION>`, `<COMMIT>`, `<MD5>` and their like.
fn filled(s: &Sandbox, cmake: &str, version: &str) -> String {
    let commit = s.sh(&format!("git -C ../up rev-parse v{version}"));
    let mut text = cmake
        .replace("<VERSION>", version)
        .replace("<COMMIT>", &commit)
        .replace("<DL>", s.path("../dl").to_str().unwrap());
    for name in ["MD5", "SHA1", "SHA256", "SHA512"] {
        let program = name.to_lowercase();
        let printed = s.sh(&format!("cmake -E {program}sum ../dl/lib-{version}.tar"));
        text = text.replace(&format!("<{name}>"), printed.split(' ').next().unwrap());
    }
    text
}

const DECLARATIONS: [&str; 8] = [
    "FetchContent_Declare(lib URL file://<DL>/lib-<VERSION>.tar URL_HASH SHA256=<SHA256>)",
    "FetchContent_Declare(lib URL \"<DL>/lib-<VERSION>.tar\" URL_MD5 <MD5>)",
    "set(V <VERSION>)\nset(H <SHA512>)\nFetchContent_Declare(lib URL <DL>/lib-${V}.tar URL_HASH SHA512=${H})",
    "ExternalProject_Add(lib URL ${CMAKE_CURRENT_LIST_DIR}/../dl/lib-<VERSION>.tar URL_HASH SHA1=<SHA1>)",
    "FetchContent_Declare(lib URL file://<DL>/lib-<VERSION>.tar)",
    "set(V <VERSION>)\nFetchContent_Declare(lib GIT_REPOSITORY ../up GIT_TAG v${V})",
    "FetchContent_Declare(lib GIT_REPOSITORY ../up GIT_TAG v<VERSION> GIT_SHALLOW ON)",
    "FetchContent_Declare(lib GIT_REPOSITORY ../up\n  GIT_TAG <COMMIT> # release <VERSION>\n)",
];

#[test]
fn a_bump_writes_what_the_cmake_file_can_use() {
    for cmake in DECLARATIONS {
        let s = host(cmake);
        s.sh("fixstack init; fixstack render");

        s.ok("bump v2.0");

        assert_eq!(s.read("CMakeLists.txt"), filled(&s, cmake, "2.0"));
        assert_eq!(s.tree("a"), "2.0");
        s.ok("check");
    }
}

#[test]
fn a_bots_edit_fails_check_whether_or_not_it_moves_the_checksum() {
    for cmake in &DECLARATIONS[..7] {
        let start = host(cmake);
        start.sh("fixstack init; fixstack render");
        let wanted = filled(&start, cmake, "2.0");
        let version_alone = filled(&start, &cmake.replace("<VERSION>", "2.0"), "1.0");

        for edited in [&wanted, &version_alone] {
            start.write("CMakeLists.txt", edited);
            start.exits(1, "check").says("CMakeLists.txt");
            start.ok("bump");
            assert_eq!(start.read("CMakeLists.txt"), wanted);
            start.ok("undo");
        }
    }
}

#[test]
fn an_archive_that_fails_the_hosts_checksum_is_refused() {
    for (name, digits) in [("SHA256", 64), ("SHA512", 128)] {
        let cmake = format!(
            "FetchContent_Declare(lib URL <DL>/lib-<VERSION>.tar URL_HASH {name}=<{name}>)"
        );
        let wrong = cmake.replace(&format!("<{name}>"), &"0".repeat(digits));
        host(&wrong).exits(3, "init").says(name);

        let s = host(&cmake);
        s.sh("fixstack init; fixstack render");
        s.write("CMakeLists.txt", filled(&s, &wrong, "2.0"));
        s.exits(3, "bump").says(name);
        s.exits(3, "bump 2.0").says(name);
    }
}

#[test]
fn a_shallow_clone_gets_the_tag_of_a_commit_or_no_bump() {
    let s = host(DECLARATIONS[6]);
    s.sh("fixstack init; fixstack render");
    s.commit("Untagged", &[("a", "3")]);

    s.exits(2, "bump main")
        .says("GIT_SHALLOW")
        .says("CMakeLists.txt:1");
    s.ok("bump main~1");

    assert_contains(&s.read("CMakeLists.txt"), "GIT_TAG v2.0");
}

#[test]
fn the_comment_beside_a_hash_names_no_release_that_the_pin_is_not() {
    let s = host(DECLARATIONS[7]);
    s.sh("fixstack init; fixstack render");
    let untagged = s.commit("Untagged", &[("a", "3")]);

    s.ok("bump main");
    assert_contains(
        &s.read("CMakeLists.txt"),
        &format!("# release {}\n", &untagged[..8]),
    );

    s.ok("bump v2.0");
    assert_contains(&s.read("CMakeLists.txt"), "# release v2.0\n");
}

#[test]
fn init_names_what_it_does_not_follow() {
    let declare =
        |more: &str| format!("FetchContent_Declare(lib GIT_REPOSITORY ../up GIT_TAG v1.0 {more})");
    for keyword in ["PATCH_COMMAND", "FIND_PACKAGE_ARGS"] {
        host(&declare(&format!("{keyword} x")))
            .ok("init")
            .says(keyword);
    }
    host(&format!(
        "set(FETCHCONTENT_SOURCE_DIR_LIB x)\n{}",
        declare("")
    ))
    .ok("init")
    .says("CMake takes that folder");
    let by_environment = declare("").replace("../up", "$ENV{MIRROR}/up");
    host(&by_environment).exits(2, "init").says("$ENV{MIRROR}");
}

#[test]
fn a_pin_that_has_left_its_file_is_not_blamed_on_the_pattern() {
    let s = host(DECLARATIONS[6]);
    s.ok("init");
    s.write("CMakeLists.txt", "fixstack_apply(lib .)\n");

    s.exits(2, "check").says("no longer has the pin");
}

fn with_submodule(init: &str) -> Sandbox {
    let s = host("");
    s.sh(&format!(
        "git -c protocol.file.allow=always submodule -q add ../up third/lib
        git -C third/lib checkout -q v1.0; git add -A
        fixstack -C deps init {init}; fixstack -C deps render; git add -A; git commit -qm Start"
    ));
    s
}

#[test]
fn a_submodule_that_moves_fails_check_and_a_bare_bump_follows_it() {
    for init in ["--git ../third/lib", "--from ../third/lib"] {
        let s = with_submodule(init);
        s.ok("check");

        s.sh("git -C third/lib checkout -q v2.0");
        s.exits(1, "check").says("submodule third/lib is at");
        // A pull brings the commit, and leaves the checkout behind.
        s.sh("git commit -qam Bot; git -C third/lib checkout -q v1.0");
        s.exits(1, "check").says("bump");

        s.ok("-C deps bump");
        s.ok("check");
        assert_eq!(
            s.read("deps/.fixstack/tree/a") + &s.read("third/lib/a"),
            "2.02.0"
        );
    }
}

#[test]
fn a_bump_moves_the_submodule() {
    let s = with_submodule("--git ../third/lib");

    s.ok("-C deps bump v2.0");

    assert_eq!(
        s.sh("git rev-parse :third/lib"),
        s.sh("git -C ../up rev-parse v2.0")
    );
    s.ok("check");
}

#[test]
fn check_warns_of_edits_in_the_submodule() {
    let s = with_submodule("--git ../third/lib");
    s.append("third/lib/a", "edited");

    s.exits(1, "check --strict").says("third/lib has edits");
}

#[test]
fn a_bump_asks_for_a_submodule_that_is_not_checked_out() {
    let s = with_submodule("--git ../third/lib");
    s.sh("git submodule -q deinit third/lib");

    s.exits(3, "-C deps bump v2.0")
        .says("git submodule update --init");
}

#[test]
fn the_checksum_of_another_release_does_not_pin_that_one() {
    let s = host(DECLARATIONS[0]);
    s.sh(
        "fixstack init; fixstack render; fixstack bump 2.0; cp ../dl/lib-2.0.tar ../dl/lib-3.0.tar",
    );
    let with_first_sum = filled(&s, &DECLARATIONS[0].replace("<VERSION>", "3.0"), "1.0");
    s.write("CMakeLists.txt", with_first_sum);

    s.exits(3, "bump").says("the checksum of");
}

#[test]
fn a_pin_in_a_comment_is_neither_read_nor_moved() {
    let declaration = "FetchContent_Declare(lib GIT_REPOSITORY ../up\n  # GIT_TAG v0.8 (old)\n  \
        GIT_TAG v<VERSION>\n  # GIT_TAG v0.9\n)";
    let s = host(DECLARATIONS[6]);
    s.sh("fixstack init; fixstack render");
    s.write("CMakeLists.txt", filled(&s, declaration, "1.0"));

    s.ok("bump v2.0");

    assert_eq!(s.read("CMakeLists.txt"), filled(&s, declaration, "2.0"));
}

#[test]
fn check_sees_any_edit_of_what_the_declaration_fetches() {
    for (cmake, old, new) in [
        (DECLARATIONS[6], "../up", "../fork"),
        (DECLARATIONS[5], "v${V}", "v2.0"),
        (DECLARATIONS[5], "v${V}", "v${OTHER}"),
        (DECLARATIONS[2], "${V}", "2.0"),
        (DECLARATIONS[5], "Fetch", "string(APPEND V .1)\nFetch"),
        (DECLARATIONS[6], "ON)", "ON DOWNLOAD_COMMAND other)"),
    ] {
        let s = host(cmake);
        s.sh("fixstack init; fixstack render; fixstack check");
        s.replace("CMakeLists.txt", old, new);

        s.exits(1, "check").says("CMake fetches");
    }
}

#[test]
fn init_and_check_warn_of_a_branch() {
    let s = host("FetchContent_Declare(lib GIT_REPOSITORY ../up GIT_TAG main)");

    s.ok("init").says("if main is a branch");
    s.ok("render");
    s.exits(1, "check --strict").says("if main is a branch");
}

#[test]
fn another_packages_version_on_the_line_is_no_copy_of_the_pin() {
    let s = host(DECLARATIONS[2]);
    s.write("Dockerfile", "RUN pip install lib==1.0 other==1.0\n");
    s.sh("git add -A; fixstack init; fixstack render");

    s.ok("bump 2.0");

    assert_eq!(
        s.read("Dockerfile"),
        "RUN pip install lib==2.0 other==1.0\n"
    );
}

#[test]
fn check_warns_of_a_patch_command_that_applies_none_of_the_projects_files() {
    let s = host(DECLARATIONS[6]);
    s.sh("fixstack init; fixstack render; fixstack check --strict");
    s.replace(
        "CMakeLists.txt",
        "ON)",
        "ON PATCH_COMMAND git apply x.patch)",
    );

    s.exits(1, "check --strict")
        .says("PATCH_COMMAND is not followed");
}
