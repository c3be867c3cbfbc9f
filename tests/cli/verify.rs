use crate::support::*;

fn with_tests(tests: &str) -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.diff_fix(
        1,
        "a",
        &lines(&[]),
        &lines(&[(5, "five")]),
        &format!("tests:\n{tests}upstream: {{status: candidate}}\n"),
    );
    s
}

#[test]
fn not_run_is_not_passed() {
    let s = with_tests(
        "- {name: a, present: five, count: 1}\n- {name: b, run: grep -q five a}\n- {name: c, run: 'true', requires: [gpu]}\n\
         - {name: d, runner: host, args: ['a b']}\n- {name: e, run: test -f $FIXSTACK_BUILD/made}\n",
    );
    let run = s.ok("verify");
    assert_eq!(
        (run.results().as_str(), &run.json["build"]["result"]),
        ("passed passed not-run not-run not-run", &"not-run".into())
    );
    s.exits(1, "verify --strict").says("--build");
    s.write(
        "fixstack.local.yaml",
        "capabilities: [gpu]\nrunners: {host: test 'a b' =}\nbuild: [{run: touch $FIXSTACK_BUILD/made}]\n",
    );
    assert_eq!(
        s.ok("verify --strict").results(),
        "passed passed passed passed passed"
    );
    assert_eq!(
        s.exits(1, "verify --build false")
            .says("build step `run` failed")
            .results(),
        "passed not-run not-run not-run not-run"
    );
}

#[test]
fn a_glob_that_matches_no_file_fails() {
    with_tests("- {name: t, absent: x, in: [a, 'gone/**']}\n")
        .exits(1, "verify")
        .says("`gone/**` matches no file");
}

#[test]
fn a_time_out_ends_the_whole_group_and_endless_output_is_capped() {
    let s = with_tests(
        "- {name: a, run: 'sleep 600 & echo $! > $FIXSTACK_ROOT/pid; wait', timeout: 1}\n- {name: b, run: 'yes', timeout: 1}\n",
    );
    let run = s.exits(1, "verify");
    assert_eq!(run.results(), "timed-out timed-out");
    s.sh("for i in 1 2 3 4 5 6 7 8 9; do ps -o stat= -p $(cat pid) | grep -qv Z || exit 0; sleep 1; done; exit 1");
    assert!(
        s.path(run.json["fixes"][0]["tests"][1]["log"].as_str().unwrap())
            .metadata()
            .unwrap()
            .len()
            < 9 << 20
    );
}

#[test]
fn independent_tests_run_at_once() {
    let meet = |own: &str, other: &str| {
        format!(
            "- {{name: {own}, timeout: 60, run: 'touch $FIXSTACK_ROOT/{own}; until test -f $FIXSTACK_ROOT/{other}; do sleep 0.05; done'}}\n"
        )
    };
    assert_eq!(
        with_tests(&(meet("a", "b") + &meet("b", "a")))
            .ok("verify --jobs 2")
            .results(),
        "passed passed"
    );
}

#[test]
fn a_pass_is_reused_only_while_nothing_has_changed() {
    let s = with_tests(
        "- {name: closed, run: grep -qi five a}\n- {name: open, run: test -d $FIXSTACK_ROOT}\n",
    );
    let reused = |arguments: &str| {
        s.ok(arguments).json["fixes"][0]["tests"]
            .as_array()
            .unwrap()
            .iter()
            .map(|test| test["reused"] == true)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        [reused("verify"), reused("verify"), reused("verify --fresh")],
        [[false, false], [true, false], [false, false]]
    );
    s.replace("patches/1.patch", "five", "FIVE");
    assert_eq!(reused("verify"), [false, false]);
    s.replace("fixes/0001-f.yaml", "-qi", "-iq");
    assert_eq!(reused("verify"), [false, false]);
}

#[test]
fn a_change_recompiles_only_what_depends_on_it() {
    let s = Sandbox::new(&[
        ("h.h", "#define N 1\n"),
        ("a.c", "#include \"h.h\"\nint a = N;\n"),
        ("b.cpp", "int b;\n"),
    ]);
    s.write("t.cpp", "#include <cstdio>\n#include <cstdlib>\n#include \"h.h\"\nint main(int n, char**) { std::printf(\"%d %s\\n\", N, std::getenv(\"V\")); return n - 1; }\n");
    s.diff_fix(1, "h.h", "#define N 1\n", "#define N 2\n", "tests: [{name: t, cc: t.cpp, cases: [{env: {V: 7}, args: [x], exit: 1, stdout: 2 7}]}]\nupstream: {status: candidate}\n");
    s.append(
        "fixstack.yaml",
        "build: [{cc: {files: ['*.c', '*.cpp']}}]\n",
    );
    let compiled = |run: Run| run.json["build"]["steps"][0]["compiled"].to_string();
    assert_eq!(
        [compiled(s.ok("verify")), compiled(s.ok("verify"))],
        [r#"["a.c","b.cpp"]"#, "[]"]
    );
    s.replace("patches/1.patch", "N 2", "N 3");
    let run = s.exits(1, "verify");
    run.says(r#"printed "3 7" on stdout, expected "2 7""#);
    assert_eq!(compiled(run), r#"["a.c"]"#);
}

#[test]
#[ignore = "needs cmake"]
fn a_cmake_step_goes_on_past_errors() {
    let lists = "cmake_minimum_required(VERSION 3.10)\nproject(t C)\nadd_compile_options(-DN=${N})\nadd_library(a a.c)\nadd_library(b b.c)\n";
    let s = Sandbox::new(&[
        ("CMakeLists.txt", lists),
        ("a.c", "int a[N];\n"),
        ("b.c", "int b[N];\n"),
    ]);
    s.append("fixstack.yaml", "build: [{cmake: {defines: {N: 1}}}]\n");
    let build = s.ok("verify").json["build"].clone();
    assert_eq!(build["result"], "passed", "{}", build["reason"]);
    s.replace("fixstack.yaml", "N: 1", "N: -1");
    assert_eq!(
        s.exits(1, "verify -j1")
            .says("build step `cmake` failed")
            .json["build"]["errors"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn evidence_adds_up_across_hosts_and_goes_stale() {
    let s = with_tests(
        "- {name: text, present: five}\n- {name: device, run: grep -q five a, requires: [gpu]}\n",
    );
    for host in ["name: amd\ncapabilities: [gpu]\n", "name: mac\n"] {
        s.write("fixstack.local.yaml", host);
        s.ok("verify --prove --record --junit ../junit.xml");
    }
    let page = s.read("LOCAL_FIXES.md");
    assert!(
        [
            "proven at device level; 2 of 2 passed",
            "passed on amd, mac"
        ]
        .iter()
        .all(|text| page.contains(text)),
        "{page}"
    );
    assert!(s.read("../junit.xml").contains("<skipped"));
    assert_eq!(s.ok("verify --prove --record").list("updated"), "");
    s.replace("patches/1.patch", "five", "five again");
    s.ok("render");
    assert!(
        s.read("LOCAL_FIXES.md").contains("not verified (stale)")
            && !s.read("LOCAL_FIXES.md").contains("passed")
    );
}

#[test]
fn three_shards_merge_to_the_result_of_one_run() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    for id in 1..=4 {
        let tests = format!(
            "tests: [{{name: t, run: grep -q fix{id} a}}, {{name: d, run: 'true', requires: [gpu]}}]\nupstream: {{status: candidate}}\n"
        );
        s.diff_fix(
            id,
            "a",
            &lines(&[]),
            &lines(&[(id as usize * 7, &format!("fix{id}"))]),
            &tests,
        );
    }
    s.ok("render");
    for shard in 1..=3 {
        s.write(
            &format!("../{shard}.json"),
            s.copy()
                .ok(&format!("verify --prove --shard {shard}/3"))
                .json
                .to_string(),
        );
    }
    let whole = s.copy();
    assert_eq!(
        s.ok("merge ../1.json ../2.json ../3.json --record").json["fixes"],
        whole.ok("verify --prove --record").json["fixes"]
    );
    assert_eq!(s.snapshot(""), whole.snapshot(""));
    s.exits(1, "merge ../1.json ../3.json")
        .says("shard 2/3 is missing");
    s.replace("patches/1.patch", "fix1", "fix1!");
    s.exits(1, "merge ../1.json ../2.json ../3.json")
        .says("another tree");
}
