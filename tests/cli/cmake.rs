//! The module that `fixstack cmake` prints, in a host with two projects and spaces in its paths.

use crate::support::*;

const HOST: &str = "../the host";

const LIBRARY: &str = "\
get_filename_component(folder \"${CMAKE_CURRENT_SOURCE_DIR}\" DIRECTORY)
get_filename_component(name \"${folder}\" NAME)
add_library(${name} a.c b.c)
";

const HOST_LISTS: &str = "\
cmake_minimum_required(VERSION 3.16)
project(host C)
include(fixstack.cmake)
fixstack_apply(one \"dep one\")
fixstack_apply(two \"${CMAKE_CURRENT_SOURCE_DIR}/dep two\" FEATURES gpu fast)
add_subdirectory(\"${one_SOURCE_DIR}\" \"${one_BINARY_DIR}\")
add_subdirectory(\"${two_SOURCE_DIR}\" \"${two_BINARY_DIR}\")
";

/// A host whose first project has no fix yet, and its pin in the host's CMakeLists.txt.
fn host() -> Sandbox {
    let s = Sandbox::new(&[
        ("CMakeLists.txt", LIBRARY),
        ("a.c", "int a = 1;\n"),
        ("b.c", "int b = 1;\n"),
    ]);
    let pin = s.sh("git -C ../up rev-parse HEAD");
    s.write(
        &format!("{HOST}/CMakeLists.txt"),
        format!("{HOST_LISTS}# pin {pin}\n"),
    );
    s.write(
        &format!("{HOST}/dep one/fixstack.yaml"),
        "format: 1\nname: one\nsource:\n  git: ../../up\n  \
         rev-from: {file: ../CMakeLists.txt, match: 'pin (\\w+)'}\n",
    );
    s.write(
        &format!("{HOST}/dep two/fixstack.yaml"),
        format!("format: 1\nname: two\nsource: {{git: ../../up, rev: '{pin}'}}\n"),
    );
    s.write(
        &format!("{HOST}/dep two/fixes/0001-gpu.yaml"),
        record("when: [gpu, fast]\npatch: [{file: a.c, replace: 'a = 1', with: 'a = 9'}]"),
    );
    in_host(
        &s,
        "fixstack cmake > fixstack.cmake
        for project in dep*; do fixstack -C \"$project\" render; done
        rm -r dep*/.fixstack",
    );
    s
}

fn record(body: &str) -> String {
    format!("title: Fix\nrationale: Because.\n{body}\n{UNTESTED}")
}

#[track_caller]
fn in_host(s: &Sandbox, script: &str) -> String {
    s.sh(&format!("cd '{HOST}'\n{script}"))
}

/// Builds twice, and returns the units that the first run compiled. The second must do nothing.
#[track_caller]
fn build(s: &Sandbox) -> String {
    let sources = s.snapshot(HOST);
    let first = in_host(s, "cmake --build '../the build'");
    let second = in_host(s, "cmake --build '../the build'");

    for work in ["Building", "Linking", "Configuring"] {
        assert_lacks(&second, work);
    }
    assert_eq!(s.snapshot(HOST), sources);

    let objects = first.lines().filter(|line| line.contains("Building C"));
    let names = objects.filter_map(|line| line.split("CMakeFiles/").nth(1));
    let mut units: Vec<String> = names.map(|name| name.replace(".dir", "")).collect();
    units.sort();
    units.join(" ").replace(".c.o", "")
}

/// What a command that must fail prints.
#[track_caller]
fn failure(s: &Sandbox, command: &str) -> String {
    in_host(s, &format!("if {command} 2>&1; then exit 1; fi"))
}

fn rebuilds_just_what_changed(generator: &str) {
    let s = host();
    let tree = |file: &str| s.read(&format!("../the build/_fixstack/{file}"));
    let fix = format!("{HOST}/dep one/fixes/0001-a.yaml");
    let patch = format!("{HOST}/dep one/patches/b.patch");
    let configured = in_host(&s, &format!("cmake -G '{generator}' -B '../the build'"));
    assert_contains(&configured, "fixstack: two: applied 1 fix to");
    assert_eq!(build(&s), "one/a one/b two/a two/b");
    assert_eq!(tree("two/tree/a.c"), "int a = 9;\n");

    // The first record comes with its folder, and is then changed.
    s.write(
        &fix,
        record("patch: [{file: a.c, replace: 'a = 1', with: 'a = 2'}]"),
    );
    assert_eq!(build(&s), "one/a");
    s.replace(&fix, "a = 2", "a = 3");
    assert_eq!(build(&s), "one/a");
    assert_eq!(tree("one/tree/a.c"), "int a = 3;\n");

    // A second record, and its patch.
    s.write(
        &patch,
        "--- a/b.c\n+++ b/b.c\n@@ -1 +1 @@\n-int b = 1;\n+int b = 2;\n",
    );
    s.write(
        &format!("{HOST}/dep one/fixes/0002-b.yaml"),
        record("patch: patches/b.patch"),
    );
    assert_eq!(build(&s), "one/b");
    s.replace(&patch, "b = 2", "b = 3");
    assert_eq!(build(&s), "one/b");

    // Prose, the manifest and the lock change no file of the tree.
    s.replace(&fix, "Because.", "For a reason.");
    s.append(
        &format!("{HOST}/dep one/fixstack.yaml"),
        "author: A <a@example.org>\n",
    );
    assert_eq!(build(&s), "");
    in_host(&s, "fixstack -C 'dep one' render");
    assert_eq!(build(&s), "");

    // A fix that does not apply fails each build, until it is gone.
    s.replace(&fix, "a = 1", "z = 1");
    for _ in 0..2 {
        assert_contains(&failure(&s, "cmake --build '../the build'"), "0001-a.yaml");
    }
    s.sh(&format!("rm '{fix}'"));
    assert_eq!(build(&s), "one/a");
    assert_eq!(tree("one/tree/a.c"), "int a = 1;\n");

    // A bump that changes the tree's own CMakeLists.txt.
    let lists = LIBRARY.replace("b.c", "b.c c.c");
    s.commit("More", &[("CMakeLists.txt", &lists), ("c.c", "int c;\n")]);
    in_host(&s, "fixstack -C 'dep two' bump main");
    assert_eq!(build(&s), "two/c");

    s.sh("rm -r '../the build/_fixstack/one/tree'");
    assert_eq!(build(&s), "one/a one/b");
}

#[test]
#[ignore = "needs cmake and ninja"]
fn ninja_rebuilds_just_what_changed() {
    rebuilds_just_what_changed("Ninja");
}

#[test]
#[ignore = "needs cmake"]
fn make_rebuilds_just_what_changed() {
    rebuilds_just_what_changed("Unix Makefiles");
}

#[test]
#[ignore = "needs cmake"]
fn a_wrong_call_says_what_to_do() {
    let s = host();
    let cases = [
        (
            "fixstack_apply(x \"dep one\" gpu)",
            "usage: fixstack_apply(",
        ),
        (
            "fixstack_apply(x \"dep two/fixes\")",
            "there is no fixstack.yaml",
        ),
        (
            "fixstack_apply(x \"dep one\")\nfixstack_apply(x \"dep two\")",
            "applied twice",
        ),
        (
            "set(FIXSTACK_EXECUTABLE ./none)\nfixstack_apply(x \"dep two\")",
            "cannot run ./none",
        ),
        (
            "set(FIXSTACK_OPTIONS --locked)\nfixstack_apply(x \"dep two\")",
            "--locked forbids",
        ),
    ];
    let pin = s.sh("git -C ../up rev-parse HEAD");
    in_host(&s, "rm 'dep two/fixstack.lock'");

    for (calls, message) in cases {
        let start = "cmake_minimum_required(VERSION 3.16)\nproject(host NONE)";
        let lists = format!("{start}\ninclude(fixstack.cmake)\n{calls}\n# pin {pin}\n");
        s.write(&format!("{HOST}/CMakeLists.txt"), lists);

        assert_contains(&failure(&s, "cmake -B '../the build'"), message);
    }
}
