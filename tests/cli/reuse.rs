//! What an earlier run may stand in for: objects, and files that lie in the tree.

use serde_json::json;

use crate::support::*;

/// A project with one fix that changes nothing, and has this test.
fn with_test(upstream: &[(&str, &str)], test: &str) -> Sandbox {
    let s = Sandbox::new(upstream);
    s.record(1, &format!("patch: []\n{}", tested(test)));
    s
}

#[test]
fn a_program_always_runs() {
    let s = with_test(&[("a", "a\n")], "{name: t, cc: t.c}");
    let program = "#include <unistd.h>\nint main(void) { return !access(\"../../stop\", F_OK); }\n";
    s.write("t.c", program);
    s.ok("verify");

    s.write("stop", "");

    assert_eq!(s.exits(1, "verify").results(), "failed");
}

#[test]
fn a_rebuilt_shared_library_is_noticed() {
    let flags = "[-L$FIXSTACK_ROOT, -lf, '-Wl,-rpath,$FIXSTACK_ROOT']";
    let s = with_test(
        &[("a", "a\n")],
        &format!("{{name: t, cc: t.c, flags: {flags}}}"),
    );
    s.write("t.c", "int f(void);\nint main(void) { return f(); }\n");
    let build_library = |result: u32| {
        s.write("f.c", format!("int f(void) {{ return {result}; }}\n"));
        s.sh("cc -shared -fPIC f.c -o libf.so");
    };
    build_library(0);
    s.ok("verify");

    build_library(1);

    assert_eq!(s.exits(1, "verify").results(), "failed");
}

#[test]
fn a_command_always_runs() {
    let s = with_test(&[("a", "a\n")], "{name: t, run: checker}");
    s.write("bin/checker", "#!/bin/sh\nexit 0\n");
    let verify =
        "PATH=$PWD/bin:$PATH fixstack verify >/dev/null 2>&1 && echo passed || echo failed";
    assert_eq!(s.sh(&format!("chmod +x bin/checker; {verify}")), "passed");

    s.replace("bin/checker", "exit 0", "exit 1");

    assert_eq!(s.sh(verify), "failed");
}

#[test]
fn a_header_that_hides_another_is_compiled() {
    // Each is a way to reach `cfg.h`, and a place that is searched before `inc`.
    for (inclusion, hiding) in [
        ("#include \"cfg.h\"", ".fixstack/tree/cfg.h"),
        ("#include \"cfg.h\"", "cfg.h"),
        ("#include <cfg.h>", "first/cfg.h"),
        ("#include <sub/cfg.h>", "first/sub/cfg.h"),
        (
            "#if __has_include(<new.h>)\n#define N 1\n#else\n#define N 0\n#endif",
            "first/new.h",
        ),
    ] {
        let header = "#define N 0\n";
        let s = with_test(
            &[("inc/cfg.h", header), ("inc/sub/cfg.h", header)],
            "{name: t, cc: t.c, flags: [-I, $FIXSTACK_ROOT/first, -Iinc]}",
        );
        s.write(
            "t.c",
            format!("{inclusion}\nint main(void) {{ return N; }}\n"),
        );
        s.ok("verify");

        s.write(hiding, "#define N 1\n");

        assert_eq!(s.exits(1, "verify").results(), "failed", "{hiding}");
    }
}

#[test]
fn a_new_file_that_hides_nothing_compiles_nothing() {
    let s = Sandbox::new(&[("a.c", "#include <stdio.h>\n")]);
    s.append("fixstack.yaml", "build: [{cc: {files: [a.c]}}]\n");
    s.ok("verify");

    s.files_fix(1, &[("other.h", "int other;\n")], UNTESTED);

    assert_eq!(
        s.ok("verify").json["build"]["steps"][0]["compiled"],
        json!([])
    );
}

#[test]
fn fresh_trusts_no_earlier_object_wherever_it_lies() {
    for object in ["$FIXSTACK_BUILD/a.o", "a.o", "out/generated"] {
        let s = with_test(
            &[("a", "old\n")],
            &format!("{{name: t, run: grep -q old {object}}}"),
        );
        let never_remakes = format!("mkdir -p out; cp -n a {object}");
        s.append(
            "fixstack.yaml",
            &format!("build: [{{run: '{never_remakes}'}}]\n"),
        );
        s.ok("verify");
        s.diff_fix(2, "a", "old\n", "new\n", UNTESTED);
        s.ok("verify");

        assert_eq!(s.exits(1, "verify --fresh").results(), "failed", "{object}");
    }
}

#[test]
fn fresh_moves_a_foreign_object_aside_and_leaves_other_files() {
    let s = with_test(&[("a", "a\n")], "{name: t, run: test ! -e mine.o}");
    s.ok("apply");
    s.edit("mine.o", "object\n");
    s.edit("notes.txt", "notes\n");

    s.ok("verify --fresh")
        .says("a clean build cannot use mine.o");

    assert_eq!(s.read(".fixstack/rescued/1/mine.o"), "object\n");
    assert_eq!(s.tree("notes.txt"), "notes\n");
}

#[test]
fn a_file_that_no_record_explains_keeps_results_out_of_the_evidence() {
    for file in ["new.h", "ignored.h", "prebuilt.o", ".cache/x"] {
        let s = with_test(&[(".gitignore", "ignored.h\n")], "{name: t, run: 'true'}");
        s.ok("apply");
        s.edit(file, "x\n");

        let run = s.ok("verify");
        run.says(&format!("no record explains: {file}"));
        s.write("../result.json", run.json.to_string());

        for command in ["verify --record", "merge ../result.json --record"] {
            s.exits(1, command).says("nothing is recorded");
            assert!(!s.path("fixstack.evidence.json").exists());
        }
    }
}

#[test]
fn products_and_litter_are_explained_until_someone_edits_a_product() {
    let s = with_test(&[("a", "a\n")], "{name: t, run: cp -n a generated.h}");
    s.ok("apply");
    for litter in ["a~", ".a.swp", ".DS_Store"] {
        s.edit(litter, "x\n");
    }
    s.ok("verify --record");
    assert_eq!(s.ok("verify --record").stderr, "");

    s.edit("generated.h", "edited\n");

    s.exits(1, "verify --record")
        .says("no record explains: generated.h");
}

#[test]
fn a_test_that_rewrites_a_source_is_not_recorded() {
    let s = with_test(&[("a", "a\n")], "{name: t, run: echo b > a}");

    s.exits(1, "verify --record").says("nothing is recorded");
}

#[test]
fn fresh_keeps_a_file_that_was_saved_during_a_build() {
    let s = with_test(&[("a", "a\n")], "{name: t, run: 'true'}");
    s.ok("verify --build 'echo mine > saved.c; touch generated.c'");

    for _ in 0..2 {
        s.ok("verify --fresh --build 'touch generated.c'");
    }

    assert_eq!(s.files(".fixstack/rescued"), ["1/saved.c"]);
    assert_eq!(s.read(".fixstack/rescued/1/saved.c"), "mine\n");
}

#[test]
fn no_evidence_rests_on_what_a_retired_fix_has_built() {
    let s = with_test(
        &[("build.sh", "true\n")],
        "{name: t, run: test -f $FIXSTACK_BUILD/made}",
    );
    s.append("fixstack.yaml", "build: [{run: sh build.sh}]\n");
    s.diff_fix(
        2,
        "build.sh",
        "true\n",
        "touch $FIXSTACK_BUILD/made\n",
        UNTESTED,
    );
    s.ok("verify --record");
    s.ok("retire 2 --reason gone");
    s.ok("verify");

    let run = s.exits(1, "verify --record");

    run.says("evidence must not rest on what fix 2 has left there");
    assert_eq!(run.results(), "failed");
    assert_lacks(&s.exits(1, "verify --record").stderr, "full build");
}
