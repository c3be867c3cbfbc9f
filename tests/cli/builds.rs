//! A build gets what was asked for and only that, and its errors get their owners.

use serde_json::json;

use crate::support::*;

fn with_build(upstream: &[(&str, &str)], steps: &str) -> Sandbox {
    let s = Sandbox::new(upstream);
    s.append("fixstack.yaml", &format!("build: [{steps}]\n"));
    s
}

/// Writes the option's value to the build folder's file `gpu`.
const CMAKE_LISTS: &str = "\
cmake_minimum_required(VERSION 3.16)
project(x NONE)
option(GPU \"\" OFF)
file(WRITE ${CMAKE_BINARY_DIR}/gpu ${GPU})
";

fn cmake_project(steps: &str) -> Sandbox {
    with_build(&[("CMakeLists.txt", CMAKE_LISTS)], steps)
}

fn configured_value(s: &Sandbox, arguments: &str) -> String {
    s.ok(arguments);
    s.read(".fixstack/build/gpu")
}

#[test]
#[ignore = "needs cmake"]
fn cmake_keeps_no_value_that_nothing_asks_for() {
    let s = cmake_project("{cmake: {defines: [GPU=ON]}, when: [gpu]}, {cmake: {}, when: ['!gpu']}");
    assert_eq!(configured_value(&s, "verify --features gpu"), "ON");
    assert_eq!(configured_value(&s, "verify"), "OFF");

    s.sh("cmake -DGPU=ON .fixstack/build");
    assert_eq!(configured_value(&s, "verify"), "OFF");

    s.write(
        "fixstack.local.yaml",
        "build: [{cmake: {defines: [GPU=ON]}}]\n",
    );
    assert_eq!(configured_value(&s, "verify"), "ON");
    s.sh("rm fixstack.local.yaml");
    assert_eq!(configured_value(&s, "verify"), "OFF");
}

#[test]
#[ignore = "needs cmake"]
fn cmake_takes_a_default_that_a_fix_changes() {
    let s = cmake_project("{cmake: {}}");
    s.ok("verify");
    let tests = tested("{name: t, run: grep -q ON $FIXSTACK_BUILD/gpu}");
    let lists = CMAKE_LISTS.replace("OFF", "ON");
    s.diff_fix(1, "CMakeLists.txt", CMAKE_LISTS, &lists, &tests);

    let run = s.ok("verify --prove --in-place");

    assert_eq!(run.each("proof"), "proven");
    assert_lacks(&run.stderr, "full build");
}

#[test]
#[ignore = "needs cmake"]
fn cmake_builds_a_project_that_has_moved() {
    for step in ["{cmake: {}}", "{run: cmake -B $FIXSTACK_BUILD}"] {
        let s = cmake_project(step);
        s.ok("verify");

        s.copy().ok("verify").says("the project has moved");
    }
}

#[test]
fn other_features_start_from_nothing() {
    let step = "{run: 'touch $FIXSTACK_BUILD/gpu.o gpu.o', when: [gpu]}, {run: 'true'}";
    let s = with_build(&[("a", "a\n")], step);
    s.ok("verify --features gpu");

    s.ok("verify")
        .says("the last one was for other features (gpu)");

    assert!(!s.path(".fixstack/build/gpu.o").exists());
    assert!(!s.path(".fixstack/tree/gpu.o").exists());
    assert_lacks(&s.ok("verify").stderr, "full build");
}

#[test]
fn a_compiler_may_be_several_words() {
    let source = "#ifndef NEEDED\n#error dropped\n#endif\n";
    let s = with_build(&[("a.c", source)], "{cc: {files: [a.c]}}");
    s.write("bin/driver", "#!/bin/sh\n[ $1 = cc ] && exec \"$@\"\n");
    s.sh("chmod +x bin/driver");

    let output = s.sh("CC=\"$PWD/bin/driver cc -DNEEDED\" fixstack verify");
    assert_contains(&output, "1 of 1 unit compiled");

    let compiler = "compiler: $FIXSTACK_ROOT/bin/driver cc -DNEEDED";
    s.replace("fixstack.yaml", "[a.c]", &format!("[a.c], {compiler}"));
    assert_eq!(s.ok("verify").json["build"]["result"], "passed");
}

/// Refuses the host compiler's options unless they come after `-Xcompiler`, as nvcc does.
const NVCC: &str = r#"#!/bin/sh
for word; do
  shift
  case $previous$word in
    -f*|-m*) echo "nvcc fatal : Unknown option '$word'"; exit 1;;
    -Xcompiler) previous=$word; continue;;
  esac
  previous=; set -- "$@" "$word"
done
exec cc -xc "$@"
"#;

#[test]
fn gpu_compilers_get_their_own_units_and_options() {
    let files = [("gpu/a.cu", "int a;\n"), ("gpu/b.hip", "int b;\n")];
    for (name, script, units) in [
        ("nvcc", NVCC, json!(["gpu/a.cu"])),
        (
            "hipcc",
            "#!/bin/sh\nexec cc -xc \"$@\"\n",
            json!(["gpu/a.cu", "gpu/b.hip"]),
        ),
    ] {
        let step = format!("{{cc: {{files: [gpu], compiler: $FIXSTACK_ROOT/{name}}}}}");
        let s = with_build(&files, &step);
        s.write(name, script);

        let printed = s.sh(&format!(
            "chmod +x {name}; CXXFLAGS=-fno-common fixstack --json verify"
        ));

        let result: serde_json::Value = serde_json::from_str(&printed).unwrap();
        assert_eq!(result["build"]["steps"][0]["compiled"], units);
    }
}

#[test]
fn a_template_s_symbol_is_under_its_own_namespace_and_not_its_return_type_s() {
    let source = "\
namespace lib { struct Box {}; template <class T> T* scale(T); }
namespace lib { template <class T> int put(T) { return 0; } }
namespace other { template <class T> lib::Box make(T); }
void use() { lib::scale(1.0f); lib::put(1); other::make(1); }
";
    let s = with_build(&[("a.cpp", source)], "{cc: {files: [a.cpp]}}");

    let run = s.exits(1, "verify --symbols lib::");

    let errors = items(&run.json["build"]["errors"]);
    let symbols: Vec<_> = errors.iter().map(|error| &error["symbol"]).collect();
    assert_eq!(symbols, ["float* lib::scale<float>(float)"]);
}

#[test]
fn a_build_sees_neither_the_host_s_repository_nor_a_hook_s_variables() {
    let look = "git rev-parse --git-dir || echo none; git -C $FIXSTACK_BUILD log || echo none; \
        echo \"[$GIT_DIR$GIT_INDEX_FILE$GIT_WORK_TREE]\"";
    let step = format!("{{run: '({look}) > $FIXSTACK_BUILD/seen'}}");
    let s = with_build(&[("a", "a\n")], &step);
    s.write(".git-hooks/pre-commit", "#!/bin/sh\nexec fixstack verify\n");

    s.sh(
        "git init -q; git add fixstack.yaml; git commit -qm One; chmod +x .git-hooks/pre-commit
        git config core.hooksPath .git-hooks
        git --git-dir=$PWD/.git --work-tree=$PWD commit -qam Two --allow-empty",
    );

    assert_eq!(s.read(".fixstack/build/seen"), "none\nnone\n[]\n");
}

/// Packs a release in which `generated` is newer than its two sources, and `stale` is older.
fn pack_release(s: &Sandbox, name: &str, source: &str) {
    let makefile = "\
all: generated stale
generated stale: m4/source z
\t@echo $@ >> $(FIXSTACK_ROOT)/remade
";
    s.write("../p/Makefile", makefile);
    s.write("../p/m4/source", source);
    s.sh(&format!(
        "cd ..; touch -t 202001010000 p/stale; touch -t 202001020000 p/m4/source p/z
        touch -t 202001030000 p/generated; tar czf {name} p"
    ));
}

#[test]
fn a_tarball_builds_as_after_tar_x_and_patch() {
    let s = Sandbox::empty();
    let remade = || s.sh(": > remade; fixstack verify --build make >/dev/null; cat remade");
    pack_release(&s, "1.tar.gz", "one\n");
    s.ok("init --archive ../1.tar.gz");
    assert_eq!(remade(), "stale");

    pack_release(&s, "2.tar.gz", "two\n");
    s.ok("bump ../2.tar.gz");
    assert_eq!(remade(), "stale");
    assert_eq!(s.ok("status").json["status"]["hand_edits"], json!([]));

    s.diff_fix(1, "m4/source", "two\n", "fixed\n", UNTESTED);
    s.sh("rm -r .fixstack");
    assert_eq!(remade(), "generated\nstale");
}

#[test]
fn an_error_has_its_owner_whatever_the_compiler_or_colour() {
    let s = Sandbox::new(&[("sub/a", &lines(&[])), ("a", &lines(&[]))]);
    s.line_fix(1, "sub/a", 5, "five", UNTESTED);

    for output in [
        r"sub/a:5:1: error: bad",
        r"\033[01m\033[Ksub/a:5:1:\033[m\033[K \033[01;31m\033[Kerror: \033[m\033[Kbad",
        r"$FIXSTACK_TREE/other/../sub/a(5): error: bad",
        r"../tree/sub/a(5): error #20011-D: bad",
        r"error[E0425]: bad\n  --> sub/a:5:9",
        r"sub/a:5:9: error[E0425]: bad",
        r"warning: lib@1.0: x\n  cargo:warning=./sub/a:5:1: error: bad",
        r"make: Entering directory '$FIXSTACK_TREE/sub'\na:5:1: error: bad",
        r"In file included from sub/a:5:\n/usr/include/x.h:1:1: error: bad",
    ] {
        s.write("build.sh", format!("printf \"{output}\\n\"; exit 1\n"));

        let run = s.exits(1, "verify --build 'sh $FIXSTACK_ROOT/build.sh'");

        let errors = items(&run.json["build"]["errors"]);
        assert_eq!(errors.len(), 1, "{output}");
        assert_eq!(errors[0]["owner"], "fix 1", "{output}");
        assert_eq!(errors[0]["message"], "bad", "{output}");
    }
}

#[test]
fn an_error_in_a_folder_that_the_build_entered_in_silence_finds_its_file() {
    let s = Sandbox::new(&[("e.c", "int top;\n"), ("sub/e.c", "int sub;\n")]);
    s.diff_fix(1, "sub/e.c", "int sub;\n", "int sub = nope;\n", UNTESTED);

    let run = s.exits(1, "verify --build 'cd sub && cc -fsyntax-only e.c'");

    let error = &run.json["build"]["errors"][0];
    assert_eq!(error["path"], "sub/e.c");
    assert_eq!(error["owner"], "fix 1");
}

#[test]
fn a_tarball_s_empty_folders_are_there_until_a_file_takes_their_name() {
    let s = Sandbox::empty();
    s.sh("cd ..; mkdir -p p/obj/deep; echo a > p/a; tar cf 1.tar p
        rm -r p/obj; echo file > p/obj; tar cf 2.tar p");
    s.ok("init --archive ../1.tar");

    for arguments in ["verify", "verify --fresh"] {
        s.ok(&format!("{arguments} --build 'touch obj/deep/a.o'"));
    }

    s.sh("rm .fixstack/tree/obj/deep/a.o");
    s.ok("bump ../2.tar");
    assert_eq!(s.tree("obj"), "file\n");
}

#[test]
fn progress_stays_out_of_json_that_shares_its_stream() {
    let s = with_build(&[("a", "a\n")], "{run: 'true'}");

    let printed = s.sh("fixstack --json verify 2>&1");

    assert!(printed.starts_with('{'), "{printed}");
    s.ok("verify").says("building: run");
}
